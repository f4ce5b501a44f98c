//! Running a syntax tree on graph nodes. This file runs calls and statements.

mod branches;
mod expressions;
mod state;

use super::arithmetic::{Context, misfit};
use super::functions::{matched, wrong_arguments};
use super::syntax::{Form, Function, Place, Syntax, fault};
use super::value::{Extent, Numeric, Type, Value, smaller};
use super::{Line, Literal, Module, Start};
use crate::error::{Code, Result};
use crate::graph::{Expr, Operation};
use crate::limits::{RULE_EVALUATIONS, RULE_NESTING, RULE_OPERATIONS};
use branches::Exit;
use std::rc::Rc;

/// One attempt at tracing a step.
struct Tracer<'a> {
    module: &'a Module,
    context: Context<'a>,
    hessian: Option<&'a dyn Fn() -> Expr>,
    curvature: Option<&'a dyn Fn() -> Expr>,
    curvature_condition: Option<Expr>,
    p: Expr,
    t: Expr,
    /// Trials of the first step name nothing, so that the equations come in the order of the text.
    is_labelled: bool,
    /// What the step is given, which assigning to a name does not make a line of the equations.
    given: Vec<Expr>,
    /// The state's attributes, the module's constants, and then each open call's variables and operands.
    values: Vec<Value>,
    calls: Vec<Frame<'a>>,
    /// The conditions, known only as the step runs, under which it gets to this point.
    guards: Vec<Expr>,
    attributes: Vec<Attribute>,
    totals: Vec<Expr>,
    lines: Vec<Line>,
    /// How many storages have been numbered.
    storages: usize,
    /// What the limits count.
    depth: usize,
    evaluations: usize,
    first_node: usize,
}

/// A call that has not returned yet.
struct Frame<'a> {
    function: &'a Function,
    /// Where its variables start among the values, and its conditions among the guards.
    first_value: usize,
    first_guard: usize,
    exits: Vec<Exit>,
}

/// What an attempt learns about one attribute of the state.
struct Attribute {
    input: Expr,
    is_input_read: bool,
    assigned_at: Option<Place>,
    start: Start,
}

/// Whether the statements that follow are reached.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Returned,
}

impl<'a> Tracer<'a> {
    fn frame(&self) -> &Frame<'a> {
        &self.calls[self.calls.len() - 1]
    }

    fn spend(&mut self, evaluations: usize) -> Result<()> {
        self.evaluations = RULE_EVALUATIONS.check((self.evaluations + evaluations) as f64, "")?;
        RULE_OPERATIONS.check((Expr::count() - self.first_node) as f64, "").map(drop)
    }

    /// Counts a pass over every value against the limit.
    fn spend_on_values(&mut self) -> Result<()> {
        self.spend(self.values.iter().map(Value::size).sum::<usize>() / 8)
    }

    /// Every recursion of the tracer passes through here, which holds the limits and places faults.
    fn within<R>(&mut self, syntax: &Syntax, run: fn(&mut Self, &Syntax) -> Result<R>) -> Result<R> {
        self.depth += 1;
        let result = RULE_NESTING.check(self.depth as f64, "").and_then(|_| run(self, syntax));
        self.depth -= 1;
        result.and_then(|result| self.spend(1).and(Ok(result))).map_err(|error| syntax.place.locate(error))
    }

    /// Runs a function's body, and leaves its variables and then its result at the end of the values.
    fn enter(&mut self, function: &'a Function, arguments: Vec<Value>) -> Result<()> {
        let (first_value, first_guard) = (self.values.len(), self.guards.len());
        self.calls.push(Frame { function, first_value, first_guard, exits: Vec::new() });
        for mut argument in arguments {
            self.give_storage(&mut argument);
            self.values.push(argument);
        }
        self.values.resize(first_value + function.locals.len(), Value::Unassigned);
        if self.execute(&function.body)? == Flow::Next {
            self.exit(Value::None, function.body.place)?;
        }
        self.guards.truncate(first_guard);
        self.join_exits()?;
        self.calls.pop();
        Ok(())
    }

    fn call_helper(
        &mut self,
        function: &'a Function,
        values: Vec<Value>,
        keywords: &[Rc<str>],
    ) -> Result<Value> {
        if self.calls.iter().any(|frame| frame.function.name == function.name) {
            return Err(fault(Code::RuleRecursion, &function.name));
        }
        let names: Vec<_> = function.parameters.iter().map(|parameter| &*parameter.name).collect();
        let wrong = || wrong_arguments(&function.name, &names);
        let mut arguments = Vec::new();
        for (given, parameter) in
            matched(&names, values, keywords).ok_or_else(wrong)?.into_iter().zip(&function.parameters)
        {
            let number = |value: &f64| self.number(Expr::constant(*value), parameter.is_whole);
            arguments.push(match (given, &parameter.default) {
                (Some(value), _) => value,
                (_, Literal::Required) => return Err(wrong()),
                (_, Literal::None) => Value::None,
                (_, Literal::Flag(flag)) => Value::flag(Expr::constant(f64::from(*flag))),
                (_, Literal::Number(value)) => number(value),
                (_, Literal::Numbers(values)) => Value::tuple(values.iter().map(number).collect())?,
                (_, Literal::Text(text)) => Value::Text(text.clone()),
            });
        }
        let subject = arguments.iter().find_map(|argument| argument.tensor().ok());
        let (first_value, whole_operations) = (self.values.len(), self.context.whole_operations);
        self.enter(function, arguments)?;
        let mut result = self.values.drain(first_value..).next_back().unwrap_or(Value::None);
        if let (Value::Numeric(numeric, _), Some(subject)) = (&mut result, subject)
            && self.context.whole_operations > whole_operations
            && self.is_labelled
            && numeric.expr.as_constant().is_none()
        {
            numeric.expr = numeric.expr.returned_by(&function.name, subject.expr);
        }
        Ok(result)
    }

    fn number(&self, expr: Expr, is_whole: bool) -> Value {
        Numeric::number(expr, if is_whole { Type::Int } else { self.context.float }).into()
    }

    fn execute(&mut self, statement: &Syntax) -> Result<Flow> {
        self.within(statement, Self::statement)
    }

    fn statement(&mut self, statement: &Syntax) -> Result<Flow> {
        match (&statement.form, &statement.parts[..]) {
            (Form::Block, statements) => {
                for statement in statements {
                    if self.execute(statement)? == Flow::Returned {
                        return Ok(Flow::Returned);
                    }
                }
            }
            (Form::Assign, [targets @ .., value]) => {
                let mut value = self.evaluate(value)?;
                self.give_storage(&mut value);
                self.note(statement, &value, matches!(targets[0].form, Form::Attribute(_)));
                targets.iter().try_for_each(|target| self.assign(target, value.clone()))?;
            }
            (Form::Augmented(symbol), _) => self.augment(symbol, statement)?,
            (Form::If, [condition, yes, no]) => {
                let condition = self.evaluate(condition).and_then(|value| self.context.truth(&value))?;
                self.note(statement, &Value::flag(condition), false);
                return self.branch(condition, statement.place, &|it, holds| {
                    it.execute(if holds { yes } else { no })
                });
            }
            (Form::For, [target, sequence, body]) => return self.repeat(target, sequence, body),
            (Form::Return, [value]) => {
                let value = self.evaluate(value)?;
                self.note(statement, &value, self.calls.len() == 1);
                return self.exit(value, statement.place).and(Ok(Flow::Returned));
            }
            // A docstring may hold what no other string may.
            (Form::Text(_), _) => {}
            _ => _ = self.evaluate(statement)?,
        }
        Ok(Flow::Next)
    }

    /// Keeps what a statement gave, for the editor to show beside its line.
    fn note(&mut self, statement: &Syntax, value: &Value, is_stored: bool) {
        if !self.is_labelled || self.lines.len() >= RULE_OPERATIONS.most {
            return;
        }
        let (number, reached, first) = (statement.place.line, self.conjunction(0), self.lines.len());
        for entry in value.as_list() {
            if let Value::Numeric(Numeric { expr, dtype, .. }, _) = *entry {
                let (is_flag, follows_in_tuple) = (dtype == Type::Bool, self.lines.len() > first);
                self.lines.push(Line { number, value: expr, reached, is_flag, is_stored, follows_in_tuple });
            }
        }
    }

    fn repeat(&mut self, target: &Syntax, sequence: &Syntax, body: &Syntax) -> Result<Flow> {
        let mut sequence = self.evaluate(sequence)?;
        self.give_storage(&mut sequence);
        // The sequence stays among the values, where an in-place change to an entry is noticed.
        let (count, at) = (sequence.entries()?.len(), self.values.len());
        self.values.push(sequence);
        let mut flow = Flow::Next;
        for turn in 0..count {
            if flow == Flow::Next {
                self.assign(target, self.values[at].entries()?[turn].clone())?;
                flow = self.execute(body)?;
            }
        }
        self.values.truncate(at);
        Ok(flow)
    }

    /// Numbers each new tensor, so that the names that come to share it are known.
    fn give_storage(&mut self, value: &mut Value) {
        value.change_each(&mut |value| {
            if let Value::Numeric(Numeric { is_tensor: true, .. }, storages) = value
                && storages.is_empty()
            {
                storages.push(self.storages);
                self.storages += 1;
            }
        });
    }

    /// The place among the values of a variable or of an attribute of the state.
    fn slot(&mut self, target: &Syntax) -> Result<usize> {
        let position = |names: &[Rc<str>], name| names.iter().position(|it| it == name).unwrap_or_default();
        match &target.form {
            Form::Name(name) => Ok(self.frame().first_value + position(&self.frame().function.locals, name)),
            Form::Attribute(name) if matches!(self.evaluate(&target.parts[0])?, Value::State) => {
                Ok(position(&self.module.state_names, name))
            }
            _ => Err(target.place.locate(Code::RuleTarget.at(""))),
        }
    }

    /// The name under which equations show a slot's value, if it belongs to the state or the current call.
    fn label(&self, slot: usize) -> Option<String> {
        let Frame { function, first_value, .. } = self.frame();
        match (self.module.state_names.get(slot), slot.checked_sub(*first_value)) {
            _ if !self.is_labelled => None,
            (Some(name), _) => Some(["s.", name].concat()),
            (_, Some(local @ 0..2)) if &*function.name == "step" => Some(["p", "g"][local].into()),
            (_, local) => function.locals.get(local?).map(|name| name.to_string()),
        }
    }

    fn assign(&mut self, target: &Syntax, mut value: Value) -> Result<()> {
        if let Form::Tuple = target.form {
            let entries = value.entries()?;
            if entries.len() != target.parts.len() {
                return Err(Code::RuleUnpacking
                    .at("")
                    .count("value", entries.len())
                    .count("expected", target.parts.len()));
            }
            self.spend(entries.len())?;
            return target
                .parts
                .iter()
                .zip(entries)
                .try_for_each(|(part, entry)| self.assign(part, entry.clone()));
        }
        let slot = self.slot(target)?;
        if let Some(attribute) = self.attributes.get_mut(slot) {
            value.numeric()?;
            attribute.assigned_at = Some(target.place);
        }
        if let (Value::Numeric(Numeric { expr, .. }, _), Some(label)) = (&mut value, self.label(slot)) {
            // A constant stays bare, so that shapes and conditions made from it still fold.
            let is_alias = self.given.contains(expr) || matches!(expr.node().operation, Operation::Named(_));
            if label == "lr_eff"
                || expr.as_constant().is_none() && (!is_alias || slot < self.attributes.len())
            {
                *expr = expr.named(&label);
            }
        }
        self.values[slot] = value;
        Ok(())
    }

    /// Python changes a tensor in place. We assign a new one, and refuse later reads of its other names.
    fn augment(&mut self, symbol: &str, statement: &Syntax) -> Result<()> {
        let (operands, target) = (self.evaluate_all(&statement.parts)?, &statement.parts[0]);
        let mut result = self.guarded(&mut |context| context.binary(symbol, &operands[0], &operands[1]))?;
        if let Value::Numeric(before @ Numeric { is_tensor: true, .. }, storages) = &operands[0] {
            let (mut after, shape) = (result.numeric()?, before.expr.shape());
            let is_state = matches!(target.form, Form::Attribute(_));
            let may_grow = is_state && (shape.is_empty() || before.extent != Extent::Whole);
            if !may_grow {
                if after.expr.shape() != shape {
                    return Err(misfit(&shape, &after.expr.shape()));
                } else if smaller(after.dtype, Type::Bf16) > before.dtype {
                    return Err(Code::RuleDtypes.at(""));
                }
                after = self.context.cast(after, before.dtype);
            }
            result = Value::Numeric(after, storages.clone());
            let refusal = Value::Refused(statement.place.locate(fault(Code::RuleAlias, symbol)));
            self.spend_on_values()?;
            let mut refuse = |other: &mut Value| {
                if other.shares_storage_with(&result) {
                    *other = refusal.clone();
                }
            };
            self.values.iter_mut().for_each(|value| value.change_each(&mut refuse));
        }
        self.give_storage(&mut result);
        self.note(statement, &result, matches!(target.form, Form::Attribute(_)));
        self.assign(target, result)
    }
}
