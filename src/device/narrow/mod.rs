//! FP8 and MXFP4, for the factors of a product. Both are emulated: a factor is scaled, rounded to the format's few
//! values and scaled back, so it stays an f32.

use super::cpu::floats_mut;
use super::gpu::bits;
use super::{Buffer, Counter, Gpu, Settings};
use crate::lane::Dtype;

const EXPONENT: u32 = 0xff << 23;
/// The values that share a scale in an MX format.
const BLOCK: usize = 32;
/// As in torchao, so that a tensor of zeros has a finite scale.
const LEAST_LARGEST: f32 = 1e-12;

#[derive(Clone, Copy, PartialEq)]
pub enum NarrowFormat {
    /// E4M3, or E5M2 for a gradient. The tensor is scaled so that its largest size is the format's.
    Fp8,
    /// E2M1. Each block is scaled by a power of two, as the Open Compute Project's specification has it.
    Mxfp4,
}

/// A float of a few bits, with no infinity.
#[derive(Clone, Copy)]
struct Minifloat {
    fraction_bits: u32,
    least_normal: f32,
    largest: f32,
}

const E4M3: Minifloat = Minifloat { fraction_bits: 3, least_normal: 1.0 / 64.0, largest: 448.0 };
const E5M2: Minifloat = Minifloat { fraction_bits: 2, least_normal: 1.0 / 16384.0, largest: 57344.0 };
const E2M1: Minifloat = Minifloat { fraction_bits: 1, least_normal: 1.0, largest: 6.0 };

impl Minifloat {
    /// Ties go to even, and a value out of range to the largest.
    #[inline(always)]
    fn nearest(self, value: f32) -> f32 {
        let size = value.abs().to_bits().min(self.largest.to_bits());
        // Beside this power of two, f32's values lie as far apart as the format's do beside the value.
        let power = (size & EXPONENT).max(self.least_normal.to_bits()) + ((23 - self.fraction_bits) << 23);
        (f32::from_bits(size) + f32::from_bits(power) - f32::from_bits(power)).copysign(value)
    }
}

/// By their bits, where NaN is larger than infinity.
fn largest_size<'a>(values: impl Iterator<Item = &'a f32>) -> u32 {
    values.fold(0, |most, value| most.max(value.abs().to_bits()))
}

impl Settings {
    /// f64 is there to be exact, so it takes no narrow format.
    pub fn narrow_format(&self) -> Option<NarrowFormat> {
        match self.matmul_format {
            _ if self.dtype == Dtype::F64 || !cfg!(feature = "full") => None,
            "fp8" => Some(NarrowFormat::Fp8),
            "mxfp4" => Some(NarrowFormat::Mxfp4),
            _ => None,
        }
    }
}

/// One factor of a product, as a row-major matrix.
#[derive(Clone, Copy)]
pub struct NarrowFactor {
    pub format: NarrowFormat,
    pub shape: [usize; 2],
    /// The axis that the product sums over, which blocks lie along.
    pub axis: usize,
    pub is_gradient: bool,
}

impl NarrowFormat {
    /// What a real matrix of rows × columns takes, with its scales.
    pub fn bytes(self, [rows, columns]: [usize; 2]) -> usize {
        match self {
            Self::Fp8 => rows * columns + size_of::<f32>(),
            Self::Mxfp4 => rows * (columns.div_ceil(2) + columns.div_ceil(BLOCK)),
        }
    }
}

impl NarrowFactor {
    /// The lengths of the two buffers in which a GPU finds a tensor's largest size.
    pub const WORKSPACE: [usize; 2] = [256, 1];

    /// The length of the summed axis, and how far apart its values lie.
    fn depth_and_stride(self) -> [usize; 2] {
        [self.shape[self.axis], if self.axis == 0 { self.shape[1] } else { 1 }]
    }

    fn element(self) -> Minifloat {
        match self.format {
            NarrowFormat::Mxfp4 => E2M1,
            NarrowFormat::Fp8 if self.is_gradient => E5M2,
            NarrowFormat::Fp8 => E4M3,
        }
    }

    /// Fills the first of `results`; the others are workspace. A value that is not finite makes NaN of all that
    /// share its scale, so that loss scaling still sees an overflow.
    pub fn round(self, source: &Buffer, results: &mut [Buffer], gpu: Option<&Gpu>) {
        if let Some(gpu) = gpu {
            return self.round_on_gpu(source, results, gpu);
        }
        Counter::Dispatches.add(1);
        let (source, rounded, element) = (source.floats(), floats_mut(&mut results[0]), self.element());
        if self.format == NarrowFormat::Fp8 {
            let largest = f32::from_bits(largest_size(source.iter()));
            let scale =
                if largest.is_finite() { element.largest / largest.max(LEAST_LARGEST) } else { f32::NAN };
            return rounded
                .iter_mut()
                .zip(source)
                .for_each(|(to, from)| *to = element.nearest(from * scale) / scale);
        }
        let [depth, stride] = self.depth_and_stride();
        for (source, rounded) in source.chunks(depth * stride).zip(rounded.chunks_mut(depth * stride)) {
            for (source, rounded) in source.chunks(BLOCK * stride).zip(rounded.chunks_mut(BLOCK * stride)) {
                for first in 0..stride {
                    let block = source[first..].iter().step_by(stride);
                    let power = largest_size(block.clone()) & EXPONENT;
                    // E2M1's largest power of two is 2².
                    let unit = if power == EXPONENT {
                        f32::NAN
                    } else {
                        f32::from_bits(power.max(3 << 23) - (2 << 23))
                    };
                    let (pairs, scale) =
                        (rounded[first..].iter_mut().step_by(stride).zip(block), unit.recip());
                    pairs.for_each(|(to, from)| *to = element.nearest(from * scale) * unit);
                }
            }
        }
    }

    fn round_on_gpu(self, source: &Buffer, results: &[Buffer], gpu: &Gpu) {
        let [rounded, parts, largest] = results else { unreachable!() };
        let Minifloat { fraction_bits, least_normal, largest: most } = self.element();
        let element = [fraction_bits as usize, bits(least_normal.into()), bits(most.into())];
        if self.format == NarrowFormat::Mxfp4 {
            let [depth, stride] = self.depth_and_stride();
            let arguments =
                [&[source.len / depth * depth.div_ceil(BLOCK), depth, stride], &element[..]].concat();
            let shader = concat!(include_str!("minifloat.wgsl"), include_str!("blocks.wgsl"));
            return gpu.each(shader, 16 * BLOCK, &arguments, &[source], &[rounded]);
        }
        for (from, to) in [(source, parts), (parts, largest)] {
            let (shader, terms) = (include_str!("largest.wgsl"), from.len.div_ceil(to.len));
            gpu.each(shader, terms, &[to.len, from.len], &[from], &[to]);
        }
        let arguments = [&[source.len, bits(LEAST_LARGEST.into())], &element[..]].concat();
        let shader = concat!(include_str!("minifloat.wgsl"), include_str!("tensor.wgsl"));
        gpu.each(shader, 0, &arguments, &[source, largest], &[rounded]);
    }
}
