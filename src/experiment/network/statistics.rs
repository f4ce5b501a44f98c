//! What is kept of every buffer of every tensor: its size, and a histogram.

use super::sheet::Panel;
use crate::optim::{Parameter, Slot};
use crate::rules::Role;

const BINS: usize = 32;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Histogram {
    /// The ends of its bins: of the values, or for a magnitude of their powers of ten.
    span: [f32; 2],
    /// In 255ths of the fullest bin, rounded up.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number[]"))]
    counts: [u8; BINS],
}

impl Histogram {
    pub fn of(mut values: Vec<f64>, is_magnitude: bool) -> Self {
        if is_magnitude {
            values.iter_mut().for_each(|value| *value = libm::log10f(*value as f32).into());
        }
        values.retain(|value| value.is_finite());
        let Some(&first) = values.first() else { return Self::default() };
        // `min` and `max` are calls in wasm.
        let [low, high] = values.iter().fold([first; 2], |[low, high], &value| {
            [if value < low { value } else { low }, if value > high { value } else { high }]
        });
        let (mut counts, scale) = ([0usize; BINS], BINS as f64 / (high - low));
        values.iter().for_each(|value| counts[(((value - low) * scale) as usize).min(BINS - 1)] += 1);
        let fullest = counts.into_iter().fold(1, usize::max);
        Self {
            span: [low as f32, high as f32],
            counts: counts.map(|count| (255 * count).div_ceil(fullest) as u8),
        }
    }
}

/// Each panel of a tensor in the order shown, and whether it holds magnitudes. The weights are first, the
/// gradient second and the update last.
pub fn panels(parameter: &Parameter) -> Vec<(Panel, bool)> {
    let states = parameter.plan.rule().states.iter().enumerate();
    let own = states.map(|(index, spec)| (Slot::state(index), spec.role == Role::Magnitude));
    let slots = [(Slot::PARAMETER, false), (Slot::GRADIENT, false)]
        .into_iter()
        .chain(own)
        .chain([(Slot::EMA, false)]);
    let used = slots.filter(|(slot, _)| parameter.layout.has(*slot));
    used.map(|(slot, magnitude)| (Panel::Slot(slot), magnitude)).chain([(Panel::Update, false)]).collect()
}

/// Both lists go by tensor, and then by panel.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Statistics {
    /// Root mean squares.
    pub sizes: Vec<Vec<f32>>,
    /// Empty at a step that has none.
    pub histograms: Vec<Vec<Histogram>>,
}

impl Statistics {
    /// The size of a tensor's update, over that of its weights.
    pub fn update_ratio(&self, tensor: usize) -> f32 {
        let sizes = &self.sizes[tensor];
        sizes[sizes.len() - 1] / sizes[0]
    }

    /// Rearranges a tensor's panels from those of `from` to those of `to`. A new buffer still has its first value.
    pub fn adapt(&mut self, tensor: usize, from: &Parameter, to: &Parameter) {
        let (known, mut sizes, mut histograms) = (panels(from), Vec::new(), Vec::new());
        for (panel, is_magnitude) in panels(to) {
            let at = known.iter().position(|(other, _)| *other == panel);
            let slot = if let Panel::Slot(slot) = panel { slot } else { Slot::PARAMETER };
            let first = to.plan.first_value(slot).unwrap_or(0.0);
            sizes.push(at.map_or(first.abs() as f32, |at| self.sizes[tensor][at]));
            histograms.extend(self.histograms.get(tensor).map(|own| {
                at.map_or_else(|| Histogram::of(vec![first], is_magnitude), |at| own[at].clone())
            }));
        }
        self.sizes[tensor] = sizes;
        if let Some(own) = self.histograms.get_mut(tensor) {
            *own = histograms;
        }
    }
}
