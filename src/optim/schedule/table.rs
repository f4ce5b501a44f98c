//! The registry of schedules, under their frameworks' names.

use super::nesting::Entry;
use super::{At, Carry, Schedule, ScheduleForm, ScheduleSpec, cyclic, plateau};
use crate::input::{OptionSpec, Range, for_catalog};
use crate::lane::remainder;
use crate::optim::inert::Inert;
use libm::pow;

pub const STEP_COUNT: Range = Range::at_least(1.0);

const GAMMA: OptionSpec =
    OptionSpec::number("gamma", &[""], "What the rate is multiplied by.").default(&[0.1]);
const ETA_MIN: OptionSpec =
    OptionSpec::number("eta_min", &[""], "The lowest rate.").default(&[0.0]).linear(0.0, 0.1);
const TOTAL_ITERS: OptionSpec =
    steps("total_iters", "How many steps it lasts.").default(&[5.0]).within(Range::NOT_NEGATIVE);

const fn steps(name: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec::integer(name, &[""], help).within(STEP_COUNT).log(1.0, 2000.0)
}

const fn factor(name: &'static str, default: &'static [f64], help: &'static str) -> OptionSpec {
    OptionSpec::number(name, &[""], help).default(default).within(Range::UNIT.above()).linear(0.01, 1.0)
}

pub const LAST_EPOCH: Inert = Inert("last_epoch", &["-1"]);
/// PyTorch's schedulers had it until 2.7.
pub const VERBOSE: Inert = Inert("verbose", &["false", "true", "\"deprecated\""]);

pub const fn spec(
    (name, summary): (&'static str, &'static str),
    form: ScheduleForm,
    options: &'static [OptionSpec],
    rate: fn(&Schedule, At) -> f64,
) -> ScheduleSpec {
    let inert: &[Inert] = match form {
        ScheduleForm::Formula => &[],
        ScheduleForm::Plateau => &[VERBOSE],
        ScheduleForm::Chain => &[Inert("optimizer", &["null"])],
        _ => &[LAST_EPOCH, VERBOSE],
    };
    ScheduleSpec {
        name,
        summary: for_catalog(summary),
        form,
        options,
        inert,
        rate,
        carry: None,
        momentum: None,
        check: |_, _| Ok(()),
    }
}

const fn chainable(
    about: (&'static str, &'static str),
    options: &'static [OptionSpec],
    rate: fn(&Schedule, At) -> f64,
    carry: Carry,
) -> ScheduleSpec {
    ScheduleSpec { carry: Some(carry), ..spec(about, ScheduleForm::Factor, options, rate) }
}

pub fn half_cosine(from: f64, to: f64, share: f64) -> f64 {
    to + (from - to) * (1.0 + libm::cos(std::f64::consts::PI * share)) / 2.0
}

impl Schedule {
    fn number(&self, name: &str) -> f64 {
        self.options.number(name)
    }

    /// How far through `total_iters` it is, from 0 to 1. With no length, it never begins.
    fn progress(&self, taken: f64) -> f64 {
        let total = self.number("total_iters");
        if total == 0.0 { 0.0 } else { (taken / total).min(1.0) }
    }

    /// Carries a rate by the ratio of the schedule's own rates. One that has ended at zero leaves it alone.
    fn in_proportion(&self, steps: [f64; 2], rate: f64) -> f64 {
        let [before, after] = steps.map(|taken| (self.spec.rate)(self, At { taken, base: 1.0, group: 0 }));
        if before == 0.0 { rate } else { rate * (after / before) }
    }

    fn step_cuts(&self, taken: f64) -> f64 {
        (taken.max(0.0) / self.number("step_size")).floor()
    }

    fn milestone_cuts(&self, taken: f64) -> f64 {
        self.options.list("milestones").iter().filter(|milestone| **milestone <= taken.max(0.0)).count()
            as f64
    }

    fn cut(&self, rate: f64, times: f64) -> f64 {
        rate * pow(self.number("gamma"), times)
    }
}

/// The span may end at the cosine's lowest point, and may leave it by one step, but holds it nowhere else.
fn carry_cosine(schedule: &Schedule, steps: [f64; 2], rate: f64, base: f64) -> f64 {
    let (half, lowest) = (schedule.number("T_max"), schedule.number("eta_min"));
    let [before, after] = steps.map(|taken| half_cosine(1.0, 0.0, taken / half));
    // No ratio leads up from the lowest point, so PyTorch adds a share of the base rate there.
    if remainder(steps[0] - half, 2.0 * half) == 0.0 {
        rate + (base - lowest) * after
    } else {
        lowest + (rate - lowest) * (after / before)
    }
}

pub static SCHEDULES: &[ScheduleSpec] = &[
    chainable(
        ("StepLR", "Cuts the rate at regular intervals."),
        &[steps("step_size", "Steps between cuts.").required(&[100.0]), GAMMA],
        |s, at| s.cut(at.base, s.step_cuts(at.taken)),
        |s, [from, to], rate, _| s.cut(rate, s.step_cuts(to) - s.step_cuts(from)),
    ),
    chainable(
        ("MultiStepLR", "Cuts the rate at chosen steps."),
        &[
            OptionSpec::integers("milestones", "The steps after which the rate is cut.")
                .required(&[100.0, 250.0]),
            GAMMA,
        ],
        |s, at| s.cut(at.base, s.milestone_cuts(at.taken)),
        |s, [from, to], rate, _| s.cut(rate, s.milestone_cuts(to) - s.milestone_cuts(from)),
    ),
    chainable(
        ("ConstantLR", "Holds a lower rate at first."),
        &[factor("factor", &[1.0 / 3.0], "The factor on lr at the start."), TOTAL_ITERS],
        |s, at| {
            // With no step at which to drop the factor, both frameworks keep it, unless a milestone starts it.
            let for_good = s.number("total_iters") == 0.0 && s.entry != Entry::Milestone;
            if at.taken < s.number("total_iters") || for_good {
                at.base * s.number("factor")
            } else {
                at.base
            }
        },
        |s, steps, rate, _| s.in_proportion(steps, rate),
    ),
    chainable(
        ("LinearLR", "Moves the rate in a straight line: the usual warm-up."),
        &[
            factor("start_factor", &[1.0 / 3.0], "The factor on lr at the start."),
            factor("end_factor", &[1.0], "The factor on lr at the end.").within(Range::UNIT).linear(0.0, 1.0),
            TOTAL_ITERS,
        ],
        |s, at| {
            let (start, end) = (s.number("start_factor"), s.number("end_factor"));
            at.base * (start + (end - start) * s.progress(at.taken.max(0.0)))
        },
        |s, steps, rate, _| s.in_proportion(steps, rate),
    ),
    chainable(
        ("ExponentialLR", "Shrinks the rate a little at every step."),
        &[GAMMA.required(&[0.99]).near_one(0.5, 0.9999)],
        |s, at| s.cut(at.base, at.taken),
        |s, [from, to], rate, _| s.cut(rate, to - from),
    ),
    chainable(
        ("PolynomialLR", "Takes the rate to zero along a power curve."),
        &[
            TOTAL_ITERS,
            OptionSpec::number("power", &[""], "The curve's power. 1 is a straight line.")
                .default(&[1.0])
                .linear(0.0, 4.0),
        ],
        |s, at| at.base * pow(1.0 - s.progress(at.taken), s.number("power")),
        |s, steps, rate, _| s.in_proportion(steps, rate),
    ),
    chainable(
        ("CosineAnnealingLR", "Follows a cosine down, and after T_max up again."),
        &[steps("T_max", "Steps to the lowest rate.").required(&[500.0]), ETA_MIN],
        |s, at| half_cosine(at.base, s.number("eta_min"), at.taken / s.number("T_max")),
        carry_cosine,
    ),
    spec(
        ("CosineAnnealingWarmRestarts", "Follows a cosine down, then jumps back and starts over."),
        ScheduleForm::Curve,
        &[
            steps("T_0", "The length of the first fall.").required(&[100.0]),
            steps("T_mult", "How many times longer each fall is than the last.")
                .default(&[1.0])
                .linear(1.0, 4.0),
            ETA_MIN,
        ],
        |s, At { taken, base, .. }| {
            let (mut length, growth) = (s.number("T_0"), s.number("T_mult"));
            let mut into = if growth == 1.0 { remainder(taken, length) } else { taken };
            while into >= length {
                (into, length) = (into - length, length * growth);
            }
            half_cosine(base, s.number("eta_min"), into / length)
        },
    ),
    cyclic::CYCLIC,
    cyclic::ONE_CYCLE,
    spec(
        ("ReduceLROnPlateau", "Cuts the rate when the loss stops improving."),
        ScheduleForm::Plateau,
        plateau::OPTIONS,
        |_, at| at.base,
    ),
    spec(
        ("SequentialLR", "Runs several schedules, one after another."),
        ScheduleForm::Sequence,
        &[OptionSpec::integers("milestones", "The steps after which the next one takes over.")
            .required(&[50.0])],
        |s, at| {
            let (member, taken) = s.turn_at(at.taken);
            s.members[member].rate(At { taken, ..at })
        },
    ),
    spec(
        ("ChainedScheduler", "Multiplies several schedules together."),
        ScheduleForm::Chain,
        &[],
        |s, at| s.chained(&s.members, at),
    ),
    #[cfg(feature = "full")]
    super::transformers::LINEAR,
    #[cfg(feature = "full")]
    super::transformers::COSINE,
    #[cfg(feature = "full")]
    super::transformers::WARMUP_STABLE_DECAY,
    spec(
        ("Formula", "The rate as a formula in t, from 1, and the optimizer's lr."),
        ScheduleForm::Formula,
        &[],
        |s, At { taken, base, .. }| {
            let mut rate = [[base]];
            if let Some(program) = &s.formula {
                program.run(&[[taken + 1.0], [base]], &mut s.registers.borrow_mut(), &mut rate);
            }
            rate[0][0]
        },
    ),
];
