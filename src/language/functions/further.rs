//! The functions that elementwise rules seldom need.

use super::common::{clamp, dtype, each, select, shape, transposed};
use super::{ATTRIBUTE, Function, LINALG, MATH, METHOD, PYTHON, TENSOR, TORCH, VIEW};
use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::lane::{Op, Reduction};
use crate::language::arithmetic::{Context, Gives, not, truncated};
use crate::language::shapes::wrong_rank;
use crate::language::syntax::fault;
use crate::language::value::{Numeric, Type, Value};
use crate::limits::RULE_AXES;
use std::f64::consts::{LN_2, LN_10};

const WHOLE: [&Value; 2] = [&Value::None; 2];

pub const FUNCTIONS: &[Function] = &[
    Function(PYTHON, "len", "value", |_, a| match a[0].tensor() {
        Ok(tensor) => tensor
            .shape()?
            .first()
            .map(|side| Value::count(*side))
            .ok_or_else(|| wrong_rank(&[], "vector_or_matrix")),
        Err(_) => Ok(Value::count(a[0].entries()?.len())),
    }),
    Function(PYTHON, "float", "value", |c, a| match &a[0] {
        Value::Text(text) if &**text == "inf" => {
            Ok(Numeric::number(Expr::constant(f64::INFINITY), c.float).into())
        }
        value => c.math(value, c.float, &|x| x),
    }),
    Function(PYTHON, "int", "value", |c, a| c.math(&a[0], Type::Int, &truncated)),
    Function(METHOD, "item", "input", |c, a| {
        c.math(&a[0], a[0].tensor().map(|it| if it.dtype > Type::Int { c.float } else { it.dtype })?, &|x| x)
    }),
    Function(MATH, "ceil", "x", |c, a| c.math(&a[0], Type::Int, &|x| -(-x).unary(Op::Floor))),
    Function(MATH, "log2", "x", |c, a| c.math(&a[0], c.float, &|x| logarithm(x, LN_2, 2.0))),
    Function(MATH, "log10", "x", |c, a| c.math(&a[0], c.float, &|x| logarithm(x, LN_10, 10.0))),
    Function(MATH, "tan", "x", |c, a| c.math(&a[0], c.float, &|x| x.unary(Op::Sin) / x.unary(Op::Cos))),
    Function(MATH, "atan", "x", |c, a| c.math(&a[0], c.float, &|x| x.binary(Op::Atan2, Expr::one()))),
    Function(TENSOR, "ceil", "input", |c, a| each(c, Gives::Same, a, |x| -(-x[0]).unary(Op::Floor))),
    Function(TENSOR, "atan", "input", |c, a| {
        each(c, Gives::Float, a, |x| x[0].binary(Op::Atan2, Expr::one()))
    }),
    Function(TENSOR, "atan2", "input other", |c, a| {
        c.apply(Gives::Float, Op::Atan2, &[a[0].tensor()?, a[1].tensor()?])
    }),
    Function(TENSOR, "neg", "input", |c, a| c.unary("-", &a[0].tensor()?.into())),
    Function(TENSOR, "reciprocal", "input", |c, a| each(c, Gives::Float, a, |x| Expr::one() / x[0])),
    Function(TENSOR, "add", "input other *? alpha?", |c, a| scaled_sum(c, "+", a)),
    Function(TENSOR, "sub", "input other *? alpha?", |c, a| scaled_sum(c, "-", a)),
    Function(TENSOR, "mul", "input other", |c, a| c.binary("*", &a[0].tensor()?.into(), &a[1])),
    Function(TENSOR, "div", "input other", |c, a| c.binary("/", &a[0].tensor()?.into(), &a[1])),
    Function(TENSOR, "pow", "input exponent", |c, a| {
        a[0].tensor().or(a[1].tensor()).and(c.binary("**", &a[0], &a[1]))
    }),
    Function(TENSOR, "lerp", "input end weight", |c, a| {
        let operands = [a[0].float_tensor()?, a[1].tensor()?, a[2].numeric()?.as_factor_of(a[0].tensor()?)];
        c.elementwise(Gives::Same, &operands, &|x| x[0] + x[2] * (x[1] - x[0])).map(Value::from)
    }),
    Function(TENSOR, "addcmul", "input tensor1 tensor2 *? value?", |c, a| {
        fused(c, a, |x| x[0] + x[3] * x[1] * x[2])
    }),
    Function(TENSOR, "addcdiv", "input tensor1 tensor2 *? value?", |c, a| {
        fused(c, a, |x| x[0] + x[3] * x[1] / x[2])
    }),
    Function(TENSOR, "clamp_min", "input min", |c, a| clamp(c, &a[0], &a[1], &Value::None)),
    Function(TENSOR, "clamp_max", "input max", |c, a| clamp(c, &a[0], &Value::None, &a[1])),
    Function(METHOD, "where", "input condition other", |c, a| select(c, &a[1], &a[0], &a[2])),
    Function(TENSOR, "amax", "input dim? keepdim?", |c, a| c.extreme(Reduction::Max, &a[0], [&a[1], &a[2]])),
    Function(TENSOR, "amin", "input dim? keepdim?", |c, a| c.extreme(Reduction::Min, &a[0], [&a[1], &a[2]])),
    Function(TENSOR, "max", "input dim? keepdim?", |c, a| extreme(c, Reduction::Max, Op::Max, a)),
    Function(TENSOR, "min", "input dim? keepdim?", |c, a| extreme(c, Reduction::Min, Op::Min, a)),
    Function(TENSOR, "any", "input dim? keepdim?", |c, a| of_masks(c, Reduction::Max, a)),
    Function(TENSOR, "all", "input dim? keepdim?", |c, a| of_masks(c, Reduction::Min, a)),
    Function(TENSOR, "var", "input dim? *? keepdim? correction?", |c, a| variance(c, a, |x| x)),
    Function(TENSOR, "std", "input dim? *? keepdim? correction?", |c, a| variance(c, a, Expr::sqrt)),
    Function(LINALG, "vector_norm", "x ord? dim? keepdim?", |c, a| c.norm(&a[0], &a[1], [&a[2], &a[3]])),
    Function(LINALG, "norm", "input *? dim? keepdim?", |c, a| c.norm(&a[0], &Value::None, [&a[2], &a[3]])),
    Function(TENSOR, "matmul mm mv dot", "input other", |c, a| c.binary("@", &a[0], &a[1])),
    Function(TENSOR, "outer", "input vec2", |c, a| {
        let [column, row] = [vector(&a[0])?, vector(&a[1])?];
        c.binary("*", &column.with(column.expr.reshape(&[column.expr.len(), 1])).into(), &row.into())
    }),
    Function(TENSOR, "diag", "input", |c, a| diag(c, &a[0])),
    Function(TENSOR, "trace", "input", |c, a| {
        matrix(&a[0]).and(diag(c, &a[0])).and_then(|it| c.sum(&it, WHOLE))
    }),
    Function(METHOD | VIEW, "view", "input *shape", |c, a| c.reshape(&a[0], &a[1])),
    Function(METHOD | VIEW, "view_as reshape_as", "input other", |c, a| c.reshape(&a[0], &shape(&a[1])?)),
    Function(METHOD | VIEW, "detach contiguous", "input", |_, a| Ok(a[0].tensor()?.into())),
    Function(TENSOR | VIEW, "t", "input", |c, a| transposed(c, &a[0])),
    Function(ATTRIBUTE | VIEW, "mT", "input", |c, a| match &a[0].tensor()?.shape()?[..] {
        shape @ ([] | [_]) => Err(wrong_rank(shape, "matrix")),
        shape => c.transpose(a[0].tensor()?, shape.len() - 2, shape.len() - 1),
    }),
    Function(TENSOR | VIEW, "transpose", "input dim0 dim1", |c, a| {
        let rank = a[0].tensor()?.shape()?.len().max(1);
        let (one, other) = (c.position(&a[1], rank)?, c.position(&a[2], rank)?);
        c.transpose(a[0].tensor()?, one, other)
    }),
    Function(TENSOR | VIEW, "unsqueeze", "input dim", |c, a| {
        let (input, mut shape) = (a[0].tensor()?, a[0].tensor()?.shape()?);
        shape.insert(c.position(&a[1], RULE_AXES.check(shape.len() as f64 + 1.0, "")?)?, 1);
        Ok(input.with(input.expr.reshape(&shape)).into())
    }),
    Function(TENSOR | VIEW, "squeeze", "input dim?", |c, a| {
        let (input, shape) = (a[0].tensor()?, a[0].tensor()?.shape()?);
        let only = a[1].given().map(|dim| c.position(dim, shape.len().max(1))).transpose()?;
        let stays = |axis: &usize| shape[*axis] != 1 || only.is_some_and(|only| only != *axis);
        let kept: Vec<_> = (0..shape.len()).filter(stays).map(|axis| shape[axis]).collect();
        Ok(input.with(input.expr.reshape(&kept)).into())
    }),
    Function(METHOD, "dim", "input", |_, a| Ok(Value::count(a[0].tensor()?.shape()?.len()))),
    Function(METHOD, "size", "input dim?", |c, a| {
        a[1].given().map_or(shape(&a[0]), |dim| c.index(&shape(&a[0])?, dim))
    }),
    Function(ATTRIBUTE, "device", "input", |_, a| a[0].tensor().and(Ok(Value::Device))),
    Function(TORCH, "zeros", "*size dtype? device?", |c, a| full(c, &a[0], Expr::zero(), &a[1])),
    Function(TORCH, "ones", "*size dtype? device?", |c, a| full(c, &a[0], Expr::one(), &a[1])),
    Function(TORCH, "tensor", "data *? dtype? device?", |c, a| {
        let number = a[0].numeric().ok().filter(|it| !it.is_tensor).ok_or_else(|| a[0].is_not("float"))?;
        let number = c.cast(number, a[2].given().map_or(Ok(number.dtype), dtype)?);
        Ok(Numeric::tensor(number.expr, number.dtype).into())
    }),
    Function(TORCH, "arange", "start end? *? dtype? device?", arange),
    Function(TORCH, "finfo", "type", |c, a| match dtype(&a[0])? {
        Type::Bool | Type::Int => Err(a[0].is_not("dtype")),
        float => Ok(Value::Tuple(
            [Numeric::number(Expr::constant(float.precision()), c.float).into()].into(),
            "eps",
        )),
    }),
    Function(TORCH, "eye", "n m? *? dtype? device?", |c, a| {
        let shape =
            c.sides(&Value::tuple(vec![a[0].clone(), a[1].given().unwrap_or(&a[0]).clone()])?, None)?;
        let eye = identity(c, shape[0], shape[1])?.returned_by("eye", Expr::constant(shape[0] as f64));
        Ok(Numeric::tensor(eye, a[3].given().map_or(Ok(c.float), dtype)?).into())
    }),
];

/// Exact at the base's whole powers, so that `floor` and `ceil` of it are right.
fn logarithm(x: Expr, log_of_base: f64, base: f64) -> Expr {
    let rough = x.unary(Op::Log).quotient(Expr::constant(log_of_base));
    let nearest = (rough + Expr::constant(0.5)).unary(Op::Floor);
    Expr::select(Expr::constant(base).pow(nearest).equal(x), nearest, rough)
}

fn scaled_sum(context: &mut Context, symbol: &str, arguments: &[Value]) -> Result<Value> {
    let [input, other, _, alpha] = arguments else { unreachable!() };
    let compute =
        if symbol == "+" { |x: &[Expr]| x[0] + x[2] * x[1] } else { |x: &[Expr]| x[0] - x[2] * x[1] };
    match alpha {
        Value::None => context.binary(symbol, &input.tensor()?.into(), other),
        _ => each(context, Gives::Same, &[input.clone(), other.clone(), alpha.single()?.into()], compute),
    }
}

/// `addcmul` or `addcdiv`.
fn fused(context: &mut Context, arguments: &[Value], compute: fn(&[Expr]) -> Expr) -> Result<Value> {
    let value = arguments[4].given().map_or(Value::count(1), Value::clone).single()?;
    let value = value.as_factor_of(arguments[0].tensor()?);
    let operands = [arguments[0].tensor()?, arguments[1].tensor()?, arguments[2].tensor()?, value];
    context.elementwise(Gives::Same, &operands, &compute).map(Value::from)
}

/// `max` and `min` compare two tensors, or reduce one. Over an axis they also give indices, which we lack.
fn extreme(context: &mut Context, reduction: Reduction, op: Op, arguments: &[Value]) -> Result<Value> {
    let [input, dim, keepdim] = arguments else { unreachable!() };
    if let Ok(other) = dim.tensor() {
        return context.apply(Gives::Same, op, &[input.tensor()?, other]);
    }
    let values = context.extreme(reduction, input, [dim, keepdim])?;
    let indices = Value::Refused(fault(Code::RuleUnsupported, "indices"));
    Ok(if dim.given().is_some() { Value::Tuple([values, indices].into(), "values indices") } else { values })
}

fn of_masks(context: &mut Context, reduction: Reduction, arguments: &[Value]) -> Result<Value> {
    let mask = context.cast(arguments[0].tensor()?, Type::Bool);
    context.extreme(reduction, &mask.into(), [&arguments[1], &arguments[2]])
}

fn variance(context: &mut Context, arguments: &[Value], finish: fn(Expr) -> Expr) -> Result<Value> {
    let [input, dim, _, keepdim, correction] = arguments else { unreachable!() };
    let input = input.float_tensor()?;
    RULE_AXES.check(input.shape()?.len() as f64, "")?;
    let (sum, terms) = context.reduce(Reduction::Sum, input, [dim, &Value::count(1)])?;
    let deviation = input.expr - sum / terms;
    let (squares, _) = context.reduce(Reduction::Sum, input.with(deviation * deviation), [dim, keepdim])?;
    let correction = correction.given().map_or(Ok(Expr::one()), |it| it.single().map(|it| it.expr))?;
    Ok(context.result(finish(squares / (terms - correction).maximum(Expr::zero())), input.dtype))
}

pub fn vector(value: &Value) -> Result<Numeric> {
    let shape = value.tensor()?.shape()?;
    if shape.len() == 1 { value.tensor() } else { Err(wrong_rank(&shape, "vector")) }
}

/// Its rows and columns.
pub fn matrix(value: &Value) -> Result<[usize; 2]> {
    match value.tensor()?.shape()?[..] {
        [rows @ 1..=usize::MAX, columns @ 1..=usize::MAX] => Ok([rows, columns]),
        ref shape => Err(wrong_rank(shape, "matrix")),
    }
}

fn full(context: &mut Context, size: &Value, fill: Expr, wanted: &Value) -> Result<Value> {
    let expr = fill.expand(&context.sides(size, None)?);
    Ok(Numeric::tensor(expr, wanted.given().map_or(Ok(context.float), dtype)?).into())
}

fn arange(context: &mut Context, arguments: &[Value]) -> Result<Value> {
    let [first, second, _, wanted, _] = arguments else { unreachable!() };
    let first = context.integer(first)?;
    let (start, end) = match second.given() {
        Some(end) => (first, context.integer(end)?),
        None => (0.0, first),
    };
    let length = Numeric::number(Expr::constant(end - start), Type::Int).into();
    let numbers = Expr::arange(context.sides(&length, None)?[0]) + Expr::constant(start);
    Ok(context.result(numbers, wanted.given().map_or(Ok(Type::Int), dtype)?))
}

fn identity(context: &mut Context, rows: usize, columns: usize) -> Result<Expr> {
    context.afford(&[rows, columns], 1)?;
    Ok(Expr::arange(rows).reshape(&[rows, 1]).equal(Expr::arange(columns)))
}

/// The matrix with a vector on its diagonal, or a matrix's diagonal.
fn diag(context: &mut Context, value: &Value) -> Result<Value> {
    let input = value.tensor()?;
    let [rows, columns] = vector(value).map_or_else(|_| matrix(value), |it| Ok([it.expr.len(); 2]))?;
    let masked = input.with(Expr::select(identity(context, rows, columns)?, input.expr, Expr::zero()));
    if vector(value).is_ok() {
        return Ok(masked.into());
    }
    let longer = Value::count(usize::from(rows < columns));
    Ok(input.with(context.reduce(Reduction::Sum, masked, [&longer, &Value::None])?.0).into())
}

impl Context<'_> {
    /// Each index is `:`, `None` or a whole number.
    pub fn index_tensor(&mut self, mut tensor: Numeric, indices: &[Value]) -> Result<Numeric> {
        let mut axis = 0;
        for index in indices {
            let mut shape = tensor.shape()?;
            RULE_AXES.check(shape.len() as f64 + f64::from(index.given().is_none()), "")?;
            match index {
                Value::None => {
                    shape.insert(axis, 1);
                    tensor.expr = tensor.expr.reshape(&shape);
                }
                _ if axis == shape.len() => {
                    return Err(fault(Code::RuleIndex, &axis.to_string()).count("count", axis));
                }
                Value::Slice(bounds) if bounds.iter().all(|bound| bound.given().is_none()) => {}
                Value::Slice(_) => return Err(fault(Code::RuleUnsupported, "slice")),
                _ => {
                    let position = Expr::constant(self.position(index, shape[axis])? as f64);
                    shape[axis + 1..].fill(1);
                    let offset = Expr::arange(shape[axis]).reshape(&shape[axis..]) - position;
                    let masked = tensor.with(Expr::select(not(offset), tensor.expr, Expr::zero()));
                    tensor.expr = self.reduce(Reduction::Sum, masked, [&Value::count(axis), &Value::None])?.0;
                    continue;
                }
            }
            axis += 1;
        }
        Ok(tensor)
    }
}
