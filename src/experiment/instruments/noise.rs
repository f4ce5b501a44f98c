//! The gradient noise scale (McCandlish et al. 2018): the summed variance of one example's gradient, over the
//! squared norm of the whole training set's. A batch of that size has as much noise as signal.

use super::dot;
use super::probe::{Probe, sample};
use crate::error::Result;
use crate::lane::Dtype;
use crate::nn::Pass;
use crate::problem::Network;
use std::rc::Rc;

/// The multiplications in the forward passes of a sample, which has no fewer than so many rows.
const WORK: f64 = 4e8;
const FEWEST_ROWS: usize = 64;

pub struct NoiseScale {
    probe: Probe,
    rows: Vec<usize>,
    done: usize,
    /// The latest example's gradient, the sum of them all, and the sum of their squared norms.
    gradient: Vec<f64>,
    sum: Vec<f64>,
    squares: f64,
}

impl NoiseScale {
    pub fn new(network: Rc<Network>, weights: &[f64], dtype: Dtype) -> Result<Self> {
        let size = network.model.size();
        // Adding up a gradient costs about as much as four multiplications for each weight.
        let rows = sample(&network, WORK, network.model.work() + 4.0 * size as f64, FEWEST_ROWS);
        let mut probe = Probe::new(network, (1, dtype, 2), |network, _, backend| {
            Pass::for_example(&network.model, network.loss, backend)
        })?;
        probe.load_weights(weights);
        Ok(Self { probe, rows, done: 0, gradient: vec![0.0; size], sum: vec![0.0; size], squares: 0.0 })
    }

    /// Takes one more example, and gives the scale after the last. It is infinite if noise hides the whole gradient.
    pub fn work(&mut self) -> Option<f64> {
        if let Some(row) = self.rows.get(self.done) {
            self.probe.load_rows(&[*row]);
            self.probe.gradient(&mut self.gradient);
            self.sum.iter_mut().zip(&self.gradient).for_each(|(sum, value)| *sum += value);
            self.squares += dot(&self.gradient, &self.gradient);
            self.done += 1;
            return None;
        }
        let (taken, all) = (self.done as f64, self.probe.network.data.train.rows as f64);
        let of_mean = dot(&self.sum, &self.sum) / (taken * taken);
        // Both are unbiased for a sample drawn without replacement, and exact if it is the whole set.
        let spread = (self.squares - taken * of_mean).max(0.0) / (taken - 1.0).max(1.0);
        let (noise, signal) = (spread * (all - 1.0) / all, of_mean - spread * (1.0 / taken - 1.0 / all));
        Some(if noise == 0.0 { 0.0 } else { noise / signal.max(0.0) })
    }
}
