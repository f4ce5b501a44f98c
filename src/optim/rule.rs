//! What the registry knows about an optimizer, and the table rows that rules share.

use super::Plan;
use super::inert::Inert;
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use serde::Serialize;

pub struct Rule {
    pub name: &'static str,
    pub summary: &'static str,
    pub paper: &'static str,
    /// Each dialect, with the class that it follows.
    pub sources: &'static [(Dialect, &'static str)],
    /// How the dialects differ, where their equations do.
    pub difference: Option<&'static str>,
    pub options: &'static [OptionSpec],
    /// What else its class takes, or keeps in its `defaults`.
    pub inert: &'static [Inert],
    /// Buffer `i` lives in `Slot::STATE[i]`.
    pub buffers: &'static [BufferSpec],
    pub scalars: &'static [ScalarSpec],
    pub pace: Pace,
    /// Adds the rule's passes, given the plan's options and dialect.
    pub plan: fn(&mut Plan),
    /// Refuses options that do not go together.
    pub check: fn(&Options, &Field) -> Result<()>,
    /// A rule for matrices alone names the rule that trains a network's biases.
    pub for_vectors: Option<&'static Rule>,
    /// Without groups, parameters whose names contain one of these are not decayed.
    pub spared_from_decay: &'static [&'static str],
}

impl Rule {
    /// The fields that most rules leave alone.
    pub const PLAIN: Self = Self {
        name: "",
        summary: "",
        paper: "",
        sources: &[(Dialect::Torch, "torch.optim"), (Dialect::Mindspore, "mindspore.experimental.optim")],
        difference: None,
        options: &[],
        inert: &[],
        buffers: &[],
        scalars: &[],
        pace: Pace::Length(1.0),
        plan: |_| {},
        check: |_, _| Ok(()),
        for_vectors: None,
        spared_from_decay: &[],
    };

    pub fn speaks(&self, dialect: Dialect) -> bool {
        self.sources.iter().any(|(known, _)| *known == dialect)
    }
}

/// What a rule's learning rate means, and a multiple of a surface's suggestion that suits it.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "kind", content = "factor", rename_all = "lowercase")]
pub enum Pace {
    /// It multiplies the gradient.
    Gradient(f64),
    /// It is roughly the length of a step.
    Length(f64),
}

/// How a buffer is best drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Momentum,
    Signed,
    Magnitude,
}

#[derive(Clone, Copy)]
pub enum Start {
    Value(f64),
    Option(&'static str),
    Parameter,
}

#[derive(Clone, Copy)]
pub struct BufferSpec {
    /// By dialect.
    pub names: [&'static str; 2],
    pub symbol: &'static str,
    pub help: &'static str,
    pub role: Role,
    pub start: Start,
    pub used: fn(&Options, Dialect) -> bool,
}

impl BufferSpec {
    pub const fn new(names: [&'static str; 2], symbol: &'static str, role: Role, help: &'static str) -> Self {
        Self { names, symbol, help, role, start: Start::Value(0.0), used: |_, _| true }
    }

    pub const fn starting(self, start: Start) -> Self {
        Self { start, ..self }
    }

    pub const fn when(self, used: fn(&Options, Dialect) -> bool) -> Self {
        Self { used, ..self }
    }
}

/// State that all of a tensor's weights share.
pub struct ScalarSpec {
    /// By dialect.
    pub names: [Option<&'static str>; 2],
    pub symbol: &'static str,
    pub start: Start,
    /// Marks SGD's flag for a first step, which MindSpore stores once for each weight.
    pub per_weight: bool,
}

impl ScalarSpec {
    pub const fn new(name: &'static str, symbol: &'static str, start: Start) -> Self {
        Self { names: [Some(name); 2], symbol, start, per_weight: false }
    }
}

pub const FIRST_MOMENT: BufferSpec =
    BufferSpec::new(["exp_avg"; 2], "m", Role::Momentum, "Moving average of the gradient");
pub const SECOND_MOMENT: BufferSpec =
    BufferSpec::new(["exp_avg_sq"; 2], "v", Role::Magnitude, "Moving average of the squared gradient");

pub const LR: OptionSpec =
    OptionSpec::number("lr", &["η"], "The learning rate: it scales every step.").log(1e-5, 10.0);
pub const EPS: OptionSpec =
    OptionSpec::number("eps", &["ε"], "Keeps the division away from zero.").log(1e-12, 1.0);
pub const BETAS: OptionSpec = OptionSpec::number(
    "betas",
    &["β_1", "β_2"],
    "How slowly the averages of the gradient and its square forget.",
)
.default(&[0.9, 0.999])
.within(Range::UNIT.below())
.near_one(0.0, 0.9999);
pub const MOMENTUM: OptionSpec =
    OptionSpec::number("momentum", &["μ"], "The share of the last step's velocity that is kept.")
        .default(&[0.0])
        .near_one(0.0, 0.999);
pub const WEIGHT_DECAY: OptionSpec =
    OptionSpec::number("weight_decay", &["λ"], "Pulls the weights towards zero.").default(&[0.0]);
pub const DECOUPLED: OptionSpec = OptionSpec::flag(
    "decoupled_weight_decay",
    "Shrink the weights directly, as AdamW does, not through the gradient.",
)
.only(Dialect::Torch);
pub const MAXIMIZE: OptionSpec = OptionSpec::flag("maximize", "Climb the loss instead of descending it.");

/// Refuses a pair whose first entry is above its second.
pub fn check_ascending(name: &str, options: &Options, field: &Field) -> Result<()> {
    match options.list(name) {
        [low, high] if low > high => {
            Err(Code::NotAscending.at(&field.get(name).path).number("value", *high).number("before", *low))
        }
        _ => Ok(()),
    }
}
