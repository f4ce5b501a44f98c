//! Where numbers live and are computed. Everything above is written once against a [`Backend`].

mod backend;
mod buffer;
pub mod cache;
pub mod convolution;
mod counters;
mod cpu;
mod elementwise;
pub mod gemm;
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
mod timings;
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
pub use timings::{Demand, Timings};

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

    /// The first of so many matrices that lie side by side.
    pub fn first_head(buffer: &'a Buffer, [rows, columns]: [usize; 2], heads: usize) -> Self {
        Self { row_stride: heads * columns, ..Self::new(buffer, rows, columns) }
    }

    /// Of a `first_head`: how far on the next head starts.
    fn width(&self, heads: usize) -> usize {
        self.row_stride.max(self.column_stride) / heads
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

    /// Many small products of one shape, of which `a` and `b` are the first. Each of the three buffers is
    /// groups × rows × heads × columns, with its own count of `heads`, so attention's heads are read where they lie.
    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer, heads: [usize; 3]);

    /// Starts the work enqueued so far.
    fn submit(&mut self) {}
}

/// Values to be reduced, and any factors that each is first multiplied by.
pub type Terms<'a> = (&'a Buffer, Option<&'a Buffer>);

/// Where a row-major position in a tensor of `shape` lies, when each axis moves by its stride.
pub fn strided_position(mut position: usize, shape: &[usize], strides: &[usize]) -> usize {
    let mut offset = 0;
    for (side, stride) in shape.iter().zip(strides).rev() {
        offset += position % side * stride;
        position /= side;
    }
    offset
}
