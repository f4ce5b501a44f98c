//! The functions that elementwise rules and the built-in ones need.

use super::{ATTRIBUTE, Function, MATH, METHOD, PYTHON, TENSOR, TORCH, VIEW};
use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::lane::Op;
use crate::language::arithmetic::{Context, Gives, misfit};
use crate::language::shapes::wrong_rank;
use crate::language::value::{Numeric, Type, Value, larger};
use crate::limits::RULE_ENTRIES;

pub const FUNCTIONS: &[Function] = &[
    Function(PYTHON, "max", "*values", |_, a| extreme_of(Op::Max, &a[0])),
    Function(PYTHON, "min", "*values", |_, a| extreme_of(Op::Min, &a[0])),
    Function(PYTHON, "range", "start stop? step?", range),
    Function(PYTHON, "tuple", "entries", |_, a| Value::tuple(a[0].entries()?.to_vec())),
    Function(TENSOR, "square", "input", |c, a| c.binary("**", &a[0].tensor()?.into(), &Value::count(2))),
    Function(TENSOR, "rsqrt", "input", |c, a| each(c, Gives::Float, &a[..1], |x| Expr::one() / x[0].sqrt())),
    Function(TENSOR, "maximum", "input other", |c, a| {
        c.apply(Gives::Same, Op::Max, &[a[0].tensor()?, a[1].tensor()?])
    }),
    Function(TENSOR, "minimum", "input other", |c, a| {
        c.apply(Gives::Same, Op::Min, &[a[0].tensor()?, a[1].tensor()?])
    }),
    Function(TENSOR, "clamp clip", "input min? max?", |c, a| clamp(c, &a[0], &a[1], &a[2])),
    Function(TORCH, "where", "condition input other", |c, a| select(c, &a[0], &a[1], &a[2])),
    Function(TENSOR, "sum", "input dim? keepdim?", |c, a| c.sum(&a[0], [&a[1], &a[2]])),
    Function(TENSOR, "mean", "input dim? keepdim?", |c, a| c.mean(&a[0], [&a[1], &a[2]])),
    Function(TENSOR, "norm", "input p? dim? keepdim?", |c, a| c.norm(&a[0], &a[1], [&a[2], &a[3]])),
    Function(TENSOR, "addmm", "input mat1 mat2 *? beta? alpha?", addmm),
    Function(TENSOR | VIEW, "reshape", "input *shape", |c, a| c.reshape(&a[0], &a[1])),
    Function(TENSOR | VIEW, "flatten", "input start_dim? end_dim?", |c, a| c.flatten(&a[0], &a[1], &a[2])),
    Function(ATTRIBUTE | VIEW, "T", "input", |c, a| transposed(c, &a[0])),
    Function(ATTRIBUTE, "shape", "input", |_, a| shape(&a[0])),
    Function(ATTRIBUTE, "ndim", "input", |_, a| Ok(Value::count(a[0].tensor()?.shape()?.len()))),
    Function(ATTRIBUTE, "dtype", "input", |_, a| Ok(Value::Dtype(a[0].tensor()?.dtype))),
    Function(TENSOR, "numel", "input", |_, a| Ok(Value::count(a[0].tensor()?.shape()?.iter().product()))),
    Function(TENSOR, "clone", "input", |_, a| Ok(a[0].tensor()?.into())),
    Function(METHOD | VIEW, "bfloat16", "input", |c, a| Ok(c.cast(a[0].tensor()?, Type::Bf16).into())),
    Function(METHOD | VIEW, "float", "input", |c, a| Ok(c.cast(a[0].tensor()?, Type::F32).into())),
    Function(METHOD | VIEW, "to type_as", "input dtype", |c, a| {
        Ok(c.cast(a[0].tensor()?, dtype(&a[1])?).into())
    }),
    Function(TORCH, "zeros_like", "input *? dtype?", |c, a| full_like(c, &a[0], &Value::count(0), &a[2])),
    Function(TORCH, "ones_like", "input *? dtype?", |c, a| full_like(c, &a[0], &Value::count(1), &a[2])),
    Function(TORCH, "full_like", "input fill_value *? dtype?", |c, a| full_like(c, &a[0], &a[1], &a[3])),
    Function(MATH, "pow", "x y", |c, a| {
        a[1].single().and_then(|y| c.math(&a[0], c.float, &|x| x.pow(y.expr)))
    }),
];

/// An elementwise function of a tensor, and of any further tensors or numbers.
pub fn each(
    context: &mut Context,
    gives: Gives,
    values: &[Value],
    compute: fn(&[Expr]) -> Expr,
) -> Result<Value> {
    values[0].tensor()?;
    let operands = values.iter().map(Value::numeric).collect::<Result<Vec<_>>>()?;
    context.elementwise(gives, &operands, &compute).map(Value::from)
}

/// Python's `max` and `min` give one of their arguments, so the result may share the storage of any.
/// They keep the earlier one unless the later compares beyond it, which a NaN never does.
fn extreme_of(op: Op, values: &Value) -> Result<Value> {
    let (first, others) = values.entries()?.split_first().ok_or_else(|| Value::None.is_not("numeric"))?;
    let (mut result, mut storages) = (first.single()?, first.storages().to_vec());
    let mut shape = first.numeric()?.shape()?;
    for value in others {
        let other = value.single()?;
        shape = larger(shape, value.numeric()?.shape()?);
        storages.extend(value.storages().iter().filter(|it| !storages.contains(it)).collect::<Vec<_>>());
        let either = result.or_else(other.expr, other).ok_or_else(|| Code::RuleDtypes.at(""))?;
        let (low, high) = if op == Op::Min { (other, result) } else { (result, other) };
        result = either.with(Expr::select(low.expr.less(high.expr), other.expr, result.expr));
    }
    Ok(Value::Numeric(result.with(result.expr.reshape(&shape)), storages))
}

fn range(context: &mut Context, arguments: &[Value]) -> Result<Value> {
    let mut bounds = [0.0, 0.0, 1.0];
    for (bound, given) in bounds.iter_mut().zip(arguments).filter(|(_, given)| given.given().is_some()) {
        *bound = context.integer(given)?;
    }
    let [start, stop, step] = if arguments[1].given().is_some() { bounds } else { [0.0, bounds[0], 1.0] };
    let count = RULE_ENTRIES.check(((stop - start) / step).ceil().max(0.0), "")?;
    let entry = |at: usize| Numeric::number(Expr::constant(start + at as f64 * step), Type::Int).into();
    Value::tuple((0..count).map(entry).collect())
}

pub fn clamp(context: &mut Context, input: &Value, least: &Value, most: &Value) -> Result<Value> {
    let mut result = input.tensor()?.into();
    least.given().unwrap_or(most).numeric()?;
    for (op, bound) in [(Op::Max, least), (Op::Min, most)].into_iter().filter(|it| it.1.given().is_some()) {
        result = context.apply(Gives::Same, op, &[Value::tensor(&result)?, bound.numeric()?])?;
    }
    Ok(result)
}

pub fn select(context: &mut Context, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
    let condition = condition.mask().and(condition.tensor())?;
    context.apply(Gives::Same, Op::Select, &[condition, yes.numeric()?, no.numeric()?])
}

/// `beta * input + alpha * (mat1 @ mat2)`, rounded once.
fn addmm(context: &mut Context, arguments: &[Value]) -> Result<Value> {
    let (input, product) = (arguments[0].tensor()?, context.product(&arguments[1], &arguments[2])?);
    let (own, shape) = (input.expr.shape(), product.expr.shape());
    if shape.len() != 2 {
        return Err(wrong_rank(&shape, "matrix"));
    } else if crate::graph::broadcast_shapes(&own, &shape).as_ref() != Some(&shape) {
        return Err(misfit(&own, &shape));
    } else if input.dtype != product.dtype {
        return Err(Code::RuleDtypes.at(""));
    }
    let scaled = |term: Numeric, factor: &Value| match factor {
        Value::None => Ok(term.expr),
        _ => factor.single().map(|factor| factor.expr * term.expr),
    };
    Ok(context.result(scaled(input, &arguments[4])? + scaled(product, &arguments[5])?, product.dtype))
}

/// A vector is its own transpose.
pub fn transposed(context: &mut Context, input: &Value) -> Result<Value> {
    let input = input.tensor()?;
    match &input.shape()?[..] {
        shape @ [_, _, _, ..] => Err(wrong_rank(shape, "vector_or_matrix")),
        shape => context.transpose(input, 0, usize::from(shape.len() == 2)),
    }
}

pub fn shape(input: &Value) -> Result<Value> {
    Value::tuple(input.tensor()?.shape()?.into_iter().map(Value::count).collect())
}

/// A dtype, or that of a tensor.
pub fn dtype(value: &Value) -> Result<Type> {
    match value {
        Value::Dtype(dtype) => Ok(*dtype),
        _ => value.tensor().map(|tensor| tensor.dtype).map_err(|_| value.is_not("dtype")),
    }
}

fn full_like(context: &mut Context, input: &Value, fill: &Value, wanted: &Value) -> Result<Value> {
    let model = input.tensor()?;
    let fill = context.cast(fill.single()?, dtype(wanted.given().unwrap_or(input))?);
    // A tensor of ones has as many as its model, and so is no longer zero where that is smaller.
    let extent = context.elementwise(Gives::Same, &[model], &|_| fill.expr)?.extent;
    Ok(Numeric { expr: fill.expr.expand(&model.expr.shape()), dtype: fill.dtype, is_tensor: true, extent }
        .into())
}
