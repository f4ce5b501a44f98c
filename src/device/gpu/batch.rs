//! The commands waiting to be submitted. Neighbouring dispatches share a compute pass.
//!
//! A driver's watchdog resets a GPU that spends about two seconds on one submit. So every dispatch
//! states its cost, a costly one is cut into pieces, and a batch goes once it holds enough.

use super::context::Context;
use super::{GpuBuffer, Pipeline, WORKGROUP};
use crate::device::Counter;
use std::collections::BTreeMap;

/// Bytes of arguments for one dispatch: the default alignment of uniform offsets.
const ARGUMENT_BYTES: usize = 256;
const DISPATCHES_PER_SUBMIT: usize = 1024;
pub(super) const BATCH_BYTES: usize = ARGUMENT_BYTES * DISPATCHES_PER_SUBMIT;
/// The end of a dispatch's arguments holds the `Piece` of `shared.wgsl`, which has a binding of its own.
const PIECE_AT: usize = ARGUMENT_BYTES - 16;
pub(super) const PIECE_BINDING: u32 = 15;
/// The default limit on one axis of a dispatch.
const MOST_GROUPS: usize = 65_535;
/// Operations in one submit, on hardware and on a software adapter. Each is about one read from
/// memory, or four multiply-adds on values already read.
pub(super) const MOST_OPERATIONS: [u64; 2] = [1 << 30, 1 << 25];
/// What an invocation costs apart from its loops.
const PLAIN_OPERATIONS: u64 = 32;
/// Enough for every dispatch of a step in each of many runs. Past it, all are made afresh.
const BIND_GROUPS_KEPT: usize = 4096;

/// The workgroups of a dispatch.
#[derive(Clone, Copy)]
pub struct Groups {
    pub count: usize,
    /// Invocations in each.
    pub size: usize,
    /// Operations in the loops of one invocation.
    pub terms: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Before the encoder, since it must end first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    arguments: Vec<u8>,
    operations: u64,
    /// By the buffers bound, and how many are only read.
    bind_groups: BTreeMap<(Vec<wgpu::Buffer>, usize), wgpu::BindGroup>,
}

impl Context {
    /// Enqueues `count` workgroups of the default size, of a shader that has no long loop.
    pub fn dispatch(&self, pipeline: &Pipeline, arguments: &[u32], buffers: &[&GpuBuffer], count: usize) {
        self.dispatch_groups(pipeline, arguments, buffers, Groups { count, size: WORKGROUP, terms: 0 });
    }

    pub fn dispatch_groups(
        &self,
        pipeline: &Pipeline,
        arguments: &[u32],
        buffers: &[&GpuBuffer],
        groups: Groups,
    ) {
        let raw: Vec<_> = buffers.iter().map(|buffer| &buffer.raw).collect();
        self.dispatch_raw(pipeline, arguments, &raw, groups);
    }

    /// The shader must find its place with `invocation` or `workgroup_index`, which count from the first piece.
    pub(super) fn dispatch_raw(
        &self,
        pipeline: &Pipeline,
        arguments: &[u32],
        buffers: &[&wgpu::Buffer],
        Groups { count, size, terms }: Groups,
    ) {
        let most = self.most_operations.get();
        let each = size as u64 * (PLAIN_OPERATIONS + terms as u64);
        let pieces = count.div_ceil(((most / each) as usize).clamp(1, MOST_GROUPS));
        let length = count.div_ceil(pieces.max(1)).max(1);
        for first in (0..count).step_by(length) {
            let groups = length.min(count - first);
            let operations = groups as u64 * each;
            let is_full =
                |batch: &Batch| batch.arguments.len() == BATCH_BYTES || batch.operations + operations > most;
            if is_full(&self.batch.borrow()) {
                self.flush();
            }
            self.batch.borrow_mut().operations += operations;
            let piece = [first as u32, (first * size) as u32, f32::INFINITY.to_bits(), 0];
            self.record(pipeline, [arguments, &piece], buffers, groups);
        }
    }

    fn record(
        &self,
        pipeline: &Pipeline,
        [arguments, piece]: [&[u32]; 2],
        buffers: &[&wgpu::Buffer],
        groups: usize,
    ) {
        assert!(4 * arguments.len() <= PIECE_AT, "too many arguments for one dispatch");
        Counter::Dispatches.add(1);
        let Batch { pass, encoder, arguments: queued, bind_groups, .. } = &mut *self.batch.borrow_mut();
        let offset = queued.len();
        queued.extend_from_slice(bytemuck::cast_slice(arguments));
        queued.resize(offset + PIECE_AT, 0);
        queued.extend_from_slice(bytemuck::cast_slice(piece));
        if bind_groups.len() == BIND_GROUPS_KEPT {
            bind_groups.clear();
        }
        let key = (buffers.iter().copied().cloned().collect(), pipeline.reads);
        let bindings = bind_groups.entry(key).or_insert_with(|| self.bind(pipeline, buffers));
        let pass = pass.get_or_insert_with(|| {
            self.encoder_in(encoder).begin_compute_pass(&Default::default()).forget_lifetime()
        });
        pass.set_pipeline(&pipeline.compiled);
        pass.set_bind_group(0, &*bindings, &[offset as u32; 2]);
        pass.dispatch_workgroups(groups as u32, 1, 1);
    }

    fn bind(&self, pipeline: &Pipeline, buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(ARGUMENT_BYTES as u64);
        let uniform =
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.arguments, offset: 0, size });
        let resources =
            std::iter::once(uniform.clone()).chain(buffers.iter().map(|buffer| buffer.as_entire_binding()));
        let entries: Vec<_> = (0..)
            .zip(resources)
            .chain([(PIECE_BINDING, uniform)])
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &entries,
        })
    }

    fn encoder_in<'a>(&self, place: &'a mut Option<wgpu::CommandEncoder>) -> &'a mut wgpu::CommandEncoder {
        place.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }

    pub(super) fn encode(&self, commands: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let batch = &mut *self.batch.borrow_mut();
        batch.pass = None;
        commands(self.encoder_in(&mut batch.encoder));
    }

    pub(super) fn flush(&self) {
        let batch = &mut *self.batch.borrow_mut();
        batch.pass = None;
        batch.operations = 0;
        let Some(encoder) = batch.encoder.take() else { return };
        if !batch.arguments.is_empty() {
            self.queue.write_buffer(&self.arguments, 0, &batch.arguments);
            batch.arguments.clear();
        }
        Counter::Submits.add(1);
        self.queue.submit([encoder.finish()]);
    }
}
