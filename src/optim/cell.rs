//! Following one weight through an update, without rounding, from the values that a run had stored.
//!
//! Elementwise work is done again. The results of whole-tensor operations, such as a norm, are taken as they were.

use super::update::Update;
use super::{Plan, Progress, Slot};
use crate::graph::{Expr, Operation};

/// What update `count` began with, for one of the tensor's weights.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// Its schedule has been followed to this update.
    pub plan: &'a Plan,
    pub count: u32,
    pub progress: &'a Progress,
    /// The weight's row-major position.
    pub position: usize,
    /// A slot's value at a position.
    pub slots: &'a dyn Fn(Slot, usize) -> f64,
    /// The same for each of [`Update::whole_tensor_results`].
    pub results: &'a dyn Fn(Expr, usize) -> f64,
}

impl Update {
    /// Whether a node's value at one position rests on other positions.
    pub(super) fn is_whole_tensor(&self, expr: Expr) -> bool {
        let node = &self.graph[expr];
        match node.operation {
            Operation::Expand => self.graph[node.inputs[0]].len() > 1,
            Operation::Returned(_) => true,
            Operation::Constant(_) | Operation::Scalar(_) | Operation::Input(_) | Operation::Apply(_) => {
                false
            }
            _ => !node.operation.is_alias(),
        }
    }

    /// The inputs that equations and diagrams show. A helper function's working is left out.
    pub(super) fn shown_inputs(&self, expr: Expr) -> &[Expr] {
        let node = &self.graph[expr];
        match node.operation {
            Operation::Returned(_) => &node.inputs[1..],
            Operation::Result(_) => &self.graph[node.inputs[0]].inputs,
            _ => node.operands(),
        }
    }

    /// What equations are about: the new weights and state, and the rate.
    pub(super) fn results(&self) -> impl Iterator<Item = Expr> {
        let kept = self.host_state.iter().map(|(_, value)| *value);
        self.stores.iter().map(|(value, _)| *value).chain(kept).chain(self.rate)
    }

    /// The nodes that equations and diagrams may show, in order.
    pub(super) fn shown(&self) -> Vec<Expr> {
        self.shown_from(self.results())
    }

    /// The same for any values.
    pub(super) fn shown_from(&self, roots: impl Iterator<Item = Expr>) -> Vec<Expr> {
        let mut is_shown = vec![false; self.graph.nodes.len()];
        roots.for_each(|root| is_shown[root.index()] = true);
        for expr in self.graph.exprs().rev() {
            if is_shown[expr.index()] {
                self.shown_inputs(expr).iter().for_each(|input| is_shown[input.index()] = true);
            }
        }
        self.graph.exprs().filter(|expr| is_shown[expr.index()]).collect()
    }

    /// The values that following one weight cannot work out again. The update computes each of them anyway.
    pub fn whole_tensor_results(&self) -> Vec<Expr> {
        let stored: Vec<_> = self.stores.iter().map(|(value, _)| *value).collect();
        let (needed, mut shown) = (self.graph.needed(&stored, &|_| false), self.shown());
        shown
            .retain(|expr| needed[expr.index()] && !self.graph[*expr].on_host && self.is_whole_tensor(*expr));
        shown
    }
}

impl Plan {
    /// What equations call a slot.
    pub fn symbol_of(&self, slot: Slot) -> String {
        let symbol = match slot {
            Slot::PARAMETER => "θ",
            Slot::GRADIENT => "g",
            Slot::RATE => "η_eff",
            Slot::EMA => "θ_ema",
            Slot::NOISE => "ξ",
            Slot::LOWER => "low",
            Slot::UPPER => "high",
            _ => slot.state_index().map_or("H", |index| &self.rule().states[index].symbol),
        };
        symbol.to_owned()
    }
}

impl Inputs<'_> {
    /// The position that is followed in a tensor of `len` values: the weight's own, its row's or its column's.
    fn position_in(&self, len: usize) -> usize {
        let (all, rows) = (self.plan.len(), self.plan.shape.first().copied().unwrap_or(1));
        if len == rows { self.position / (all / rows) } else { self.position % len }
    }

    pub fn before(&self, slot: Slot) -> f64 {
        (self.slots)(slot, self.position_in(self.plan.update.layout.len(slot)))
    }

    /// The value of every node that is shown, by its index.
    pub fn evaluate(&self) -> Vec<f64> {
        let mut all = Vec::new();
        Self::evaluate_all(&[*self], &mut |values| all = values.to_vec());
        all
    }

    /// The same for each of several weights of one update. As in a kernel, the host's numbers are in f64.
    pub(super) fn evaluate_all(weights: &[Self], take: &mut dyn FnMut(&[f64])) {
        Self::evaluate_nodes(weights, weights[0].plan.update.shown(), take);
    }

    pub(super) fn evaluate_nodes(weights: &[Self], mut shown: Vec<Expr>, take: &mut dyn FnMut(&[f64])) {
        let Self { plan, count, progress, .. } = weights[0];
        let (update, scalars) = (&plan.update, plan.scalars(count.into(), progress));
        let mut values = vec![f64::NAN; update.graph.nodes.len()];
        for inputs in weights {
            for &expr in &shown {
                let node = &update.graph[expr];
                let round = |value| if node.on_host { value } else { plan.dtype.working().round(value) };
                let operand =
                    |at: usize| node.inputs.get(at).map_or(0.0, |input| round(values[input.index()]));
                values[expr.index()] = match node.operation {
                    Operation::Constant(value) => value,
                    Operation::Scalar(index) => scalars[index],
                    Operation::Input(slot) if slot == Slot::GRADIENT.0 && cfg!(feature = "full") => {
                        plan.gradient_rounding(progress).stored(inputs.before(Slot::GRADIENT))
                    }
                    Operation::Input(slot) => inputs.before(Slot(slot)),
                    Operation::Apply(op) => round(op.evaluate(operand(0), operand(1), operand(2))),
                    _ if update.is_whole_tensor(expr) => {
                        (inputs.results)(expr, inputs.position_in(node.len()))
                    }
                    _ => operand(0),
                };
            }
            take(&values);
            shown.retain(|expr| !update.graph[*expr].on_host);
        }
    }
}
