//! Conditions. Where options and shapes decide one, only that branch is traced. Otherwise both are, and
//! every value that they leave different becomes a `select`.

use super::{Flow, Tracer};
use crate::error::{Code, Result};
use crate::graph::{Expr, Operation};
use crate::language::Start;
use crate::language::arithmetic::{Context, not};
use crate::language::syntax::Place;
use crate::language::value::Value;

/// A `return` that has been reached.
pub struct Exit {
    /// None if it is the only one.
    condition: Option<Expr>,
    place: Place,
    /// The values as it left them, and then the result.
    values: Vec<Value>,
}

/// Any further guards would only skip a little more work, and each is a level of recursion.
const MOST_GUARDS: usize = 16;

fn under<R>(guards: &[Expr], context: &mut Context, operate: &mut dyn FnMut(&mut Context) -> R) -> R {
    match guards {
        [] => operate(context),
        [first, rest @ ..] => Expr::when(*first, || under(rest, context, operate)),
    }
}

impl Tracer<'_> {
    /// Costly work that `operate` records is skipped on the steps that do not get here.
    pub(super) fn guarded<R>(&mut self, operate: &mut dyn FnMut(&mut Context) -> R) -> R {
        under(&self.guards[..self.guards.len().min(MOST_GUARDS)], &mut self.context, operate)
    }

    /// Whether all the guards from `first` on hold. None if there are none.
    pub(super) fn conjunction(&self, first: usize) -> Option<Expr> {
        // An inner condition may rest on skipped work, and then be anything, even NaN.
        self.guards[first..].iter().copied().reduce(|all, next| Expr::select(all, next, Expr::zero()))
    }

    /// `run` traces the branch for a condition that holds, or that does not.
    pub(super) fn branch(
        &mut self,
        condition: Expr,
        place: Place,
        run: &dyn Fn(&mut Self, bool) -> Result<Flow>,
    ) -> Result<Flow> {
        if let Some(known) = condition.as_constant() {
            return run(self, known != 0.0);
        }
        self.spend_on_values()?;
        let (guards, exits, first_node) = (self.guards.len(), self.exits().len(), Expr::count());
        let (mut other, mut flows) = (self.values.clone(), [Flow::Next; 2]);
        for (flow, holds) in flows.iter_mut().zip([true, false]) {
            self.guards.push(if holds { condition } else { not(condition) });
            *flow = run(self, holds)?;
            self.guards.truncate(guards);
            std::mem::swap(&mut self.values, &mut other);
        }
        match flows {
            [Flow::Returned, Flow::Returned] => return Ok(Flow::Returned),
            [Flow::Returned, Flow::Next] => self.values = other,
            [Flow::Next, Flow::Returned] => {}
            [Flow::Next, Flow::Next] => self.join(condition, other, place, first_node),
        }
        // What follows is reached only on the steps that have not returned.
        let returned = self.exits()[exits..].iter().filter_map(|exit| exit.condition).reduce(Expr::maximum);
        self.guards.extend(returned.map(not));
        Ok(Flow::Next)
    }

    fn exits(&mut self) -> &mut Vec<Exit> {
        &mut self.calls.last_mut().expect("a call is open").exits
    }

    pub(super) fn exit(&mut self, result: Value, place: Place) -> Result<()> {
        self.spend_on_values()?;
        let frame = self.frame();
        let condition = self.conjunction(frame.first_guard);
        let mut values = self.values[..frame.first_value + frame.function.locals.len()].to_vec();
        values.push(result);
        self.exits().push(Exit { condition, place, values });
        Ok(())
    }

    /// Leaves the values of whichever `return` a step takes.
    pub(super) fn join_exits(&mut self) -> Result<()> {
        let exits = std::mem::take(self.exits());
        for (at, Exit { condition, place, values }) in exits.into_iter().rev().enumerate() {
            let later = std::mem::replace(&mut self.values, values);
            if let Some(condition) = condition.filter(|_| at > 0) {
                self.join(condition, later, place, usize::MAX);
                self.spend(0).map_err(|error| place.locate(error))?;
            }
        }
        Ok(())
    }

    /// Keeps each value where `condition` holds, and takes that of `others` where not.
    /// The nodes from `first_node` on were recorded in the branches.
    fn join(&mut self, condition: Expr, others: Vec<Value>, place: Place, first_node: usize) {
        for (slot, mut no) in others.into_iter().enumerate() {
            let (mut yes, label) = (self.values[slot].clone(), self.label(slot));
            let (Value::Numeric(a, _), Value::Numeric(b, _)) = (&mut yes, &mut no) else {
                self.values[slot] = either(condition, &yes, &no, place);
                continue;
            };
            let (differs, start) = (a.expr != b.expr, self.start(slot, condition, a.expr, b.expr));
            let untouched = b.expr;
            // One line with two cases reads better than three lines under one name.
            for expr in
                [&mut a.expr, &mut b.expr].into_iter().filter(|it| differs && it.index() >= first_node)
            {
                let node = expr.node();
                if matches!(node.operation, Operation::Named(own) if Some(&*own.name) == label.as_deref()) {
                    *expr = node.inputs[0];
                }
            }
            self.values[slot] = either(condition, &yes, &no, place);
            match (&mut self.values[slot], start, label) {
                (Value::Numeric(joined, _), Some(start), _) if joined.expr.shape() == untouched.shape() => {
                    (joined.expr, self.attributes[slot].start) = (untouched, start)
                }
                (Value::Numeric(joined, _), _, Some(label)) if differs => {
                    joined.expr = joined.expr.named(&label)
                }
                _ => {}
            }
        }
    }

    /// A state that `if t == 1:` sets to something known beforehand may as well start with that.
    fn start(&self, slot: usize, condition: Expr, first: Expr, later: Expr) -> Option<Start> {
        let attribute = self.attributes.get(slot)?;
        let is_first_step = [self.t.equal(Expr::one()), Expr::one().equal(self.t)].contains(&condition);
        if !is_first_step
            || !self.guards.is_empty()
            || attribute.is_input_read
            || later != attribute.input
            || first == later
        {
            return None;
        }
        Expr::with_graph(|graph| {
            let mut source = graph.source(first);
            if source == graph.source(self.p) {
                return (graph[first].shape == graph[self.p].shape).then_some(Start::Parameter);
            } else if let Operation::Expand = graph[source].operation {
                source = graph.source(graph[source].inputs[0]);
            }
            let needed = graph.needed(&[source], &|_| false);
            let mut changing = self.attributes.iter().map(|it| it.input).chain([self.t]);
            let is_fixed = changing
                .all(|it| !needed[it.index()] || matches!(graph[it].operation, Operation::Constant(_)));
            (graph[source].on_host && is_fixed).then_some(Start::Value(source))
        })
    }
}

fn either(condition: Expr, yes: &Value, no: &Value, place: Place) -> Value {
    let joined = match (yes, no) {
        (Value::Refused(_) | Value::Unassigned, _) => Some(yes.clone()),
        (_, Value::Refused(_) | Value::Unassigned) => Some(no.clone()),
        (Value::Numeric(a, own), Value::Numeric(b, other)) => {
            let storages = own.iter().chain(other.iter().filter(|storage| !own.contains(storage)));
            a.or_else(condition, *b).map(|joined| Value::Numeric(joined, storages.copied().collect()))
        }
        (Value::Tuple(a, names), Value::Tuple(b, _)) if a.len() == b.len() => Some(Value::Tuple(
            a.iter().zip(&b[..]).map(|(a, b)| either(condition, a, b, place)).collect(),
            names,
        )),
        _ => yes.is_same_as(no).then(|| yes.clone()),
    };
    joined.unwrap_or_else(|| Value::Refused(place.locate(Code::RuleBranches.at(""))))
}
