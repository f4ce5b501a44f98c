//! Parameter groups, chosen by name pattern.

use super::recipe::overridden;
use super::transforms::Transforms;
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, Value};
use crate::limits;
use crate::rules::{OptionValues, Rule};
use std::rc::Rc;

/// The options that a rule for matrices hands on to its companion.
pub const SHARED_WITH_COMPANION: [&str; 2] = ["lr", "weight_decay"];
/// A transformer's tables of tokens. Their rows are looked up one by one, so rules for matrices do them no good.
pub const EMBEDDINGS: [&str; 2] = ["model.embed_tokens.weight", "lm_head.weight"];

/// What a group's parameters take from it. Those that no group claims form the last one.
#[derive(Clone)]
pub struct Group {
    pub options: OptionValues,
    /// Under a rule for matrices, those of the rule that trains what it leaves.
    pub companion: Option<OptionValues>,
    pub centralize: bool,
    /// Its place among the groups.
    pub place: usize,
    /// Whether it names a rule itself, and so takes nothing from the recipe's options or their changes.
    pub has_own_rule: bool,
    /// Of the field that holds its rule's text, for errors.
    pub path: Rc<str>,
}

/// A parameter, as groups see it.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub is_vector: bool,
    pub is_in_network: bool,
}

impl Group {
    /// With the defaults of the rule that `field` names.
    pub fn of_rule(field: &Field, by_default: Option<Dialect>, centralize: bool) -> Result<Self> {
        let rule = Rule::read(field, by_default)?;
        let companion =
            rule.for_vectors.as_ref().or(rule.for_embeddings.as_ref()).filter(|_| cfg!(feature = "full"));
        Ok(Self {
            options: OptionValues::defaults(&rule),
            companion: companion
                .and_then(|name| Rule::built_in(name, rule.dialect))
                .map(|rule| OptionValues::defaults(&rule)),
            centralize,
            place: 0,
            has_own_rule: by_default.is_some(),
            path: field.get("source").path.into(),
        })
    }

    /// Whether its companion trains a parameter. A group that names its rule itself keeps the embeddings.
    pub fn hands_on(&self, parameter: &Candidate) -> bool {
        let is_embedding = || parameter.is_in_network && EMBEDDINGS.contains(&parameter.name);
        cfg!(feature = "full")
            && self.companion.is_some()
            && (parameter.is_vector && self.options.rule.for_vectors.is_some()
                || !self.has_own_rule && is_embedding())
    }
}

/// The groups, with `rest` last, and the place of each parameter's.
pub fn assign(
    field: &Field,
    parameters: &[Candidate],
    rest: Group,
    transforms: &Transforms,
) -> Result<(Vec<Group>, Vec<usize>)> {
    // A surface has one parameter, so few of its scenes have groups.
    if !cfg!(feature = "full") {
        return match field.is_given() {
            true => Err(Code::NeedsFullBuild.at("")),
            false => Ok((vec![rest], vec![0; parameters.len()])),
        };
    }
    let fields = if field.is_given() { field.items(limits::LIST_ENTRIES)? } else { Vec::new() };
    let names: Vec<_> = parameters.iter().map(|it| it.name).collect();
    let (mut groups, mut places) = (Vec::new(), vec![fields.len(); names.len()]);
    for (place, group) in fields.iter().enumerate() {
        group.keys()?;
        let patterns = group.get("params");
        let listed = matches!(patterns.value, Value::List(_));
        let all = if listed { patterns.items(limits::TENSORS)? } else { vec![patterns.clone()] };
        if all.is_empty() {
            return Err(patterns.error(Code::Empty));
        }
        let mut members = Vec::new();
        for pattern in all {
            let text = pattern.text()?;
            let matched: Vec<usize> = (0..names.len()).filter(|index| matches(text, names[*index])).collect();
            if matched.is_empty() {
                return Err(pattern.unknown(Code::MatchesNothing, text, &names));
            }
            for index in matched {
                if let Some(other) = fields[..place].get(std::mem::replace(&mut places[index], place)) {
                    let error = pattern.error(Code::InTwoGroups).text("name", names[index]);
                    return Err(error.text("other", &other.path));
                }
                members.push(&parameters[index]);
            }
        }
        groups.push(Group { place, ..read_group(group, &members, &rest, transforms)? });
    }
    groups.push(Group { place: fields.len(), ..rest });
    check_shared(&groups, &places, &fields)?;
    Ok((groups, places))
}

/// Fails if groups of one rule differ in an option that it declares `shared`. A rate of 0 only freezes its group.
fn check_shared(groups: &[Group], places: &[usize], fields: &[Field]) -> Result<()> {
    let used: Vec<_> = groups.iter().filter(|group| places.contains(&group.place)).collect();
    for (at, Group { options, place, .. }) in used.iter().enumerate() {
        for name in options.rule.options.iter().filter(|option| option.is_shared).map(|option| &option.name) {
            let is_frozen = |options: &OptionValues| options.get("lr") == Some(0.0);
            let differs = |other: &&&Group| {
                Rc::ptr_eq(&other.options.rule, &options.rule)
                    && other.options.list(name) != options.list(name)
                    && !(is_frozen(options) || is_frozen(&other.options))
            };
            if let Some(other) = used[at + 1..].iter().find(differs) {
                let given = fields.get(other.place).and_then(|field| field.get(name).given());
                let blamed = given.unwrap_or_else(|| fields[*place].get(name));
                return Err(blamed.error(Code::SharedOption).text("optimizer", &options.rule.name));
            }
        }
    }
    Ok(())
}

fn read_group(field: &Field, members: &[&Candidate], rest: &Group, transforms: &Transforms) -> Result<Group> {
    let (mut group, mut keys) = (rest.clone(), vec!["params", "grad_centralization", "optimizer", "source"]);
    if field.get("optimizer").is_given() || field.get("source").is_given() {
        group = Group::of_rule(field, Some(rest.options.rule.dialect), rest.centralize)?;
        keys.push("dialect");
    } else if let Some(shared) = field.get("max_grad_norm").given().filter(|_| rest.options.rule.is_built_in)
    {
        return Err(shared.error(Code::NotPerGroup));
    }
    group.centralize = field.get("grad_centralization").flag_or(rest.centralize)?;
    let hands_all_on = members.iter().all(|member| group.hands_on(member));
    match &mut group.companion {
        // The rule for matrices trains none of these, so the options are those of the rule that does.
        Some(companion) if hands_all_on => {
            let idle =
                group.options.rule.offered_options().filter(|it| companion.rule.option(&it.name).is_none());
            if let Some(given) = idle.filter_map(|option| field.get(&option.name).given()).next() {
                return Err(given.error(Code::WithoutEffect).text("optimizer", &companion.rule.name));
            }
            SHARED_WITH_COMPANION.iter().for_each(|name| companion.adopt(&group.options, name));
            *companion = overridden(companion.clone(), 1.0, field, &keys, transforms)?;
            SHARED_WITH_COMPANION.iter().for_each(|name| group.options.adopt(companion, name));
        }
        _ => group.options = overridden(group.options, 1.0, field, &keys, transforms)?,
    }
    Ok(group)
}

/// `*` stands for any run of characters, dots included.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let between = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(end));
    between
        .and_then(|rest| middle.split('*').try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_anything() {
        for pattern in ["fc1.weight", "*", "fc1.*", "*.weight", "f*1*ght", "**", "fc1.weight*"] {
            assert!(matches(pattern, "fc1.weight"), "{pattern}");
        }
        for pattern in ["fc1", "", "*.bias", "fc1.w*.weight", "*t*w*", "fc?.weight"] {
            assert!(!matches(pattern, "fc1.weight"), "{pattern}");
        }
    }
}
