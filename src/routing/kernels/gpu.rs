//! A mixture's kernels as dispatches. Only the device knows how many rows each expert has, so
//! an expert is dispatched for the most that it can have, and spare invocations return at once.

use super::{Dispatcher, Gated, Gating, Kernels, Penalties, Places, Segment};
use crate::device::gpu::wgsl::shader;
use crate::device::gpu::{GpuBuffer, bits};
use crate::device::{Buffer, Gpu};
use crate::routing::Layout;
use crate::routing::gpu::Tables;

struct GpuDispatcher {
    gpu: Gpu,
    layout: Layout,
    ids: GpuBuffer,
    tables: Tables,
}

impl Dispatcher for GpuDispatcher {
    fn route(&mut self, ids: &Buffer, x: &Buffer, rows: &mut Buffer, places: &mut Places) {
        let Self { gpu, layout, tables, .. } = self;
        let (slots, experts) = (layout.slots(), layout.experts);
        gpu.each_bound(shader!("integer_ids"), 0, &[slots], 1, &[ids.on_gpu(), &self.ids]);
        tables.route(gpu, layout, &self.ids, x.on_gpu(), rows.on_gpu());
        let [row_of_slot, counts, segments] =
            [&places.row_of_slot, &places.counts, &places.segments].map(Buffer::on_gpu);
        gpu.each_bound(
            shader!("places"),
            0,
            &[slots.max(experts), slots, experts, layout.capacity, layout.rows],
            2,
            &[&tables.row_of_slot, &tables.counts, row_of_slot, counts, segments],
        );
    }
}

pub struct GpuKernels {
    pub gpu: Gpu,
    /// The fraction bits that TF32 or HF32 takes from the factors of a product, or zero.
    pub dropped_bits: usize,
}

impl Kernels for GpuKernels {
    fn gate(
        &self,
        logits: &Buffer,
        bias: Option<&Buffer>,
        Gating { choices, renorm }: Gating,
        gated: &mut Gated,
    ) {
        self.gpu.each_shaped(
            shader!("gate"),
            logits.len() / gated.tokens() * (16 + 2 * choices),
            &[gated.tokens(), logits.len() / gated.tokens(), choices, renorm.into(), bias.is_some().into()],
            &[logits, bias.unwrap_or(logits)],
            &[&gated.probabilities, &gated.ids, &gated.gates, &gated.summaries],
        );
    }

    fn gate_backward(
        &self,
        gated: &Gated,
        renorm: bool,
        d_gates: &Buffer,
        counts: &Buffer,
        Penalties { balance, z }: Penalties,
        d_logits: &mut Buffer,
    ) {
        let (tokens, experts) = (gated.tokens(), counts.len());
        let per_count = balance * experts as f64 / (d_gates.len() as f64 * tokens as f64);
        self.gpu.each(
            shader!("gate_backward"),
            12 * experts,
            &[
                tokens,
                experts,
                d_gates.len() / tokens,
                renorm.into(),
                bits(per_count),
                bits(2.0 * z / tokens as f64),
            ],
            &[&gated.probabilities, &gated.ids, &gated.gates, &gated.summaries, d_gates, counts],
            &[d_logits],
        );
    }

    fn rebalance(&self, counts: &Buffer, rate: f64, bias: &mut Buffer) {
        self.gpu.each(shader!("rebalance"), counts.len(), &[counts.len(), bits(rate)], &[counts], &[bias]);
    }

    fn dispatcher(&self, layout: Layout) -> Box<dyn Dispatcher> {
        let (ids, tables) = (self.gpu.buffer(layout.slots()), Tables::new(&self.gpu, &layout));
        Box::new(GpuDispatcher { gpu: self.gpu.clone(), layout, ids, tables })
    }

    fn combine(&self, rows: &Buffer, row_of_slot: &Buffer, gates: &Buffer, width: usize, out: &mut Buffer) {
        let arguments = [out.len(), width, gates.len() / (out.len() / width), rows.len() / width];
        self.gpu.each_shaped(
            shader!("combine"),
            4 * arguments[2],
            &arguments,
            &[rows, row_of_slot, gates],
            &[out],
        );
    }

    fn combine_backward(
        &self,
        [rows, row_of_slot, gates]: [&Buffer; 3],
        width: usize,
        d_out: &Buffer,
        d_rows: &mut Buffer,
        d_gates: &mut Buffer,
    ) {
        let arguments = [gates.len(), width, gates.len() / (d_out.len() / width), rows.len() / width];
        self.gpu.each_shaped(
            shader!("combine_backward"),
            4 * width,
            &arguments,
            &[rows, row_of_slot, gates, d_out],
            &[d_rows, d_gates],
        );
    }

    fn linear(&mut self, segment: Segment, x: &Buffer, weight: &Buffer, bias: &Buffer, y: &mut Buffer) {
        let arguments = [
            segment.most * bias.len(),
            segment.expert,
            weight.len() / bias.len(),
            bias.len(),
            self.dropped_bits,
        ];
        self.gpu.each(
            shader!("linear", "factor"),
            2 * arguments[2],
            &arguments,
            &[&segment.places.segments, x, weight, bias],
            &[y],
        );
    }

    fn linear_gradients(
        &mut self,
        segment: Segment,
        x: &Buffer,
        dy: &Buffer,
        d_weight: &mut Buffer,
        d_bias: &mut Buffer,
    ) {
        let arguments =
            [d_weight.len(), segment.expert, d_weight.len() / d_bias.len(), d_bias.len(), self.dropped_bits];
        self.gpu.each(
            shader!("linear_gradients", "factor"),
            2 * segment.most,
            &arguments,
            &[&segment.places.segments, x, dy],
            &[d_weight, d_bias],
        );
    }

    fn linear_backward(
        &mut self,
        segment: Segment,
        dy: &Buffer,
        weight: &Buffer,
        outputs: usize,
        dx: &mut Buffer,
    ) {
        let inputs = weight.len() / outputs;
        let arguments = [segment.most * inputs, segment.expert, inputs, outputs, self.dropped_bits];
        self.gpu.each(
            shader!("linear_backward", "factor"),
            2 * outputs,
            &arguments,
            &[&segment.places.segments, dy, weight],
            &[dx],
        );
    }
}
