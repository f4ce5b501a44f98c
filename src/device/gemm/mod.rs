//! The CPU's matrix product. It allocates nothing once warm, and costs little to set up, which matters for the
//! small matrices of small models. Every sum runs in order of depth, so no result depends on the tiling.

mod blocks;
mod doubles;
#[cfg(target_arch = "wasm32")]
mod printed;
mod sparse;
mod tiles;
mod view;

use super::layers::Element;
use super::unordered::random_below;
use crate::lane::Lane;
use view::View;

/// A matrix's values, with the strides between its rows and between its columns.
#[derive(Clone, Copy)]
pub struct Factor<'a, T> {
    pub values: &'a [T],
    pub strides: [usize; 2],
}

impl<'a, T> Factor<'a, T> {
    pub fn row_major(values: &'a [T], columns: usize) -> Self {
        Self { values, strides: [columns, 1] }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { values: self.values, strides: [self.strides[1], self.strides[0]] }
    }
}

impl Factor<'_, f32> {
    /// Fills `target` row by row.
    pub fn copy_to(self, target: &mut [f32], sides: [usize; 2]) {
        let target = target[..sides[0] * sides[1]].as_mut_ptr();
        // SAFETY: the view and the slice were both checked against these sides.
        unsafe { View::of(self, sides).copy_to(target, sides[1], sides) }
    }
}

/// A product to work out: `result = left · right`.
pub struct Product<'a, T> {
    pub left: Factor<'a, T>,
    pub right: Factor<'a, T>,
    /// The result's rows, the terms in each sum, and the result's columns.
    pub sides: [usize; 3],
    pub result: &'a mut [T],
    /// Between the result's rows.
    pub stride: usize,
}

impl<T: Lane> Product<'_, T> {
    /// The plain definition. Each sum starts at term `first`, and wraps round.
    fn term_by_term(self, first: usize) {
        let Self { left, right, sides: [rows, depth, columns], result, stride } = self;
        let at = |factor: Factor<T>, row, column| {
            factor.values[row * factor.strides[0] + column * factor.strides[1]]
        };
        for row in 0..rows {
            for column in 0..columns {
                let add = |sum: T, k: usize| sum + at(left, row, k) * at(right, k, column);
                result[row * stride + column] = (first..depth).chain(0..first).fold(T::zero(), add);
            }
        }
    }
}

/// Works out products, and holds the working space for them.
#[derive(Default)]
pub struct Multiplier {
    /// With `deterministic` off, sums start at a random term, and may use fused multiply-add.
    is_unordered: bool,
    /// A product that is computed as its transpose, as a narrow one is.
    turned: Vec<f32>,
    blocks: blocks::Blocks,
    sparse: sparse::Packed,
}

impl Multiplier {
    pub fn new(is_unordered: bool) -> Self {
        Self { is_unordered, ..Self::default() }
    }

    /// The term that an unordered product's sums start at.
    #[inline(always)]
    fn first_term(&self, depth: usize) -> Option<usize> {
        (cfg!(feature = "full") && self.is_unordered).then(|| random_below(depth))
    }

    #[inline(always)]
    pub fn multiply<T: Element>(&mut self, product: Product<T>) {
        T::multiply(self, product)
    }

    pub(super) fn multiply_floats(&mut self, product: Product<f32>) {
        let ([rows, depth, columns], first) = (product.sides, self.first_term(product.sides[1]));
        // The light build only meets a surface's 2 × 2 matrices.
        if !cfg!(feature = "full") || rows.max(columns) < 4 || rows.min(depth).min(columns) == 0 {
            return product.term_by_term(first.unwrap_or(0));
        }
        if sparse::pays(&product) {
            return sparse::multiply(product, first.unwrap_or(0), &mut self.sparse);
        }
        // A small batch is quicker to pack than a wide layer's weights.
        let packs_less_turned =
            product.right.strides[1] != 1 && rows >= 8 && columns >= 2 * rows && depth >= 4 * rows;
        if columns >= 4 && !packs_less_turned {
            return self.blocks.multiply(product, first);
        }
        let Product { left, right, result, stride, .. } = product;
        let (left, right, sides) = (right.transposed(), left.transposed(), [columns, depth, rows]);
        if stride == 1 {
            return self.blocks.multiply(Product { left, right, sides, result, stride: rows }, first);
        }
        let turned = room(&mut self.turned, rows * columns);
        self.blocks.multiply(Product { left, right, sides, result: turned, stride: rows }, first);
        let turned = View::of(Factor::row_major(turned, rows), [columns, rows]);
        View::of(Factor::row_major(result, stride), [rows, columns]);
        // SAFETY: both have just been checked against these sides.
        unsafe { turned.transposed().copy_to(result.as_mut_ptr(), stride, [rows, columns]) }
    }
}

#[inline(always)]
fn room(values: &mut Vec<f32>, len: usize) -> &mut [f32] {
    if values.len() < len {
        values.resize(len, 0.0);
    }
    &mut values[..len]
}

/// The start and length of each piece of `0..len`.
#[inline(always)]
fn pieces(len: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let start = next;
            next += most;
            if start < len { Some((start, most.min(len - start))) } else { None }
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers add exactly in any order. Some are zero, for the sparse product.
    fn whole_numbers(len: usize) -> Vec<f32> {
        (0..len).map(|at| if at % 5 < 2 { 0.0 } else { ((at * at + len) % 11) as f32 - 5.0 }).collect()
    }

    fn check(left: Factor<f32>, right: Factor<f32>, sides @ [rows, _, columns]: [usize; 3]) {
        for (is_unordered, stride) in [(false, columns), (true, columns + 3)] {
            let [mut ours, mut plain] = [0, 1].map(|_| vec![0.5; rows * stride]);
            Multiplier::new(is_unordered).multiply_floats(Product {
                left,
                right,
                sides,
                result: &mut ours,
                stride,
            });
            Product { left, right, sides, result: &mut plain, stride }.term_by_term(0);
            assert!(ours == plain, "{sides:?} with strides {:?} and {:?}", left.strides, right.strides);
        }
    }

    #[test]
    fn every_layout_agrees_with_the_definition() {
        #[rustfmt::skip]
        let shapes = [
            [1, 1, 1], [4, 3, 8], [5, 1030, 9], [13, 7, 23], [135, 6, 14], [2, 405, 3], [7, 5, 2], [131, 9, 140],
            [1, 32, 16], [32, 16, 1], [9, 2, 6], [3, 5, 19], [18, 530, 17], [2, 500, 139], [9, 40, 21],
        ];
        for sides @ [rows, depth, columns] in shapes {
            let (a, b) = (whole_numbers(rows * depth), whole_numbers(depth * columns));
            for left in [Factor::row_major(&a, depth), Factor::row_major(&a, rows).transposed()] {
                check(left, Factor::row_major(&b, columns), sides);
                check(left, Factor::row_major(&b, depth).transposed(), sides);
            }
        }
    }

    #[test]
    fn a_symmetric_product_is_whole() {
        for [side, depth] in [[32, 3], [37, 120], [34, 515]] {
            let values = whole_numbers(side * depth.max(side));
            let gram: Vec<_> = (0..side * side).map(|at| values[at / side * (at % side)]).collect();
            for x in [Factor::row_major(&values, depth), Factor::row_major(&values, side).transposed()] {
                check(x, x.transposed(), [side, depth, side]);
            }
            for square in [&gram, &values] {
                check(Factor::row_major(square, side), Factor::row_major(square, side), [side; 3]);
            }
        }
    }
}
