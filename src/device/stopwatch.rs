//! Timing kernels against each other.

use super::{CacheSettings, Gpu, Placement, Settings};
use crate::clock;
use crate::error::Result;

/// A round must outlast a browser's coarse clock, and on the GPU the wait for its answer.
const ROUND_MS: [f64; 2] = [3.0, 20.0];
const COARSEST_TICK_MS: f64 = 1.0;
const ROUNDS: usize = 3;
const MOST_REPEATS: usize = 1 << 14;

impl Placement {
    /// With an empty kernel cache of its own, so that a trial leaves the experiment's counts alone.
    pub fn for_trial(&self, change: impl FnOnce(&mut Settings)) -> Self {
        self.changed(|settings| {
            settings.kernel_cache = Default::default();
            settings.aclnn_cache =
                Some(CacheSettings { enable_global_cache: false, cache_queue_length: usize::MAX });
            change(settings);
        })
    }
}

/// The shortest time that is worth measuring: at least `milliseconds`, and well over the wait for a readback.
pub fn worth_timing(gpu: Option<&Gpu>, milliseconds: f64) -> f64 {
    milliseconds.max(gpu.map_or(0.0, |gpu| 4.0 * gpu.readback_ms()))
}

/// Milliseconds from starting `work` until the device has finished it.
pub async fn elapsed(gpu: Option<&Gpu>, work: impl FnOnce()) -> Result<f64> {
    let began = clock::now();
    work();
    if let Some(gpu) = gpu {
        gpu.drained().await?;
    }
    Ok(clock::now() - began)
}

/// Each entrant's milliseconds for one `work`, in its best round. They take turns, so that a busy
/// machine slows all alike. Each should have worked once already.
pub async fn steady<T>(gpu: Option<&Gpu>, entrants: &mut [T], work: impl Fn(&mut T)) -> Result<Vec<f64>> {
    let long_enough = worth_timing(gpu, ROUND_MS[usize::from(gpu.is_some())]);
    let (mut best, mut repeats) = (vec![f64::INFINITY; entrants.len()], vec![1; entrants.len()]);
    elapsed(gpu, || {}).await?;
    for _ in 0..ROUNDS {
        for ((entrant, best), repeats) in entrants.iter_mut().zip(&mut best).zip(&mut repeats) {
            loop {
                let taken = elapsed(gpu, || (0..*repeats).for_each(|_| work(entrant))).await?;
                // A short round still bounds the time, which exposes a long one that was only held up.
                let doubt = if taken < long_enough { COARSEST_TICK_MS } else { 0.0 };
                *best = best.min((taken + doubt) / *repeats as f64);
                if taken >= long_enough || *repeats == MOST_REPEATS {
                    break;
                }
                // A round that was all readback says only that the work is far too short.
                let is_all_wait = gpu.is_some_and(|gpu| taken < 1.5 * gpu.readback_ms());
                *repeats = MOST_REPEATS.min(*repeats * if is_all_wait { 8 } else { 2 });
            }
        }
    }
    Ok(best)
}
