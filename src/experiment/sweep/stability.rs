//! Where theory says that SGD stops converging on a quadratic.

use super::Sweep;
use crate::optim::Plan;
use crate::problem::Surface;
use serde::Serialize;

const POINTS: usize = 129;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Boundary {
    /// The largest curvature, L.
    sharpness: f64,
    /// Each as a share of the way along x, then y.
    points: Vec<[f64; 2]>,
}

/// Whether both roots of the steepest direction's recurrence lie inside the unit circle.
fn is_stable(Plan { options, .. }: &Plan, sharpness: f64) -> bool {
    let number = |name| options.get(name).unwrap_or(0.0);
    let momentum = number("momentum");
    let taken = if momentum == 0.0 { 1.0 } else { 1.0 - number("dampening") };
    let ahead = if options.is_on("nesterov") { 1.0 + 2.0 * momentum } else { 1.0 };
    let gain = number("lr") * taken * ahead * (sharpness + number("weight_decay"));
    momentum < 1.0 && taken >= 0.0 && gain < 2.0 * (1.0 + momentum)
}

impl Sweep {
    /// For SGD at a constant rate, with nothing done to its gradient.
    pub(super) fn boundary(&self, surface: &Surface) -> Option<Boundary> {
        let mut plan = self
            .variants
            .setup([0, 1].map(|axis| self.values[axis][0]))
            .ok()?
            .eras
            .remove(0)
            .plans
            .distinct
            .remove(0);
        let altered = self.variants.has_any(&["schedule", "changes", "groups", "clip", "loss_scale", "sam"])
            || self.variants.has_path()
            || !plan.options.formulas.is_empty();
        if !plan.rule().is_built_in || plan.rule().name != "SGD" || altered || plan.options.is_on("maximize")
        {
            return None;
        }
        let sharpness = surface.constant_sharpness()?;
        let entries: Vec<_> = self.variants.varied.iter().map(|varied| varied.entry(&plan)).collect();
        let is_rate_upwards = entries.get(1) == Some(&plan.options.index_of("lr"));
        let mut stable_at = |shares: [f64; 2]| {
            for ((entry, axis), share) in entries.iter().zip(&self.request.axes).zip(shares) {
                entry.inspect(|entry| plan.vary(*entry, axis.at(share), 1.0));
            }
            is_stable(&plan, sharpness)
        };
        // Along the rate there is exactly one crossing.
        let along = usize::from(entries[0].is_none() || is_rate_upwards);
        let crossing = |line: usize| {
            let [mut low, mut high] = [[line as f64 / (POINTS - 1) as f64; 2]; 2];
            (low[along], high[along]) = (0.0, 1.0);
            let first = stable_at(low);
            (first != stable_at(high)).then(|| {
                for _ in 0..24 {
                    let middle = [0, 1].map(|axis| (low[axis] + high[axis]) / 2.0);
                    *(if stable_at(middle) == first { &mut low } else { &mut high }) = middle;
                }
                low
            })
        };
        Some(Boundary { sharpness, points: (0..POINTS).filter_map(crossing).collect() })
    }
}
