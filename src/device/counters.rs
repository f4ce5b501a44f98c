//! Running totals of what the devices on this thread have done.

use serde::Serialize;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub enum Counter {
    /// Dispatches on the GPU, and kernel calls on the CPU.
    Dispatches,
    BytesUploaded,
    BytesRead,
    Buffers,
    Pipelines,
    Submits,
}

thread_local!(static TOTALS: [Cell<u64>; 6] = const { [const { Cell::new(0) }; 6] });

impl Counter {
    #[inline(always)]
    pub fn add(self, amount: usize) {
        if cfg!(feature = "full") {
            TOTALS.with(|totals| totals[self as usize].update(|total| total + amount as u64));
        }
    }

    /// Does `work`, and adds to `total` what this counter counted meanwhile.
    #[inline(always)]
    pub fn count<T>(self, total: &mut u64, work: impl FnOnce() -> T) -> T {
        let read = || TOTALS.with(|totals| totals[self as usize].get());
        let (before, result) = (read(), work());
        *total += read() - before;
        result
    }
}

/// To count some work, subtract the totals before it from those after.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Counts {
    pub dispatches: f64,
    pub bytes_uploaded: f64,
    pub bytes_read: f64,
    pub buffers: f64,
    pub pipelines: f64,
    pub submits: f64,
}

impl Counts {
    pub fn now() -> Self {
        let [dispatches, bytes_uploaded, bytes_read, buffers, pipelines, submits] =
            TOTALS.with(|totals| totals.each_ref().map(|total| total.get() as f64));
        Self { dispatches, bytes_uploaded, bytes_read, buffers, pipelines, submits }
    }
}
