//! A plan's coefficients as a function of some of its options, so that a sweep can tabulate them.

use super::plan::STEPS_BETWEEN_FLUSHES;
use super::stage::Step;
use super::{Plan, Progress};
use crate::lane::{Node, Program, Sym, trace};

/// One number among the options: a name, and a place in its tuple.
#[derive(Clone, Copy, PartialEq)]
pub struct Entry(pub &'static str, pub usize);

impl Entry {
    pub const LR: Self = Self("lr", 0);
}

impl Plan {
    pub const FLUSH_PERIOD: u32 = STEPS_BETWEEN_FLUSHES as u32;

    /// As it was given. Only the rate is kept apart from what a schedule makes of it.
    pub fn given(&self, entry: Entry) -> f64 {
        if entry == Entry::LR { self.base_lr } else { self.options.entry(entry.0, entry.1).1 }
    }

    /// Gives an option another value, and goes to step `count`. The passes stay, so a zero must stay zero.
    pub fn vary(&mut self, entry: Entry, value: f64, count: f64) {
        self.options.set_entry(entry.0, entry.1, value);
        if entry == Entry::LR {
            self.base_lr = value;
        }
        self.follow_schedule(count, &Progress::default());
    }

    /// The entries that the schedule may rewrite.
    pub fn scheduled_entries(&self) -> Vec<Entry> {
        let Some(schedule) = &self.schedule else { return Vec::new() };
        let momentum = ["betas", "momentum"].into_iter().find(|name| self.options.optional(name).is_some());
        let cycled = momentum.filter(|_| schedule.cycles_momentum()).map(|name| Entry(name, 0));
        [Entry::LR].into_iter().chain(cycled).collect()
    }

    /// An entry as the coefficients see it at the current step.
    pub fn seen(&self, entry: Entry) -> f64 {
        self.step(1.0, [0.0; 2]).entry(entry.0, entry.1)
    }

    /// From the two scalars, the step count and `entries`, to the scalars after the step and the
    /// coefficients. It holds only for coefficients that read one of `entries`: others may use the
    /// count in ways that no recording sees.
    pub fn coefficient_program(&self, entries: &[Entry]) -> Program {
        // Two options may share a symbol, so each entry is also marked by a value of its own.
        let mark = |index: usize| f64::from(0.618_034_f32 + index as f32 / 64.0);
        let mut options = self.options.clone();
        for (index, entry) in entries.iter().enumerate() {
            options.set_entry(entry.0, entry.1, mark(index));
        }
        let (mut nodes, outputs) = trace(|| {
            let mut step = Step { options: &options, ..self.step(1.0, [Sym::input(0), Sym::input(1)]) };
            let mut coefficients = Vec::new();
            self.stages.iter().for_each(|stage| (stage.traced)(&mut step, &mut coefficients));
            [&step.scalars[..], &coefficients].concat()
        });
        for node in &mut nodes {
            let Node::Given(label, value) = *node else { continue };
            let marked =
                entries.iter().position(|entry| options.entry(entry.0, entry.1) == (label.symbol, value));
            if let Some(input) = marked.map(|index| 3 + index).or((label.symbol == "t").then_some(2)) {
                *node = Node::Input(input as u32);
            }
        }
        Program::new(&nodes, &outputs)
    }
}
