//! What a mixture of experts asks of a device. Buffers are row-major and stay on the device.
//! Ids and rows are held as floats, which is exact within the limit on slots.

mod cpu;
mod gpu;

use super::Layout;
use crate::device::{Buffer, Placement};
use crate::lane::Dtype;

#[derive(Clone, Copy)]
pub struct Gating {
    pub choices: usize,
    /// Whether each token's gates are scaled to sum to 1.
    pub renorm: bool,
}

/// The values in a token's summary: its entropy, the square of its log-sum-exp, and that itself.
pub const SUMMARY: usize = 3;

/// One expert's share of a routing's rows.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub layout: &'a Layout,
    /// The `segments` that [`Dispatcher::route`] gave.
    pub table: &'a Buffer,
    pub expert: usize,
}

/// The weights of the router's own losses.
#[derive(Clone, Copy)]
pub struct Penalties {
    pub balance: f64,
    pub z: f64,
}

/// `moe_init_routing_v2` for one layout, with its working space.
pub trait Dispatcher {
    /// Fills these, in order:
    ///
    /// - `rows`, rows × width: the tokens of `x`, sorted by expert.
    /// - `row_of_slot`, tokens × choices: −1, or a row past the last, for a slot that was dropped.
    /// - `counts`: each expert's slots, before dropping.
    /// - `segments`, experts × 2: each expert's first row, and how many of its rows hold tokens.
    fn route(&mut self, ids: &Buffer, x: &Buffer, routed: &mut [Buffer; 4]);
}

/// In every result, the rows that hold no token get zeros.
pub trait Kernels {
    /// Fills these, in order:
    ///
    /// - `probabilities`, tokens × experts. `bias` is added to them for choosing, and has no part in the gates.
    /// - `ids` and `gates`, both tokens × choices, the best first.
    /// - `summaries`, tokens × [`SUMMARY`].
    fn gate(&self, logits: &Buffer, bias: Option<&Buffer>, gating: Gating, gated: &mut [Buffer; 4]);
    /// From `[probabilities, ids, gates, summaries, d_gates, counts]`.
    fn gate_backward(
        &self,
        inputs: [&Buffer; 6],
        gating: Gating,
        penalties: Penalties,
        d_logits: &mut Buffer,
    );

    fn dispatcher(&self, layout: Layout) -> Box<dyn Dispatcher>;

    /// From `[rows, row_of_slot, gates]`. Adds to each token in `sums` its rows times their gates.
    fn combine(&self, inputs: [&Buffer; 3], width: usize, sums: &mut Buffer);
    /// From `[rows, row_of_slot, gates, segments, d_sums]` to `[d_rows, d_gates]`.
    fn combine_backward(&self, layout: &Layout, inputs: [&Buffer; 5], results: [&mut Buffer; 2]);

    // Each of these three must be called for every expert in turn. The work may wait for the last call.

    /// From `[x, weight, bias]`: `y = x · weightᵀ + bias`, for the segment's rows alone.
    fn linear(&mut self, segment: Segment, inputs: [&Buffer; 3], y: &mut Buffer);
    /// From `[x, dy]` to `[d_weight, d_bias]`. An expert with no rows gets gradients of zero.
    fn linear_gradients(&mut self, segment: Segment, inputs: [&Buffer; 2], results: &mut [Buffer; 2]);
    /// From `[dy, weight]`.
    fn linear_backward(&mut self, segment: Segment, inputs: [&Buffer; 2], dx: &mut Buffer);
}

impl Placement {
    pub fn routing(&self) -> Box<dyn Kernels> {
        match self.gpu() {
            Some(gpu) => {
                let dropped_bits =
                    self.settings().short_matmul().map_or(0, |format| format.dropped_bits() as usize);
                Box::new(gpu::GpuKernels { gpu: gpu.clone(), dropped_bits, waiting: Vec::new() })
            }
            None if self.dtype() == Dtype::F64 => Box::new(cpu::CpuKernels::<f64>::new(self)),
            None => Box::new(cpu::CpuKernels::<f32>::new(self)),
        }
    }
}
