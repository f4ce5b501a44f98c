//! A device whose buffers hold symbols. Running a step on it records the whole step.

use super::buffer::Storage;
use super::{Buffer, Device, Kernel, Matrix, Reduction, Slot, Slots, Weight, dot};
use crate::lane::{Label, Lane, Op, Scalar, Sym, trace};

/// What a real update found across a whole tensor, so that one weight can be traced alone.
#[derive(Clone, Copy)]
pub struct Known {
    pub sum: f64,
    pub squares: f64,
    pub row_mean: f64,
    /// The result of the routine that is summarized.
    pub routine: f64,
}

#[derive(Default)]
pub struct Tracer {
    pub known: Option<Known>,
    /// What equations call each slot. Values in a slot with no symbol go unnamed.
    pub symbols: [&'static str; Slot::COUNT],
}

impl Tracer {
    /// How many of the `available` coefficients a chain takes.
    pub fn coefficients_of(chain: &[&'static Kernel], available: usize) -> usize {
        let (_, taken) = trace(|| {
            let mut slots = Slots(std::array::from_fn(|_| Some(Self::default().alloc(1))));
            let (tracer, coefficients) = (&mut Self::default(), vec![Sym::zero(); available]);
            let mut weight = TracedWeight { tracer, slots: &mut slots, at: 0, reduced: Sym::zero() };
            chain.iter().map(|kernel| (kernel.traced)(&mut weight, &coefficients)).sum()
        });
        taken
    }

    pub fn label(&self, slot: Slot, weight: usize) -> Label {
        Label { slot: Some(slot.0 as u8), weight: Some(weight as u8), ..Label::new(self.symbols[slot.0]) }
    }
}

pub struct TracedWeight<'a> {
    tracer: &'a Tracer,
    slots: &'a mut Slots,
    at: usize,
    reduced: Sym,
}

impl Weight<Sym> for TracedWeight<'_> {
    #[inline(never)]
    fn get(&self, slot: Slot) -> Sym {
        self.slots[slot].symbols()[self.at]
    }

    #[inline(never)]
    fn set(&mut self, slot: Slot, value: Sym) -> Sym {
        let label = self.tracer.label(slot, self.at);
        let value = if label.symbol.is_empty() { value } else { value.labelled(label) };
        if let Some(buffer) = &mut self.slots.0[slot.0] {
            buffer.symbols_mut()[self.at] = value;
        }
        value
    }

    fn reduced(&self) -> Sym {
        self.reduced
    }
}

fn sum(terms: impl Iterator<Item = Sym>) -> Sym {
    terms.reduce(|sum, term| sum.binary(Op::Add, term)).unwrap_or_else(Sym::zero)
}

impl Device<Sym> for Tracer {
    fn alloc(&mut self, len: usize) -> Buffer {
        let len = self.known.map_or(len, |_| 1);
        Buffer { len, storage: Storage::Traced(vec![Sym::zero(); len]) }
    }

    fn map(&mut self, chain: &[&'static Kernel], coefficients: &[Sym], reduced: &Buffer, slots: &mut Slots) {
        for at in 0..slots.0.iter().flatten().next().map_or(0, Buffer::len) {
            let mut weight = TracedWeight { tracer: self, slots, at, reduced: reduced.symbols()[0] };
            chain.iter().fold(coefficients, |left, kernel| &left[(kernel.traced)(&mut weight, left)..]);
        }
    }

    fn reduce(&mut self, reduction: Reduction, source: &Buffer, onto: bool, total: &mut Buffer) {
        let total = &mut total.symbols_mut()[0];
        if let Some(known) = self.known {
            *total = if reduction == Reduction::Sum {
                Sym::given("Σq", known.sum)
            } else {
                Sym::given("Σg²", known.squares)
            };
            return;
        }
        let term = |value: &Sym| if reduction == Reduction::Sum { *value } else { *value * *value };
        *total = sum(onto.then_some(*total).into_iter().chain(source.symbols().iter().map(term))).named("Σ");
    }

    fn center_rows(&mut self, buffer: &mut Buffer, means: &mut Buffer) {
        let columns = buffer.len / means.len;
        for (at, row) in buffer.symbols_mut().chunks_mut(columns).enumerate() {
            let own = || sum(row.iter().copied()) / Sym::constant(columns as f64);
            let mean = self.known.map_or_else(own, |known| Sym::given("mean", known.row_mean));
            for (weight, value) in (at * columns..).zip(row) {
                *value = (*value - mean).labelled(self.label(Slot::GRADIENT, weight));
            }
        }
    }

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer) {
        for (at, value) in product.symbols_mut().iter_mut().enumerate().filter(|_| self.known.is_none()) {
            *value = dot((&a, a.buffer.symbols()), (&b, b.buffer.symbols()), at);
        }
    }

    fn summarize(
        &mut self,
        buffer: &mut Buffer,
        symbol: &'static str,
        routine: (&'static str, &'static str),
    ) {
        for (at, value) in buffer.symbols_mut().iter_mut().enumerate() {
            let result = self.known.map_or(*value, |known| Sym::constant(known.routine));
            *value = result.labelled(Label {
                weight: Some(at as u8),
                routine: Some(routine),
                ..Label::new(symbol)
            });
        }
    }
}
