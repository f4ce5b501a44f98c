//! The schedules that move the momentum against the rate, as PyTorch's do by default.

use super::table::{LAST_EPOCH, STEP_COUNT, VERBOSE, half_cosine};
use super::{ScheduleForm, ScheduleSpec};
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::lane::remainder;
use crate::optim::inert::Inert;

const MAX_LR: OptionSpec =
    OptionSpec::number("max_lr", &[""], "The highest rate.").required(&[0.1]).log(1e-5, 10.0).per_group();
const CYCLE_MOMENTUM: OptionSpec =
    OptionSpec::flag("cycle_momentum", "Lower the momentum, or β₁, as the rate rises.")
        .default(&[1.0])
        .only(Dialect::Torch);

const fn momentum(name: &'static str, default: &'static [f64], help: &'static str) -> OptionSpec {
    OptionSpec::number(name, &[""], help)
        .default(default)
        .within(Range::UNIT.below())
        .near_one(0.0, 0.999)
        .per_group()
        .only(Dialect::Torch)
}

pub const CYCLIC: ScheduleSpec = ScheduleSpec {
    name: "CyclicLR",
    summary: "Cycles between base_lr and max_lr.",
    form: ScheduleForm::Curve,
    options: &[
        OptionSpec::number("base_lr", &[""], "The lowest rate.")
            .required(&[0.01])
            .log(1e-5, 10.0)
            .per_group(),
        MAX_LR,
        OptionSpec::integer("step_size_up", &[""], "Steps on the way up.")
            .default(&[2000.0])
            .within(STEP_COUNT)
            .log(1.0, 2000.0),
        OptionSpec::integer("step_size_down", &[""], "Steps on the way down, if different.")
            .optional(&[50.0])
            .log(1.0, 2000.0),
        OptionSpec::choice(
            "mode",
            &["triangular", "triangular2", "exp_range"],
            "Whether peaks stay, halve, or fade by gamma.",
        ),
        OptionSpec::number("gamma", &[""], "How the peaks fade at each step, in exp_range.")
            .default(&[1.0])
            .linear(0.9, 1.0),
        CYCLE_MOMENTUM,
        momentum("base_momentum", &[0.8], "The momentum at the highest rate."),
        momentum("max_momentum", &[0.9], "The momentum at the lowest rate."),
    ],
    inert: &[
        LAST_EPOCH,
        VERBOSE,
        Inert("scale_fn", &["null"]),
        Inert("scale_mode", &["\"cycle\"", "\"iterations\""]),
    ],
    rate: |schedule, at| cycle(&schedule.options, ["base_lr", "max_lr"], at.taken, at.group),
    carry: None,
    momentum: Some(|options, taken, group| cycle(options, ["max_momentum", "base_momentum"], taken, group)),
    check: |_, _| Ok(()),
};

fn cycle(options: &Options, ends: [&str; 2], taken: f64, group: usize) -> f64 {
    let [from, to] = ends.map(|name| options.in_group(name, group));
    from + (to - from) * height(options, taken)
}

/// How far up the cycle is, from 0 to 1.
fn height(options: &Options, taken: f64) -> f64 {
    let up = options.number("step_size_up");
    let down = options.optional("step_size_down").unwrap_or(up);
    let (finished, into) = ((taken / (up + down)).floor(), remainder(taken, up + down));
    let height = if into <= up { into / up } else { 1.0 - (into - up) / down };
    match options.choice("mode") {
        "triangular" => height,
        "triangular2" => height * libm::pow(0.5, finished),
        _ => height * libm::pow(options.number("gamma"), taken),
    }
}

pub const ONE_CYCLE: ScheduleSpec = ScheduleSpec {
    name: "OneCycleLR",
    summary: "Rises once to a peak, then falls almost to zero and stays there.",
    form: ScheduleForm::Curve,
    options: &[
        MAX_LR,
        OptionSpec::integer("total_steps", &[""], "The length of the cycle.")
            .optional(&[500.0])
            .within(STEP_COUNT)
            .log(10.0, 1e4),
        OptionSpec::number("pct_start", &[""], "The share of steps spent rising.")
            .default(&[0.3])
            .within(Range::UNIT),
        OptionSpec::choice("anneal_strategy", &["cos", "linear"], "The shape of each phase."),
        OptionSpec::number("div_factor", &[""], "The peak ÷ the first rate.")
            .default(&[25.0])
            .within(Range::POSITIVE)
            .log(1.0, 1e3),
        OptionSpec::number("final_div_factor", &[""], "The first rate ÷ the last.")
            .default(&[1e4])
            .within(Range::POSITIVE)
            .log(1.0, 1e6),
        OptionSpec::flag("three_phase", "Come back to the first rate before the last fall."),
        CYCLE_MOMENTUM,
        momentum("base_momentum", &[0.85], "The momentum at the peak."),
        momentum("max_momentum", &[0.95], "The momentum at both ends."),
        OptionSpec::integer("epochs", &[""], "With steps_per_epoch, stands in for total_steps.")
            .optional(&[10.0])
            .within(STEP_COUNT)
            .log(1.0, 100.0),
        OptionSpec::integer("steps_per_epoch", &[""], "With epochs, stands in for total_steps.")
            .optional(&[50.0])
            .within(STEP_COUNT)
            .log(1.0, 1e3),
    ],
    inert: &[LAST_EPOCH, VERBOSE],
    rate: |schedule, at| {
        let options = &schedule.options;
        let top = options.in_group("max_lr", at.group);
        let first = top / options.number("div_factor");
        one_cycle(options, at.taken, [first, top, first / options.number("final_div_factor")])
    },
    carry: None,
    momentum: Some(|options, taken, group| {
        one_cycle(
            options,
            taken,
            ["max_momentum", "base_momentum", "max_momentum"].map(|name| options.in_group(name, group)),
        )
    }),
    check: check_phases,
};

pub(super) fn total_steps(options: &Options) -> f64 {
    options.optional("total_steps").unwrap_or(options.number("epochs") * options.number("steps_per_epoch"))
}

/// Where the rise, the return and the last fall end. With two phases the return has no length.
fn phase_ends(options: &Options) -> [f64; 3] {
    let peak = options.number("pct_start") * total_steps(options) - 1.0;
    [peak, if options.is_on("three_phase") { 2.0 * peak } else { peak }, total_steps(options) - 1.0]
}

fn check_phases(options: &Options, field: &Field) -> Result<()> {
    if total_steps(options) == 0.0 {
        return Err(field.get("total_steps").expected("integer"));
    }
    let [peak, back, last] = phase_ends(options);
    if peak == 0.0 || back > last {
        let error =
            Code::EmptyPhase.at(&field.get("pct_start").path).number("value", options.number("pct_start"));
        return Err(error.number("steps", total_steps(options)));
    }
    Ok(())
}

fn one_cycle(options: &Options, taken: f64, [first, top, end]: [f64; 3]) -> f64 {
    let [peak, back, last] = phase_ends(options);
    let taken = taken.min(last);
    let (from, to, share) = if taken <= peak {
        (first, top, taken / peak)
    } else if taken <= back {
        (top, first, (taken - peak) / (back - peak))
    } else {
        (if options.is_on("three_phase") { first } else { top }, end, (taken - back) / (last - back))
    };
    if options.choice("anneal_strategy") == "cos" {
        half_cosine(from, to, share)
    } else {
        from + (to - from) * share
    }
}
