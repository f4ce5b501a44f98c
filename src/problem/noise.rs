//! Noise on a surface's gradient. It depends on the seed and the step, so every run gets the same.

use super::random::{Purpose, normal, uniform};
use crate::error::Result;
use crate::input::{Dialect, Field, OptionSpec, Options, Range};

pub static NOISE_OPTIONS: &[OptionSpec] = &[
    OptionSpec::choice("kind", &["gaussian", "spikes"], "Noise at every step, or only now and then."),
    OptionSpec::number("scale", &[""], "The noise's standard deviation.").default(&[1.0]).log(1e-3, 1e3),
    OptionSpec::number("probability", &[""], "The chance of a spike at each step.")
        .default(&[0.02])
        .within(Range::UNIT)
        .log(1e-3, 1.0),
];

pub struct Noise {
    seed: u32,
    scale: f64,
    probability: f64,
}

impl Noise {
    pub fn read(field: &Field, seed: u32) -> Result<Self> {
        let options = Options::read(NOISE_OPTIONS, field, Dialect::Torch, &[])?;
        let probability =
            if options.choice("kind") == "spikes" { options.number("probability") } else { 1.0 };
        Ok(Self { seed, scale: options.number("scale"), probability })
    }

    /// Along each axis, over all steps.
    pub fn variance(&self) -> f64 {
        self.probability * self.scale * self.scale
    }

    /// What is added to the gradient in update `count`.
    pub fn at(&self, count: u32) -> [f64; 2] {
        if uniform(self.seed, Purpose::SpikeTiming, count, 0) > self.probability {
            return [0.0; 2];
        }
        [0, 1].map(|axis| self.scale * normal(self.seed, Purpose::GradientNoise, count, axis))
    }
}
