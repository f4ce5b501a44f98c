//! A matrix's singular values.

use nalgebra::DMatrix;
use ndarray::ArrayView2;

/// The shorter side of the largest matrix that is taken apart. The time grows with its cube.
pub const LARGEST_SIDE: usize = 512;

/// Largest first, of a matrix given row by row. They come from its Gram matrix in f64, so those under about 1e-8 of
/// the largest are lost, as they already are to f32. Empty if a value is not finite.
pub fn singular_values(values: &[f64], rows: usize) -> Vec<f64> {
    let matrix = ArrayView2::from_shape((rows, values.len() / rows), values).expect("the rows are whole");
    let wide = if rows > matrix.ncols() { matrix.t() } else { matrix.view() };
    let gram = wide.dot(&wide.t());
    if gram.iter().any(|value| !value.is_finite()) {
        return Vec::new();
    }
    let squares = DMatrix::from_fn(gram.nrows(), gram.nrows(), |row, column| gram[[row, column]])
        .symmetric_eigenvalues();
    let mut singular: Vec<_> = squares.iter().map(|square| square.max(0.0).sqrt()).collect();
    singular.sort_unstable_by(|a, b| b.total_cmp(a));
    singular
}
