//! ReduceLROnPlateau: the one schedule with a memory.

use crate::input::{OptionSpec, Options, Range};

pub const OPTIONS: &[OptionSpec] = &[
    OptionSpec::number("factor", &[""], "What the rate is multiplied by.")
        .default(&[0.1])
        .within(Range::UNIT.below())
        .linear(0.0, 0.95),
    OptionSpec::integer("patience", &[""], "Steps without improvement before a cut. In a network, epochs.")
        .default(&[10.0])
        .linear(0.0, 100.0),
    OptionSpec::number("threshold", &[""], "The least change that counts as improvement.")
        .default(&[1e-4])
        .log(1e-8, 0.5),
    OptionSpec::choice(
        "threshold_mode",
        &["rel", "abs"],
        "Whether the threshold is a share of the best loss, or an amount.",
    ),
    OptionSpec::choice("mode", &["min", "max"], "Whether lower or higher is better."),
    OptionSpec::integer("cooldown", &[""], "Steps to wait after a cut. In a network, epochs.")
        .default(&[0.0])
        .linear(0.0, 100.0),
    OptionSpec::number("min_lr", &[""], "The rate is never cut below this.")
        .default(&[0.0])
        .linear(0.0, 0.1)
        .per_group(),
    OptionSpec::number("eps", &[""], "Smaller cuts than this are skipped.").default(&[1e-8]).log(1e-12, 1e-2),
];

/// Finite, so that the state can be read out and given back.
const NOTHING_SEEN: f64 = f64::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "full", derive(serde::Serialize, serde::Deserialize))]
pub struct Plateau {
    /// What the cuts so far have multiplied the rate by.
    pub scale: f64,
    best: f64,
    bad_steps: f64,
    cooldown: f64,
    /// In a network, the sum of the losses of this epoch's batches so far.
    pub epoch_loss: f64,
}

impl Default for Plateau {
    fn default() -> Self {
        Self { scale: 1.0, best: NOTHING_SEEN, bad_steps: 0.0, cooldown: 0.0, epoch_loss: 0.0 }
    }
}

impl Plateau {
    pub fn to_array(self) -> [f64; 4] {
        [self.scale, self.best, self.bad_steps, self.cooldown]
    }

    pub fn from_slice(values: &[f64]) -> Self {
        Self { scale: values[0], best: values[1], bad_steps: values[2], cooldown: values[3], epoch_loss: 0.0 }
    }

    pub(super) fn observe(&mut self, options: &Options, loss: f64, base: f64, group: usize) {
        let better_way = if options.choice("mode") == "min" { -1.0 } else { 1.0 };
        let margin = better_way * options.number("threshold");
        let bar = if options.choice("threshold_mode") == "rel" {
            self.best * (1.0 + margin)
        } else {
            self.best + margin
        };
        self.bad_steps += 1.0;
        if self.best == NOTHING_SEEN || better_way * loss > better_way * bar {
            (self.best, self.bad_steps) = (loss, 0.0);
        }
        if self.cooldown > 0.0 {
            (self.cooldown, self.bad_steps) = (self.cooldown - 1.0, 0.0);
        }
        if self.bad_steps > options.number("patience") {
            let rate = base * self.scale;
            let cut = (rate * options.number("factor")).max(options.in_group("min_lr", group));
            if rate - cut > options.number("eps") {
                self.scale = cut / base;
            }
            (self.cooldown, self.bad_steps) = (options.number("cooldown"), 0.0);
        }
    }
}
