//! One named tensor in an optimizer, with its plan and its buffers.

use super::schedule::Plateau;
use super::{Plan, Progress, StateEntry, Workspace};
use crate::device::{Buffer, Device, Slot};
use crate::error::Result;
use crate::input::{Field, TensorInput};

pub struct Parameter {
    pub name: String,
    pub shape: Vec<usize>,
    pub plan: Plan,
    pub uses: [bool; Slot::COUNT],
    pub progress: Progress,
    pub space: Workspace,
    pub(super) coefficients: Vec<f64>,
}

impl Parameter {
    pub(super) fn new(
        name: &str,
        tensor: &TensorInput,
        plan: Plan,
        uses: [bool; Slot::COUNT],
        device: &mut dyn Device<f64>,
    ) -> Result<Self> {
        let mut space = plan.workspace(device, uses);
        for (slot, buffer) in space.slots.0.iter_mut().enumerate() {
            match (buffer, plan.first_value(Slot(slot))) {
                (None, _) | (_, Some(0.0)) => {}
                (Some(buffer), Some(value)) => buffer.write(&vec![value; tensor.len()]),
                (Some(buffer), None) => buffer.upload(tensor)?,
            }
        }
        let (progress, coefficients) = (plan.first_progress(), Vec::with_capacity(plan.coefficient_count()));
        let mut parameter = Self {
            name: name.to_owned(),
            shape: tensor.shape.clone(),
            plan,
            uses,
            progress,
            space,
            coefficients,
        };
        parameter.round_to_dtype();
        Ok(parameter)
    }

    pub fn start_over(
        &mut self,
        tensor: &TensorInput,
        plan: Plan,
        device: &mut dyn Device<f64>,
    ) -> Result<()> {
        *self = Self::new(&self.name, tensor, plan, self.uses, device)?;
        Ok(())
    }

    /// Call after filling buffers with given values.
    fn round_to_dtype(&mut self) {
        #[cfg(feature = "full")]
        for buffer in self.space.slots.0.iter_mut().flatten() {
            buffer.round(crate::lane::Rounding::nearest(self.plan.dtype));
        }
    }

    pub fn value_and_gradient(&mut self) -> (&Buffer, &mut Buffer) {
        self.space.slots.split(Slot::PARAMETER, Slot::GRADIENT)
    }

    pub(super) fn resume(&mut self, state: &Field, steps: Option<f64>) -> Result<()> {
        let entries = self.plan.state_entries(self.plan.uses);
        state.only(&entries.iter().map(|(name, _)| *name).chain(["step"]).collect::<Vec<_>>())?;
        // A velocity that is given has been started, unless a flag among the entries says not.
        if self.plan.uses[Slot::STATE[0].0] && steps != Some(0.0) {
            let flags = self.progress.scalars.iter_mut().zip(self.plan.rule.scalars);
            flags.filter(|(_, scalar)| scalar.per_weight).for_each(|(flag, _)| *flag = 0.0);
        }
        for (name, entry) in entries {
            let field = state.get(name);
            if !field.is_given() && matches!(entry, StateEntry::Idle | StateEntry::Repeated(_)) {
                continue;
            }
            let tensor = TensorInput::read(&field)?;
            tensor.expect_shape(match entry {
                StateEntry::Scalar(_) if tensor.len() == 1 => &tensor.shape,
                StateEntry::Scalar(_) => &[],
                StateEntry::Plateau => &[4],
                #[cfg(feature = "full")]
                StateEntry::Scaler => &[3],
                _ => &self.shape,
            })?;
            match entry {
                StateEntry::Buffer(slot) => self.space.slots[slot].upload(&tensor)?,
                StateEntry::Idle => {}
                StateEntry::Scalar(index) | StateEntry::Repeated(index) => {
                    self.progress.scalars[index] = tensor.to_f64()?[0]
                }
                StateEntry::Plateau => self.progress.plateau = Plateau::from_slice(&tensor.to_f64()?),
                #[cfg(feature = "full")]
                StateEntry::Scaler => {
                    self.progress.scaler = super::emulation::Scaler::read(&tensor, steps.unwrap_or(0.0))?
                }
            }
        }
        self.round_to_dtype();
        Ok(())
    }
}
