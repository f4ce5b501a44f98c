//! The plane that best holds some runs' paths through the weights, and the training loss on it (Li et al. 2018).
//! Its axes are the first two principal components of the points, and its origin is their mean.

use super::dot;
use super::probe::Probe;
use crate::error::Result;
use crate::lane::Dtype;
use crate::limits::Reservation;
use crate::nn::Pass;
use crate::problem::Network;
use nalgebra::{DMatrix, SymmetricEigen};
use std::rc::Rc;

/// One point of a run's path: its weights end to end, and then any routers' biases.
pub struct Weights {
    network: Rc<Network>,
    values: Vec<f32>,
    _memory: Reservation,
}

impl Weights {
    pub fn new(network: Rc<Network>, values: &[f64]) -> Result<Self> {
        let memory = Reservation::new(4.0 * values.len() as f64, "runs")?;
        Ok(Self { network, values: values.iter().map(|value| *value as f32).collect(), _memory: memory })
    }
}

pub struct LossPlane {
    probe: Probe,
    origin: Vec<f64>,
    /// Each has length 1, or is zero if the points do not spread that way.
    axes: [Vec<f64>; 2],
    /// Where each point falls on it.
    pub places: Vec<[f64; 2]>,
    /// Its share of the points' squared distances from their mean.
    pub captured: f64,
}

/// The weights that are centred at once, few enough for the points' stretches to stay in the cache.
const STRETCH: usize = 512;

/// The products of every two points, once `origin` is taken from them. Only the lower triangle is filled.
fn gram(points: &[Rc<Weights>], origin: &[f64]) -> DMatrix<f64> {
    let (mut gram, mut centred) = (DMatrix::zeros(points.len(), points.len()), Vec::new());
    for (index, means) in origin.chunks(STRETCH).enumerate() {
        centred.clear();
        for point in points {
            centred.extend(
                point.values[index * STRETCH..].iter().zip(means).map(|(it, mean)| f64::from(*it) - mean),
            );
        }
        for (row, one) in centred.chunks(means.len()).enumerate() {
            for (column, other) in centred.chunks(means.len()).enumerate().take(row + 1) {
                gram[(row, column)] += dot(one, other);
            }
        }
    }
    gram
}

impl LossPlane {
    /// The points are all of one problem. The first falls to the upper left of the origin.
    pub fn fit(points: &[Rc<Weights>]) -> Result<Self> {
        let (network, count) = (points[0].network.clone(), points.len());
        let size = network.model.size();
        let combined = |share: &dyn Fn(usize) -> f64| {
            let mut sum = vec![0.0; points[0].values.len()];
            for (index, point) in points.iter().enumerate() {
                let share = share(index);
                sum.iter_mut().zip(&point.values).for_each(|(sum, value)| *sum += share * f64::from(*value));
            }
            sum
        };
        let origin = combined(&|_| 1.0 / count as f64);
        let gram = gram(points, &origin[..size]);
        let total = gram.trace();
        let found = SymmetricEigen::try_new(gram, f64::EPSILON, 30 * count);
        let (mut places, mut axes, mut held) =
            (vec![[0.0; 2]; count], [vec![0.0; size], vec![0.0; size]], 0.0);
        if let Some(SymmetricEigen { mut eigenvalues, eigenvectors }) = found {
            for (axis, side) in [-1.0, 1.0].into_iter().enumerate() {
                let (top, spread) = eigenvalues.argmax();
                if spread <= 1e-12 * total {
                    break;
                }
                let (shares, length) = (eigenvectors.column(top), spread.sqrt());
                let (sign, mean) = (side * shares[0].signum(), shares.mean());
                places
                    .iter_mut()
                    .zip(shares.iter())
                    .for_each(|(place, share)| place[axis] = sign * length * share);
                axes[axis] = combined(&|index| sign * (shares[index] - mean) / length);
                axes[axis].truncate(size);
                (held, eigenvalues[top]) = (held + spread, 0.0);
            }
        }
        let mut probe = Probe::on_sample(network, (Dtype::F32, 4), |network, rows, backend| {
            Pass::new(&network.model, network.loss, rows, false, backend)
        })?;
        probe.load_weights(&origin);
        Ok(Self { probe, origin, axes, places, captured: if total > 0.0 { held / total } else { 1.0 } })
    }

    /// How many training rows the loss is over.
    pub fn rows(&self) -> usize {
        self.probe.rows()
    }

    pub fn loss(&mut self, [x, y]: [f64; 2]) -> f64 {
        let along = self.origin.iter().zip(&self.axes[0]).zip(&self.axes[1]);
        self.probe.load_weights(
            &along.map(|((origin, right), up)| origin + x * right + y * up).collect::<Vec<_>>(),
        );
        self.probe.loss()
    }
}
