//! Holding out a fifth of the rows for testing.

use super::{Split, Task};
use crate::problem::random::{Purpose, uniform};
use crate::problem::table::{Note, NoteCode};

const ROWS_PER_TEST_ROW: usize = 5;

/// Row numbers, each list in a shuffled order.
pub struct Partition {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Partition {
    /// Each class gives its share, and keeps at least one row for training.
    pub fn new(targets: &[f64], task: &Task, seed: u32) -> Self {
        let order = shuffled(targets.len(), seed);
        let mut classes = vec![Vec::new(); if let Task::Classify(names) = task { names.len() } else { 1 }];
        for row in &order {
            classes[if *task == Task::Regress { 0 } else { targets[*row] as usize }].push(*row);
        }
        // The count carries over between classes, so that their rounding does not add up.
        let mut is_test = vec![false; targets.len()];
        let (mut seen, mut held_out) = (0, 0);
        for (rank, row) in classes.iter().flat_map(|rows| rows.iter().enumerate()) {
            seen += 1;
            if rank > 0 && held_out * ROWS_PER_TEST_ROW < seen {
                is_test[*row] = true;
                held_out += 1;
            }
        }
        let (test, train) = order.iter().partition(|row| is_test[**row]);
        Self { train, test }
    }

    pub fn note(&self) -> Note {
        Note::new(NoteCode::Split).count("train", self.train.len()).count("test", self.test.len())
    }

    /// Training, then test. `fill` writes a row's features over zeros.
    pub fn splits(&self, features: usize, targets: &[f64], fill: &dyn Fn(usize, &mut [f64])) -> [Split; 2] {
        [&self.train, &self.test].map(|rows| {
            let mut x = vec![0.0; rows.len() * features];
            rows.iter().zip(x.chunks_mut(features)).for_each(|(row, into)| fill(*row, into));
            Split { rows: rows.len(), x, y: rows.iter().map(|row| targets[*row]).collect() }
        })
    }
}

/// Fisher and Yates's shuffle.
pub fn shuffled(rows: usize, seed: u32) -> Vec<usize> {
    let mut order: Vec<_> = (0..rows).collect();
    for last in 1..rows {
        let pick = uniform(seed, Purpose::DataSplit, 0, last as u32) * (last + 1) as f64;
        order.swap(last, pick as usize);
    }
    order
}
