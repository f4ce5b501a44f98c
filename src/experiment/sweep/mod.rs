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
mod path;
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

use super::results::median;
use crate::device::{Gpu, Settings};
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::problem::Surface;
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

    /// The median of each figure over a cell's seeds. The minimum is that of the seed with the middle loss.
    fn median(mut seeds: Vec<Self>) -> Self {
        seeds.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let of = |figure: fn(&Self) -> f64| median(seeds.iter().map(figure).collect());
        Self {
            loss: of(|it| it.loss),
            test_loss: of(|it| it.test_loss),
            steps: of(|it| it.steps.into()) as f32,
            minimum: seeds[seeds.len() / 2].minimum,
        }
    }
}

/// How a run on a surface ended, if it did not diverge.
#[derive(Clone, Copy)]
struct Ending {
    at: [f64; 2],
    loss: f64,
    /// The step after the last at which the loss was above the goal.
    settled: f64,
}

/// A surface, and what counts as having arrived on it.
struct Ground {
    surface: Rc<Surface>,
    minima: Rc<Minima>,
    /// The furthest coordinate of any start, which the search for minima goes by.
    extent: f64,
    /// The lowest minimum's loss, plus the tolerance. No loss reaches it if there is no minimum.
    goal: f32,
}

impl Ground {
    fn new(surface: Rc<Surface>, extent: f64, steps: u32, tolerance: f64) -> Self {
        let minima = Rc::new(Minima::find(&surface, steps, extent));
        let goal = minima.found.first().map_or(f32::MIN, |lowest| (lowest.loss + tolerance) as f32);
        Self { surface, minima, extent, goal }
    }

    /// For a cell's own surface. Other dials give it a goal of its own, but the list of minima stays this one's.
    fn on(&self, surface: &Rc<Surface>, sweep: &Sweep) -> Rc<Self> {
        let goal = match surface.dials == self.surface.dials {
            true => self.goal,
            false => Self::new(surface.clone(), self.extent, sweep.steps, sweep.request.tolerance).goal,
        };
        Rc::new(Self { surface: surface.clone(), minima: self.minima.clone(), goal, ..*self })
    }

    #[inline(always)]
    fn judge(&self, ending: Option<Ending>, steps: u32) -> Outcome {
        let Some(Ending { at, loss, settled }) = ending else { return Outcome::DIVERGED };
        Outcome {
            loss,
            test_loss: f64::NAN,
            steps: if settled <= f64::from(steps) { settled as f32 } else { f32::INFINITY },
            minimum: self.minima.reached(at).map_or(-1, |index| index as i32),
        }
    }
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
    /// The most, if cells see equal examples.
    pub steps: u32,
    /// Each cell is the median of this many.
    pub seeds: u32,
    /// What a Worker needs while it computes the largest cell.
    pub bytes: f64,
    /// The run's.
    pub settings: Settings,
    /// Whether cells are stepped together. Otherwise each is an ordinary run, which is far slower.
    pub in_lanes: bool,
    request: SweepRequest,
    variants: Variants,
    /// None for a network.
    ground: Option<Rc<Ground>>,
}

impl Sweep {
    /// Without a request, it takes the scene's own.
    pub fn read(field: &Field, request: &Field, outer: &Settings) -> Result<Self> {
        let scene = Scene::read(field, outer)?;
        let asked = if request.is_given() { request.clone() } else { field.get("sweep") };
        let request = SweepRequest::read(&asked)?;
        match scene.problem {
            Problem::Routing(_) => return Err(Code::WrongProblem.at("problem")),
            Problem::Surface(_) if request.examples.is_some() => {
                return Err(asked.get("examples").error(Code::WrongProblem));
            }
            _ if scene.runs.is_empty() => return Err(Code::Empty.at("runs")),
            _ => Range::closed(0.0, (scene.runs.len() - 1) as f64)
                .check(request.run as f64, &asked.get("run").path)?,
        };
        let setup = &scene.runs[request.run];
        let variants = Variants::new(&scene, field, &request)?;
        let mut values = [vec![0.0], vec![0.0]];
        for ((values, axis), varied) in values.iter_mut().zip(&request.axes).zip(&variants.varied) {
            *values = axis.values().into_iter().map(|value| varied.rounded(value)).collect();
        }

        let [mut bytes, most_steps] = variants.check(&request.axes, &values)?;

        let steps =
            request.examples.map(|_| most_steps as u32).or(request.steps).or(scene.steps).unwrap_or(STEPS);
        let (settings, mut seeds) = (setup.settings.clone(), scene.seeds.unwrap_or(1));
        let ground = matches!(setup.problem, Problem::Surface(_)).then(|| {
            let swept = variants.varied.iter().zip(&values).filter(|(it, _)| matches!(it, Varied::Start(_)));
            let starts = swept
                .flat_map(|(_, values)| values.iter().copied())
                .chain(setup.start.unwrap_or(setup.surface().start));
            let extent = starts.fold(0.0, |most, at| at.abs().max(most));
            Rc::new(Ground::new(setup.surface().clone(), extent, steps, request.tolerance))
        });
        // A schedule that watches the loss gives each cell rates of its own, which no table can foresee.
        let first = &setup.eras[0].plans[0];
        let plain = settings.is_plain() && !first.watches_loss() && !first.update.needs_host();
        let has_lanes = cfg!(target_arch = "wasm32") || settings.wants_gpu();
        let in_lanes = plain && has_lanes && ground.is_some() && !variants.has_path();
        if in_lanes && setup.surface().noise.is_none() {
            // Nothing is random, so every seed would give the same.
            seeds = 1;
        }
        bytes += Tile::bytes_for_seeds(&values, seeds);
        Ok(Self { values, steps, seeds, bytes, settings, in_lanes, request, variants, ground })
    }

    pub fn has_y(&self) -> bool {
        self.request.axes.len() > 1
    }

    pub fn is_on_surface(&self) -> bool {
        self.ground.is_some()
    }

    /// On a surface: its minima, the lowest first, the loss that counts as converged, and the theory's boundary.
    pub fn landmarks(&self) -> Option<(&[Minimum], Option<f64>, Option<Boundary>)> {
        let ground = self.ground.as_ref()?;
        let found = &ground.minima.found;
        Some((found, found.first().map(|_| ground.goal.into()), self.boundary(&ground.surface)))
    }
}
