//! Options that are formulas in `t`. The host works each out once a step, as it does a schedule's rate.

use super::RuleOption;
use crate::error::{Code, Error, Result};
use crate::formula;
use crate::graph::trace;
use crate::input::{Field, OptionKind, Range};
use crate::lane::Program;
use std::cell::RefCell;
use std::rc::Rc;

/// The formula for one entry of an option.
pub struct Formula {
    /// Its input is `t`.
    pub program: Program,
    pub option: String,
    /// The field that holds it.
    pub path: String,
    pub range: Range,
    pub is_integer: bool,
    /// The first update that it applies to, which is later than 1 in a change.
    first: f64,
    /// The program's scratch space, kept so that a step allocates nothing.
    registers: RefCell<Vec<[f64; 1]>>,
}

impl Formula {
    pub fn unchecked(&self, t: f64) -> f64 {
        let mut value = [[0.0]];
        self.program.run(&[[t.max(self.first)]], &mut self.registers.borrow_mut(), &mut value);
        value[0][0]
    }

    /// The value for update `t`, or NaN if the option may not have it.
    pub fn at(&self, t: f64) -> f64 {
        let value = self.unchecked(t);
        if self.range.holds(value) && (!self.is_integer || value.fract() == 0.0) { value } else { f64::NAN }
    }

    fn refusal(&self, t: f64) -> Error {
        let value = self.unchecked(t);
        let error = self.range.check(value, &self.path).err().unwrap_or_else(|| {
            Code::OutOfRange.at(&self.path).number("value", value).text("expected", "integer")
        });
        error.number("step", t)
    }
}

/// The formulas among one rule's options, each with its place in `OptionValues::entries`.
#[derive(Clone, Default)]
pub struct Formulas(Vec<(usize, Rc<Formula>)>);

impl Formulas {
    /// Takes `text` for entry `index` of `option`, from update `first` on, and gives its value there.
    pub(super) fn read(
        &mut self,
        option: &RuleOption,
        index: usize,
        text: &Field,
        first: f64,
    ) -> Result<f64> {
        let (graph, value) = trace(|| formula::record(text.text()?, &["t"], &text.path));
        let formula = Formula {
            program: graph.program(&[value?]),
            option: option.name.clone(),
            path: text.path.clone(),
            range: option.ranges.get(index).copied().unwrap_or_else(|| option.range()),
            is_integer: option.kind == OptionKind::Integer,
            first,
            registers: RefCell::default(),
        };
        let value = formula.at(first);
        if value.is_nan() {
            return Err(formula.refusal(first));
        }
        // Arithmetic without `t`, such as "1/3", is only a number.
        if formula.program.reads(0) {
            self.0.push((option.entries.start + index, Rc::new(formula)));
        }
        Ok(value)
    }

    pub(super) fn forget(&mut self, entry: usize) {
        self.0.retain(|(own, _)| *own != entry);
    }

    /// Gives `entry` the formula that `other` has at `from`, if it has one.
    pub(super) fn adopt(&mut self, entry: usize, other: &Self, from: usize) {
        self.forget(entry);
        self.0.extend(other.0.iter().filter(|it| it.0 == from).map(|it| (entry, it.1.clone())));
    }

    pub fn of(&self, entry: usize) -> Option<&Formula> {
        self.iter().find(|it| it.0 == entry).map(|it| it.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Formula)> {
        self.0.iter().map(|(entry, formula)| (*entry, &**formula))
    }

    pub fn entries(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|it| it.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A formula that has no usable value for update `t`.
    pub fn spoiled_at(&self, t: f64) -> Option<&Formula> {
        self.iter().map(|it| it.1).find(|formula| formula.at(t).is_nan())
    }

    pub fn check(&self, t: f64) -> Result<()> {
        self.spoiled_at(t).map_or(Ok(()), |formula| Err(formula.refusal(t)))
    }
}

impl PartialEq for Formulas {
    fn eq(&self, other: &Self) -> bool {
        let is_shared = |(entry, ours): (usize, &Formula)| {
            other.of(entry).is_some_and(|theirs| ours.program == theirs.program && ours.first == theirs.first)
        };
        self.0.len() == other.0.len() && self.iter().all(is_shared)
    }
}
