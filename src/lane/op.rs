//! The operations that a scalar program can hold, and what each means.

use super::Lane;
use serde::{Deserialize, Serialize};

/// Comparisons give 1 or 0. `Select` takes its second operand where the first is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Neg,
    Sqrt,
    Abs,
    Sign,
    Floor,
    RoundBf16,
    RoundF16,
    RoundF32,
    Exp,
    /// For arguments between −80 and 80. In f32 it is a short series, which is right to a few last bits.
    FastExp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Sinh,
    Cosh,
    Tanh,
    Sigmoid,
    Softplus,
    Asin,
    Acos,
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    Pow,
    Mod,
    Atan2,
    Less,
    LessEqual,
    Equal,
    Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reduction {
    Sum,
    Max,
    Min,
}

impl Op {
    /// The variants are declared in order of arity.
    pub fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            _ if (self as u8) < Self::Add as u8 => 1,
            _ => 2,
        }
    }

    /// Uses libm rather than the platform, so that every machine gives the same bits.
    pub fn evaluate(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Self::Neg => -a,
            Self::Sqrt => a.sqrt(),
            Self::Abs => a.abs(),
            Self::Sign => a.sign(),
            Self::Floor => a.floor(),
            Self::RoundBf16 => a.round_bf16(),
            // Only a model rounds to f16 in its graph, so the light build is spared it.
            Self::RoundF16 if !cfg!(feature = "full") => a,
            Self::RoundF16 => super::Dtype::F16.round(a),
            Self::RoundF32 => f64::from(a as f32),
            Self::Exp | Self::FastExp => libm::exp(a),
            Self::Expm1 => libm::expm1(a),
            Self::Log => libm::log(a),
            Self::Log1p => libm::log1p(a),
            Self::Sin => libm::sin(a),
            Self::Cos => libm::cos(a),
            Self::Sinh => libm::sinh(a),
            Self::Cosh => libm::cosh(a),
            Self::Tanh => libm::tanh(a),
            Self::Sigmoid => 1.0 / (1.0 + libm::exp(-a)),
            Self::Softplus => a.max(0.0) + libm::log1p(libm::exp(-a.abs())),
            Self::Asin => libm::asin(a),
            Self::Acos => libm::acos(a),
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            // As in PyTorch, either side's NaN survives.
            Self::Max | Self::Min if b.is_nan() => b,
            Self::Max => Lane::max(a, b),
            Self::Min => Lane::min(a, b),
            Self::Pow => super::float::pow(a, b),
            Self::Mod => python_remainder(a, b),
            Self::Atan2 => libm::atan2(a, b),
            Self::Less => f64::from(a < b),
            Self::LessEqual => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
            Self::Select => f64::select(a != 0.0, b, c),
        }
    }
}

/// What `a % b` gives, by long division, which is exact. The library's needs 3 KB of 128-bit arithmetic.
pub fn remainder(a: f64, b: f64) -> f64 {
    let (mut rest, divisor) = (a.abs(), b.abs());
    if !(rest.is_finite() && divisor > 0.0) {
        return f64::NAN;
    }
    let mut multiple = divisor;
    while multiple * 2.0 <= rest {
        multiple *= 2.0;
    }
    while rest >= divisor {
        if rest >= multiple {
            rest -= multiple;
        }
        multiple /= 2.0;
    }
    rest.copysign(a)
}

/// The result takes the sign of the divisor.
fn python_remainder(a: f64, b: f64) -> f64 {
    let remainder = remainder(a, b);
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remainder_has_the_bits_of_the_librarys() {
        let sizes = [
            0.0,
            5e-324,
            1e-310,
            1e-7,
            0.1,
            1.0,
            3.0,
            7.5,
            2e3,
            1e6,
            1e300,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        let values = || sizes.into_iter().flat_map(|size| [size, -size]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            assert_eq!(
                format!("{:?}", super::remainder(a, b)),
                format!("{:?}", libm::fmod(a, b)),
                "{a} % {b}"
            );
        }
    }
}
