//! A loss over two weights, with its exact derivatives.

use super::SURFACES;
use super::noise::Noise;
use crate::error::{Code, Result};
use crate::formula;
use crate::graph::{Expr, derivative, trace};
use crate::input::{Dialect, Field, Options, Range};
use crate::lane::Program;
use std::cell::OnceCell;

/// x, y, t and two dials.
pub type SurfaceInputs<T> = [T; 5];

pub struct Surface {
    pub loss: Program,
    /// The loss, then its gradient.
    pub slope: Program,
    hessian: OnceCell<Program>,
    pub dials: [f64; 2],
    pub start: [f64; 2],
    pub noise: Option<Noise>,
    /// The lower bounds of x and y, then the upper ones.
    pub bounds: Option<[[f64; 2]; 2]>,
}

impl Surface {
    /// Past this, a run counts as diverged before it has moved.
    pub const REACHABLE: Range = Range::closed(-1e30, 1e30);

    pub fn read(field: &Field, seed: u32) -> Result<Self> {
        field.only(&["kind", "name", "options", "formula", "start", "noise", "bounds"])?;
        let (name, typed) = (field.get("name"), field.get("formula"));
        if name.is_given() && typed.is_given() {
            return Err(typed.error(Code::GivenTwice).text("other", "name"));
        }
        let names: Vec<_> = SURFACES.iter().map(|spec| spec.name).collect();
        let spec = name.given().map(|name| name.choice(&names)).transpose()?.map(|index| &SURFACES[index]);
        let table = spec.map_or(&[][..], |spec| spec.options);
        let options = Options::read(table, &field.get("options"), Dialect::Torch, &[])?;
        let variables: Vec<_> =
            ["x", "y", "t"].into_iter().chain(table.iter().map(|dial| dial.name)).collect();
        let text = spec.map_or_else(|| typed.text(), |spec| Ok(spec.formula))?;
        let (graph, outputs) = trace(|| {
            let loss = formula::record(text, &variables, &typed.path)?;
            Ok([loss, derivative(loss, Expr::scalar(0)), derivative(loss, Expr::scalar(1))])
        });
        let outputs: [Expr; 3] = outputs?;
        let start = match field.get("start").given() {
            Some(start) => start.pair(Surface::REACHABLE)?,
            None => spec.map_or([-2.0, 1.5], |spec| spec.start),
        };
        Ok(Self {
            loss: graph.program(&outputs[..1]),
            slope: graph.program(&outputs),
            hessian: OnceCell::new(),
            dials: [0, 1].map(|index| table.get(index).map_or(0.0, |dial| options.number(dial.name))),
            start,
            noise: field.get("noise").given().map(|noise| Noise::read(&noise, seed)).transpose()?,
            bounds: field.get("bounds").given().map(|bounds| read_bounds(&bounds)).transpose()?,
        })
    }

    /// The inputs for the loss after `step` updates, which is the one that update `step + 1` descends.
    pub fn inputs(&self, [x, y]: [f64; 2], step: u32) -> SurfaceInputs<f64> {
        [x, y, f64::from(step) + 1.0, self.dials[0], self.dials[1]]
    }

    pub fn changes_with_time(&self) -> bool {
        self.loss.reads(2)
    }

    pub fn noise_at(&self, count: u32) -> [f64; 2] {
        self.noise.as_ref().map_or([0.0; 2], |noise| noise.at(count))
    }

    /// A program for the second derivatives xx, xy and yy.
    pub fn hessian(&self) -> &Program {
        self.hessian.get_or_init(|| self.trace_hessian())
    }

    fn trace_hessian(&self) -> Program {
        let (graph, outputs) = trace(|| {
            let inputs: SurfaceInputs<Expr> = std::array::from_fn(Expr::scalar);
            let slope = self.slope.replay(&inputs);
            [(1, 0), (1, 1), (2, 1)].map(|(first, second)| derivative(slope[first], inputs[second]))
        });
        graph.program(&outputs)
    }

    /// Evaluates one of this surface's programs in f64.
    pub fn evaluate(
        &self,
        program: &Program,
        at: [f64; 2],
        step: u32,
        registers: &mut Vec<[f64; 1]>,
    ) -> [f64; 3] {
        let mut outputs = [[0.0]; 3];
        program.run(&self.inputs(at, step).map(|input| [input]), registers, &mut outputs);
        outputs.map(|[output]| output)
    }

    /// The larger eigenvalue of a Hessian.
    pub fn sharpness([xx, xy, yy]: [f64; 3]) -> f64 {
        let half_gap = (xx - yy) / 2.0;
        (xx + yy) / 2.0 + (half_gap * half_gap + xy * xy).sqrt()
    }
}

/// Reads `[[x_low, x_high], [y_low, y_high]]`.
fn read_bounds(field: &Field) -> Result<[[f64; 2]; 2]> {
    let mut bounds = [[0.0; 2]; 2];
    for (axis, span) in field.tuple(2)?.iter().enumerate() {
        let [low, high] = span.pair(Surface::REACHABLE)?;
        if low > high {
            return Err(Code::NotAscending.at(&span.path).number("value", high).number("before", low));
        }
        (bounds[0][axis], bounds[1][axis]) = (low, high);
    }
    Ok(bounds)
}
