//! A pool Worker's side of a handover: twins of some of a scene's runs, which it trains for the figure's Worker.

use super::handover::{Handover, from_bytes, to_bytes, twin_bytes};
use super::{NetworkRun, Residents};
use crate::device::Placement;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::limits::Reservation;
use crate::scene::{RunSetup, Scene, problem_bytes};
use std::collections::BTreeMap;

pub struct Twins {
    /// Of each run of every seed, unless its twin has it.
    setups: Vec<Option<RunSetup>>,
    twins: BTreeMap<usize, (NetworkRun, Reservation)>,
    residents: Residents,
    _data_memory: Reservation,
}

impl NetworkRun {
    /// Goes forwards on the CPU, and says whether it arrived. Unlike `work`, it stops dead at a divergence.
    fn train_to(&mut self, goal: u32) -> Result<bool> {
        while self.collect()? && self.divergence.is_none() {
            if self.step() == goal && self.is_measured() {
                return Ok(true);
            }
            let era = self.setup.era_after(self.step());
            self.advance(era, self.setup.end_of(era).min(goal))?;
        }
        Ok(false)
    }
}

impl Twins {
    /// `scene` is of a network. A twin is made when its run is first handed over.
    pub fn new(mut scene: Scene) -> Result<Self> {
        scene.runs.append(&mut scene.repeats);
        Ok(Self {
            _data_memory: Reservation::new(problem_bytes(&scene.runs).sum(), "problem")?,
            setups: scene.runs.into_iter().map(Some).collect(),
            twins: BTreeMap::new(),
            residents: Residents::default(),
        })
    }

    /// Frees the twins of all other runs.
    pub fn keep_only(&mut self, runs: &[usize]) {
        let (kept, spare) = std::mem::take(&mut self.twins).into_iter().partition(|it| runs.contains(&it.0));
        self.twins = kept;
        spare.into_iter().for_each(|(index, (twin, _))| self.setups[index] = Some(twin.setup));
    }

    /// Puts a run's twin where [`NetworkRun::lend`] says that the run is.
    pub fn receive(&mut self, index: usize, bytes: &[u8]) -> Result<()> {
        if let Some(setup) = &self.setups[index] {
            let memory = Reservation::new(twin_bytes(setup), "runs")?;
            let (network, placement) =
                (setup.network().clone(), Placement::new(setup.settings.clone(), None));
            let data = self.residents.of(&network, &placement);
            let setup = self.setups[index].take().expect("it was just read");
            self.twins.insert(index, (NetworkRun::new(setup, network, data, placement, 0)?, memory));
        }
        let (Handover { now, frontier, monitor, .. }, twin) = (from_bytes(bytes), self.twin(index));
        (twin.frontier, twin.monitor, twin.divergence) = (frontier, monitor, None);
        twin.take_state(&now)
    }

    fn twin(&mut self, index: usize) -> &mut NetworkRun {
        &mut self.twins.get_mut(&index).expect("a run is handed over before its twin is used").0
    }

    /// Takes a twin on to `stop`, and gives what [`NetworkRun::take_back`] takes, with a checkpoint every `gap` steps.
    /// Gives nothing if it diverges.
    pub fn train(&mut self, index: usize, stop: u32, gap: u32) -> Result<Option<Vec<u8>>> {
        let twin = self.twin(index);
        let known_samples = twin.monitor.as_ref().map_or(0, |monitor| monitor.samples.len());
        let due = ((twin.step() + 1).next_multiple_of(gap)..stop - 1).step_by(gap as usize);
        let mut earlier = Vec::new();
        for step in due.chain([stop - 1]) {
            if !twin.train_to(step)? {
                return Ok(None);
            }
            earlier.push(twin.state()?);
        }
        twin.train_to(stop)?.then(|| twin.handover(earlier, known_samples)).transpose()
    }

    /// Scores a twin on the test split for `slice` milliseconds more, for [`NetworkRun::take_scores`].
    pub fn test(&mut self, index: usize, slice: f64) -> Result<Option<Vec<u8>>> {
        let twin = self.twins.get_mut(&index).map(|it| &mut it.0).filter(|twin| twin.divergence.is_none());
        twin.map(|twin| Ok(to_bytes(&twin.test_for_another(slice)?))).transpose()
    }
}
