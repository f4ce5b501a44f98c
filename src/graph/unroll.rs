//! Writing out a graph of tiny tensors value by value, so that a whole step is one scalar program.

use super::{Expr, Graph, Operation};
use crate::lane::{Op, Reduction};

/// The most operations that unrolling records. A shader much longer is slow to compile.
const MOST_OPERATIONS: usize = 4096;

/// Records the values of each of `roots`, in row-major order, in the graph under way. `given` supplies
/// those of the inputs, and of any other node that it knows. A total is the one tensor's own.
///
/// None if that is too long, or needs an operation that has no scalar form.
pub fn unroll(
    graph: &Graph,
    roots: &[Expr],
    given: &dyn Fn(Expr) -> Option<Vec<Expr>>,
) -> Option<Vec<Vec<Expr>>> {
    let needed = graph.needed(roots, &|expr| given(expr).is_some());
    let (mut values, mut operations) = (vec![Vec::new(); graph.nodes.len()], 0);
    for expr in graph.exprs().filter(|expr| needed[expr.index()]) {
        let node = &graph[expr];
        let terms = match node.operation {
            Operation::Reduce(_, [_, terms, _]) => terms,
            Operation::Matmul => 2 * graph[node.inputs[0]].shape[1],
            _ => usize::from(!node.operation.is_alias()),
        };
        operations = node.len().saturating_mul(terms).saturating_add(operations);
        if operations > MOST_OPERATIONS {
            return None;
        }
        values[expr.index()] = match given(expr) {
            Some(known) => known,
            None if matches!(node.operation, Operation::Host(_)) => Vec::new(),
            None if matches!(node.operation, Operation::Result(_)) => folded_result(graph, expr, &values)?,
            None => (0..node.len()).map(|at| value_at(graph, expr, at, &values)).collect::<Option<_>>()?,
        };
    }
    Some(roots.iter().map(|root| values[root.index()].clone()).collect())
}

/// A host routine has a scalar form only where its inputs are constants.
fn folded_result(graph: &Graph, expr: Expr, values: &[Vec<Expr>]) -> Option<Vec<Expr>> {
    let call = &graph[graph[expr].inputs[0]];
    let (Operation::Host(routine), Operation::Result(index)) = (&call.operation, &graph[expr].operation)
    else {
        return None;
    };
    let constants = |input: &Expr| values[input.index()].iter().map(|value| value.as_constant()).collect();
    let constants: Vec<Vec<f64>> = call.inputs.iter().map(constants).collect::<Option<_>>()?;
    let inputs: Vec<_> = call
        .inputs
        .iter()
        .zip(&constants)
        .map(|(input, values)| (&graph[*input].shape[..], &values[..]))
        .collect();
    Some((routine.run)(&inputs).swap_remove(*index).into_iter().map(Expr::constant).collect())
}

fn value_at(graph: &Graph, expr: Expr, at: usize, values: &[Vec<Expr>]) -> Option<Expr> {
    let node = &graph[expr];
    let input = |which: usize, at: usize| match &values[node.inputs[which].index()][..] {
        [only] => *only,
        all => all[at],
    };
    let fold = |op: Op, terms: usize, term: &dyn Fn(usize) -> Expr| {
        (1..terms).fold(term(0), |result, index| result.binary(op, term(index)))
    };
    Some(match node.operation {
        Operation::Constant(value) => Expr::constant(value),
        Operation::Arange => Expr::constant(at as f64),
        Operation::Apply(op) => {
            Expr::apply(op, &(0..op.arity()).map(|which| input(which, at)).collect::<Vec<_>>())
        }
        Operation::Expand | Operation::Permute(_) => {
            input(0, crate::device::strided_position(at, &node.shape, &graph.strides_of(expr)))
        }
        Operation::Reduce(reduction, [_, terms, inner]) => {
            let op = match reduction {
                Reduction::Sum => Op::Add,
                Reduction::Max => Op::Max,
                Reduction::Min => Op::Min,
            };
            fold(op, terms, &|term| input(0, (at / inner * terms + term) * inner + at % inner))
        }
        Operation::Matmul => {
            let (depth, columns) = (graph[node.inputs[0]].shape[1], node.shape[1]);
            fold(Op::Add, depth, &|k| {
                input(0, at / columns * depth + k) * input(1, k * columns + at % columns)
            })
        }
        Operation::Total => input(0, 0),
        _ if node.operation.is_alias() => input(0, at),
        _ => return None,
    })
}
