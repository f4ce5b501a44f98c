//! What a schedule is made of, for writing it out.

use super::{Schedule, ScheduleForm, cyclic};
use crate::input::{OptionSpec, Options};
use crate::lane::Program;

pub struct Parts<'a> {
    pub name: &'static str,
    pub form: ScheduleForm,
    pub table: &'static [OptionSpec],
    pub options: &'a Options,
    pub members: &'a [Schedule],
    pub formula: Option<&'a Program>,
}

impl Schedule {
    pub fn parts(&self) -> Parts<'_> {
        let Self { spec, given: options, members, formula, .. } = self;
        Parts {
            name: spec.name,
            form: spec.form,
            table: spec.options,
            options,
            members,
            formula: formula.as_ref(),
        }
    }

    /// The steps after which PyTorch's class would raise an error, if it has an end.
    pub fn last_step(&self) -> Option<f64> {
        (self.spec.name == cyclic::ONE_CYCLE.name).then(|| cyclic::total_steps(&self.options))
    }

    /// Whether some list in it gives the parameter groups values of their own.
    pub fn differs_by_group(&self) -> bool {
        self.spec.options.iter().any(|spec| spec.per_group && self.given.list(spec.name).len() > 1)
            || self.members.iter().any(Self::differs_by_group)
    }
}
