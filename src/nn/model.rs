//! A model, and what follows from recording its forward pass. Nothing large is allocated here.

use super::feedforward::Feedforward;
use super::layers::{Layers, ParameterSpec};
use super::mixture::Mixture;
use super::{Part, Sequence, Transformer};
use crate::device::Settings;
use crate::error::Result;
use crate::graph::{Expr, Graph, Operation, trace};
use crate::input::Field;
use crate::limits;
use crate::optim::Traits;
use crate::routing::Layout;

pub(super) enum Architecture {
    Feedforward(Feedforward),
    Transformer(Transformer),
}

impl Architecture {
    /// Records the forward pass over a batch, in the graph under way, and gives the outputs.
    pub fn record(&self, rows: usize, mut layers: Layers) -> Result<(Layers, Expr)> {
        let inputs = |example: &[usize]| Part::Inputs.input(&[&[rows], example].concat());
        let outputs = match self {
            Self::Feedforward(model) => model.forward(&mut layers, inputs(&model.example)),
            Self::Transformer(model) => model.forward(&mut layers, inputs(&[model.sequence.context])),
        }?;
        layers.keep_loads(self.mixture());
        Ok((layers, outputs))
    }

    fn mixture(&self) -> Option<&Mixture> {
        match self {
            Self::Feedforward(model) => model.mixture.as_ref(),
            Self::Transformer(model) => model.mixture.as_ref(),
        }
    }
}

/// What a forward pass asks of a device.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub multiplications: f64,
    /// An upper bound on the values in all its buffers, those of the backward pass included.
    pub values: f64,
    pub largest_buffer: f64,
}

impl Cost {
    fn of(graph: &Graph) -> Self {
        let mut cost = Self::default();
        for node in &graph.nodes {
            let len: f64 = node.shape.iter().map(|side| *side as f64).product();
            let source = || &graph[node.inputs[0]];
            let multiplications = match node.operation {
                Operation::Input(at) if at == Part::Inputs.index() => 1,
                Operation::Result(0) => match &source().operation {
                    Operation::Call(operator) => operator.multiplications(),
                    _ => 1,
                },
                Operation::Matmul => source().shape[1],
                Operation::Reduce(..) | Operation::Expand | Operation::Permute(_) => 1,
                _ => continue,
            };
            cost.multiplications += len * multiplications as f64;
            // Beside each value are its gradient, an activation's slope, and what its operation keeps.
            cost.values += 4.0 * len;
            cost.largest_buffer = cost.largest_buffer.max(len);
        }
        cost
    }
}

pub struct Model {
    pub(super) architecture: Architecture,
    /// The forward pass that evaluates one example.
    pub graph: Graph,
    pub parameters: Vec<ParameterSpec>,
    /// For each layer with a router, the index of each expert's first weight.
    pub expert_weights: Vec<Vec<usize>>,
    /// Of evaluating one example.
    pub example_cost: Cost,
}

impl Model {
    /// `image` is the height and width of an example that is a picture.
    pub fn read(field: &Field, features: usize, image: Option<[usize; 2]>, outputs: usize) -> Result<Self> {
        Self::new(Architecture::Feedforward(Feedforward::read(field, features, image, outputs)?))
    }

    pub fn read_transformer(field: &Field, sequence: Sequence) -> Result<Self> {
        Self::new(Architecture::Transformer(Transformer::read(field, sequence)?))
    }

    fn new(architecture: Architecture) -> Result<Self> {
        let (graph, recorded) = trace(|| architecture.record(1, Layers::default()));
        let (Layers { parameters, expert_weights, .. }, _) = recorded?;
        Ok(Self { parameters, expert_weights, example_cost: Cost::of(&graph), architecture, graph })
    }

    /// Of training on a batch, whose size was given at `path`. Refuses one that is too large.
    pub fn batch_cost(&self, rows: usize, path: &str) -> Result<Cost> {
        let [multiplications, values, largest_buffer] =
            [self.work(), self.example_cost.values, self.example_cost.largest_buffer]
                .map(|it| it * rows as f64);
        limits::TENSOR_VALUES.check(largest_buffer, path)?;
        let Some(mixture) = self.mixture() else {
            return Ok(Cost { multiplications, values, largest_buffer });
        };
        // A mixture pads and drops rows, so its cost is not in proportion to the batch.
        limits::ROUTING_SLOTS
            .check((rows * mixture.tokens_per_example) as f64 * mixture.gating.choices as f64, path)?;
        let cost = Cost::of(&trace(|| self.architecture.record(rows, Layers::for_training())).0);
        limits::TENSOR_VALUES.check(cost.largest_buffer, path).map(|_| cost)
    }

    /// A bound on what a pass holds under some settings, from the `values` of its [`Cost`]. Rounding makes copies of
    /// activations, of the weights and of their gradients.
    pub fn values_under(&self, values: f64, settings: &Settings) -> f64 {
        let roundings = f64::from(settings.dtype.is_half()) + f64::from(settings.narrow_format().is_some());
        values + roundings * (0.5 * values + 2.0 * self.size() as f64)
    }

    pub fn mixture(&self) -> Option<&Mixture> {
        self.architecture.mixture()
    }

    /// Of each of its mixtures, on a batch.
    pub fn layout(&self, rows: usize, training: bool) -> Option<Layout> {
        self.mixture().map(|mixture| mixture.layout(rows * mixture.tokens_per_example, training))
    }

    pub fn transformer(&self) -> Option<&Transformer> {
        let Architecture::Transformer(model) = &self.architecture else { return None };
        Some(model)
    }

    /// How many rows of outputs one example gives, each with a target.
    pub fn predictions(&self) -> usize {
        self.transformer().map_or(1, |model| model.sequence.predicted)
    }

    /// The width of the last layer.
    pub fn outputs(&self) -> usize {
        match &self.architecture {
            Architecture::Feedforward(model) => model.outputs,
            Architecture::Transformer(model) => model.vocab_size,
        }
    }

    /// What an optimizer must know of each parameter, besides its shape.
    pub fn traits(&self) -> Vec<Traits> {
        let pairs = self.parameters.iter().zip(self.stay_f32());
        pairs.map(|(parameter, stays_f32)| Traits { stays_f32, widening: parameter.widening }).collect()
    }

    pub fn size(&self) -> usize {
        self.parameters.iter().map(ParameterSpec::len).sum()
    }

    /// Multiplications in one example's forward pass.
    pub fn work(&self) -> f64 {
        self.example_cost.multiplications
    }

    /// The index of the parameter that a node of the graph is.
    pub fn parameter_at(&self, value: Expr) -> Option<usize> {
        self.parameters.binary_search_by_key(&value, |parameter| parameter.value).ok()
    }
}
