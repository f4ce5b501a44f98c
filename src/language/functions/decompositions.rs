//! `torch.linalg`'s eigh, QR and solve, which the host works out in f64, unless `two_by_two` has them.
//! Where PyTorch would raise an error, for a singular or non-finite matrix, the results are NaN.

use super::further::matrix;
use super::{Function, LINALG, householder, two_by_two};
use crate::error::{Code, Result};
use crate::graph::{Expr, HostRoutine};
use crate::language::arithmetic::{Context, misfit};
use crate::language::shapes::wrong_rank;
use crate::language::value::{Type, Value};
use nalgebra::{DMatrix, SymmetricEigen};

type Input<'a> = (&'a [usize], &'a [f64]);

pub const FUNCTIONS: &[Function] = &[
    Function(LINALG, "eigh", "A", |context, arguments| {
        let side = square(&arguments[0])?;
        let results = decomposed(context, &EIGH, arguments, &[&[side], &[side, side]], 10 * side)?;
        Ok(Value::Tuple(results.into(), "eigenvalues eigenvectors"))
    }),
    Function(LINALG, "qr", "A", |context, arguments| {
        let [rows, columns] = matrix(&arguments[0])?;
        let depth = rows.min(columns);
        // Each is worked out on its own, since a rule seldom uses both.
        let q = decomposed(context, &Q, arguments, &[&[rows, depth]], 2 * depth)?;
        let r = decomposed(context, &R, arguments, &[&[depth, columns]], 2 * depth)?;
        Ok(Value::Tuple([q, r].concat().into(), "Q R"))
    }),
    Function(LINALG, "solve", "A B", |context, arguments| {
        let (side, shape) = (square(&arguments[0])?, arguments[1].tensor()?.shape()?);
        if !matches!(shape[..], [rows] | [rows, 1..=usize::MAX] if rows == side) {
            return Err(misfit(&[side, side], &shape));
        }
        context.afford(&[side, side], side)?;
        Ok(decomposed(context, &SOLVE, arguments, &[&shape], 2 * side)?.remove(0))
    }),
];

static EIGH: HostRoutine = HostRoutine { name: "eigh", run: eigh };
static Q: HostRoutine = HostRoutine { name: "qr", run: |inputs| vec![householder::q(inputs[0])] };
static R: HostRoutine = HostRoutine { name: "qr", run: |inputs| vec![householder::r(inputs[0])] };
static SOLVE: HostRoutine = HostRoutine { name: "solve", run: solve };

fn square(value: &Value) -> Result<usize> {
    let [rows, columns] = matrix(value)?;
    if rows == columns { Ok(rows) } else { Err(wrong_rank(&[rows, columns], "square")) }
}

/// Each value of the results takes `cost` operations.
fn decomposed(
    context: &mut Context,
    routine: &'static HostRoutine,
    arguments: &[Value],
    shapes: &[&[usize]],
    cost: usize,
) -> Result<Vec<Value>> {
    let inputs = arguments.iter().map(Value::float_tensor).collect::<Result<Vec<_>>>()?;
    let dtype = inputs[0].dtype;
    if dtype == Type::Bf16 || inputs.iter().any(|input| input.dtype != dtype) {
        return Err(Code::RuleDtypes.at(""));
    }
    shapes.iter().try_for_each(|shape| context.afford(shape, cost))?;
    context.whole_operations += 1;
    let inputs: Vec<_> = inputs.iter().map(|input| input.expr).collect();
    let shown = |result: Expr| result.returned_by(routine.name, inputs[0]);
    let results = match (routine.name, &inputs[0].shape()[..]) {
        ("eigh", [2, 2]) => two_by_two::eigh(inputs[0]).into_iter().map(shown).collect(),
        ("solve", [2, 2]) => vec![shown(two_by_two::solve(inputs[0], inputs[1], dtype.precision()))],
        _ => Expr::on_host(routine, &inputs, shapes),
    };
    Ok(results.into_iter().map(|result| context.result(result, dtype)).collect())
}

/// A vector is one column. None unless every value is finite.
fn finite((shape, values): Input) -> Option<DMatrix<f64>> {
    let are_finite = values.iter().all(|value| value.is_finite());
    are_finite.then(|| DMatrix::from_row_slice(shape[0], values.len() / shape[0], values))
}

fn row_major(matrix: &DMatrix<f64>) -> Vec<f64> {
    matrix.transpose().as_slice().to_vec()
}

/// Reads the lower triangle, and gives the eigenvalues in ascending order.
fn eigh(inputs: &[Input]) -> Vec<Vec<f64>> {
    let side = inputs[0].0[0];
    // LAPACK gives up after as many sweeps.
    let found = finite(inputs[0]).and_then(|matrix| SymmetricEigen::try_new(matrix, f64::EPSILON, 30 * side));
    let Some(SymmetricEigen { eigenvalues, eigenvectors }) = found else {
        return vec![vec![f64::NAN; side], vec![f64::NAN; side * side]];
    };
    let mut order = Vec::new();
    for at in 0..side {
        order.insert(order.partition_point(|other| eigenvalues[*other] <= eigenvalues[at]), at);
    }
    let vectors = (0..side * side).map(|at| eigenvectors[(at / side, order[at % side])]).collect();
    vec![order.iter().map(|at| eigenvalues[*at]).collect(), vectors]
}

fn solve(inputs: &[Input]) -> Vec<Vec<f64>> {
    let solution = finite(inputs[0]).zip(finite(inputs[1])).and_then(|(a, b)| a.lu().solve(&b));
    vec![solution.map_or_else(|| vec![f64::NAN; inputs[1].1.len()], |solution| row_major(&solution))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_without_an_answer_gives_nan() {
        for value in [f64::NAN, f64::INFINITY] {
            let broken: Input = (&[2, 2], &[1.0, 2.0, value, 4.0]);
            assert!(eigh(&[broken]).concat().iter().all(|value| value.is_nan()));
            assert!(householder::q(broken).iter().all(|value| value.is_nan()));
            assert!(solve(&[broken, (&[2], &[1.0, 1.0])])[0].iter().all(|value| value.is_nan()));
        }
        let singular: Input = (&[2, 2], &[1.0, 2.0, 2.0, 4.0]);
        assert!(solve(&[singular, (&[2], &[1.0, 1.0])])[0].iter().all(|value| value.is_nan()));
    }

    /// Gram matrices of every rank, with entries of very different sizes, as Shampoo meets them.
    #[test]
    fn the_factors_give_the_matrix_back() {
        let mut seed = 1_u32;
        let mut draw = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            f64::from(seed >> 8) / f64::from(1 << 23) - 1.0
        };
        for case in 0..400 {
            let (side, rank, spread) = (1 + case % 9, case % 7, [0.0, 3.0, 12.0, 70.0][case % 4]);
            let scales: Vec<_> = (0..side).map(|_| 10_f64.powf(spread * draw())).collect();
            let factor = DMatrix::from_fn(side, rank, |row, _| scales[row] * draw());
            let gram = &factor * factor.transpose();
            let input: Input = (&[side, side], gram.as_slice());
            let read = |values: &[f64]| DMatrix::from_row_slice(side, side, values);
            let (eigen, factors) = (eigh(&[input]), [householder::q(input), householder::r(input)]);
            let (vectors, q) = (read(&eigen[1]), read(&factors[0]));
            let values = DMatrix::from_diagonal(&eigen[0].clone().into());
            assert!(eigen[0].is_sorted(), "case {case}");
            for product in [&vectors * values * vectors.transpose(), &q * read(&factors[1])] {
                assert!(
                    (&product - &gram).iter().all(|it| it.abs() <= 1e-13 * gram.amax()),
                    "case {case}: {product:?} is not {gram:?}"
                );
            }
            for basis in [vectors, q] {
                let excess = basis.transpose() * &basis - DMatrix::identity(side, side);
                assert!(excess.iter().all(|it| it.abs() < 1e-13), "case {case}");
            }
        }
    }
}
