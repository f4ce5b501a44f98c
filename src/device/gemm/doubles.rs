//! The product in f64, which is there for precision and not for speed.

use super::{Factor, Multiplier, Product};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};

fn view(Factor { values, strides }: Factor<'_, f64>, sides: [usize; 2]) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape(sides.strides(strides), values).expect("a matrix fits its buffer")
}

impl Multiplier {
    pub(in crate::device) fn multiply_doubles(&mut self, product: Product<f64>) {
        let [rows, depth, columns] = product.sides;
        let first = self.first_term(depth).unwrap_or(0);
        // Packing tiles costs more than a product this small.
        if rows * depth * columns <= 64 {
            return product.term_by_term(first);
        }
        let Product { left, right, result, stride, .. } = product;
        let (wrapped_left, left) = view(left, [rows, depth]).split_at(Axis(1), first);
        let (wrapped_right, right) = view(right, [depth, columns]).split_at(Axis(0), first);
        let mut result = ArrayViewMut2::from_shape([rows, columns].strides([stride, 1]), result)
            .expect("a product fits its buffer");
        ndarray::linalg::general_mat_mul(1.0, &left, &right, 0.0, &mut result);
        if first > 0 {
            ndarray::linalg::general_mat_mul(1.0, &wrapped_left, &wrapped_right, 1.0, &mut result);
        }
    }
}
