//! The tuned kernels as operations of the graph, each with the gradient of that one operation.
//! The first axis of every tensor but a parameter is the batch's rows.

use crate::device::convolution::{Direction, Shape};
use crate::device::layers::{Loss, Pooling};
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

fn bias_gradient(dy: Expr, bias: Expr) -> Expr {
    kernel(&[dy], &[bias], |inputs, sums, backend| backend.layers.column_sums(&inputs[0], None, &mut sums[0]))
        [0]
}

/// `x · weightᵀ + bias`.
pub struct Linear {
    pub inputs: usize,
    pub outputs: usize,
}

impl Linear {
    /// `x` is rows × inputs, and `weight` outputs × inputs.
    pub fn call(x: Expr, weight: Expr, bias: Expr) -> Expr {
        let (sides, outputs) = (x.shape(), bias.len());
        Expr::call(Self { inputs: sides[1], outputs }, &[x, weight, bias], &[&[sides[0], outputs]])[0]
    }
}

impl Operator for Linear {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([x, weight, bias], y) = (operands.tensors(), &mut results[0]);
        let x = Matrix::new(x, x.len() / self.inputs, self.inputs);
        backend.device.matmul(x, Matrix::new(weight, self.outputs, self.inputs).transposed(), y);
        backend.layers.add_bias(y, bias);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, weight, bias], &[Some(dy)]) = (inputs, upstream) else { unreachable!() };
        [dy.matmul(weight), dy.transposed().matmul(x), bias_gradient(dy, bias)].map(Some).into()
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
        let (&[x, weight, bias], &[Some(dy)], shape) = (inputs, upstream, self.0) else { unreachable!() };
        let convolve = |direction, operands: [Expr; 2], like| {
            kernel(&operands, &[like], move |operands, results, backend| {
                backend.convolver.run(shape, direction, operands.tensors(), &mut results[0])
            })[0]
        };
        let d_weight = convolve(Direction::FilterGradient, [x, dy], weight);
        let dx = convolve(Direction::InputGradient, [dy, weight], x);
        [dx, d_weight, bias_gradient(dy, bias)].map(Some).into()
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

/// Normalises each row, and then scales and shifts it.
pub struct LayerNorm;

impl LayerNorm {
    /// `x` is rows × columns. The other results are what the gradient needs.
    pub fn call(x: Expr, weight: Expr, bias: Expr) -> Expr {
        let shape = x.shape();
        Expr::call(Self, &[x, weight, bias], &[&shape, &shape, &shape[..1]])[0]
    }
}

impl Operator for LayerNorm {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([x, weight, bias], [y, normalized, inverse_deviations]) = (operands.tensors(), results) else {
            unreachable!()
        };
        backend.layers.layer_norm([x, weight], [y, normalized, inverse_deviations]);
        backend.layers.add_bias(y, bias);
    }

    fn gradients(&self, inputs: &[Expr], results: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, weight, bias], &[_, normalized, inverse_deviations], Some(dy)) =
            (inputs, results, upstream[0])
        else {
            unreachable!()
        };
        let dx = kernel(&[dy, weight, normalized, inverse_deviations], &[x], |operands, results, backend| {
            backend.layers.layer_norm_backward(operands.tensors(), &mut results[0])
        });
        let d_weight = kernel(&[dy, normalized], &[weight], |operands, results, backend| {
            backend.layers.column_sums(&operands[0], Some(&operands[1]), &mut results[0])
        });
        [dx[0], d_weight[0], bias_gradient(dy, bias)].map(Some).into()
    }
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
