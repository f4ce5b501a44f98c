//! Finding a surface's minima, to say whether and where a run has arrived. It uses the loss alone,
//! so it also serves typed formulas with kinks.

use crate::problem::Surface;
use serde::Serialize;

type Point = [f64; 2];

const SAMPLES: usize = 81;
const MOST_MINIMA: usize = 256;
const MOST_MOVES: usize = 400;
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

fn distance_squared(a: Point, b: Point) -> f64 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

/// Nelder and Mead's method, from a triangle of side `size`. None if it does not come to rest.
fn settle(loss: &mut dyn FnMut(Point) -> f64, [x, y]: Point, size: f64) -> Option<Point> {
    let mut corners = [[x, y], [x + size, y], [x, y + size]].map(|at| (at, loss(at)));
    for _ in 0..MOST_MOVES {
        corners.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
        let [best, next, worst] = corners;
        if distance_squared(best.0, next.0).max(distance_squared(best.0, worst.0)) < 1e-14 * size * size {
            return Some(best.0);
        }
        let mut towards = |from: Point, to: Point, share: f64| {
            let at = [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share];
            (at, loss(at))
        };
        let middle = [(best.0[0] + next.0[0]) / 2.0, (best.0[1] + next.0[1]) / 2.0];
        let mirrored = towards(middle, worst.0, -1.0);
        if mirrored.1 < next.1 {
            let further = (mirrored.1 < best.1).then(|| towards(middle, worst.0, -2.0));
            corners[2] = further.filter(|further| further.1 < mirrored.1).unwrap_or(mirrored);
            continue;
        }
        corners[2] = towards(middle, worst.0, 0.5);
        if corners[2].1 >= worst.1 {
            (corners[1], corners[2]) = (towards(best.0, next.0, 0.5), towards(best.0, worst.0, 0.5));
        }
    }
    None
}

impl Minima {
    /// Of the surface after `step` updates. The search starts from the dips in a square about the
    /// origin, twice as wide as `extent`, the furthest coordinate of any start.
    pub fn find(surface: &Surface, step: u32, extent: f64) -> Self {
        let half = 2.0 * extent.max(2.5);
        let gap = 2.0 * half / (SAMPLES - 1) as f64;
        let mut registers = Vec::new();
        let mut loss = |at: Point| {
            let within =
                surface.bounds.map_or(at, |[low, high]| [0, 1].map(|i| at[i].max(low[i]).min(high[i])));
            let value = surface.evaluate(&surface.loss, within, step, &mut registers)[0];
            // The slope outside the bounds leads back to them.
            if value.is_finite() { value + distance_squared(at, within).sqrt() } else { f64::INFINITY }
        };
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
