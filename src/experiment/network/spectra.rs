//! The singular values of a matrix's gradient, momentum and update, at the latest step.

use super::NetworkRun;
use super::snapshot::is_thinned_matrix;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::experiment::instruments::{LARGEST_SIDE, singular_values};
use crate::optim::Slot;
use crate::rules::Role;

/// Each is largest first, and is empty if there is no such matrix.
#[derive(Default)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Spectra {
    gradient: Vec<f64>,
    momentum: Vec<f64>,
    update: Vec<f64>,
    /// The limit on a matrix's shorter side, if this one is past it.
    past_limit: Option<usize>,
}

impl NetworkRun {
    /// A large matrix is kept whole only when asked, so that may send the run back to take its latest step again.
    pub fn keep_whole_matrices(&mut self, wanted: bool) -> Result<()> {
        let is_needed = wanted && self.parameters().iter().any(|it| is_thinned_matrix(&it.plan.shape));
        let Some(monitor) = &mut self.monitor else { return Ok(()) };
        monitor.keeps_whole_matrices = is_needed;
        match monitor.latest.take_if(|latest| is_needed && !latest.snapshot.has_whole_matrices()) {
            Some(_) => self.restore(self.checkpoint(self.step().saturating_sub(1))),
            None => Ok(()),
        }
    }

    /// Gives what works them out once the device has settled. A convolution has a row for each output channel.
    pub fn request_spectra(&self, tensor: usize) -> Option<impl FnOnce() -> Result<Spectra> + use<>> {
        let parameter = self.parameters().get(tensor).filter(|it| it.plan.shape.len() > 1)?;
        let (shape, len, is_updated) = (&parameter.plan.shape, parameter.plan.len(), self.step() > 0);
        let before = self.monitor.as_ref()?.latest.as_ref()?.snapshot.request_whole(tensor, shape)?;
        let (rows, weights) = (shape[0], parameter[Slot::PARAMETER].download());
        let momenta =
            parameter.plan.rule().states.iter().enumerate().filter(|(_, it)| it.role == Role::Momentum);
        let is_held =
            |slot: &Slot| is_updated && parameter.layout.has(*slot) && parameter.layout.len(*slot) == len;
        let momentum =
            momenta.map(|(index, _)| Slot::state(index)).find(is_held).map(|slot| parameter[slot].download());
        Some(move || {
            if rows.min(len / rows) > LARGEST_SIDE {
                return Ok(Spectra { past_limit: Some(LARGEST_SIDE), ..Spectra::default() });
            }
            let (before, weights) = (before.take()?.into_f64(), weights.take()?.into_f64());
            let update: Vec<_> = weights.iter().zip(&before).map(|(new, old)| new - old).collect();
            let momentum = momentum.map(|it| it.take()).transpose()?;
            Ok(Spectra {
                gradient: singular_values(&before[len..], rows),
                momentum: momentum.map_or_else(Vec::new, |it| singular_values(&it.into_f64(), rows)),
                update: if is_updated { singular_values(&update, rows) } else { Vec::new() },
                past_limit: None,
            })
        })
    }
}
