//! One named tensor in an optimizer, with its plan and its buffers.

use super::scaler::Scaler;
use super::schedule::Plateau;
use super::{Coefficients, Layout, Plan, Progress, Slot, StateEntry};
use crate::device::{Backend, Buffer};
use crate::error::Result;
use crate::graph::{Executable, Frame, Pause};
use crate::input::{Field, TensorInput};
use crate::lane::Rounding;
use std::rc::Rc;

pub struct Parameter {
    pub name: String,
    pub plan: Plan,
    /// It may hold more than the plan's own, where options change during a run.
    pub layout: Layout,
    pub progress: Progress,
    /// Its first buffers are the slots.
    pub frame: Frame,
    pub executable: Rc<Executable>,
    pub(super) coefficients: Coefficients,
    /// Whether its coefficients are those of the parameter before it.
    pub(super) follows_previous: bool,
    /// Room for a rounded copy of the gradient, where loss scaling checks it.
    pub(super) copy: Buffer,
    /// In the update under way: where it stopped, unless it can go on, and how many buffers it has rounded.
    pub(super) pause: Option<Pause>,
    pub(super) rounded: u32,
}

impl std::ops::Index<Slot> for Parameter {
    type Output = Buffer;
    fn index(&self, slot: Slot) -> &Buffer {
        &self.frame.buffers[slot.0]
    }
}

impl std::ops::IndexMut<Slot> for Parameter {
    fn index_mut(&mut self, slot: Slot) -> &mut Buffer {
        &mut self.frame.buffers[slot.0]
    }
}

impl Plan {
    /// How many values a parameter with this plan and `layout` holds, working space included.
    pub fn values(&self, layout: &Layout, fused: bool) -> f64 {
        let slots: f64 = layout.slots().map(|slot| layout.len(slot) as f64).sum();
        slots
            + self.executable(fused, false).temporary_values()
            + f64::from(self.precision.scales_loss()) * self.len() as f64
    }
}

impl Parameter {
    pub fn new(
        name: &str,
        weights: &TensorInput,
        plan: &Plan,
        layout: &Layout,
        backend: &mut Backend,
    ) -> Result<Self> {
        let mut parameter = Self {
            name: name.to_owned(),
            plan: plan.clone(),
            layout: layout.clone(),
            progress: plan.first_progress(),
            frame: Frame::default(),
            executable: Rc::default(),
            coefficients: Coefficients::default(),
            copy: if plan.precision.scales_loss() {
                backend.device.alloc(plan.len())
            } else {
                Buffer::default()
            },
            follows_previous: false,
            pause: None,
            rounded: 0,
        };
        parameter.set_plan(plan, backend);
        for slot in layout.slots() {
            parameter[slot] = backend.device.alloc(layout.len(slot));
            match plan.first_value(slot) {
                Some(0.0) => {}
                Some(value) => parameter[slot].write(&vec![value; layout.len(slot)]),
                None => parameter[slot].upload(weights)?,
            }
        }
        parameter.round_to_dtype();
        Ok(parameter)
    }

    /// The state stays as it is.
    pub(super) fn set_plan(&mut self, plan: &Plan, backend: &mut Backend) {
        let executable =
            plan.executable(backend.placement.settings().fused, backend.placement.gpu().is_some());
        if !Rc::ptr_eq(&executable, &self.executable) {
            executable.prepare(&mut self.frame, backend);
        }
        (self.plan, self.executable, self.coefficients) = (plan.clone(), executable, Coefficients::new(plan));
        self.follows_previous = false;
    }

    /// Whether update `count` reaches its rule's `yield curvature()`, or may.
    pub fn asks_for_curvature(&mut self, count: f64) -> bool {
        let Some(condition) = self.plan.update.curvature_condition else { return false };
        let Some(at) = self.plan.update.coefficient(condition) else { return true };
        let mut progress = self.progress;
        self.plan.coefficients(count, &mut progress, &mut self.coefficients);
        self.coefficients.values[at] != 0.0
    }

    /// Call after filling buffers with given values.
    fn round_to_dtype(&mut self) {
        self.layout
            .lasting()
            .for_each(|slot| self.frame.buffers[slot.0].round(Rounding::nearest(self.plan.dtype)));
    }

    /// Leaves in `copy` the gradient as the update would hold it.
    pub(super) fn copy_gradient(&mut self, backend: &mut Backend) {
        backend.gather(&self.frame.buffers[Slot::GRADIENT.0], &[self.plan.len()], &[1], &mut self.copy);
        self.copy.round(self.plan.gradient_rounding(&self.progress));
    }

    pub(super) fn resume(&mut self, state: &Field, steps: Option<f64>) -> Result<()> {
        let entries = self.plan.state_entries(&self.layout);
        state.only(&entries.iter().map(|(name, _)| name.as_str()).chain(["step"]).collect::<Vec<_>>())?;
        // A velocity that is given has been started, unless a flag among the entries says not.
        if self.layout.slots().any(|slot| slot.state_index().is_some()) && steps != Some(0.0) {
            let flags = self.progress.state.iter_mut().zip(&self.plan.rule().states);
            flags.filter(|(_, spec)| spec.is_first_use_flag).for_each(|(flag, _)| *flag = 0.0);
        }
        for (name, entry) in entries {
            let field = state.get(&name);
            if !field.is_given() && matches!(entry, StateEntry::Idle | StateEntry::Repeated(_)) {
                continue;
            }
            let tensor = TensorInput::read(&field)?;
            tensor.expect_shape(match entry {
                StateEntry::Buffer(slot) => self.layout.shape(slot),
                StateEntry::Scalar(_) if tensor.len() == 1 => &tensor.shape,
                StateEntry::Scalar(_) => &[],
                StateEntry::Plateau => &[4],
                StateEntry::Scaler => &[3],
                StateEntry::Idle | StateEntry::Repeated(_) => &self.plan.shape,
            })?;
            match entry {
                StateEntry::Buffer(slot) => self[slot].upload(&tensor)?,
                StateEntry::Idle => {}
                StateEntry::Scalar(index) | StateEntry::Repeated(index) => {
                    self.progress.state[index] = tensor.to_f64()?[0]
                }
                StateEntry::Plateau => self.progress.plateau = Plateau::from_slice(&tensor.to_f64()?),
                StateEntry::Scaler => self.progress.scaler = Scaler::read(&tensor, steps.unwrap_or(0.0))?,
            }
        }
        self.round_to_dtype();
        Ok(())
    }
}
