//! A recorded formula as Python statements.

use super::python::{Source, float};
use crate::lane::{Instruction, Op, Program};

/// Whose functions the statements call.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Torch,
    Mindspore,
    Numpy,
}

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Sum,
    Product,
    Negation,
    Power,
    Atom,
}

struct Printer<'a> {
    instructions: &'a [Instruction],
    inputs: &'a [&'a str],
    library: Library,
    /// Each instruction as a power of another, or the first power of itself.
    powers: Vec<(usize, u32)>,
    names: Vec<Option<String>>,
}

impl Printer<'_> {
    fn operands(&self, index: usize) -> Vec<usize> {
        match (self.instructions[index], self.powers[index]) {
            (_, (base, 2..)) => vec![base],
            (Instruction::Apply(op, operands), _) => {
                operands[..op.arity()].iter().map(|at| *at as usize).collect()
            }
            _ => Vec::new(),
        }
    }

    fn at_least(&self, index: usize, least: Binding) -> String {
        let (text, binding) = self.print(index);
        if binding < least { format!("({text})") } else { text }
    }

    fn as_tensor(&self, number: String) -> String {
        match self.library {
            Library::Torch => format!("torch.tensor({number})"),
            Library::Mindspore => format!("ms.Tensor({number}, ms.float32)"),
            Library::Numpy => format!("np.float64({number})"),
        }
    }

    /// The frameworks' functions take no plain numbers, and Python's raise where the engine gives infinity.
    fn tensor(&self, index: usize, least: Binding) -> String {
        match self.instructions[index] {
            Instruction::Constant(value) => self.as_tensor(float(value)),
            _ => self.at_least(index, least),
        }
    }

    fn condition(&self, index: usize) -> String {
        let side = |index: u32| self.at_least(index as usize, Binding::Sum);
        match self.instructions[index] {
            Instruction::Apply(Op::Less, [a, b, _]) => format!("{} < {}", side(a), side(b)),
            Instruction::Apply(Op::LessEqual, [a, b, _]) => format!("{} <= {}", side(a), side(b)),
            Instruction::Apply(Op::Equal, [a, b, _]) => format!("{} == {}", side(a), side(b)),
            _ => format!("{} != 0", side(index as u32)),
        }
    }

    fn call(&self, op: Op, operands: &[usize]) -> String {
        let argument = if self.library == Library::Numpy { Self::at_least } else { Self::tensor };
        let arguments: Vec<_> = operands.iter().map(|at| argument(self, *at, Binding::Choice)).collect();
        let arguments = arguments.join(", ");
        let name = match (op, self.library) {
            (Op::Sigmoid, Library::Numpy) => return format!("np.reciprocal(1 + np.exp(-({arguments})))"),
            (Op::Softplus, Library::Numpy) => return format!("np.logaddexp(0, {arguments})"),
            (Op::Softplus, Library::Torch) => "nn.functional.softplus",
            (Op::Softplus, _) => "softplus",
            (Op::Sigmoid, _) => "sigmoid",
            (Op::Sqrt, _) => "sqrt",
            (Op::Abs, _) => "abs",
            (Op::Sign, _) => "sign",
            (Op::Floor, _) => "floor",
            (Op::Exp, _) => "exp",
            (Op::Expm1, _) => "expm1",
            (Op::Log, _) => "log",
            (Op::Log1p, _) => "log1p",
            (Op::Sin, _) => "sin",
            (Op::Cos, _) => "cos",
            (Op::Sinh, _) => "sinh",
            (Op::Cosh, _) => "cosh",
            (Op::Tanh, _) => "tanh",
            (Op::Asin, _) => "arcsin",
            (Op::Acos, _) => "arccos",
            (Op::Max, _) => "maximum",
            (Op::Min, _) => "minimum",
            (Op::Mod, _) => "remainder",
            (Op::Atan2, _) => "arctan2",
            _ => unreachable!("a formula has no other function"),
        };
        format!("{}.{name}({arguments})", ["torch", "ops", "np"][self.library as usize])
    }

    fn print(&self, index: usize) -> (String, Binding) {
        use Binding::*;
        let operands = self.operands(index);
        let infix = |sign, left, right, binding| {
            (
                format!("{}{sign}{}", self.at_least(operands[0], left), self.at_least(operands[1], right)),
                binding,
            )
        };
        match (&self.names[index], self.instructions[index], self.powers[index]) {
            (Some(name), ..) => (name.clone(), Atom),
            (_, Instruction::Constant(value), _) => (float(value), if value < 0.0 { Negation } else { Atom }),
            (_, Instruction::Input(input), _) => (self.inputs[input as usize].to_owned(), Atom),
            (_, _, (base, power @ 2..)) => (format!("{}**{power}", self.at_least(base, Atom)), Power),
            (_, Instruction::Apply(op, _), _) => match op {
                Op::Neg => (format!("-{}", self.at_least(operands[0], Power)), Negation),
                Op::Add => infix(" + ", Sum, Product, Sum),
                Op::Sub => infix(" - ", Sum, Product, Sum),
                Op::Mul => infix(" * ", Product, Negation, Product),
                Op::Div => infix(" / ", Product, Negation, Product),
                Op::Pow => infix("**", Atom, Negation, Power),
                Op::Less | Op::LessEqual | Op::Equal => {
                    (self.as_tensor(format!("float({})", self.condition(index))), Atom)
                }
                // Not `where`, whose gradient is NaN if that of the side not taken is.
                Op::Select => {
                    let [yes, no] = [self.tensor(operands[1], Sum), self.tensor(operands[2], Choice)];
                    (format!("{yes} if {} else {no}", self.condition(operands[0])), Choice)
                }
                _ => (self.call(op, &operands), Atom),
            },
        }
    }
}

/// Names what is used more than once, and gives the expression for the program's first output.
pub fn write(program: &Program, inputs: &[&str], library: Library, source: &mut Source) -> String {
    let instructions = &program.instructions[..];
    let mut powers: Vec<(usize, u32)> = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        // The parser turns small whole powers into products.
        let power = match *instruction {
            Instruction::Apply(Op::Mul, [a, b, _]) => {
                let ((base, left), (other, right)) = (powers[a as usize], powers[b as usize]);
                (base == other && left + right <= 16).then_some((base, left + right))
            }
            _ => None,
        };
        powers.push(power.unwrap_or((index, 1)));
    }
    let mut printer =
        Printer { instructions, inputs, library, powers, names: vec![None; instructions.len()] };
    let (output, mut uses) = (program.outputs[0] as usize, vec![0; instructions.len()]);
    uses[output] = 1;
    for index in (0..instructions.len()).rev() {
        if uses[index] > 0 {
            printer.operands(index).into_iter().for_each(|operand| uses[operand] += 1);
        }
    }
    let mut named = 0;
    for index in (0..instructions.len()).filter(|index| uses[*index] > 1) {
        let (text, _) = printer.print(index);
        if text.len() > 12 && matches!(instructions[index], Instruction::Apply(..)) {
            named += 1;
            source.add(&format!("term{named} = {text}"));
            printer.names[index] = Some(format!("term{named}"));
        }
    }
    printer.tensor(output, Binding::Choice)
}
