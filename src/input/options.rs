//! Tables of options. One row gives an option's validation, default, control and symbol.

use super::{Field, Range, Value};
use crate::error::{Code, Result};
use crate::limits;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Torch,
    Mindspore,
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Torch, Self::Mindspore];
    pub const NAMES: [&str; 2] = ["torch", "mindspore"];
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum OptionKind {
    Number,
    Integer,
    Flag,
    Choice,
    /// A list of whole numbers, of any length.
    Integers,
    /// Any short string. Only a user's rule has one, and its one choice is its default.
    Text,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum SliderScale {
    Linear,
    Log,
    /// Logarithmic in `1 − value`.
    NearOne,
    /// Linear, with a notch at each whole number. Other numbers may still be typed.
    Whole,
}

/// The span worth dragging through. Typed values may lie outside it.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Slider {
    pub scale: SliderScale,
    pub from: f64,
    pub to: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OptionSpec<'a> {
    pub name: &'a str,
    pub help: &'a str,
    pub kind: OptionKind,
    /// One for each entry. An option with several is a tuple, such as `betas`.
    pub symbols: &'a [&'a str],
    /// Flags are 0 or 1 and choices are indices. Empty where there is no default.
    pub default: &'a [f64],
    /// A starting value for a control, where there is no default.
    pub example: &'a [f64],
    pub required: bool,
    pub choices: &'a [&'a str],
    /// Other names, one for each entry.
    pub aliases: &'a [&'a str],
    #[cfg(feature = "full")]
    pub slider: Slider,
    /// For the JSON Schema.
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub range: Range,
    /// Whether a list may give each parameter group its own value.
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub per_group: bool,
    #[serde(skip)]
    pub only: Option<Dialect>,
}

/// A text that only the catalog shows. The light build has no catalog, and so leaves it out.
pub const fn for_catalog(text: &'static str) -> &'static str {
    if cfg!(feature = "full") { text } else { "" }
}

impl OptionSpec<'static> {
    /// Starts out as any number from 0 up, with no default.
    pub const fn number(name: &'static str, symbols: &'static [&'static str], help: &'static str) -> Self {
        Self {
            name,
            help: for_catalog(help),
            kind: OptionKind::Number,
            symbols,
            default: &[],
            example: &[],
            required: false,
            choices: &[],
            aliases: &[],
            #[cfg(feature = "full")]
            slider: Slider { scale: SliderScale::Linear, from: 0.0, to: 1.0 },
            range: Range::NOT_NEGATIVE,
            per_group: false,
            only: None,
        }
    }

    pub const fn integer(name: &'static str, symbols: &'static [&'static str], help: &'static str) -> Self {
        Self { kind: OptionKind::Integer, ..Self::number(name, symbols, help) }
    }

    pub const fn integers(name: &'static str, help: &'static str) -> Self {
        Self { kind: OptionKind::Integers, ..Self::number(name, &[""], help) }
    }

    /// Off by default.
    pub const fn flag(name: &'static str, help: &'static str) -> Self {
        Self { kind: OptionKind::Flag, default: &[0.0], ..Self::number(name, &[""], help) }
    }

    /// The first choice is the default.
    pub const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        Self { kind: OptionKind::Choice, choices, ..Self::flag(name, help) }
    }

    pub const fn default(self, default: &'static [f64]) -> Self {
        Self { default, ..self }
    }

    pub const fn optional(self, example: &'static [f64]) -> Self {
        Self { default: &[], example, ..self }
    }

    pub const fn required(self, example: &'static [f64]) -> Self {
        Self { required: true, ..self.optional(example) }
    }

    pub const fn within(self, range: Range) -> Self {
        Self { range, ..self }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub const fn per_group(self) -> Self {
        Self { per_group: true, ..self }
    }

    pub const fn only(self, dialect: Dialect) -> Self {
        Self { only: Some(dialect), ..self }
    }

    const fn slider(self, scale: SliderScale, from: f64, to: f64) -> Self {
        Self {
            #[cfg(feature = "full")]
            slider: Slider { scale, from, to },
            ..self
        }
    }

    pub const fn linear(self, from: f64, to: f64) -> Self {
        self.slider(SliderScale::Linear, from, to)
    }

    pub const fn log(self, from: f64, to: f64) -> Self {
        self.slider(SliderScale::Log, from, to)
    }

    pub const fn near_one(self, from: f64, to: f64) -> Self {
        self.slider(SliderScale::NearOne, from, to)
    }
}

impl OptionSpec<'_> {
    pub fn exists_in(&self, dialect: Dialect) -> bool {
        self.only.is_none_or(|only| only == dialect)
    }

    pub fn read_entry(&self, field: &Field) -> Result<f64> {
        match self.kind {
            OptionKind::Number => field.number(self.range),
            OptionKind::Integer | OptionKind::Integers => field.integer(self.range),
            OptionKind::Flag => field.flag_or(false).map(f64::from),
            OptionKind::Choice => field.choice(self.choices).map(|index| index as f64),
            OptionKind::Text => {
                limits::LABEL_LENGTH.check(field.text()?.chars().count() as f64, &field.path).map(|_| 0.0)
            }
        }
    }

    /// Overwrites `values` with whatever `parent` gives for this option. Unset entries are absent or NaN.
    /// `read_entry` reads each entry that is given, and is told its place.
    pub fn read(
        &self,
        parent: &Field,
        values: &mut Vec<f64>,
        read_entry: &mut dyn FnMut(usize, &Field) -> Result<f64>,
    ) -> Result<()> {
        let field = parent.get(self.name);
        if field.is_given() {
            let entries = match self.symbols.len() {
                _ if self.kind == OptionKind::Integers => field.items(limits::LIST_ENTRIES)?,
                _ if self.per_group && matches!(field.value, Value::List(_)) => {
                    field.items(limits::INPUT_VALUES)?
                }
                1 => vec![field.clone()],
                length => field.tuple(length)?,
            };
            values.clear();
            for entry in &entries {
                values.push(read_entry(values.len(), entry)?);
            }
        }
        for (index, (alias, value)) in self.aliases.iter().zip(values.iter_mut()).enumerate() {
            let Some(alias) = parent.get(alias).given() else { continue };
            if field.is_given() {
                return Err(alias.error(Code::GivenTwice).text("other", self.name));
            }
            *value = read_entry(index, &alias)?;
        }
        let is_unset = values.is_empty() || values.iter().any(|value| value.is_nan());
        if self.required && is_unset && !field.is_given() {
            return Err(field.expected(if self.kind == OptionKind::Integers { "list" } else { "number" }));
        }
        Ok(())
    }
}

/// Checked values for a table of options.
#[derive(Clone, Debug, Default)]
pub struct Options(Vec<(&'static OptionSpec<'static>, Vec<f64>)>);

impl Options {
    /// Reads an optional object. Keys in `others` are allowed, and left to the caller.
    pub fn read(
        table: &'static [OptionSpec<'static>],
        field: &Field,
        dialect: Dialect,
        others: &[&str],
    ) -> Result<Self> {
        Self::defaults(table, dialect).overridden(field, others)
    }

    pub fn defaults(table: &'static [OptionSpec<'static>], dialect: Dialect) -> Self {
        Self(
            table
                .iter()
                .filter(|spec| spec.exists_in(dialect))
                .map(|spec| (spec, spec.default.to_vec()))
                .collect(),
        )
    }

    /// These options, with those in `field` taking their place.
    pub fn overridden(mut self, field: &Field, others: &[&str]) -> Result<Self> {
        if field.is_given() {
            let mut known = Vec::new();
            for (spec, _) in &self.0 {
                known.push(spec.name);
                known.extend_from_slice(spec.aliases);
            }
            known.extend_from_slice(others);
            field.only(&known)?;
        }
        for (spec, values) in &mut self.0 {
            spec.read(field, values, &mut |_, entry| spec.read_entry(entry))?;
        }
        Ok(self)
    }

    /// Takes `other`'s values for some options.
    pub fn adopt(&mut self, other: &Self, names: &[&str]) {
        for (spec, values) in self.0.iter_mut().filter(|(spec, _)| names.contains(&spec.name)) {
            *values = other.list(spec.name).to_vec();
        }
    }

    /// Gives a value to an option that has none.
    pub fn fill(&mut self, name: &str, value: f64) {
        let unset = self.0.iter_mut().filter(|(spec, values)| spec.name == name && values.is_empty());
        unset.for_each(|(_, values)| values.push(value));
    }

    /// Changes an option's first entry, and says whether there is such an option.
    pub fn set(&mut self, name: &str, value: f64) -> bool {
        self.set_entry(name, 0, value)
    }

    pub fn set_entry(&mut self, name: &str, index: usize, value: f64) -> bool {
        let entry = self
            .0
            .iter_mut()
            .find(|(spec, _)| spec.name == name)
            .and_then(|(_, values)| values.get_mut(index));
        entry.map(|entry| *entry = value).is_some()
    }

    /// Whether both hold the same rows in the same order, with equal values.
    pub fn same_as(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(a, b)| std::ptr::eq(a.0, b.0) && a.1 == b.1)
    }

    #[inline(never)]
    fn find(&self, name: &str) -> Option<&(&'static OptionSpec<'static>, Vec<f64>)> {
        // Rules look options up at every step. Names are short, and `==` would call `memcmp`.
        let is_named = |known: &str| known.len() == name.len() && known.bytes().eq(name.bytes());
        self.0.iter().find(|(spec, _)| is_named(spec.name))
    }

    /// Empty if the option is unset, or not in this table.
    pub fn list(&self, name: &str) -> &[f64] {
        self.find(name).map_or(&[], |(_, values)| values)
    }

    pub fn optional(&self, name: &str) -> Option<f64> {
        self.list(name).first().copied()
    }

    /// Zero if the option is unset, or not in this table.
    #[inline(never)]
    pub fn number(&self, name: &str) -> f64 {
        self.optional(name).unwrap_or(0.0)
    }

    /// `number`, for an option that may differ between parameter groups.
    pub fn in_group(&self, name: &str, group: usize) -> f64 {
        self.list(name).get(group).copied().unwrap_or_else(|| self.number(name))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.number(name) != 0.0
    }

    pub fn choice(&self, name: &str) -> &'static str {
        self.find(name).map_or("", |(spec, values)| spec.choices[values[0] as usize])
    }

    /// The symbol and value of one entry of an option that is in this table.
    pub fn entry(&self, name: &str, index: usize) -> (&'static str, f64) {
        let (spec, values) = self.find(name).expect("a rule reads only its own options");
        (spec.symbols[index], values[index])
    }
}
