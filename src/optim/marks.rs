//! What storing did to each value of one update: its unrounded results against those that were kept.

use super::{Inputs, Progress, Slot};
use crate::input::Numbers;
use crate::lane::{Dtype, Rounding};
use serde::Serialize;

/// Gives the cells that are drawn of a slot.
type CellsOf<'a> = &'a dyn Fn(Slot) -> Vec<f64>;

/// The order is that of the codes in `BufferMarks::marks`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Kept,
    /// It should have changed, and did not.
    Stalled,
    /// It should not be zero, and is.
    Underflowed,
    /// It is not finite.
    Overflowed,
}

const MARKS: [Mark; 4] = [Mark::Kept, Mark::Stalled, Mark::Underflowed, Mark::Overflowed];

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CellRounding {
    /// NaN for a gradient, which is new at each step.
    before: f64,
    exact: f64,
    stored: f64,
    mark: Mark,
}

impl CellRounding {
    fn new(before: f64, exact: f64, stored: f64) -> Self {
        let mark = match stored {
            _ if !stored.is_finite() => Mark::Overflowed,
            0.0 if exact != 0.0 => Mark::Underflowed,
            _ if stored == before && exact != before => Mark::Stalled,
            _ => Mark::Kept,
        };
        Self { before, exact, stored, mark }
    }
}

#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct BufferMarks {
    slot: usize,
    symbol: String,
    dtype: Dtype,
    /// For each cell, an index into `RoundingView::legend`.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Int32Array"))]
    marks: Numbers,
    /// How many cells have each mark.
    counts: [usize; 4],
    /// The cells that were asked for.
    cells: Vec<CellRounding>,
}

#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct RoundingView {
    dtype: Dtype,
    master_weights: bool,
    stochastic: bool,
    fused: bool,
    /// The update's number, and whether it has been made. If not, it is predicted.
    step: u32,
    taken: bool,
    /// The scale that it used, if the loss is scaled.
    loss_scale: Option<f64>,
    skipped: bool,
    /// As powers of two: where the dtype's values become zero, become normal, and overflow.
    edges: [i32; 3],
    /// How many of the gradient's values lie between each power of two and the next, before scaling.
    octaves: Vec<(i32, usize)>,
    legend: [Mark; 4],
    buffers: Vec<BufferMarks>,
}

fn octaves(values: &[f64]) -> Vec<(i32, usize)> {
    let mut counts = vec![0; 256];
    values
        .iter()
        .filter(|value| **value != 0.0)
        .for_each(|value| counts[usize::from(((*value as f32).to_bits() >> 23) as u8)] += 1);
    (-127..).zip(counts).filter(|(_, count)| *count > 0).collect()
}

impl RoundingView {
    /// None if nothing is held in 16 bits. `inputs` are those of each cell drawn, and `cells` are those whose
    /// values are wanted. `after` gives a slot's cells once the update has been made, with the progress then.
    pub fn new(
        inputs: &[Inputs],
        after: Option<(CellsOf, Progress)>,
        cells: &[usize],
        fused: bool,
    ) -> Option<Self> {
        let Inputs { plan, count, progress, .. } = inputs[0];
        let (precision, layout) = (plan.precision, &plan.update.layout);
        let edges = Rounding::nearest(precision.dtype).grid()?.edges();
        let marks_of = |slot: Slot, dtype, [before, exact, stored]: [&[f64]; 3]| {
            let cell = |at: usize| {
                CellRounding::new(before.get(at).copied().unwrap_or(f64::NAN), exact[at], stored[at])
            };
            let marks: Vec<_> = (0..exact.len()).map(|at| cell(at).mark as i32).collect();
            let counts = MARKS.map(|mark| marks.iter().filter(|code| **code == mark as i32).count());
            let cells = cells.iter().map(|at| cell((*at).min(exact.len() - 1))).collect();
            BufferMarks {
                slot: slot.0,
                symbol: plan.symbol_of(slot),
                dtype,
                marks: Numbers::I32(marks),
                counts,
                cells,
            }
        };
        let stored = |values: &[f64], rounding: Rounding| {
            values.iter().map(|value| rounding.stored(*value)).collect::<Vec<_>>()
        };
        let before = |slot| inputs.iter().map(|cell| cell.before(slot)).collect::<Vec<_>>();

        let given = before(Slot::GRADIENT);
        let gradient = stored(&given, plan.gradient_rounding(progress));
        let mut buffers = vec![marks_of(Slot::GRADIENT, plan.gradient_dtype(), [&[], &given, &gradient])];
        let skipped = match after {
            Some((_, after)) => after.scaler.skipped > progress.scaler.skipped,
            None => precision.scales_loss() && gradient.iter().any(|value| !value.is_finite()),
        };
        // Without the whole tensor, an update can be followed only once it has been made.
        if !skipped && (after.is_some() || plan.around.surface) {
            let mut stores = plan.update.stores.clone();
            stores.retain(|(_, slot)| Slot(*slot).lasts() && layout.len(Slot(*slot)) == plan.len());
            stores.sort_by_key(|(_, slot)| Slot(*slot).state_index().is_none());
            let mut exact = vec![Vec::new(); stores.len()];
            Inputs::evaluate_all(inputs, &mut |values| {
                exact.iter_mut().zip(&stores).for_each(|(exact, (expr, _))| exact.push(values[expr.index()]));
            });
            for (slot, exact) in stores.iter().map(|(_, slot)| Slot(*slot)).zip(exact) {
                let kept = after
                    .map_or_else(|| stored(&exact, Rounding::nearest(plan.dtype)), |(after, _)| after(slot));
                buffers.push(marks_of(slot, plan.dtype, [&before(slot), &exact, &kept]));
            }
        }
        Some(Self {
            dtype: precision.dtype,
            master_weights: precision.master_weights,
            stochastic: precision.stochastic && plan.dtype.is_half(),
            fused,
            step: count,
            taken: after.is_some(),
            loss_scale: precision.scales_loss().then_some(progress.scaler.scale),
            skipped,
            edges,
            octaves: octaves(&given),
            legend: MARKS,
            buffers,
        })
    }
}
