//! One tensor's update, as a list of passes over its buffers, with their coefficients.

#[cfg(feature = "full")]
use super::emulation::Precision;
use super::schedule::{At, Schedule};
use super::stage::{Stage, Step};
use super::{Progress, Rule, orthogonalize, transforms};
use crate::device::{Kernel, Reduction, Slot};
use crate::input::{Dialect, Options};
use crate::lane::{Dtype, Scalar, Sym};
use std::ops::Range;
use std::rc::Rc;

/// Flushing at every step would slow the kernel by a third.
pub const STEPS_BETWEEN_FLUSHES: f64 = 32.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    /// Its kernels see the tensor's own latest reduction.
    Map,
    /// Its kernels see the squared norm of all tensors' gradients.
    MapWithNorm,
    Reduce(Reduction, Slot),
    Center,
    Orthogonalize,
}

#[derive(Clone)]
pub(super) struct Pass {
    pub action: Action,
    pub kernels: Vec<&'static Kernel>,
    pub coefficients: Range<usize>,
}

/// What a problem adds around the update.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    pub noise: bool,
    pub bounds: bool,
    /// For stochastic rounding.
    pub seed: u32,
}

#[derive(Clone)]
pub struct Plan {
    pub rule: &'static Rule,
    pub dialect: Dialect,
    /// The rule's options and the transforms'. The schedule rewrites the rate in here.
    pub options: Options,
    pub schedule: Option<Rc<Schedule>>,
    /// The rate before any schedule.
    pub base_lr: f64,
    /// The parameter's group, for a schedule's lists.
    pub group: usize,
    pub matrix: [usize; 2],
    /// Which slots the passes need.
    pub uses: [bool; Slot::COUNT],
    /// Of the weights that it updates, and of their state.
    pub dtype: Dtype,
    #[cfg(feature = "full")]
    pub precision: Precision,
    narrow: bool,
    /// Of all the passes, in order.
    pub(super) stages: Vec<&'static Stage>,
    pub(super) passes: Vec<Pass>,
}

impl Plan {
    pub(super) fn new(
        recipe: &super::Recipe,
        rule: &'static Rule,
        options: Options,
        group: usize,
        shape: &[usize],
        around: Surroundings,
    ) -> Self {
        let dialect = recipe.dialect;
        let mut plan = Self {
            rule,
            dialect,
            base_lr: options.number("lr"),
            group,
            options,
            schedule: recipe.schedule.clone(),
            matrix: [shape.first().copied().unwrap_or(1), shape.iter().skip(1).product()],
            uses: [false; Slot::COUNT],
            dtype: recipe.dtype,
            #[cfg(feature = "full")]
            precision: recipe.precision,
            narrow: dialect == Dialect::Mindspore && recipe.dtype != Dtype::F64,
            stages: Vec::new(),
            passes: Vec::new(),
        };
        #[cfg(feature = "full")]
        plan.adopt_precision(around.seed);
        // A schedule may switch momentum on, and the choice of kernel must see that.
        plan.follow_schedule(1.0, &Progress::default());
        plan.prepare_gradient(shape.len(), around);
        (rule.plan)(&mut plan);
        plan.stage_if(around.bounds, &transforms::KEEP_IN_BOUNDS);
        plan.stage_if(plan.options.is_on("period"), &transforms::TRACK_EMA);

        for (buffer, slot) in rule.buffers.iter().zip(Slot::STATE) {
            plan.uses[slot.0] = (buffer.used)(&plan.options, dialect);
        }
        plan.uses[Slot::EMA.0] = plan.options.is_on("period");
        plan.uses[Slot::WORK.0] |= around.noise;
        (plan.uses[Slot::PARAMETER.0], plan.uses[Slot::GRADIENT.0]) = (true, true);
        (plan.uses[Slot::LOWER.0], plan.uses[Slot::UPPER.0]) = (around.bounds, around.bounds);
        plan
    }

    fn prepare_gradient(&mut self, rank: usize, around: Surroundings) {
        self.stage_if(around.noise, &transforms::ADD_NOISE);
        self.stage_if(self.options.is_on("loss_scale"), &transforms::UNSCALE);
        self.stage_if(self.options.is_on("value"), &transforms::CLIP_VALUE);
        let by_norm = [
            ("norm", &transforms::CLIP_NORM[self.dialect as usize]),
            ("max_grad_norm", &transforms::ADAN_CLIP_NORM),
        ];
        if let Some((_, stage)) = by_norm.into_iter().find(|(option, _)| self.options.is_on(option)) {
            self.start(Action::MapWithNorm);
            self.stage(stage);
        }
        if self.options.is_on("grad_centralization") && rank >= 2 {
            self.start(Action::Center);
        }
        self.stage_if(self.options.is_on("maximize"), &transforms::NEGATE);
    }

    fn start(&mut self, action: Action) {
        let end = self.coefficient_count();
        self.passes.push(Pass { action, kernels: Vec::new(), coefficients: end..end });
    }

    pub fn coefficient_count(&self) -> usize {
        self.passes.last().map_or(0, |pass| pass.coefficients.end)
    }

    fn append(&mut self, stage: &'static Stage) {
        let mut sample = Vec::new();
        (stage.numeric)(&mut self.step(1.0, [0.0; 2]), &mut sample);
        if let Some(pass) = self.passes.last_mut() {
            self.stages.push(stage);
            pass.kernels.push(&stage.kernel);
            pass.coefficients.end += sample.len();
        }
    }

    /// Neighbouring stages share one pass over memory.
    #[inline(never)]
    pub fn stage(&mut self, stage: &'static Stage) {
        if !self.passes.last().is_some_and(|pass| matches!(pass.action, Action::Map | Action::MapWithNorm)) {
            self.start(Action::Map);
        }
        self.append(stage);
    }

    fn stage_if(&mut self, wanted: bool, stage: &'static Stage) {
        if wanted {
            self.stage(stage);
        }
    }

    /// Weight decay through the gradient, unless the options say otherwise.
    #[inline(never)]
    pub fn decay(&mut self) {
        let decoupled = self.options.is_on("decoupled_weight_decay");
        let stage = if decoupled { &transforms::DECOUPLED_DECAY } else { &transforms::L2_DECAY };
        self.stage_if(self.options.is_on("weight_decay"), stage);
    }

    pub fn decoupled_decay(&mut self) {
        self.stage_if(self.options.is_on("weight_decay"), &transforms::DECOUPLED_DECAY);
    }

    /// The stages after this see the result.
    pub fn reduce(&mut self, reduction: Reduction, slot: Slot) {
        self.start(Action::Reduce(reduction, slot));
    }

    pub fn orthogonalize(&mut self) {
        self.start(Action::Orthogonalize);
        self.append(&orthogonalize::NORMALIZE);
        self.uses[Slot::WORK.0] = true;
    }

    /// What its schedule is asked for after `taken` steps.
    pub(super) fn at(&self, taken: f64) -> At {
        At { taken, base: self.base_lr, group: self.group }
    }

    /// The rate after `taken` steps, once plateaus have multiplied it by `scale`.
    pub fn scheduled_rate(&self, taken: f64, scale: f64) -> f64 {
        let rate = self.schedule.as_ref().map_or(self.base_lr, |it| it.rate(self.at(taken))) * scale;
        // A typed rate may turn negative long after it was checked. NaN stops the run and says so.
        if rate < 0.0 { f64::NAN } else { rate }
    }

    /// Sets the rate, and the momentum if it is cycled, to those of step `count`.
    pub fn follow_schedule(&mut self, count: f64, progress: &Progress) {
        let Some(schedule) = &self.schedule else { return };
        self.options.set("lr", self.scheduled_rate(count - 1.0, progress.plateau.scale));
        if let Some(momentum) = schedule.momentum(count - 1.0, self.group) {
            _ = self.options.set("betas", momentum) || self.options.set("momentum", momentum);
        }
    }

    /// `count` is the rule's own, which leaves out skipped steps.
    pub(super) fn step<S>(&self, count: f64, scalars: [S; 2]) -> Step<'_, S> {
        Step { options: &self.options, count, matrix: self.matrix, scalars, narrow: self.narrow }
    }

    /// Appends the coefficients of step `count`, and moves `progress` past it.
    pub fn coefficients(&mut self, count: f64, progress: &mut Progress, out: &mut Vec<f64>) {
        self.follow_schedule(count, progress);
        self.scheduled_coefficients(count, progress, out);
    }

    /// Whether the same scalar state gives both plans the same coefficients, as their options stand.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        // Only a rule for matrices looks at the shape.
        (self.rule.for_vectors.is_none() || self.matrix == other.matrix)
            && self.narrow == other.narrow
            && self.stages.len() == other.stages.len()
            && self.stages.iter().zip(&other.stages).all(|(a, b)| std::ptr::eq(*a, *b))
            && self.options.same_as(&other.options)
    }

    /// `coefficients`, once the schedule has been followed.
    pub(super) fn scheduled_coefficients(&self, count: f64, progress: &mut Progress, out: &mut Vec<f64>) {
        let mut step = self.step(progress.updates_by(count), progress.scalars);
        self.stages.iter().for_each(|stage| (stage.numeric)(&mut step, out));
        progress.scalars = step.scalars;
    }

    /// The same coefficients, as recorded expressions.
    pub fn traced_coefficients(&mut self, count: f64, progress: &Progress) -> Vec<Sym> {
        self.follow_schedule(count, progress);
        let symbol = |index: usize| self.rule.scalars.get(index).map_or("", |scalar| scalar.symbol);
        let scalars = [0, 1].map(|index| Sym::given(symbol(index), progress.scalars[index]));
        let mut step = self.step(progress.updates_by(count), scalars);
        let mut out = Vec::new();
        self.stages.iter().for_each(|stage| (stage.traced)(&mut step, &mut out));
        out
    }
}
