//! The operations that change a tensor's shape. Each panics on shapes that do not fit, so whatever
//! takes a user's input checks them first.

use super::{Expr, Graph, HostRoutine, Operation};
use crate::lane::Reduction;

/// As in PyTorch. None if the shapes do not fit.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let (longer, shorter) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = longer.to_vec();
    for (side, other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        match (*side, *other) {
            (1, other) => *side = other,
            (side, other) if other == 1 || other == side => {}
            _ => return None,
        }
    }
    Some(shape)
}

/// How far one step along each of `rank` axes moves in a row-major tensor that is broadcast to them.
fn broadcast_strides(shape: &[usize], rank: usize) -> Vec<usize> {
    let (mut strides, mut inner) = (vec![0; rank], 1);
    for (stride, side) in strides.iter_mut().rev().zip(shape.iter().rev()) {
        *stride = if *side == 1 { 0 } else { inner };
        inner *= side;
    }
    strides
}

impl Graph {
    /// For an `Expand` or a `Permute`: how far one step along each axis moves in its input.
    pub(super) fn strides_of(&self, expr: Expr) -> Vec<usize> {
        let node = &self[expr];
        let strides = broadcast_strides(&self[node.inputs[0]].shape, node.shape.len());
        match &node.operation {
            Operation::Permute(order) => order.iter().map(|axis| strides[*axis]).collect(),
            _ => strides,
        }
    }
}

impl Expr {
    pub fn arange(len: usize) -> Self {
        Self::record(Operation::Arange, &[], &[len])
    }

    pub fn reshape(self, shape: &[usize]) -> Self {
        assert!(self.len() == shape.iter().product::<usize>(), "a reshape keeps every value");
        match self.shape() == shape {
            true => self,
            false if self.is_on_host() => Self::record(Operation::Expand, &[self], shape),
            false => Self::record(Operation::Reshape, &[self], shape),
        }
    }

    pub fn expand(self, shape: &[usize]) -> Self {
        match self.len() == shape.iter().product::<usize>() {
            true => self.reshape(shape),
            false => Self::record(Operation::Expand, &[self], shape),
        }
    }

    pub fn permute(self, order: &[usize]) -> Self {
        let own = self.shape();
        let shape: Vec<_> = order.iter().map(|axis| own[*axis]).collect();
        // Moving an axis of one value moves nothing in memory.
        match order.iter().filter(|axis| own[**axis] > 1).is_sorted() {
            true => self.reshape(&shape),
            false => Self::record(Operation::Permute(order.to_vec()), &[self], &shape),
        }
    }

    /// Of a matrix.
    pub fn transposed(self) -> Self {
        self.permute(&[1, 0])
    }

    /// Over the axes that `is_reduced`, which stay with a length of 1.
    pub fn reduce(self, reduction: Reduction, is_reduced: &dyn Fn(usize) -> bool) -> Self {
        let (mut result, mut shape, mut first) = (self, self.shape(), 0);
        while first < shape.len() {
            // Neighbouring axes are reduced as one.
            let end = (first..shape.len()).find(|axis| !is_reduced(*axis)).unwrap_or(shape.len());
            let sides = [0..first, first..end, end..shape.len()].map(|axes| shape[axes].iter().product());
            shape[first..end].fill(1);
            if sides[1] > 1 {
                result = Self::record(Operation::Reduce(reduction, sides), &[result], &shape);
            }
            first = end + 1;
        }
        result
    }

    /// Of all its values, with rank 0.
    pub fn sum(self) -> Self {
        self.reduce(Reduction::Sum, &|_| true).reshape(&[])
    }

    /// Of two matrices.
    pub fn matmul(self, other: Self) -> Self {
        match (&self.shape()[..], &other.shape()[..]) {
            ([rows, depth], [inner, columns]) if depth == inner => {
                Self::record(Operation::Matmul, &[self, other], &[*rows, *columns])
            }
            _ => panic!("the factors are matrices that fit"),
        }
    }

    /// The sum of this value of rank 0 over all the tensors that an optimizer updates.
    pub fn total(self) -> Self {
        Self::record(Operation::Total, &[self], &[])
    }

    /// Gives a result of each of `shapes`.
    pub fn on_host(routine: &'static HostRoutine, inputs: &[Self], shapes: &[&[usize]]) -> Vec<Self> {
        Self::with_results(Operation::Host(routine), inputs, shapes)
    }

    /// Gives a result of each of `shapes`.
    pub fn call(operator: impl super::Operator + 'static, inputs: &[Self], shapes: &[&[usize]]) -> Vec<Self> {
        Self::with_results(Operation::Call(std::rc::Rc::new(operator)), inputs, shapes)
    }

    /// Records the same operation on other inputs of the same shapes, and gives its value or its results.
    pub fn with_inputs(self, inputs: &[Self]) -> Vec<Self> {
        let node = self.node();
        if !matches!(node.operation, Operation::Host(_) | Operation::Call(_)) {
            return vec![Self::record(node.operation, inputs, &node.shape)];
        }
        let shapes: Vec<_> = self.results(&node).map(Self::shape).collect();
        Self::with_results(node.operation, inputs, &shapes.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    fn with_results(operation: Operation, inputs: &[Self], shapes: &[&[usize]]) -> Vec<Self> {
        let call = Self::record(operation, inputs, &[shapes.len()]);
        shapes
            .iter()
            .enumerate()
            .map(|(at, shape)| Self::record(Operation::Result(at), &[call], shape))
            .collect()
    }

    /// Of a `Host` or `Call` node, whose shape is their number.
    pub(super) fn results(self, node: &super::Node) -> impl Iterator<Item = Self> + use<> {
        (self.0 + 1..).take(node.len()).map(Self)
    }
}
