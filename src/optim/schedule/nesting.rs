//! SequentialLR and ChainedScheduler, as PyTorch computes them.
//!
//! PyTorch's schedulers share the optimizer's groups. Each writes to them as it is constructed, and
//! most work out the next rate from the last. So a nested schedule is not the same as one alone.
//! What construction leaves behind is settled once, on reading. The recursions have closed forms
//! here, so a step costs the same however many came before it.

use super::{At, Schedule, ScheduleForm, cyclic};
use crate::lane::remainder;

/// How a schedule's first step comes about.
#[derive(PartialEq)]
pub(super) enum Entry {
    Alone,
    /// A sequence switches to it, and it starts from its own base rate.
    Milestone,
    /// It opens a sequence, and goes on from the groups' `initial_lr` as the last member left it.
    Opening {
        from: Vec<f64>,
        /// One level further down, PyTorch takes an ordinary step where it means to start afresh.
        steps_in: bool,
    },
}

/// PyTorch's `initial_lr` for each group, once a scheduler has set it. Empty stands for the group's `lr`.
pub(super) type InitialRates = Option<Vec<f64>>;

impl Schedule {
    /// Does what PyTorch's constructors do, members first.
    pub(super) fn construct(&mut self, initial: &mut InitialRates, groups: usize) {
        self.members.iter_mut().for_each(|member| member.construct(initial, groups));
        match self.spec.name {
            "OneCycleLR" => {
                let first = |peak: &f64| peak / self.options.number("div_factor");
                *initial = Some(self.options.list("max_lr").iter().map(first).collect());
            }
            _ => _ = initial.get_or_insert_with(|| self.options.list("base_lr").to_vec()),
        }
        // A formula's `lr` is always the optimizer's.
        if self.formula.is_none() {
            self.base = initial.clone().unwrap_or_default();
        }
        let mut opening = None;
        if self.spec.form == ScheduleForm::Sequence {
            self.share_one_cycle_options();
            self.members.iter_mut().for_each(|member| member.entry = Entry::Milestone);
            let (index, _) = self.turn_at(0.0);
            self.members[index].open(&self.base, false);
            opening = Some(&self.members[index]);
        }
        let written = |group| match opening {
            Some(member) => member.last_cycled(0.0, group),
            None => self.last_cycled(0.0, group),
        };
        let left = self.members.iter().rev().map(|member| &member.first_momentum).find(|it| !it.is_empty());
        let first = |group| written(group).or(left.map(|left| left[group]));
        self.first_momentum = (0..groups).map_while(first).collect();
    }

    /// OneCycleLR keeps its rates and momenta in the groups, where a later cycle overwrites them.
    fn share_one_cycle_options(&mut self) {
        let (mut rates, mut momenta) = (None, None);
        self.each_backwards(&mut |schedule| {
            let options = &mut schedule.options;
            if options.is_on("cycle_momentum") && momenta.is_none() {
                momenta = Some(options.clone());
            }
            if schedule.spec.name == cyclic::ONE_CYCLE.name {
                let last = rates.get_or_insert_with(|| options.clone());
                options.adopt(last, &["max_lr", "div_factor", "final_div_factor"]);
                momenta.iter().for_each(|last| options.adopt(last, &["base_momentum", "max_momentum"]));
            }
        });
    }

    fn each_backwards(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        visit(self);
        self.members.iter_mut().rev().for_each(|member| member.each_backwards(visit));
    }

    fn open(&mut self, from: &[f64], steps_in: bool) {
        if self.spec.form != ScheduleForm::Sequence {
            let steps_in = steps_in || self.spec.form == ScheduleForm::Chain;
            self.entry = Entry::Opening { from: from.to_vec(), steps_in };
            return;
        }
        // Opening a sequence steps it, so all its milestones come a step early.
        let milestones = self.options.list("milestones").to_vec();
        for (index, milestone) in milestones.iter().enumerate() {
            self.options.set_entry("milestones", index, (milestone - 1.0).max(0.0));
        }
        if !milestones.contains(&1.0) {
            let (index, _) = self.turn_at(0.0);
            self.members[index].open(from, true);
        }
    }

    /// The member of a sequence that is running after `taken` steps, and the steps that it has taken.
    pub(super) fn turn_at(&self, taken: f64) -> (usize, f64) {
        let milestones = self.options.list("milestones");
        let passed = milestones.partition_point(|milestone| *milestone <= taken);
        (passed, taken - milestones[..passed].last().unwrap_or(&0.0))
    }

    /// The momentum that was last set in the first `taken` steps. It stays when its member's turn ends.
    pub(super) fn last_cycled(&self, mut taken: f64, group: usize) -> Option<f64> {
        if self.spec.form != ScheduleForm::Sequence {
            let cycle = self.spec.momentum.filter(|_| self.options.is_on("cycle_momentum"))?;
            return Some(cycle(&self.options, taken, group));
        }
        while taken >= 0.0 {
            let (index, since) = self.turn_at(taken);
            if let Some(momentum) = self.members[index].last_cycled(since, group) {
                return Some(momentum);
            }
            taken -= since + 1.0;
        }
        None
    }

    /// The rate of `members` that each, at every step, act on the rate that they find.
    pub(super) fn chained(&self, members: &[Self], at: At) -> f64 {
        let base = at.among(&self.base);
        let (start, steps_in) = match &self.entry {
            Entry::Opening { from, steps_in } => (at.among(from), *steps_in),
            _ => (base, false),
        };
        let carry = |from: f64, to: f64, rate: f64| {
            members.iter().fold(rate, |rate, member| member.carry(from, to, rate, base))
        };
        let Some(bottom) = members.iter().filter_map(|it| it.last_bottom(at.taken)).reduce(f64::max) else {
            let first = members.iter().fold(start, |rate, member| {
                let base = if steps_in { member.carry(-1.0, 0.0, rate, base) } else { rate };
                (member.spec.rate)(member, At { taken: 0.0, base, ..at })
            });
            return if at.taken == 0.0 { first } else { carry(0.0, at.taken, first) };
        };
        // A cosine's lowest point wipes out all that came before. The step after it adds to the rate,
        // and from then on every member only multiplies.
        let (mut from, mut rate) = (bottom - 1.0, 0.0);
        for to in [bottom, bottom + 1.0, at.taken] {
            if from < to && to <= at.taken {
                (from, rate) = (to, carry(from, to, rate));
            }
        }
        rate
    }

    /// The last step up to `taken` at which a CosineAnnealingLR was at its lowest.
    fn last_bottom(&self, taken: f64) -> Option<f64> {
        let half = self.options.optional("T_max").filter(|half| *half <= taken)?;
        Some(taken - remainder(taken - half, 2.0 * half))
    }

    fn carry(&self, from: f64, to: f64, rate: f64, base: f64) -> f64 {
        self.spec.carry.map_or(rate, |carry| carry(self, [from, to], rate, base))
    }
}
