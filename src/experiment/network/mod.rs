//! Training a network: several runs, from the same weights and on the same batches.

mod checkpoints;
mod expert_view;
mod experts;
mod flight;
mod inspect;
mod language_model;
mod learner;
mod lines;
mod monitor;
mod probes;
mod resume;
mod run;
mod saved;
mod sheet;
mod subset;
mod tuning;

pub use language_model::{Generation, LanguageModel};
pub use monitor::Sample;
pub use run::NetworkRun;
pub use saved::SavedRun;
pub use subset::subset_of;
pub use tuning::KernelChoices;

use super::Stepper;
use super::retired::{self, Retired, RunKey};
use crate::device::{Gpu, Placement};
use crate::error::Result;
use crate::limits::{self, Reservation};
use crate::problem::Network;
use crate::scene::RunSetup;
use learner::{Learner, Resident};
use std::rc::Rc;

/// An experiment's runs may spend one part in this many of the memory budget on checkpoints.
const CHECKPOINT_SHARE: f64 = 6.0;

pub struct Training {
    pub network: Rc<Network>,
    pub runs: Vec<NetworkRun>,
}

/// Runs with the same device and dtype share one copy of the data.
fn resident_for(placement: &Placement, network: &Network, made: &mut Vec<Rc<Resident>>) -> Rc<Resident> {
    let shared = made.iter().find(|resident| resident.suits(placement)).cloned();
    let resident = shared.unwrap_or_else(|| Rc::new(Resident::new(network, placement)));
    made.push(resident.clone());
    resident
}

impl Training {
    /// With `keys`, one for each run, it keeps curves, and trains only what no earlier run of the figure has.
    pub(super) fn new(
        network: Rc<Network>,
        setups: Vec<RunSetup>,
        keys: &[RunKey],
        gpu: Option<&Gpu>,
    ) -> Result<(Self, Reservation)> {
        let allowance = (limits::memory_budget() / CHECKPOINT_SHARE) as usize / setups.len().max(1);
        let mut bytes = 0.0;
        for setup in &setups {
            let (state, rest) = Learner::bytes(&network, setup);
            bytes += state + rest + state * checkpoints::affordable(state, allowance) as f64;
        }
        let memory = Reservation::new(bytes, "runs")?;

        let resumable = |(index, setup)| {
            let key: &RunKey = keys.get(index)?;
            key.take(|run: &NetworkRun, shared| run.steps_to_resume(setup, shared))
        };
        let mut runs: Vec<_> = setups.iter().enumerate().map(resumable).collect();
        retired::trim();
        // A run that goes on has this same problem already, in memory and on its device.
        let network = runs.iter().flatten().next().map_or(network, |run| run.learner.network.clone());
        let mut residents = runs.iter().flatten().map(|run| run.learner.data.clone()).collect();
        for (index, setup) in setups.into_iter().enumerate() {
            let placement = setup.settings.place(gpu)?;
            if let Some(run) = &mut runs[index] {
                run.resume(setup, &placement, allowance);
                continue;
            }
            let resident = resident_for(&placement, &network, &mut residents);
            let mut run = NetworkRun::new(setup, network.clone(), resident, placement, allowance)?;
            if let Some(key) = keys.get(index) {
                run.start_monitoring();
                run.copy_best_past(
                    key,
                    runs.iter().zip(keys).filter_map(|(run, key)| Some((run.as_ref()?, key))),
                );
            }
            runs[index] = Some(run);
        }
        Ok((Self { network, runs: runs.into_iter().flatten().collect() }, memory))
    }

    pub(super) fn retire(&mut self, keys: impl Iterator<Item = RunKey>) {
        for (run, key) in self.runs.drain(..).zip(keys).filter(|(run, _)| run.frontier.0 > 0) {
            let (state, rest) = Learner::bytes(&self.network, &run.setup);
            // The data counts too, as nothing else may hold it by then.
            let bytes = state * (1 + run.checkpoints.len()) as f64 + rest + run.learner.data_bytes();
            retired::keep(Retired { key, bytes, cost: run.frontier.1, run: Box::new(run) });
        }
    }

    /// Runs take turns, so that each one's time is its own.
    pub(super) fn work(&mut self, target: u32, destination: Option<u32>) -> Result<Option<Gpu>> {
        for run in &mut self.runs {
            let target = destination.map_or(target, |destination| run.stop_towards(destination, target));
            if !run.work(target)? {
                return Ok(run.placement().gpu().cloned());
            }
            run.position = target;
        }
        Ok(None)
    }

    /// Gives the earliest step that the CPU takes over at, if any run's device has been lost.
    pub(super) fn leave_lost_device(&mut self) -> Result<Option<u32>> {
        let (mut steps, mut residents) = (Vec::new(), Vec::new());
        for run in &mut self.runs {
            if let Some(cpu) = run.placement().stand_in() {
                steps.push(run.move_to(resident_for(&cpu, &self.network, &mut residents), cpu)?);
            }
        }
        Ok(steps.into_iter().min())
    }

    /// A GPU's round trip may fill a slice by itself, and must not be paid for every step.
    pub(super) fn least_stride(&self) -> u32 {
        if self.runs.iter().any(|run| run.placement().gpu().is_some()) { 8 } else { 1 }
    }

    /// The step from which getting to `target` takes real work.
    pub(super) fn resume_point(&self, target: u32) -> u32 {
        self.runs.iter().map(|run| run.resume_point(target)).min().unwrap_or(target)
    }
}
