//! An elementwise kernel: a scalar program that runs at every position of some buffers.
//! It is interpreted, printed as wasm SIMD, or printed as WGSL.

mod interpreter;
mod shader;
#[cfg(target_arch = "wasm32")]
mod simd;

pub(super) use interpreter::Scratch;

use super::{Buffer, Counter};
use crate::lane::Program;
use std::cell::OnceCell;

/// WebGPU promises a shader so many storage buffers.
const MOST_GPU_BUFFERS: usize = 8;
/// What one dispatch's arguments hold.
const MOST_GPU_COEFFICIENTS: usize = 60;

/// Where a program's input comes from.
#[derive(Clone, Copy)]
pub enum Load {
    /// One of the step's coefficients.
    Coefficient(usize),
    /// An operand's value at the same position.
    Each(usize),
    /// An operand that is a single value.
    Only(usize),
}

pub struct Kernel {
    program: Program,
    /// One for each of the program's inputs.
    loads: Vec<Load>,
    /// For each of the program's outputs, the operand that it is written to, after every load.
    stores: Vec<usize>,
    /// These are made at the first run.
    wgsl: OnceCell<String>,
    #[cfg(target_arch = "wasm32")]
    routine: OnceCell<Option<super::wasm::Routine>>,
}

impl Kernel {
    pub fn new(program: Program, loads: Vec<Load>, stores: Vec<usize>) -> Self {
        Self {
            program,
            loads,
            stores,
            wgsl: OnceCell::new(),
            #[cfg(target_arch = "wasm32")]
            routine: OnceCell::new(),
        }
    }

    pub fn fits_gpu(buffers: usize, coefficients: usize) -> bool {
        buffers <= MOST_GPU_BUFFERS && coefficients <= MOST_GPU_COEFFICIENTS
    }

    /// How many whole tensors it reads, and how many it writes.
    pub fn traffic(&self) -> [usize; 2] {
        [self.loads.iter().filter(|load| matches!(load, Load::Each(_))).count(), self.stores.len()]
    }

    /// `operands` are places among `buffers`.
    pub(super) fn run_on_cpu(
        &self,
        coefficients: &[f64],
        buffers: &mut [Buffer],
        operands: &[usize],
        scratch: &mut Scratch,
    ) {
        Counter::Dispatches.add(1);
        if buffers[operands[0]].dtype() == crate::lane::Dtype::F64 {
            return self.interpret(coefficients, buffers, operands, &mut scratch.f64);
        }
        #[cfg(target_arch = "wasm32")]
        if self.run_compiled(coefficients, buffers, operands, &mut scratch.words) {
            return;
        }
        self.interpret(coefficients, buffers, operands, &mut scratch.f32);
    }
}
