//! Reading an optimizer's configuration, whether it is a scene's run or stands alone.

use super::groups::{self, Candidate, Group, SHARED_WITH_COMPANION};
use super::precision::Precision;
use super::schedule::{Driven, Schedule};
use super::transforms::Transforms;
use super::{Plan, Plans, Surroundings};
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
    groups: Vec<Group>,
    /// What sets some parameters' plan apart from the others', in the order of the first to have each.
    kinds: Vec<Kind>,
    /// For each parameter, its place among those.
    places: Rc<[usize]>,
    around: Surroundings,
    /// The parameter whose rate stands for the run's: the first that no group gives another rate.
    pub leading: usize,
}

#[derive(PartialEq)]
struct Kind {
    group: usize,
    shape: Vec<usize>,
    traits: Traits,
    /// From weight decay, by its name.
    is_spared: bool,
    /// To its group's companion.
    is_handed_on: bool,
}

/// What a model says of one of its parameters.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Traits {
    /// Whether autocast leaves it in f32, as it does a norm's weight.
    pub stays_f32: bool,
    /// Set under μP.
    #[cfg(feature = "full")]
    pub widening: Option<super::Widening>,
}

/// What a recipe is read for.
pub struct Trainee<'a> {
    /// Their names and shapes.
    pub parameters: &'a [(&'a str, &'a [usize])],
    /// For each of a model's parameters. Other tensors have none.
    pub traits: &'a [Traits],
    pub around: Surroundings,
    /// For stochastic rounding.
    pub seed: u32,
    /// How long it trains, where that is known.
    pub steps: Option<u32>,
}

impl Recipe {
    /// `others` are the caller's own keys in `field`.
    pub fn check_keys(field: &Field, others: &[&str]) -> Result<()> {
        field.only(&[&KEYS, others].concat())
    }

    /// Call after `check_keys`.
    pub fn read(field: &Field, trainee: &Trainee, settings: &Settings) -> Result<Self> {
        let &Trainee { parameters, traits, around, seed, steps } = trainee;
        let transforms = Transforms::read(field)?;
        let mut rest = Group::of_rule(field, None, transforms.centralize)?;
        rest.options = overridden(rest.options, 1.0, &field.get("options"), &[], &transforms)?;
        let (rule, lr) = (rest.options.rule.clone(), rest.options.get("lr"));
        // A surface's weights count as a matrix of one row.
        let candidate = |&(name, shape): &(_, &[usize])| Candidate {
            name,
            is_vector: shape.len() < 2 && !around.surface,
            is_in_network: around.network,
        };
        let candidates: Vec<_> = parameters.iter().map(candidate).collect();
        let (groups, group_of) = groups::assign(&field.get("groups"), &candidates, rest, &transforms)?;

        let (mut kinds, mut places) = (Vec::new(), Vec::new());
        for (((name, shape), group), candidate) in parameters.iter().zip(&group_of).zip(&candidates) {
            let is_spared =
                groups.len() == 1 && rule.spared_from_decay.iter().any(|part| name.contains(part));
            let is_handed_on = groups[*group].hands_on(candidate);
            let traits =
                traits.get(places.len()).filter(|_| cfg!(feature = "full")).copied().unwrap_or_default();
            let kind = Kind { group: *group, shape: shape.to_vec(), traits, is_spared, is_handed_on };
            places.push(kinds.iter().position(|other| *other == kind).unwrap_or_else(|| {
                kinds.push(kind);
                kinds.len() - 1
            }));
        }
        let is_had = |name| kinds.iter().any(|kind| groups[kind.group].options.get(name).is_some());
        let schedule = match field.get("schedule").given() {
            Some(schedule) if !is_had("lr") => return Err(Code::NoRateToSchedule.at(&schedule.path)),
            Some(schedule) => {
                let has_momentum = is_had("momentum") || is_had("betas");
                let groups = group_of.iter().fold(1, |count, group| count.max(group + 1));
                Some(Schedule::read(
                    &schedule,
                    Driven { dialect: rule.dialect, has_momentum, groups, steps },
                    &[],
                )?)
            }
            None => None,
        };
        let leads = |group: &usize| !groups[*group].has_own_rule && groups[*group].options.get("lr") == lr;
        Ok(Self {
            rule,
            precision: Precision::new(settings, seed),
            schedule: schedule.map(Rc::new),
            transforms,
            leading: group_of.iter().position(leads).unwrap_or(0),
            groups,
            kinds,
            places: places.into(),
            around,
        })
    }

    /// Gives new options, for the updates after `step`, to every group that has no rule of its own.
    pub fn change(&mut self, step: u32, options: &Field) -> Result<()> {
        for group in self.groups.iter_mut().filter(|group| !group.has_own_rule) {
            group.options =
                overridden(group.options.clone(), f64::from(step) + 1.0, options, &[], &self.transforms)?;
        }
        if self.kinds.iter().all(|kind| self.groups[kind.group].has_own_rule) {
            let other = &self.groups[self.kinds[0].group].options.rule;
            return Err(options.error(Code::WithoutEffect).text("optimizer", &other.name));
        }
        Ok(())
    }

    /// Whether the rule of the parameter at `index` is for matrices alone.
    pub(super) fn needs_matrix(&self, index: usize) -> bool {
        self.groups[self.kinds[self.places[index]].group].options.rule.for_vectors.is_some()
    }

    /// With the options as they now stand.
    pub fn plans(&self) -> Result<Plans> {
        let mut distinct = Vec::new();
        for Kind { group, shape, traits, is_spared, is_handed_on } in &self.kinds {
            let group = &self.groups[*group];
            let mut options = group.options.clone();
            if let Some(companion) =
                group.companion.as_ref().filter(|_| cfg!(feature = "full") && *is_handed_on)
            {
                options = companion.clone();
                SHARED_WITH_COMPANION.iter().for_each(|name| options.adopt(&group.options, name));
            }
            if *is_spared {
                options.set("weight_decay", 0.0);
            }
            distinct.push(Plan::new(self, group, options, (shape, *traits), self.around)?);
        }
        Ok(Plans { distinct, places: self.places.clone() })
    }
}

/// `base` with the options in `field` taking their place from update `first` on. Keys in `others` are the caller's.
pub(super) fn overridden(
    base: OptionValues,
    first: f64,
    field: &Field,
    others: &[&str],
    transforms: &Transforms,
) -> Result<OptionValues> {
    let options = base.overridden(first, field, others)?;
    for (option, transform, key) in [
        ("max_grad_norm", transforms.clip_norm, "clip.norm"),
        ("loss_scale", transforms.loss_scale, "loss_scale"),
    ] {
        // LAMB clips by default, so only an option that is given can clash.
        let is_given = options.is_on(option) && field.get(option).is_given();
        if options.rule.is_built_in && is_given && transform.is_some() {
            return Err(field.get(option).error(Code::GivenTwice).text("other", key));
        }
    }
    Ok(options)
}
