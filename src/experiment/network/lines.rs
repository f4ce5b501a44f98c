//! The values beside the lines of a network's rule, and the update in which its run diverged.

use super::NetworkRun;
use super::sheet::Sampling;
use crate::device::Download;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::experiment::divergence::is_out_of_range;
use crate::input::Numbers;
use crate::optim::{Culprit, Inputs, LineView, Slot};

/// The most weights of a model whose last update is kept.
const MOST_WEIGHTS: usize = 300_000;

/// The update that diverged. Its line to blame is looked for only if the page asks.
pub enum LastUpdate {
    /// Every slot of every tensor as the update found it, end to end.
    Inputs(Numbers),
    Examined(Option<Culprit>),
}

impl NetworkRun {
    /// A run that has diverged is replayed to the step before, and then holds what that update began with.
    pub(super) fn request_last_update(&self) -> Option<Download> {
        let parameters = &self.learner.optimizer.parameters;
        let is_next = self.divergence.as_ref()?.step == self.step() + 1;
        let is_small = parameters.iter().map(|it| it.plan.len()).sum::<usize>() <= MOST_WEIGHTS;
        let parts =
            parameters.iter().flat_map(|it| it.layout.slots().map(|slot| (&it[slot], it.layout.len(slot))));
        (is_next && is_small && self.monitor.is_some()).then(|| Download::of(&parts.collect::<Vec<_>>()))
    }

    pub(super) fn keep_last_update(&mut self, download: Option<Download>) -> Result<()> {
        if let (Some(monitor), Some(download)) = (&mut self.monitor, download) {
            monitor.last_update = Some(LastUpdate::Inputs(download.take()?));
        }
        Ok(())
    }

    fn examine(&self, values: &[f64]) -> Option<Culprit> {
        let (step, mut rest, mut tensors) = (self.step(), values, Vec::new());
        let plans = &self.setup.eras[self.setup.era_after(step)].plans;
        for (parameter, plan) in self.learner.optimizer.parameters.iter().zip(plans.iter()) {
            let (mut slots, mut plan) = ([&values[..0]; Slot::COUNT], plan.clone());
            for slot in parameter.layout.slots() {
                (slots[slot.0], rest) = rest.split_at(parameter.layout.len(slot));
            }
            plan.follow_schedule((step + 1).into(), &parameter.progress);
            tensors.push((plan, &parameter.progress, move |slot: Slot, at: usize| slots[slot.0][at]));
        }
        let inputs = tensors.iter().map(|(plan, progress, slots)| Inputs {
            plan,
            count: step + 1,
            progress,
            position: 0,
            slots,
            results: &|_, _| f64::NAN,
        });
        Culprit::find(&inputs.collect::<Vec<_>>(), &self.setup.rule, is_out_of_range)
    }

    fn culprit(&mut self) -> Option<Culprit> {
        self.divergence_by(self.position).filter(|it| it.step == self.step() + 1)?;
        let culprit = match self.monitor.as_mut()?.last_update.take()? {
            LastUpdate::Inputs(values) => self.examine(&values.into_f64()),
            LastUpdate::Examined(culprit) => culprit,
        };
        self.monitor.as_mut()?.last_update = Some(LastUpdate::Examined(culprit));
        culprit
    }

    /// For the cell that `view` has equations of. There are no values where a group gives the tensor another rule.
    pub fn lines(&mut self, tensor: usize, cell: usize) -> Option<LineView> {
        let culprit = self.culprit();
        let (capture, parameter) =
            (self.monitor.as_ref()?.capture(tensor)?, self.learner.optimizer.parameters.get(tensor)?);
        let (plan, layout) = (&parameter.plan, &parameter.layout);
        let cell = cell.min(Sampling::of(&plan.shape).cells() - 1);
        let is_sampled_whole = layout.slots().all(|slot| Sampling::of(layout.shape(slot)).gaps == [1, 1]);
        let has_values = capture.after.is_some() && std::rc::Rc::ptr_eq(&plan.options.rule, &self.setup.rule);
        let values = capture.follow(cell..cell + 1, |inputs| {
            let is_whole = is_sampled_whole && inputs[0].plan.update.totals.is_empty();
            has_values.then(|| inputs[0].line_values(is_whole))
        });
        Some(LineView { values: values.unwrap_or_default(), culprit })
    }
}
