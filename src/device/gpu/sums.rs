//! Long sums. A sum that is cut into parts keeps more of the GPU busy, and no invocation runs for long.
//! The cuts follow from the shapes alone, so the order of the terms is fixed.

use super::binding::Binding;
use super::{Gpu, GpuBuffer, Groups, Pipeline, WORKGROUP};
use crate::lane::Reduction;

/// Room for every part of every sum in one operation.
pub(super) const PARTIAL_SUMS: usize = 1 << 20;
const MOST_PARTS: usize = 512;
/// The rows that one invocation of `reduce.wgsl` should add.
const TERMS_IN_LANE: usize = 16;

/// How some sums are cut: part `i` takes the terms from `i · length` on.
#[derive(Clone, Copy)]
pub struct Parts {
    pub count: usize,
    pub length: usize,
    sums: usize,
}

impl Parts {
    /// Cuts each of `sums` sums of `terms` terms into at most `wanted` parts, at multiples of `unit`.
    pub fn new(sums: usize, terms: usize, unit: usize, wanted: usize) -> Self {
        let most = wanted.min(MOST_PARTS).min(PARTIAL_SUMS / sums.max(1)).max(1);
        let length = terms.max(1).div_ceil(most).next_multiple_of(unit);
        Self { count: terms.max(1).div_ceil(length), length, sums }
    }
}

/// The invocations that share a column: enough for its rows, but leaving neighbours to read neighbours.
fn lanes_for(rows: usize, columns: usize) -> usize {
    rows.div_ceil(4).next_power_of_two().min((WORKGROUP / columns.next_power_of_two()).max(16))
}

impl Gpu {
    /// Over the middle one of three `sides`. Each value is first multiplied by its entry in any `factors`.
    /// A sum may be added `onto` what is there.
    pub fn reduce_axis(
        &self,
        reduction: Reduction,
        (values, factors): (&GpuBuffer, Option<&GpuBuffer>),
        [outer, terms, inner]: [usize; 3],
        onto: bool,
        results: &GpuBuffer,
    ) {
        let lanes = lanes_for(terms, outer * inner);
        let parts = Parts::new(outer * inner, terms, lanes, terms / (lanes * TERMS_IN_LANE));
        let operands = (&values.binding, factors.map(|factors| &factors.binding));
        self.in_parts(reduction, parts, onto, results, |to, onto| {
            self.reduce_parts(reduction, operands, [terms, inner], parts, onto, to)
        });
    }

    /// Sums over the rows of `values`, each entry first multiplied by that of `factors`.
    pub fn sum_columns(
        &self,
        terms: (&GpuBuffer, Option<&GpuBuffer>),
        [rows, columns]: [usize; 2],
        onto: bool,
        sums: &GpuBuffer,
    ) {
        self.reduce_axis(Reduction::Sum, terms, [1, rows, columns], onto, sums);
    }

    /// For a shader that writes every sum's first part, then every sum's second, and so on, to its last
    /// buffer. `groups` covers all the parts.
    pub fn dispatch_in_parts(
        &self,
        pipeline: &Pipeline,
        arguments: &[u32],
        [a, b, sums]: [&GpuBuffer; 3],
        groups: Groups,
        parts: Parts,
    ) {
        self.in_parts(Reduction::Sum, parts, false, sums, |to, _| {
            self.dispatch_raw(pipeline, arguments, &[&a.binding, &b.binding, to].map(Binding::clone), groups)
        });
    }

    /// `write` is given where the parts go, and whether to add them to what is there.
    fn in_parts(
        &self,
        reduction: Reduction,
        parts: Parts,
        onto: bool,
        sums: &GpuBuffer,
        write: impl FnOnce(&Binding, bool),
    ) {
        if parts.count == 1 {
            return write(&sums.binding, onto);
        }
        write(&self.partial_sums, false);
        let whole = Parts { count: 1, length: parts.count, ..parts };
        self.reduce_parts(
            reduction,
            (&self.partial_sums, None),
            [parts.count, parts.sums],
            whole,
            onto,
            &sums.binding,
        );
    }

    fn reduce_parts(
        &self,
        reduction: Reduction,
        (values, factors): (&Binding, Option<&Binding>),
        [rows, inner]: [usize; 2],
        Parts { count, length, sums: columns }: Parts,
        onto: bool,
        to: &Binding,
    ) {
        let lanes = lanes_for(rows, columns);
        let arguments =
            [reduction as usize, rows, inner, columns, lanes, length, factors.is_some().into(), onto.into()]
                .map(|it| it as u32);
        let groups = Groups {
            count: count * columns.div_ceil(WORKGROUP / lanes),
            size: WORKGROUP,
            terms: 2 * length / lanes,
        };
        let pipeline = self.pipeline(include_str!("reduce.wgsl"), 2, 1);
        self.dispatch_raw(
            &pipeline,
            &arguments,
            &[values, factors.unwrap_or(values), to].map(Binding::clone),
            groups,
        );
    }
}
