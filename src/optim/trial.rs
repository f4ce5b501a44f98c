//! Measuring a plan fused and unfused, on the same weights and gradients.

use super::{Optimizer, Plan, Slot};
use crate::clock;
use crate::device::Placement;
use crate::error::Result;
use crate::input::TensorInput;
use crate::lane::hash_onto;
use crate::limits::Reservation;

/// Wide, so that Muon's square matrices stay small.
const SHAPE: [usize; 2] = [32, 2048];
/// For a rule that decomposes a square matrix for each side, as Shampoo does.
const SMALL_SHAPE: [usize; 2] = [32, 64];
/// As in a freshly made layer. Beside 1, bf16 would lose most steps whole.
const WEIGHT_SIZE: f64 = 0.05;
const STEPS: u32 = 10;
const ROUNDS: usize = 5;
/// Browsers coarsen their clocks, so a round takes at least this long.
const SHORTEST_ROUND_MS: f64 = 8.0;

#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Trial {
    weights: usize,
    steps: u32,
    /// The median time of a step, fused and then unfused.
    ms: [f64; 2],
    /// Between the two sets of weights after `steps` steps.
    largest_difference: f64,
    differing: usize,
}

/// Between 0.5 and 1.5 in size, of either sign, which every format holds and can square.
fn values(len: usize, round: u32) -> Vec<f64> {
    let value =
        |bits: u32| (0.5 + f64::from(bits) / f64::from(u32::MAX)) * if bits & 1 == 0 { 1.0 } else { -1.0 };
    (0..len as u32).map(|index| value(hash_onto(hash_onto(0, round), index))).collect()
}

async fn finished(optimizer: &Optimizer) -> Result<()> {
    match optimizer.placement().gpu() {
        Some(gpu) => gpu.drained().await,
        None => Ok(()),
    }
}

/// An optimizer that has taken the trial's steps, and its weights.
async fn stepped(plan: &Plan, placement: &Placement, fused: bool) -> Result<(Optimizer, Vec<f64>)> {
    let mut optimizer = Optimizer::new(&placement.changed(|settings| settings.fused = fused));
    let first = values(plan.len(), 0).into_iter().map(|value| value * WEIGHT_SIZE).collect();
    optimizer.add("", &TensorInput::listed(first, &plan.shape, ""), plan, &plan.update.layout)?;
    for (slot, bound) in [(Slot::LOWER, -2.0), (Slot::UPPER, 2.0)]
        .into_iter()
        .filter(|(slot, _)| plan.update.layout.has(*slot))
    {
        optimizer.parameters[0][slot].write(&vec![bound; plan.len()]);
    }
    for step in 1..=STEPS {
        optimizer.parameters[0][Slot::GRADIENT].write(&values(plan.len(), step));
        optimizer.update();
    }
    let weights = optimizer.parameters[0][Slot::PARAMETER].download();
    finished(&optimizer).await?;
    Ok((optimizer, weights.take()?.into_f64()))
}

/// The time of one step. `steps` grows until there are enough of them to time.
async fn time_step(optimizer: &mut Optimizer, steps: &mut u32) -> Result<f64> {
    loop {
        let began = clock::now();
        (0..*steps).for_each(|_| _ = optimizer.update());
        finished(optimizer).await?;
        let elapsed = clock::now() - began;
        if elapsed >= SHORTEST_ROUND_MS || *steps >= 1024 {
            return Ok(elapsed / f64::from(*steps));
        }
        *steps *= 2;
    }
}

impl Trial {
    pub async fn run(mut plan: Plan, placement: Placement) -> Result<Self> {
        (plan.shape, plan.around.surface, plan.around.network) = (SMALL_SHAPE.to_vec(), false, true);
        plan.precision.without_loss_scaling();
        plan.trace()?;
        if !plan.update.needs_host() {
            plan.shape = SHAPE.to_vec();
            plan.trace()?;
        }
        let _memory = Reservation::new(
            2.0 * plan.values(&plan.update.layout, false) * plan.dtype.bytes() as f64,
            "runs",
        )?;
        let placement = if plan.update.needs_host() { placement.on_cpu() } else { placement };
        let (fused, fused_weights) = stepped(&plan, &placement, true).await?;
        let (unfused, unfused_weights) = stepped(&plan, &placement, false).await?;
        let mut sides = [fused, unfused].map(|optimizer| (optimizer, 2, [0.0; ROUNDS]));
        for round in 0..ROUNDS {
            for (optimizer, steps, times) in &mut sides {
                times[round] = time_step(optimizer, steps).await?;
            }
        }
        let pairs =
            fused_weights.iter().zip(&unfused_weights).filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
        let gaps: Vec<_> = pairs.map(|(a, b)| (a - b).abs()).collect();
        Ok(Self {
            weights: fused_weights.len(),
            steps: STEPS,
            ms: sides.map(|(_, _, mut times)| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1),
            largest_difference: gaps.iter().copied().max_by(f64::total_cmp).unwrap_or(0.0),
            differing: gaps.len(),
        })
    }
}
