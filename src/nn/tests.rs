//! Each operation's gradient, against finite differences of its own forward pass in f64.

use super::activation::{Activation, NAMES, silu};
use super::attention::{RotaryTables, attend};
use super::layers::{Layers, Start};
use super::operators::{Embedding, MaxPool, score};
use super::{Model, Part};
use crate::device::layers::Loss;
use crate::device::{Backend, Gpu, Placement};
use crate::error::Result;
use crate::graph::{Executable, Expr, Frame, Graph, Operation, Request, gradients, trace};
use crate::input::Field;
use crate::lane::{Dtype, Op, Reduction, Rounding};
use serde_json::json;

const STEP: f64 = 1e-6;
const TOLERANCE: f64 = 1e-7;
/// More buffers than any case has inputs.
const BOUND: usize = 64;

/// Each input's buffer, and its values.
type Inputs = Vec<(usize, Vec<f64>)>;

/// A loss that weighs every output differently, and its gradient by every input.
struct Case {
    graph: Graph,
    /// The loss, each input's gradient, and then every result of an operator.
    kept: Vec<Expr>,
    /// Between −0.9 and 0.9.
    inputs: Inputs,
}

impl Case {
    fn new(record: impl FnOnce() -> Expr) -> Self {
        let mut inputs = Vec::new();
        let (graph, mut kept) = trace(|| {
            let (output, mut variables) = (record(), Vec::new());
            for expr in Expr::with_graph(Graph::exprs) {
                let Operation::Input(buffer) = expr.node().operation else { continue };
                let value = |at: usize| 0.9 * ((at + 1).pow(2) as f64 + (buffer as f64).sqrt()).sin();
                inputs.push((buffer, (0..expr.len()).map(value).collect()));
                variables.push(expr);
            }
            let weights = Expr::arange(output.len()).unary(Op::Cos) + Expr::constant(0.25);
            let loss = (output * weights.reshape(&output.shape())).sum();
            [vec![loss], gradients(loss, &variables)].concat()
        });
        kept.extend(graph.exprs().filter(|expr| matches!(graph[*expr].operation, Operation::Result(_))));
        Self { graph, kept, inputs }
    }

    /// Gives a function from the inputs' values to those of `kept`. Results start as NaN, to show any left unwritten.
    fn prepare(&self, kept: &[Expr], placement: Placement) -> impl FnMut(&Inputs) -> Vec<Vec<f64>> {
        // The only number from the host is a router's loss scale.
        let (coefficients, for_gpu) = (&self.graph.hoisted(kept), placement.gpu().is_some());
        let request = Request { bound: BOUND, kept, coefficients, for_gpu, ..Request::default() };
        let (executable, mut frame) = (Executable::new(&self.graph, request), Frame::default());
        let mut backend = Backend::new(&placement);
        executable.prepare(&mut frame, &mut backend);
        self.inputs.iter().for_each(|(at, values)| frame.buffers[*at] = backend.device.alloc(values.len()));
        let places: Vec<_> = kept.iter().map(|expr| executable.buffer_of(*expr)).collect();
        move |inputs| {
            for at in &places {
                let buffer = &mut frame.buffers[*at];
                buffer.write(&vec![f64::NAN; buffer.len()]);
            }
            inputs.iter().for_each(|(at, values)| frame.buffers[*at].write(values));
            executable.run(&mut frame, &[1.0], &mut backend, &mut || Rounding::nearest(Dtype::F64));
            let downloads: Vec<_> = places.iter().map(|at| frame.buffers[*at].download()).collect();
            placement.gpu().into_iter().for_each(|gpu| pollster::block_on(gpu.settled()));
            downloads.into_iter().map(|download| download.take().unwrap().into_f64()).collect()
        }
    }
}

/// Holds the gradients on a device to central differences.
fn check_on(placement: Placement, tolerance: f64, label: &str, record: impl Fn() -> Expr) {
    let (case, reference) = (Case::new(&record), Case::new(&record));
    let found = case.prepare(&case.kept, placement)(&case.inputs);
    assert!(found.iter().flatten().all(|value| value.is_finite()), "{label}: a result was left unwritten");
    let mut loss = reference.prepare(&reference.kept[..1], in_f64());
    for (input, ((_, values), gradient)) in case.inputs.iter().zip(&found[1..]).enumerate() {
        assert_eq!(gradient.len(), values.len(), "{label}: input {input}");
        for (at, slope) in gradient.iter().enumerate() {
            let [above, below] = [STEP, -STEP].map(|step| {
                let mut moved = case.inputs.clone();
                moved[input].1[at] += step;
                loss(&moved)[0][0]
            });
            let expected = (above - below) / (2.0 * STEP);
            let is_close = (slope - expected).abs() <= tolerance * (1.0 + expected.abs());
            assert!(is_close, "{label}: input {input} has {slope} at {at}, not {expected}");
        }
    }
}

fn check(label: &str, record: impl Fn() -> Expr) {
    check_on(in_f64(), TOLERANCE, label, record);
}

/// For operators, whose shaders are written apart from their CPU kernels.
fn check_on_both(gpu: &Gpu, label: &str, record: impl Fn(&mut Layers) -> Expr) {
    let record = || record(&mut Layers::for_training());
    check(label, record);
    check_on(Placement::plain(Dtype::F32, Some(gpu)), 1e-4, &format!("{label} on the GPU"), record);
}

fn in_f64() -> Placement {
    Placement::plain(Dtype::F64, None)
}

fn open_gpu() -> Gpu {
    pollster::block_on(Gpu::open()).expect("a GPU adapter")
}

fn x(shape: &[usize]) -> Expr {
    Part::Inputs.input(shape)
}

/// The two roundings are left out, since they pass a gradient through unchanged by design.
#[test]
fn elementwise_operations_with_broadcasting() {
    use Op::*;
    #[rustfmt::skip]
    let ops = [
        Neg, Sqrt, Abs, Sign, Floor, Exp, FastExp, Expm1, Log, Log1p, Sin, Cos, Sinh, Cosh, Tanh, Sigmoid, Softplus,
        Asin, Acos, Add, Sub, Mul, Div, Max, Min, Pow, Mod, Atan2, Less, LessEqual, Equal, Select,
    ];
    let shapes: [[&[usize]; 3]; 4] =
        [[&[2, 3]; 3], [&[2, 1, 3], &[4, 1], &[3]], [&[], &[2, 3], &[1, 1]], [&[3], &[1], &[2, 1]]];
    for (op, shapes) in ops.into_iter().flat_map(|op| shapes.map(|shapes| (op, shapes))) {
        check(&format!("{op:?} of {shapes:?}"), || {
            let mut operands: Vec<_> = (0..op.arity()).map(|at| Expr::input(at, shapes[at])).collect();
            operands[0] = match op {
                Sqrt | Log | Pow => operands[0] + Expr::one(),
                Select => operands[0].less(Expr::zero()),
                _ => operands[0],
            };
            Expr::apply(op, &operands)
        });
    }
}

#[test]
fn a_value_that_is_used_twice_or_not_at_all() {
    check("a square", || x(&[5]) * x(&[5]));
    check("two paths", || x(&[5]).unary(Op::Sin).named("wave") / (x(&[5]) + Expr::constant(2.0)));
    check("an unused input", || [Expr::input(1, &[2]), x(&[3]).unary(Op::Exp)][1]);
}

#[test]
fn changes_of_shape() {
    check("expand", || x(&[2, 1, 3]).expand(&[2, 2, 4, 3]));
    check("expand of one value", || x(&[1]).expand(&[2, 3]));
    check("reshape", || x(&[2, 6]).reshape(&[3, 4]) * Expr::input(1, &[4]));
    for order in [[0, 2, 1], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        check(&format!("permute {order:?}"), || x(&[2, 3, 4]).permute(&order));
        check(&format!("permute {order:?} with a short axis"), || x(&[2, 1, 4]).permute(&order));
    }
}

#[test]
fn reductions_over_any_axes() {
    for reduction in [Reduction::Sum, Reduction::Max, Reduction::Min] {
        for axes in 1..8 {
            let label = format!("{reduction:?} over {axes:03b}");
            check(&label, || x(&[2, 3, 4]).reduce(reduction, &|axis| axes >> axis & 1 == 1));
        }
        // A tie between copies of one value must not count it twice.
        check(&format!("{reduction:?} of ties"), || x(&[3]).expand(&[2, 3]).reduce(reduction, &|_| true));
    }
}

#[test]
fn matrix_products() {
    for [rows, depth, columns] in [[2, 3, 4], [3, 3, 3], [1, 4, 2], [3, 1, 2], [4, 2, 1]] {
        let label = format!("{rows} × {depth} × {columns}");
        check(&label, || x(&[rows, depth]).matmul(Expr::input(1, &[depth, columns])));
        check(&label, || {
            x(&[depth, rows]).transposed().matmul(Expr::input(1, &[columns, depth]).transposed())
        });
        check(&label, || x(&[rows, depth]).matmul(x(&[rows, depth]).transposed()));
    }
}

#[test]
fn activations() {
    for (index, name) in NAMES.into_iter().enumerate() {
        // GELU states the slope of the true function, which its series only approaches.
        let tolerance = if name == "gelu" { 1e-5 } else { TOLERANCE };
        check_on(in_f64(), tolerance, name, || Activation(index).apply(x(&[40]) * Expr::constant(4.0)));
    }
}

#[test]
fn layers_and_losses() {
    let gpu = &open_gpu();
    for [rows, inputs, outputs] in [[3, 5, 4], [1, 2, 1]] {
        check_on_both(gpu, "linear", |layers| {
            layers.linear("fc", x(&[rows, inputs]), outputs as f64).unwrap()
        });
    }
    check_on_both(gpu, "layer norm", |layers| layers.layer_norm("norm", x(&[3, 5])).unwrap());
    check_on_both(gpu, "convolution", |layers| layers.convolution("conv", x(&[2, 3, 4, 2]), 3.0).unwrap());
    for (shape, flatten) in [([2, 4, 2, 2], false), ([2, 5, 3, 2], false), ([1, 4, 5, 3], true)] {
        check_on_both(gpu, &format!("pool of {shape:?}"), |_| MaxPool::call(x(&shape), flatten));
    }
    for (loss, outputs) in [(Loss::CrossEntropy, 4), (Loss::SquaredError, 4), (Loss::SquaredError, 1)] {
        check_on_both(gpu, "loss", |_| {
            score(loss, x(&[3, outputs]), Expr::arange(3), Expr::constant(3.0))[0]
        });
    }
}

#[test]
fn a_transformers_operators() {
    let gpu = &open_gpu();
    check_on_both(gpu, "RMS norm", |layers| layers.rms_norm("norm", x(&[3, 5]), 1e-3).unwrap());
    check_on_both(gpu, "SiLU", |_| silu(x(&[20]) * Expr::constant(4.0)));
    check_on_both(gpu, "embedding", |_| {
        Embedding::call(x(&[3, 2]), Expr::arange(7).binary(Op::Mod, Expr::constant(2.0)), None)
    });
    check_on_both(gpu, "rotary", |_| RotaryTables::new(10.0).rotate(x(&[2, 3, 2, 4])));
    for [positions, key_heads] in [[3, 1], [5, 2], [1, 2]] {
        check_on_both(gpu, "attention", |_| {
            let [queries, keys, values] = [(0, 2), (1, key_heads), (2, key_heads)]
                .map(|(at, heads)| Expr::input(at, &[2, positions, heads, 2]));
            attend(queries, keys, values, 0.7).outputs
        });
    }
}

/// A new layer made of existing operations. This is all that it takes.
fn rms_norm(layers: &mut Layers, name: &str, x: Expr) -> Result<Expr> {
    let width = x.shape()[1] as f64;
    let weight = layers.parameter(format!("{name}.weight"), &[width], Start::Value(1.0))?.value;
    let mean_square = (x * x).reduce(Reduction::Sum, &|axis| axis == 1) / Expr::constant(width);
    Ok(x / (mean_square + Expr::constant(1e-5)).sqrt() * weight)
}

#[test]
fn a_layer_with_no_operator_of_its_own() {
    check_on_both(&open_gpu(), "RMS norm", |layers| rms_norm(layers, "norm", x(&[3, 5])).unwrap());
}

/// Route, the grouped product and combine. The router's own losses are written out here from their definitions.
#[test]
fn a_mixture_in_every_mode() {
    let gpu = &open_gpu();
    for mut settings in [
        json!({ "top_k": 1 }),
        json!({ "top_k": 2, "renorm": true, "balance": "bias" }),
        json!({ "top_k": 2, "mode": "active", "capacity_factor": 0.6, "router_noise": 1 }),
        json!({ "top_k": 2, "capacity_factor": 0.7, "balance": "switch", "z_loss_weight": 0.3 }),
        json!({ "top_k": 1, "capacity_factor": 3 }),
    ] {
        let label = settings.to_string();
        settings.as_object_mut().unwrap().extend(
            [("kind", json!("moe")), ("experts", json!(3)), ("hidden", json!([2]))]
                .map(|(key, it)| (key.into(), it)),
        );
        let model = Model::read(&Field::new(&settings.into(), ""), 3, None, 1).unwrap();
        let (mixture, c) = (model.mixture().unwrap(), Expr::constant);
        check_on_both(gpu, &label, |layers| {
            let y = layers.mixture(x(&[5, 3]), mixture, Activation(2)).unwrap();
            let part = |part: fn(usize) -> Part| layers.part(part(0));
            let shares = part(Part::Counts) / c(5.0 * mixture.gating.choices as f64);
            let switch = c(3.0) * (part(Part::Probabilities) * shares).sum() / c(5.0);
            let z_loss = (part(Part::Summaries) * Expr::arange(3).equal(c(1.0))).sum() / c(5.0);
            let penalty = c(mixture.penalties.balance) * switch + c(mixture.penalties.z) * z_loss;
            // The operator adds the penalty's gradient by itself, at a weight of 1, where a case weighs one value by 1.25.
            let task = (y * Expr::arange(15).unary(Op::Sin).reshape(&[5, 3])).sum();
            task + penalty.with_slope(x(&[5, 3]), Expr::zero().expand(&[5, 3])) / c(1.25)
        });
    }
}
