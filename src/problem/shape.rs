//! What can be said of a surface's shape: whether it is a quadratic, and where it leads downhill.

use super::Surface;
use crate::lane::{Evaluator, Instruction, Op};

pub type Point = [f64; 2];

const MOST_MOVES: usize = 400;

#[inline]
pub fn distance_squared(a: Point, b: Point) -> f64 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

/// Nelder and Mead's method, from a triangle of side `size`. None if it does not come to rest.
pub fn settle(loss: &mut dyn FnMut(Point) -> f64, [x, y]: Point, size: f64) -> Option<Point> {
    let mut corners = [[x, y], [x + size, y], [x, y + size]].map(|at| (at, loss(at)));
    for _ in 0..MOST_MOVES {
        // Sorted by hand, since the library's sort would add kilobytes to the light build.
        for at in [0, 1, 0] {
            if corners[at].1 > corners[at + 1].1 {
                corners.swap(at, at + 1);
            }
        }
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

impl Surface {
    /// The largest curvature, if the surface is a quadratic that curves upwards.
    pub fn constant_sharpness(&self) -> Option<f64> {
        let has_kink = self.slope.instructions.iter().any(|instruction| {
            matches!(instruction, Instruction::Apply(Op::Sign | Op::Select | Op::Floor | Op::Mod, _))
        });
        let varies = has_kink || self.bounds.is_some() || (0..3).any(|input| self.hessian().reads(input));
        let hessian @ [xx, xy, yy] = self.evaluate(self.hessian(), self.start, 0, &mut Vec::new());
        (!varies && xx + yy > 0.0 && xx * yy >= xy * xy).then(|| Self::sharpness(hessian))
    }

    /// The loss after `step` updates, with a value everywhere, so that a search can compare any two points.
    pub fn loss_to_search(&self, step: u32) -> impl FnMut(Point) -> f64 {
        let mut loss = Evaluator::<f64>::new(&self.loss, &self.inputs(self.start, step), &|input| input < 2);
        move |at| {
            let within = self.bounds.map_or(at, |[low, high]| [0, 1].map(|i| at[i].max(low[i]).min(high[i])));
            loss.registers[..2].copy_from_slice(&within);
            let mut outputs = [0.0];
            loss.run(&mut outputs);
            let [value] = outputs;
            // The slope outside the bounds leads back to them.
            if value.is_finite() { value + distance_squared(at, within).sqrt() } else { f64::INFINITY }
        }
    }

    /// The minimum that lies downhill from the start, if there is one.
    pub fn minimum_below_start(&self) -> Option<Point> {
        let mut loss = self.loss_to_search(0);
        let at @ [x, y] = settle(&mut loss, self.start, 0.1)?;
        let (lowest, gap) = (loss(at), 0.01 * (1.0 + distance_squared(at, self.start).sqrt()));
        // The search also comes to rest on a flat, and where a slope that has no end overflows.
        let around = [[x - gap, y], [x + gap, y], [x, y - gap], [x, y + gap]];
        (lowest.abs() < 1e30 && around.into_iter().all(|beside| loss(beside) > lowest)).then_some(at)
    }
}
