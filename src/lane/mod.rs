//! The number trait that every rule is written against, and its implementations.
//!
//! | Lane | Gives |
//! |---|---|
//! | [`F32x4`] | the CPU kernel |
//! | `f64` | the high-precision kernel, and per-step scalars |
//! | [`Sym`] | a recording, from which WGSL, derivatives and equations are made |

mod derivative;
mod float;
mod format;
mod hash;
mod op;
mod program;
#[cfg(feature = "full")]
mod rounding;
mod simd;
mod trace;

pub use derivative::derivative;
pub use float::Float;
pub use format::Dtype;
pub use hash::hash_onto;
pub use op::Op;
pub use program::{Instruction, Program};
#[cfg(feature = "full")]
pub use rounding::{Rounding, nearest_bits};
pub use simd::F32x4;
pub use trace::{Label, Node, Sym, trace};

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

    /// Zero for zero, NaN for NaN.
    fn sign(self) -> Self {
        let zero = Self::zero();
        Self::select(zero.less(self), Self::one(), Self::select(self.less(zero), -Self::one(), self))
    }

    /// Marks an intermediate, which becomes a line of the displayed equations.
    fn named(self, _symbol: &'static str) -> Self {
        self
    }

    fn zero() -> Self {
        Self::constant(0.0)
    }

    fn one() -> Self {
        Self::constant(1.0)
    }
}

/// A lane for what is computed once a step, where `pow` is affordable.
pub trait Scalar: Lane {
    /// A value that equations show by its symbol.
    fn given(symbol: &'static str, value: f64) -> Self;
    fn pow(self, exponent: Self) -> Self;
}
