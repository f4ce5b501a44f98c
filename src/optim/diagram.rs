//! An update's graph, to be drawn: the kernels that it launches when unfused.

use super::{Plan, Slot};
use crate::graph::{Executable, Expr, Operation, Request, Step};
use crate::lane::Op;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum VertexKind {
    /// As the step finds it.
    Buffer,
    Operator,
    Assign,
    /// What the next step waits for.
    End,
}

/// Edges come from earlier vertices.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Vertex {
    kind: VertexKind,
    name: String,
    /// Its scalar operands, or the buffer that it writes. `_` starts a subscript.
    detail: String,
    inputs: Vec<usize>,
    /// Those that must finish first, though no value passes.
    depends: Vec<usize>,
}

/// Reads and writes are of whole tensors.
#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Traffic {
    kernels: usize,
    reads: usize,
    writes: usize,
}

impl Traffic {
    fn of(executable: &Executable) -> Self {
        let mut traffic = Self::default();
        for (step, _) in &executable.steps {
            let [reads, writes] = match step {
                Step::Round(_) | Step::Total { .. } => continue,
                Step::Map { kernel, .. } => kernel.traffic(),
                Step::Reduce { .. } => [1, 0],
                Step::Matmul { .. } => [2, 1],
                _ => [1, 1],
            };
            traffic = Self {
                kernels: traffic.kernels + 1,
                reads: traffic.reads + reads,
                writes: traffic.writes + writes,
            };
        }
        traffic
    }
}

#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Diagram {
    vertices: Vec<Vertex>,
    fused: Traffic,
    unfused: Traffic,
}

/// Shows on which side a scalar operand stands, where that matters.
fn sign_of(op: Op) -> Option<&'static str> {
    let signs = [(Op::Sub, "−"), (Op::Div, "÷"), (Op::Less, "<"), (Op::Equal, "=")];
    signs.into_iter().find(|(known, _)| *known == op).map(|(_, sign)| sign)
}

fn written(op: Op, operands: &[String]) -> String {
    let bracketed = |at: usize| match &operands[at] {
        sum if sum.contains(['+', '−']) && !sum.ends_with(')') => format!("({sum})"),
        simple => simple.clone(),
    };
    match op {
        Op::Neg => format!("−{}", bracketed(0)),
        Op::Sqrt => format!("√{}", bracketed(0)),
        Op::Add => operands.join("+"),
        Op::Sub => format!("{}−{}", operands[0], bracketed(1)),
        Op::Mul => format!("{}·{}", bracketed(0), bracketed(1)),
        Op::Div => format!("{}/{}", bracketed(0), bracketed(1)),
        Op::Less | Op::Equal => operands.join(sign_of(op).unwrap_or("")),
        _ => format!("{}({})", format!("{op:?}").to_lowercase(), operands.join(", ")),
    }
}

/// A scalar operand that would be longer is cut short.
const LONGEST_SCALAR: usize = 40;

/// A node as it is drawn.
#[derive(Clone)]
enum Drawn {
    Vertex(usize),
    /// One of the host's numbers, written out.
    Scalar(String),
}

impl Diagram {
    pub fn new(plan: &Plan) -> Self {
        // The rate that each weight got is only drawn, and no part of the step.
        let (update, mut stores) = (&plan.update, plan.update.stores.clone());
        stores.retain(|(_, slot)| Slot(*slot).lasts());
        let request = Request {
            bound: Slot::COUNT,
            stores: &stores,
            coefficients: &update.coefficients,
            ..Request::default()
        };
        let [fused, unfused] = [false, true]
            .map(|unfused| Traffic::of(&Executable::new(&update.graph, Request { unfused, ..request })));
        let mut diagram = Self { vertices: Vec::new(), fused, unfused };
        let (mut drawn, mut buffers) =
            (vec![Drawn::Scalar(String::new()); update.graph.nodes.len()], Vec::new());
        let needed =
            update.graph.needed(&stores.iter().map(|(value, _)| *value).collect::<Vec<_>>(), &|_| false);
        for expr in update.shown().into_iter().filter(|expr| needed[expr.index()]) {
            let inputs: Vec<_> =
                update.shown_inputs(expr).iter().map(|input| drawn[input.index()].clone()).collect();
            drawn[expr.index()] = diagram.draw(plan, expr, inputs);
            if let Operation::Input(slot) = update.graph[expr].operation {
                buffers.push((slot, diagram.vertices.len() - 1));
            }
        }
        for (value, slot) in &stores {
            let inputs =
                if let Drawn::Vertex(vertex) = drawn[value.index()] { vec![vertex] } else { Vec::new() };
            let assign = diagram.add(VertexKind::Assign, "Assign", &plan.symbol_of(Slot(*slot)), inputs);
            // A buffer may be overwritten only once its old value has been read.
            for (_, old) in buffers.iter().filter(|(own, _)| own == slot) {
                diagram.wait_for(assign, |vertex| vertex.inputs.contains(old));
            }
        }
        let end = diagram.add(VertexKind::End, "next step", "", Vec::new());
        diagram.wait_for(end, |vertex| vertex.kind == VertexKind::Assign);
        diagram
    }

    fn add(&mut self, kind: VertexKind, name: &str, detail: &str, inputs: Vec<usize>) -> usize {
        let (name, detail) = (name.to_owned(), detail.to_owned());
        self.vertices.push(Vertex { kind, name, detail, inputs, depends: Vec::new() });
        self.vertices.len() - 1
    }

    fn draw(&mut self, plan: &Plan, expr: Expr, mut operands: Vec<Drawn>) -> Drawn {
        let (node, symbol) = (&plan.update.graph[expr], plan.name_of(expr).map(|(symbol, _)| symbol));
        let (mut inputs, mut scalars) = (Vec::new(), Vec::new());
        operands.iter().for_each(|operand| match operand {
            Drawn::Vertex(vertex) => inputs.push(*vertex),
            Drawn::Scalar(text) => scalars.push(text.clone()),
        });
        match (&node.operation, symbol) {
            (Operation::Constant(value), _) => Drawn::Scalar(crate::error::show_number(*value)),
            (Operation::Input(_), Some(symbol)) => {
                Drawn::Vertex(self.add(VertexKind::Buffer, "", &symbol, inputs))
            }
            (_, Some(symbol)) if node.on_host => Drawn::Scalar(symbol),
            (Operation::Apply(op), _) if inputs.is_empty() => Drawn::Scalar(
                Some(written(*op, &scalars))
                    .filter(|text| text.len() <= LONGEST_SCALAR)
                    .unwrap_or("…".to_owned()),
            ),
            (Operation::Apply(op), _) => {
                let detail = match (sign_of(*op), &scalars[..], &operands[0]) {
                    (Some(sign), [scalar], Drawn::Vertex(_)) => format!("{sign} {scalar}"),
                    (Some(sign), [scalar], _) => format!("{scalar} {sign}"),
                    _ => scalars.join(", "),
                };
                Drawn::Vertex(self.add(VertexKind::Operator, &format!("{op:?}"), &detail, inputs))
            }
            _ if plan.update.is_whole_tensor(expr) => {
                let name = Some(plan.routine_name(expr)).filter(|name| !name.is_empty()).unwrap_or("expand");
                Drawn::Vertex(self.add(VertexKind::Operator, name, "", inputs))
            }
            _ => operands.swap_remove(0),
        }
    }

    fn follows(&self, later: usize, earlier: usize) -> bool {
        let mut needed = vec![false; later + 1];
        needed[later] = true;
        for (at, vertex) in self.vertices[..=later].iter().enumerate().rev() {
            if needed[at] {
                vertex.inputs.iter().chain(&vertex.depends).for_each(|before| needed[*before] = true);
            }
        }
        needed.get(earlier) == Some(&true)
    }

    /// Has `vertex` wait for each of those before it that passes `test`, unless it does already.
    fn wait_for(&mut self, vertex: usize, test: impl Fn(&Vertex) -> bool) {
        for earlier in (0..vertex).rev() {
            if test(&self.vertices[earlier]) && !self.follows(vertex, earlier) {
                self.vertices[vertex].depends.push(earlier);
            }
        }
    }
}
