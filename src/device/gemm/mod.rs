//! The CPU's f32 matrix product. It allocates nothing once warm, and costs little to set up,
//! which matters for the small matrices of small models.

mod small;
mod sparse;

use super::Matrix;
use crate::lane::{F32x4, Lane};

/// A tile of 4 × 8 sums, with two lanes of `b` and one of `a`, just fits the registers.
const ROWS: usize = 4;
const COLUMNS: usize = 8;
/// A panel of `b` this deep stays in the first cache, and a band of `a` this high in the second.
const DEPTH: usize = 400;
const BAND: usize = 128;

/// Parts of both factors, in strips: four rows of `a` or four columns of `b`, a lane for each depth.
#[derive(Default)]
pub struct Packed {
    band: Vec<F32x4>,
    panel: Vec<F32x4>,
    /// Stands in for a tile that would reach past the product.
    edge: [f32; ROWS * COLUMNS],
    small: small::Scratch,
    sparse: sparse::Packed,
}

/// Every sum runs in order of depth, so the result does not depend on the tiling.
pub fn multiply(
    (a, left): (&Matrix, &[f32]),
    (b, right): (&Matrix, &[f32]),
    product: &mut [f32],
    packed: &mut Packed,
) {
    if small::pays(a, b) {
        return small::multiply((a, left), (b, right), product, &mut packed.small);
    }
    if sparse::pays((a, left), b) {
        return sparse::multiply((a, left), (b, right), product, &mut packed.sparse);
    }
    let Packed { band, panel, edge, .. } = packed;
    for (top, height) in pieces(a.rows, BAND) {
        for (from, depth) in pieces(a.columns, DEPTH) {
            pack(&left[a.index(top, from)..], [a.row_stride, a.column_stride], [height, depth], band);
            for (column, width) in pieces(b.columns, COLUMNS) {
                pack(&right[b.index(from, column)..], [b.column_stride, b.row_stride], [width, depth], panel);
                let corner = &mut product[top * b.columns + column..];
                multiply_panel(band, panel, corner, b.columns, [height, depth, width], from > 0, edge);
            }
        }
    }
}

/// Apart from `multiply`, so that the innermost loop has the registers to itself.
#[inline(never)]
fn multiply_panel(
    band: &[F32x4],
    panel: &[F32x4],
    product: &mut [f32],
    stride: usize,
    [height, depth, width]: [usize; 3],
    resume: bool,
    edge: &mut [f32; ROWS * COLUMNS],
) {
    let (low, high) = (&panel[..depth], &panel[(width - 1) / 4 * depth..][..depth]);
    for (row, count) in pieces(height, ROWS) {
        let (strips, corner) =
            ([&band[row / ROWS * depth..][..depth], low, high], &mut product[row * stride..]);
        // Like the sparse product, it is only faster, and the light build does without.
        if cfg!(feature = "full") && width <= 2 && !resume {
            multiply_narrow(strips[0], low, corner, stride, [count, width]);
            continue;
        }
        let whole = count == ROWS && width == COLUMNS;
        if !whole && resume {
            copy(corner, stride, edge, COLUMNS, [count, width]);
        }
        let (tile, gap) = if whole { (&mut *corner, stride) } else { (&mut edge[..], COLUMNS) };
        multiply_tile(strips, tile, gap, resume);
        if !whole {
            copy(edge, COLUMNS, corner, stride, [count, width]);
        }
    }
}

/// The start and length of each piece of `0..len`.
#[inline(always)]
fn pieces(len: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len.div_ceil(most)).map(move |index| (index * most, most.min(len - index * most)))
}

/// Down the columns, since copying along a row would compile to a slow call.
#[inline(never)]
fn copy(
    source: &[f32],
    source_stride: usize,
    target: &mut [f32],
    stride: usize,
    [rows, columns]: [usize; 2],
) {
    for column in 0..columns {
        for row in 0..rows {
            target[row * stride + column] = source[row * source_stride + column];
        }
    }
}

/// Makes strips of lines that start `across` apart and step by `along`. A strip that is short of
/// lines repeats the last one.
#[inline(never)]
fn pack(values: &[f32], [across, along]: [usize; 2], [lines, depth]: [usize; 2], strips: &mut Vec<F32x4>) {
    if strips.len() < lines.div_ceil(4) * depth {
        strips.resize(lines.div_ceil(4) * depth, F32x4::zero());
    }
    assert!((lines - 1) * across + (depth - 1) * along < values.len());
    // SAFETY: the assertion covers every value of every line, and no other is read.
    let one = |at: usize| unsafe { *values.get_unchecked(at) };
    // SAFETY: as above, since a four is either along one line or across four that exist.
    let four = |at: usize| F32x4::load(unsafe { &*values.as_ptr().add(at).cast() });
    for (line, count) in pieces(lines, 4) {
        let start = |offset: usize| (line + offset.min(count - 1)) * across;
        let (a, b, c, d) = (start(0), start(1), start(2), start(3));
        let (mut strip, mut at) = (&mut strips[line / 4 * depth..][..depth], 0);
        if across == 1 && count == 4 {
            for lane in strip {
                four(a + at).store(&mut lane.0);
                at += along;
            }
            continue;
        }
        if along == 1 {
            let squares;
            (squares, strip) = strip.as_chunks_mut();
            for [first, second, third, fourth] in squares {
                let [w, x, y, z] = F32x4::transpose([four(a + at), four(b + at), four(c + at), four(d + at)]);
                w.store(&mut first.0);
                x.store(&mut second.0);
                y.store(&mut third.0);
                z.store(&mut fourth.0);
                at += 4;
            }
        }
        for lane in strip {
            *lane = F32x4([one(a + at), one(b + at), one(c + at), one(d + at)]);
            at += along;
        }
    }
}

/// Fills a whole tile whose rows are `stride` apart, or with `resume` adds to it. Each sum has a
/// name of its own, as an array of them would be kept in memory.
#[inline(always)]
fn multiply_tile([rows, low, high]: [&[F32x4]; 3], tile: &mut [f32], stride: usize, resume: bool) {
    let ((a, b, c, d), zero) = ((0, stride, 2 * stride, 3 * stride), F32x4::zero());
    let (mut a0, mut b0, mut c0, mut d0) = (zero, zero, zero, zero);
    let (mut a1, mut b1, mut c1, mut d1) = (zero, zero, zero, zero);
    if resume {
        (a0, a1) = load(&tile[a..]);
        (b0, b1) = load(&tile[b..]);
        (c0, c1) = load(&tile[c..]);
        (d0, d1) = load(&tile[d..]);
    }
    for k in 0..rows.len() {
        let (low, high) = (F32x4::load(&low[k].0), F32x4::load(&high[k].0));
        let factor = |row: usize| F32x4([rows[k].0[row]; 4]);
        (a0, a1) = (a0 + factor(0) * low, a1 + factor(0) * high);
        (b0, b1) = (b0 + factor(1) * low, b1 + factor(1) * high);
        (c0, c1) = (c0 + factor(2) * low, c1 + factor(2) * high);
        (d0, d1) = (d0 + factor(3) * low, d1 + factor(3) * high);
    }
    store(a0, a1, &mut tile[a..]);
    store(b0, b1, &mut tile[b..]);
    store(c0, c1, &mut tile[c..]);
    store(d0, d1, &mut tile[d..]);
}

/// A column at a time, with a row in each place of the lane, so that none is spent on padding.
#[inline(always)]
fn multiply_narrow(
    rows: &[F32x4],
    columns: &[F32x4],
    tile: &mut [f32],
    stride: usize,
    [count, width]: [usize; 2],
) {
    for column in 0..width {
        let mut sums = F32x4::zero();
        for k in 0..rows.len() {
            sums = sums + F32x4::load(&rows[k].0) * F32x4([columns[k].0[column]; 4]);
        }
        for row in 0..count.min(ROWS) {
            tile[row * stride + column] = sums.0[row];
        }
    }
}

#[inline(always)]
fn load(row: &[f32]) -> (F32x4, F32x4) {
    let halves = row[..COLUMNS].as_chunks().0;
    (F32x4::load(&halves[0]), F32x4::load(&halves[1]))
}

#[inline(always)]
fn store(low: F32x4, high: F32x4, row: &mut [f32]) {
    let halves = row[..COLUMNS].as_chunks_mut().0;
    low.store(&mut halves[0]);
    high.store(&mut halves[1]);
}

#[cfg(test)]
mod tests {
    use crate::device::{Cpu, Device, Matrix};
    use crate::lane::Dtype;

    #[test]
    fn agrees_exactly_with_ndarray_on_small_whole_numbers() {
        for [rows, depth, columns] in [
            [1, 1, 1],
            [4, 3, 8],
            [5, 1030, 9],
            [13, 7, 23],
            [135, 6, 14],
            [2, 405, 3],
            [7, 5, 2],
            [131, 9, 140],
            [1, 32, 16],
            [32, 16, 1],
            [9, 2, 6],
            [3, 5, 19],
        ] {
            let [ours, theirs] = [Dtype::F32, Dtype::F64].map(|dtype| {
                let mut device = Cpu::new(dtype);
                let [a, b] = [rows, columns].map(|side| {
                    let mut buffer = device.alloc(side * depth);
                    // With enough zeros for the sparse product.
                    let value =
                        |at: usize| if at % 5 < 2 { 0.0 } else { ((at * at + side) % 11) as f64 - 5.0 };
                    buffer.write(&(0..side * depth).map(value).collect::<Vec<_>>());
                    buffer
                });
                let (mut product, mut values) = (device.alloc(rows * columns), vec![0.0; 2 * rows * columns]);
                device.matmul(
                    Matrix::new(&a, rows, depth),
                    Matrix::new(&b, columns, depth).transposed(),
                    &mut product,
                );
                product.read(&mut values[..rows * columns]);
                device.matmul(
                    Matrix::new(&a, depth, rows).transposed(),
                    Matrix::new(&b, depth, columns),
                    &mut product,
                );
                product.read(&mut values[rows * columns..]);
                values
            });
            assert_eq!(ours, theirs);
        }
    }
}
