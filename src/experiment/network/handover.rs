//! Lending a run to another Worker, and taking it back further on. The other Worker trains a twin of the run, and
//! what passes between the two is bytes: the state, the latest numbers and the curves.

use super::checkpoints::{Checkpoint, Checkpoints};
use super::experts::Loads;
use super::learner::Learner;
use super::monitor::Monitor;
use super::run::Arrival;
use super::{NetworkRun, Training};
use crate::error::Result;
use crate::experiment::Stepper;
use crate::limits;
use crate::scene::RunSetup;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// Multiplications in a batch's forward pass. A smaller model has its steps done before another Worker could start.
const LEAST_LENT_WORK: f64 = 1e6;
/// Copies of a run's state that are on their way back at once: two states, as values, as bytes and as a message.
const STATES_IN_TRANSIT: f64 = 6.0;

/// A run as it was at one step.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub step: u32,
    lr: f64,
    checkpoint: Rc<Checkpoint>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Handover {
    /// On the way back: the states at which checkpoints may be due, and then that of the step before `now`.
    pub earlier: Vec<State>,
    pub now: State,
    loss: Option<f64>,
    loads: Option<Vec<f64>>,
    largest_logit: Option<f64>,
    pub frontier: (u32, f64),
    /// Without the samples that the receiver has already.
    pub monitor: Option<Monitor>,
}

pub(super) fn twin_bytes(setup: &RunSetup) -> f64 {
    let (state, rest) = Learner::bytes(setup.network(), setup);
    (1.0 + STATES_IN_TRANSIT) * state + rest
}

pub(super) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("a run is plain data")
}

pub(super) fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> T {
    postcard::from_bytes(bytes).expect("both Workers run one build")
}

/// Writes a checkpoint's values as one block of bytes, which is many times quicker than value by value.
pub(super) mod raw_numbers {
    use crate::input::Numbers;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    struct Block<'a>(&'a [u8]);

    impl Serialize for Block<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bytes(self.0)
        }
    }

    pub fn serialize<S: Serializer>(numbers: &Numbers, serializer: S) -> Result<S::Ok, S::Error> {
        match numbers {
            Numbers::F32(values) => (false, Block(bytemuck::cast_slice(values))),
            Numbers::F64(values) => (true, Block(bytemuck::cast_slice(values))),
            Numbers::I32(_) => unreachable!("a buffer holds floats"),
        }
        .serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Numbers, D::Error> {
        Ok(match <(bool, &[u8])>::deserialize(deserializer)? {
            (false, bytes) => Numbers::F32(bytemuck::pod_collect_to_vec(bytes)),
            (true, bytes) => Numbers::F64(bytemuck::pod_collect_to_vec(bytes)),
        })
    }
}

/// What a run has to do on the way to a step, for deciding which Worker does it.
#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct RunWork {
    /// Its place among the runs of every seed.
    pub run: usize,
    /// The step that it would set out from.
    pub from: u32,
    /// NaN until it has taken a step.
    pub ms_per_step: f64,
    pub can_be_lent: bool,
    pub state_bytes: f64,
    /// Of the memory budget: what its twin would take, with its part of the data.
    pub memory_share: f64,
    /// The steps between its checkpoints.
    pub gap: u32,
}

impl Training {
    /// Whether other Workers could ever be of use.
    pub fn is_worth_spreading(&self) -> bool {
        self.all().all(|run| run.placement().gpu().is_none())
            && self.all().filter(|run| run.is_large_enough_to_lend()).count() > 1
    }

    /// Of each run that has steps to take before `target`.
    pub fn work_ahead(&self, target: u32) -> Vec<RunWork> {
        let of_run = |(index, run): (usize, &NetworkRun)| {
            let state = Learner::bytes(run.network(), &run.setup).0;
            RunWork {
                run: index,
                from: run.resume_point(target),
                ms_per_step: run.ms_per_step(),
                can_be_lent: run.can_be_lent(),
                state_bytes: state,
                memory_share: limits::share_of_page(twin_bytes(&run.setup) + run.learner.data_bytes()),
                gap: run.checkpoints.gap(),
            }
        };
        self.all().enumerate().map(of_run).filter(|it| it.from < target).collect()
    }
}

impl NetworkRun {
    fn is_large_enough_to_lend(&self) -> bool {
        self.network().model.work() * self.network().batch as f64 >= LEAST_LENT_WORK
    }

    /// A run that diverges is replayed here, where the page may ask what went wrong.
    fn can_be_lent(&self) -> bool {
        !self.is_opened
            && self.is_large_enough_to_lend()
            && self.is_at_rest()
            && self.is_untimed()
            && self.divergence.is_none()
            && self.checkpoints.can_spare_one()
    }

    /// It must be at rest on the CPU, as for all that follows.
    pub(super) fn state(&self) -> Result<State> {
        let checkpoint = Checkpoint::new(Checkpoints::download(&self.learner).take()?, &self.learner);
        Ok(State { step: self.step(), lr: self.lr, checkpoint })
    }

    /// It has yet to be measured there.
    pub(super) fn take_state(&mut self, State { step, lr, checkpoint }: &State) -> Result<()> {
        self.depart();
        (self.loss, self.lr, self.era) = (None, *lr, usize::MAX);
        Checkpoints::put_back(Some(checkpoint), *step, &mut self.learner, &self.setup)
    }

    pub(super) fn handover(&self, earlier: Vec<State>, known_samples: usize) -> Result<Vec<u8>> {
        Ok(to_bytes(&Handover {
            earlier,
            now: self.state()?,
            loss: self.loss,
            loads: self.loads.as_ref().map(|loads| loads.1.clone()),
            largest_logit: self.largest_logit,
            frontier: self.frontier,
            monitor: self.monitor.as_ref().map(|monitor| monitor.curves_after(known_samples)),
        }))
    }

    /// Gives what a twin needs to set out towards `target`. That is nothing if it `has_twin` that is level with it.
    /// The run must then stay as it is until it is taken back, or else forgo that.
    pub fn lend(&mut self, target: u32, has_twin: bool) -> Result<Option<Vec<u8>>> {
        self.set_out(target)?;
        let is_level = std::mem::take(&mut self.is_level_with_twin) && has_twin;
        (!is_level).then(|| self.handover(Vec::new(), 0)).transpose()
    }

    /// Moves to where [`super::Twins::train`] has taken its twin.
    pub fn take_back(&mut self, bytes: &[u8]) -> Result<()> {
        let Handover { mut earlier, now, loss, loads, largest_logit, frontier, monitor } = from_bytes(bytes);
        self.take_state(&now)?;
        self.checkpoints.spare_one();
        for state in earlier.iter().chain([&now]) {
            if state.step == self.checkpoints.next() {
                self.checkpoints.keep(state.checkpoint.clone());
            }
        }
        let before = earlier.pop().expect("a twin takes at least one step");
        self.enter_era(self.setup.era_after(before.step));
        self.loads = self.learner.training.layout.zip(loads).map(|(layout, loads)| Loads(layout, loads));
        (self.loss, self.largest_logit, self.frontier) = (loss, largest_logit, frontier);
        if let (Some(own), Some(later)) = (&mut self.monitor, monitor) {
            own.extend(later);
        }
        (self.arrival, self.is_level_with_twin) = (Arrival::HandedBack(before), true);
        Ok(())
    }

    /// Takes what [`super::Twins::test`] gave, and says whether more of the test split is wanted at that step.
    pub fn take_scores(&mut self, bytes: &[u8]) -> bool {
        self.take_tested(from_bytes(bytes))
    }
}
