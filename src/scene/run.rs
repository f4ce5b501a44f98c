//! One run of a scene.

use super::{Problem, read_step_count};
use crate::device::Settings;
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;
use crate::optim::{Layout, Plans, Recipe, Sam, Slot, Surroundings, Trainee};
use crate::problem::Surface;
use crate::rules::Rule;
use std::rc::Rc;

/// A backward pass is about two forward ones.
#[cfg(feature = "full")]
const PASSES_IN_STEP: f64 = 3.0;
/// About how many dispatches a step takes on a GPU, for each of the model's tensors.
#[cfg(feature = "full")]
const DISPATCHES_FOR_TENSOR: f64 = 5.0;

/// A stretch of a run over which its options stay the same.
pub struct Era {
    /// The number of updates made before it begins.
    pub after: u32,
    pub plans: Plans,
}

pub struct RunSetup {
    pub label: String,
    /// The scene's, with the run's own settings merged over it.
    pub problem: Problem,
    pub seed: u32,
    /// A group may have another.
    pub rule: Rc<Rule>,
    pub settings: Settings,
    /// On a surface, in place of the problem's.
    pub start: Option<[f64; 2]>,
    /// The steps, in order, at which a language model meets a bad batch.
    pub bad_batches: Vec<u32>,
    /// In order, the first from the start.
    pub eras: Vec<Era>,
    /// For each parameter, the tensors that it needs in any era.
    pub layouts: Vec<Layout>,
    /// As [`Recipe::leading`].
    pub leading: usize,
}

fn read_bad_batches(field: &Field) -> Result<Vec<u32>> {
    let mut steps = Vec::new();
    if field.is_given() && cfg!(feature = "full") {
        for item in field.items(limits::LIST_ENTRIES)? {
            let (step, before) = (read_step_count(&item)?, steps.last().copied().unwrap_or(0));
            if step <= before {
                return Err(item.error(Code::NotAscending).number("before", before.into()));
            }
            steps.push(step);
        }
    }
    Ok(steps)
}

fn surroundings_of(surface: &Surface) -> Surroundings {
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

impl RunSetup {
    /// `problem` has been read with `seed`, and with any settings that the run has for it.
    pub fn read(
        field: &Field,
        problem: Problem,
        seed: u32,
        outer: &Settings,
        steps: Option<u32>,
    ) -> Result<Self> {
        let (parameters, traits, around): (&[(&str, &[usize])], &[_], _) = match &problem {
            Problem::Surface(surface) => (&[("xy", &[2])], &[], surroundings_of(surface)),
            #[cfg(feature = "full")]
            Problem::Network(network) => (
                &Vec::from_iter(network.model.parameters.iter().map(|it| (it.name.as_str(), &it.shape[..]))),
                &network.model.traits(),
                Surroundings::NETWORK,
            ),
            #[cfg(feature = "full")]
            Problem::Routing(_) => unreachable!("a layout has no runs"),
        };
        let own = if around.surface { "start" } else { "bad_batches" };
        Recipe::check_keys(field, &["label", "device", "problem", "changes", "color", "ghost", "sam", own])?;
        let start = field.get("start").given().map(|start| start.pair(Surface::REACHABLE)).transpose()?;
        let settings = outer.overridden(&field.get("device"))?;
        let mut recipe =
            Recipe::read(field, &Trainee { parameters, traits, around, seed, steps }, &settings)?;
        let label = field.get("label");
        let text = if label.is_given() { label.text()? } else { &recipe.rule.name }.to_owned();
        limits::LABEL_LENGTH.check(text.chars().count() as f64, &label.path)?;
        // These two only change how the run is drawn.
        field.get("color").integer_or(0.0, Range::closed(0.0, limits::RUNS.most as f64).below())?;
        field.get("ghost").flag_or(false)?;

        let mut eras = vec![Era { after: 0, plans: recipe.plans()? }];
        let changes =
            field.get("changes").given().map(|changes| changes.items(limits::LIST_ENTRIES)).transpose()?;
        for change in changes.unwrap_or_default() {
            change.only(&["step", "options"])?;
            let (after, before) = (read_step_count(&change.get("step"))?, eras[eras.len() - 1].after);
            if after <= before {
                return Err(change.get("step").error(Code::NotAscending).number("before", before.into()));
            }
            change.get("options").keys()?;
            recipe.change(after, &change.get("options"))?;
            eras.push(Era { after, plans: recipe.plans()? });
        }
        let Recipe { rule, leading, .. } = recipe;
        let problem = problem.clone();
        let (bad_batches, layouts) = (read_bad_batches(&field.get("bad_batches"))?, Vec::new());
        let mut setup =
            Self { label: text, problem, seed, rule, settings, start, bad_batches, eras, layouts, leading };
        setup.check_formulas(1)?;
        setup.lay_out(&field.get("changes").path)?;
        if around.surface {
            let state = setup.layouts[0].slots().filter(|slot| slot.state_index().is_some());
            limits::SURFACE_STATE.check(
                state.map(|slot| setup.layouts[0].len(slot) as f64).sum(),
                &field.get("source").path,
            )?;
        }
        #[cfg(feature = "full")]
        if let Problem::Network(network) = &setup.problem {
            if !setup.bad_batches.is_empty() && network.data.tokens().is_none() {
                return Err(Code::NeedsTransformer.at(&field.get("bad_batches").path));
            }
            setup.settings.demand = crate::device::Demand {
                multiplications: PASSES_IN_STEP * network.model.work() * network.batch as f64,
                dispatches: DISPATCHES_FOR_TENSOR * network.model.parameters.len() as f64,
                bytes_moved: 0.0,
                readbacks: steps_per_readback(&setup, network).recip(),
            };
            network.model.check_convolutions(network.batch, &setup.settings)?;
        }
        Ok(setup)
    }

    /// Of a run on a surface.
    pub fn surface(&self) -> &Rc<Surface> {
        match &self.problem {
            Problem::Surface(surface) => surface,
            _ => unreachable!("a run has its scene's kind of problem"),
        }
    }

    /// Of a run that trains one.
    #[cfg(feature = "full")]
    pub fn network(&self) -> &Rc<crate::problem::Network> {
        let Problem::Network(network) = &self.problem else {
            unreachable!("a run has its scene's kind of problem")
        };
        network
    }

    /// Fails if a formula, for the rate or for an option, gives something unusable in the first `steps`.
    pub fn check_formulas(&self, steps: u32) -> Result<()> {
        let first = &self.eras[0].plans[self.leading];
        if first.schedule.as_ref().is_some_and(|schedule| schedule.has_formula()) {
            (0..steps).try_for_each(|taken| first.check_schedule(taken.into()))?;
        }
        for (index, era) in self.eras.iter().enumerate() {
            for formulas in
                era.plans.distinct.iter().map(|it| &it.options.formulas).filter(|it| !it.is_empty())
            {
                (era.after..self.end_of(index).min(steps))
                    .try_for_each(|taken| formulas.check(f64::from(taken + 1)))?;
            }
        }
        Ok(())
    }

    /// Works out `layouts` from the plans. Options that give a state two shapes are blamed on `path`.
    pub fn lay_out(&mut self, path: &str) -> Result<()> {
        let Plans { distinct, places } = &self.eras[0].plans;
        let mut layouts = vec![Layout::default(); distinct.len()];
        for (index, plan) in self.eras.iter().flat_map(|era| era.plans.distinct.iter().enumerate()) {
            let refusal = |slot: Slot| {
                Code::StateChangesShape
                    .at(path)
                    .text("value", &plan.rule().states[slot.0 - Slot::state(0).0].name)
            };
            layouts[index].include(&plan.update.layout).map_err(refusal)?;
        }
        self.layouts = places.iter().map(|place| layouts[*place].clone()).collect();
        Ok(())
    }

    /// The era of the update that follows `step`.
    pub fn era_after(&self, step: u32) -> usize {
        self.eras.partition_point(|era| era.after <= step) - 1
    }

    /// The last step of an era.
    pub fn end_of(&self, era: usize) -> u32 {
        self.eras.get(era + 1).map_or(u32::MAX, |next| next.after)
    }

    /// Whether the scene's `steps` decides its rates.
    pub fn follows_steps(&self) -> bool {
        #[cfg(feature = "full")]
        return self.eras[0].plans[0].schedule.as_ref().is_some_and(|schedule| schedule.follows_steps());
        #[cfg(not(feature = "full"))]
        false
    }

    pub fn sam(&self) -> Option<Sam> {
        self.eras[0].plans[0].transforms.sam
    }

    pub fn needs_curvature(&self) -> bool {
        self.layouts.iter().any(|layout| layout.has(Slot::HESSIAN))
    }

    pub fn rate_may_vary(&self) -> bool {
        let plan = &self.eras[0].plans[self.leading];
        self.eras.len() > 1 || plan.options.index_of("lr").is_some_and(|entry| plan.varying.contains(&entry))
    }
}
