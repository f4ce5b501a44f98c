//! Python's operators, with PyTorch's broadcasting and promotion.

use super::syntax::fault;
use super::value::{Extent, Numeric, Type, Value, larger, smaller};
use crate::error::{Code, Error, Result};
use crate::graph::{Expr, Operation, broadcast_shapes};
use crate::input::show_shape;
use crate::lane::Op;
use crate::limits::{RULE_AXES, RULE_WORK, TENSOR_VALUES};

/// Work is limited for each weight, and a smaller tensor is allowed that of one so large.
const FEWEST_WEIGHTS: usize = 4096;

/// What operations need to know of the trace under way.
pub struct Context<'a> {
    /// The run's own dtype.
    pub float: Type,
    pub decide: &'a mut dyn FnMut(Expr) -> Option<f64>,
    /// What each node has been decided to be, by its index. Asking takes a pass over the graph.
    pub answers: Vec<Option<Expr>>,
    /// How many values `p` has.
    pub weights: usize,
    /// The arithmetic operations of the step so far.
    pub work: f64,
    /// How many reductions, products and decompositions have been recorded.
    pub whole_operations: usize,
}

/// The dtype of an elementwise result, given that which its operands are promoted to.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    Same,
    Float,
    Mask,
}

#[cold]
pub fn misfit(shape: &[usize], other: &[usize]) -> Error {
    fault(Code::RuleShapes, &show_shape(shape)).text("other", &show_shape(other))
}

pub fn not(condition: Expr) -> Expr {
    condition.equal(Expr::zero())
}

/// Rounded towards zero.
pub fn truncated(value: Expr) -> Expr {
    value.abs().unary(Op::Floor) * value.unary(Op::Sign)
}

impl Context<'_> {
    /// Checks the limits before a tensor is recorded, each of whose values takes `cost` operations.
    pub fn afford(&mut self, shape: &[usize], cost: usize) -> Result<()> {
        let values = shape.iter().fold(1.0, |values, side| values * *side as f64);
        TENSOR_VALUES.check(values, "")?;
        self.work += values * cost as f64;
        RULE_WORK.check((self.work / self.weights.max(FEWEST_WEIGHTS) as f64).ceil(), "").map(drop)
    }

    /// A constant, if the options decide it.
    pub fn decided(&mut self, expr: Expr) -> Expr {
        if !expr.is_on_host() || expr.as_constant().is_some() {
            return expr;
        }
        self.answers.resize(Expr::count(), None);
        *self.answers[expr.index()].get_or_insert_with(|| (self.decide)(expr).map_or(expr, Expr::constant))
    }

    /// Python's `bool(value)`, as 1 or 0.
    pub fn truth(&mut self, value: &Value) -> Result<Expr> {
        let holds = match value {
            Value::None => false,
            Value::Text(text) => !text.is_empty(),
            Value::Tuple(entries, _) => !entries.is_empty(),
            _ => {
                let Numeric { expr, dtype, .. } = value.single()?;
                return Ok(self.decided(if dtype == Type::Bool { expr } else { not(not(expr)) }));
            }
        };
        Ok(Expr::constant(f64::from(holds)))
    }

    /// A number that shapes the graph, so that it must be known now.
    pub fn fixed(&mut self, expr: Expr) -> Result<f64> {
        self.decided(expr).as_constant().ok_or_else(|| Code::RuleNotFixed.at(""))
    }

    pub fn integer(&mut self, value: &Value) -> Result<f64> {
        let number = value.single().ok().filter(|number| number.dtype == Type::Int);
        let number = self.fixed(number.ok_or_else(|| value.is_not("integer"))?.expr)?;
        if number.floor() == number {
            Ok(number)
        } else {
            Err(fault(Code::RuleType, "float").text("expected", "integer"))
        }
    }

    pub fn is_on(&mut self, flag: &Value) -> Result<bool> {
        let truth = self.truth(flag)?;
        Ok(self.fixed(truth)? != 0.0)
    }

    /// Rounds to `dtype`, where that is narrower than the run's.
    pub fn rounded(&self, expr: Expr, dtype: Type) -> Expr {
        match dtype {
            Type::Bf16 => expr.unary(Op::RoundBf16),
            Type::F32 if self.float == Type::F64 => expr.unary(Op::RoundF32),
            _ => expr,
        }
    }

    /// A tensor that has just been computed in the run's own format.
    pub fn result(&self, expr: Expr, dtype: Type) -> Value {
        Numeric::tensor(self.rounded(expr, dtype), dtype).into()
    }

    pub fn cast(&self, input: Numeric, dtype: Type) -> Numeric {
        let expr = match dtype {
            _ if input.is_tensor && input.dtype == dtype || input.dtype == Type::Bool => input.expr,
            Type::Bool => not(not(input.expr)),
            Type::Int if input.dtype > Type::Int => truncated(input.expr),
            _ => self.rounded(input.expr, dtype),
        };
        Numeric { expr, dtype, ..input }
    }

    /// Applies `compute` to each value of the operands.
    pub fn elementwise(
        &mut self,
        gives: Gives,
        operands: &[Numeric],
        compute: &dyn Fn(&[Expr]) -> Expr,
    ) -> Result<Numeric> {
        let (mut shape, mut steady) = (Vec::new(), Vec::new());
        let mut highest = (Type::Bool, false, false, Type::Bool);
        for operand in operands {
            let own = operand.expr.shape();
            shape = broadcast_shapes(&shape, &own).ok_or_else(|| misfit(&shape, &own))?;
            if operand.extent == Extent::Whole {
                steady = broadcast_shapes(&steady, &own).unwrap_or_default();
            }
            // Among floats, a tensor with axes decides the dtype, then one of rank 0, and last a number.
            let rank =
                (smaller(operand.dtype, Type::Bf16), !own.is_empty(), operand.is_tensor, operand.dtype);
            highest = larger(highest, rank);
        }
        self.afford(&shape, 1)?;
        if operands.iter().any(|operand| operand.expr.len() != 1 && operand.expr.shape() != shape) {
            RULE_AXES.check(shape.len() as f64, "")?;
        }
        let is_tensor = operands.iter().any(|operand| operand.is_tensor);
        let dtype = match highest.3 {
            Type::Bool | Type::Int if gives == Gives::Float => self.float,
            Type::Bool if !is_tensor => Type::Int,
            dtype => dtype,
        };
        let input =
            |it: &Numeric| if is_tensor && dtype > Type::Int { self.cast(*it, dtype).expr } else { it.expr };
        let mut inputs: Vec<_> = operands.iter().map(input).collect();
        let dtype = if gives == Gives::Mask { Type::Bool } else { dtype };
        let expr = if is_tensor { self.rounded(compute(&inputs), dtype) } else { compute(&inputs) };

        let mut extent = Extent::Whole;
        if steady != shape {
            for (input, operand) in inputs.iter_mut().zip(operands) {
                if operand.extent == Extent::WholeOrZero && input.shape() == shape {
                    *input = Expr::zero();
                }
            }
            extent = if is_always_zero(compute(&inputs)) { Extent::WholeOrZero } else { Extent::Varying };
        }
        Ok(Numeric { expr, dtype, is_tensor, extent })
    }

    pub fn apply(&mut self, gives: Gives, op: Op, operands: &[Numeric]) -> Result<Value> {
        self.elementwise(gives, operands, &|inputs| Expr::apply(op, inputs)).map(Value::from)
    }

    pub fn unary(&mut self, symbol: &str, operand: &Value) -> Result<Value> {
        match symbol {
            "not" => Ok(Value::flag(not(self.truth(operand)?))),
            "~" => {
                let mask = operand.mask().and(operand.tensor()).map_err(|_| operand.is_not("mask"))?;
                self.elementwise(Gives::Mask, &[mask], &|x| not(x[0])).map(Value::from)
            }
            "-" => self.apply(Gives::Same, Op::Neg, &[signed(operand, operand.tensor().is_ok())?]),
            _ => signed(operand, operand.tensor().is_ok()).map(|_| operand.clone()),
        }
    }

    pub fn binary(&mut self, symbol: &str, left: &Value, right: &Value) -> Result<Value> {
        let is_plain = |value: &Value| !matches!(value, Value::Numeric(..) | Value::Tuple(..));
        let (a, b) = match symbol {
            "is" if left.given().and(right.given()).is_some() => return Err(right.is_not("none")),
            "is" | "==" | "!=" if is_plain(left) || is_plain(right) => {
                return Ok(Value::flag(Expr::constant(f64::from(
                    left.is_same_as(right) != (symbol == "!="),
                ))));
            }
            "in" => {
                let mut is_found = Expr::zero();
                for entry in right.entries()? {
                    is_found = is_found.maximum(self.binary("==", left, entry)?.single()?.expr);
                }
                return Ok(Value::flag(is_found));
            }
            "@" => return self.product(left, right).map(|it| self.result(it.expr, it.dtype)),
            "&" | "|" => (left.mask()?, right.mask()?),
            "-" => {
                let has_tensor = left.numeric()?.is_tensor || right.numeric()?.is_tensor;
                (signed(left, has_tensor)?, signed(right, has_tensor)?)
            }
            "*" | "/" => {
                let (a, b) = (left.numeric()?, right.numeric()?);
                (if a.is_tensor { a } else { a.as_factor_of(b) }, b.as_factor_of(a))
            }
            _ => (left.numeric()?, right.numeric()?),
        };
        let highest = larger(a.dtype, b.dtype);
        let exponent = b.expr.as_constant().filter(|_| a.is_tensor);
        let (gives, compute): (_, fn(Expr, Expr) -> Expr) = match symbol {
            "+" if highest == Type::Bool && (a.is_tensor || b.is_tensor) => (Gives::Mask, Expr::maximum),
            "+" => (Gives::Same, |a, b| a + b),
            "-" => (Gives::Same, |a, b| a - b),
            "*" => (Gives::Same, |a, b| a * b),
            "/" => (Gives::Float, |a, b| a / b),
            "%" => (Gives::Same, |a, b| a.binary(Op::Mod, b)),
            "//" if highest == Type::Int && !a.is_tensor && !b.is_tensor => {
                (Gives::Same, |a, b| a.quotient(b).unary(Op::Floor))
            }
            "//" => (Gives::Same, floor_quotient),
            "**" if exponent == Some(2.0) => (Gives::Same, |a, _| a * a),
            "**" if exponent == Some(0.5) => (Gives::Float, |a, _| a.sqrt()),
            "**" if b.expr.as_constant().is_some_and(|power| power < 0.0) => (Gives::Float, Expr::pow),
            "**" => (Gives::Same, Expr::pow),
            "&" => (Gives::Mask, |a, b| a * b),
            "|" => (Gives::Mask, Expr::maximum),
            "<" => (Gives::Mask, Expr::less),
            ">" => (Gives::Mask, |a, b| b.less(a)),
            "<=" => (Gives::Mask, |a, b| a.binary(Op::LessEqual, b)),
            ">=" => (Gives::Mask, |a, b| b.binary(Op::LessEqual, a)),
            "==" => (Gives::Mask, Expr::equal),
            _ => (Gives::Mask, |a, b| not(a.equal(b))),
        };
        self.elementwise(gives, &[a, b], &|x| compute(x[0], x[1])).map(Value::from)
    }
}

/// PyTorch will not subtract or negate a mask or a flag, though Python will a flag.
fn signed(value: &Value, is_for_torch: bool) -> Result<Numeric> {
    if is_for_torch && value.mask().is_ok() { Err(value.is_not("float_tensor")) } else { value.numeric() }
}

/// Python takes the remainder off first, so that `1 // 0.1` is 9.
fn floor_quotient(a: Expr, b: Expr) -> Expr {
    let whole = (a - a.binary(Op::Mod, b)).quotient(b) + Expr::constant(0.5);
    Expr::select(not(b), a.quotient(b), whole.unary(Op::Floor))
}

/// Whether a value is zero, or a multiple of a zero.
fn is_always_zero(expr: Expr) -> bool {
    let (node, is_zero) = (expr.node(), |expr: Expr| expr.as_constant() == Some(0.0));
    match node.operation {
        Operation::Apply(Op::Mul) => is_zero(node.inputs[0]) || is_zero(node.inputs[1]),
        Operation::Apply(Op::Div) => is_zero(node.inputs[0]),
        _ => is_zero(expr),
    }
}
