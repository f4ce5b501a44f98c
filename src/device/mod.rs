//! Where numbers live and are computed. Everything above is written once against a [`Backend`].

mod backend;
mod buffer;
pub mod cache;
pub mod convolution;
mod counters;
mod cpu;
mod elementwise;
mod gemm;
pub mod gpu;
pub mod held;
pub mod layers;
pub mod narrow;
mod placement;
mod products;
mod settings;
pub mod settings_table;
pub mod shortened;
pub mod stopwatch;
mod unordered;
#[cfg(target_arch = "wasm32")]
pub mod wasm;

pub use backend::Backend;
pub use buffer::{Buffer, Download};
pub use counters::{Counter, Counts};
pub use cpu::Cpu;
pub use elementwise::{Kernel, Load};
pub use gpu::Gpu;
pub use placement::{DeviceChoice, Placement};
pub use settings::{CacheSettings, Settings, Target};

/// A row-major buffer seen as a matrix, or as its transpose.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    buffer: &'a Buffer,
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(buffer: &'a Buffer, rows: usize, columns: usize) -> Self {
        Self { buffer, rows, columns, row_stride: columns, column_stride: 1 }
    }

    pub fn transposed(self) -> Self {
        let Self { buffer, rows, columns, row_stride, column_stride } = self;
        Self { buffer, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }

    fn index(&self, row: usize, column: usize) -> usize {
        row * self.row_stride + column * self.column_stride
    }
}

/// Work is enqueued in order and never waited for; only [`Buffer::download`] is asynchronous.
pub trait Device {
    /// Filled with zeros.
    fn alloc(&mut self, len: usize) -> Buffer;

    /// Sums all of `terms` in a fixed order, into `total` or onto it.
    fn sum(&mut self, terms: Terms, onto: bool, total: &mut Buffer);

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer);

    /// Many small products of one shape. Each buffer holds its matrices end to end, and `a` and `b` are the first.
    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer);

    /// Starts the work enqueued so far.
    fn submit(&mut self) {}
}

/// Values to be reduced, and any factors that each is first multiplied by.
pub type Terms<'a> = (&'a Buffer, Option<&'a Buffer>);

/// The plain definition of `a · b` at one place.
fn dot<L: crate::lane::Lane>((a, a_values): (&Matrix, &[L]), (b, b_values): (&Matrix, &[L]), at: usize) -> L {
    let term = |k| a_values[a.index(at / b.columns, k)] * b_values[b.index(k, at % b.columns)];
    (1..a.columns).fold(term(0), |sum, k| sum + term(k))
}

/// Where a row-major position in a tensor of `shape` lies, when each axis moves by its stride.
pub fn strided_position(mut position: usize, shape: &[usize], strides: &[usize]) -> usize {
    let mut offset = 0;
    for (side, stride) in shape.iter().zip(strides).rev() {
        offset += position % side * stride;
        position /= side;
    }
    offset
}
