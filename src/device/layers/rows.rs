//! The CPU's kernels that work along rows: biases, norms, attention's softmax and the cross-entropy.
//! Each finishes one row while it is in the first cache.

use super::{CausalSoftmax, Element, FAINTEST_LOGIT, Norm, for_spans};
use crate::lane::Lane;

/// This and `sum_columns` go down the columns, as a loop along a short row is mostly overhead.
pub fn add_to_rows<T: Element>(values: &mut [T], bias: &[T]) {
    for_spans!(span in bias.len(), T, {
        let (terms, mut place) = (span.load(bias), span);
        while place.start < values.len() {
            place.store(values, place.load(values) + terms);
            place = place.plus(bias.len());
        }
    })
}

pub fn sum_columns<T: Element>(values: &[T], sums: &mut [T]) {
    for_spans!(span in sums.len(), T, {
        let (mut total, mut place) = (T::Vector::zero(), span);
        while place.start < values.len() {
            total = total + place.load(values);
            place = place.plus(sums.len());
        }
        span.store(sums, total);
    })
}

/// The sum of the products of two rows.
#[inline(always)]
pub fn dot<T: Element>(a: &[T], b: &[T]) -> T {
    let mut total = T::Vector::zero();
    for_spans!(span in a.len(), T, { total = total + span.load(a) * span.load(b) });
    T::sum_of(total)
}

impl Norm {
    /// Gives the inverse of the row's deviation.
    #[inline(always)]
    pub(super) fn forward<T: Element>(self, [x, weight]: [&[T]; 2], [y, normalized]: [&mut [T]; 2]) -> T {
        let (width, count) = (weight.len(), T::constant(weight.len() as f64));
        let (mut total, mut squares) = (T::Vector::zero(), T::Vector::zero());
        if self.is_centred {
            for_spans!(span in width, T, { total = total + span.load(x) });
        }
        let centre = T::sum_of(total) / count;
        for_spans!(span in width, T, {
            let apart = span.load_or(x, centre) - centre.splat();
            squares = squares + apart * apart;
        });
        let inverse = T::one() / (T::sum_of(squares) / count + T::constant(self.eps)).sqrt();
        for_spans!(span in width, T, {
            let scaled = (span.load(x) - centre.splat()) * inverse.splat();
            span.store(normalized, scaled);
            span.store(y, scaled * span.load(weight));
        });
        inverse
    }

    #[inline(always)]
    pub(super) fn backward<T: Element>(self, [dy, weight, normalized]: [&[T]; 3], inverse: T, dx: &mut [T]) {
        let (width, count) = (weight.len(), T::constant(weight.len() as f64));
        let (mut total, mut along) = (T::Vector::zero(), T::Vector::zero());
        for_spans!(span in width, T, {
            let scaled = span.load(dy) * span.load(weight);
            (total, along) = (total + scaled, along + scaled * span.load(normalized));
        });
        let shift = if self.is_centred { T::sum_of(total) / count } else { T::zero() };
        let (shift, stretch, inverse) = (shift.splat(), (T::sum_of(along) / count).splat(), inverse.splat());
        for_spans!(span in width, T, {
            let scaled = span.load(dy) * span.load(weight);
            span.store(dx, inverse * (scaled - shift - span.load(normalized) * stretch));
        })
    }
}

/// Takes a row's lanes as they are while they lie before place `end`, and `rest` from there on.
struct Before<T: Element> {
    /// For each lane of the next vector, how far it is from the end.
    distances: T::Vector,
    lanes: T::Vector,
    rest: T::Vector,
}

impl<T: Element> Before<T> {
    #[inline(always)]
    fn new(end: usize, rest: T) -> Self {
        let [end, lanes] = [T::constant(end as f64), T::constant(T::LANES as f64)];
        Self { distances: end.splat() - T::PLACES, lanes: lanes.splat(), rest: rest.splat() }
    }

    #[inline(always)]
    fn next(&mut self, values: T::Vector) -> T::Vector {
        let is_before = T::Vector::zero().less(self.distances);
        self.distances = self.distances - self.lanes;
        T::Vector::select(is_before, values, self.rest)
    }
}

impl CausalSoftmax {
    pub(super) fn forward<T: Element>(self, logits: &[T], [probabilities, largest]: [&mut [T]; 2]) {
        let (positions, scale) = (self.positions, T::constant(self.scale));
        let (hidden, faintest) = (T::constant(f64::NEG_INFINITY), T::constant(FAINTEST_LOGIT).splat());
        let mut seen = 0;
        for (row, largest) in largest.iter_mut().enumerate() {
            let logits = &logits[row * positions..][..positions];
            let probabilities = &mut probabilities[row * positions..][..positions];
            seen = if seen == positions { 1 } else { seen + 1 };
            let covered = seen.next_multiple_of(T::LANES).min(positions);
            let (mut most, mut visible) = (logits[0].splat(), Before::new(seen, hidden));
            for_spans!(span in covered, T, { most = most.max(visible.next(span.load(logits))) });
            *largest = scale * T::max_of(most);
            let (most, scale) = (largest.splat(), scale.splat());
            let (mut total, mut visible) = (T::Vector::zero(), Before::new(seen, hidden));
            for_spans!(span in covered, T, {
                let shifted = visible.next(scale * span.load(logits) - most);
                let odds = shifted.max(faintest).exp();
                let odds = T::Vector::select(shifted.less(faintest), T::Vector::zero(), odds);
                span.store(probabilities, odds);
                total = total + odds;
            });
            let (share, mut visible) = ((T::one() / T::sum_of(total)).splat(), Before::new(seen, T::zero()));
            for_spans!(span in positions, T, {
                span.store(probabilities, visible.next(span.load(probabilities)) * share)
            });
        }
    }

    pub(super) fn backward<T: Element>(self, [probabilities, upstream]: [&[T]; 2], d_logits: &mut [T]) {
        let (positions, scale) = (self.positions, T::constant(self.scale).splat());
        for (row, d_logits) in d_logits.chunks_exact_mut(positions).enumerate() {
            let probabilities = &probabilities[row * positions..][..positions];
            let upstream = &upstream[row * positions..][..positions];
            let mean = dot(probabilities, upstream).splat();
            for_spans!(span in positions, T, {
                span.store(d_logits, scale * span.load(probabilities) * (span.load(upstream) - mean))
            });
        }
    }
}

/// The first of a row's largest values.
#[inline(always)]
pub(super) fn best<T: Element>(row: &[T]) -> usize {
    let mut most = row[0].splat();
    for_spans!(span in row.len(), T, { most = most.max(span.load_or(row, row[0])) });
    let most = T::max_of(most);
    row.iter().position(|value| value.equal(most)).unwrap_or(0)
}

/// One row's loss, with its gradient times `scale` left in `gradient`.
#[inline(always)]
pub(super) fn cross_entropy<T: Element>(
    outputs: &[T],
    class: usize,
    largest: T,
    scale: T,
    gradient: &mut [T],
) -> T {
    // Stopping short of subnormal numbers keeps the backward pass at full speed.
    let (faintest, mut total) = (T::constant(-60.0).splat(), T::Vector::zero());
    for_spans!(span in outputs.len(), T, {
        let odds = (span.load(outputs) - largest.splat()).max(faintest).exp();
        span.store(gradient, odds);
        total = total + span.load(gradient);
    });
    let (total, of_class) = (T::sum_of(total), gradient[class]);
    let share = (scale / total).splat();
    for_spans!(span in outputs.len(), T, { span.store(gradient, span.load(gradient) * share) });
    gradient[class] = scale * (of_class / total - T::one());
    T::constant(libm::log(total.into())) + (largest - outputs[class])
}
