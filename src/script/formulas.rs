//! Options that are formulas in `t`: a function for each, and the lines that set the options before each update.

use super::expression::{self, Library};
use super::optimizer::{Group, Optimizer};
use super::printer::tuple;
use super::python::{Source, float};
use super::rates::Rates;
use crate::error::Result;
use crate::optim::Plan;
use crate::rules::{Formula, RuleOption};

pub fn has_formula(plan: &Plan, option: &str) -> bool {
    plan.options.formulas.iter().any(|(_, formula)| formula.option == option)
}

fn define(name: &str, formula: &Formula, source: &mut Source) {
    source.begin(&format!("\ndef {name}(t: int) -> float:"));
    source.add("t = np.float64(t)  # It divides by zero without raising.");
    let value = expression::write(&formula.program, &["t"], Library::Numpy, source);
    source.add(&format!("value = float({value})"));
    let range = formula.range;
    let [above, below] = [(range.min_open, range.min), (range.max_open, range.max)]
        .map(|(is_open, end)| if is_open || end.is_infinite() { "<" } else { "<=" });
    let allowed = format!("{} {above} value {below} {}", float(range.min), float(range.max));
    let whole = if formula.is_integer { " and value.is_integer()" } else { "" };
    source.add(&format!("return value if {allowed}{whole} else math.nan  # Any other ends the run.\n\n"));
    source.end();
}

struct Writer<'a, 'b> {
    optimizer: &'a Optimizer<'a>,
    defined: Vec<&'a Formula>,
    rates: &'b mut Rates,
}

impl<'a> Writer<'a, '_> {
    fn call(&mut self, formula: &'a Formula) -> String {
        let is_same = |it: &&Formula| it.program == formula.program && it.option == formula.option;
        let place = self.defined.iter().position(is_same).unwrap_or(self.defined.len());
        let name = format!("{}formula_{}", self.optimizer.prefix, place + 1);
        if place == self.defined.len() {
            define(&name, formula, &mut self.rates.set_up);
            self.defined.push(formula);
        }
        format!("{name}(step)")
    }

    /// What sets a group's option at each step of one era. A schedule's table holds a formula for its `lr`.
    fn line(&mut self, group: usize, plan: &'a Plan, option: &RuleOption) -> Option<String> {
        if !has_formula(plan, &option.name) || option.name == "lr" && plan.schedule.is_some() {
            return None;
        }
        let held = format!("{}[\"{}\"]", self.optimizer.group(group), option.name);
        let entry = |entry| match plan.options.formulas.of(entry) {
            Some(formula) => self.call(formula),
            None if plan.varying.contains(&entry) => format!("{held}[0]"),
            None => float(plan.as_held(plan.options.entries[entry])),
        };
        let mut entries: Vec<_> = option.entries.clone().map(entry).collect();
        let value = if option.is_tuple { tuple(&entries) } else { entries.remove(0) };
        Some(if option.name == "lr" {
            self.optimizer.set_rate(group, &value)
        } else {
            format!("{held} = {value}")
        })
    }

    fn add(&mut self, index: usize, group: &Group<'a>, option: &RuleOption) {
        let setup = self.optimizer.setup;
        let lines: Vec<_> = group.plans.iter().map(|plan| self.line(index, plan, option)).collect();
        let mut era = 0;
        for alike in lines.chunk_by(|one, other| one == other) {
            let (first, last) = (setup.eras[era].after + 1, setup.end_of(era + alike.len() - 1));
            era += alike.len();
            let Some(line) = &alike[0] else { continue };
            self.rates.before.add(&match (first, last) {
                (1, u32::MAX) => line.clone(),
                (_, u32::MAX) => format!("if step >= {first}:\n    {line}"),
                _ => format!("if {first} <= step <= {last}:\n    {line}"),
            });
        }
    }
}

/// Refuses an option that the framework's class might not read again at each step.
pub fn check(optimizer: &Optimizer) -> Result<()> {
    let is_obeyed = |option: &str| match option {
        "lr" => true,
        _ if !optimizer.target.is_torch() || optimizer.is_foreign_adam() => false,
        // RMSprop makes its buffer only if the first momentum is above 0.
        "momentum" => optimizer.plan().rule().name != "RMSprop",
        _ => matches!(option, "betas" | "eps" | "weight_decay"),
    };
    let plans = optimizer.groups.iter().flat_map(|group| &group.plans);
    match plans.flat_map(|plan| plan.options.formulas.iter()).find(|it| !is_obeyed(&it.1.option)) {
        Some((_, formula)) => Err(optimizer.target.refusal(&formula.path, "change", &formula.option)),
        None => Ok(()),
    }
}

pub fn add<'a>(optimizer: &'a Optimizer<'a>, rates: &mut Rates) {
    let mut writer = Writer { optimizer, defined: Vec::new(), rates };
    for (index, group) in optimizer.groups.iter().enumerate() {
        optimizer.plan().rule().offered_options().for_each(|option| writer.add(index, group, option));
    }
}
