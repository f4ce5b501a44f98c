use super::adam::moment_weights;
use super::prelude::*;

const MEAN: Slot = Slot::STATE[0];

pub static LION: Rule = Rule {
    name: "Lion",
    summary: "Steps by the sign of a blend of momentum and gradient, so every step has the same size.",
    paper: "Chen et al. 2023",
    sources: &[(Dialect::Torch, "the authors' Lion")],
    options: &[
        LR.default(&[1e-4]),
        OptionSpec::number(
            "betas",
            &["β_1", "β_2"],
            "The momentum's share of the blend, and how slowly it forgets.",
        )
        .default(&[0.9, 0.99])
        .within(Range::UNIT.below())
        .near_one(0.0, 0.9999),
        WEIGHT_DECAY,
        MAXIMIZE,
    ],
    inert: &[
        Inert("caution", &["false"]),
        Inert("corrected_weight_decay", &["false"]),
        Inert("max_lr_snapshot", &[]),
    ],
    buffers: &[FIRST_MOMENT],
    pace: Pace::Length(0.2),
    plan: |plan| {
        plan.decoupled_decay();
        plan.stage(&UPDATE);
    },
    ..Rule::PLAIN
};

static UPDATE: Stage = stage!(coefficients, update);

fn coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 5] {
    let [a, b, c, d] = moment_weights(step);
    [step.option("lr"), a, b, c, d]
}

#[inline(always)]
fn update<L: Lane>(w: &mut impl Weight<L>, [lr, of_mean, of_gradient, keep, take]: [L; 5]) {
    let g = w.gradient();
    let blend = (of_mean * w.get(MEAN) + of_gradient * g).named("c");
    w.descend(lr, blend.sign());
    w.average(MEAN, [keep, take], g);
}
