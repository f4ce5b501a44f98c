//! Training a network: several runs. Those with one problem and seed have the same first weights and batches.

mod checkpoints;
mod effort;
mod expert_view;
mod experts;
mod flight;
mod handover;
mod inspect;
mod language_model;
mod learner;
mod lines;
mod monitor;
mod preview;
mod probes;
mod resume;
mod run;
mod saved;
mod scoring;
mod sheet;
mod snapshot;
mod spectra;
mod statistics;
mod subset;
mod tensors;
mod tuning;
mod twins;

pub use effort::Effort;
pub use language_model::{Generation, LanguageModel};
pub use monitor::Sample;
pub use run::NetworkRun;
pub use saved::SavedRun;
pub use subset::subset_of;
pub use tuning::KernelChoices;
pub use twins::Twins;

use super::Stepper;
use super::retired::{self, Retired, RunKey};
use crate::device::{Gpu, Placement};
use crate::error::Result;
use crate::limits::{self, Reservation};
use crate::problem::Network;
use crate::scene::{Problem, RunSetup, problem_bytes};
use learner::{Learner, Resident};
use run::Arrival;
use std::rc::Rc;

/// An experiment's runs may spend one part in this many of the memory budget on checkpoints.
const CHECKPOINT_SHARE: f64 = 6.0;

pub struct Training {
    /// The scene's. A run may have another, so ask the run.
    pub scene_network: Rc<Network>,
    /// With the first seed.
    pub runs: Vec<NetworkRun>,
    /// All the runs again for each further seed.
    pub repeats: Vec<NetworkRun>,
    /// The milliseconds after which `work` gives up the thread, even within a step.
    pub slice: Option<f64>,
    /// The target that it then has yet to reach.
    pub midway_to: Option<u32>,
    /// The runs that `work` leaves alone, as while other Workers advance them. Their numbers count every seed.
    pub skipped: Vec<usize>,
}

/// Runs with the same problem, device and dtype share one copy of the data.
#[derive(Default)]
struct Residents(Vec<(Rc<Network>, Rc<Resident>)>);

impl Residents {
    fn of(&mut self, network: &Rc<Network>, placement: &Placement) -> Rc<Resident> {
        let shared = self.0.iter().find(|(other, data)| Rc::ptr_eq(other, network) && data.suits(placement));
        let data =
            shared.map_or_else(|| Rc::new(Resident::new(network, placement)), |(_, data)| data.clone());
        self.0.push((network.clone(), data.clone()));
        data
    }
}

/// What a run takes without its checkpoints and its data.
pub fn least_bytes(setup: &RunSetup) -> f64 {
    let (state, rest) = Learner::bytes(setup.network(), setup);
    state + rest
}

impl Training {
    /// With `keys`, one for each run, it keeps curves, and trains only what no earlier run of the figure has.
    /// Unless it `rewinds`, it keeps no checkpoints.
    pub(super) fn new(
        mut scene_network: Rc<Network>,
        mut setups: Vec<RunSetup>,
        keys: &[RunKey],
        rewinds: bool,
        gpu: Option<&Gpu>,
    ) -> Result<(Self, Reservation)> {
        // The limits on data bound the first problem, and each further one is a copy.
        let mut bytes: f64 = setups.iter().map(least_bytes).chain(problem_bytes(&setups).skip(1)).sum();
        let room = (limits::memory_budget() / CHECKPOINT_SHARE).min(limits::memory_left() - bytes);
        let allowance = if rewinds { room as usize / setups.len().max(1) } else { 0 };
        for setup in &setups {
            let (state, _) = Learner::bytes(setup.network(), setup);
            bytes += state * checkpoints::affordable(state, allowance) as f64;
        }
        let memory = Reservation::new(bytes, "runs")?;

        let resumable = |(index, setup)| {
            let key: &RunKey = keys.get(index)?;
            key.take(|run: &NetworkRun, shared| run.steps_to_resume(setup, shared))
        };
        let mut runs: Vec<_> = setups.iter().enumerate().map(resumable).collect();
        retired::trim();
        // A run that goes on has its problem already, in memory and on its device.
        let mut residents = Residents::default();
        for (index, run) in runs.iter().enumerate().filter_map(|(index, run)| Some((index, run.as_ref()?))) {
            let (read, held) = (setups[index].network().clone(), run.network());
            for setup in setups.iter_mut().filter(|setup| Rc::ptr_eq(setup.network(), &read)) {
                setup.problem = Problem::Network(held.clone());
            }
            if Rc::ptr_eq(&scene_network, &read) {
                scene_network = held.clone();
            }
            residents.0.push((held.clone(), run.learner.data.clone()));
        }
        for (index, setup) in setups.into_iter().enumerate() {
            let placement = setup.settings.place(gpu)?;
            if let Some(run) = &mut runs[index] {
                run.resume(setup, &placement, allowance);
                continue;
            }
            let network = setup.network().clone();
            let resident = residents.of(&network, &placement);
            let mut run = NetworkRun::new(setup, network, resident, placement, allowance)?;
            if let Some(key) = keys.get(index) {
                run.start_monitoring();
                run.copy_best_past(
                    key,
                    runs.iter().zip(keys).filter_map(|(run, key)| Some((run.as_ref()?, key))),
                );
            }
            runs[index] = Some(run);
        }
        Ok((
            Self {
                scene_network,
                runs: runs.into_iter().flatten().collect(),
                repeats: Vec::new(),
                slice: None,
                midway_to: None,
                skipped: Vec::new(),
            },
            memory,
        ))
    }

    /// The runs of every seed, a seed at a time.
    pub fn all(&self) -> impl Iterator<Item = &NetworkRun> + Clone {
        self.runs.iter().chain(&self.repeats)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut NetworkRun> {
        self.runs.iter_mut().chain(&mut self.repeats)
    }

    /// By its place among the runs of every seed.
    pub fn nth_mut(&mut self, index: usize) -> &mut NetworkRun {
        self.all_mut().nth(index).expect("the scene has this run")
    }

    /// Says which run the page shows the tensors of. Call before going to a step.
    pub fn open_run(&mut self, opened: Option<usize>) {
        self.all_mut().enumerate().for_each(|(index, run)| run.is_opened = opened == Some(index));
    }

    /// The runs in the order in which to score them: those that a twin may be scoring come last, and from the other end.
    pub fn in_scoring_order(&mut self) -> impl Iterator<Item = &mut NetworkRun> {
        let (shared, own): (Vec<_>, Vec<_>) = self.all_mut().partition(|run| run.is_level_with_twin);
        own.into_iter().chain(shared.into_iter().rev())
    }

    /// One of the scene's runs, with each seed in turn.
    pub fn seeds_of(&self, run: usize) -> impl Iterator<Item = &NetworkRun> + Clone {
        self.all().skip(run).step_by(self.runs.len())
    }

    pub(super) fn retire(&mut self, keys: impl Iterator<Item = RunKey>) {
        let runs = self.runs.drain(..).chain(self.repeats.drain(..));
        for (run, key) in runs.zip(keys).filter(|(run, _)| run.frontier.0 > 0) {
            let (state, rest) = Learner::bytes(run.network(), &run.setup);
            // The data counts too, as nothing else may hold it by then.
            let copies = run.checkpoints.len() + usize::from(matches!(run.arrival, Arrival::HandedBack(_)));
            let bytes = state * (1 + copies) as f64 + rest + run.learner.data_bytes();
            retired::keep(Retired { key, bytes, cost: run.frontier.1, run: Box::new(run) });
        }
    }

    /// Runs take turns, so that each one's time is its own.
    pub(super) fn work(&mut self, target: u32, destination: Option<u32>) -> Result<Option<Gpu>> {
        let (slice, began) = (self.slice, crate::clock::now());
        self.midway_to = slice.map(|_| target);
        let Self { runs, repeats, skipped, .. } = self;
        for (_, run) in runs.iter_mut().chain(repeats).enumerate().filter(|(at, _)| !skipped.contains(at)) {
            if slice.is_some_and(|slice| crate::clock::now() - began > slice) {
                return Ok(None);
            }
            run.slice_steps(slice);
            let target = destination.map_or(target, |destination| run.stop_towards(destination, target));
            if !run.work(target)? {
                return Ok(run.placement().gpu().cloned());
            }
            run.position = target;
        }
        self.midway_to = None;
        Ok(None)
    }

    /// Gives the earliest step that the CPU takes over at, if any run's device has been lost.
    pub(super) fn leave_lost_device(&mut self) -> Result<Option<u32>> {
        let (mut steps, mut residents) = (Vec::new(), Residents::default());
        for run in self.all_mut() {
            if let Some(cpu) = run.placement().stand_in() {
                steps.push(run.move_to(residents.of(run.network(), &cpu), cpu)?);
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
        let own = self.all().enumerate().filter(|(at, _)| !self.skipped.contains(at));
        own.map(|(_, run)| run.resume_point(target)).min().unwrap_or(target)
    }
}
