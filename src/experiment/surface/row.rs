//! Everything about a run on a surface at one step, as a flat row that any device can carry on from.

use crate::experiment::Channel;
use crate::experiment::divergence::is_out_of_range;
use crate::optim::{Layout, Progress, Slot};
use std::ops::Range;

/// A row holds the slots before this one. Its gradient is the surface's, at the row's point.
const KEPT_SLOTS: usize = Slot::NOISE.0;

impl Channel {
    /// The slots' values follow it.
    pub const EMA_LOSS: Self = Self(3);
}

/// Where each slot's values lie in a row.
#[derive(Clone, Copy)]
pub struct RowLayout([usize; KEPT_SLOTS + 1]);

impl RowLayout {
    pub fn new(layout: &Layout) -> Self {
        let mut starts = [Channel::EMA_LOSS.0 + 1; KEPT_SLOTS + 1];
        (0..KEPT_SLOTS).for_each(|slot| starts[slot + 1] = starts[slot] + layout.len(Slot(slot)));
        Self(starts)
    }

    pub fn width(&self) -> usize {
        self.0[KEPT_SLOTS]
    }

    /// Empty if the run has no such tensor.
    pub fn of(&self, slot: Slot) -> Range<usize> {
        self.0[slot.0]..self.0[slot.0 + 1]
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..KEPT_SLOTS).map(Slot).filter(|slot| !self.of(*slot).is_empty())
    }

    /// The channels of the rule's own state.
    pub fn state(&self) -> Range<usize> {
        self.0[Slot::state(0).0]..self.width()
    }

    /// The channels that must stay in range: the weights, their average, the state, and last the loss.
    fn watched_ranges(&self) -> [Range<usize>; 3] {
        [self.of(Slot::PARAMETER), self.0[Slot::EMA.0]..self.width(), Channel::LOSS.0..Channel::LOSS.0 + 1]
    }

    pub fn watched(&self) -> impl Iterator<Item = usize> + use<> {
        self.watched_ranges().into_iter().flatten()
    }

    pub fn first_out_of_range(&self, row: &[f64]) -> Option<usize> {
        self.watched_ranges()
            .iter()
            .find_map(|range| range.clone().find(|channel| is_out_of_range(row[*channel])))
    }

    /// The x and y of a slot that has the weights' shape.
    pub fn pair(&self, row: &[f64], slot: Slot) -> [f64; 2] {
        [row[self.0[slot.0]], row[self.0[slot.0] + 1]]
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub step: u32,
    pub row: Vec<f64>,
    pub progress: Progress,
}

impl Snapshot {
    /// Allocates nothing once it has held a row.
    pub fn set(&mut self, step: u32, row: &[f64], progress: Progress) {
        (self.step, self.progress) = (step, progress);
        self.row.clear();
        self.row.extend_from_slice(row);
    }
}
