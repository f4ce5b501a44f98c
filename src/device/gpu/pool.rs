//! Small buffers are kept when dropped, so that each flight of steps finds its log and readback ready.

use super::Gpu;
use super::context::create_buffer;
use wgpu::BufferUsages;

const LARGEST_BYTES: u64 = 1 << 18;
/// One larger readable buffer is kept too, for a network's checkpoints.
const LARGEST_READABLE_BYTES: u64 = 1 << 24;
/// A flight's log fits this, however long the flight is.
const SMALLEST_READABLE_BYTES: usize = 1 << 12;
const MOST_KEPT: usize = 64;
const READABLE: BufferUsages = BufferUsages::MAP_READ.union(BufferUsages::COPY_DST);

impl Gpu {
    /// A storage buffer comes zeroed.
    pub(super) fn obtain(&self, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        let mut spares = self.spares.borrow_mut();
        let suits = |spare: &wgpu::Buffer| spare.size() == bytes as u64 && spare.usage() == usage;
        let Some(at) = spares.iter().rposition(suits) else {
            return create_buffer(&self.device, bytes, usage);
        };
        if usage.contains(BufferUsages::STORAGE) {
            self.encode(|encoder| encoder.clear_buffer(&spares[at], 0, None));
        }
        spares.remove(at)
    }

    /// Sizes are rounded up, so that few kinds serve all readbacks.
    pub(super) fn obtain_readable(&self, bytes: usize) -> wgpu::Buffer {
        let rounded = bytes.max(SMALLEST_READABLE_BYTES).next_power_of_two();
        self.obtain(if rounded as u64 <= LARGEST_READABLE_BYTES { rounded } else { bytes }, READABLE)
    }

    /// Takes back a buffer that is not mapped.
    pub(super) fn recycle(&self, buffer: &wgpu::Buffer) {
        if buffer.size() > if buffer.usage() == READABLE { LARGEST_READABLE_BYTES } else { LARGEST_BYTES } {
            return self.destroy(buffer);
        }
        let mut spares = self.spares.borrow_mut();
        let is_large = |buffer: &wgpu::Buffer| buffer.size() > LARGEST_BYTES;
        if let Some(at) = spares.iter().position(is_large).filter(|_| is_large(buffer)) {
            self.destroy(&spares.remove(at));
        }
        spares.push(buffer.clone());
        if spares.len() > MOST_KEPT {
            self.destroy(&spares.remove(0));
        }
    }

    /// Frees the memory now: a browser would wait for its garbage collector.
    pub(super) fn destroy(&self, buffer: &wgpu::Buffer) {
        self.flush();
        buffer.destroy();
    }
}
