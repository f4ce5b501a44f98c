//! What each line of a rule's text gave in one update, and which line is to blame for a divergence.

use super::{Inputs, Slot};
use crate::graph::{Evaluation, Expr, Operation};
use crate::language::Line;
use serde::Serialize;
use std::rc::Rc;

/// The most [`Evaluation::cost`] that is spent at every frame, and once on a divergence.
const COST_OF_VALUES: f64 = 1e6;
const COST_OF_BLAME: f64 = 16e6;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LineValue {
    line: usize,
    /// For the weight that is followed. None if it cannot be worked out.
    value: Option<f64>,
    shape: Vec<usize>,
    is_flag: bool,
}

/// The first line that gave a value that is not finite, or else the first that gave one out of range.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Culprit {
    line: usize,
    value: f64,
    tensor: usize,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LineView {
    /// Of the lines that were reached, in order. A line that gave a tuple has several.
    pub values: Vec<LineValue>,
    pub culprit: Option<Culprit>,
}

fn exprs_of(lines: &[Line]) -> impl Iterator<Item = Expr> {
    lines.iter().flat_map(|line| [line.value].into_iter().chain(line.reached))
}

/// Every value of every line, in each of the tensors of one update. None if that would cost over `budget`.
fn evaluate_whole(tensors: &[Inputs], budget: f64) -> Option<Vec<Vec<Vec<f64>>>> {
    let mut passes = Vec::new();
    for Inputs { plan, count, progress, .. } in tensors {
        let update = &plan.update;
        let roots: Vec<_> = exprs_of(&update.lines).chain(update.totals.iter().copied()).collect();
        let evaluation = Evaluation::new(&update.graph, &roots, plan.dtype.working());
        passes.push((evaluation, plan.scalars((*count).into(), progress)));
    }
    if passes.iter().map(|(evaluation, _)| evaluation.cost()).sum::<f64>() > budget {
        return None;
    }
    // As in `Optimizer::sum_total`, clipping sums over all tensors, and a rule over those that share it.
    let mut is_clipping = tensors[0].plan.transforms.clip_norm.is_some();
    loop {
        let mut terms = Vec::new();
        for (Inputs { plan, progress, slots, .. }, (evaluation, scalars)) in tensors.iter().zip(&mut passes) {
            let gradient = plan.gradient_rounding(progress);
            let term = evaluation.advance(&|operation, at| match *operation {
                Operation::Input(slot) if slot == Slot::GRADIENT.0 => gradient.stored(slots(Slot(slot), at)),
                Operation::Input(slot) => slots(Slot(slot), at),
                Operation::Scalar(index) => scalars[index],
                _ => f64::NAN,
            });
            terms.extend(term.map(|term| (&plan.options.rule, term, evaluation)));
        }
        let Some(&(first, ..)) = terms.first() else { break };
        terms.retain(|(rule, ..)| is_clipping || Rc::ptr_eq(rule, first));
        let total = terms.iter().map(|(_, term, _)| term).sum();
        terms.into_iter().for_each(|(.., evaluation)| evaluation.give_total(total));
        is_clipping = false;
    }
    Some(passes.into_iter().map(|(evaluation, _)| evaluation.values).collect())
}

impl Culprit {
    /// Among the lines of `rule`. `tensors` must give all their values.
    /// No line is to blame if a gradient was out of range already.
    pub fn find(
        tensors: &[Inputs],
        rule: &Rc<crate::rules::Rule>,
        is_out_of_range: fn(f64) -> bool,
    ) -> Option<Self> {
        let has_bad_gradient =
            |it: &Inputs| (0..it.plan.len()).any(|at| !(it.slots)(Slot::GRADIENT, at).is_finite());
        if tensors.iter().any(has_bad_gradient) {
            return None;
        }
        let mut found = Vec::new();
        for (tensor, (inputs, values)) in
            tensors.iter().zip(evaluate_whole(tensors, COST_OF_BLAME)?).enumerate()
        {
            let (plan, update) = (inputs.plan, &inputs.plan.update);
            let lines = update.lines.iter().enumerate().filter(|_| Rc::ptr_eq(&plan.options.rule, rule));
            for (order, line) in lines {
                let node = &update.graph[line.value];
                let is_reached = line.reached.is_none_or(|it| values[it.index()][0] != 0.0);
                // An infinity that is written out, or an option that is infinite, is meant.
                let source = &update.graph[update.graph.source(line.value)].operation;
                if !is_reached || matches!(source, Operation::Constant(_) | Operation::Scalar(_)) {
                    continue;
                }
                let stored = |value: &f64| match line.is_stored && !node.on_host {
                    true => plan.dtype.round(*value),
                    false => *value,
                };
                let bad = values[line.value.index()].iter().map(stored).filter(|it| is_out_of_range(*it));
                let worst = bad.min_by_key(|value| value.is_finite());
                found.extend(worst.map(|value| (order, Self { line: line.number, value, tensor })));
            }
        }
        found.into_iter().min_by_key(|(order, it)| (it.value.is_finite(), *order)).map(|(_, it)| it)
    }
}

impl Inputs<'_> {
    /// `is_whole` says that `slots` has every value, and that any total is this tensor's own.
    /// Otherwise a line that rests on a whole-tensor result that the update does not keep has no value.
    pub fn line_values(&self, is_whole: bool) -> Vec<LineValue> {
        let update = &self.plan.update;
        let whole = is_whole.then(|| evaluate_whole(&[*self], COST_OF_VALUES)).flatten();
        let (nodes, kept) = (update.shown_from(exprs_of(&update.lines)), update.whole_tensor_results());
        let mut is_known = vec![true; update.graph.nodes.len()];
        for &expr in nodes.iter().filter(|_| whole.is_none()) {
            is_known[expr.index()] = match update.is_whole_tensor(expr) {
                true => kept.contains(&expr),
                false => update.shown_inputs(expr).iter().all(|input| is_known[input.index()]),
            };
        }
        let results = |expr: Expr, at: usize| match &whole {
            Some(tensors) => tensors[0][expr.index()].get(at).copied().unwrap_or(f64::NAN),
            None => (self.results)(expr, at),
        };
        let mut values = Vec::new();
        Inputs::evaluate_nodes(&[Inputs { results: &results, ..*self }], nodes, &mut |all| {
            values = all.to_vec()
        });
        let value_of = |expr: Expr| is_known[expr.index()].then(|| values[expr.index()]);

        // A line in a loop or a helper shows what it gave last.
        let mut shown: Vec<LineValue> = Vec::new();
        let is_reached =
            |line: &&Line| line.reached.is_none_or(|it| value_of(it).is_some_and(|it| it != 0.0));
        for line in update.lines.iter().filter(is_reached) {
            shown.retain(|earlier| earlier.line != line.number || line.follows_in_tuple);
            shown.push(LineValue {
                line: line.number,
                value: value_of(line.value),
                shape: update.graph[line.value].shape.clone(),
                is_flag: line.is_flag,
            });
        }
        shown
    }
}
