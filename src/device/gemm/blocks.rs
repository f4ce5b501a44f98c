//! Cutting a product into blocks that fit the caches. A factor is packed only where reading it in place is slow.

use super::tiles::{COLUMNS, ROWS, Tiles};
use super::view::View;
use super::{Factor, Product, pieces, room};

/// A panel of the right factor, one tile wide and this deep, stays in the first cache.
const DEPTH: usize = 512;
/// So do this many rows of the left factor, while the panels pass by.
const BAND: usize = 32;
/// The values in a block of panels, which stays in the second cache.
const BLOCK: usize = 1 << 16;
/// Terms that are spread over more values than this would evict each other from the first cache.
const WIDEST_SPREAD: usize = 4096;

static ZEROS: [f32; 16] = [0.0; 16];

#[derive(Default)]
pub struct Blocks {
    band: Vec<f32>,
    panels: Vec<f32>,
    /// The sums so far. Tiles at an edge overlap, so they cannot add in place.
    earlier: Vec<f32>,
    #[cfg(target_arch = "wasm32")]
    printed: super::printed::Printed,
}

impl Blocks {
    /// The product has at least four columns. If it is unordered, its sums start at about term `first`.
    #[inline(always)]
    pub fn multiply(&mut self, product: Product<f32>, first: Option<usize>) {
        let Product { left, right, sides: [rows, depth, columns], result, stride } = product;
        let (left, right) = (View::of(left, [rows, depth]), View::of(right, [depth, columns]));
        View::of(Factor::row_major(result, stride), [rows, columns]);
        let (result, earlier) = (result.as_mut_ptr(), View::row_major(ZEROS.as_ptr(), 0));
        let whole = Tiles { left, right, earlier, result, stride, rows, depth, first: first.unwrap_or(0) };
        // SAFETY: all three matrices have just been checked against their sides.
        unsafe {
            // A Gram matrix and its square, as Muon and SOAP take them, need only their lower halves worked out.
            let is_symmetric = rows == columns
                && rows >= BAND
                && (left == right.transposed() || left == right && rows == depth && left.is_symmetric(rows));
            match depth <= DEPTH {
                true => self.multiply_shallow(whole, columns, is_symmetric),
                false => self.multiply_deep(whole, columns, is_symmetric),
            }
            for (top, _) in pieces(if is_symmetric { rows - ROWS } else { 0 }, ROWS) {
                let (below, beside) = (top + ROWS, result.add(top * stride + top + ROWS));
                let mirrored = View::row_major(result, stride).at(below, top).transposed();
                mirrored.copy_to(beside, stride, [ROWS, columns - below]);
            }
        }
    }

    /// # Safety
    /// As for `multiply_shallow`.
    #[inline(never)]
    unsafe fn multiply_deep(&mut self, whole: Tiles, columns: usize, is_lower: bool) {
        let mut earlier = whole.earlier;
        for (from, depth) in pieces(whole.depth, whole.depth.div_ceil(whole.depth.div_ceil(DEPTH))) {
            if from > 0 {
                let sums = room(&mut self.earlier, whole.rows * columns);
                for (row, sums) in sums.chunks_exact_mut(columns).enumerate() {
                    // SAFETY: the result has this row, with so many columns.
                    unsafe { whole.result.add(row * whole.stride).copy_to(sums.as_mut_ptr(), columns) };
                }
                earlier = View::row_major(sums.as_ptr(), columns);
            }
            let (left, right) = (whole.left.at(0, from), whole.right.at(from, 0));
            let part = Tiles { left, right, earlier, depth, first: whole.first % depth, ..whole };
            // SAFETY: these terms are among the whole's.
            unsafe { self.multiply_shallow(part, columns, is_lower) };
        }
    }

    /// With `is_lower`, the tiles above the diagonal are left out.
    ///
    /// # Safety
    /// The matrices of `whole` have its rows, its depth and these columns. `earlier` may instead be [`ZEROS`].
    #[inline(never)]
    unsafe fn multiply_shallow(&mut self, whole: Tiles, columns: usize, is_lower: bool) {
        let Tiles { left, right, rows, depth, .. } = whole;
        let width = match (rows, columns) {
            (1, 16..) => 16,
            (_, COLUMNS..) => COLUMNS,
            _ => 4,
        };
        let packs_right = right.across != 1 || rows >= 16 && depth * right.down > WIDEST_SPREAD;
        let packs_left = rows >= COLUMNS && columns >= 16 && depth * left.across > WIDEST_SPREAD;
        let block = if depth * columns <= BLOCK { columns } else { BLOCK / depth / 16 * 16 };
        for (start, count) in pieces(columns, block) {
            // The last panel overlaps the one before, so that all are whole. So does the last packed band.
            let column_at = |offset: usize| (start + offset).min(columns - width);
            let panels = room(&mut self.panels, if packs_right { (count + width) * depth } else { 0 });
            let panels = panels.as_mut_ptr();
            // SAFETY: every row and column is within the sides, and the room is large enough for what is packed.
            unsafe {
                for (offset, _) in pieces(if packs_right { count } else { 0 }, width) {
                    right.at(0, column_at(offset)).copy_to(panels.add(offset * depth), width, [depth, width]);
                }
                for (top, height) in pieces(rows, if packs_left { COLUMNS } else { BAND }) {
                    let (top, height) =
                        if packs_left { (top.min(rows - COLUMNS), COLUMNS) } else { (top, height) };
                    let mut band = Tiles { rows: height, ..whole.below(top) };
                    if packs_left {
                        let packed = room(&mut self.band, depth * COLUMNS).as_mut_ptr();
                        band.left.transposed().copy_to(packed, COLUMNS, [depth, COLUMNS]);
                        band.left = View::row_major(packed, COLUMNS).transposed();
                    }
                    for (offset, _) in pieces(count, width) {
                        let column = column_at(offset);
                        let above = if is_lower { (column / ROWS * ROWS).saturating_sub(top) } else { 0 };
                        if above >= height {
                            break;
                        }
                        let mut tiles = band.below(above);
                        tiles.result = tiles.result.add(column);
                        tiles.earlier = tiles.earlier.at(0, if whole.earlier.down == 0 { 0 } else { column });
                        tiles.right = match packs_right {
                            true => View::row_major(panels.add(offset * depth), width),
                            false => right.at(0, column),
                        };
                        self.multiply_tiles(tiles, width);
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for [`Tiles::multiply`], with `width` columns.
    #[inline(always)]
    unsafe fn multiply_tiles(&mut self, tiles: Tiles, width: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "wasm32")]
            let tiles = if width == COLUMNS { tiles.below(self.printed.multiply(tiles)) } else { tiles };
            match width {
                _ if tiles.rows == 0 => {}
                16 => tiles.multiply::<1, 4>(),
                COLUMNS => tiles.multiply::<ROWS, 2>(),
                _ => tiles.multiply::<ROWS, 1>(),
            }
        }
    }
}
