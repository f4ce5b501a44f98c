//! The operations that networks need beyond [`super::Device`]. All buffers are row-major, with a
//! row for each example, and sizes not given follow from the buffers' lengths.

mod cpu;
mod element;
mod gpu;
pub mod rows;

pub(crate) use element::for_spans;
pub use element::{Element, Span};

use super::{Buffer, Matrix, Placement};
use crate::lane::Dtype;
use std::marker::PhantomData;

/// A 2 × 2 pooling of pictures of this size. Their values lie row by row, with each pixel's channels together.
#[derive(Clone, Copy)]
pub struct Pooling {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    /// Lays the output out channel by channel, as PyTorch's `flatten` does.
    pub flatten: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    CrossEntropy,
    /// Against a number, or with several outputs against a one-hot class.
    SquaredError,
}

/// A layer norm is centred, and an RMS norm is not.
#[derive(Clone, Copy)]
pub struct Norm {
    pub eps: f64,
    pub is_centred: bool,
}

/// Some rows of a table. Row `i` of them is the table's `order[first + i]`, or without an order its `first + i`.
/// Both wrap round at their end.
#[derive(Clone, Copy, Default)]
pub struct Lookup<'a> {
    pub width: usize,
    pub order: Option<&'a Buffer>,
    pub first: usize,
    /// The table starts this many values into its buffer.
    pub shift: usize,
}

impl Lookup<'_> {
    fn wraps_at(&self, table: &Buffer) -> usize {
        self.order.map_or(table.len / self.width, Buffer::len)
    }
}

/// Attention's softmax. Row `i` of the logits is the query at position `i % positions`, which sees no later key.
#[derive(Clone, Copy)]
pub struct CausalSoftmax {
    pub positions: usize,
    /// Multiplies the logits.
    pub scale: f64,
}

/// A logit this far below its row's largest gets a probability of exactly 0, which keeps subnormal numbers away.
const FAINTEST_LOGIT: f64 = -40.0;

pub trait Layers {
    fn gather(&self, table: &Buffer, lookup: Lookup, out: &mut Buffer);
    /// From `[ids, rows]`: each row of `table` becomes the sum, in order, of the rows with its id.
    /// The row `skipped` gets zeros.
    fn scatter(&self, inputs: [&Buffer; 2], skipped: Option<usize>, table: &mut Buffer);

    /// Copies a matrix's entries to `out`, from position `at` on.
    fn pick(&self, source: Matrix, out: &mut Buffer, at: usize);

    /// The Euclidean norm of a matrix, less any `origin`, which lies as `pick` leaves it. The norm comes in `parts`
    /// of `out`, which must hold zeros, and is the norm of those.
    fn length(
        &self,
        source: Matrix,
        origin: Option<&Buffer>,
        out: &mut Buffer,
        parts: std::ops::Range<usize>,
    );

    fn add_bias(&self, values: &mut Buffer, bias: &Buffer);

    /// Sums over the rows of `values`, each entry first multiplied by that of `factors`.
    fn column_sums(&self, values: &Buffer, factors: Option<&Buffer>, sums: &mut Buffer);

    /// From `[x, weight]` to `[y, normalized, inverse_deviations]`. The last has a value for each row.
    fn norm(&self, norm: Norm, inputs: [&Buffer; 2], results: [&mut Buffer; 3]);
    /// From `[dy, weight, normalized, inverse_deviations]`.
    fn norm_backward(&self, norm: Norm, inputs: [&Buffer; 4], dx: &mut Buffer);

    /// To `[probabilities, largest]`. The last has each row's largest logit, once scaled.
    fn softmax(&self, softmax: CausalSoftmax, logits: &Buffer, results: [&mut Buffer; 2]);
    /// From `[probabilities, d_probabilities]`.
    fn softmax_backward(&self, softmax: CausalSoftmax, inputs: [&Buffer; 2], d_logits: &mut Buffer);

    /// The largest of each 2 × 2 square. A tie goes to the first, as in PyTorch.
    fn pool(&self, x: &Buffer, pooling: Pooling, y: &mut Buffer);
    /// From `[x, dy]`. An odd last row or column, which no square covers, gets zeros.
    fn pool_backward(&self, inputs: [&Buffer; 2], pooling: Pooling, dx: &mut Buffer);

    /// From `[outputs, targets]` to `[scores, gradient]`: for each row its loss and 1 if it is classed
    /// rightly, and the gradient of the mean loss. Rows from `counted` on score zero.
    fn score(&self, loss: Loss, inputs: [&Buffer; 2], counted: usize, results: [&mut Buffer; 2]);

    /// Sets `flags[at]` to 1 if any value is NaN, or beyond `largest` in size.
    fn watch(&self, values: &Buffer, largest: f64, flags: &mut Buffer, at: usize);
}

impl Placement {
    pub fn layers(&self) -> Box<dyn Layers> {
        match (self.gpu(), self.dtype()) {
            (None, Dtype::F64) => Box::new(cpu::CpuLayers::<f64>(PhantomData)),
            (None, _) => Box::new(cpu::CpuLayers::<f32>(PhantomData)),
            (Some(gpu), _) => Box::new(gpu.clone()),
        }
    }
}

impl Matrix<'_> {
    /// Every so many rows and columns, to leave at most `most` of each.
    pub fn thinned(self, most: [usize; 2]) -> Self {
        let [down, across] = Self::gaps([self.rows, self.columns], most);
        Self {
            rows: self.rows.div_ceil(down),
            columns: self.columns.div_ceil(across),
            row_stride: self.row_stride * down,
            column_stride: self.column_stride * across,
            ..self
        }
    }

    pub fn gaps(sides: [usize; 2], most: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| sides[axis].div_ceil(most[axis]))
    }

    pub fn len(&self) -> usize {
        self.rows * self.columns
    }
}

impl Buffer {
    pub fn as_row(&self) -> Matrix<'_> {
        Matrix::new(self, 1, self.len)
    }
}
