//! The schedules of Hugging Face's transformers, under the names that its `get_scheduler` takes.

use super::table::{half_cosine, spec};
use super::{At, Schedule, ScheduleForm, ScheduleSpec};
use crate::input::{OptionSpec, Range};

/// The option that a scene's `steps` stands in for.
pub const LENGTH: &str = "num_training_steps";

const fn count(name: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec::integer(name, &[""], help).within(Range::NOT_NEGATIVE).log(1.0, 2000.0)
}

const WARM_UP: OptionSpec =
    count("num_warmup_steps", "Steps over which the rate climbs to lr.").default(&[0.0]);
const TRAINING: OptionSpec =
    count(LENGTH, "The step at which it ends. By default, the scene's last.").optional(&[500.0]);
const CYCLES: OptionSpec = OptionSpec::number("num_cycles", &[""], "Periods of the cosine. 0.5 only falls.")
    .default(&[0.5])
    .linear(0.0, 4.0);
const SHAPES: [&str; 3] = ["linear", "cosine", "1-sqrt"];

pub const LINEAR: ScheduleSpec = spec(
    ("linear", "Warms up, and then falls to zero in a straight line."),
    ScheduleForm::Curve,
    &[WARM_UP, TRAINING],
    |s, at| {
        let [warm_up, length] = [WARM_UP, TRAINING].map(|it| s.options.number(it.name));
        let falling = ((length - at.taken) / (length - warm_up).max(1.0)).max(0.0);
        at.base * if at.taken < warm_up { at.taken / warm_up } else { falling }
    },
);

pub const COSINE: ScheduleSpec = spec(
    ("cosine", "Warms up, and then follows a cosine down to zero."),
    ScheduleForm::Curve,
    &[WARM_UP, TRAINING, CYCLES],
    |s, at| {
        let [warm_up, length] = [WARM_UP, TRAINING].map(|it| s.options.number(it.name));
        let falling = fall(s, "cosine", (at.taken - warm_up) / (length - warm_up).max(1.0));
        at.base * if at.taken < warm_up { at.taken / warm_up } else { falling }
    },
);

pub const WARMUP_STABLE_DECAY: ScheduleSpec = spec(
    ("warmup_stable_decay", "Warms up, holds the rate, and lets it fall only at the end."),
    ScheduleForm::Curve,
    &[
        WARM_UP,
        count("num_decay_steps", "Steps over which the rate falls.").required(&[100.0]),
        TRAINING,
        count("num_stable_steps", "Steps at the full rate. By default, all the rest.").optional(&[200.0]),
        OptionSpec::choice("warmup_type", &SHAPES, "The shape of the climb."),
        OptionSpec::choice("decay_type", &SHAPES, "The shape of the fall.").default(&[1.0]),
        OptionSpec::number("min_lr_ratio", &[""], "The factor on lr at both ends.").default(&[0.0]),
        CYCLES,
    ],
    warmup_stable_decay,
);

/// What is left of the rate a `share` of the way through its fall.
fn fall(schedule: &Schedule, shape: &str, share: f64) -> f64 {
    match shape {
        "linear" => 1.0 - share,
        "cosine" => half_cosine(1.0, 0.0, 2.0 * schedule.options.number(CYCLES.name) * share),
        _ => 1.0 - share.sqrt(),
    }
}

fn warmup_stable_decay(schedule: &Schedule, At { taken, base, .. }: At) -> f64 {
    let options = &schedule.options;
    let [warm_up, decay, lowest] =
        [WARM_UP.name, "num_decay_steps", "min_lr_ratio"].map(|name| options.number(name));
    let stable_until =
        options.optional("num_stable_steps").map_or(options.number(LENGTH) - decay, |steps| warm_up + steps);
    let height = match options.choice("warmup_type") {
        _ if taken >= warm_up.max(stable_until + decay) => 0.0,
        _ if taken >= warm_up.max(stable_until) => {
            fall(schedule, options.choice("decay_type"), (taken - stable_until) / decay)
        }
        _ if taken >= warm_up => return base,
        "linear" => taken / warm_up,
        "cosine" => half_cosine(0.0, 1.0, taken / warm_up),
        _ => 1.0 - (1.0 - taken / warm_up).sqrt(),
    };
    base * (lowest + (1.0 - lowest) * height).max(0.0)
}

impl Schedule {
    /// Whether it needs to know when training ends, and has not been told.
    pub(super) fn lacks_length(&self) -> bool {
        self.spec.options.iter().any(|option| option.name == LENGTH)
            && [LENGTH, "num_stable_steps"].iter().all(|name| self.given.optional(name).is_none())
    }

    /// Whether the scene's `steps` decides its rates.
    pub fn follows_steps(&self) -> bool {
        self.lacks_length() || self.members.iter().any(Self::follows_steps)
    }
}
