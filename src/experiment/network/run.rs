//! One optimizer training the network: stepping, stopping and going back.
//!
//! Steps go out in flights. The device logs each step's loss and latches any divergence, and the
//! host reads that once a flight. A run that diverged is replayed up to the step before.

use super::checkpoints::Checkpoints;
use super::experts::{ExpertLog, Loads};
use super::learner::{ENTRY, Learner, Resident, Rows, Scoring, Split};
use super::monitor::{Monitor, Sample};
use super::sheet::{Capture, Sheet};
use super::tuning::Tuning;
use crate::clock;
use crate::device::{Download, Placement, Slot};
use crate::error::Result;
use crate::experiment::divergence::{self, Cause, Divergence, Divisor, LARGEST};
use crate::problem::Network;
use crate::scene::RunSetup;
use std::cell::Cell;
use std::rc::Rc;

/// Few enough that a diverged run soon stops, and that little waits in a GPU's queue.
const LONGEST_FLIGHT: u32 = 128;

struct Flight {
    /// The step of the log's first entry.
    first: u32,
    log: Download,
    experts: Option<ExpertLog<Download>>,
    /// For each entry, the rate of the update that led to it.
    rates: Vec<f64>,
    capture: Option<Capture<Download>>,
    scorings: Vec<Scoring>,
    checkpoint: Option<Download>,
    began: f64,
    /// Time spent on the page's samples, which is no part of training.
    aside: f64,
}

thread_local!(static LAST_ID: Cell<u32> = const { Cell::new(0) });

pub struct NetworkRun {
    /// It keeps this through the edits that leave its training alone.
    pub id: u32,
    pub setup: RunSetup,
    pub(super) learner: Learner,
    pub(super) checkpoints: Checkpoints,
    pub monitor: Option<Monitor>,
    /// Of the next batch, at the current parameters. None until it has been measured.
    pub(super) loss: Option<f64>,
    pub(super) lr: f64,
    /// Of the same batch as the loss, in a mixture of experts.
    pub(super) loads: Option<Loads>,
    pub(super) divergence: Option<Divergence>,
    /// The step that it was last sent to. A run that has diverged stands short of it.
    pub position: u32,
    /// Whose plans the optimizer holds.
    pub(super) era: usize,
    flight: Option<Flight>,
    pub(super) tuning: Tuning,
    /// The furthest step reached, and the time that getting there took.
    pub(super) frontier: (u32, f64),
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
            monitor: None,
            loss: None,
            lr: f64::NAN,
            loads: None,
            divergence: None,
            position: 0,
            era: 0,
            flight: None,
            tuning: Tuning::Due,
            frontier: (0, 0.0),
        })
    }

    /// Starts keeping curves and samples. Call before any work.
    pub fn start_monitoring(&mut self) {
        self.monitor = Some(Monitor::new(&self.learner.network));
    }

    pub fn placement(&self) -> &Placement {
        &self.learner.placement
    }

    pub(super) fn is_at_rest(&self) -> bool {
        self.flight.is_none() && self.placement().check().is_ok()
    }

    /// Starts again on another device, and gives the step of the checkpoint that it will set out from.
    pub(super) fn move_to(&mut self, data: Rc<Resident>, placement: Placement) -> Result<u32> {
        let reached = self.step();
        self.learner.rebuild(&self.setup, data, placement)?;
        (self.flight, self.loss, self.lr, self.era) = (None, None, f64::NAN, 0);
        self.tuning = Tuning::Due;
        Ok(self.checkpoints.latest(reached.saturating_sub(1)))
    }

    pub fn step(&self) -> u32 {
        self.learner.step()
    }

    pub fn divergence_by(&self, step: u32) -> Option<Divergence> {
        self.divergence.filter(|divergence| divergence.step <= step)
    }

    fn goal(&self, target: u32) -> u32 {
        self.divergence_by(target).map_or(target, |divergence| divergence.step.saturating_sub(1))
    }

    /// Where the run would set out from. A checkpoint is at least a step back, so that there is
    /// an update to show on arrival.
    fn origin(&self, goal: u32) -> u32 {
        let checkpoint = self.checkpoints.latest(goal.saturating_sub(1));
        if (checkpoint..=goal).contains(&self.step()) { self.step() } else { checkpoint }
    }

    pub(super) fn resume_point(&self, target: u32) -> u32 {
        let goal = self.goal(target);
        if self.step() == goal { target } else { self.origin(goal) }
    }

    /// Where to go while the last of the runs goes to `stop`. A run that is ahead of that stays ahead.
    pub(super) fn stop_towards(&self, destination: u32, stop: u32) -> u32 {
        let resumed = self.resume_point(destination);
        // Going to a checkpoint itself would replay from the one before it.
        stop.max(resumed + u32::from(resumed != self.step())).min(destination)
    }

    /// Says whether it has arrived. If not, it gets no further until the GPU has settled.
    pub(super) fn work(&mut self, target: u32) -> Result<bool> {
        if !self.settle_choices()? {
            return Ok(false);
        }
        loop {
            if self.flight.as_ref().is_some_and(|flight| !flight.log.is_ready()) {
                return Ok(false);
            }
            if let Some(flight) = self.flight.take() {
                self.land(flight)?;
            }
            self.placement().check()?;
            let goal = self.goal(target);
            if self.origin(goal) != self.step() {
                self.checkpoints.restore(self.origin(goal), &mut self.learner, &self.setup.eras[0].plans)?;
                (self.loss, self.lr, self.era) = (None, f64::NAN, usize::MAX);
            }
            if self.step() == goal && self.loss.is_some() {
                self.position = target;
                return Ok(true);
            }
            self.flight = Some(self.launch(goal));
        }
    }

    /// Takes up the current era's options, and gives the step that the next flight ends at.
    fn plan_flight(&mut self, goal: u32) -> u32 {
        let (from, era) = (self.step(), self.setup.era_after(self.step()));
        if std::mem::replace(&mut self.era, era) != era {
            let plans = self.learner.optimizer.parameters.iter_mut().zip(&self.setup.eras[era].plans);
            plans.for_each(|(parameter, plan)| parameter.plan = plan.clone());
        }
        // A schedule that watches the loss needs it back after every epoch.
        let epoch = self.learner.network.epoch_length();
        let length = if self.setup.eras[0].plans[0].watches_loss() { epoch - from % epoch } else { u32::MAX };
        let length = length.min(LONGEST_FLIGHT);
        // Loss scaling needs each gradient's check back before its update, which the CPU gives at once.
        let waits = self.learner.optimizer.precision().scales_loss() && self.placement().gpu().is_some();
        let length = if waits { self.loss.is_some().into() } else { length };
        let next_era = self.setup.eras.get(era + 1).map_or(goal, |next| next.after);
        let next_sample = self.monitor.as_ref().map_or(goal, Monitor::next_sample);
        [from + length, next_era, next_sample, self.checkpoints.next()].into_iter().fold(goal, u32::min)
    }

    fn launch(&mut self, goal: u32) -> Flight {
        let (began, from, to) = (clock::now(), self.step(), self.plan_flight(goal));
        let first = from + u32::from(self.loss.is_some());
        let sampled = self.monitor.as_ref().is_some_and(|monitor| monitor.next_sample() == to);
        let watched = self.monitor.is_some() && (to == goal || sampled);
        let learner = &mut self.learner;
        let entries = (to + 1 - first) as usize;
        // On a GPU every flight's log has one size, so that its buffer is used again.
        let room = learner.optimizer.placement().gpu().map_or(entries, |_| LONGEST_FLIGHT as usize + 1);
        let (mut log, mut experts) =
            (learner.tools.device.alloc(room * ENTRY), ExpertLog::new(learner, room));
        let (mut rates, mut capture, mut aside) = (Vec::new(), None, 0.0);
        for (entry, step) in (first..=to).enumerate() {
            if step > from {
                if watched && step == to {
                    capture = Some(clock::timed(&mut aside, || Capture::begin(learner)));
                }
                learner.update();
                if let Some(capture) = &mut capture {
                    capture.after = Some(clock::timed(&mut aside, || Sheet::request(learner)));
                }
            }
            rates.push(if step > from {
                learner.optimizer.parameters[self.setup.leading].plan.options.number("lr")
            } else {
                f64::NAN
            });
            learner.measure(&mut log, entry * ENTRY);
            experts.iter_mut().for_each(|experts| experts.write(learner, entry));
        }
        let experts = experts.map(|experts| experts.download(entries));
        let checkpoint = self.checkpoints.request(learner);
        let mut scorings = Vec::new();
        clock::timed(&mut aside, || {
            capture = capture.take().or_else(|| watched.then(|| Capture::begin(learner)));
            let averaged =
                learner.optimizer.parameters[0].uses[Slot::EMA.0].then_some((Split::Test, Slot::EMA));
            let wanted =
                [(Split::Test, Slot::PARAMETER), (Split::Train, Slot::PARAMETER)].into_iter().chain(averaged);
            scorings.extend(
                wanted
                    .filter(|_| sampled)
                    .map(|(split, weights)| learner.score(split, Rows::Subset, weights)),
            );
        });
        // Asked for last, so that when it is ready everything is.
        let log = Download::of(&[(&log, entries * ENTRY)]);
        Flight { first, log, experts, rates, capture, scorings, checkpoint, began, aside }
    }

    fn land(&mut self, flight: Flight) -> Result<()> {
        let elapsed = clock::now() - flight.began - flight.aside;
        let log = flight.log.take()?.into_f64();
        let mut loads = flight.experts.map(ExpertLog::take).transpose()?.into_iter().flatten();
        let observed_from = flight.first + u32::from(self.loss.is_none());
        for ((step, entry), lr) in (flight.first..).zip(log.chunks(ENTRY)).zip(flight.rates) {
            let loss = entry[0] / self.learner.network.batch as f64;
            let descended = self.loss.replace(loss);
            (self.lr, self.loads) = (lr, loads.next());
            if let Some(divergence) = self.diagnose(step, loss, entry) {
                self.divergence = Some(divergence);
                return Ok(());
            }
            if let Some(loss) = descended {
                let epoch = self.learner.network.epoch_length();
                for parameter in &mut self.learner.optimizer.parameters {
                    parameter.plan.observe_batch(loss, step, epoch, &mut parameter.progress);
                }
            }
            if let Some(monitor) = &mut self.monitor {
                monitor.loss.record(step, loss);
                monitor.lr.record(step, lr);
                self.loads.iter().for_each(|loads| monitor.loads.record(step, loads));
            }
        }
        let step = self.step();
        if step > self.frontier.0 {
            let new_share = f64::from(step - self.frontier.0) / f64::from(step + 1 - observed_from);
            self.frontier = (step, self.frontier.1 + elapsed * new_share);
        }
        if let Some(checkpoint) = flight.checkpoint {
            self.checkpoints.keep(checkpoint.take()?, &self.learner);
        }
        if let (Some(monitor), Some(capture)) = (&mut self.monitor, flight.capture) {
            let capture = capture.take()?;
            let scores = flight.scorings.into_iter().map(Scoring::take).collect::<Result<Vec<_>>>()?;
            if !scores.is_empty() {
                monitor.keep(Sample::new(
                    step,
                    self.frontier.1,
                    &scores,
                    &capture,
                    &self.learner.optimizer.parameters,
                ));
            }
            monitor.capture = Some(capture);
        }
        Ok(())
    }

    /// The device flags only that something is out of range, so a parameter's value is not known.
    fn diagnose(&self, step: u32, loss: f64, entry: &[f64]) -> Option<Divergence> {
        let (quantity, value) = match entry {
            [_, 0.0, 0.0, 0.0] if loss.abs() <= LARGEST => return None,
            [_, 0.0, 0.0, 0.0] => ("loss", loss),
            [_, 0.0, ..] => ("state", f64::INFINITY),
            _ => ("params", f64::INFINITY),
        };
        let plan = &self.learner.optimizer.parameters[0].plan;
        let cause = match step {
            0 => Cause::BadStart,
            _ if !self.lr.is_finite() => Cause::BadRate,
            _ if quantity == "loss" => Cause::Growth,
            _ if quantity == "params" && entry[2] == 0.0 => {
                divergence::cause_of_update(plan, Divisor::suspected(plan, step, loss), value)
            }
            _ => divergence::cause_of_update(plan, Divisor::default(), value),
        };
        Some(Divergence { step, cause, quantity, value })
    }
}
