//! The values that a rule computes with while it is traced.

use super::syntax::fault;
use crate::error::{Code, Error, Result};
use crate::graph::Expr;
use crate::limits::{RULE_ENTRIES, RULE_NESTING};
use std::rc::Rc;

/// PyTorch's dtypes, in order of promotion. All are held in the run's format, and rounded to their own.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Type {
    Bool,
    Int,
    Bf16,
    F32,
    F64,
}

impl Type {
    /// The gap between 1 and the next number.
    pub fn precision(self) -> f64 {
        match self {
            Self::Bool | Self::Int => 1.0,
            Self::Bf16 => 1.0 / 128.0,
            Self::F32 => f32::EPSILON.into(),
            Self::F64 => f64::EPSILON,
        }
    }
}

/// A state has rank 0 until it is assigned, but a graph gives each value one shape. So a tensor may stand
/// for a smaller one that has been broadcast, and whatever could tell the two apart is refused.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    /// It has its shape at every step.
    Whole,
    /// At any step where it is smaller, it is zero.
    WholeOrZero,
    Varying,
}

/// A tensor or a Python number.
#[derive(Clone, Copy)]
pub struct Numeric {
    pub expr: Expr,
    /// A Python float has the run's own, which is PyTorch's default dtype.
    pub dtype: Type,
    pub is_tensor: bool,
    pub extent: Extent,
}

#[derive(Clone)]
pub enum Value {
    None,
    Text(Rc<str>),
    /// With the storages that Python may keep it in. A number, or a tensor that no name holds, has none.
    Numeric(Numeric, Vec<usize>),
    /// With the names of its entries, if it has any, divided by spaces.
    Tuple(Rc<[Value]>, &'static str),
    /// A start and an end.
    Slice(Rc<[Value]>),
    /// The argument `s`.
    State,
    /// `torch`, `torch.linalg` or `math`, by its flag in the table of functions.
    Module(u8),
    Dtype(Type),
    Device,
    /// A variable that has no value, at least on some steps.
    Unassigned,
    /// A value that cannot be given Python's meaning. That is a fault only if it is read.
    Refused(Error),
}

impl From<Numeric> for Value {
    fn from(numeric: Numeric) -> Self {
        Self::Numeric(numeric, Vec::new())
    }
}

impl Numeric {
    pub fn number(expr: Expr, dtype: Type) -> Self {
        Self { expr, dtype, is_tensor: false, extent: Extent::Whole }
    }

    pub fn tensor(expr: Expr, dtype: Type) -> Self {
        Self { is_tensor: true, ..Self::number(expr, dtype) }
    }

    pub fn with(self, expr: Expr) -> Self {
        Self { expr, ..self }
    }

    pub fn is_zero(self) -> bool {
        self.expr.as_constant() == Some(0.0)
    }

    /// PyTorch multiplies a bf16 tensor by a single value without first rounding that, so it passes as bf16.
    pub fn as_factor_of(self, tensor: Self) -> Self {
        let is_single = !self.is_tensor || self.expr.shape().is_empty() && !tensor.expr.shape().is_empty();
        if is_single && tensor.dtype == Type::Bf16 { Self::tensor(self.expr, Type::Bf16) } else { self }
    }

    /// Its shape, if that is the same at every step.
    pub fn shape(self) -> Result<Vec<usize>> {
        if self.extent == Extent::Whole { Ok(self.expr.shape()) } else { Err(Code::RuleVaryingShape.at("")) }
    }

    /// `self` where `condition` holds and `other` where not. None if no one shape and dtype can serve both.
    pub fn or_else(self, condition: Expr, other: Self) -> Option<Self> {
        let shapes = [self.expr.shape(), other.expr.shape()];
        let shape = &shapes[usize::from(shapes[0].is_empty())];
        let extent = |side: Self, own: &[usize]| match own == shape {
            true => Some(side.extent),
            false => {
                own.is_empty().then_some(if side.is_zero() { Extent::WholeOrZero } else { Extent::Varying })
            }
        };
        let dtype = match (self.is_tensor && !self.is_zero(), other.is_tensor && !other.is_zero()) {
            (true, true) if self.dtype != other.dtype && smaller(self.dtype, other.dtype) > Type::Int => {
                return None;
            }
            (true, false) if self.dtype > Type::Int || other.is_tensor => self.dtype,
            (false, true) if other.dtype > Type::Int || self.is_tensor => other.dtype,
            _ => larger(self.dtype, other.dtype),
        };
        let extent = larger(extent(self, &shapes[0])?, extent(other, &shapes[1])?);
        let expr =
            if self.expr == other.expr { self.expr } else { Expr::select(condition, self.expr, other.expr) };
        Some(Self { expr, dtype, is_tensor: self.is_tensor || other.is_tensor, extent })
    }
}

pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { b } else { a }
}

pub fn smaller<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

impl Value {
    pub fn flag(expr: Expr) -> Self {
        Numeric::number(expr, Type::Bool).into()
    }

    pub fn count(count: usize) -> Self {
        Numeric::number(Expr::constant(count as f64), Type::Int).into()
    }

    pub fn tuple(entries: Vec<Self>) -> Result<Self> {
        let tuple = Self::Tuple(entries.into(), "");
        RULE_ENTRIES.check(tuple.size() as f64 - 1.0, "")?;
        RULE_NESTING.check(tuple.depth() as f64, "")?;
        Ok(tuple)
    }

    /// How many values it is made of, itself included.
    pub fn size(&self) -> usize {
        self.inner().iter().fold(1, |size, entry| size + entry.size())
    }

    fn depth(&self) -> usize {
        self.inner().iter().fold(0, |depth, entry| depth.max(entry.depth() + 1))
    }

    fn inner(&self) -> &[Self] {
        if let Self::Tuple(entries, _) = self { entries } else { &[] }
    }

    pub fn storages(&self) -> &[usize] {
        if let Self::Numeric(_, storages) = self { storages } else { &[] }
    }

    pub fn shares_storage_with(&self, other: &Self) -> bool {
        self.storages().iter().any(|storage| other.storages().contains(storage))
    }

    /// Applies `change` to the value, or to each value in a tuple.
    pub fn change_each(&mut self, change: &mut dyn FnMut(&mut Self)) {
        match self {
            Self::Tuple(entries, _) => Rc::make_mut(entries).iter_mut().for_each(|it| it.change_each(change)),
            _ => change(self),
        }
    }

    pub fn given(&self) -> Option<&Self> {
        (!matches!(self, Self::None)).then_some(self)
    }

    /// The fault of not being what was `expected`.
    #[cold]
    pub fn is_not(&self, expected: &str) -> Error {
        let found = match self {
            Self::Refused(error) => return error.clone(),
            Self::Numeric(Numeric { is_tensor: true, dtype, .. }, _) => match dtype {
                Type::Bool => "mask",
                Type::Int => "integer_tensor",
                _ => "float_tensor",
            },
            Self::Numeric(Numeric { dtype: Type::Bool, .. }, _) => "flag",
            Self::Numeric(Numeric { dtype: Type::Int, .. }, _) => "integer",
            Self::Numeric(..) => "float",
            Self::None => "none",
            Self::Text(_) => "string",
            Self::Tuple(..) => "tuple",
            Self::State => "state",
            _ => "other",
        };
        fault(Code::RuleType, found).text("expected", expected)
    }

    pub fn numeric(&self) -> Result<Numeric> {
        if let Self::Numeric(numeric, _) = self { Ok(*numeric) } else { Err(self.is_not("numeric")) }
    }

    pub fn tensor(&self) -> Result<Numeric> {
        self.numeric().ok().filter(|it| it.is_tensor).ok_or_else(|| self.is_not("tensor"))
    }

    pub fn float_tensor(&self) -> Result<Numeric> {
        self.tensor().ok().filter(|it| it.dtype > Type::Int).ok_or_else(|| self.is_not("float_tensor"))
    }

    pub fn mask(&self) -> Result<Numeric> {
        self.numeric().ok().filter(|it| it.dtype == Type::Bool).ok_or_else(|| self.is_not("mask"))
    }

    /// A number, or a tensor of one value, with rank 0.
    pub fn single(&self) -> Result<Numeric> {
        let numeric = self.numeric()?;
        match numeric.expr.len() {
            1 => Ok(Numeric { expr: numeric.expr.reshape(&[]), extent: Extent::Whole, ..numeric }),
            _ => Err(self.is_not("single")),
        }
    }

    pub fn entries(&self) -> Result<&[Self]> {
        if let Self::Tuple(entries, _) = self { Ok(entries) } else { Err(self.is_not("tuple")) }
    }

    /// The entries of a tuple, or else the value alone.
    pub fn as_list(&self) -> &[Self] {
        if let Self::Tuple(entries, _) = self { entries } else { std::slice::from_ref(self) }
    }

    /// Whether two values that are neither numeric nor tuples are equal.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Module(a), Self::Module(b)) => a == b,
            (Self::Dtype(a), Self::Dtype(b)) => a == b,
            (Self::None, Self::None) | (Self::State, Self::State) | (Self::Device, Self::Device) => true,
            _ => false,
        }
    }
}
