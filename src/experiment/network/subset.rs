//! The rows of a split that the page's curves and pictures use, so that a frame stays cheap.

use crate::problem::Network;

pub const MOST_ROWS: usize = 512;

pub fn subset_size(network: &Network) -> usize {
    ((2e8 / network.model.work()) as usize).clamp(64, MOST_ROWS)
}

pub fn subset_of(network: &Network, rows: usize) -> Vec<usize> {
    network.spread_rows(rows, subset_size(network))
}
