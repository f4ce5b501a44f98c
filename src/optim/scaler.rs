//! Loss scaling, with the rule of PyTorch's `GradScaler`.

use crate::error::Result;
use crate::input::{Range, TensorInput};

/// A scale stays between this and its reciprocal, so that f32 holds both.
const LARGEST_SCALE: f64 = (1u128 << 64) as f64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LossScaling {
    Off,
    Static(f64),
    /// The first scale, and how many good steps in a row double it.
    Dynamic(f64, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "full", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaler {
    /// For the next step.
    pub scale: f64,
    /// Good steps since the scale last changed.
    streak: f64,
    pub skipped: f64,
}

impl Default for Scaler {
    fn default() -> Self {
        Self::starting_at(1.0)
    }
}

impl Scaler {
    pub(super) fn starting_at(scale: f64) -> Self {
        Self { scale, streak: 0.0, skipped: 0.0 }
    }

    pub(super) fn after_step(&mut self, scaling: LossScaling, overflowed: bool) {
        self.skipped += f64::from(overflowed);
        let LossScaling::Dynamic(_, window) = scaling else { return };
        self.streak += 1.0;
        if overflowed || self.streak >= window {
            let changed = self.scale * if overflowed { 0.5 } else { 2.0 };
            (self.scale, self.streak) = (changed.min(LARGEST_SCALE).max(LARGEST_SCALE.recip()), 0.0);
        }
    }

    pub fn to_array(self) -> [f64; 3] {
        [self.scale, self.streak, self.skipped]
    }

    /// From what `to_array` gave after `steps` steps.
    pub fn read(tensor: &TensorInput, steps: f64) -> Result<Self> {
        let values = tensor.to_f64()?;
        let scales = Range::closed(LARGEST_SCALE.recip(), LARGEST_SCALE);
        for (at, range) in [scales, Range::NOT_NEGATIVE, Range::closed(0.0, steps)].into_iter().enumerate() {
            range.check(values[at], &tensor.path_of(at))?;
        }
        Ok(Self { scale: values[0], streak: values[1], skipped: values[2] })
    }
}
