//! The numbers that each step of each cell needs, worked out in f64 as a lone run's are.
//!
//! A `pow` for every cell would cost more than its whole step. So each value is computed only over
//! what it depends on: a bias correction once for each β, and a rate once for each column.

use super::Patch;
use crate::experiment::gpu_walk::COEFFICIENTS;
use crate::lane::{Instruction, Op, Program};
use crate::optim::{Entry, Plan, Progress};
use crate::problem::Surface;

/// What a value depends on: the column, the row, the step.
type Reach = u8;
const AXES: [Reach; 2] = [1, 2];
const CELL: Reach = 3;
const STEP: Reach = 4;
/// The most values in a table that covers more than one step.
const MOST_VALUES: usize = 1 << 21;

/// One number for each cell, without the repeats.
#[derive(Clone, Default)]
pub struct Spread {
    reach: Reach,
    values: Vec<f64>,
}

impl Spread {
    fn strides(reach: Reach, columns: usize) -> [usize; 2] {
        let across = usize::from(reach & AXES[0] != 0);
        [across, usize::from(reach & AXES[1] != 0) * columns.pow(across as u32)]
    }

    pub fn new(reach: Reach, patch: &Patch, value: impl FnMut([usize; 2]) -> f64) -> Self {
        let mut spread = Self { reach, values: Vec::new() };
        spread.fill(patch, value);
        spread
    }

    #[inline(always)]
    fn fill(&mut self, patch: &Patch, mut value: impl FnMut([usize; 2]) -> f64) {
        let [columns, rows] =
            [0, 1].map(|axis| if self.reach & AXES[axis] == 0 { 1 } else { patch.size()[axis] });
        self.values.clear();
        for row in 0..rows {
            self.values.extend((0..columns).map(|column| value([column, row])));
        }
    }

    fn apply(&mut self, op: Op, operands: [&Self; 3], patch: &Patch) {
        let lies_alike = |operand: &&Self| [0, self.reach & CELL].contains(&(operand.reach & CELL));
        if !operands.iter().all(lies_alike) {
            let [a, b, c] = operands.map(|operand| operand.reader(patch));
            return self.fill(patch, |cell| op.evaluate(a(cell), b(cell), c(cell)));
        }
        // The usual case needs no cell's place.
        let [a, b, c] =
            operands.map(|operand| move |at: usize| operand.values[at.min(operand.values.len() - 1)]);
        self.values.resize(operands.iter().fold(1, |len, operand| operand.values.len().max(len)), 0.0);
        let places = self.values.iter_mut().enumerate();
        match op {
            Op::Sub => places.for_each(|(at, value)| *value = a(at) - b(at)),
            Op::Div => places.for_each(|(at, value)| *value = a(at) / b(at)),
            _ => places.for_each(|(at, value)| *value = op.evaluate(a(at), b(at), c(at))),
        }
    }

    /// `by_axis` has its value at every place along each axis, while the other is at its first.
    /// It depends on at most one.
    pub fn along_one(patch: &Patch, by_axis: [Vec<f64>; 2]) -> Self {
        match by_axis.iter().position(|values| values.iter().any(|value| *value != values[0])) {
            Some(axis) => Self::new(AXES[axis], patch, |cell| by_axis[axis][cell[axis]]),
            None => Self::new(0, patch, |_| by_axis[0][0]),
        }
    }

    /// The value, if all cells have the same.
    pub fn shared(&self) -> Option<f64> {
        (self.reach & CELL == 0).then(|| self.values[0])
    }

    #[inline(always)]
    pub fn reader(&self, patch: &Patch) -> impl Fn([usize; 2]) -> f64 {
        let [across, down] = Self::strides(self.reach, patch.size()[0]);
        move |[column, row]| self.values[column * across + row * down]
    }
}

/// Where one input's values lie in a table.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Place {
    pub start: u32,
    pub per_step: u32,
    pub per_column: u32,
    pub per_row: u32,
}

/// The inputs of a traced step, for some consecutive steps.
#[derive(Default)]
pub struct Table {
    pub steps: u32,
    pub places: Vec<Place>,
    pub values: Vec<f32>,
}

/// Makes the tables of one era.
pub struct Tabulator {
    /// The first cell's. It gives whatever all cells share.
    plan: Plan,
    progress: Progress,
    pub scalars: [Spread; 2],
    /// Each entry that the program reads, with the axis that varies it, if one does.
    entries: Vec<(Entry, Option<usize>)>,
    program: Program,
    /// One for each instruction.
    spreads: Vec<Spread>,
    begun: bool,
}

impl Tabulator {
    /// `varied` is the entry that each axis varies in this era.
    pub fn new(plan: Plan, varied: [Option<Entry>; 2], progress: Progress, scalars: [Spread; 2]) -> Self {
        let scheduled = plan.scheduled_entries();
        let mut entries: Vec<_> = (0..2).filter_map(|axis| Some((varied[axis]?, Some(axis)))).collect();
        entries.extend(scheduled.iter().filter(|it| !varied.contains(&Some(**it))).map(|it| (*it, None)));
        let program = plan.coefficient_program(&entries.iter().map(|(entry, _)| *entry).collect::<Vec<_>>());
        let mut inputs = vec![scalars[0].reach | STEP, scalars[1].reach | STEP, STEP];
        inputs.extend(entries.iter().map(|(entry, axis)| {
            axis.map_or(0, |axis| AXES[axis]) | if scheduled.contains(entry) { STEP } else { 0 }
        }));
        let mut spreads = vec![Spread::default(); program.instructions.len()];
        // Each scalar may come to depend on what the other does, a step later.
        for _ in 0..3 {
            for (index, instruction) in program.instructions.iter().enumerate() {
                spreads[index].reach = match *instruction {
                    Instruction::Constant(_) => 0,
                    Instruction::Input(input) => inputs[input as usize],
                    Instruction::Apply(_, operands) => {
                        operands.iter().fold(0, |all, at| all | spreads[*at as usize].reach)
                    }
                };
            }
            (0..2).for_each(|scalar| inputs[scalar] |= spreads[program.outputs[scalar] as usize].reach);
        }
        Self { plan, progress, scalars, entries, program, spreads, begun: false }
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Moves every spread on to update `count`.
    fn evaluate(&mut self, patch: &Patch, count: f64) {
        for (index, instruction) in self.program.instructions.iter().enumerate() {
            let (earlier, [spread, ..]) = self.spreads.split_at_mut(index) else { continue };
            match *instruction {
                _ if self.begun && spread.reach & STEP == 0 => {}
                Instruction::Constant(value) => spread.fill(patch, |_| value),
                Instruction::Input(scalar @ ..2) => {
                    spread.fill(patch, self.scalars[scalar as usize].reader(patch))
                }
                Instruction::Input(2) => spread.fill(patch, |_| count),
                Instruction::Input(input) => match self.entries[input as usize - 3] {
                    (entry, None) => spread.fill(patch, |_| self.plan.seen(entry)),
                    (entry, Some(axis)) => {
                        spread.fill(patch, |cell| {
                            self.plan.vary(entry, patch.values[axis][cell[axis]], count);
                            self.plan.seen(entry)
                        });
                        self.plan.vary(entry, patch.values[axis][0], count);
                    }
                },
                Instruction::Apply(op, operands) => {
                    spread.apply(op, operands.map(|at| &earlier[at as usize]), patch)
                }
            }
        }
        for (scalar, output) in self.scalars.iter_mut().zip(&self.program.outputs) {
            let spread = &self.spreads[*output as usize];
            scalar.reach = spread.reach;
            scalar.values.clone_from(&spread.values);
        }
        self.begun = true;
    }

    /// The spread of a table's input, unless all cells share its value.
    fn spread_of(&self, input: usize) -> Option<&Spread> {
        let output = self.program.outputs[2 + input.checked_sub(COEFFICIENTS)?];
        Some(&self.spreads[output as usize]).filter(|spread| spread.reach & CELL != 0)
    }

    /// Fills `table` for at most `most` updates that follow step `from`.
    pub fn tabulate(&mut self, patch: &Patch, surface: &Surface, from: u32, most: u32, table: &mut Table) {
        let [columns, rows] = patch.size();
        let reaches: Vec<_> = (0..COEFFICIENTS + self.plan.coefficient_count())
            .map(|input| self.spread_of(input).map_or(STEP, |spread| spread.reach))
            .collect();
        let size = |reach: Reach| [1, columns, rows, columns * rows][usize::from(reach & CELL)];
        let each_step: usize =
            reaches.iter().filter(|reach| **reach & STEP != 0).map(|reach| size(*reach)).sum();
        table.steps = most.min((MOST_VALUES / each_step).max(1) as u32);
        table.places.clear();
        let mut start = 0;
        for reach in reaches {
            let [per_column, per_row] = Spread::strides(reach, columns).map(|stride| stride as u32);
            let per_step = if reach & STEP == 0 { 0 } else { size(reach) as u32 };
            table.places.push(Place { start, per_step, per_column, per_row });
            start += size(reach) as u32 + per_step * (table.steps - 1);
        }
        table.values.resize(start as usize, 0.0);

        let mut shared = Vec::new();
        for step in 0..table.steps {
            let count = from + step + 1;
            shared.clear();
            crate::experiment::gpu_walk::push_surroundings(surface, count, &mut shared);
            self.plan.coefficients(count.into(), &mut self.progress, &mut shared);
            self.evaluate(patch, count.into());
            for (input, place) in
                table.places.iter().enumerate().filter(|(_, it)| step == 0 || it.per_step > 0)
            {
                let values = self.spread_of(input).map_or(&shared[input..=input], |spread| &spread.values);
                let places = &mut table.values[(place.start + step * place.per_step) as usize..];
                places.iter_mut().zip(values).for_each(|(to, value)| *to = *value as f32);
            }
        }
    }
}
