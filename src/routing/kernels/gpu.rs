//! A mixture's kernels as dispatches. Only the device knows how many rows each expert has, so
//! an expert is dispatched for the most that it can have, and spare invocations do next to nothing.

use super::{Dispatcher, Gating, Kernels, Penalties, Segment};
use crate::device::gpu::wgsl::shader;
use crate::device::gpu::{GpuBuffer, bits};
use crate::device::{Buffer, Gpu};
use crate::routing::Layout;
use crate::routing::gpu::Tables;
use std::ops::Range;

/// So that an invocation's number fits 32 bits.
const MOST_INVOCATIONS: usize = 1 << 31;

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
    /// The weight and bias of each expert so far, in the layer under way.
    pub waiting: Vec<[GpuBuffer; 2]>,
}

impl Segment<'_> {
    fn most_rows(self) -> usize {
        if self.layout.capacity > 0 { self.layout.capacity } else { self.layout.tokens }
    }
}

/// Neighbouring experts that share a dispatch.
struct Group {
    experts: Range<usize>,
    /// One buffer that holds all their weights, and one their biases.
    tensors: [GpuBuffer; 2],
    /// In each, the values from one expert's to the next one's.
    strides: [usize; 2],
}

impl Group {
    /// None unless the experts' tensors are evenly spaced, as an optimizer packs them.
    fn of_all(experts: &[[GpuBuffer; 2]]) -> Option<Self> {
        let spanning = |at: usize| {
            let stride = |pair: &[[GpuBuffer; 2]]| Some(pair[0][at].through(&pair[1][at])?.1);
            let first = stride(experts.get(..2)?)?;
            let is_even = experts.windows(2).all(|pair| stride(pair) == Some(first));
            Some((experts[0][at].through(&experts.last()?[at]).filter(|_| is_even)?.0, first))
        };
        let ((weights, weight_stride), (biases, bias_stride)) = (spanning(0)?, spanning(1)?);
        Some(Self {
            experts: 0..experts.len(),
            tensors: [weights, biases],
            strides: [weight_stride, bias_stride],
        })
    }
}

impl GpuKernels {
    /// Notes an expert's weight and bias, and gives nothing until the last expert's. It then gives one group of all,
    /// if there can be one that `suits`, or else one for each. An expert takes `each` invocations.
    fn groups(
        &mut self,
        segment: Segment,
        each: usize,
        tensors: [&Buffer; 2],
        suits: impl Fn(&Group) -> bool,
    ) -> Vec<Group> {
        self.waiting.push(tensors.map(|tensor| tensor.on_gpu().clone()));
        if segment.expert + 1 < segment.layout.experts {
            return Vec::new();
        }
        let experts = std::mem::take(&mut self.waiting);
        let may_share = self.gpu.settings().fused && each <= MOST_INVOCATIONS / experts.len();
        let alone = |(at, tensors)| Group { experts: at..at + 1, tensors, strides: [0; 2] };
        match Group::of_all(&experts).filter(|all| may_share && suits(all)) {
            Some(all) => vec![all],
            None => experts.into_iter().enumerate().map(alone).collect(),
        }
    }

    /// As `segment.wgsl` declares them.
    fn arguments(
        &self,
        segment: Segment,
        group: &Group,
        each: usize,
        sides: [usize; 2],
        first_bias: usize,
    ) -> Vec<usize> {
        let rows = [group.experts.len() * each, each, group.experts.start, segment.layout.capacity];
        [&rows[..], &sides, &group.strides, &[first_bias, self.dropped_bits]].concat()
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
        let each = segment.most_rows() * outputs;
        for group in self.groups(segment, each, [weight, bias], |_| true) {
            let ([weights, biases], arguments) =
                (&group.tensors, self.arguments(segment, &group, each, sides, 0));
            let buffers = [segment.table.on_gpu(), x.on_gpu(), weights, biases, y.on_gpu()];
            self.gpu.each_raw(shader!("segment", "linear"), false, 2 * inputs, &arguments, 4, &buffers);
        }
    }

    fn linear_gradients(
        &mut self,
        segment: Segment,
        [x, dy]: [&Buffer; 2],
        [d_weight, d_bias]: &mut [Buffer; 2],
    ) {
        let (each, sides) = (d_weight.len(), [d_weight.len() / d_bias.len(), d_bias.len()]);
        // Weights and biases alternate, and WebGPU lets no two bindings that are written overlap.
        let as_one = |group: &Group| group.tensors[0].through(&group.tensors[1]);
        for group in self.groups(segment, each, [d_weight, d_bias], |group| as_one(group).is_some()) {
            let (mut buffers, both) = ([segment.table, x, dy].map(Buffer::on_gpu).to_vec(), as_one(&group));
            let (shader, first_bias) = match &both {
                Some((both, first_bias)) => {
                    buffers.push(both);
                    (shader!("segment", "linear_gradients", "packed_bias"), *first_bias)
                }
                None => {
                    buffers.extend(&group.tensors);
                    (shader!("segment", "linear_gradients", "separate_bias"), 0)
                }
            };
            let arguments = self.arguments(segment, &group, each, sides, first_bias);
            self.gpu.each_raw(shader, false, 2 * segment.most_rows(), &arguments, 3, &buffers);
        }
    }

    fn linear_backward(&mut self, segment: Segment, [dy, weight]: [&Buffer; 2], dx: &mut Buffer) {
        let sides @ [inputs, outputs] = [dx.len(), dy.len()].map(|len| len / segment.layout.rows);
        let each = segment.most_rows() * inputs;
        for group in self.groups(segment, each, [weight, weight], |_| true) {
            let arguments = self.arguments(segment, &group, each, sides, 0);
            let buffers = [segment.table.on_gpu(), dy.on_gpu(), &group.tensors[0], dx.on_gpu()];
            self.gpu.each_raw(
                shader!("segment", "linear_backward"),
                false,
                2 * outputs,
                &arguments,
                3,
                &buffers,
            );
        }
    }
}
