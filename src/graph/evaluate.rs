//! Working out a graph's nodes one by one on the host, and keeping every value. It is slow, and is for showing them.

use super::{Expr, Graph, Operation};
use crate::lane::{Dtype, Op, Reduction};

/// A pass over one graph, which stops at each total so that the caller can sum it over several.
pub struct Evaluation<'a> {
    graph: &'a Graph,
    needed: Vec<bool>,
    /// What tensors are rounded to. The host's numbers stay in f64.
    dtype: Dtype,
    /// Row-major, for each node so far. Empty for one that is not needed.
    pub values: Vec<Vec<f64>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(graph: &'a Graph, roots: &[Expr], dtype: Dtype) -> Self {
        Self { graph, needed: graph.needed(roots, &|_| false), dtype, values: Vec::new() }
    }

    /// Roughly how many values it will hold, with a product's multiplications counted at a sixteenth.
    pub fn cost(&self) -> f64 {
        let nodes = self.graph.nodes.iter().zip(&self.needed).filter(|(_, is_needed)| **is_needed);
        let first_side = |inputs: &[Expr]| self.graph[inputs[0]].shape.last().map_or(1.0, |it| *it as f64);
        let cost = nodes.map(|(node, _)| match node.operation {
            Operation::Matmul => node.len() as f64 * (1.0 + first_side(&node.inputs) / 16.0),
            Operation::Host(_) => first_side(&node.inputs).powi(3),
            _ => node.len() as f64,
        });
        cost.sum()
    }

    /// Goes on to the end, or else up to a total, and gives this graph's term of it.
    /// `given` supplies a position's value in each input and scalar.
    pub fn advance(&mut self, given: &dyn Fn(&Operation, usize) -> f64) -> Option<f64> {
        let (graph, mut results) = (self.graph, Vec::new());
        for expr in graph.exprs().skip(self.values.len()) {
            let node = &graph[expr];
            let values = match node.operation {
                _ if !self.needed[expr.index()] => Vec::new(),
                _ if node.guards.iter().any(|guard| self.values[guard.index()][0] == 0.0) => {
                    results.clear();
                    vec![f64::NAN; node.len()]
                }
                Operation::Total => return Some(self.values[node.inputs[0].index()][0]),
                Operation::Scalar(_) | Operation::Input(_) => {
                    (0..node.len()).map(|at| given(&node.operation, at)).collect()
                }
                Operation::Host(routine) => {
                    let input = |it: &Expr| (&graph[*it].shape[..], &self.values[it.index()][..]);
                    results = (routine.run)(&node.inputs.iter().map(input).collect::<Vec<_>>());
                    Vec::new()
                }
                Operation::Result(index) => {
                    results.get(index).cloned().unwrap_or_else(|| vec![f64::NAN; node.len()])
                }
                _ => self.computed(expr),
            };
            let round = |value| if node.on_host { value } else { self.dtype.round(value) };
            self.values.push(values.into_iter().map(round).collect());
        }
        None
    }

    /// Answers the total that `advance` stopped at.
    pub fn give_total(&mut self, total: f64) {
        self.values.push(vec![self.dtype.round(total)]);
    }

    fn computed(&self, expr: Expr) -> Vec<f64> {
        let (graph, node) = (self.graph, &self.graph[expr]);
        let input =
            |which: usize, at: usize| match node.inputs.get(which).map(|it| &self.values[it.index()][..]) {
                None => 0.0,
                Some([only]) if node.on_host => *only,
                Some([only]) => self.dtype.round(*only),
                Some(all) => all[at],
            };
        let each = |value: &dyn Fn(usize) -> f64| (0..node.len()).map(value).collect();
        match node.operation {
            Operation::Constant(value) => each(&|_| value),
            Operation::Arange => each(&|at| at as f64),
            Operation::Apply(op) => each(&|at| op.evaluate(input(0, at), input(1, at), input(2, at))),
            Operation::Expand | Operation::Permute(_) => {
                let strides = graph.strides_of(expr);
                each(&|at| input(0, crate::device::strided_position(at, &node.shape, &strides)))
            }
            Operation::Reduce(reduction, [_, terms, inner]) => {
                let op = match reduction {
                    Reduction::Sum => Op::Add,
                    Reduction::Max => Op::Max,
                    Reduction::Min => Op::Min,
                };
                each(&|at| {
                    let term = |term| input(0, (at / inner * terms + term) * inner + at % inner);
                    (1..terms).fold(term(0), |result, next| op.evaluate(result, term(next), 0.0))
                })
            }
            Operation::Matmul => {
                let [left, right] = [0, 1].map(|which| &self.values[node.inputs[which].index()]);
                let (depth, columns) = (graph[node.inputs[0]].shape[1], node.shape[1]);
                each(&|at| {
                    let column = right[at % columns..].iter().step_by(columns);
                    left[at / columns * depth..][..depth].iter().zip(column).map(|(a, b)| a * b).sum()
                })
            }
            _ => each(&|at| input(0, at)),
        }
    }
}
