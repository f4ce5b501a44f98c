//! Products and sums whose terms are added in no fixed order: by racing atomics on the GPU, and
//! on the CPU, which has one thread, in a random order that stands for them.

use super::buffer::Storage;
use super::gpu::{Groups, WORKGROUP};
use super::{Buffer, Counter, Device, Gpu, Matrix, Terms};
use crate::clock;
use crate::lane::Float;
use std::cell::Cell;

pub(super) struct Unordered {
    gpu: Option<Gpu>,
    order: Vec<usize>,
}

/// How many parts race to add to each of `cells` sums of `depth` terms.
fn parts(cells: usize, depth: usize) -> usize {
    depth.div_ceil(4).clamp(1, (1024 / cells.max(1)).max(8))
}

// Unlike every other random number here, these must not follow from the scene.
thread_local!(static ENTROPY: Cell<u64> = Cell::new(clock::now().to_bits()));

pub(super) fn random_below(end: usize) -> usize {
    // Knuth's MMIX generator, whose high bits are the good ones.
    ENTROPY
        .set(ENTROPY.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    (ENTROPY.get() >> 33) as usize % end.max(1)
}

fn shuffle(order: &mut Vec<usize>, len: usize) {
    order.clear();
    order.extend(0..len);
    (1..len).rev().for_each(|last| order.swap(last, random_below(last + 1)));
}

fn sum_in<T: Float>(order: &[usize], values: &[T], factors: Option<&[T]>, start: f64) -> f64 {
    let add = |sum: T, at: usize| sum + factors.map_or(values[at], |factors| values[at] * factors[at]);
    let part = |first: usize| (first..values.len()).step_by(order.len()).fold(T::zero(), add);
    order.iter().fold(T::constant(start), |sum, first| sum + part(*first)).into()
}

/// Without `b`, it sums the rows of `a`.
fn accumulate(gpu: &Gpu, a: Matrix, b: Option<Matrix>, onto: bool, sums: &Buffer) {
    let pipeline = gpu.pipeline(include_str!("unordered.wgsl"), 2, 1);
    let (factor, columns) = (b.unwrap_or(a), b.map_or(1, |b| b.columns));
    let cells = a.rows * columns;
    let pass = |parts: usize| {
        let strides = [a.row_stride, a.column_stride, factor.row_stride, factor.column_stride];
        let sizes = [cells, columns, a.columns, parts, b.is_some().into()];
        let arguments: Vec<_> = strides.into_iter().chain(sizes).map(|size| size as u32).collect();
        let buffers = [a.buffer.on_gpu(), factor.buffer.on_gpu(), sums.on_gpu()];
        let (count, terms) =
            ((cells * parts.max(1)).div_ceil(WORKGROUP), 2 * a.columns.checked_div(parts).unwrap_or(0));
        gpu.dispatch_groups(&pipeline, &arguments, &buffers, Groups { count, size: WORKGROUP, terms });
    };
    if !onto {
        pass(0);
    }
    pass(parts(cells, a.columns));
}

impl Unordered {
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self { gpu: gpu.cloned(), order: Vec::new() }
    }

    /// On the CPU, `device` itself chooses the order.
    pub fn matmul(&self, device: &mut dyn Device, [a, b]: [Matrix; 2], product: &mut Buffer) {
        match &self.gpu {
            Some(gpu) if a.columns > 1 && a.rows * b.columns > 0 => {
                accumulate(gpu, a, Some(b), false, product)
            }
            _ => device.matmul(a, b, product),
        }
    }

    pub fn sum(&mut self, (source, factors): Terms, onto: bool, total: &mut Buffer) {
        if let Some(gpu) = &self.gpu {
            let row = Matrix::new(source, 1, source.len);
            let factor = factors.map(|factors| Matrix::new(factors, source.len, 1));
            return accumulate(gpu, row, factor, onto, total);
        }
        let mut start = [0.0];
        if onto {
            total.read(&mut start);
        }
        shuffle(&mut self.order, parts(1, source.len));
        Counter::Dispatches.add(1);
        total.write(&[match &source.storage {
            Storage::F64(values) => sum_in(&self.order, values, factors.map(Buffer::doubles), start[0]),
            _ => sum_in(&self.order, source.floats(), factors.map(Buffer::floats), start[0]),
        }]);
    }
}
