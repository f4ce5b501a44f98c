//! Noticing that a run has diverged, and why.

use crate::lane::Dtype;
use crate::optim::{Plan, Slot};
use crate::rules::Role;
use serde::Serialize;

pub const LARGEST: f64 = 1e30;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(feature = "full"), allow(dead_code))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    BadStart,
    /// The gradient at the last good point is not finite.
    NoGradient,
    /// The step went to where the formula has no value.
    NoLoss,
    BadRate,
    /// The formula for the option that `quantity` names left that option's range.
    BadOption,
    DivisionByZero,
    NegativeVariance,
    /// A rule solved for a step with a Hessian that has no inverse.
    SingularHessian,
    /// `eps` is zero in f16.
    LostEps,
    /// A value passed 65,504.
    F16Overflow,
    Growth,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Divergence {
    pub step: u32,
    pub cause: Cause,
    /// `loss`; on a surface `xy` or a buffer's name; in a network `params` or `state`.
    pub quantity: String,
    pub value: f64,
}

pub fn is_out_of_range(value: f64) -> bool {
    value.abs() > LARGEST || value.is_nan()
}

/// The buffer that gathers the gradient's sizes, which an adaptive rule divides by.
pub fn divisor_slot(plan: &Plan) -> Option<Slot> {
    slot_with_role(plan, Role::Magnitude)
}

fn slot_with_role(plan: &Plan, role: Role) -> Option<Slot> {
    let mut states =
        plan.rule().states.iter().enumerate().map(|(index, spec)| (spec.role, Slot::state(index)));
    states
        .find(|(own, slot)| *own == role && plan.update.layout.len(*slot) == plan.len())
        .map(|(_, slot)| slot)
}

/// What an update that spoiled a weight had divided by. It is neither if that buffer overflowed.
#[derive(Clone, Copy, Default)]
pub struct Divisor {
    is_zero: bool,
    is_negative: bool,
}

impl Divisor {
    /// From what the update left in that weight's buffers. `value` is the one that is out of range.
    pub fn from_state(plan: &Plan, held: &dyn Fn(Slot) -> f64, value: f64) -> Self {
        let Some(squares) = divisor_slot(plan).map(held).filter(|squares| !is_out_of_range(*squares)) else {
            return Self::default();
        };
        let mean =
            slot_with_role(plan, Role::Signed).filter(|_| plan.options.is_on("centered")).map_or(0.0, held);
        // The root of a negative number is NaN. The stored buffers may be too coarse to show that sign.
        let is_negative = value.is_nan() && (squares < 0.0 || mean != 0.0);
        Self { is_zero: !is_negative && squares <= plan.dtype.round(mean * mean), is_negative }
    }

    /// For a network, whose device says only that some weight is spoiled and no divisor has overflowed.
    pub fn suspected(plan: &Plan, step: u32, loss: f64) -> Self {
        // A weight that merely grew past `LARGEST` gives a loss that is huge, or infinite.
        let spoiled = loss.is_nan() || plan.dtype == Dtype::F16;
        // Rounding needs more than one step to take a variance below zero.
        let cancels = plan.options.is_on("centered") && step > 1;
        Self {
            is_zero: spoiled && divisor_slot(plan).is_some(),
            is_negative: spoiled && (cancels || plan.options.get("alpha") > Some(1.0)),
        }
    }
}

/// What a run found wrong with a step.
pub enum Symptom {
    /// The gradient that it stepped with was not finite.
    Gradient,
    /// A weight is NaN, after an update that was given a singular Hessian.
    Singular,
    /// A weight or its state is out of range.
    Update(Divisor),
    /// Only the loss is. It `is_undefined` where no overflow explains a NaN.
    Loss { is_undefined: bool },
    /// A network's loss is, though its weights are not.
    Activation,
}

impl Divergence {
    /// `quantity` is what went out of range at `step`, to `value`, in an update at the rate `lr`.
    pub fn diagnose(plan: &Plan, step: u32, lr: f64, symptom: Symptom, quantity: &str, value: f64) -> Self {
        #[cfg(feature = "full")]
        if let Some(formula) = plan.options.formulas.spoiled_at(step.into()).filter(|_| step > 0) {
            let (quantity, value) = (formula.option.clone(), formula.unchecked(step.into()));
            return Self { step, cause: Cause::BadOption, quantity, value };
        }
        let cause = match symptom {
            _ if step == 0 => Cause::BadStart,
            Symptom::Gradient => Cause::NoGradient,
            _ if plan.schedule.is_some() && !lr.is_finite() => Cause::BadRate,
            Symptom::Singular => Cause::SingularHessian,
            Symptom::Loss { is_undefined: true } => Cause::NoLoss,
            Symptom::Activation if plan.precision.dtype == Dtype::F16 => Cause::F16Overflow,
            Symptom::Loss { .. } | Symptom::Activation => Cause::Growth,
            _ if value.is_finite() => Cause::Growth,
            Symptom::Update(divisor) if divisor.is_zero && plan.loses_eps() => Cause::LostEps,
            Symptom::Update(divisor) if divisor.is_zero && plan.options.get("eps") == Some(0.0) => {
                Cause::DivisionByZero
            }
            Symptom::Update(divisor) if divisor.is_negative => Cause::NegativeVariance,
            _ if plan.precision.dtype == Dtype::F16 => Cause::F16Overflow,
            _ => Cause::Growth,
        };
        Self { step, cause, quantity: quantity.to_owned(), value }
    }
}
