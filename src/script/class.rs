//! A rule as a `torch.optim.Optimizer`, for a project of the user's own or for a script that has no class to import.

use super::printer::{self, docstring, signature};
use super::python::{Source, enclosed, text};
use super::{head, needs_of};
use crate::error::{Code, Result};
use crate::input::Field;
use crate::rules::Rule;
use std::rc::Rc;

const BASE: &str = include_str!("templates/rule_optimizer.py");
/// A constructor cannot have options of these names.
const RESERVED: [&str; 3] = ["self", "params", "super"];

/// The classes of one file.
#[derive(Default)]
pub struct Classes {
    named: Vec<(Rc<Rule>, String)>,
    /// The rules come first in the file, since they are what its reader looks for.
    rules: Source,
    classes: Source,
}

/// The ASCII words of a rule's name, joined as a class's are.
pub fn camel_case(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if joined.starts_with(|it: char| it.is_ascii_alphabetic()) { joined } else { format!("Custom{joined}") }
}

impl Classes {
    /// Writes the rule's class unless it is there already, and gives its name. `path` holds the rule's text.
    pub fn name_of(&mut self, rule: &Rc<Rule>, path: &str) -> Result<String> {
        if let Some((_, name)) = self.named.iter().find(|it| Rc::ptr_eq(&it.0, rule)) {
            return Ok(name.clone());
        }
        let mut name = camel_case(&rule.name) + "Optimizer";
        if name == "RuleOptimizer" || self.named.iter().any(|it| it.1 == name) {
            name += &(self.named.len() + 1).to_string();
        }
        if self.named.is_empty() {
            self.classes.section(BASE);
        }
        // Rules of the same name must not share a function.
        let mut function = camel_case(&rule.name).to_ascii_lowercase() + "_rule";
        if self.named.iter().any(|it| camel_case(&it.0.name).eq_ignore_ascii_case(&camel_case(&rule.name))) {
            function += &(self.named.len() + 1).to_string();
        }
        self.rules.section(printer::rule(&rule.module, &function, path)?.as_str());
        self.classes.section(class(rule, &name, &function, path)?.as_str());
        self.named.push((rule.clone(), name.clone()));
        Ok(name)
    }

    /// It holds users' names and strings.
    pub fn text(&self) -> String {
        [self.rules.as_str(), self.classes.as_str()].join(if self.named.is_empty() { "" } else { "\n\n" })
    }

    /// Code that mentions every module that they need.
    pub fn mentions(&self) -> String {
        if self.named.is_empty() { String::new() } else { format!("{BASE} math.") }
    }
}

fn class(rule: &Rule, name: &str, function: &str, path: &str) -> Result<Source> {
    let options: Vec<_> =
        rule.module.parameters().iter().filter(|it| rule.option(&it.name).is_some()).collect();
    if let Some(option) = options.iter().find(|it| RESERVED.contains(&&*it.name)) {
        let error = Code::NotReproducible.at(path).text("framework", "PyTorch").text("reason", "option_name");
        return Err(error
            .text("value", &option.name)
            .count("line", option.line)
            .count("column", option.column));
    }
    let mut source = Source::default();
    source.begin(&format!("class {name}(RuleOptimizer):"));
    if !rule.summary.is_empty() {
        source.add(&format!("{}\n\n", docstring(&rule.summary)));
    }
    source.add(&format!("rule = staticmethod({function}())"));
    if rule.module.state_names().iter().any(|it| **it == *"step") {
        source.add("counter = \"update count\"");
    }
    source.begin(&format!(
        "\n{} -> None:",
        signature("__init__", &["self", "params"], options.iter().copied())
    ));
    let defaults: Vec<_> = options.iter().map(|it| format!("{}: {}", text(&it.name), it.name)).collect();
    source.add(&enclosed("super().__init__(params, {", &defaults, "})"));
    Ok(source)
}

/// A module that holds the class for the rule that `request` names.
pub fn export(request: &Field) -> Result<String> {
    request.only(&["optimizer", "source", "dialect"])?;
    let mut classes = Classes::default();
    let name = classes.name_of(&Rule::read(request, None)?, &request.get("source").path)?;
    let needs = needs_of(&classes.mentions());
    let usage = format!("Use it as any other: {name}(model.parameters())");
    let mut module = head("An Optiscope rule as a PyTorch optimizer.", &needs, &usage);
    module.section(&classes.text());
    Ok(module.into())
}
