//! A device that obeys the settings about products and sums: TF32, HF32 and `deterministic`.

use super::shortened::ShortFloat;
use super::unordered::Unordered;
use super::{Buffer, Cpu, Device, Matrix, Placement, Terms};

struct Products {
    inner: Box<dyn Device>,
    placement: Placement,
    format: Option<ShortFloat>,
    /// Room for the rounded factors, which only grows.
    rounded: [Buffer; 2],
    unordered: Option<Unordered>,
}

/// At the default settings this is `inner` itself, so they cost nothing.
pub(super) fn obeying(placement: &Placement, mut inner: Box<dyn Device>) -> Box<dyn Device> {
    let settings = placement.settings();
    let format = settings.short_matmul();
    if format.is_none() && settings.deterministic {
        return inner;
    }
    let unordered = (!settings.deterministic).then(|| Unordered::new(placement.gpu()));
    if unordered.is_some() && placement.gpu().is_none() {
        inner = Box::new(Cpu::unordered(placement.dtype()));
    }
    let rounded = [inner.alloc(1), inner.alloc(1)];
    Box::new(Products { inner, placement: placement.clone(), format, rounded, unordered })
}

impl Products {
    /// Calls `multiply` with the factors as their format has them.
    fn with_rounded(
        &mut self,
        factors: [Matrix; 2],
        multiply: impl FnOnce(&mut dyn Device, &mut Option<Unordered>, [Matrix; 2]),
    ) {
        let (inner, mut rounded) = (self.inner.as_mut(), factors);
        if let Some(format) = self.format {
            for (factor, room) in rounded.iter_mut().zip(&mut self.rounded) {
                if room.len < factor.buffer.len {
                    *room = inner.alloc(factor.buffer.len);
                }
                format.round_into(factor.buffer, room, self.placement.gpu());
                factor.buffer = room;
            }
        }
        multiply(inner, &mut self.unordered, rounded)
    }
}

impl Device for Products {
    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer) {
        self.with_rounded([a, b], |inner, unordered, factors| match unordered {
            Some(unordered) => unordered.matmul(inner, factors, product),
            None => inner.matmul(factors[0], factors[1], product),
        })
    }

    /// Their sums are too short for a GPU to cut, so there they keep their order.
    fn batch_matmul(&mut self, a: Matrix, b: Matrix, products: &mut Buffer, heads: [usize; 3]) {
        self.with_rounded([a, b], |inner, _, [a, b]| inner.batch_matmul(a, b, products, heads))
    }

    fn sum(&mut self, terms: Terms, onto: bool, total: &mut Buffer) {
        match &mut self.unordered {
            Some(unordered) => unordered.sum(terms, onto, total),
            None => self.inner.sum(terms, onto, total),
        }
    }

    fn alloc(&mut self, len: usize) -> Buffer {
        self.inner.alloc(len)
    }

    fn submit(&mut self) {
        self.inner.submit();
    }
}
