//! The run that each cell stands for. It is read as a scene's run is, so it is checked the same way.

use super::path::NumberPath;
use crate::device::Settings;
use crate::error::{Code, Error, Result};
use crate::experiment::seeds::least_bytes;
use crate::input::{Field, OptionKind, Value, abridged};
use crate::limits;
use crate::optim::Plan;
use crate::rules::{Rule, RuleOption};
use crate::scene::{Axis, Problem, RunSetup, Scene, SweepRequest, own_problem};
use std::rc::Rc;

/// What an axis varies.
#[derive(Clone)]
pub enum Varied {
    Start(usize),
    /// The run's rule, one of its options, and a place in that option's tuple.
    Option(Rc<Rule>, usize, usize),
    /// Any other number. Cells that differ in one cannot share a program.
    Path(NumberPath),
}

impl Varied {
    fn option(&self) -> Option<(&RuleOption, usize)> {
        if let Self::Option(rule, option, index) = self {
            Some((&rule.options[*option], *index))
        } else {
            None
        }
    }

    /// Among the plan's options, unless a group has given it another rule.
    pub fn entry(&self, plan: &Plan) -> Option<usize> {
        let is_own = matches!(self, Self::Option(rule, ..) if Rc::ptr_eq(rule, &plan.options.rule));
        self.option().filter(|_| is_own).map(|(option, index)| option.entries.start + index)
    }

    fn is_whole(&self) -> bool {
        matches!(self, Self::Path(NumberPath { is_whole: true, .. }))
            || self.option().is_some_and(|(option, _)| option.kind == OptionKind::Integer)
    }

    pub fn rounded(&self, value: f64) -> f64 {
        if self.is_whole() { value.round() } else { value }
    }

    /// Values of one class can share a program. A whole number may count the rounds of a loop.
    pub fn class(&self, value: f64) -> f64 {
        if self.is_whole() { value } else { 0.0 }
    }

    fn name(&self) -> String {
        match (self, self.option()) {
            (_, Some((option, index))) if option.entries.len() > 1 => format!("{}[{index}]", option.name),
            (_, Some((option, _))) => option.name.clone(),
            (Self::Path(path), _) => path.text.clone(),
            (Self::Start(axis) | Self::Option(_, axis, _), None) => format!("start[{axis}]"),
        }
    }

    /// Among the numbers of this run, by its name, an alias or its path.
    fn find(axis: &Axis, setup: &RunSetup, on_surface: bool) -> Result<Self> {
        let mut all = Vec::new();
        for (at, option) in setup.rule.options.iter().enumerate() {
            if matches!(option.kind, OptionKind::Number | OptionKind::Integer) {
                all.extend(
                    (0..option.entries.len()).map(|index| Self::Option(setup.rule.clone(), at, index)),
                );
            }
        }
        all.extend([Self::Start(0), Self::Start(1)].into_iter().filter(|_| on_surface));
        let name = axis.option.strip_prefix("options.").unwrap_or(&axis.option);
        let name =
            name.strip_prefix("problem.").filter(|it| on_surface && it.starts_with("start[")).unwrap_or(name);
        let is_named = |varied: &&Self| {
            varied.name() == name
                || varied
                    .option()
                    .is_some_and(|(option, index)| option.aliases.get(index).is_some_and(|it| it == name))
        };
        let found = all.iter().find(is_named).cloned();
        found.or_else(|| NumberPath::parse(name).map(Self::Path)).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|varied| varied.name()).collect();
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            Field::new(&Value::Null, &axis.path).get("option").unknown(
                Code::UnknownName,
                &axis.option,
                &names,
            )
        })
    }
}

pub struct Variants {
    /// One for each axis.
    pub varied: Vec<Varied>,
    /// Its `problem` is the whole problem if cells have to read that again, and is otherwise left out.
    run: Value,
    path: String,
    /// The run's, with the first seed.
    problem: Problem,
    seed: u32,
    start: [f64; 2],
    /// The scene's.
    settings: Settings,
    steps: Option<u32>,
    /// If every cell is to see this many, whatever its batch size.
    examples: Option<f64>,
}

/// Sets one entry of a tuple. If it was not given, the others are `defaults`.
fn set_in_tuple(tuple: &mut Value, defaults: &[f64], index: usize, value: f64) {
    if !matches!(tuple, Value::List(_)) {
        *tuple = Value::List(defaults.iter().copied().map(Value::Number).collect());
    }
    if let Value::List(entries) = tuple {
        entries[index] = Value::Number(value);
    }
}

fn set_option(options: &mut Value, spec: &RuleOption, index: usize, value: f64) {
    let by_alias = spec.aliases.iter().any(|alias| Field::new(options, "").get(alias).is_given());
    match spec.entries.len() {
        _ if by_alias => *options.under(&spec.aliases[index]) = Value::Number(value),
        1 => *options.under(&spec.name) = Value::Number(value),
        _ => set_in_tuple(options.under(&spec.name), &spec.default, index, value),
    }
}

impl Variants {
    /// `scene` was read from `field`.
    pub fn new(scene: &Scene, field: &Field, request: &SweepRequest) -> Result<Self> {
        let (setup, axes) = (&scene.runs[request.run], &request.axes[..]);
        let source = &field.get("runs").items(limits::RUNS)?[request.run];
        let start = if let Problem::Surface(it) = &setup.problem {
            Some(setup.start.unwrap_or(it.start))
        } else {
            None
        };
        let varied: Vec<_> =
            axes.iter().map(|axis| Varied::find(axis, setup, start.is_some())).collect::<Result<_>>()?;
        if let ([x, y], [first, second]) = (&varied[..], axes)
            && x.name() == y.name()
        {
            let error = Code::GivenTwice.at(&format!("{}.option", second.path));
            return Err(error.text("value", &format!("\"{}\"", second.option)).text("other", &first.path));
        }
        let mut variants = Self {
            varied,
            run: source.value.copy(),
            path: source.path.clone(),
            problem: setup.problem.clone(),
            seed: scene.seed,
            start: start.unwrap_or_default(),
            settings: scene.settings.clone(),
            steps: scene.steps,
            examples: request.examples,
        };
        *variants.run.under("problem") = match variants.varies_problem() || scene.seeds > Some(1) {
            true => own_problem(field, source)?.unwrap_or_else(|| field.get("problem").value.copy()),
            false => Value::Null,
        };
        axes.iter().enumerate().try_for_each(|(side, axis)| variants.learn_type(side, axis))?;
        Ok(variants)
    }

    /// Only the scene's reader knows what a path holds, so it is shown a fraction there.
    fn learn_type(&mut self, side: usize, axis: &Axis) -> Result<()> {
        let Varied::Path(mut path) = self.varied[side].clone() else { return Ok(()) };
        let at = format!("{}.option", axis.path);
        let not_a_number = || Code::NotANumberToSweep.at(&at).text("value", &abridged(&axis.option));
        loop {
            let mut run = self.run.copy();
            let tried = if path.is_whole { axis.at(0.0).round() } else { axis.at(0.0).floor() + 0.5 };
            path.set(&mut run, tried).ok_or_else(not_a_number)?;
            match self.read(&run, path.is_in_problem(), 0) {
                Err(error) if path.learn_from(&error) => continue,
                Err(error) if matches!(error.0.code, Code::WrongType | Code::Missing) => {
                    return Err(not_a_number());
                }
                Err(mut error) if matches!(error.0.code, Code::UnknownKey | Code::NotForModel) => {
                    error.0.path = at;
                    return Err(error);
                }
                _ => break,
            }
        }
        self.varied[side] = Varied::Path(path);
        Ok(())
    }

    pub fn has_path(&self) -> bool {
        self.varied.iter().any(|varied| matches!(varied, Varied::Path(_)))
    }

    fn varies_problem(&self) -> bool {
        self.varied.iter().any(|varied| matches!(varied, Varied::Path(path) if path.is_in_problem()))
    }

    /// How many steps show a network the examples that were asked for, if any were.
    pub fn steps_for(&self, problem: &Problem) -> Option<f64> {
        let Problem::Network(network) = problem else { return None };
        self.examples.map(|examples| (examples / network.batch as f64).ceil())
    }

    fn read(&self, run: &Value, has_new_problem: bool, later_seed: u32) -> Result<RunSetup> {
        let (run, seed) = (Field::new(run, &self.path), self.seed + later_seed);
        let problem = match has_new_problem || later_seed > 0 {
            true => Problem::read(&run.get("problem"), seed)?,
            false => self.problem.clone(),
        };
        // A schedule that goes by the scene's steps then spans each cell's own.
        let own = self.steps_for(&problem).map(|steps| limits::STEPS.check(steps, "examples")).transpose()?;
        RunSetup::read(&run, problem, seed, &self.settings, own.map(|steps| steps as u32).or(self.steps))
    }

    /// With the first seed.
    pub fn setup(&self, values: [f64; 2]) -> Result<RunSetup> {
        self.setup_with_seed(values, 0)
    }

    /// `later_seed` counts from the first.
    pub fn setup_with_seed(&self, values: [f64; 2], later_seed: u32) -> Result<RunSetup> {
        let mut run = self.run.copy();
        for (varied, value) in self.varied.iter().zip(values) {
            match varied {
                Varied::Start(axis) => set_in_tuple(run.under("start"), &self.start, *axis, value),
                Varied::Option(rule, at, index) => {
                    set_option(run.under("options"), &rule.options[*at], *index, value)
                }
                Varied::Path(path) => _ = path.set(&mut run, value),
            }
        }
        self.read(&run, self.varies_problem(), later_seed)
    }

    /// Whether the run has any of these keys.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| Field::new(&self.run, "").get(key).is_given())
    }

    /// What a cell takes in memory, and its steps if it has its own. Refuses one that cannot run.
    fn cost(&self, values: [f64; 2]) -> Result<[f64; 2]> {
        let setup = self.setup(values)?;
        let bytes = least_bytes(&setup);
        limits::check_memory(bytes, "runs")?;
        Ok([bytes + setup.problem.bytes(), self.steps_for(&setup.problem).unwrap_or(0.0)])
    }

    /// Checks the cells, and gives the greatest `cost`. An option's domain has no holes, so the corners vouch for the
    /// rest. But a model's sizes may have to divide one another, so each of those is tried.
    pub fn check(&self, axes: &[Axis], values: &[Vec<f64>; 2]) -> Result<[f64; 2]> {
        let [xs, ys] = [0, 1].map(|side| {
            let Some(axis) = axes.get(side) else { return vec![(0.0, "")] };
            let end = |share| self.varied[side].rounded(axis.at(share));
            let mut tried = vec![(end(0.0), ".from"), (end(1.0), ".to")];
            if self.varied[side].is_whole() && axis.option.starts_with("problem.model.") {
                tried.extend(values[side].iter().map(|value| (*value, ".count")));
            }
            tried.dedup_by_key(|(value, _)| *value);
            tried
        });
        let edges = ys
            .iter()
            .enumerate()
            .flat_map(|(row, y)| xs.iter().take(if row < 2 { usize::MAX } else { 2 }).map(move |x| [*x, *y]));
        let mut most = [0.0f64; 2];
        for cell in edges {
            let cost = self.cost(cell.map(|(value, _)| value)).map_err(|mut error: Error| {
                let is_named = |varied: &Varied| match varied {
                    Varied::Path(path) => error.0.path.contains(&path.text),
                    _ => error.0.path.ends_with(&varied.name()),
                };
                // A clash between options, such as Nesterov's with no momentum, is never the rate's doing.
                let guessed = usize::from(axes.len() > 1 && axes[1].option != "lr");
                let axis = self.varied.iter().position(is_named).unwrap_or(guessed);
                error.0.path = format!("{}{}", axes[axis].path, cell[axis].1);
                error
            })?;
            most = [0, 1].map(|which| most[which].max(cost[which]));
        }
        Ok(most)
    }
}
