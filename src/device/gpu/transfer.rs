//! GPU buffers, and copying to and from them.

use super::Gpu;
use super::binding::{ALIGNMENT, Binding};
use crate::device::Counter;
use crate::error::Result;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use wgpu::BufferUsages;

/// Packing copies the values, so it is done a few megabytes at a time.
const MOST_PACKED_BYTES: u64 = 1 << 24;

/// A clone shares the values.
#[derive(Clone)]
pub struct GpuBuffer {
    pub(super) gpu: Gpu,
    pub(super) binding: Binding,
    /// Buffers that are packed together share it.
    allocation: Rc<Allocation>,
}

struct Allocation(Gpu, wgpu::Buffer);

impl Drop for Allocation {
    fn drop(&mut self) {
        self.0.recycle(&self.1);
    }
}

impl Gpu {
    /// Room for `words` 32-bit values, zeroed, and padded to whole `vec4`s.
    pub fn buffer(&self, words: usize) -> GpuBuffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let raw = self.obtain(16 * words.div_ceil(4).max(1), usage);
        let allocation = Rc::new(Allocation(self.clone(), raw.clone()));
        GpuBuffer { gpu: self.clone(), binding: Binding::whole(raw), allocation }
    }

    /// Moves buffers end to end into one allocation, so that one dispatch can cover many. WebGPU then
    /// refuses a shader that declares one of them read-only and writes another.
    pub fn pack(&self, mut buffers: &mut [&mut GpuBuffer]) {
        let room = |buffer: &GpuBuffer| buffer.binding.bytes.next_multiple_of(ALIGNMENT);
        while !buffers.is_empty() {
            let mut bytes = 0;
            let fits = |buffer: &&&mut GpuBuffer| {
                bytes += room(buffer);
                bytes <= MOST_PACKED_BYTES
            };
            let count = buffers.iter().take_while(fits).count().max(1);
            let Some(together @ [_, _, ..]) = buffers.split_off_mut(..count) else { continue };
            let whole = self.buffer(together.iter().map(|buffer| room(buffer) as usize / 4).sum());
            let mut offset = 0;
            for buffer in together {
                let (from, to) = (&buffer.binding, &whole.binding.raw);
                self.encode(|encoder| {
                    encoder.copy_buffer_to_buffer(&from.raw, from.offset, to, offset, from.bytes)
                });
                buffer.binding = Binding { raw: to.clone(), offset, bytes: from.bytes };
                buffer.allocation = whole.allocation.clone();
                offset += room(buffer);
            }
        }
    }

    pub fn buffer_of<T: bytemuck::Pod>(&self, words: &[T]) -> GpuBuffer {
        let buffer = self.buffer(words.len());
        buffer.write(bytemuck::cast_slice(words));
        buffer
    }

    /// Waits until every readback asked for so far can be taken.
    pub async fn settled(&self) {
        // A browser drives its device by itself.
        #[cfg(not(target_arch = "wasm32"))]
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        let awaited = self.awaited.borrow().clone();
        for signal in awaited {
            signal.raised().await;
        }
        self.awaited.borrow_mut().retain(|signal| signal.outcome().is_none());
    }

    /// Waits until the work submitted so far is done.
    pub async fn drained(&self) -> Result<()> {
        let marker = self.buffer(1).read(1);
        self.settled().await;
        marker.take::<u32>().map(drop)
    }

    /// Takes the shortest of a few waits. The first does not count: a browser that polls its GPU on a
    /// timer may answer that one at any point of the period.
    pub(super) async fn time_readback(&self) {
        let mut waits = [0.0; 3];
        for wait in &mut waits {
            let began = crate::clock::now();
            // A device that fails here says so at its first use.
            _ = self.drained().await;
            *wait = crate::clock::now() - began;
        }
        self.readback_ms.set(waits[1].min(waits[2]));
    }
}

impl GpuBuffer {
    /// If `later` is [packed](Gpu::pack) after this, or is this: all from the one to the other, and the word that `later` starts at.
    pub fn through(&self, later: &Self) -> Option<(Self, usize)> {
        let start = later
            .binding
            .offset
            .checked_sub(self.binding.offset)
            .filter(|_| self.binding.raw == later.binding.raw)?;
        let binding = Binding { bytes: start + later.binding.bytes, ..self.binding.clone() };
        Some((Self { binding, ..self.clone() }, start as usize / 4))
    }

    pub fn write(&self, bytes: &[u8]) {
        Counter::BytesUploaded.add(bytes.len());
        self.gpu.write(&self.binding, bytes);
    }

    /// Starts copying out the first `words` values, of which there must be some.
    pub fn read(&self, words: usize) -> Readback {
        Readback::of(&[(self, words)])
    }
}

pub struct Readback {
    gpu: Gpu,
    raw: wgpu::Buffer,
    bytes: u64,
    signal: Signal,
}

impl Drop for Readback {
    fn drop(&mut self) {
        if self.signal.outcome() != Some(true) || self.gpu.check().is_err() {
            return self.gpu.destroy(&self.raw);
        }
        self.raw.unmap();
        self.gpu.recycle(&self.raw);
    }
}

impl Readback {
    /// The first so many words of each buffer, end to end.
    pub fn of(parts: &[(&GpuBuffer, usize)]) -> Self {
        let gpu = parts[0].0.gpu.clone();
        let raw = gpu.obtain_readable(parts.iter().map(|(_, words)| 4 * words).sum());
        let mut bytes = 0;
        for (GpuBuffer { binding: source, .. }, words) in parts {
            gpu.encode(|encoder| {
                encoder.copy_buffer_to_buffer(&source.raw, source.offset, &raw, bytes, 4 * *words as u64)
            });
            bytes += 4 * *words as u64;
        }
        gpu.flush();
        Counter::BytesRead.add(bytes as usize);
        let signal = Signal::default();
        let raiser = signal.clone();
        raw.map_async(wgpu::MapMode::Read, ..bytes, move |result| raiser.raise(result.is_ok()));
        gpu.awaited.borrow_mut().push(signal.clone());
        Self { gpu, raw, bytes, signal }
    }

    pub fn is_settled(&self) -> bool {
        self.signal.outcome().is_some()
    }

    /// Call after [`Gpu::settled`].
    pub fn take<T: bytemuck::Pod>(self) -> Result<Vec<T>> {
        let Self { gpu, raw, .. } = &self;
        let mapped =
            (self.signal.outcome() == Some(true)).then(|| raw.get_mapped_range(..self.bytes).ok()).flatten();
        let words = mapped.map(|bytes| bytemuck::pod_collect_to_vec(&bytes));
        if words.is_none() {
            gpu.fail("");
        }
        gpu.check().map(|()| words.unwrap_or_default())
    }
}

#[derive(Default)]
struct SignalState {
    outcome: Option<bool>,
    waiting: Vec<Waker>,
}

/// Whether a mapping succeeded, for any number of waiters.
#[derive(Clone, Default)]
pub(super) struct Signal(Arc<Mutex<SignalState>>);

impl Signal {
    fn state(&self) -> std::sync::MutexGuard<'_, SignalState> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn outcome(&self) -> Option<bool> {
        self.state().outcome
    }

    fn raise(&self, succeeded: bool) {
        let before = std::mem::replace(
            &mut *self.state(),
            SignalState { outcome: Some(succeeded), waiting: Vec::new() },
        );
        before.waiting.into_iter().for_each(Waker::wake);
    }

    async fn raised(&self) {
        std::future::poll_fn(|context| {
            let mut state = self.state();
            if state.outcome.is_some() {
                return Poll::Ready(());
            }
            state.waiting.push(context.waker().clone());
            Poll::Pending
        })
        .await;
    }
}
