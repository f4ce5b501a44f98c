//! Routing tokens to experts. At its heart is `moe_init_routing_v2`: a stable sort of
//! (token, choice) slots by expert, and the rows that it implies.

mod combine;
mod cpu;
pub mod gating;
mod gpu;
pub mod kernels;
mod load;
mod operand;
mod request;
mod rotary;
mod router;
mod stack;

pub use combine::Combine;
pub use cpu::Tables;
pub use load::Load;
pub use request::{Mode, Request};
pub use rotary::{Rotary, Rotation};

use crate::device::Placement;
use crate::error::Result;
use crate::input::{Numbers, Tensor};
use request::Counts;

/// The rows that each expert has in Drop/Pad mode.
pub fn capacity_for(factor: f64, tokens: usize, choices: usize, experts: usize) -> usize {
    rounded_up(factor * (tokens * choices) as f64 / experts as f64, tokens)
}

/// From 1 to `most`. A product such as 1.1 · 50 comes out a hair above a whole number.
fn rounded_up(count: f64, most: usize) -> usize {
    ((count * (1.0 - 1e-12)).ceil() as usize).clamp(1, most)
}

/// Everything about a routing but its values.
#[derive(Clone, Copy)]
pub struct Layout {
    pub mode: Mode,
    pub tokens: usize,
    pub choices: usize,
    pub width: usize,
    pub experts: usize,
    /// Zero unless the mode is Drop/Pad.
    pub capacity: usize,
    pub rows: usize,
    largest_id: u32,
    counts: Option<Counts>,
}

impl Layout {
    /// For a layer, where `factor` scales an even share of the slots.
    pub fn with_factor(mode: Mode, factor: f64, [tokens, choices, width, experts]: [usize; 4]) -> Self {
        let capacity = if mode == Mode::DropPad { capacity_for(factor, tokens, choices, experts) } else { 0 };
        let rows = match mode {
            Mode::Dropless => tokens * choices,
            Mode::Active => rounded_up(factor * (tokens * choices) as f64, tokens * choices),
            Mode::DropPad => experts * capacity,
        };
        let (largest_id, counts) = (experts as u32 - 1, Some(Counts::Plain));
        Self { mode, tokens, choices, width, experts, capacity, rows, largest_id, counts }
    }

    pub fn slots(&self) -> usize {
        self.tokens * self.choices
    }

    /// How many slots get a row, given how many name each expert.
    pub fn kept(&self, counts: &[f64]) -> f64 {
        match self.mode {
            Mode::DropPad => counts.iter().map(|count| count.min(self.capacity as f64)).sum(),
            _ => self.rows as f64,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Routed {
    pub expanded_x: Tensor,
    /// For each slot `n·K + k`, the row that it goes to. −1 is dropped.
    pub expanded_row_idx: Tensor,
    pub expert_tokens: Option<Tensor>,
}

impl Request {
    pub fn layout(&self) -> Layout {
        let Self { mode, choices, width, experts, capacity, rows, largest_id, counts, .. } = *self;
        let tokens = self.ids.len() / choices;
        Layout { mode, tokens, choices, width, experts, capacity, rows, largest_id, counts }
    }

    pub async fn route(&self, placement: &Placement) -> Result<Routed> {
        let layout = self.layout();
        let (rows, row_of_slot, counts) = match placement.gpu() {
            Some(gpu) => gpu::route(gpu, &layout, &self.ids, &self.x).await?,
            None => {
                let (mut tables, mut rows) = (Tables::default(), vec![0.0; self.rows * self.width]);
                tables.route(&layout, &self.ids, &self.x, &mut rows);
                (rows, tables.row_of_slot, tables.counts)
            }
        };
        let shape = match self.mode {
            Mode::DropPad => vec![self.experts, self.capacity, self.width],
            _ => vec![self.rows, self.width],
        };
        Ok(Routed {
            expanded_x: Tensor { data: Numbers::F32(rows), shape, dtype: self.dtype },
            expanded_row_idx: Tensor::integers(row_of_slot),
            expert_tokens: self.counts.map(|_| Tensor::integers(counts)),
        })
    }
}
