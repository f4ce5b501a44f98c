//! μP (Yang et al. 2022): each tensor's rate, scaled so that a step changes a layer's outputs by as much at any width.

use super::Plan;
use crate::error::{Code, Result};
use crate::rules::{PaceKind, UpdateSize};

/// A layer's sizes, each over its size at the base width. A side that is not a width has 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Widening {
    pub outputs: f64,
    pub inputs: f64,
    /// What the forward pass multiplies its inputs by.
    pub multiplier: f64,
}

impl Widening {
    pub fn layer(outputs: f64, inputs: f64) -> Self {
        Self { outputs, inputs, multiplier: 1.0 }
    }

    /// A layer from a width to a fixed number of outputs.
    pub fn readout(inputs: f64) -> Self {
        Self { outputs: 1.0, inputs, multiplier: inputs.recip() }
    }

    /// How much smaller than at the base width each weight's change must be.
    fn change(self) -> f64 {
        if self.multiplier == 1.0 { self.inputs.recip() } else { 1.0 }
    }

    /// The same for the first weights. They are independent of the inputs, so their sum grows only as a root.
    pub fn deviation(self) -> f64 {
        self.change().sqrt()
    }
}

impl Plan {
    /// How Muon's own scaling of the rate has grown since the base width.
    fn growth_of_adjustment(&self, widening: Widening) -> f64 {
        let rows = self.shape[0] as f64;
        let columns = self.len() as f64 / rows;
        let choice = self.rule().option("adjust_lr_fn").zip(self.options.get("adjust_lr_fn"));
        let squared = |rows: f64, columns: f64| match choice
            .and_then(|(option, at)| option.choices.get(at as usize))
            .map(String::as_str)
        {
            Some("original") => (rows / columns).max(1.0),
            Some("spectral_unclamped") => rows / columns,
            Some("match_rms_adamw") => rows.max(columns),
            _ => 1.0,
        };
        (squared(rows, columns) / squared(rows / widening.outputs, columns / widening.inputs)).sqrt()
    }

    /// The entries of the options that μP scales, each with its factor. As in the mup package, the product of the
    /// rate and the weight decay stays the same.
    pub(super) fn width_factors(&self) -> Result<Vec<(usize, f64)>> {
        let Some(widening @ Widening { outputs, inputs, multiplier }) = self.traits.widening else {
            return Ok(Vec::new());
        };
        let (rule, rate) = (self.rule(), self.options.index_of("lr"));
        let Some(rate) = rate.filter(|_| !matches!(rule.pace.kind, PaceKind::Fixed)) else {
            let path = if rule.is_built_in {
                self.path.replace("source", "optimizer")
            } else {
                self.path.to_string()
            };
            return Err(Code::NoRateForWidth.at(&path).text("optimizer", &rule.name));
        };
        let factor = match (rule.update_size, rule.pace.kind) {
            (Some(UpdateSize::Spectral), _) => {
                (outputs / inputs).sqrt() / multiplier / self.growth_of_adjustment(widening)
            }
            (Some(UpdateSize::Relative), _) => widening.change() / widening.deviation(),
            (None, PaceKind::Gradient) => outputs / inputs / (multiplier * multiplier),
            (None, _) => widening.change(),
        };
        let decay = self.options.index_of("weight_decay").map(|entry| (entry, factor.recip()));
        Ok([(rate, factor)].into_iter().chain(decay).collect())
    }
}
