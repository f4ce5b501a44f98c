//! Showing the checkpoint that a long replay sets out from, before any step of that replay has been computed.

use super::run::Arrival;
use super::{NetworkRun, Training};
use crate::error::Result;
use crate::experiment::{Channel, Stepper};

/// A replay of fewer milliseconds gives the step itself soon enough.
const SHORTEST_PREVIEWED_REPLAY: f64 = 100.0;

impl NetworkRun {
    /// Goes to the checkpoint that lies on the way to `target`, if one does, and reads its loss there off its curves.
    pub(super) fn set_out(&mut self, target: u32) -> Result<()> {
        let origin = self.origin(self.goal(target));
        if origin == self.step() {
            return Ok(());
        }
        self.restore(origin)?;
        let Some(monitor) = &mut self.monitor else { return Ok(()) };
        let Some(row) = monitor.history.row_at(origin).map(<[f64]>::to_vec) else { return Ok(()) };
        monitor.history.record(origin, &row);
        (monitor.latest, self.loads) = (None, None);
        (self.loss, self.lr) = (Some(row[Channel::LOSS.0]), row[Channel::LR.0]);
        self.largest_logit = self.largest_logit.map(|_| row[Channel::LARGEST_LOGIT.0]);
        self.arrival = Arrival::Recalled { is_measured: false };
        Ok(())
    }
}

impl Training {
    /// Whether runs on the CPU must replay from a checkpoint to reach `target`, for long enough to notice.
    pub fn needs_preview(&self, target: u32) -> bool {
        let replay_ms = |run: &NetworkRun| {
            let (goal, origin) = (run.goal(target), run.origin(run.goal(target)));
            if origin == run.step() { 0.0 } else { f64::from(goal - origin) * run.ms_per_step() }
        };
        self.all().all(|run| run.placement().gpu().is_none() && run.loss.is_some())
            && self.all().map(replay_ms).sum::<f64>() > SHORTEST_PREVIEWED_REPLAY
    }

    /// Leaves each run at its checkpoint on the way to `target`, and gives the earliest of their steps. Only the
    /// opened run passes through its model, for its gradient. Gives nothing if a slice has run out: call it again.
    ///
    /// The runs are then all `skipped`, so that they can be read as they are.
    pub fn preview(&mut self, target: u32) -> Result<Option<u32>> {
        let slice = self.slice;
        for run in self.all_mut() {
            run.slice_steps(slice);
            if !run.collect()? {
                return Ok(None);
            }
            run.set_out(target)?;
            if !run.is_measured() && (run.is_opened || run.loss.is_none()) {
                run.advance(run.setup.era_after(run.step()), run.step())?;
                if !run.collect()? {
                    return Ok(None);
                }
            }
            run.position = run.resume_point(target);
        }
        (self.midway_to, self.skipped) = (None, (0..self.all().count()).collect());
        Ok(Some(self.all().map(|run| run.position).min().unwrap_or(target)))
    }
}
