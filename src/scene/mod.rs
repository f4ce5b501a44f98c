//! The scene: the document that a page edits and an experiment computes.

#[cfg(feature = "full")]
mod comparison;
#[cfg(feature = "full")]
mod idle;
mod run;
#[cfg(feature = "full")]
mod sweep;

#[cfg(feature = "full")]
pub use comparison::{own_problem, problem_bytes};
pub use run::RunSetup;
#[cfg(feature = "full")]
pub use sweep::{Axis, SweepRequest};

use crate::device::Settings;
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;
use crate::problem::Surface;
#[cfg(feature = "full")]
use crate::routing;
use std::rc::Rc;

const VERSION: f64 = 1.0;
/// For how many steps typed formulas are checked up front.
const STEPS_CHECKED: u32 = 2000;
const KINDS: &[&str] = &["surface", "routing", "network"];
const KEYS: &[&str] =
    &["version", "seed", "seeds", "steps", "target_loss", "device", "problem", "runs", "sweep"];

#[derive(Clone)]
pub enum Problem {
    Surface(Rc<Surface>),
    #[cfg(feature = "full")]
    Routing(Rc<routing::Request>),
    #[cfg(feature = "full")]
    Network(Rc<crate::problem::Network>),
}

impl Problem {
    pub fn read(field: &Field, seed: u32) -> Result<Self> {
        field.keys()?;
        Ok(match KINDS[field.get("kind").choice(KINDS)?] {
            "surface" => Self::Surface(Rc::new(Surface::read(field, seed)?)),
            #[cfg(feature = "full")]
            "network" => Self::Network(Rc::new(crate::problem::Network::read(field, seed)?)),
            #[cfg(feature = "full")]
            "routing" => Self::Routing(Rc::new(routing::Request::from_scene(field)?)),
            _ => return Err(field.get("kind").error(Code::WrongProblem)),
        })
    }
}

pub struct Scene {
    pub steps: Option<u32>,
    pub seed: u32,
    pub settings: Settings,
    /// A run may have another.
    pub problem: Problem,
    /// With the first seed.
    pub runs: Vec<RunSetup>,
    #[cfg(feature = "full")]
    pub seeds: Option<u32>,
    /// All the runs again for each further seed, once `repeated` has read them.
    #[cfg(feature = "full")]
    pub repeats: Vec<RunSetup>,
    #[cfg(feature = "full")]
    pub target_loss: Option<f64>,
}

impl Scene {
    /// `outer` holds the engine's settings, which the scene and its runs may override.
    pub fn read(field: &Field, outer: &Settings) -> Result<Self> {
        field.keys()?;
        // First, since a newer scene's other keys may well be unknown.
        let version = field.get("version");
        if version.integer(Range::at_least(1.0))? > VERSION {
            return Err(version.error(Code::NewerVersion).number("allowed", VERSION));
        }
        field.only(KEYS)?;
        #[cfg(feature = "full")]
        field.get("sweep").given().map(|sweep| SweepRequest::read(&sweep)).transpose()?;
        let seed = field.get("seed").integer_or(0.0, Range::closed(0.0, u32::MAX.into()))? as u32;
        let steps = field.get("steps").given().map(|steps| read_step_count(&steps)).transpose()?;
        let mut settings = outer.overridden(&field.get("device"))?;
        settings.kernel_cache = Default::default();
        let mut scene = Self {
            steps,
            seed,
            settings,
            problem: Problem::read(&field.get("problem"), seed)?,
            runs: Vec::new(),
            #[cfg(feature = "full")]
            seeds: None,
            #[cfg(feature = "full")]
            repeats: Vec::new(),
            #[cfg(feature = "full")]
            target_loss: None,
        };
        #[cfg(feature = "full")]
        {
            scene.read_comparison(field)?;
            if let Problem::Routing(_) = scene.problem {
                return field.get("runs").given().map(|runs| runs.tuple(0)).transpose().map(|_| scene);
            }
        }
        scene.runs = scene.read_runs(field, seed, &|| Ok(scene.problem.clone()))?;
        Ok(scene)
    }

    /// `shared` gives the scene's problem with this seed.
    fn read_runs(
        &self,
        field: &Field,
        seed: u32,
        shared: &dyn Fn() -> Result<Problem>,
    ) -> Result<Vec<RunSetup>> {
        #[cfg(feature = "full")]
        let mut problems = comparison::Problems::new(seed);
        let mut runs = Vec::new();
        for run in field.get("runs").items(limits::RUNS)? {
            #[cfg(feature = "full")]
            let mut shared = || problems.of_run(field, &run, shared);
            let setup = RunSetup::read(&run, shared()?, seed, &self.settings, self.steps)?;
            setup.check_formulas(self.steps.unwrap_or(0).min(STEPS_CHECKED))?;
            #[cfg(feature = "full")]
            if let Problem::Network(network) = &setup.problem {
                let own = run.get("problem");
                let source = if own.get("data").is_given() { own } else { field.get("problem") };
                network.check_range(&source, &[setup.settings.dtype])?;
            }
            runs.push(setup);
        }
        Ok(runs)
    }

    /// The settings of each run, or the scene's own if it has none.
    pub fn settings_in_use(&self) -> impl Iterator<Item = &Settings> {
        self.runs.iter().map(|run| &run.settings).chain(self.runs.is_empty().then_some(&self.settings))
    }
}

pub fn read_step_count(field: &Field) -> Result<u32> {
    Ok(limits::STEPS.check(field.integer(Range::NOT_NEGATIVE)?, &field.path)? as u32)
}
