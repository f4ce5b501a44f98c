//! A run's identity: everything in a scene that decides its numbers, apart from its device.

use crate::input::{Field, Value, hash_of, mix};
use crate::scene::{RunSetup, Scene};

/// The keys of a run that are compared in other ways, or that only change how it is drawn.
const NOT_IN_RECIPE: [&str; 7] = ["changes", "bad_batches", "device", "problem", "label", "color", "ghost"];

#[derive(Clone)]
pub struct Identity {
    /// A hash of the problem and the recipe, and of the scene's `steps` if its schedule goes by them.
    start: u64,
    seed: u32,
    /// The step of each change in mid-run, and a hash of its options.
    changes: Vec<(u32, u64)>,
    bad_batches: Vec<u32>,
}

fn items<'a>(field: &Field<'a>) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let items = if let Value::List(items) = field.value { &items[..] } else { &[] };
    items.iter().map(|item| Field::new(item, ""))
}

fn whole_number(field: &Field) -> u32 {
    if let Value::Number(number) = field.value { *number as u32 } else { 0 }
}

impl Identity {
    /// Of each run of `accepted`, which was read from `scene`, and then of each of its repeats.
    pub fn of_runs(scene: &Field, accepted: &Scene) -> Vec<Self> {
        let shared = hash_of(scene.get("problem").value, &[]);
        let change = |change: Field| (whole_number(&change.get("step")), hash_of(change.value, &[]));
        let length = |setup: &RunSetup| accepted.steps.filter(|_| setup.follows_steps()).map_or(0, u64::from);
        let mut identities = Vec::new();
        for (run, setup) in items(&scene.get("runs")).zip(&accepted.runs) {
            let problem = shared;
            #[cfg(feature = "full")]
            let problem = match crate::scene::own_problem(scene, &run) {
                Ok(Some(own)) => hash_of(&own, &[]),
                _ => problem,
            };
            let start = mix(problem ^ length(setup), hash_of(run.value, &NOT_IN_RECIPE));
            let changes = items(&run.get("changes")).map(change).collect();
            identities.push(Self {
                start,
                seed: setup.seed,
                changes,
                bad_batches: setup.bad_batches.clone(),
            });
        }
        #[cfg(feature = "full")]
        for (index, setup) in accepted.repeats.iter().enumerate() {
            identities.push(Self { seed: setup.seed, ..identities[index].clone() });
        }
        identities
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
        ((self.start, self.seed) == (other.start, other.seed))
            .then(|| last_shared(self).min(last_shared(other)))
    }
}
