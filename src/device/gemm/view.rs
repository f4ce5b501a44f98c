//! A matrix whose bounds have been checked once, so that the inner loops need check nothing.

use super::{Factor, pieces};
use crate::lane::F32x4;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub start: *const f32,
    /// The strides between rows and between columns.
    pub down: usize,
    pub across: usize,
}

impl View {
    #[inline(always)]
    pub fn of(Factor { values, strides: [down, across] }: Factor<f32>, [rows, columns]: [usize; 2]) -> Self {
        assert!((rows - 1) * down + (columns - 1) * across < values.len());
        Self { start: values.as_ptr(), down, across }
    }

    #[inline(always)]
    pub fn row_major(start: *const f32, down: usize) -> Self {
        Self { start, down, across: 1 }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { start: self.start, down: self.across, across: self.down }
    }

    /// The part whose first value is at this row and column.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> Self {
        Self { start: self.start.wrapping_add(row * self.down + column * self.across), ..self }
    }

    /// # Safety
    /// The four values from its start lie within the matrix.
    #[inline(always)]
    pub unsafe fn four(self) -> F32x4 {
        // SAFETY: the caller's promise.
        F32x4::load(unsafe { &*self.start.cast() })
    }

    /// # Safety
    /// It is square, with this side.
    pub unsafe fn is_symmetric(self, side: usize) -> bool {
        // SAFETY: both places lie within the square.
        let mirrors = |row, column| unsafe { *self.at(row, column).start == *self.at(column, row).start };
        (1..side).all(|row| (0..row).all(|column| mirrors(row, column)))
    }

    /// Copies it to rows that lie `stride` apart.
    ///
    /// # Safety
    /// Both matrices have these sides, and share no value.
    #[inline(never)]
    pub unsafe fn copy_to(self, target: *mut f32, stride: usize, [rows, columns]: [usize; 2]) {
        // SAFETY: every row and column is within the sides. A last four overlaps the one before.
        unsafe {
            if self.across == 1 && columns == 8 {
                for row in 0..rows {
                    self.at(row, 0).four().store(&mut *target.add(row * stride).cast());
                    self.at(row, 4).four().store(&mut *target.add(row * stride + 4).cast());
                }
            } else if self.down == 1 && rows.min(columns) >= 4 {
                for (column, _) in pieces(columns, 4) {
                    for (row, _) in pieces(rows, 4) {
                        let (row, column) = (row.min(rows - 4), column.min(columns - 4));
                        let (from, to) = (self.at(row, column), target.add(row * stride + column));
                        let [a, b, c, d] = [from, from.at(0, 1), from.at(0, 2), from.at(0, 3)];
                        let [w, x, y, z] = F32x4::transpose([a.four(), b.four(), c.four(), d.four()]);
                        w.store(&mut *to.cast());
                        x.store(&mut *to.add(stride).cast());
                        y.store(&mut *to.add(2 * stride).cast());
                        z.store(&mut *to.add(3 * stride).cast());
                    }
                }
            } else {
                for row in 0..rows {
                    for column in 0..columns {
                        *target.add(row * stride + column) = *self.at(row, column).start;
                    }
                }
            }
        }
    }
}
