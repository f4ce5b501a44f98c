//! Taking a run to any step: forwards through its eras, back by way of a checkpoint, and never past a divergence.

use super::divergence::Divergence;
use crate::error::Result;
use crate::scene::RunSetup;

/// A run on a surface or of a network, on any device. Each says how to step and to restore, and the rest is shared.
pub trait Stepper {
    fn setup(&self) -> &RunSetup;

    /// The step that its state is at.
    fn step(&self) -> u32;

    /// It stays known after going back to before it.
    fn divergence(&self) -> Option<&Divergence>;

    /// The latest step that can be restored, up to `step`.
    fn checkpoint(&self, step: u32) -> u32;

    /// A step up to `goal` that a file lets it set out from, or else 0.
    fn shortcut(&self, _goal: u32) -> u32 {
        0
    }

    /// `step` comes from `checkpoint` or `shortcut`.
    fn restore(&mut self, step: u32) -> Result<()>;

    /// Takes some steps of an era towards `until`, or starts them. False if it must wait for the GPU.
    fn advance(&mut self, era: usize, until: u32) -> Result<bool>;

    /// Takes in the results of steps that were started. False if it must wait for the GPU.
    fn collect(&mut self) -> Result<bool> {
        Ok(true)
    }

    /// Whether it knows the loss at its step.
    fn is_measured(&self) -> bool {
        true
    }

    /// Whether it can show the update that led to its step. It cannot if it has been left at a checkpoint.
    fn shows_update(&self) -> bool {
        true
    }

    /// How it had diverged by `step`, if it had.
    fn divergence_by(&self, step: u32) -> Option<&Divergence> {
        self.divergence().filter(|divergence| divergence.step <= step)
    }

    /// Where it stops on the way to `target`: a run that diverges stays at its last good step.
    fn goal(&self, target: u32) -> u32 {
        self.divergence_by(target).map_or(target, |divergence| divergence.step.saturating_sub(1))
    }

    /// Where it would set out from. A checkpoint is at least a step back, so that there is an update to show on arrival.
    fn origin(&self, goal: u32) -> u32 {
        let checkpoint = self.checkpoint(goal.saturating_sub(1)).max(self.shortcut(goal));
        let is_on_the_way = (checkpoint..goal + u32::from(self.shows_update())).contains(&self.step());
        if is_on_the_way { self.step() } else { checkpoint }
    }

    /// Says whether it has arrived. If not, it gets no further until the GPU has settled.
    fn work(&mut self, target: u32) -> Result<bool> {
        while self.collect()? {
            let goal = self.goal(target);
            if self.origin(goal) != self.step() {
                self.restore(self.origin(goal))?;
            }
            if self.step() == goal && self.is_measured() {
                return Ok(true);
            }
            let era = self.setup().era_after(self.step());
            if !self.advance(era, self.setup().end_of(era).min(goal))? {
                break;
            }
        }
        Ok(false)
    }
}
