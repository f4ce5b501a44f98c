//! The matrix product: counting its tiles, and cutting its sums.

use super::sums::Parts;
use super::{Gpu, GpuBuffer, Groups, Shader};
use crate::device::Matrix;

const SHADER: &str = include_str!("matmul.wgsl");
/// A product with fewer tiles than this has its sums cut, to make up the number of workgroups.
const ENOUGH_WORKGROUPS: usize = 512;
/// A shorter part would not repay the dispatch that adds the parts.
const SHORTEST_PART: usize = 256;

impl Gpu {
    pub(super) fn multiply(&self, a: Matrix, b: Matrix, product: &GpuBuffer) {
        let (rows, depth, columns) = (a.rows, a.columns, b.columns);
        let tiles = rows.div_ceil(32) * columns.div_ceil(32);
        let parts = Parts::new(
            rows * columns,
            depth,
            16,
            (ENOUGH_WORKGROUPS / tiles.max(1)).min(depth / SHORTEST_PART),
        );
        let arguments = [
            a.row_stride,
            a.column_stride,
            b.row_stride,
            b.column_stride,
            rows,
            columns,
            depth,
            parts.length,
        ]
        .map(|size| size as u32);
        let shader = Shader { name: SHADER, source: &|| SHADER.to_owned(), reads: 2, writes: 1 };
        let groups = Groups { count: tiles * parts.count, size: 64, terms: 4 * parts.length };
        let buffers = [a.buffer.on_gpu(), b.buffer.on_gpu(), product];
        self.dispatch_in_parts(
            &self.shaped_pipeline(shader, 0, &arguments),
            &arguments,
            buffers,
            groups,
            parts,
        );
    }
}
