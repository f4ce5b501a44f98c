//! Noticing that a run has diverged, and why.

use super::snapshot::{Channel, Row};
use crate::device::Slot;
#[cfg(feature = "full")]
use crate::lane::Dtype;
use crate::optim::{Plan, Role, StateEntry};
use crate::problem::Surface;
use serde::Serialize;

pub const LARGEST: f64 = 1e30;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    BadStart,
    /// The gradient at the last good point is not finite.
    NoGradient,
    /// The step went to where the formula has no value.
    NoLoss,
    BadRate,
    DivisionByZero,
    NegativeVariance,
    /// `eps` is zero in f16.
    LostEps,
    /// A value passed 65,504.
    F16Overflow,
    Growth,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Divergence {
    pub step: u32,
    pub cause: Cause,
    /// `loss`; on a surface `xy` or a buffer's name; in a network `params` or `state`.
    pub quantity: &'static str,
    pub value: f64,
}

/// The channels that must stay within `LARGEST`: the parameters, the state, and last the loss.
pub fn watched() -> impl Iterator<Item = Channel> {
    let unwatched = Channel::of(Slot::GRADIENT, 0).0..Channel::of(Slot::EMA, 0).0;
    (0..=Channel::LOSS.0).filter(move |channel| !unwatched.contains(channel)).map(Channel)
}

/// The buffer that gathers the gradient's sizes, which an adaptive rule divides by.
pub fn divisor_slot(plan: &Plan) -> Option<Slot> {
    slot_with_role(plan, Role::Magnitude)
}

fn slot_with_role(plan: &Plan, role: Role) -> Option<Slot> {
    let mut buffers = plan.rule.buffers.iter().zip(Slot::STATE);
    buffers.find(|(buffer, slot)| buffer.role == role && plan.uses[slot.0]).map(|(_, slot)| slot)
}

/// What an update that spoiled a weight had divided by. It is neither if that buffer overflowed.
#[derive(Default)]
pub struct Divisor {
    pub is_zero: bool,
    pub is_negative: bool,
}

impl Divisor {
    /// From what the update left in the buffers of the weight at `channel`.
    fn behind(channel: Channel, row: &Row, plan: &Plan) -> Self {
        let held = |slot| row.pair(slot)[channel.0 % 2];
        let Some(squares) = divisor_slot(plan).map(held).filter(|squares| squares.abs() <= LARGEST) else {
            return Self::default();
        };
        let centered = plan.options.is_on("centered");
        let mean = slot_with_role(plan, Role::Signed).filter(|_| centered).map_or(0.0, held);
        // The root of a negative number is NaN. The stored buffers may be too coarse to show that sign.
        let is_negative = row.get(channel).is_nan() && (squares < 0.0 || mean != 0.0);
        Self { is_zero: !is_negative && squares <= plan.dtype.round(mean * mean), is_negative }
    }

    /// For a network, whose device says only that some weight is spoiled and no divisor has overflowed.
    #[cfg(feature = "full")]
    pub fn suspected(plan: &Plan, step: u32, loss: f64) -> Self {
        // A weight that merely grew past `LARGEST` gives a loss that is huge, or infinite.
        let spoiled = loss.is_nan() || plan.dtype == Dtype::F16;
        // Rounding needs more than one step to take a variance below zero.
        let cancels = plan.options.is_on("centered") && step > 1;
        Self {
            is_zero: spoiled && divisor_slot(plan).is_some(),
            is_negative: spoiled && (cancels || plan.options.number("alpha") > 1.0),
        }
    }
}

/// `before` is the row that `row` was stepped from, if there is one.
pub fn detect(
    step: u32,
    before: Option<&Row>,
    row: &Row,
    plan: &Plan,
    surface: &Surface,
) -> Option<Divergence> {
    let channel =
        watched().find(|channel| row.get(*channel).abs() > LARGEST || row.get(*channel).is_nan())?;
    let value = row.get(channel);
    let buffers = plan.state_entries([true; Slot::COUNT]);
    let buffer = buffers.iter().find(|(_, entry)| *entry == StateEntry::Buffer(Slot(channel.0 / 2)));
    let cause = match before {
        None => Cause::BadStart,
        Some(before) if before.pair(Slot::GRADIENT).iter().any(|slope| !slope.is_finite()) => {
            Cause::NoGradient
        }
        _ if !row.get(Channel::LR).is_finite() => Cause::BadRate,
        _ if channel != Channel::LOSS => cause_of_update(plan, Divisor::behind(channel, row, plan), value),
        // Infinities that cancel give NaN too, and that is growth.
        _ if value.is_nan() && !overflows(surface, row, step, plan) => Cause::NoLoss,
        _ => Cause::Growth,
    };
    let quantity = if channel == Channel::LOSS { "loss" } else { buffer.map_or("xy", |(name, _)| name) };
    Some(Divergence { step, cause, quantity, value })
}

/// Whether some part of the formula is too large to hold, at the row's point.
fn overflows(surface: &Surface, row: &Row, step: u32, plan: &Plan) -> bool {
    let mut parts = Vec::new();
    surface.evaluate(&surface.loss, row.pair(Slot::PARAMETER), step, &mut parts);
    parts.iter().any(|[part]| plan.dtype.working().round(*part).is_infinite())
}

/// Why an update left `value`, which is out of range, in a weight or a buffer.
pub fn cause_of_update(plan: &Plan, divisor: Divisor, value: f64) -> Cause {
    match plan.options.optional("eps") {
        _ if value.is_finite() => Cause::Growth,
        #[cfg(feature = "full")]
        _ if divisor.is_zero && plan.precision.lost_eps => Cause::LostEps,
        Some(0.0) if divisor.is_zero => Cause::DivisionByZero,
        _ if divisor.is_negative => Cause::NegativeVariance,
        #[cfg(feature = "full")]
        _ if plan.precision.dtype == Dtype::F16 => Cause::F16Overflow,
        _ => Cause::Growth,
    }
}
