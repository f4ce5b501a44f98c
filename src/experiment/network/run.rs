//! One optimizer training the network. A run that has diverged is replayed up to the step before.

use super::checkpoints::Checkpoints;
use super::experts::Loads;
use super::flight::{Flight, Incoming, Outgoing};
use super::handover::State;
use super::learner::{Learner, Resident};
use super::monitor::Monitor;
use super::saved::SavedRun;
use super::scoring::Scoring;
use super::tuning::Tuning;
use crate::device::Placement;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::experiment::divergence::Divergence;
use crate::problem::Network;
use crate::scene::RunSetup;
use std::cell::Cell;
use std::rc::Rc;

/// Multiplications in a batch's forward pass, for a step of some tens of milliseconds. Tests slice any step.
const LEAST_SLICED_WORK: f64 = if cfg!(test) { 0.0 } else { 1e8 };

thread_local!(static LAST_ID: Cell<u32> = const { Cell::new(0) });

/// How a run came to be at its step.
pub(super) enum Arrival {
    Computed,
    /// It stands at a checkpoint with no update to show. Until it is measured, its loss is that of its curves.
    Recalled {
        is_measured: bool,
    },
    /// Another Worker computed it, so it has no gradient and no snapshot. This is its state a step earlier.
    HandedBack(State),
}

pub struct NetworkRun {
    /// It keeps this through the edits that leave its training alone.
    pub id: u32,
    pub setup: RunSetup,
    pub(super) learner: Learner,
    pub(super) checkpoints: Checkpoints,
    /// This run at a later step, from a file.
    pub(super) saved: Option<Rc<SavedRun>>,
    pub monitor: Option<Monitor>,
    /// Of the next batch, at the current parameters. None until it has been measured.
    pub(super) loss: Option<f64>,
    pub(super) lr: f64,
    /// Of the same batch as the loss, in a mixture of experts.
    pub(super) loads: Option<Loads>,
    /// Of that batch too, in a transformer's attention.
    pub(super) largest_logit: Option<f64>,
    /// Of the latest step, if it was taken on a GPU.
    pub(super) dispatches: Option<u32>,
    pub(super) divergence: Option<Divergence>,
    /// The step that it was last sent to. A run that has diverged stands short of it.
    pub position: u32,
    /// Whose plans the optimizer holds.
    pub(super) era: usize,
    /// The steps under way: while they are being enqueued, and then until they are back.
    outgoing: Option<Flight<Outgoing>>,
    incoming: Option<Flight<Incoming>>,
    pub(super) tuning: Tuning,
    /// The furthest step reached, and the time that getting there took.
    pub(super) frontier: (u32, f64),
    pub(super) arrival: Arrival,
    /// Whether the page shows its tensors, for which its latest update must be computed here.
    pub(super) is_opened: bool,
    /// Whether its twin in another Worker has just the same state and curves.
    pub(super) is_level_with_twin: bool,
    /// Of the whole test split at its step, as far as they have got.
    pub(super) tested: Vec<Scoring>,
}

impl NetworkRun {
    pub(super) fn new(
        setup: RunSetup,
        network: Rc<Network>,
        data: Rc<Resident>,
        placement: Placement,
        allowance: usize,
    ) -> Result<Self> {
        let checkpoints = Checkpoints::new(Learner::bytes(&network, &setup).0, allowance);
        let learner = Learner::new(network, &setup, data, placement)?;
        LAST_ID.set(LAST_ID.get().wrapping_add(1));
        Ok(Self {
            id: LAST_ID.get(),
            setup,
            learner,
            checkpoints,
            saved: None,
            monitor: None,
            loss: None,
            lr: f64::NAN,
            loads: None,
            largest_logit: None,
            dispatches: None,
            divergence: None,
            position: 0,
            era: 0,
            outgoing: None,
            incoming: None,
            tuning: Tuning::Due,
            frontier: (0, 0.0),
            arrival: Arrival::Computed,
            is_opened: false,
            is_level_with_twin: false,
            tested: Vec::new(),
        })
    }

    /// Starts keeping curves and samples. Call before any work.
    pub fn start_monitoring(&mut self) {
        self.monitor = Some(Monitor::new(&self.learner.network, 0));
    }

    pub fn network(&self) -> &Rc<Network> {
        &self.learner.network
    }

    pub fn placement(&self) -> &Placement {
        &self.learner.placement
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.outgoing.is_none() && self.incoming.is_none() && self.placement().check().is_ok()
    }

    /// Has a slow step on the CPU taken in slices of so many milliseconds. Quick ones would pay too much for the clock.
    pub(super) fn slice_steps(&mut self, slice: Option<f64>) {
        let is_slow = self.network().model.work() * self.network().batch as f64 > LEAST_SLICED_WORK;
        self.learner.slice = slice.filter(|_| is_slow && self.placement().gpu().is_none());
    }

    /// Where the steps under way lead, if they are only waiting for another slice.
    pub(super) fn put_off_until(&self) -> Option<u32> {
        self.outgoing.as_ref().filter(|_| self.learner.slice.is_some()).map(|flight| flight.last)
    }

    /// Starts again on another device, and gives the step of the checkpoint that it will set out from.
    pub(super) fn move_to(&mut self, data: Rc<Resident>, placement: Placement) -> Result<u32> {
        let reached = self.step();
        self.depart();
        self.learner = Learner::new(self.learner.network.clone(), &self.setup, data, placement)?;
        (self.outgoing, self.incoming, self.loss, self.lr, self.era) = (None, None, None, f64::NAN, 0);
        self.tuning = Tuning::Due;
        Ok(self.checkpoints.latest(reached.saturating_sub(1)).max(self.saved_origin(reached)))
    }

    /// Whether its rule takes values back to the host in every step.
    pub(super) fn needs_host(&self) -> bool {
        self.setup.eras.iter().flat_map(|era| &era.plans.distinct).any(|plan| plan.update.needs_host())
    }

    pub(super) fn resume_point(&self, target: u32) -> u32 {
        let goal = self.goal(target);
        Some(self.origin(goal)).filter(|origin| (*origin, self.step()) != (goal, goal)).unwrap_or(target)
    }

    /// The mean so far. It is NaN before the first step.
    pub(super) fn ms_per_step(&self) -> f64 {
        let steps = self.frontier.0 - self.checkpoints.first_step();
        if steps == 0 { f64::NAN } else { self.frontier.1 / f64::from(steps) }
    }

    /// Call when its state is about to change. Gives how it had come to the old one.
    pub(super) fn depart(&mut self) -> Arrival {
        self.tested.clear();
        self.is_level_with_twin = false;
        std::mem::replace(&mut self.arrival, Arrival::Computed)
    }

    pub(super) fn enter_era(&mut self, era: usize) {
        if std::mem::replace(&mut self.era, era) != era {
            self.learner.optimizer.set_plans(&self.setup.eras[era].plans);
        }
    }

    fn is_recalled(&self) -> bool {
        matches!(self.arrival, Arrival::Recalled { .. })
    }

    /// Where to go while the last of the runs goes to `stop`. A run that is ahead of that stays ahead.
    pub(super) fn stop_towards(&self, destination: u32, stop: u32) -> u32 {
        let resumed = self.resume_point(destination);
        // Going to a checkpoint itself would replay from the one before it.
        stop.max(resumed + u32::from(resumed != self.step() || self.is_recalled())).min(destination)
    }
}

impl Stepper for NetworkRun {
    fn setup(&self) -> &RunSetup {
        &self.setup
    }

    fn step(&self) -> u32 {
        self.learner.step()
    }

    fn divergence(&self) -> Option<&Divergence> {
        self.divergence.as_ref()
    }

    fn checkpoint(&self, step: u32) -> u32 {
        self.checkpoints.latest(step)
    }

    fn shortcut(&self, goal: u32) -> u32 {
        self.saved_origin(goal)
    }

    fn shows_update(&self) -> bool {
        !self.is_recalled()
    }

    fn restore(&mut self, step: u32) -> Result<()> {
        self.depart();
        (self.loss, self.lr, self.era) = (None, f64::NAN, usize::MAX);
        self.restore_from_either(step)
    }

    fn advance(&mut self, mut era: usize, until: u32) -> Result<bool> {
        let stays = until == self.step();
        match self.depart() {
            Arrival::Computed => {}
            Arrival::HandedBack(earlier) if stays => {
                self.take_state(&earlier)?;
                era = self.setup.era_after(earlier.step);
            }
            Arrival::Recalled { .. } if stays => {
                (self.loss, self.arrival) = (None, Arrival::Recalled { is_measured: true });
            }
            _ => self.loss = None,
        }
        self.enter_era(era);
        self.outgoing = Some(self.plan_flight(until));
        Ok(true)
    }

    fn collect(&mut self) -> Result<bool> {
        if !self.settle_choices()? {
            return Ok(false);
        }
        if let Some(mut flight) = self.outgoing.take() {
            match self.enqueue(&mut flight) {
                true => self.incoming = Some(self.launch(flight)),
                false => self.outgoing = Some(flight),
            }
        }
        if let Some(flight) = self.incoming.take_if(|flight| flight.is_back()) {
            self.land(flight)?;
        }
        self.placement().check().map(|()| self.is_at_rest())
    }

    fn is_measured(&self) -> bool {
        self.loss.is_some()
            && match self.arrival {
                Arrival::Computed => true,
                Arrival::Recalled { is_measured } => is_measured,
                Arrival::HandedBack(_) => !self.is_opened,
            }
    }
}
