//! A mixture's kernels as dispatches. Only the device knows how many rows each expert has, so
//! an expert is dispatched for the most that it can have, and spare invocations do next to nothing.

use super::{Dispatcher, Gating, Kernels, Penalties, Segment};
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
    fn route(&mut self, ids: &Buffer, x: &Buffer, routed: &mut [Buffer; 4]) {
        let Self { gpu, layout, tables, .. } = self;
        let [rows, row_of_slot, counts, segments] = routed.each_ref().map(Buffer::on_gpu);
        let (slots, experts) = (layout.slots(), layout.experts);
        gpu.each_raw(shader!("integer_ids"), false, 0, &[slots], 1, &[ids.on_gpu(), &self.ids]);
        tables.route(gpu, layout, &self.ids, x.on_gpu(), rows);
        let arguments = [slots.max(experts), slots, experts, layout.capacity, layout.rows];
        let buffers = [&tables.row_of_slot, &tables.counts, row_of_slot, counts, segments];
        gpu.each_raw(shader!("places"), false, 0, &arguments, 2, &buffers);
    }
}

pub struct GpuKernels {
    pub gpu: Gpu,
    /// The fraction bits that TF32 or HF32 takes from the factors of a product, or zero.
    pub dropped_bits: usize,
}

impl Segment<'_> {
    fn most_rows(self) -> usize {
        if self.layout.capacity > 0 { self.layout.capacity } else { self.layout.tokens }
    }
}

impl GpuKernels {
    /// As `segment.wgsl` declares them.
    fn arguments(&self, count: usize, segment: Segment, [inputs, outputs]: [usize; 2]) -> [usize; 6] {
        [count, segment.expert, segment.layout.capacity, inputs, outputs, self.dropped_bits]
    }
}

impl Kernels for GpuKernels {
    fn gate(
        &self,
        logits: &Buffer,
        bias: Option<&Buffer>,
        Gating { choices, renorm }: Gating,
        gated: &mut [Buffer; 4],
    ) {
        let tokens = gated[1].len() / choices;
        let experts = logits.len() / tokens;
        let arguments = [tokens, experts, choices, renorm.into(), bias.is_some().into()];
        let (terms, inputs) = (experts * (16 + 2 * choices), [logits, bias.unwrap_or(logits)]);
        self.gpu.each_shaped(shader!("gate"), terms, &arguments, &inputs, &gated.each_ref());
    }

    fn gate_backward(
        &self,
        inputs @ [.., d_gates, counts]: [&Buffer; 6],
        Gating { choices, renorm }: Gating,
        Penalties { balance, z }: Penalties,
        d_logits: &mut Buffer,
    ) {
        let (tokens, experts) = (d_gates.len() / choices, counts.len());
        let per_count = balance * experts as f64 / (d_gates.len() as f64 * tokens as f64);
        let arguments =
            [tokens, experts, choices, renorm.into(), bits(per_count), bits(2.0 * z / tokens as f64)];
        self.gpu.each(shader!("gate_backward"), 12 * experts, &arguments, &inputs, &[d_logits]);
    }

    fn dispatcher(&self, layout: Layout) -> Box<dyn Dispatcher> {
        let (ids, tables) = (self.gpu.buffer(layout.slots()), Tables::new(&self.gpu, &layout));
        Box::new(GpuDispatcher { gpu: self.gpu.clone(), layout, ids, tables })
    }

    fn combine(&self, inputs @ [rows, _, gates]: [&Buffer; 3], width: usize, sums: &mut Buffer) {
        let choices = gates.len() / (sums.len() / width);
        let arguments = [sums.len(), width, choices, rows.len() / width];
        self.gpu.each_shaped(shader!("combine"), 4 * choices, &arguments, &inputs, &[sums]);
    }

    fn combine_backward(&self, layout: &Layout, inputs: [&Buffer; 5], [d_rows, d_gates]: [&mut Buffer; 2]) {
        let (&Layout { width, choices, rows, capacity, .. }, slots) = (layout, layout.slots());
        let arguments = [slots.max(rows), slots, width, choices, rows, capacity];
        self.gpu.each_shaped(shader!("combine_backward"), 4 * width, &arguments, &inputs, &[d_rows, d_gates]);
    }

    fn linear(&mut self, segment: Segment, [x, weight, bias]: [&Buffer; 3], y: &mut Buffer) {
        let sides @ [inputs, outputs] = [weight.len() / bias.len(), bias.len()];
        let arguments = self.arguments(segment.most_rows() * outputs, segment, sides);
        self.gpu.each(
            shader!("segment", "linear"),
            2 * inputs,
            &arguments,
            &[segment.table, x, weight, bias],
            &[y],
        );
    }

    fn linear_gradients(
        &mut self,
        segment: Segment,
        [x, dy]: [&Buffer; 2],
        [d_weight, d_bias]: &mut [Buffer; 2],
    ) {
        let arguments =
            self.arguments(d_weight.len(), segment, [d_weight.len() / d_bias.len(), d_bias.len()]);
        let shader = shader!("segment", "linear_gradients");
        self.gpu.each(
            shader,
            2 * segment.most_rows(),
            &arguments,
            &[segment.table, x, dy],
            &[d_weight, d_bias],
        );
    }

    fn linear_backward(&mut self, segment: Segment, [dy, weight]: [&Buffer; 2], dx: &mut Buffer) {
        let sides @ [inputs, outputs] = [dx.len(), dy.len()].map(|len| len / segment.layout.rows);
        let arguments = self.arguments(segment.most_rows() * inputs, segment, sides);
        let shader = shader!("segment", "linear_backward");
        self.gpu.each(shader, 2 * outputs, &arguments, &[segment.table, dy, weight], &[dx]);
    }
}
