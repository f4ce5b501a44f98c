//! Attention's softmax on the CPU.

use super::{CausalSoftmax, Element, FAINTEST_LOGIT};
use crate::lane::Lane;

/// `e^x`, or 0 where that is too faint to matter. NaN stays NaN.
#[inline(always)]
pub(super) fn odds<L: Lane>(x: L) -> L {
    let faintest = L::constant(FAINTEST_LOGIT);
    L::select(x.less(faintest), L::zero(), x.max(faintest).exp())
}

/// In four interleaved parts, so that the additions overlap.
#[inline(always)]
fn sum<T: Element>(len: usize, term: impl Fn(usize) -> T) -> T {
    let mut parts = [T::zero(); 4];
    for four in 0..len / 4 {
        parts = std::array::from_fn(|lane| parts[lane] + term(4 * four + lane));
    }
    (len / 4 * 4..len).fold((parts[0] + parts[1]) + (parts[2] + parts[3]), |sum, at| sum + term(at))
}

impl CausalSoftmax {
    pub(super) fn forward<T: Element>(self, logits: &[T], [probabilities, largest]: [&mut [T]; 2]) {
        let (positions, scale) = (self.positions, T::constant(self.scale));
        let rows = logits.chunks_exact(positions).zip(probabilities.chunks_exact_mut(positions));
        for (row, ((logits, shifted), largest)) in rows.zip(largest).enumerate() {
            let seen = row % positions + 1;
            *largest = scale * logits[..seen].iter().fold(logits[0], |most, logit| most.max(*logit));
            shifted.iter_mut().zip(logits).for_each(|(to, logit)| *to = scale * *logit - *largest);
            shifted[seen..].fill(T::constant(f64::NEG_INFINITY));
        }
        T::to_odds(probabilities);
        for row in probabilities.chunks_exact_mut(positions) {
            let share = T::one() / sum(positions, |at| row[at]);
            row.iter_mut().for_each(|odds| *odds = *odds * share);
        }
    }

    pub(super) fn backward<T: Element>(self, [probabilities, upstream]: [&[T]; 2], d_logits: &mut [T]) {
        let (positions, scale) = (self.positions, T::constant(self.scale));
        let rows = probabilities.chunks_exact(positions).zip(upstream.chunks_exact(positions));
        for ((probabilities, upstream), d_logits) in rows.zip(d_logits.chunks_exact_mut(positions)) {
            let mean = sum(positions, |at| probabilities[at] * upstream[at]);
            for ((d_logit, probability), slope) in d_logits.iter_mut().zip(probabilities).zip(upstream) {
                *d_logit = scale * *probability * (*slope - mean);
            }
        }
    }
}
