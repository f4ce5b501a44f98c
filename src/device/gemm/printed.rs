//! The tiles of 4 × 8, printed as wasm at run time. The left factor's stride is then part of each load, so it needs
//! no packing. Only printed code can use fused multiply-add, as a browser without it refuses a whole module.

use super::tiles::{COLUMNS, ROWS, Tiles};
use crate::device::wasm::{Code, Plain, Routine, Vector, has_relaxed_simd};
use std::mem::offset_of;

/// The integer locals. All but the first are in bytes.
const TILES: usize = 0;
const LEFT: usize = 1;
const EARLIER: usize = 2;
const RESULT: usize = 3;
const RESULT_END: usize = 4;
const LEFT_TERM: usize = 5;
const LEFT_STEP: usize = 6;
const RIGHT_TERM: usize = 7;
const RIGHT_STEP: usize = 8;
const RIGHT_END: usize = 9;
/// The vector locals: the sums row by row, the right factor's row, and one value of the left.
const SUMS: usize = 10;
const RIGHT_ROW: usize = SUMS + ROWS * VECTORS;
const FACTOR: usize = RIGHT_ROW + VECTORS;

const VECTORS: usize = COLUMNS / 4;

/// Leaves a field of the [`Tiles`] on the stack.
fn field(code: &mut Code, offset: usize) -> &mut Code {
    code.get(TILES).load_integer(offset)
}

/// The same for a stride, in bytes.
fn stride(code: &mut Code, offset: usize) -> &mut Code {
    field(code, offset).integer(size_of::<f32>()).plain(Plain::Mul)
}

/// Adds the terms between two of the fields, or from 0, to the sums. There is at least one.
fn add_terms(code: &mut Code, from: Option<usize>, to: usize, left_down: usize, is_fused: bool) {
    code.get(LEFT).set(LEFT_TERM);
    field(code, offset_of!(Tiles, right.start)).set(RIGHT_TERM);
    field(code, to).get(RIGHT_STEP).plain(Plain::Mul).get(RIGHT_TERM).plain(Plain::Add).set(RIGHT_END);
    for (term, step) in [(LEFT_TERM, LEFT_STEP), (RIGHT_TERM, RIGHT_STEP)] {
        let Some(from) = from else { break };
        field(code, from).get(step).plain(Plain::Mul).get(term).plain(Plain::Add).set(term);
    }
    code.repeat(RIGHT_TERM, 0, RIGHT_END, |code| {
        for vector in 0..VECTORS {
            code.get(RIGHT_TERM).memory(Vector::Load, 16 * vector).set(RIGHT_ROW + vector);
        }
        for row in 0..ROWS {
            code.get(LEFT_TERM).memory(Vector::LoadSplat, 4 * row * left_down).set(FACTOR);
            for vector in 0..VECTORS {
                let sum = SUMS + row * VECTORS + vector;
                code.get(FACTOR).get(RIGHT_ROW + vector);
                match is_fused {
                    true => code.get(sum).vector(Vector::RelaxedMultiplyAdd).set(sum),
                    false => code.vector(Vector::Mul).get(sum).vector(Vector::Add).set(sum),
                };
            }
        }
        code.get(LEFT_TERM).get(LEFT_STEP).plain(Plain::Add).set(LEFT_TERM);
        code.get(RIGHT_TERM).get(RIGHT_STEP).plain(Plain::Add).set(RIGHT_TERM);
    });
}

fn print(left_down: usize, is_unordered: bool) -> Code {
    let (mut code, is_fused) = (Code::new(SUMS, FACTOR + 1 - SUMS), is_unordered && has_relaxed_simd());
    let (first, depth) = (offset_of!(Tiles, first), offset_of!(Tiles, depth));
    field(&mut code, offset_of!(Tiles, left.start)).set(LEFT);
    field(&mut code, offset_of!(Tiles, earlier.start)).set(EARLIER);
    field(&mut code, offset_of!(Tiles, result)).set(RESULT);
    stride(&mut code, offset_of!(Tiles, left.across)).set(LEFT_STEP);
    stride(&mut code, offset_of!(Tiles, right.down)).set(RIGHT_STEP);
    stride(&mut code, offset_of!(Tiles, stride));
    field(&mut code, offset_of!(Tiles, rows)).plain(Plain::Mul).get(RESULT).plain(Plain::Add).set(RESULT_END);
    code.repeat(RESULT, 0, RESULT_END, |code| {
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                code.get(EARLIER).memory(Vector::Load, 16 * vector).set(SUMS + row * VECTORS + vector);
            }
            stride(code, offset_of!(Tiles, earlier.down)).get(EARLIER).plain(Plain::Add).set(EARLIER);
        }
        add_terms(code, is_unordered.then_some(first), depth, left_down, is_fused);
        if is_unordered {
            add_terms(code, None, first, left_down, is_fused);
        }
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                code.get(RESULT).get(SUMS + row * VECTORS + vector).memory(Vector::Store, 16 * vector);
            }
            stride(code, offset_of!(Tiles, stride)).get(RESULT).plain(Plain::Add).set(RESULT);
        }
        code.get(LEFT).integer(4 * ROWS * left_down).plain(Plain::Add).set(LEFT);
    });
    code
}

/// The routines printed so far, by the left factor's stride and by whether the sums wrap round.
#[derive(Default)]
pub struct Printed(Vec<((usize, bool), Option<Routine>)>);

impl Printed {
    /// Multiplies the whole tiles, and says how many rows those have: none, if the host will not compile.
    ///
    /// # Safety
    /// As for [`Tiles::multiply`], with 8 columns.
    #[inline(always)]
    pub unsafe fn multiply(&mut self, tiles: Tiles) -> usize {
        let (key, rows) = ((tiles.left.down, tiles.first > 0), tiles.rows / ROWS * ROWS);
        if rows == 0 {
            return 0;
        }
        let mut at = 0;
        while self.0.get(at).is_some_and(|(known, _)| *known != key) {
            at += 1;
        }
        if at == self.0.len() {
            self.0.push((key, Routine::new(print(key.0, key.1))));
        }
        let Some(routine) = &self.0[at].1 else { return 0 };
        // SAFETY: the routine reads and writes what `Tiles::multiply` would.
        unsafe { routine.run(&mut Tiles { rows, ..tiles }) };
        rows
    }
}
