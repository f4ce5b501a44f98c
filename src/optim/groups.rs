//! Parameter groups, chosen by name pattern.

use super::recipe::overridden;
use super::transforms::Transforms;
use crate::error::{Code, Result};
use crate::input::{Field, Value};
use crate::limits;
use crate::rules::{OptionValues, Rule};
use std::rc::Rc;

/// What a parameter takes from its group.
#[derive(Clone)]
pub struct Member {
    pub options: OptionValues,
    pub centralize: bool,
    /// Its place among the groups. The parameters that none claims come last.
    pub group: usize,
    /// Of the field that holds its rule's text, for errors.
    pub path: Rc<str>,
}

/// One entry for each of `names`. Those that no group claims get `rest`.
pub fn assign(groups: &Field, names: &[&str], rest: &Member, transforms: &Transforms) -> Result<Vec<Member>> {
    let groups = if groups.is_given() { groups.items(limits::LIST_ENTRIES)? } else { Vec::new() };
    let mut members = vec![Member { group: groups.len(), ..rest.clone() }; names.len()];
    for (Member { options, .. }, name) in members.iter_mut().zip(names) {
        let is_spared =
            groups.is_empty() && options.rule.spared_from_decay.iter().any(|part| name.contains(part));
        if let Some(entry) = options.index_of("weight_decay").filter(|_| is_spared) {
            options.entries[entry] = 0.0;
        }
    }
    let mut owners: Vec<Option<&str>> = vec![None; names.len()];
    for (place, group) in groups.iter().enumerate() {
        let member = read_group(group, place, rest, transforms)?;
        let patterns = group.get("params");
        let listed = matches!(patterns.value, Value::List(_));
        let all = if listed { patterns.items(limits::TENSORS)? } else { vec![patterns.clone()] };
        if all.is_empty() {
            return Err(patterns.error(Code::Empty));
        }
        for pattern in all {
            let text = pattern.text()?;
            let matched: Vec<usize> = (0..names.len()).filter(|index| matches(text, names[*index])).collect();
            if matched.is_empty() {
                return Err(pattern.unknown(Code::MatchesNothing, text, names));
            }
            for index in matched {
                if let Some(other) = owners[index].replace(&group.path).filter(|other| *other != group.path) {
                    return Err(pattern
                        .error(Code::InTwoGroups)
                        .text("name", names[index])
                        .text("other", other));
                }
                members[index] = member.clone();
            }
        }
    }
    Ok(members)
}

/// A group with a rule of its own starts from that rule's defaults.
fn read_group(group: &Field, place: usize, rest: &Member, transforms: &Transforms) -> Result<Member> {
    group.keys()?;
    let (mut member, mut keys) = (
        Member { group: place, ..rest.clone() },
        vec!["params", "grad_centralization", "optimizer", "source"],
    );
    if group.get("optimizer").is_given() || group.get("source").is_given() {
        member.options = OptionValues::defaults(&Rule::read(group, Some(rest.options.rule.dialect))?);
        member.path = group.get("source").path.into();
        keys.push("dialect");
    } else if let Some(shared) = group.get("max_grad_norm").given().filter(|_| rest.options.rule.is_built_in)
    {
        return Err(shared.error(Code::NotPerGroup));
    }
    Ok(Member {
        options: overridden(member.options, group, &keys, transforms)?,
        centralize: group.get("grad_centralization").flag_or(rest.centralize)?,
        ..member
    })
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
