//! A model made ready to run on batches of one size.

use super::Model;
use super::layers::Layers;
use super::mixed_precision::MixedPrecision;
use super::operators::score;
use crate::device::layers::Loss;
use crate::device::{Backend, Buffer};
use crate::graph::{Executable, Expr, Frame, Operation, Pause, Request, gradients, gradients_with, trace};
use crate::lane::{Dtype, Op, Program, Reduction, Rounding};
use crate::routing::Layout;

/// One of a pass's buffers. The numbers of those after `Totals` are layers.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Inputs,
    Targets,
    /// A parameter and its gradient, by its index. The caller swaps its own buffers in for a run.
    Parameter(usize),
    Gradient(usize),
    Outputs,
    /// The batch's summed loss, and how many of its rows were classed rightly.
    Totals,
    /// Of all a transformer's attention, in training.
    LargestLogit,
    /// Heads × queries × keys, in a pass for reading.
    Attention(usize),
    /// Added to the routers' logits in training, layer by layer. It is empty unless the mixture asks for noise.
    Noise,
    /// Added to the probabilities for choosing, layer by layer. It is part of a run's state, and is never rounded.
    Bias,
    /// What balancing makes of the bias after this batch.
    NextBias,
    /// For each layer, totals over the batch: each expert's slots, each one's probability, and the summaries.
    Loads,
    Probabilities(usize),
    Ids(usize),
    Gates(usize),
    Summaries(usize),
    RowOfSlot(usize),
    Counts(usize),
}

impl Part {
    /// The index of a buffer that the caller fills or holds. The graph finds a place for the others.
    #[inline(always)]
    fn bound(self) -> Option<usize> {
        Some(match self {
            Self::Inputs => 0,
            Self::Targets => 1,
            Self::Noise => 2,
            Self::Bias => 3,
            Self::Parameter(index) => 4 + 2 * index,
            Self::Gradient(index) => 5 + 2 * index,
            _ => return None,
        })
    }

    pub(super) fn input(self, shape: &[usize]) -> Expr {
        Expr::input(self.index(), shape)
    }

    pub(super) fn index(self) -> usize {
        self.bound().expect("the caller holds this part")
    }
}

/// What the loss is multiplied by before the backward pass. It is 1 unless the model is rounded.
pub(super) fn loss_scale() -> Expr {
    Expr::scalar(1)
}

/// Records the gradients of an objective by the parameters, in the model's precision.
type Backward<'a> = &'a dyn Fn(Expr) -> Vec<Expr>;

pub struct Pass {
    executable: Executable,
    frame: Frame,
    /// The buffers of the parts that the graph computes.
    kept: Vec<(Part, usize)>,
    /// The count of rows to score, the loss scale, and what `host` works out from that scale.
    coefficients: Vec<f64>,
    /// None unless the model is rounded.
    host: Option<Program>,
    rows: usize,
    /// For each row.
    predictions: usize,
    /// Of the model's mixture, if it has one.
    pub layout: Option<Layout>,
}

impl Pass {
    /// Only in `training` does it take gradients, and does a mixture drop tokens or add noise.
    pub fn new(model: &Model, loss: Loss, rows: usize, training: bool, backend: &mut Backend) -> Self {
        let layers = Layers { training, ..Layers::default() };
        Self::with_ending(model, rows, layers, backend, &|layers, outputs, counted, backward| {
            let targets = Part::Targets.input(&outputs.shape()[..1]);
            let [mean, totals] = Expr::when(counted, || score(loss, outputs, targets, counted));
            layers.kept.extend([(Part::Outputs, outputs), (Part::Totals, totals)]);
            let objective = layers.penalty.map_or(mean, |penalty| mean + penalty);
            if training { backward(objective) } else { Vec::new() }
        })
    }

    /// The gradient of one row's own loss. A mixture drops none of its tokens, and adds no penalty.
    pub fn for_example(model: &Model, loss: Loss, backend: &mut Backend) -> Self {
        Self::with_ending(model, 1, Layers::default(), backend, &|layers, outputs, counted, backward| {
            let [mean, totals] = score(loss, outputs, Part::Targets.input(&outputs.shape()[..1]), counted);
            layers.kept.push((Part::Totals, totals));
            backward(mean)
        })
    }

    /// For one row of a transformer's tokens, with no targets.
    pub fn for_reading(model: &Model, backend: &mut Backend) -> Self {
        let layers = Layers { reading: true, ..Layers::default() };
        Self::with_ending(model, 1, layers, backend, &|layers, outputs, _, _| {
            layers.kept.push((Part::Outputs, outputs));
            Vec::new()
        })
    }

    /// Gives, in the gradients' place, an estimate of the Hessian's diagonal (Liu et al. 2023): the batch's size
    /// times the squared gradient against labels drawn from the model. Its mean is the Gauss-Newton matrix's
    /// diagonal. `Targets` takes a random number for each output, which the labels are drawn with.
    pub fn for_curvature(model: &Model, loss: Loss, rows: usize, backend: &mut Backend) -> Self {
        Self::with_ending(model, rows, Layers::default(), backend, &|_, outputs, _, backward| {
            let noise = Part::Targets.input(&outputs.shape());
            let by_row = |values: Expr, reduction| values.reduce(reduction, &|axis| axis == 1);
            let slopes = match loss {
                Loss::CrossEntropy => {
                    let logits = outputs - by_row(outputs, Reduction::Max);
                    let (odds, noisy) = (logits.unary(Op::Exp), logits + noise);
                    odds / by_row(odds, Reduction::Sum) - noisy.equal(by_row(noisy, Reduction::Max))
                }
                Loss::SquaredError => noise * Expr::constant((2.0 / outputs.shape()[1] as f64).sqrt()),
            };
            let scale = Expr::constant((outputs.shape()[0] as f64).sqrt().recip());
            let objective = Expr::zero().with_slope(outputs, slopes * scale);
            backward(objective).into_iter().map(|gradient| gradient * gradient).collect()
        })
    }

    /// `ending` follows the forward pass. From its outputs and the count of rows to score, it records the gradients.
    fn with_ending(
        model: &Model,
        rows: usize,
        layers: Layers,
        backend: &mut Backend,
        ending: &dyn Fn(&mut Layers, Expr, Expr, Backward) -> Vec<Expr>,
    ) -> Self {
        let (training, mut mixed) = (layers.training, MixedPrecision::of(backend.placement.settings()));
        let (graph, (kept, stores, given)) = trace(|| {
            let (mut layers, mut outputs) =
                model.architecture.record(rows, layers).expect("the model was checked");
            if let Some(mixed) = &mut mixed {
                outputs = mixed.apply(model, &mut layers, outputs);
            }
            let (counted, scale) = (Expr::scalar(0), loss_scale());
            let weights: Vec<_> = layers.parameters.iter().map(|it| it.value).collect();
            let backward = |objective: Expr| {
                let Some(mixed) = &mixed else { return gradients(objective, &weights) };
                let accumulate = |value, earlier, gradient| mixed.accumulate(value, earlier, gradient);
                let scaled = gradients_with(objective * scale, &weights, &accumulate);
                scaled.into_iter().map(|gradient| gradient / scale).collect()
            };
            let places = (0..).map(|index| Part::Gradient(index).index());
            let stores: Vec<_> =
                ending(&mut layers, outputs, counted, &backward).into_iter().zip(places).collect();
            (layers.kept, stores, [counted, scale])
        });
        let hoisted = graph.hoisted(&stores.iter().map(|(value, _)| *value).collect::<Vec<_>>());
        let coefficients = [&given[..], &hoisted].concat();
        let host = graph.program(&coefficients);
        let request = Request {
            bound: Part::Parameter(model.parameters.len()).index(),
            stores: &stores,
            kept: &kept.iter().map(|(_, value)| *value).collect::<Vec<_>>(),
            coefficients: &coefficients,
            for_gpu: backend.placement.gpu().is_some(),
            ..Request::default()
        };
        let (executable, mut frame) = (Executable::new(&graph, request), Frame::default());
        executable.prepare(&mut frame, backend);
        for node in &graph.nodes {
            match node.operation {
                Operation::Input(at) if at < Part::Parameter(0).index() => {
                    frame.buffers[at] = backend.device.alloc(node.len())
                }
                _ => {}
            }
        }
        let kept = kept.into_iter().map(|(part, value)| (part, executable.buffer_of(value))).collect();
        Self {
            executable,
            frame,
            kept,
            coefficients: host.evaluate(&[0.0, 1.0]),
            host: mixed.map(|_| host),
            rows,
            predictions: model.predictions(),
            layout: model.layout(rows, training),
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Scores the first `counted` rows, and nothing if that is 0. Training must count them all.
    /// False if the time that `backend` allows has run out. Running again then carries on.
    pub fn run(&mut self, counted: usize, backend: &mut Backend) -> bool {
        self.coefficients[0] = (counted * self.predictions) as f64;
        self.executable.run(&mut self.frame, &self.coefficients, backend, &mut no_rounding) == Pause::Done
    }

    /// In a rounded model, the backward pass starts from the loss times this. The gradients come out divided by it again.
    pub fn set_loss_scale(&mut self, scale: f64) {
        if let Some(host) = self.host.as_ref().filter(|_| scale != self.coefficients[1]) {
            self.coefficients = host.evaluate(&[0.0, scale]);
        }
    }

    /// Moves the routers' biases, if that is how they balance. Call once a step, after its batch.
    pub fn rebalance(&mut self, backend: &mut Backend) {
        let mut bias = std::mem::take(&mut self[Part::Bias]);
        self.get(Part::NextBias).inspect(|next| backend.layers.pick(next.as_row(), &mut bias, 0));
        self[Part::Bias] = bias;
    }

    /// A part that the graph computes, if this model has it.
    pub fn get(&self, part: Part) -> Option<&Buffer> {
        self.kept.iter().find(|(kept, _)| *kept == part).map(|(_, place)| &self.frame.buffers[*place])
    }

    #[inline(always)]
    fn place(&self, part: Part) -> usize {
        let kept = || self.kept.iter().find(|(kept, _)| *kept == part).expect("the model has this part").1;
        part.bound().unwrap_or_else(kept)
    }
}

/// A model's rounding is all in its graph, so it asks for none.
fn no_rounding() -> Rounding {
    Rounding::nearest(Dtype::F64)
}

impl std::ops::Index<Part> for Pass {
    type Output = Buffer;
    #[inline(always)]
    fn index(&self, part: Part) -> &Buffer {
        &self.frame.buffers[self.place(part)]
    }
}

impl std::ops::IndexMut<Part> for Pass {
    #[inline(always)]
    fn index_mut(&mut self, part: Part) -> &mut Buffer {
        let place = self.place(part);
        &mut self.frame.buffers[place]
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use super::*;
    use crate::device::Placement;
    use crate::input::Field;
    use crate::nn::Sequence;
    use serde_json::json;

    #[test]
    fn a_pass_holds_no_more_than_was_estimated() {
        let plain = Placement::plain(Dtype::F32, None);
        let placements = [
            plain.changed(|it| it.dtype = Dtype::Bf16),
            plain.changed(|it| it.matmul_format = "fp8"),
            plain.changed(|it| (it.dtype, it.master_weights, it.matmul_format) = (Dtype::F16, true, "mxfp4")),
            plain,
        ];
        for settings in [
            json!({ "kind": "linear" }),
            json!({ "hidden": [200, 30, 100], "activation": "gelu", "layer_norm": true }),
            json!({ "kind": "cnn", "channels": [8, 3], "hidden": [20], "activation": "tanh" }),
            json!({ "kind": "moe", "experts": 64, "top_k": 8, "hidden": [], "router_noise": 1 }),
            json!({ "kind": "moe", "capacity_factor": 6, "hidden": [300, 20], "activation": "gelu" }),
            json!({ "kind": "moe", "mode": "active", "capacity_factor": 0.01, "top_k": 4 }),
            json!({ "kind": "transformer", "num_hidden_layers": 3, "qk_norm": true, "num_key_value_heads": 1 }),
            json!({ "kind": "transformer", "num_local_experts": 4, "capacity_factor": 2, "balance": "bias" }),
        ] {
            let value = settings.clone().into();
            let model = match settings["kind"] == "transformer" {
                true => Model::read_transformer(
                    &Field::new(&value, ""),
                    Sequence { context: 8, predicted: 8, kinds: 9 },
                ),
                false => Model::read(&Field::new(&value, ""), 64, Some([8, 8]), 10),
            };
            let model = model.unwrap();
            let estimates =
                [(true, model.batch_cost(50, "").unwrap().values), (false, 50.0 * model.example_cost.values)];
            for ((training, values), placement) in
                estimates.iter().flat_map(|it| placements.each_ref().map(|on| (it, on)))
            {
                let pass = Pass::new(&model, Loss::CrossEntropy, 50, *training, &mut Backend::new(placement));
                let estimate = model.values_under(*values, placement.settings());
                let held: usize = pass.frame.buffers.iter().map(Buffer::len).sum();
                assert!(held as f64 <= estimate, "{settings} holds {held} values, not {estimate}");
            }
        }
    }
}
