//! The tuned kernels as operations of the graph, each with the gradient of that one operation.
//! The first axis of every tensor but a parameter is the batch's rows.

use crate::device::convolution::{Direction, Shape};
use crate::device::layers::{Lookup, Loss, Norm, Pooling};
use crate::device::{Backend, Buffer, Matrix};
use crate::graph::{Expr, Operands, Operator};

/// An operation that needs no gradient, such as a step of a backward pass.
struct Plain<F>(F);

impl<F: Fn(Operands, &mut [Buffer], &mut Backend) + 'static> Operator for Plain<F> {
    fn run(&self, inputs: Operands, results: &mut [Buffer], backend: &mut Backend) {
        self.0(inputs, results, backend)
    }
}

/// Records `run` as an operation with no gradient. It gives a result with the shape of each value in `like`.
pub(super) fn kernel(
    inputs: &[Expr],
    like: &[Expr],
    run: impl Fn(Operands, &mut [Buffer], &mut Backend) + 'static,
) -> Vec<Expr> {
    let shapes: Vec<_> = like.iter().map(|expr| expr.shape()).collect();
    Expr::call(Plain(run), inputs, &shapes.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

/// Sums over the rows of `values`, each of which is as long as the last axis.
pub(super) fn column_sums(values: Expr) -> Expr {
    let run = Plain(|inputs: Operands, sums: &mut [Buffer], backend: &mut Backend| {
        backend.layers.column_sums(&inputs[0], None, &mut sums[0])
    });
    let shape = values.shape();
    Expr::call(run, &[values], &[&shape[shape.len() - 1..]])[0]
}

/// A layer's inputs are x, its weight and then any bias.
const BIAS: usize = 2;

fn add_any_bias(operands: Operands, y: &mut Buffer, backend: &Backend) {
    if operands.len() > BIAS {
        backend.layers.add_bias(y, &operands[BIAS]);
    }
}

fn bias_gradient(dy: Expr, inputs: &[Expr]) -> Option<Expr> {
    (inputs.len() > BIAS).then(|| column_sums(dy))
}

/// `x · weightᵀ`, plus any bias.
pub struct Linear {
    pub inputs: usize,
    pub outputs: usize,
}

impl Linear {
    /// `x` is rows × inputs, and `weight` outputs × inputs.
    pub fn call(x: Expr, weight: Expr, bias: Option<Expr>) -> Expr {
        let (sides, outputs, operands) =
            (x.shape(), weight.shape()[0], [&[x, weight], bias.as_slice()].concat());
        Expr::call(Self { inputs: sides[1], outputs }, &operands, &[&[sides[0], outputs]])[0]
    }
}

impl Operator for Linear {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([x, weight], y) = (operands.tensors(), &mut results[0]);
        let x = Matrix::new(x, x.len() / self.inputs, self.inputs);
        backend.device.matmul(x, Matrix::new(weight, self.outputs, self.inputs).transposed(), y);
        add_any_bias(operands, y, backend);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, weight, ..], &[Some(dy)]) = (inputs, upstream) else { unreachable!() };
        let (d_weight, d_bias) = (dy.transposed().matmul(x), bias_gradient(dy, inputs));
        // The input's gradient goes last, so that on a GPU the activation's slope can join its dispatch.
        vec![Some(dy.matmul(weight)), Some(d_weight), d_bias]
    }

    fn multiplications(&self) -> usize {
        self.inputs
    }
}

/// A padded 3 × 3 convolution, with its bias.
pub struct Convolution(pub Shape);

impl Convolution {
    /// `x` is rows × height × width × inputs, and `weight` outputs × inputs × 3 × 3.
    pub fn call(x: Expr, weight: Expr, bias: Expr) -> Expr {
        let [rows, height, width, inputs] = x.shape()[..] else { panic!("a convolution takes pictures") };
        let shape = Shape { height, width, inputs, outputs: bias.len() };
        Expr::call(Self(shape), &[x, weight, bias], &[&[rows, height, width, shape.outputs]])[0]
    }
}

impl Operator for Convolution {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([x, weight, bias], y) = (operands.tensors(), &mut results[0]);
        backend.convolver.run(self.0, Direction::Forward, [x, weight], y);
        backend.layers.add_bias(y, bias);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, weight, _], &[Some(dy)], shape) = (inputs, upstream, self.0) else { unreachable!() };
        let convolve = |direction, operands: [Expr; 2], like| {
            kernel(&operands, &[like], move |operands, results, backend| {
                backend.convolver.run(shape, direction, operands.tensors(), &mut results[0])
            })[0]
        };
        let d_weight = convolve(Direction::FilterGradient, [x, dy], weight);
        let dx = convolve(Direction::InputGradient, [dy, weight], x);
        [dx, d_weight, column_sums(dy)].map(Some).into()
    }

    fn multiplications(&self) -> usize {
        self.0.depth()
    }
}

/// The largest of each 2 × 2 square.
pub struct MaxPool(pub Pooling);

impl MaxPool {
    /// `x` is rows × height × width × channels. With `flatten`, each row of the result is a vector.
    pub fn call(x: Expr, flatten: bool) -> Expr {
        let [rows, height, width, channels] = x.shape()[..] else { panic!("a pooling takes pictures") };
        let pooling = Pooling { height, width, channels, flatten };
        let pooled = [rows, height / 2, width / 2, channels];
        let shape = if flatten { &[rows, pooled[1..].iter().product()][..] } else { &pooled };
        Expr::call(Self(pooling), &[x], &[shape])[0]
    }
}

impl Operator for MaxPool {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        backend.layers.pool(&operands[0], self.0, &mut results[0]);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x], &[Some(dy)], pooling) = (inputs, upstream, self.0) else { unreachable!() };
        let dx = kernel(&[x, dy], &[x], move |operands, results, backend| {
            backend.layers.pool_backward(operands.tensors(), pooling, &mut results[0])
        });
        vec![Some(dx[0])]
    }
}

/// Normalises each row, and then scales it and adds any bias.
pub struct Normalization(pub Norm);

impl Normalization {
    /// `x` is rows × columns. The other results are what the gradient needs.
    pub fn call(self, x: Expr, weight: Expr, bias: Option<Expr>) -> Expr {
        let shape = x.shape();
        Expr::call(self, &[&[x, weight], bias.as_slice()].concat(), &[&shape, &shape, &shape[..1]])[0]
    }
}

impl Operator for Normalization {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let [y, normalized, inverse_deviations] = results else { unreachable!() };
        backend.layers.norm(self.0, operands.tensors(), [y, normalized, inverse_deviations]);
        add_any_bias(operands, y, backend);
    }

    fn gradients(&self, inputs: &[Expr], results: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, weight, ..], &[_, normalized, inverse_deviations], Some(dy), norm) =
            (inputs, results, upstream[0], self.0)
        else {
            unreachable!()
        };
        let dx =
            kernel(&[dy, weight, normalized, inverse_deviations], &[x], move |operands, results, backend| {
                backend.layers.norm_backward(norm, operands.tensors(), &mut results[0])
            });
        let d_weight = kernel(&[dy, normalized], &[weight], |operands, results, backend| {
            backend.layers.column_sums(&operands[0], Some(&operands[1]), &mut results[0])
        });
        vec![Some(dx[0]), Some(d_weight[0]), bias_gradient(dy, inputs)]
    }
}

/// The rows of a table that some ids name.
pub struct Embedding {
    width: usize,
    /// The row of a padding token gets no gradient.
    padding: Option<usize>,
}

impl Embedding {
    /// Gives ids × the table's width.
    pub fn call(table: Expr, ids: Expr, padding: Option<usize>) -> Expr {
        let width = table.shape()[1];
        Expr::call(Self { width, padding }, &[table, ids], &[&[ids.len(), width]])[0]
    }

    /// `count` rows of a matrix, which lie `gap` apart from row `first` on.
    pub fn rows(matrix: Expr, first: usize, gap: usize, count: usize) -> Expr {
        let [first, gap] = [first, gap].map(|number| Expr::constant(number as f64));
        if count == matrix.shape()[0] {
            matrix
        } else {
            Self::call(matrix, first + gap * Expr::arange(count), None)
        }
    }
}

impl Operator for Embedding {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let lookup = Lookup { width: self.width, order: Some(&operands[1]), ..Lookup::default() };
        backend.layers.gather(&operands[0], lookup, &mut results[0]);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[table, ids], &[Some(dy)], padding) = (inputs, upstream, self.padding) else { unreachable!() };
        let d_table = kernel(&[ids, dy], &[table], move |operands, results, backend| {
            backend.layers.scatter(operands.tensors(), padding, &mut results[0])
        });
        vec![Some(d_table[0])]
    }
}

/// Some tensors end to end, as one vector. It is for values that are logged, and has no gradient.
pub fn joined(parts: &[Expr]) -> Expr {
    let run = Plain(|operands: Operands, results: &mut [Buffer], backend: &mut Backend| {
        let mut at = 0;
        for part in 0..operands.len() {
            backend.layers.pick(operands[part].as_row(), &mut results[0], at);
            at += operands[part].len();
        }
    });
    Expr::call(run, parts, &[&[parts.iter().map(|part| part.len()).sum()]])[0]
}

/// The mean loss of a batch, and its totals: the summed loss, and how many rows were classed rightly.
/// `outputs` is rows × outputs, and only the first `counted` rows are scored.
pub fn score(loss: Loss, outputs: Expr, targets: Expr, counted: Expr) -> [Expr; 2] {
    let run = Plain(move |operands: Operands, results: &mut [Buffer], backend: &mut Backend| {
        let ([totals, scores, slopes], Some(counted)) = (results, operands.number(2)) else { unreachable!() };
        backend.layers.score(loss, operands.tensors(), counted as usize, [scores, slopes]);
        backend.layers.column_sums(scores, None, totals);
    });
    let rows = targets.len();
    let results = Expr::call(run, &[outputs, targets, counted], &[&[2], &[rows, 2], &outputs.shape()]);
    // The kernel finds the slopes on its way, so a training step never computes the mean itself.
    let summed = Expr::select(Expr::arange(2), Expr::zero(), results[0]).sum();
    [(summed / Expr::constant(rows as f64)).with_slope(outputs, results[2]), results[0]]
}
