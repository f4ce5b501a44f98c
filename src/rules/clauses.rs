//! The clauses between a declaration's braces. Each `apply` gives None for one that does not fit.

use super::docstring::{number, owned, words};
use super::{Pace, PaceKind, Role, Rule, RuleOption, StateSpec, UpdateSize, registry};
use crate::input::{Dialect, OptionKind, Range, Slider, SliderScale};

// The clauses that each kind of name takes, by example, for error messages.
pub const OPTION_CLAUSES: &str = "symbol β_1|in [0, 1)|slider log 1e-5 10|integer|choices one other|\
    alias other_name|example 1|required|absent|ascending|needs_momentum|none_is_zero|shared";
pub const STATE_CLAUSES: &str = "symbol m|momentum|signed|magnitude|scalar|first_use";
pub const RULE_CLAUSES: &str = "pace length 0.3|update spectral|dialect mindspore|follows torch.optim|vectors AdamW|embeddings AdamW|spares bias";

fn finite(word: &str) -> Option<f64> {
    number(word).filter(|value| value.is_finite())
}

/// Reads `[0, 1) (1, inf)`.
fn ranges(text: &str) -> Option<Vec<Range>> {
    let mut all = Vec::new();
    for interval in text.split_inclusive([')', ']']).map(str::trim) {
        let [min, max] = words(interval.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?)[..] else {
            return None;
        };
        let (min, max) = (number(min)?, number(max)?);
        let min_open = interval.starts_with('(') && min.is_finite();
        all.push((min < max).then_some(Range {
            min,
            max,
            min_open,
            max_open: interval.ends_with(')') && max.is_finite(),
        })?);
    }
    Some(all)
}

fn slider(scale: &str, from: f64, to: f64) -> Option<Slider> {
    let scale = match scale {
        "linear" => SliderScale::Linear,
        "log" if from > 0.0 => SliderScale::Log,
        "near_one" if to < 1.0 => SliderScale::NearOne,
        _ => return None,
    };
    (from < to).then_some(Slider { scale, from, to })
}

impl RuleOption {
    pub(super) fn apply(&mut self, keyword: &str, rest: &str) -> Option<()> {
        let (given, length) = (words(rest), self.symbols.len());
        match (keyword, &given[..]) {
            ("alias", _) if given.len() == length => self.aliases = owned(&given),
            ("absent", []) if !self.is_required => self.is_absent = true,
            ("shared", []) => self.is_shared = true,
            ("needs_momentum", []) => self.needs_momentum = true,
            ("choices", [_, ..])
                if self.kind == OptionKind::Text || self.default.is_empty() && length == 1 =>
            {
                if let Some(default) = self.default.first_mut() {
                    *default = given.iter().position(|choice| *choice == self.choices[0])? as f64;
                }
                (self.kind, self.choices, self.example) = (OptionKind::Choice, owned(&given), Vec::new());
            }
            _ if !self.is_numeric() => return None,
            ("symbol", _) if given.len() == length => self.symbols = owned(&given),
            ("in", _) => self.ranges = ranges(rest).filter(|all| all.len() == 1 || all.len() == length)?,
            ("slider", [scale, from, to]) => self.slider = Some(slider(scale, finite(from)?, finite(to)?)?),
            ("integer", []) => self.kind = OptionKind::Integer,
            ("example", [value]) if self.default.is_empty() && length == 1 => {
                self.example = vec![finite(value)?]
            }
            ("required", []) if !self.is_absent => {
                self.is_required = true;
                self.example.append(&mut self.default);
            }
            ("none_is_zero", []) => self.none_is_zero = true,
            ("ascending", []) => self.is_ascending = true,
            _ => return None,
        }
        Some(())
    }
}

impl StateSpec {
    pub(super) fn apply(&mut self, keyword: &str, rest: &str) -> Option<()> {
        match (keyword, &words(rest)[..]) {
            ("symbol", [symbol]) => self.symbol = String::from(*symbol),
            ("momentum", []) => self.role = Role::Momentum,
            ("signed", []) => self.role = Role::Signed,
            ("magnitude", []) => self.role = Role::Magnitude,
            ("scalar", []) => self.is_scalar = true,
            ("first_use", []) => (self.is_scalar, self.is_first_use_flag) = (true, true),
            _ => return None,
        }
        Some(())
    }
}

impl Rule {
    pub(super) fn apply_to_step(&mut self, keyword: &str, rest: &str) -> Option<()> {
        let positive = |word: &str| finite(word).filter(|it| *it > 0.0);
        let given = words(rest);
        match (keyword, &given[..]) {
            ("pace", [kind, factor, in_network] | [kind, factor @ in_network]) => {
                let kind = match *kind {
                    "gradient" => PaceKind::Gradient,
                    "length" => PaceKind::Length,
                    "fixed" => PaceKind::Fixed,
                    _ => return None,
                };
                self.pace = Pace { kind, factor: positive(factor)?, in_network: positive(in_network)? }
            }
            ("update", ["spectral"]) => self.update_size = Some(UpdateSize::Spectral),
            ("update", ["relative"]) => self.update_size = Some(UpdateSize::Relative),
            ("dialect", [name]) => {
                self.dialect = Dialect::ALL[Dialect::NAMES.iter().position(|it| it == name)?]
            }
            ("follows", [_, ..]) => self.follows = rest.to_owned(),
            ("vectors", [name]) if registry::names().contains(name) => {
                self.for_vectors = Some(rest.to_owned())
            }
            ("embeddings", [name]) if registry::names().contains(name) => {
                self.for_embeddings = Some(rest.to_owned())
            }
            ("spares", [_, ..]) => self.spared_from_decay = owned(&given),
            _ => return None,
        }
        Some(())
    }
}
