//! Reductions, products and changes of shape. The graph trusts its callers, so every shape is checked here.

use super::arithmetic::{Context, misfit};
use super::syntax::fault;
use super::value::{Extent, Numeric, Type, Value, larger};
use crate::error::{Code, Error, Result, show_number};
use crate::graph::Expr;
use crate::input::show_shape;
use crate::lane::Reduction;
use crate::limits::{RULE_AXES, TENSOR_VALUES};

#[cold]
pub fn wrong_rank(shape: &[usize], expected: &str) -> Error {
    fault(Code::RuleRank, &show_shape(shape)).text("expected", expected)
}

impl Context<'_> {
    /// One of `count` places. A negative index counts from the end.
    pub fn position(&mut self, index: &Value, count: usize) -> Result<usize> {
        let index = self.integer(index)?;
        let position = if index < 0.0 { index + count as f64 } else { index };
        match (0.0..count as f64).contains(&position) {
            true => Ok(position as usize),
            false => Err(fault(Code::RuleIndex, &show_number(index)).count("count", count)),
        }
    }

    /// The lengths of a new tensor's axes. With `values`, one may be −1, for whatever is left.
    pub fn sides(&mut self, sides: &Value, values: Option<usize>) -> Result<Vec<usize>> {
        let (mut shape, mut free, mut known) = (Vec::new(), None, 1.0);
        RULE_AXES.check(sides.as_list().len() as f64, "")?;
        for side in sides.as_list() {
            let length = self.integer(side)?;
            if length == -1.0 && values.is_some() && free.is_none() {
                free = Some(shape.len());
            } else if length < 1.0 {
                return Err(fault(Code::RuleSide, &show_number(length)));
            }
            known *= length.abs();
            shape.push(length.abs() as usize);
        }
        let known = TENSOR_VALUES.check(known, "")?;
        if let (Some(free), Some(values)) = (free, values) {
            shape[free] = values / known;
        }
        Ok(shape)
    }

    pub fn reshape(&mut self, input: &Value, sides: &Value) -> Result<Value> {
        let input = input.tensor()?;
        let (own, shape) = (input.shape()?, self.sides(sides, Some(input.expr.len()))?);
        match shape.iter().product::<usize>() == input.expr.len() {
            true => Ok(input.with(input.expr.reshape(&shape)).into()),
            false => Err(misfit(&own, &shape)),
        }
    }

    /// Joins the axes from `first` to `last`.
    pub fn flatten(&mut self, input: &Value, first: &Value, last: &Value) -> Result<Value> {
        let input = input.tensor()?;
        let mut shape = input.shape()?;
        shape.resize(shape.len().max(1), 1);
        let mut axis =
            |given: &Value, default| given.given().map_or(Ok(default), |it| self.position(it, shape.len()));
        let (first, last) = (axis(first, 0)?, axis(last, shape.len() - 1)?);
        if last < first {
            return Err(fault(Code::RuleIndex, &show_number(first as f64)).count("count", last + 1));
        }
        shape[first] *= shape.drain(first + 1..last + 1).product::<usize>();
        Ok(input.with(input.expr.reshape(&shape)).into())
    }

    /// Swaps two axes.
    pub fn transpose(&mut self, input: Numeric, one: usize, other: usize) -> Result<Value> {
        let mut order: Vec<_> = (0..RULE_AXES.check(input.shape()?.len() as f64, "")?).collect();
        if one != other {
            order.swap(one, other);
        }
        Ok(input.with(input.expr.permute(&order)).into())
    }

    /// Over the axes `dim`, or all of them. Gives the result unrounded, and how many terms each value has.
    pub fn reduce(
        &mut self,
        reduction: Reduction,
        input: Numeric,
        [dim, keepdim]: [&Value; 2],
    ) -> Result<(Expr, Expr)> {
        let keeps_axes = self.is_on(keepdim)?;
        let axes = dim.given().map_or(&[][..], Value::as_list);
        let shape = if axes.is_empty() && !keeps_axes { input.expr.shape() } else { input.shape()? };
        if input.expr.len() == 0 {
            return Err(fault(Code::RuleSide, "0"));
        }
        let mut is_reduced = vec![axes.is_empty(); shape.len().max(1)];
        for axis in axes {
            is_reduced[self.position(axis, shape.len().max(1))?] = true;
        }
        self.afford(&shape, 1)?;
        self.whole_operations += 1;
        let kept: Vec<_> =
            shape.iter().zip(&is_reduced).filter(|(_, it)| !**it).map(|(side, _)| *side).collect();
        let reduced = input.expr.reduce(reduction, &|axis| is_reduced[axis]);
        let terms = Expr::constant((input.expr.len() / reduced.len()) as f64);
        Ok((if keeps_axes { reduced } else { reduced.reshape(&kept) }, terms))
    }

    /// A sum counts every repeat of a broadcast value, unless that is zero.
    fn sum_of(&mut self, input: Numeric, over: [&Value; 2]) -> Result<Expr> {
        if input.extent == Extent::Varying {
            input.shape()?;
        }
        Ok(self.reduce(Reduction::Sum, input, over)?.0)
    }

    pub fn sum(&mut self, input: &Value, over: [&Value; 2]) -> Result<Value> {
        let input = input.tensor()?;
        self.sum_of(input, over).map(|sum| self.result(sum, larger(input.dtype, Type::Int)))
    }

    pub fn mean(&mut self, input: &Value, over: [&Value; 2]) -> Result<Value> {
        let input = input.float_tensor()?;
        let (sum, terms) = self.reduce(Reduction::Sum, input, over)?;
        Ok(self.result(sum / terms, input.dtype))
    }

    pub fn extreme(&mut self, reduction: Reduction, input: &Value, over: [&Value; 2]) -> Result<Value> {
        let input = input.tensor()?;
        Ok(Numeric::tensor(self.reduce(reduction, input, over)?.0, input.dtype).into())
    }

    /// Of the values as one vector, which for a matrix and an `order` of 2 is Frobenius's norm.
    pub fn norm(&mut self, input: &Value, order: &Value, over: [&Value; 2]) -> Result<Value> {
        let input = input.float_tensor()?;
        let order = match order {
            Value::None => 2.0,
            Value::Text(text) if &**text == "fro" => 2.0,
            _ => self.fixed(order.single()?.expr)?,
        };
        let (x, power) = (input.expr, Expr::constant(order));
        let norm = match order {
            2.0 => self.sum_of(input.with(x * x), over)?.sqrt(),
            1.0 => self.sum_of(input.with(x.abs()), over)?,
            f64::INFINITY => self.reduce(Reduction::Max, input.with(x.abs()), over)?.0,
            _ if order > 0.0 => self.sum_of(input.with(x.abs().pow(power)), over)?.pow(Expr::one() / power),
            _ => return Err(fault(Code::RuleType, "float").text("expected", "positive")),
        };
        Ok(self.result(norm, input.dtype))
    }

    /// The product of vectors and matrices, unrounded.
    pub fn product(&mut self, left: &Value, right: &Value) -> Result<Numeric> {
        let (a, b) = (left.float_tensor()?, right.float_tensor()?);
        let (own, other) = (a.shape()?, b.shape()?);
        if let Some(shape) = [&own, &other].into_iter().find(|shape| !(1..3).contains(&shape.len())) {
            return Err(wrong_rank(shape, "vector_or_matrix"));
        }
        let depth = other[0];
        if own[own.len() - 1] != depth || a.expr.len() == 0 || b.expr.len() == 0 {
            return Err(misfit(&own, &other));
        } else if a.dtype != b.dtype {
            return Err(Code::RuleDtypes.at(""));
        }
        let shape = [&own[..own.len() - 1], &other[1..]].concat();
        self.afford(&shape, depth)?;
        self.whole_operations += 1;
        let (rows, columns) = (a.expr.len() / depth, b.expr.len() / depth);
        Ok(a.with(a.expr.reshape(&[rows, depth]).matmul(b.expr.reshape(&[depth, columns])).reshape(&shape)))
    }

    pub fn index(&mut self, owner: &Value, index: &Value) -> Result<Value> {
        if let Ok(tensor) = owner.tensor() {
            return Ok(Value::Numeric(
                self.index_tensor(tensor, index.as_list())?,
                owner.storages().to_vec(),
            ));
        }
        let entries = owner.entries()?;
        let Value::Slice(bounds) = index else {
            return Ok(entries[self.position(index, entries.len())?].clone());
        };
        let mut range = [0, entries.len()];
        for (end, bound) in range.iter_mut().zip(&bounds[..]).filter(|(_, bound)| bound.given().is_some()) {
            let at = self.integer(bound)?;
            *end = entries.len().min((if at < 0.0 { at + entries.len() as f64 } else { at }) as usize);
        }
        Value::tuple(entries.get(range[0]..range[1]).unwrap_or_default().to_vec())
    }
}
