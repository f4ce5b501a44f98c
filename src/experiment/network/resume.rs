//! Carrying a run's training over to an edited scene.

use super::NetworkRun;
use super::learner::Learner;
use crate::device::Placement;
use crate::experiment::Stepper;
use crate::experiment::retired::RunKey;
use crate::scene::RunSetup;

impl NetworkRun {
    /// The furthest step that anything is known of.
    fn reach(&self) -> u32 {
        let known = self.frontier.0.max(self.divergence().map_or(0, |divergence| divergence.step));
        known.max(self.put_off_until().unwrap_or(0))
    }

    /// How far it has trained, if all of that lies within `shared` steps and it has the buffers that `setup` needs.
    pub(super) fn steps_to_resume(&self, setup: &RunSetup, shared: u32) -> Option<u32> {
        (self.setup.layouts == setup.layouts
            && self.reach() <= shared
            && (self.is_at_rest() || self.put_off_until().is_some())
            && self.is_tuned_as_now())
        .then(|| self.reach())
    }

    /// Goes on under a new label and new changes. `steps_to_resume` must have allowed it.
    pub(super) fn resume(&mut self, setup: RunSetup, asked: &Placement, allowance: usize) {
        (self.setup, self.era, self.is_level_with_twin) = (setup, usize::MAX, false);
        // Its new changes may come before a saved step that it has yet to reach.
        self.saved.take_if(|saved| saved.step > self.frontier.0);
        self.checkpoints.fit(Learner::bytes(&self.learner.network, &self.setup).0, allowance);
        let placement = &mut self.learner.placement;
        *placement = placement.changed(|settings| settings.target = asked.settings().target);
        placement.choice = asked.choice;
    }

    /// The latest checkpoint within `shared` steps, if there is one.
    fn steps_to_copy(&self, shared: u32) -> Option<u32> {
        Some(self.checkpoints.latest(shared)).filter(|step| *step > 0)
    }

    /// Takes on the past of whichever run, retired or among `others`, has most steps in common. Call before any work.
    pub(super) fn copy_best_past<'a>(
        &mut self,
        key: &RunKey,
        others: impl Iterator<Item = (&'a Self, &'a RunKey)>,
    ) {
        key.borrow(Self::steps_to_copy, |other, shared| self.copy_past(other, shared));
        // Without determinism, a run is copied in order to see a second one differ.
        for (other, theirs) in others.filter(|_| key.placement.settings().deterministic) {
            key.shared_steps(theirs).inspect(|shared| self.copy_past(other, *shared));
        }
    }

    /// Takes on another run's checkpoints and curves, if they go further than its own.
    fn copy_past(&mut self, other: &Self, shared: u32) {
        let further = other.steps_to_copy(shared).filter(|step| *step > self.frontier.0);
        let (Some(step), Some(monitor)) = (further, &other.monitor) else { return };
        let [theirs, ours] = [other, &*self].map(|run| &run.learner.optimizer.parameters[..]);
        self.monitor = Some(monitor.as_at(step, theirs, ours));
        self.checkpoints.copy_from(&other.checkpoints, step);
        self.frontier = (step, other.ms_at(step.into()));
    }
}
