//! How much the engine takes on. Each limit is checked before anything is allocated.

use crate::error::{Code, Result};
use std::cell::Cell;

#[derive(Clone, Copy)]
pub struct Limit {
    unit: &'static str,
    pub most: usize,
}

/// One f32 tensor fills WebGPU's default storage binding of 128 MiB.
pub const TENSOR_VALUES: Limit = Limit { unit: "values", most: 1 << 25 };
/// The rows that the CPU routes, which need no binding. No input is larger.
pub const ROUTED_VALUES: Limit = Limit { unit: "values", most: 1 << 27 };
pub const WORKSPACE_VALUES: Limit = Limit { unit: "workspace", ..TENSOR_VALUES };
pub const TENSORS: Limit = Limit { unit: "tensors", most: 4096 };
pub const INPUT_VALUES: Limit = Limit { unit: "plain_values", most: 1 << 23 };
pub const NESTING: Limit = Limit { unit: "levels", most: 64 };
pub const PARAMETERS: Limit = Limit { unit: "parameters", most: 1 << 24 };
pub const RUNS: Limit = Limit { unit: "runs", most: 32 };
pub const SEEDS: Limit = Limit { unit: "seeds", most: 100 };
pub const STEPS: Limit = Limit { unit: "steps", most: 10_000_000 };
pub const SWEEP_SIDE: Limit = Limit { unit: "cells", most: 1024 };
/// A run on a surface keeps its whole state for every step that it can return to.
pub const SURFACE_STATE: Limit = Limit { unit: "values", most: 256 };
pub const LIST_ENTRIES: Limit = Limit { unit: "entries", most: 256 };
pub const FORMULA_LENGTH: Limit = Limit { unit: "characters", most: 1000 };
pub const RULE_LENGTH: Limit = Limit { unit: "characters", most: 20_000 };
pub const RULE_NESTING: Limit = Limit { unit: "levels", most: 100 };
/// Of one function.
pub const RULE_NAMES: Limit = Limit { unit: "names", most: 256 };
pub const RULE_STATES: Limit = Limit { unit: "states", most: 16 };
/// Of a tuple or a range.
pub const RULE_ENTRIES: Limit = Limit { unit: "entries", most: 1000 };
/// The graph nodes of one step, with its loops and calls written out.
pub const RULE_OPERATIONS: Limit = Limit { unit: "operations", most: 4000 };
/// The expressions and statements that tracing one step evaluates, whether or not they record anything.
pub const RULE_EVALUATIONS: Limit = Limit { unit: "evaluations", most: 100_000 };
pub const RULE_AXES: Limit = Limit { unit: "axes", most: 8 };
/// Enough for 99 rounds of Muon on the largest square matrix.
pub const RULE_WORK: Limit = Limit { unit: "work", most: 2_000_000 };
pub const LABEL_LENGTH: Limit = Limit { unit: "characters", most: 200 };
pub const LESSON_TEXT: Limit = Limit { unit: "characters", most: 4000 };
pub const LESSON_ENTRIES: Limit = Limit { unit: "entries", most: 64 };
pub const ROUTING_SLOTS: Limit = Limit { unit: "slots", most: 1 << 22 };
pub const TRAINED_EXPERTS: Limit = Limit { unit: "experts", most: 256 };
pub const CHOICES: Limit = Limit { unit: "choices", most: 1024 };
pub const COMBINED_ROWS: Limit = Limit { unit: "rows", most: 1 << 24 };
/// As on the hardware that the operator comes from. The second bounds the batch too.
pub const ROTARY_WIDTH: Limit = Limit { unit: "features", most: 894 };
pub const ROTARY_HEADS: Limit = Limit { unit: "heads_or_batches", most: 999 };
pub const EXPERTS: Limit = Limit { unit: "experts", most: 1 << 20 };
pub const TABLE_BYTES: Limit = Limit { unit: "bytes", most: 1 << 27 };
/// Room for the largest model with six buffers of state.
pub const SAFETENSORS_BYTES: Limit = Limit { unit: "bytes", most: 1 << 29 };
pub const SAFETENSORS_HEADER: Limit = Limit { unit: "bytes", most: 1 << 24 };
pub const TABLE_ROWS: Limit = Limit { unit: "rows", most: 1_000_000 };
pub const TABLE_COLUMNS: Limit = Limit { unit: "columns", most: 4096 };
pub const TABLE_CELLS: Limit = Limit { unit: "cells", most: 8_000_000 };
pub const CLASSES: Limit = Limit { unit: "classes", most: 1000 };
pub const TEXT_LENGTH: Limit = Limit { unit: "characters", most: 4_000_000 };
/// Enough for a novel in Chinese.
pub const CHARACTER_KINDS: Limit = Limit { unit: "kinds", most: 6000 };
pub const TOKEN_IDS: Limit = Limit { unit: "tokens", most: 1 << 18 };
pub const CONTEXT: Limit = Limit { unit: "tokens", most: 2048 };
/// Of a prompt, and of what is written after it.
pub const SAMPLE_LENGTH: Limit = Limit { unit: "tokens", most: 20_000 };
pub const LAYERS: Limit = Limit { unit: "layers", most: 128 };
pub const FEATURES: Limit = Limit { unit: "features", most: 1 << 20 };
pub const SCRIPT_VALUES: Limit = Limit { unit: "values", most: 1 << 23 };
pub const SCRIPT_RATES: Limit = Limit { unit: "steps", most: 100_000 };
/// A small device has a lower budget.
const MEMORY: Limit = Limit { unit: "bytes", most: 3 << 29 };

impl Limit {
    /// Takes a float, since the sizes that users ask for may overflow any integer.
    pub fn check(self, wanted: f64, path: &str) -> Result<usize> {
        if wanted <= self.most as f64 {
            return Ok(wanted as usize);
        }
        Err(Code::OverLimit
            .at(path)
            .number("value", wanted)
            .count("limit", self.most)
            .text("unit", self.unit))
    }
}

thread_local! {
    static BUDGET: Cell<Limit> = const { Cell::new(MEMORY) };
    static RESERVED: Cell<usize> = const { Cell::new(0) };
    /// The part of the budget that this Worker may reserve, since a page's Workers have one budget between them.
    static OWN_SHARE: Cell<f64> = const { Cell::new(1.0) };
}

/// Lowers the memory budget to what the device can spare.
#[cfg(target_arch = "wasm32")]
pub fn fit_memory_budget(bytes: f64) {
    BUDGET.set(Limit { most: (bytes as usize).min(MEMORY.most), ..MEMORY });
}

#[cfg(all(target_arch = "wasm32", feature = "full"))]
pub fn keep_to_share(share: f64) {
    OWN_SHARE.set(share);
}

fn own_budget() -> Limit {
    Limit { most: (BUDGET.get().most as f64 * OWN_SHARE.get()) as usize, ..MEMORY }
}

pub fn memory_budget() -> f64 {
    own_budget().most as f64
}

/// The share of the budget of all Workers that `bytes` would take.
#[cfg(feature = "full")]
pub fn share_of_page(bytes: f64) -> f64 {
    bytes / BUDGET.get().most as f64
}

#[cfg(all(target_arch = "wasm32", feature = "full"))]
pub fn reserved_share() -> f64 {
    share_of_page(RESERVED.get() as f64)
}

/// Fails if `bytes` would not fit even with nothing else reserved.
pub fn check_memory(bytes: f64, path: &str) -> Result<()> {
    own_budget().check(bytes, path).map(drop)
}

pub fn memory_left() -> f64 {
    (memory_budget() - RESERVED.get() as f64).max(0.0)
}

/// A share of the memory that all optimizers and experiments draw on, given back on drop.
pub struct Reservation(usize);

impl Reservation {
    pub fn new(bytes: f64, path: &str) -> Result<Self> {
        RESERVED.set(own_budget().check(RESERVED.get() as f64 + bytes, path)?);
        Ok(Self(bytes as usize))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.set(RESERVED.get() - self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_comes_back_when_its_holder_is_dropped() {
        let first = Reservation::new(1e9, "").unwrap();
        assert!(Reservation::new(1e9, "").is_err());
        drop(first);
        assert!(Reservation::new(1e9, "").is_ok());
    }
}
