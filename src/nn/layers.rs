//! Layers. Each is one function, which declares its parameters and records its forward pass.

use super::Part;
use super::operators::{Convolution, Linear, Normalization};
use crate::device::layers::Norm;
use crate::error::Result;
use crate::graph::Expr;
use crate::limits;
use crate::optim::Widening;

#[derive(Clone, Copy)]
pub enum Start {
    /// Uniform, out to this far either side of zero.
    Within(f64),
    /// Normal about zero. The row of a padding token starts as zeros.
    Normal {
        deviation: f64,
        zero_row: Option<usize>,
    },
    Value(f64),
}

pub struct ParameterSpec {
    pub name: String,
    pub shape: Vec<usize>,
    pub start: Start,
    /// Height and width, where each row is a picture.
    pub tile: Option<[usize; 2]>,
    /// Set under μP.
    pub widening: Option<Widening>,
    /// Its node in the graph that was recorded with it.
    pub value: Expr,
}

impl ParameterSpec {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// What the layers declare while a forward pass is recorded. Sizes that a user chose are floats,
/// since they may overflow any integer until they have been checked.
#[derive(Default)]
pub struct Layers {
    pub training: bool,
    /// Whether the pass is for reading a prompt. It then gives outputs at every position, and keeps its attention.
    pub reading: bool,
    pub xavier: bool,
    /// The setting that is blamed for a model that is too large.
    pub path: String,
    pub parameters: Vec<ParameterSpec>,
    /// The values in all the parameters.
    pub size: f64,
    /// The values that can be read after a pass.
    pub kept: Vec<(Part, Expr)>,
    /// Added to the loss that training descends, and no part of the loss that is reported.
    pub penalty: Option<Expr>,
    /// For each layer with a router, the index of each expert's first weight.
    pub expert_weights: Vec<Vec<usize>>,
}

impl Layers {
    pub fn for_training() -> Self {
        Self { training: true, ..Self::default() }
    }

    /// A value that an earlier layer has kept.
    pub fn part(&self, part: Part) -> Expr {
        self.kept.iter().find(|(kept, _)| *kept == part).expect("a layer has kept this part").1
    }

    /// After a pass has recorded the graph again: `new` has what took the place of each node.
    pub fn replace_values(&mut self, new: &[Expr]) {
        let parameters = self.parameters.iter_mut().map(|parameter| &mut parameter.value);
        let kept = self.kept.iter_mut().map(|(_, value)| value);
        parameters.chain(kept).chain(&mut self.penalty).for_each(|value| *value = new[value.index()]);
    }

    pub fn parameter(&mut self, name: String, shape: &[f64], start: Start) -> Result<&mut ParameterSpec> {
        self.size += shape.iter().product::<f64>();
        limits::PARAMETERS.check(self.size, &self.path)?;
        limits::TENSORS.check(self.parameters.len() as f64 + 1.0, &self.path)?;
        let (index, shape) =
            (self.parameters.len(), shape.iter().map(|side| *side as usize).collect::<Vec<_>>());
        let value = Part::Parameter(index).input(&shape);
        self.parameters.push(ParameterSpec { name, shape, start, tile: None, widening: None, value });
        Ok(&mut self.parameters[index])
    }

    /// A weight of outputs × inputs × any taps, and its bias. `example` is the shape that one output reads.
    pub fn weight_and_bias(&mut self, name: &str, shape: &[f64], example: &[usize]) -> Result<[Expr; 2]> {
        let (fan_in, taps) = (shape[1..].iter().product::<f64>(), shape[2..].iter().product::<f64>());
        let reach = (6.0 / if self.xavier { fan_in + shape[0] * taps } else { fan_in }).sqrt();
        let weight = self.parameter(format!("{name}.weight"), shape, Start::Within(reach))?;
        if let &[height, width, 1] = example {
            weight.tile = Some([height, width]);
        }
        Ok([weight.value, self.parameter(format!("{name}.bias"), &shape[..1], Start::Value(0.0))?.value])
    }

    /// Reads each row of `x` as a vector.
    pub fn linear(&mut self, name: &str, x: Expr, outputs: f64) -> Result<Expr> {
        let shape = x.shape();
        let inputs: usize = shape[1..].iter().product();
        let [weight, bias] = self.weight_and_bias(name, &[outputs, inputs as f64], &shape[1..])?;
        Ok(Linear::call(x.reshape(&[shape[0], inputs]), weight, Some(bias)))
    }

    /// `x` is rows × height × width × channels.
    pub fn convolution(&mut self, name: &str, x: Expr, channels: f64) -> Result<Expr> {
        let shape = x.shape();
        let [weight, bias] =
            self.weight_and_bias(name, &[channels, shape[3] as f64, 3.0, 3.0], &[3, 3, shape[3]])?;
        limits::TENSOR_VALUES.check((shape[1] * shape[2]) as f64 * channels, &self.path)?;
        Ok(Convolution::call(x, weight, bias))
    }

    pub fn layer_norm(&mut self, name: &str, x: Expr) -> Result<Expr> {
        let width = [x.shape()[1] as f64];
        let weight = self.parameter(format!("{name}.weight"), &width, Start::Value(1.0))?.value;
        let bias = self.parameter(format!("{name}.bias"), &width, Start::Value(0.0))?.value;
        Ok(Normalization(Norm { eps: 1e-5, is_centred: true }).call(x, weight, Some(bias)))
    }

    pub fn rms_norm(&mut self, name: &str, x: Expr, eps: f64) -> Result<Expr> {
        let weight =
            self.parameter(format!("{name}.weight"), &[x.shape()[1] as f64], Start::Value(1.0))?.value;
        Ok(Normalization(Norm { eps, is_centred: false }).call(x, weight, None))
    }
}
