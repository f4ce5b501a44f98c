//! One tensor's update with its numbers: the options, the schedule, and the coefficients of each step.

use super::precision::Precision;
use super::schedule::{At, Schedule};
use super::transforms::Transforms;
use super::update::Update;
use super::{Layout, Progress, Recipe, Scalar, Surroundings, Traits};
use crate::error::Result;
use crate::input::Dialect;
use crate::lane::{Dtype, Evaluator};
use crate::rules::{OptionValues, Rule};
use std::rc::Rc;

/// Subnormal state is set to zero once in this many steps. At every step it would slow the kernel by a third.
pub const FLUSH_PERIOD: u32 = 32;

#[derive(Clone)]
pub struct Plan {
    pub update: Rc<Update>,
    /// Formulas rewrite their entries in here, and the schedule the rate and a momentum that it cycles.
    pub options: OptionValues,
    pub transforms: Transforms,
    pub schedule: Option<Rc<Schedule>>,
    /// The rate before any schedule, or the first value of its formula. NaN if the rule has no `lr`.
    pub base_lr: f64,
    /// The parameter's group, for a schedule's lists.
    pub group: usize,
    pub shape: Vec<usize>,
    /// Of the weights that it updates, and of their state.
    pub dtype: Dtype,
    pub precision: Precision,
    pub(super) traits: Traits,
    /// Under μP, the entries of the options that this tensor's update gets scaled, each with its factor.
    #[cfg(feature = "full")]
    scaled: Vec<(usize, f64)>,
    pub(super) around: Surroundings,
    /// The entries of the options that a formula, a schedule or a sweep moves, so that tracing cannot go by them.
    pub varying: Vec<usize>,
    /// The entries of `lr`, and of the momentum if it is cycled.
    pub(super) scheduled: [Option<usize>; 2],
    /// The field that holds the rule, for errors.
    pub path: Rc<str>,
}

/// What the host works out for one plan at each step.
#[derive(Default)]
pub struct Coefficients {
    /// Its inputs are the scalars.
    host: Evaluator<f64>,
    /// The update's coefficients, and then its host state after the step.
    pub values: Vec<f64>,
}

impl Coefficients {
    pub fn new(plan: &Plan) -> Self {
        let is_moving = |scalar| plan.moving_entries().any(|entry| Scalar::option(entry).0 == scalar);
        let moves = |scalar| {
            scalar == Scalar::T.0
                || (Scalar::state(0).0..Scalar::option(0).0).contains(&scalar)
                || is_moving(scalar)
        };
        let host = Evaluator::new(&plan.update.host, &plan.scalars(1.0, &Progress::default()), &moves);
        Self { host, values: vec![0.0; plan.update.host.outputs.len()] }
    }
}

impl Plan {
    pub(super) fn new(
        recipe: &Recipe,
        group: &super::groups::Group,
        options: OptionValues,
        (shape, traits): (&[usize], Traits),
        around: Surroundings,
    ) -> Result<Self> {
        let cycles = recipe.schedule.as_ref().is_some_and(|schedule| schedule.cycles_momentum());
        let momentum = options.index_of("betas").or(options.index_of("momentum")).filter(|_| cycles);
        let scheduled = [options.index_of("lr"), momentum];
        let mut plan = Self {
            update: Rc::default(),
            base_lr: options.get("lr").unwrap_or(f64::NAN),
            options,
            transforms: Transforms { centralize: group.centralize, ..recipe.transforms },
            schedule: recipe.schedule.clone(),
            group: group.place,
            shape: shape.to_vec(),
            dtype: recipe.precision.stored(),
            precision: recipe.precision,
            traits,
            #[cfg(feature = "full")]
            scaled: Vec::new(),
            around,
            varying: Vec::new(),
            scheduled,
            path: group.path.clone(),
        };
        #[cfg(feature = "full")]
        plan.scaled.extend(plan.width_factors()?);
        plan.varying = plan.moving_entries().collect();
        plan.follow_schedule(1.0, &Progress::default());
        let traced = plan.trace();
        #[cfg(feature = "full")]
        let traced = plan.check_formulas(traced).and_then(|()| plan.check_state_names(&plan.path));
        traced.map(|()| plan)
    }

    /// Call after changing the shape or `varying`.
    pub fn trace(&mut self) -> Result<()> {
        self.update = Update::of(self, &self.scalars(1.0, &Progress::default()), &self.path)?;
        Ok(())
    }

    /// For a square matrix, the layout that one more row would give. It tells a square factor from state for each weight.
    pub fn layout_if_not_square(&self) -> Option<Layout> {
        let [rows, columns] = self.shape[..] else { return None };
        let mut taller =
            (rows == columns).then(|| Self { shape: vec![rows + 1, columns], ..self.clone() })?;
        taller.trace().ok().map(|()| taller.update.layout.clone())
    }

    pub fn rule(&self) -> &Rule {
        &self.options.rule
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The rate of the step that the schedule was last followed to. NaN if the rule has no `lr`.
    pub fn rate(&self) -> f64 {
        self.scheduled[0].map_or(f64::NAN, |entry| self.options.entries[entry])
    }

    /// What its schedule is asked for after `taken` steps.
    pub(super) fn at(&self, taken: f64) -> At {
        #[cfg(feature = "full")]
        if let Some(formula) = self.scheduled[0].and_then(|entry| self.options.formulas.of(entry)) {
            return At { taken, base: formula.at(taken + 1.0), group: self.group };
        }
        At { taken, base: self.base_lr, group: self.group }
    }

    /// The rate after `taken` steps, once plateaus have multiplied it by `scale`.
    pub fn scheduled_rate(&self, taken: f64, scale: f64) -> f64 {
        let at = self.at(taken);
        let rate = self.schedule.as_ref().map_or(at.base, |it| it.rate(at)) * scale;
        // A typed rate may turn negative long after it was checked. NaN stops the run and says so.
        if rate < 0.0 { f64::NAN } else { rate }
    }

    /// Sets the options that move to their values for step `count`.
    pub fn follow_schedule(&mut self, count: f64, progress: &Progress) {
        #[cfg(feature = "full")]
        if !self.follow_formulas(count) {
            return;
        }
        let Some(schedule) = &self.schedule else { return };
        let rate = self.scheduled_rate(count - 1.0, progress.plateau.scale);
        for (entry, value) in
            self.scheduled.into_iter().zip([Some(rate), schedule.momentum(count - 1.0, self.group)])
        {
            entry.zip(value).into_iter().for_each(|(entry, value)| self.options.entries[entry] = value);
        }
    }

    /// The entries of the options that the schedule or a formula rewrites at each step.
    pub fn moving_entries(&self) -> impl Iterator<Item = usize> {
        let scheduled = self.scheduled.map(|entry| entry.filter(|_| self.schedule.is_some()));
        scheduled.into_iter().flatten().chain(self.options.formulas.entries())
    }

    /// An entry of the options as it was given. Only the rate is kept apart from what a schedule makes of it.
    pub fn given(&self, entry: usize) -> f64 {
        if Some(entry) == self.scheduled[0] { self.base_lr } else { self.options.entries[entry] }
    }

    /// Gives an entry of the options another value, and goes to step `count`. It does not trace again.
    pub fn vary(&mut self, entry: usize, value: f64, count: f64) {
        self.options.entries[entry] = value;
        if Some(entry) == self.scheduled[0] {
            self.base_lr = value;
        }
        self.follow_schedule(count, &Progress::default());
    }

    /// An option as the update is given it. MindSpore holds its options in f32, which shows in `1 − β`.
    pub fn as_held(&self, option: f64) -> f64 {
        let is_narrow = self.rule().dialect == Dialect::Mindspore && self.dtype != Dtype::F64;
        if is_narrow { f64::from(option as f32) } else { option }
    }

    /// What μP multiplies this tensor's rate by.
    #[cfg(feature = "full")]
    pub fn rate_factor(&self) -> f64 {
        self.scaled.iter().find(|it| Some(it.0) == self.scheduled[0]).map_or(1.0, |(_, factor)| *factor)
    }

    /// An entry of the options as this tensor's update is given it. Schedules and charts go by the run's own rate.
    fn for_update(&self, entry: usize) -> f64 {
        let value = self.options.entries[entry];
        #[cfg(feature = "full")]
        let value = self.scaled.iter().find(|it| it.0 == entry).map_or(value, |(_, factor)| value * factor);
        self.as_held(value)
    }

    /// What step `count` is given, by [`Scalar`], once the schedule has been followed.
    pub fn scalars(&self, count: f64, progress: &Progress) -> Vec<f64> {
        let Transforms { loss_scale, clip_value, clip_norm, ema_tau, ema_period, .. } = self.transforms;
        let mut scalars = vec![progress.updates_by(count)];
        scalars.extend(
            [loss_scale, clip_value, clip_norm, ema_tau].map(|value| self.as_held(value.unwrap_or(0.0))),
        );
        scalars.push(ema_period.unwrap_or(1.0));
        scalars.push(self.transforms.sam.map_or(0.0, |sam| sam.rho));
        scalars.extend_from_slice(&progress.state);
        scalars.extend((0..self.options.entries.len()).map(|entry| self.for_update(entry)));
        scalars
    }

    /// Works out the coefficients of step `count`, and moves `progress` past it. `out` must have been made for this plan.
    pub fn coefficients(&mut self, count: f64, progress: &mut Progress, out: &mut Coefficients) {
        self.follow_schedule(count, progress);
        let (Update { coefficients, host_state, .. }, scalars) = (&*self.update, &mut out.host.registers);
        scalars[Scalar::T.0] = progress.updates_by(count);
        host_state.iter().for_each(|(index, _)| scalars[Scalar::state(*index).0] = progress.state[*index]);
        for entry in &self.varying {
            scalars[Scalar::option(*entry).0] = self.for_update(*entry);
        }
        out.host.run(&mut out.values);
        for ((index, _), value) in host_state.iter().zip(&out.values[coefficients.len()..]) {
            progress.state[*index] = *value;
        }
    }

    /// Whether another plan of the same optimizer has the same coefficients at every step. Most of a model's
    /// tensors do, and their powers cost more than a small tensor's whole update.
    pub(super) fn shares_coefficients_with(&self, other: &Self) -> bool {
        #[cfg(feature = "full")]
        if self.scaled != other.scaled {
            return false;
        }
        // By their bits, since an option that is `None` is NaN.
        let is_alike = |entry| self.given(entry).to_bits() == other.given(entry).to_bits();
        self.update.host_state.is_empty()
            && !self.watches_loss()
            && self.update.host == other.update.host
            && Rc::ptr_eq(&self.options.rule, &other.options.rule)
            && self.group == other.group
            && self.options.formulas == other.options.formulas
            && (0..self.options.entries.len()).all(is_alike)
    }
}
