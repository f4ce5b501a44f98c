//! Storing a buffer's values in a 16-bit format.

use super::{GpuBuffer, Shader, WORKGROUP, wgsl};
use crate::lane::Rounding;

impl GpuBuffer {
    /// The first `len` values, in place.
    pub(in crate::device) fn round(&self, len: usize, rounding: Rounding) {
        let name = include_str!("rounding.wgsl");
        let shader = Shader { name, source: &|| [wgsl::PRELUDE, name].concat(), reads: 0, writes: 1 };
        let grid = rounding.grid().map_or([0; 3], |grid| [grid.dropped, grid.lowest_normal, grid.beyond]);
        let scales = [rounding.scale, rounding.scale.recip()].map(f32::to_bits);
        let chance = [rounding.key.is_some().into(), rounding.key.unwrap_or(0)];
        let arguments = [&grid[..], &scales, &chance, &[len as u32]].concat();
        self.gpu.dispatch(
            &self.gpu.shaped_pipeline(shader, 0, &[]),
            &arguments,
            &[self],
            len.div_ceil(WORKGROUP),
        );
    }
}
