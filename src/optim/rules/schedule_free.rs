//! The parameters are the point where gradients are taken, as in the package's train mode.

use super::prelude::*;

const FAST: Slot = Slot::STATE[0];
const SQUARES: Slot = Slot::STATE[1];

pub static ADAMW_SCHEDULE_FREE: Rule = Rule {
    name: "AdamWScheduleFree",
    summary: "Replaces momentum and the schedule with a running average of a fast-moving point.",
    paper: "Defazio et al. 2024",
    sources: &[(Dialect::Torch, "schedulefree")],
    options: &[
        LR.default(&[0.0025]),
        OptionSpec::number(
            "betas",
            &["β_1", "β_2"],
            "How near the average the weights stay, and how slowly squares forget.",
        )
        .default(&[0.9, 0.999])
        .within(Range::UNIT.below())
        .near_one(0.0, 0.9999),
        EPS.default(&[1e-8]),
        WEIGHT_DECAY,
        OptionSpec::integer("warmup_steps", &["T"], "Steps over which the rate rises from zero.")
            .default(&[0.0])
            .linear(0.0, 200.0),
        OptionSpec::number(
            "r",
            &["r"],
            "Later steps weigh more in the average, by this power of their number.",
        )
        .default(&[0.0])
        .linear(0.0, 4.0),
        OptionSpec::number(
            "weight_lr_power",
            &["p"],
            "Steps weigh in the average by this power of the rate.",
        )
        .default(&[2.0])
        .linear(0.0, 4.0),
    ],
    inert: &[
        Inert("k", &["0"]),
        Inert("train_mode", &["false", "true"]),
        Inert("weight_sum", &["0"]),
        Inert("lr_max", &["-1"]),
        Inert("scheduled_lr", &["0"]),
    ],
    buffers: &[
        BufferSpec::new(["z"; 2], "z", Role::Signed, "The fast point, which takes plain steps")
            .starting(Start::Parameter),
        SECOND_MOMENT,
    ],
    scalars: &[
        ScalarSpec::new("lr_max", "η_max", Start::Value(-1.0)),
        ScalarSpec::new("weight_sum", "W", Start::Value(0.0)),
    ],
    pace: Pace::Length(3.0),
    plan: |plan| plan.stage(&UPDATES[usize::from(plan.options.is_on("weight_decay"))]),
    ..Rule::PLAIN
};

static UPDATES: [Stage; 2] = [stage!(coefficients, update, false), stage!(coefficients, update, true)];

fn coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 8] {
    let (one, t, beta2) = (S::one(), step.t(), step.beta(1));
    let mut lr = step.option("lr");
    if step.options.is_on("warmup_steps") {
        lr = (lr * one.min(t / step.option("warmup_steps"))).named("η_t");
    }
    let highest = lr.max(step.scalars[0]).named("η_max");
    let weight = (t.pow(step.option("r")) * highest.pow(step.option("weight_lr_power"))).named("w");
    let total = (step.scalars[1] + weight).named("W");
    step.scalars = [highest, total];
    let share = S::select(S::zero().less(total), weight / total, S::zero()).named("c");
    let lag = one - step.beta(0) * (one - share);
    [
        lr,
        step.option("eps"),
        step.option("weight_decay"),
        beta2,
        one - beta2,
        one / step.filled(1).sqrt(),
        share,
        lag,
    ]
}

#[inline(always)]
fn update<L: Lane>(
    w: &mut impl Weight<L>,
    [lr, eps, decay, keep, take, unbias, share, lag]: [L; 8],
    decays: bool,
) {
    let (g, p, z) = (w.gradient(), w.parameter(), w.get(FAST));
    let v = w.average_square(SQUARES, [keep, take], g);
    let rate = w.set(Slot::RATE, lr / (v.sqrt() * unbias + eps));
    let step = (if decays { rate * g + lr * decay * p } else { rate * g }).named("s");
    w.set(Slot::PARAMETER, p + share * (z - p) - lag * step);
    w.set(FAST, z - step);
}
