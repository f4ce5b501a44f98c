//! Where numbers live and are computed. Everything above is written once against [`Device`].

mod buffer;
pub mod cache;
#[cfg(feature = "full")]
pub mod convolution;
mod counters;
mod cpu;
mod gemm;
pub mod gpu;
#[cfg(feature = "full")]
pub mod held;
pub mod kernel;
#[cfg(feature = "full")]
pub mod layers;
#[cfg(feature = "full")]
mod operator;
mod placement;
#[cfg(feature = "full")]
mod products;
mod settings;
pub mod settings_table;
#[cfg(feature = "full")]
pub mod shortened;
#[cfg(feature = "full")]
pub mod stopwatch;
mod tracer;
#[cfg(feature = "full")]
mod unordered;
#[cfg(all(target_arch = "wasm32", feature = "full"))]
pub mod wasm;

pub use buffer::{Buffer, Download};
pub use counters::{Counter, Counts};
pub use cpu::Cpu;
pub use gpu::Gpu;
pub use kernel::{Kernel, Slot, Slots, Weight};
#[cfg(feature = "full")]
pub use operator::Operand;
pub use placement::{DeviceChoice, Placement};
pub use settings::{CacheSettings, Settings, Target};
pub use tracer::{Known, Tracer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    SumOfSquares,
}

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
/// `S` is the type of per-step coefficients: `f64`, or `Sym` while tracing.
pub trait Device<S> {
    /// Filled with zeros.
    fn alloc(&mut self, len: usize) -> Buffer;

    /// Runs a chain of elementwise kernels in one pass over memory. Each takes its coefficients
    /// from the front of what the earlier ones left, and sees the one value in `reduced`.
    fn map(&mut self, chain: &[&'static Kernel], coefficients: &[S], reduced: &Buffer, slots: &mut Slots);

    /// Reduces `source` in a fixed order, into `total` or onto it.
    fn reduce(&mut self, reduction: Reduction, source: &Buffer, onto: bool, total: &mut Buffer);

    /// Subtracts from each row its mean, which is left in `means`.
    fn center_rows(&mut self, buffer: &mut Buffer, means: &mut Buffer);

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer);

    /// Subnormal numbers slow a CPU severalfold. GPUs may flush them by themselves.
    fn flush_subnormals(&mut self, _buffer: &mut Buffer) {}

    /// Has equations show `buffer` as `symbol = routine(argument)`.
    fn summarize(
        &mut self,
        _buffer: &mut Buffer,
        _symbol: &'static str,
        _routine: (&'static str, &'static str),
    ) {
    }

    /// Starts the work enqueued so far.
    fn submit(&mut self) {}
}

/// The plain definition of `a · b` at one place.
fn dot<L: crate::lane::Lane>((a, a_values): (&Matrix, &[L]), (b, b_values): (&Matrix, &[L]), at: usize) -> L {
    let term = |k| a_values[a.index(at / b.columns, k)] * b_values[b.index(k, at % b.columns)];
    (1..a.columns).fold(term(0), |sum, k| sum + term(k))
}
