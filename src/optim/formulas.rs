//! What a plan does with the options that are formulas in `t`.

use super::Plan;
use crate::error::{Code, Result};

impl Plan {
    /// Sets their entries to the values for step `count`. False if one of them has left its option's range.
    /// The rate is then NaN too, so that the run stops even where the rule would pass over that option.
    pub(super) fn follow_formulas(&mut self, count: f64) -> bool {
        let options = &mut self.options;
        if options.formulas.is_empty() {
            return true;
        }
        let mut are_usable = true;
        for (entry, formula) in options.formulas.iter() {
            options.entries[entry] = formula.at(count);
            are_usable &= !options.entries[entry].is_nan();
        }
        if let Some(entry) = self.scheduled[0] {
            self.options.entries[entry] = if are_usable { self.at(count - 1.0).base } else { f64::NAN };
        }
        are_usable
    }

    /// Refuses a formula that the schedule would overwrite, or that kept the rule from being `traced`.
    pub(super) fn check_formulas(&self, traced: Result<()>) -> Result<()> {
        let formulas = &self.options.formulas;
        if let Some(formula) = self.scheduled[1].and_then(|entry| formulas.of(entry)) {
            let error = Code::GivenTwice.at(&formula.path).text("value", &formula.option);
            return Err(error.text("other", "cycle_momentum"));
        }
        traced.map_err(|error| {
            // With all the formulas but one held still, a failure is that one's doing.
            let traces_with = |moving: Option<usize>| {
                let mut trial = self.clone();
                trial.varying.retain(|entry| formulas.of(*entry).is_none() || Some(*entry) == moving);
                trial.trace().is_ok()
            };
            let at_fault = formulas.iter().find(|(entry, _)| !traces_with(Some(*entry)));
            at_fault.filter(|_| traces_with(None)).map_or(error, |it| Code::MustStayFixed.at(&it.1.path))
        })
    }
}
