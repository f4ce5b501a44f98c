//! Reading an optimizer's configuration, whether it is a scene's run or stands alone.

use super::groups::{self, Member};
use super::precision::Precision;
use super::schedule::{Driven, Schedule};
use super::transforms::Transforms;
use super::{Plan, Surroundings};
use crate::device::Settings;
use crate::error::{Code, Result};
use crate::input::Field;
use crate::rules::{OptionValues, Rule};
use std::rc::Rc;

const KEYS: [&str; 10] = [
    "optimizer",
    "source",
    "dialect",
    "options",
    "schedule",
    "groups",
    "clip",
    "ema",
    "loss_scale",
    "grad_centralization",
];

pub struct Recipe {
    /// A group may have another.
    pub rule: Rc<Rule>,
    pub(super) precision: Precision,
    pub schedule: Option<Rc<Schedule>>,
    pub(super) transforms: Transforms,
    /// For each parameter, what it takes from its group.
    members: Vec<Member>,
    /// The parameter whose rate stands for the run's: the first that no group gives another rate.
    pub leading: usize,
}

impl Recipe {
    /// `others` are the caller's own keys in `field`.
    pub fn check_keys(field: &Field, others: &[&str]) -> Result<()> {
        field.only(&[&KEYS, others].concat())
    }

    /// Call after `check_keys`. `names` are the parameters', and `seed` is for stochastic rounding.
    pub fn read(field: &Field, names: &[&str], settings: &Settings, seed: u32) -> Result<Self> {
        let (transforms, rule) = (Transforms::read(field)?, Rule::read(field, None)?);
        let options = overridden(OptionValues::defaults(&rule), &field.get("options"), &[], &transforms)?;
        let (lr, has_momentum) =
            (options.get("lr"), options.get("momentum").or(options.get("betas")).is_some());
        let rest = Member {
            options,
            centralize: transforms.centralize,
            group: 0,
            path: field.get("source").path.into(),
        };
        let members = groups::assign(&field.get("groups"), names, &rest, &transforms)?;
        let groups = members.iter().fold(1, |count, member| count.max(member.group + 1));
        let schedule = match field.get("schedule").given() {
            Some(schedule) if lr.is_none() => return Err(Code::NoRateToSchedule.at(&schedule.path)),
            Some(schedule) => {
                Some(Schedule::read(&schedule, Driven { dialect: rule.dialect, has_momentum, groups }, &[])?)
            }
            None => None,
        };
        Ok(Self {
            rule,
            precision: Precision::new(settings, seed),
            schedule: schedule.map(Rc::new),
            transforms,
            leading: members.iter().position(|member| member.options.get("lr") == lr).unwrap_or(0),
            members,
        })
    }

    /// Gives new options to every parameter that has the recipe's own rule.
    pub fn change(&mut self, options: &Field) -> Result<()> {
        for member in self.members.iter_mut().filter(|member| Rc::ptr_eq(&member.options.rule, &self.rule)) {
            member.options = overridden(member.options.clone(), options, &[], &self.transforms)?;
        }
        Ok(())
    }

    /// Whether the rule of the parameter at `index` is for matrices alone.
    pub(super) fn needs_matrix(&self, index: usize) -> bool {
        self.members[index].options.rule.for_vectors.is_some()
    }

    /// For the parameter at `index`. A surface's weights count as a matrix of one row.
    pub fn plan(&self, index: usize, shape: &[usize], around: Surroundings) -> Result<Plan> {
        let member = &self.members[index];
        let (own, mut options) = (&member.options, member.options.clone());
        let companion = own.rule.for_vectors.as_ref().filter(|_| shape.len() < 2 && !around.surface);
        if let Some(rule) = companion.and_then(|name| Rule::built_in(name, own.rule.dialect)) {
            options = OptionValues::defaults(&rule);
            for shared in ["lr", "weight_decay"] {
                options
                    .index_of(shared)
                    .zip(own.get(shared))
                    .into_iter()
                    .for_each(|(at, value)| options.entries[at] = value);
            }
        }
        Plan::new(self, member, options, shape, around)
    }
}

/// `base` with the options in `field` taking their place. Keys in `others` are the caller's.
pub(super) fn overridden(
    base: OptionValues,
    field: &Field,
    others: &[&str],
    transforms: &Transforms,
) -> Result<OptionValues> {
    let options = base.overridden(field, others)?;
    for (option, transform, key) in [
        ("max_grad_norm", transforms.clip_norm, "clip.norm"),
        ("loss_scale", transforms.loss_scale, "loss_scale"),
    ] {
        if options.rule.is_built_in && options.is_on(option) && transform.is_some() {
            return Err(field.get(option).error(Code::GivenTwice).text("other", key));
        }
    }
    Ok(options)
}
