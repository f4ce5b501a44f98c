//! A whole step on a surface as one scalar program: the update, and then the loss and gradient where it leads.
//! A lone run interprets it or loops over it in a shader, and a sweep runs it for many cells at once.

use super::RowLayout;
use crate::experiment::Channel;
use crate::graph::{Expr, Operation, trace, unroll};
use crate::lane::Program;
use crate::optim::{Plan, Sam, Slot};
use crate::problem::Surface;

/// How many numbers the surface gives a step: the noise, both bounds, and then t and the dials.
pub const SURROUNDINGS: usize = 9;
const SURFACE_INPUTS: usize = 6;

pub fn surroundings(surface: &Surface, count: u32) -> [f64; SURROUNDINGS] {
    let ([noise_x, noise_y], [.., t, first, second]) =
        (surface.noise_at(count), surface.inputs([0.0; 2], count));
    let [[low_x, low_y], [high_x, high_y]] = surface.bounds.unwrap_or_default();
    [noise_x, noise_y, low_x, low_y, high_x, high_y, t, first, second]
}

/// Records the gradient that SAM gives the rule, from the surface's `inputs` at the point and its `gradient` there.
/// `noise` is the batch's, so the point uphill follows it, and the update adds it to the result.
pub fn sam_gradient(
    surface: &Surface,
    sam: Sam,
    rho: Expr,
    inputs: &[Expr],
    gradient: &[Expr],
    noise: &[Expr],
) -> Vec<Expr> {
    let pairs = [0, 1].map(|axis| [inputs[axis], gradient[axis] + noise[axis]]);
    surface.slope.replay(&[&sam.uphill(&pairs, rho), &inputs[2..]].concat())[1..].to_vec()
}

/// From some of a row's `channels`, the surroundings and the plan's coefficients, to those channels a step later.
/// None if the update cannot be unrolled.
pub fn trace_step(plan: &Plan, rows: &RowLayout, surface: &Surface, channels: &[usize]) -> Option<Program> {
    let update = &plan.update;
    let (graph, outputs) = trace(|| {
        let mut row = vec![Expr::zero(); rows.width()];
        channels.iter().enumerate().for_each(|(input, channel)| row[*channel] = Expr::scalar(input));
        let table: Vec<_> =
            (channels.len()..).take(SURROUNDINGS + update.coefficients.len()).map(Expr::scalar).collect();
        let at = |row: &[Expr], slot| [&row[rows.of(slot)], &table[SURFACE_INPUTS..SURROUNDINGS]].concat();
        let here = |row: &[Expr]| {
            // The table's t is that of the next loss.
            let mut inputs = at(row, Slot::PARAMETER);
            inputs[2] = inputs[2] - Expr::one();
            inputs
        };
        if let Some((sam, rho)) = plan.transforms.sam.zip(update.sam_rho).filter(|_| cfg!(feature = "full")) {
            let rho = table[SURROUNDINGS + update.coefficient(rho)?];
            let uphill = sam_gradient(surface, sam, rho, &here(&row), &row[rows.of(Slot::GRADIENT)], &table);
            row[rows.of(Slot::GRADIENT)].copy_from_slice(&uphill);
        }
        let given = |expr: Expr| match update.graph[expr].operation {
            Operation::Input(slot) if slot == Slot::HESSIAN.0 => {
                let entries = surface.hessian().replay(&here(&row));
                Some([0, 1, 1, 2].map(|entry| entries[entry]).to_vec())
            }
            Operation::Input(slot) if slot >= Slot::NOISE.0 => {
                Some(table[2 * (slot - Slot::NOISE.0)..][..2].to_vec())
            }
            Operation::Input(slot) => Some(row[rows.of(Slot(slot))].to_vec()),
            _ => update.coefficients.binary_search(&expr).ok().map(|at| vec![table[SURROUNDINGS + at]]),
        };
        let stored = unroll(
            &update.graph,
            &update.stores.iter().map(|(value, _)| *value).collect::<Vec<_>>(),
            &given,
        )?;
        for ((_, slot), values) in update.stores.iter().zip(stored) {
            row[rows.of(Slot(*slot))].copy_from_slice(&values);
        }

        let slope = surface.slope.replay(&at(&row, Slot::PARAMETER));
        row[Channel::LOSS.0] = slope[0];
        row[rows.of(Slot::GRADIENT)].copy_from_slice(&slope[1..]);
        if update.layout.has(Slot::EMA) {
            row[Channel::EMA_LOSS.0] = surface.loss.replay(&at(&row, Slot::EMA))[0];
        }
        Some(channels.iter().map(|channel| row[*channel]).collect::<Vec<_>>())
    });
    Some(graph.program(&outputs?))
}
