//! Carrying on after the GPU has been lost.

use super::{Experiment, Subject};
use crate::device::{Gpu, Placement};
use crate::error::{Code, Fault, Result};

#[derive(Clone, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Recovery {
    pub fault: Fault,
    /// The step that the CPU carried on from: the earliest, if the runs differ.
    pub step: u32,
}

impl Experiment {
    /// Each run's, or the scene's own if it is a layout.
    pub fn placements(&self) -> impl Iterator<Item = &Placement> {
        (0..).map_while(|index| match &self.subject {
            Subject::Surface(_) => self.runs().get(index).map(|run| &run.placement),
            #[cfg(feature = "full")]
            Subject::Network(training) => training.runs.get(index).map(|run| run.placement()),
            #[cfg(feature = "full")]
            Subject::Routing(_, placement) => (index == 0).then_some(placement),
        })
    }

    /// Moves towards `target`. Gives `None` on arrival, or else a GPU to wait for before calling again.
    pub fn work(&mut self, target: u32) -> Result<Option<Gpu>> {
        self.leave_lost_device()?;
        match self.work_in_place(target) {
            Err(error) if error.0.code == Code::DeviceLost && self.leave_lost_device()? => self.work(target),
            outcome => outcome,
        }
    }

    /// Moves whatever was on a lost device to the CPU, and says whether anything was.
    fn leave_lost_device(&mut self) -> Result<bool> {
        let Some(error) = self.placements().find_map(|placement| placement.check().err()) else {
            return Ok(false);
        };
        let step = match &mut self.subject {
            Subject::Surface(_) => self.walks.iter_mut().filter_map(|run| run.leave_lost_device()).min(),
            #[cfg(feature = "full")]
            Subject::Network(training) => training.leave_lost_device()?,
            #[cfg(feature = "full")]
            Subject::Routing(_, placement) => placement.stand_in().map(|cpu| *placement = cpu).and(Some(0)),
        };
        self.recovery = step.map(|step| Recovery { fault: *error.0, step });
        Ok(true)
    }
}
