//! eigh and solve of a 2 × 2 matrix, as plain arithmetic. A rule that uses them on a surface then needs no
//! host, so its step is one scalar program, which a shader loops over and a sweep runs for many cells at once.

use crate::graph::Expr;
use crate::lane::Reduction;

/// The first and second rows of a tensor.
fn rows(tensor: Expr) -> [Expr; 2] {
    let shape = tensor.shape();
    let is_second = Expr::arange(2).reshape(&[2, 1][..shape.len()]);
    let zero = Expr::zero();
    [Expr::select(is_second, zero, tensor), Expr::select(is_second, tensor, zero)]
        .map(|masked| masked.reduce(Reduction::Sum, &|axis| axis == 0).reshape(&shape[1..]))
}

fn stacked(first: Expr, second: Expr) -> Expr {
    Expr::select(Expr::arange(2).reshape(&[2, 1][..first.shape().len() + 1]), second, first)
}

/// By one Jacobi rotation. Reads the lower triangle, and gives the eigenvalues in ascending order.
pub fn eigh(matrix: Expr) -> Vec<Expr> {
    let ([[a, _], [c, d]], one) = (rows(matrix).map(rows), Expr::one());
    let half_gap = (d - a) * Expr::constant(0.5);
    // Scaling keeps the squares within range.
    let scale = half_gap.abs().maximum(c.abs());
    let [x, y] = [half_gap.abs(), c].map(|side| side.quotient(scale));
    let is_falling = half_gap.less(Expr::zero());
    let tangent = Expr::select(is_falling, -y, y).quotient(x + (x * x + y * y).sqrt());
    let tangent = Expr::select(scale.equal(Expr::zero()), Expr::zero(), tangent);
    let cosine = one.quotient((one + tangent * tangent).sqrt());
    let in_order = |u, v| stacked(Expr::select(is_falling, v, u), Expr::select(is_falling, u, v));
    let sine = tangent * cosine;
    vec![in_order(a - tangent * c, d + tangent * c), stacked(in_order(cosine, sine), in_order(-sine, cosine))]
}

/// By elimination with the larger pivot. A second pivot that is only rounding counts as zero, so that every
/// device finds the same matrices singular. `precision` is the format's.
pub fn solve(matrix: Expr, right: Expr, precision: f64) -> Expr {
    let ([[a, b], [c, d]], [e, f]) = (rows(matrix).map(rows), rows(right));
    let swaps = a.abs().less(c.abs());
    let [[a, c], [b, d], [e, f]] = [[a, c], [b, d], [e, f]]
        .map(|[upper, lower]| [Expr::select(swaps, lower, upper), Expr::select(swaps, upper, lower)]);
    let factor = c.quotient(a);
    let pivot = d - factor * b;
    let is_regular = (Expr::constant(4.0 * precision) * d.abs()).less(pivot.abs());
    let y = Expr::select(is_regular, (f - factor * e).quotient(pivot), Expr::constant(f64::NAN));
    stacked((e - b * y).quotient(a), y)
}
