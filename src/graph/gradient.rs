//! Reverse-mode differentiation: a loss's gradients, recorded as more of the same graph.

use super::derivative::{chain, padded};
use super::{Expr, Node, Operation};
use crate::lane::{Op, Reduction};

/// Records the gradient of `loss`, which is one value, by each of `variables`.
pub fn gradients(loss: Expr, variables: &[Expr]) -> Vec<Expr> {
    gradients_with(loss, variables, &|_, earlier, gradient| {
        earlier.map_or(gradient, |earlier| earlier + gradient)
    })
}

/// The same, where `accumulate(value, earlier, gradient)` adds a gradient to those that have reached a value.
pub fn gradients_with(
    loss: Expr,
    variables: &[Expr],
    accumulate: &dyn Fn(Expr, Option<Expr>, Expr) -> Expr,
) -> Vec<Expr> {
    let count = Expr::count();
    let mut varies = vec![false; count];
    variables.iter().for_each(|variable| varies[variable.index()] = true);
    Expr::with_graph(|graph| {
        for expr in graph.exprs() {
            varies[expr.index()] |= graph[expr].inputs.iter().any(|input| varies[input.index()]);
        }
    });
    let mut upstream: Vec<Option<Expr>> = vec![None; count];
    upstream[loss.index()] = Some(Expr::one().expand(&loss.shape()));
    for expr in (0..count as u32).rev().map(Expr).filter(|expr| varies[expr.index()]) {
        let node = expr.node();
        for (input, gradient) in node.inputs.iter().zip(by_inputs(expr, &node, &upstream)) {
            let (Some(gradient), sum) = (gradient, &mut upstream[input.index()]) else { continue };
            *sum = Some(accumulate(*input, *sum, summed_to(gradient, &input.shape())));
        }
    }
    let zeros = |variable: &Expr| Expr::zero().expand(&variable.shape());
    variables.iter().map(|variable| upstream[variable.index()].unwrap_or_else(|| zeros(variable))).collect()
}

/// Undoes broadcasting from `shape`.
fn summed_to(gradient: Expr, shape: &[usize]) -> Expr {
    let added = gradient.shape().len() - shape.len();
    gradient.reduce(Reduction::Sum, &|axis| axis < added || shape[axis - added] == 1).reshape(shape)
}

/// The gradient by each of a node's inputs, which may still have the shape that it was broadcast to.
fn by_inputs(expr: Expr, node: &Node, upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
    let inputs = &node.inputs[..];
    if let Operation::Call(operator) = &node.operation {
        let results: Vec<_> = expr.results(node).collect();
        let upstream: Vec<_> = results.iter().map(|result| upstream[result.index()]).collect();
        let is_reached = upstream.iter().any(Option::is_some);
        return if is_reached { operator.gradients(inputs, &results, &upstream) } else { Vec::new() };
    }
    let Some(gradient) = upstream[expr.index()] else { return Vec::new() };
    match &node.operation {
        // An elementwise Jacobian is diagonal, so the forward rule serves, one operand at a time.
        Operation::Apply(Op::Mul) => vec![Some(gradient * inputs[1]), Some(gradient * inputs[0])],
        Operation::Apply(op) => (0..inputs.len())
            .map(|which| {
                chain(*op, expr, padded(inputs), [0, 1, 2].map(|at| (at == which).then_some(gradient)))
            })
            .collect(),
        Operation::Named(_) | Operation::Returned(_) | Operation::Expand => vec![Some(gradient)],
        // A loss that states its slope then starts the backward pass with no kernel of its own.
        Operation::WithSlope if gradient.as_constant() == Some(1.0) => vec![None, Some(inputs[2])],
        Operation::WithSlope => vec![None, Some(gradient * inputs[2])],
        Operation::Reshape => vec![Some(gradient.reshape(&inputs[0].shape()))],
        Operation::Permute(order) => {
            let mut inverse = vec![0; order.len()];
            order.iter().enumerate().for_each(|(axis, from)| inverse[*from] = axis);
            vec![Some(gradient.permute(&inverse))]
        }
        Operation::Reduce(Reduction::Sum, _) => vec![Some(gradient.expand(&inputs[0].shape()))],
        // Ties share the gradient evenly, as in `amax`.
        Operation::Reduce(..) => {
            let is_extreme = inputs[0].equal(expr);
            vec![Some(is_extreme * (gradient / summed_to(is_extreme, &node.shape)))]
        }
        Operation::Matmul => {
            vec![Some(gradient.matmul(inputs[1].transposed())), Some(inputs[0].transposed().matmul(gradient))]
        }
        Operation::Host(_) | Operation::Total => unimplemented!("only rules use these, and have no gradient"),
        // A result's gradient is read by its call.
        _ => Vec::new(),
    }
}
