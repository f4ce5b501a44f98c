//! Between graphs and scalar programs, and hoisting the numbers that all of a tensor's values share.

use super::{Expr, Graph, Operation};
use crate::lane::{Instruction, Program};

impl Graph {
    /// What `outputs` need of a graph of single values. Scalar `i` becomes input `i`.
    pub fn program(&self, outputs: &[Expr]) -> Program {
        self.program_from(outputs, &|expr| match self[expr].operation {
            Operation::Scalar(index) => Some(index),
            _ => None,
        })
    }

    /// The same for any elementwise part. `input_of` numbers the nodes that it starts from.
    pub fn program_from(&self, outputs: &[Expr], input_of: &dyn Fn(Expr) -> Option<usize>) -> Program {
        let needed = self.needed(outputs, &|expr| input_of(expr).is_some());
        let (mut place, mut instructions) = (vec![0; self.nodes.len()], Vec::new());
        for expr in self.exprs().filter(|expr| needed[expr.index()]) {
            let inputs = &self[expr].inputs;
            let operand = |at: usize| place[inputs.get(at).unwrap_or(&inputs[0]).index()];
            let instruction = match (input_of(expr), &self[expr].operation) {
                (Some(input), _) => Instruction::Input(input as u32),
                (_, Operation::Constant(value)) => Instruction::Constant(*value),
                (_, Operation::Apply(op)) => Instruction::Apply(*op, [operand(0), operand(1), operand(2)]),
                // An alias, or a single value that is repeated.
                _ => {
                    place[expr.index()] = operand(0);
                    continue;
                }
            };
            place[expr.index()] = instructions.len() as u32;
            instructions.push(instruction);
        }
        Program { instructions, outputs: outputs.iter().map(|output| place[output.index()]).collect() }
    }

    /// The coefficients of the work that `roots` need: the host's numbers that tensors are computed from.
    /// A bias correction is then worked out once a step and in f64, and not for every weight.
    pub fn hoisted(&self, roots: &[Expr]) -> Vec<Expr> {
        let needed = self.needed(roots, &|expr| self[expr].on_host && self.source(expr) == expr);
        let is_coefficient = |expr: &Expr| {
            let node = &self[*expr];
            needed[expr.index()]
                && node.on_host
                && matches!(node.operation, Operation::Scalar(_) | Operation::Apply(_))
        };
        self.exprs().filter(is_coefficient).collect()
    }
}

impl Program {
    /// Records the program again, as part of the graph under way.
    pub fn replay(&self, inputs: &[Expr]) -> Vec<Expr> {
        let mut values: Vec<Expr> = Vec::with_capacity(self.instructions.len());
        for instruction in &self.instructions {
            values.push(match *instruction {
                Instruction::Constant(value) => Expr::constant(value),
                Instruction::Input(input) => inputs[input as usize],
                Instruction::Apply(op, operands) => {
                    Expr::apply(op, &operands.map(|at| values[at as usize])[..op.arity()])
                }
            });
        }
        self.outputs.iter().map(|place| values[*place as usize]).collect()
    }
}
