//! What a graph is made of.

use super::Expr;
use crate::lane::{Op, Reduction};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// The name that a value was given, which makes it a line of the displayed equations.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// As a rule's text writes it: `m_hat`, `p` or `s.exp_avg`.
    pub name: Rc<str>,
}

/// Linear algebra that the host does in f64, whatever the device.
pub struct HostRoutine {
    pub name: &'static str,
    /// From each input's shape and row-major values to each result's values.
    #[allow(clippy::type_complexity)]
    pub run: fn(&[(&[usize], &[f64])]) -> Vec<Vec<f64>>,
}

/// An operation with kernels of its own, such as a convolution.
pub trait Operator: std::any::Any {
    /// Enqueues the work. The results hold stale values, and every one must be overwritten.
    fn run(
        &self,
        inputs: super::Operands,
        results: &mut [crate::device::Buffer],
        backend: &mut crate::device::Backend,
    );

    /// Records the loss's gradient by each input, given that by each result. `None` is zero.
    /// Gradients that nothing needs are dropped later, so each should be a node of its own.
    fn gradients(
        &self,
        _inputs: &[Expr],
        _results: &[Expr],
        _upstream: &[Option<Expr>],
    ) -> Vec<Option<Expr>> {
        unimplemented!("an operator that is itself a gradient has none")
    }

    /// For each value of its first result.
    fn multiplications(&self) -> usize {
        1
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Operation {
    Constant(f64),
    /// A number that the host supplies at each step, by its index.
    Scalar(usize),
    /// A tensor that the caller holds, by its index.
    Input(usize),
    /// Elementwise. Each input has the node's shape, or is a single value.
    Apply(Op),
    /// The first input under a name.
    Named(Label),
    /// The first input, as the result of calling a function of this name on the second.
    Returned(Label),
    /// The first input, whose derivative by the second is the third.
    WithSlope,
    Reshape,
    /// Repeats the input along the axes on which it has one value.
    Expand,
    /// Axis `i` of the result is axis `order[i]` of the input.
    Permute(Vec<usize>),
    /// 0, 1, 2 and so on.
    Arange,
    /// Over the middle axis of the input, seen as three axes of these lengths.
    Reduce(Reduction, [usize; 3]),
    Matmul,
    /// The sum of one value over all the tensors that an optimizer updates.
    Total,
    /// This and `Call` give their values through the `Result` nodes that follow them at once.
    #[serde(skip)]
    Host(&'static HostRoutine),
    #[serde(skip)]
    Call(Rc<dyn Operator>),
    #[serde(skip)]
    Result(usize),
}

impl Operation {
    /// Whether two nodes with these operations and the same inputs have the same value.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        use Operation::*;
        match (self, other) {
            (Constant(a), Constant(b)) => a.to_bits() == b.to_bits(),
            (Scalar(a), Scalar(b)) | (Input(a), Input(b)) | (Result(a), Result(b)) => a == b,
            (Apply(a), Apply(b)) => a == b,
            (Named(a), Named(b)) | (Returned(a), Returned(b)) => a == b,
            (Permute(a), Permute(b)) => a == b,
            (Reduce(a, over), Reduce(b, other)) => a == b && over == other,
            (Reshape, Reshape) | (Expand, Expand) | (Arange, Arange) | (Matmul, Matmul) => true,
            _ => false,
        }
    }

    /// Whether the value is that of the first input, so that nothing is computed.
    pub fn is_alias(&self) -> bool {
        matches!(self, Self::Named(_) | Self::Returned(_) | Self::WithSlope | Self::Reshape)
    }
}

#[derive(Clone)]
pub struct Node {
    pub operation: Operation,
    pub inputs: Vec<Expr>,
    pub shape: Vec<usize>,
    /// Whether it is one number that follows from constants and scalars alone.
    pub on_host: bool,
    /// The conditions of the branches that it lies in. It may be skipped if one is 0.
    pub guards: Vec<Expr>,
}

impl Node {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The operator that it calls, if that is a `T`.
    pub fn operator<T: Operator>(&self) -> Option<&T> {
        let Operation::Call(operator) = &self.operation else { return None };
        (operator.as_ref() as &dyn std::any::Any).downcast_ref()
    }

    pub fn calls<T: Operator>(&self) -> bool {
        self.operator::<T>().is_some()
    }

    /// The inputs that its value is computed from.
    pub fn operands(&self) -> &[Expr] {
        if self.operation.is_alias() { &self.inputs[..1] } else { &self.inputs }
    }
}

/// A finished recording. Inputs always come before the nodes that use them.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

impl std::ops::Index<Expr> for Graph {
    type Output = Node;
    fn index(&self, expr: Expr) -> &Node {
        &self.nodes[expr.index()]
    }
}

impl Graph {
    pub fn exprs(&self) -> impl DoubleEndedIterator<Item = Expr> + use<> {
        (0..self.nodes.len() as u32).map(Expr)
    }

    /// The node that computes `expr`, behind any names and changes of shape.
    pub fn source(&self, mut expr: Expr) -> Expr {
        while self[expr].operation.is_alias() {
            expr = self[expr].inputs[0];
        }
        expr
    }

    /// For each node, whether `roots` need it. The search does not go behind a node that `is_known`.
    pub fn needed(&self, roots: &[Expr], is_known: &dyn Fn(Expr) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| needed[root.index()] = true);
        for expr in self.exprs().rev() {
            if needed[expr.index()] && !is_known(expr) {
                let node = &self[expr];
                node.operands().iter().chain(&node.guards).for_each(|input| needed[input.index()] = true);
            }
        }
        needed
    }
}
