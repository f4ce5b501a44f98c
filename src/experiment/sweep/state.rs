//! Every run of a patch at one step, in blocks of lanes. Both devices use this layout.

use super::table::Spread;
use super::{Ending, Patch};
use crate::experiment::Channel;
use crate::experiment::divergence::LARGEST;
use crate::experiment::surface::RowLayout;
use crate::lane::{F32x4, Lane};
use crate::optim::Slot;
use crate::problem::Surface;

/// Vectors in a block, and cells.
pub const VECTORS: usize = 64;
pub const BLOCK: usize = 4 * VECTORS;
/// A peak from here up has diverged. `LARGEST` rounds up in f32, so the nearest f32 is itself too large.
pub const TOO_LARGE: u32 = (LARGEST as f32).to_bits() << 1;

/// Each block holds the channels, then two more rows. The *peak* is the largest size that a watched
/// channel has had, as its bits without the sign, where NaN is larger still. *Settled* is the step
/// after the last at which the loss was above the goal.
pub struct State {
    pub layout: RowLayout,
    /// Those of a lone run's row that a step needs. The loss is last.
    pub channels: Vec<usize>,
    /// The places in `channels` that may diverge.
    pub watched: Vec<usize>,
    pub size: [usize; 2],
    pub goal: f32,
    pub rows: Vec<[F32x4; VECTORS]>,
}

impl State {
    pub fn new(layout: RowLayout, size: [usize; 2], goal: f32) -> Self {
        let slots = layout.slots().filter(|slot| *slot != Slot::RATE);
        let channels: Vec<_> = slots.flat_map(|slot| layout.of(slot)).chain([Channel::LOSS.0]).collect();
        let watched =
            layout.watched().filter_map(|channel| channels.iter().position(|it| *it == channel)).collect();
        let rows = vec![[F32x4::zero(); VECTORS]; (size[0] * size[1]).div_ceil(BLOCK) * (channels.len() + 2)];
        Self { layout, channels, watched, size, goal, rows }
    }

    pub fn rows_per_block(&self) -> usize {
        self.channels.len() + 2
    }

    pub fn blocks(&self) -> usize {
        self.rows.len() / self.rows_per_block()
    }

    /// Those of a block's vectors that hold cells. Only the last block has any to spare.
    pub fn vectors_in(&self, block: usize) -> usize {
        (self.size[0] * self.size[1] / 4 - block * VECTORS).min(VECTORS)
    }

    /// Of a slot's first value.
    pub fn row_of(&self, slot: Slot) -> usize {
        self.channels
            .iter()
            .position(|it| *it == self.layout.of(slot).start)
            .expect("the state has this slot")
    }

    /// The column and row at which each of a block's vectors starts. Spare ones repeat the last row.
    pub fn cells_of(&self, block: usize) -> [[usize; 2]; VECTORS] {
        let [columns, rows] = self.size;
        let mut next = [block * BLOCK % columns, block * BLOCK / columns];
        std::array::from_fn(|_| {
            let [column, row] = next;
            next = if column + 4 == columns { [0, (row + 1).min(rows - 1)] } else { [column + 4, row] };
            [column, row]
        })
    }

    pub fn fill(&mut self, own: usize, spread: &Spread, patch: &Patch) {
        let (stride, value) = (self.rows_per_block(), spread.reader(patch));
        if let Some(shared) = spread.shared() {
            return self.rows.chunks_mut(stride).for_each(|rows| rows[own].fill(F32x4::constant(shared)));
        }
        for block in 0..self.blocks() {
            let cells = self.cells_of(block);
            for (lanes, [column, row]) in self.rows[block * stride + own].iter_mut().zip(cells) {
                lanes
                    .0
                    .iter_mut()
                    .zip(column..)
                    .for_each(|(lane, column)| *lane = value([column, row]) as f32);
            }
        }
    }

    /// Fills in the loss, the gradient, the peak and the settled step, at step 0.
    pub fn measure_start(&mut self, surface: &Surface) {
        let [at, gradient] = [Slot::PARAMETER, Slot::GRADIENT].map(|slot| self.row_of(slot));
        let (peak, stride) = (self.channels.len(), self.rows_per_block());
        let mut inputs = surface.inputs([0.0; 2], 0).map(|input| [input as f32; BLOCK]);
        let (mut registers, mut slope) = (Vec::new(), [[0.0; BLOCK]; 3]);
        let blocks = bytemuck::cast_slice_mut::<_, [f32; BLOCK]>(&mut self.rows).chunks_mut(stride);
        for (index, rows) in blocks.enumerate() {
            // Unless the start is swept, every block has the same.
            if index == 0 || inputs[..2] != rows[at..at + 2] {
                inputs[..2].copy_from_slice(&rows[at..at + 2]);
                surface.slope.run(&inputs, &mut registers, &mut slope);
            }
            (rows[peak - 1], rows[gradient], rows[gradient + 1]) = (slope[0], slope[1], slope[2]);
            let mut sizes = [0; BLOCK];
            for row in self.watched.iter().map(|row| &rows[*row]) {
                (0..BLOCK).for_each(|lane| sizes[lane] = sizes[lane].max(row[lane].to_bits() << 1));
            }
            rows[peak] = bytemuck::cast(sizes);
            (0..BLOCK).for_each(|lane| rows[peak + 1][lane] = f32::from(self.goal < slope[0][lane]));
        }
    }

    /// Calls `visit` for each cell in the first `columns` of every row, with nothing for one that has diverged.
    #[inline(always)]
    pub fn for_each_ending(&self, columns: usize, mut visit: impl FnMut(Option<Ending>)) {
        let (at, mut column) = (self.row_of(Slot::PARAMETER), 0);
        let blocks = bytemuck::cast_slice::<_, [f32; BLOCK]>(&self.rows).chunks(self.rows_per_block());
        for (block, rows) in blocks.enumerate() {
            let ([x, y, ..], [.., loss, peak, settled]) = (&rows[at..], rows) else { unreachable!() };
            for lane in 0..BLOCK.min(4 * self.vectors_in(block)) {
                if column < columns {
                    visit((peak[lane].to_bits() < TOO_LARGE).then(|| Ending {
                        at: [x[lane].into(), y[lane].into()],
                        loss: loss[lane].into(),
                        settled: settled[lane].into(),
                    }));
                }
                column = if column + 1 == self.size[0] { 0 } else { column + 1 };
            }
        }
    }
}
