//! A run's tensors as the page shows them: the sizes of them all, and one opened up.

use super::NetworkRun;
use super::inspect::description_of;
use super::monitor::Sample;
use super::sheet::{Panel, Sampling};
use super::statistics::{Histogram, panels};
use crate::error::Result;
use crate::experiment::Stepper;
use crate::input::Numbers;
use crate::optim::{Equation, RoundingView, Slot};

const HISTORY_COLUMNS: u64 = 96;

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct PanelView {
    /// None for the update.
    slot: Option<usize>,
    /// A buffer's own name, symbol and meaning.
    buffer: Option<[String; 3]>,
    magnitude: bool,
    /// Whether it has a value for each weight. The next three are then the weights'.
    per_weight: bool,
    shape: Vec<usize>,
    grid: [usize; 2],
    gaps: [usize; 2],
    bytes: usize,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float64Array"))]
    values: Numbers,
    /// One for each of the view's `steps`.
    histograms: Vec<Histogram>,
}

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct TensorView {
    /// The rows and columns in each panel, and how far apart in the tensor they lie.
    grid: [usize; 2],
    gaps: [usize; 2],
    steps: Vec<u32>,
    panels: Vec<PanelView>,
    /// The cell that `equations` is about. They are empty until an update has been made.
    cell: usize,
    equations: Vec<Equation>,
}

/// One value for each tensor, at the latest step. It is NaN where there is none.
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct TensorSizes {
    /// Root mean squares. The second moment is the first of the rule's buffers that holds magnitudes.
    grad: Vec<f32>,
    second_moment: Vec<f32>,
    update_ratio: Vec<f32>,
}

impl NetworkRun {
    /// None unless the run is monitored.
    pub fn tensor_sizes(&self) -> Option<TensorSizes> {
        let (statistics, parameters) =
            (&self.monitor.as_ref()?.latest.as_ref()?.statistics, &self.learner.optimizer.parameters);
        let each = |size: &dyn Fn(usize) -> Option<f32>| {
            (0..parameters.len()).map(|tensor| size(tensor).unwrap_or(f32::NAN)).collect()
        };
        Some(TensorSizes {
            grad: each(&|tensor| Some(statistics.sizes[tensor][1])),
            second_moment: each(&|tensor| {
                let panel = panels(&parameters[tensor]).iter().position(|(_, is_magnitude)| *is_magnitude)?;
                Some(statistics.sizes[tensor][panel])
            }),
            update_ratio: each(&|tensor| (self.step() > 0).then(|| statistics.update_ratio(tensor))),
        })
    }

    /// Reads one size of a tensor off a sample: `grad`, `update_ratio`, or a buffer by its name.
    pub fn size_in_sample(&self, tensor: &str, name: &str) -> impl Fn(&Sample) -> Option<f64> + use<> {
        let parameters = &self.learner.optimizer.parameters;
        let (tensor, is_ratio) = (parameters.iter().position(|it| it.name == tensor), name == "update_ratio");
        let panel = tensor.map(|tensor| &parameters[tensor]).and_then(|parameter| {
            panels(parameter).into_iter().position(|(panel, _)| match panel {
                Panel::Slot(Slot::GRADIENT) => name == "grad",
                Panel::Slot(slot) => description_of(parameter, slot).is_some_and(|[own, ..]| own == name),
                Panel::Update => false,
            })
        });
        move |Sample { step, statistics, .. }| match (tensor?, panel) {
            (tensor, Some(panel)) => Some(statistics.sizes[tensor][panel].into()),
            (tensor, None) => (is_ratio && *step > 0).then(|| statistics.update_ratio(tensor).into()),
        }
    }

    /// Reads a tensor back for `view`, `rounding` and `lines`. False if it must be called again once the GPU has settled.
    pub fn open(&mut self, tensor: usize) -> Result<bool> {
        let optimizer = &mut self.learner.optimizer;
        let Some(latest) = self.monitor.as_mut().and_then(|monitor| monitor.latest.as_mut()) else {
            return Ok(true);
        };
        if tensor >= optimizer.parameters.len()
            || latest.capture.as_ref().is_some_and(|it| it.tensor == tensor)
        {
            return Ok(true);
        }
        let asked = latest.opening.take().filter(|it| it.tensor == tensor);
        let opening = asked.unwrap_or_else(|| latest.snapshot.request(tensor, optimizer));
        // This part is asked for last.
        let is_back = opening.before.values.is_ready();
        match is_back {
            true => latest.capture = Some(opening.take()?),
            false => latest.opening = Some(opening),
        }
        optimizer.placement().check().map(|()| is_back)
    }

    /// None unless the run is monitored, and the tensor is open.
    pub fn view(&self, tensor: usize, cell: usize) -> Option<TensorView> {
        let step = self.step();
        let (monitor, parameter) = (self.monitor.as_ref()?, self.learner.optimizer.parameters.get(tensor)?);
        let (capture, samples) = (monitor.capture(tensor)?, monitor.samples_up_to(step).iter());
        let samples: Vec<_> = samples.filter(|sample| !sample.statistics.histograms.is_empty()).collect();
        // One for each column of the picture is enough.
        let column = |sample: &Sample| u64::from(sample.step) * HISTORY_COLUMNS / u64::from(step.max(1));
        let samples: Vec<_> =
            samples.chunk_by(|a, b| column(a) == column(b)).map(|group| group[group.len() - 1]).collect();
        let Sampling { grid, gaps, .. } = Sampling::of(&parameter.plan.shape);
        let cell = cell.min(grid[0] * grid[1] - 1);
        let taller = parameter.plan.layout_if_not_square();
        let view = |(index, (panel, magnitude)): (usize, (Panel, bool))| {
            let slot = if let Panel::Slot(slot) = panel { Some(slot) } else { None };
            let shape = parameter.layout.shape(slot.unwrap_or(Slot::PARAMETER));
            let Sampling { grid, gaps, .. } = Sampling::of(shape);
            PanelView {
                slot: slot.map(|slot| slot.0),
                buffer: slot.and_then(|slot| description_of(parameter, slot)),
                per_weight: shape == parameter.plan.shape
                    && taller.as_ref().zip(slot).is_none_or(|(layout, slot)| {
                        !layout.has(slot) || layout.shape(slot) == layout.shape(Slot::PARAMETER)
                    }),
                shape: shape.to_vec(),
                grid,
                gaps,
                bytes: shape.iter().product::<usize>() * parameter.plan.dtype.real_bytes(),
                magnitude,
                values: Numbers::F64(capture.values(panel)),
                histograms: samples
                    .iter()
                    .map(|sample| sample.statistics.histograms[tensor][index].clone())
                    .collect(),
            }
        };
        let equations = match capture.after {
            Some(_) => capture.follow(cell..cell + 1, |inputs| inputs[0].equations(&inputs[0].evaluate())),
            None => Vec::new(),
        };
        let (steps, panels) =
            (samples.iter().map(|sample| sample.step).collect(), panels(parameter).into_iter().enumerate());
        Some(TensorView { grid, gaps, steps, panels: panels.map(view).collect(), cell, equations })
    }

    /// What rounding did to the cells of `view`. None unless the run is monitored, and in a 16-bit format.
    pub fn rounding(&self, tensor: usize, cell: usize) -> Option<RoundingView> {
        let capture =
            self.monitor.as_ref()?.capture(tensor).filter(|_| self.placement().dtype().is_half())?;
        let parameter = self.learner.optimizer.parameters.get(tensor)?;
        let after = |slot| capture.values(Panel::Slot(slot));
        let after = capture.after.as_ref().map(|_| (&after as _, parameter.progress));
        capture.follow(0..Sampling::of(&parameter.plan.shape).cells(), |inputs| {
            RoundingView::new(inputs, after, &[cell], self.placement().settings().fused)
        })
    }
}
