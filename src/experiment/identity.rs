//! A run's identity: everything in a scene that decides its numbers, apart from its device.

use crate::input::{Field, Value};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The keys of a run that are compared in other ways, or that only change how it is drawn.
const NOT_IN_RECIPE: [&str; 5] = ["changes", "device", "label", "color", "ghost"];

#[derive(Clone)]
pub struct Identity {
    /// A hash of the problem, the seed and the recipe.
    start: u64,
    /// The step of each change in mid-run, and a hash of its options.
    changes: Vec<(u32, u64)>,
}

/// Hashes an object's entries in any order, and leaves out the keys in `skipped`.
fn hash_of(value: &Value, skipped: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(value).hash(&mut hasher);
    match value {
        Value::Null => {}
        Value::Bool(flag) => flag.hash(&mut hasher),
        Value::Number(number) => number.to_bits().hash(&mut hasher),
        Value::Text(text) | Value::Foreign(text) => text.hash(&mut hasher),
        Value::List(items) => items.iter().for_each(|item| hash_of(item, &[]).hash(&mut hasher)),
        Value::Map(entries) => {
            let given = entries
                .iter()
                .filter(|(key, value)| !matches!(value, Value::Null) && !skipped.contains(&&**key));
            let hashes = given.map(|(key, value)| combined((key, hash_of(value, &[]))));
            hashes.fold(0, u64::wrapping_add).hash(&mut hasher);
        }
        Value::Packed(packed) => {
            let mut block = [0.0; 1024];
            for from in (0..packed.len()).step_by(block.len()) {
                let block = &mut block[..(packed.len() - from).min(1024)];
                packed.copy_f64(from, block);
                hasher.write(bytemuck::cast_slice(block));
            }
        }
    }
    hasher.finish()
}

fn combined(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn items<'a>(field: &Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let items = if let Value::List(items) = field.value { &items[..] } else { &[] };
    items.iter().map(|item| Field::new(item, ""))
}

fn whole_number(field: &Field) -> u32 {
    if let Value::Number(number) = field.value { *number as u32 } else { 0 }
}

impl Identity {
    /// Of each run of a scene that has been accepted.
    pub fn of_runs(scene: &Field) -> Vec<Self> {
        let problem = (hash_of(scene.get("problem").value, &[]), whole_number(&scene.get("seed")));
        let change = |change: Field| (whole_number(&change.get("step")), hash_of(change.value, &[]));
        let identity = |run: Field| Self {
            start: combined((problem, hash_of(run.value, &NOT_IN_RECIPE))),
            changes: items(&run.get("changes")).map(change).collect(),
        };
        items(&scene.get("runs")).map(identity).collect()
    }

    /// The last step at which both runs have the same numbers. None if they differ from the start.
    pub fn shared_steps(&self, other: &Self) -> Option<u32> {
        let same =
            self.changes.iter().zip(&other.changes).take_while(|(ours, theirs)| ours == theirs).count();
        let next_change = |run: &Self| run.changes.get(same).map_or(u32::MAX, |(step, _)| *step);
        (self.start == other.start).then(|| next_change(self).min(next_change(other)))
    }
}
