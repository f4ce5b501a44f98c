//! The layer operations on the CPU. Rows of whole lanes are worked on a lane at a time.

use super::softmax::odds;
use super::{CausalSoftmax, Layers, Lookup, Loss, Norm, Pooling};
use crate::device::buffer::{Storage, on_wrong_device};
use crate::device::cpu::floats_mut;
use crate::device::{Buffer, Counter, Matrix};
use crate::lane::{F32x4, Float, Lane};
use std::hint::select_unpredictable;
use std::marker::PhantomData;

pub struct CpuLayers<T>(pub PhantomData<T>);

pub trait Element: Float<Mask = bool> {
    fn of(buffer: &Buffer) -> &[Self];
    fn of_mut(buffer: &mut Buffer) -> &mut [Self];
    fn any_beyond(values: &[Self], largest: f64) -> bool;
    /// Replaces each value by its [`odds`].
    fn to_odds(values: &mut [Self]);
}

impl Element for f32 {
    #[inline(always)]
    fn of(buffer: &Buffer) -> &[Self] {
        buffer.floats()
    }

    #[inline(always)]
    fn of_mut(buffer: &mut Buffer) -> &mut [Self] {
        floats_mut(buffer)
    }

    /// As bits without the sign, where NaN is simply larger still, and the maximum vectorises.
    fn any_beyond(values: &[Self], largest: f64) -> bool {
        values.iter().fold(0, |most, value| (value.to_bits() << 1).max(most))
            >= (largest as f32).to_bits() << 1
    }

    fn to_odds(values: &mut [Self]) {
        let (fours, rest) = values.as_chunks_mut();
        fours.iter_mut().for_each(|four| odds(F32x4::load(four)).store(four));
        rest.iter_mut().for_each(|value| *value = odds(F32x4([*value; 4])).0[0]);
    }
}

impl Element for f64 {
    fn of(buffer: &Buffer) -> &[Self] {
        buffer.doubles()
    }

    fn of_mut(buffer: &mut Buffer) -> &mut [Self] {
        let Storage::F64(values) = &mut buffer.storage else { on_wrong_device() };
        values
    }

    fn any_beyond(values: &[Self], largest: f64) -> bool {
        values.iter().any(|value| value.abs() > largest || value.is_nan())
    }

    fn to_odds(values: &mut [Self]) {
        values.iter_mut().for_each(|value| *value = odds(*value));
    }
}

/// In f64, where the square of no f32 underflows. Four sums at once vectorise.
fn sum_of_squares<T: Float>(values: &[T]) -> f64 {
    let (square, (fours, rest)) = (|value: T| value.into() * value.into(), values.as_chunks::<4>());
    let add = |sums: [f64; 4], four: &[T; 4]| std::array::from_fn(|at| sums[at] + square(four[at]));
    fours.iter().fold([0.0; 4], add).into_iter().chain(rest.iter().copied().map(square)).sum()
}

fn mean<T: Float>(len: usize, term: impl Fn(usize) -> T) -> T {
    (0..len).fold(T::zero(), |sum, at| sum + term(at)) / T::constant(len as f64)
}

/// This and `sum_columns` go down the columns, as a loop along a short row is mostly overhead.
fn add_to_rows<L: Lane>(values: &mut [L], bias: &[L]) {
    for (mut at, &term) in bias.iter().enumerate() {
        while let Some(value) = values.get_mut(at) {
            *value = *value + term;
            at += bias.len();
        }
    }
}

fn sum_columns<L: Lane>(values: &[L], sums: &mut [L]) {
    let width = sums.len();
    for (mut at, sum) in sums.iter_mut().enumerate() {
        let mut total = L::zero();
        while let Some(value) = values.get(at) {
            total = total + *value;
            at += width;
        }
        *sum = total;
    }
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

/// One row's loss, with its gradient times `scale` left in `gradient`.
fn row_loss<T: Element>(loss: Loss, outputs: &[T], target: T, largest: T, scale: T, gradient: &mut [T]) -> T {
    let class = target.into() as usize;
    let wanted = |at: usize| if outputs.len() == 1 { target } else { T::constant(f64::from(at == class)) };
    if loss == Loss::SquaredError {
        let slope = scale * T::constant(2.0 / outputs.len() as f64);
        gradient.iter_mut().enumerate().for_each(|(at, out)| *out = slope * (outputs[at] - wanted(at)));
        return mean(outputs.len(), |at| (outputs[at] - wanted(at)) * (outputs[at] - wanted(at)));
    }
    let mut total = T::zero();
    for (out, output) in gradient.iter_mut().zip(outputs) {
        // Stopping short of subnormal numbers keeps the backward pass at full speed.
        *out = (*output - largest).max(T::constant(-60.0)).exp();
        total = total + *out;
    }
    gradient.iter_mut().enumerate().for_each(|(at, out)| *out = scale * (*out / total - wanted(at)));
    T::constant(libm::log(total.into())) + (largest - outputs[class])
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
        match (&mut values.storage, &bias.storage) {
            (Storage::F32(values), Storage::F32(lanes)) if bias.len.is_multiple_of(4) => {
                add_to_rows(values, lanes)
            }
            _ => add_to_rows(T::of_mut(values), T::of(bias)),
        }
    }

    fn column_sums(&self, values: &Buffer, factors: Option<&Buffer>, sums: &mut Buffer) {
        Counter::Dispatches.add(1);
        let Some(factors) = factors.map(T::of) else {
            return match (&values.storage, &mut sums.storage) {
                (Storage::F32(values), Storage::F32(lanes)) if sums.len.is_multiple_of(4) => {
                    sum_columns(values, lanes)
                }
                _ => sum_columns(T::of(values), T::of_mut(sums)),
            };
        };
        let (values, sums) = (T::of(values), T::of_mut(sums));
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
            let centre = if norm.is_centred { mean(width, |at| x[at]) } else { T::zero() };
            *inverse = T::one()
                / (mean(width, |at| (x[at] - centre) * (x[at] - centre)) + T::constant(norm.eps)).sqrt();
            for at in 0..width {
                normalized[at] = (x[at] - centre) * *inverse;
                y[at] = normalized[at] * weight[at];
            }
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
            let scaled = |at: usize| dy[at] * weight[at];
            let shift = if norm.is_centred { mean(width, scaled) } else { T::zero() };
            let stretch = mean(width, |at| scaled(at) * normalized[at]);
            (0..width).for_each(|at| dx[at] = *inverse * (scaled(at) - shift - normalized[at] * stretch));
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
            let best = (1..width).fold(0, |best, at| if outputs[best].less(outputs[at]) { at } else { best });
            score[0] = row_loss(loss, outputs, *target, outputs[best], scale, gradient);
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
