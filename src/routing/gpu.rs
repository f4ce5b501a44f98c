//! Routing on the GPU.

use super::Layout;
use super::request::Counts;
use crate::device::Gpu;
use crate::device::gpu::{GpuBuffer, Groups, WORKGROUP};
use crate::error::Result;
use crate::limits;

/// The sort takes one digit at a time, so that no table is sized by an expert's id.
const DIGIT_BITS: u32 = 8;

/// Where each digit that some id uses starts.
fn digit_shifts(largest_id: u32) -> impl Iterator<Item = u32> {
    (0..(largest_id.max(1).ilog2() + 1).div_ceil(DIGIT_BITS)).map(|digit| digit * DIGIT_BITS)
}

/// The results of a routing, and its working space, all of 32-bit integers.
pub(super) struct Tables {
    orders: [GpuBuffer; 2],
    digits: GpuBuffer,
    token_of_row: GpuBuffer,
    pub row_of_slot: GpuBuffer,
    pub counts: GpuBuffer,
}

fn counted(layout: &Layout) -> usize {
    layout.counts.map_or(0, |_| layout.experts)
}

impl Tables {
    pub fn new(gpu: &Gpu, layout: &Layout) -> Self {
        let slots = layout.slots();
        Self {
            orders: [gpu.buffer(slots), gpu.buffer(slots)],
            digits: gpu.buffer(slots.next_multiple_of(WORKGROUP)),
            token_of_row: gpu.buffer(layout.rows),
            row_of_slot: gpu.buffer(slots),
            counts: gpu.buffer(counted(layout)),
        }
    }

    /// Gives the slots by expert, and in their own order within one.
    fn sort(&self, gpu: &Gpu, layout: &Layout, ids: &GpuBuffer) -> &GpuBuffer {
        let (slots, blocks) = (layout.slots(), layout.slots().div_ceil(WORKGROUP));
        let pipeline = gpu.pipeline(include_str!("sort.wgsl"), 2, 2);
        let [mut order, mut sorted] = self.orders.each_ref();
        for shift in digit_shifts(layout.largest_id) {
            for (stage, (count, terms)) in
                (0..).zip([(blocks, WORKGROUP), (1, 3 * blocks), (blocks, WORKGROUP)])
            {
                let groups = Groups { count, size: WORKGROUP, terms };
                let arguments = [stage, slots as u32, blocks as u32, shift];
                gpu.dispatch_groups(&pipeline, &arguments, &[ids, order, &self.digits, sorted], groups);
            }
            std::mem::swap(&mut order, &mut sorted);
        }
        order
    }

    pub fn route(&self, gpu: &Gpu, layout: &Layout, ids: &GpuBuffer, x: &GpuBuffer, rows: &GpuBuffer) {
        let (slots, values, counted) = (layout.slots(), layout.rows * layout.width, counted(layout));
        let order = self.sort(gpu, layout, ids);
        let running = usize::from(layout.counts == Some(Counts::RunningSum));
        gpu.dispatch(
            &gpu.pipeline(include_str!("layout.wgsl"), 2, 3),
            &[slots, layout.choices, layout.rows, layout.capacity, counted, running]
                .map(|value| value as u32),
            &[ids, order, &self.row_of_slot, &self.token_of_row, &self.counts],
            slots.max(counted).max(layout.rows).div_ceil(WORKGROUP),
        );
        gpu.dispatch(
            &gpu.pipeline(include_str!("gather.wgsl"), 2, 1),
            &[values as u32, layout.width as u32],
            &[x, &self.token_of_row, rows],
            values.div_ceil(WORKGROUP),
        );
    }
}

/// Gives the rows, each slot's row, and the counts.
pub(super) async fn route(
    gpu: &Gpu,
    layout: &Layout,
    ids: &[i32],
    x: &[f32],
) -> Result<(Vec<f32>, Vec<i32>, Vec<i32>)> {
    let values = layout.rows * layout.width;
    limits::TENSOR_VALUES.check(values.max(x.len()) as f64, "x")?;
    let (tables, rows) = (Tables::new(gpu, layout), gpu.buffer(values));
    tables.route(gpu, layout, &gpu.buffer_of(ids), &gpu.buffer_of(x), &rows);
    let (rows, row_of_slot, counts) = (
        rows.read(values),
        tables.row_of_slot.read(layout.slots()),
        tables.counts.read(counted(layout).max(1)),
    );
    gpu.settled().await;
    Ok((rows.take()?, row_of_slot.take()?, counts.take()?))
}
