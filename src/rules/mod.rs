//! Optimizers as texts in the rule language: the built-in ones, and what any rule's docstring declares.

#[cfg(feature = "full")]
mod clauses;
#[cfg(feature = "full")]
mod declarations;
#[cfg(feature = "full")]
mod docstring;
#[cfg_attr(not(feature = "full"), path = "no_formulas.rs")]
mod formulas;
mod option;
mod registry;
mod symbols;
mod values;

#[cfg(feature = "full")]
pub use formulas::Formula;
pub use option::{Row, RuleOption};
pub use registry::Family;
pub use values::OptionValues;

use crate::error::Result;
use crate::input::Dialect;
use crate::language::Module;
use serde::{Deserialize, Serialize};

/// One dialect of one optimizer, or a user's text. What serde skips, the light build does without.
#[derive(Serialize)]
#[cfg_attr(not(feature = "full"), derive(Deserialize))]
pub struct Rule {
    pub name: String,
    pub dialect: Dialect,
    pub is_built_in: bool,
    #[serde(skip)]
    pub text: String,
    #[cfg(feature = "full")]
    #[serde(skip)]
    pub module: Module,
    /// What the light build has in place of the text: its traces, which `optim::recording` reads.
    #[cfg(not(feature = "full"))]
    #[serde(skip)]
    pub recordings: Vec<u8>,
    #[serde(skip)]
    pub summary: String,
    #[serde(skip)]
    pub paper: String,
    /// Whose implementation it follows, such as `torch.optim`.
    #[serde(skip)]
    pub follows: String,
    /// How the dialects differ, where their equations do.
    #[serde(skip)]
    pub difference: Option<String>,
    /// One for each of the module's parameters.
    pub options: Vec<RuleOption>,
    /// One for each of the module's state names, in the order in which reports and the catalog list them.
    pub states: Vec<StateSpec>,
    #[serde(skip)]
    pub pace: Pace,
    /// For μP, where `pace` does not tell it.
    #[serde(skip)]
    pub update_size: Option<UpdateSize>,
    /// A rule for matrices alone names the built-in rule that trains a network's biases.
    pub for_vectors: Option<String>,
    /// The built-in rule that trains a transformer's embeddings and head. `for_vectors` implies it.
    pub for_embeddings: Option<String>,
    /// Without groups, parameters whose names contain one of these are not decayed.
    pub spared_from_decay: Vec<String>,
    /// Other keys of the framework's class, which are accepted so that pasted defaults open.
    /// Each has the values, as JSON, that leave the numbers alone. An empty list allows any.
    pub ignored_keys: Vec<(String, Vec<String>)>,
}

/// What a rule's learning rate means, and a multiple of a problem's suggestion that suits it.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Pace {
    pub kind: PaceKind,
    pub factor: f64,
    /// Takes the place of `factor` in a network.
    pub in_network: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum PaceKind {
    /// The rate multiplies the gradient.
    Gradient,
    /// The rate is roughly the length of a step.
    #[default]
    Length,
    /// The rule finds its own step's length, so the factor is the rate for any problem.
    Fixed,
}

/// What a rule's learning rate sets.
#[derive(Clone, Copy)]
pub enum UpdateSize {
    /// The largest singular value of a matrix's update.
    Spectral,
    /// The update's size as a share of the weights'.
    Relative,
}

/// How a buffer is best drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Momentum,
    Signed,
    Magnitude,
}

/// An attribute of a rule's state.
#[derive(Serialize, Deserialize)]
pub struct StateSpec {
    pub name: String,
    pub symbol: String,
    pub help: String,
    pub role: Role,
    /// Whether it is declared to be one number, which the catalog does not list among the buffers.
    pub is_scalar: bool,
    /// SGD's flag for its velocity's first use. PyTorch has none, and MindSpore has one for each weight.
    pub is_first_use_flag: bool,
}

impl StateSpec {
    fn undeclared(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            symbol: symbols::guess(name),
            help: String::new(),
            role: Role::Signed,
            is_scalar: false,
            is_first_use_flag: false,
        }
    }
}

impl Rule {
    /// `dialect` holds unless the docstring declares one. Faults have `path`.
    #[cfg(feature = "full")]
    fn parse(name: &str, text: &str, dialect: Dialect, path: &str) -> Result<Self> {
        let module = Module::parse(text, path)?;
        let options = module.parameters().iter().map(RuleOption::undeclared).collect();
        let mut rule = Self {
            name: name.to_owned(),
            dialect,
            is_built_in: false,
            text: text.to_owned(),
            summary: String::new(),
            paper: String::new(),
            follows: String::new(),
            difference: None,
            options,
            states: module.state_names().iter().map(|name| StateSpec::undeclared(name)).collect(),
            pace: Pace { kind: PaceKind::Length, factor: 1.0, in_network: 1.0 },
            update_size: None,
            for_vectors: None,
            for_embeddings: None,
            spared_from_decay: Vec::new(),
            ignored_keys: Vec::new(),
            module,
        };
        rule.read_declarations(path)?;
        let (scalars, buffers): (Vec<_>, _) = rule.states.into_iter().partition(|state| state.is_scalar);
        rule.states = buffers;
        rule.states.extend(scalars);
        let mut end = 0;
        for option in &mut rule.options {
            option.entries = end..end + option.symbols.len();
            end = option.entries.end;
        }
        Ok(rule)
    }

    /// The options that can be given.
    pub fn offered_options(&self) -> impl Iterator<Item = &RuleOption> {
        self.options.iter().filter(|option| !option.is_absent)
    }

    /// Those options as the catalog lists them.
    pub fn rows(&self) -> Vec<Row<'_>> {
        self.offered_options().map(Row).collect()
    }

    pub fn option(&self, name: &str) -> Option<&RuleOption> {
        self.offered_options().find(|option| option.name == name)
    }

    /// How equations set a name that the language's labels give: `p` is θ, and `m_hat` is m̂.
    pub fn symbol(&self, label: &str) -> String {
        let state = label.strip_prefix("s.").and_then(|name| self.states.iter().find(|it| it.name == name));
        match (state, self.option(label).map(|option| &option.symbols[..])) {
            (Some(state), _) => state.symbol.clone(),
            (_, Some([symbol])) => symbol.clone(),
            _ if label == "p" => "θ".to_owned(),
            _ => symbols::guess(label),
        }
    }

    /// The symbol of one place in `OptionValues::entries`. A flag or a string has only its name.
    pub fn entry_symbol(&self, entry: usize) -> &str {
        let option = self.options.iter().find(|option| option.entries.contains(&entry));
        option.map_or("", |option| match &option.symbols[entry - option.entries.start] {
            symbol if symbol.is_empty() => &option.name,
            symbol => symbol,
        })
    }
}

#[cfg(test)]
mod tests;
