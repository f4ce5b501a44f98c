//! The values of one rule's options, checked singly and together.

use super::formulas::Formulas;
use super::{Rule, RuleOption};
use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::input::{Field, OptionKind, Value};
use crate::language::Argument;
use std::rc::Rc;

/// Framework options that choose an implementation and leave the numbers alone.
const WITHOUT_EFFECT: [&str; 5] = ["use_locking", "foreach", "fused", "capturable", "differentiable"];

#[derive(Clone)]
pub struct OptionValues {
    pub rule: Rc<Rule>,
    /// Flags are 0 or 1, choices are indices, and None is NaN.
    pub entries: Vec<f64>,
    /// For each option, the string that it holds, if any.
    texts: Vec<Option<Rc<str>>>,
    /// Their entries hold their first values, until a plan moves them on.
    pub formulas: Formulas,
}

impl OptionValues {
    pub fn defaults(rule: &Rc<Rule>) -> Self {
        let (mut entries, mut texts) = (Vec::new(), Vec::new());
        for option in &rule.options {
            entries.extend_from_slice(&option.default);
            entries.resize(option.entries.end, f64::NAN);
            let choice = option.default.first().and_then(|index| option.choices.get(*index as usize));
            texts.push(choice.map(|text| text.as_str().into()));
        }
        Self { rule: rule.clone(), entries, texts, formulas: Default::default() }
    }

    /// With those in the optional object `field` in their place, from update `first` on. Keys in `others` are the caller's.
    pub fn overridden(mut self, first: f64, field: &Field, others: &[&str]) -> Result<Self> {
        let rule = self.rule.clone();
        check_keys(&rule, field, others)?;
        for (option, text) in rule.options.iter().zip(&mut self.texts) {
            if option.is_absent || others.contains(&option.name.as_str()) {
                continue;
            }
            let entries = &mut self.entries[option.entries.clone()];
            let mut values = entries.to_vec();
            let takes_none = cfg!(feature = "full") && option.none_is_zero;
            option.with_row(|row| {
                row.read(field, &mut values, &mut |index, entry| {
                    self.formulas.forget(option.entries.start + index);
                    match entry.value {
                        Value::Text(text) if option.is_numeric() && is_formula(text) => {
                            self.formulas.read(option, index, entry, first)
                        }
                        Value::Null if takes_none => Ok(0.0),
                        _ => row.read_entry(entry),
                    }
                })
            })?;
            if takes_none && values.len() == 1 && is_null(field, &option.name) {
                self.formulas.forget(option.entries.start);
                values[0] = 0.0;
            }
            entries.copy_from_slice(&values);
            for key in option.aliases.iter().chain([&option.name]) {
                if let (Ok(given), false) = (field.get(key).text(), option.is_numeric()) {
                    *text = Some(given.into());
                }
            }
        }
        for key in WITHOUT_EFFECT.iter().filter(|key| rule.option(key).is_none()) {
            field.get(key).flag_or(false)?;
        }
        for option in rule.offered_options() {
            self.check_together(option, &field.get(&option.name).path)?;
        }
        Ok(self)
    }

    fn check_together(&self, option: &RuleOption, path: &str) -> Result<()> {
        let values = self.list(&option.name);
        if option.ranges.len() > 1 {
            for (index, (range, value)) in option.ranges.iter().zip(values).enumerate() {
                range.check(*value, &format!("{path}[{index}]"))?;
            }
        }
        if let Some(pair) = values.windows(2).find(|pair| option.is_ascending && pair[0] > pair[1]) {
            return Err(Code::NotAscending.at(path).number("value", pair[1]).number("before", pair[0]));
        }
        let [momentum, dampening] = ["momentum", "dampening"].map(|name| self.get(name).unwrap_or(0.0));
        if option.needs_momentum && self.is_on(&option.name) && (momentum == 0.0 || dampening != 0.0) {
            let error = Code::NesterovNeedsMomentum.at(path);
            return Err(error.number("momentum", momentum).number("dampening", dampening));
        }
        Ok(())
    }

    /// Gives an option of one entry this number, if there is such an option.
    pub fn set(&mut self, name: &str, value: f64) {
        if let Some(entry) = self.index_of(name) {
            self.entries[entry] = value;
            self.formulas.forget(entry);
        }
    }

    /// Takes another rule's number or formula for an option of one entry, if both have it.
    pub fn adopt(&mut self, other: &Self, name: &str) {
        if let (Some(entry), Some(from), Some(value)) =
            (self.index_of(name), other.index_of(name), other.get(name))
        {
            self.entries[entry] = value;
            self.formulas.adopt(entry, &other.formulas, from);
        }
    }

    /// The place of an option's first entry.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.rule.option(name)?.entries.clone().next()
    }

    /// Empty if there is no such option, or it is None.
    #[inline(never)]
    pub fn list(&self, name: &str) -> &[f64] {
        let option = self.rule.option(name).filter(|option| !self.is_none(option));
        option.map_or(&[], |option| &self.entries[option.entries.clone()])
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.list(name).first().copied()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value != 0.0)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts[self.rule.options.iter().position(|option| option.name == name)?].as_deref()
    }

    /// A schedule may make a rate NaN, so only an option with no default is ever None.
    fn is_none(&self, option: &RuleOption) -> bool {
        option.default.is_empty()
            && !option.is_required
            && self.entries[option.entries.clone()].iter().any(|it| it.is_nan())
    }

    /// One for each of the rule's parameters. `entry` gives the host scalar for a place in `entries`.
    pub fn arguments(&self, entry: &dyn Fn(usize) -> Expr) -> Vec<Argument> {
        let argument = |(option, text): (&RuleOption, &Option<Rc<str>>)| match text {
            Some(text) => Argument::Text(text.clone()),
            None if self.is_none(option) => Argument::None,
            None if option.is_tuple => Argument::Numbers(option.entries.clone().map(entry).collect()),
            None if option.kind == OptionKind::Flag => Argument::Flag(entry(option.entries.start)),
            None => Argument::Number(entry(option.entries.start)),
        };
        self.rule.options.iter().zip(&self.texts).map(argument).collect()
    }

    /// Each option's string, or whether it is None, as one text.
    pub fn structure(&self) -> String {
        let mut structure = String::new();
        for (option, text) in self.rule.options.iter().zip(&self.texts) {
            structure.push_str(text.as_deref().unwrap_or(if self.is_none(option) { "None" } else { "" }));
            structure.push(',');
        }
        structure
    }

    /// The defaults, with each choice of strings, and with and without each option that may be None.
    pub fn of_each_structure(rule: &Rc<Rule>) -> Vec<Self> {
        let mut all = vec![Self::defaults(rule)];
        for (index, option) in rule.options.iter().enumerate() {
            for values in all.clone() {
                for choice in
                    option.choices.iter().filter(|it| Some(&***it) != values.texts[index].as_deref())
                {
                    let mut other = values.clone();
                    other.texts[index] = Some(choice.as_str().into());
                    all.push(other);
                }
                if values.is_none(option) {
                    let mut other = values;
                    other.entries[option.entries.clone()].fill(1.0);
                    all.push(other);
                }
            }
        }
        all
    }

    /// Whether both have the same rule, the same strings, and the same options None.
    pub fn has_same_structure(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.rule, &other.rule)
            && self.texts == other.texts
            && self.rule.options.iter().all(|option| self.is_none(option) == other.is_none(option))
    }
}

/// A word, or a number in quotes, is more likely a mistake, and gets the error for a wrong type.
fn is_formula(text: &str) -> bool {
    let is_word = text != "t" && text.bytes().all(|it| it.is_ascii_alphabetic());
    !is_word && !text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'.' | b'e' | b'-'))
}

/// Whether the key is there, with Python's None.
fn is_null(options: &Field, key: &str) -> bool {
    let Value::Map(entries) = options.value else { return false };
    entries.iter().any(|(name, value)| name == key && matches!(value, Value::Null))
}

/// Refuses unknown keys, and an ignored key with a value that would change the numbers.
fn check_keys(rule: &Rule, field: &Field, others: &[&str]) -> Result<()> {
    let mut known = Vec::new();
    for option in rule.offered_options() {
        known.push(option.name.as_str());
        known.extend(option.aliases.iter().map(String::as_str));
    }
    known.extend_from_slice(others);
    known.extend_from_slice(&WITHOUT_EFFECT);
    for (key, values) in &rule.ignored_keys {
        let given = field.get(key);
        if given.is_given() && !values.is_empty() && !values.contains(&given.value.describe()) {
            return Err(given.error(Code::OutOfRange).text("allowed", &values.join(", ")));
        }
        known.push(key);
    }
    if field.is_given() { field.only(&known) } else { Ok(()) }
}
