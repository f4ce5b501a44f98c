//! Cells one at a time, as ordinary runs: every network, and whatever on a surface lanes cannot do.

use super::{Ending, Ground, Job, Outcome, Patch, Status, Sweep};
use crate::clock;
use crate::device::Gpu;
use crate::error::Result;
use crate::experiment::history::Bucket;
use crate::experiment::network::Training;
use crate::experiment::{Channel, SHORTEST_WALK, Stepper, SurfaceRun};
use crate::limits::Reservation;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// A network's stride grows until it takes this long.
const STRIDE_MS: f64 = 3.0;

enum Progress {
    At(u32),
    Waiting(Gpu),
    Done(Outcome),
}

trait Cell {
    fn work(&mut self, steps: u32) -> Result<Progress>;
}

struct SurfaceCell {
    run: SurfaceRun,
    ground: Rc<Ground>,
    step: u32,
    /// Once it has arrived: how it ended, and the steps among which it last left the goal.
    review: Option<(Ending, RangeInclusive<u32>)>,
}

impl SurfaceCell {
    /// Gives the GPU to wait for, unless the run is at `step`.
    fn reach(&mut self, step: u32) -> Result<Option<Gpu>> {
        Ok(if self.run.work(step)? { None } else { self.run.placement.gpu().cloned() })
    }
}

impl Cell for SurfaceCell {
    fn work(&mut self, steps: u32) -> Result<Progress> {
        let goal = f64::from(self.ground.goal);
        let next =
            self.review.as_ref().map_or(steps.min(self.step + SHORTEST_WALK), |(_, rest)| *rest.start());
        if let Some(gpu) = self.reach(next)? {
            return Ok(Progress::Waiting(gpu));
        }
        let row = &self.run.now.row;
        match &mut self.review {
            Some((ending, rest)) => {
                ending.settled = if row[Channel::LOSS.0] > goal { (next + 1).into() } else { ending.settled };
                *rest = next + 1..=*rest.end();
            }
            None if self.run.divergence_by(next).is_some() => return Ok(Progress::Done(Outcome::DIVERGED)),
            None if next < steps => self.step = next,
            None => {
                // History keeps only the extremes of a long run's buckets, so one of them is replayed.
                let above = self.run.history.spans(Channel::LOSS).into_iter().rfind(|span| span.high > goal);
                let first = above.map_or(0, |span| span.step as u32);
                let settled = above.map_or(0.0, |_| (first + 1).into());
                let ending = Ending {
                    at: self.run.rows.pair(row, crate::optim::Slot::PARAMETER),
                    loss: row[Channel::LOSS.0],
                    settled,
                };
                self.review = Some((ending, first + 1..=Bucket::of(first).steps[1].min(steps)));
            }
        }
        Ok(match &self.review {
            Some((ending, rest)) if rest.is_empty() => {
                Progress::Done(self.ground.judge(Some(*ending), steps))
            }
            _ => Progress::At(self.step),
        })
    }
}

struct NetworkCell {
    training: Training,
    step: u32,
    stride: u32,
    /// Reads the scores, once the device has settled.
    scores: Option<Box<dyn FnOnce() -> Result<Outcome>>>,
    _memory: Reservation,
}

impl Cell for NetworkCell {
    fn work(&mut self, steps: u32) -> Result<Progress> {
        if let Some(scores) = self.scores.take() {
            return scores().map(Progress::Done);
        }
        let (next, began) =
            (steps.min(self.step + self.stride.max(self.training.least_stride())), clock::now());
        if let Some(gpu) = self.training.work(next, None)? {
            return Ok(Progress::Waiting(gpu));
        }
        self.step = next;
        if clock::now() - began < STRIDE_MS {
            self.stride = (2 * self.stride).min(SHORTEST_WALK);
        }
        let run = &mut self.training.runs[0];
        if run.divergence_by(next).is_some() {
            return Ok(Progress::Done(Outcome::DIVERGED));
        }
        if next < steps {
            return Ok(Progress::At(next));
        }
        let pending = run.report(steps, true);
        self.scores = Some(Box::new(|| {
            let report = pending.finish()?;
            let test_loss = report.metrics.test_loss.unwrap_or(f64::NAN);
            Ok(Outcome { loss: report.loss, test_loss, ..Outcome::DIVERGED })
        }));
        Ok(run.placement().gpu().cloned().map_or(Progress::At(next), Progress::Waiting))
    }
}

pub struct Alone {
    patch: Patch,
    gpu: Option<Gpu>,
    outcomes: Vec<Outcome>,
    /// With the steps that it is to take.
    cell: Option<(Box<dyn Cell>, u32)>,
    /// How much of that cell is done.
    share: f64,
    later_seed: u32,
}

impl Alone {
    pub fn new(patch: Patch, later_seed: u32, gpu: Option<&Gpu>) -> Self {
        Self { patch, gpu: gpu.cloned(), outcomes: Vec::new(), cell: None, share: 0.0, later_seed }
    }

    fn next_cell(&self, sweep: &Sweep) -> Result<(Box<dyn Cell>, u32)> {
        let ([xs, ys], index) = (&self.patch.values, self.outcomes.len());
        let setup =
            sweep.variants.setup_with_seed([xs[index % xs.len()], ys[index / xs.len()]], self.later_seed)?;
        let steps = sweep.variants.steps_for(&setup.problem).map_or(sweep.steps, |steps| steps as u32);
        let Some(ground) = &sweep.ground else {
            let (training, _memory) =
                Training::new(setup.network().clone(), vec![setup], &[], false, self.gpu.as_ref())?;
            return Ok((
                Box::new(NetworkCell { training, step: 0, stride: 1, scores: None, _memory }),
                steps,
            ));
        };
        let (ground, placement) =
            (ground.on(setup.surface(), sweep), setup.settings.place(self.gpu.as_ref())?);
        Ok((
            Box::new(SurfaceCell { run: SurfaceRun::new(setup, placement), ground, step: 0, review: None }),
            steps,
        ))
    }
}

impl Job for Alone {
    fn work(&mut self, sweep: &Sweep, _deadline: f64) -> Result<Status> {
        let (mut cell, steps) = self.cell.take().map_or_else(|| self.next_cell(sweep), Ok)?;
        let status = match cell.work(steps)? {
            Progress::Waiting(gpu) => Status::Waiting(gpu),
            Progress::At(step) => {
                self.share = f64::from(step) / f64::from(steps.max(1));
                Status::Going
            }
            Progress::Done(outcome) => {
                self.outcomes.push(outcome);
                self.share = 0.0;
                let all = self.outcomes.len() == self.patch.cells();
                return Ok(if all {
                    Status::Done(std::mem::take(&mut self.outcomes))
                } else {
                    Status::Going
                });
            }
        };
        self.cell = Some((cell, steps));
        Ok(status)
    }

    fn share_done(&self, _steps: u32) -> f64 {
        (self.outcomes.len() as f64 + self.share) / self.patch.cells() as f64
    }
}
