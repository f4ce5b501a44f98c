//! Causal attention with grouped keys, and the operations that it is made of.

use super::operators::kernel;
use crate::device::layers::CausalSoftmax;
use crate::device::{Backend, Buffer, Matrix};
use crate::graph::{Expr, Operands, Operator};
use crate::routing::Rotation;
use std::cell::OnceCell;
use std::rc::Rc;

pub struct Attention {
    /// (Rows × positions) × (heads × head size).
    pub outputs: Expr,
    /// Rows × heads × queries × keys.
    pub probabilities: Expr,
    /// Each query's largest logit.
    pub largest: Expr,
}

/// Each input is rows × positions × heads × head size. Keys and values may have fewer heads, each of which
/// then serves a group of neighbouring query heads.
pub fn attend(queries: Expr, keys: Expr, values: Expr, scale: f64) -> Attention {
    let [rows, positions, heads, size] = queries.shape()[..] else { panic!("queries come in heads") };
    let groups = rows * keys.shape()[2];
    let is_grouped = groups < rows * heads;
    // A group's queries are the rows of one matrix, so its keys need no copies. Other heads stay where they lie.
    let stacked = |x: Expr| x.permute(&[0, 2, 1, 3]).reshape(&[groups, x.len() / groups / size, 1, size]);
    let queries = if is_grouped { stacked(queries) } else { queries };
    let logits = BatchMatmul::call([queries, keys], [false, true], 1);
    let shape = logits.shape();
    let results = Expr::call(CausalSoftmax { positions, scale }, &[logits], &[&shape, &shape[..2]]);
    let mut mixed = BatchMatmul::call([results[0], values], [false, false], queries.shape()[2]);
    if is_grouped {
        mixed = mixed.reshape(&[rows, heads, positions, size]).permute(&[0, 2, 1, 3]);
    }
    Attention {
        outputs: mixed.reshape(&[rows * positions, heads * size]),
        probabilities: results[0],
        largest: results[1],
    }
}

/// The products of two stacks of matrices, either of which may be read as transposed.
/// A stack is groups × rows × heads × columns.
pub struct BatchMatmul {
    /// Of the factors, as they are stored.
    sides: [[usize; 2]; 2],
    transposed: [bool; 2],
    /// Of the factors, and of the result.
    heads: [usize; 3],
}

impl BatchMatmul {
    fn call(factors: [Expr; 2], transposed: [bool; 2], heads: usize) -> Expr {
        let [a, b] = factors.map(Expr::shape);
        let sides = [[a[1], a[3]], [b[1], b[3]]];
        let (rows, columns) = (sides[0][usize::from(transposed[0])], sides[1][usize::from(!transposed[1])]);
        let operator = Self { sides, transposed, heads: [a[2], b[2], heads] };
        Expr::call(operator, &factors, &[&[a[0] * a[2] / heads, rows, heads, columns]])[0]
    }
}

impl Operator for BatchMatmul {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let [a, b] = [0, 1].map(|at| {
            let matrix = Matrix::first_head(&operands[at], self.sides[at], self.heads[at]);
            if self.transposed[at] { matrix.transposed() } else { matrix }
        });
        backend.device.batch_matmul(a, b, &mut results[0], self.heads);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[a, b], &[Some(dy)], [left, right]) = (inputs, upstream, self.transposed) else {
            unreachable!()
        };
        // A factor that was read as transposed gets the transpose of its gradient.
        let da = if left { ([b, dy], [right, true]) } else { ([dy, b], [false, !right]) };
        let db = if right { ([dy, a], [true, left]) } else { ([a, dy], [!left, false]) };
        vec![Some(Self::call(da.0, da.1, self.heads[0])), Some(Self::call(db.0, db.1, self.heads[1]))]
    }

    fn multiplications(&self) -> usize {
        self.sides[0][usize::from(!self.transposed[0])]
    }
}

impl Operator for CausalSoftmax {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let [probabilities, largest] = results else { unreachable!() };
        backend.layers.softmax(*self, &operands[0], [probabilities, largest]);
    }

    fn gradients(&self, inputs: &[Expr], results: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (Some(dy), softmax) = (upstream[0], *self) else { unreachable!() };
        let d_logits = kernel(&[results[0], dy], inputs, move |operands, results, backend| {
            backend.layers.softmax_backward(softmax, operands.tensors(), &mut results[0])
        });
        vec![Some(d_logits[0])]
    }
}

/// Rotary embedding's tables, which all layers share. Tracing knows no device, so they are made at the first run.
#[derive(Clone)]
pub struct RotaryTables {
    theta: f64,
    /// Cosines, sines, and the negated sines that turn a gradient back. Each is positions × head size.
    tables: Rc<OnceCell<[Buffer; 3]>>,
}

impl RotaryTables {
    pub fn new(theta: f64) -> Self {
        Self { theta, tables: Rc::default() }
    }

    /// `x` is rows × positions × heads × head size.
    pub fn rotate(&self, x: Expr) -> Expr {
        Rotate::call(self.clone(), x, false)
    }

    fn on_device(&self, [_, positions, _, size]: [usize; 4], backend: &mut Backend) -> &[Buffer; 3] {
        let angle = |at: usize| {
            (at / size) as f64 * libm::pow(self.theta, -2.0 * (at % (size / 2)) as f64 / size as f64)
        };
        self.tables.get_or_init(|| {
            [libm::cos, libm::sin, |angle| -libm::sin(angle)].map(|wave: fn(f64) -> f64| {
                let mut table = backend.device.alloc(positions * size);
                table.write(&(0..table.len()).map(|at| wave(angle(at))).collect::<Vec<_>>());
                table
            })
        })
    }
}

pub struct Rotate {
    tables: RotaryTables,
    rotation: Rotation,
    is_backward: bool,
}

impl Rotate {
    fn call(tables: RotaryTables, x: Expr, is_backward: bool) -> Expr {
        let shape: [usize; 4] = x.shape().try_into().expect("queries and keys come in heads");
        let rotation = Rotation { shape, strides: [0, shape[3], 0], interleaved: false };
        Expr::call(Self { tables, rotation, is_backward }, &[x], &[&shape])[0]
    }
}

impl Operator for Rotate {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let [cos, sin, negated] = self.tables.on_device(self.rotation.shape, backend);
        let inputs = [&operands[0], cos, if self.is_backward { negated } else { sin }];
        self.rotation.run(inputs, &mut results[0], backend.placement.gpu());
    }

    fn gradients(&self, _: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        vec![upstream[0].map(|dy| Self::call(self.tables.clone(), dy, !self.is_backward))]
    }
}
