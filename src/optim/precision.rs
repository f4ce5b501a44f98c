//! The settings that decide how an update is rounded. `docs/precision.md` says where each value is.

use super::scaler::{LossScaling, Scaler};
use super::{Plan, Progress};
use crate::device::Settings;
use crate::lane::{Dtype, Rounding, hash_onto};

/// Sets these random bits apart from those of `problem::random`, whose purposes are small numbers.
const PURPOSE: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub struct Precision {
    /// Of the gradients, and of the weights that the model sees.
    pub dtype: Dtype,
    pub(super) master_weights: bool,
    pub(super) stochastic: bool,
    pub(super) scaling: LossScaling,
    /// For stochastic rounding.
    pub seed: u32,
    fused: bool,
}

impl Precision {
    pub(super) fn new(settings: &Settings, seed: u32) -> Self {
        let scale = settings.initial_loss_scale;
        Self {
            dtype: settings.dtype,
            master_weights: settings.master_weights && settings.dtype.is_half(),
            stochastic: settings.stochastic_rounding,
            scaling: match settings.loss_scaling {
                "static" => LossScaling::Static(scale),
                "dynamic" => LossScaling::Dynamic(scale, settings.loss_scale_window.into()),
                _ => LossScaling::Off,
            },
            seed,
            fused: settings.fused,
        }
    }

    /// The format of the weights that the optimizer updates, and of their state.
    pub(super) fn stored(&self) -> Dtype {
        if self.master_weights { Dtype::F32 } else { self.dtype }
    }

    pub fn scales_loss(&self) -> bool {
        self.scaling != LossScaling::Off
    }

    /// For timing, since loss scaling would wait for the device after every step.
    pub fn without_loss_scaling(&mut self) {
        self.scaling = LossScaling::Off;
    }

    pub(super) fn first_scaler(&self) -> Scaler {
        match self.scaling {
            LossScaling::Off => Scaler::default(),
            LossScaling::Static(scale) | LossScaling::Dynamic(scale, _) => Scaler::starting_at(scale),
        }
    }
}

impl Plan {
    /// Whether an `eps` above zero adds nothing to zero. A fused kernel keeps the sum in f32, and an operator stores it.
    pub fn loses_eps(&self) -> bool {
        let is_lost = |eps: f64| eps > 0.0 && self.dtype.round(eps) == 0.0;
        self.dtype.is_half() && !self.precision.fused && self.options.get("eps").is_some_and(is_lost)
    }

    /// Autocast leaves some of a model's tensors in f32, and their gradients too.
    pub fn gradient_dtype(&self) -> Dtype {
        let stays_f32 = cfg!(feature = "full") && self.precision.master_weights && self.traits.stays_f32;
        if stays_f32 { Dtype::F32 } else { self.precision.dtype }
    }

    /// A backward pass gives the gradient of the scaled loss, rounded to nearest.
    pub fn gradient_rounding(&self, progress: &Progress) -> Rounding {
        Rounding { scale: progress.scaler.scale as f32, ..Rounding::nearest(self.gradient_dtype()) }
    }

    /// How step `count` rounds its `store`th buffer, for the tensor at an index. Each has its own random bits.
    pub(super) fn store_rounding(&self, count: f64, tensor: usize, store: u32) -> Rounding {
        let keys = [self.precision.seed, PURPOSE, count as u64 as u32, tensor as u32, store];
        Rounding {
            key: self.precision.stochastic.then(|| keys.into_iter().fold(0, hash_onto)),
            ..Rounding::nearest(self.dtype)
        }
    }
}
