//! A run's optimizers, their groups, and the changes made to them on the way.

use super::Target;
use super::class::camel_case;
use super::formulas::{self, has_formula};
use super::printer::{number, tuple};
use super::python::{Source, enclosed, flag, float, literal, text};
use crate::error::{Error, Result};
use crate::input::{Dialect, OptionKind};
use crate::optim::Plan;
use crate::rules::{Rule, RuleOption};
use crate::scene::RunSetup;

/// These are done to the gradient before the optimizer sees it.
const BY_HAND: [&str; 2] = ["max_grad_norm", "loss_scale"];

/// Parameters that share their options throughout.
pub struct Group<'a> {
    /// Python for each.
    pub members: Vec<&'a str>,
    /// One for each era.
    pub plans: Vec<&'a Plan>,
}

/// A run has one for each of its rules.
pub struct Optimizer<'a> {
    pub target: &'a Target<'a>,
    pub setup: &'a RunSetup,
    /// Of the run.
    pub path: &'a str,
    /// Of the names of its variables.
    pub prefix: String,
    pub groups: Vec<Group<'a>>,
    /// The name of the class that the script writes from the rule's text, where it imports none.
    pub own_class: Option<String>,
}

/// A run's first optimizer has none, and the others are named for their rules.
fn prefix_for(rule: &Rule, earlier: &[Optimizer]) -> String {
    let named = camel_case(&rule.name).to_ascii_lowercase() + "_";
    match earlier {
        [] => String::new(),
        _ if earlier.iter().any(|it| it.prefix == named) => format!("{named}{}_", earlier.len() + 1),
        _ => named,
    }
}

/// An option's value, for a class that is written from the rule's text.
fn own_literal(plan: &Plan, option: &RuleOption) -> String {
    let entry = |entry| number(plan.as_held(plan.given(entry)), option.is_whole);
    match (plan.options.text(&option.name), plan.options.list(&option.name)) {
        // A point could be taken for a module's, and call for its import.
        (Some(value), _) => text(value).replace('.', "\\x2e"),
        _ if option.is_tuple => tuple(&option.entries.clone().map(entry).collect::<Vec<_>>()),
        (_, []) => "None".to_owned(),
        (_, [value, ..]) if option.kind == OptionKind::Flag => flag(*value != 0.0).to_owned(),
        (_, [value, ..]) if option.kind == OptionKind::Integer => number(*value, true),
        _ => entry(option.entries.start),
    }
}

fn same_options(one: &Plan, other: &Plan) -> bool {
    if std::ptr::eq(one, other) {
        return true;
    }
    one.base_lr.to_bits() == other.base_lr.to_bits()
        && one.options.has_same_structure(&other.options)
        && one.options.formulas == other.options.formulas
        && (one.group == other.group || !one.schedule.as_ref().is_some_and(|it| it.differs_by_group()))
        && one.rule().options.iter().all(|it| one.options.list(&it.name) == other.options.list(&it.name))
}

impl<'a> Optimizer<'a> {
    /// `params` is Python for each parameter.
    pub fn all(
        target: &'a Target<'a>,
        setup: &'a RunSetup,
        path: &'a str,
        params: &'a [String],
    ) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (index, param) in params.iter().enumerate() {
            let plans: Vec<_> = setup.eras.iter().map(|era| &era.plans[index]).collect();
            let place = all
                .iter()
                .position(|it| std::ptr::eq(it.plan().rule(), plans[0].rule()))
                .unwrap_or(all.len());
            if place == all.len() {
                let prefix = prefix_for(plans[0].rule(), &all);
                all.push(Self { target, setup, path, prefix, groups: Vec::new(), own_class: None });
            }
            let groups = &mut all[place].groups;
            match groups.iter_mut().find(|it| it.plans.iter().zip(&plans).all(|(a, b)| same_options(a, b))) {
                Some(group) => group.members.push(param),
                None => groups.push(Group { members: vec![param], plans }),
            }
        }
        all
    }

    pub fn plan(&self) -> &'a Plan {
        self.groups[0].plans[0]
    }

    pub fn refusal(&self, key: &str, reason: &str, value: &str) -> Error {
        self.target.refusal(&format!("{}.{key}", self.path), reason, value)
    }

    /// Fails unless the framework has a class that does all that the run asks of this rule.
    pub fn check_class(&self, is_alone: bool) -> Result<()> {
        let rule = self.plan().rule();
        if !rule.is_built_in {
            return Err(self.target.refusal(&self.plan().path, "source", &rule.name));
        }
        self.construct("", 0, &mut Source::default())?;
        formulas::check(self)?;
        self.before_step(&mut Source::default())?;
        let is_unusual = |plan: &Plan| {
            // PyTorch's Muon takes no convolution, and has this way to scale the rate only from 2.16.
            rule.for_vectors.is_some() && plan.shape.len() > 2
                || plan.options.text("adjust_lr_fn") == Some("spectral_unclamped")
        };
        let mut plans = self.setup.eras.iter().flat_map(|era| &era.plans.distinct);
        if plans.any(|plan| std::ptr::eq(plan.rule(), rule) && is_unusual(plan)) {
            return Err(self.refusal("optimizer", "optimizer", &rule.name));
        }
        // What is done by hand is done alike to all of a run's gradients.
        let is_own = |option: &&&str| {
            let differs =
                |group: &Group| group.plans[0].options.get(option) != self.plan().options.get(option);
            self.groups.iter().any(differs) || !is_alone && self.plan().options.is_on(option)
        };
        BY_HAND
            .iter()
            .find(is_own)
            .map_or(Ok(()), |option| Err(self.refusal("groups", "group_option", option)))
    }

    /// MindSpore's older classes, which have no `param_groups` and no schedulers.
    pub fn is_classic(&self) -> bool {
        self.own_class.is_none() && self.rule_in(Dialect::Torch).is_none()
    }

    /// The same equations as a framework has them. The two Adans are different algorithms.
    fn rule_in(&self, framework: Dialect) -> Option<std::rc::Rc<Rule>> {
        let own = self.plan().rule();
        Rule::built_in(&own.name, framework).filter(|rule| rule.name != "Adan" || rule.dialect == own.dialect)
    }

    /// The two frameworks' Adams differ, so each has to imitate the other's.
    pub fn is_foreign_adam(&self) -> bool {
        let rule = self.plan().rule();
        self.own_class.is_none() && rule.name == "Adam" && rule.dialect != self.target.framework
    }

    fn class(&self) -> Result<String> {
        let rule = self.plan().rule();
        if let Some(name) = &self.own_class {
            return Ok(name.clone());
        } else if self.rule_in(self.target.framework).is_none() {
            let reason = if rule.name == "Adan" { "other_adan" } else { "optimizer" };
            return Err(self.refusal("optimizer", reason, &rule.name));
        }
        let module = match (&*rule.name, &*rule.follows) {
            ("Adan", "mindcv.optim") => "mindcv.optim.adan",
            ("Adan" | "Lion", _) => "timm.optim",
            // Its text takes a first `eps` of 0 for None.
            ("Adafactor", _) => return Err(self.refusal("optimizer", "optimizer", &rule.name)),
            (_, "schedulefree") => "schedulefree",
            (_, "mindspore.nn") => "ms.nn",
            (_, "torch.optim" | "mindspore.experimental.optim") => self.target.pick("torch.optim", "optim"),
            _ => return Err(self.refusal("optimizer", "optimizer", &rule.name)),
        };
        let stands_in = self.is_foreign_adam() && !self.target.is_torch();
        Ok(format!("{module}.{}", if stands_in { "AdamW" } else { &rule.name }))
    }

    /// Each option that the class takes: its name, its value, and whether that is the class's default.
    fn arguments(&self, plan: &'a Plan) -> Result<Vec<(&'a str, String, bool)>> {
        if self.own_class.is_some() {
            let argument = |option: &'a RuleOption| (&*option.name, own_literal(plan, option), false);
            return Ok(plan.rule().offered_options().map(argument).collect());
        }
        let (foreign, torch) = (self.is_foreign_adam(), self.target.is_torch());
        let mut all = Vec::new();
        let theirs = self.rule_in(self.target.framework);
        for spec in plan.rule().offered_options().filter(|spec| !BY_HAND.contains(&&*spec.name)) {
            let (name, values) = (&*spec.name, plan.options.list(&spec.name));
            let Some(value) = literal(spec.kind, values, plan.options.text(name).unwrap_or("")) else {
                continue;
            };
            let plain = values == spec.default;
            match name {
                "lr" => all.push(("lr", float(plan.base_lr), false)),
                // PyTorch's AdamW has no such argument.
                "caution" if !plain && plan.rule().name == "AdamW" => {
                    return Err(self.refusal("options.caution", "option", name));
                }
                "caution" if plain => {}
                "amsgrad" if foreign && torch => {}
                "decoupled_weight_decay" if foreign => {}
                "weight_decay" if foreign && !torch => {
                    let decoupled = plan.options.is_on("decoupled_weight_decay");
                    all.push((name, if decoupled { value } else { float(0.0) }, false));
                }
                "betas" if self.is_classic() => {
                    let betas = ["beta1", "beta2", "beta3"].into_iter().zip(plan.options.list("betas"));
                    all.extend(betas.map(|(name, beta)| (name, float(*beta), plain)));
                }
                name if theirs.as_ref().is_some_and(|rule| rule.option(name).is_some()) => {
                    all.push((name, value, plain))
                }
                _ if plain => {}
                name => return Err(self.refusal(&format!("options.{name}"), "option", name)),
            }
        }
        Ok(all)
    }

    /// Whether the class obeys an option that differs between its groups.
    fn varies_by_group(&self, option: &str) -> bool {
        match &*self.plan().rule().name {
            _ if self.own_class.is_some() => true,
            "Adan" if self.is_classic() => false,
            "AdamWeightDecay" => matches!(option, "lr" | "weight_decay"),
            _ => option != "initial_accumulator_value",
        }
    }

    /// `everything` is Python for a list of all `count` parameters.
    pub fn construct(&self, everything: &str, count: usize, source: &mut Source) -> Result<()> {
        let class = self.class()?;
        let each = self.groups.iter().map(|it| self.arguments(it.plans[0])).collect::<Result<Vec<_>>>()?;
        let varies = |place: &usize| each.iter().any(|other| other[*place].1 != each[0][*place].1);
        let varying: Vec<_> = (0..each[0].len()).filter(varies).collect();
        if let Some(option) =
            varying.iter().map(|place| each[0][*place].0).find(|it| !self.varies_by_group(it))
        {
            return Err(self.refusal("groups", "group_option", option));
        }
        let list = |group: &Group| {
            enclosed("[", &group.members.iter().map(|it| it.to_string()).collect::<Vec<_>>(), "]")
        };
        let entry = |(group, arguments): (&Group, &Vec<(&str, String, bool)>)| {
            let own =
                varying.iter().map(|place| format!("\"{}\": {}", arguments[*place].0, arguments[*place].1));
            enclosed(
                "{",
                &[format!("\"params\": {}", list(group))].into_iter().chain(own).collect::<Vec<_>>(),
                "}",
            )
        };
        // Given a plain list, AdamWeightDecay would spare what MindSpore calls gamma and beta.
        let spares = self.is_classic() && self.groups[0].members.iter().any(|it| it.contains("norm"));
        let mut arguments = vec![match &self.groups[..] {
            [_] if spares && self.varies_by_group("weight_decay") => {
                format!("[{{\"params\": {everything}}}]")
            }
            [only] if only.members.len() == count => everything.to_owned(),
            [only] => list(only),
            groups => enclosed("[", &groups.iter().zip(&each).map(entry).collect::<Vec<_>>(), "]"),
        }];
        // The class checks its own arguments together, so `nesterov` needs a momentum beside it.
        let needed = |name: &str| {
            self.own_class.is_some() || name == "momentum" && self.plan().options.is_on("nesterov")
        };
        for (place, (name, value, plain)) in each[0].iter().enumerate() {
            if *name == "lr" || !*plain && (needed(name) || !varying.contains(&place)) {
                let name = if *name == "lr" && self.is_classic() { "learning_rate" } else { name };
                arguments.push(format!("{name}={value}"));
            }
        }
        match &*self.plan().rule().name {
            _ if self.own_class.is_some() => {}
            "Adam" if class.ends_with('W') => source
                .add("# MindSpore's AdamW has the equations of PyTorch's Adam, and its own Adam does not."),
            "RAdam" if !self.target.is_torch() => {
                source.add("# MindSpore works out rho in f32, so its steps differ a little from Optiscope's.")
            }
            _ => {}
        }
        source.add(&enclosed(&format!("{}optimizer = {class}(", self.prefix), &arguments, ")"));
        if class.starts_with("schedulefree") {
            source.add(&format!("{}optimizer.train()", self.prefix));
        }
        Ok(())
    }

    pub fn group(&self, index: usize) -> String {
        format!("{}optimizer.param_groups[{index}]", self.prefix)
    }

    pub fn set_rate(&self, index: usize, rate: &str) -> String {
        let assign =
            |rate_holder: String| format!("ops.assign({rate_holder}, ms.Tensor({rate}, ms.float32))");
        match &self.groups[index].members[..] {
            _ if self.target.is_torch() => format!("{}[\"lr\"] = {rate}", self.group(index)),
            _ if !self.is_classic() => assign(format!("{}[\"lr\"]", self.group(index))),
            // A group's members share one.
            members => assign(format!("optimizer.get_lr_parameter({})", members[0])),
        }
    }

    /// What goes at the head of the loop. A schedule's rates are left to it.
    pub fn before_step(&self, source: &mut Source) -> Result<()> {
        for (era, begins) in self.setup.eras.iter().enumerate().skip(1) {
            let mut lines = Source::default();
            for (index, group) in self.groups.iter().enumerate() {
                let (before, after) = (group.plans[era - 1], group.plans[era]);
                let refuse = |option| Err(self.refusal(&format!("changes[{}]", era - 1), "change", option));
                if let Some(option) = BY_HAND
                    .iter()
                    .find(|it| self.own_class.is_none() && before.options.list(it) != after.options.list(it))
                {
                    return refuse(option);
                }
                if self.is_foreign_adam()
                    && before.options.get("weight_decay") != after.options.get("weight_decay")
                {
                    return refuse("weight_decay");
                }
                // The frameworks make their buffers on the first step. SGD alone can add one later,
                // and only PyTorch's then leaves its first gradient undampened.
                let late_buffer = self.own_class.is_none()
                    && before.update.layout != after.update.layout
                    && (after.rule().name != "SGD"
                        || after.options.is_on("dampening") && !self.target.is_torch());
                for (old, (name, value, _)) in self.arguments(before)?.into_iter().zip(self.arguments(after)?)
                {
                    match name {
                        _ if has_formula(after, name) => {}
                        _ if old.1 == value && !has_formula(before, name) => {}
                        "lr" if after.schedule.is_some() => {}
                        "lr" => lines.add(&self.set_rate(index, &value)),
                        _ if late_buffer || self.is_classic() || self.is_foreign_adam() => {
                            return refuse(name);
                        }
                        "betas" if after.schedule.as_ref().is_some_and(|it| it.cycles_momentum()) => {
                            let (group, rest) = (self.group(index), &after.options.list(name)[1..]);
                            let rest: Vec<_> = rest.iter().copied().map(float).collect();
                            lines.add("# The schedule keeps the first beta.");
                            lines.add(&format!(
                                "{group}[\"betas\"] = ({group}[\"betas\"][0], {})",
                                rest.join(", ")
                            ));
                        }
                        _ => lines.add(&format!("{}[\"{name}\"] = {value}", self.group(index))),
                    }
                }
            }
            if !lines.as_str().is_empty() {
                source.begin(&format!("if step == {}:", begins.after + 1));
                source.add(lines.as_str());
                source.end();
            }
        }
        if self.is_foreign_adam() && self.target.is_torch() {
            source.add("# MindSpore's Adam adds eps before the bias correction.");
            for (index, Group { plans, .. }) in self.groups.iter().enumerate() {
                let [eps, beta] =
                    [plans[0].options.list("eps")[0], plans[0].options.list("betas")[1]].map(float);
                source.add(&format!("{}[\"eps\"] = {eps} / math.sqrt(1 - {beta}**step)", self.group(index)));
            }
        }
        Ok(())
    }
}
