//! Marking the steps that loss scaling skipped, as ticks that hang from the top of a loss chart.

use super::chart::{Chart, Part, Series};
use crate::input::Numbers;
use std::fmt::Write;

/// In pixels. Each run that has ticks gets a row of them.
const TICK: u32 = 7;
const ROWS: usize = 4;

impl Chart {
    /// For each run, places along the x axis, in order.
    pub(super) fn with_skips(mut self, runs: impl Iterator<Item = impl Iterator<Item = f64>>) -> Self {
        runs.enumerate().for_each(|(run, places)| self.mark_skips(run, places));
        self
    }

    pub(super) fn mark_skips(&mut self, run: usize, places: impl Iterator<Item = f64>) {
        let (backdrop, mut path, mut samples) = (&self.backdrop, String::new(), Vec::new());
        let row = self.series.iter().filter(|series| matches!(series.part, Part::Skipped)).count() % ROWS;
        let ([left, top, right, _], units) = (backdrop.area, backdrop.units);
        let (y, mut last) = ((top + row as u32 * (TICK + 2)) * units, None);
        for place in places {
            let x = (f64::from(units) * (f64::from(left) + f64::from(right - left) * place / backdrop.x.to))
                as u32;
            if last.replace(x / units) != Some(x / units) {
                _ = write!(path, "M{x} {y}v{}", TICK * units);
            }
            samples.extend([place, f64::NAN]);
        }
        if !path.is_empty() {
            self.series.push(Series { run, part: Part::Skipped, path, samples: Numbers::F64(samples) });
        }
    }
}
