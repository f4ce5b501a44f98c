//! Scalar arithmetic as a list of instructions, ready to be interpreted or printed.

use super::{Evaluator, Float, Op};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Constant(f64),
    Input(u32),
    /// Operands are the indices of earlier instructions.
    Apply(Op, [u32; 3]),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub outputs: Vec<u32>,
}

impl Program {
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.instructions
            .iter()
            .filter_map(|step| if let Instruction::Input(at) = step { Some(*at as usize) } else { None })
    }

    pub fn reads(&self, input: usize) -> bool {
        self.inputs().any(|read| read == input)
    }

    /// Evaluates `WIDTH` points at once, so that decoding is paid once a block.
    /// `registers` is scratch space, which callers keep between calls.
    pub fn run<T: Float, const WIDTH: usize>(
        &self,
        inputs: &[[T; WIDTH]],
        registers: &mut Vec<[T; WIDTH]>,
        outputs: &mut [[T; WIDTH]],
    ) {
        if registers.len() < self.instructions.len() {
            registers.resize(self.instructions.len(), [T::zero(); WIDTH]);
        }
        for (index, instruction) in self.instructions.iter().enumerate() {
            registers[index] = match *instruction {
                Instruction::Constant(value) => [T::constant(value); WIDTH],
                Instruction::Input(input) => inputs[input as usize],
                Instruction::Apply(op, [a, b, c]) => {
                    let (a, b) = (&registers[a as usize], &registers[b as usize]);
                    match op {
                        Op::Add => std::array::from_fn(|i| a[i] + b[i]),
                        Op::Sub => std::array::from_fn(|i| a[i] - b[i]),
                        Op::Mul => std::array::from_fn(|i| a[i] * b[i]),
                        Op::Div => std::array::from_fn(|i| a[i] / b[i]),
                        Op::Sqrt => std::array::from_fn(|i| a[i].sqrt()),
                        Op::FastExp if cfg!(feature = "full") => std::array::from_fn(|i| a[i].fast_exp()),
                        _ => {
                            let c = &registers[c as usize];
                            std::array::from_fn(|i| {
                                T::constant(op.evaluate(a[i].into(), b[i].into(), c[i].into()))
                            })
                        }
                    }
                }
            };
        }
        for (output, place) in outputs.iter_mut().zip(&self.outputs) {
            *output = registers[*place as usize];
        }
    }

    /// At one point. It allocates, so a step keeps an [`Evaluator`].
    pub fn evaluate(&self, inputs: &[f64]) -> Vec<f64> {
        self.evaluate_in::<f64>(inputs)
    }

    pub fn evaluate_in<T: Float>(&self, inputs: &[f64]) -> Vec<f64> {
        let mut outputs = vec![0.0; self.outputs.len()];
        Evaluator::<T>::new(self, inputs, &|_| false).run(&mut outputs);
        outputs
    }
}
