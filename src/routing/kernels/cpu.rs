//! A mixture's kernels on the CPU.

use super::{Dispatcher, Gating, Kernels, Penalties, SUMMARY, Segment};
use crate::device::gemm::{Factor, Multiplier, Product};
use crate::device::layers::Element;
use crate::device::layers::rows::{add_to_rows, dot, sum_columns};
use crate::device::shortened::ShortFloat;
use crate::device::{Buffer, Counter, Placement};
use crate::routing::gating::gate_token;
use crate::routing::{Layout, Mode, Tables};
use std::marker::PhantomData;

pub struct CpuKernels<T> {
    multiplier: Multiplier,
    format: Option<ShortFloat>,
    /// Room for the factors, once rounded to that format.
    rounded: [Vec<T>; 2],
}

impl<T: Element> CpuKernels<T> {
    pub fn new(placement: &Placement) -> Self {
        let settings = placement.settings();
        let multiplier = Multiplier::new(!settings.deterministic);
        Self { multiplier, format: settings.short_matmul(), rounded: Default::default() }
    }

    /// One expert's product, on its rows where they lie.
    fn multiply(&mut self, factors: [Factor<T>; 2], sides: [usize; 3], result: &mut [T]) {
        Counter::Dispatches.add(1);
        let mut factors = factors;
        if let Some(format) = self.format {
            for (factor, room) in factors.iter_mut().zip(&mut self.rounded) {
                let round = |value: &T| T::constant(format.round((*value).into() as f32).into());
                room.clear();
                room.extend(factor.values.iter().map(round));
                factor.values = room;
            }
        }
        let [left, right] = factors;
        self.multiplier.multiply(Product { left, right, sides, result, stride: sides[2] });
    }
}

fn whole<T: Element>(value: T) -> usize {
    value.into() as usize
}

/// Where a slot's row starts among `len` values, unless the slot was dropped.
fn start_of<T: Element>(row: T, width: usize, len: usize) -> Option<usize> {
    (row.into() >= 0.0 && whole(row) < len / width).then(|| whole(row) * width)
}

impl Segment<'_> {
    /// Its first row, and how many of its rows hold tokens.
    fn span<T: Element>(self) -> [usize; 2] {
        T::of(self.table).as_chunks().0[self.expert].map(whole)
    }

    /// Its tokens' rows of `all`.
    fn rows_of<T: Element>(self, all: &Buffer) -> Factor<'_, T> {
        let ([first, count], width) = (self.span::<T>(), all.len() / self.layout.rows);
        Factor::row_major(&T::of(all)[first * width..][..count * width], width)
    }

    /// The same rows, to be written. Any padding after them is made zero.
    fn room_in<T: Element>(self, all: &mut Buffer) -> &mut [T] {
        let ([first, count], width) = (self.span::<T>(), all.len() / self.layout.rows);
        let rows = &mut T::of_mut(all)[first * width..][..count.max(self.layout.capacity) * width];
        let (tokens, padding) = rows.split_at_mut(count * width);
        padding.fill(T::zero());
        tokens
    }
}

struct CpuDispatcher<T> {
    layout: Layout,
    ids: Vec<i32>,
    tables: Tables,
    element: PhantomData<T>,
}

impl<T: Element + bytemuck::Pod> Dispatcher for CpuDispatcher<T> {
    fn route(&mut self, ids: &Buffer, x: &Buffer, [rows, row_of_slot, counts, segments]: &mut [Buffer; 4]) {
        let Self { layout, tables, .. } = self;
        self.ids.clear();
        self.ids.extend(T::of(ids).iter().map(|id| whole(*id) as i32));
        tables.route(layout, &self.ids, T::of(x), T::of_mut(rows));
        for (floats, integers) in [(row_of_slot, &tables.row_of_slot), (counts, &tables.counts)] {
            T::of_mut(floats)
                .iter_mut()
                .zip(integers)
                .for_each(|(to, from)| *to = T::constant((*from).into()));
        }
        let mut first = 0;
        for (segment, count) in T::of_mut(segments).chunks_exact_mut(2).zip(&tables.counts) {
            let padded = layout.mode == Mode::DropPad;
            let kept = (*count as usize).min(if padded { layout.capacity } else { layout.rows - first });
            segment.copy_from_slice(&[first, kept].map(|value| T::constant(value as f64)));
            first += if padded { layout.capacity } else { kept };
        }
    }
}

impl<T: Element + bytemuck::Pod> Kernels for CpuKernels<T> {
    fn gate(
        &self,
        logits: &Buffer,
        bias: Option<&Buffer>,
        Gating { choices, renorm }: Gating,
        gated: &mut [Buffer; 4],
    ) {
        Counter::Dispatches.add(1);
        let [probabilities, ids, gates, summaries] = gated.each_mut().map(T::of_mut);
        let experts = logits.len() / (ids.len() / choices);
        for (token, logits) in T::of(logits).chunks_exact(experts).enumerate() {
            summaries.as_chunks_mut().0[token] = gate_token(
                logits,
                bias.map(T::of),
                renorm,
                &mut probabilities[token * experts..][..experts],
                &mut ids[token * choices..][..choices],
                &mut gates[token * choices..][..choices],
            );
        }
    }

    fn gate_backward(
        &self,
        inputs: [&Buffer; 6],
        Gating { choices, renorm }: Gating,
        Penalties { balance, z }: Penalties,
        d_logits: &mut Buffer,
    ) {
        Counter::Dispatches.add(1);
        let [probabilities, ids, gates, summaries, d_gates, counts] = inputs.map(T::of);
        let (tokens, experts) = (ids.len() / choices, counts.len());
        let per_count = T::constant(balance * experts as f64 / (d_gates.len() as f64 * tokens as f64));
        for (token, d_logits) in T::of_mut(d_logits).chunks_exact_mut(experts).enumerate() {
            let probabilities = &probabilities[token * experts..][..experts];
            let [ids, gates, d_gates] = [ids, gates, d_gates].map(|all| &all[token * choices..][..choices]);
            let log_sum = summaries[SUMMARY * token + 2];
            // A softmax takes this much from every logit that it spans: the chosen, or all.
            let pull = dot(gates, d_gates);
            let (from_chosen, from_all) = if renorm { (pull, T::zero()) } else { (T::zero(), pull) };
            let common = T::constant(2.0 * z / tokens as f64) * log_sum
                - per_count * dot(probabilities, counts)
                - from_all;
            for ((d_logit, probability), count) in d_logits.iter_mut().zip(probabilities).zip(counts) {
                *d_logit = *probability * (per_count * *count + common);
            }
            for ((id, gate), d_gate) in ids.iter().zip(gates).zip(d_gates) {
                d_logits[whole(*id)] = d_logits[whole(*id)] + *gate * (*d_gate - from_chosen);
            }
        }
    }

    fn dispatcher(&self, layout: Layout) -> Box<dyn Dispatcher> {
        Box::new(CpuDispatcher::<T> {
            layout,
            ids: Vec::new(),
            tables: Tables::default(),
            element: PhantomData,
        })
    }

    fn combine(&self, [rows, row_of_slot, gates]: [&Buffer; 3], width: usize, sums: &mut Buffer) {
        Counter::Dispatches.add(1);
        let (rows, choices) = (T::of(rows), gates.len() / (sums.len() / width));
        for (slot, (row, gate)) in T::of(row_of_slot).iter().zip(T::of(gates)).enumerate() {
            let Some(start) = start_of(*row, width, rows.len()) else { continue };
            let token = &mut T::of_mut(sums)[slot / choices * width..][..width];
            token.iter_mut().zip(&rows[start..]).for_each(|(sum, value)| *sum = *sum + *gate * *value);
        }
    }

    fn combine_backward(&self, layout: &Layout, inputs: [&Buffer; 5], results: [&mut Buffer; 2]) {
        Counter::Dispatches.add(1);
        let ([rows, row_of_slot, gates, _, d_sums], [d_rows, d_gates]) =
            (inputs.map(T::of), results.map(T::of_mut));
        if layout.mode == Mode::DropPad {
            d_rows.fill(T::zero());
        }
        for (slot, d_gate) in d_gates.iter_mut().enumerate() {
            *d_gate = T::zero();
            let Some(start) = start_of(row_of_slot[slot], layout.width, rows.len()) else { continue };
            let d_token = &d_sums[slot / layout.choices * layout.width..][..layout.width];
            *d_gate = dot(d_token, &rows[start..]);
            d_rows[start..].iter_mut().zip(d_token).for_each(|(to, from)| *to = gates[slot] * *from);
        }
    }

    fn linear(&mut self, segment: Segment, [x, weight, bias]: [&Buffer; 3], y: &mut Buffer) {
        let ([_, count], inputs, y) = (segment.span::<T>(), weight.len() / bias.len(), segment.room_in(y));
        let weight = Factor::row_major(T::of(weight), inputs).transposed();
        self.multiply([segment.rows_of(x), weight], [count, inputs, bias.len()], y);
        // A transformer's experts have no bias, and are given zeros.
        if T::of(bias).iter().any(|value| !value.equal(T::zero())) {
            add_to_rows(y, T::of(bias));
        }
    }

    fn linear_gradients(
        &mut self,
        segment: Segment,
        [x, dy]: [&Buffer; 2],
        [d_weight, d_bias]: &mut [Buffer; 2],
    ) {
        let ([_, count], dy) = (segment.span::<T>(), segment.rows_of(dy));
        let sides = [d_bias.len(), count, d_weight.len() / d_bias.len()];
        self.multiply([dy.transposed(), segment.rows_of(x)], sides, T::of_mut(d_weight));
        sum_columns(dy.values, T::of_mut(d_bias));
    }

    fn linear_backward(&mut self, segment: Segment, [dy, weight]: [&Buffer; 2], dx: &mut Buffer) {
        let ([_, count], inputs) = (segment.span::<T>(), dx.len() / segment.layout.rows);
        let factors = [segment.rows_of(dy), Factor::row_major(T::of(weight), inputs)];
        self.multiply(factors, [count, weight.len() / inputs, inputs], segment.room_in(dx));
    }
}
