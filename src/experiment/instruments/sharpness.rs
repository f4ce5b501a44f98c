//! The largest eigenvalue of the training loss's Hessian, by Lanczos's method. Operators have no second
//! derivatives, so a Hessian-vector product is a difference of two gradients in f64.

use super::probe::Probe;
use super::{dot, norm};
use crate::error::Result;
use crate::lane::Dtype;
use crate::nn::{Pass, Transformer};
use crate::problem::{Network, Purpose, uniform};
use nalgebra::{DMatrix, SymmetricEigen};
use std::rc::Rc;

/// The distance between the two gradients, for weights of size 1. Rounding and curvature then each cost about 1e-7.
const DISTANCE: f64 = 2e-8;
/// A unit with no input and no bias sits on its ReLU's kink. Weights of zero are moved this many distances down,
/// to the side whose slope PyTorch takes.
const OFF_THE_KINK: f64 = 4.0;
/// A product that is this far from symmetric has crossed a kink.
const ASYMMETRY: f64 = 1e-4;
/// It stops once the residual is this share of the eigenvalue, whose own error is then about the square of that.
const TOLERANCE: f64 = 2e-3;
const MOST_PRODUCTS: usize = 80;

pub struct Sharpness {
    probe: Probe,
    weights: Vec<f64>,
    gradient: Vec<f64>,
    distance: f64,
    /// The matrix is `S H S`, with these on the diagonal of `S`.
    scales: Vec<f64>,
    /// The last two Lanczos vectors, and the tridiagonal matrix so far.
    previous: Vec<f64>,
    current: Vec<f64>,
    diagonal: Vec<f64>,
    beside: Vec<f64>,
}

impl Sharpness {
    /// `weights` is as [`Probe::load_weights`] takes it. With `gains`, the Hessian's rows are multiplied by those.
    pub fn new(network: Rc<Network>, mut weights: Vec<f64>, gains: Vec<f64>) -> Result<Self> {
        let (size, seed) = (network.model.size(), network.seed);
        let padding = network.model.transformer().and_then(Transformer::padding_row).unwrap_or_default();
        let mut probe = Probe::on_sample(network, (Dtype::F64, 8), |network, rows, backend| {
            Pass::new(&network.model, network.loss, rows, true, backend)
        })?;
        let distance = DISTANCE * (norm(&weights[..size]) / (size as f64).sqrt()).max(1.0);
        weights[..size].iter_mut().filter(|it| **it == 0.0).for_each(|it| *it = -OFF_THE_KINK * distance);
        probe.load_weights(&weights);
        weights.truncate(size);
        let mut gradient = vec![0.0; size];
        probe.gradient(&mut gradient);
        let mut scales =
            if gains.is_empty() { vec![1.0; size] } else { gains.into_iter().map(f64::sqrt).collect() };
        // A padding token's row is given no gradient, so moving it would make the matrix lopsided.
        scales[padding].fill(0.0);
        let mut current: Vec<_> =
            (0..size as u32).map(|at| uniform(seed, Purpose::Lanczos, 0, at) - 0.5).collect();
        let length = norm(&current);
        current.iter_mut().for_each(|it| *it /= length);
        let (previous, diagonal, beside) = (vec![0.0; size], Vec::new(), Vec::new());
        Ok(Self { probe, weights, gradient, distance, scales, previous, current, diagonal, beside })
    }

    /// The matrix times `current`, from the gradient on one `side` of the weights.
    fn product(&mut self, side: f64) -> Vec<f64> {
        let mut values: Vec<_> =
            self.current.iter().zip(&self.scales).map(|(it, scale)| it * scale).collect();
        let stride = side * self.distance / norm(&values).max(f64::MIN_POSITIVE);
        values.iter_mut().zip(&self.weights).for_each(|(it, weight)| *it = weight + stride * *it);
        self.probe.load_weights(&values);
        self.probe.gradient(&mut values);
        for ((it, here), scale) in values.iter_mut().zip(&self.gradient).zip(&self.scales) {
            *it = (*it - here) / stride * scale;
        }
        values
    }

    /// A kink, such as a change of expert, lies on one side only, and adds a huge term to the product from there.
    fn smooth_product(&mut self) -> Vec<f64> {
        let (first, expected) = (self.product(1.0), self.beside.last().copied());
        let error = |own: &Self, values: &[f64]| match expected {
            Some(expected) => (dot(values, &own.previous) - expected).abs(),
            None => norm(values),
        };
        if expected.is_some_and(|it| error(self, &first) <= ASYMMETRY * it) {
            return first;
        }
        let second = self.product(-1.0);
        if error(self, &second) < error(self, &first) { second } else { first }
    }

    /// One round. Gives the eigenvalue once it has settled.
    pub fn work(&mut self) -> Option<f64> {
        let mut next = self.smooth_product();
        let (along, back) = (dot(&next, &self.current), self.beside.last().copied().unwrap_or(0.0));
        for ((it, current), previous) in next.iter_mut().zip(&self.current).zip(&self.previous) {
            *it -= along * current + back * previous;
        }
        let length = norm(&next);
        self.diagonal.push(along);
        let side = self.diagonal.len();
        let matrix = DMatrix::from_fn(side, side, |row, column| match row.abs_diff(column) {
            0 => self.diagonal[row],
            1 => self.beside[row.min(column)],
            _ => 0.0,
        });
        let found = Some(matrix).filter(|_| length.is_finite());
        let Some(SymmetricEigen { eigenvalues, eigenvectors }) =
            found.and_then(|matrix| SymmetricEigen::try_new(matrix, f64::EPSILON, 30 * side))
        else {
            return Some(f64::NAN);
        };
        let (top, largest) = eigenvalues.argmax();
        let residual = length * eigenvectors[(side - 1, top)].abs();
        // The second term lets it stop where the largest eigenvalue is about zero.
        let scale = largest.abs().max(TOLERANCE * eigenvalues.amax());
        if residual <= TOLERANCE * scale || side == MOST_PRODUCTS {
            return Some(largest);
        }
        next.iter_mut().for_each(|it| *it /= length);
        self.beside.push(length);
        self.previous = std::mem::replace(&mut self.current, next);
        None
    }
}
