//! The [`Device`] operations as dispatches.

use super::Gpu;
use crate::device::buffer::Storage;
use crate::device::{Buffer, Device, Matrix, Terms};

impl Device for Gpu {
    fn alloc(&mut self, len: usize) -> Buffer {
        Buffer { len, storage: Storage::Gpu(self.buffer(len).into()) }
    }

    fn sum(&mut self, (values, factors): Terms, onto: bool, total: &mut Buffer) {
        self.sum_columns(
            (values.on_gpu(), factors.map(Buffer::on_gpu)),
            [values.len, 1],
            onto,
            total.on_gpu(),
        );
    }

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer) {
        self.multiply(a, b, product.on_gpu());
    }

    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer, heads: [usize; 3]) {
        let arguments = [
            [products.len, a.rows, a.columns, b.columns],
            [a.row_stride, a.column_stride, heads[0], a.width(heads[0])],
            [b.row_stride, b.column_stride, heads[1], b.width(heads[1])],
        ];
        let arguments = [arguments.as_flattened(), &heads[2..]].concat();
        let (shader, factors) = (include_str!("batch_matmul.wgsl"), [a.buffer, b.buffer]);
        self.each_shaped(shader, 2 * a.columns, &arguments, &factors, &[products]);
    }

    fn submit(&mut self) {
        self.flush();
    }
}
