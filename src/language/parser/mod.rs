//! From tokens to a syntax tree, by recursive descent. This file reads definitions and statements.

mod expressions;

use super::lexer::{self, Kind, Token, UNSUPPORTED, is_among};
use super::syntax::{Form, Function, Place, Syntax, fault};
use super::{Literal, Module, Parameter};
use crate::error::{Code, Error, Result};
use crate::limits::{RULE_LENGTH, RULE_NAMES, RULE_NESTING, RULE_STATES};
use std::rc::Rc;

type Parsed = Result<Rc<Syntax>>;

#[derive(Default)]
struct Parser<'a> {
    /// Those still to read. The last, `End`, is never taken.
    tokens: &'a [Token<'a>],
    depth: usize,
    /// The names that the function under way assigns.
    locals: Vec<Rc<str>>,
    is_in_step: bool,
    /// Every attribute in the text, and those among them that are assigned.
    attributes: Vec<Rc<str>>,
    assigned: Vec<Rc<str>>,
}

const START: Place = Place { line: 1, column: 1 };

/// `text` has been cleaned, which adds a last newline.
pub fn parse(text: &str) -> Result<Module> {
    RULE_LENGTH.check(text.chars().count() as f64 - 1.0, "").map_err(|error| START.locate(error))?;
    let tokens = lexer::tokens(text)?;
    let mut parser = Parser { tokens: &tokens, ..Parser::default() };
    parser.module().map_err(|error| parser.peek().place.locate(error))
}

fn node(form: Form, parts: Vec<Rc<Syntax>>, place: Place) -> Parsed {
    let height = parts.iter().fold(0, |height, part| part.height.max(height)) + 1;
    RULE_NESTING.check(height as f64, "").map_err(|error| place.locate(error))?;
    Ok(Rc::new(Syntax { form, parts, place, height }))
}

fn add_once(names: &mut Vec<Rc<str>>, name: &Rc<str>) -> f64 {
    if !names.contains(name) {
        names.push(name.clone());
    }
    names.len() as f64
}

/// A number with its sign, and whether it is written as a whole number.
fn signed_number(syntax: &Syntax) -> Option<(f64, bool)> {
    match (&syntax.form, &syntax.parts[..]) {
        (Form::Number { value, is_whole }, _) => Some((*value, *is_whole)),
        (Form::Operator("-"), [operand]) => {
            signed_number(operand).map(|(value, is_whole)| (-value, is_whole))
        }
        _ => None,
    }
}

fn literal(syntax: &Syntax) -> Option<(Literal, bool)> {
    Some(match &syntax.form {
        Form::None => (Literal::None, false),
        Form::Flag(flag) => (Literal::Flag(*flag), false),
        Form::Text(text) if !text.contains('\\') => (Literal::Text(text.clone()), false),
        Form::Tuple => {
            let (mut values, mut are_whole) = (Vec::new(), true);
            for part in &syntax.parts {
                let (value, is_whole) = signed_number(part)?;
                values.push(value);
                are_whole &= is_whole;
            }
            (Literal::Numbers(values), are_whole)
        }
        _ => signed_number(syntax).map(|(value, is_whole)| (Literal::Number(value), is_whole))?,
    })
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[0]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    /// Whether the next token is one of `symbols`, which spaces divide.
    fn is_at(&self, symbols: &str) -> bool {
        self.peek().kind == Kind::Symbol && is_among(self.peek().text, symbols)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.is_at(symbol) && self.eat_kind(Kind::Symbol)
    }

    fn eat_kind(&mut self, kind: Kind) -> bool {
        self.peek().kind == kind && self.take().kind == kind
    }

    fn unexpected(&self, expected: &str) -> Error {
        match self.peek() {
            Token { kind: Kind::Indent, .. } => Code::RuleIndentation.at(""),
            Token { text, .. } if self.is_at(UNSUPPORTED) => fault(Code::RuleUnsupported, text),
            Token { text, .. } => fault(Code::RuleSyntax, text.trim_ascii()).text("expected", expected),
        }
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(symbol)) }
    }

    fn name(&mut self) -> Result<Rc<str>> {
        if self.peek().kind == Kind::Name {
            Ok(self.take().text.into())
        } else {
            Err(self.unexpected("name"))
        }
    }

    /// Every recursion of the parser passes through here, so that no text can overflow the stack.
    fn nested(&mut self, read: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        self.depth = RULE_NESTING.check(self.depth as f64 + 1.0, "")?;
        let syntax = read(self)?;
        self.depth -= 1;
        Ok(syntax)
    }

    fn module(&mut self) -> Result<Module> {
        let (mut functions, mut statements) = (Vec::new(), Vec::new());
        while self.peek().kind != Kind::End {
            match self.eat("def") {
                true => functions.push(self.function()?),
                false if self.is_at("if for return") => return Err(START.locate(Code::RuleStep.at(""))),
                false if self.is_at("@") => return Err(fault(Code::RuleUnsupported, "@")),
                false => self.line(&mut statements)?,
            }
        }
        let step = functions.iter().rposition(|function| &*function.name == "step");
        let step = step.ok_or_else(|| START.locate(Code::RuleStep.at("")))?;
        let mut state_names = Vec::new();
        for name in self.attributes.iter().filter(|name| self.assigned.contains(name)) {
            add_once(&mut state_names, name);
        }
        let (locals, body) = (std::mem::take(&mut self.locals), node(Form::Block, statements, START)?);
        let constants = Function { name: "".into(), parameters: Vec::new(), locals, body };
        Ok(Module { constants, functions, step, state_names })
    }

    fn function(&mut self) -> Result<Function> {
        let (place, name) = (self.peek().place, self.name()?);
        let (outer, mut parameters) = (std::mem::take(&mut self.locals), Vec::new());
        self.expect("(")?;
        // After a `*` every parameter is given by name, and only then may one without a default come late.
        let (mut needs_default, mut is_by_name) = (false, false);
        while !self.is_at(")") {
            if !self.eat("*") {
                let (place, parameter) = (self.peek().place, self.parameter()?);
                let has_default = !matches!(parameter.default, Literal::Required);
                if std::mem::replace(&mut needs_default, has_default) && !has_default && !is_by_name {
                    return Err(place.locate(fault(Code::RuleDefault, &parameter.name)));
                }
                parameters.push(parameter);
            } else if std::mem::replace(&mut is_by_name, true) || !self.is_at(",") {
                return Err(fault(Code::RuleUnsupported, "*"));
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        if self.eat("->") {
            self.expression()?;
        }
        self.is_in_step = &*name == "step";
        if self.is_in_step && !matches!(parameters.get(3), Some(Parameter { default: Literal::Required, .. }))
        {
            return Err(place.locate(Code::RuleStep.at("")));
        }
        let body = self.block()?;
        self.is_in_step = false;
        Ok(Function { name, parameters, locals: std::mem::replace(&mut self.locals, outer), body })
    }

    /// An annotation is read and dropped.
    fn parameter(&mut self) -> Result<Parameter> {
        if self.locals.iter().any(|name| **name == *self.peek().text) || self.is_at("**") {
            return Err(self.unexpected("new_name"));
        }
        let (Place { line, column }, name) = (self.peek().place, self.name()?);
        RULE_NAMES.check(add_once(&mut self.locals, &name), "")?;
        if self.eat(":") {
            self.expression()?;
        }
        let (mut default, mut is_whole) = (Literal::Required, false);
        if self.eat("=") {
            let (place, value) = (self.peek().place, self.expression()?);
            (default, is_whole) =
                literal(&value).ok_or_else(|| place.locate(fault(Code::RuleDefault, &name)))?;
        }
        Ok(Parameter { name, default, is_whole, line, column })
    }

    /// A colon, and then indented lines or the rest of this one.
    fn block(&mut self) -> Parsed {
        self.expect(":")?;
        let (place, mut statements) = (self.peek().place, Vec::new());
        if !self.eat_kind(Kind::Newline) {
            self.line(&mut statements)?;
        } else if !self.eat_kind(Kind::Indent) {
            return Err(self.unexpected("block"));
        } else {
            while !self.eat_kind(Kind::Dedent) {
                match self.is_at("if for") {
                    true => statements.push(self.nested(&Self::compound)?),
                    false => self.line(&mut statements)?,
                }
            }
        }
        node(Form::Block, statements, place)
    }

    /// An `if`, an `elif` or a `for`.
    fn compound(&mut self) -> Parsed {
        let Token { text, place, .. } = self.take();
        if text == "for" {
            let target = self.list(&Self::primary)?;
            self.declare(&target)?;
            self.expect("in")?;
            return node(Form::For, vec![target, self.list(&Self::expression)?, self.block()?], place);
        }
        let (condition, yes) = (self.expression()?, self.block()?);
        let no = match self.is_at("elif") {
            true => self.nested(&Self::compound)?,
            false if self.eat("else") => self.block()?,
            false => node(Form::Block, Vec::new(), place)?,
        };
        node(Form::If, vec![condition, yes, no], place)
    }

    /// Simple statements, with semicolons between them.
    fn line(&mut self, statements: &mut Vec<Rc<Syntax>>) -> Result<()> {
        loop {
            if self.eat("import") {
                self.import()?;
            } else if !self.eat("pass") {
                statements.push(self.statement()?);
            }
            let may_go_on = self.eat(";");
            if self.eat_kind(Kind::Newline) {
                return Ok(());
            } else if !may_go_on {
                return Err(self.unexpected("end"));
            }
        }
    }

    fn import(&mut self) -> Result<()> {
        loop {
            let (place, name) = (self.peek().place, self.name()?);
            if !is_among(&name, "torch math") || self.is_at(". as") {
                return Err(place.locate(fault(Code::RuleUnsupported, "import")));
            } else if !self.eat(",") {
                return Ok(());
            }
        }
    }

    fn statement(&mut self) -> Parsed {
        let place = self.peek().place;
        if self.is_at("def") {
            return Err(fault(Code::RuleUnsupported, "def"));
        } else if self.eat("return") {
            let is_bare = self.peek().kind == Kind::Newline;
            let value =
                if is_bare { node(Form::None, Vec::new(), place) } else { self.list(&Self::expression) };
            return node(Form::Return, vec![value?], place);
        }
        let mut parts = vec![self.value()?];
        let Token { text, place: operator_place, .. } = self.peek();
        let mut augmented = "+= -= *= /= //= %= **= @= &= |=".split(' ');
        if let Some(symbol) = augmented.find(|symbol| *symbol == text && self.eat(symbol)) {
            self.declare(&parts[0])?;
            parts.push(self.value()?);
            return node(Form::Augmented(&symbol[..symbol.len() - 1]), parts, operator_place);
        }
        while self.eat("=") {
            self.declare(&parts[parts.len() - 1])?;
            parts.push(self.value()?);
        }
        if parts.len() == 1 { Ok(parts.remove(0)) } else { node(Form::Assign, parts, place) }
    }

    /// Checks that a target can be assigned, and notes its names.
    fn declare(&mut self, target: &Syntax) -> Result<()> {
        let counted = match &target.form {
            Form::Name(name) => RULE_NAMES.check(add_once(&mut self.locals, name), ""),
            Form::Attribute(name) => RULE_STATES.check(add_once(&mut self.assigned, name), ""),
            Form::Tuple => return target.parts.iter().try_for_each(|part| self.declare(part)),
            _ => Err(Code::RuleTarget.at("")),
        };
        counted.map(drop).map_err(|error| target.place.locate(error))
    }
}
