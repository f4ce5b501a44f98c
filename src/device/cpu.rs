//! The CPU: wasm SIMD for f32, and plain arithmetic for f64.

use super::buffer::{Storage, on_wrong_device};
use super::{Buffer, Counter, Device, Matrix, Terms, dot, gemm};
use crate::lane::{Dtype, F32x4, Float, Lane};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

pub struct Cpu {
    dtype: Dtype,
    packed: gemm::Packed,
}

impl Cpu {
    pub fn new(dtype: Dtype) -> Self {
        Self { dtype, packed: gemm::Packed::default() }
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
        match (&a.buffer.storage, &b.buffer.storage, &mut product.storage) {
            (Storage::F64(left), Storage::F64(right), Storage::F64(product)) => {
                matmul((&a, left), (&b, right), product)
            }
            _ => gemm::multiply(
                (&a, a.buffer.floats()),
                (&b, b.buffer.floats()),
                floats_mut(product),
                &mut self.packed,
            ),
        }
    }

    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer) {
        Counter::Dispatches.add(1);
        let len = a.rows * b.columns;
        // Only a transformer asks for this, so the light build is spared it.
        for index in (0..products.len / len).filter(|_| cfg!(feature = "full")) {
            let (left, right, own) = (index * a.len().., index * b.len().., index * len..(index + 1) * len);
            match &mut products.storage {
                Storage::F64(all) => {
                    matmul((&a, &a.buffer.doubles()[left]), (&b, &b.buffer.doubles()[right]), &mut all[own])
                }
                _ => gemm::multiply(
                    (&a, &a.buffer.floats()[left]),
                    (&b, &b.buffer.floats()[right]),
                    &mut floats_mut(products)[own],
                    &mut self.packed,
                ),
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

fn matmul(a: (&Matrix, &[f64]), b: (&Matrix, &[f64]), product: &mut [f64]) {
    // Packing tiles costs more than a product this small.
    if product.len() * a.0.columns <= 64 {
        product.iter_mut().enumerate().for_each(|(at, value)| *value = dot(a, b, at));
        return;
    }
    fn view<'a, T>((matrix, values): (&Matrix, &'a [T])) -> ArrayView2<'a, T> {
        let shape = (matrix.rows, matrix.columns).strides((matrix.row_stride, matrix.column_stride));
        ArrayView2::from_shape(shape, values).expect("a matrix fits its buffer")
    }
    let mut product =
        ArrayViewMut2::from_shape((a.0.rows, b.0.columns), product).expect("a product fits its buffer");
    ndarray::linalg::general_mat_mul(1.0, &view(a), &view(b), 0.0, &mut product);
}
