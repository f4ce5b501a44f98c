//! The pass that rounds a model where PyTorch does. It records the forward pass again, with a rounding after each
//! operation that gives 16 bits. Arithmetic inside an operation is in f32, as in a framework's kernels.
//! The same pass gives linear layers their `matmul_format`.

use super::attention::{BatchMatmul, Rotate};
use super::layers::Layers;
use super::mixture_operators::{Combine, GroupedLinear, Route};
use super::narrow_product::NarrowProduct;
use super::operators::{Convolution, Embedding, Linear, MaxPool, Normalization};
use super::{Model, Part};
use crate::device::Settings;
use crate::device::narrow::NarrowFormat;
use crate::graph::{Expr, Graph, Node, Operation};
use crate::lane::{Dtype, Op};
use std::collections::BTreeMap;

/// How an operation treats formats. Only its first result is ever in 16 bits.
#[derive(Clone, Copy)]
enum Casting {
    /// It casts its inputs to 16 bits, from this one on, and gives 16 bits.
    Product(usize),
    /// It gives 16 bits if its first so many inputs all have them.
    Widest(usize),
    /// It moves the values of its first input, so it has nothing to round.
    Copy,
    /// It gives f32, as a softmax, a sum and a loss do.
    Float,
}

impl Casting {
    fn of(node: &Node) -> Self {
        match &node.operation {
            Operation::Apply(_) if !node.on_host => Self::Widest(node.inputs.len()),
            Operation::Expand | Operation::Permute(_) => Self::Copy,
            operation if operation.is_alias() => Self::Copy,
            _ if node.calls::<Linear>() || node.calls::<Convolution>() || node.calls::<BatchMatmul>() => {
                Self::Product(0)
            }
            _ if node.calls::<GroupedLinear>() => Self::Product(1),
            _ if node.calls::<Normalization>() || node.calls::<Rotate>() => Self::Widest(node.inputs.len()),
            _ if node.calls::<Combine>() => Self::Widest(2),
            _ if node.calls::<Embedding>() || node.calls::<MaxPool>() || node.calls::<Route>() => Self::Copy,
            _ => Self::Float,
        }
    }
}

/// For a linear layer, or the experts' grouped one, which of its inputs holds the rows.
fn rows_of_linear(node: &Node) -> Option<usize> {
    node.calls::<Linear>().then_some(0).or(node.calls::<GroupedLinear>().then_some(1))
}

impl Model {
    /// For each parameter, whether it is a linear layer's matrix, which `matmul_format` rounds.
    pub fn linear_weights(&self) -> Vec<bool> {
        let mut read = self.read_by(|node| rows_of_linear(node).is_some());
        read.iter_mut().zip(&self.parameters).for_each(|(read, it)| *read &= it.shape.len() == 2);
        read
    }

    /// For each parameter, whether autocast leaves it in f32, as it does unless only products read it.
    pub fn stay_f32(&self) -> Vec<bool> {
        self.read_by(|node| !matches!(Casting::of(node), Casting::Product(_)))
    }

    fn read_by(&self, is_reader: impl Fn(&Node) -> bool) -> Vec<bool> {
        let mut read = vec![false; self.parameters.len()];
        let inputs = self.graph.nodes.iter().filter(|node| is_reader(node)).flat_map(|node| &node.inputs);
        inputs.filter_map(|input| self.parameter_at(*input)).for_each(|index| read[index] = true);
        read
    }
}

/// For each node, whether it is part of an activation's working, which is never stored.
fn inner_nodes(graph: &Graph) -> Vec<bool> {
    let mut is_inner = vec![false; graph.nodes.len()];
    for node in graph.nodes.iter().filter(|node| matches!(node.operation, Operation::WithSlope)) {
        let (value, argument, slope) = (node.inputs[0], node.inputs[1], node.inputs[2]);
        let mut unvisited = [&graph[value].inputs[..], &[slope]].concat();
        while let Some(expr) = unvisited.pop() {
            if expr != value && expr != argument && !std::mem::replace(&mut is_inner[expr.index()], true) {
                unvisited.extend(&graph[expr].inputs);
            }
        }
    }
    is_inner
}

/// What makes a tensor one of 16 bits, which decides how its gradient is held.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// An operation gave it. Its gradient is in 16 bits, and so is the sum of those that its readers send back.
    Computed,
    /// Autocast made it for a product. Each reader has a copy, so their gradients are summed in f32.
    Cast,
    /// It is a parameter. The optimizer rounds its gradient, so that the page can show what that loses.
    Parameter,
}

pub struct MixedPrecision {
    /// None in f32.
    round: Option<Op>,
    format: Option<NarrowFormat>,
    /// Otherwise the whole model is in 16 bits, as after `model.to(dtype)`.
    autocast: bool,
    halves: BTreeMap<Expr, Origin>,
}

impl MixedPrecision {
    /// None if the settings round nothing.
    pub fn of(settings: &Settings) -> Option<Self> {
        let round = if settings.dtype == Dtype::F16 { Op::RoundF16 } else { Op::RoundBf16 };
        let (round, format) = (settings.dtype.is_half().then_some(round), settings.narrow_format());
        let autocast = settings.master_weights || round.is_none();
        (round.is_some() || format.is_some()).then(|| Self {
            round,
            format,
            autocast,
            halves: BTreeMap::new(),
        })
    }

    fn mark(&mut self, value: Expr, origin: Origin) -> Expr {
        self.halves.entry(value).or_insert(origin);
        value
    }

    fn is_half(&self, value: Expr) -> bool {
        self.halves.contains_key(&value)
    }

    fn cast(&mut self, value: Expr, origin: Origin) -> Expr {
        match self.round {
            Some(round) if !self.is_half(value) => self.mark(value.unary(round), origin),
            _ => value,
        }
    }

    /// Takes a forward pass that has just been recorded, and gives the new outputs.
    pub fn apply(&mut self, model: &Model, layers: &mut Layers, outputs: Expr) -> Expr {
        let is_inner = Expr::with_graph(inner_nodes);
        let old: Vec<_> = Expr::with_graph(|graph| graph.exprs().collect());
        let mut new = old.clone();
        for (parameter, stays_f32) in layers.parameters.iter().zip(model.stay_f32()) {
            new[parameter.value.index()] = match self.autocast {
                true if stays_f32 => parameter.value,
                true => self.cast(parameter.value, Origin::Parameter),
                false => self.mark(parameter.value, Origin::Parameter),
            };
        }
        let takes_half_data = !self.autocast && model.transformer().is_none();
        for (old, is_inner) in old.into_iter().zip(is_inner) {
            let (at, node) = (old.index(), old.node());
            match node.operation {
                Operation::Input(part) if part == Part::Inputs.index() && takes_half_data => {
                    new[at] = self.cast(old, Origin::Computed)
                }
                // A call's results were recorded with it.
                Operation::Input(_) | Operation::Result(_) => {}
                _ => {
                    let inputs = node.inputs.iter().map(|input| new[input.index()]).collect();
                    let values = self.record(&node, inputs, old, is_inner);
                    let first = at + usize::from(matches!(node.operation, Operation::Call(_)));
                    new[first..][..values.len()].copy_from_slice(&values);
                }
            }
        }
        layers.replace_values(&new);
        new[outputs.index()]
    }

    /// Records `old` again on other inputs, and gives its values.
    fn record(&mut self, node: &Node, mut inputs: Vec<Expr>, old: Expr, is_inner: bool) -> Vec<Expr> {
        let casting = Casting::of(node);
        if let Casting::Product(first) = casting {
            inputs[first..].iter_mut().for_each(|input| *input = self.cast(*input, Origin::Cast));
        }
        let mut values = match (self.format, rows_of_linear(node), &node.operation) {
            (Some(format), Some(rows_at), Operation::Call(layer)) => {
                let shape = [inputs[rows_at].shape()[0], inputs[rows_at + 1].shape()[0]];
                NarrowProduct { format, layer: layer.clone(), inputs: inputs.clone(), rows_at }.call(&shape)
            }
            _ => old.with_inputs(&inputs),
        };
        let is_narrow = |input: &Expr| self.is_half(*input) || input.is_on_host();
        values[0] = match casting {
            Casting::Copy if self.is_half(inputs[0]) => self.mark(values[0], Origin::Computed),
            Casting::Widest(count) if !inputs[..count].iter().all(is_narrow) => values[0],
            Casting::Widest(_) if is_inner => self.mark(values[0], Origin::Computed),
            Casting::Widest(_) | Casting::Product(_) => self.cast(values[0], Origin::Computed),
            Casting::Copy | Casting::Float => values[0],
        };
        values
    }

    /// Adds a gradient to those that have reached `value` so far, in the format that PyTorch holds them in.
    pub fn accumulate(&self, value: Expr, earlier: Option<Expr>, gradient: Expr) -> Expr {
        let rounded = |gradient: Expr| {
            let operation = Expr::with_graph(|graph| graph[graph.source(gradient)].operation.clone());
            let is_rounded = |round: &Op| matches!(operation, Operation::Apply(op) if op == *round);
            self.round.filter(|round| !is_rounded(round)).map_or(gradient, |round| gradient.unary(round))
        };
        match (self.halves.get(&value), earlier) {
            (None | Some(Origin::Parameter), None) => gradient,
            (None, Some(earlier)) => earlier + gradient,
            (Some(_), None) => rounded(gradient),
            (Some(Origin::Parameter), Some(earlier)) => rounded(earlier) + rounded(gradient),
            (Some(Origin::Cast), Some(earlier)) => earlier + rounded(gradient),
            (Some(Origin::Computed), Some(earlier)) => rounded(earlier + rounded(gradient)),
        }
    }
}
