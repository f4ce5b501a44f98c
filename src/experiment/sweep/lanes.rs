//! A patch of runs on a surface, all at once. One traced step serves every cell on either device.

use super::gpu::GpuLanes;
use super::state::State;
use super::table::{Spread, Table, Tabulator};
use super::variants::Varied;
use super::{Ground, Job, Outcome, Patch, Status, Sweep};
use crate::device::Gpu;
use crate::error::Result;
use crate::experiment::surface::RowLayout;
use crate::experiment::surface::step::{SURROUNDINGS, trace_step};
use crate::lane::Program;
use crate::scene::RunSetup;
use std::rc::Rc;

/// What steps a patch's state.
pub trait LaneBackend {
    /// Takes up an era's step, whose inputs are the state's channels and then a table's.
    fn begin_era(&mut self, step: &Program, inputs: usize);
    /// The most steps that the next table should cover.
    fn most_steps(&self) -> u32;
    /// Works on a table until `deadline`, and says how much of it is done: 1 when all is.
    fn advance(&mut self, state: &mut State, table: &Table, from: u32, deadline: f64) -> f64;
    /// A GPU to wait for before going on. With `wants_state`, until the state is back in `state`.
    fn busy(&mut self, _state: &mut State, _wants_state: bool) -> Result<Option<Gpu>> {
        Ok(None)
    }
}

pub struct Lanes {
    patch: Patch,
    ground: Rc<Ground>,
    /// The first cell's.
    setup: RunSetup,
    /// For each era, the entry of the options that each axis varies, and the step's program.
    varied: Vec<[Option<usize>; 2]>,
    programs: Vec<Program>,
    state: State,
    backend: Box<dyn LaneBackend>,
    tabulator: Tabulator,
    table: Table,
    era: usize,
    /// The step that the table starts after, and how much of the table is done.
    step: u32,
    share: f64,
}

/// A group, a later change or a schedule may overrule an axis, which then makes no difference.
fn varied_by_era(sweep: &Sweep, patch: &Patch, setup: &RunSetup) -> Result<Vec<[Option<usize>; 2]>> {
    let mut varied = vec![[None; 2]; setup.eras.len()];
    for (axis, option) in sweep.variants.varied.iter().enumerate() {
        let mut cell = [0, 1].map(|axis| patch.values[axis][0]);
        let Some(other) = patch.values[axis].iter().find(|value| **value != cell[axis]) else { continue };
        cell[axis] = *other;
        for ((ours, theirs), varied) in
            setup.eras.iter().zip(sweep.variants.setup(cell)?.eras).zip(&mut varied)
        {
            let (ours, theirs) = (&ours.plans[0], &theirs.plans[0]);
            varied[axis] = option
                .entry(ours)
                .filter(|entry| ours.given(*entry).to_bits() != theirs.given(*entry).to_bits());
        }
    }
    Ok(varied)
}

impl Lanes {
    /// None if one program cannot serve every cell, as where an axis decides the length of a loop.
    pub fn new(
        sweep: &Sweep,
        ground: Rc<Ground>,
        mut patch: Patch,
        gpu: Option<&Gpu>,
    ) -> Result<Option<Self>> {
        // A vector then lies within one row.
        let columns = &mut patch.values[0];
        columns.resize(columns.len().next_multiple_of(4), columns[0]);
        let mut setup = sweep.variants.setup([0, 1].map(|axis| patch.values[axis][0]))?;
        let varied = varied_by_era(sweep, &patch, &setup)?;
        let traced = setup.eras.iter_mut().zip(&varied).try_for_each(|(era, varied)| {
            era.plans[0].varying.extend(varied.iter().flatten());
            era.plans[0].trace()
        });
        if traced.and_then(|()| setup.lay_out("")).is_err() {
            return Ok(None);
        }
        let (layout, surface) = (RowLayout::new(&setup.layouts[0]), &ground.surface);
        let mut state = State::new(layout, patch.size(), ground.goal);
        let programs =
            setup.eras.iter().map(|era| trace_step(&era.plans[0], &layout, surface, &state.channels));
        let Some(programs) = programs.collect() else { return Ok(None) };

        let start = [0, 1].map(|coordinate| {
            let is_swept = |varied: &Varied| matches!(varied, Varied::Start(own) if *own == coordinate);
            match sweep.variants.varied.iter().position(is_swept) {
                Some(axis) => Spread::along(axis, patch.values[axis].clone()),
                None => Spread::constant(setup.start.unwrap_or(surface.start)[coordinate]),
            }
        });
        let plan = &setup.eras[0].plans[0];
        let starts = Tabulator::starts(plan, varied[0], &patch);
        for slot in layout.slots().filter(|slot| slot.lasts()) {
            let own = plan.first_value(slot).and(slot.state_index()).map(|index| &starts[index]);
            (0..layout.of(slot).len())
                .for_each(|at| state.fill(state.row_of(slot) + at, own.unwrap_or(&start[at % 2]), &patch));
        }
        state.measure_start(surface);

        let tabulator = Tabulator::new(plan.clone(), varied[0], starts);
        let backend: Box<dyn LaneBackend> = match gpu {
            Some(gpu) => Box::new(GpuLanes::new(gpu, &state)),
            #[cfg(target_arch = "wasm32")]
            None => Box::new(super::cpu::CpuLanes::default()),
            #[cfg(not(target_arch = "wasm32"))]
            None => unreachable!("only a wasm host compiles lanes for the CPU"),
        };
        let table = Table::default();
        let mut lanes = Self {
            patch,
            ground,
            setup,
            varied,
            programs,
            state,
            backend,
            tabulator,
            table,
            era: 0,
            step: 0,
            share: 1.0,
        };
        lanes.begin_era();
        Ok(Some(lanes))
    }

    fn begin_era(&mut self) {
        let coefficients = self.setup.eras[self.era].plans[0].update.coefficients.len();
        self.backend
            .begin_era(&self.programs[self.era], self.state.channels.len() + SURROUNDINGS + coefficients);
    }

    fn next_table(&mut self, last: u32) {
        let era = self.setup.era_after(self.step);
        if std::mem::replace(&mut self.era, era) != era {
            let (plan, state) =
                (self.setup.eras[era].plans[0].clone(), std::mem::take(&mut self.tabulator.state));
            self.tabulator = Tabulator::new(plan, self.varied[era], state);
            self.begin_era();
        }
        let end = self.setup.end_of(era).min(last);
        let most = self.backend.most_steps().min(end - self.step);
        self.tabulator.tabulate(&self.patch, &self.ground.surface, self.step, most, &mut self.table);
    }

    fn outcomes(&self, steps: u32) -> Vec<Outcome> {
        let [columns, rows] = self.patch.places.each_ref().map(Vec::len);
        let mut outcomes = Vec::with_capacity(columns * rows);
        self.state.for_each_ending(columns, |ending| outcomes.push(self.ground.judge(ending, steps)));
        outcomes
    }
}

impl Job for Lanes {
    fn work(&mut self, sweep: &Sweep, deadline: f64) -> Result<Status> {
        if self.share == 1.0 {
            self.step += std::mem::take(&mut self.table.steps);
        }
        if let Some(gpu) = self.backend.busy(&mut self.state, self.step == sweep.steps)? {
            return Ok(Status::Waiting(gpu));
        }
        if self.step == sweep.steps {
            return Ok(Status::Done(self.outcomes(sweep.steps)));
        }
        if self.share == 1.0 {
            self.next_table(sweep.steps);
        }
        self.share = self.backend.advance(&mut self.state, &self.table, self.step, deadline);
        Ok(Status::Going)
    }

    fn share_done(&self, steps: u32) -> f64 {
        (f64::from(self.step) + self.share * f64::from(self.table.steps)) / f64::from(steps.max(1))
    }
}
