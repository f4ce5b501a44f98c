//! The layer operations as dispatches.

use super::{CausalSoftmax, FAINTEST_LOGIT, Layers, Lookup, Loss, Norm, Pooling};
use crate::device::gpu::bits;
use crate::device::gpu::wgsl::shader;
use crate::device::{Buffer, Gpu, Matrix};

fn geometry(count: usize, Pooling { height, width, channels, flatten }: Pooling) -> [usize; 5] {
    [count, height, width, channels, flatten.into()]
}

impl Layers for Gpu {
    fn gather(
        &self,
        table: &Buffer,
        lookup @ Lookup { width, order, first, shift }: Lookup,
        out: &mut Buffer,
    ) {
        let arguments = [out.len, width, lookup.wraps_at(table), first, shift, order.is_some().into()];
        self.each(shader!("gather"), 0, &arguments, &[table, order.unwrap_or(table)], &[out]);
    }

    fn scatter(&self, inputs @ [ids, rows]: [&Buffer; 2], skipped: Option<usize>, table: &mut Buffer) {
        let arguments = [table.len, rows.len / ids.len, ids.len, skipped.unwrap_or(table.len)];
        self.each_shaped(shader!("scatter"), 2 * ids.len, &arguments, &inputs, &[table]);
    }

    fn pick(&self, source: Matrix, out: &mut Buffer, at: usize) {
        let arguments = [source.len(), source.columns, source.row_stride, source.column_stride, at];
        self.each(shader!("pick"), 0, &arguments, &[source.buffer], &[out]);
    }

    fn length(
        &self,
        source: Matrix,
        origin: Option<&Buffer>,
        out: &mut Buffer,
        parts: std::ops::Range<usize>,
    ) {
        let Matrix { buffer, columns, row_stride, column_stride, .. } = source;
        let (len, subtracts) = (source.len(), origin.is_some().into());
        let arguments = [parts.len(), parts.start, len, columns, row_stride, column_stride, subtracts];
        self.each(
            shader!("length"),
            8 * len / parts.len(),
            &arguments,
            &[buffer, origin.unwrap_or(buffer)],
            &[out],
        );
    }

    fn add_bias(&self, values: &mut Buffer, bias: &Buffer) {
        if !self.add_bias_to_product(values, bias) {
            self.each_shaped(shader!("add_bias"), 0, &[values.len, bias.len], &[bias], &[values]);
        }
    }

    fn column_sums(&self, values: &Buffer, factors: Option<&Buffer>, sums: &mut Buffer) {
        let operands = (values.on_gpu(), factors.map(Buffer::on_gpu));
        self.sum_columns(operands, [values.len / sums.len, sums.len], false, sums.on_gpu());
    }

    fn norm(&self, norm: Norm, [x, weight]: [&Buffer; 2], results: [&mut Buffer; 3]) {
        let arguments = [x.len / weight.len, weight.len, bits(norm.eps), norm.is_centred.into()];
        self.each_row(shader!("norm"), &arguments, &[x, weight], &results.map(|it| &*it));
    }

    fn norm_backward(&self, norm: Norm, inputs @ [dy, weight, ..]: [&Buffer; 4], dx: &mut Buffer) {
        let arguments = [dy.len / weight.len, weight.len, 0, norm.is_centred.into()];
        self.each_row(shader!("norm_backward"), &arguments, &inputs, &[dx]);
    }

    fn softmax(
        &self,
        CausalSoftmax { positions, scale }: CausalSoftmax,
        logits: &Buffer,
        results: [&mut Buffer; 2],
    ) {
        let arguments = [logits.len / positions, positions, bits(scale), bits(FAINTEST_LOGIT)];
        self.each(shader!("softmax"), 16 * positions, &arguments, &[logits], &results.map(|it| &*it));
    }

    fn softmax_backward(
        &self,
        CausalSoftmax { positions, scale }: CausalSoftmax,
        inputs: [&Buffer; 2],
        d_logits: &mut Buffer,
    ) {
        let arguments = [d_logits.len / positions, positions, bits(scale)];
        self.each(shader!("softmax_backward"), 6 * positions, &arguments, &inputs, &[d_logits]);
    }

    fn pool(&self, x: &Buffer, pooling: Pooling, y: &mut Buffer) {
        self.each_shaped(shader!("squares", "pool"), 0, &geometry(y.len, pooling), &[x], &[y]);
    }

    fn pool_backward(&self, [x, dy]: [&Buffer; 2], pooling: Pooling, dx: &mut Buffer) {
        self.each_shaped(shader!("squares", "pool_backward"), 0, &geometry(dy.len, pooling), &[x, dy], &[dx]);
    }

    fn score(
        &self,
        loss: Loss,
        [outputs, targets]: [&Buffer; 2],
        counted: usize,
        [scores, gradient]: [&mut Buffer; 2],
    ) {
        let width = outputs.len / targets.len;
        let arguments = [targets.len, width, counted, (loss == Loss::CrossEntropy).into()];
        self.each(shader!("score"), 16 * width, &arguments, &[outputs, targets], &[scores, gradient]);
    }

    fn watch(&self, values: &Buffer, largest: f64, flags: &mut Buffer, at: usize) {
        self.flag_out_of_range(values, largest as f32, flags, at);
    }
}
