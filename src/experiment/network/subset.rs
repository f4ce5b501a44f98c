//! The rows of a split that the page's curves and pictures use, so that a frame stays cheap.

use crate::problem::{Network, Purpose, uniform};

pub const MOST_ROWS: usize = 512;

pub fn subset_size(network: &Network) -> usize {
    ((2e8 / network.model.work()) as usize).clamp(64, MOST_ROWS)
}

/// All of a small split. Of a larger one, a seeded row from each of many equal stretches, as data may come sorted.
pub fn subset_of(network: &Network, rows: usize) -> Vec<usize> {
    let size = subset_size(network).min(rows);
    let boundary = |stretch: usize| (stretch as u64 * rows as u64 / size as u64) as usize;
    let pick = |stretch: usize| {
        let (from, to) = (boundary(stretch), boundary(stretch + 1));
        from + (uniform(network.seed, Purpose::ScoredRows, 0, stretch as u32) * (to - from) as f64) as usize
    };
    (0..size).map(pick).collect()
}
