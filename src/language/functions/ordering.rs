//! Sorting a vector's indices, and picking by them. Both run on the host.

use super::{Function, TENSOR};
use crate::error::Result;
use crate::graph::{Expr, HostRoutine};
use crate::language::arithmetic::Context;
use crate::language::functions::further::vector;
use crate::language::value::{Numeric, Type, Value};

type Input<'a> = (&'a [usize], &'a [f64]);

pub const FUNCTIONS: &[Function] = &[
    Function(TENSOR, "argsort", "input dim? descending? *? stable?", argsort),
    Function(TENSOR, "index_select", "input dim index", index_select),
];

static ARGSORT: HostRoutine = HostRoutine { name: "argsort", run: sorted_indices };
static INDEX_SELECT: HostRoutine = HostRoutine { name: "index_select", run: selected };

fn argsort(context: &mut Context, arguments: &[Value]) -> Result<Value> {
    let values = vector(&arguments[0])?.expr;
    arguments[1].given().map(|dim| context.position(dim, 1)).transpose()?;
    let direction = Expr::constant(if context.is_on(&arguments[2])? { -1.0 } else { 1.0 });
    context.afford(&values.shape(), 32)?;
    context.whole_operations += 1;
    let order = Expr::on_host(&ARGSORT, &[values, direction.expand(&[1])], &[&values.shape()])[0];
    Ok(Numeric::tensor(order, Type::Int).into())
}

/// Equal values keep their order, and NaN is the largest, as in PyTorch.
fn sorted_indices(inputs: &[Input]) -> Vec<Vec<f64>> {
    let (values, is_descending) = (inputs[0].1, inputs[1].1[0] < 0.0);
    let key = |at: usize| if values[at].is_nan() { (true, 0.0) } else { (false, values[at]) };
    let mut order = Vec::new();
    for at in 0..values.len() {
        let precedes =
            |other: &usize| if is_descending { key(*other) >= key(at) } else { key(*other) <= key(at) };
        order.insert(order.partition_point(precedes), at);
    }
    vec![order.into_iter().map(|at| at as f64).collect()]
}

fn index_select(context: &mut Context, arguments: &[Value]) -> Result<Value> {
    let (input, indices) = (arguments[0].tensor()?, vector(&arguments[2])?);
    if indices.dtype != Type::Int {
        return Err(arguments[2].is_not("integer_tensor"));
    }
    let mut shape = input.shape()?;
    let axis = context.position(&arguments[1], shape.len())?;
    let sides = [&shape[..axis], &shape[axis..=axis], &shape[axis + 1..]].map(|axes| axes.iter().product());
    shape[axis] = indices.expr.len();
    context.afford(&shape, 1)?;
    context.whole_operations += 1;
    let picked = Expr::on_host(&INDEX_SELECT, &[input.expr.reshape(&sides), indices.expr], &[&shape])[0];
    Ok(input.with(picked).into())
}

/// Along the middle of three axes. An index that is out of range gives NaN.
fn selected(inputs: &[Input]) -> Vec<Vec<f64>> {
    let [(&[outer, side, inner], values), (_, indices)] = *inputs else { unreachable!() };
    let place = |index: &f64| (0.0..side as f64).contains(index).then_some(*index as usize * inner);
    let (places, mut picked) = (indices.iter().map(place).collect::<Vec<_>>(), Vec::new());
    picked.reserve(outer * indices.len() * inner);
    for block in values.chunks_exact(side * inner) {
        for place in &places {
            match *place {
                Some(at) if inner == 1 => picked.push(block[at]),
                Some(at) => picked.extend_from_slice(&block[at..][..inner]),
                None => picked.resize(picked.len() + inner, f64::NAN),
            }
        }
    }
    vec![picked]
}
