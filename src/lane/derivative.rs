//! Exact derivatives of a recording, with PyTorch's choices at kinks.

use super::{Lane, Node, Op, Scalar, Sym};

/// `None` is a derivative known to be zero. Leaving such terms out keeps `0 · ∞` from arising.
type Tangent = Option<Sym>;

/// Records the derivative of `output` with respect to `variable`.
pub fn derivative(output: Sym, variable: Sym) -> Sym {
    let (zero, one) = (Sym::zero(), Sym::one());
    let mut tangents: Vec<Tangent> = Vec::with_capacity(output.index() + 1);
    // For each value, whether the variable reaches it through the branches that are taken.
    let mut reached: Vec<Sym> = Vec::with_capacity(output.index() + 1);
    for value in (0..=output.0).map(Sym) {
        let (tangent, reaches) = match value.node() {
            _ if value == variable => (Some(one), one),
            Node::Named(_, inner) => (tangents[inner.index()], reached[inner.index()]),
            Node::Apply(op, operands) => {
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

/// Whether the variable reaches `op(a, b, c)`, given whether it reaches each operand.
fn reach(op: Op, [a, b, _]: [Sym; 3], [to_a, to_b, to_c]: [Sym; 3]) -> Sym {
    let pick = |mask: Sym, yes: Sym, no: Sym| match mask.as_constant() {
        _ if yes == no => yes,
        Some(known) => [yes, no][usize::from(known == 0.0)],
        None => Sym::select(mask, yes, no),
    };
    let either = || if to_a == to_b { to_a } else { pick(to_a, Sym::one(), to_b) };
    match op {
        Op::Select => pick(a, to_b, to_c),
        Op::Max => pick(a.equal(b), either(), pick(a.less(b), to_b, to_a)),
        Op::Min => pick(a.equal(b), either(), pick(b.less(a), to_b, to_a)),
        _ => either(),
    }
}

fn times(tangent: Tangent, slope: Sym) -> Tangent {
    tangent.map(|tangent| if tangent.as_constant() == Some(1.0) { slope } else { tangent * slope })
}

fn plus(a: Tangent, b: Tangent) -> Tangent {
    a.zip(b).map(|(a, b)| a + b).or(a).or(b)
}

fn minus(a: Tangent, b: Tangent) -> Tangent {
    a.zip(b).map(|(a, b)| a - b).or(a).or_else(|| b.map(|b| -b))
}

fn choose(mask: Sym, yes: Tangent, no: Tangent) -> Tangent {
    yes.or(no)?;
    Some(Sym::select(mask, yes.unwrap_or_else(Sym::zero), no.unwrap_or_else(Sym::zero)))
}

/// The tangent of `y = op(a, b, c)`.
fn chain(op: Op, y: Sym, [a, b, _]: [Sym; 3], [da, db, dc]: [Tangent; 3]) -> Tangent {
    da.or(db).or(dc)?;
    let (one, half) = (Sym::one(), Sym::constant(0.5));
    match op {
        Op::Sign | Op::Floor | Op::Less | Op::LessEqual | Op::Equal => None,
        Op::RoundBf16 => da,
        Op::Neg => minus(None, da),
        Op::Sqrt => times(da, half / y),
        Op::Abs => times(da, a.sign()),
        Op::Exp => times(da, y),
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
            let zero = Sym::zero();
            let mut by_base = b * a.pow(b - one);
            if b.as_constant().is_none() {
                by_base = Sym::select(b.equal(zero), zero, by_base);
            }
            let by_exponent =
                Sym::select(Sym::select(a.equal(zero), one, y.equal(zero)), zero, y * a.unary(Op::Log));
            plus(times(da, by_base), times(db, by_exponent))
        }
        Op::Mod => minus(da, times(db, (a / b).unary(Op::Floor))),
        // Its slopes at the origin are 0.
        Op::Atan2 => {
            let squares = a * a + b * b;
            let divisor = Sym::select(squares.equal(Sym::zero()), one, squares);
            minus(times(da, b), times(db, a)).map(|numerator| numerator / divisor)
        }
        Op::Select => choose(a, db, dc),
    }
}
