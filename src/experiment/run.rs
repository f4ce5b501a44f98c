//! One optimizer's walk over a surface: stepping, stopping and going back.

use super::cpu_walk::{CpuWalk, Meter};
use super::divergence::{self, Divergence};
#[cfg(feature = "full")]
use super::emulated_walk::EmulatedWalk;
use super::gpu_walk::{self, Flight};
use super::history::{History, Span};
use super::snapshot::{Channel, KEPT_SLOTS, Row, Snapshot};
use crate::device::gpu::Pipeline;
use crate::device::{Placement, Slot};
use crate::error::Result;
use crate::optim::{Plan, Progress};
use crate::problem::Surface;
use crate::scene::RunSetup;
use std::rc::Rc;

enum Walk {
    Cpu(Box<CpuWalk>),
    /// The shader of the era last walked, and any steps under way.
    Gpu(Option<(usize, Pipeline)>, Option<Flight>),
    #[cfg(feature = "full")]
    Emulated(Box<EmulatedWalk>),
}

impl Walk {
    fn new(plan: &Plan, uses: [bool; Slot::COUNT], surface: &Surface, placement: &Placement) -> Self {
        match placement.gpu() {
            #[cfg(feature = "full")]
            _ if plan.precision.is_emulated() => Self::Emulated(Box::new(EmulatedWalk::new(placement, uses))),
            None => Self::Cpu(Box::new(CpuWalk::new(plan, uses, surface, placement.dtype()))),
            Some(_) => Self::Gpu(None, None),
        }
    }
}

pub struct Run {
    pub setup: RunSetup,
    pub placement: Placement,
    /// The slots that any era uses.
    pub uses: [bool; Slot::COUNT],
    /// The last good state, up to the experiment's step.
    pub(super) now: Snapshot,
    /// The step before `now`.
    pub(super) before: Option<Snapshot>,
    /// `now` and `before` at the experiment's step, while the run is on its way to another.
    departure: (Snapshot, Option<Snapshot>),
    pub(super) surface: Rc<Surface>,
    /// Stays known after seeking back to before it.
    divergence: Option<Divergence>,
    history: History,
    walk: Walk,
    meter: Meter,
    coefficients: Vec<f64>,
}

impl Run {
    pub(super) fn new(setup: RunSetup, surface: Rc<Surface>, placement: Placement) -> Self {
        let mut uses = setup.uses(0);
        uses[Slot::RATE.0] = true;
        let (plan, dtype) = (&setup.eras[0].plans[0], placement.dtype());
        let mut row = Row([0.0; Channel::COUNT]);
        for slot in (0..KEPT_SLOTS).filter(|slot| uses[*slot]).map(Slot) {
            let values =
                plan.first_value(slot).map_or(setup.start.unwrap_or(surface.start), |value| [value; 2]);
            row.pair_mut(slot).copy_from_slice(&values.map(|value| plan.dtype.round(value)));
        }
        // No update has been made, so there is no rate yet.
        row.pair_mut(Slot::RATE).fill(f64::NAN);
        row.0[Channel::LR.0] = f64::NAN;
        let mut meter = Meter::new(dtype);
        meter.measure(&surface, 0, uses[Slot::EMA.0], &mut row);
        let now = Snapshot { step: 0, row, progress: plan.first_progress() };
        let walk = Walk::new(plan, uses, &surface, &placement);
        let (divergence, history) = (divergence::detect(0, None, &row, plan, &surface), History::new(&now));
        Self {
            setup,
            placement,
            uses,
            now,
            before: None,
            departure: (now, None),
            surface,
            divergence,
            history,
            walk,
            meter,
            coefficients: Vec::new(),
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.setup.eras[0].plans[0]
    }

    /// The furthest step that is quick to return to.
    pub(super) fn reached(&self) -> u32 {
        self.history.checkpoint(u32::MAX).step
    }

    /// How it had diverged by `step`, if it had.
    pub fn divergence_by(&self, step: u32) -> Option<Divergence> {
        self.divergence.filter(|divergence| divergence.step <= step)
    }

    pub fn spans(&self, channel: Channel) -> Vec<Span> {
        self.history.spans(channel, &self.now)
    }

    /// A row holds the gradient for the next update. This lines it up with the update that used it.
    pub fn used_gradients(&self, axis: usize) -> Vec<Span> {
        let channel = Channel::of(Slot::GRADIENT, axis);
        let Some(before) = &self.before else { return Vec::new() };
        let mut spans = self.spans(channel);
        spans.pop();
        if spans.last().is_some_and(|last| last.step < before.step.into()) {
            spans.push(Span::point(before.step.into(), before.row.get(channel)));
        }
        spans.iter().map(|span| Span { step: span.step + 1.0, ..*span }).collect()
    }

    /// By loss scaling, up to the current step.
    #[cfg(feature = "full")]
    pub fn skipped_steps(&self) -> impl Iterator<Item = f64> {
        let walk = if let Walk::Emulated(walk) = &self.walk { Some(walk) } else { None };
        walk.into_iter().flat_map(|walk| walk.skipped_by(self.now.step))
    }

    pub fn path(&self, averaged: bool) -> Vec<f32> {
        self.history.path(averaged, &self.now)
    }

    /// The largest eigenvalue of the Hessian, at each point that history keeps.
    pub fn sharpness(&self) -> Vec<Span> {
        let (hessian, mut registers) = (self.surface.hessian(), Vec::new());
        let span = |Snapshot { step, row, .. }: &Snapshot| {
            let value = Surface::sharpness(self.surface.evaluate(
                hessian,
                row.pair(Slot::PARAMETER),
                *step,
                &mut registers,
            ));
            Span::point((*step).into(), value)
        };
        self.history.samples(&self.now).map(span).collect()
    }

    fn goal(&self, target: u32) -> u32 {
        self.divergence_by(target).map_or(target, |divergence| divergence.step.saturating_sub(1))
    }

    /// Says whether it has arrived. If not, it gets no further until the GPU has settled.
    pub(super) fn work(&mut self, target: u32) -> Result<bool> {
        if matches!(&self.walk, Walk::Gpu(_, Some(flight)) if !flight.is_settled()) {
            return Ok(false);
        }
        self.land()?;
        let goal = self.goal(target);
        // From at least one step back, so that `before` is known on arrival.
        let checkpoint = self.history.checkpoint(goal.saturating_sub(1));
        if self.now.step > goal || self.now.step < checkpoint.step {
            (self.now, self.before) = (checkpoint, None);
            self.history.record(&checkpoint);
        }
        while self.now.step < self.goal(target) {
            let era = self.setup.era_after(self.now.step);
            let era_end = self.setup.eras.get(era + 1).map_or(goal, |next| next.after.min(goal));
            let plan = &mut self.setup.eras[era].plans[0];
            match (&mut self.walk, self.placement.gpu()) {
                (Walk::Gpu(shader, flight), Some(gpu)) => {
                    shader.take_if(|(compiled_for, _)| *compiled_for != era);
                    let (_, pipeline) = shader
                        .get_or_insert_with(|| (era, gpu_walk::compile(gpu, plan, self.uses, &self.surface)));
                    let steps = (era_end - self.now.step).min(gpu_walk::MOST_STEPS);
                    *flight = Some(Flight::launch(gpu, pipeline, plan, &self.surface, &self.now, steps));
                    return Ok(false);
                }
                (Walk::Cpu(walk), _) => {
                    let Snapshot { step, mut row, mut progress } = self.now;
                    self.coefficients.clear();
                    plan.coefficients(f64::from(step + 1), &mut progress, &mut self.coefficients);
                    walk.update(plan, &self.coefficients, &self.surface, step + 1, &mut row);
                    self.meter.measure(&self.surface, step + 1, self.uses[Slot::EMA.0], &mut row);
                    row.0[Channel::LR.0] = plan.options.number("lr");
                    self.accept(row, progress);
                }
                #[cfg(feature = "full")]
                (Walk::Emulated(walk), _) => {
                    let Some((mut row, progress)) = walk.step((era, plan), &self.surface, &self.now)? else {
                        return Ok(false);
                    };
                    self.meter.measure(&self.surface, self.now.step + 1, self.uses[Slot::EMA.0], &mut row);
                    self.accept(row, progress);
                }
                (Walk::Gpu(..), None) => unreachable!("the walk was chosen by the placement"),
            }
        }
        Ok(true)
    }

    /// Call once every run has arrived.
    pub(super) fn stay(&mut self) {
        self.departure = (self.now, self.before);
    }

    /// Call if some run cannot arrive, so that all still show the same step.
    pub(super) fn turn_back(&mut self) {
        (self.now, self.before) = self.departure;
        if let Walk::Gpu(_, flight) = &mut self.walk {
            *flight = None;
        }
    }

    /// Gives the step that the CPU takes over at, if the run's device has been lost.
    pub(super) fn leave_lost_device(&mut self) -> Option<u32> {
        self.placement = self.placement.stand_in()?;
        match &mut self.walk {
            #[cfg(feature = "full")]
            Walk::Emulated(walk) => walk.move_to(&self.placement),
            _ => self.walk = Walk::new(self.plan(), self.uses, &self.surface, &self.placement),
        }
        Some(self.now.step)
    }

    /// Takes in the steps that the GPU has finished.
    fn land(&mut self) -> Result<()> {
        let Walk::Gpu(_, flight) = &mut self.walk else { return Ok(()) };
        let assumed = self.now.progress.plateau.scale;
        for (row, scalars) in flight.take().map_or(Ok(Vec::new()), Flight::land)? {
            self.accept(row, Progress { scalars, ..self.now.progress });
            // The later steps were run at a rate that a plateau has just cut.
            if self.now.progress.plateau.scale != assumed {
                break;
            }
        }
        Ok(())
    }

    /// Makes `row` the next step, unless it has diverged.
    fn accept(&mut self, row: Row, progress: Progress) {
        let plan = &self.setup.eras[self.setup.era_after(self.now.step)].plans[0];
        let mut next = Snapshot { step: self.now.step + 1, row, progress };
        if let Some(divergence) =
            divergence::detect(next.step, Some(&self.now.row), &row, plan, &self.surface)
        {
            self.divergence = Some(divergence);
            return;
        }
        plan.observe(row.get(Channel::LOSS), &mut next.progress);
        self.history.record(&next);
        self.before = Some(std::mem::replace(&mut self.now, next));
    }
}
