//! Plain floats as lanes.

use super::Lane;

/// A lane that holds one number.
pub trait Float: Lane + Into<f64> {
    /// [`Op::FastExp`](super::Op::FastExp).
    fn fast_exp(self) -> Self;
}

impl Float for f32 {
    fn fast_exp(self) -> Self {
        super::F32x4([self; 4]).exp().0[0]
    }
}

impl Float for f64 {
    fn fast_exp(self) -> Self {
        libm::exp(self)
    }
}

macro_rules! float_lane {
    ($float:ty) => {
        impl Lane for $float {
            type Mask = bool;

            fn constant(value: f64) -> Self {
                value as $float
            }
            fn sqrt(self) -> Self {
                <$float>::sqrt(self)
            }
            fn abs(self) -> Self {
                <$float>::abs(self)
            }
            fn exp(self) -> Self {
                libm::Libm::<$float>::exp(self)
            }
            fn less(self, other: Self) -> bool {
                self < other
            }
            fn equal(self, other: Self) -> bool {
                self == other
            }
            fn select(mask: bool, yes: Self, no: Self) -> Self {
                if mask { yes } else { no }
            }
            fn round_bf16(self) -> Self {
                half::bf16::from_f32(self as f32).into()
            }
        }
    };
}

float_lane!(f32);
float_lane!(f64);

pub(super) fn pow(base: f64, exponent: f64) -> f64 {
    // Bias corrections are small whole powers, and squaring is ten times as fast as libm.
    // Up to here it is right to 1e-13.
    let mut count = exponent as u32;
    if f64::from(count) != exponent || count > 1024 {
        return libm::pow(base, exponent);
    }
    let (mut square, mut power) = (base, 1.0);
    while count > 0 {
        power *= if count & 1 == 1 { square } else { 1.0 };
        (square, count) = (square * square, count / 2);
    }
    power
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_agree_with_the_platform() {
        for base in [0.0, 0.5, 0.9, 0.999, 0.999_999, -0.97, 1.3, f64::INFINITY] {
            for exponent in (0..1100).map(f64::from).chain([-1.0, -3.0, 5e9]) {
                let (ours, theirs) = (pow(base, exponent), base.powf(exponent));
                let allowed = 1e-13 * theirs.abs().max(f64::MIN_POSITIVE);
                assert!(ours == theirs || (ours - theirs).abs() <= allowed, "{base}^{exponent}");
            }
        }
    }
}
