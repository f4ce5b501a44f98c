//! The product of matrices that fit the first cache, where packing them would cost as much as multiplying.

use super::Matrix;
use crate::lane::{F32x4, Lane};

/// In either factor.
const MOST_VALUES: usize = 2048;

/// A matrix's values, with the strides between its rows and between its columns.
#[derive(Clone, Copy)]
struct Factor<'a> {
    values: &'a [f32],
    strides: [usize; 2],
}

#[derive(Default)]
pub struct Scratch {
    /// The right factor, if its rows had to be made contiguous.
    right: Vec<f32>,
    /// A narrow product, which is computed as its transpose.
    product: Vec<f32>,
}

#[inline(always)]
pub fn pays(a: &Matrix, b: &Matrix) -> bool {
    a.rows.max(b.columns) >= 4 && (1..=MOST_VALUES).contains(&a.len()) && (1..=MOST_VALUES).contains(&b.len())
}

#[inline(always)]
fn room(values: &mut Vec<f32>, len: usize) -> &mut [f32] {
    if values.len() < len {
        values.resize(len, 0.0);
    }
    &mut values[..len]
}

#[inline(never)]
pub fn multiply(
    (a, left): (&Matrix, &[f32]),
    (b, right): (&Matrix, &[f32]),
    product: &mut [f32],
    scratch: &mut Scratch,
) {
    let [rows, depth, columns] = [a.rows, a.columns, b.columns];
    let left = Factor { values: left, strides: [a.row_stride, a.column_stride] };
    let right = Factor { values: right, strides: [b.row_stride, b.column_stride] };
    if columns >= 4 {
        return multiply_wide(left, right, [rows, depth, columns], product, &mut scratch.right);
    }
    let turned = if columns == 1 { &mut *product } else { room(&mut scratch.product, rows * columns) };
    multiply_wide(right.transposed(), left.transposed(), [columns, depth, rows], turned, &mut scratch.right);
    if columns > 1 {
        Factor { values: &scratch.product, strides: [1, rows] }.copy_to(product, [rows, columns]);
    }
}

impl Factor<'_> {
    #[inline(always)]
    fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    #[inline(always)]
    fn assert_holds(self, [rows, columns]: [usize; 2]) {
        assert!((rows - 1) * self.strides[0] + (columns - 1) * self.strides[1] < self.values.len());
    }

    /// Row by row.
    #[inline(never)]
    fn copy_to(self, target: &mut [f32], [rows, columns]: [usize; 2]) {
        let [down, across] = self.strides;
        self.assert_holds([rows, columns]);
        let (from, to) = (self.values.as_ptr(), target[..rows * columns].as_mut_ptr());
        if down != 1 || rows.min(columns) < 4 {
            for column in 0..columns {
                for row in 0..rows {
                    // SAFETY: both places were checked above.
                    unsafe { *to.add(row * columns + column) = *from.add(row * down + column * across) };
                }
            }
            return;
        }
        for column in starts(columns, 4) {
            for row in starts(rows, 4) {
                // SAFETY: the square lies within both matrices.
                unsafe {
                    let (from, to) = (from.add(row + column * across), to.add(row * columns + column));
                    let four = |line: usize| F32x4::load(&*from.add(line * across).cast());
                    let [w, x, y, z] = F32x4::transpose([four(0), four(1), four(2), four(3)]);
                    w.store(&mut *to.cast());
                    x.store(&mut *to.add(columns).cast());
                    y.store(&mut *to.add(2 * columns).cast());
                    z.store(&mut *to.add(3 * columns).cast());
                }
            }
        }
    }
}

/// Where whole pieces of `0..len` start. The last overlaps the one before, if it must.
#[inline(always)]
fn starts(len: usize, piece: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(piece)).map(move |index| (index * piece).min(len - piece))
}

#[inline(always)]
fn multiply_wide<'a>(
    left: Factor,
    mut right: Factor<'a>,
    sides: [usize; 3],
    product: &mut [f32],
    scratch: &'a mut Vec<f32>,
) {
    let [rows, depth, columns] = sides;
    if right.strides[1] != 1 {
        let values = room(scratch, depth * columns);
        right.copy_to(values, [depth, columns]);
        right = Factor { values, strides: [columns, 1] };
    }
    match (rows, columns) {
        (1, 16..) => in_tiles::<1, 4>(left, right, sides, product),
        (_, 16..) => in_tiles::<2, 4>(left, right, sides, product),
        (_, 8..) => in_tiles::<4, 2>(left, right, sides, product),
        _ => in_tiles::<4, 1>(left, right, sides, product),
    }
}

/// A tile's sums stay in registers. One that is short of rows repeats the last.
#[inline(never)]
fn in_tiles<const ROWS: usize, const LANES: usize>(
    left: Factor,
    right: Factor,
    [rows, depth, columns]: [usize; 3],
    product: &mut [f32],
) {
    left.assert_holds([rows, depth]);
    right.assert_holds([depth, columns]);
    assert!(right.strides[1] == 1 && columns >= 4 * LANES && product.len() >= rows * columns);
    for column in starts(columns, 4 * LANES) {
        for tile in 0..rows.div_ceil(ROWS) {
            let row = |within: usize| (tile * ROWS + within).min(rows - 1);
            let mut sums = [[F32x4::zero(); LANES]; ROWS];
            let (mut along, mut line) = (left.values.as_ptr(), right.values.as_ptr().wrapping_add(column));
            for _ in 0..depth {
                for (within, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: the assertions cover every row, depth and column.
                    let factor = F32x4([unsafe { *along.add(row(within) * left.strides[0]) }; 4]);
                    for (lane, sum) in sums.iter_mut().enumerate() {
                        // SAFETY: as above.
                        *sum = *sum + factor * F32x4::load(unsafe { &*line.add(4 * lane).cast() });
                    }
                }
                (along, line) = (along.wrapping_add(left.strides[1]), line.wrapping_add(right.strides[0]));
            }
            for (within, sums) in sums.iter().enumerate() {
                for (lane, sum) in sums.iter().enumerate() {
                    let at = row(within) * columns + column + 4 * lane;
                    // SAFETY: as above.
                    sum.store(unsafe { &mut *product.as_mut_ptr().add(at).cast() });
                }
            }
        }
    }
}
