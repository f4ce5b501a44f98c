//! Why a run's weights moved as they did: one update, followed with its real numbers.

use super::step::sam_gradient;
use super::{RowLayout, Snapshot, SurfaceRun};
use crate::experiment::Stepper;
use crate::graph::{Expr, Operation, trace, unroll};
use crate::lane::Dtype;
use crate::optim::{Equation, Inputs, Plan, RoundingView, Slot};
use crate::problem::Surface;
use crate::rules::Role;

#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Explanation {
    /// The update's number, counting from 1.
    step: u32,
    /// Whether the run has made it. At step 0, and after diverging, the next one is explained.
    taken: bool,
    from: [f64; 2],
    to: [f64; 2],
    gradient: [f64; 2],
    momentum: Option<[f64; 2]>,
    /// The rate that each axis really got. NaN if the rule does not say.
    rate: [f64; 2],
    equations: Vec<Equation>,
}

impl Snapshot {
    /// What a slot holds as the next update begins.
    pub(super) fn incoming(&self, slot: Slot, rows: &RowLayout, surface: &Surface, plan: &Plan) -> Vec<f64> {
        if let Some(sam) = plan.transforms.sam.filter(|_| cfg!(feature = "full") && slot == Slot::GRADIENT) {
            let (graph, uphill) = trace(|| {
                let scalars: Vec<_> = (0..10).map(Expr::scalar).collect();
                sam_gradient(surface, sam, scalars[9], &scalars[..5], &scalars[5..7], &scalars[7..9])
            });
            let point = rows.pair(&self.row, Slot::PARAMETER).map(|at| plan.precision.dtype.round(at));
            let (inputs, noise) = (surface.inputs(point, self.step), surface.noise_at(self.step + 1));
            let numbers = [&inputs[..], &rows.pair(&self.row, slot), &noise, &[sam.rho]].concat();
            return match plan.dtype {
                Dtype::F64 => graph.program(&uphill).evaluate(&numbers),
                _ => graph.program(&uphill).evaluate_in::<f32>(&numbers),
            };
        }
        match slot {
            Slot::NOISE => surface.noise_at(self.step + 1).to_vec(),
            Slot::LOWER | Slot::UPPER => {
                surface.bounds.unwrap_or_default()[usize::from(slot == Slot::UPPER)].to_vec()
            }
            Slot::HESSIAN => {
                let entries = surface
                    .hessian()
                    .evaluate(&surface.inputs(rows.pair(&self.row, Slot::PARAMETER), self.step));
                [0, 1, 1, 2].map(|entry| entries[entry]).to_vec()
            }
            _ => self.row[rows.of(slot)].to_vec(),
        }
    }
}

impl SurfaceRun {
    /// Shows `look` the update that led to `step`, or else the next: its inputs for x and for y, the
    /// snapshot that it began with, and whether it has been made.
    fn follow_update<R>(&self, step: u32, look: impl FnOnce([Inputs; 2], &Snapshot, bool) -> R) -> R {
        let made = self.previous().filter(|_| self.divergence_by(step).is_none());
        let from = made.unwrap_or(&self.now);
        let (count, mut plan) =
            (from.step + 1, self.setup.eras[self.setup.era_after(from.step)].plans[0].clone());
        plan.follow_schedule(count.into(), &from.progress);
        let incoming = |slot| from.incoming(slot, &self.rows, &self.surface, &plan);

        // With every input a constant, unrolling folds the whole update.
        let (update, scalars) = (&plan.update, plan.scalars(count.into(), &from.progress));
        let wanted = update.whole_tensor_results();
        let (folded, results) = trace(|| {
            unroll(&update.graph, &wanted, &|expr| match update.graph[expr].operation {
                Operation::Input(slot) => {
                    Some(incoming(Slot(slot)).into_iter().map(Expr::constant).collect())
                }
                Operation::Scalar(index) => Some(vec![Expr::constant(scalars[index])]),
                _ => None,
            })
        });
        let result = |expr, at: usize| {
            Some(folded.program(&[results.as_ref()?[wanted.binary_search(&expr).ok()?][at]]).evaluate(&[])[0])
        };
        let inputs = Inputs {
            plan: &plan,
            count,
            progress: &from.progress,
            position: 0,
            slots: &|slot, at| incoming(slot)[at],
            results: &|expr, at| result(expr, at).unwrap_or(f64::NAN),
        };
        look([inputs, Inputs { position: 1, ..inputs }], from, made.is_some())
    }

    /// With the equations of x (`weight` 0) or y.
    pub fn explain(&self, step: u32, weight: usize) -> Explanation {
        self.follow_update(step, |inputs, from, taken| {
            let (update, values) = (&inputs[0].plan.update, inputs.map(|axis| axis.evaluate()));
            let after = |slot: Slot| {
                let (stored, _) =
                    update.stores.iter().find(|(_, own)| *own == slot.0 && update.layout.len(slot) == 2)?;
                Some([0, 1].map(|axis| values[axis][stored.index()]))
            };
            let momentum = self.buffers().into_iter().find(|buffer| buffer.role == Role::Momentum);
            Explanation {
                step: inputs[0].count,
                taken,
                from: self.rows.pair(&from.row, Slot::PARAMETER),
                to: after(Slot::PARAMETER).unwrap_or([f64::NAN; 2]),
                gradient: inputs.map(|axis| axis.before(Slot::GRADIENT)),
                momentum: momentum.and_then(|buffer| after(Slot(buffer.slot))),
                rate: after(Slot::RATE).unwrap_or([f64::NAN; 2]),
                equations: inputs[weight].equations(&values[weight]),
            }
        })
    }

    /// What each line of the rule gave for x or y, in the update that `explain` is about.
    #[cfg(feature = "full")]
    pub fn lines(&self, step: u32, weight: usize) -> crate::optim::LineView {
        use crate::experiment::divergence::is_out_of_range;
        self.follow_update(step, |inputs, _, _| crate::optim::LineView {
            values: inputs[weight].line_values(true),
            culprit: self.divergence_by(step).filter(|it| it.step > 0).and_then(|_| {
                crate::optim::Culprit::find(&inputs[..1], &inputs[0].plan.options.rule, is_out_of_range)
            }),
        })
    }

    /// Of x and y, in the update that `explain` is about.
    pub fn rounding(&self, step: u32) -> Option<RoundingView> {
        let after = |slot| self.now.row[self.rows.of(slot)].to_vec();
        self.follow_update(step, |inputs, _, taken| {
            RoundingView::new(
                &inputs,
                taken.then_some((&after, self.now.progress)),
                &[0, 1],
                self.placement.settings().fused,
            )
        })
    }
}
