//! An optimizer over a caller's own tensors, whose gradients the caller supplies.

use super::{Optimizer, Parameter, Plans, Recipe, Slot, Surroundings, Trainee, gradient};
use crate::device::{Cpu, Device, Placement};
use crate::error::{Code, Result};
use crate::input::{Field, Range, TensorInput, Value};
use crate::lane::Dtype;
use crate::limits::{self, Reservation};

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
/// A rule's own `s.step` may hold anything.
fn steps_taken(config: &Field, names: &[&str], plans: &Plans) -> Result<Option<f64>> {
    let state = config.get("state");
    let in_state = (names.iter().zip(plans.iter()).enumerate())
        .filter(|(_, (_, plan))| plan.rule().states.iter().all(|spec| spec.name != "step"))
        .map(|(at, (name, _))| state.get_near(name, at).get("step"));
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
    pub fn from_config(config: &Field, placement: Placement) -> Result<Self> {
        Recipe::check_keys(config, &["params", "state", "step", "seed"])?;
        let tensors = named_tensors(&config.get("params"))?;
        let names: Vec<_> = tensors.iter().map(|(name, _)| *name).collect();
        let seed = config.get("seed").integer_or(0.0, Range::closed(0.0, u32::MAX.into()))? as u32;
        let parameters: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, &tensor.shape[..])).collect();
        let trainee = Trainee {
            parameters: &parameters,
            traits: &[],
            around: Surroundings::default(),
            seed,
            steps: None,
        };
        let recipe = Recipe::read(config, &trainee, placement.settings())?;
        let state = config.get("state");
        if state.is_given() {
            state.only(&names)?;
        }

        for (index, (_, tensor)) in tensors.iter().enumerate() {
            if tensor.len() == 0 {
                return Err(Code::Empty.at(&tensor.path));
            }
            if recipe.needs_matrix(index) {
                tensor.expect_rank(2)?;
            }
        }
        let (plans, mut values) = (recipe.plans()?, 0.0);
        let given_steps = steps_taken(config, &names, &plans)?;
        for plan in plans.iter() {
            plan.check_rate(given_steps.unwrap_or(0.0))?;
            values += plan.values(&plan.update.layout, placement.settings().fused);
        }
        let memory = Reservation::new(values * placement.dtype().bytes() as f64, "params")?;

        // The gradients come from the host, so a rule that needs the host at every step gains nothing from a GPU.
        let needs_host = plans.iter().any(|plan| plan.update.needs_host());
        let mut optimizer = Self::new(&if needs_host { placement.on_cpu() } else { placement });
        (optimizer.steps, optimizer._memory) = (given_steps.unwrap_or(0.0), Some(memory));
        for (at, ((name, tensor), plan)) in tensors.iter().zip(plans.iter()).enumerate() {
            optimizer.add(name, tensor, plan, &plan.update.layout)?;
            if state.is_given() {
                optimizer.parameters[at].resume(&state.get_near(name, at), given_steps)?;
            }
        }
        optimizer.pack();
        Ok(optimizer)
    }

    /// `extras.loss` feeds a schedule that watches the loss.
    pub fn step(&mut self, gradients: &Field, extras: &Field) -> Result<()> {
        self.placement().check()?;
        if extras.is_given() {
            extras.only(&["loss"])?;
        }
        let loss = extras.get("loss");
        let loss = (loss.is_given() || self.parameters[0].plan.watches_loss())
            .then(|| loss.number(Range::ANY))
            .transpose()?;
        gradients
            .only(&self.parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>())?;
        // Only the gradients change before everything has been checked.
        for (at, Parameter { name, plan, frame, .. }) in self.parameters.iter_mut().enumerate() {
            plan.check_rate(self.steps)?;
            gradient::load(&gradients.get_near(name, at), &plan.shape, &mut frame.buffers[Slot::GRADIENT.0])?;
        }
        if self.precision().scales_loss() {
            self.check_gradient_values(&[self.largest_given(gradients)?]);
        }
        self.update();
        self.backend.device.submit();
        for Parameter { plan, progress, .. } in &mut self.parameters {
            loss.inspect(|loss| plan.observe(*loss, progress));
        }
        Ok(())
    }

    fn largest_given(&self, gradients: &Field) -> Result<f64> {
        let (mut host, mut largest) = (Cpu::new(Dtype::F64), 0.0);
        for (at, Parameter { name, plan, .. }) in self.parameters.iter().enumerate() {
            let mut buffer = host.alloc(plan.len());
            gradient::load(&gradients.get_near(name, at), &plan.shape, &mut buffer)?;
            largest = buffer.download().take()?.into_f64().into_iter().map(f64::abs).fold(largest, f64::max);
        }
        Ok(largest)
    }
}
