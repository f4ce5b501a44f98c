//! The rule language: a subset of Python with PyTorch, which `docs/rules.md` describes.
//!
//! A text is parsed once, into a [`Module`]. Tracing then runs its `step` on graph nodes instead of numbers,
//! for one shape of tensor and one choice of options. Whatever is accepted means what it means in Python.

mod arithmetic;
mod functions;
mod lexer;
mod parser;
mod shapes;
mod syntax;
#[cfg(test)]
mod tests;
mod tracer;
mod value;

pub use functions::{RuleName, names};
pub use syntax::{Form, Function, Syntax};

use crate::error::{Code, Error, Result};
use crate::graph::Expr;
use crate::lane::Dtype;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use syntax::Place;

/// A parsed text.
pub struct Module {
    /// The assignments outside any function, as the body of one.
    constants: Function,
    functions: Vec<Function>,
    /// The place of `step` among the functions.
    step: usize,
    state_names: Vec<Rc<str>>,
}

pub struct Parameter {
    pub name: Rc<str>,
    pub default: Literal,
    /// Whether the default is written as Python's `int`, as `5` is and `5.0` is not.
    pub is_whole: bool,
    pub line: usize,
    pub column: usize,
}

pub enum Literal {
    Required,
    None,
    Flag(bool),
    Number(f64),
    Numbers(Vec<f64>),
    Text(Rc<str>),
}

/// An option's value. Each `Expr` is one of the host's numbers.
pub enum Argument {
    None,
    Flag(Expr),
    Number(Expr),
    Numbers(Vec<Expr>),
    Text(Rc<str>),
}

/// One call of `step`.
pub struct Call<'a> {
    pub p: Expr,
    pub g: Expr,
    /// One of the host's numbers.
    pub t: Expr,
    /// One for each of [`Module::parameters`].
    pub arguments: &'a [Argument],
    /// Of `p` and `g`: f32 or f64.
    pub dtype: Dtype,
    /// The value that a state comes in with, by its index: a host's number, or a tensor of the given shape.
    pub state: &'a dyn Fn(usize, Option<&[usize]>) -> Expr,
    /// The value of a host's number, if it rests only on constants and on options that stay fixed in a run.
    /// The caller traces again when an answer would change, so it is asked for conditions, not for options.
    pub decide: &'a mut dyn FnMut(Expr) -> Option<f64>,
    /// The n × n Hessian, where the problem has one.
    pub hessian: Option<&'a dyn Fn() -> Expr>,
    /// An estimate of its diagonal, in the shape of `p`, where the problem has only that.
    pub curvature: Option<&'a dyn Fn() -> Expr>,
    pub path: &'a str,
}

#[derive(Serialize, Deserialize)]
pub struct Traced {
    /// The new value of `p`.
    pub parameter: Expr,
    /// The rate that each weight really gets: the last value of `lr_eff`, if `step` has one that fits `p`.
    pub rate: Option<Expr>,
    /// By [`Module::state_names`]. None if these options and shapes never assign it.
    pub state: Vec<Option<State>>,
    /// Every total that the step asks for, in order, whether or not it is used.
    pub totals: Vec<Expr>,
    /// If the step asks for that estimate: a host's number that is 0 on the steps that do not.
    #[serde(skip)]
    pub curvature_condition: Option<Expr>,
    /// In the order in which they run.
    #[cfg(feature = "full")]
    #[serde(skip)]
    pub lines: Vec<Line>,
}

/// A value that a line of the text assigned, tested or returned.
pub struct Line {
    pub number: usize,
    pub value: Expr,
    /// Whether a step gets to it, unless every step does.
    pub reached: Option<Expr>,
    pub is_flag: bool,
    /// Whether it is the new `p` or state, and so is kept in the run's number format.
    pub is_stored: bool,
    /// Whether it is a further entry of the tuple before it.
    pub follows_in_tuple: bool,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    /// None for a number that the host keeps, in f64.
    pub shape: Option<Vec<usize>>,
    pub after: Expr,
    pub start: Start,
}

/// What a state holds before the first step.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Start {
    /// A host's number that rests on options and constants, in every entry.
    Value(Expr),
    Parameter,
}

impl Module {
    /// A fault has `path`, and the arguments `line` and `column`, which count from 1.
    pub fn parse(text: &str, path: &str) -> Result<Self> {
        let text = lexer::cleaned(text);
        parser::parse(&text).map_err(|error| in_field(pasted_class(&text).unwrap_or(error), path))
    }

    /// The raw text of `step`'s docstring, and the line that it starts on.
    pub fn docstring(&self) -> Option<(&str, usize)> {
        let first = self.functions[self.step].body.parts.first()?;
        if let syntax::Form::Text(text) = &first.form { Some((text, first.place.line)) } else { None }
    }

    /// The assignments outside any function, as the body of one.
    pub fn constants(&self) -> &Function {
        &self.constants
    }

    /// In the order of the text, `step` among them.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub fn step(&self) -> &Function {
        &self.functions[self.step]
    }

    /// Those after `p`, `g`, `s` and `t`.
    pub fn parameters(&self) -> &[Parameter] {
        &self.functions[self.step].parameters[4..]
    }

    /// Whether `step` has a `yield` of this request.
    pub fn asks_for(&self, request: &str) -> bool {
        fn has(syntax: &syntax::Syntax, request: &str) -> bool {
            matches!(&syntax.form, syntax::Form::Yield(name) if **name == *request)
                || syntax.parts.iter().any(|part| has(part, request))
        }
        has(&self.functions[self.step].body, request)
    }

    /// Every attribute of the state that the text assigns, in order of first appearance.
    pub fn state_names(&self) -> &[Rc<str>] {
        &self.state_names
    }
}

fn in_field(mut error: Error, path: &str) -> Error {
    error.0.path = path.to_owned();
    error
}

/// A pasted `Optimizer` has many faults before its class, and the class is the one to speak of.
fn pasted_class(text: &str) -> Option<Error> {
    text.split('\n').zip(1..).find_map(|(whole, line)| {
        let code = whole.trim_ascii_start();
        let place = Place { line, column: whole.len() - code.len() + 1 };
        (code.starts_with("class ") && code.trim_ascii_end().ends_with(':'))
            .then(|| place.locate(Code::RuleClass.at("")))
    })
}
