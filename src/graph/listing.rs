//! Part of a graph, written out like source: a line for each named value, with its expression in full.
//!
//! A line says nothing of where it stands, so listings that differ in a few lines compress well together.

use super::{Expr, Graph, Operation};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
enum Term {
    /// An earlier line, by its name and by how many lines of that name have come since.
    Line(String, usize),
    Node(Operation, Vec<usize>, Vec<Term>),
}

/// It leaves out the guards of nodes, which only save work, and cannot hold host routines or operators.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    lines: Vec<Term>,
    results: Vec<Term>,
}

/// Any other node may be written twice, since recording it twice gives one node.
fn line_name(operation: &Operation) -> Option<&str> {
    match operation {
        Operation::Named(label) => Some(&label.name),
        Operation::Total => Some(""),
        _ => None,
    }
}

/// Those of `lines` that have this name, from the latest.
fn namesakes(graph: &Graph, lines: &[Expr], name: &str) -> impl Iterator<Item = Expr> {
    lines.iter().rev().copied().filter(move |line| line_name(&graph[*line].operation) == Some(name))
}

impl Term {
    fn new(graph: &Graph, expr: Expr, lines: &[Expr]) -> Self {
        let node = &graph[expr];
        if let Some(name) = line_name(&node.operation)
            && let Some(since) = namesakes(graph, lines, name).position(|line| line == expr)
        {
            return Self::Line(name.to_owned(), since);
        }
        let inputs = node.inputs.iter().map(|input| Self::new(graph, *input, lines)).collect();
        Self::Node(node.operation.clone(), node.shape.clone(), inputs)
    }

    #[cfg(not(feature = "full"))]
    fn replay(&self, lines: &[Expr], replace: &dyn Fn(Expr) -> Expr) -> Expr {
        match self {
            Self::Line(name, since) => {
                Expr::with_graph(|graph| namesakes(graph, lines, name).nth(*since)).expect("it came earlier")
            }
            Self::Node(operation, shape, inputs) => {
                let inputs: Vec<_> = inputs.iter().map(|input| input.replay(lines, replace)).collect();
                replace(Expr::record(operation.clone(), &inputs, shape))
            }
        }
    }
}

impl Listing {
    /// Of `results`, and all that they rest on.
    pub fn new(graph: &Graph, results: &[Expr]) -> Self {
        let mut is_used: Vec<_> = graph.exprs().map(|expr| results.contains(&expr)).collect();
        for expr in graph.exprs().rev() {
            if is_used[expr.index()] {
                graph[expr].inputs.iter().for_each(|input| is_used[input.index()] = true);
            }
        }
        let is_line = |expr: &Expr| is_used[expr.index()] && line_name(&graph[*expr].operation).is_some();
        let lines: Vec<_> = graph.exprs().filter(is_line).collect();
        Self {
            lines: (0..lines.len()).map(|at| Term::new(graph, lines[at], &lines[..at])).collect(),
            results: results.iter().map(|result| Term::new(graph, *result, &lines)).collect(),
        }
    }

    /// Records the results in the graph under way. `replace` may put another value in the place of any.
    #[cfg(not(feature = "full"))]
    pub fn replay(&self, replace: &dyn Fn(Expr) -> Expr) -> Vec<Expr> {
        let mut lines = Vec::new();
        for line in &self.lines {
            lines.push(line.replay(&lines, replace));
        }
        self.results.iter().map(|result| result.replay(&lines, replace)).collect()
    }
}
