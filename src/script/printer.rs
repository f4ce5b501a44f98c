//! A rule's syntax tree as Python. Nothing of its text is copied, so comments are lost.
//!
//! Tracing checks only the branches that it takes, and an exported rule may take the others. So every name is
//! checked here, wherever it stands: a rule can then reach nothing but its own values and the language's functions.

use super::python::{Source, enclosed, flag, float, text};
use crate::error::{Code, Error, Result};
use crate::language::{Form, Function, Literal, Module, Parameter, RuleName, Syntax, names};
use crate::limits;
use std::cell::Cell;
use std::rc::Rc;

/// The entries of the named tuples that the language's functions give.
const FIELDS: [&str; 7] = ["values", "indices", "eigenvalues", "eigenvectors", "Q", "R", "eps"];

/// How tightly an expression binds, loosest first.
const CONDITIONAL: u8 = 0;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 9;
const POWER: u8 = 10;
const ATOM: u8 = 11;

fn binding_of(symbol: &str) -> u8 {
    match symbol {
        "or" => 1,
        "and" => 2,
        "|" => 5,
        "&" => 6,
        "+" | "-" => 7,
        "*" | "/" | "//" | "%" | "@" => 8,
        "**" => POWER,
        _ => COMPARISON,
    }
}

/// As Python's `int` if it `is_whole`, which `range` needs.
pub fn number(value: f64, is_whole: bool) -> String {
    match value {
        _ if value.is_infinite() => format!("{}1e999", if value < 0.0 { "-" } else { "" }),
        _ if is_whole && value.fract() == 0.0 && value.abs() < 9e18 => (value as i64).to_string(),
        _ => float(value),
    }
}

pub fn tuple(entries: &[String]) -> String {
    format!("({}{})", entries.join(", "), if entries.len() == 1 { "," } else { "" })
}

/// `leading` come before the `parameters`.
pub fn signature<'a>(
    name: &str,
    leading: &[&str],
    parameters: impl Iterator<Item = &'a Parameter>,
) -> String {
    let mut entries: Vec<_> = leading.iter().map(|it| (*it).to_owned()).collect();
    let (mut needs_default, mut is_by_name) = (false, false);
    for Parameter { name, default, is_whole, .. } in parameters {
        let default = match default {
            Literal::Required => None,
            Literal::None => Some("None".to_owned()),
            Literal::Flag(is_on) => Some(flag(*is_on).to_owned()),
            Literal::Number(value) => Some(number(*value, *is_whole)),
            Literal::Numbers(values) => {
                Some(tuple(&values.iter().map(|value| number(*value, *is_whole)).collect::<Vec<_>>()))
            }
            Literal::Text(value) => Some(text(value)),
        };
        if needs_default && default.is_none() && !std::mem::replace(&mut is_by_name, true) {
            entries.push("*".to_owned());
        }
        needs_default |= default.is_some();
        entries.push(default.map_or_else(|| name.to_string(), |default| format!("{name}={default}")));
    }
    enclosed(&format!("def {name}("), &entries, ")")
}

/// Its lines are escaped as any string is, and lose the indentation that they share.
pub fn docstring(value: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let lines: Vec<_> = value.trim().lines().collect();
    let shared =
        lines.iter().skip(1).filter(|line| !line.trim().is_empty()).map(|line| indentation(line)).min();
    let escaped = lines.iter().map(|line| {
        let quoted = text(line[indentation(line).min(shared.unwrap_or(0))..].trim_end());
        quoted[1..quoted.len() - 1].to_owned()
    });
    let end = if lines.len() > 1 { "\n" } else { "" };
    format!("\"\"\"{}{end}\"\"\"", escaped.collect::<Vec<_>>().join("\n"))
}

fn assigns(syntax: &Syntax, name: &str) -> bool {
    fn has(target: &Syntax, name: &str) -> bool {
        match &target.form {
            Form::Name(own) => **own == *name,
            Form::Tuple => target.parts.iter().any(|part| has(part, name)),
            _ => false,
        }
    }
    let parts = &syntax.parts;
    match syntax.form {
        Form::Assign => parts[..parts.len() - 1].iter().any(|target| has(target, name)),
        Form::Augmented(_) | Form::For if has(&parts[0], name) => true,
        Form::Block | Form::If | Form::For => parts.iter().any(|part| assigns(part, name)),
        _ => false,
    }
}

struct Printer<'a> {
    module: &'a Module,
    known: &'a [RuleName],
    function: &'a Function,
    /// The variable that surely holds the state, if there is one.
    state: Option<&'a str>,
    /// `a < b < c` has its middle twice, so a small tree may be long in print.
    printed: &'a Cell<usize>,
}

fn unknown(name: &str) -> Error {
    Code::RuleName.at("").text("value", name).text("nearest", "")
}

impl Printer<'_> {
    fn is_variable(&self, name: &str) -> bool {
        self.function.locals.iter().chain(&self.module.constants().locals).any(|it| **it == *name)
    }

    fn is_helper(&self, name: &str) -> bool {
        self.module.functions().iter().any(|it| *it.name == *name)
    }

    /// Whether the language has this name, after a dot or else alone.
    fn knows(&self, name: &str, has_owner: bool, is_called: bool) -> bool {
        let fits = |it: &RuleName| it.owner.is_empty() != has_owner && it.parameters.is_some() == is_called;
        self.known.iter().any(|it| it.name == name && it.owner != "yield" && fits(it))
    }

    fn at_least(&self, syntax: &Syntax, least: u8) -> Result<String> {
        let counted = limits::RULE_EVALUATIONS.check((self.printed.get() + 1) as f64, "");
        let printed = counted.map(|count| self.printed.set(count)).and_then(|()| self.expression(syntax));
        let (code, binding) = printed.map_err(|error| syntax.place.locate(error))?;
        Ok(if binding < least { format!("({code})") } else { code })
    }

    fn all(&self, parts: &[Rc<Syntax>]) -> Result<Vec<String>> {
        parts.iter().map(|part| self.at_least(part, CONDITIONAL)).collect()
    }

    /// What stands before a dot. A number needs brackets there, or the dot would be its point.
    fn owner(&self, syntax: &Syntax) -> Result<String> {
        self.at_least(syntax, ATOM + u8::from(matches!(syntax.form, Form::Number { .. })))
    }

    /// Any attribute but the language's own is the state's. Where the owner might be something else, it is
    /// written as an entry, which only the state has.
    fn attribute(&self, owner: &Syntax, name: &str, is_assigned: bool) -> Result<String> {
        let is_state = matches!(&owner.form, Form::Name(own) if Some(&**own) == self.state);
        let is_known = !is_assigned && (self.knows(name, true, false) || FIELDS.contains(&name));
        let owner = self.owner(owner)?;
        Ok(match is_known || is_state && !name.starts_with('_') {
            true => format!("{owner}.{name}"),
            false => format!("{owner}[{}]", text(name)),
        })
    }

    fn call(
        &self,
        name: &str,
        is_method: bool,
        keywords: &[Rc<str>],
        parts: &[Rc<Syntax>],
    ) -> Result<String> {
        if !is_method && self.is_variable(name) {
            return Err(Code::RuleCall.at("").text("value", name));
        } else if !self.knows(name, is_method, true) && (is_method || !self.is_helper(name)) {
            return Err(unknown(name));
        }
        let owner = if is_method { self.owner(&parts[0])? + "." } else { String::new() };
        let mut arguments = self.all(&parts[usize::from(is_method)..])?;
        for (argument, keyword) in arguments.iter_mut().rev().zip(keywords.iter().rev()) {
            *argument = format!("{keyword}={argument}");
        }
        Ok(format!("{owner}{name}({})", arguments.join(", ")))
    }

    fn binary(&self, symbol: &str, left: &Syntax, right: &Syntax) -> Result<(String, u8)> {
        let binding = binding_of(symbol);
        let (least, space) = match binding {
            POWER => ([ATOM, SIGN], ""),
            COMPARISON => ([binding + 1; 2], " "),
            _ => ([binding, binding + 1], " "),
        };
        let (left, right) = (self.at_least(left, least[0])?, self.at_least(right, least[1])?);
        Ok((format!("{left}{space}{symbol}{space}{right}"), binding))
    }

    fn request(&self, name: &str, parts: &[Rc<Syntax>]) -> Result<String> {
        let arguments = self.all(parts)?;
        let term = match (name, &arguments[..]) {
            ("total", [term]) => term,
            ("curvature" | "hessian", []) => "None",
            _ => return Err(Code::RuleYield.at("")),
        };
        // A variable of the same name hides the function that makes the request.
        Ok(match self.is_variable(name) || self.is_helper(name) {
            true => format!("yield {}, {term}", text(name)),
            false => format!("yield {name}({})", arguments.join(", ")),
        })
    }

    fn expression(&self, syntax: &Syntax) -> Result<(String, u8)> {
        let atom = match (&syntax.form, &syntax.parts[..]) {
            (Form::None, _) => "None".to_owned(),
            (Form::Flag(is_on), _) => flag(*is_on).to_owned(),
            (Form::Number { value, is_whole }, _) => number(*value, *is_whole),
            (Form::Text(value), _) => text(value),
            (Form::Name(name), _) if self.is_variable(name) || self.knows(name, false, false) => {
                name.to_string()
            }
            (Form::Name(name), _) => return Err(unknown(name)),
            (Form::Tuple, entries) => tuple(&self.all(entries)?),
            (Form::Attribute(name), [owner]) => self.attribute(owner, name, false)?,
            (Form::Index, [owner, index]) => {
                format!("{}[{}]", self.at_least(owner, ATOM)?, self.bare(index)?)
            }
            (Form::Slice, bounds) => {
                let bound = |it: String| if it == "None" { String::new() } else { it };
                self.all(bounds)?.into_iter().map(bound).collect::<Vec<_>>().join(":")
            }
            (Form::Call { name, is_method, keywords }, parts) => {
                self.call(name, *is_method, keywords, parts)?
            }
            (Form::Yield(name), parts) => format!("({})", self.request(name, parts)?),
            (Form::Operator("not"), [operand]) => {
                return match (&operand.form, &operand.parts[..]) {
                    (Form::Operator("is"), [left, right]) => self.binary("is not", left, right),
                    (Form::Operator("in"), [left, right]) => self.binary("not in", left, right),
                    _ => Ok((format!("not {}", self.at_least(operand, NOT)?), NOT)),
                };
            }
            (Form::Operator(symbol), [operand]) => {
                return Ok((format!("{symbol}{}", self.at_least(operand, SIGN)?), SIGN));
            }
            (Form::Operator(symbol), [left, right]) => return self.binary(symbol, left, right),
            (Form::Conditional, [condition, yes, no]) => {
                let [yes, condition] = [yes, condition].map(|part| self.at_least(part, CONDITIONAL + 1));
                let code = format!("{} if {} else {}", yes?, condition?, self.at_least(no, CONDITIONAL)?);
                return Ok((code, CONDITIONAL));
            }
            _ => unreachable!("the parser puts no statement in an expression"),
        };
        Ok((atom, ATOM))
    }

    /// Where a tuple needs no brackets.
    fn bare(&self, syntax: &Syntax) -> Result<String> {
        let code = self.at_least(syntax, CONDITIONAL)?;
        let is_bracketed = matches!(syntax.form, Form::Tuple) && !syntax.parts.is_empty();
        Ok(if is_bracketed { code[1..code.len() - 1].to_owned() } else { code })
    }

    /// What stands to the right of `=`.
    fn value(&self, syntax: &Syntax) -> Result<String> {
        match &syntax.form {
            Form::Yield(name) => {
                self.request(name, &syntax.parts).map_err(|error| syntax.place.locate(error))
            }
            _ => self.bare(syntax),
        }
    }

    fn target(&self, syntax: &Syntax, is_outermost: bool) -> Result<String> {
        match (&syntax.form, &syntax.parts[..]) {
            (Form::Attribute(name), [owner]) => self.attribute(owner, name, true),
            (Form::Tuple, parts) => {
                let entries =
                    parts.iter().map(|part| self.target(part, false)).collect::<Result<Vec<_>>>()?;
                Ok(if is_outermost && entries.len() > 1 { entries.join(", ") } else { tuple(&entries) })
            }
            _ => self.at_least(syntax, ATOM),
        }
    }

    fn block(&self, head: &str, block: &Syntax, source: &mut Source) -> Result<()> {
        source.begin(&format!("{head}:"));
        source.add(if block.parts.is_empty() { "pass" } else { "" });
        self.statement(block, source)?;
        source.end();
        Ok(())
    }

    fn branches(&self, keyword: &str, syntax: &Syntax, source: &mut Source) -> Result<()> {
        let [condition, yes, no] = &syntax.parts[..] else { unreachable!("an `if` has three parts") };
        self.block(&format!("{keyword} {}", self.at_least(condition, CONDITIONAL)?), yes, source)?;
        match no.form {
            Form::If => self.branches("elif", no, source),
            _ if no.parts.is_empty() => Ok(()),
            _ => self.block("else", no, source),
        }
    }

    fn statement(&self, syntax: &Syntax, source: &mut Source) -> Result<()> {
        let line = match (&syntax.form, &syntax.parts[..]) {
            (Form::Block, statements) => {
                return statements.iter().try_for_each(|it| self.statement(it, source));
            }
            (Form::If, _) => return self.branches("if", syntax, source),
            (Form::For, [target, sequence, body]) => {
                let head = format!(
                    "for {} in {}",
                    self.target(target, true)?,
                    self.at_least(sequence, CONDITIONAL)?
                );
                return self.block(&head, body, source);
            }
            (Form::Assign, [targets @ .., value]) => {
                let targets = targets.iter().map(|it| Ok(self.target(it, true)? + " = "));
                targets.collect::<Result<String>>()? + &self.value(value)?
            }
            // In place, a state of rank 0 could not take the operand's shape.
            (Form::Augmented(symbol), [target, operand]) if matches!(target.form, Form::Attribute(_)) => {
                format!("{} = {}", self.target(target, true)?, self.binary(symbol, target, operand)?.0)
            }
            (Form::Augmented(symbol), [target, operand]) => {
                format!("{} {symbol}= {}", self.target(target, true)?, self.value(operand)?)
            }
            (Form::Return, [value]) => format!("return {}", self.bare(value)?),
            (Form::Text(value), _) => docstring(value),
            _ => self.value(syntax)?,
        };
        source.add(&line);
        Ok(())
    }
}

/// A function of this `name` that gives the rule's `step`. It keeps the rule's own names apart from the script's.
pub fn rule(module: &Module, name: &str, path: &str) -> Result<Source> {
    let (known, printed, mut source) = (&names(), &Cell::new(0), Source::default());
    let in_field = |mut error: Error| {
        error.0.path = path.to_owned();
        error
    };
    source.begin(&format!("def {name}() -> Callable[..., Any]:"));
    let printer = |function, state| Printer { module, known, function, state, printed };
    let mut step = "step".to_owned();
    while module.constants().locals.iter().any(|it| **it == *step) {
        step.push('_');
    }
    for function in module.functions() {
        let is_step = std::ptr::eq(function, module.step());
        let state = function.locals.get(2).filter(|it| is_step && !assigns(&function.body, it));
        let head = signature(if is_step { &step } else { &function.name }, &[], function.parameters.iter());
        printer(function, state.map(|it| &**it))
            .block(&head, &function.body, &mut source)
            .map_err(in_field)?;
        source.add("\n");
    }
    printer(module.constants(), None).statement(&module.constants().body, &mut source).map_err(in_field)?;
    source.add(&format!("return {step}"));
    Ok(source)
}
