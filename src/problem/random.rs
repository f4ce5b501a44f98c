//! Random numbers as a fixed function of (seed, purpose, step, index), so that replaying needs no
//! generator state. Only 32-bit arithmetic is used, which a shader can repeat.

use crate::lane::hash_onto;

#[derive(Clone, Copy)]
pub enum Purpose {
    GradientNoise = 1,
    SpikeTiming = 2,
    Weights = 3,
    BatchOrder = 4,
    RouterNoise = 5,
    SampledLabels = 6,
    TextShift = 7,
    SampledTokens = 8,
    Lanczos = 15,
    DataPoint = 16,
    DataNoise = 17,
    DataSplit = 18,
    ScoredRows = 19,
}

/// Strictly between 0 and 1.
pub fn uniform(seed: u32, purpose: Purpose, step: u32, index: u32) -> f64 {
    let bits = [seed, purpose as u32, step, index].into_iter().fold(0, hash_onto);
    (f64::from(bits) + 0.5) / 4_294_967_296.0
}

/// Added to logits, it makes the largest a draw from their softmax.
pub fn gumbel(seed: u32, purpose: Purpose, step: u32, index: u32) -> f64 {
    -libm::log(-libm::log(uniform(seed, purpose, step, index)))
}

/// Standard normal, by Box and Muller's method.
pub fn normal(seed: u32, purpose: Purpose, step: u32, index: u32) -> f64 {
    let [radius, turn] = [0, 1].map(|half| uniform(seed, purpose, step, 2 * index + half));
    (-2.0 * libm::log(radius)).sqrt() * libm::cos(std::f64::consts::TAU * turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normals_have_the_right_moments_and_no_link_between_keys() {
        let draw = |seed, step, index| normal(seed, Purpose::GradientNoise, step, index);
        let mean = |term: &dyn Fn(u32) -> f64| (0..100_000).map(term).sum::<f64>() / 1e5;
        assert!(mean(&|step| draw(0, step, 0)).abs() < 0.015);
        assert!((mean(&|step| draw(0, step, 0).powi(2)) - 1.0).abs() < 0.02);
        assert!((mean(&|step| draw(0, step, 0).powi(4)) - 3.0).abs() < 0.15);
        assert!(mean(&|step| draw(0, step, 0) * draw(0, step, 1)).abs() < 0.015);
        assert!(mean(&|step| draw(0, step, 0) * draw(0, step + 1, 0)).abs() < 0.015);
        assert!(mean(&|step| draw(0, step, 0) * draw(1, step, 0)).abs() < 0.015);
    }
}
