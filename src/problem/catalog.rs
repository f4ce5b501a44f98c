//! The built-in surfaces. Each is a formula, so one text gives its values, derivatives and shader.

use crate::input::{OptionSpec, Range};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SurfaceSpec {
    pub name: &'static str,
    label: &'static str,
    summary: &'static str,
    pub formula: &'static str,
    /// At most two dials, which the formula uses by name.
    pub options: &'static [OptionSpec],
    pub start: [f64; 2],
    /// The part worth showing: the span of x, then of y.
    window: [[f64; 2]; 2],
    /// The global minima.
    minima: &'static [[f64; 2]],
    /// A learning rate that suits rules which multiply the gradient by it.
    gradient_lr: f64,
    /// One that suits rules for which it is the length of a step.
    length_lr: f64,
}

const PLAIN: SurfaceSpec = SurfaceSpec {
    name: "",
    label: "",
    summary: "",
    formula: "",
    options: &[],
    start: [0.0; 2],
    window: [[-5.0, 5.0]; 2],
    minima: &[[0.0, 0.0]],
    gradient_lr: 0.01,
    length_lr: 0.1,
};

#[cfg(feature = "full")]
pub static SURFACES: &[SurfaceSpec] = TABLE;

/// Without what only the catalog shows.
#[cfg(not(feature = "full"))]
pub static SURFACES: &[SurfaceSpec] = &{
    let (mut all, mut at) = ([PLAIN; TABLE.len()], 0);
    while at < all.len() {
        let SurfaceSpec { name, formula, options, start, .. } = TABLE[at];
        all[at] = SurfaceSpec { name, formula, options, start, ..PLAIN };
        at += 1;
    }
    all
};

const TABLE: &[SurfaceSpec] = &[
    SurfaceSpec {
        name: "valley",
        label: "Valley",
        summary: "Steep sides and a gentle floor, which is lowest in the middle.",
        formula: "x² + 10y²",
        start: [-4.0, 1.6],
        window: [[-5.0, 2.0], [-2.0, 2.2]],
        ..PLAIN
    },
    SurfaceSpec {
        name: "quadratic",
        label: "Quadratic bowl",
        summary: "A bowl that is steep one way and gentle the other. Rotate it, and per-axis scaling stops helping.",
        formula: "((x cos(rotation π/180) + y sin(rotation π/180))² + condition (y cos(rotation π/180) − x sin(rotation π/180))²) / 2",
        options: &[
            OptionSpec::number(
                "condition",
                &["κ"],
                "How narrow the bowl is: its largest curvature ÷ its smallest.",
            )
            .default(&[20.0])
            .within(Range::at_least(1.0))
            .log(1.0, 1000.0),
            OptionSpec::number("rotation", &["φ"], "The valley's angle to the x axis, in degrees.")
                .default(&[20.0])
                .within(Range::ANY)
                .linear(-90.0, 90.0),
        ],
        start: [-4.0, 1.0],
        window: [[-5.0, 4.0], [-3.0, 3.0]],
        ..PLAIN
    },
    SurfaceSpec {
        name: "rosenbrock",
        label: "Rosenbrock",
        summary: "A narrow, curved valley: easy to find, slow to follow.",
        formula: "(1 − x)² + 100(y − x²)²",
        start: [-1.2, 1.0],
        window: [[-2.0, 2.0], [-0.6, 1.9]],
        minima: &[[1.0, 1.0]],
        gradient_lr: 0.001,
        ..PLAIN
    },
    SurfaceSpec {
        name: "beale",
        label: "Beale",
        summary: "Steep walls around flat valleys, only one of which leads to the minimum.",
        formula: "(1.5 − x + xy)² + (2.25 − x + xy²)² + (2.625 − x + xy³)²",
        start: [1.0, 1.5],
        window: [[-1.5, 4.2], [-1.6, 2.1]],
        minima: &[[3.0, 0.5]],
        gradient_lr: 0.003,
        ..PLAIN
    },
    SurfaceSpec {
        name: "himmelblau",
        label: "Himmelblau",
        summary: "Four equally good minima. Which one is reached depends on the optimizer.",
        formula: "(x² + y − 11)² + (x + y² − 7)²",
        start: [-0.3, -4.2],
        minima: &[[3.0, 2.0], [-2.805118, 3.131312], [-3.779310, -3.283186], [3.584428, -1.848126]],
        gradient_lr: 0.002,
        ..PLAIN
    },
    SurfaceSpec {
        name: "rastrigin",
        label: "Rastrigin",
        summary: "A bowl covered in dimples, each of them a trap.",
        formula: "20 + x² − 10cos(2πx) + y² − 10cos(2πy)",
        start: [-3.45, 2.45],
        window: [[-4.5, 4.5], [-3.2, 3.2]],
        gradient_lr: 0.004,
        length_lr: 0.3,
        ..PLAIN
    },
    SurfaceSpec {
        name: "ackley",
        label: "Ackley",
        summary: "A rippled plain around one sharp funnel.",
        formula: "20 + e − 20exp(−0.2sqrt((x² + y²)/2)) − exp((cos(2πx) + cos(2πy))/2)",
        start: [-3.4, 2.4],
        window: [[-4.5, 4.5], [-3.2, 3.2]],
        gradient_lr: 0.03,
        length_lr: 0.3,
        ..PLAIN
    },
    SurfaceSpec {
        name: "saddle",
        label: "Saddle",
        summary: "The gradient nearly vanishes at the saddle point. Adaptive methods escape first.",
        formula: "x²/2 + (y² − 4)²/16",
        start: [-3.5, 0.001],
        window: [[-4.5, 4.0], [-3.0, 3.0]],
        minima: &[[0.0, 2.0], [0.0, -2.0]],
        gradient_lr: 0.03,
        ..PLAIN
    },
    SurfaceSpec {
        name: "monkey_saddle",
        label: "Monkey saddle",
        summary: "Three ways down and no bottom, with neither slope nor curvature in the middle.",
        formula: "x³ − 3xy²",
        start: [1.5, 0.0001],
        window: [[-2.5, 2.5], [-2.0, 2.0]],
        minima: &[],
        gradient_lr: 0.005,
        length_lr: 0.02,
        ..PLAIN
    },
    SurfaceSpec {
        name: "plateau",
        label: "Plateau",
        summary: "Almost flat until the edge of the pit, so steps that follow the gradient's size barely move.",
        formula: "1 − exp(−(x² + 2y²)/3)",
        start: [-3.2, 1.5],
        window: [[-4.5, 4.0], [-3.0, 3.0]],
        gradient_lr: 0.3,
        ..PLAIN
    },
    SurfaceSpec {
        name: "crease",
        label: "Crease",
        summary: "Not smooth: the gradient never shrinks, so a constant rate never settles.",
        formula: "|x + y| + 3|x − 2y|",
        start: [-4.0, 1.0],
        window: [[-5.0, 4.0], [-3.0, 3.0]],
        ..PLAIN
    },
    SurfaceSpec {
        name: "booth",
        label: "Booth",
        summary: "A tilted bowl: the squared error of two linear equations.",
        formula: "(x + 2y − 7)² + (2x + y − 5)²",
        start: [-7.0, 1.0],
        window: [[-9.0, 8.0], [-3.0, 9.0]],
        minima: &[[1.0, 3.0]],
        length_lr: 0.3,
        ..PLAIN
    },
    SurfaceSpec {
        name: "three_hump_camel",
        label: "Three-hump camel",
        summary: "The best of three basins lies between the other two.",
        formula: "2x² − 1.05x⁴ + x⁶/6 + xy + y²",
        start: [-2.2, -1.2],
        window: [[-2.6, 2.6], [-1.9, 1.9]],
        ..PLAIN
    },
    SurfaceSpec {
        name: "styblinski_tang",
        label: "Styblinski–Tang",
        summary: "Four basins of different depths, with a loss that goes below zero.",
        formula: "(x⁴ − 16x² + 5x + y⁴ − 16y² + 5y)/2",
        start: [4.6, 0.1],
        minima: &[[-2.903534, -2.903534]],
        gradient_lr: 0.005,
        ..PLAIN
    },
    SurfaceSpec {
        name: "sharp_and_flat",
        label: "Sharp and flat",
        summary: "A narrow pit on the way to a wide basin. Large or noisy steps pass it by.",
        formula: "1 + ((x − 2)² + 2y²)/10 − exp(−((x − 2)² + y²)/3) − 1.5exp(−6((x + 1.5)² + (y − 0.3)²))",
        start: [-4.0, 1.0],
        window: [[-5.0, 4.5], [-3.0, 3.0]],
        minima: &[[2.0, 0.0]],
        gradient_lr: 0.08,
        ..PLAIN
    },
    SurfaceSpec {
        name: "edge_of_stability",
        label: "Edge of stability",
        summary: "Plain descent bounces down the valley until its sharpness is just under 2/lr.",
        formula: "sqrt(1 + (xy)²)",
        start: [0.5, 3.5],
        window: [[-1.5, 1.5], [1.9, 3.9]],
        minima: &[],
        gradient_lr: 0.2,
        ..PLAIN
    },
    SurfaceSpec {
        name: "moving_target",
        label: "Moving target",
        summary: "The minimum moves in a circle, so optimizers with a long memory lag behind.",
        formula: "(x − 2cos(t/40))² + (y − 2sin(t/40))²",
        start: [-3.5, -2.0],
        window: [[-4.5, 4.5], [-3.0, 3.0]],
        minima: &[],
        ..PLAIN
    },
];

#[cfg(test)]
mod tests {
    use super::SURFACES;
    use crate::input::Field;
    use crate::problem::Surface;

    #[test]
    fn no_point_in_the_window_is_lower_than_a_listed_minimum() {
        for spec in SURFACES {
            let problem = serde_json::json!({ "name": spec.name }).into();
            let surface = Surface::read(&Field::new(&problem, ""), 0).unwrap();
            let loss = |at| surface.evaluate(&surface.loss, at, 0, &mut Vec::new())[0];
            let along = |[from, to]: [f64; 2], i: usize| from + (to - from) * i as f64 / 100.0;
            let grid = (0..101 * 101)
                .map(|i| loss([along(spec.window[0], i % 101), along(spec.window[1], i / 101)]));
            let lowest = grid.fold(f64::INFINITY, f64::min);
            for minimum in spec.minima {
                assert!(loss(*minimum) <= lowest + 1e-9, "{} at {minimum:?}", spec.name);
            }
        }
    }
}
