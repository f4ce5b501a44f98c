//! Drawing series against steps.

use super::axis::{Axis, Tick};
use super::backend::{Sketch, UNITS_PER_PIXEL, ink};
use crate::experiment::Span;
use plotters::prelude::*;
use serde::Serialize;

const GRID: usize = 0;
const AXES: usize = 1;
const FIRST_SERIES: usize = 2;
/// In pixels: left, top, right, bottom.
const MARGINS: [u32; 4] = [46, 7, 14, 20];
/// In pixels. A label stands as far again from its tick.
const TICK_LENGTH: u32 = 3;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AxisLabel {
    /// In pixels.
    at: [f32; 2],
    text: String,
    /// Under the x axis, rather than beside the y axis.
    below: bool,
}

impl AxisLabel {
    fn new(units: [i32; 2], text: String, below: bool) -> Self {
        Self { at: units.map(|units| units as f32 / UNITS_PER_PIXEL as f32), text, below }
    }
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Backdrop {
    size: [u32; 2],
    /// Left, top, right and bottom of the plotting area, in pixels.
    pub(super) area: [u32; 4],
    pub(super) x: Axis,
    y: Axis,
    /// Path data is in units this many to a pixel.
    pub(super) units: u32,
    grid: String,
    axes: String,
    labels: Vec<AxisLabel>,
}

/// Keeps the lowest and highest value in each pixel column, in the order that they came.
fn thin(spans: &[Span], steps_per_pixel: f64) -> Vec<(f64, f64)> {
    let column = |span: &Span| (span.step / steps_per_pixel) as u32;
    let mut points = Vec::new();
    for group in spans.chunk_by(|a, b| column(a) == column(b)) {
        let mut finite = group.iter().filter(|span| span.low.is_finite() && span.high.is_finite());
        let Some(first) = finite.next() else { continue };
        let (low, high) = finite.fold((first, first), |(low, high), span| {
            (if span.low < low.low { span } else { low }, if span.high > high.high { span } else { high })
        });
        let mut ends = [(high.step, high.high), (low.step, low.low)];
        if low.step < high.step {
            ends.reverse();
        }
        points.extend_from_slice(&ends[..if ends[0] == ends[1] { 1 } else { 2 }]);
    }
    points
}

/// The backdrop, and path data for each series.
pub fn draw(size: [u32; 2], x: Axis, y: Axis, series: &[&[Span]]) -> (Backdrop, Vec<String>) {
    let [left, top, right, bottom] = MARGINS;
    let size = [size[0].clamp(left + right + 40, 8192), size[1].clamp(top + bottom + 20, 8192)];
    let (width, height) = (size[0] - left - right, size[1] - top - bottom);
    let units = |pixels: u32| (pixels * UNITS_PER_PIXEL) as i32;
    let [first_x, last_x] = [units(left), units(left + width) - 1];
    let [first_y, last_y] = [units(top + height) - 1, units(top)];
    let paths = vec![String::new(); FIRST_SERIES + series.len()];
    let mut sketch = Sketch { size: (units(size[0]) as u32, units(size[1]) as u32), paths };
    let mut labels = Vec::new();
    {
        // The axes are laid out here, since plotters' `ChartBuilder` is 5 KB to download.
        let canvas = (&mut sketch).into_drawing_area();
        let plane = Cartesian2d::<Axis, Axis>::new(x, y, (first_x..last_x, first_y..last_y));
        // The backend cannot fail, so there are no errors to handle.
        let stroke = |points: Vec<(i32, i32)>, path| _ = canvas.draw(&PathElement::new(points, ink(path)));
        let (edge, floor, tick) = (first_x - 1, first_y + 1, units(TICK_LENGTH));
        stroke(vec![(edge, last_y), (edge, first_y)], AXES);
        for Tick { at, text } in y.ticks((height / 24).max(2) as usize) {
            let (_, level) = plane.translate(&(x.from, at));
            stroke(vec![(first_x, level), (last_x, level)], GRID);
            stroke(vec![(edge - tick, level), (edge, level)], AXES);
            labels.push(AxisLabel::new([first_x - 2 * tick, level], text, false));
        }
        stroke(vec![(first_x, floor), (last_x, floor)], AXES);
        for Tick { at, text } in x.ticks(((width / 56) as usize).max(5).min(x.to as usize)) {
            let (place, _) = plane.translate(&(at, y.from));
            stroke(vec![(place, floor), (place, floor + tick)], AXES);
            labels.push(AxisLabel::new([place, floor + 2 * tick], text, true));
        }
        for (index, spans) in series.iter().enumerate() {
            let points = thin(spans, x.to / f64::from(width));
            stroke(points.iter().map(|point| plane.translate(point)).collect(), FIRST_SERIES + index);
        }
    }
    let mut paths = sketch.paths;
    let lines = paths.split_off(FIRST_SERIES);
    let [grid, axes] = [GRID, AXES].map(|path| std::mem::take(&mut paths[path]));
    let area = [left, top, left + width, top + height];
    (Backdrop { size, area, x, y, units: UNITS_PER_PIXEL, grid, axes, labels }, lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_spike_of_one_step() {
        let span = |step| {
            let value = if step == 777 { 50.0 } else { 1.0 };
            Span::point(f64::from(step), value)
        };
        let points = thin(&(0..2000).map(span).collect::<Vec<_>>(), 100.0);
        assert!(points.len() <= 40);
        assert!(points.contains(&(777.0, 50.0)));
    }
}
