//! A schedule, as the framework's own scheduler where that gives the same rates.

use super::expression::{self, Library};
use super::formulas::has_formula;
use super::optimizer::{Group, Optimizer};
use super::python::{Source, enclosed, flag, float, floats, literal, text};
use crate::error::Result;
use crate::input::OptionKind;
use crate::limits;
use crate::optim::schedule::{Schedule, ScheduleForm};
use crate::scene::Problem;

/// What a schedule adds to a run: before its loop, before each update, and after it.
#[derive(Default)]
pub struct Rates {
    pub set_up: Source,
    pub before: Source,
    pub after: Source,
}

/// Whether the framework can run `member` for `steps` steps of a sequence or a chain.
fn nests(member: &Schedule, opens: bool, steps: f64) -> bool {
    let parts = member.parts();
    match parts.form {
        ScheduleForm::Formula | ScheduleForm::Sequence => false,
        // A milestone cannot start a chain, or a schedule that divides by a `total_iters` of 0.
        ScheduleForm::Chain => opens && parts.members.iter().all(|it| nests(it, false, steps)),
        _ if parts.options.optional("total_iters") == Some(0.0) => opens,
        _ => member.last_step().is_none_or(|last| steps <= last),
    }
}

/// The function of transformers that makes a schedule of this name, if it is one of theirs.
fn from_transformers(name: &str) -> Option<&'static str> {
    match name {
        "linear" => Some("get_linear_schedule_with_warmup"),
        "cosine" => Some("get_cosine_schedule_with_warmup"),
        "warmup_stable_decay" => Some("get_wsd_schedule"),
        _ => None,
    }
}

fn has_momentum(optimizer: &Optimizer) -> bool {
    ["betas", "momentum"].iter().any(|name| optimizer.plan().options.index_of(name).is_some())
}

fn has_class(schedule: &Schedule, optimizer: &Optimizer) -> bool {
    let (parts, torch) = (schedule.parts(), optimizer.target.is_torch());
    let steps = f64::from(optimizer.target.steps);
    match parts.form {
        _ if optimizer.is_classic() => false,
        ScheduleForm::Formula => false,
        ScheduleForm::Chain => torch,
        ScheduleForm::Sequence => {
            let bounds = [&[0.0], parts.options.list("milestones"), &[steps]].concat();
            let mut turns = parts.members.iter().zip(bounds.windows(2));
            torch && turns.all(|(member, turn)| nests(member, turn[0] == 0.0, turn[1].min(steps) - turn[0]))
        }
        _ => torch || parts.name != "OneCycleLR" && from_transformers(parts.name).is_none(),
    }
}

fn construction(schedule: &Schedule, optimizer: &Optimizer) -> String {
    let (parts, target) = (schedule.parts(), optimizer.target);
    let mut arguments = vec![format!("{}optimizer", optimizer.prefix)];
    if !parts.members.is_empty() {
        let members: Vec<_> = parts.members.iter().map(|member| construction(member, optimizer)).collect();
        arguments.push(enclosed("schedulers=[", &members, "]"));
    }
    if parts.form == ScheduleForm::Chain {
        arguments.remove(0);
    }
    for spec in parts.table.iter().filter(|spec| spec.exists_in(target.framework)) {
        let value = match spec.name {
            "cycle_momentum" => {
                Some(flag(parts.options.is_on(spec.name) && has_momentum(optimizer)).to_owned())
            }
            "num_training_steps" if parts.options.optional("num_stable_steps").is_some() => None,
            name @ ("num_training_steps" | "num_warmup_steps") => Some(
                (parts.options.optional(name).unwrap_or(target.scene.steps.unwrap_or(0).into()) as u64)
                    .to_string(),
            ),
            name if name != "milestones" && parts.options.list(name) == spec.default => None,
            name if spec.per_group && parts.options.list(name).len() > 1 => {
                let own = |group: &Group| parts.options.in_group(name, group.plans[0].group);
                Some(floats(&optimizer.groups.iter().map(own).collect::<Vec<_>>()))
            }
            name if spec.kind == OptionKind::Choice => Some(text(parts.options.choice(name))),
            name => literal(spec.kind, parts.options.list(name), ""),
        };
        arguments.extend(value.map(|value| format!("{}={value}", spec.name)));
    }
    let maker = match from_transformers(parts.name) {
        Some(function) => format!("transformers.{function}("),
        None => format!("{}.lr_scheduler.{}(", target.pick("torch.optim", "optim"), parts.name),
    };
    enclosed(&maker, &arguments, ")")
}

fn by_class(schedule: &Schedule, optimizer: &Optimizer, rates: &mut Rates) {
    let name = format!("{}scheduler", optimizer.prefix);
    rates.set_up.add(&format!("{name} = {}", construction(schedule, optimizer)));
    rates.after.add(&match (schedule.last_step(), &optimizer.target.scene.problem) {
        (Some(last), _) => format!("if step < {}:  # Then the rate stays.\n    {name}.step()", last as u64),
        _ if !schedule.watches_loss() => format!("{name}.step()"),
        (_, Problem::Network(network)) => {
            let (losses, epoch) = (format!("{}losses", optimizer.prefix), network.data.train.rows / network.batch);
            rates.set_up.add(&format!("{losses} = []"));
            rates.before.add(&format!("{losses}.append(loss.item())"));
            format!(
                "if step % {epoch} == 0:  # An epoch has ended.\n    {name}.step(sum({losses}) / {epoch})\n    {losses}.clear()"
            )
        }
        _ => format!("{name}.step(loss.item())"),
    });
}

fn by_table(schedule: &Schedule, optimizer: &Optimizer, rates: &mut Rates) -> Result<()> {
    let Optimizer { target, setup, prefix, .. } = optimizer;
    limits::SCRIPT_RATES.check(f64::from(target.steps), "steps")?;
    let table = |value: &dyn Fn(u32) -> f64| floats(&(0..target.steps).map(value).collect::<Vec<_>>());
    rates.set_up.add(&format!(
        "# No scheduler here gives this {}, so these are Optiscope's rates.",
        schedule.parts().name
    ));
    for (index, group) in optimizer.groups.iter().enumerate() {
        let suffix = if index > 0 { format!("_{index}") } else { String::new() };
        let rate = |taken: u32| group.plans[setup.era_after(taken)].scheduled_rate(taken.into(), 1.0);
        rates.set_up.add(&format!("{prefix}rates{suffix} = {}", table(&rate)));
        rates.before.add(&optimizer.set_rate(index, &format!("{prefix}rates{suffix}[step - 1]")));
        if !schedule.cycles_momentum() || !has_momentum(optimizer) {
            continue;
        }
        let name = format!("{prefix}momenta{}", if schedule.differs_by_group() { &suffix } else { "" });
        if index == 0 || schedule.differs_by_group() {
            let momentum = |taken: u32| schedule.momentum(taken.into(), group.plans[0].group).unwrap_or(0.0);
            rates.set_up.add(&format!("{name} = {}", table(&momentum)));
        }
        let group = optimizer.group(index);
        rates.before.add(&match optimizer.plan().options.get("betas") {
            Some(_) => format!("{group}[\"betas\"] = ({name}[step - 1], *{group}[\"betas\"][1:])"),
            None => format!("{group}[\"momentum\"] = {name}[step - 1]"),
        });
    }
    Ok(())
}

pub fn add(optimizer: &Optimizer, rates: &mut Rates) -> Result<()> {
    let (Some(schedule), false) = (&optimizer.plan().schedule, optimizer.plan().base_lr.is_nan()) else {
        return Ok(());
    };
    let steady = optimizer.groups.iter().all(|group| {
        group.plans.iter().all(|plan| plan.base_lr == group.plans[0].base_lr && !has_formula(plan, "lr"))
    });
    if schedule.cycles_momentum() && !optimizer.target.is_torch() {
        return Err(optimizer.refusal("schedule", "cycled_momentum", schedule.parts().name));
    }
    match schedule.parts().formula {
        _ if steady && has_class(schedule, optimizer) => by_class(schedule, optimizer, rates),
        _ if schedule.watches_loss() => {
            return Err(optimizer.refusal(
                "schedule",
                if steady { "classic_plateau" } else { "changed_plateau" },
                "",
            ));
        }
        Some(formula) if steady => {
            let name = format!("{}rate", optimizer.prefix);
            rates.set_up.begin(&format!("\ndef {name}(t: int, lr: float) -> float:"));
            rates
                .set_up
                .add("t, lr = np.float64(t), np.float64(lr)  # These divide by zero without raising.");
            let rate = expression::write(formula, &["t", "lr"], Library::Numpy, &mut rates.set_up);
            rates.set_up.add(&format!("value = float({rate})"));
            rates.set_up.add("return value if value >= 0 else math.nan  # A negative rate ends the run.\n\n");
            rates.set_up.end();
            for (index, group) in optimizer.groups.iter().enumerate() {
                rates.before.add(
                    &optimizer.set_rate(index, &format!("{name}(step, {})", float(group.plans[0].base_lr))),
                );
            }
        }
        _ => by_table(schedule, optimizer, rates)?,
    }
    Ok(())
}
