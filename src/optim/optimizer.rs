//! Updating a list of tensors together, on any device and in any number format.

use super::precision::Precision;
use super::{FLUSH_PERIOD, Layout, Parameter, Plan, Plans, Slot, StateEntry, TensorState};
use crate::device::{Backend, Buffer, Download, Placement};
use crate::error::Result;
use crate::graph::Pause;
use crate::input::{Numbers, Tensor, TensorInput};
use crate::lane::Dtype;
use crate::limits::Reservation;
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct Optimizer {
    pub backend: Backend,
    pub parameters: Vec<Parameter>,
    pub steps: f64,
    /// One value: a sum over the tensors, or the flag of a check for overflow.
    total: Buffer,
    /// That flag, which is not zero if the gradients that are loaded overflow.
    overflow: Option<Download>,
    /// How many totals the update under way has summed. None between updates.
    totals_summed: Option<usize>,
    /// An experiment holds its own, for all its runs.
    pub(super) _memory: Option<Reservation>,
}

impl Optimizer {
    pub fn new(placement: &Placement) -> Self {
        let mut backend = Backend::new(placement);
        let total = backend.device.alloc(1);
        Self {
            backend,
            parameters: Vec::new(),
            steps: 0.0,
            total,
            overflow: None,
            totals_summed: None,
            _memory: None,
        }
    }

    /// `layout` may hold more than the plan's own, for plans that will follow it.
    pub fn add(&mut self, name: &str, weights: &TensorInput, plan: &Plan, layout: &Layout) -> Result<()> {
        self.parameters.push(Parameter::new(name, weights, plan, layout, &mut self.backend)?);
        self.compare_with_previous(self.parameters.len() - 1);
        Ok(())
    }

    /// On a GPU, lays each slot's tensors end to end, so that one dispatch can update them all. Call after the last `add`.
    pub fn pack(&mut self) {
        let Some(gpu) = self.backend.placement.gpu() else { return };
        let slots: BTreeSet<_> =
            self.parameters.iter().flat_map(|it| it.layout.slots()).map(|slot| slot.0).collect();
        for slot in slots.into_iter().map(Slot) {
            let holders = self.parameters.iter_mut().filter(|parameter| parameter.layout.has(slot));
            gpu.pack(&mut holders.filter_map(|parameter| parameter[slot].on_gpu_mut()).collect::<Vec<_>>());
        }
    }

    pub fn set_plans(&mut self, plans: &Plans) {
        for (index, plan) in plans.iter().enumerate() {
            self.parameters[index].set_plan(plan, &mut self.backend);
            self.compare_with_previous(index);
        }
    }

    fn compare_with_previous(&mut self, index: usize) {
        if let [.., previous, parameter] = &mut self.parameters[..=index] {
            parameter.follows_previous = parameter.plan.shares_coefficients_with(&previous.plan);
        }
    }

    pub fn placement(&self) -> &Placement {
        &self.backend.placement
    }

    pub fn precision(&self) -> &Precision {
        &self.parameters[0].plan.precision
    }

    pub fn is_updating(&self) -> bool {
        self.totals_summed.is_some()
    }

    /// One step with the gradients that are loaded. It gives false if the rule needs values back from the
    /// GPU, and must then be called again once that has settled. With loss scaling, check the gradients first.
    pub fn update(&mut self) -> bool {
        let count = self.steps + 1.0;
        if self.is_updating() || self.begin(count) {
            loop {
                self.run_until_paused(count);
                if self.parameters.iter().any(|parameter| parameter.pause.is_none()) {
                    return false;
                } else if !self.sum_total() {
                    break;
                }
            }
            // By step number, so that batching cannot change the result. bf16's subnormal numbers are kept.
            if count % f64::from(FLUSH_PERIOD) == 0.0 && !self.precision().stored().is_half() {
                for Parameter { layout, frame, .. } in &mut self.parameters {
                    let state = layout.slots().filter(|slot| slot.state_index().is_some());
                    state.for_each(|slot| frame.buffers[slot.0].flush_subnormals());
                }
            }
        }
        (self.steps, self.totals_summed) = (count, None);
        true
    }

    /// Works out every tensor's coefficients. False if loss scaling skips the step.
    fn begin(&mut self, count: f64) -> bool {
        // A lost device gives no answer, and is reported by the caller's next check.
        let skips = self
            .overflow
            .take()
            .and_then(|flag| flag.take().ok())
            .is_some_and(|flag| flag.into_f64()[0] != 0.0);
        let mut previous: &[f64] = &[];
        for Parameter { plan, progress, frame, coefficients, follows_previous, pause, rounded, .. } in
            &mut self.parameters
        {
            let as_held = plan.gradient_rounding(progress);
            progress.scaler.after_step(plan.precision.scaling, skips);
            if skips {
                plan.follow_schedule(count, progress);
                continue;
            }
            frame.buffers[Slot::GRADIENT.0].round(as_held);
            if *follows_previous {
                plan.follow_schedule(count, progress);
                coefficients.values.copy_from_slice(previous);
            } else {
                plan.coefficients(count, progress, coefficients);
            }
            (previous, *pause, *rounded) = (&coefficients.values, None, 0);
        }
        self.totals_summed = Some(0);
        !skips
    }

    /// A tensor that waits for the GPU is left with no pause, as it needs nothing else to go on.
    fn run_until_paused(&mut self, count: f64) {
        for (index, parameter) in self.parameters.iter_mut().enumerate().filter(|(_, it)| it.pause.is_none())
        {
            let Parameter { plan, frame, executable, coefficients, pause, rounded, .. } = parameter;
            let stop = executable.run(frame, &coefficients.values, &mut self.backend, &mut || {
                *rounded += 1;
                plan.store_rounding(count, index, *rounded)
            });
            *pause = Some(stop).filter(|stop| *stop != Pause::Readback);
        }
    }

    /// Answers the first tensor that waits for a total, and those that share it. False if none waits.
    /// Clipping by norm sums over all tensors, and a rule over those that have the same rule.
    fn sum_total(&mut self) -> bool {
        let Self { parameters, backend, total, totals_summed, .. } = self;
        let Some(first) = parameters.iter().position(|it| it.pause != Some(Pause::Done)) else {
            return false;
        };
        let plan = &parameters[first].plan;
        let (rule, is_clipping) =
            (plan.options.rule.clone(), *totals_summed == Some(0) && plan.transforms.clip_norm.is_some());
        let places = |parameter: &Parameter| match parameter.pause {
            Some(Pause::Total { source, result })
                if is_clipping || Rc::ptr_eq(&parameter.plan.options.rule, &rule) =>
            {
                Some((source, result))
            }
            _ => None,
        };
        for (index, parameter) in parameters.iter().enumerate() {
            let Some((source, _)) = places(parameter) else { continue };
            backend.device.sum((&parameter.frame.buffers[source], None), index > first, total);
        }
        for parameter in parameters {
            let Some((_, result)) = places(parameter) else { continue };
            backend.gather(total, &[1], &[1], &mut parameter.frame.buffers[result]);
            parameter.pause = None;
        }
        *totals_summed = totals_summed.map(|count| count + 1);
        true
    }

    /// Starts finding out whether the gradients on the device overflow at the current loss scale.
    pub fn check_gradients(&mut self) {
        if !self.precision().scales_loss() {
            return;
        }
        let largest = if self.precision().dtype == Dtype::F64 { f64::MAX } else { f32::MAX.into() };
        self.total.write(&[0.0]);
        for parameter in &mut self.parameters {
            parameter.copy_gradient(&mut self.backend);
            self.backend.layers.watch(&parameter.copy, largest, &mut self.total, 0);
        }
        self.overflow = Some(self.total.download());
    }

    /// The same for gradients that the host has too, which needs no wait.
    pub fn check_gradient_values(&mut self, values: &[f64]) {
        let Parameter { plan, progress, .. } = &self.parameters[0];
        let rounding = plan.gradient_rounding(progress);
        let overflows =
            plan.precision.scales_loss() && values.iter().any(|value| !rounding.stored(*value).is_finite());
        self.overflow = Some(Download::Ready(Numbers::F64(vec![overflows.into()])));
    }

    pub fn read(&self) -> Reading {
        let pending = |parameter: &Parameter| {
            let Parameter { name, plan, layout, progress, .. } = parameter;
            let held = |slot| Pending::Buffer(parameter[slot].download(), layout.shape(slot).to_vec());
            let entry = |(name, entry): (_, StateEntry)| {
                (name, entry.without_buffer(progress, plan).map_or_else(held, Pending::Known))
            };
            (name.clone(), held(Slot::PARAMETER), plan.state_entries(layout).into_iter().map(entry).collect())
        };
        let (placement, dtype) = (self.placement().clone(), self.precision().stored());
        Reading {
            steps: self.steps,
            dtype,
            placement,
            tensors: self.parameters.iter().map(pending).collect(),
        }
    }
}

enum Pending {
    Known(Tensor),
    /// With its shape.
    Buffer(Download, Vec<usize>),
}

/// The optimizer as it was when read, whatever steps follow.
pub struct Reading {
    pub steps: f64,
    /// Of the state, and of any master weights.
    dtype: Dtype,
    placement: Placement,
    /// Each one's name, weights and state.
    #[allow(clippy::type_complexity)]
    tensors: Vec<(String, Pending, Vec<(String, Pending)>)>,
}

impl Reading {
    pub async fn finish(self) -> Result<Vec<TensorState>> {
        if let Some(gpu) = self.placement.gpu() {
            gpu.settled().await;
        }
        let tensor = |pending| match pending {
            Pending::Known(tensor) => Ok(tensor),
            Pending::Buffer(download, shape) => {
                Ok(Tensor { data: download.take()?, shape, dtype: self.dtype })
            }
        };
        let finished = self.tensors.into_iter().map(|(name, weights, state)| {
            let state =
                state.into_iter().map(|(name, entry)| Ok((name, tensor(entry)?))).collect::<Result<_>>()?;
            Ok(TensorState { name, parameter: tensor(weights)?, state }
                .with_weights_in(self.placement.dtype()))
        });
        finished.collect()
    }
}
