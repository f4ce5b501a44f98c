use super::prelude::*;

const MEAN: Slot = Slot::STATE[0];
const SQUARES: Slot = Slot::STATE[1];
const PEAK: Slot = Slot::STATE[2];

const AMSGRAD: OptionSpec =
    OptionSpec::flag("amsgrad", "Divide by the largest second moment so far, not the latest.");
const PEAK_BUFFER: BufferSpec =
    BufferSpec::new(["max_exp_avg_sq"; 2], "v_max", Role::Magnitude, "Largest second moment so far");

pub static ADAM: Rule = Rule {
    name: "Adam",
    summary: "Momentum, divided by the root of the second moment, both corrected for their zero start.",
    paper: "Kingma and Ba 2015; Reddi, Kale and Kumar 2018",
    difference: Some(
        "MindSpore adds eps before the bias correction, so it acts up to 32 times larger, and it ignores amsgrad.",
    ),
    options: &[LR.default(&[1e-3]), BETAS, EPS.default(&[1e-8]), WEIGHT_DECAY, DECOUPLED, AMSGRAD, MAXIMIZE],
    buffers: &[
        FIRST_MOMENT,
        SECOND_MOMENT,
        PEAK_BUFFER.when(|options, dialect| options.is_on("amsgrad") && dialect == Dialect::Torch),
    ],
    plan: |plan| {
        plan.decay();
        plan.stage(match plan.dialect {
            Dialect::Torch => &UPDATES[usize::from(plan.options.is_on("amsgrad"))],
            Dialect::Mindspore => &MINDSPORE_UPDATE,
        });
    },
    ..Rule::PLAIN
};

pub static ADAMW: Rule = Rule {
    name: "AdamW",
    summary: "Adam, with a decay that shrinks the weights directly instead of joining the gradient.",
    paper: "Loshchilov and Hutter 2019",
    options: &[
        LR.default(&[1e-3]),
        BETAS,
        EPS.default(&[1e-8]),
        WEIGHT_DECAY.default(&[1e-2]),
        AMSGRAD,
        MAXIMIZE,
    ],
    inert: &[Inert("decoupled_weight_decay", &["true"])],
    buffers: &[FIRST_MOMENT, SECOND_MOMENT, PEAK_BUFFER.when(|options, _| options.is_on("amsgrad"))],
    plan: |plan| {
        plan.decoupled_decay();
        plan.stage(&UPDATES[usize::from(plan.options.is_on("amsgrad"))]);
    },
    ..Rule::PLAIN
};

static UPDATES: [Stage; 2] = [stage!(coefficients, update, false), stage!(coefficients, update, true)];
static MINDSPORE_UPDATE: Stage = stage!(mindspore_coefficients, mindspore_update);

/// The weights of both moving averages: keep and take for the first, then for the second.
pub fn moment_weights<S: Scalar>(step: &Step<S>) -> [S; 4] {
    [step.beta(0), S::one() - step.beta(0), step.beta(1), S::one() - step.beta(1)]
}

/// Updates and returns the first and second moments.
#[inline(always)]
pub fn moments<L: Lane>(w: &mut impl Weight<L>, [keep1, take1, keep2, take2]: [L; 4]) -> (L, L) {
    let g = w.gradient();
    (w.average(MEAN, [keep1, take1], g), w.average_square(SQUARES, [keep2, take2], g))
}

fn coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 8] {
    let [a, b, c, d] = moment_weights(step);
    // Reciprocals leave the kernel one division.
    [
        step.option("lr"),
        step.option("eps"),
        S::one() / step.filled(0),
        S::one() / step.filled(1).sqrt(),
        a,
        b,
        c,
        d,
    ]
}

#[inline(always)]
fn update<L: Lane>(w: &mut impl Weight<L>, [lr, eps, unbias1, unbias2, weights @ ..]: [L; 8], amsgrad: bool) {
    let (m, mut v) = moments(w, weights);
    if amsgrad {
        v = w.set(PEAK, v.max(w.get(PEAK)));
    }
    let direction = (m * unbias1).named("m̂");
    w.descend(lr / (v.sqrt() * unbias2 + eps), direction);
}

fn mindspore_coefficients<S: Scalar>(step: &mut Step<S>) -> [S; 7] {
    let [a, b, c, d] = moment_weights(step);
    let unbias1 = S::one() / step.filled(0);
    [step.option("lr") * step.filled(1).sqrt(), step.option("eps"), unbias1, a, b, c, d]
}

#[inline(always)]
fn mindspore_update<L: Lane>(w: &mut impl Weight<L>, [lr, eps, unbias1, weights @ ..]: [L; 7]) {
    let (m, v) = moments(w, weights);
    let direction = (m * unbias1).named("m̂");
    w.descend(lr / (v.sqrt() + eps), direction);
}
