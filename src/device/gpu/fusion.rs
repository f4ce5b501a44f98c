//! Joining neighbouring dispatches. In a small model a dispatch costs more than its arithmetic, so the latest
//! one is kept pending in case the next can join it:
//!
//! - A product takes its bias, and then the elementwise kernel that reads it, as an epilogue.
//! - An elementwise kernel, or a check for divergence, covers tensors that are [packed](Gpu::pack) end to end.

use super::binding::Binding;
use super::matmul::Product;
use super::{Gpu, GpuBuffer, Groups, Pipeline, Shader, WORKGROUP};
use crate::device::{Buffer, Counter};

/// The arguments of `watch.wgsl`: four words, and then where each tensor ends.
const MOST_WATCH_ARGUMENTS: usize = 60;

pub(super) struct Dispatch {
    pipeline: Pipeline,
    arguments: Vec<u32>,
    bindings: Vec<Binding>,
    groups: Groups,
}

pub(super) enum Pending {
    Elementwise(Dispatch),
    Watch(Dispatch),
    Product(Product),
}

/// One run of an elementwise kernel.
pub struct Elementwise<'a> {
    /// The kernel as a shader of its own, in which an invocation takes a `vec4` of every operand.
    pub source: &'a str,
    /// Its statements for the one position `at` of arrays named `tensor0` and so on. They read the
    /// coefficients from the dispatch's arguments, starting at the given word.
    pub statements: &'a dyn Fn(usize) -> String,
    pub coefficients: Vec<u32>,
    pub operands: &'a [&'a GpuBuffer],
    pub len: usize,
    /// Whether any operand is a single value that every position reads.
    pub broadcasts: bool,
}

fn plain_groups(invocations: usize) -> Groups {
    Groups { count: invocations.div_ceil(WORKGROUP), size: WORKGROUP, terms: 0 }
}

impl Dispatch {
    /// An elementwise kernel over its own tensors and those of `next`.
    fn with_operands_of(&self, next: &Self) -> Option<Self> {
        let Self { pipeline, arguments, bindings, .. } = self;
        // Two operands in one allocation could come to overlap.
        let is_apart = |at: usize| bindings[..at].iter().all(|other| other.raw != bindings[at].raw);
        if pipeline.compiled != next.pipeline.compiled
            || *arguments != next.arguments
            || !(0..bindings.len()).all(is_apart)
        {
            return None;
        }
        let joined = bindings.iter().zip(&next.bindings).map(|(own, next)| own.joined_with(next));
        let bindings: Vec<_> = joined.collect::<Option<_>>()?;
        let groups = plain_groups(bindings[0].bytes as usize / 16);
        Some(Self { pipeline: pipeline.clone(), arguments: arguments.clone(), bindings, groups })
    }

    /// A check of its own tensors and that of `next`.
    fn also_watching(&self, next: &Self) -> Option<Self> {
        if self.arguments[1..3] != next.arguments[1..3]
            || self.bindings[1] != next.bindings[1]
            || self.arguments.len() == MOST_WATCH_ARGUMENTS
        {
            return None;
        }
        let values = self.bindings[0].joined_with(&next.bindings[0])?;
        let end = ((next.bindings[0].offset - values.offset) / 4) as u32 + next.arguments[0];
        let mut arguments = [&self.arguments[..], &[end]].concat();
        (arguments[0], arguments[3]) = (end, arguments[3] + 1);
        let (bindings, groups) = (vec![values, next.bindings[1].clone()], plain_groups(end as usize));
        Some(Self { pipeline: self.pipeline.clone(), arguments, bindings, groups })
    }
}

impl Gpu {
    /// Only work that takes one dispatch is kept pending, so that it can be counted at once.
    pub(super) fn may_join(&self, groups: Groups) -> bool {
        self.settings().fused && self.pieces(groups) == 1
    }

    pub(super) fn keep_pending(&self, dispatch: Pending) {
        self.record_pending();
        Counter::Dispatches.add(1);
        self.pending.set(Some(dispatch));
    }

    /// Call before any other command, to keep them all in order.
    pub(super) fn record_pending(&self) {
        match self.pending.take() {
            Some(Pending::Elementwise(dispatch) | Pending::Watch(dispatch)) => self.record_pieces(
                &dispatch.pipeline,
                &dispatch.arguments,
                &dispatch.bindings,
                dispatch.groups,
            ),
            Some(Pending::Product(product)) => product.record(self, None),
            None => {}
        }
    }

    /// Joins `next` to the pending dispatch if `join` can, and otherwise leaves it pending itself.
    fn extend(
        &self,
        next: Dispatch,
        kind: fn(Dispatch) -> Pending,
        join: fn(&Pending, &Dispatch) -> Option<Dispatch>,
    ) {
        if !self.may_join(next.groups) {
            return self.dispatch_raw(&next.pipeline, &next.arguments, &next.bindings, next.groups);
        }
        let pending = self.pending.take();
        match pending.as_ref().and_then(|pending| join(pending, &next)) {
            Some(joined) if self.may_join(joined.groups) => self.pending.set(Some(kind(joined))),
            _ => {
                self.pending.set(pending);
                self.keep_pending(kind(next));
            }
        }
    }

    pub fn map(&self, kernel: Elementwise) {
        match self.pending.take() {
            Some(Pending::Product(product)) if product.can_end_with(&kernel) => {
                return product.record(self, Some(&kernel));
            }
            other => self.pending.set(other),
        }
        let pipeline = self.pipeline(kernel.source, 0, kernel.operands.len());
        let bindings: Vec<_> = kernel.operands.iter().map(|operand| operand.binding.clone()).collect();
        let (arguments, groups) = (kernel.coefficients, plain_groups(kernel.len.div_ceil(4)));
        if kernel.broadcasts {
            return self.dispatch_raw(&pipeline, &arguments, &bindings, groups);
        }
        self.extend(
            Dispatch { pipeline, arguments, bindings, groups },
            Pending::Elementwise,
            |pending, next| {
                if let Pending::Elementwise(pending) = pending {
                    pending.with_operands_of(next)
                } else {
                    None
                }
            },
        );
    }

    /// Has the pending product add `bias` to each of its rows. False if `values` are not its result.
    pub fn add_bias_to_product(&self, values: &Buffer, bias: &Buffer) -> bool {
        let mut pending = self.pending.take();
        let is_taken = match &mut pending {
            Some(Pending::Product(product)) => product.take_bias(values, bias),
            _ => false,
        };
        self.pending.set(pending);
        is_taken
    }

    /// Sets `flags[at]` to 1 if any value is NaN, or at least `too_large` in size.
    pub fn flag_out_of_range(&self, values: &Buffer, too_large: f32, flags: &Buffer, at: usize) {
        let name = include_str!("watch.wgsl");
        let pipeline =
            self.shaped_pipeline(Shader { name, source: &|| name.to_owned(), reads: 1, writes: 1 }, 0, &[]);
        let arguments = vec![values.len as u32, at as u32, too_large.to_bits(), 1, values.len as u32];
        let bindings = [values, flags].map(|buffer| buffer.on_gpu().binding.clone()).into();
        let groups = plain_groups(values.len);
        self.extend(Dispatch { pipeline, arguments, bindings, groups }, Pending::Watch, |pending, next| {
            if let Pending::Watch(pending) = pending { pending.also_watching(next) } else { None }
        });
    }
}
