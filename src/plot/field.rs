//! A surface sampled on a grid, as heights from 0 to 1 with their contour lines.

use super::axis::{Axis, Tick, label};
use crate::input::Numbers;
use crate::problem::{Surface, SurfaceInputs};

const BLOCK: usize = 64;
const CONTOURS: usize = 18;

pub struct FieldRequest {
    /// The span of x, then of y.
    pub window: [[f64; 2]; 2],
    /// Samples across and up, both ends included.
    pub grid: [usize; 2],
    pub step: u32,
}

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct ContourField {
    window: [[f64; 2]; 2],
    grid: [usize; 2],
    /// Row by row, from the lowest y. NaN where the loss has no value.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array"))]
    heights: Numbers,
    /// Column, row, column, row: the two ends of each piece of contour line.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array"))]
    contours: Numbers,
    /// How many contour lines divide the heights.
    levels: usize,
    /// The loss at some heights, for a colour bar.
    scale: Vec<Tick>,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
}

/// Height is `log(1 + (loss − floor) / knee)`, scaled to end at 1: linear at first, then logarithmic.
struct Relief {
    floor: f64,
    knee: f64,
    top: f64,
}

impl Relief {
    /// Bends as far as it takes to lift the median loss a little past half height.
    fn fitted(losses: &[f64]) -> Self {
        // Sorted by insertion: there are few, and the library's sort is large.
        let mut sample: Vec<f64> = Vec::new();
        for loss in losses.iter().step_by((losses.len() / 499) | 1).filter(|loss| loss.abs() < 1e300) {
            sample.insert(sample.partition_point(|other| other < loss), *loss);
        }
        let quantile = |share: f64| {
            sample.get((sample.len().saturating_sub(1) as f64 * share) as usize).copied().unwrap_or(0.0)
        };
        let (median, lowest) = (quantile(0.5), losses.iter().copied().fold(quantile(0.0), f64::min));
        // A pole would take the whole scale for itself.
        let floor =
            if median - lowest > 30.0 * (quantile(0.9) - quantile(0.05)) { quantile(0.01) } else { lowest };
        let spread = (quantile(0.995) - floor).max(1e-300);
        let with_knee = |knee| Self { floor, knee, top: libm::log1p(spread / knee) };
        let knees = (0..20).map(|halvings| with_knee(spread * 4.0 / f64::from(1 << halvings)));
        knees.into_iter().find(|relief| relief.height(median) >= 0.58).unwrap_or(with_knee(spread * 1e-5))
    }

    fn height(&self, loss: f64) -> f32 {
        (libm::log1p(((loss - self.floor) / self.knee).clamp(0.0, 1e300)) / self.top).min(1.0) as f32
    }

    fn loss(&self, height: f64) -> f64 {
        self.floor + self.knee * libm::expm1(height * self.top)
    }

    fn ticks(&self) -> Vec<Tick> {
        let resolution = self.loss(0.1) - self.floor;
        let tick = |at| {
            let loss = self.loss(at);
            Tick { at, text: if loss.abs() < resolution / 4.0 { "0".to_owned() } else { label(loss, 2) } }
        };
        [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0].map(tick).into()
    }
}

fn sample(surface: &Surface, FieldRequest { window, grid, step }: &FieldRequest) -> Vec<f64> {
    let along = |axis: usize, at: usize| {
        window[axis][0] + (window[axis][1] - window[axis][0]) * at as f64 / (grid[axis] - 1) as f64
    };
    let mut inputs: SurfaceInputs<[f64; BLOCK]> = surface.inputs([0.0; 2], *step).map(|input| [input; BLOCK]);
    let (mut losses, mut registers) = (vec![[0.0; BLOCK]; (grid[0] * grid[1]).div_ceil(BLOCK)], Vec::new());
    for (block, output) in losses.chunks_mut(1).enumerate() {
        inputs[0] = std::array::from_fn(|i| along(0, (block * BLOCK + i) % grid[0]));
        inputs[1] = std::array::from_fn(|i| along(1, (block * BLOCK + i) / grid[0]));
        surface.loss.run(&inputs, &mut registers, output);
    }
    losses.as_flattened()[..grid[0] * grid[1]].to_vec()
}

/// Marching squares: each level crosses an even number of a cell's edges, joined in pairs.
fn contours(heights: &[f32], columns: usize) -> Vec<f32> {
    const CORNERS: [[usize; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];
    let mut ends = Vec::new();
    for cell in (0..heights.len() - columns).filter(|cell| cell % columns < columns - 1) {
        // Levels lie half a gap in from both ends, where the heights are flat.
        let levels =
            CORNERS.map(|[across, up]| heights[cell + up * columns + across] * CONTOURS as f32 + 0.5);
        if levels.iter().any(|level| level.is_nan()) {
            continue;
        }
        let (low, high) = levels.iter().fold((usize::MAX, 0), |(low, high), level| {
            (low.min(*level as usize), high.max(*level as usize))
        });
        for level in (low + 1..=high).map(|level| level as f32) {
            for (a, b) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
                if (levels[a] < level) != (levels[b] < level) {
                    let share = (level - levels[a]) / (levels[b] - levels[a]);
                    let between = |axis: usize| {
                        CORNERS[a][axis] as f32 * (1.0 - share) + CORNERS[b][axis] as f32 * share
                    };
                    ends.extend([(cell % columns) as f32 + between(0), (cell / columns) as f32 + between(1)]);
                }
            }
        }
    }
    ends
}

impl ContourField {
    pub fn new(surface: &Surface, request: &FieldRequest) -> Self {
        Self::of_losses(&sample(surface, request), request.window, request.grid)
    }

    /// Row by row, from the lowest y.
    pub(super) fn of_losses(losses: &[f64], window: [[f64; 2]; 2], grid: [usize; 2]) -> Self {
        let relief = Relief::fitted(losses);
        let heights: Vec<_> =
            losses.iter().map(|loss| if loss.is_nan() { f32::NAN } else { relief.height(*loss) }).collect();
        let ticks = |axis: usize| {
            Axis::linear(window[axis][0], window[axis][1]).ticks((grid[axis] / 16).clamp(4, 12))
        };
        Self {
            window,
            grid,
            contours: Numbers::F32(contours(&heights, grid[0])),
            heights: Numbers::F32(heights),
            levels: CONTOURS,
            scale: relief.ticks(),
            x_ticks: ticks(0),
            y_ticks: ticks(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::contours;

    #[test]
    fn the_contours_of_a_cone_are_circles() {
        let radius = |x: f32, y: f32| (x - 50.0).hypot(y - 50.0);
        let heights: Vec<_> =
            (0..101 * 101).map(|i| radius((i % 101) as f32, (i / 101) as f32) / 72.0).collect();
        let ends = contours(&heights, 101);
        assert!(ends.len() > 1000 && ends.len().is_multiple_of(4));
        for end in ends.chunks(2) {
            // Eighteen levels over a radius of 72 lie at 2, 6, 10, …
            assert!((radius(end[0], end[1]) % 4.0 - 2.0).abs() < 0.07, "{end:?}");
        }
    }
}
