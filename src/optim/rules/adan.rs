//! Adan as its authors ship it. `adan_mindcv.rs` is a different algorithm under the same name.

use super::prelude::*;

pub const MEAN: Slot = Slot::STATE[0];
pub const CHANGE: Slot = Slot::STATE[1];
pub const SQUARES: Slot = Slot::STATE[2];
pub const PREVIOUS: Slot = Slot::STATE[3];

pub const THREE_BETAS: OptionSpec = OptionSpec::number(
    "betas",
    &["β_1", "β_2", "β_3"],
    "Weights in the averages of the gradient, its change and its square.",
)
.default(&[0.98, 0.92, 0.99])
.near_one(0.0, 0.9999);
pub const CHANGE_BUFFER: BufferSpec = BufferSpec::new(
    ["exp_avg_diff", "moment2"],
    "v",
    Role::Signed,
    "Moving average of the gradient's change",
);
pub const SQUARES_BUFFER: BufferSpec = BufferSpec::new(
    ["exp_avg_sq", "moment3"],
    "n",
    Role::Magnitude,
    "Moving average of the squared look-ahead gradient",
);
pub const DIFFERENCE: &str = "mindcv's Adan reverses the betas, so it remembers almost nothing; it has no bias correction, and decays per weight.";

pub static ADAN: Rule = Rule {
    name: "Adan",
    summary: "Adam with a Nesterov-like look-ahead, estimated from how the gradient changes.",
    paper: "Xie et al. 2022",
    sources: &[(Dialect::Torch, "the authors' Adan")],
    difference: Some(DIFFERENCE),
    options: &[
        LR.default(&[1e-3]),
        THREE_BETAS.within(Range::UNIT.below()),
        EPS.default(&[1e-8]),
        WEIGHT_DECAY,
        OptionSpec::flag("no_prox", "Decay before the step, as AdamW does, instead of dividing after it."),
        OptionSpec::number("max_grad_norm", &["c"], "Clips the gradients' joint norm. Zero is off.")
            .default(&[0.0])
            .linear(0.0, 10.0),
    ],
    inert: &[Inert("caution", &["false"])],
    buffers: &[
        FIRST_MOMENT,
        CHANGE_BUFFER,
        SQUARES_BUFFER,
        BufferSpec::new(["neg_pre_grad"; 2], "q", Role::Signed, "The last gradient, negated"),
    ],
    plan: |plan| {
        if plan.options.is_on("no_prox") {
            plan.decoupled_decay();
        }
        plan.stage(&UPDATE);
        if !plan.options.is_on("no_prox") && plan.options.is_on("weight_decay") {
            plan.stage(&PROXIMAL_DECAY);
        }
    },
    ..Rule::PLAIN
};

static UPDATE: Stage = stage!(coefficients, update);
static PROXIMAL_DECAY: Stage = stage!(decay_coefficients, decay);

fn coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 12] {
    let one = S::one();
    let [b1, b2, b3] = [0, 1, 2].map(|index| step.beta(index));
    let [u1, u2, u3] = [one / step.filled(0), b2 / step.filled(1), one / step.filled(2).sqrt()];
    [step.option("lr"), step.option("eps"), step.t(), u1, u2, u3, b1, one - b1, b2, one - b2, b3, one - b3]
}

#[inline(always)]
fn update<L: Lane>(w: &mut impl Weight<L>, coefficients: [L; 12]) {
    let [lr, eps, t, of_mean, of_change, unbias, keep1, take1, keep2, take2, keep3, take3] = coefficients;
    let g = w.gradient();
    let change = L::select(t.equal(L::one()), L::zero(), g + w.get(PREVIOUS)).named("Δ");
    let m = w.average(MEAN, [keep1, take1], g);
    let v = w.average(CHANGE, [keep2, take2], change);
    let n = w.average_square(SQUARES, [keep3, take3], g + keep2 * change);
    w.set(PREVIOUS, -g);
    let direction = (m * of_mean + of_change * v).named("d");
    w.descend(lr / (n.sqrt() * unbias + eps), direction);
}

fn decay_coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 1] {
    [S::one() + step.option("lr") * step.option("weight_decay")]
}

#[inline(always)]
fn decay<L: Lane>(w: &mut impl Weight<L>, [divisor]: [L; 1]) {
    w.set(Slot::PARAMETER, w.parameter() / divisor);
}
