//! What makes a scene's runs differ besides their recipes: problems of their own, and further seeds.

use super::{Problem, RunSetup, Scene};
use crate::error::{Code, Result};
use crate::input::{Field, Range, Value, hash_of};
use crate::limits;

/// The problem of a run that has settings of its own: those, merged over the scene's.
pub fn own_problem(scene: &Field, run: &Field) -> Result<Option<Value>> {
    let Some(own) = run.get("problem").given() else { return Ok(None) };
    limits::LIST_ENTRIES.check(own.keys()?.len() as f64, &own.path)?;
    let problem = scene.get("problem");
    let kind = problem.get("kind").text()?;
    own.get("kind").given().map(|own| own.choice(&[kind])).transpose()?;
    let mut merged = problem.value.merged(own.value);
    // Other data shares no keys with the scene's.
    let (theirs, ours) = (problem.get("data"), own.get("data"));
    let is_new = |key: &&str| ours.get(key).is_given() && !theirs.get(key).is_given();
    let is_renamed =
        ours.get("name").text().is_ok_and(|name| theirs.get("name").text().is_ok_and(|it| it != name));
    if is_renamed || ["name", "columns", "x", "text", "sequences"].iter().any(is_new) {
        *merged.under("data") = Value::Null.merged(ours.value);
    }
    Ok(Some(merged))
}

/// The problems that have been read for one seed. Runs with the same settings share one.
pub(super) struct Problems {
    seed: u32,
    /// Each by the hash of a run's `problem`.
    known: Vec<(u64, Problem)>,
}

impl Problems {
    pub fn new(seed: u32) -> Self {
        Self { seed, known: Vec::new() }
    }

    /// `shared` gives the scene's own problem, for a run that has none.
    pub fn of_run(
        &mut self,
        scene: &Field,
        run: &Field,
        shared: impl FnOnce() -> Result<Problem>,
    ) -> Result<Problem> {
        let own = run.get("problem");
        let hash = hash_of(own.value, &[]);
        if let Some((_, problem)) = self.known.iter().find(|(other, _)| *other == hash) {
            return Ok(problem.clone());
        }
        let problem = match own_problem(scene, run)? {
            Some(merged) => Problem::read(&Field::new(&merged, &own.path), self.seed)?,
            None => shared()?,
        };
        self.known.push((hash, problem.clone()));
        if self.known.len() > 1 {
            limits::check_memory(self.known.iter().map(|(_, problem)| problem.bytes()).sum(), &own.path)?;
        }
        Ok(problem)
    }
}

impl Problem {
    /// Its data and given weights, on the host and on one device.
    pub fn bytes(&self) -> f64 {
        if let Self::Network(network) = self { network.bytes() } else { 0.0 }
    }

    /// Whether both come from one reading.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Surface(ours), Self::Surface(theirs)) => std::ptr::eq(&**ours, &**theirs),
            (Self::Network(ours), Self::Network(theirs)) => std::ptr::eq(&**ours, &**theirs),
            _ => false,
        }
    }
}

/// What each different problem of these runs takes.
pub fn problem_bytes(runs: &[RunSetup]) -> impl Iterator<Item = f64> {
    let is_first = |(at, run): &(usize, &RunSetup)| !runs[..*at].iter().any(|it| it.problem.is(&run.problem));
    runs.iter().enumerate().filter(is_first).map(|(_, run)| run.problem.bytes())
}

impl Scene {
    /// Reads `seeds` and `target_loss`.
    pub(super) fn read_comparison(&mut self, field: &Field) -> Result<()> {
        self.target_loss = field.get("target_loss").given().map(|it| it.number(Range::ANY)).transpose()?;
        let Some(seeds) = field.get("seeds").given() else { return Ok(()) };
        let count = limits::SEEDS.check(seeds.integer(Range::at_least(1.0))?, &seeds.path)?;
        let left = f64::from(u32::MAX - self.seed) + 1.0;
        self.seeds = Some(Range::closed(1.0, left).check(count as f64, &seeds.path)? as u32);
        Ok(())
    }

    /// Adds the runs of the seeds after the first, if they fit the memory. `bytes` is the least that a run takes.
    pub fn repeated(mut self, field: &Field, bytes: impl Fn(&RunSetup) -> f64) -> Result<Self> {
        let seeds = self.seeds.unwrap_or(1);
        if seeds == 1 || self.runs.is_empty() {
            return Ok(self);
        }
        let each = self.runs.iter().map(bytes).chain(problem_bytes(&self.runs)).sum::<f64>();
        if each * f64::from(seeds) > limits::memory_budget() {
            let error = Code::TooManySeeds.at("seeds").count("runs", self.runs.len());
            let error = error.number("value", seeds.into()).number("bytes", each * f64::from(seeds));
            return Err(error.number("limit", limits::memory_budget()).number("each", each));
        }
        for seed in (1..seeds).map(|offset| self.seed + offset) {
            let runs = self.read_runs(field, seed, &|| Problem::read(&field.get("problem"), seed))?;
            self.repeats.extend(runs);
        }
        Ok(self)
    }
}
