//! The scene: the document that a page edits and an experiment computes.

#[cfg(feature = "full")]
mod idle;
mod run;
#[cfg(feature = "full")]
mod sweep;

pub use run::RunSetup;
#[cfg(feature = "full")]
pub use sweep::{Axis, SweepRequest};

use crate::device::Settings;
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;
use crate::optim::Surroundings;
use crate::problem::Surface;
#[cfg(feature = "full")]
use crate::routing;

const VERSION: f64 = 1.0;
/// For how many steps typed formulas are checked up front.
const STEPS_CHECKED: u32 = 2000;
const KINDS: &[&str] = &["surface", "routing", "network"];
/// A backward pass is about two forward ones.
#[cfg(feature = "full")]
const PASSES_IN_STEP: f64 = 3.0;

pub enum Problem {
    Surface(Surface),
    #[cfg(feature = "full")]
    Routing(routing::Request),
    #[cfg(feature = "full")]
    Network(Box<crate::problem::Network>),
}

pub struct Scene {
    pub steps: Option<u32>,
    pub seed: u32,
    pub settings: Settings,
    pub problem: Problem,
    pub runs: Vec<RunSetup>,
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
        field.only(&["version", "seed", "steps", "device", "problem", "runs", "sweep"])?;
        #[cfg(feature = "full")]
        field.get("sweep").given().map(|sweep| SweepRequest::read(&sweep)).transpose()?;
        let seed = field.get("seed").integer_or(0.0, Range::closed(0.0, u32::MAX.into()))? as u32;
        let steps = field.get("steps").given().map(|steps| read_step_count(&steps)).transpose()?;
        let mut settings = outer.overridden(&field.get("device"))?;
        settings.kernel_cache = Default::default();
        let (problem, runs) = (field.get("problem"), field.get("runs"));
        problem.keys()?;
        let read_runs = |parameters: &[(&str, &[usize])], around| -> Result<Vec<_>> {
            runs.items(limits::RUNS)?
                .iter()
                .map(|run| {
                    let setup = RunSetup::read(run, parameters, (around, seed), &settings, steps)?;
                    setup.check_formulas(steps.unwrap_or(0).min(STEPS_CHECKED)).map(|()| setup)
                })
                .collect()
        };
        let (runs, problem) = match KINDS[problem.get("kind").choice(KINDS)?] {
            "surface" => {
                let surface = Surface::read(&problem, seed)?;
                (read_runs(&[("xy", &[2])], surroundings_of(&surface))?, Problem::Surface(surface))
            }
            #[cfg(feature = "full")]
            "network" => {
                let network = crate::problem::Network::read(&problem, seed)?;
                let parameters: Vec<_> =
                    network.model.parameters.iter().map(|it| (it.name.as_str(), &it.shape[..])).collect();
                let mut runs = read_runs(&parameters, Surroundings::NETWORK)?;
                for (index, run) in runs.iter_mut().enumerate() {
                    if !run.bad_batches.is_empty() && network.data.tokens().is_none() {
                        return Err(Code::NeedsTransformer.at(&format!("runs[{index}].bad_batches")));
                    }
                    run.settings.work = network.model.work() * network.batch as f64;
                    run.settings.passes_per_readback = PASSES_IN_STEP * steps_per_readback(run, &network);
                    network.model.check_convolutions(network.batch, &run.settings)?;
                }
                network
                    .check_range(&problem, &runs.iter().map(|run| run.settings.dtype).collect::<Vec<_>>())?;
                (runs, Problem::Network(Box::new(network)))
            }
            #[cfg(feature = "full")]
            "routing" => {
                runs.clone().given().map(|runs| runs.tuple(0)).transpose()?;
                (Vec::new(), Problem::Routing(routing::Request::from_scene(&problem)?))
            }
            _ => return Err(problem.get("kind").error(Code::WrongProblem)),
        };
        Ok(Self { steps, seed, settings, problem, runs })
    }

    /// The settings of each run, or the scene's own if it has none.
    pub fn settings_in_use(&self) -> impl Iterator<Item = &Settings> {
        self.runs.iter().map(|run| &run.settings).chain(self.runs.is_empty().then_some(&self.settings))
    }
}

pub fn surroundings_of(surface: &Surface) -> Surroundings {
    Surroundings {
        surface: true,
        noise: surface.noise.is_some(),
        bounds: surface.bounds.is_some(),
        network: false,
    }
}

/// The fewest steps that a network takes on a GPU before the host needs a result.
#[cfg(feature = "full")]
fn steps_per_readback(run: &RunSetup, network: &crate::problem::Network) -> f64 {
    // Loss scaling needs every gradient's check, and a plateau schedule every epoch's loss.
    let needed_after = match run.eras[0].plans[0].watches_loss() {
        _ if run.settings.loss_scaling != "off"
            || run.eras[0].plans.iter().any(|plan| plan.update.needs_host()) =>
        {
            1
        }
        true => network.epoch_length(),
        false => u32::MAX,
    };
    needed_after.min(8).into()
}

pub fn read_step_count(field: &Field) -> Result<u32> {
    Ok(limits::STEPS.check(field.integer(Range::NOT_NEGATIVE)?, &field.path)? as u32)
}
