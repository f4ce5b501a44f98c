//! The numbers that each step of each cell needs, worked out in f64 as a lone run's are.
//!
//! A `pow` for every cell would cost more than its whole step. So each value is computed only over
//! what it depends on: a bias correction once for each β, and a rate once for each column.

use super::Patch;
use crate::experiment::surface::step::{SURROUNDINGS, surroundings};
use crate::lane::{Instruction, Op, Program};
use crate::optim::{Plan, Progress, Scalar};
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

    pub fn constant(value: f64) -> Self {
        Self { reach: 0, values: vec![value] }
    }

    /// With a value for each place along an axis.
    pub fn along(axis: usize, values: Vec<f64>) -> Self {
        Self { reach: AXES[axis], values }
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

/// Makes the tables of one era, by running the update's host program on spreads.
pub struct Tabulator {
    /// The first cell's. It gives whatever all cells share.
    plan: Plan,
    /// The entry of the options that each axis varies.
    varied: [Option<usize>; 2],
    /// By the index of the rule's state, where the host keeps that.
    pub state: Vec<Spread>,
    /// One for each of the program's instructions.
    spreads: Vec<Spread>,
    begun: bool,
}

impl Tabulator {
    pub fn new(plan: Plan, varied: [Option<usize>; 2], state: Vec<Spread>) -> Self {
        let update = plan.update.clone();
        let mut tabulator = Self { plan, varied, state, spreads: Vec::new(), begun: false };
        let mut reaches: Vec<_> = tabulator.state.iter().map(|spread| spread.reach | STEP).collect();
        // Each state may come to depend on what another does, a step later.
        for _ in 0..=update.host_state.len() {
            tabulator.find_reaches(&update.host, &reaches);
            for ((index, _), output) in
                update.host_state.iter().zip(&update.host.outputs[update.coefficients.len()..])
            {
                reaches[*index] |= tabulator.spreads[*output as usize].reach;
            }
        }
        tabulator
    }

    /// The first value of each of the rule's states.
    pub fn starts(plan: &Plan, varied: [Option<usize>; 2], patch: &Patch) -> Vec<Spread> {
        let (mut first, program) = (
            Self::new(plan.clone(), varied, vec![Spread::default(); plan.rule().states.len()]),
            &plan.update.starts,
        );
        first.find_reaches(program, &[]);
        first.evaluate(program, patch, 1.0);
        program.outputs.iter().map(|output| first.spreads[*output as usize].clone()).collect()
    }

    fn axis_of(&self, scalar: usize) -> Option<usize> {
        self.varied.iter().position(|entry| entry.map(Scalar::option) == Some(Scalar(scalar)))
    }

    fn state_index(&self, scalar: usize) -> Option<usize> {
        scalar.checked_sub(Scalar::state(0).0).filter(|index| *index < self.state.len())
    }

    fn find_reaches(&mut self, program: &Program, of_state: &[Reach]) {
        self.spreads.clear();
        for instruction in &program.instructions {
            let reach = match *instruction {
                Instruction::Constant(_) => 0,
                Instruction::Input(scalar) => {
                    let scalar = Scalar(scalar as usize);
                    let moves = scalar == Scalar::T
                        || self.plan.moving_entries().any(|entry| Scalar::option(entry) == scalar);
                    self.state_index(scalar.0).map_or(0, |index| of_state[index])
                        | self.axis_of(scalar.0).map_or(0, |axis| AXES[axis])
                        | if moves { STEP } else { 0 }
                }
                Instruction::Apply(_, operands) => {
                    operands.iter().fold(0, |all, at| all | self.spreads[*at as usize].reach)
                }
            };
            self.spreads.push(Spread { reach, values: Vec::new() });
        }
    }

    /// Moves every spread on to update `count`.
    fn evaluate(&mut self, program: &Program, patch: &Patch, count: f64) {
        self.plan.follow_schedule(count, &Progress::default());
        let (shared, mut spreads) =
            (self.plan.scalars(count, &Progress::default()), std::mem::take(&mut self.spreads));
        for (index, instruction) in program.instructions.iter().enumerate() {
            let (earlier, [spread, ..]) = spreads.split_at_mut(index) else { continue };
            match *instruction {
                _ if self.begun && spread.reach & STEP == 0 => {}
                Instruction::Constant(value) => spread.fill(patch, |_| value),
                Instruction::Input(scalar) => {
                    match (self.state_index(scalar as usize), self.axis_of(scalar as usize)) {
                        (Some(index), _) => spread.fill(patch, self.state[index].reader(patch)),
                        (_, Some(axis)) => {
                            let (plan, entry) = (&mut self.plan, scalar as usize - Scalar::option(0).0);
                            spread.fill(patch, |cell| {
                                plan.vary(entry, patch.values[axis][cell[axis]], count);
                                plan.as_held(plan.options.entries[entry])
                            });
                        }
                        _ => spread.fill(patch, |_| shared[scalar as usize]),
                    }
                }
                Instruction::Apply(op, operands) => {
                    spread.apply(op, operands.map(|at| &earlier[at as usize]), patch)
                }
            }
        }
        (self.spreads, self.begun) = (spreads, true);
    }

    /// Of one of the host program's outputs.
    fn output(&self, at: usize) -> &Spread {
        &self.spreads[self.plan.update.host.outputs[at] as usize]
    }

    /// Fills `table` for at most `most` updates that follow step `from`.
    pub fn tabulate(&mut self, patch: &Patch, surface: &Surface, from: u32, most: u32, table: &mut Table) {
        let [columns, rows] = patch.size();
        let update = self.plan.update.clone();
        let coefficients = (0..update.coefficients.len()).map(|at| self.output(at).reach);
        let reaches: Vec<_> = [STEP; SURROUNDINGS].into_iter().chain(coefficients).collect();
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

        for step in 0..table.steps {
            let count = from + step + 1;
            let shared = surroundings(surface, count);
            self.evaluate(&update.host, patch, count.into());
            for (at, (index, _)) in update.host_state.iter().enumerate() {
                let after = &self.spreads[update.host.outputs[update.coefficients.len() + at] as usize];
                self.state[*index].reach = after.reach;
                self.state[*index].values.clone_from(&after.values);
            }
            for (input, place) in
                table.places.iter().enumerate().filter(|(_, it)| step == 0 || it.per_step > 0)
            {
                let values =
                    shared.get(input..=input).unwrap_or_else(|| &self.output(input - SURROUNDINGS).values);
                let places = &mut table.values[(place.start + step * place.per_step) as usize..];
                places.iter_mut().zip(values).for_each(|(to, value)| *to = *value as f32);
            }
        }
    }
}
