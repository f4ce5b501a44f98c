//! One of a rule's options: what its default implies, until the docstring says more.

use super::symbols;
use crate::input::{OptionKind, OptionRow, Range, Slider, SliderScale};
use crate::language::{Literal, Parameter};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Serialize, Deserialize)]
pub struct RuleOption {
    pub name: String,
    pub help: String,
    pub kind: OptionKind,
    /// Its places in `OptionValues::entries`.
    pub entries: std::ops::Range<usize>,
    /// One for each entry.
    pub symbols: Vec<String>,
    /// Flags are 0 or 1 and choices are indices. Empty where there is no default.
    pub default: Vec<f64>,
    /// Other names, one for each entry.
    pub aliases: Vec<String>,
    pub choices: Vec<String>,
    /// Whether this dialect's class lacks the option, which then keeps its default.
    pub is_absent: bool,
    pub is_tuple: bool,
    /// Whether the default is written as a whole number, as a count of steps would be.
    #[serde(skip)]
    pub is_whole: bool,
    pub(super) is_required: bool,
    /// A starting value for a control, where there is no default.
    #[serde(skip)]
    pub(super) example: Vec<f64>,
    /// None, one for all the entries, or one for each.
    pub(super) ranges: Vec<Range>,
    #[serde(skip)]
    pub(super) slider: Option<Slider>,
    pub(super) is_ascending: bool,
    pub(super) needs_momentum: bool,
    /// Whether `None`, which some classes take for "off", is read as 0 and not as the default.
    #[serde(skip)]
    pub(super) none_is_zero: bool,
    /// Whether all groups with this rule must give it one value, since it steers what their tensors share.
    #[serde(skip)]
    pub is_shared: bool,
}

impl RuleOption {
    pub(super) fn undeclared(parameter: &Parameter) -> Self {
        let name = &*parameter.name;
        let (kind, default) = match &parameter.default {
            Literal::Required | Literal::None => (OptionKind::Number, Vec::new()),
            Literal::Number(value) => (OptionKind::Number, vec![*value]),
            Literal::Numbers(values) => (OptionKind::Number, values.clone()),
            Literal::Flag(is_on) => (OptionKind::Flag, vec![f64::from(*is_on)]),
            Literal::Text(_) => (OptionKind::Text, vec![0.0]),
        };
        let is_tuple = matches!(parameter.default, Literal::Numbers(_));
        Self {
            name: name.to_owned(),
            help: String::new(),
            kind,
            entries: 0..0,
            symbols: match kind {
                _ if is_tuple => (0..default.len()).map(|index| symbols::guess_entry(name, index)).collect(),
                OptionKind::Number => vec![symbols::guess(name)],
                _ => vec![String::new()],
            },
            example: if default.is_empty() { vec![1.0] } else { Vec::new() },
            default,
            aliases: Vec::new(),
            choices: match &parameter.default {
                Literal::Text(text) => vec![String::from(&**text)],
                _ => Vec::new(),
            },
            is_absent: false,
            is_tuple,
            is_whole: parameter.is_whole,
            is_required: matches!(parameter.default, Literal::Required),
            ranges: Vec::new(),
            slider: None,
            is_ascending: false,
            needs_momentum: false,
            none_is_zero: false,
            is_shared: false,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, OptionKind::Number | OptionKind::Integer)
    }

    /// The smallest range that holds every entry's.
    pub(super) fn range(&self) -> Range {
        let widest = if self.is_numeric() { Range::ANY } else { Range::NOT_NEGATIVE };
        let joined = self.ranges.iter().copied().reduce(|a, b| {
            let low = if b.min < a.min || (b.min == a.min && a.min_open) { b } else { a };
            let high = if b.max > a.max || (b.max == a.max && a.max_open) { b } else { a };
            Range { max: high.max, max_open: high.max_open, ..low }
        });
        joined.unwrap_or(widest)
    }

    /// The least and the greatest of the values that a control starts with.
    pub(super) fn span(&self) -> (f64, f64) {
        let values = self.default.iter().chain(&self.example);
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
            (low.min(*value), high.max(*value))
        })
    }

    fn guess_slider(&self) -> Slider {
        use SliderScale::*;
        let ((low, high), range) = (self.span(), self.range());
        let (scale, from, to) = match () {
            _ if !self.is_numeric() || !(high - low).is_finite() => (Linear, 0.0, 1.0),
            _ if low < 0.0 => (Linear, -4.0 * high.max(-low), 4.0 * high.max(-low)),
            _ if self.is_whole && (2.0..1000.0).contains(&low) => (Whole, 1.0, 4.0 * high),
            _ if low > 0.0 && (high < 0.1 || low >= 100.0) => (Log, low / 100.0, high * 100.0),
            _ if low >= 0.5 && high < 1.0 => (NearOne, 0.0, high.max(0.9999)),
            _ if high < 1.0 => (Linear, 0.0, 1.0),
            _ => (Linear, 0.0, 4.0 * high),
        };
        match (from.max(range.min), to.min(range.max)) {
            (from, to) if from < to => Slider { scale, from, to },
            _ => Slider { scale, from, to },
        }
    }

    /// Lends the option as a row, which is what checks a value and makes a control.
    pub fn with_row<R>(&self, action: impl FnOnce(&OptionRow) -> R) -> R {
        #[inline(never)]
        fn borrowed(names: &[String]) -> Vec<&str> {
            names.iter().map(String::as_str).collect()
        }
        action(&OptionRow {
            name: &self.name,
            help: &self.help,
            kind: self.kind,
            symbols: &borrowed(&self.symbols),
            default: &self.default,
            example: &self.example,
            required: self.is_required,
            choices: &borrowed(&self.choices),
            aliases: &borrowed(&self.aliases),
            #[cfg(feature = "full")]
            slider: self.slider.unwrap_or_else(|| self.guess_slider()),
            range: self.range(),
            per_group: false,
            only: None,
        })
    }
}

/// An option as the catalog lists it.
pub struct Row<'a>(pub(super) &'a RuleOption);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.with_row(|row| row.serialize(serializer))
    }
}
