//! One run made many times over, with one or two of its numbers varied.
//!
//! A sweep is computed in tiles, which any number of Workers can share out. A tile is cut into
//! patches, whose cells can share one traced step.

mod alone;
#[cfg(target_arch = "wasm32")]
mod cpu;
mod gpu;
#[cfg(target_arch = "wasm32")]
mod interpreter;
mod lanes;
#[cfg(target_arch = "wasm32")]
mod loops;
mod minima;
#[cfg(target_arch = "wasm32")]
mod routine;
mod stability;
mod state;
mod table;
mod tile;
mod variants;

pub use minima::Minimum;
pub use stability::Boundary;
pub use tile::Tile;

use crate::device::{Gpu, Settings};
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;
use crate::problem::{Network, Surface};
use crate::scene::{Problem, Scene, SweepRequest};
use minima::Minima;
use std::rc::Rc;
use variants::{Variants, Varied};

/// Where neither the request nor the scene says.
const STEPS: u32 = 200;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub loss: f64,
    /// For a network.
    pub test_loss: f64,
    /// On a surface: the step from which the loss stayed at the goal, and the minimum reached.
    pub steps: f32,
    pub minimum: i32,
}

impl Outcome {
    const DIVERGED: Self =
        Self { loss: f64::INFINITY, test_loss: f64::INFINITY, steps: f32::INFINITY, minimum: -1 };
}

/// How a run on a surface ended, if it did not diverge.
#[derive(Clone, Copy)]
struct Ending {
    at: [f64; 2],
    loss: f64,
    /// The step after the last at which the loss was above the goal.
    settled: u32,
}

/// A surface, and what counts as having arrived on it.
struct Ground {
    surface: Rc<Surface>,
    minima: Minima,
    /// The lowest minimum's loss, plus the tolerance. No loss reaches it if there is no minimum.
    goal: f32,
}

impl Ground {
    #[inline(always)]
    fn judge(&self, ending: Option<Ending>, steps: u32) -> Outcome {
        ending.map_or(Outcome::DIVERGED, |Ending { at, loss, settled }| Outcome {
            loss,
            test_loss: f64::NAN,
            steps: if settled <= steps { settled as f32 } else { f32::INFINITY },
            minimum: self.minima.reached(at).map_or(-1, |index| index as i32),
        })
    }
}

enum Subject {
    Surface(Rc<Ground>),
    Network(Rc<Network>),
}

/// Neighbouring columns, then rows: their places in the tile, and their values.
struct Patch {
    places: [Vec<usize>; 2],
    values: [Vec<f64>; 2],
}

impl Patch {
    /// With any padding.
    fn size(&self) -> [usize; 2] {
        [self.values[0].len(), self.values[1].len()]
    }

    fn cells(&self) -> usize {
        self.places[0].len() * self.places[1].len()
    }
}

enum Status {
    Going,
    Waiting(Gpu),
    /// Row by row.
    Done(Vec<Outcome>),
}

/// A way of computing a patch.
trait Job {
    /// Does a short piece of work, which stops soon after `deadline` if it has not by then.
    fn work(&mut self, sweep: &Sweep, deadline: f64) -> Result<Status>;
    fn share_done(&self, steps: u32) -> f64;
}

pub struct Sweep {
    /// Along x, then y. Without a y axis there is one row.
    pub values: [Vec<f64>; 2],
    pub steps: u32,
    /// The run's.
    pub settings: Settings,
    /// Whether cells are stepped together. Otherwise each is an ordinary run, which is far slower.
    pub in_lanes: bool,
    request: SweepRequest,
    variants: Variants,
    subject: Subject,
}

impl Sweep {
    /// Without a request, it takes the scene's own.
    pub fn read(field: &Field, request: &Field, outer: &Settings) -> Result<Self> {
        let scene = Scene::read(field, outer)?;
        let asked = if request.is_given() { request.clone() } else { field.get("sweep") };
        let request = SweepRequest::read(&asked)?;
        match scene.problem {
            Problem::Routing(_) => return Err(Code::WrongProblem.at("problem")),
            Problem::Network(_) if request.axes.len() > 1 => {
                return Err(asked.get("y").error(Code::OneAxisOnly));
            }
            _ if scene.runs.is_empty() => return Err(Code::Empty.at("runs")),
            _ => Range::closed(0.0, (scene.runs.len() - 1) as f64)
                .check(request.run as f64, &asked.get("run").path)?,
        };
        let setup = &scene.runs[request.run];
        let variants = Variants::new(
            &scene,
            &field.get("runs").items(limits::RUNS)?[request.run],
            setup,
            &request.axes,
        )?;
        variants.check_corners(&request.axes)?;
        let mut values = [vec![0.0], vec![0.0]];
        for ((values, axis), varied) in values.iter_mut().zip(&request.axes).zip(&variants.varied) {
            *values = axis.values().into_iter().map(|value| varied.rounded(value)).collect();
        }

        let (steps, settings) = (request.steps.or(scene.steps).unwrap_or(STEPS), setup.settings.clone());
        // A schedule that watches the loss gives each cell rates of its own, which no table can foresee.
        let first = &setup.eras[0].plans[0];
        let plain = settings.is_plain() && !first.watches_loss() && !first.update.needs_host();
        let subject = match scene.problem {
            Problem::Surface(surface) => {
                let swept =
                    variants.varied.iter().zip(&values).filter(|(it, _)| matches!(it, Varied::Start(_)));
                let starts = swept
                    .flat_map(|(_, values)| values.iter().copied())
                    .chain(setup.start.unwrap_or(surface.start));
                let minima = Minima::find(&surface, steps, starts.fold(0.0, |most, at| at.abs().max(most)));
                let goal =
                    minima.found.first().map_or(f32::MIN, |lowest| (lowest.loss + request.tolerance) as f32);
                Subject::Surface(Rc::new(Ground { surface: Rc::new(surface), minima, goal }))
            }
            Problem::Network(network) => Subject::Network(Rc::from(network)),
            Problem::Routing(_) => unreachable!("it was refused above"),
        };
        let has_lanes = cfg!(target_arch = "wasm32") || settings.wants_gpu();
        let in_lanes = plain && has_lanes && matches!(subject, Subject::Surface(_));
        Ok(Self { values, steps, settings, in_lanes, request, variants, subject })
    }

    pub fn has_y(&self) -> bool {
        self.request.axes.len() > 1
    }

    pub fn is_on_surface(&self) -> bool {
        matches!(self.subject, Subject::Surface(_))
    }

    /// On a surface: its minima, the lowest first, the loss that counts as converged, and the theory's boundary.
    pub fn landmarks(&self) -> Option<(&[Minimum], Option<f64>, Option<Boundary>)> {
        let Subject::Surface(ground) = &self.subject else { return None };
        let found = &ground.minima.found;
        Some((found, found.first().map(|_| ground.goal.into()), self.boundary(&ground.surface)))
    }
}
