//! Finding a surface's minima, to say whether and where a run has arrived. It uses the loss alone,
//! so it also serves typed formulas with kinks.

use crate::problem::Surface;
use crate::problem::shape::{Point, distance_squared, settle};
use serde::Serialize;

const SAMPLES: usize = 81;
const MOST_MINIMA: usize = 256;
const AROUND: [Point; 8] =
    [[-1.0, -1.0], [0.0, -1.0], [1.0, -1.0], [-1.0, 0.0], [1.0, 0.0], [-1.0, 1.0], [0.0, 1.0], [1.0, 1.0]];

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Minimum {
    pub at: [f64; 2],
    pub loss: f64,
}

pub struct Minima {
    /// The lowest first.
    pub found: Vec<Minimum>,
    /// A run that ends this near a minimum has reached it.
    reach: f64,
}

impl Minima {
    /// Of the surface after `step` updates. The search starts from the dips in a square about the
    /// origin, twice as wide as `extent`, the furthest coordinate of any start.
    pub fn find(surface: &Surface, step: u32, extent: f64) -> Self {
        let half = 2.0 * extent.max(2.5);
        let gap = 2.0 * half / (SAMPLES - 1) as f64;
        let mut loss = surface.loss_to_search(step);
        let point = |index: usize| [index % SAMPLES, index / SAMPLES].map(|along| along as f64 * gap - half);
        let grid: Vec<_> = (0..SAMPLES * SAMPLES).map(|index| loss(point(index))).collect();
        let is_dip = |index: &usize| {
            let beside = |[across, up]: &Point| {
                let [column, row] = [(index % SAMPLES) as f64 + across, (index / SAMPLES) as f64 + up];
                let inside = column.min(row) >= 0.0 && column.max(row) < SAMPLES as f64;
                inside.then(|| grid[row as usize * SAMPLES + column as usize])
            };
            let mut others = AROUND.iter().filter_map(beside);
            others.clone().all(|other| other >= grid[*index]) && others.any(|other| other > grid[*index])
        };
        let mut dips: Vec<_> = (0..grid.len()).filter(is_dip).collect();
        dips.sort_by(|a, b| grid[*a].total_cmp(&grid[*b]));

        let mut minima = Self { found: Vec::new(), reach: gap };
        for dip in dips.into_iter().take(MOST_MINIMA) {
            let Some(at) = settle(&mut loss, point(dip), gap / 2.0) else { continue };
            let lowest = loss(at);
            let rises = AROUND
                .map(|[across, up]| loss([at[0] + across * gap / 4.0, at[1] + up * gap / 4.0]) - lowest);
            // The search also comes to rest on a flat, or far down a valley that has no end.
            let is_pit = rises.iter().all(|rise| *rise >= 0.0)
                && rises.iter().filter(|rise| **rise > 0.0).count() >= 6;
            if is_pit && at[0].abs().max(at[1].abs()) < 1e3 * half && minima.reached(at).is_none() {
                minima.found.push(Minimum { at, loss: lowest });
            }
        }
        minima.found.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        minima
    }

    /// The nearest, if it is within reach.
    #[inline(always)]
    pub fn reached(&self, at: Point) -> Option<usize> {
        let mut nearest = (None, self.reach * self.reach);
        for (index, minimum) in self.found.iter().enumerate() {
            let distance = distance_squared(minimum.at, at);
            if distance <= nearest.1 {
                nearest = (Some(index), distance);
            }
        }
        nearest.0
    }
}
