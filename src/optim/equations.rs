//! An update as equations with one weight's numbers: a line for each named value that the results rest on.

use super::{Inputs, Plan, Scalar, Slot};
use crate::graph::{Expr, Operation};
use crate::lane::{Op, Reduction};
use crate::rules::StateSpec;
use serde::Serialize;

/// A line with more terms, or with terms nested deeper, gives the rest by their values.
const MOST_TERMS: usize = 96;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Quantity {
    symbol: String,
    value: f64,
    slot: Option<usize>,
    /// What the rule's text calls it. Empty for what comes from outside the rule, such as `t` or a clipping limit.
    name: String,
    /// From the rule's docstring, for an option or a buffer.
    help: String,
    is_option: bool,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Term {
    Number(f64),
    Quantity(Quantity),
    Apply(Op, Vec<Term>),
    /// An operation on whole tensors: its name, its arguments and its value for this weight. Broadcasting has no name.
    Routine(String, Vec<Term>, f64),
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Equation {
    result: Quantity,
    /// Of a choice between branches, only the one taken.
    term: Term,
    /// Each test that chose a branch, and whether it held.
    conditions: Vec<(Term, bool)>,
}

impl Plan {
    /// The symbol of a node that has one, and the slot that it stands for.
    pub(super) fn name_of(&self, expr: Expr) -> Option<(String, Option<Slot>)> {
        let (rule, layout) = (self.rule(), &self.update.layout);
        let slot = match &self.update.graph[expr].operation {
            Operation::Input(slot) => Slot(*slot),
            &Operation::Scalar(at) if at < Scalar::state(0).0 => {
                return Some((Scalar::SYMBOLS[at].to_owned(), None));
            }
            &Operation::Scalar(at) if at < Scalar::option(0).0 => Slot::state(at - Scalar::state(0).0),
            Operation::Scalar(at) => {
                return Some((rule.entry_symbol(at - Scalar::option(0).0).to_owned(), None));
            }
            Operation::Named(label) => {
                let is_named = |spec: &StateSpec| label.name.strip_prefix("s.") == Some(&spec.name);
                match (&*label.name, rule.states.iter().position(is_named)) {
                    (_, Some(index)) => Slot::state(index),
                    ("p", _) => Slot::PARAMETER,
                    ("g", _) => Slot::GRADIENT,
                    ("lr_eff", _) => Slot::RATE,
                    ("p_ema", _) if layout.has(Slot::EMA) => Slot::EMA,
                    (name, _) => return Some((rule.symbol(name), None)),
                }
            }
            _ => return None,
        };
        Some((self.symbol_of(slot), Some(slot).filter(|slot| !layout.is_on_host(*slot))))
    }

    /// Of an operation on whole tensors, as a rule would call it.
    pub(super) fn routine_name(&self, expr: Expr) -> &str {
        let graph = &self.update.graph;
        match &graph[expr].operation {
            Operation::Returned(label) => &label.name,
            Operation::Result(_) => self.routine_name(graph[expr].inputs[0]),
            Operation::Host(routine) => routine.name,
            Operation::Reduce(Reduction::Sum, _) => "sum",
            Operation::Reduce(Reduction::Max, _) => "amax",
            Operation::Reduce(Reduction::Min, _) => "amin",
            Operation::Permute(_) => "transpose",
            Operation::Matmul => "matmul",
            Operation::Arange => "arange",
            Operation::Total => "total",
            _ => "",
        }
    }
}

impl Inputs<'_> {
    /// In the order in which they are computed. `values` are from [`Self::evaluate`].
    pub fn equations(&self, values: &[f64]) -> Vec<Equation> {
        let update = &self.plan.update;
        let mut writer = Writer {
            plan: self.plan,
            values,
            needed: vec![false; values.len()],
            conditions: Vec::new(),
            terms: 0,
        };
        // A result that a branch chose has no line of its own, but what was chosen has.
        update.results().for_each(|result| _ = writer.line(result));
        let mut equations = Vec::new();
        for expr in update.graph.exprs().rev() {
            let node = &update.graph[expr];
            if let (true, Operation::Named(_), Some(result)) =
                (writer.needed[expr.index()], &node.operation, writer.quantity(expr))
            {
                let term = writer.line(node.inputs[0]);
                equations.push(Equation { result, term, conditions: std::mem::take(&mut writer.conditions) });
            }
        }
        equations.reverse();
        equations
    }
}

/// Writes out an equation's right side, and marks the named values in it as needed.
struct Writer<'a> {
    plan: &'a Plan,
    values: &'a [f64],
    needed: Vec<bool>,
    conditions: Vec<(Term, bool)>,
    terms: usize,
}

impl Writer<'_> {
    fn quantity(&self, expr: Expr) -> Option<Quantity> {
        let (symbol, slot) = self.plan.name_of(expr)?;
        let (rule, operation) = (self.plan.rule(), &self.plan.update.graph[expr].operation);
        let (mut name, mut help, mut is_option) = ("", "", false);
        let mut state = slot.and_then(Slot::state_index);
        match operation {
            Operation::Named(label) => name = &label.name,
            &Operation::Scalar(at) if at >= Scalar::option(0).0 => {
                let entry = at - Scalar::option(0).0;
                let option = rule.options.iter().find(|option| option.entries.contains(&entry))?;
                (name, help, is_option) = (&option.name, &option.help, true);
            }
            &Operation::Scalar(at) => state = at.checked_sub(Scalar::state(0).0),
            _ => {}
        }
        let declared = |state: &&StateSpec| name.strip_prefix("s.") == Some(&state.name);
        if let Some(state) = state.map_or_else(|| rule.states.iter().find(declared), |at| rule.states.get(at))
        {
            (name, help) = (&state.name, &state.help);
        }
        let (value, slot) = (self.values[expr.index()], slot.map(|slot| slot.0));
        Some(Quantity { symbol, value, slot, name: name.to_owned(), help: help.to_owned(), is_option })
    }

    fn line(&mut self, expr: Expr) -> Term {
        (self.terms, self.conditions) = (0, Vec::new());
        self.term(expr)
    }

    fn terms(&mut self, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.term(*expr)).collect()
    }

    fn term(&mut self, expr: Expr) -> Term {
        let (update, value) = (&self.plan.update, self.values[expr.index()]);
        self.terms += 1;
        if let Some(quantity) = self.quantity(expr) {
            self.needed[expr.index()] = true;
            return Term::Quantity(quantity);
        }
        match (&update.graph[expr].operation, update.shown_inputs(expr)) {
            (Operation::Constant(_), _) => Term::Number(value),
            _ if self.terms > MOST_TERMS => Term::Number(value),
            (Operation::Apply(Op::Select), &[condition, yes, no]) => {
                let (holds, test) = (self.values[condition.index()] != 0.0, self.term(condition));
                self.conditions.push((test, holds));
                self.term(if holds { yes } else { no })
            }
            (Operation::Apply(op), inputs) => Term::Apply(*op, self.terms(inputs)),
            (_, inputs) if update.is_whole_tensor(expr) => {
                Term::Routine(self.plan.routine_name(expr).to_owned(), self.terms(inputs), value)
            }
            (_, inputs) => self.term(inputs[0]),
        }
    }
}
