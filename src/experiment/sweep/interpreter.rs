//! What a compiled routine does to a block, more slowly, for a host that refuses to compile one.

use super::state::{BLOCK, VECTORS};
use super::table::Table;
use crate::lane::{F32x4, Program};
use std::ops::Range;

/// Takes a block's `rows` through some `steps` of a table that follows step `from`. `cells` is where
/// its vectors start.
pub fn interpret(
    step: &Program,
    table: &Table,
    (from, steps): (u32, Range<u32>),
    cells: &[[usize; 2]; VECTORS],
    watched: &[usize],
    goal: f32,
    rows: &mut [[F32x4; VECTORS]],
) {
    let rows: &mut [[f32; BLOCK]] = bytemuck::cast_slice_mut(rows);
    let [channels @ .., peak, settled] = rows else { unreachable!("a block has these two rows") };
    let (mut inputs, mut registers) = (Vec::new(), Vec::new());
    for taken in steps {
        inputs.clear();
        inputs.extend_from_slice(channels);
        inputs.extend(table.places.iter().map(|place| {
            let values = &table.values[(place.start + taken * place.per_step) as usize..];
            std::array::from_fn(|lane| {
                let [column, row] = cells[lane / 4];
                values[(column + lane % 4) * place.per_column as usize + row * place.per_row as usize]
            })
        }));
        step.run(&inputs, &mut registers, channels);
        for lane in 0..BLOCK {
            let sizes = watched.iter().map(|channel| channels[*channel][lane].to_bits() << 1);
            peak[lane] = f32::from_bits(sizes.fold(peak[lane].to_bits(), u32::max));
            if goal < channels[channels.len() - 1][lane] {
                settled[lane] = (from + taken + 2) as f32;
            }
        }
    }
}
