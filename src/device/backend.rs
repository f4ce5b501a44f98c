//! Everything that a graph's steps run on: one device, under one set of settings.

use super::convolution::Convolver;
use super::elementwise::Scratch;
use super::gemm::Factor;
use super::gpu::Shader;
use super::layers::{Element, Layers};
use super::{Buffer, Counter, Device, Kernel, Placement, Terms, strided_position};
use crate::lane::{Dtype, Op, Reduction};

/// As the arrays in `gather.wgsl`. No tensor is large enough to have more axes longer than 1.
const GATHER_AXES: usize = 28;

pub struct Backend {
    pub placement: Placement,
    pub device: Box<dyn Device>,
    pub layers: Box<dyn Layers>,
    pub convolver: Convolver,
    scratch: Scratch,
    /// When executables are to pause, so that a slow step does not hold the thread.
    deadline: Option<f64>,
}

impl Backend {
    pub fn new(placement: &Placement) -> Self {
        Self {
            placement: placement.clone(),
            device: placement.device(),
            layers: placement.layers(),
            convolver: Convolver::new(placement),
            scratch: Scratch::default(),
            deadline: None,
        }
    }

    /// Gives executables so many milliseconds from now, or with none as long as they take.
    pub fn allow(&mut self, milliseconds: Option<f64>) {
        self.deadline = milliseconds.map(|allowed| crate::clock::now() + allowed);
    }

    #[inline(always)]
    pub fn is_overdue(&self) -> bool {
        cfg!(feature = "full") && self.deadline.is_some_and(|deadline| crate::clock::now() > deadline)
    }

    /// `operands` are places among `buffers`.
    pub fn map(&mut self, kernel: &Kernel, coefficients: &[f64], buffers: &mut [Buffer], operands: &[usize]) {
        match self.placement.gpu() {
            Some(gpu) => kernel.run_on_gpu(coefficients, buffers, operands, gpu),
            None => kernel.run_on_cpu(coefficients, buffers, operands, &mut self.scratch),
        }
    }

    /// Fills a result of `shape`, where one step along each axis moves by its stride in `source`.
    pub fn gather(&mut self, source: &Buffer, shape: &[usize], strides: &[usize], result: &mut Buffer) {
        let Some(gpu) = self.placement.gpu() else {
            Counter::Dispatches.add(1);
            return match source.dtype() {
                Dtype::F64 => gather::<f64>(source, shape, strides, result),
                _ => gather::<f32>(source, shape, strides, result),
            };
        };
        let mut arguments = [0; 4 + 2 * GATHER_AXES];
        arguments[0] = result.len() as u32;
        for (axis, (side, stride)) in shape.iter().zip(strides).filter(|(side, _)| **side > 1).enumerate() {
            (arguments[4 + axis], arguments[4 + GATHER_AXES + axis]) = (*side as u32, *stride as u32);
            arguments[1] += 1;
        }
        let name = include_str!("gpu/gather.wgsl");
        let shader = Shader { name, source: &|| name.to_owned(), reads: 1, writes: 1 };
        gpu.dispatch_each(shader, &arguments, false, 0, &[source.on_gpu(), result.on_gpu()]);
    }

    /// Over the middle one of three `sides`.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        (values, factors): Terms,
        sides: [usize; 3],
        result: &mut Buffer,
    ) {
        if reduction == Reduction::Sum && result.len() == 1 {
            return self.device.sum((values, factors), false, result);
        }
        let Some(gpu) = self.placement.gpu() else {
            Counter::Dispatches.add(1);
            return match values.dtype() {
                Dtype::F64 => reduce::<f64>(reduction, (values, factors), sides, result),
                _ => reduce::<f32>(reduction, (values, factors), sides, result),
            };
        };
        gpu.reduce_axis(
            reduction,
            (values.on_gpu(), factors.map(Buffer::on_gpu)),
            sides,
            false,
            result.on_gpu(),
        );
    }
}

fn gather<T: Element>(source: &Buffer, shape: &[usize], strides: &[usize], result: &mut Buffer) {
    let (source, last) = (T::of(source), shape.len() - 1);
    if let (true, &[rows, columns], &[1, across]) = (cfg!(feature = "full"), shape, strides) {
        let transposed = Factor { values: source, strides: [1, across] };
        return T::copy_matrix(transposed, T::of_mut(result), [rows, columns]);
    }
    for (row, values) in T::of_mut(result).chunks_exact_mut(shape[last]).enumerate() {
        let from = &source[strided_position(row, &shape[..last], &strides[..last])..];
        match strides[last] {
            0 => values.fill(from[0]),
            1 => values.copy_from_slice(&from[..values.len()]),
            stride => values.iter_mut().zip(from.iter().step_by(stride)).for_each(|(to, value)| *to = *value),
        }
    }
}

/// Sums are in f64, and in order.
fn reduce<T: Element>(
    reduction: Reduction,
    (values, factors): Terms,
    [_, terms, inner]: [usize; 3],
    result: &mut Buffer,
) {
    let (values, factors) = (T::of(values), factors.map(T::of));
    let term = |at: usize| factors.map_or(values[at], |factors| values[at] * factors[at]).into();
    for (at, result) in T::of_mut(result).iter_mut().enumerate() {
        let first = at / inner * terms * inner + at % inner;
        let rest = (1..terms).map(|index| term(first + index * inner));
        *result = T::constant(match reduction {
            Reduction::Sum => rest.fold(term(first), |sum, term| sum + term),
            Reduction::Max => rest.fold(term(first), |most, term| Op::Max.evaluate(most, term, 0.0)),
            Reduction::Min => rest.fold(term(first), |least, term| Op::Min.evaluate(least, term, 0.0)),
        });
    }
}
