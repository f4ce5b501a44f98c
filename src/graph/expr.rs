//! Recording a graph, and its elementwise arithmetic.

use super::{Graph, Label, Node, Operation, broadcast_shapes};
use crate::lane::Op;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A tensor or a number in the graph that is being recorded: the index of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Expr(pub(super) u32);

#[derive(Default)]
struct Recording {
    graph: Graph,
    /// The nodes with no input, and then for each node those whose latest input it is. Twins share a list.
    users: Vec<Vec<Expr>>,
    guards: Vec<Expr>,
}

thread_local!(static RECORDING: RefCell<Recording> = RefCell::default());

/// Runs `body` and returns the graph that it recorded. Recordings may nest.
pub fn trace<R>(body: impl FnOnce() -> R) -> (Graph, R) {
    let outer = RECORDING.take();
    let result = body();
    (RECORDING.replace(outer).graph, result)
}

impl Expr {
    /// Records a node, unless one with the same value is there already.
    #[inline(never)]
    pub(super) fn record(operation: Operation, inputs: &[Self], shape: &[usize]) -> Self {
        use Operation::*;
        RECORDING.with_borrow_mut(|Recording { graph, users, guards }| {
            let is_cheap = operation.is_alias() || inputs.is_empty() || matches!(operation, Apply(_));
            // Every tensor must take part in a total, and a result follows its call.
            let is_skippable = !is_cheap && !matches!(operation, Expand | Total | Result(_));
            let on_host = is_cheap && shape.is_empty() && !matches!(operation, Input(_));
            let mut node = Node {
                operation,
                inputs: inputs.to_vec(),
                shape: shape.to_vec(),
                on_host,
                guards: if is_skippable { guards.clone() } else { Vec::new() },
            };
            node.on_host &= node.operands().iter().all(|input| graph[*input].on_host);
            // A model may have thousands of inputs, and an operator as many results, so their numbers spread them.
            let list = inputs.iter().fold(0, |latest, input| latest.max(input.index() + 1))
                + if let Input(number) | Result(number) = node.operation { number + 1 } else { 0 };
            users.resize_with(users.len().max(list + 1), Vec::new);
            let alike = &mut users[list];
            let is_twin = |other: &Self| {
                let other = &graph[*other];
                other.operation.is_same_as(&node.operation)
                    && (&other.inputs, &other.shape) == (&node.inputs, &node.shape)
                    && node.guards.starts_with(&other.guards)
            };
            alike.iter().copied().find(is_twin).unwrap_or_else(|| {
                alike.push(Self(graph.nodes.len() as u32));
                graph.nodes.push(node);
                alike[alike.len() - 1]
            })
        })
    }

    /// Looks at the graph so far. `read` must record nothing.
    pub fn with_graph<R>(read: impl FnOnce(&Graph) -> R) -> R {
        RECORDING.with_borrow(|recording| read(&recording.graph))
    }

    /// How many nodes have been recorded.
    pub fn count() -> usize {
        Self::with_graph(|graph| graph.nodes.len())
    }

    /// Costly work that `body` records is skipped on a step where `condition`, a single value, is 0.
    /// Its results must then be discarded, by a `select` on the same condition.
    pub fn when<R>(condition: Self, body: impl FnOnce() -> R) -> R {
        RECORDING.with_borrow_mut(|recording| recording.guards.push(condition));
        let result = body();
        RECORDING.with_borrow_mut(|recording| recording.guards.pop());
        result
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(never)]
    pub fn node(self) -> Node {
        Self::with_graph(|graph| graph[self].clone())
    }

    #[inline(never)]
    pub fn shape(self) -> Vec<usize> {
        Self::with_graph(|graph| graph[self].shape.clone())
    }

    #[inline(never)]
    pub fn len(self) -> usize {
        Self::with_graph(|graph| graph[self].len())
    }

    #[inline(never)]
    pub fn is_on_host(self) -> bool {
        Self::with_graph(|graph| graph[self].on_host)
    }

    #[inline(never)]
    pub fn as_constant(self) -> Option<f64> {
        Self::with_graph(|graph| match graph[self].operation {
            Operation::Constant(value) => Some(value),
            _ => None,
        })
    }

    #[inline(never)]
    pub fn constant(value: f64) -> Self {
        Self::record(Operation::Constant(value), &[], &[])
    }

    pub fn zero() -> Self {
        Self::constant(0.0)
    }

    pub fn one() -> Self {
        Self::constant(1.0)
    }

    pub fn scalar(index: usize) -> Self {
        Self::record(Operation::Scalar(index), &[], &[])
    }

    pub fn input(index: usize, shape: &[usize]) -> Self {
        Self::record(Operation::Input(index), &[], shape)
    }

    /// Makes the value a line of the displayed equations.
    pub fn named(self, name: &str) -> Self {
        Self::record(Operation::Named(Label { name: name.into() }), &[self], &self.shape())
    }

    /// Has equations and diagrams show the value as `function(argument)`, and leave out its working.
    pub fn returned_by(self, function: &str, argument: Self) -> Self {
        Self::record(Operation::Returned(Label { name: function.into() }), &[self, argument], &self.shape())
    }

    /// States the elementwise derivative of this value by `variable`, which gradients then use.
    pub fn with_slope(self, variable: Self, slope: Self) -> Self {
        Self::record(Operation::WithSlope, &[self, variable, slope], &self.shape())
    }

    /// The operands must broadcast. Only constants are folded, so that equations stay as they were written.
    #[inline(never)]
    pub fn apply(op: Op, operands: &[Self]) -> Self {
        let constant = |at: usize| operands.get(at).map_or(Some(0.0), |operand| operand.as_constant());
        if let (Some(a), Some(b), Some(c)) = (constant(0), constant(1), constant(2)) {
            return Self::constant(op.evaluate(a, b, c));
        }
        let (mut shape, mut inputs) = (Vec::new(), operands.to_vec());
        for operand in operands {
            shape = broadcast_shapes(&shape, &operand.shape()).expect("the operands broadcast");
        }
        for input in inputs.iter_mut().filter(|input| input.len() != 1) {
            *input = input.expand(&shape);
        }
        Self::record(Operation::Apply(op), &inputs, &shape)
    }

    pub fn unary(self, op: Op) -> Self {
        Self::apply(op, &[self])
    }

    pub fn binary(self, op: Op, other: Self) -> Self {
        Self::apply(op, &[self, other])
    }

    /// `yes` where `mask` is not 0.
    pub fn select(mask: Self, yes: Self, no: Self) -> Self {
        Self::apply(Op::Select, &[mask, yes, no])
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    pub fn abs(self) -> Self {
        self.unary(Op::Abs)
    }

    pub fn less(self, other: Self) -> Self {
        self.binary(Op::Less, other)
    }

    pub fn equal(self, other: Self) -> Self {
        self.binary(Op::Equal, other)
    }

    pub fn maximum(self, other: Self) -> Self {
        self.binary(Op::Max, other)
    }

    pub fn minimum(self, other: Self) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn pow(self, exponent: Self) -> Self {
        self.binary(Op::Pow, exponent)
    }

    /// A true division, even by a number that the host knows.
    pub fn quotient(self, divisor: Self) -> Self {
        self.binary(Op::Div, divisor)
    }
}

macro_rules! operator {
    ($trait:ident::$method:ident) => {
        impl $trait for Expr {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.binary(Op::$trait, other)
            }
        }
    };
}

operator!(Add::add);
operator!(Sub::sub);
operator!(Mul::mul);

impl Div for Expr {
    type Output = Self;
    /// Division is the slowest part of a kernel, so the host takes a scalar's reciprocal once a step.
    fn div(self, divisor: Self) -> Self {
        match divisor.is_on_host() && divisor.as_constant().is_none() && !self.is_on_host() {
            true => self * Self::one().quotient(divisor),
            false => self.quotient(divisor),
        }
    }
}

impl Neg for Expr {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}
