//! A kernel as a wasm function: one loop over its buffers, four values at a turn.

use super::{Kernel, Load};
use crate::device::Buffer;
use crate::device::buffer::{Storage, on_wrong_device};
use crate::device::wasm::{Code, Helper, Plain, Routine, Vector};
use crate::lane::{F32x4, Instruction};
use std::mem::offset_of;

/// The function's argument.
#[repr(C)]
struct Call<'a> {
    helper: Helper<'a>,
    /// Of each whole operand.
    bytes: u32,
    /// For each load and then each store: its operand's address, or a coefficient's bits.
    words: *const u32,
}

/// The integer locals. Each operand's address follows them.
const CALL: usize = 0;
const OFFSET: usize = 1;
const BYTES: usize = 2;
const WORDS: usize = 3;
const ADDRESSES: usize = 4;

/// Of a buffer that must hold at least `len` values.
#[inline(always)]
fn address(buffer: &mut Buffer, len: usize) -> u32 {
    match &mut buffer.storage {
        Storage::F32(lanes) if lanes.len() >= len.div_ceil(4).max(1) => {
            lanes.as_mut_ptr().expose_provenance() as u32
        }
        _ => on_wrong_device(),
    }
}

impl Kernel {
    #[inline(never)]
    fn print(&self, operands: usize) -> Code {
        let program = &self.program;
        let mut code = Code::new(ADDRESSES + operands, program.instructions.len());
        code.get(CALL).load_integer(offset_of!(Call, bytes)).set(BYTES);
        code.get(CALL).load_integer(offset_of!(Call, words)).set(WORDS);
        let stores = self.stores.iter().map(|operand| Load::Each(*operand));
        for (word, access) in self.loads.iter().copied().chain(stores).enumerate() {
            if let Load::Each(operand) | Load::Only(operand) = access {
                code.get(WORDS).load_integer(4 * word).set(ADDRESSES + operand);
            }
        }
        let mut varies = Vec::new();
        for instruction in &program.instructions {
            varies.push(match *instruction {
                Instruction::Constant(_) => false,
                Instruction::Input(input) => matches!(self.loads[input as usize], Load::Each(_)),
                Instruction::Apply(_, operands) => operands.iter().any(|at| varies[*at as usize]),
            });
        }
        let load = |code: &mut Code, input: usize| {
            match self.loads[input] {
                Load::Coefficient(_) => code.get(WORDS).memory(Vector::LoadSplat, 4 * input),
                Load::Only(operand) => code.get(ADDRESSES + operand).memory(Vector::LoadSplat, 0),
                Load::Each(operand) => {
                    code.get(ADDRESSES + operand).get(OFFSET).plain(Plain::Add).memory(Vector::Load, 0)
                }
            };
        };
        let statements = |code: &mut Code, in_loop: bool| {
            (0..varies.len())
                .filter(|at| varies[*at] == in_loop)
                .for_each(|at| code.statement(program, at, &load));
        };
        statements(&mut code, false);
        code.repeat(OFFSET, size_of::<F32x4>(), BYTES, |code| {
            statements(code, true);
            for (output, operand) in program.outputs.iter().zip(&self.stores) {
                let value = code.value(*output as usize);
                code.get(ADDRESSES + operand)
                    .get(OFFSET)
                    .plain(Plain::Add)
                    .get(value)
                    .memory(Vector::Store, 0);
            }
        });
        code
    }

    /// False if the host will not compile it.
    #[inline(never)]
    pub(super) fn run_compiled(
        &self,
        coefficients: &[f64],
        buffers: &mut [Buffer],
        operands: &[usize],
        words: &mut Vec<u32>,
    ) -> bool {
        let Some(routine) = self.routine.get_or_init(|| Routine::new(self.print(operands.len()))) else {
            return false;
        };
        let len = buffers[operands[self.stores[0]]].len();
        if words.len() < self.loads.len() + self.stores.len() {
            words.resize(self.loads.len() + self.stores.len(), 0);
        }
        let (for_loads, for_stores) = words.split_at_mut(self.loads.len());
        for (word, load) in for_loads.iter_mut().zip(&self.loads) {
            *word = match *load {
                Load::Coefficient(at) => (coefficients[at] as f32).to_bits(),
                Load::Each(operand) => address(&mut buffers[operands[operand]], len),
                Load::Only(operand) => address(&mut buffers[operands[operand]], 1),
            };
        }
        for (word, operand) in for_stores.iter_mut().zip(&self.stores) {
            *word = address(&mut buffers[operands[*operand]], len);
        }
        let bytes = (len.div_ceil(4) * size_of::<F32x4>()) as u32;
        // SAFETY: the routine was printed for this program. `address` has checked that every whole operand
        // has so many bytes, and that every other has a value.
        unsafe {
            routine.run(&mut Call { helper: Helper::new(&self.program), bytes, words: words.as_ptr() })
        };
        true
    }
}
