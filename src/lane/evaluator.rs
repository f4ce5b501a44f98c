//! A program set up to be run at one point after another, as a step is.

use super::{Float, Instruction, Op, Program};

/// Inputs and constants stay in their registers, and only what follows from a moving input is computed again.
#[derive(Default)]
pub struct Evaluator<T> {
    /// The inputs come first.
    pub registers: Vec<T>,
    /// Each with the registers of its result and its operands.
    operations: Vec<(Op, [u32; 4])>,
    outputs: Vec<u32>,
}

impl<T: Float> Evaluator<T> {
    /// An input keeps its value from `inputs` unless it `moves`.
    pub fn new(program: &Program, inputs: &[f64], moves: &dyn Fn(usize) -> bool) -> Self {
        let mut registers: Vec<_> = inputs.iter().map(|input| T::constant(*input)).collect();
        // For each instruction: its register, and whether its value moves.
        let (mut places, mut operations): (Vec<(u32, bool)>, _) = (Vec::new(), Vec::new());
        for instruction in &program.instructions {
            let own = registers.len() as u32;
            let (value, place) = match *instruction {
                Instruction::Constant(value) => (T::constant(value), (own, false)),
                Instruction::Input(input) => (T::zero(), (input, moves(input as usize))),
                Instruction::Apply(op, operands) => {
                    let [(a, a_moves), (b, b_moves), (c, c_moves)] = operands.map(|at| places[at as usize]);
                    let is_moving = a_moves || b_moves || c_moves;
                    operations.extend(is_moving.then_some((op, [own, a, b, c])));
                    let [a, b, c] = [a, b, c].map(|at| registers[at as usize].into());
                    (T::constant(op.evaluate(a, b, c)), (own, is_moving))
                }
            };
            registers.push(value);
            places.push(place);
        }
        Self {
            registers,
            operations,
            outputs: program.outputs.iter().map(|at| places[*at as usize].0).collect(),
        }
    }

    /// Runs it on the inputs as they stand, and fills `outputs`.
    pub fn run(&mut self, outputs: &mut [f64]) {
        let registers = &mut self.registers[..];
        for &(op, [result, a, b, c]) in &self.operations {
            let (a, b) = (registers[a as usize], registers[b as usize]);
            registers[result as usize] = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Neg => -a,
                Op::Sqrt => a.sqrt(),
                _ => T::constant(op.evaluate(a.into(), b.into(), registers[c as usize].into())),
            };
        }
        outputs
            .iter_mut()
            .zip(&self.outputs)
            .for_each(|(output, at)| *output = registers[*at as usize].into());
    }
}
