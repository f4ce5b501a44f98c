//! A model made ready to run on batches of one size.

use super::Model;
use super::layers::Layers;
use super::operators::score;
use crate::device::layers::Loss;
use crate::device::{Backend, Buffer};
use crate::graph::{Executable, Expr, Frame, Operation, Request, gradients, trace};
use crate::lane::{Dtype, Op, Reduction, Rounding};
use crate::routing::Layout;

/// One of a pass's buffers. Those after `Totals` are a mixture's.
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
    /// Added to the router's logits in training. It is empty unless the mixture asks for noise.
    Noise,
    /// Added to the probabilities for choosing. It is part of a run's state, and is never rounded.
    Bias,
    Probabilities,
    Ids,
    Gates,
    Summaries,
    RowOfSlot,
    Counts,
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

pub struct Pass {
    executable: Executable,
    frame: Frame,
    /// The buffers of the parts that the graph computes.
    kept: Vec<(Part, usize)>,
    /// Of the model's mixture, if it has one.
    pub layout: Option<Layout>,
    rebalancing: Option<Executable>,
}

impl Pass {
    /// Only in `training` does it take gradients, and does a mixture drop tokens or add noise.
    pub fn new(model: &Model, loss: Loss, rows: usize, training: bool, backend: &mut Backend) -> Self {
        Self::with_ending(model, rows, training, backend, &|layers, outputs, counted| {
            let targets = Part::Targets.input(&[rows]);
            let [mean, totals] = Expr::when(counted, || score(loss, outputs, targets, counted));
            layers.kept.extend([(Part::Outputs, outputs), (Part::Totals, totals)]);
            gradients(
                mean,
                &layers.parameters.iter().filter(|_| training).map(|it| it.value).collect::<Vec<_>>(),
            )
        })
    }

    /// Gives, in the gradients' place, an estimate of the Hessian's diagonal (Liu et al. 2023): the batch's size
    /// times the squared gradient against labels drawn from the model. Its mean is the Gauss-Newton matrix's
    /// diagonal. `Targets` takes a random number for each output, which the labels are drawn with.
    pub fn for_curvature(model: &Model, loss: Loss, rows: usize, backend: &mut Backend) -> Self {
        Self::with_ending(model, rows, false, backend, &|layers, outputs, _| {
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
            let objective =
                Expr::zero().with_slope(outputs, slopes * Expr::constant((rows as f64).sqrt().recip()));
            let weights: Vec<_> = layers.parameters.iter().map(|it| it.value).collect();
            gradients(objective, &weights).into_iter().map(|gradient| gradient * gradient).collect()
        })
    }

    /// `ending` follows the forward pass. From its outputs and the count of rows to score, it records the gradients.
    fn with_ending(
        model: &Model,
        rows: usize,
        training: bool,
        backend: &mut Backend,
        ending: &dyn Fn(&mut Layers, Expr, Expr) -> Vec<Expr>,
    ) -> Self {
        let (graph, (kept, stores, counted)) = trace(|| {
            let (mut layers, outputs) =
                model.architecture.record(rows, training).expect("the model was checked");
            let (places, counted) = ((0..).map(|index| Part::Gradient(index).index()), Expr::scalar(0));
            let stores: Vec<_> = ending(&mut layers, outputs, counted).into_iter().zip(places).collect();
            (layers.kept, stores, counted)
        });
        let request = Request {
            bound: Part::Parameter(model.parameters.len()).index(),
            stores: &stores,
            kept: &kept.iter().map(|(_, value)| *value).collect::<Vec<_>>(),
            coefficients: &[counted],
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
        let layout = model.mixture().map(|mixture| mixture.layout(rows, training));
        let mut pass = Self { executable, frame, kept, layout, rebalancing: None };
        if let Some((rate, layout)) = model.mixture().and_then(|mixture| mixture.bias_rate).zip(layout) {
            let counts = pass.place(Part::Counts);
            let (graph, bias) = trace(|| {
                let [bias, counts] =
                    [Part::Bias.index(), counts].map(|at| Expr::input(at, &[layout.experts]));
                super::mixture::rebalanced(bias, counts, rate, layout)
            });
            let (bound, stores) = (pass.frame.buffers.len(), &[(bias, Part::Bias.index())]);
            pass.rebalancing = Some(Executable::new(&graph, Request { bound, stores, ..Request::default() }));
        }
        pass
    }

    pub fn rows(&self) -> usize {
        self[Part::Targets].len()
    }

    /// Scores the first `counted` rows, and nothing if that is 0. Training must count them all.
    pub fn run(&mut self, counted: usize, backend: &mut Backend) {
        self.executable.run(&mut self.frame, &[counted as f64], backend, &mut no_rounding);
    }

    /// Moves a mixture's bias, if that is how it balances. Call once a step, after its batch.
    pub fn rebalance(&mut self, backend: &mut Backend) {
        if let Some(rebalancing) = &self.rebalancing {
            rebalancing.run(&mut self.frame, &[], backend, &mut no_rounding);
        }
    }

    #[inline(always)]
    fn place(&self, part: Part) -> usize {
        let kept = || self.kept.iter().find(|(kept, _)| *kept == part).expect("the model has this part").1;
        part.bound().unwrap_or_else(kept)
    }
}

/// A model works in its device's own format, and asks for none.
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
    use serde_json::json;

    #[test]
    fn a_pass_holds_no_more_than_was_estimated() {
        let backend = &mut Backend::new(&Placement::plain(Dtype::F32, None));
        for settings in [
            json!({ "kind": "linear" }),
            json!({ "hidden": [200, 30, 100], "activation": "gelu", "layer_norm": true }),
            json!({ "kind": "cnn", "channels": [8, 3], "hidden": [20], "activation": "tanh" }),
            json!({ "kind": "moe", "experts": 64, "top_k": 8, "hidden": [], "router_noise": 1 }),
            json!({ "kind": "moe", "capacity_factor": 6, "hidden": [300, 20], "activation": "gelu" }),
            json!({ "kind": "moe", "mode": "active", "capacity_factor": 0.01, "top_k": 4 }),
        ] {
            let model = Model::read(&Field::new(&settings.clone().into(), ""), 64, Some([8, 8]), 10).unwrap();
            let estimates =
                [(true, model.batch_cost(50, "").unwrap().values), (false, 50.0 * model.example_cost.values)];
            for (training, estimate) in estimates {
                let pass = Pass::new(&model, Loss::CrossEntropy, 50, training, backend);
                let held: usize = pass.frame.buffers.iter().map(Buffer::len).sum();
                assert!(held as f64 <= estimate, "{settings} holds {held} values, not {estimate}");
            }
        }
    }
}
