//! Reading an optimizer's configuration, whether it is a scene's run or stands alone.

use super::inert::Inert;
use super::schedule::{Driven, Schedule};
use super::{Plan, RULES, Rule, Surroundings, groups, transforms};
use crate::device::Settings;
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, Options};
use crate::lane::Dtype;
use std::rc::Rc;

const KEYS: [&str; 9] = [
    "optimizer",
    "dialect",
    "options",
    "schedule",
    "groups",
    "clip",
    "ema",
    "loss_scale",
    "grad_centralization",
];
/// Framework options that choose an implementation and leave the numbers alone.
const WITHOUT_EFFECT: [&str; 5] = ["use_locking", "foreach", "fused", "capturable", "differentiable"];

pub struct Recipe {
    pub rule: &'static Rule,
    pub dialect: Dialect,
    pub dtype: Dtype,
    #[cfg(feature = "full")]
    pub precision: super::emulation::Precision,
    pub schedule: Option<Rc<Schedule>>,
    /// The options that hold for every tensor, whatever its group.
    transforms: Options,
    /// For each parameter, its group's options.
    pub members: Vec<groups::Member>,
    /// The parameter whose rate stands for the run's: the first that no group gives another rate.
    pub leading: usize,
}

impl Recipe {
    /// `others` are the caller's own keys in `field`.
    pub fn check_keys(field: &Field, others: &[&str]) -> Result<()> {
        field.only(&[&KEYS, others].concat())
    }

    /// Call after `check_keys`. `names` are the parameters'.
    pub fn read(field: &Field, names: &[&str], dtype: Dtype) -> Result<Self> {
        let mut transforms =
            Options::read(transforms::GRADIENT_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let (rule, dialect) = find_rule(field)?;
        for (key, table) in [("clip", transforms::CLIP_OPTIONS), ("ema", transforms::EMA_OPTIONS)] {
            if let Some(given) = field.get(key).given() {
                transforms.merge(&Options::read(table, &given, dialect, &[])?);
            }
        }
        let mut recipe = Self {
            rule,
            dialect,
            dtype,
            #[cfg(feature = "full")]
            precision: super::emulation::Precision::plain(dtype),
            schedule: None,
            transforms,
            members: Vec::new(),
            leading: 0,
        };
        let options =
            recipe.override_options(Options::defaults(rule.options, dialect), &field.get("options"), &[])?;
        let has_momentum = options.optional("momentum").or(options.optional("betas")).is_some();
        let (centralize, lr) = (recipe.transforms.is_on("grad_centralization"), options.number("lr"));
        let rest = groups::Member { options, centralize, group: 0 };
        recipe.members = groups::assign(&recipe, &field.get("groups"), names, &rest)?;
        if let Some(schedule) = field.get("schedule").given() {
            let groups = recipe.members.iter().fold(1, |count, member| count.max(member.group + 1));
            let driven = Driven { dialect, has_momentum, groups };
            recipe.schedule = Some(Rc::new(Schedule::read(&schedule, driven, &[])?));
        }
        recipe.leading =
            recipe.members.iter().position(|member| member.options.number("lr") == lr).unwrap_or(0);
        Ok(recipe)
    }

    /// Has its plans follow the settings for precision and fusion.
    pub fn under(self, settings: &Settings) -> Self {
        Self {
            #[cfg(feature = "full")]
            precision: super::emulation::Precision::new(settings),
            ..self
        }
    }

    /// `base` with the options in `field` taking their place, checked as a whole.
    pub fn override_options(&self, base: Options, field: &Field, others: &[&str]) -> Result<Options> {
        let inert = Inert::check(self.rule.inert, field)?;
        let options = base.overridden(field, self.dialect, &[others, &WITHOUT_EFFECT, &inert].concat())?;
        for key in WITHOUT_EFFECT {
            field.get(key).flag_or(false)?;
        }
        for (option, transform, key) in
            [("max_grad_norm", "norm", "clip.norm"), ("loss_scale", "loss_scale", "loss_scale")]
        {
            if options.is_on(option) && self.transforms.is_on(transform) {
                return Err(field.get(option).error(Code::GivenTwice).text("other", key));
            }
        }
        (self.rule.check)(&options, field)?;
        Ok(options)
    }

    pub fn plan(&self, member: &groups::Member, shape: &[usize], around: Surroundings) -> Plan {
        let (mut rule, mut options) = (self.rule, member.options.clone());
        if let Some(companion) = rule.for_vectors.filter(|_| shape.len() < 2) {
            (rule, options) = (companion, Options::defaults(companion.options, self.dialect));
            for shared in ["lr", "weight_decay"] {
                options.set(shared, member.options.number(shared));
            }
        }
        options.merge(&self.transforms);
        options.set("grad_centralization", member.centralize.into());
        Plan::new(self, rule, options, member.group, shape, around)
    }
}

/// Without a dialect: torch, or the only one that has the optimizer.
fn find_rule(field: &Field) -> Result<(&'static Rule, Dialect)> {
    let mut names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
    names.dedup();
    let name = names[field.get("optimizer").choice(&names)?];
    let speaking =
        |dialect| Some((*RULES.iter().find(|rule| rule.name == name && rule.speaks(dialect))?, dialect));
    let given = field.get("dialect");
    let wanted =
        if given.is_given() { &Dialect::ALL[given.choice(&Dialect::NAMES)?..][..1] } else { &Dialect::ALL };
    wanted.iter().copied().find_map(speaking).ok_or_else(|| {
        let other = Dialect::NAMES[usize::from(wanted[0] == Dialect::Torch)];
        given.error(Code::NoSuchDialect).text("optimizer", name).text("allowed", other)
    })
}
