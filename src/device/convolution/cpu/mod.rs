//! Convolutions on the CPU. The kernels see a filter as a matrix with a row for each tap and input
//! channel, and a column for each output channel.

mod plan;
mod product;
mod spatial;
mod spectral;
mod transform;

use super::{Algorithm, Call, Direction, Job, Shape, Tiling};
use crate::device::cache::{Key, Shelf};
use crate::device::{Counter, Device, Matrix, Settings};
use plan::Plan;
use product::Real;
use std::rc::Rc;

thread_local!(static SHARED_PLANS: Shelf = Shelf::default());

struct Operands<'a, T> {
    shape: Shape,
    of_filter: bool,
    images: &'a [T],
    /// The filter matrix, or for its gradient the output's.
    factor: &'a [T],
    /// Starts as zeros.
    sums: &'a mut [T],
}

/// Calls `link` with each place in the filter matrix, and the same weight's place in the parameter.
#[inline(always)]
fn each_weight(job: Job, mut link: impl FnMut(usize, usize)) {
    let Shape { inputs, outputs, .. } = job.shape();
    for tap in 0..9 {
        for input in 0..inputs {
            // The input's gradient sees the filter turned half round, with its channels exchanged.
            let (first, gap) = match job.direction {
                Direction::InputGradient => (input * outputs * 9 + 8 - tap, 9),
                _ => (input * 9 + tap, inputs * 9),
            };
            (0..outputs)
                .for_each(|output| link((tap * inputs + input) * outputs + output, first + output * gap));
        }
    }
}

fn plan(shape: Shape, algorithm: Algorithm, settings: &Settings) -> Rc<Plan> {
    let numbers = [algorithm as usize, shape.height, shape.width, shape.inputs].map(|number| number as u32);
    let key = Key { name: "convolution", numbers: &numbers };
    SHARED_PLANS.with(|shared| settings.prepared(shared, key, || Plan::new(shape, algorithm)))
}

pub fn run<T: Real>(call: Call, settings: &Settings, device: &mut dyn Device) {
    let Call { job, algorithm, examples, operands: [images, other], workspace: [work, filter, _], result } =
        call
    else {
        unreachable!("a workspace has three buffers")
    };
    let (shape, of_filter) = (job.shape(), job.is_of_filter());
    let [work_len, filter_len, _] = job.workspace(algorithm, examples, false).map(|len| len as usize);
    let images = &T::of(images)[..job.lengths(examples)[0]];
    if !of_filter {
        let (weights, matrix) = (T::of(other), T::of_mut(filter));
        each_weight(job, |entry, weight| matrix[entry] = weights[weight]);
    }
    let factor = if of_filter { other } else { &*filter };
    let scratch = &mut T::of_mut(work)[..work_len];
    scratch.fill(T::zero());
    Counter::Dispatches.add(1);
    if algorithm == Algorithm::Im2col {
        spatial::patches(shape, images, scratch);
        let patches = Matrix::new(work, examples * shape.pixels(), shape.depth());
        let left = if of_filter { patches.transposed() } else { patches };
        device.matmul(left, Matrix::new(factor, left.columns, shape.outputs), result);
    } else {
        let sums = T::of_mut(result);
        sums.fill(T::zero());
        let operands = Operands { shape, of_filter, images, factor: T::of(factor), sums };
        match Tiling::of(shape, algorithm) {
            Some(tiling) => spectral::convolve(operands, tiling, &plan(shape, algorithm, settings), scratch),
            None if algorithm == Algorithm::Direct => spatial::direct(operands),
            None => spatial::implicit(operands, &plan(shape, algorithm, settings), scratch),
        }
    }
    if of_filter {
        let (matrix, weights) = (&mut T::of_mut(filter)[..filter_len], T::of_mut(result));
        matrix.copy_from_slice(weights);
        each_weight(job, |entry, weight| weights[weight] = matrix[entry]);
    }
}
