//! The instruments' pictures, drawn from values that the Worker has gathered.

use super::ContourField;
use super::chart::{Chart, Part, Scaling, Source};
use crate::experiment::Span;

/// The picture of a plane has this many samples for each gap between two computed ones.
const FINER: usize = 8;
/// A chart with limits reaches at least this many times the highest.
const HEADROOM: f64 = 5.0;

/// A run's curve on an instrument's chart.
pub struct Curve {
    pub run: usize,
    /// `Skipped` makes it ticks along the top, wherever its value is not zero.
    pub part: Part,
    /// Place, value, place, value, …
    pub samples: Vec<f64>,
}

impl Chart {
    /// `end` is the place at the right edge.
    pub fn of_curves(curves: Vec<Curve>, size: [u32; 2], end: f64, log: bool) -> Self {
        let (ticks, lines): (Vec<_>, Vec<_>) =
            curves.into_iter().partition(|it| matches!(it.part, Part::Skipped));
        // An adaptive rule's sharpness is enormous while some weights have seen no gradient, which would flatten the
        // rest. So a run that has a limit is drawn up to a ceiling above all limits, and its values stay as they are.
        let limits = || lines.iter().filter(|it| matches!(it.part, Part::Limit) && !it.samples.is_empty());
        let highest = limits().flat_map(|it| it.samples.iter().skip(1).step_by(2)).fold(0.0, |a, b| b.max(a));
        let ceiling = libm::pow(10.0, libm::log10(HEADROOM * highest).ceil());
        let source = |&Curve { run, part, ref samples }| {
            let most = if limits().any(|limit| limit.run == run) { ceiling } else { f64::INFINITY };
            let span = |point: &[f64]| Span { value: point[1], ..Span::point(point[0], point[1].min(most)) };
            let spans = samples.chunks(2).filter(|point| point[1].is_finite()).map(span).collect();
            Source { run, part, spans, escaped: false }
        };
        let sources = lines.iter().map(source).filter(|source| !source.spans.is_empty()).collect();
        let mut chart = Self::draw(sources, size, end, log, Scaling::FromZero);
        for Curve { run, samples, .. } in ticks {
            chart.mark_skips(run, samples.chunks(2).filter(|point| point[1] > 0.0).map(|point| point[0]));
        }
        chart
    }
}

/// Refines each row by Catmull and Rom's spline, and gives the columns of the result, so that twice does both axes.
fn refined(values: &[f64], columns: usize) -> Vec<f64> {
    let at = |row: &[f64], fine: usize| {
        let cell = (fine / FINER).min(columns - 2);
        let (share, b, c) = ((fine - cell * FINER) as f64 / FINER as f64, row[cell], row[cell + 1]);
        let a = if cell > 0 { row[cell - 1] } else { 2.0 * b - c };
        let d = row.get(cell + 2).copied().unwrap_or(2.0 * c - b);
        b + 0.5
            * share
            * (c - a + share * (2.0 * a - 5.0 * b + 4.0 * c - d + share * (3.0 * (b - c) + d - a)))
    };
    (0..=(columns - 1) * FINER)
        .flat_map(|fine| values.chunks(columns).map(move |row| at(row, fine)))
        .collect()
}

impl ContourField {
    /// A smooth picture from a coarse grid of losses, which are not negative.
    pub fn of_coarse(losses: &[f64], window: [[f64; 2]; 2], grid: [usize; 2]) -> Self {
        // Interpolating their roots cannot overshoot below zero.
        let roots: Vec<_> = losses.iter().map(|loss| loss.sqrt()).collect();
        let fine: Vec<_> =
            refined(&refined(&roots, grid[0]), grid[1]).into_iter().map(|root| root * root).collect();
        Self::of_losses(&fine, window, grid.map(|side| (side - 1) * FINER + 1))
    }
}
