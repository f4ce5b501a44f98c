//! Four f32 at once: one `v128` in wasm, and the same arithmetic lane by lane elsewhere.

use super::Lane;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Adding 1.5 · 2²³ rounds to a whole number, and leaves it in the lowest bits.
pub const EXP_ROUNDER: f32 = 12_582_912.0;
/// ln 2 is taken away in two parts, the first of which multiplies exactly.
pub const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
/// Of `e^r`, from the highest power down.
pub const EXP_SERIES: [f32; 8] =
    [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct F32x4(pub [f32; 4]);

/// Applies a wasm instruction, or else the scalar expression that defines it.
macro_rules! lanewise {
    ($instruction:ident($($lane:ident),+) or $scalar:expr) => {{
        #[cfg(target_arch = "wasm32")]
        return bytemuck::cast(std::arch::wasm32::$instruction($(bytemuck::cast($lane)),+));
        #[cfg(not(target_arch = "wasm32"))]
        return F32x4(std::array::from_fn(|i| {
            $(let $lane = $lane.0[i];)+
            $scalar
        }));
    }};
}

macro_rules! operator {
    ($trait:ident::$method:ident, $instruction:ident) => {
        impl $trait for F32x4 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, b: Self) -> Self {
                let a = self;
                lanewise!($instruction(a, b) or a.$method(b))
            }
        }
    };
}

operator!(Add::add, f32x4_add);
operator!(Sub::sub, f32x4_sub);
operator!(Mul::mul, f32x4_mul);
operator!(Div::div, f32x4_div);

impl Neg for F32x4 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        let a = self;
        lanewise!(f32x4_neg(a) or -a)
    }
}

impl F32x4 {
    /// One instruction, where the compiler would move an array's values one by one.
    #[inline(always)]
    pub fn load(values: &[f32; 4]) -> Self {
        #[cfg(target_arch = "wasm32")]
        // SAFETY: the array is 16 bytes long, and the instruction needs no alignment.
        return bytemuck::cast(unsafe { std::arch::wasm32::v128_load(values.as_ptr().cast()) });
        #[cfg(not(target_arch = "wasm32"))]
        Self(*values)
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32; 4]) {
        #[cfg(target_arch = "wasm32")]
        // SAFETY: as for `load`.
        unsafe {
            std::arch::wasm32::v128_store(values.as_mut_ptr().cast(), bytemuck::cast(self))
        };
        #[cfg(not(target_arch = "wasm32"))]
        values.copy_from_slice(&self.0);
    }

    /// Zero in place of a subnormal number.
    #[inline(always)]
    pub fn flushed(self) -> Self {
        Self::select(self.abs().less(Self::constant(f32::MIN_POSITIVE.into())), Self::zero(), self)
    }

    #[inline(always)]
    pub fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let ([ac_low, ac_high], [bd_low, bd_high]) = (a.interleave(c), b.interleave(d));
        let ([w, x], [y, z]) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
        [w, x, y, z]
    }

    /// The larger of a size and another value's size. They are compared as bits, where NaN is simply larger still.
    #[inline(always)]
    pub fn larger_size(self, value: Self) -> Self {
        let (a, b) = (self, value.abs());
        lanewise!(u32x4_max(a, b) or f32::from_bits(a.to_bits().max(b.to_bits())))
    }

    /// With lane `BY` first, which is 1 or 2.
    #[inline(always)]
    pub fn rotated<const BY: usize>(self) -> Self {
        #[cfg(target_arch = "wasm32")]
        {
            use std::arch::wasm32::i32x4_shuffle;
            let a = bytemuck::cast(self);
            bytemuck::cast(if BY == 1 {
                i32x4_shuffle::<1, 2, 3, 0>(a, a)
            } else {
                i32x4_shuffle::<2, 3, 0, 1>(a, a)
            })
        }
        #[cfg(not(target_arch = "wasm32"))]
        Self(std::array::from_fn(|lane| self.0[(lane + BY) % 4]))
    }

    /// Two to the power of the whole number in each lane's lowest bits.
    #[inline(always)]
    fn power_of_two(self) -> Self {
        #[cfg(target_arch = "wasm32")]
        {
            use std::arch::wasm32::{i32x4_add, i32x4_shl};
            bytemuck::cast(i32x4_add(i32x4_shl(bytemuck::cast(self), 23), bytemuck::cast(Self::stored(&1.0))))
        }
        #[cfg(not(target_arch = "wasm32"))]
        Self(self.0.map(|lane| f32::from_bits(lane.to_bits().wrapping_add(127) << 23)))
    }

    /// A constant, read from memory. Within a loop, a browser would otherwise build it anew in four instructions.
    #[inline(always)]
    fn stored(value: &'static f32) -> Self {
        // SAFETY: a reference is valid to read.
        Self([unsafe { std::ptr::read_volatile(value) }; 4])
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        #[cfg(target_arch = "wasm32")]
        {
            use std::arch::wasm32::i32x4_shuffle;
            let (a, b) = (bytemuck::cast(self), bytemuck::cast(other));
            [
                bytemuck::cast(i32x4_shuffle::<0, 4, 1, 5>(a, b)),
                bytemuck::cast(i32x4_shuffle::<2, 6, 3, 7>(a, b)),
            ]
        }
        #[cfg(not(target_arch = "wasm32"))]
        [0, 2].map(|at| Self([self.0[at], other.0[at], self.0[at + 1], other.0[at + 1]]))
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn all_bits(set: bool) -> f32 {
    f32::from_bits(if set { u32::MAX } else { 0 })
}

impl Lane for F32x4 {
    /// Every bit of a lane is set where the comparison holds.
    type Mask = Self;

    #[inline(always)]
    fn constant(value: f64) -> Self {
        Self([value as f32; 4])
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        let a = self;
        lanewise!(f32x4_sqrt(a) or a.sqrt())
    }
    #[inline(always)]
    fn abs(self) -> Self {
        let a = self;
        lanewise!(f32x4_abs(a) or a.abs())
    }
    /// `2^n · e^r`, where `n` is whole and `r` small enough for a short series.
    #[inline(always)]
    fn exp(self) -> Self {
        let rounder = Self::stored(&EXP_ROUNDER);
        let shifted = self * Self::stored(&std::f32::consts::LOG2_E) + rounder;
        let n = shifted - rounder;
        let r = self - n * Self::stored(&LN_2_PARTS[0]) - n * Self::stored(&LN_2_PARTS[1]);
        let [a, b, c, d, e, f, g, h] = &EXP_SERIES;
        let series = ((Self::stored(a) * r + Self::stored(b)) * r + Self::stored(c)) * r + Self::stored(d);
        let series = ((series * r + Self::stored(e)) * r + Self::stored(f)) * r + Self::stored(g);
        (series * r + Self::stored(h)) * shifted.power_of_two()
    }
    #[inline(always)]
    fn less(self, b: Self) -> Self {
        let a = self;
        lanewise!(f32x4_lt(a, b) or all_bits(a < b))
    }
    #[inline(always)]
    fn equal(self, b: Self) -> Self {
        let a = self;
        lanewise!(f32x4_eq(a, b) or all_bits(a == b))
    }
    #[inline(always)]
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        lanewise!(v128_bitselect(yes, no, mask) or if mask.to_bits() != 0 { yes } else { no })
    }
    #[inline(always)]
    fn max(self, b: Self) -> Self {
        let a = self;
        lanewise!(f32x4_pmax(a, b) or Lane::max(a, b))
    }
    #[inline(always)]
    fn min(self, b: Self) -> Self {
        let a = self;
        lanewise!(f32x4_pmin(a, b) or Lane::min(a, b))
    }
    fn round_bf16(self) -> Self {
        Self(self.0.map(Lane::round_bf16))
    }
}
