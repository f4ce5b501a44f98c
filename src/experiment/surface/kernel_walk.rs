//! Steps on a surface with the kernels of any other tensor: in a 16-bit format, with loss scaling, unfused,
//! or for a rule that cannot be unrolled. The host evaluates the surface, and so knows at once whether a
//! gradient overflows.

use super::walk::{Walk, measure};
use super::{RowLayout, Snapshot};
use crate::device::{Download, Placement};
use crate::error::Result;
use crate::experiment::Channel;
use crate::input::TensorInput;
use crate::optim::{Layout, Optimizer, Plan, Slot};
use crate::problem::Surface;

pub struct KernelWalk {
    optimizer: Optimizer,
    rows: RowLayout,
    /// The step that the latest update set out from, and its results once it has been enqueued.
    from: Option<u32>,
    results: Option<Download>,
}

impl KernelWalk {
    pub fn new(plan: &Plan, layout: &Layout, placement: &Placement) -> Result<Self> {
        let mut optimizer = Optimizer::new(placement);
        optimizer.add("xy", &TensorInput::listed(vec![0.0; 2], &[2], ""), plan, layout)?;
        Ok(Self { optimizer, rows: RowLayout::new(layout), from: None, results: None })
    }

    fn load(&mut self, surface: &Surface, from: &Snapshot) {
        let parameter = &mut self.optimizer.parameters[0];
        for slot in parameter.layout.clone().slots() {
            let values = from.incoming(slot, &self.rows, surface, &parameter.plan);
            parameter[slot].write(&values);
        }
        let gradient = from.incoming(Slot::GRADIENT, &self.rows, surface, &parameter.plan);
        (parameter.progress, self.optimizer.steps) = (from.progress, from.step.into());
        self.optimizer.check_gradient_values(&gradient);
        (self.from, self.results) = (Some(from.step), None);
    }
}

impl Walk for KernelWalk {
    fn step(
        &mut self,
        _plan: &mut Plan,
        surface: &Surface,
        from: &Snapshot,
        _wanted: u32,
        next: &mut Snapshot,
    ) -> Result<bool> {
        self.optimizer.placement().check()?;
        // An update that waits for the GPU is finished, even if the run has gone elsewhere meanwhile.
        if self.optimizer.is_updating() && !self.optimizer.update() {
            return Ok(false);
        }
        if self.from != Some(from.step) {
            self.load(surface, from);
            if !self.optimizer.update() {
                return Ok(false);
            }
        }
        let parameter = &self.optimizer.parameters[0];
        self.results.get_or_insert_with(|| {
            Download::of(
                &self.rows.slots().map(|slot| (&parameter[slot], parameter[slot].len())).collect::<Vec<_>>(),
            )
        });
        let Some(results) = self.results.take_if(|results| results.is_ready()) else { return Ok(false) };
        next.row[self.rows.of(Slot::PARAMETER).start..].copy_from_slice(&results.take()?.into_f64());
        next.row[Channel::LR.0] = parameter.plan.rate();
        next.row[Channel::SKIPPED.0] = parameter.progress.scaler.skipped;
        (next.progress, self.from) = (parameter.progress, None);
        measure(surface, &self.rows, self.optimizer.placement().dtype(), next);
        Ok(true)
    }
}
