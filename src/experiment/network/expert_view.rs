//! A mixture of experts opened up for the page: its batch, its choices and its experts' moments.

use super::NetworkRun;
use super::experts::Stretch;
use super::inspect::description_of;
use super::sheet::Panel;
use super::statistics::panels;
use crate::device::Download;
use crate::error::Result;
use crate::experiment::Stepper;
use crate::input::Numbers;
use crate::nn::Part;
use crate::optim::Slot;
use crate::routing::Mode;

/// The most stretches in the picture of load over time.
const COLUMNS: u32 = 125;

/// One optimizer buffer's root mean square, over each expert's first weight.
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct ExpertMoments {
    /// None for the gradient.
    buffer: Option<[String; 3]>,
    /// By expert, and then by the view's `steps`.
    sizes: Vec<Vec<f32>>,
}

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct ExpertView {
    /// Where the run is, and where the pictures of its past end.
    step: u32,
    last_step: u32,
    /// The layer that the rest is about.
    layer: usize,
    /// For each layer and each stretch of `history`, the busiest expert's load.
    peaks: Vec<Vec<f64>>,
    mode: Mode,
    tokens: usize,
    experts: usize,
    choices: usize,
    capacity: usize,
    rows: usize,
    /// The index of each expert's first weight among the tensors.
    tensors: Vec<usize>,
    history: Vec<Stretch>,
    steps: Vec<u32>,
    moments: Vec<ExpertMoments>,
    /// Empty unless a bias does the balancing.
    bias: Vec<f64>,
    /// Of the current batch: probabilities, ids, gates, rows, and the targets or a transformer's tokens.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "(Float32Array | Float64Array)[]"))]
    batch: Vec<Numbers>,
    /// The ids chosen for the inputs that were asked about, if any, with some to spare at the end.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array | Float64Array"))]
    chosen: Numbers,
}

pub struct PendingExpertView {
    view: ExpertView,
    bias: Option<Download>,
    batch: [Download; 5],
    chosen: Option<Download>,
}

impl PendingExpertView {
    /// Call once the device has settled.
    pub fn finish(self) -> Result<ExpertView> {
        let biases = self.bias.map(Download::take).transpose()?.map_or_else(Vec::new, Numbers::into_f64);
        Ok(ExpertView {
            bias: biases.chunks(self.view.experts).nth(self.view.layer).unwrap_or_default().to_vec(),
            batch: self.batch.into_iter().map(Download::take).collect::<Result<_>>()?,
            chosen: self.chosen.map_or(Ok(Numbers::F32(Vec::new())), Download::take)?,
            ..self.view
        })
    }
}

impl NetworkRun {
    /// The steps that have samples, and at each the experts' gradients and optimizer buffers.
    fn expert_moments(&self, tensors: &[usize]) -> Option<(Vec<u32>, Vec<ExpertMoments>)> {
        let (samples, parameters) =
            (self.monitor.as_ref()?.samples_up_to(self.step()), &self.learner.optimizer.parameters);
        let samples: Vec<_> =
            samples.iter().rev().step_by(samples.len() / COLUMNS as usize + 1).rev().collect();
        let first = &parameters[tensors[0]];
        let named = first.layout.slots().filter_map(|slot| Some((Some(description_of(first, slot)?), slot)));
        let moments = [(None, Slot::GRADIENT)].into_iter().chain(named).filter_map(|(buffer, slot)| {
            let of_expert = |&tensor: &usize| {
                let panel =
                    panels(&parameters[tensor]).iter().position(|(panel, _)| *panel == Panel::Slot(slot))?;
                Some(samples.iter().map(|sample| sample.statistics.sizes[tensor][panel]).collect())
            };
            Some(ExpertMoments { buffer, sizes: tensors.iter().map(of_expert).collect::<Option<_>>()? })
        });
        let moments = moments.collect();
        Some((samples.iter().map(|sample| sample.step).collect(), moments))
    }

    /// None unless the run is monitored, and its model is a mixture. The history's columns are
    /// sized for a picture that ends at `last_step`.
    pub fn expert_view(&mut self, layer: usize, inputs: &[f32], last_step: u32) -> Option<PendingExpertView> {
        let (network, last_step) = (self.learner.network.clone(), last_step.max(self.step()).max(1));
        let mixture = network.model.mixture()?;
        let layer = layer.min(mixture.layers - 1);
        let tensors = network.model.expert_weights[layer].clone();
        let (steps, moments) = self.expert_moments(&tensors)?;
        let histories = self.monitor.as_ref()?.loads.up_to(self.step(), last_step.div_ceil(COLUMNS));
        let chosen = (!inputs.is_empty()).then(|| self.learner.observe(inputs, Part::Ids(layer)));
        let (pass, layout) = (&self.learner.training, self.learner.training.layout?);
        let view = ExpertView {
            step: self.step(),
            last_step,
            layer,
            peaks: histories.iter().map(|history| history.iter().map(|it| it.max_load).collect()).collect(),
            mode: layout.mode,
            tokens: layout.tokens,
            experts: layout.experts,
            choices: layout.choices,
            capacity: layout.capacity,
            rows: layout.rows,
            tensors,
            history: histories.into_iter().nth(layer).unwrap_or_default(),
            steps,
            moments,
            bias: Vec::new(),
            batch: Vec::new(),
            chosen: Numbers::F32(Vec::new()),
        };
        let labels = network.model.transformer().map_or(Part::Targets, |_| Part::Inputs);
        let batch = [
            Part::Probabilities(layer),
            Part::Ids(layer),
            Part::Gates(layer),
            Part::RowOfSlot(layer),
            labels,
        ]
        .map(|part| pass[part].download());
        Some(PendingExpertView {
            view,
            bias: mixture.bias_rate.map(|_| pass[Part::Bias].download()),
            batch,
            chosen,
        })
    }
}
