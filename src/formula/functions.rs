//! The functions and constants that a formula may name.

use crate::graph::Expr;
use crate::lane::Op;
use std::f64::consts::{E, LOG2_E, LOG10_E, PI};

pub enum Body {
    Op(Op),
    /// Takes two or more arguments.
    Fold(Op),
    Built(usize, fn(&[Expr]) -> Expr),
}

/// A function's names, and what it does.
pub type Function = (&'static [&'static str], Body);

pub const CONSTANTS: [(&str, f64); 3] = [("pi", PI), ("π", PI), ("e", E)];

pub static FUNCTIONS: &[Function] = &[
    (&["sin"], Body::Op(Op::Sin)),
    (&["cos"], Body::Op(Op::Cos)),
    (&["tan"], Body::Built(1, |a| a[0].unary(Op::Sin) / a[0].unary(Op::Cos))),
    (&["asin", "arcsin"], Body::Op(Op::Asin)),
    (&["acos", "arccos"], Body::Op(Op::Acos)),
    (&["atan", "arctan"], Body::Built(1, |a| a[0].binary(Op::Atan2, Expr::one()))),
    (&["atan2", "arctan2"], Body::Op(Op::Atan2)),
    (&["sinh"], Body::Op(Op::Sinh)),
    (&["cosh"], Body::Op(Op::Cosh)),
    (&["tanh"], Body::Op(Op::Tanh)),
    (&["exp"], Body::Op(Op::Exp)),
    (&["expm1"], Body::Op(Op::Expm1)),
    (&["log", "ln"], Body::Op(Op::Log)),
    (&["log2"], Body::Built(1, |a| a[0].unary(Op::Log) * Expr::constant(LOG2_E))),
    (&["log10"], Body::Built(1, |a| a[0].unary(Op::Log) * Expr::constant(LOG10_E))),
    (&["log1p"], Body::Op(Op::Log1p)),
    (&["sqrt"], Body::Op(Op::Sqrt)),
    (&["square"], Body::Built(1, |a| a[0] * a[0])),
    (&["abs", "fabs"], Body::Op(Op::Abs)),
    (&["sign", "sgn"], Body::Op(Op::Sign)),
    (&["floor"], Body::Op(Op::Floor)),
    (&["ceil"], Body::Built(1, |a| -(-a[0]).unary(Op::Floor))),
    (
        &["relu"],
        Body::Built(1, |a| Expr::select(a[0].binary(Op::LessEqual, Expr::zero()), Expr::zero(), a[0])),
    ),
    (&["sigmoid"], Body::Op(Op::Sigmoid)),
    (&["softplus"], Body::Op(Op::Softplus)),
    (&["min", "minimum"], Body::Fold(Op::Min)),
    (&["max", "maximum"], Body::Fold(Op::Max)),
    (&["hypot"], Body::Built(2, |a| (a[0] * a[0] + a[1] * a[1]).sqrt())),
    (&["pow", "power"], Body::Built(2, |a| power(a[0], a[1]))),
    (&["mod", "remainder"], Body::Op(Op::Mod)),
    (&["clamp", "clip"], Body::Built(3, |a| clamp(a[0], a[1], a[2]))),
    (&["where", "if"], Body::Op(Op::Select)),
];

impl Body {
    /// Fails with the number of arguments wanted.
    pub fn call(&self, arguments: &[Expr]) -> Result<Expr, usize> {
        match *self {
            Self::Op(op) if arguments.len() == op.arity() => Ok(Expr::apply(op, arguments)),
            Self::Fold(op) if arguments.len() >= 2 => {
                Ok(arguments[1..].iter().fold(arguments[0], |result, next| result.binary(op, *next)))
            }
            Self::Built(arity, build) if arguments.len() == arity => Ok(build(arguments)),
            Self::Op(op) | Self::Fold(op) => Err(op.arity()),
            Self::Built(arity, _) => Err(arity),
        }
    }
}

/// As in PyTorch and NumPy, `high` wins where the bounds cross.
fn clamp(value: Expr, low: Expr, high: Expr) -> Expr {
    let raised = Expr::select(value.less(low), low, value);
    Expr::select(high.less(raised), high, raised)
}

/// Small whole powers become products: they are faster, and as exact on the GPU as on the CPU.
pub fn power(base: Expr, exponent: Expr) -> Expr {
    match exponent.as_constant() {
        Some(0.0) => Expr::one(),
        Some(whole) if whole.fract() == 0.0 && whole.abs() <= 16.0 => {
            let product = repeated_product(base, whole.abs() as u32);
            if whole < 0.0 { Expr::one() / product } else { product }
        }
        _ if base.as_constant() == Some(E) => exponent.unary(Op::Exp),
        _ => base.pow(exponent),
    }
}

fn repeated_product(base: Expr, times: u32) -> Expr {
    if times == 1 {
        return base;
    }
    let root = repeated_product(base, times / 2);
    if times % 2 == 1 { root * root * base } else { root * root }
}
