//! Running a kernel without compiling it: natively, in f64, and where a host refuses to compile.

use super::{Kernel, Load};
use crate::device::Buffer;
use crate::device::layers::Element;

/// Enough values that decoding an instruction costs little beside them.
const BLOCK: usize = 32;

/// A block of each input, of each instruction's value, and of each output.
type Blocks<T> = [Vec<[T; BLOCK]>; 3];

/// Working space that kernels share, so that a warm step allocates nothing.
#[derive(Default)]
pub struct Scratch {
    pub(super) f32: Blocks<f32>,
    pub(super) f64: Blocks<f64>,
    #[cfg(target_arch = "wasm32")]
    pub(super) words: Vec<u32>,
}

impl Kernel {
    #[inline(never)]
    pub(super) fn interpret<T: Element>(
        &self,
        coefficients: &[f64],
        buffers: &mut [Buffer],
        operands: &[usize],
        [inputs, registers, outputs]: &mut Blocks<T>,
    ) {
        inputs.clear();
        inputs.extend(self.loads.iter().map(|load| match *load {
            Load::Coefficient(at) => [T::constant(coefficients[at]); BLOCK],
            Load::Each(operand) | Load::Only(operand) => [T::of(&buffers[operands[operand]])[0]; BLOCK],
        }));
        outputs.resize(self.stores.len(), [T::zero(); BLOCK]);
        let len = buffers[operands[self.stores[0]]].len();
        for from in (0..len).step_by(BLOCK) {
            let width = BLOCK.min(len - from);
            for (input, load) in inputs.iter_mut().zip(&self.loads) {
                if let Load::Each(operand) = *load {
                    input[..width].copy_from_slice(&T::of(&buffers[operands[operand]])[from..][..width]);
                }
            }
            self.program.run(inputs, registers, outputs);
            for (output, operand) in outputs.iter().zip(&self.stores) {
                T::of_mut(&mut buffers[operands[*operand]])[from..][..width]
                    .copy_from_slice(&output[..width]);
            }
        }
    }
}
