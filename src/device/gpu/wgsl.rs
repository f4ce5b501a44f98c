//! Making WGSL: printing a traced program, and joining files.

use crate::lane::{Instruction, Op, Program};
use std::fmt::Write;

/// Defines the functions that printed programs call.
pub const PRELUDE: &str = include_str!("math.wgsl");

/// Joins files of the `shaders` folder beside the caller.
macro_rules! shader {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),+)
    };
}
pub(crate) use shader;

/// Statements that leave output instruction `i` in `v{i}`.
///
/// A compiler may fold NaN away, so each value `x{i}` has a flag, `nan{i}`, that is worked out from the
/// operands. Where the flag is set the value means nothing. Only the outputs become real NaNs.
pub fn statements(program: &Program, input: &dyn Fn(usize) -> String) -> String {
    let mut text = String::new();
    for (index, instruction) in program.instructions.iter().enumerate() {
        let (value, flag) = match *instruction {
            // By its bits, since a literal must not be rounded twice.
            Instruction::Constant(value) => match value as f32 {
                f32::INFINITY => ("infinity()".to_owned(), false.to_string()),
                f32::NEG_INFINITY => ("-infinity()".to_owned(), false.to_string()),
                value if value.is_nan() => ("from_bits(0u)".to_owned(), true.to_string()),
                value => (format!("from_bits({}u)", value.to_bits()), false.to_string()),
            },
            Instruction::Input(at) => (input(at as usize), format!("is_nan(x{index})")),
            Instruction::Apply(op, operands) => {
                (filled(value_pattern(op), op, operands), filled(flag_pattern(op), op, operands))
            }
        };
        _ = writeln!(text, "    let x{index} = {value};\n    let nan{index} = {flag};");
        if program.outputs.contains(&(index as u32)) {
            _ = writeln!(text, "    let v{index} = flagged(x{index}, nan{index});");
        }
    }
    text
}

/// Replaces `$a`, `$b` and `$c` with the operands, and `$A`, `$B` and `$C` with their flags.
fn filled(pattern: &str, op: Op, operands: [u32; 3]) -> String {
    // Infinities that cancel make a NaN with no flag. Arithmetic passes it on, and the rest must look for it.
    let is_arithmetic = matches!(op, Op::Neg | Op::Abs | Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt);
    let mut pieces = pattern.split('$');
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let letter = piece.as_bytes()[0];
        let at = operands[usize::from(letter.to_ascii_lowercase() - b'a')];
        _ = match letter.is_ascii_lowercase() {
            true => write!(text, "x{at}"),
            false if is_arithmetic => write!(text, "nan{at}"),
            false => write!(text, "(nan{at} | is_nan(x{at}))"),
        };
        text.push_str(&piece[1..]);
    }
    text
}

/// Whether the CPU's result would be NaN.
fn flag_pattern(op: Op) -> &'static str {
    match op {
        Op::Sqrt | Op::Log => "$A | ($a < 0.0)",
        Op::Log1p => "$A | ($a < -1.0)",
        Op::Sin | Op::Cos => "$A | is_infinite($a)",
        Op::Asin | Op::Acos => "$A | (abs($a) > 1.0)",
        Op::Div => "$A | $B | (($a == 0.0) & ($b == 0.0))",
        Op::Pow => "select($A | $B | has_no_power($a, $b), false, (!$A & ($a == 1.0)) | (!$B & ($b == 0.0)))",
        Op::Mod => "$A | $B | is_infinite($a) | ($b == 0.0)",
        Op::Less | Op::LessEqual | Op::Equal | Op::Sign => "false",
        Op::Select => "select($C, $B, $A | ($a != 0.0))",
        Op::Add | Op::Sub | Op::Mul | Op::Atan2 | Op::Max | Op::Min => "$A | $B",
        _ => "$A",
    }
}

fn value_pattern(op: Op) -> &'static str {
    match op {
        Op::Neg => "-$a",
        Op::Sqrt => "checked_sqrt($a)",
        Op::Abs => "abs($a)",
        Op::Sign => "f32(!$A & ($a > 0.0)) - f32(!$A & ($a < 0.0))",
        Op::Floor => "floor($a)",
        Op::RoundBf16 => "shortened($a, 16u)",
        Op::RoundF16 => "nearest_f16($a)",
        Op::RoundF32 => "$a",
        Op::FastExp => "exp($a)",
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
        Op::Div => "checked_divide($a, $b)",
        Op::Max => "select($a, $b, $a < $b)",
        Op::Min => "select($a, $b, $b < $a)",
        Op::Pow => "select(signed_pow($a, $b), 1.0, $A | $B)",
        Op::Mod => "python_remainder($a, $b)",
        Op::Atan2 => "angle($a, $b)",
        Op::Less => "f32(!$A & !$B & ($a < $b))",
        Op::LessEqual => "f32(!$A & !$B & ($a <= $b))",
        Op::Equal => "f32(!$A & !$B & ($a == $b))",
        Op::Select => "select($c, $b, $A | ($a != 0.0))",
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use super::*;
    use crate::device::{Gpu, gpu::WORKGROUP};
    use Op::*;

    #[rustfmt::skip]
    const OPS: [Op; 33] = [
        Neg, Sqrt, Abs, Sign, Floor, RoundBf16, RoundF16, Exp, Expm1, Log, Log1p, Sin, Cos, Sinh, Cosh, Tanh, Sigmoid, Softplus,
        Asin, Acos, Add, Sub, Mul, Div, Max, Min, Pow, Mod, Atan2, Less, LessEqual, Equal, Select,
    ];
    const ORDINARY: [f32; 12] = [0.0, 1.0, -1.0, 0.5, -0.75, 0.125, 2.0, -3.0, 7.25, -20.0, 64.0, f32::NAN];

    /// Every operation on every pair of `values`, against the CPU. `compiler` may rewrite each statement.
    fn assert_as_on_cpu(values: &[f32], compiler: fn(&str) -> String) {
        // The operands are computed, as they are in the middle of a program.
        let mut instructions = vec![Instruction::Input(0), Instruction::Input(1), Instruction::Constant(1.0)];
        instructions.extend([0, 1].map(|input| Instruction::Apply(Mul, [input, 2, 0])));
        instructions.extend(OPS.map(|op| Instruction::Apply(op, [3, 4, 2])));
        let program = Program { outputs: (5..instructions.len() as u32).collect(), instructions };
        let mut body: String =
            statements(&program, &|at| format!("pairs[id.x][{at}]")).lines().map(compiler).collect();
        for (at, output) in program.outputs.iter().enumerate() {
            _ = writeln!(body, "results[id.x][{at}] = v{output};");
        }
        let count = OPS.len();
        let source = format!(
            "{PRELUDE}
            @group(0) @binding(1) var<storage> pairs: array<vec2<f32>>;
            @group(0) @binding(2) var<storage, read_write> results: array<array<f32, {count}>>;
            fn without_nan(x: f32) -> f32 {{ return select(x, 0.0, is_nan(x)); }}
            @compute @workgroup_size({WORKGROUP})
            fn main(@builtin(global_invocation_id) id: vec3<u32>) {{ {body} }}"
        );
        let gpu = pollster::block_on(Gpu::open()).expect("a GPU adapter");
        let mut pairs: Vec<_> = values.iter().flat_map(|a| values.iter().map(|b| [*a, *b])).collect();
        pairs.resize(WORKGROUP, [1.0; 2]);
        let results = gpu.buffer(OPS.len() * WORKGROUP);
        gpu.dispatch(&gpu.pipeline(&source, 1, 1), &[], &[&gpu.buffer_of(pairs.as_flattened()), &results], 1);
        let read = results.read(OPS.len() * WORKGROUP);
        pollster::block_on(gpu.settled());
        let mut faults = std::collections::BTreeSet::new();
        for (&[a, b], results) in pairs.iter().zip(read.take::<f32>().unwrap().chunks(OPS.len())) {
            for (op, &found) in OPS.iter().zip(results) {
                let expected = op.evaluate(a.into(), b.into(), 1.0) as f32;
                let close = expected.is_finite() && (found - expected).abs() <= 2e-5 * expected.abs() + 1e-30;
                if !(close || found == expected || (found.is_nan() && expected.is_nan())) {
                    faults.insert(format!(
                        "{op:?}{:?} is {found:e}, not {expected:e}",
                        &[a, b][..op.arity().min(2)]
                    ));
                }
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }

    #[test]
    fn every_operation_is_as_on_the_cpu_at_the_edges_of_its_domain() {
        assert_as_on_cpu(
            &[&ORDINARY[..], &[f32::INFINITY, f32::NEG_INFINITY, 100.0]].concat(),
            str::to_owned,
        );
    }

    #[test]
    fn a_compiler_that_drops_every_computed_nan_changes_nothing() {
        assert_as_on_cpu(&ORDINARY, |line| match line.split_once(" = ") {
            Some((name, value)) if name.contains(" x") && !value.starts_with("pairs") => {
                format!("{name} = without_nan({});", value.trim_end_matches(';'))
            }
            _ => line.to_owned(),
        });
    }
}
