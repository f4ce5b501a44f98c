//! The CPU: wasm SIMD for f32, and plain arithmetic for f64.

use super::buffer::{Storage, on_wrong_device};
use super::gemm::{Factor, Multiplier, Product};
use super::layers::Element;
use super::{Buffer, Counter, Device, Matrix, Terms};
use crate::lane::{Dtype, F32x4, Float, Lane};

pub struct Cpu {
    dtype: Dtype,
    multiplier: Multiplier,
}

impl Cpu {
    pub fn new(dtype: Dtype) -> Self {
        Self { dtype, multiplier: Multiplier::default() }
    }

    /// One whose products add their terms in no fixed order.
    pub(super) fn unordered(dtype: Dtype) -> Self {
        Self { dtype, multiplier: Multiplier::new(true) }
    }

    /// Each matrix starts so many values into its buffer. The result's rows lie `stride` apart.
    #[inline(always)]
    fn multiply<T: Element>(
        &mut self,
        [a, b]: [Matrix; 2],
        result: &mut Buffer,
        stride: usize,
        starts: [usize; 3],
    ) {
        self.multiplier.multiply(Product {
            left: Factor { values: &T::of(a.buffer)[starts[0]..], strides: [a.row_stride, a.column_stride] },
            right: Factor { values: &T::of(b.buffer)[starts[1]..], strides: [b.row_stride, b.column_stride] },
            sides: [a.rows, a.columns, b.columns],
            result: &mut T::of_mut(result)[starts[2]..],
            stride,
        })
    }
}

#[inline(always)]
pub(super) fn floats_mut(buffer: &mut Buffer) -> &mut [f32] {
    let Storage::F32(lanes) = &mut buffer.storage else { on_wrong_device() };
    &mut bytemuck::cast_slice_mut(lanes)[..buffer.len]
}

impl Device for Cpu {
    fn alloc(&mut self, len: usize) -> Buffer {
        let storage = match self.dtype {
            Dtype::F64 => Storage::F64(vec![0.0; len]),
            _ => Storage::F32(vec![F32x4::zero(); len.div_ceil(4)]),
        };
        Buffer { len, storage }
    }

    fn sum(&mut self, (values, factors): Terms, onto: bool, total: &mut Buffer) {
        Counter::Dispatches.add(1);
        let sum = match &values.storage {
            Storage::F64(values) => sum(values, factors.map(Buffer::doubles)),
            _ => sum(values.floats(), factors.map(Buffer::floats)),
        };
        total.write(&[total.first().filter(|_| onto).map_or(sum, |earlier| earlier + sum)]);
    }

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer) {
        Counter::Dispatches.add(1);
        match product.storage {
            Storage::F64(_) => self.multiply::<f64>([a, b], product, b.columns, [0; 3]),
            _ => self.multiply::<f32>([a, b], product, b.columns, [0; 3]),
        }
    }

    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer, heads: [usize; 3]) {
        Counter::Dispatches.add(1);
        let (widths, stride) = ([a.width(heads[0]), b.width(heads[1]), b.columns], heads[2] * b.columns);
        let lens = [a.len(), b.len(), a.rows * b.columns];
        // Only a transformer asks for this, so the light build is spared it.
        for index in (0..products.len / lens[2]).filter(|_| cfg!(feature = "full")) {
            let start = |at: usize| (index - index % heads[at]) * lens[at] + index % heads[at] * widths[at];
            let starts = [start(0), start(1), start(2)];
            match products.storage {
                Storage::F64(_) => self.multiply::<f64>([a, b], products, stride, starts),
                _ => self.multiply::<f32>([a, b], products, stride, starts),
            }
        }
    }
}

/// Sums in f64, in four interleaved parts so that additions overlap.
fn sum<T: Float>(values: &[T], factors: Option<&[T]>) -> f64 {
    let term = |value: T, factor: T| (if factors.is_some() { value * factor } else { value }).into();
    let ((fours, rest), (factor_fours, factor_rest)) =
        (values.as_chunks::<4>(), factors.unwrap_or(values).as_chunks::<4>());
    let add = |parts: [f64; 4], (four, factors): (&[T; 4], &[T; 4])| {
        std::array::from_fn(|i| parts[i] + term(four[i], factors[i]))
    };
    let [a, b, c, d] = fours.iter().zip(factor_fours).fold([0.0; 4], add);
    rest.iter().zip(factor_rest).fold((a + b) + (c + d), |sum, (value, factor)| sum + term(*value, *factor))
}
