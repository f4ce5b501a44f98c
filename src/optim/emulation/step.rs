//! An optimizer's step, with its roundings, its loss scale and its choice of kernels.

use super::graph::{Graph, Spares};
use super::precision::{Precision, Stores};
use crate::device::layers::Layers;
use crate::device::{Buffer, Cpu, Device, Download, Kernel, Operand, Slot};
use crate::error::Result;
use crate::input::{Field, Numbers};
use crate::lane::{Dtype, Rounding};
use crate::optim::plan::Pass;
use crate::optim::{Optimizer, Parameter, Phase, gradient};

/// Skipped steps nearer together than this share of their number are drawn as one.
const FINEST_GAP: u32 = 2048;

/// A pass's kernels, the slots that are present, and whether it is its plan's last.
type Signature = (Vec<*const Kernel>, [bool; Slot::COUNT], bool);

#[derive(Default)]
pub struct Emulator {
    graphs: Vec<(Signature, Graph)>,
    spares: Spares,
    /// One value, which is not zero if the gradients that are loaded overflow.
    overflow: Option<Download>,
    /// The master weights, while the model has its copy in their place.
    masters: Vec<Buffer>,
    /// In order. Steps that are replayed are not added again.
    skipped: Vec<u32>,
}

impl Emulator {
    fn run(
        &mut self,
        phase: Phase,
        device: &mut dyn Device<f64>,
        parameter: &mut Parameter,
        norm: &mut Buffer,
        stores: &mut Stores,
    ) {
        let Parameter { plan, coefficients, space, .. } = parameter;
        plan.run_by(
            phase,
            device,
            coefficients,
            space,
            norm,
            |device, pass, coefficients, reduced, slots| {
                let last = plan.passes.last().is_some_and(|last| std::ptr::eq(last, pass));
                let graph = graph_of(&mut self.graphs, pass, slots.0.each_ref().map(Option::is_some), last);
                if !plan.precision.fused {
                    return graph.run(device, (coefficients, reduced), slots, &mut self.spares, stores);
                }
                device.map(&pass.kernels, coefficients, reduced, slots);
                graph.assigns.iter().for_each(|(slot, _)| slots[*slot].round(stores.of(*slot)));
            },
        );
    }

    /// A lost device gives no answer, and is reported by the caller's next check.
    fn take_overflow(&mut self) -> bool {
        self.overflow.take().and_then(|flag| flag.take().ok()).is_some_and(|flag| flag.into_f64()[0] != 0.0)
    }
}

fn graph_of<'a>(
    known: &'a mut Vec<(Signature, Graph)>,
    pass: &Pass,
    present: [bool; Slot::COUNT],
    last: bool,
) -> &'a Graph {
    let kernels = || pass.kernels.iter().copied().map(std::ptr::from_ref);
    let found = known
        .iter()
        .position(|(it, _)| (it.1, it.2) == (present, last) && kernels().eq(it.0.iter().copied()));
    let at = found.unwrap_or_else(|| {
        known.push(((kernels().collect(), present, last), Graph::new(pass, present, last)));
        known.len() - 1
    });
    &known[at].1
}

impl Optimizer {
    pub fn precision(&self) -> &Precision {
        &self.parameters[0].plan.precision
    }

    /// The numbers of the steps that were skipped, for drawing.
    pub fn skipped_by(&self, step: u32) -> impl Iterator<Item = f64> {
        self.emulator.skipped.iter().take_while(move |skipped| **skipped <= step).copied().map(f64::from)
    }

    /// Takes over the record of an optimizer that this one replaces, up to `step`.
    pub fn inherit_skips(&mut self, earlier: &Self, step: u32) {
        self.emulator.skipped = earlier.skipped_by(step).map(|skipped| skipped as u32).collect();
    }

    /// With loss scaling, the gradients must have been checked, and the device have settled since.
    pub(in crate::optim) fn update_emulated(&mut self) {
        let (scaling, skips) = (self.precision().scaling, self.emulator.take_overflow());
        let Self { parameters, emulator, device, norm, steps, .. } = self;
        *steps += 1.0;
        let (count, device, mut all_stores) = (*steps, device.as_mut(), Vec::new());
        for (index, parameter) in parameters.iter_mut().enumerate() {
            let Parameter { plan, progress, space, coefficients, .. } = parameter;
            let as_held = plan.gradient_rounding(progress);
            progress.scaler.after_step(scaling, skips);
            if skips {
                plan.follow_schedule(count, progress);
                continue;
            }
            space.slots[Slot::GRADIENT].round(as_held);
            coefficients.clear();
            plan.coefficients(count, progress, coefficients);
            let mut stores = plan.stores(count, index);
            emulator.run(Phase::BeforeNorm { first: index == 0 }, device, parameter, norm, &mut stores);
            all_stores.push(stores);
        }
        for (parameter, stores) in parameters.iter_mut().zip(&mut all_stores) {
            emulator.run(Phase::Update, device, parameter, norm, stores);
            // bf16's subnormal numbers are f32's, and are kept.
            if !parameter.plan.dtype.is_half() {
                parameter.space.tidy(device, count);
            }
        }
        if skips
            && emulator
                .skipped
                .last()
                .is_none_or(|last| count as u32 > last.saturating_add(last / FINEST_GAP))
        {
            emulator.skipped.push(count as u32);
        }
    }

    /// Starts finding out whether the gradients on the device overflow at the current scale.
    pub fn check_gradients(&mut self, layers: &dyn Layers) {
        if !self.precision().scales_loss() {
            return;
        }
        let largest = if self.precision().dtype == Dtype::F64 { f64::MAX } else { f32::MAX.into() };
        let (device, spares) = (self.device.as_mut(), &mut self.emulator.spares);
        let mut flag = spares.take(1, device);
        flag.compute(None, &[Operand::Scalar(0.0)], Rounding::nearest(flag.dtype()));
        for Parameter { plan, progress, space, .. } in &self.parameters {
            let gradient = &space.slots[Slot::GRADIENT];
            let mut held = spares.take(gradient.len(), device);
            held.compute(None, &[Operand::Tensor(gradient)], plan.gradient_rounding(progress));
            layers.watch(&held, largest, &mut flag, 0);
            spares.give(held);
        }
        self.emulator.overflow = Some(flag.download());
        spares.give(flag);
    }

    /// The same for gradients that the host has too, which needs no wait.
    pub fn check_gradient_values(&mut self, values: &[f64]) {
        let Parameter { plan, progress, .. } = &self.parameters[0];
        let rounding = plan.gradient_rounding(progress);
        let overflows =
            plan.precision.scales_loss() && values.iter().any(|value| !rounding.stored(*value).is_finite());
        self.emulator.overflow = Some(Download::Ready(Numbers::F64(vec![overflows.into()])));
    }

    pub(in crate::optim) fn check_given_gradients(&mut self, gradients: &Field) -> Result<()> {
        if !self.precision().scales_loss() {
            return Ok(());
        }
        let (mut host, mut largest) = (Cpu::new(Dtype::F64), 0.0);
        for (at, Parameter { name, shape, .. }) in self.parameters.iter().enumerate() {
            let mut buffer = host.alloc(shape.iter().product());
            gradient::load(&gradients.get_near(name, at), shape, &mut buffer)?;
            largest = buffer.download().take()?.into_f64().into_iter().map(f64::abs).fold(largest, f64::max);
        }
        self.check_gradient_values(&[largest]);
        Ok(())
    }

    /// Puts a rounded copy of any master weights in their place, for a model to run on.
    pub fn lend_model_weights(&mut self) {
        if !self.precision().has_master() {
            return;
        }
        let rounding = Rounding::nearest(self.precision().dtype);
        for parameter in &mut self.parameters {
            let weights = &mut parameter.space.slots[Slot::PARAMETER];
            let mut copy = self.emulator.spares.take(weights.len(), self.device.as_mut());
            copy.compute(None, &[Operand::Tensor(weights)], rounding);
            self.emulator.masters.push(std::mem::replace(weights, copy));
        }
    }

    pub fn take_back_master_weights(&mut self) {
        for (master, parameter) in self.emulator.masters.drain(..).zip(&mut self.parameters) {
            self.emulator.spares.give(std::mem::replace(&mut parameter.space.slots[Slot::PARAMETER], master));
        }
    }
}
