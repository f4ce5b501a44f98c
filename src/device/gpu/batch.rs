//! The commands waiting to be submitted. Neighbouring dispatches share a compute pass.
//!
//! A driver's watchdog resets a GPU that spends about two seconds on one submit. So every dispatch
//! states its cost, a costly one is cut into pieces, and a batch goes once it holds enough.

use super::binding::Binding;
use super::{Gpu, GpuBuffer, Pipeline, WORKGROUP};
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
    /// Each dispatch's arguments, and any values that are written between dispatches.
    arguments: Vec<u8>,
    operations: u64,
    /// By the buffers bound, and how many are only read.
    bind_groups: BTreeMap<(Vec<Binding>, usize), wgpu::BindGroup>,
}

impl Groups {
    fn operations_in_each(self) -> u64 {
        self.size as u64 * (PLAIN_OPERATIONS + self.terms as u64)
    }
}

impl Gpu {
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
        let bindings: Vec<_> = buffers.iter().map(|buffer| buffer.binding.clone()).collect();
        self.dispatch_raw(pipeline, arguments, &bindings, groups);
    }

    /// How many dispatches these workgroups are cut into.
    pub(super) fn pieces(&self, groups: Groups) -> usize {
        let most = self.most_operations.get() / groups.operations_in_each();
        groups.count.div_ceil((most as usize).clamp(1, MOST_GROUPS))
    }

    /// The shader must find its place with `invocation` or `workgroup_index`, which count from the first piece.
    pub(super) fn dispatch_raw(
        &self,
        pipeline: &Pipeline,
        arguments: &[u32],
        buffers: &[Binding],
        groups: Groups,
    ) {
        self.record_pending();
        Counter::Dispatches.add(self.pieces(groups));
        self.record_pieces(pipeline, arguments, buffers, groups);
    }

    pub(super) fn record_pieces(
        &self,
        pipeline: &Pipeline,
        arguments: &[u32],
        buffers: &[Binding],
        groups: Groups,
    ) {
        let (Groups { count, size, .. }, each) = (groups, groups.operations_in_each());
        let most = self.most_operations.get();
        let length = count.div_ceil(self.pieces(groups).max(1)).max(1);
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
        buffers: &[Binding],
        groups: usize,
    ) {
        assert!(4 * arguments.len() <= PIECE_AT, "too many arguments for one dispatch");
        let Batch { pass, encoder, arguments: queued, bind_groups, .. } = &mut *self.batch.borrow_mut();
        let offset = queued.len();
        queued.extend_from_slice(bytemuck::cast_slice(arguments));
        queued.resize(offset + PIECE_AT, 0);
        queued.extend_from_slice(bytemuck::cast_slice(piece));
        if bind_groups.len() == BIND_GROUPS_KEPT {
            bind_groups.clear();
        }
        let key = (buffers.to_vec(), pipeline.reads);
        let bindings = bind_groups.entry(key).or_insert_with(|| self.bind(pipeline, buffers));
        let pass = pass.get_or_insert_with(|| {
            self.encoder_in(encoder).begin_compute_pass(&Default::default()).forget_lifetime()
        });
        pass.set_pipeline(&pipeline.compiled);
        pass.set_bind_group(0, &*bindings, &[offset as u32; 2]);
        pass.dispatch_workgroups(groups as u32, 1, 1);
    }

    fn bind(&self, pipeline: &Pipeline, buffers: &[Binding]) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(ARGUMENT_BYTES as u64);
        let uniform =
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.arguments, offset: 0, size });
        let resources = std::iter::once(uniform.clone()).chain(buffers.iter().map(Binding::resource));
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
        self.record_pending();
        let batch = &mut *self.batch.borrow_mut();
        batch.pass = None;
        commands(self.encoder_in(&mut batch.encoder));
    }

    /// A write to the queue overtakes the commands that are still in the batch. So a small one travels with the
    /// arguments and is copied into place in its turn, and a large one has the batch submitted first.
    pub(super) fn write(&self, to: &Binding, bytes: &[u8]) {
        self.record_pending();
        let mut batch = self.batch.borrow_mut();
        let from = batch.arguments.len();
        if batch.encoder.is_none() || from + bytes.len() > BATCH_BYTES {
            drop(batch);
            self.flush();
            return self.queue.write_buffer(&to.raw, to.offset, bytes);
        }
        batch.arguments.extend_from_slice(bytes);
        batch.arguments.resize((from + bytes.len()).next_multiple_of(ARGUMENT_BYTES), 0);
        drop(batch);
        self.encode(|encoder| {
            encoder.copy_buffer_to_buffer(
                &self.arguments,
                from as u64,
                &to.raw,
                to.offset,
                bytes.len() as u64,
            )
        });
    }

    pub(super) fn flush(&self) {
        self.record_pending();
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
