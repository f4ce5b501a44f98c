//! Stepping a patch on the CPU: one run to a SIMD lane, and a block of them through a whole table
//! while it is in the first cache. The runs of a block take each step in turn, so that the
//! processor can overlap their roots and divisions.

use super::interpreter::interpret;
use super::lanes::LaneBackend;
use super::routine::{Frame, Segment, print};
use super::state::{BLOCK, State, TOO_LARGE, VECTORS};
use super::table::Table;
use crate::clock;
use crate::device::wasm::{Helper, Routine};
use crate::lane::{F32x4, Lane, Program};
use crate::optim::FLUSH_PERIOD;

/// In a table, and between looks at the clock, which cost as much as a step of a block.
const MOST_STEPS: u32 = 128;

fn have_all_diverged(peaks: &[F32x4]) -> bool {
    bytemuck::cast_slice::<_, u32>(peaks).iter().all(|peak| *peak >= TOO_LARGE)
}

#[derive(Default)]
pub struct CpuLanes {
    step: Option<Program>,
    /// Printed for the era's first table. The others differ only in where their values lie.
    /// It holds nothing if the host refused to compile it.
    routine: Option<Option<Routine>>,
    /// The next block of the table under way.
    block: usize,
    /// Room for what one of the routine's loops leaves for the next.
    carried: Vec<[F32x4; VECTORS]>,
}

impl LaneBackend for CpuLanes {
    fn begin_era(&mut self, step: &Program, _inputs: usize) {
        (self.step, self.routine) = (Some(step.clone()), None);
        self.carried.resize(step.instructions.len(), [F32x4::zero(); VECTORS]);
    }

    fn most_steps(&self) -> u32 {
        MOST_STEPS
    }

    fn advance(&mut self, state: &mut State, table: &Table, from: u32, deadline: f64) -> f64 {
        let step = self.step.as_ref().expect("an era has begun");
        let routine = self.routine.get_or_insert_with(|| Routine::new(print(step, &table.places, state)));
        let (channels, stride, blocks) = (state.channels.len(), state.rows_per_block(), state.blocks());
        let buffers = state.layout.state();
        let mut frame = Frame {
            helper: Helper::new(step),
            block: std::ptr::null_mut(),
            carried: self.carried.as_mut_ptr(),
            places: table.places.as_ptr(),
            values: table.values.as_ptr(),
            first: from,
            steps: [0; 2],
            bytes: 0,
            goal: state.goal,
            segments: [Segment::default(); VECTORS],
        };
        let mut steps_unseen = 0;
        while self.block < blocks {
            let (first, vectors) = (self.block * BLOCK, state.vectors_in(self.block));
            Segment::cut(first..first + 4 * vectors, state.size[0], &mut frame.segments);
            // Only the interpreter needs each vector's place.
            let cells = if routine.is_some() { [[0; 2]; VECTORS] } else { state.cells_of(self.block) };
            let rows = &mut state.rows[self.block * stride..][..stride];
            self.block += 1;
            let mut taken = 0;
            while taken < table.steps && !have_all_diverged(&rows[channels][..vectors]) {
                // A stretch ends where a lone run flushes its subnormal state.
                let flush = (from + taken + 1).next_multiple_of(FLUSH_PERIOD) - from;
                let end = flush.min(table.steps);
                (frame.block, frame.bytes) = (rows.as_mut_ptr(), (vectors * size_of::<F32x4>()) as u32);
                frame.steps = [taken, end];
                match routine {
                    // SAFETY: the routine was printed for this step and these places. It writes the
                    // block's rows and at most a carried row an instruction. It reads the table at
                    // steps and cells that the table has.
                    Some(routine) => unsafe { routine.run(&mut frame) },
                    None => {
                        interpret(step, table, (from, taken..end), &cells, &state.watched, state.goal, rows)
                    }
                }
                if end == flush {
                    let flushed =
                        rows.iter_mut().zip(&state.channels).filter(|(_, it)| buffers.contains(*it));
                    flushed.for_each(|(row, _)| row[..vectors].iter_mut().for_each(|it| *it = it.flushed()));
                }
                taken = end;
            }
            steps_unseen += taken;
            if steps_unseen >= MOST_STEPS && clock::now() > deadline {
                break;
            }
            steps_unseen %= MOST_STEPS;
        }
        let share = self.block as f64 / blocks as f64;
        self.block %= blocks;
        share
    }
}
