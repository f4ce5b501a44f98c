//! Printing the wasm that takes a block of runs through a table of steps.

use super::loops::{self, Loop, Source};
use super::state::{BLOCK, State, VECTORS};
use super::table::Place;
use crate::device::wasm::{Code, Helper, Plain, Vector};
use crate::lane::{F32x4, Instruction, Program};
use crate::optim::Slot;
use std::mem::offset_of;
use std::ops::Range;

const ROW_BYTES: usize = 4 * BLOCK;

/// The routine's argument.
#[repr(C)]
pub struct Frame<'a> {
    pub helper: Helper<'a>,
    pub block: *mut [F32x4; VECTORS],
    pub carried: *mut [F32x4; VECTORS],
    pub places: *const Place,
    pub values: *const f32,
    /// The step that the table follows, and those of its steps to take, of which there are some.
    pub first: u32,
    pub steps: [u32; 2],
    /// Of the block's rows that hold cells.
    pub bytes: u32,
    pub goal: f32,
    /// As many as it takes to cover the block.
    pub segments: [Segment; VECTORS],
}

/// Those of a block's vectors that lie in one row of cells. Everything is in bytes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Segment {
    len: u32,
    /// To its first value in an input that goes by column, by row or by both.
    offsets: [u32; 3],
}

impl Segment {
    /// Of some `cells`, which count row by row through a patch so many `columns` wide.
    pub fn cut(mut cells: Range<usize>, columns: usize, segments: &mut [Self; VECTORS]) {
        for segment in segments {
            let (column, row) = (cells.start % columns, cells.start / columns);
            let len = cells.len().min(columns - column);
            let offsets = [column, row, cells.start].map(|values| 4 * values as u32);
            *segment = Self { len: 4 * len as u32, offsets };
            cells.start += len;
            if cells.is_empty() {
                break;
            }
        }
    }
}

/// How often a value changes within a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pace {
    Shared,
    BySegment,
    ByVector,
}

/// The integer locals. After them, each of a table's inputs has two: its address at the current
/// step, and how far that of the current vector's values is from `LANES`.
const FRAME: usize = 0;
const STEP: usize = 1;
const STEPS: usize = 2;
const LANES: usize = 3;
const BLOCK_END: usize = 4;
const SEGMENT: usize = 5;
const SEGMENT_END: usize = 6;
const TO_CARRIED: usize = 7;
const INPUTS: usize = 8;

struct Printer<'a> {
    step: &'a Program,
    places: &'a [Place],
    watched: &'a [usize],
    last_loop: &'a Loop,
    /// One for each instruction.
    paces: Vec<Pace>,
}

/// A loop over a table's steps, around those of [`loops::cut`].
pub fn print(step: &Program, places: &[Place], state: &State) -> Code {
    let channels = step.outputs.len();
    let mut paces: Vec<Pace> = Vec::new();
    for instruction in &step.instructions {
        paces.push(match *instruction {
            Instruction::Constant(_) => Pace::Shared,
            Instruction::Input(at) => match (at as usize).checked_sub(channels).map(|at| places[at]) {
                Some(Place { per_column: 0, per_row: 0, .. }) => Pace::Shared,
                Some(Place { per_column: 0, .. }) => Pace::BySegment,
                _ => Pace::ByVector,
            },
            Instruction::Apply(_, [a, b, c]) => {
                paces[a as usize].max(paces[b as usize]).max(paces[c as usize])
            }
        });
    }
    let gradient = state.row_of(Slot::GRADIENT);
    let is_own: Vec<_> = paces.iter().map(|pace| *pace == Pace::ByVector).collect();
    let loops = loops::cut(step, &[gradient, gradient + 1, channels - 1], &is_own);
    let printer =
        Printer { step, places, watched: &state.watched, last_loop: &loops[loops.len() - 1], paces };

    let mut code = Code::new(INPUTS + 2 * places.len(), step.instructions.len() + 2);
    let [goal, _] = printer.goal_and_next(&code);
    code.get(FRAME).memory(Vector::LoadSplat, offset_of!(Frame, goal)).set(goal);
    code.get(FRAME).load_integer(offset_of!(Frame, steps)).set(STEP);
    code.get(FRAME).load_integer(offset_of!(Frame, steps) + 4).set(STEPS);
    code.get(FRAME).load_integer(offset_of!(Frame, block)).set(LANES);
    code.get(LANES).get(FRAME).load_integer(offset_of!(Frame, bytes)).plain(Plain::Add).set(BLOCK_END);
    code.get(FRAME).load_integer(offset_of!(Frame, carried)).get(LANES).plain(Plain::Sub).set(TO_CARRIED);
    code.repeat(STEP, 1, STEPS, |code| loops.iter().for_each(|one| printer.over_block(code, one)));
    code
}

impl Printer<'_> {
    /// The locals of the loss to reach, and of the number of the step after this.
    fn goal_and_next(&self, code: &Code) -> [usize; 2] {
        [0, 1].map(|spare| code.value(self.step.instructions.len() + spare))
    }

    /// The table's inputs that a loop reads.
    fn inputs_of(&self, one: &Loop) -> impl Iterator<Item = usize> {
        self.step.instructions.iter().zip(&one.sources).filter_map(|pair| match pair {
            (Instruction::Input(at), Source::Computed) => (*at as usize).checked_sub(self.step.outputs.len()),
            _ => None,
        })
    }

    fn over_block(&self, code: &mut Code, one: &Loop) {
        for at in self.inputs_of(one) {
            for field in [offset_of!(Place, start), offset_of!(Place, per_step)] {
                code.get(FRAME).load_integer(offset_of!(Frame, places));
                code.load_integer(at * size_of::<Place>() + field);
            }
            code.get(STEP).plain(Plain::Mul).plain(Plain::Add).integer(4).plain(Plain::Mul);
            code.get(FRAME).load_integer(offset_of!(Frame, values)).plain(Plain::Add).set(INPUTS + 2 * at);
        }
        let [_, next] = self.goal_and_next(code);
        code.get(FRAME).load_integer(offset_of!(Frame, first)).get(STEP).plain(Plain::Add).integer(2);
        code.plain(Plain::Add).plain(Plain::ToFloat).vector(Vector::Splat).set(next);
        self.statements(code, one, Pace::Shared);
        code.get(FRAME).load_integer(offset_of!(Frame, block)).set(LANES).get(FRAME).set(SEGMENT);
        code.repeat(LANES, 0, BLOCK_END, |code| self.over_segment(code, one));
    }

    fn over_segment(&self, code: &mut Code, one: &Loop) {
        let field = |offset: usize| offset_of!(Frame, segments) + offset;
        for at in self.inputs_of(one) {
            let Place { per_column, per_row, .. } = self.places[at];
            let Some(kind) = (usize::from(per_column > 0) + 2 * usize::from(per_row > 0)).checked_sub(1)
            else {
                continue;
            };
            code.get(SEGMENT).load_integer(field(offset_of!(Segment, offsets) + 4 * kind));
            code.get(INPUTS + 2 * at).plain(Plain::Add).get(LANES).plain(Plain::Sub).set(INPUTS + 2 * at + 1);
        }
        self.statements(code, one, Pace::BySegment);
        code.get(SEGMENT).load_integer(field(offset_of!(Segment, len)));
        code.get(LANES).plain(Plain::Add).set(SEGMENT_END);
        code.get(SEGMENT).integer(size_of::<Segment>()).plain(Plain::Add).set(SEGMENT);
        code.repeat(LANES, size_of::<F32x4>(), SEGMENT_END, |code| {
            self.statements(code, one, Pace::ByVector);
            self.stores(code, one);
        });
    }

    fn statements(&self, code: &mut Code, one: &Loop, pace: Pace) {
        let input = |code: &mut Code, at: usize| {
            match (at.checked_sub(self.step.outputs.len()), pace) {
                (None, _) => code.get(LANES).memory(Vector::Load, at * ROW_BYTES),
                (Some(at), Pace::Shared) => code.get(INPUTS + 2 * at).memory(Vector::LoadSplat, 0),
                (Some(at), _) => {
                    code.get(LANES).get(INPUTS + 2 * at + 1).plain(Plain::Add);
                    code.memory(if pace == Pace::ByVector { Vector::Load } else { Vector::LoadSplat }, 0)
                }
            };
        };
        for (index, source) in one.sources.iter().enumerate().filter(|(index, _)| self.paces[*index] == pace)
        {
            let value = code.value(index);
            match *source {
                Source::Unused => {}
                Source::Computed => code.statement(self.step, index, &input),
                Source::Channel(row) => _ = code.get(LANES).memory(Vector::Load, row * ROW_BYTES).set(value),
                Source::Carried(row) => {
                    code.get(LANES).get(TO_CARRIED).plain(Plain::Add);
                    code.memory(Vector::Load, row * ROW_BYTES).set(value);
                }
            }
        }
    }

    /// The watched channels that a loop checks. The last loop takes all that it has at hand, so that the one
    /// before it seldom needs to load and store the peak.
    fn watched_in(&self, one: &Loop) -> impl Iterator<Item = usize> {
        self.watched.iter().copied().filter(move |channel| {
            match self.last_loop.sources[self.step.outputs[*channel] as usize] {
                Source::Unused => one.channels.contains(channel),
                _ => std::ptr::eq(one, self.last_loop),
            }
        })
    }

    /// Also brings the peak and the settled step up to date.
    fn stores(&self, code: &mut Code, one: &Loop) {
        for (index, row) in &one.carries {
            let value = code.value(*index);
            code.get(LANES)
                .get(TO_CARRIED)
                .plain(Plain::Add)
                .get(value)
                .memory(Vector::Store, row * ROW_BYTES);
        }
        let channels = self.step.outputs.len();
        let [peak, settled] = [channels, channels + 1].map(|row| row * ROW_BYTES);
        let first = code.value(0);
        let value_of = |channel: usize| first + self.step.outputs[channel] as usize;
        for &channel in &one.channels {
            code.get(LANES).get(value_of(channel)).memory(Vector::Store, channel * ROW_BYTES);
        }
        if self.watched_in(one).next().is_some() {
            code.get(LANES).get(LANES).memory(Vector::Load, peak);
            for value in self.watched_in(one).map(value_of) {
                code.get(value).get(value).vector(Vector::AddBits).vector(Vector::MaxBits);
            }
            code.memory(Vector::Store, peak);
        }
        if one.channels.contains(&(channels - 1)) {
            let [goal, next] = self.goal_and_next(code);
            code.get(LANES).get(LANES).memory(Vector::Load, settled);
            code.get(goal).get(value_of(channels - 1)).vector(Vector::Less).get(next).vector(Vector::And);
            code.vector(Vector::Max).memory(Vector::Store, settled);
        }
    }
}
