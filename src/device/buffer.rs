//! A run of numbers on some device, and the ways in and out of it.

use super::gpu::{GpuBuffer, Readback};
use crate::error::Result;
use crate::input::{Numbers, TensorInput};
use crate::lane::{Dtype, F32x4, Rounding};

pub(super) enum Storage {
    /// Padded to whole lanes. The padding is computed on but never read out.
    F32(Vec<F32x4>),
    F64(Vec<f64>),
    /// Boxed to keep a buffer small, since each step of a small model moves dozens of them.
    Gpu(Box<GpuBuffer>),
}

pub struct Buffer {
    pub(super) len: usize,
    pub(super) storage: Storage,
}

/// Holds nothing, on no device.
impl Default for Buffer {
    #[inline(always)]
    fn default() -> Self {
        Self { len: 0, storage: Storage::F32(Vec::new()) }
    }
}

/// A copy of a buffer as it was when asked for. On the GPU, await `Gpu::settled` before `take`.
pub enum Download {
    Ready(Numbers),
    Pending(Readback),
}

impl Download {
    /// The first so many values of each buffer, end to end. All are on one device.
    pub fn of(parts: &[(&Buffer, usize)]) -> Self {
        fn joined<T: Copy>(parts: &[(&Buffer, usize)], values: fn(&Buffer) -> &[T]) -> Vec<T> {
            let mut all = Vec::with_capacity(parts.iter().map(|(_, len)| len).sum());
            parts.iter().for_each(|(buffer, len)| all.extend_from_slice(&values(buffer)[..*len]));
            all
        }
        match parts[0].0.storage {
            Storage::F32(_) => Self::Ready(Numbers::F32(joined(parts, Buffer::floats))),
            Storage::F64(_) => Self::Ready(Numbers::F64(joined(parts, Buffer::doubles))),
            _ => Self::Pending(Readback::of(
                &parts.iter().map(|(buffer, len)| (buffer.on_gpu(), *len)).collect::<Vec<_>>(),
            )),
        }
    }

    pub fn is_ready(&self) -> bool {
        !matches!(self, Self::Pending(readback) if !readback.is_settled())
    }

    pub fn take(self) -> Result<Numbers> {
        match self {
            Self::Ready(numbers) => Ok(numbers),
            Self::Pending(readback) => readback.take().map(Numbers::F32),
        }
    }
}

impl Buffer {
    pub fn holding(values: &[f32], device: &mut dyn super::Device) -> Self {
        let mut buffer = device.alloc(values.len());
        buffer.write_f32(values);
        buffer
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// As `std::mem::swap`, which the build would leave as a call.
    #[inline(always)]
    pub fn swap(&mut self, other: &mut Self) {
        let own = std::mem::take(self);
        std::mem::forget(std::mem::replace(self, std::mem::replace(other, own)));
    }

    /// None on the GPU.
    pub fn first(&self) -> Option<f64> {
        match &self.storage {
            Storage::F32(lanes) => Some(lanes[0].0[0].into()),
            Storage::F64(values) => Some(values[0]),
            _ => None,
        }
    }

    pub fn dtype(&self) -> Dtype {
        if matches!(self.storage, Storage::F64(_)) { Dtype::F64 } else { Dtype::F32 }
    }

    /// Fails on a value that is not finite, and may by then have written others.
    pub fn upload(&mut self, tensor: &TensorInput) -> Result<()> {
        match &mut self.storage {
            Storage::F32(lanes) => tensor.copy_f32(&mut bytemuck::cast_slice_mut(lanes)[..self.len]),
            Storage::F64(values) => tensor.copy_f64(values),
            _ => {
                let mut staged = vec![0.0; self.len];
                tensor.copy_f32(&mut staged)?;
                self.on_gpu().write(bytemuck::cast_slice(&staged));
                Ok(())
            }
        }
    }

    #[inline(never)]
    pub fn write(&mut self, values: &[f64]) {
        let narrowed = values.iter().map(|value| *value as f32);
        match &mut self.storage {
            Storage::F32(lanes) => {
                bytemuck::cast_slice_mut(lanes).iter_mut().zip(narrowed).for_each(|(to, value)| *to = value);
            }
            Storage::F64(all) => all.copy_from_slice(values),
            _ => self.on_gpu().write(bytemuck::cast_slice(&narrowed.collect::<Vec<_>>())),
        }
    }

    pub fn write_f32(&mut self, values: &[f32]) {
        match &mut self.storage {
            Storage::F32(lanes) => bytemuck::cast_slice_mut(lanes)[..self.len].copy_from_slice(values),
            Storage::F64(all) => all.iter_mut().zip(values).for_each(|(to, value)| *to = f64::from(*value)),
            _ => self.on_gpu().write(bytemuck::cast_slice(values)),
        }
    }

    /// For buffers on the CPU.
    #[inline(never)]
    pub fn read(&self, into: &mut [f64]) {
        match &self.storage {
            Storage::F64(values) => into.copy_from_slice(values),
            _ => into.iter_mut().zip(self.floats()).for_each(|(to, value)| *to = f64::from(*value)),
        }
    }

    pub fn round(&mut self, rounding: Rounding) {
        match &self.storage {
            _ if rounding.changes_nothing() => {}
            Storage::Gpu(buffer) => buffer.round(self.len, rounding),
            _ => rounding.apply(super::cpu::floats_mut(self)),
        }
    }

    /// Subnormal numbers slow a CPU severalfold. GPUs may flush them by themselves.
    pub fn flush_subnormals(&mut self) {
        let Storage::F32(lanes) = &mut self.storage else { return };
        lanes.iter_mut().for_each(|lane| *lane = lane.flushed());
    }

    pub fn download(&self) -> Download {
        Download::of(&[(self, self.len)])
    }

    #[inline(always)]
    pub(super) fn floats(&self) -> &[f32] {
        let Storage::F32(lanes) = &self.storage else { on_wrong_device() };
        &bytemuck::cast_slice(lanes)[..self.len]
    }

    pub(super) fn doubles(&self) -> &[f64] {
        let Storage::F64(values) = &self.storage else { on_wrong_device() };
        values
    }

    /// None for a buffer that is on the CPU, or holds nothing.
    pub fn on_gpu_mut(&mut self) -> Option<&mut GpuBuffer> {
        if let Storage::Gpu(buffer) = &mut self.storage { Some(buffer) } else { None }
    }

    pub fn on_gpu(&self) -> &GpuBuffer {
        let Storage::Gpu(buffer) = &self.storage else { on_wrong_device() };
        buffer
    }
}

#[cold]
pub(super) fn on_wrong_device() -> ! {
    panic!("a buffer was used on a device that did not make it")
}
