//! What a run on a surface says about itself: its report, its tensors and its curves.

use super::{Snapshot, SurfaceRun};
use crate::experiment::report::{Metrics, RunReport};
use crate::experiment::{Channel, Span, Stepper};
use crate::input::Tensor;
use crate::optim::{Progress, Slot, StateEntry, TensorState};
use crate::problem::Surface;
use crate::rules::Role;
use std::ops::Range;

/// A buffer that a run really updates.
#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BufferSummary<'a> {
    name: &'a str,
    symbol: &'a str,
    help: &'a str,
    pub role: Role,
    pub slot: usize,
    shape: &'a [usize],
}

impl SurfaceRun {
    pub fn has(&self, slot: Slot) -> bool {
        self.setup.layouts[0].has(slot)
    }

    /// The channels of the history that hold a slot's values.
    pub fn channels(&self, slot: Slot) -> Range<usize> {
        self.rows.of(slot)
    }

    /// The step before the current one, if it has taken one since it was last restored.
    pub(super) fn previous(&self) -> Option<&Snapshot> {
        Some(&*self.before).filter(|before| before.step + 1 == self.now.step)
    }

    pub fn report(&self, step: u32) -> RunReport {
        let Snapshot { row, progress, .. } = &*self.now;
        let metrics =
            Metrics { ema_loss: self.has(Slot::EMA).then(|| row[Channel::EMA_LOSS.0]), ..Metrics::default() };
        let metrics = metrics.with_optimizer(self.plan(), progress, row[Channel::LR.0]);
        RunReport::new(
            &self.setup.label,
            self.divergence_by(step),
            &self.placement,
            row[Channel::LOSS.0],
            metrics,
        )
    }

    pub fn tensors(&self) -> TensorState {
        let (plan, layout) = (self.plan(), &self.setup.layouts[0]);
        let held = |slot| Tensor::floats(&self.now.row[self.rows.of(slot)], layout.shape(slot), plan.dtype);
        let entry = |(name, entry): (_, StateEntry)| {
            (name, entry.without_buffer(&self.now.progress, plan).unwrap_or_else(held))
        };
        let state = plan.state_entries(layout).into_iter().map(entry).collect();
        TensorState { name: "xy".to_owned(), parameter: held(Slot::PARAMETER), state }
            .with_weights_in(self.placement.dtype())
    }

    pub fn buffers(&self) -> Vec<BufferSummary<'_>> {
        let states = self.plan().rule().states.iter().enumerate().map(|(index, spec)| BufferSummary {
            name: &spec.name,
            symbol: &spec.symbol,
            help: &spec.help,
            role: spec.role,
            slot: Slot::state(index).0,
            shape: self.setup.layouts[0].shape(Slot::state(index)),
        });
        states.filter(|buffer| self.has(Slot(buffer.slot)) || self.keeps_number(Slot(buffer.slot))).collect()
    }

    /// Whether a slot is a plain number in the state of a user's rule. A built-in rule's are only bookkeeping.
    pub fn keeps_number(&self, slot: Slot) -> bool {
        let rule = self.plan().rule();
        cfg!(feature = "full")
            && !rule.is_built_in
            && self.setup.layouts[0].is_on_host(slot)
            && slot.state_index().is_some_and(|index| !rule.states[index].is_first_use_flag)
    }

    /// Such a number, at each point that history keeps.
    pub fn number_over_time(&self, slot: Slot) -> Vec<Span> {
        let index = slot.0 - Slot::state(0).0;
        let point = |((step, _), kept): ((u32, _), _)| {
            let Progress { state, .. } = if step == self.now.step { &self.now.progress } else { kept };
            Span::point(step.into(), state[index])
        };
        self.history.samples().zip(self.progress.iter().chain([&self.now.progress])).map(point).collect()
    }

    /// A row holds the gradient for the next update. This lines it up with the update that used it.
    pub fn used_gradients(&self, axis: usize) -> Vec<Span> {
        let channel = self.rows.of(Slot::GRADIENT).start + axis;
        let Some(before) = self.previous() else { return Vec::new() };
        let mut spans = self.history.spans(Channel(channel));
        spans.pop();
        if spans.last().is_some_and(|last| last.step < before.step.into()) {
            spans.push(Span::point(before.step.into(), before.row[channel]));
        }
        spans.iter().map(|span| Span { step: span.step + 1.0, ..*span }).collect()
    }

    /// x, y, x, y, … of the run, or of its moving average.
    pub fn path(&self, averaged: bool) -> Vec<f32> {
        let slot = if averaged { Slot::EMA } else { Slot::PARAMETER };
        self.history
            .samples()
            .flat_map(|(_, row)| self.rows.pair(row, slot).map(|value| value as f32))
            .collect()
    }

    /// The largest eigenvalue of the Hessian, at each point that history keeps.
    pub fn sharpness(&self) -> Vec<Span> {
        let (hessian, mut registers) = (self.surface.hessian(), Vec::new());
        let span = |(step, row): (u32, _)| {
            let entries =
                self.surface.evaluate(hessian, self.rows.pair(row, Slot::PARAMETER), step, &mut registers);
            Span::point(step.into(), Surface::sharpness(entries))
        };
        self.history.samples().map(span).collect()
    }
}
