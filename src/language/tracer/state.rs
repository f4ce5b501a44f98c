//! Finding the shape that each attribute of the state settles in.
//!
//! The first step is traced as Python runs it, with every attribute a zero of rank 0. Later steps are traced
//! with the state that those before leave, until it stays as it is. Earlier attempts' nodes go unused.

use super::expressions::readable;
use super::{Attribute, Tracer};
use crate::error::{Code, Result};
use crate::graph::{Expr, Operation, broadcast_shapes};
use crate::input::show_shape;
use crate::lane::Dtype;
use crate::language::arithmetic::Context;
use crate::language::syntax::{Place, fault};
use crate::language::value::{Extent, Numeric, Type, Value};
use crate::language::{Argument, Call, Module, Start, State, Traced, in_field};
use crate::limits::RULE_STATES;

/// A change may take an attempt to reach each next attribute.
const MOST_ATTEMPTS: usize = 2 * RULE_STATES.most + 2;

/// What an attribute may hold when a step begins.
#[derive(Clone)]
struct Held {
    /// Stands for every such value: only its shape, its dtype and whether it is on the host count.
    sample: Numeric,
    /// The attributes that it may share a tensor with, itself included.
    shared_with: Vec<usize>,
    assigned_at: Option<Place>,
}

impl Held {
    /// None if the host keeps it.
    fn shape(&self) -> Option<Vec<usize>> {
        (!self.sample.expr.is_on_host()).then(|| self.sample.expr.shape())
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let traits = |held: &Self| {
            let Numeric { dtype, is_tensor, extent, .. } = held.sample;
            (held.shape(), dtype, is_tensor, extent, held.shared_with.len(), held.assigned_at.is_some())
        };
        traits(self) == traits(other)
    }
}

/// One traced step, and what it leaves in each attribute.
struct Attempt {
    traced: Traced,
    after: Vec<Held>,
    starts: Vec<Start>,
}

impl Module {
    /// Records one call of `step` in the graph under way.
    pub fn trace(&self, mut call: Call) -> Result<Traced> {
        self.settle(&mut call).map_err(|error| in_field(error, call.path))
    }

    fn settle(&self, call: &mut Call) -> Result<Traced> {
        let zero = Numeric::tensor(Expr::zero(), float_of(call));
        let unassigned = |at| Held { sample: zero, shared_with: vec![at], assigned_at: None };
        let mut first: Vec<_> = (0..self.state_names.len()).map(unassigned).collect();
        let mut held = self.attempt(call, Expr::one(), &first)?.after;
        let mut attempts = 0;
        let Attempt { mut traced, after, starts } = loop {
            let mut inputs = held.clone();
            for (at, input) in inputs.iter_mut().enumerate().filter(|(_, it)| it.assigned_at.is_some()) {
                input.sample.expr = (call.state)(at, input.shape().as_deref());
            }
            let attempt = self.attempt(call, call.t, &inputs)?;
            let mut is_settled = true;
            for ((held, after), name) in held.iter_mut().zip(&attempt.after).zip(&self.state_names) {
                let (before, shapes) = (held.clone(), [held.sample.expr.shape(), after.sample.expr.shape()]);
                let sample = held.sample.or_else(call.t, after.sample);
                held.sample = sample.unwrap_or(held.sample);
                held.shared_with
                    .extend(after.shared_with.iter().filter(|it| !before.shared_with.contains(it)));
                held.assigned_at = after.assigned_at.or(held.assigned_at);
                is_settled &= held.is_same_as(&before);
                if sample.is_none() || attempts == MOST_ATTEMPTS && !is_settled {
                    let error = fault(Code::RuleUnsettled, name).text("before", &show_shape(&shapes[0]));
                    let place = held.assigned_at.unwrap_or(self.functions[self.step].body.place);
                    return Err(place.locate(error.text("after", &show_shape(&shapes[1]))));
                }
            }
            if is_settled {
                break attempt;
            }
            attempts += 1;
        };
        // The graph's first step starts from zeros of the settled shapes. Nothing in it may notice that.
        for (first, shape) in
            first.iter_mut().zip(&held).filter_map(|(first, held)| Some((first, held.shape()?)))
        {
            let extent = if shape.is_empty() { Extent::Whole } else { Extent::WholeOrZero };
            first.sample = Numeric { expr: zero.expr.expand(&shape), extent, ..zero };
        }
        self.attempt(call, Expr::one(), &first)?;
        for ((held, after), start) in held.iter().zip(after).zip(starts) {
            let after = after.sample.expr.expand(&held.sample.expr.shape());
            traced.state.push(held.assigned_at.map(|_| State { shape: held.shape(), after, start }));
        }
        Ok(traced)
    }

    fn attempt(&self, call: &mut Call, t: Expr, state: &[Held]) -> Result<Attempt> {
        let (step, float) = (&self.functions[self.step], float_of(call));
        let attribute = |held: &Held| Attribute {
            input: held.sample.expr,
            is_input_read: false,
            assigned_at: None,
            start: Start::Value(Expr::zero()),
        };
        let mut tracer = Tracer {
            module: self,
            context: Context {
                float,
                decide: call.decide,
                answers: Vec::new(),
                weights: call.p.len(),
                work: 0.0,
                whole_operations: 0,
            },
            hessian: call.hessian,
            curvature: call.curvature,
            curvature_condition: None,
            p: call.p,
            t,
            is_labelled: t == call.t,
            given: state.iter().map(|held| held.sample.expr).collect(),
            values: state.iter().map(|held| Value::Numeric(held.sample, held.shared_with.clone())).collect(),
            calls: Vec::new(),
            guards: Vec::new(),
            attributes: state.iter().map(attribute).collect(),
            totals: Vec::new(),
            lines: Vec::new(),
            storages: state.len(),
            depth: 0,
            evaluations: 0,
            first_node: Expr::count(),
        };
        let tensor = |expr| Numeric::tensor(expr, float).into();
        let mut arguments = vec![tensor(call.p), tensor(call.g), Value::State, tracer.number(t, true)];
        for (argument, parameter) in call.arguments.iter().zip(self.parameters()) {
            let number = |expr: &Expr| tracer.number(*expr, parameter.is_whole);
            arguments.push(match argument {
                Argument::None => Value::None,
                Argument::Flag(expr) => Value::flag(*expr),
                Argument::Number(expr) => number(expr),
                Argument::Numbers(exprs) => Value::Tuple(exprs.iter().map(number).collect(), ""),
                Argument::Text(text) => Value::Text(text.clone()),
            });
        }
        let numerics = arguments.iter().flat_map(Value::as_list).filter_map(|value| value.numeric().ok());
        tracer.given.extend(numerics.map(|numeric| numeric.expr));
        tracer.enter(&self.constants, Vec::new())?;
        let first_value = tracer.values.len();
        tracer.enter(step, arguments)?;
        tracer.outcome(first_value)
    }
}

impl Tracer<'_> {
    /// Once `step` has returned. Its variables start at `first_value`.
    fn outcome(self, first_value: usize) -> Result<Attempt> {
        let Self { values, attributes, totals, lines, curvature_condition, .. } = self;
        let (step, shape) = (&self.module.functions[self.module.step], self.p.shape());
        let result = &values[values.len() - 1];
        // The next step reads the state and the constants again.
        for value in values[..first_value].iter().flat_map(Value::as_list).chain([result]) {
            readable(value.clone())?;
        }
        let Some(result) = result.float_tensor().ok().map(|it| it.expr).filter(|it| it.shape() == shape)
        else {
            let last = step.body.parts.last().unwrap_or(&step.body);
            return Err(last.place.locate(Code::RuleResult.at("").text("expected", &show_shape(&shape))));
        };
        let is_named = matches!(result.node().operation, Operation::Named(label) if &*label.name == "p");
        let parameter = if is_named || !self.is_labelled { result } else { result.named("p") };
        let rate = step.locals.iter().position(|name| &**name == "lr_eff");
        let rate = rate.and_then(|local| values[first_value + local].numeric().ok()).map(|rate| rate.expr);
        let rate = rate.filter(|rate| broadcast_shapes(&rate.shape(), &shape).as_ref() == Some(&shape));
        let mut after = Vec::new();
        for (slot, (value, &Attribute { assigned_at, .. })) in values.iter().zip(&attributes).enumerate() {
            let shares = |other: &usize| *other == slot || value.shares_storage_with(&values[*other]);
            let shared_with = (0..attributes.len()).filter(shares).collect();
            after.push(Held { sample: value.numeric()?, shared_with, assigned_at });
        }
        let starts = attributes.iter().map(|attribute| attribute.start).collect();
        let traced = Traced {
            parameter,
            rate,
            state: Vec::new(),
            totals,
            curvature_condition,
            #[cfg(feature = "full")]
            lines,
        };
        Ok(Attempt { traced, after, starts })
    }
}

fn float_of(call: &Call) -> Type {
    if call.dtype == Dtype::F64 { Type::F64 } else { Type::F32 }
}
