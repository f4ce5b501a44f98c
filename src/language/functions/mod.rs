//! The functions, methods and attributes that a rule may use, and how arguments are matched to them.

mod common;
#[cfg(feature = "full")]
mod decompositions;
mod further;
mod householder;
#[cfg(feature = "full")]
mod ordering;
#[cfg(feature = "full")]
mod two_by_two;

use super::arithmetic::{Context, Gives};
use super::lexer::is_among;
use super::syntax::fault;
use super::value::{Numeric, Type, Value};
use crate::error::{Code, Error, Result};
use crate::graph::Expr;
use crate::input::nearest;
use crate::lane::Op;
use std::rc::Rc;

/// Where a name is found.
pub const PYTHON: u8 = 1;
pub const MATH: u8 = 2;
pub const TORCH: u8 = 4;
pub const LINALG: u8 = 8;
pub const METHOD: u8 = 16;
pub const ATTRIBUTE: u8 = 32;
/// As both `torch.f(x)` and `x.f()`.
const TENSOR: u8 = TORCH | METHOD;
/// The result shares its first argument's storage, unless it has another dtype.
const VIEW: u8 = 64;

/// Where it is found, its names, its parameters and what it does. A parameter that ends in `?` is `None` if
/// it is left out. As in Python, `*` takes any further values, and the parameters after it need their names.
struct Function(u8, &'static str, &'static str, fn(&mut Context, &[Value]) -> Result<Value>);

const TABLES: &[&[Function]] = &[
    common::FUNCTIONS,
    further::FUNCTIONS,
    #[cfg(feature = "full")]
    decompositions::FUNCTIONS,
    #[cfg(feature = "full")]
    ordering::FUNCTIONS,
];

/// The functions of one number that are one operation of the graph.
const OPERATIONS: [(u8, &str, Op); 16] = [
    (TENSOR | PYTHON, "abs", Op::Abs),
    (MATH, "fabs", Op::Abs),
    (TENSOR, "sign", Op::Sign),
    (TENSOR | MATH, "floor", Op::Floor),
    (TENSOR | MATH, "sqrt", Op::Sqrt),
    (TENSOR | MATH, "exp", Op::Exp),
    (TENSOR | MATH, "expm1", Op::Expm1),
    (TENSOR | MATH, "log", Op::Log),
    (TENSOR | MATH, "log1p", Op::Log1p),
    (TENSOR | MATH, "sin", Op::Sin),
    (TENSOR | MATH, "cos", Op::Cos),
    (TENSOR | MATH, "sinh", Op::Sinh),
    (TENSOR | MATH, "cosh", Op::Cosh),
    (TENSOR | MATH, "tanh", Op::Tanh),
    (TENSOR | MATH, "acos", Op::Acos),
    (TENSOR, "sigmoid", Op::Sigmoid),
];

enum Constant {
    Module(u8),
    Dtype(Type),
    Number(f64),
}

const CONSTANTS: [(u8, &str, Constant); 8] = [
    (PYTHON, "torch", Constant::Module(TORCH)),
    (PYTHON, "math", Constant::Module(MATH)),
    (TORCH, "linalg", Constant::Module(LINALG)),
    (TORCH, "bfloat16", Constant::Dtype(Type::Bf16)),
    (TORCH, "float32 float", Constant::Dtype(Type::F32)),
    (MATH | TORCH, "pi", Constant::Number(std::f64::consts::PI)),
    (MATH | TORCH, "e", Constant::Number(std::f64::consts::E)),
    (MATH | TORCH, "inf", Constant::Number(f64::INFINITY)),
];

/// What `yield` can ask for, and its parameters.
const REQUESTS: [(&str, &str); 3] = [("total", "x"), ("curvature", ""), ("hessian", "")];

/// A name for the editor to complete.
#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RuleName {
    /// What it follows: nothing, a module's full name, `tensor` or `yield`.
    pub owner: &'static str,
    pub name: &'static str,
    /// None if it is not called.
    pub parameters: Option<Vec<&'static str>>,
}

pub fn names() -> Vec<RuleName> {
    let owners = [
        (PYTHON, ""),
        (MATH, "math"),
        (TORCH, "torch"),
        (LINALG, "torch.linalg"),
        (METHOD, "tensor"),
        (ATTRIBUTE, "tensor"),
    ];
    let functions = TABLES.iter().copied().flatten().map(|it| (it.0, it.1, Some(it.2)));
    let operations = OPERATIONS.map(|(places, name, _)| (places, name, Some("input")));
    let constants = CONSTANTS.map(|(places, names, _)| (places, names, None));
    let listed = |parameters: &'static str, skipped| parameters.split_whitespace().skip(skipped).collect();
    let request =
        |(name, parameters)| RuleName { owner: "yield", name, parameters: Some(listed(parameters, 0)) };
    let mut all = Vec::from(REQUESTS.map(request));
    for (places, names, parameters) in functions.chain(operations).chain(constants) {
        for (place, owner) in owners.into_iter().filter(|(place, _)| place & places != 0) {
            let called = parameters.filter(|_| place != ATTRIBUTE);
            let parameters = called.map(|it| listed(it, usize::from(place == METHOD)));
            all.extend(names.split(' ').map(|name| RuleName { owner, name, parameters: parameters.clone() }));
        }
    }
    all
}

#[cold]
pub fn unknown<'a>(name: &str, found_in: u8, others: impl Iterator<Item = &'a Rc<str>>) -> Error {
    let functions = TABLES.iter().copied().flatten().map(|function| (function.0, function.1));
    let all = functions.chain(OPERATIONS.map(|(places, name, _)| (places, name)));
    let mut known: Vec<&str> = others.map(|other| &**other).collect();
    all.filter(|(places, _)| places & found_in != 0).for_each(|(_, names)| known.extend(names.split(' ')));
    // A known name that is not found has been called when it should not be, or the other way round.
    match nearest(name, &known) {
        Some(same) if same == name => fault(Code::RuleCall, name),
        other => fault(Code::RuleName, name).text("nearest", other.unwrap_or_default()),
    }
}

/// Gives each parameter its argument, if it has one. The last of the `values` have the `keywords`.
/// None if one of them has no parameter.
pub fn matched(
    parameters: &[&str],
    mut values: Vec<Value>,
    keywords: &[Rc<str>],
) -> Option<Vec<Option<Value>>> {
    let named = values.split_off(values.len() - keywords.len());
    let star = parameters.iter().position(|name| name.starts_with('*'));
    let mut further = values.split_off(values.len().min(star.unwrap_or(parameters.len())));
    let mut arguments: Vec<_> = values.into_iter().map(Some).collect();
    arguments.resize(parameters.len(), None);
    if !further.is_empty() {
        let star = star.filter(|at| parameters[*at] != "*?")?;
        arguments[star] = if further.len() == 1 { further.pop() } else { Value::tuple(further).ok() };
    }
    for (keyword, value) in keywords.iter().zip(named) {
        let at = parameters.iter().position(|name| name.strip_suffix('?').unwrap_or(name) == &**keyword)?;
        if arguments[at].replace(value).is_some() {
            return None;
        }
    }
    Some(arguments)
}

#[cold]
pub fn wrong_arguments(name: &str, parameters: &[&str]) -> Error {
    fault(Code::RuleArguments, name).text("parameters", &parameters.join(" "))
}

impl Context<'_> {
    /// None if there is no such function. A method's first value is its owner.
    pub fn call(
        &mut self,
        found_in: u8,
        name: &str,
        values: Vec<Value>,
        keywords: &[Rc<str>],
    ) -> Option<Result<Value>> {
        if let Some((.., op)) = OPERATIONS.iter().find(|it| it.0 & found_in != 0 && it.1 == name) {
            return Some(match (&values[..], keywords) {
                ([input], []) => self.operation(found_in, *op, input),
                _ => Err(wrong_arguments(name, &["input"][usize::from(found_in == METHOD)..])),
            });
        }
        let mut all = TABLES.iter().copied().flatten();
        let function = all.find(|function| function.0 & found_in != 0 && is_among(name, function.1))?;
        let Function(flags, _, parameters, run) = function;
        let parameters: Vec<_> = parameters.split(' ').collect();
        let arguments = matched(&parameters, values, keywords).and_then(|arguments| {
            let filled = |(argument, name): (Option<_>, &&str)| {
                argument.or(name.ends_with('?').then_some(Value::None))
            };
            arguments.into_iter().zip(&parameters).map(filled).collect::<Option<Vec<_>>>()
        });
        let Some(arguments) = arguments else {
            return Some(Err(wrong_arguments(name, &parameters[usize::from(found_in == METHOD)..])));
        };
        Some(run(self, &arguments).map(|result| match (result, &arguments[0]) {
            (Value::Numeric(view, _), Value::Numeric(input, storages))
                if flags & VIEW != 0 && view.dtype == input.dtype =>
            {
                Value::Numeric(view, storages.clone())
            }
            (result, _) => result,
        }))
    }

    fn operation(&mut self, found_in: u8, op: Op, input: &Value) -> Result<Value> {
        let gives = if matches!(op, Op::Abs | Op::Sign | Op::Floor) { Gives::Same } else { Gives::Float };
        match found_in {
            MATH => self.math(input, if op == Op::Floor { Type::Int } else { self.float }, &|x| x.unary(op)),
            PYTHON => self.apply(gives, op, &[input.numeric()?]),
            _ => self.apply(gives, op, &[input.tensor()?]),
        }
    }

    /// A function that gives a Python number, even of a tensor with one value.
    fn math(&self, input: &Value, dtype: Type, compute: &dyn Fn(Expr) -> Expr) -> Result<Value> {
        Ok(Numeric::number(compute(input.single()?.expr), dtype).into())
    }

    /// `math.pi`, `torch.float32` and the like.
    pub fn constant(&self, module: u8, name: &str) -> Option<Value> {
        let (.., constant) = CONSTANTS.iter().find(|it| it.0 & module != 0 && is_among(name, it.1))?;
        Some(match *constant {
            Constant::Module(module) => Value::Module(module),
            Constant::Dtype(dtype) => Value::Dtype(dtype),
            Constant::Number(value) => Numeric::number(Expr::constant(value), self.float).into(),
        })
    }
}
