//! The product's innermost loops: a column of tiles, each of whose sums stay in registers.

use super::pieces;
use super::view::View;
use crate::lane::{F32x4, Lane};

/// A tile of 4 × 8 sums, with two vectors of the right factor and one of the left, just fits the registers.
pub const ROWS: usize = 4;
pub const COLUMNS: usize = 8;

/// Some rows of a product, one tile wide. The values in each row of `right` and `earlier` lie together.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles {
    pub left: View,
    pub right: View,
    /// What the sums start from.
    pub earlier: View,
    pub result: *mut f32,
    pub stride: usize,
    pub rows: usize,
    pub depth: usize,
    /// The sums start at this term, and wrap round.
    pub first: usize,
}

impl Tiles {
    /// Those from a row on.
    #[inline(always)]
    pub fn below(self, row: usize) -> Self {
        let (left, earlier) = (self.left.at(row, 0), self.earlier.at(row, 0));
        Self {
            left,
            earlier,
            result: self.result.wrapping_add(row * self.stride),
            rows: self.rows - row,
            ..self
        }
    }

    /// A tile that is short of rows repeats the last.
    ///
    /// # Safety
    /// Each matrix has the rows and the depth that are given, and `4 * VECTORS` columns.
    #[inline(never)]
    pub unsafe fn multiply<const HEIGHT: usize, const VECTORS: usize>(&self) {
        let Self { left, right, earlier, result, stride, rows, depth, first } = *self;
        // SAFETY: the caller's promise covers every row, term and column.
        unsafe {
            for (top, count) in pieces(rows, HEIGHT) {
                let row = |within: usize| top + within.min(count - 1);
                let mut sums = [[F32x4::zero(); VECTORS]; HEIGHT];
                for (within, sums) in sums.iter_mut().enumerate() {
                    for (vector, sum) in sums.iter_mut().enumerate() {
                        *sum =
                            View::row_major(earlier.start, earlier.down).at(row(within), 4 * vector).four();
                    }
                }
                let (mut from, mut to) = (first, depth);
                loop {
                    let (mut along, mut line) = (left.at(0, from), right.at(from, 0).start);
                    for _ in from..to {
                        for (within, sums) in sums.iter_mut().enumerate() {
                            let factor = F32x4([*along.at(row(within), 0).start; 4]);
                            for (vector, sum) in sums.iter_mut().enumerate() {
                                *sum = *sum + factor * F32x4::load(&*line.add(4 * vector).cast());
                            }
                        }
                        (along, line) = (along.at(0, 1), line.wrapping_add(right.down));
                    }
                    if from == 0 {
                        break;
                    }
                    (from, to) = (0, first);
                }
                for (within, sums) in sums.iter().enumerate() {
                    for (vector, sum) in sums.iter().enumerate() {
                        sum.store(&mut *result.add(row(within) * stride + 4 * vector).cast());
                    }
                }
            }
        }
    }
}
