//! One optimizer's walk over a surface.

mod explain;
mod kernel_walk;
mod row;
mod shader_walk;
pub(super) mod step;
mod views;
mod walk;

pub(super) use row::{RowLayout, Snapshot};

use super::divergence::{Divergence, Divisor, Symptom};
use super::history::{EXACT_BUCKETS, History, MOST_BUCKETS};
use super::{Channel, Stepper};
use crate::device::Placement;
use crate::error::Result;
use crate::optim::{Plan, Progress, Slot};
use crate::problem::Surface;
use crate::scene::RunSetup;
use std::rc::Rc;
use walk::Walk;

pub struct SurfaceRun {
    pub setup: RunSetup,
    pub placement: Placement,
    pub history: History,
    /// At the first step of each of the history's buckets, which makes that a checkpoint.
    progress: Vec<Progress>,
    surface: Rc<Surface>,
    pub(super) rows: RowLayout,
    /// The last good state, up to the experiment's step. These three are boxed, as each step swaps them.
    pub(super) now: Box<Snapshot>,
    /// The step before `now`, if its number says so.
    before: Box<Snapshot>,
    /// Room for the step after `now`.
    next: Box<Snapshot>,
    /// `now` and `before` at the experiment's step, while the run is on its way to another.
    departure: [Box<Snapshot>; 2],
    divergence: Option<Divergence>,
    /// With the era that it is for.
    walk: Option<(usize, Box<dyn Walk>)>,
}

impl SurfaceRun {
    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    /// What its history comes to at the limit on steps.
    pub(super) fn most_bytes(setup: &RunSetup) -> f64 {
        let row = RowLayout::new(&setup.layouts[0]).width() * (size_of::<f64>() + size_of::<[f32; 2]>());
        (MOST_BUCKETS * (row + size_of::<Progress>())) as f64
    }

    pub(super) fn new(setup: RunSetup, placement: Placement) -> Self {
        let surface = setup.surface().clone();
        let (plan, rows) = (&setup.eras[0].plans[0], RowLayout::new(&setup.layouts[0]));
        let mut now =
            Box::new(Snapshot { step: 0, row: vec![0.0; rows.width()], progress: plan.first_progress() });
        for slot in rows.slots() {
            let (first, start) = (plan.first_value(slot), setup.start.unwrap_or(surface.start));
            for (at, value) in now.row[rows.of(slot)].iter_mut().enumerate() {
                *value = plan.dtype.round(first.unwrap_or_else(|| start[at]));
            }
        }
        // No update has been made, so there is no rate yet.
        now.row[rows.of(Slot::RATE)].fill(f64::NAN);
        now.row[Channel::LR.0] = f64::NAN;
        walk::measure(&surface, &rows, placement.dtype(), &mut now);
        let mut run = Self {
            setup,
            placement,
            history: History::default(),
            progress: Vec::with_capacity(EXACT_BUCKETS),
            surface,
            rows,
            before: now.clone(),
            next: now.clone(),
            departure: [now.clone(), now.clone()],
            now,
            divergence: None,
            walk: None,
        };
        run.progress.push(run.now.progress);
        run.history.record(0, &run.now.row);
        run.divergence = run.diagnose_next(0);
        run
    }

    pub fn plan(&self) -> &Plan {
        &self.setup.eras[0].plans[0]
    }

    /// The furthest step that is quick to return to.
    pub(super) fn reached(&self) -> u32 {
        self.checkpoint(u32::MAX)
    }

    /// Call once every run has arrived.
    pub(super) fn stay(&mut self) {
        for (kept, own) in self.departure.iter_mut().zip([&self.now, &self.before]) {
            kept.set(own.step, &own.row, own.progress);
        }
    }

    /// Call if some run cannot arrive, so that all still show the same step.
    pub(super) fn turn_back(&mut self) {
        ([self.now, self.before], self.walk) = (self.departure.clone(), None);
        self.history.record(self.now.step, &self.now.row);
    }

    /// Gives the step that the CPU takes over at, if the run's device has been lost.
    pub(super) fn leave_lost_device(&mut self) -> Option<u32> {
        (self.placement, self.walk) = (self.placement.stand_in()?, None);
        Some(self.now.step)
    }

    /// How `next`, a step of an era from `now`, has diverged, if it has.
    fn diagnose_next(&self, era: usize) -> Option<Divergence> {
        let (Snapshot { step, row, .. }, rows) = (&*self.next, &self.rows);
        let channel = rows.first_out_of_range(row)?;
        let (plan, value) = (&self.setup.eras[era].plans[0], row[channel]);
        let slot = rows.slots().find(|slot| rows.of(*slot).contains(&channel));
        let symptom = match slot {
            _ if self.now.row[rows.of(Slot::GRADIENT)].iter().any(|slope| !slope.is_finite()) => {
                Symptom::Gradient
            }
            Some(Slot::PARAMETER)
                if cfg!(feature = "full") && !value.is_finite() && self.meets_singular_hessian(plan) =>
            {
                Symptom::Singular
            }
            Some(slot) => {
                let axis = (channel - rows.of(slot).start) % 2;
                Symptom::Update(Divisor::from_state(plan, &|slot| rows.pair(row, slot)[axis], value))
            }
            // Infinities that cancel give NaN too, and that is growth.
            None => Symptom::Loss { is_undefined: value.is_nan() && !self.overflows(plan) },
        };
        let quantity = slot.map_or("loss", |slot| match slot.state_index() {
            Some(index) => &plan.rule().states[index].name,
            None if slot == Slot::EMA => "ema",
            None => "xy",
        });
        Some(Divergence::diagnose(plan, *step, row[Channel::LR.0], symptom, quantity, value))
    }

    /// Whether the rule asks for the whole Hessian, and that has no inverse at `now`, with any `damping`.
    fn meets_singular_hessian(&self, plan: &Plan) -> bool {
        #[cfg(feature = "full")]
        if !plan.rule().module.asks_for("hessian") {
            return false;
        }
        let [a, b, _, d] = self.now.incoming(Slot::HESSIAN, &self.rows, &self.surface, plan)[..] else {
            return false;
        };
        let damping = plan.options.get("damping").unwrap_or(0.0);
        let (diagonal, across) = ((a + damping) * (d + damping), b * b);
        // Newton has no other way to such a weight, and its Hessian may be singular only in the run's format.
        plan.rule().is_built_in || (diagonal - across).abs() <= 1e-5 * across
    }

    /// Whether some part of the formula is too large to hold, at the point of `next`.
    fn overflows(&self, plan: &Plan) -> bool {
        let (point, mut parts) = (self.rows.pair(&self.next.row, Slot::PARAMETER), Vec::new());
        self.surface.evaluate(&self.surface.loss, point, self.next.step, &mut parts);
        parts.iter().any(|[part]| plan.dtype.working().round(*part).is_infinite())
    }
}

impl Stepper for SurfaceRun {
    fn setup(&self) -> &RunSetup {
        &self.setup
    }

    fn step(&self) -> u32 {
        self.now.step
    }

    fn divergence(&self) -> Option<&Divergence> {
        self.divergence.as_ref()
    }

    fn checkpoint(&self, step: u32) -> u32 {
        self.history.bucket_up_to(step).1
    }

    fn restore(&mut self, step: u32) -> Result<()> {
        let (bucket, _, row) = self.history.bucket_up_to(step);
        self.now.set(step, row, self.progress[bucket]);
        self.before.step = step;
        self.history.record(step, &self.now.row);
        Ok(())
    }

    fn advance(&mut self, era: usize, until: u32) -> Result<bool> {
        if self.walk.as_ref().is_none_or(|(own, _)| *own != era) {
            let walk = walk::new(
                &self.setup.eras[era].plans[0],
                &self.setup.layouts[0],
                &self.surface,
                &self.placement,
            )?;
            self.walk = Some((era, walk));
        }
        while let (Some((_, walk)), wanted @ 1..) = (&mut self.walk, until - self.now.step) {
            (self.next.step, self.next.progress) = (self.now.step + 1, self.now.progress);
            if !walk.step(
                &mut self.setup.eras[era].plans[0],
                &self.surface,
                &self.now,
                wanted,
                &mut self.next,
            )? {
                return Ok(false);
            } else if let Some(divergence) = self.diagnose_next(era) {
                self.divergence = Some(divergence);
                break;
            }
            let Snapshot { step, row, progress } = &mut *self.next;
            self.setup.eras[era].plans[0].observe(row[Channel::LOSS.0], progress);
            self.history.record(*step, row);
            if self.history.buckets() > self.progress.len() {
                self.progress.push(*progress);
            }
            std::mem::swap(&mut self.before, &mut self.now);
            std::mem::swap(&mut self.now, &mut self.next);
        }
        Ok(true)
    }
}
