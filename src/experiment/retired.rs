//! The runs of a figure's earlier scenes, kept so that an edit or a change of view computes only what is new.

use super::identity::Identity;
use crate::clock;
use crate::device::Placement;
use crate::limits;
use std::any::Any;
use std::cell::{Cell, RefCell};

/// For one figure. It lets every run of the largest scene outlast a look at another.
const MOST_RUNS: usize = limits::RUNS.most;

pub struct Retired {
    pub key: RunKey,
    pub run: Box<dyn Any>,
    pub bytes: f64,
    /// The milliseconds that computing it again would take.
    pub cost: f64,
}

// Each with the time at which it was retired.
thread_local!(static RETIRED: RefCell<Vec<(Retired, f64)>> = const { RefCell::new(Vec::new()) });

// The share of the memory budget that the page's other Workers hold.
thread_local!(static HELD_ELSEWHERE: Cell<f64> = const { Cell::new(0.0) });

/// What a figure's run is known by.
pub struct RunKey {
    pub figure: u32,
    pub identity: Identity,
    /// As the scene asked for it, before any tuning.
    pub placement: Placement,
}

impl RunKey {
    /// The last step at which the other run has this one's numbers, if they have any in common.
    pub fn shared_steps(&self, Self { figure, identity, placement }: &Self) -> Option<u32> {
        let alike = |_: &u32| {
            *figure == self.figure
                && placement.target() == self.placement.target()
                && placement.settings().same_arithmetic(self.placement.settings())
                && placement.check().is_ok()
        };
        self.identity.shared_steps(identity).filter(alike)
    }

    /// Where the retired run is that `worth` puts highest, and its steps in common, which `worth` is also given.
    fn best<T: 'static>(
        &self,
        retired: &[(Retired, f64)],
        worth: impl Fn(&T, u32) -> Option<u32>,
    ) -> Option<(usize, u32)> {
        let judged = retired.iter().enumerate().filter_map(|(at, (it, _))| {
            let shared = self.shared_steps(&it.key)?;
            Some((worth(it.run.downcast_ref()?, shared)?, at, shared))
        });
        judged.max().map(|(_, at, shared)| (at, shared))
    }

    /// Brings the best retired run back into use.
    pub fn take<T: 'static>(&self, worth: impl Fn(&T, u32) -> Option<u32>) -> Option<T> {
        RETIRED.with_borrow_mut(|retired| {
            let (at, _) = self.best(retired, worth)?;
            retired.remove(at).0.run.downcast().ok().map(|run| *run)
        })
    }

    /// Shows `copy` the best retired run and the steps in common. The run stays retired.
    pub fn borrow<T: 'static>(&self, worth: impl Fn(&T, u32) -> Option<u32>, copy: impl FnOnce(&T, u32)) {
        RETIRED.with_borrow(|retired| {
            if let Some((at, shared)) = self.best(retired, worth)
                && let Some(run) = retired[at].0.run.downcast_ref()
            {
                copy(run, shared);
            }
        });
    }
}

pub fn keep(run: Retired) {
    RETIRED.with_borrow_mut(|retired| retired.push((run, clock::now())));
}

pub fn forget(figure: u32) {
    RETIRED.with_borrow_mut(|retired| retired.retain(|(it, _)| it.key.figure != figure));
}

/// Makes room for the `share` of the memory budget that the page's other Workers hold.
#[cfg(all(target_arch = "wasm32", feature = "full"))]
pub fn make_room(share: f64) {
    if HELD_ELSEWHERE.replace(share) < share {
        trim();
    }
}

/// Drops runs until the rest fit beside what is reserved. Those that were quick to compute, or have
/// long been unused, go first, so that dragging a slider does not push out another view's training.
pub fn trim() {
    let left = limits::memory_left() - HELD_ELSEWHERE.get() * limits::memory_budget();
    let (now, room) = (clock::now(), left.min(limits::memory_budget() / 2.0));
    let worth = |(run, since): &(Retired, f64)| run.cost / (now - since + 1000.0);
    RETIRED.with_borrow_mut(|retired| {
        loop {
            let too_large = retired.iter().map(|(it, _)| it.bytes).sum::<f64>() > room;
            let figures = retired.iter().map(|(it, _)| it.key.figure);
            let crowded =
                figures.clone().find(|own| figures.clone().filter(|it| it == own).count() > MOST_RUNS);
            let spare =
                retired.iter().enumerate().filter(|(_, (it, _))| too_large || Some(it.key.figure) == crowded);
            let Some((at, _)) = spare.min_by(|a, b| worth(a.1).total_cmp(&worth(b.1))) else { return };
            retired.remove(at);
        }
    });
}
