//! A scene being computed. The scene and a step number decide everything that it shows.

mod divergence;
mod history;
mod identity;
#[cfg(feature = "full")]
pub mod instruments;
#[cfg(feature = "full")]
pub mod network;
mod recovery;
mod report;
#[cfg(feature = "full")]
pub mod results;
pub mod retired;
#[cfg(feature = "full")]
mod seeds;
mod stepper;
mod surface;
#[cfg(feature = "full")]
pub mod sweep;

pub use history::{Channel, Span};
pub use identity::Identity;
pub use report::RunReport;
pub use stepper::Stepper;
pub use surface::SurfaceRun;

use crate::device::{Gpu, Placement, Settings};
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits::{self, Reservation};
use crate::problem::Surface;
#[cfg(feature = "full")]
use crate::routing;
use crate::scene::{Problem, RunSetup, Scene};
use retired::{Retired, RunKey};
use std::rc::Rc;

/// Steps on a surface are so cheap that fewer would not be worth a slice.
const SHORTEST_WALK: u32 = 256;
/// A shorter walk is quicker to repeat than to keep.
const SHORTEST_KEPT_WALK: u32 = 4096;
/// A rough cost, for weighing a retired walk against a network's training.
const MS_PER_WALKED_STEP: f64 = 2e-4;

/// A scene with all its seeds, ready to start. One whose seeds cannot fit the memory is refused before they are read.
pub fn read_scene(field: &Field, outer: &Settings) -> Result<Scene> {
    let scene = Scene::read(field, outer);
    #[cfg(feature = "full")]
    let scene = scene?.repeated(field, seeds::least_bytes);
    scene
}

pub enum Subject {
    Surface(Rc<Surface>),
    #[cfg(feature = "full")]
    Routing(Rc<routing::Request>, Placement),
    #[cfg(feature = "full")]
    Network(network::Training),
}

pub struct Experiment {
    pub subject: Subject,
    /// On a surface: the scene's runs, and then all of them again for each further seed. A network's are in its subject.
    walks: Vec<SurfaceRun>,
    #[cfg(feature = "full")]
    pub comparison: seeds::Comparison,
    pub step: u32,
    /// Where the scene stops, if it says.
    pub last_step: Option<u32>,
    /// Steps up to here have been computed, so they are quick to return to.
    frontier: u32,
    /// Set once the CPU has taken over from a lost GPU.
    pub recovery: Option<recovery::Recovery>,
    /// For each run of each seed, if a figure shows the experiment.
    keys: Vec<RunKey>,
    /// The step that a figure is heading for. Runs that are ahead on the way there wait for the others.
    pub destination: Option<u32>,
    _memory: Reservation,
}

impl Experiment {
    /// `gpu` is needed if the scene wants one.
    pub fn new(scene: Scene, gpu: Option<&Gpu>) -> Result<Self> {
        Self::start(scene, gpu, Vec::new())
    }

    /// For a figure: it keeps curves, and takes up those of the figure's retired runs that the scene has too.
    pub fn for_figure(
        figure: u32,
        scene: Scene,
        identities: Vec<Identity>,
        gpu: Option<&Gpu>,
    ) -> Result<Self> {
        let key = |(identity, setup): (_, &RunSetup)| {
            Ok(RunKey { figure, identity, placement: setup.settings.place(gpu)? })
        };
        // Every seed of a run has the same settings.
        let keys = identities.into_iter().zip(scene.runs.iter().cycle()).map(key).collect::<Result<_>>()?;
        Self::start(scene, gpu, keys)
    }

    fn start(scene: Scene, gpu: Option<&Gpu>, keys: Vec<RunKey>) -> Result<Self> {
        #[cfg(feature = "full")]
        let (comparison, scene) = seeds::Comparison::with_all_seeds(scene);
        let mut runs = Vec::new();
        let (subject, memory) = match scene.problem {
            #[cfg(feature = "full")]
            Problem::Routing(request) => {
                let values = request.x.len() + request.rows * request.width + 2 * request.ids.len();
                let memory = Reservation::new(4.0 * values as f64, "problem")?;
                (Subject::Routing(request, scene.settings.place(gpu)?), memory)
            }
            #[cfg(feature = "full")]
            Problem::Network(network) => {
                let (mut training, memory) = network::Training::new(network, scene.runs, &keys, true, gpu)?;
                training.repeats = training.runs.split_off(comparison.runs);
                if keys.is_empty() && comparison.target_loss.is_some() {
                    training.all_mut().for_each(network::NetworkRun::start_monitoring);
                }
                (Subject::Network(training), memory)
            }
            Problem::Surface(surface) => {
                let memory = Reservation::new(scene.runs.iter().map(SurfaceRun::most_bytes).sum(), "runs")?;
                for (index, setup) in scene.runs.into_iter().enumerate() {
                    let placement = setup.settings.place(gpu)?;
                    let unchanged = |run: &SurfaceRun, shared| (shared == u32::MAX).then(|| run.reached());
                    runs.push(match keys.get(index).and_then(|key| key.take(unchanged)) {
                        Some(mut run) => {
                            (run.setup, run.placement) = (setup, placement);
                            run
                        }
                        None => SurfaceRun::new(setup, placement),
                    });
                }
                retired::trim();
                (Subject::Surface(surface), memory)
            }
        };
        let going = runs.iter().filter(|run| run.divergence_by(u32::MAX).is_none());
        Ok(Self {
            subject,
            frontier: going.map(SurfaceRun::reached).min().unwrap_or(0),
            walks: runs,
            #[cfg(feature = "full")]
            comparison,
            step: 0,
            last_step: scene.steps,
            recovery: None,
            keys,
            destination: None,
            _memory: memory,
        })
    }

    /// Leaves its runs for the figure's later scenes. It is of no further use.
    pub fn retire(&mut self) {
        let keys = std::mem::take(&mut self.keys).into_iter();
        #[cfg(feature = "full")]
        if let Subject::Network(training) = &mut self.subject {
            return training.retire(keys);
        }
        for (run, key) in self.walks.drain(..).zip(keys) {
            let reached = run.reached();
            if reached >= SHORTEST_KEPT_WALK {
                let (bytes, cost) =
                    (SurfaceRun::most_bytes(&run.setup), f64::from(reached) * MS_PER_WALKED_STEP);
                retired::keep(Retired { key, run: Box::new(run), bytes, cost });
            }
        }
    }

    /// The runs on a surface, with the first seed.
    pub fn runs(&self) -> &[SurfaceRun] {
        #[cfg(feature = "full")]
        return &self.walks[..self.walks.len().min(self.comparison.runs)];
        #[cfg(not(feature = "full"))]
        &self.walks
    }

    pub fn run_mut(&mut self, index: usize) -> &mut SurfaceRun {
        &mut self.walks[index]
    }

    /// Of the runs on a surface.
    pub fn reports(&self) -> Vec<RunReport> {
        let reports = self.walks.iter().map(|run| run.report(self.step)).collect();
        #[cfg(feature = "full")]
        let reports = self.comparison.by_run(reports);
        reports
    }

    pub fn surface(&self) -> Result<&Surface> {
        match &self.subject {
            Subject::Surface(surface) => Ok(surface),
            _ => Err(Code::WrongProblem.at("problem")),
        }
    }

    /// The step that `count` more updates lead to.
    pub fn target_after(&self, count: &Field) -> Result<u32> {
        let wanted = f64::from(self.step) + count.integer(Range::NOT_NEGATIVE)?;
        Ok(limits::STEPS.check(self.last_step.map_or(wanted, |last| wanted.min(last.into())), &count.path)?
            as u32)
    }

    pub fn target_at(&self, step: &Field) -> Result<u32> {
        let wanted = step.integer(Range::closed(0.0, self.last_step.map_or(f64::INFINITY, f64::from)))?;
        Ok(limits::STEPS.check(wanted, &step.path)? as u32)
    }

    /// Where to stop next on the way to `target`, for about `stride` steps of real work.
    pub fn next_stop(&self, target: u32, stride: u32) -> u32 {
        target.min(match &self.subject {
            #[cfg(feature = "full")]
            Subject::Network(network::Training { midway_to: Some(stop), .. }) => *stop,
            #[cfg(feature = "full")]
            Subject::Network(training) => {
                training.resume_point(self.destination.unwrap_or(target))
                    + stride.max(training.least_stride())
            }
            _ => self.frontier + stride.max(SHORTEST_WALK),
        })
    }

    /// Whether `work` has stopped short of its target, perhaps within a step. Nothing can be read until it has arrived.
    pub fn is_midway(&self) -> bool {
        match &self.subject {
            #[cfg(feature = "full")]
            Subject::Network(training) => training.midway_to.is_some(),
            _ => false,
        }
    }

    /// `work`, except that a lost device is an error.
    fn work_in_place(&mut self, target: u32) -> Result<Option<Gpu>> {
        let mut busy = match &mut self.subject {
            #[cfg(feature = "full")]
            Subject::Network(training) => training.work(target, self.destination)?,
            _ => None,
        };
        for run in &mut self.walks {
            match run.work(target) {
                Ok(true) => {}
                Ok(false) => busy = run.placement.gpu().cloned(),
                Err(error) => {
                    self.walks.iter_mut().for_each(SurfaceRun::turn_back);
                    return Err(error);
                }
            }
        }
        if busy.is_none() && !self.is_midway() {
            self.walks.iter_mut().for_each(SurfaceRun::stay);
            (self.step, self.frontier) = (target, self.frontier.max(target));
        }
        Ok(busy)
    }
}
