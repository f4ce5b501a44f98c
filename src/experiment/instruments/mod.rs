//! Measuring a run where it stands. An instrument works on a copy of the weights, so it changes no run.

mod noise;
mod plane;
mod probe;
mod sharpness;
mod spectrum;
mod stability;

pub use plane::{LossPlane, Weights};
pub use spectrum::{LARGEST_SIDE, singular_values};

use super::network::NetworkRun;
use super::{Stepper, SurfaceRun};
use crate::device::Download;
use crate::error::Result;
use crate::input::{Field, Numbers};
use crate::optim::{Plan, Progress, Slot};
use crate::problem::{Network, Surface};
use crate::scene::RunSetup;
use noise::NoiseScale;
use sharpness::Sharpness;
use stability::Stability;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Sharpness,
    /// Of the Hessian as an adaptive rule rescales it. It is the one to hold against the limit.
    PreconditionedSharpness,
    SharpnessLimit,
    GradNorm,
    /// 1 if the next update clips its gradient, and otherwise 0.
    Clipped,
    NoiseScale,
}

impl Measure {
    pub fn read(field: &Field) -> Result<Self> {
        use Measure::*;
        let names = [
            "sharpness",
            "preconditioned_sharpness",
            "sharpness_limit",
            "grad_norm",
            "clipped",
            "noise_scale",
        ];
        Ok([Sharpness, PreconditionedSharpness, SharpnessLimit, GradNorm, Clipped, NoiseScale]
            [field.choice(&names)?])
    }
}

/// A measure that is being worked out.
pub enum Measurement {
    Done(f64),
    Sharpness(Box<Sharpness>),
    NoiseScale(Box<NoiseScale>),
}

impl Measurement {
    /// Makes about one pass through the model, and gives the result once there is one.
    pub fn work(&mut self) -> Option<f64> {
        match self {
            Self::Done(value) => Some(*value),
            Self::Sharpness(sharpness) => sharpness.work(),
            Self::NoiseScale(noise) => noise.work(),
        }
    }
}

/// Makes the measurement, once the device has settled.
pub type Pending = Box<dyn FnOnce() -> Result<Measurement>>;

fn known(value: f64) -> Pending {
    Box::new(move || Ok(Measurement::Done(value)))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; 4];
    let ((fours, rest), (other_fours, other_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    for (a, b) in fours.iter().zip(other_fours) {
        sums = std::array::from_fn(|at| sums[at] + a[at] * b[at]);
    }
    sums.into_iter().chain(rest.iter().zip(other_rest).map(|(a, b)| a * b)).sum()
}

fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// A tensor's plan for the update after `step`.
fn next_plan(setup: &RunSetup, tensor: usize, step: u32, progress: &Progress) -> Plan {
    let mut plan = setup.eras[setup.era_after(step)].plans[tensor].clone();
    plan.follow_schedule(f64::from(step) + 1.0, progress);
    plan
}

fn clipped(plan: &Plan, gradient: &[f64]) -> f64 {
    let (transforms, scale) = (&plan.transforms, plan.transforms.loss_scale.unwrap_or(1.0));
    let by_value =
        transforms.clip_value.is_some_and(|most| gradient.iter().any(|it| it.abs() / scale > most));
    f64::from(by_value || transforms.clip_norm.is_some_and(|most| norm(gradient) / scale > most))
}

impl SurfaceRun {
    /// `step` is the experiment's. A run that has diverged by then gives NaN.
    pub fn measure(&self, measure: Measure, step: u32) -> Pending {
        if self.divergence_by(step).is_some() {
            return known(f64::NAN);
        }
        let (surface, row) = (self.surface(), &self.now.row);
        let at =
            |program| surface.evaluate(program, self.rows.pair(row, Slot::PARAMETER), step, &mut Vec::new());
        let ([_, gradient @ ..], [xx, xy, yy]) = (at(&surface.slope), at(surface.hessian()));
        let plan = next_plan(&self.setup, 0, step, &self.now.progress);
        let stability = Stability::of(&plan, step);
        known(match measure {
            Measure::Sharpness => Surface::sharpness([xx, xy, yy]),
            Measure::PreconditionedSharpness => {
                let gains = |it: Stability| it.gains(2, &mut |slot| row[self.rows.of(slot)].to_vec());
                let [x, y] =
                    stability.map_or([1.0; 2], |it| <[f64; 2]>::try_from(gains(it)).unwrap_or([f64::NAN; 2]));
                Surface::sharpness([x * xx, (x * y).sqrt() * xy, y * yy])
            }
            Measure::SharpnessLimit => stability.map_or(f64::NAN, |it| it.limit),
            Measure::GradNorm => norm(&gradient),
            Measure::Clipped => {
                let noise = surface.noise_at(step + 1);
                clipped(&plan, &[gradient[0] + noise[0], gradient[1] + noise[1]])
            }
            Measure::NoiseScale => {
                surface.noise.as_ref().map_or(0.0, |noise| 2.0 * noise.variance() / dot(&gradient, &gradient))
            }
        })
    }
}

fn values(download: Download) -> Result<Vec<f64>> {
    download.take().map(Numbers::into_f64)
}

impl NetworkRun {
    /// A run that has diverged gives NaN.
    pub fn measure(&mut self, measure: Measure) -> Pending {
        if self.divergence_by(self.position).is_some() {
            return known(f64::NAN);
        }
        let (network, step, leading) = (self.network().clone(), self.step(), self.setup.leading);
        let plan_of =
            |tensor: usize| next_plan(&self.setup, tensor, step, &self.parameters()[tensor].progress);
        let stabilities = || -> Option<Vec<_>> {
            (0..self.parameters().len()).map(|tensor| Stability::of(&plan_of(tensor), step)).collect()
        };
        match measure {
            Measure::SharpnessLimit => known(stabilities().map_or(f64::NAN, |all| all[leading].limit)),
            Measure::GradNorm | Measure::Clipped => {
                let (plan, gradient) = (plan_of(leading), self.request_gradient());
                Box::new(move || {
                    let gradient = values(gradient)?;
                    let is_norm = measure == Measure::GradNorm;
                    Ok(Measurement::Done(if is_norm { norm(&gradient) } else { clipped(&plan, &gradient) }))
                })
            }
            Measure::NoiseScale => {
                let (weights, dtype) = (self.request_weights(), self.placement().dtype().working());
                Box::new(move || {
                    Ok(Measurement::NoiseScale(NoiseScale::new(network, &values(weights)?, dtype)?.into()))
                })
            }
            Measure::Sharpness | Measure::PreconditionedSharpness => {
                let stabilities = stabilities().filter(|_| measure != Measure::Sharpness).unwrap_or_default();
                let with_state = |(stability, parameter): (Stability, &crate::optim::Parameter)| {
                    let state = stability.slots().map(|slot| parameter[slot].download()).collect();
                    (stability, state)
                };
                let rules = stabilities.into_iter().zip(self.parameters()).map(with_state).collect();
                let weights = self.request_weights();
                Box::new(move || start_sharpness(network, weights, rules, leading))
            }
        }
    }
}

/// `rules` has each tensor's rule with the buffers that it asks for, or is empty for the plain Hessian.
fn start_sharpness(
    network: Rc<Network>,
    weights: Download,
    rules: Vec<(Stability, Vec<Download>)>,
    leading: usize,
) -> Result<Measurement> {
    let (limit, mut gains) = (rules.get(leading).map(|(it, _)| it.limit), Vec::new());
    for ((stability, state), spec) in rules.into_iter().zip(&network.model.parameters) {
        let mut state = state.into_iter().map(values).collect::<Result<Vec<_>>>()?.into_iter();
        // A group with a lower limit counts as sharper by as much.
        let factor =
            limit.filter(|limit| *limit != stability.limit).map_or(1.0, |limit| limit / stability.limit);
        let own = stability.gains(spec.len(), &mut |_| state.next().unwrap_or_default());
        gains.extend(own.into_iter().map(|gain| factor * gain));
    }
    if gains.iter().any(|gain| !gain.is_finite()) {
        return Ok(Measurement::Done(f64::NAN));
    }
    Ok(Measurement::Sharpness(Sharpness::new(network, values(weights)?, gains)?.into()))
}
