//! The built-in rules, and finding the rule that a recipe asks for.

use super::Rule;
#[cfg(feature = "full")]
use super::docstring::MINDSPORE_HEADING;
use crate::error::{Code, Result};
use crate::input::{Dialect, Field};
use crate::limits;
use std::cell::RefCell;
use std::rc::Rc;

/// The heading under which a menu lists a rule.
#[derive(Clone, Copy, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Common,
    Adam,
    Adaptive,
    Curvature,
    TuningFree,
    Descent,
}

/// A rule listed here gets its kernels, controls, equations and tests.
/// Two files may share a name if they share no dialect.
const FILES: &[(&str, Family, &str)] = &[
    ("SGD", Family::Common, include_str!("sgd.py")),
    ("ASGD", Family::Descent, include_str!("asgd.py")),
    ("Rprop", Family::Descent, include_str!("rprop.py")),
    ("Adagrad", Family::Adaptive, include_str!("adagrad.py")),
    ("Adadelta", Family::Adaptive, include_str!("adadelta.py")),
    ("RMSprop", Family::Common, include_str!("rmsprop.py")),
    ("Adam", Family::Common, include_str!("adam.py")),
    ("Adam", Family::Common, include_str!("adam_mindspore.py")),
    ("AdamW", Family::Common, include_str!("adamw.py")),
    ("AdamWeightDecay", Family::Adam, include_str!("adam_weight_decay.py")),
    ("Adamax", Family::Adam, include_str!("adamax.py")),
    ("NAdam", Family::Adam, include_str!("nadam.py")),
    ("RAdam", Family::Adam, include_str!("radam.py")),
    ("Adan", Family::Adam, include_str!("adan.py")),
    ("Adan", Family::Adam, include_str!("adan_mindcv.py")),
    ("Lion", Family::Common, include_str!("lion.py")),
    ("Muon", Family::Common, include_str!("muon.py")),
    ("AdamWScheduleFree", Family::TuningFree, include_str!("adamw_schedule_free.py")),
    ("Adafactor", Family::Adaptive, include_str!("adafactor.py")),
    ("LAMB", Family::Adam, include_str!("lamb.py")),
    ("Shampoo", Family::Curvature, include_str!("shampoo.py")),
    ("SOAP", Family::Curvature, include_str!("soap.py")),
    ("Sophia", Family::Curvature, include_str!("sophia.py")),
    ("Prodigy", Family::TuningFree, include_str!("prodigy.py")),
    ("AdEMAMix", Family::Adam, include_str!("ademamix.py")),
    ("Newton", Family::Curvature, include_str!("newton.py")),
];

/// The light build runs the rules of this many files. Of the rest it knows only the names.
#[cfg(feature = "full")]
const LIGHT_FILES: usize = 18;

/// Of a rule that has a `source` and no `optimizer`.
const UNNAMED: &str = "Custom";
/// How many users' rules are kept once nothing uses them, so that an edit or its undoing compiles nothing.
const IDLE_RULES_KEPT: usize = 8;

thread_local!(static PARSED: RefCell<Vec<Rc<Rule>>> = RefCell::default());

/// Taken from `FILES` by the compiler, so that the light build holds none of the texts.
const ENTRIES: [(&str, Family); FILES.len()] = {
    let (mut entries, mut at) = ([("", Family::Common); FILES.len()], 0);
    while at < entries.len() {
        entries[at] = (FILES[at].0, FILES[at].1);
        at += 1;
    }
    entries
};

pub(super) fn names() -> Vec<&'static str> {
    let mut names = ENTRIES.map(|(name, _)| name).to_vec();
    names.dedup();
    names
}

/// A file's text in one dialect, if it has that dialect.
///
/// The part of its docstring under the MindSpore heading is left out for PyTorch. For MindSpore it
/// stays, but for its lines `s.old is s.new`, which rename the state throughout.
#[cfg(feature = "full")]
fn text_in(file: &str, dialect: Dialect) -> Option<String> {
    let Some((head, rest)) = file.split_once(MINDSPORE_HEADING) else {
        return (file.contains("{dialect mindspore") == (dialect == Dialect::Mindspore))
            .then(|| file.to_owned());
    };
    let (section, body) = rest.split_at(rest.find("\"\"\"")?);
    if dialect == Dialect::Torch {
        return Some([head.trim_end(), "\n    ", body].concat());
    }
    let mut text = [head, "MindSpore's class differs in these:", section, body].concat();
    for line in section.split_inclusive('\n') {
        if let Some((old, new)) = line.trim().split_once(" is ") {
            text = text.replace(line, "").replace(old, new);
        }
    }
    Some(text)
}

fn find_parsed(is_wanted: &dyn Fn(&Rule) -> bool) -> Option<Rc<Rule>> {
    PARSED.with_borrow(|all| all.iter().find(|rule| is_wanted(rule)).cloned())
}

fn keep(rule: Rule) -> Rc<Rule> {
    let is_idle = |rule: &Rc<Rule>| !rule.is_built_in && Rc::strong_count(rule) == 1;
    PARSED.with_borrow_mut(|all| {
        let mut excess = all.iter().filter(|rule| is_idle(rule)).count().saturating_sub(IDLE_RULES_KEPT);
        all.retain(|rule| {
            let is_dropped = excess > 0 && is_idle(rule);
            excess -= usize::from(is_dropped);
            !is_dropped
        });
        all.push(Rc::new(rule));
        all[all.len() - 1].clone()
    })
}

impl Rule {
    /// From the keys `optimizer`, `dialect` and `source` of a recipe or group. The same rule gives the same `Rc`.
    ///
    /// Without a `dialect`, it is `dialect_by_default` if the rule has that, or else torch, or else its only one.
    pub fn read(field: &Field, dialect_by_default: Option<Dialect>) -> Result<Rc<Self>> {
        let (name, given) = (field.get("optimizer"), field.get("dialect"));
        let read_dialect = || match given.is_given() {
            true => given.choice(&Dialect::NAMES).map(|index| Some(Dialect::ALL[index])),
            false => Ok(None),
        };
        #[cfg(feature = "full")]
        if let Some(source) = field.get("source").given() {
            let title = if name.is_given() { name.text()? } else { UNNAMED };
            limits::LABEL_LENGTH.check(title.chars().count() as f64, &name.path)?;
            return Self::from_source(title, &source, read_dialect()?, dialect_by_default);
        }
        let names = names();
        let name = names[name.choice(&names)?];
        #[cfg(not(feature = "full"))]
        if find_parsed(&|rule| rule.name == name).is_none() {
            return Err(Code::NeedsFullBuild.at(""));
        }
        if let Some(dialect) = read_dialect()? {
            let other = Dialect::NAMES[usize::from(dialect == Dialect::Torch)];
            let refusal = || given.error(Code::NoSuchDialect).text("optimizer", name).text("allowed", other);
            return Self::built_in(name, dialect).ok_or_else(refusal);
        }
        let mut dialects = dialect_by_default.into_iter().chain(Dialect::ALL);
        Ok(dialects.find_map(|dialect| Self::built_in(name, dialect)).expect("every file has a dialect"))
    }

    /// A `given` dialect outranks the one that the text declares.
    #[cfg(feature = "full")]
    fn from_source(
        name: &str,
        source: &Field,
        given: Option<Dialect>,
        by_default: Option<Dialect>,
    ) -> Result<Rc<Self>> {
        let mut rule = Self::parse(name, source.text()?, by_default.unwrap_or(Dialect::Torch), &source.path)?;
        rule.dialect = given.unwrap_or(rule.dialect);
        let is_same = |other: &Self| {
            !other.is_built_in
                && (&other.name, other.dialect, &other.text) == (&rule.name, rule.dialect, &rule.text)
        };
        Ok(find_parsed(&is_same).unwrap_or_else(|| keep(rule)))
    }

    pub fn built_in(name: &str, dialect: Dialect) -> Option<Rc<Self>> {
        let found = find_parsed(&|rule| rule.is_built_in && rule.name == name && rule.dialect == dialect);
        #[cfg(feature = "full")]
        let found = found.or_else(|| {
            let text =
                FILES.iter().filter(|file| file.0 == name).find_map(|file| text_in(file.2, dialect))?;
            let Ok(rule) = Self::parse(name, &text, dialect, "") else { panic!("{name} does not parse") };
            Some(keep(Self { is_built_in: true, ..rule }))
        });
        found
    }

    #[cfg(feature = "full")]
    pub fn is_in_light_build(&self) -> bool {
        ENTRIES[..LIGHT_FILES].iter().any(|(name, _)| *name == self.name)
    }

    /// Gives the light build its rules, from what `optim::pack_rules` gave in the full one.
    #[cfg(not(feature = "full"))]
    pub fn unpack(packed: &[u8]) {
        let rules: Vec<(Self, &[u8])> = postcard::from_bytes(packed).ok().expect("the builds match");
        for (rule, recordings) in rules {
            PARSED.with_borrow_mut(|all| all.push(Rc::new(Self { recordings: recordings.to_vec(), ..rule })));
        }
    }

    /// Of a built-in rule.
    pub fn family(&self) -> Family {
        ENTRIES.iter().find(|(name, _)| *name == self.name).map_or(Family::Common, |(_, family)| *family)
    }

    /// Every built-in rule in every dialect, in the catalog's order.
    pub fn all() -> Vec<Rc<Self>> {
        let in_each_dialect =
            |name| Dialect::ALL.into_iter().filter_map(move |dialect| Self::built_in(name, dialect));
        names().into_iter().flat_map(in_each_dialect).collect()
    }
}
