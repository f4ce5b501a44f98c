//! A patch of runs on a surface, all at once. One traced step serves every cell on either device.

use super::gpu::GpuLanes;
use super::state::State;
use super::table::{Spread, Table, Tabulator};
use super::variants::Varied;
use super::{Ground, Job, Outcome, Patch, Status, Sweep};
use crate::device::{Gpu, Slot};
use crate::error::Result;
use crate::experiment::gpu_walk::{COEFFICIENTS, WIDTH, trace_step};
use crate::experiment::snapshot::{Channel, KEPT_SLOTS};
use crate::lane::{Program, Sym, trace};
use crate::optim::{Entry, Plan};
use crate::scene::RunSetup;
use std::rc::Rc;

/// What steps a patch's state.
pub trait Stepper {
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
    /// For each era, the entry that each axis varies.
    varied: Vec<[Option<Entry>; 2]>,
    state: State,
    stepper: Box<dyn Stepper>,
    tabulator: Tabulator,
    table: Table,
    era: usize,
    /// The step that the table starts after, and how much of the table is done.
    step: u32,
    share: f64,
}

/// A group, a later change or a schedule may overrule an axis, which then makes no difference.
fn varied_by_era(sweep: &Sweep, patch: &Patch, setup: &RunSetup) -> Result<Vec<[Option<Entry>; 2]>> {
    let mut varied = vec![[None; 2]; setup.eras.len()];
    for (axis, entry) in
        sweep.variants.varied.iter().enumerate().filter_map(|(axis, it)| Some((axis, it.entry()?)))
    {
        let mut cell = [0, 1].map(|axis| patch.values[axis][0]);
        let Some(other) = patch.values[axis].iter().find(|value| **value != cell[axis]) else { continue };
        cell[axis] = *other;
        for ((ours, theirs), varied) in
            setup.eras.iter().zip(sweep.variants.setup(cell)?.eras).zip(&mut varied)
        {
            varied[axis] = (ours.plans[0].given(entry) != theirs.plans[0].given(entry)).then_some(entry);
        }
    }
    Ok(varied)
}

/// Something that a run starts with, which may be one of its options.
fn first_spread(
    patch: &Patch,
    plan: &Plan,
    varied: [Option<Entry>; 2],
    read: &dyn Fn(&Plan) -> f64,
) -> Spread {
    let along = |axis: usize| {
        let Some(entry) = varied[axis] else { return vec![read(plan)] };
        let mut plan = plan.clone();
        let at = |value: &f64| {
            plan.vary(entry, *value, 1.0);
            read(&plan)
        };
        patch.values[axis].iter().map(at).collect()
    };
    Spread::along_one(patch, [0, 1].map(along))
}

impl Lanes {
    pub fn new(sweep: &Sweep, ground: Rc<Ground>, mut patch: Patch, gpu: Option<&Gpu>) -> Result<Self> {
        // A vector then lies within one row.
        let columns = &mut patch.values[0];
        columns.resize(columns.len().next_multiple_of(4), columns[0]);
        let setup = sweep.variants.setup([0, 1].map(|axis| patch.values[axis][0]))?;
        let varied = varied_by_era(sweep, &patch, &setup)?;
        let (plan, uses) = (&setup.eras[0].plans[0], setup.uses(0));

        let start = [0, 1].map(|coordinate| {
            let mut by_axis = [0, 1].map(|_| vec![setup.start.unwrap_or(ground.surface.start)[coordinate]]);
            for (axis, varied) in sweep.variants.varied.iter().enumerate() {
                if matches!(varied, Varied::Start(own) if *own == coordinate) {
                    by_axis[axis].clone_from(&patch.values[axis]);
                }
            }
            Spread::along_one(&patch, by_axis)
        });
        let slots = (0..KEPT_SLOTS).filter(|slot| uses[*slot]).map(Slot);
        let channels = slots.clone().flat_map(|slot| [0, 1].map(|axis| Channel::of(slot, axis)));
        let mut state = State::new(channels.chain([Channel::LOSS]).collect(), patch.size(), ground.goal);
        for slot in slots.filter(|slot| *slot != Slot::GRADIENT) {
            let read = |plan: &Plan| plan.first_value(slot).unwrap_or(0.0);
            let own = plan.first_value(slot).map(|_| first_spread(&patch, plan, varied[0], &read));
            for (axis, start) in start.iter().enumerate() {
                state.fill(Channel::of(slot, axis), own.as_ref().unwrap_or(start), &patch);
            }
        }
        state.measure_start(&ground.surface);

        let scalars =
            [0, 1].map(|at| first_spread(&patch, plan, varied[0], &|plan| plan.first_progress().scalars[at]));
        let tabulator = Tabulator::new(plan.clone(), varied[0], plan.first_progress(), scalars);
        let stepper: Box<dyn Stepper> = match gpu {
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
            state,
            stepper,
            tabulator,
            table,
            era: 0,
            step: 0,
            share: 1.0,
        };
        lanes.compile();
        Ok(lanes)
    }

    /// A lone run's traced step, cut down to the channels that a sweep keeps.
    fn compile(&mut self) {
        let (plan, channels) = (&self.setup.eras[self.era].plans[0], &self.state.channels);
        let whole = trace_step(plan, self.setup.uses(0), &self.ground.surface);
        let inputs = channels.len() + COEFFICIENTS + plan.coefficient_count();
        let (nodes, outputs) = trace(|| {
            let row = (0..WIDTH).map(|at| channels.iter().position(|channel| channel.0 == at).unwrap_or(0));
            let row = whole.replay(&row.chain(channels.len()..inputs).map(Sym::input).collect::<Vec<_>>());
            channels.iter().map(|channel| row[channel.0]).collect::<Vec<_>>()
        });
        self.stepper.begin_era(&Program::new(&nodes, &outputs), inputs);
    }

    fn next_table(&mut self, last: u32) {
        let era = self.setup.era_after(self.step);
        if std::mem::replace(&mut self.era, era) != era {
            let (plan, scalars) = (self.setup.eras[era].plans[0].clone(), self.tabulator.scalars.clone());
            self.tabulator = Tabulator::new(plan, self.varied[era], self.tabulator.progress(), scalars);
            self.compile();
        }
        let end = self.setup.eras.get(era + 1).map_or(last, |next| next.after.min(last));
        let most = self.stepper.most_steps().min(end - self.step);
        self.tabulator.tabulate(&self.patch, &self.ground.surface, self.step, most, &mut self.table);
    }

    fn outcomes(&self, steps: u32) -> Vec<Outcome> {
        let [columns, rows] = self.patch.places.each_ref().map(Vec::len);
        let mut outcomes = Vec::with_capacity(columns * rows);
        let ending = self.state.endings();
        for row in 0..rows {
            for column in 0..columns {
                outcomes.push(self.ground.judge(ending([column, row]), steps));
            }
        }
        outcomes
    }
}

impl Job for Lanes {
    fn work(&mut self, sweep: &Sweep, deadline: f64) -> Result<Status> {
        if self.share == 1.0 {
            self.step += std::mem::take(&mut self.table.steps);
        }
        if let Some(gpu) = self.stepper.busy(&mut self.state, self.step == sweep.steps)? {
            return Ok(Status::Waiting(gpu));
        }
        if self.step == sweep.steps {
            return Ok(Status::Done(self.outcomes(sweep.steps)));
        }
        if self.share == 1.0 {
            self.next_table(sweep.steps);
        }
        self.share = self.stepper.advance(&mut self.state, &self.table, self.step, deadline);
        Ok(Status::Going)
    }

    fn share_done(&self, steps: u32) -> f64 {
        (f64::from(self.step) + self.share * f64::from(self.table.steps)) / f64::from(steps.max(1))
    }
}
