//! The product where much of the left factor is zero, as half of a gradient is behind a ReLU.
//!
//! Adding zero changes no sum, so while the right factor is finite the result has the dense product's bits.

use super::view::View;
use super::{Product, pieces};
use crate::lane::{F32x4, Lane};

/// A tile is one row high, so that it can skip any term, and as wide as the registers allow.
const VECTORS: usize = 8;
const COLUMNS: usize = 4 * VECTORS;
/// A panel this deep, and the terms of this many rows, stay in the caches.
const DEPTH: usize = 400;
const BAND: usize = 128;

type PanelRow = [F32x4; VECTORS];

#[derive(Default)]
pub struct Packed {
    /// Each value in a band that is not zero, row after row, with the bytes into the panel of the row that it scales.
    terms: Vec<(usize, f32)>,
    /// Where each row's terms end.
    ends: Vec<usize>,
    panel: Vec<PanelRow>,
}

/// Whether enough work is skipped to pay for listing the terms and packing the panels. A sample decides.
#[inline(always)]
pub fn pays(Product { left, right, sides: [rows, depth, columns], .. }: &Product<f32>) -> bool {
    let is_sparse = |sample: &[f32]| 3 * sample.iter().filter(|value| **value == 0.0).count() >= sample.len();
    *columns >= 4 * COLUMNS
        && right.strides[1] == 1
        && *rows >= 16
        && *depth <= DEPTH
        && is_sparse(&left.values[..(rows * depth).min(1024)])
}

/// Each sum starts at term `first`, and wraps round.
#[inline(never)]
pub fn multiply(product: Product<f32>, first: usize, Packed { terms, ends, panel }: &mut Packed) {
    let Product { left, right, sides: [rows, depth, columns], result, stride } = product;
    let right = View::of(right, [depth, columns]);
    panel.resize(depth, [F32x4::zero(); VECTORS]);
    terms.resize(terms.len().max(BAND.min(rows) * depth), (0, 0.0));
    for (top, height) in pieces(rows, BAND) {
        let mut end = 0;
        ends.clear();
        for row in top..top + height {
            for (from, to) in [(first, depth), (0, first)] {
                for k in from..to {
                    // A zero is overwritten, since a branch on it could not be predicted.
                    let value = left.values[row * left.strides[0] + k * left.strides[1]];
                    terms[end] = (k * size_of::<PanelRow>(), value);
                    end += usize::from(value != 0.0);
                }
            }
            ends.push(end);
        }
        for (column, _) in pieces(columns, COLUMNS) {
            // The last panel overlaps the one before, so that all are whole.
            let column = column.min(columns - COLUMNS);
            for (k, vectors) in panel.iter_mut().enumerate() {
                let row = View::row_major(right.at(k, column).start, 0);
                for (at, vector) in vectors.iter_mut().enumerate() {
                    // SAFETY: the view was checked, and the panel lies within its columns.
                    unsafe { row.at(0, 4 * at).four() }.store(&mut vector.0);
                }
            }
            multiply_panel(terms, ends, panel, &mut result[top * stride + column..], stride);
        }
    }
}

#[inline(never)]
fn multiply_panel(
    terms: &[(usize, f32)],
    ends: &[usize],
    panel: &[PanelRow],
    result: &mut [f32],
    stride: usize,
) {
    let mut start = 0;
    for (row, &end) in ends.iter().enumerate() {
        let mut sums = [F32x4::zero(); VECTORS];
        for &(bytes, value) in &terms[start..end] {
            // SAFETY: each term names a row of the panel.
            let (factor, vectors) = (F32x4([value; 4]), unsafe { &*panel.as_ptr().byte_add(bytes) });
            for at in 0..VECTORS {
                sums[at] = sums[at] + factor * F32x4::load(&vectors[at].0);
            }
        }
        let tile = result[row * stride..][..COLUMNS].as_chunks_mut().0;
        for at in 0..VECTORS {
            sums[at].store(&mut tile[at]);
        }
        start = end;
    }
}
