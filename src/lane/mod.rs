//! Numbers: their formats, the operations on them, and scalar programs of those.
//!
//! A [`Lane`] is what hand-written kernels compute with: one float, or the four of an [`F32x4`].

mod evaluator;
mod float;
mod format;
mod hash;
mod op;
mod pair;
mod program;
mod rounding;
mod simd;

pub use evaluator::Evaluator;
pub use float::Float;
pub use format::Dtype;
pub use hash::hash_onto;
pub use op::{Op, Reduction, remainder};
pub use pair::F64x2;
pub use program::{Instruction, Program};
pub use rounding::{Rounding, nearest_bits};
pub use simd::{EXP_ROUNDER, EXP_SERIES, F32x4, LN_2_PARTS};

use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Lane:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Mask: Copy;

    fn constant(value: f64) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// For arguments between −80 and 80. The same bits on every CPU.
    fn exp(self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn equal(self, other: Self) -> Self::Mask;
    /// Both sides are always computed.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// The nearest bf16 value, ties to even.
    fn round_bf16(self) -> Self;

    /// A NaN in `self` survives.
    fn max(self, other: Self) -> Self {
        Self::select(self.less(other), other, self)
    }

    /// A NaN in `self` survives.
    fn min(self, other: Self) -> Self {
        Self::select(other.less(self), other, self)
    }

    /// Zero for zero, and for NaN as in PyTorch.
    fn sign(self) -> Self {
        let zero = Self::zero();
        Self::select(zero.less(self), Self::one(), Self::select(self.less(zero), -Self::one(), zero))
    }

    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn one() -> Self {
        Self::constant(1.0)
    }
}
