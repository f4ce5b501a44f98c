//! Scoring a split, which may be spread over many turns. The totals do not depend on how it is cut.

use super::NetworkRun;
use super::learner::{Learner, Split};
use super::subset::subset_size;
use crate::clock;
use crate::device::Download;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::optim::Slot;

/// The multiplications of one turn on a GPU, whose time the host cannot see.
const WORK_ON_GPU: f64 = 1e10;

/// Which of a split's rows are scored.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    All,
    /// Those of [`super::subset_of`].
    Subset,
}

pub struct Scoring {
    of: (Split, Rows, Slot),
    /// Rows: those that have been enqueued, and all.
    done: usize,
    rows: usize,
    predictions: usize,
    /// The summed loss and the count of right answers, without those that are `pending`.
    totals: [f64; 2],
    pending: Vec<Download>,
}

/// How far the test split has been scored at a step: for each scoring, the rows that are done and their totals.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Tested {
    step: u32,
    scorings: Vec<(usize, [f64; 2])>,
}

impl Scoring {
    /// With the weights in a slot. Nothing is computed yet.
    pub fn new(Learner { network, .. }: &Learner, split: Split, which: Rows, weights: Slot) -> Self {
        let all = [&network.data.train, &network.data.test][split as usize].rows;
        let rows = if which == Rows::Subset { all.min(subset_size(network)) } else { all };
        let predictions = network.model.predictions();
        Self {
            of: (split, which, weights),
            done: 0,
            rows,
            predictions,
            totals: [0.0; 2],
            pending: Vec::new(),
        }
    }

    /// Enqueues the rest, or about `slice` milliseconds of it. True once all has been enqueued.
    pub fn advance(&mut self, learner: &mut Learner, slice: Option<f64>) -> bool {
        let (began, on_gpu) = (clock::now(), learner.placement.gpu().is_some());
        let chunk = learner.chunk_rows();
        let at_once = match slice {
            None => self.rows,
            Some(_) if on_gpu => {
                ((WORK_ON_GPU / learner.network.model.work()) as usize + 1).next_multiple_of(chunk)
            }
            Some(_) => chunk,
        };
        while self.done < self.rows {
            let end = self.rows.min(self.done + at_once);
            self.pending.push(learner.score(self.of, self.done..end));
            self.done = end;
            if slice.is_some_and(|slice| on_gpu || clock::now() - began > slice) {
                break;
            }
        }
        self.done == self.rows
    }

    /// Call once the device has settled.
    fn gather(&mut self) -> Result<()> {
        for download in self.pending.drain(..) {
            for chunk in download.take()?.into_f64().chunks(2) {
                self.totals = [0, 1].map(|which| self.totals[which] + chunk[which]);
            }
        }
        Ok(())
    }

    /// The mean loss and the accuracy. Call once the device has settled.
    pub fn take(mut self) -> Result<[f64; 2]> {
        self.gather()?;
        Ok(self.totals.map(|total| total / (self.rows * self.predictions) as f64))
    }
}

impl NetworkRun {
    fn test_scorings(&self) -> Vec<Scoring> {
        let slots = &[Slot::PARAMETER, Slot::EMA][..1 + usize::from(self.has_average())];
        slots.iter().map(|weights| Scoring::new(&self.learner, Split::Test, Rows::All, *weights)).collect()
    }

    /// Of the whole test split, by the weights and then by any moving average. It goes on from `test_some`.
    pub(super) fn test_all(&mut self) -> Vec<Scoring> {
        let begun = &self.tested;
        let mut scorings = self.test_scorings();
        for (scoring, begun) in scorings.iter_mut().zip(begun).filter(|(_, begun)| begun.pending.is_empty()) {
            (scoring.done, scoring.totals) = (begun.done, begun.totals);
        }
        scorings.iter_mut().for_each(|scoring| _ = scoring.advance(&mut self.learner, None));
        scorings
    }

    /// Gives the share of the test split that has been scored at this step, and goes on with it for any `slice` of
    /// milliseconds. Let the device settle between calls.
    pub fn test_some(&mut self, slice: Option<f64>) -> Result<f64> {
        if self.tested.is_empty() {
            self.tested = self.test_scorings();
        }
        self.tested.iter_mut().try_for_each(Scoring::gather)?;
        let shares: f64 = self.tested.iter().map(|it| it.done as f64 / it.rows as f64).sum();
        if let Some(next) = self.tested.iter_mut().find(|it| slice.is_some() && it.done < it.rows) {
            next.advance(&mut self.learner, slice);
        }
        Ok(shares / self.tested.len() as f64)
    }

    /// Scores the test split for `slice` milliseconds more, and gives how far that has got. It is for the CPU.
    pub(super) fn test_for_another(&mut self, slice: f64) -> Result<Tested> {
        self.test_some(Some(slice))?;
        self.test_some(None)?;
        Ok(Tested {
            step: self.step(),
            scorings: self.tested.iter().map(|it| (it.done, it.totals)).collect(),
        })
    }

    /// Goes on from a twin's scoring, where that is further than its own. Says whether it wants more of it.
    pub(super) fn take_tested(&mut self, Tested { step, scorings }: Tested) -> bool {
        if step != self.step() || !self.is_at_rest() {
            return false;
        }
        if self.tested.is_empty() {
            self.tested = self.test_scorings();
        }
        for (own, (done, totals)) in self.tested.iter_mut().zip(scorings).filter(|(own, it)| it.0 > own.done)
        {
            (own.done, own.totals, own.pending) = (done, totals, Vec::new());
        }
        self.tested.iter().any(|it| it.done < it.rows)
    }
}
