//! A mixture's kernels on the CPU.

use super::{Dispatcher, Gating, Kernels, Penalties, SUMMARY, Segment};
use crate::device::layers::{Element, Layers};
use crate::device::{Buffer, Counter, Device, Matrix, Placement};
use crate::routing::gating::gate_token;
use crate::routing::{Layout, Mode, Tables};
use std::marker::PhantomData;

pub struct CpuKernels<T> {
    device: Box<dyn Device>,
    layers: Box<dyn Layers>,
    /// One expert's inputs and outputs, cut to its rows so that the device's own operations serve.
    inputs: Buffer,
    outputs: Buffer,
    element: PhantomData<T>,
}

impl<T> CpuKernels<T> {
    pub fn new(placement: &Placement) -> Self {
        let mut device = placement.device();
        let (inputs, outputs) = (device.alloc(0), device.alloc(0));
        Self { device, layers: placement.layers(), inputs, outputs, element: PhantomData }
    }
}

fn whole<T: Element>(value: T) -> usize {
    value.into() as usize
}

/// Where a slot's row starts among `len` values, unless the slot was dropped.
fn start_of<T: Element>(row: T, width: usize, len: usize) -> Option<usize> {
    (row.into() >= 0.0 && whole(row) < len / width).then(|| whole(row) * width)
}

fn dot<T: Element>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::zero(), |sum, (a, b)| sum + *a * *b)
}

impl Segment<'_> {
    /// Its first row, and how many of its rows hold tokens.
    fn span<T: Element>(self) -> [usize; 2] {
        T::of(self.table).as_chunks().0[self.expert].map(whole)
    }

    /// Copies its tokens' rows out of `all`.
    fn cut<'a, T: Element>(self, all: &Buffer, part: &'a mut Buffer) -> Matrix<'a> {
        let ([first, count], width) = (self.span::<T>(), all.len() / self.layout.rows);
        part.resize(count * width);
        T::of_mut(part).copy_from_slice(&T::of(all)[first * width..][..count * width]);
        Matrix::new(part, count, width)
    }

    /// Has `compute` fill `part` for its tokens, if it has any, and copies that to its rows of `all`.
    fn fill<T: Element>(self, all: &mut Buffer, part: &mut Buffer, compute: impl FnOnce(&mut Buffer)) {
        let ([first, count], width) = (self.span::<T>(), all.len() / self.layout.rows);
        let rows = &mut T::of_mut(all)[first * width..][..count.max(self.layout.capacity) * width];
        let (tokens, padding) = rows.split_at_mut(count * width);
        if count > 0 {
            part.resize(tokens.len());
            compute(part);
            tokens.copy_from_slice(T::of(part));
        }
        padding.fill(T::zero());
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
        let weight = Matrix::new(weight, bias.len(), weight.len() / bias.len());
        segment.fill::<T>(y, &mut self.outputs, |y| {
            self.device.matmul(segment.cut::<T>(x, &mut self.inputs), weight.transposed(), y);
            self.layers.add_bias(y, bias);
        });
    }

    fn linear_gradients(
        &mut self,
        segment: Segment,
        [x, dy]: [&Buffer; 2],
        [d_weight, d_bias]: &mut [Buffer; 2],
    ) {
        if let [_, 0] = segment.span::<T>() {
            return [d_weight, d_bias].into_iter().for_each(|gradient| T::of_mut(gradient).fill(T::zero()));
        }
        let x = segment.cut::<T>(x, &mut self.inputs);
        self.device.matmul(segment.cut::<T>(dy, &mut self.outputs).transposed(), x, d_weight);
        self.layers.column_sums(&self.outputs, None, d_bias);
    }

    fn linear_backward(&mut self, segment: Segment, [dy, weight]: [&Buffer; 2], dx: &mut Buffer) {
        let weight = Matrix::new(weight, dy.len() / segment.layout.rows, dx.len() / segment.layout.rows);
        segment.fill::<T>(dx, &mut self.inputs, |dx| {
            self.device.matmul(segment.cut::<T>(dy, &mut self.outputs), weight, dx)
        });
    }
}
