//! Storing an f32 in a 16-bit format. `device/gpu/rounding.wgsl` gives the same bits.

use super::Dtype;
use super::hash::hash_onto;

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;

/// Clears the last `dropped` bits of a float, to nearest with ties to even.
#[inline(always)]
pub fn nearest_bits(bits: u32, dropped: u32) -> u32 {
    let lost = (1 << dropped) - 1;
    bits.wrapping_add((lost >> 1) + ((bits >> dropped) & 1)) & !lost
}

/// A 16-bit format, in terms of f32's bits.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The fraction bits that a normal number loses.
    pub dropped: u32,
    /// The exponent field below which each power of two loses one more.
    pub lowest_normal: u32,
    /// The least size that is out of range.
    pub beyond: u32,
}

const F16: Grid = Grid { dropped: 13, lowest_normal: 113, beyond: 0x4780_0000 };
const BF16: Grid = Grid { dropped: 16, lowest_normal: 0, beyond: INFINITY };
/// f16's least subnormal number, 2⁻²⁴.
const TINIEST: f32 = f32::from_bits(103 << 23);

impl Grid {
    /// As powers of two: the size below which values become zero, the least normal size, and the
    /// size at which they overflow.
    pub fn edges(self) -> [i32; 3] {
        let normal = self.lowest_normal.max(1) as i32 - 127;
        [normal - (24 - self.dropped as i32), normal, (self.beyond >> 23) as i32 - 127]
    }

    /// Ties go to even. It has no branch, so a loop over it vectorises.
    #[inline(always)]
    fn nearest(self, value: f32) -> f32 {
        let size = value.to_bits() & !SIGN;
        let normal = nearest_bits(size, self.dropped);
        // Beside 0.5, f32's values lie as far apart as f16's subnormal ones.
        let subnormal = (value.abs() + 0.5 - 0.5).to_bits();
        let rounded = if size < self.lowest_normal << 23 { subnormal } else { normal };
        let rounded = if rounded >= self.beyond { size.max(INFINITY) } else { rounded };
        f32::from_bits(rounded | (value.to_bits() & SIGN))
    }

    /// To either neighbour, with a chance that makes the mean right. Chance never decides whether
    /// a value overflows.
    #[inline(always)]
    fn at_random(self, value: f32, random: u32) -> f32 {
        let (size, nearest) = (value.to_bits() & !SIGN, self.nearest(value));
        let dropped = self.dropped + self.lowest_normal.saturating_sub(size >> 23);
        let chosen = if dropped > 23 {
            if value.abs() > (random >> 8) as f32 * TINIEST * TINIEST { TINIEST.to_bits() } else { 0 }
        } else {
            let lost = (1 << dropped) - 1;
            (size + (random & lost)) & !lost
        };
        if nearest.is_finite() && chosen < self.beyond {
            f32::from_bits(chosen | (value.to_bits() & SIGN))
        } else {
            nearest
        }
    }

    #[inline(always)]
    fn round(self, values: &mut [f32], key: Option<u32>) {
        match key {
            None => values.iter_mut().for_each(|value| *value = self.nearest(*value)),
            Some(key) => (0..)
                .zip(values)
                .for_each(|(index, value)| *value = self.at_random(*value, hash_onto(key, index))),
        }
    }
}

/// How a tensor's values are stored.
#[derive(Clone, Copy)]
pub struct Rounding {
    pub dtype: Dtype,
    /// Values are held multiplied by this, and are divided by it when read.
    pub scale: f32,
    /// For stochastic rounding: with a value's index, it decides the random bits.
    pub key: Option<u32>,
}

impl Rounding {
    pub fn nearest(dtype: Dtype) -> Self {
        Self { dtype, scale: 1.0, key: None }
    }

    /// None where f32 loses nothing.
    pub fn grid(self) -> Option<Grid> {
        match self.dtype {
            Dtype::F16 => Some(F16),
            Dtype::Bf16 => Some(BF16),
            _ => None,
        }
    }

    pub fn changes_nothing(self) -> bool {
        self.dtype == Dtype::F64 || (self.grid().is_none() && self.scale == 1.0)
    }

    pub fn apply(self, values: &mut [f32]) {
        let multiply = |values: &mut [f32], factor: f32| {
            if factor != 1.0 {
                values.iter_mut().for_each(|value| *value *= factor);
            }
        };
        multiply(values, self.scale);
        // Each format gets loops of its own, with its grid as constants.
        match self.dtype {
            Dtype::F16 => F16.round(values, self.key),
            Dtype::Bf16 => BF16.round(values, self.key),
            _ => {}
        }
        multiply(values, self.scale.recip());
    }

    /// What one value reads back as.
    pub fn stored(self, value: f64) -> f64 {
        let mut one = [value as f32];
        self.apply(&mut one);
        if self.dtype == Dtype::F64 { value } else { one[0].into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every tie of either format, and the patterns on both sides of it.
    fn patterns() -> impl Iterator<Item = f32> {
        (0..1u32 << 20).flat_map(|high| [0, 1, 0xfff].map(|low| f32::from_bits(high << 12 | low)))
    }

    #[test]
    fn nearest_agrees_with_the_half_crate() {
        for value in patterns() {
            if value.is_nan() {
                assert!(
                    [F16, BF16]
                        .iter()
                        .all(|grid| grid.nearest(value).is_nan() && grid.at_random(value, 1).is_nan())
                );
                continue;
            }
            assert_eq!(F16.nearest(value).to_bits(), half::f16::from_f32(value).to_f32().to_bits());
            assert_eq!(BF16.nearest(value).to_bits(), half::bf16::from_f32(value).to_f32().to_bits());
        }
    }

    #[test]
    fn edges_are_those_of_the_formats() {
        assert_eq!([F16.edges(), BF16.edges()], [[-25, -14, 16], [-134, -126, 128]]);
    }

    #[test]
    fn stochastic_rounding_picks_a_neighbour_and_is_right_on_average() {
        let tiny = f64::from(TINIEST);
        for (dtype, value, below, gap) in [
            (Dtype::Bf16, 1.001, 1.0, 1.0 / 128.0),
            (Dtype::F16, -2050.5, -2052.0, 2.0),
            (Dtype::F16, 5.25 * tiny, 5.0 * tiny, tiny),
            (Dtype::F16, 0.1 * tiny, 0.0, tiny),
        ] {
            let mut values = vec![value as f32; 100_000];
            Rounding { key: Some(7), ..Rounding::nearest(dtype) }.apply(&mut values);
            assert!(values.iter().all(|stored| [below, below + gap].contains(&f64::from(*stored))));
            let mean = values.iter().copied().map(f64::from).sum::<f64>() / 1e5;
            assert!((mean - value).abs() < 0.005 * gap, "{value} averages {mean}");
        }
        assert_eq!(F16.at_random(65519.0, u32::MAX), 65504.0);
        assert_eq!(F16.at_random(65520.0, 0), f32::INFINITY);
    }
}
