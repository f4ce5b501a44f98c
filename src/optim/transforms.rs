//! What a recipe does to the gradient before any rule, and to the weights after it.

use super::{Sam, Scalar, Slot, Surroundings};
use crate::error::Result;
use crate::graph::Expr;
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::lane::{Op, Reduction};

const LOSS_SCALE: OptionSpec =
    OptionSpec::number("loss_scale", &["S"], "Gradients are divided by this before use.")
        .optional(&[128.0])
        .within(Range::POSITIVE)
        .log(1.0, 65536.0);

/// Keys of the optimizer or run itself.
pub static GRADIENT_OPTIONS: &[OptionSpec] = &[
    LOSS_SCALE,
    OptionSpec::flag("grad_centralization", "Subtracts each row's mean from a matrix's gradient."),
];

pub static CLIP_OPTIONS: &[OptionSpec] = &[
    OptionSpec::number("value", &["c"], "No entry of the gradient may be larger than this.")
        .optional(&[1.0])
        .within(Range::POSITIVE)
        .log(1e-3, 1e3),
    OptionSpec::number("norm", &["C"], "Longer gradients are shortened to this, keeping their direction.")
        .optional(&[1.0])
        .within(Range::POSITIVE)
        .log(1e-3, 1e3),
];

pub static EMA_OPTIONS: &[OptionSpec] = &[
    OptionSpec::number("tau", &["τ"], "How far the average moves towards the weights at each update.")
        .required(&[0.05])
        .within(Range::UNIT)
        .log(1e-3, 1.0),
    OptionSpec::integer("period", &["P"], "The average is updated once in this many steps.")
        .default(&[1.0])
        .within(Range::at_least(1.0))
        .linear(1.0, 50.0),
];

/// Each is `None` where it is off.
#[derive(Clone, Copy, Default)]
pub struct Transforms {
    pub loss_scale: Option<f64>,
    pub clip_value: Option<f64>,
    pub clip_norm: Option<f64>,
    pub centralize: bool,
    pub ema_tau: Option<f64>,
    pub ema_period: Option<f64>,
    pub sam: Option<Sam>,
}

impl Transforms {
    /// From a recipe's own keys.
    pub(super) fn read(field: &Field) -> Result<Self> {
        let gradient = Options::read(GRADIENT_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let read = |key, table| match field.get(key).given() {
            Some(given) => Options::read(table, &given, Dialect::Torch, &[]),
            None => Ok(Options::default()),
        };
        let (clip, ema) = (read("clip", CLIP_OPTIONS)?, read("ema", EMA_OPTIONS)?);
        Ok(Self {
            loss_scale: gradient.optional("loss_scale"),
            clip_value: clip.optional("value"),
            clip_norm: clip.optional("norm"),
            centralize: gradient.is_on("grad_centralization"),
            ema_tau: ema.optional("tau"),
            ema_period: ema.optional("period"),
            sam: field.get("sam").given().map(Sam::read).transpose()?,
        })
    }

    /// All that tracing depends on. Their values are scalars, which a slider may move.
    pub(super) fn switches(&self) -> [bool; 7] {
        let (scales, averages) = (self.loss_scale.is_some(), self.ema_tau.is_some());
        let (by_value, by_norm) = (self.clip_value.is_some(), self.clip_norm.is_some());
        [
            scales,
            by_value,
            by_norm,
            self.centralize,
            averages,
            self.ema_period > Some(1.0),
            self.sam.is_some(),
        ]
    }

    /// Records the gradient that the rule is given. Clipping by norm adds its sum to `totals`.
    pub(super) fn before(
        &self,
        shape: &[usize],
        dialect: Dialect,
        around: Surroundings,
        totals: &mut Vec<Expr>,
    ) -> Expr {
        let mut g = Expr::input(Slot::GRADIENT.0, shape);
        if around.noise {
            g = (g + Expr::input(Slot::NOISE.0, shape)).named("g");
        }
        if self.loss_scale.is_some() {
            g = (g / Scalar::LOSS_SCALE.expr()).named("g");
        }
        if self.clip_value.is_some() {
            let limit = Scalar::CLIP_VALUE.expr();
            g = g.maximum(-limit).minimum(limit).named("g");
        }
        if self.clip_norm.is_some() {
            totals.push((g * g).sum().total());
            let (norm, limit) = (totals[0].sqrt().named("norm"), Scalar::CLIP_NORM.expr());
            let factor = match dialect {
                Dialect::Torch => (limit / (norm + Expr::constant(1e-6))).minimum(Expr::one()),
                Dialect::Mindspore => limit / norm.maximum(limit),
            };
            g = (g * factor).named("g");
        }
        if self.centralize && shape.len() >= 2 {
            let columns = Expr::constant((g.len() / shape[0]) as f64);
            g = (g - g.reduce(Reduction::Sum, &|axis| axis > 0) / columns).named("g");
        }
        g
    }

    /// Records the weights that are kept, from those that the rule gave, and any moving average of them.
    pub(super) fn after(&self, mut p: Expr, around: Surroundings) -> (Expr, Option<Expr>) {
        let input = |slot: Slot| Expr::input(slot.0, &p.shape());
        let average = self.ema_tau.map(|_| input(Slot::EMA));
        if around.bounds {
            p = p.maximum(input(Slot::LOWER)).minimum(input(Slot::UPPER)).named("p");
        }
        let mut tau = Scalar::EMA_TAU.expr();
        if self.ema_period > Some(1.0) {
            // The count is exact in f64, so the period holds past step 2²⁴, where an f32 one sticks.
            let late = (Scalar::T.expr() - Expr::one()).binary(Op::Mod, Scalar::EMA_PERIOD.expr());
            tau = Expr::select(late.equal(Expr::zero()), tau, Expr::zero()).named("tau_t");
        }
        (p, average.map(|average| ((Expr::one() - tau) * average + tau * p).named("p_ema")))
    }
}
