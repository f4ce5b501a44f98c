//! A place in the input, which knows its own path and reads itself as one type or fails.

use super::value::abridged;
use super::{Value, nearest};
use crate::error::{Code, Error, Result, show_number};
use crate::limits::Limit;

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Range {
    pub min: f64,
    pub max: f64,
    pub min_open: bool,
    pub max_open: bool,
}

impl Range {
    pub const ANY: Self = Self::closed(f64::NEG_INFINITY, f64::INFINITY);
    pub const NOT_NEGATIVE: Self = Self::at_least(0.0);
    pub const POSITIVE: Self = Self::NOT_NEGATIVE.above();
    pub const UNIT: Self = Self::closed(0.0, 1.0);

    pub const fn closed(min: f64, max: f64) -> Self {
        Self { min, max, min_open: false, max_open: false }
    }

    pub const fn at_least(min: f64) -> Self {
        Self::closed(min, f64::INFINITY)
    }

    /// Without its lower end.
    pub const fn above(self) -> Self {
        Self { min_open: true, ..self }
    }

    /// Without its upper end.
    pub const fn below(self) -> Self {
        Self { max_open: true, ..self }
    }

    pub fn holds(self, value: f64) -> bool {
        let too_low = value < self.min || (self.min_open && value == self.min);
        let too_high = value > self.max || (self.max_open && value == self.max);
        value.is_finite() && !too_low && !too_high
    }

    pub fn check(self, value: f64, path: &str) -> Result<f64> {
        if !value.is_finite() {
            return Err(Code::NotFinite.at(path).number("value", value));
        }
        if !self.holds(value) {
            return Err(Code::OutOfRange.at(path).number("value", value).text("allowed", &self.notation()));
        }
        Ok(value)
    }

    fn notation(self) -> String {
        let (min, max) = (show_number(self.min), show_number(self.max));
        if self.max.is_infinite() {
            return format!("{} {min}", if self.min_open { ">" } else { "≥" });
        }
        format!(
            "{}{min}, {max}{}",
            if self.min_open { "(" } else { "[" },
            if self.max_open { ")" } else { "]" }
        )
    }
}

/// A missing key, `undefined` and `null` (Python's `None`) are all absent.
#[derive(Clone)]
pub struct Field<'a> {
    pub value: &'a Value,
    pub path: String,
}

impl<'a> Field<'a> {
    pub fn new(value: &'a Value, path: &str) -> Self {
        Self { value, path: path.to_owned() }
    }

    #[inline(never)]
    pub fn get(&self, key: &str) -> Self {
        self.get_near(key, 0)
    }

    /// Looks at `position` first, so that taking many keys in their order takes linear time.
    #[inline(never)]
    pub fn get_near(&self, key: &str, position: usize) -> Self {
        let found = match self.value {
            Value::Map(entries) => {
                entries.get(position).into_iter().chain(entries).find(|(name, _)| name == key).map(|it| &it.1)
            }
            _ => None,
        };
        let path =
            if self.path.is_empty() { abridged(key) } else { format!("{}.{}", self.path, abridged(key)) };
        Self { value: found.unwrap_or(&Value::Null), path }
    }

    pub fn is_given(&self) -> bool {
        !matches!(self.value, Value::Null)
    }

    pub fn given(self) -> Option<Self> {
        self.is_given().then_some(self)
    }

    pub fn error(&self, code: Code) -> Error {
        code.at(&self.path).text("value", &self.value.describe())
    }

    pub fn expected(&self, what: &str) -> Error {
        self.error(if self.is_given() { Code::WrongType } else { Code::Missing }).text("expected", what)
    }

    /// The error for a name that is not among `known`.
    pub fn unknown(&self, code: Code, name: &str, known: &[&str]) -> Error {
        code.at(&self.path)
            .text("value", &abridged(name))
            .text("nearest", nearest(name, known).unwrap_or(""))
            .text("allowed", &known[..known.len().min(40)].join(", "))
    }

    #[inline(never)]
    pub fn keys(&self) -> Result<Vec<&'a str>> {
        match self.value {
            Value::Map(entries) => Ok(entries.iter().map(|(key, _)| key.as_str()).collect()),
            _ => Err(self.expected("object")),
        }
    }

    /// Requires an object whose keys are all among `known`.
    #[inline(never)]
    pub fn only(&self, known: &[&str]) -> Result<()> {
        let mut keys = self.keys()?.into_iter().enumerate();
        match keys.find(|(at, key)| known.get(*at) != Some(key) && !known.contains(key)) {
            Some((_, key)) => Err(self.get(key).unknown(Code::UnknownKey, key, known)),
            None => Ok(()),
        }
    }

    #[inline(never)]
    pub fn items(&self, limit: Limit) -> Result<Vec<Self>> {
        let Value::List(items) = self.value else { return Err(self.expected("list")) };
        limit.check(items.len() as f64, &self.path)?;
        Ok(items
            .iter()
            .enumerate()
            .map(|(i, value)| Self { value, path: format!("{}[{i}]", self.path) })
            .collect())
    }

    #[inline(never)]
    pub fn tuple(&self, length: usize) -> Result<Vec<Self>> {
        match self.value {
            Value::List(items) if items.len() != length => {
                Err(Code::WrongLength.at(&self.path).count("value", items.len()).count("expected", length))
            }
            _ => self.items(crate::limits::INPUT_VALUES),
        }
    }

    pub fn pair(&self, range: Range) -> Result<[f64; 2]> {
        let items = self.tuple(2)?;
        Ok([items[0].number(range)?, items[1].number(range)?])
    }

    #[inline(never)]
    pub fn number(&self, range: Range) -> Result<f64> {
        match self.value {
            Value::Number(value) => range.check(*value, &self.path),
            _ => Err(self.expected("number")),
        }
    }

    #[inline(never)]
    pub fn integer(&self, range: Range) -> Result<f64> {
        match self.value {
            Value::Number(value) if !value.is_finite() || value.fract() == 0.0 => {
                range.check(*value, &self.path)
            }
            _ => Err(self.expected("integer")),
        }
    }

    pub fn integer_or(&self, default: f64, range: Range) -> Result<f64> {
        if self.is_given() { self.integer(range) } else { Ok(default) }
    }

    #[inline(never)]
    pub fn flag_or(&self, default: bool) -> Result<bool> {
        match self.value {
            Value::Bool(value) => Ok(*value),
            Value::Null => Ok(default),
            _ => Err(self.expected("boolean")),
        }
    }

    #[inline(never)]
    pub fn text(&self) -> Result<&'a str> {
        match self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.expected("text")),
        }
    }

    /// The index of this field's text in `names`.
    #[inline(never)]
    pub fn choice(&self, names: &[&str]) -> Result<usize> {
        let text = self.text()?;
        names
            .iter()
            .position(|name| *name == text)
            .ok_or_else(|| self.unknown(Code::UnknownName, text, names))
    }
}
