//! The ways to take a step on a surface, and the plainest of them: interpreting the step's program.

use super::step::{SURROUNDINGS, surroundings, trace_step};
use super::{RowLayout, Snapshot, kernel_walk::KernelWalk, shader_walk::ShaderWalk};
use crate::device::Placement;
use crate::error::Result;
use crate::experiment::Channel;
use crate::lane::{Dtype, Evaluator, Float, Program};
use crate::optim::{Coefficients, FLUSH_PERIOD, Layout, Plan, Slot};
use crate::problem::Surface;

/// A back end for one era of a run.
pub trait Walk {
    /// Fills in the row of the step after `from`, of `wanted` steps in all. `next` comes with that step's number
    /// and `from`'s progress. False if it must wait for the GPU.
    fn step(
        &mut self,
        plan: &mut Plan,
        surface: &Surface,
        from: &Snapshot,
        wanted: u32,
        next: &mut Snapshot,
    ) -> Result<bool>;
}

pub fn new(plan: &Plan, layout: &Layout, surface: &Surface, placement: &Placement) -> Result<Box<dyn Walk>> {
    let rows = RowLayout::new(layout);
    let is_plain =
        !placement.dtype().is_half() && !plan.precision.scales_loss() && placement.settings().fused;
    let step =
        is_plain.then(|| trace_step(plan, &rows, surface, &(0..rows.width()).collect::<Vec<_>>())).flatten();
    Ok(match (step, placement.gpu().filter(|_| cfg!(feature = "full"))) {
        (Some(step), Some(gpu)) => Box::new(ShaderWalk::new(&step, &rows, gpu)),
        (Some(step), None) if placement.dtype() == Dtype::F64 && cfg!(feature = "full") => {
            Box::new(Interpreter::<f64>::new(&step, plan, rows))
        }
        (Some(step), None) => Box::new(Interpreter::<f32>::new(&step, plan, rows)),
        (None, _) if cfg!(feature = "full") => Box::new(KernelWalk::new(plan, layout, placement)?),
        (None, _) => unreachable!("the light build is given only scenes that unroll"),
    })
}

struct Interpreter<T> {
    step: Evaluator<T>,
    rows: RowLayout,
    coefficients: Coefficients,
}

impl<T: Float> Interpreter<T> {
    fn new(step: &Program, plan: &Plan, rows: RowLayout) -> Self {
        let coefficients = Coefficients::new(plan);
        let inputs = vec![0.0; rows.width() + SURROUNDINGS + coefficients.values.len()];
        Self { step: Evaluator::new(step, &inputs, &|_| true), rows, coefficients }
    }
}

impl<T: Float> Walk for Interpreter<T> {
    fn step(
        &mut self,
        plan: &mut Plan,
        surface: &Surface,
        from: &Snapshot,
        _wanted: u32,
        next: &mut Snapshot,
    ) -> Result<bool> {
        let Snapshot { step, row, progress } = next;
        plan.coefficients(f64::from(*step), progress, &mut self.coefficients);
        let mut inputs = self.step.registers.iter_mut();
        for part in [&from.row[..], &surroundings(surface, *step), &self.coefficients.values] {
            part.iter().zip(&mut inputs).for_each(|(value, input)| *input = T::constant(*value));
        }
        self.step.run(row);
        row[Channel::LR.0] = plan.rate();
        if step.is_multiple_of(FLUSH_PERIOD) && plan.dtype == Dtype::F32 {
            row[self.rows.state()]
                .iter_mut()
                .filter(|value| value.abs() < f32::MIN_POSITIVE.into())
                .for_each(|value| *value = 0.0);
        }
        Ok(true)
    }
}

/// Fills in the losses and the gradient at a snapshot's point, as a model in `dtype` sees it. Master weights
/// lie between the points that a 16-bit format holds.
pub fn measure(surface: &Surface, rows: &RowLayout, dtype: Dtype, Snapshot { step, row, .. }: &mut Snapshot) {
    let evaluate = |program: &Program, point| match dtype {
        Dtype::F64 => program.evaluate(&surface.inputs(point, *step)),
        _ => program.evaluate_in::<f32>(&surface.inputs(point, *step)),
    };
    let slope = evaluate(&surface.slope, rows.pair(row, Slot::PARAMETER).map(|at| dtype.round(at)));
    row[Channel::LOSS.0] = slope[0];
    row[rows.of(Slot::GRADIENT)].copy_from_slice(&slope[1..]);
    if !rows.of(Slot::EMA).is_empty() {
        row[Channel::EMA_LOSS.0] = evaluate(&surface.loss, rows.pair(row, Slot::EMA))[0];
    }
}
