//! Seeded sets. The 2-D ones lie within about ±2 as drawn, so none is rescaled.

use super::scale::standardise_target;
use super::split::Partition;
use super::{Dataset, DatasetSpec, Task};
use crate::input::Options;
use crate::problem::random::{Purpose, normal, uniform};
use std::f64::consts::{PI, TAU};

pub const COMMON_FEATURES: usize = 120;
pub const RARE_FEATURES: usize = 200;
/// With no misleading rows the classes would be separable, and SGD would win at an enormous rate.
const MISLEADING_SHARE: f64 = 0.02;

/// Writes an example's features, which start as zeros, and gives its target.
pub type Draw = fn(&Example, &mut [f64]) -> f64;

pub struct Example<'a> {
    seed: u32,
    row: u32,
    /// Classes take turns, so they are of equal size.
    class: usize,
    options: &'a Options,
}

impl Example<'_> {
    fn uniform(&self, index: usize) -> f64 {
        uniform(self.seed, Purpose::DataPoint, self.row, index as u32)
    }

    fn noise(&self, index: u32) -> f64 {
        self.options.number("noise") * normal(self.seed, Purpose::DataNoise, self.row, index)
    }

    fn sign(&self) -> f64 {
        if self.class == 0 { 1.0 } else { -1.0 }
    }

    fn scatter_around(&self, [x, y]: [f64; 2], features: &mut [f64]) -> f64 {
        features.copy_from_slice(&[x + self.noise(0), y + self.noise(1)]);
        self.class as f64
    }
}

fn polar(radius: f64, angle: f64) -> [f64; 2] {
    [radius * libm::cos(angle), radius * libm::sin(angle)]
}

pub fn spirals(example: &Example, features: &mut [f64]) -> f64 {
    // The root spreads points evenly along the arm, which lengthens outwards.
    let along = example.uniform(0).sqrt();
    let angle = TAU * example.options.number("turns") * along;
    example.scatter_around(polar(2.0 * along * example.sign(), angle), features)
}

pub fn moons(example: &Example, features: &mut [f64]) -> f64 {
    let [x, y] = polar(1.2, PI * example.uniform(0));
    example.scatter_around([x - 0.6, y - 0.3].map(|side| side * example.sign()), features)
}

pub fn circles(example: &Example, features: &mut [f64]) -> f64 {
    example.scatter_around(polar([1.6, 0.7][example.class], TAU * example.uniform(0)), features)
}

pub fn xor(example: &Example, features: &mut [f64]) -> f64 {
    let [x, y] = [0, 1].map(|axis| 0.1 + 1.7 * example.uniform(axis));
    let side = if example.uniform(2) < 0.5 { 1.0 } else { -1.0 };
    example.scatter_around([x * side, y * side * example.sign()], features)
}

pub fn clusters(example: &Example, features: &mut [f64]) -> f64 {
    example.scatter_around(polar(1.3, 0.4 + TAU * example.class as f64 / 4.0), features)
}

pub fn regression(example: &Example, features: &mut [f64]) -> f64 {
    let [x, y] = [0, 1].map(|axis| 4.0 * example.uniform(axis) - 2.0);
    features.copy_from_slice(&[x, y]);
    libm::sin(2.0 * x) * libm::cos(1.5 * y) + 0.4 * x - 0.3 * y + example.noise(0)
}

/// The common features cap SGD's rate, at which the one rare feature of each row learns slowly.
pub fn rare_features(example: &Example, features: &mut [f64]) -> f64 {
    let (common, rare) = features.split_at_mut(COMMON_FEATURES);
    for (index, feature) in common.iter_mut().enumerate() {
        *feature = f64::from(example.uniform(index) < 0.5);
    }
    let per_class = RARE_FEATURES / 2;
    let suggested = example.class ^ usize::from(example.uniform(COMMON_FEATURES + 1) < MISLEADING_SHARE);
    rare[suggested * per_class + (example.uniform(COMMON_FEATURES) * per_class as f64) as usize] = 1.0;
    example.class as f64
}

fn feature_name(features: usize, index: usize) -> String {
    match index.checked_sub(COMMON_FEATURES) {
        _ if features == 2 => format!("x{}", index + 1),
        None => format!("common {}", index + 1),
        Some(rare) => format!("rare {}", rare + 1),
    }
}

pub fn build(spec: &DatasetSpec, draw: Draw, options: &Options, seed: u32) -> Dataset {
    let DatasetSpec { features, classes, .. } = *spec;
    let mut x = vec![0.0; options.number("points") as usize * features];
    let example = |row: usize| Example { seed, row: row as u32, class: row % classes.max(1), options };
    let mut y: Vec<_> = x.chunks_mut(features).enumerate().map(|(row, x)| draw(&example(row), x)).collect();

    let task = if classes == 0 { Task::Regress } else { Task::numbered(classes) };
    let partition = Partition::new(&y, &task, seed);
    let mut notes = vec![partition.note()];
    if task == Task::Regress {
        y = standardise_target("height", &y, &partition.train, &mut notes);
    }
    let [train, test] = partition.splits(features, &y, &|row, into| {
        into.copy_from_slice(&x[row * features..][..features]);
    });
    let feature_names = (0..features).map(|index| feature_name(features, index)).collect();
    Dataset { features, feature_names, task, image: None, train, test, notes }
}
