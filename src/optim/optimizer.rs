//! An optimizer over named tensors, whose gradients the caller supplies.

use super::{Parameter, Phase, Plan, Recipe, StateEntry, Surroundings, TensorState, gradient};
use crate::device::{Buffer, Device, Download, Placement, Slot};
use crate::error::{Code, Result};
use crate::input::{Field, Range, Tensor, TensorInput, Value};
use crate::limits::{self, Reservation};

pub struct Optimizer {
    placement: Placement,
    pub(super) device: Box<dyn Device<f64>>,
    #[cfg(feature = "full")]
    pub(super) emulator: super::emulation::Emulator,
    pub parameters: Vec<Parameter>,
    /// The squared norm of all gradients, if they are clipped by it.
    pub norm: Buffer,
    pub steps: f64,
    /// An experiment holds its own, for all its runs.
    _memory: Option<Reservation>,
}

/// An object of tensors, or a list of `[name, tensor]` pairs as `named_parameters()` gives.
fn named_tensors<'a>(field: &Field<'a>) -> Result<Vec<(&'a str, TensorInput<'a>)>> {
    let mut named: Vec<(&str, Field)> = Vec::new();
    if matches!(field.value, Value::List(items) if items.iter().all(|item| matches!(item, Value::List(_)))) {
        for pair in field.items(limits::TENSORS)? {
            let pair = pair.tuple(2)?;
            let name = pair[0].text()?;
            if let Some(at) = named.iter().position(|(other, _)| *other == name) {
                return Err(pair[0]
                    .error(Code::GivenTwice)
                    .text("other", &format!("{}[{at}][0]", field.path)));
            }
            named.push((name, pair[1].clone()));
        }
    } else {
        let names = field.keys()?;
        limits::TENSORS.check(names.len() as f64, &field.path)?;
        named.extend(names.into_iter().enumerate().map(|(at, name)| (name, field.get_near(name, at))));
    }
    if named.is_empty() {
        return Err(field.error(Code::Empty));
    }
    named.into_iter().map(|(name, tensor)| Ok((name, TensorInput::read(&tensor)?))).collect()
}

/// From `step`, or from each tensor's state, where PyTorch keeps it. All that are given must agree.
fn steps_taken(config: &Field, names: &[&str]) -> Result<Option<f64>> {
    let state = config.get("state");
    let in_state = names.iter().enumerate().map(|(at, name)| state.get_near(name, at).get("step"));
    let mut steps = None;
    for field in [config.get("step")].into_iter().chain(in_state).filter(Field::is_given) {
        let count = field.integer(Range::closed(0.0, 1e15))?;
        if let Some(other) = steps.replace(count).filter(|other| *other != count) {
            return Err(field.error(Code::OutOfRange).number("allowed", other));
        }
    }
    Ok(steps)
}

impl Optimizer {
    pub fn new(config: &Field, placement: Placement) -> Result<Self> {
        Recipe::check_keys(config, &["params", "state", "step", "seed"])?;
        let tensors = named_tensors(&config.get("params"))?;
        let names: Vec<_> = tensors.iter().map(|(name, _)| *name).collect();
        let recipe = Recipe::read(config, &names, placement.dtype())?.under(placement.settings());
        let seed = config.get("seed").integer_or(0.0, Range::closed(0.0, u32::MAX.into()))? as u32;
        let state = config.get("state");
        let given_steps = steps_taken(config, &names)?;
        let steps = given_steps.unwrap_or(0.0);
        if state.is_given() {
            state.only(&names)?;
        }

        let mut plans = Vec::new();
        let mut values = 0.0;
        for ((_, tensor), member) in tensors.iter().zip(&recipe.members) {
            if tensor.len() == 0 {
                return Err(Code::Empty.at(&tensor.path));
            }
            if recipe.rule.for_vectors.is_some() {
                tensor.expect_rank(2)?;
            }
            let plan = recipe.plan(member, &tensor.shape, Surroundings { seed, ..Surroundings::default() });
            plan.check_rate(steps)?;
            values += plan.values(plan.uses);
            plans.push(plan);
        }
        let memory = Reservation::new(values * placement.dtype().bytes() as f64, "params")?;

        let mut optimizer = Self { steps, _memory: Some(memory), ..Self::empty(placement) };
        for ((name, tensor), plan) in tensors.iter().zip(plans) {
            let uses = plan.uses;
            optimizer.add(name, tensor, plan, uses)?;
        }
        for (at, parameter) in optimizer.parameters.iter_mut().enumerate().filter(|_| state.is_given()) {
            let given = state.get_near(&parameter.name, at);
            parameter.resume(&given, given_steps)?;
        }
        Ok(optimizer)
    }

    pub fn empty(placement: Placement) -> Self {
        let mut device = placement.device();
        Self {
            norm: device.alloc(1),
            placement,
            device,
            #[cfg(feature = "full")]
            emulator: Default::default(),
            parameters: Vec::new(),
            steps: 0.0,
            _memory: None,
        }
    }

    /// `uses` may hold more slots than the plan's own, for plans that will follow it.
    pub fn add(
        &mut self,
        name: &str,
        tensor: &TensorInput,
        plan: Plan,
        uses: [bool; Slot::COUNT],
    ) -> Result<()> {
        self.parameters.push(Parameter::new(name, tensor, plan, uses, self.device.as_mut())?);
        Ok(())
    }

    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// `extras.loss` feeds a schedule that watches the loss.
    pub fn step(&mut self, gradients: &Field, extras: &Field) -> Result<()> {
        self.placement.check()?;
        if extras.is_given() {
            extras.only(&["loss"])?;
        }
        let loss = extras.get("loss");
        let loss = (loss.is_given() || self.parameters[0].plan.watches_loss())
            .then(|| loss.number(Range::ANY))
            .transpose()?;
        gradients
            .only(&self.parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>())?;
        // Only the gradient slots change before everything has been checked.
        for (at, Parameter { name, shape, plan, space, .. }) in self.parameters.iter_mut().enumerate() {
            plan.check_rate(self.steps)?;
            gradient::load(&gradients.get_near(name, at), shape, &mut space.slots[Slot::GRADIENT])?;
        }
        #[cfg(feature = "full")]
        self.check_given_gradients(gradients)?;
        self.update();
        self.device.submit();
        for Parameter { plan, progress, .. } in &mut self.parameters {
            loss.inspect(|loss| plan.observe(*loss, progress));
        }
        Ok(())
    }

    /// One step with the gradients that are loaded.
    pub fn update(&mut self) {
        #[cfg(feature = "full")]
        if self.precision().is_emulated() {
            return self.update_emulated();
        }
        let device = self.device.as_mut();
        self.steps += 1.0;
        // The tensor before, and its scalars before this step. Most have the same coefficients,
        // whose powers cost more than a small tensor's whole update.
        let mut previous: Option<(&Parameter, [f64; 2])> = None;
        for parameter in &mut self.parameters {
            let Parameter { plan, progress, space, coefficients, .. } = parameter;
            let (first, scalars) = (previous.is_none(), progress.scalars);
            plan.follow_schedule(self.steps, progress);
            coefficients.clear();
            match previous {
                Some((twin, before)) if before == scalars && plan.agrees_with(&twin.plan) => {
                    coefficients.extend_from_slice(&twin.coefficients);
                    progress.scalars = twin.progress.scalars;
                }
                _ => plan.scheduled_coefficients(self.steps, progress, coefficients),
            }
            plan.run(Phase::BeforeNorm { first }, device, coefficients, space, &mut self.norm);
            previous = Some((parameter, scalars));
        }
        for Parameter { plan, space, coefficients, .. } in &mut self.parameters {
            plan.run(Phase::Update, device, coefficients, space, &mut self.norm);
            space.tidy(device, self.steps);
        }
    }

    pub fn read(&self) -> Reading {
        let dtype = self.parameters[0].plan.dtype;
        let tensors =
            self.parameters.iter().map(|Parameter { name, shape, plan, uses, progress, space, .. }| {
                let entry = |(name, entry): (_, StateEntry)| {
                    (
                        name,
                        entry
                            .without_buffer(progress, shape, dtype)
                            .map_err(|slot| space.slots[slot].download()),
                    )
                };
                PendingTensor {
                    name: name.clone(),
                    shape: shape.clone(),
                    parameter: space.slots[Slot::PARAMETER].download(),
                    state: plan.state_entries(*uses).into_iter().map(entry).collect(),
                }
            });
        Reading { steps: self.steps, dtype, placement: self.placement.clone(), tensors: tensors.collect() }
    }
}

struct PendingTensor {
    name: String,
    shape: Vec<usize>,
    parameter: Download,
    state: Vec<(&'static str, std::result::Result<Tensor, Download>)>,
}

/// The optimizer as it was when read, whatever steps follow.
pub struct Reading {
    pub steps: f64,
    /// Of the state, and of any master weights.
    dtype: crate::lane::Dtype,
    placement: Placement,
    tensors: Vec<PendingTensor>,
}

impl Reading {
    pub async fn finish(self) -> Result<Vec<TensorState>> {
        if let Some(gpu) = self.placement.gpu() {
            gpu.settled().await;
        }
        let dtype = self.dtype;
        let mut finished = Vec::new();
        for PendingTensor { name, shape, parameter, state: pending } in self.tensors {
            let tensor =
                |download: Download| Ok(Tensor { data: download.take()?, shape: shape.clone(), dtype });
            let mut state = Vec::new();
            for (name, entry) in pending {
                state.push((name, entry.or_else(tensor)?));
            }
            finished.push(
                TensorState { name, parameter: tensor(parameter)?, state }
                    .with_weights_in(self.placement.dtype()),
            );
        }
        Ok(finished)
    }
}
