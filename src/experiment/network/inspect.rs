//! What a network's run says about itself: its report, its time and its memory.

use super::NetworkRun;
use super::experts::Loads;
use super::learner::Learner;
use super::scoring::Scoring;
use crate::device::Download;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::experiment::report::{Metrics, RunReport};
use crate::optim::{Parameter, Reading, Slot, StateEntry, TensorState};

/// In bytes. The weights and state count as their real formats would, and the checkpoints as they are held.
#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MemoryUse {
    weights: usize,
    /// By the buffer's name.
    pub state: Vec<(String, usize)>,
    checkpoints: usize,
    /// Whether any of those formats is emulated.
    emulated: bool,
}

/// A report that waits for the test split to be scored.
pub struct PendingReport(RunReport, Vec<Scoring>, bool);

impl PendingReport {
    /// Call once the device has settled.
    pub fn finish(self) -> Result<RunReport> {
        let Self(mut report, scorings, classifies) = self;
        for (index, scoring) in scorings.into_iter().enumerate() {
            let ([loss, accuracy], metrics) = (scoring.take()?, &mut report.metrics);
            match index {
                0 => {
                    (metrics.test_loss, metrics.test_accuracy) = (Some(loss), classifies.then_some(accuracy))
                }
                _ => metrics.ema_test_loss = Some(loss),
            }
        }
        Ok(report)
    }
}

/// The name, symbol and meaning of a slot that holds a rule's own state.
pub(super) fn description_of(parameter: &Parameter, slot: Slot) -> Option<[String; 3]> {
    let spec = &parameter.plan.rule().states[slot.state_index()?];
    Some([&spec.name, &spec.symbol, &spec.help].map(String::clone))
}

impl NetworkRun {
    pub fn has_average(&self) -> bool {
        self.learner.optimizer.parameters[0].layout.has(Slot::EMA)
    }

    /// Scoring the whole test split takes time, so it can be left out.
    pub fn report(&mut self, step: u32, with_test: bool) -> PendingReport {
        let (metrics, first) = (
            self.loads.as_ref().map_or_else(Metrics::default, Loads::metrics),
            &self.learner.optimizer.parameters[0],
        );
        let metrics = Metrics { max_attention_logit: self.largest_logit, ..metrics };
        let metrics = metrics.with_optimizer(&first.plan, &first.progress, self.lr);
        let loss = self.loss.unwrap_or(f64::NAN);
        let mut report =
            RunReport::new(&self.setup.label, self.divergence_by(step), self.placement(), loss, metrics);
        report.dispatches = self.dispatches;
        let scorings = if with_test { self.test_all() } else { Vec::new() };
        PendingReport(report, scorings, self.learner.network.classifies())
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.learner.optimizer.parameters
    }

    /// Asks for the gradient that the next update is given, end to end.
    pub fn request_gradient(&self) -> Download {
        Download::of(
            &self.parameters().iter().map(|it| (&it[Slot::GRADIENT], it.plan.len())).collect::<Vec<_>>(),
        )
    }

    pub fn read(&self) -> Reading {
        self.learner.optimizer.read()
    }

    /// A model and its moving average are a list of two, so their names take an index.
    pub fn name_members(tensors: Vec<TensorState>) -> Vec<TensorState> {
        let (mut own, mut averages) = (Vec::new(), Vec::new());
        for mut tensor in tensors {
            if let Some(at) = tensor.state.iter().position(|(name, _)| name == "ema") {
                let parameter = tensor.state.remove(at).1;
                averages.push(TensorState {
                    name: format!("1.{}", tensor.name),
                    parameter,
                    state: Vec::new(),
                });
                tensor.name.insert_str(0, "0.");
            }
            own.push(tensor);
        }
        own.append(&mut averages);
        own
    }

    pub fn predict(&mut self, inputs: &[f32]) -> Download {
        self.learner.predict(inputs)
    }

    /// The computing time that reaching `step` took, between the samples either side of it.
    pub fn ms_at(&self, step: f64) -> f64 {
        let samples = self.monitor.as_ref().map_or(&[][..], |monitor| &monitor.samples);
        let after = samples.partition_point(|sample| f64::from(sample.step) <= step);
        let point = |at: usize| samples.get(at).map_or(self.frontier, |sample| (sample.step, sample.ms));
        let ((from, early), (to, late)) = (point(after.saturating_sub(1)), point(after));
        early + (late - early) * (step - f64::from(from)) / f64::from(to.saturating_sub(from).max(1))
    }

    pub fn memory(&self) -> MemoryUse {
        let (format, is_linear) =
            (self.placement().settings().narrow_format(), self.learner.network.model.linear_weights());
        let emulated = format.is_some() || self.placement().dtype().is_half();
        let mut memory = MemoryUse { weights: 0, state: Vec::new(), checkpoints: 0, emulated };
        for (parameter, is_linear) in self.learner.optimizer.parameters.iter().zip(is_linear) {
            let (plan, format) = (&parameter.plan, format.filter(|_| is_linear));
            let whole = plan.len() * plan.precision.dtype.real_bytes();
            memory.weights += format.map_or(whole, |format| format.bytes([plan.shape[0], plan.shape[1]]));
            let mut entries = plan.state_entries(&parameter.layout);
            // Products read a narrow copy, and training still needs the weights that it is made from.
            if format.is_some() && plan.dtype == plan.precision.dtype {
                entries.push(("master_weight".into(), StateEntry::Buffer(Slot::PARAMETER)));
            }
            for (name, entry) in entries {
                let StateEntry::Buffer(slot) = entry else { continue };
                let bytes = parameter[slot].len() * plan.dtype.real_bytes();
                match memory.state.iter_mut().find(|(other, _)| *other == name) {
                    Some((_, total)) => *total += bytes,
                    None => memory.state.push((name, bytes)),
                }
            }
        }
        let (each, _) = Learner::bytes(&self.learner.network, &self.setup);
        memory.checkpoints = self.checkpoints.len() * each as usize;
        memory
    }
}
