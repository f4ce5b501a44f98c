//! The built-in models as forward passes, and what follows from recording one. Nothing large is allocated here.

use super::Part;
use super::activation::{self, Activation};
use super::layers::{Layers, ParameterSpec};
use super::mixture::{MIXTURE_OPTIONS, Mixture};
use super::operators::MaxPool;
use crate::error::{Code, Result};
use crate::graph::{Expr, Graph, Operation, trace};
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::limits;

const WIDTH: Range = Range::at_least(1.0);
/// Of an MLP or an expert. Other models have no hidden layer unless it is given.
const USUAL_HIDDEN: &[f64] = &[64.0];

pub static MODEL_OPTIONS: &[OptionSpec] = &[
    OptionSpec::choice("kind", &["mlp", "cnn", "linear", "logistic", "moe"], "The family of the model."),
    OptionSpec::integers("channels", "Of each 3 × 3 convolution, which a 2 × 2 pooling follows.")
        .default(&[8.0])
        .within(WIDTH),
    OptionSpec::integers("hidden", "The width of each hidden layer, such as 32, 16.")
        .optional(USUAL_HIDDEN)
        .within(WIDTH),
    OptionSpec::choice("activation", &activation::NAMES, "What follows each hidden layer."),
    OptionSpec::flag("layer_norm", "Normalise each hidden layer before its activation."),
    OptionSpec::choice(
        "init",
        &["kaiming", "xavier"],
        "Scale the first weights by a layer's inputs, or by its outputs too.",
    ),
];

/// A model's settings.
pub(super) struct Architecture {
    path: String,
    /// The shape of one example: its features, or height × width × 1.
    example: Vec<usize>,
    channels: Vec<f64>,
    hidden: Vec<f64>,
    outputs: usize,
    activation: Activation,
    layer_norm: bool,
    xavier: bool,
    mixture: Option<Mixture>,
}

impl Architecture {
    fn read(field: &Field, features: usize, image: Option<[usize; 2]>, outputs: usize) -> Result<Self> {
        field.keys()?;
        let of_mixture: Vec<_> = MIXTURE_OPTIONS.iter().map(|option| option.name).collect();
        let others = [&of_mixture[..], &["weights"]].concat();
        let options = Options::read(MODEL_OPTIONS, field, Dialect::Torch, &others)?;
        let kind = options.choice("kind");
        let foreign: &[&str] = match kind {
            "cnn" => &[],
            "mlp" => &["channels"],
            "moe" => &["channels", "layer_norm"],
            _ => &["channels", "hidden", "activation", "layer_norm"],
        };
        let of_mixture = of_mixture.iter().filter(|_| kind != "moe");
        if let Some(given) = foreign.iter().chain(of_mixture).find_map(|key| field.get(key).given()) {
            return Err(given.error(Code::NotForModel).text("kind", kind));
        }
        if kind == "logistic" && outputs == 1 {
            return Err(field.get("kind").error(Code::NeedsClasses));
        }
        if kind == "cnn" && image.is_none() {
            return Err(field.get("kind").error(Code::NeedsImages));
        }
        let is_usual = matches!(kind, "mlp" | "moe") && !field.get("hidden").is_given();
        let hidden = if is_usual { USUAL_HIDDEN } else { options.list("hidden") };
        Ok(Self {
            path: field.path.clone(),
            example: image.map_or(vec![features], |[height, width]| vec![height, width, 1]),
            channels: if kind == "cnn" { options.list("channels").to_vec() } else { Vec::new() },
            hidden: hidden.to_vec(),
            outputs,
            activation: Activation(options.number("activation") as usize),
            layer_norm: options.is_on("layer_norm"),
            xavier: options.choice("init") == "xavier",
            mixture: (kind == "moe").then(|| Mixture::read(field, features, hidden)).transpose()?,
        })
    }

    /// Records the forward pass over a batch, in the graph under way, and gives the outputs.
    pub fn record(&self, rows: usize, training: bool) -> Result<(Layers, Expr)> {
        let mut layers = Layers { training, xavier: self.xavier, ..Layers::default() };
        let inputs = Part::Inputs.input(&[&[rows], &self.example[..]].concat());
        let outputs = self.forward(&mut layers, inputs)?;
        Ok((layers, outputs))
    }

    fn forward(&self, layers: &mut Layers, mut x: Expr) -> Result<Expr> {
        layers.path = format!("{}.channels", self.path);
        for (number, channels) in (1..).zip(&self.channels) {
            if x.shape()[1..3].contains(&1) {
                let error = Code::PooledAway.at(&layers.path).count("value", self.channels.len());
                return Err(error.count("allowed", number - 1));
            }
            x = layers.convolution(&format!("conv{number}"), x, *channels)?;
            x = MaxPool::call(self.activation.apply(x), number == self.channels.len());
        }
        layers.path = format!("{}.hidden", self.path);
        if let Some(mixture) = &self.mixture {
            x = layers.mixture(x, mixture, self.activation)?;
            return layers.linear("head", x, self.outputs as f64);
        }
        for (number, width) in (1..).zip(&self.hidden) {
            x = layers.linear(&format!("fc{number}"), x, *width)?;
            if self.layer_norm {
                x = layers.layer_norm(&format!("norm{number}"), x)?;
            }
            x = self.activation.apply(x);
        }
        layers.linear(&format!("fc{}", self.hidden.len() + 1), x, self.outputs as f64)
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
    /// Of evaluating one example.
    pub example_cost: Cost,
}

impl Model {
    /// `image` is the height and width of an example that is a picture.
    pub fn read(field: &Field, features: usize, image: Option<[usize; 2]>, outputs: usize) -> Result<Self> {
        let architecture = Architecture::read(field, features, image, outputs)?;
        let (graph, recorded) = trace(|| architecture.record(1, false));
        Ok(Self { parameters: recorded?.0.parameters, example_cost: Cost::of(&graph), architecture, graph })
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
        limits::ROUTING_SLOTS.check(rows as f64 * mixture.gating.choices as f64, path)?;
        let cost = Cost::of(&trace(|| self.architecture.record(rows, true)).0);
        limits::TENSOR_VALUES.check(cost.largest_buffer, path).map(|_| cost)
    }

    pub fn mixture(&self) -> Option<&Mixture> {
        self.architecture.mixture.as_ref()
    }

    /// The width of the last layer.
    pub fn outputs(&self) -> usize {
        self.architecture.outputs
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
