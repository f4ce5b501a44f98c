//! The run that each cell stands for. It is read as a scene's run is, so it is checked the same way.

use crate::device::Settings;
use crate::error::{Code, Error, Result};
use crate::input::{Field, OptionKind, Value};
use crate::optim::{Plan, Surroundings};
use crate::rules::{Rule, RuleOption};
use crate::scene::{Axis, Problem, RunSetup, Scene, surroundings_of};
use std::rc::Rc;

/// What an axis varies.
#[derive(Clone)]
pub enum Varied {
    Start(usize),
    /// The run's rule, one of its options, and a place in that option's tuple.
    Option(Rc<Rule>, usize, usize),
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
        self.option().is_some_and(|(option, _)| option.kind == OptionKind::Integer)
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
            (Self::Start(axis) | Self::Option(_, axis, _), None) => format!("start[{axis}]"),
        }
    }

    /// Among the numbers of this run, by its name or an alias.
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
        let is_named = |varied: &&Self| {
            varied.name() == axis.option
                || varied
                    .option()
                    .is_some_and(|(option, index)| option.aliases.get(index) == Some(&axis.option))
        };
        all.iter().find(is_named).cloned().ok_or_else(|| {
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
    run: Value,
    path: String,
    start: [f64; 2],
    parameters: Vec<(String, Vec<usize>)>,
    /// With the seed.
    around: (Surroundings, u32),
    settings: Settings,
    /// The scene's.
    steps: Option<u32>,
}

/// A run that has been accepted holds nothing but JSON's types.
fn copy(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => Value::Bool(*flag),
        Value::Number(number) => Value::Number(*number),
        Value::Text(text) => Value::Text(text.clone()),
        Value::List(items) => Value::List(items.iter().map(copy).collect()),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|(key, value)| (key.clone(), copy(value))).collect())
        }
        _ => Value::Null,
    }
}

/// The value under `key`, which is added if it is missing.
fn under<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    if !matches!(map, Value::Map(_)) {
        *map = Value::Map(Vec::new());
    }
    let Value::Map(entries) = map else { unreachable!("it was made a map") };
    let at = entries.iter().position(|(name, _)| name == key).unwrap_or(entries.len());
    if at == entries.len() {
        entries.push((key.to_owned(), Value::Null));
    }
    &mut entries[at].1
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
        _ if by_alias => *under(options, &spec.aliases[index]) = Value::Number(value),
        1 => *under(options, &spec.name) = Value::Number(value),
        _ => set_in_tuple(under(options, &spec.name), &spec.default, index, value),
    }
}

impl Variants {
    /// `run` is the field that `setup` was read from.
    pub fn new(scene: &Scene, run: &Field, setup: &RunSetup, axes: &[Axis]) -> Result<Self> {
        let (parameters, around, start) = match &scene.problem {
            Problem::Surface(surface) => (
                vec![("xy".to_owned(), vec![2])],
                surroundings_of(surface),
                Some(setup.start.unwrap_or(surface.start)),
            ),
            Problem::Network(network) => {
                let parameters =
                    network.model.parameters.iter().map(|it| (it.name.clone(), it.shape.clone()));
                (parameters.collect(), Surroundings::NETWORK, None)
            }
            Problem::Routing(_) => unreachable!("a layout has no runs"),
        };
        let varied: Vec<_> =
            axes.iter().map(|axis| Varied::find(axis, setup, start.is_some())).collect::<Result<_>>()?;
        if let ([x, y], [first, second]) = (&varied[..], axes)
            && x.name() == y.name()
        {
            let error = Code::GivenTwice.at(&format!("{}.option", second.path));
            return Err(error.text("value", &format!("\"{}\"", second.option)).text("other", &first.path));
        }
        Ok(Self {
            varied,
            run: copy(run.value),
            path: run.path.clone(),
            start: start.unwrap_or_default(),
            parameters,
            around: (around, scene.seed),
            settings: scene.settings.clone(),
            steps: scene.steps,
        })
    }

    pub fn setup(&self, values: [f64; 2]) -> Result<RunSetup> {
        let mut run = copy(&self.run);
        for (varied, value) in self.varied.iter().zip(values) {
            match varied {
                Varied::Start(axis) => set_in_tuple(under(&mut run, "start"), &self.start, *axis, value),
                Varied::Option(rule, at, index) => {
                    set_option(under(&mut run, "options"), &rule.options[*at], *index, value)
                }
            }
        }
        let parameters: Vec<_> =
            self.parameters.iter().map(|(name, shape)| (name.as_str(), &shape[..])).collect();
        RunSetup::read(&Field::new(&run, &self.path), &parameters, self.around, &self.settings, self.steps)
    }

    /// Whether the run has any of these keys.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| Field::new(&self.run, "").get(key).is_given())
    }

    /// An option's domain has no holes, so the corners vouch for every cell.
    pub fn check_corners(&self, axes: &[Axis]) -> Result<()> {
        for ends in [[0, 0], [1, 0], [0, 1], [1, 1]] {
            let corner = [0, 1].map(|axis| {
                axes.get(axis).map_or(0.0, |it| self.varied[axis].rounded(it.at(ends[axis] as f64)))
            });
            self.setup(corner).map_err(|mut error: Error| {
                let named = self.varied.iter().position(|varied| error.0.path.ends_with(&varied.name()));
                // A clash between options, such as Nesterov's with no momentum, is never the rate's doing.
                let axis = named.unwrap_or(usize::from(axes.len() > 1 && axes[1].option != "lr"));
                error.0.path = format!("{}.{}", axes[axis].path, ["from", "to"][ends[axis]]);
                error
            })?;
        }
        Ok(())
    }
}
