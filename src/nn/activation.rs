//! Activations. Each states its slope, so that the backward pass is one multiplication.

use crate::graph::Expr;
use crate::lane::Op;

pub const NAMES: [&str; 4] = ["relu", "gelu", "tanh", "sigmoid"];
/// In the order of the names. Each gives a value and its slope.
const FUNCTIONS: [fn(Expr) -> [Expr; 2]; 4] = [relu, gelu, tanh, sigmoid];

/// A place among the names.
#[derive(Clone, Copy)]
pub struct Activation(pub usize);

impl Activation {
    pub fn apply(self, x: Expr) -> Expr {
        let [value, slope] = FUNCTIONS[self.0](x);
        value.with_slope(x, slope).returned_by(NAMES[self.0], x)
    }
}

/// `e^x`, held where it would be subnormal or its sums would overflow.
fn bounded_exp(x: Expr) -> Expr {
    x.maximum(Expr::constant(-40.0)).minimum(Expr::constant(40.0)).unary(Op::FastExp)
}

fn relu(x: Expr) -> [Expr; 2] {
    [x.maximum(Expr::zero()), Expr::zero().less(x)]
}

/// `x·Φ(x)`, with Φ from formula 7.1.26 of Abramowitz and Stegun, which is right to 1e-7.
fn gelu(x: Expr) -> [Expr; 2] {
    let (c, one) = (Expr::constant, Expr::one());
    let bell = bounded_exp(c(-0.5) * x * x);
    let t = one / (one + c(0.327_591_1 * std::f64::consts::FRAC_1_SQRT_2) * x.abs());
    let series = c(0.254_829_592)
        + t * (c(-0.284_496_736) + t * (c(1.421_413_741) + t * (c(-1.453_152_027) + t * c(1.061_405_429))));
    let tail = c(0.5) * t * series * bell;
    let below = Expr::select(x.less(Expr::zero()), tail, one - tail);
    [x * below, below + x * bell * c(0.398_942_280_401_432_7)]
}

fn tanh(x: Expr) -> [Expr; 2] {
    let (one, two) = (Expr::one(), Expr::constant(2.0));
    let y = one - two / (bounded_exp(two * x) + one);
    [y, one - y * y]
}

/// `x · sigmoid(x)`, which gates a transformer's MLP.
pub fn silu(x: Expr) -> Expr {
    let [gate, slope] = sigmoid(x);
    (x * gate).with_slope(x, gate + x * slope).returned_by("silu", x)
}

fn sigmoid(x: Expr) -> [Expr; 2] {
    let y = Expr::one() / (Expr::one() + bounded_exp(-x));
    [y, y * (Expr::one() - y)]
}
