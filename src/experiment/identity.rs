//! A run's identity: everything in a scene that decides its numbers, apart from its device.

use crate::input::{Field, Value};
use crate::scene::{RunSetup, Scene};

/// The keys of a run that are compared in other ways, or that only change how it is drawn.
const NOT_IN_RECIPE: [&str; 6] = ["changes", "bad_batches", "device", "label", "color", "ghost"];

/// The values of a typed array that are copied at once.
const BLOCK: usize = 1024;

pub struct Identity {
    /// A hash of the problem, the seed and the recipe, and of the scene's `steps` if its schedule goes by them.
    start: u64,
    /// The step of each change in mid-run, and a hash of its options.
    changes: Vec<(u32, u64)>,
    bad_batches: Vec<u32>,
}

/// A step of SplitMix64. The standard hasher would add kilobytes to every embed.
fn mix(hash: u64, word: u64) -> u64 {
    let bits = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn hash_of_text(text: &str) -> u64 {
    text.bytes().fold(mix(0, 1), |hash, byte| mix(hash, byte.into()))
}

/// Hashes an object's entries in any order, and leaves out the keys in `skipped`.
fn hash_of(value: &Value, skipped: &[&str]) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(flag) => mix(mix(0, 2), (*flag).into()),
        Value::Number(number) => mix(mix(0, 3), number.to_bits()),
        Value::Text(text) | Value::Foreign(text) => hash_of_text(text),
        Value::List(items) => items.iter().fold(mix(0, 4), |hash, item| mix(hash, hash_of(item, &[]))),
        Value::Map(entries) => {
            // A null counts, since it switches LAMB's `max_grad_norm` off.
            let given = entries.iter().filter(|(key, _)| !skipped.contains(&&**key));
            let hashes = given.map(|(key, value)| mix(mix(0, hash_of_text(key)), hash_of(value, &[])));
            mix(mix(0, 5), hashes.fold(0, u64::wrapping_add))
        }
        Value::Packed(packed) => (0..packed.len()).step_by(BLOCK).fold(mix(0, 6), |hash, from| {
            let block = &mut [0.0; BLOCK][..BLOCK.min(packed.len() - from)];
            packed.copy_f64(from, block);
            block.iter().fold(hash, |hash, number| mix(hash, number.to_bits()))
        }),
    }
}

fn items<'a>(field: &Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let items = if let Value::List(items) = field.value { &items[..] } else { &[] };
    items.iter().map(|item| Field::new(item, ""))
}

fn whole_number(field: &Field) -> u32 {
    if let Value::Number(number) = field.value { *number as u32 } else { 0 }
}

impl Identity {
    /// Of each run of `accepted`, which was read from `scene`.
    pub fn of_runs(scene: &Field, accepted: &Scene) -> Vec<Self> {
        let problem = mix(hash_of(scene.get("problem").value, &[]), whole_number(&scene.get("seed")).into());
        let change = |change: Field| (whole_number(&change.get("step")), hash_of(change.value, &[]));
        let length = |setup: &RunSetup| accepted.steps.filter(|_| setup.follows_steps()).map_or(0, u64::from);
        let identity = |(run, setup): (Field, &RunSetup)| Self {
            start: mix(problem ^ length(setup), hash_of(run.value, &NOT_IN_RECIPE)),
            changes: items(&run.get("changes")).map(change).collect(),
            bad_batches: setup.bad_batches.clone(),
        };
        items(&scene.get("runs")).zip(&accepted.runs).map(identity).collect()
    }

    /// The last step at which both runs have the same numbers. None if they differ from the start.
    pub fn shared_steps(&self, other: &Self) -> Option<u32> {
        let same =
            self.changes.iter().zip(&other.changes).take_while(|(ours, theirs)| ours == theirs).count();
        let next_change = |run: &Self| run.changes.get(same).map_or(u32::MAX, |(step, _)| *step);
        let same = self
            .bad_batches
            .iter()
            .zip(&other.bad_batches)
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        // A bad batch gives its own step's loss.
        let last_good = |run: &Self| run.bad_batches.get(same).map_or(u32::MAX, |step| step - 1);
        let last_shared = |run| next_change(run).min(last_good(run));
        (self.start == other.start).then(|| last_shared(self).min(last_shared(other)))
    }
}
