//! Learning-rate schedules. All but the plateau one are functions of the step count alone.

mod cyclic;
mod nesting;
mod parts;
mod plateau;
mod table;
#[cfg(feature = "full")]
mod transformers;

pub use plateau::Plateau;
pub use table::SCHEDULES;

use crate::error::{Code, Result};
use crate::graph::trace;
use crate::input::{Dialect, Field, OptionSpec, Options, Range, TensorInput, Value};
use crate::lane::Program;
use crate::optim::inert::Inert;
use crate::{formula, limits};
use nesting::Entry;
use serde::Serialize;
use std::cell::RefCell;

/// What a schedule takes besides the options in its table, and where it may stand.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum ScheduleForm {
    /// Multiplies the rate that it is given, so it can be chained.
    Factor,
    Curve,
    Plateau,
    /// Takes `formula`.
    Formula,
    /// Takes `schedulers`, and runs them one after another.
    Sequence,
    /// Takes `schedulers`, and runs them all at once.
    Chain,
}

/// Where a rate is asked for.
#[derive(Clone, Copy)]
pub struct At {
    /// The number of steps already taken.
    pub taken: f64,
    /// The rate that the schedule starts from.
    pub base: f64,
    /// The parameter group.
    pub group: usize,
}

impl At {
    /// The group's entry in `rates`, which has one for each group, one for all, or none to leave `base`.
    fn among(self, rates: &[f64]) -> f64 {
        rates.get(self.group).or(rates.first()).copied().unwrap_or(self.base)
    }
}

/// What a schedule's own steps, from after the first of two to the second, make of a rate. The last
/// argument is its base rate. From step −1 to 0, it leaves out what `rate` gives at step 0.
type Carry = fn(&Schedule, [f64; 2], f64, f64) -> f64;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ScheduleSpec {
    name: &'static str,
    summary: &'static str,
    form: ScheduleForm,
    options: &'static [OptionSpec],
    #[serde(skip)]
    inert: &'static [Inert],
    /// When it stands alone.
    #[serde(skip)]
    rate: fn(&Schedule, At) -> f64,
    /// For a factor, which among other schedules acts on the rate that it finds.
    #[serde(skip)]
    carry: Option<Carry>,
    /// From the steps taken and the group.
    #[serde(skip)]
    momentum: Option<fn(&Options, f64, usize) -> f64>,
    #[serde(skip)]
    check: fn(&Options, &Field) -> Result<()>,
}

pub struct Schedule {
    spec: &'static ScheduleSpec,
    /// As they act, which nesting can change.
    options: Options,
    given: Options,
    /// PyTorch's `base_lrs`, by group. Empty stands for the group's `lr`.
    base: Vec<f64>,
    entry: Entry,
    /// By group, the momentum once it has been constructed. Empty if nothing in it cycles the momentum.
    first_momentum: Vec<f64>,
    members: Vec<Schedule>,
    formula: Option<Program>,
    /// The formula's scratch space, kept so that a step allocates nothing.
    registers: RefCell<Vec<[f64; 1]>>,
    /// The field to blame for an unusable rate.
    path: String,
}

/// The optimizer that a schedule drives.
#[derive(Clone, Copy)]
pub struct Driven {
    pub dialect: Dialect,
    pub has_momentum: bool,
    pub groups: usize,
    /// How long it trains, where that is known.
    pub steps: Option<u32>,
}

impl Schedule {
    /// `others` are the caller's own keys in `field`.
    pub fn read(field: &Field, driven: Driven, others: &[&str]) -> Result<Self> {
        let mut schedule = Self::read_tree(field, driven, others)?;
        schedule.construct(&mut None, driven.groups);
        Ok(schedule)
    }

    fn read_tree(field: &Field, driven: Driven, others: &[&str]) -> Result<Self> {
        field.only(&[&["schedule", "options"], others].concat())?;
        let names: Vec<_> = SCHEDULES.iter().map(|spec| spec.name).collect();
        let found = field.get("schedule").choice(&names);
        #[cfg(not(feature = "full"))]
        let found = found.map_err(|_| Code::NeedsFullBuild.at(""));
        let spec = &SCHEDULES[found?];
        let given = field.get("options");
        let extra: &[&str] = match spec.form {
            ScheduleForm::Formula => &["formula"],
            ScheduleForm::Sequence | ScheduleForm::Chain => &["schedulers"],
            _ => &[],
        };
        let unread = [extra, &Inert::check(spec.inert, &given)?].concat();
        let mut options = Options::read(spec.options, &given, driven.dialect, &unread)?;
        for list in spec.options.iter().filter(|it| it.per_group).map(|it| given.get(it.name)) {
            if matches!(list.value, Value::List(_)) {
                list.tuple(driven.groups)?;
            }
        }
        (spec.check)(&options, &given)?;
        if !driven.has_momentum {
            if given.get("cycle_momentum").flag_or(false)? {
                return Err(given.get("cycle_momentum").error(Code::NoMomentumToCycle));
            }
            options.set("cycle_momentum", 0.0);
        }
        let mut schedule = Self {
            spec,
            given: options.clone(),
            options,
            base: Vec::new(),
            entry: Entry::Alone,
            first_momentum: Vec::new(),
            members: Vec::new(),
            formula: None,
            registers: RefCell::default(),
            path: given.path.clone(),
        };
        #[cfg(feature = "full")]
        if schedule.lacks_length() {
            let steps = driven.steps.ok_or_else(|| given.get(transformers::LENGTH).expected("integer"))?;
            schedule.options.fill(transformers::LENGTH, steps.into());
        }
        match extra {
            ["formula"] => {
                let text = given.get("formula");
                let (graph, rate) = trace(|| formula::record(text.text()?, &["t", "lr"], &text.path));
                schedule.formula = Some(graph.program(&[rate?]));
                schedule.path = text.path;
            }
            ["schedulers"] => schedule.read_members(&given, driven)?,
            _ => {}
        }
        Ok(schedule)
    }

    fn read_members(&mut self, given: &Field, driven: Driven) -> Result<()> {
        let list = given.get("schedulers");
        for field in list.items(limits::LIST_ENTRIES)? {
            let member = Self::read_tree(&field, driven, &[])?;
            let fits = match self.spec.form {
                ScheduleForm::Chain => {
                    member.spec.form == ScheduleForm::Factor && !member.options.is_on("eta_min")
                }
                _ => !member.watches_loss(),
            };
            if !fits {
                return Err(field.get("schedule").error(Code::CannotNest).text("parent", self.spec.name));
            }
            self.members.push(member);
        }
        if self.members.is_empty() {
            return Err(list.error(Code::Empty));
        }
        if self.spec.form == ScheduleForm::Sequence {
            let fields = given.get("milestones").tuple(self.members.len() - 1)?;
            let milestones = self.options.list("milestones");
            if let Some(at) = (1..milestones.len()).find(|at| milestones[*at] < milestones[at - 1]) {
                return Err(fields[at].error(Code::NotAscending).number("before", milestones[at - 1]));
            }
        }
        Ok(())
    }

    /// The rate before any plateau has cut it. `at.base` is the group's `lr`.
    pub fn rate(&self, at: At) -> f64 {
        match (self.spec.form, &self.entry) {
            (ScheduleForm::Sequence | ScheduleForm::Chain, _) => (self.spec.rate)(self, at),
            (ScheduleForm::Factor, Entry::Opening { .. }) => self.chained(std::slice::from_ref(self), at),
            _ => (self.spec.rate)(self, At { base: at.among(&self.base), ..at }),
        }
    }

    /// A group's momentum after `taken` steps, if the schedule cycles it.
    pub fn momentum(&self, taken: f64, group: usize) -> Option<f64> {
        let first = *self.first_momentum.get(group)?;
        Some(self.last_cycled(taken, group).unwrap_or(first))
    }

    pub fn cycles_momentum(&self) -> bool {
        !self.first_momentum.is_empty()
    }

    pub fn watches_loss(&self) -> bool {
        self.spec.form == ScheduleForm::Plateau
    }

    pub fn observe(&self, loss: f64, base: f64, group: usize, plateau: &mut Plateau) {
        if self.watches_loss() {
            plateau.observe(&self.options, loss, base, group);
        }
    }

    /// The rate, or an error if no optimizer could use it.
    pub fn checked_rate(&self, at: At) -> Result<f64> {
        let rate = self.rate(at);
        if rate.is_finite() && rate >= 0.0 {
            return Ok(rate);
        }
        Err(Code::BadRate.at(&self.path).number("value", rate).number("step", at.taken + 1.0))
    }

    /// Whether a typed formula is involved, whose rates no table of options vouches for.
    pub fn has_formula(&self) -> bool {
        self.formula.is_some() || self.members.iter().any(Self::has_formula)
    }
}

/// The rate for each of the first `steps` steps. `metrics` feeds a schedule that watches the loss.
pub fn tabulate(request: &Field) -> Result<Vec<f64>> {
    let dialect = match request.get("dialect").given() {
        Some(dialect) => Dialect::ALL[dialect.choice(&Dialect::NAMES)?],
        None => Dialect::Torch,
    };
    let steps = limits::STEPS.check(request.get("steps").integer(Range::NOT_NEGATIVE)?, "steps")?;
    let driven = Driven { dialect, has_momentum: true, groups: 1, steps: Some(steps as u32) };
    let schedule = Schedule::read(request, driven, &["base_lr", "steps", "metrics", "dialect"])?;
    let base = request.get("base_lr").number(Range::NOT_NEGATIVE)?;
    let mut metrics = Vec::new();
    if schedule.watches_loss() {
        let given = TensorInput::read(&request.get("metrics"))?;
        given.expect_rank(1)?;
        if given.len() + 1 < steps {
            given.expect_shape(&[steps])?;
        }
        metrics = given.to_f64()?;
    }
    let mut plateau = Plateau::default();
    let mut rates = Vec::with_capacity(steps);
    for taken in 0..steps {
        rates.push(schedule.checked_rate(At { taken: taken as f64, base, group: 0 })? * plateau.scale);
        metrics.get(taken).inspect(|loss| schedule.observe(**loss, base, 0, &mut plateau));
    }
    Ok(rates)
}
