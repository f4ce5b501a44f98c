//! The product where much of `a` is zero, as half of a gradient is behind a ReLU.
//!
//! Adding zero changes no sum, so while `b` is finite the result has the dense product's bits.

use super::{BAND, DEPTH, Matrix, pieces, store};
use crate::lane::{F32x4, Lane};

/// A tile is one row high, so that it can skip any term, and as wide as the registers allow.
const LANES: usize = 8;
const COLUMNS: usize = 4 * LANES;

#[derive(Default)]
pub struct Packed {
    /// The depth and value of all in a band of `a` that is not zero, row after row.
    terms: Vec<(usize, f32)>,
    /// Where each row's terms end.
    ends: Vec<usize>,
    panel: Vec<[F32x4; LANES]>,
}

/// Whether enough work is skipped to pay for listing the terms and packing the panels.
#[inline(always)]
pub fn pays((a, left): (&Matrix, &[f32]), b: &Matrix) -> bool {
    b.columns >= 4 * COLUMNS
        && b.column_stride == 1
        && a.rows >= 16
        && a.columns <= DEPTH
        && 3 * left.iter().take(a.len()).filter(|value| **value == 0.0).count() >= a.len()
}

#[inline(never)]
pub fn multiply(
    (a, left): (&Matrix, &[f32]),
    (b, right): (&Matrix, &[f32]),
    product: &mut [f32],
    Packed { terms, ends, panel }: &mut Packed,
) {
    panel.resize(a.columns, [F32x4::zero(); LANES]);
    terms.resize(terms.len().max(BAND.min(a.rows) * a.columns), (0, 0.0));
    for (top, height) in pieces(a.rows, BAND) {
        let mut end = 0;
        ends.clear();
        for row in top..top + height {
            for k in 0..a.columns {
                // A zero is overwritten, since a branch on it could not be predicted.
                let value = left[a.index(row, k)];
                terms[end] = (k, value);
                end += usize::from(value != 0.0);
            }
            ends.push(end);
        }
        for (column, _) in pieces(b.columns, COLUMNS) {
            // The last panel overlaps the one before, so that all are whole.
            let column = column.min(b.columns - COLUMNS);
            for (k, lanes) in panel.iter_mut().enumerate() {
                let fours = right[b.index(k, column)..][..COLUMNS].as_chunks().0;
                for at in 0..LANES {
                    F32x4::load(&fours[at]).store(&mut lanes[at].0);
                }
            }
            multiply_panel(terms, ends, panel, &mut product[top * b.columns + column..], b.columns);
        }
    }
}

#[inline(never)]
fn multiply_panel(
    terms: &[(usize, f32)],
    ends: &[usize],
    panel: &[[F32x4; LANES]],
    product: &mut [f32],
    stride: usize,
) {
    let (mut start, zero) = (0, F32x4::zero());
    for (row, &end) in ends.iter().enumerate() {
        let (mut a, mut b, mut c, mut d) = (zero, zero, zero, zero);
        let (mut e, mut f, mut g, mut h) = (zero, zero, zero, zero);
        for &(k, value) in &terms[start..end] {
            let (factor, lanes) = (F32x4([value; 4]), &panel[k]);
            (a, b) = (a + factor * lanes[0], b + factor * lanes[1]);
            (c, d) = (c + factor * lanes[2], d + factor * lanes[3]);
            (e, f) = (e + factor * lanes[4], f + factor * lanes[5]);
            (g, h) = (g + factor * lanes[6], h + factor * lanes[7]);
        }
        let tile = &mut product[row * stride..][..COLUMNS];
        store(a, b, tile);
        store(c, d, &mut tile[8..]);
        store(e, f, &mut tile[16..]);
        store(g, h, &mut tile[24..]);
        start = end;
    }
}
