//! From a graph to an [`Executable`]. Whole-tensor operations become steps in the graph's order. The
//! elementwise work that each needs is fused into a kernel just before it, and the rest at the end.

mod buffers;
mod fusion;

use super::executable::{Factor, Location};
use super::{Executable, Expr, Graph, Node, Operation, Step};
use crate::lane::{Op, Reduction};

/// What an executable is to compute, and how.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// How many buffers the caller holds. Input `i` is the value that buffer `i` starts with.
    pub bound: usize,
    /// Values to leave in the caller's buffers, which may be inputs too.
    pub stores: &'a [(Expr, usize)],
    /// Values to compute whether or not a store needs them, and to leave where they can be read.
    pub kept: &'a [Expr],
    /// The host's numbers that it will be given, in order: at least those that [`Graph::hoisted`] finds.
    pub coefficients: &'a [Expr],
    /// Each operation is a kernel of its own, and each store a copy.
    pub unfused: bool,
    /// The buffers to round at the end. If there are any, unfused results are rounded too.
    pub rounded: &'a [usize],
    /// Kernels keep within WebGPU's limits.
    pub for_gpu: bool,
}

struct Lowering<'a> {
    graph: &'a Graph,
    request: Request<'a>,
    /// For each node, the nodes whose values its step reads.
    reads: Vec<Vec<Expr>>,
    /// For each node, those that read it.
    readers: Vec<Vec<Expr>>,
    /// For each node, how many reads and stores of it are still to come.
    uses: Vec<usize>,
    /// For each node, the host's conditions without which it is not needed.
    conditions: Vec<Vec<Expr>>,
    is_computed: Vec<bool>,
    /// For each node, the buffer that holds it.
    homes: Vec<Option<usize>>,
    /// For each of the caller's buffers, the input that it holds.
    inputs: Vec<Option<Expr>>,
    /// Those not yet made.
    stores: Vec<(Expr, usize)>,
    /// Temporary buffers whose values have had their last use.
    free: Vec<usize>,
    executable: Executable,
}

impl Executable {
    pub fn new(graph: &Graph, request: Request) -> Self {
        let mut lowering = Lowering::new(graph, request);
        for expr in graph.exprs() {
            match lowering.is_elementwise(expr) {
                _ if lowering.uses[expr.index()] == 0 || lowering.is_computed[expr.index()] => {}
                true if request.unfused => lowering.compute(expr),
                true => {}
                false => lowering.whole_tensor_step(expr),
            }
        }
        lowering.make_stores();
        for expr in request.kept {
            let buffer = lowering.buffer_with(graph.source(*expr));
            lowering.executable.kept.push((*expr, buffer));
        }
        request.rounded.iter().for_each(|buffer| lowering.push(Step::Round(*buffer)));
        lowering.executable
    }
}

/// A product reads a transposed factor where it lies.
fn factor_of(graph: &Graph, factor: Expr) -> (Expr, bool) {
    let source = &graph[graph.source(factor)];
    match source.operation {
        Operation::Permute(_) if source.shape == graph[factor].shape => {
            let (stored, transposed) = factor_of(graph, source.inputs[0]);
            (stored, !transposed)
        }
        _ => (graph.source(factor), false),
    }
}

/// Of a product, or of its transpose, which is the product of its factors' transposes in the other order.
fn factors_of(graph: &Graph, expr: Expr) -> [(Expr, [usize; 2], bool); 2] {
    let is_turned = matches!(graph[expr].operation, Operation::Permute(_));
    let product = &graph[if is_turned { graph.source(graph[expr].inputs[0]) } else { expr }];
    [0, 1].map(|at| {
        let factor = product.inputs[at ^ usize::from(is_turned)];
        let (sides, (stored, transposed)) = (&graph[factor].shape, factor_of(graph, factor));
        (
            stored,
            if transposed { [sides[1], sides[0]] } else { [sides[0], sides[1]] },
            transposed != is_turned,
        )
    })
}

/// `is_read` says whether a later node reads a value.
fn reads_of(graph: &Graph, expr: Expr, is_read: &dyn Fn(Expr) -> bool) -> Vec<Expr> {
    let node = &graph[expr];
    let factors = || factors_of(graph, expr).map(|(stored, ..)| stored).to_vec();
    let sources = |inputs: &[Expr]| inputs.iter().map(|input| graph.source(*input)).collect::<Vec<_>>();
    let is_whole = |factor: &Expr| graph[*factor].len() > 1;
    let mut reads = match (&node.operation, node.inputs.first().map(|input| &graph[graph.source(*input)])) {
        (Operation::Matmul, _) => factors(),
        (Operation::Permute(_), Some(product @ Node { operation: Operation::Matmul, .. }))
            if product.shape == graph[node.inputs[0]].shape && !is_read(graph.source(node.inputs[0])) =>
        {
            factors()
        }
        // A sum of products, such as a squared norm, needs no tensor of the products.
        (Operation::Reduce(Reduction::Sum, _), Some(terms))
            if matches!(terms.operation, Operation::Apply(Op::Mul)) && terms.inputs.iter().all(is_whole) =>
        {
            sources(&terms.inputs)
        }
        _ if node.on_host => Vec::new(),
        _ => sources(node.operands()),
    };
    reads.extend(sources(&node.guards));
    reads
}

impl<'a> Lowering<'a> {
    fn new(graph: &'a Graph, request: Request<'a>) -> Self {
        let count = graph.nodes.len();
        let is_unchanged = |(expr, buffer): &(Expr, usize)| matches!(graph[*expr].operation, Operation::Input(at) if at == *buffer);
        let stores = request.stores.iter().map(|(expr, buffer)| (graph.source(*expr), *buffer));
        let stores: Vec<_> = stores.filter(|store| !is_unchanged(store)).collect();
        let mut lowering = Self {
            graph,
            request,
            reads: vec![Vec::new(); count],
            readers: vec![Vec::new(); count],
            uses: vec![0; count],
            conditions: vec![Vec::new(); count],
            is_computed: graph.nodes.iter().map(|node| node.on_host).collect(),
            homes: vec![None; count],
            inputs: vec![None; request.bound],
            stores,
            free: Vec::new(),
            executable: Executable { bound: request.bound, ..Executable::default() },
        };
        let Self { reads, readers, uses, stores, inputs, homes, is_computed, .. } = &mut lowering;
        let kept = request.kept.iter().map(|expr| graph.source(*expr));
        stores.iter().map(|(expr, _)| *expr).chain(kept).for_each(|root| uses[root.index()] += 1);
        for expr in graph.exprs().rev() {
            if uses[expr.index()] > 0 {
                reads[expr.index()] =
                    reads_of(graph, expr, &|read| request.unfused || uses[read.index()] > 0);
                for read in &reads[expr.index()] {
                    uses[read.index()] += 1;
                    readers[read.index()].push(expr);
                }
                if let Operation::Input(buffer) = graph[expr].operation {
                    inputs[buffer] = Some(expr);
                    (homes[expr.index()], is_computed[expr.index()]) = (Some(buffer), true);
                }
            }
        }
        lowering.find_conditions();
        lowering
    }

    /// Only costly nodes are recorded with guards. Any other may be skipped whenever all that read it are.
    fn find_conditions(&mut self) {
        let graph = self.graph;
        for expr in graph.exprs().rev() {
            let (at, node) = (expr.index(), &graph[expr]);
            // Every tensor must take part in a total.
            if self.uses[at] == self.readers[at].len() && !matches!(node.operation, Operation::Total) {
                self.conditions[at] = self.shared_conditions(&self.readers[at]);
            }
            for guard in node.guards.iter().map(|guard| graph.source(*guard)) {
                if graph[guard].on_host && !self.conditions[at].contains(&guard) {
                    self.conditions[at].push(guard);
                }
            }
        }
    }

    fn shared_conditions(&self, exprs: &[Expr]) -> Vec<Expr> {
        let mut shared = exprs.first().map_or(Vec::new(), |first| self.conditions[first.index()].clone());
        shared.retain(|condition| exprs.iter().all(|expr| self.conditions[expr.index()].contains(condition)));
        shared
    }

    fn push(&mut self, step: Step) {
        self.executable.steps.push((step, Vec::new()));
    }

    fn is_elementwise(&self, expr: Expr) -> bool {
        let node = &self.graph[expr];
        match node.operation {
            Operation::Apply(_) => !node.on_host,
            Operation::Expand => self.graph[node.inputs[0]].len() == 1,
            _ => false,
        }
    }

    /// Where a step finds a value, which is computed first if need be.
    fn location_of(&mut self, expr: Expr) -> Location {
        match self.graph[expr].operation {
            Operation::Constant(value) => Location::Constant(value),
            _ if self.graph[expr].on_host => Location::Coefficient(self.coefficient(expr)),
            _ => Location::Buffer(self.buffer_with(expr)),
        }
    }

    fn coefficient(&self, expr: Expr) -> usize {
        self.request
            .coefficients
            .iter()
            .position(|it| *it == expr)
            .expect("the host gives every hoisted number")
    }

    fn whole_tensor_step(&mut self, expr: Expr) {
        let (graph, reads) = (self.graph, self.reads[expr.index()].clone());
        let node = &graph[expr];
        let (operands, guards) = reads.split_at(reads.len() - node.guards.len());
        let on_device = guards.iter().filter(|guard| !graph[**guard].on_host);
        let guards: Vec<_> = self.conditions[expr.index()].iter().chain(on_device).copied().collect();
        let guards = guards.into_iter().map(|guard| self.location_of(guard)).collect();
        let inputs: Vec<_> = match node.operation {
            Operation::Call(_) => operands.iter().map(|operand| self.location_of(*operand)).collect(),
            _ => operands.iter().map(|operand| Location::Buffer(self.buffer_with(*operand))).collect(),
        };
        let buffer =
            |at: usize| if let Location::Buffer(buffer) = inputs[at] { buffer } else { unreachable!() };
        let has_results = matches!(node.operation, Operation::Host(_) | Operation::Call(_));
        let values: Vec<_> = if has_results { expr.results(node).collect() } else { vec![expr] };
        let results: Vec<_> = values.iter().map(|value| self.place_result(*value)).collect();
        let result = results[0];
        let step = match &node.operation {
            Operation::Arange => return self.executable.ranges.push(result),
            Operation::Matmul | Operation::Permute(_) if inputs.len() == 2 => {
                let factors = factors_of(graph, expr);
                let factor = |at: usize| Factor {
                    buffer: buffer(at),
                    shape: factors[at].1,
                    transposed: factors[at].2,
                };
                Step::Matmul { factors: [factor(0), factor(1)], result }
            }
            Operation::Expand | Operation::Permute(_) => Step::Gather {
                source: buffer(0),
                shape: node.shape.clone(),
                strides: graph.strides_of(expr),
                result,
            },
            &Operation::Reduce(reduction, sides) => {
                let factors = (inputs.len() > 1).then(|| buffer(1));
                Step::Reduce { reduction, source: buffer(0), factors, sides, result }
            }
            Operation::Total => Step::Total { source: buffer(0), result },
            Operation::Host(routine) => {
                let shapes = node.inputs.iter().map(|input| graph[*input].shape.clone());
                Step::Host { routine, inputs: (0..inputs.len()).map(buffer).zip(shapes).collect(), results }
            }
            Operation::Call(operator) => Step::Call { operator: operator.clone(), inputs, results },
            _ => unreachable!("every other node is an input, an alias or elementwise"),
        };
        self.executable.steps.push((step, guards));
        reads.iter().for_each(|read| self.use_up(*read));
        values.iter().for_each(|value| self.free_if_unused(*value));
    }
}
