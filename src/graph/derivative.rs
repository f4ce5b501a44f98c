//! Exact derivatives of elementwise arithmetic, with PyTorch's choices at kinks.

use super::{Expr, Operation};
use crate::lane::Op;

/// `None` is a derivative known to be zero. Leaving such terms out keeps `0 · ∞` from arising.
type Tangent = Option<Expr>;

/// Records the derivative of `output` with respect to `variable`, in forward mode. Both are single values.
pub fn derivative(output: Expr, variable: Expr) -> Expr {
    let (zero, one) = (Expr::zero(), Expr::one());
    let mut tangents: Vec<Tangent> = Vec::with_capacity(output.index() + 1);
    // For each value, whether the variable reaches it through the branches that are taken.
    let mut reached: Vec<Expr> = Vec::with_capacity(output.index() + 1);
    for value in (0..=output.0).map(Expr) {
        let node = value.node();
        let (tangent, reaches) = match node.operation {
            _ if value == variable => (Some(one), one),
            Operation::Apply(op) => {
                let operands = padded(&node.inputs);
                let tangent = chain(op, value, operands, operands.map(|at| tangents[at.index()]));
                let reaches =
                    tangent.map_or(zero, |_| reach(op, operands, operands.map(|at| reached[at.index()])));
                // These have upright slopes, which must not meet the 0 of a branch not taken, as in sqrt(relu(x)).
                let guarded = matches!(op, Op::Sqrt | Op::Pow | Op::Asin | Op::Acos) && reaches != one;
                (if guarded { choose(reaches, tangent, None) } else { tangent }, reaches)
            }
            _ => (None, zero),
        };
        tangents.push(tangent);
        reached.push(reaches);
    }
    tangents[output.index()].unwrap_or(zero)
}

/// Three operands, where those that an operation lacks repeat the first.
pub(super) fn padded(operands: &[Expr]) -> [Expr; 3] {
    [0, 1, 2].map(|at| *operands.get(at).unwrap_or(&operands[0]))
}

/// Whether the variable reaches `op(a, b, c)`, given whether it reaches each operand.
fn reach(op: Op, [a, b, _]: [Expr; 3], [to_a, to_b, to_c]: [Expr; 3]) -> Expr {
    let pick = |mask: Expr, yes: Expr, no: Expr| match mask.as_constant() {
        _ if yes == no => yes,
        Some(known) => [yes, no][usize::from(known == 0.0)],
        None => Expr::select(mask, yes, no),
    };
    let either = || if to_a == to_b { to_a } else { pick(to_a, Expr::one(), to_b) };
    match op {
        Op::Select => pick(a, to_b, to_c),
        Op::Max => pick(a.equal(b), either(), pick(a.less(b), to_b, to_a)),
        Op::Min => pick(a.equal(b), either(), pick(b.less(a), to_b, to_a)),
        _ => either(),
    }
}

fn times(tangent: Tangent, slope: Expr) -> Tangent {
    tangent.map(|tangent| if tangent.as_constant() == Some(1.0) { slope } else { tangent * slope })
}

fn plus(a: Tangent, b: Tangent) -> Tangent {
    a.zip(b).map(|(a, b)| a + b).or(a).or(b)
}

fn minus(a: Tangent, b: Tangent) -> Tangent {
    a.zip(b).map(|(a, b)| a - b).or(a).or_else(|| b.map(|b| -b))
}

fn choose(mask: Expr, yes: Tangent, no: Tangent) -> Tangent {
    yes.or(no)?;
    Some(Expr::select(mask, yes.unwrap_or_else(Expr::zero), no.unwrap_or_else(Expr::zero)))
}

/// The tangent of `y = op(a, b, c)`.
pub(super) fn chain(op: Op, y: Expr, [a, b, _]: [Expr; 3], [da, db, dc]: [Tangent; 3]) -> Tangent {
    da.or(db).or(dc)?;
    let (one, half) = (Expr::one(), Expr::constant(0.5));
    match op {
        Op::Sign | Op::Floor | Op::Less | Op::LessEqual | Op::Equal => None,
        Op::RoundBf16 | Op::RoundF16 | Op::RoundF32 => da,
        Op::Neg => minus(None, da),
        Op::Sqrt => times(da, half / y),
        Op::Abs => times(da, a.unary(Op::Sign)),
        Op::Exp | Op::FastExp => times(da, y),
        Op::Expm1 => times(da, y + one),
        Op::Log => times(da, one / a),
        Op::Log1p => times(da, one / (one + a)),
        Op::Sin => times(da, a.unary(Op::Cos)),
        Op::Cos => times(da, -a.unary(Op::Sin)),
        Op::Sinh => times(da, a.unary(Op::Cosh)),
        Op::Cosh => times(da, a.unary(Op::Sinh)),
        Op::Tanh => times(da, one - y * y),
        Op::Sigmoid => times(da, y * (one - y)),
        Op::Softplus => times(da, a.unary(Op::Sigmoid)),
        Op::Asin => times(da, one / (one - a * a).sqrt()),
        Op::Acos => times(da, -one / (one - a * a).sqrt()),
        Op::Add => plus(da, db),
        Op::Sub => minus(da, db),
        Op::Mul if a == b => times(da, a + a),
        Op::Mul => plus(times(da, b), times(db, a)),
        Op::Div => minus(da, times(db, y)).map(|numerator| numerator / b),
        // A tie shares the gradient evenly.
        Op::Max | Op::Min => {
            let takes_b = if op == Op::Max { a.less(b) } else { b.less(a) };
            choose(a.equal(b), times(plus(da, db), half), choose(takes_b, db, da))
        }
        // At a base of 0, PyTorch takes both slopes as 0 wherever the formula for them is 0 · ∞.
        Op::Pow => {
            let zero = Expr::zero();
            let mut by_base = b * a.pow(b - one);
            if b.as_constant().is_none() {
                by_base = Expr::select(b.equal(zero), zero, by_base);
            }
            let by_exponent =
                Expr::select(Expr::select(a.equal(zero), one, y.equal(zero)), zero, y * a.unary(Op::Log));
            plus(times(da, by_base), times(db, by_exponent))
        }
        Op::Mod => minus(da, times(db, (a / b).unary(Op::Floor))),
        // Its slopes at the origin are 0.
        Op::Atan2 => {
            let squares = a * a + b * b;
            let divisor = Expr::select(squares.equal(Expr::zero()), one, squares);
            minus(times(da, b), times(db, a)).map(|numerator| numerator / divisor)
        }
        Op::Select => choose(a, db, dc),
    }
}
