//! Routing on the CPU.

use super::request::Counts;
use super::{Layout, Mode};
use crate::lane::F32x4;
use std::ops::Range;

/// The results of a routing, and its working space. Used again, it allocates only for [`ranks`].
#[derive(Default)]
pub struct Tables {
    /// For each expert, the rows that its slots have yet to take.
    free_rows: Vec<Range<i32>>,
    pub(super) row_of_slot: Vec<i32>,
    /// Empty unless the layout asks for them.
    pub(super) counts: Vec<i32>,
}

/// Lane by lane, since wasm's own copy leaves the module, which costs a fifth more for a row of 1 KB.
#[inline(always)]
fn copy_row(from: &[f32], to: &mut [f32]) {
    let ((lines, rest), (places, tail)) = (from.as_chunks::<16>(), to.as_chunks_mut::<16>());
    for (line, place) in lines.iter().zip(places) {
        let ([a, b, c, d], [w, x, y, z]) =
            (bytemuck::cast_ref::<_, [[f32; 4]; 4]>(line), bytemuck::cast_mut::<_, [[f32; 4]; 4]>(place));
        let (a, b, c, d) = (F32x4::load(a), F32x4::load(b), F32x4::load(c), F32x4::load(d));
        a.store(w);
        b.store(x);
        c.store(y);
        d.store(z);
    }
    if !rest.is_empty() {
        tail.copy_from_slice(rest);
    }
}

/// Each id's place among the distinct ones, which sorts the same and needs no table as long as the largest.
fn ranks(ids: &[i32]) -> Vec<i32> {
    let mut distinct = ids.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    ids.iter().map(|id| distinct.partition_point(|other| other < id) as i32).collect()
}

impl Tables {
    /// A counting sort: gives each slot its row, and zeroes the rows that no slot takes.
    fn place<T: bytemuck::Pod>(&mut self, layout: &Layout, ids: &[i32], experts: usize, rows: &mut [T]) {
        let Self { free_rows, row_of_slot, counts } = self;
        free_rows.clear();
        free_rows.resize(experts, 0..0);
        ids.iter().for_each(|id| free_rows[*id as usize].end += 1);
        counts.clear();
        if layout.counts.is_some() {
            counts.extend(free_rows.iter().map(|queue| queue.end));
        }
        if layout.counts == Some(Counts::RunningSum) {
            (1..counts.len()).for_each(|expert| counts[expert] += counts[expert - 1]);
        }
        let mut first = 0;
        for free in free_rows.iter_mut() {
            let room = if layout.mode == Mode::DropPad { layout.capacity } else { free.len() };
            let taken = first + free.len().min(room);
            if taken < first + room {
                bytemuck::fill_zeroes(&mut rows[taken * layout.width..(first + room) * layout.width]);
            }
            *free = first as i32..taken as i32;
            first += room;
        }
        bytemuck::fill_zeroes(&mut rows[first.min(layout.rows) * layout.width..]);
        row_of_slot.clear();
        row_of_slot.extend(ids.iter().map(|id| free_rows[*id as usize].next().unwrap_or(-1)));
    }

    pub fn route<T: bytemuck::Pod>(&mut self, layout: &Layout, ids: &[i32], x: &[T], rows: &mut [T]) {
        if layout.mode == Mode::DropPad || layout.counts.is_some() {
            self.place(layout, ids, layout.experts, rows);
        } else if (layout.largest_id as usize) < ids.len() {
            self.place(layout, ids, layout.largest_id as usize + 1, rows);
        } else {
            self.place(layout, &ranks(ids), ids.len(), rows);
        }
        // Token by token, so that each is fetched from memory once for all of its choices.
        for (token, places) in x.chunks_exact(layout.width).zip(self.row_of_slot.chunks_exact(layout.choices))
        {
            for row in places.iter().map(|row| *row as usize).filter(|row| *row < layout.rows) {
                copy_row(
                    bytemuck::cast_slice(token),
                    bytemuck::cast_slice_mut(&mut rows[row * layout.width..][..layout.width]),
                );
            }
        }
    }
}
