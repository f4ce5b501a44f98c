//! Steps on a surface in a 16-bit format, with loss scaling, or unfused. The update is made on the
//! run's device, a step at a time and with the kernels of any other tensor. The host evaluates
//! the surface, and so knows at once whether a gradient overflows.

use super::Run;
use super::report::Metrics;
use super::snapshot::{Channel, KEPT_SLOTS, Row, Snapshot};
use crate::device::{Download, Placement, Slot};
use crate::error::Result;
use crate::input::TensorInput;
use crate::optim::emulation::{RoundingView, Witness};
use crate::optim::{Optimizer, Plan, Progress};
use crate::problem::Surface;

pub struct EmulatedWalk {
    optimizer: Optimizer,
    uses: [bool; Slot::COUNT],
    /// Whose plan the optimizer holds, once it holds one.
    era: Option<usize>,
    /// The step that the update under way set out from, and the slots after it.
    pending: Option<(u32, Vec<(Slot, Download)>)>,
}

/// What a slot holds as the update after `from` begins.
fn incoming(surface: &Surface, from: &Snapshot, slot: Slot) -> [f64; 2] {
    match slot {
        Slot::WORK => surface.noise_at(from.step + 1),
        Slot::LOWER | Slot::UPPER => surface.bounds.unwrap_or_default()[usize::from(slot == Slot::UPPER)],
        _ => from.row.pair(slot),
    }
}

impl EmulatedWalk {
    pub fn new(placement: &Placement, uses: [bool; Slot::COUNT]) -> Self {
        Self { optimizer: Optimizer::empty(placement.clone()), uses, era: None, pending: None }
    }

    pub fn move_to(&mut self, placement: &Placement) {
        let earlier = std::mem::replace(self, Self::new(placement, self.uses));
        self.optimizer.inherit_skips(&earlier.optimizer, u32::MAX);
    }

    pub fn skipped_by(&self, step: u32) -> impl Iterator<Item = f64> {
        self.optimizer.skipped_by(step)
    }

    /// The step after `from`, with its loss and gradient still to be measured. None until the GPU has settled.
    pub fn step(
        &mut self,
        (era, plan): (usize, &Plan),
        surface: &Surface,
        from: &Snapshot,
    ) -> Result<Option<(Row, Progress)>> {
        self.optimizer.placement().check()?;
        match self.era.replace(era) {
            None => self.optimizer.add(
                "xy",
                &TensorInput::listed(vec![0.0; 2], &[2], ""),
                plan.clone(),
                self.uses,
            )?,
            Some(held) if held != era => self.optimizer.parameters[0].plan = plan.clone(),
            Some(_) => {}
        }
        if self.pending.as_ref().is_none_or(|(step, _)| *step != from.step) {
            self.pending = Some((from.step, self.launch(surface, from)));
        }
        let Some((_, slots)) = self.pending.take_if(|(_, slots)| slots.iter().all(|(_, it)| it.is_ready()))
        else {
            return Ok(None);
        };
        let (mut row, parameter) = (from.row, &self.optimizer.parameters[0]);
        for (slot, download) in slots {
            row.pair_mut(slot).copy_from_slice(&download.take()?.into_f64());
        }
        row.0[Channel::LR.0] = parameter.plan.options.number("lr");
        Ok(Some((row, parameter.progress)))
    }

    fn launch(&mut self, surface: &Surface, from: &Snapshot) -> Vec<(Slot, Download)> {
        let (optimizer, used) =
            (&mut self.optimizer, (0..Slot::COUNT).filter(|slot| self.uses[*slot]).map(Slot));
        (optimizer.steps, optimizer.parameters[0].progress) = (from.step.into(), from.progress);
        for slot in used.clone() {
            optimizer.parameters[0].space.slots[slot].write(&incoming(surface, from, slot));
        }
        optimizer.check_gradient_values(&from.row.pair(Slot::GRADIENT));
        optimizer.update();
        let kept = used.filter(|slot| slot.0 < KEPT_SLOTS && *slot != Slot::GRADIENT);
        kept.map(|slot| (slot, optimizer.parameters[0].space.slots[slot].download())).collect()
    }
}

impl Metrics {
    pub(super) fn with_loss_scale(self, plan: &Plan, Progress { scaler, .. }: &Progress) -> Self {
        let scaler = plan.precision.scales_loss().then_some(scaler);
        Self { loss_scale: scaler.map(|it| it.scale), skipped_steps: scaler.map(|it| it.skipped), ..self }
    }
}

impl Run {
    /// Of x and y, in the update that `explain` is about.
    pub fn rounding(&self, step: u32) -> Option<RoundingView> {
        let made = self.before.filter(|_| self.divergence_by(step).is_none());
        let from = made.unwrap_or(self.now);
        let after = |slot| self.now.row.pair(slot).to_vec();
        let witness = Witness {
            uses: self.uses,
            count: from.step + 1,
            progress: from.progress,
            before: &|slot| incoming(&self.surface, &from, slot).to_vec(),
            after: made.map(|_| (&after as _, self.now.progress)),
            found: None,
        };
        RoundingView::new(&self.setup.eras[self.setup.era_after(from.step)].plans[0], &witness, &[0, 1])
    }
}
