//! A linear layer under `matmul_format`. As in torchao, each of its three products rounds both factors:
//! the forward one, and those that give the gradients of its input and of its weight.

use crate::device::narrow::{NarrowFactor, NarrowFormat};
use crate::device::{Backend, Buffer};
use crate::graph::{Expr, Operands, Operator};
use std::rc::Rc;

impl Operator for NarrowFactor {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        self.round(&operands[0], results, backend.placement.gpu());
    }

    fn gradients(&self, _: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        vec![upstream[0]]
    }
}

pub struct NarrowProduct {
    pub format: NarrowFormat,
    pub layer: Rc<dyn Operator>,
    /// The layer's inputs, unrounded.
    pub inputs: Vec<Expr>,
    /// Where the rows are among those. Weights and their biases follow in turn.
    pub rows_at: usize,
}

impl NarrowProduct {
    pub fn call(self, shape: &[usize]) -> Vec<Expr> {
        let inputs = self.factors(1);
        Expr::call(self, &inputs, &[shape])
    }

    fn rounded(&self, matrix: Expr, axis: usize, is_gradient: bool) -> Expr {
        let shape = matrix.shape().try_into().expect("a factor is a matrix");
        let [parts, largest] = NarrowFactor::WORKSPACE;
        let factor = NarrowFactor { format: self.format, shape, axis, is_gradient };
        Expr::call(factor, &[matrix], &[&shape, &[parts], &[largest]])[0]
    }

    fn is_weight(&self, input: usize) -> bool {
        input > self.rows_at && (input - self.rows_at) % 2 == 1
    }

    /// The inputs, with the rows and the weights rounded for a product that sums over an axis of theirs.
    fn factors(&self, axis: usize) -> Vec<Expr> {
        let factor = |(at, input): (usize, &Expr)| match at == self.rows_at || self.is_weight(at) {
            true => self.rounded(*input, axis, false),
            false => *input,
        };
        self.inputs.iter().enumerate().map(factor).collect()
    }
}

impl Operator for NarrowProduct {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        self.layer.run(operands, results, backend)
    }

    fn gradients(&self, inputs: &[Expr], results: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let &[Some(dy)] = upstream else { unreachable!() };
        let across = self.rounded(dy, 1, true);
        // Blocks lie along the summed axis, which is another one in the backward pass.
        let (factors, down) = match self.format {
            NarrowFormat::Fp8 => (inputs.to_vec(), across),
            NarrowFormat::Mxfp4 => (self.factors(0), self.rounded(dy, 0, true)),
        };
        let [of_rows, of_weights, of_biases] =
            [across, down, dy].map(|dy| self.layer.gradients(&factors, results, &[Some(dy)]));
        let gradient = |at: usize| match at == self.rows_at {
            true => of_rows[at],
            false if self.is_weight(at) => of_weights[at],
            false => of_biases[at],
        };
        (0..inputs.len()).map(gradient).collect()
    }
}
