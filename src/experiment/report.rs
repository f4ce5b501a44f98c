//! What a run says about itself at the current step.

use super::divergence::Divergence;
use crate::device::{Placement, Target};
use crate::optim::{Plan, Progress};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    Diverged,
}

#[derive(Clone, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Metrics {
    /// The rate of the latest update.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lr: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ema_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ema_test_loss: Option<f64>,
    /// For the next step, if the loss is scaled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss_scale: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_steps: Option<f64>,
    /// In the latest batch, over all of a transformer's layers and heads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attention_logit: Option<f64>,
    /// In the latest batch: the busiest expert's slots over the mean, before dropping. It is the worst layer's,
    /// and those that follow are means over the layers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_load: Option<f64>,
    /// The share of slots that got no row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<f64>,
    /// The share of the experts' rows that hold no token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub padding: Option<f64>,
    /// The mean over tokens, in nats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub router_entropy: Option<f64>,
    /// The Switch loss without its weight: 1 at an even load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance_loss: Option<f64>,
    /// Without its weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub z_loss: Option<f64>,
}

impl Metrics {
    /// Those that every run has. `lr` is NaN before the first update, and for a rule that has no rate.
    pub(super) fn with_optimizer(self, plan: &Plan, Progress { scaler, .. }: &Progress, lr: f64) -> Self {
        let scaler = plan.precision.scales_loss().then_some(scaler);
        let (loss_scale, skipped_steps) = (scaler.map(|it| it.scale), scaler.map(|it| it.skipped));
        Self { lr: Some(lr).filter(|lr| !lr.is_nan()), loss_scale, skipped_steps, ..self }
    }
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RunReport {
    label: String,
    pub(super) status: Status,
    diverged_at: Option<u32>,
    divergence: Option<Divergence>,
    device: Target,
    /// In the latest step of a network on WebGPU.
    #[cfg(feature = "full")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub(super) dispatches: Option<u32>,
    pub loss: f64,
    pub metrics: Metrics,
    /// If the scene has `seeds`. The rest of the report is of the first.
    #[cfg(feature = "full")]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub(super) seeds: Option<Vec<super::seeds::SeedReport>>,
}

impl RunReport {
    pub fn new(
        label: &str,
        divergence: Option<&Divergence>,
        placement: &Placement,
        loss: f64,
        metrics: Metrics,
    ) -> Self {
        let status = if divergence.is_some() { Status::Diverged } else { Status::Running };
        let diverged_at = divergence.map(|divergence| divergence.step);
        Self {
            label: label.to_owned(),
            status,
            diverged_at,
            divergence: divergence.cloned(),
            device: placement.target(),
            #[cfg(feature = "full")]
            dispatches: None,
            loss,
            metrics,
            #[cfg(feature = "full")]
            seeds: None,
        }
    }
}
