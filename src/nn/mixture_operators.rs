//! A mixture's kernels as operations of the graph: route, the experts' grouped product, and combine.
//! A slot is one choice of one token, and a row is a slot's copy of its token, sorted by expert.

use super::operators::kernel;
use super::pass::loss_scale;
use crate::device::{Backend, Buffer};
use crate::graph::{Expr, Operands, Operator};
use crate::lane::Reduction;
use crate::routing::Layout;
use crate::routing::kernels::{Dispatcher, Gating, Kernels, Penalties, SUMMARY, Segment};
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// What one mixture's operations share. Tracing knows no device, so the kernels are made at the first run,
/// and the graph then belongs to that device.
#[derive(Clone)]
pub struct Routing {
    layout: Layout,
    kernels: Rc<RefCell<Option<Box<dyn Kernels>>>>,
}

impl Routing {
    pub fn new(layout: Layout) -> Self {
        Self { layout, kernels: Rc::default() }
    }

    fn kernels(&self, backend: &Backend) -> RefMut<'_, Box<dyn Kernels>> {
        RefMut::map(self.kernels.borrow_mut(), |it| it.get_or_insert_with(|| backend.placement.routing()))
    }

    fn segments<'a>(&'a self, table: &'a Buffer) -> impl Iterator<Item = Segment<'a>> {
        (0..self.layout.experts).map(move |expert| Segment { layout: &self.layout, table, expert })
    }
}

/// What [`Route`] gives. [`Kernels::gate`] and [`Dispatcher::route`] say what each holds.
pub struct Routed {
    routing: Routing,
    pub rows: Expr,
    pub row_of_slot: Expr,
    pub counts: Expr,
    pub segments: Expr,
    pub probabilities: Expr,
    pub ids: Expr,
    pub gates: Expr,
    pub summaries: Expr,
}

impl Routed {
    fn of(routing: Routing, results: &[Expr]) -> Self {
        let &[rows, row_of_slot, counts, segments, probabilities, ids, gates, summaries] = results else {
            unreachable!()
        };
        Self { routing, rows, row_of_slot, counts, segments, probabilities, ids, gates, summaries }
    }

    /// Adds to each token in `onto` its rows times their gates.
    pub fn combine(&self, onto: Expr, rows: Expr, gates: Expr) -> Expr {
        let inputs = [onto, rows, self.row_of_slot, gates, self.segments];
        Expr::call(Combine(self.routing.clone()), &inputs, &[&onto.shape()])[0]
    }

    /// A linear layer, in which each row has the weight and bias of its own expert.
    pub fn linear(&self, rows: Expr, experts: &[[Expr; 2]]) -> Expr {
        let sides = experts[0][0].shape();
        let operator = GroupedLinear { routing: self.routing.clone(), inputs: sides[1] };
        let inputs = [&[self.segments, rows], experts.as_flattened()].concat();
        Expr::call(operator, &inputs, &[&[self.routing.layout.rows, sides[0]]])[0]
    }
}

/// Gates each token, and sends it to its experts. Gradients come back through the rows, gates and probabilities.
/// Those of the router's own losses, which depend on the counts, are added to them here.
pub struct Route {
    pub routing: Routing,
    pub gating: Gating,
    pub penalties: Penalties,
    /// Whether the bias has a part in the choice.
    pub is_biased: bool,
    pub dispatcher: RefCell<Option<Box<dyn Dispatcher>>>,
}

impl Route {
    /// `logits` is tokens × experts, and `bias` has a value for each expert.
    pub fn call(self, x: Expr, logits: Expr, bias: Expr) -> Routed {
        let Layout { tokens, choices, experts, rows, width, .. } = self.routing.layout;
        let slots = &[tokens, choices][..];
        let routed = [&[rows, width], slots, &[experts], &[experts, 2]];
        let gated = [&[tokens, experts], slots, slots, &[tokens, SUMMARY]];
        Routed::of(self.routing.clone(), &Expr::call(self, &[x, logits, bias], &[routed, gated].concat()))
    }
}

impl Operator for Route {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([x, logits, bias], ([routed, gated], _)) = (operands.tensors(), results.as_chunks_mut()) else {
            unreachable!()
        };
        let (kernels, mut dispatcher) = (self.routing.kernels(backend), self.dispatcher.borrow_mut());
        kernels.gate(logits, self.is_biased.then_some(bias), self.gating, gated);
        let [_, ids, ..] = gated;
        dispatcher.get_or_insert_with(|| kernels.dispatcher(self.routing.layout)).route(ids, x, routed);
    }

    fn gradients(&self, inputs: &[Expr], results: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[x, logits, _], &[d_rows, .., d_probabilities, _, d_gates, _]) = (inputs, upstream) else {
            unreachable!()
        };
        let routed = Routed::of(self.routing.clone(), results);
        let Routed { probabilities, ids, gates, summaries, counts, .. } = routed;
        let filled = |value, like: Expr| Expr::constant(value).expand(&like.shape());
        let dx = d_rows.map(|d_rows| routed.combine(filled(0.0, x), d_rows, filled(1.0, gates)));
        let (routing, gating, Penalties { balance, z }) = (self.routing.clone(), self.gating, self.penalties);
        let d_gates = d_gates.unwrap_or(filled(0.0, gates));
        let operands = [probabilities, ids, gates, summaries, d_gates, counts, loss_scale()];
        let d_logits = kernel(&operands, &[logits], move |operands, results, backend| {
            let scale = operands.number(6).expect("the host knows the loss scale");
            let penalties = Penalties { balance: scale * balance, z: scale * z };
            routing.kernels(backend).gate_backward(operands.tensors(), gating, penalties, &mut results[0])
        });
        let through_softmax = d_probabilities.map(|slopes| {
            probabilities * (slopes - (probabilities * slopes).reduce(Reduction::Sum, &|axis| axis == 1))
        });
        vec![dx, Some(through_softmax.map_or(d_logits[0], |more| d_logits[0] + more))]
    }

    fn multiplications(&self) -> usize {
        0
    }
}

/// Its inputs are the segments, the rows, and then each expert's weight and bias.
pub struct GroupedLinear {
    routing: Routing,
    inputs: usize,
}

impl Operator for GroupedLinear {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([segments, x], mut kernels) = (operands.tensors(), self.routing.kernels(backend));
        for (segment, weight) in self.routing.segments(segments).zip((2..).step_by(2)) {
            kernels.linear(segment, [x, &operands[weight], &operands[weight + 1]], &mut results[0]);
        }
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[segments, x, ref parameters @ ..], &[Some(dy)]) = (inputs, upstream) else { unreachable!() };
        let routing = self.routing.clone();
        let d_parameters = kernel(&[segments, x, dy], parameters, move |operands, results, backend| {
            let ([segments, x, dy], mut kernels) = (operands.tensors(), routing.kernels(backend));
            for (segment, gradients) in routing.segments(segments).zip(results.as_chunks_mut().0) {
                kernels.linear_gradients(segment, [x, dy], gradients);
            }
        });
        let routing = self.routing.clone();
        let dx = kernel(&[&[segments, dy], parameters].concat(), &[x], move |operands, results, backend| {
            let ([segments, dy], mut kernels) = (operands.tensors(), routing.kernels(backend));
            for (segment, weight) in routing.segments(segments).zip((2..).step_by(2)) {
                kernels.linear_backward(segment, [dy, &operands[weight]], &mut results[0]);
            }
        });
        [None].into_iter().chain(dx.into_iter().chain(d_parameters).map(Some)).collect()
    }

    fn multiplications(&self) -> usize {
        self.inputs
    }
}

pub struct Combine(Routing);

impl Operator for Combine {
    fn run(&self, operands: Operands, results: &mut [Buffer], backend: &mut Backend) {
        let ([onto, rows, row_of_slot, gates], sums) = (operands.tensors(), &mut results[0]);
        backend.layers.pick(onto.as_row(), sums, 0);
        self.0.kernels(backend).combine([rows, row_of_slot, gates], self.0.layout.width, sums);
    }

    fn gradients(&self, inputs: &[Expr], _: &[Expr], upstream: &[Option<Expr>]) -> Vec<Option<Expr>> {
        let (&[_, rows, row_of_slot, gates, segments], &[Some(d_sums)]) = (inputs, upstream) else {
            unreachable!()
        };
        let (routing, operands) = (self.0.clone(), [rows, row_of_slot, gates, segments, d_sums]);
        let gradients = kernel(&operands, &[rows, gates], move |operands, results, backend| {
            let [d_rows, d_gates] = results else { unreachable!() };
            routing.kernels(backend).combine_backward(&routing.layout, operands.tensors(), [d_rows, d_gates])
        });
        vec![Some(d_sums), Some(gradients[0]), None, Some(gradients[1])]
    }
}
