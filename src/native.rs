//! The crate's API for native programs: an optimizer on the CPU, in f32.

use crate::device::Settings;
use crate::error;
use crate::input::{Field, Tensor, Value};
use crate::optim::{self, TensorState};
use serde::Serialize;
use std::fmt;

/// A refused call, which has changed nothing.
#[derive(Clone, Debug)]
pub struct Error(error::Error);

impl Error {
    /// `ValueError`, `TypeError`, `ShapeError` or `LimitError`, as in JavaScript.
    pub fn kind(&self) -> String {
        name_of(self.0.0.kind)
    }

    /// The field at fault, such as `options.betas[0]`.
    pub fn path(&self) -> &str {
        &self.0.0.path
    }
}

fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

/// The full sentences are worded in TypeScript, so this gives the facts that they are made from.
impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let fault = &self.0.0;
        if !fault.path.is_empty() {
            write!(out, "{}: ", fault.path)?;
        }
        write!(out, "{}", name_of(fault.code).replace('_', " "))?;
        let mut facts = fault.args.iter().filter(|(_, value)| !value.is_empty());
        facts.try_for_each(|(name, value)| write!(out, "; {name}: {value}"))
    }
}

impl std::error::Error for Error {}

/// Any of the catalog's optimizers, over named tensors whose gradients the caller supplies.
pub struct Optimizer(optim::Optimizer);

impl Optimizer {
    /// `config` is what JavaScript's `engine.optimizer` takes.
    pub fn new(config: serde_json::Value) -> Result<Self, Error> {
        let placement = Settings::default().place(None).map_err(Error)?;
        optim::Optimizer::from_config(&Field::new(&config.into(), ""), placement).map(Self).map_err(Error)
    }

    /// One update, from each parameter's gradient in row-major order.
    pub fn step(&mut self, gradients: &[(&str, &[f32])]) -> Result<(), Error> {
        self.step_with(gradients, Value::Null)
    }

    /// The same, for a schedule that watches the loss.
    pub fn step_with_loss(&mut self, gradients: &[(&str, &[f32])], loss: f64) -> Result<(), Error> {
        self.step_with(gradients, Value::Map(vec![("loss".to_owned(), Value::Number(loss))]))
    }

    /// A parameter's values in row-major order, if there is one of that name.
    pub fn parameter(&self, name: &str) -> Option<Vec<f32>> {
        self.read(name).map(|tensor| floats(tensor.parameter))
    }

    /// One of a parameter's buffers, such as `exp_avg`, if it is in use.
    pub fn state(&self, name: &str, buffer: &str) -> Option<Vec<f32>> {
        self.read(name)?.state.into_iter().find(|(held, _)| *held == buffer).map(|(_, tensor)| floats(tensor))
    }

    fn step_with(&mut self, gradients: &[(&str, &[f32])], extras: Value) -> Result<(), Error> {
        let shaped = |&(name, values): &(&str, &[f32])| {
            let data = Value::Packed(Box::new(values.to_vec()));
            let parameter = self.0.parameters.iter().find(|parameter| parameter.name == name);
            let sides = parameter.iter().flat_map(|parameter| &parameter.plan.shape);
            let shape = Value::List(sides.map(|side| Value::Number(*side as f64)).collect());
            (name.to_owned(), Value::Map(vec![("data".to_owned(), data), ("shape".to_owned(), shape)]))
        };
        let gradients = Value::Map(gradients.iter().map(shaped).collect());
        self.0.step(&Field::new(&gradients, "grads"), &Field::new(&extras, "")).map_err(Error)
    }

    fn read(&self, name: &str) -> Option<TensorState> {
        // Only a GPU can make this wait or fail.
        pollster::block_on(self.0.read().finish()).ok()?.into_iter().find(|tensor| tensor.name == name)
    }
}

fn floats(tensor: Tensor) -> Vec<f32> {
    tensor.data.into_f64().into_iter().map(|value| value as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_matrix_takes_a_flat_gradient_of_its_own_length_only() {
        let config =
            json!({ "optimizer": "SGD", "options": { "lr": 0.5 }, "params": { "w": [[1, 2], [3, 4]] } });
        let mut sgd = Optimizer::new(config).unwrap();
        assert_eq!(sgd.step(&[("w", &[1.0; 3])]).unwrap_err().kind(), "ShapeError");
        assert_eq!(sgd.step(&[("v", &[1.0; 4])]).unwrap_err().kind(), "ValueError");
        sgd.step(&[("w", &[2.0, 0.0, -2.0, 4.0])]).unwrap();
        assert_eq!(sgd.parameter("w"), Some(vec![0.0, 2.0, 4.0, 2.0]));
        assert_eq!((sgd.parameter("v"), sgd.state("w", "exp_avg")), (None, None));
    }

    #[test]
    fn a_plateau_schedule_needs_the_loss() {
        let schedule = json!({ "schedule": "ReduceLROnPlateau" });
        let config = json!({ "optimizer": "SGD", "schedule": schedule, "params": { "w": [1] } });
        let mut sgd = Optimizer::new(config).unwrap();
        assert_eq!(sgd.step(&[("w", &[1.0])]).unwrap_err().path(), "loss");
        sgd.step_with_loss(&[("w", &[1.0])], 0.5).unwrap();
    }
}
