//! A 3 × 3 convolution with one pixel of zero padding, and its gradients, by several algorithms.
//!
//! Pictures lie row by row, with each pixel's channels together. Weights lie as in PyTorch: output, input,
//! row, column. The input's gradient is itself such a convolution, so each algorithm has two forms and not three.

mod algorithm;
mod cpu;
mod cycling;
mod gpu;
mod survey;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod tiling;

pub use algorithm::Algorithm;
pub use cycling::cycle_shapes;
pub use survey::Measured;
use tiling::{Role, Tiling};

use super::{Buffer, Device, Placement};
use crate::lane::Dtype;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename = "ConvolutionShape")]
pub struct Shape {
    pub height: usize,
    pub width: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl Shape {
    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    /// The terms in each output's sum.
    pub fn depth(self) -> usize {
        9 * self.inputs
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Direction {
    /// From the input and the weights.
    #[serde(rename = "fprop")]
    Forward,
    /// From the output's gradient and the weights.
    #[serde(rename = "dgrad")]
    InputGradient,
    /// From the input and the output's gradient.
    #[serde(rename = "wgrad")]
    FilterGradient,
}

/// One layer's work in one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Job {
    pub layer: Shape,
    pub direction: Direction,
}

impl Job {
    /// The convolution that the kernels compute.
    fn shape(self) -> Shape {
        let Shape { inputs, outputs, .. } = self.layer;
        match self.direction {
            Direction::InputGradient => Shape { inputs: outputs, outputs: inputs, ..self.layer },
            _ => self.layer,
        }
    }

    fn is_of_filter(self) -> bool {
        self.direction == Direction::FilterGradient
    }

    /// The lengths of both operands and of the result.
    pub fn lengths(self, examples: usize) -> [usize; 3] {
        let shape = self.shape();
        let [input, output] =
            [shape.inputs, shape.outputs].map(|channels| examples * shape.pixels() * channels);
        let filter = shape.depth() * shape.outputs;
        if self.is_of_filter() { [input, output, filter] } else { [input, filter, output] }
    }
}

/// Runs a model's convolutions, in one workspace that grows to suit the largest.
pub struct Convolver {
    placement: Placement,
    /// It rounds nothing, since the matrix product's switches are not a convolution's.
    device: Box<dyn Device>,
    /// What timing has found fastest.
    timed: Vec<(Job, Algorithm)>,
    rounded: Vec<Buffer>,
    workspace: Vec<Buffer>,
}

impl Convolver {
    pub fn new(placement: &Placement) -> Self {
        let device = placement.bare_device();
        Self {
            placement: placement.clone(),
            device,
            timed: Vec::new(),
            rounded: Vec::new(),
            workspace: Vec::new(),
        }
    }

    /// Has `job` use an algorithm from now on.
    pub fn prefer(&mut self, job: Job, algorithm: Algorithm) {
        self.timed.push((job, algorithm));
    }

    pub fn algorithm(&self, job: Job) -> Algorithm {
        let timed = self.timed.iter().rfind(|(known, _)| *known == job);
        timed
            .map_or_else(|| job.untimed(self.placement.settings(), self.placement.gpu().is_some()), |it| it.1)
    }

    /// The operands are those that [`Direction`] names, in that order.
    pub fn run(&mut self, layer: Shape, direction: Direction, operands: [&Buffer; 2], result: &mut Buffer) {
        let job = Job { layer, direction };
        let (algorithm, shape) = (self.algorithm(job), job.shape());
        let examples = operands[0].len / (shape.pixels() * shape.inputs);
        let Self { placement, device, rounded, workspace, .. } = self;
        let mut operands = operands;
        if let Some(format) = placement.settings().conv_format() {
            reserve(rounded, &operands.map(Buffer::len), device.as_mut());
            for (operand, copy) in operands.iter_mut().zip(rounded) {
                format.round_into(operand, copy, placement.gpu());
                *operand = copy;
            }
        }
        let needs = job.workspace(algorithm, examples, placement.gpu().is_some());
        reserve(workspace, &needs.map(|len| len as usize), device.as_mut());
        let call = Call { job, algorithm, examples, operands, workspace, result };
        match (placement.gpu(), placement.dtype()) {
            (Some(gpu), _) => gpu::run(call, gpu),
            (None, Dtype::F64) => cpu::run::<f64>(call, placement.settings(), device.as_mut()),
            (None, _) => cpu::run::<f32>(call, placement.settings(), device.as_mut()),
        }
    }
}

/// What either device is handed. All but the result may be longer than the job needs.
struct Call<'a> {
    job: Job,
    algorithm: Algorithm,
    examples: usize,
    operands: [&'a Buffer; 2],
    workspace: &'a mut [Buffer],
    result: &'a mut Buffer,
}

/// Makes each buffer at least so long.
fn reserve(buffers: &mut Vec<Buffer>, lengths: &[usize], device: &mut dyn Device) {
    for (at, &len) in lengths.iter().enumerate() {
        match buffers.get_mut(at) {
            Some(buffer) if buffer.len >= len => {}
            Some(buffer) => *buffer = device.alloc(len),
            None => buffers.push(device.alloc(len)),
        }
    }
}
