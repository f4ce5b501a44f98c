//! Some steps of a network that go out together. The device logs each step's loss and latches any
//! divergence, and the host reads that once for them all.

use super::NetworkRun;
use super::checkpoints::Checkpoint;
use super::experts::ExpertLog;
use super::learner::{ENTRY, LARGEST_LOGIT, Split};
use super::scoring::{Rows, Scoring};
use super::snapshot::{Extras, Snapshot};
use crate::clock;
use crate::device::{Buffer, Counter, Download};
use crate::error::Result;
use crate::experiment::Stepper;
use crate::experiment::divergence::{Divergence, Divisor, Symptom, is_out_of_range};
use crate::optim::Slot;
use crate::problem::Network;

/// Few enough that a diverged run soon stops, and that little waits in a GPU's queue.
const LONGEST_FLIGHT: u32 = 128;

/// `Log` is where the device writes, and then its copy on the way back.
pub(super) struct Flight<Log> {
    log: Log,
    /// The steps of the log's first and last entries.
    first: u32,
    pub last: u32,
    /// For each entry so far: the rate of the update that led to it, and the steps skipped by then.
    host_channels: Vec<[f64; 2]>,
    /// Of its last step: the update, and the pass over the next batch.
    dispatches: u64,
    /// Whether the page will look at its last step, and whether that is due to be sampled.
    is_watched: bool,
    is_sampled: bool,
    capture: Option<Snapshot>,
    scorings: Vec<Scoring>,
    began: f64,
    /// Time that is no part of training: spent on the page's samples, or waiting for another slice.
    aside: f64,
    put_off_at: Option<f64>,
}

pub(super) type Outgoing = (Buffer, Option<ExpertLog<Buffer>>);

pub(super) struct Incoming {
    entries: Download,
    experts: Option<ExpertLog<Download>>,
    checkpoint: Option<Download>,
    last_update: Option<Download>,
}

impl Flight<Incoming> {
    pub fn is_back(&self) -> bool {
        self.log.entries.is_ready()
    }
}

impl NetworkRun {
    /// The step that the next flight ends at.
    fn end_of_flight(&self, until: u32) -> u32 {
        // A schedule that watches the loss needs it back after every epoch.
        let (from, epoch) = (self.step(), self.learner.network.epoch_length());
        let length = if self.setup.eras[0].plans[0].watches_loss() { epoch - from % epoch } else { u32::MAX };
        // Loss scaling needs each gradient's check back before its update, which the CPU gives at once.
        let waits = self.learner.optimizer.precision().scales_loss() && self.placement().gpu().is_some();
        let length = if waits { self.loss.is_some().into() } else { length.min(LONGEST_FLIGHT) };
        let next_sample = self.monitor.as_ref().map_or(until, |it| it.next_sample(&self.setup.bad_batches));
        [from + length, next_sample, self.checkpoints.next()].into_iter().fold(until, u32::min)
    }

    pub(super) fn plan_flight(&mut self, until: u32) -> Flight<Outgoing> {
        let (began, first, last) =
            (clock::now(), self.step() + u32::from(self.loss.is_some()), self.end_of_flight(until));
        let is_sampled =
            self.monitor.as_ref().is_some_and(|monitor| monitor.next_sample(&self.setup.bad_batches) == last);
        let is_watched = self.monitor.is_some() && (last == until || is_sampled);
        self.monitor.iter_mut().for_each(|monitor| monitor.latest = None);
        // On a GPU every flight's log has one size, so that its buffer is used again.
        let room = self.placement().gpu().map_or(last - first, |_| LONGEST_FLIGHT) as usize + 1;
        let log = (
            self.learner.optimizer.backend.device.alloc(room * ENTRY),
            ExpertLog::new(&mut self.learner, room),
        );
        let host_channels = Vec::with_capacity(room);
        let averaged = self.has_average().then_some((Split::Test, Slot::EMA));
        let wanted =
            [(Split::Test, Slot::PARAMETER), (Split::Train, Slot::PARAMETER)].into_iter().chain(averaged);
        let scoring = |(split, weights)| Scoring::new(&self.learner, split, Rows::Subset, weights);
        let scorings = wanted.filter(|_| is_sampled).map(scoring).collect();
        let (capture, aside, put_off_at, dispatches) = (None, 0.0, None, 0);
        Flight {
            log,
            first,
            last,
            host_channels,
            dispatches,
            is_watched,
            is_sampled,
            capture,
            scorings,
            began,
            aside,
            put_off_at,
        }
    }

    /// Enqueues its work. False if it must be called again: a rule needs values back first, or a slice has run out.
    pub(super) fn enqueue(&mut self, flight: &mut Flight<Outgoing>) -> bool {
        flight.aside += flight.put_off_at.take().map_or(0.0, |then| clock::now() - then);
        let tensors = self.learner.optimizer.parameters.len();
        let extras = Extras {
            histograms: flight.is_sampled
                && self.monitor.as_ref().is_some_and(|it| it.wants_histograms(tensors)),
            whole_matrices: self.monitor.as_ref().is_some_and(|it| it.keeps_whole_matrices),
        };
        let is_done = self.enqueue_steps(flight, extras) && self.enqueue_sample(flight, extras);
        flight.put_off_at = self.learner.slice.filter(|_| !is_done).map(|_| clock::now());
        is_done
    }

    fn enqueue_sample(&mut self, flight: &mut Flight<Outgoing>, extras: Extras) -> bool {
        let (Flight { capture, scorings, is_watched, aside, .. }, learner) = (flight, &mut self.learner);
        clock::timed(aside, || {
            if *is_watched && capture.is_none() {
                capture
                    .insert(Snapshot::begin(&mut learner.optimizer, extras))
                    .finish(&mut learner.optimizer);
            }
            scorings.iter_mut().all(|scoring| scoring.advance(learner, learner.slice))
        })
    }

    fn enqueue_steps(&mut self, flight: &mut Flight<Outgoing>, extras: Extras) -> bool {
        let (
            Flight {
                log: (log, experts),
                host_channels,
                dispatches,
                capture,
                aside,
                first,
                last,
                is_watched,
                ..
            },
            learner,
        ) = (flight, &mut self.learner);
        for step in *first + host_channels.len() as u32..=*last {
            let is_captured = *is_watched && step == *last;
            let dispatches = if step == *last { &mut *dispatches } else { &mut 0 };
            if step > learner.step() {
                let is_probed = Counter::Dispatches.count(dispatches, || learner.prepare_update());
                if let (true, Some(monitor)) = (is_probed, &mut self.monitor) {
                    monitor.count_curvature_pass(step);
                }
                if is_captured && capture.is_none() {
                    *capture = Some(clock::timed(aside, || Snapshot::begin(&mut learner.optimizer, extras)));
                }
                if !Counter::Dispatches.count(dispatches, || learner.update()) {
                    return false;
                }
                if let Some(capture) = capture {
                    clock::timed(aside, || capture.finish(&mut learner.optimizer));
                }
            }
            let (is_bad, at) = (self.setup.bad_batches.contains(&step), host_channels.len() * ENTRY);
            if !Counter::Dispatches.count(dispatches, || learner.measure(is_bad, log, at)) {
                return false;
            }
            let is_updated = step > *first || self.loss.is_some();
            let lr = if is_updated {
                learner.optimizer.parameters[self.setup.leading].plan.rate()
            } else {
                self.lr
            };
            if let Some(experts) = experts {
                Counter::Dispatches.count(dispatches, || experts.write(learner, host_channels.len()));
            }
            host_channels.push([lr, learner.optimizer.parameters[0].progress.scaler.skipped]);
        }
        true
    }

    /// Asks for all that the host needs of a flight whose steps have been enqueued.
    pub(super) fn launch(&mut self, flight: Flight<Outgoing>) -> Flight<Incoming> {
        let Flight {
            log: (log, experts),
            first,
            last,
            host_channels,
            dispatches,
            is_watched,
            is_sampled,
            capture,
            scorings,
            began,
            aside,
            put_off_at,
        } = flight;
        let (learner, entries) = (&mut self.learner, host_channels.len());
        let (experts, checkpoint) =
            (experts.map(|experts| experts.download(entries)), self.checkpoints.request(learner));
        let last_update = self.request_last_update();
        // Asked for last, so that when it is ready everything is.
        let log =
            Incoming { entries: Download::of(&[(&log, entries * ENTRY)]), experts, checkpoint, last_update };
        Flight {
            log,
            first,
            last,
            host_channels,
            dispatches,
            is_watched,
            is_sampled,
            capture,
            scorings,
            began,
            aside,
            put_off_at,
        }
    }

    pub(super) fn land(&mut self, flight: Flight<Incoming>) -> Result<()> {
        let elapsed = clock::now() - flight.began - flight.aside;
        let Incoming { entries, experts, checkpoint, last_update } = flight.log;
        let entries = entries.take()?.into_f64();
        let mut loads = experts.map(ExpertLog::take).transpose()?.into_iter().flatten();
        let observed_from = flight.first + u32::from(self.loss.is_none());
        for ((step, entry), [lr, skipped]) in
            (flight.first..).zip(entries.chunks(ENTRY)).zip(flight.host_channels)
        {
            let Network { model, batch, .. } = &*self.learner.network;
            let loss = entry[0] / (batch * model.predictions()) as f64;
            self.largest_logit = model.transformer().map(|_| entry[LARGEST_LOGIT]);
            let descended = self.loss.replace(loss);
            (self.lr, self.loads) = (lr, loads.next());
            if let Some(divergence) = self.diagnose(step, loss, &entry[..LARGEST_LOGIT]) {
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
                monitor.history.record_from_any(step, &[loss, lr, skipped, entry[LARGEST_LOGIT]]);
                self.loads.iter().for_each(|loads| monitor.loads.record(step, loads));
            }
        }
        let step = self.step();
        let is_counted = step >= observed_from && self.placement().gpu().is_some();
        self.dispatches = is_counted.then_some(flight.dispatches as u32);
        if step > self.frontier.0 {
            let new_share = f64::from(step - self.frontier.0) / f64::from(step + 1 - observed_from);
            self.frontier = (step, self.frontier.1 + elapsed * new_share);
        }
        self.keep_last_update(last_update)?;
        if let Some(checkpoint) = checkpoint {
            self.checkpoints.keep(Checkpoint::new(checkpoint.take()?, &self.learner));
        }
        if let (Some(monitor), Some(capture)) = (&mut self.monitor, flight.capture) {
            let scores = flight.scorings.into_iter().map(Scoring::take).collect::<Result<Vec<_>>>()?;
            monitor.keep(step, self.frontier.1, &scores, capture)?;
        }
        Ok(())
    }

    /// The device flags only that something is out of range, so a parameter's value is not known.
    fn diagnose(&self, step: u32, loss: f64, entry: &[f64]) -> Option<Divergence> {
        let plan = &self.learner.optimizer.parameters[0].plan;
        let (symptom, quantity, value) = match entry {
            [_, 0.0, 0.0, 0.0] if !is_out_of_range(loss) => return None,
            [_, 0.0, 0.0, 0.0] => (Symptom::Activation, "loss", loss),
            [_, 0.0, ..] => (Symptom::Update(Divisor::default()), "state", f64::INFINITY),
            [_, _, 0.0, _] => {
                (Symptom::Update(Divisor::suspected(plan, step, loss)), "params", f64::INFINITY)
            }
            _ => (Symptom::Update(Divisor::default()), "params", f64::INFINITY),
        };
        let mut plans = self.learner.optimizer.parameters.iter().map(|parameter| &parameter.plan);
        let plan = plans.find(|plan| plan.options.formulas.spoiled_at(step.into()).is_some()).unwrap_or(plan);
        Some(Divergence::diagnose(plan, step, self.lr, symptom, quantity, value))
    }
}
