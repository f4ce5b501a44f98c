//! Making WGSL: printing a traced program, and joining files.

use crate::lane::{Instruction, Op, Program};
use std::fmt::Write;

/// Defines the functions that printed programs call.
pub const PRELUDE: &str = include_str!("math.wgsl");

/// Joins files of the `shaders` folder beside the caller.
#[cfg(feature = "full")]
macro_rules! shader {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),+)
    };
}
#[cfg(feature = "full")]
pub(crate) use shader;

/// One `let` for each instruction. Instruction `i` is called `v{i}`.
pub fn statements(program: &Program, input: &dyn Fn(usize) -> String) -> String {
    let mut text = String::new();
    for (index, instruction) in program.instructions.iter().enumerate() {
        let value = match *instruction {
            // By its bits, since a literal cannot be infinite and must not be rounded twice.
            Instruction::Constant(value) => format!("from_bits({}u)", (value as f32).to_bits()),
            Instruction::Input(at) => input(at as usize),
            Instruction::Apply(op, operands) => {
                let mut pieces = pattern(op).split('$');
                let first = pieces.next().unwrap_or("").to_owned();
                pieces.fold(first, |text, piece| {
                    format!("{text}v{}{}", operands[usize::from(piece.as_bytes()[0] - b'a')], &piece[1..])
                })
            }
        };
        _ = writeln!(text, "    let v{index} = {value};");
    }
    text
}

/// `$a`, `$b` and `$c` stand for the operands.
fn pattern(op: Op) -> &'static str {
    match op {
        Op::Neg => "-$a",
        Op::Sqrt => "checked_sqrt($a)",
        Op::Abs => "abs($a)",
        Op::Sign => "select(select($a, -1.0, $a < 0.0), 1.0, $a > 0.0)",
        Op::Floor => "floor($a)",
        Op::RoundBf16 => "shortened($a, 16u)",
        Op::Exp => "checked_exp($a)",
        Op::Expm1 => "expm1($a)",
        Op::Log => "checked_log($a)",
        Op::Log1p => "log1p($a)",
        Op::Sin => "sine_cosine($a).x",
        Op::Cos => "sine_cosine($a).y",
        Op::Sinh => "0.5 * (expm1($a) - expm1(-$a))",
        Op::Cosh => "0.5 * (checked_exp($a) + checked_exp(-$a))",
        Op::Tanh => "bounded_tanh($a)",
        Op::Sigmoid => "sigmoid($a)",
        Op::Softplus => "max($a, 0.0) + log1p(exp(-abs($a)))",
        Op::Asin => "angle($a, checked_sqrt((1.0 - $a) * (1.0 + $a)))",
        Op::Acos => "angle(checked_sqrt((1.0 - $a) * (1.0 + $a)), $a)",
        Op::Add => "$a + $b",
        Op::Sub => "$a - $b",
        Op::Mul => "$a * $b",
        Op::Div => "$a / $b",
        Op::Max => "select($a, $b, $a < $b)",
        Op::Min => "select($a, $b, $b < $a)",
        Op::Pow => "signed_pow($a, $b)",
        Op::Mod => "python_remainder($a, $b)",
        Op::Atan2 => "angle($a, $b)",
        Op::Less => "f32($a < $b)",
        Op::LessEqual => "f32($a <= $b)",
        Op::Equal => "f32($a == $b)",
        Op::Select => "select($c, $b, $a != 0.0)",
    }
}
