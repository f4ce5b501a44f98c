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

    fn submit(&mut self) {
        self.flush();
    }
}
