//! TF32 and HF32: f32 with a shorter fraction, for the factors of a product.

use super::cpu::floats_mut;
use super::gpu::WORKGROUP;
use super::{Buffer, Counter, Gpu, Settings};
use crate::lane::{Dtype, nearest_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShortFloat {
    Tf32,
    Hf32,
}

impl ShortFloat {
    /// Where both are allowed, the shorter is taken. Both are ways of multiplying f32 alone.
    fn allowed(tf32: bool, hf32: bool, dtype: Dtype) -> Option<Self> {
        tf32.then_some(Self::Tf32).or(hf32.then_some(Self::Hf32)).filter(|_| dtype == Dtype::F32)
    }

    /// Of f32's 23 fraction bits.
    pub fn dropped_bits(self) -> u32 {
        if self == Self::Tf32 { 13 } else { 12 }
    }

    /// To nearest, ties to even. Infinities and NaN stay as they are.
    #[inline(always)]
    pub fn round(self, value: f32) -> f32 {
        let rounded = nearest_bits(value.to_bits(), self.dropped_bits());
        if value.is_finite() { f32::from_bits(rounded) } else { value }
    }
}

impl Settings {
    /// `matmul_format` takes the place of both.
    pub fn short_matmul(&self) -> Option<ShortFloat> {
        ShortFloat::allowed(self.matmul_allow_tf32, self.matmul_allow_hf32, self.dtype)
            .filter(|_| self.narrow_format().is_none())
    }

    pub fn conv_format(&self) -> Option<ShortFloat> {
        ShortFloat::allowed(self.conv_allow_tf32, self.conv_allow_hf32, self.dtype)
    }
}

impl ShortFloat {
    /// Fills the start of `rounded`, which is on the same device and no shorter.
    pub fn round_into(self, source: &Buffer, rounded: &mut Buffer, gpu: Option<&Gpu>) {
        let Some(gpu) = gpu else {
            Counter::Dispatches.add(1);
            floats_mut(rounded)
                .iter_mut()
                .zip(source.floats())
                .for_each(|(to, from)| *to = self.round(*from));
            return;
        };
        gpu.dispatch(
            &gpu.pipeline(include_str!("shortened.wgsl"), 1, 1),
            &[source.len as u32, self.dropped_bits()],
            &[source.on_gpu(), rounded.on_gpu()],
            source.len.div_ceil(WORKGROUP),
        );
    }
}
