//! The layer operations on the CPU.

use super::rows::{add_to_rows, best, cross_entropy, sum_columns};
use super::{CausalSoftmax, Element, Layers, Lookup, Loss, Norm, Pooling};
use crate::device::{Buffer, Counter, Matrix};
use crate::lane::Float;
use std::hint::select_unpredictable;
use std::marker::PhantomData;

pub struct CpuLayers<T>(pub PhantomData<T>);

/// In f64, where the square of no f32 underflows. Four sums at once vectorise.
fn sum_of_squares<T: Float>(values: &[T]) -> f64 {
    let (square, (fours, rest)) = (|value: T| value.into() * value.into(), values.as_chunks::<4>());
    let add = |sums: [f64; 4], four: &[T; 4]| std::array::from_fn(|at| sums[at] + square(four[at]));
    fours.iter().fold([0.0; 4], add).into_iter().chain(rest.iter().copied().map(square)).sum()
}

/// Calls `visit` with each output's place, and the place of the largest value in its square.
#[inline(always)]
fn each_square<T: Element>(
    x: &[T],
    Pooling { height, width, channels, flatten }: Pooling,
    mut visit: impl FnMut(usize, usize),
) {
    let (picture, across) = (height * width * channels, width / 2);
    let area = height / 2 * across;
    for square in 0..x.len() / picture * area {
        let (example, pixel) = (square / area, square % area);
        let corner = example * picture + 2 * (pixel / across * width + pixel % across) * channels;
        for channel in 0..channels {
            let (above, below) = (corner + channel, corner + width * channels + channel);
            let places = [above, above + channels, below, below + channels];
            let (mut largest, mut most) = (above, x[above]);
            for at in places {
                // Which is larger cannot be predicted.
                let larger = most.less(x[at]);
                (largest, most) =
                    (select_unpredictable(larger, at, largest), select_unpredictable(larger, x[at], most));
            }
            let within = if flatten { channel * area + pixel } else { pixel * channels + channel };
            visit(example * area * channels + within, largest);
        }
    }
}

/// One row's loss against a one-hot class, with its gradient times `scale` left in `gradient`.
fn squared_error<T: Element>(outputs: &[T], class: usize, scale: T, gradient: &mut [T]) -> T {
    let (slope, mut squares) = (scale * T::constant(2.0 / outputs.len() as f64), T::zero());
    for (at, (out, output)) in gradient.iter_mut().zip(outputs).enumerate() {
        let error = *output - T::constant(f64::from(at == class));
        (*out, squares) = (slope * error, squares + error * error);
    }
    squares / T::constant(outputs.len() as f64)
}

impl<T: Element> Layers for CpuLayers<T> {
    fn gather(&self, table: &Buffer, lookup @ Lookup { width, order, .. }: Lookup, out: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (source, order) = (&T::of(table)[lookup.shift..], order.map(T::of));
        let (rows, mut position) = (lookup.wraps_at(table), lookup.first);
        for row in T::of_mut(out).chunks_exact_mut(width) {
            position = if position < rows { position } else { 0 };
            let from = &source[order.map_or(position, |order| order[position].into() as usize) * width..];
            position += 1;
            match row {
                [a] => *a = from[0],
                [a, b] => (*a, *b) = (from[0], from[1]),
                _ => row.copy_from_slice(&from[..width]),
            }
        }
    }

    fn scatter(&self, [ids, rows]: [&Buffer; 2], skipped: Option<usize>, table: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (width, table) = (rows.len / ids.len, T::of_mut(table));
        table.fill(T::zero());
        let ids = T::of(ids).iter().map(|id| (*id).into() as usize);
        for (id, row) in ids.zip(T::of(rows).chunks_exact(width)).filter(|(id, _)| Some(*id) != skipped) {
            table[id * width..].iter_mut().zip(row).for_each(|(sum, value)| *sum = *sum + *value);
        }
    }

    fn pick(&self, source: Matrix, out: &mut Buffer, at: usize) {
        Counter::Dispatches.add(1);
        let values = T::of(source.buffer);
        for (row, out) in T::of_mut(out)[at..][..source.len()].chunks_exact_mut(source.columns).enumerate() {
            let from = &values[source.index(row, 0)..];
            if source.column_stride == 1 {
                out.copy_from_slice(&from[..source.columns]);
            } else {
                out.iter_mut()
                    .zip(from.iter().step_by(source.column_stride))
                    .for_each(|(out, value)| *out = *value);
            }
        }
    }

    fn length(
        &self,
        source: Matrix,
        origin: Option<&Buffer>,
        out: &mut Buffer,
        parts: std::ops::Range<usize>,
    ) {
        Counter::Dispatches.add(1);
        let (values, mut squares) = (T::of(source.buffer), 0.0);
        for row in 0..source.rows {
            let from = &values[source.index(row, 0)..];
            let origin = origin.map(|origin| &T::of(origin)[row * source.columns..][..source.columns]);
            squares += match origin {
                None if source.column_stride == 1 => sum_of_squares(&from[..source.columns]),
                _ => (0..source.columns).fold(0.0, |sum, at| {
                    let change: f64 =
                        (from[at * source.column_stride] - origin.map_or(T::zero(), |it| it[at])).into();
                    sum + change * change
                }),
            };
        }
        T::of_mut(out)[parts.start] = T::constant(f64::sqrt(squares));
    }

    fn add_bias(&self, values: &mut Buffer, bias: &Buffer) {
        Counter::Dispatches.add(1);
        add_to_rows(T::of_mut(values), T::of(bias))
    }

    fn column_sums(&self, values: &Buffer, factors: Option<&Buffer>, sums: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (values, sums) = (T::of(values), T::of_mut(sums));
        let Some(factors) = factors.map(T::of) else { return sum_columns(values, sums) };
        sums.fill(T::zero());
        for (row, factors) in values.chunks_exact(sums.len()).zip(factors.chunks_exact(sums.len())) {
            sums.iter_mut().zip(row).zip(factors).for_each(|((sum, a), b)| *sum = *sum + *a * *b);
        }
    }

    fn norm(
        &self,
        norm: Norm,
        [x, weight]: [&Buffer; 2],
        [y, normalized, inverse_deviations]: [&mut Buffer; 3],
    ) {
        Counter::Dispatches.add(1);
        let (weight, width) = (T::of(weight), weight.len);
        let rows = T::of(x).chunks_exact(width).zip(T::of_mut(y).chunks_exact_mut(width));
        let kept = T::of_mut(normalized).chunks_exact_mut(width).zip(T::of_mut(inverse_deviations));
        for ((x, y), (normalized, inverse)) in rows.zip(kept) {
            *inverse = norm.forward([x, weight], [y, normalized]);
        }
    }

    fn norm_backward(
        &self,
        norm: Norm,
        [dy, weight, normalized, inverse_deviations]: [&Buffer; 4],
        dx: &mut Buffer,
    ) {
        Counter::Dispatches.add(1);
        let (weight, width) = (T::of(weight), weight.len);
        let rows = T::of(dy).chunks_exact(width).zip(T::of_mut(dx).chunks_exact_mut(width));
        for ((dy, dx), (normalized, inverse)) in
            rows.zip(T::of(normalized).chunks_exact(width).zip(T::of(inverse_deviations)))
        {
            norm.backward([dy, weight, normalized], *inverse, dx);
        }
    }

    fn softmax(&self, softmax: CausalSoftmax, logits: &Buffer, results: [&mut Buffer; 2]) {
        Counter::Dispatches.add(1);
        softmax.forward(T::of(logits), results.map(T::of_mut));
    }

    fn softmax_backward(&self, softmax: CausalSoftmax, inputs: [&Buffer; 2], d_logits: &mut Buffer) {
        Counter::Dispatches.add(1);
        softmax.backward(inputs.map(T::of), T::of_mut(d_logits));
    }

    fn pool(&self, x: &Buffer, pooling: Pooling, y: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (x, y) = (T::of(x), T::of_mut(y));
        each_square(x, pooling, |output, largest| y[output] = x[largest]);
    }

    fn pool_backward(&self, [x, dy]: [&Buffer; 2], pooling: Pooling, dx: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (dy, dx) = (T::of(dy), T::of_mut(dx));
        dx.fill(T::zero());
        each_square(T::of(x), pooling, |output, largest| dx[largest] = dy[output]);
    }

    fn score(
        &self,
        loss: Loss,
        [outputs, targets]: [&Buffer; 2],
        counted: usize,
        [scores, gradient]: [&mut Buffer; 2],
    ) {
        Counter::Dispatches.add(1);
        let (width, scale) = (outputs.len / targets.len, T::constant(1.0 / targets.len as f64));
        let (outputs, gradient, scores) = (T::of(outputs), T::of_mut(gradient), T::of_mut(scores));
        if counted < targets.len {
            scores[2 * counted..].fill(T::zero());
            gradient[width * counted..].fill(T::zero());
        }
        // A regression's rows are too short to be worth a loop each.
        if width == 1 && loss == Loss::SquaredError {
            let (targets, scores) = (T::of(targets), scores.as_chunks_mut().0);
            for row in 0..counted {
                let error = outputs[row] - targets[row];
                gradient[row] = (scale + scale) * error;
                scores[row] = [error * error, T::select(targets[row].equal(T::zero()), T::one(), T::zero())];
            }
            return;
        }
        let rows = outputs.chunks_exact(width).zip(gradient.chunks_exact_mut(width));
        for (((outputs, gradient), target), score) in
            rows.zip(T::of(targets)).zip(scores.chunks_exact_mut(2)).take(counted)
        {
            let (best, class) = (best(outputs), (*target).into() as usize);
            score[0] = match loss {
                Loss::CrossEntropy => cross_entropy(outputs, class, outputs[best], scale, gradient),
                Loss::SquaredError => squared_error(outputs, class, scale, gradient),
            };
            score[1] = T::constant(f64::from(best as f64 == (*target).into()));
        }
    }

    fn watch(&self, values: &Buffer, largest: f64, flags: &mut Buffer, at: usize) {
        Counter::Dispatches.add(1);
        if T::any_beyond(T::of(values), largest) {
            T::of_mut(flags)[at] = T::one();
        }
    }
}
