//! What the graph of a step looks like. `tests/engine/language.spec.js` checks what it computes.

use super::*;
use crate::graph::{Graph, Operation, trace};

/// Scalar 0 is `t`, and the host's state follows it.
const FIRST_OPTION: usize = 20;

/// Traces a body on a 2 × 3 tensor with `lr` at 0.5 and `decay` at 0. Also gives the answers that it asked for.
fn traced(body: &str) -> (Graph, Traced, Vec<f64>) {
    let module = Module::parse(&format!("def step(w, grad, s, t, lr=0.5, decay=0.0):\n{body}"), "").unwrap();
    let (mut scalars, mut answers) = (vec![0.0; FIRST_OPTION + 2], Vec::new());
    scalars[FIRST_OPTION] = 0.5;
    let mut decide = |question| {
        let program = Expr::with_graph(|graph| graph.program(&[question]));
        let answer = program.inputs().all(|at| at >= FIRST_OPTION).then(|| program.evaluate(&scalars)[0]);
        answer.inspect(|answer| answers.push(*answer))
    };
    let (graph, traced) = trace(|| {
        module.trace(Call {
            p: Expr::input(0, &[2, 3]),
            g: Expr::input(1, &[2, 3]),
            t: Expr::scalar(0),
            arguments: &[0, 1].map(|at| Argument::Number(Expr::scalar(FIRST_OPTION + at))),
            dtype: Dtype::F32,
            state: &|at, shape| shape.map_or_else(|| Expr::scalar(1 + at), |it| Expr::input(2 + at, it)),
            decide: &mut decide,
            hessian: None,
            curvature: None,
            path: "",
        })
    });
    (graph, traced.unwrap(), answers)
}

/// The nodes that the step needs, in order.
fn needed(body: &str) -> Vec<crate::graph::Node> {
    let (graph, traced, _) = traced(body);
    let state = traced.state.iter().flatten().map(|state| state.after);
    let roots: Vec<_> = state.chain([traced.parameter]).chain(traced.rate).collect();
    let needed = graph.needed(&roots, &|_| false);
    graph.nodes.into_iter().zip(needed).filter_map(|(node, is_needed)| is_needed.then_some(node)).collect()
}

#[test]
fn computed_values_are_named_in_the_order_of_the_text() {
    let body = "
    half, rate = 0.5, lr
    grad = grad * half
    s.m = s.m + grad
    m = s.m
    if t > 2:
        u = m * 2
    else:
        u = m * 3
    lr_eff = rate
    return w - lr_eff * u";
    let names = needed(body).into_iter().filter_map(|node| match node.operation {
        Operation::Named(label) => Some(label.name.to_string()),
        _ => None,
    });
    assert_eq!(names.collect::<Vec<_>>(), ["g", "s.m", "u", "lr_eff", "p"]);
}

#[test]
fn an_option_is_asked_only_for_its_condition() {
    let (.., answers) = traced(" return w - lr * grad if lr else w");
    assert!(!answers.is_empty() && answers.iter().all(|answer| *answer == 1.0));
    assert!(
        needed(" return w - decay * w if t > 1 and decay > 0 else w")
            .iter()
            .all(|node| node.inputs.len() < 2)
    );
}

#[test]
fn a_first_value_that_is_known_beforehand_becomes_the_start() {
    let body = "
    before = s.read
    if t == 1:
        s.weights, s.filled, s.number = w, torch.full_like(w, 2 * lr), 3
        s.gradient, s.count, s.read = grad, t + 1, 1
    return w";
    let (graph, traced, _) = traced(body);
    let mut scalars = vec![0.0; FIRST_OPTION + 1];
    scalars[FIRST_OPTION] = 4.0;
    let found = traced.state.iter().flatten().map(|State { shape, after, start }| {
        let is_chosen = matches!(graph[graph.source(*after)].operation, Operation::Apply(_));
        let start = match start {
            Start::Value(value) => Some(graph.program(&[*value]).evaluate(&scalars)[0]),
            Start::Parameter => None,
        };
        (shape.is_some(), start, is_chosen)
    });
    let expected = [
        (false, Some(0.0), true),
        (true, None, false),
        (true, Some(8.0), false),
        (false, Some(3.0), false),
        (true, Some(0.0), true),
        (false, Some(0.0), true),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn products_that_a_step_does_not_reach_can_be_skipped() {
    let body = "
    a = grad @ grad.T
    if t % 2 == 0:
        a = a @ a
    if t > 5:
        return w
    return a @ w";
    let products = needed(body).into_iter().filter(|node| matches!(node.operation, Operation::Matmul));
    assert_eq!(products.map(|node| node.guards.len()).collect::<Vec<_>>(), [0, 1, 1]);
}
