//! How evenly a batch loads the experts.

use super::{Layout, Request};

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Load {
    /// The busiest expert's slots over the mean, before dropping.
    pub max_load: f64,
    /// The share of slots that got no row.
    pub dropped: f64,
    /// The share of the experts' rows that hold no token.
    pub padding: f64,
}

impl Layout {
    /// From how many slots name each expert. Those that none names may be left out.
    pub fn load(&self, counts: &[f64]) -> Load {
        let (slots, rows, kept) = (self.slots() as f64, self.rows as f64, self.kept(counts));
        Load {
            max_load: counts.iter().copied().fold(0.0, f64::max) / (slots / self.experts as f64),
            dropped: (slots - kept) / slots,
            padding: (rows - kept) / rows,
        }
    }
}

impl Request {
    /// Counts by sorting, since ids may be too large for a table.
    pub fn load(&self) -> Load {
        let mut ids = self.ids.clone();
        ids.sort_unstable();
        let counts: Vec<f64> = ids.chunk_by(i32::eq).map(|same| same.len() as f64).collect();
        self.layout().load(&counts)
    }
}
