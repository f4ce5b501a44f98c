//! The syntax tree, and faults that point into the text.

use super::Parameter;
use crate::error::{Code, Error};
use std::rc::Rc;

/// Both count from 1, and columns count characters.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    /// Gives a fault this place, unless it has a closer one already.
    #[cold]
    pub fn locate(self, error: Error) -> Error {
        match error.0.args.iter().any(|(name, _)| *name == "line") {
            true => error,
            false => error.count("line", self.line).count("column", self.column),
        }
    }
}

/// A fault about `value`. Its place and path are added as it travels up.
#[cold]
pub fn fault(code: Code, value: &str) -> Error {
    code.at("").text("value", value)
}

/// What a piece of syntax is. The comments list its parts.
pub enum Form {
    None,
    Flag(bool),
    Number {
        value: f64,
        is_whole: bool,
    },
    Text(Rc<str>),
    Name(Rc<str>),
    /// The entries. A list is read as a tuple, since nothing can change it.
    Tuple,
    /// The owner.
    Attribute(Rc<str>),
    /// The owner and the index.
    Index,
    /// The start and the end, which may be `None`.
    Slice,
    /// A method's owner, and then the arguments. The last of them have the `keywords`.
    Call {
        name: Rc<str>,
        is_method: bool,
        keywords: Vec<Rc<str>>,
    },
    /// One operand or two.
    Operator(&'static str),
    /// The condition, the value if it holds, and the value if not.
    Conditional,
    /// The arguments of the request that is named.
    Yield(Rc<str>),
    /// The statements.
    Block,
    /// The targets, and then the value.
    Assign,
    /// The target and the operand.
    Augmented(&'static str),
    /// The condition and two blocks.
    If,
    /// The target, the sequence and a block.
    For,
    /// The value.
    Return,
}

/// An expression or a statement.
pub struct Syntax {
    pub form: Form,
    pub parts: Vec<Rc<Syntax>>,
    pub place: Place,
    /// How many levels it has.
    pub height: usize,
}

pub struct Function {
    pub name: Rc<str>,
    pub parameters: Vec<Parameter>,
    /// The parameters, and then every other name that the body assigns.
    pub locals: Vec<Rc<str>>,
    pub body: Rc<Syntax>,
}
