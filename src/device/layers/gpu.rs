//! The layer operations as dispatches.

use super::{Layers, Loss, NORM_EPS, Normalized, Pooling};
use crate::device::gpu::bits;
use crate::device::gpu::wgsl::shader;
use crate::device::{Buffer, Gpu, Matrix};

fn geometry(count: usize, Pooling { input, flatten }: Pooling) -> [usize; 5] {
    [count, input.height, input.width, input.channels, flatten.into()]
}

impl Layers for Gpu {
    fn gather(&self, source: &Buffer, width: usize, order: Option<&Buffer>, first: usize, out: &mut Buffer) {
        let arguments = [out.len, width, source.len / width, first, order.is_some().into()];
        self.each(shader!("gather"), 0, &arguments, &[source, order.unwrap_or(source)], &[out]);
    }

    fn pick(&self, source: Matrix, out: &mut Buffer, at: usize) {
        let arguments = [source.len(), source.columns, source.row_stride, source.column_stride, at];
        self.each(shader!("pick"), 0, &arguments, &[source.buffer], &[out]);
    }

    fn add_bias(&self, values: &mut Buffer, bias: &Buffer) {
        self.each_shaped(shader!("add_bias"), 0, &[values.len, bias.len], &[bias], &[values]);
    }

    fn column_sums(&self, values: &Buffer, factors: Option<&Buffer>, sums: &mut Buffer) {
        let operands = (values.on_gpu(), factors.map(Buffer::on_gpu));
        self.sum_columns(operands, [values.len / sums.len, sums.len], false, sums.on_gpu());
    }

    fn layer_norm(&self, x: &Buffer, weight: &Buffer, kept: &mut Normalized, y: &mut Buffer) {
        let arguments = [x.len / weight.len, weight.len, bits(NORM_EPS)];
        self.each_row(
            shader!("layer_norm"),
            &arguments,
            &[x, weight],
            &[&kept.values, &kept.inverse_deviations, y],
        );
    }

    fn layer_norm_backward(&self, dy: &Buffer, weight: &Buffer, kept: &Normalized, dx: &mut Buffer) {
        let inputs = [dy, weight, &kept.values, &kept.inverse_deviations];
        self.each_row(shader!("layer_norm_backward"), &[dy.len / weight.len, weight.len], &inputs, &[dx]);
    }

    fn pool(&self, x: &Buffer, pooling: Pooling, y: &mut Buffer) {
        self.each_shaped(shader!("pool", "images"), 0, &geometry(y.len, pooling), &[x], &[y]);
    }

    fn pool_backward(&self, x: &Buffer, dy: &Buffer, pooling: Pooling, dx: &mut Buffer) {
        self.each_shaped(shader!("pool_backward", "images"), 0, &geometry(dy.len, pooling), &[x, dy], &[dx]);
    }

    fn score(
        &self,
        loss: Loss,
        outputs: &Buffer,
        targets: &Buffer,
        counted: usize,
        gradient: &mut Buffer,
        scores: &mut Buffer,
    ) {
        let arguments =
            [targets.len, outputs.len / targets.len, counted, (loss == Loss::CrossEntropy).into()];
        self.each(shader!("score"), 16 * arguments[1], &arguments, &[outputs, targets], &[gradient, scores]);
    }

    fn watch(&self, values: &Buffer, largest: f64, flags: &mut Buffer, at: usize) {
        self.each(shader!("watch"), 0, &[values.len, at, bits(largest)], &[values], &[flags]);
    }
}
