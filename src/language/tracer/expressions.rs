//! Evaluating expressions.

use super::{Flow, Tracer};
use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::language::functions::{ATTRIBUTE, METHOD, PYTHON, unknown};
use crate::language::syntax::{Form, Syntax, fault};
use crate::language::value::{Numeric, Type, Value, larger};
use std::rc::Rc;

impl Tracer<'_> {
    pub(super) fn evaluate(&mut self, expression: &Syntax) -> Result<Value> {
        self.within(expression, |tracer, expression| {
            let value = readable(tracer.expression(expression)?)?;
            // Making a tuple, or searching one, takes a turn for each entry.
            tracer.evaluations += value.size() - 1;
            Ok(value)
        })
    }

    /// Each waits among the values, in case a later one changes it in place.
    pub(super) fn evaluate_all(&mut self, expressions: &[Rc<Syntax>]) -> Result<Vec<Value>> {
        let first = self.values.len();
        for expression in expressions {
            let value = self.evaluate(expression)?;
            self.values.push(value);
        }
        self.values.drain(first..).map(readable).collect()
    }

    fn expression(&mut self, expression: &Syntax) -> Result<Value> {
        if let Form::Conditional | Form::Operator("and" | "or") = expression.form {
            return self.choose(expression);
        }
        let values = self.evaluate_all(&expression.parts)?;
        match (&expression.form, &values[..]) {
            (Form::Flag(flag), _) => Ok(Value::flag(Expr::constant(f64::from(*flag)))),
            (Form::Number { value, is_whole }, _) => Ok(self.number(Expr::constant(*value), *is_whole)),
            (Form::Text(text), _) if text.contains('\\') => Err(fault(Code::RuleCharacter, "\\")),
            (Form::Text(text), _) => Ok(Value::Text(text.clone())),
            (Form::Name(name), _) => self.variable(name).unwrap_or_else(|| Err(self.unknown(name))),
            (Form::Tuple, _) => Value::tuple(values),
            (Form::Slice, _) => Ok(Value::Slice(values.into())),
            (Form::Attribute(name), [owner]) => self.attribute(owner, name),
            (Form::Index, [owner, index]) => self.guarded(&mut |context| context.index(owner, index)),
            (Form::Call { name, is_method, keywords }, _) => self.call(name, *is_method, values, keywords),
            (Form::Operator(symbol), [operand]) => self.context.unary(symbol, operand),
            (Form::Operator(symbol), [left, right]) => {
                self.guarded(&mut |context| context.binary(symbol, left, right))
            }
            (Form::Yield(request), _) => self.request(request, &values),
            _ => Ok(Value::None),
        }
    }

    /// `a if c else b`, `a and b` or `a or b`.
    fn choose(&mut self, expression: &Syntax) -> Result<Value> {
        let mut first = self.evaluate(&expression.parts[0])?;
        let condition = self.context.truth(&first)?;
        let is_or = matches!(expression.form, Form::Operator("or"));
        if let Value::Numeric(flag @ Numeric { dtype: Type::Bool, .. }, _) = &mut first {
            flag.expr = Expr::constant(f64::from(is_or)).expand(&flag.expr.shape());
        }
        self.branch(condition, expression.place, &|tracer, holds| {
            let mut value = match &expression.parts[..] {
                [_, yes, no] => tracer.evaluate(if holds { yes } else { no })?,
                _ if holds == is_or => first.clone(),
                parts => tracer.evaluate(&parts[1])?,
            };
            // In `t > 5 and amsgrad`, the option alone may settle the matter.
            if let Value::Numeric(flag @ Numeric { dtype: Type::Bool, .. }, _) = &mut value {
                flag.expr = tracer.context.decided(flag.expr);
            }
            tracer.values.push(value);
            Ok(Flow::Next)
        })?;
        Ok(self.values.pop().unwrap_or(Value::None))
    }

    /// As in Python, a name that a function assigns anywhere is its own throughout.
    fn variable(&self, name: &str) -> Option<Result<Value>> {
        let scopes = [
            (self.frame().function, self.frame().first_value),
            (&self.module.constants, self.attributes.len()),
        ];
        let slot = scopes
            .iter()
            .find_map(|(function, first)| Some(first + function.locals.iter().position(|it| &**it == name)?));
        match slot.map(|slot| &self.values[slot]) {
            Some(Value::Unassigned) => Some(Err(fault(Code::RuleUnassigned, name))),
            Some(value) => Some(Ok(value.clone())),
            None => self.context.constant(PYTHON, name).map(Ok),
        }
    }

    #[cold]
    fn unknown(&self, name: &str) -> crate::error::Error {
        let variables = self.frame().function.locals.iter().chain(&self.module.constants.locals);
        let functions = self.module.functions.iter().map(|function| &function.name);
        unknown(name, PYTHON, variables.chain(functions).chain(&["torch".into(), "math".into()]))
    }

    fn attribute(&mut self, owner: &Value, name: &str) -> Result<Value> {
        let (found_in, value) = match owner {
            Value::State => {
                let slot = self.module.state_names.iter().position(|it| &**it == name);
                let Some(slot) = slot else {
                    return Ok(Numeric::tensor(Expr::zero(), self.context.float).into());
                };
                let attribute = &mut self.attributes[slot];
                attribute.is_input_read |= self.values[slot].numeric()?.expr == attribute.input;
                return Ok(self.values[slot].clone());
            }
            Value::Module(module) => (*module, self.context.constant(*module, name)),
            Value::Tuple(entries, names) => {
                (0, names.split(' ').position(|it| it == name).map(|at| entries[at].clone()))
            }
            _ => return self.built_in(ATTRIBUTE, name, vec![owner.clone()], &[]),
        };
        value.ok_or_else(|| unknown(name, found_in, [].iter()))
    }

    fn call(
        &mut self,
        name: &str,
        is_method: bool,
        mut values: Vec<Value>,
        keywords: &[Rc<str>],
    ) -> Result<Value> {
        let helper = self.module.functions.iter().rfind(|function| &*function.name == name);
        match (values.first(), helper) {
            (Some(&Value::Module(module)), _) if is_method => {
                self.built_in(module, name, values.split_off(1), keywords)
            }
            (Some(owner), _) if is_method => {
                owner.tensor()?;
                self.built_in(METHOD, name, values, keywords)
            }
            _ if self.variable(name).is_some() => Err(fault(Code::RuleCall, name)),
            (_, Some(helper)) => self.call_helper(helper, values, keywords),
            _ => self.built_in(PYTHON, name, values, keywords),
        }
    }

    fn built_in(
        &mut self,
        found_in: u8,
        name: &str,
        values: Vec<Value>,
        keywords: &[Rc<str>],
    ) -> Result<Value> {
        let result = self.guarded(&mut |context| context.call(found_in, name, values.clone(), keywords));
        result.unwrap_or_else(|| match found_in {
            PYTHON => Err(self.unknown(name)),
            METHOD | ATTRIBUTE => Err(unknown(name, METHOD | ATTRIBUTE, [].iter())),
            _ => Err(unknown(name, found_in, [].iter())),
        })
    }

    /// The answer to a `yield`.
    fn request(&mut self, request: &str, arguments: &[Value]) -> Result<Value> {
        match (request, arguments) {
            ("total", [term]) => {
                let term = term.single()?;
                let own = self
                    .conjunction(0)
                    .map_or(term.expr, |reached| Expr::select(reached, term.expr, Expr::zero()));
                let (total, dtype) = (own.total(), larger(term.dtype, Type::Int));
                self.totals.push(total);
                let expr = if term.is_tensor { self.context.rounded(total, dtype) } else { total };
                Ok(Numeric { expr, dtype, ..term }.into())
            }
            ("curvature", []) if self.hessian.is_none() => {
                let estimate = self.curvature.ok_or_else(|| fault(Code::RuleNeedsHessian, request))?();
                let on_host = self.guards.iter().filter(|guard| guard.is_on_host());
                let reached = on_host.fold(Expr::one(), |all, guard| Expr::select(*guard, all, Expr::zero()));
                self.curvature_condition =
                    Some(self.curvature_condition.map_or(reached, |it| it.maximum(reached)));
                Ok(Numeric::tensor(estimate, self.context.float).into())
            }
            ("hessian" | "curvature", []) => {
                let whole = self.hessian.ok_or_else(|| fault(Code::RuleNeedsHessian, request))?();
                let hessian = Numeric::tensor(whole, self.context.float).into();
                if request == "hessian" {
                    return Ok(hessian);
                }
                let diagonal = self.built_in(METHOD, "diag", vec![hessian], &[])?.tensor()?;
                Ok(diagonal.with(diagonal.expr.reshape(&self.p.shape()).returned_by("diag", whole)).into())
            }
            _ => Err(Code::RuleYield.at("")),
        }
    }
}

pub fn readable(value: Value) -> Result<Value> {
    if let Value::Refused(error) = value { Err(error) } else { Ok(value) }
}
