//! Reading expressions, with Python's order of operators.

use super::{Parsed, Parser, node};
use crate::error::Code;
use crate::input::parse_decimal;
use crate::language::lexer::{Kind, Token};
use crate::language::syntax::{Form, Place, Syntax, fault};
use std::rc::Rc;

/// The operators by how tightly they bind, loosest first. Those of `NOT` and `SIGN` take one operand.
const LEVELS: [&str; 10] =
    ["or", "and", "not", "< > <= >= == != in is not", "|", "&", "+ -", "* / // % @", "- + ~", "**"];
const NOT: usize = 2;
const COMPARISON: usize = 3;
const SIGN: usize = 8;

impl Parser<'_> {
    /// What may stand to the right of `=`.
    pub(super) fn value(&mut self) -> Parsed {
        let place = self.peek().place;
        if !self.eat("yield") {
            return self.list(&Self::expression);
        }
        let request = if self.is_in_step && !self.is_at("from") { Some(self.primary()?) } else { None };
        match request.as_deref() {
            Some(Syntax { form: Form::Call { name, is_method: false, keywords }, parts, .. })
                if keywords.is_empty() && (self.peek().kind == Kind::Newline || self.is_at(") ;")) =>
            {
                node(Form::Yield(name.clone()), parts.clone(), place)
            }
            _ => Err(place.locate(Code::RuleYield.at(""))),
        }
    }

    /// One entry, or a tuple of several with commas.
    pub(super) fn list(&mut self, entry: &dyn Fn(&mut Self) -> Parsed) -> Parsed {
        let (place, first) = (self.peek().place, entry(self)?);
        if !self.is_at(",") {
            return Ok(first);
        }
        let mut entries = vec![first];
        while self.eat(",") && !self.is_at(") ] = in ;") && self.peek().kind != Kind::Newline {
            entries.push(entry(self)?);
        }
        node(Form::Tuple, entries, place)
    }

    pub(super) fn expression(&mut self) -> Parsed {
        let (yes, place) = (self.operation(0)?, self.peek().place);
        if self.is_at("for") {
            return Err(fault(Code::RuleUnsupported, "for"));
        } else if !self.eat("if") {
            return Ok(yes);
        }
        let condition = self.operation(0)?;
        self.expect("else")?;
        node(Form::Conditional, vec![condition, yes, self.nested(&Self::expression)?], place)
    }

    /// Takes the next token if it is an operator of this level.
    fn operator(&mut self, level: usize) -> Option<&'static str> {
        LEVELS[level].split(' ').find(|symbol| self.eat(symbol))
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn operation(&mut self, least: usize) -> Parsed {
        let place = self.peek().place;
        let level = if least <= NOT && self.is_at("not") { NOT } else { SIGN };
        let mut left = match self.operator(level) {
            Some(symbol) => node(Form::Operator(symbol), vec![self.operand(level)?], place)?,
            None => self.primary()?,
        };
        let mut compared: Option<Rc<Syntax>> = None;
        loop {
            let place = self.peek().place;
            let mut levels = (least..LEVELS.len()).filter(|level| ![NOT, SIGN].contains(level));
            let Some((level, symbol)) = levels.find_map(|level| Some((level, self.operator(level)?))) else {
                return Ok(left);
            };
            if symbol == "not" {
                self.expect("in")?;
            }
            let is_negated = symbol == "not" || symbol == "is" && self.eat("not");
            let right = self.operand(if symbol == "**" { SIGN } else { level + 1 })?;
            // `a < b < c` is `a < b and b < c`.
            let middle = compared.take().filter(|_| level == COMPARISON);
            compared = (level == COMPARISON).then(|| right.clone());
            let operands = vec![middle.as_ref().unwrap_or(&left).clone(), right];
            let mut result =
                node(Form::Operator(if symbol == "not" { "in" } else { symbol }), operands, place)?;
            if is_negated {
                result = node(Form::Operator("not"), vec![result], place)?;
            }
            left = if middle.is_some() {
                node(Form::Operator("and"), vec![left, result], place)?
            } else {
                result
            };
        }
    }

    fn operand(&mut self, least: usize) -> Parsed {
        self.nested(&|parser| parser.operation(least))
    }

    /// An atom, with its attributes, calls and indices.
    pub(super) fn primary(&mut self) -> Parsed {
        let mut owner = self.nested(&Self::atom)?;
        loop {
            let place = self.peek().place;
            owner = if self.eat(".") {
                let (place, name) = (self.peek().place, self.name()?);
                if self.eat("(") {
                    self.nested(&|parser| parser.call(&name, Some(&owner), place))?
                } else {
                    self.attributes.push(name.clone());
                    node(Form::Attribute(name), vec![owner], place)?
                }
            } else if self.eat("[") {
                let index = self.nested(&|parser| parser.list(&Self::subscript))?;
                self.expect("]")?;
                node(Form::Index, vec![owner, index], place)?
            } else {
                return Ok(owner);
            };
        }
    }

    fn subscript(&mut self) -> Parsed {
        let place = self.peek().place;
        let bound = |parser: &mut Self| match parser.is_at(": , ]") {
            true => node(Form::None, Vec::new(), place),
            false => parser.expression(),
        };
        let start = if self.is_at(":") { bound(self)? } else { self.expression()? };
        if self.eat(":") { node(Form::Slice, vec![start, bound(self)?], place) } else { Ok(start) }
    }

    /// The arguments, after the opening bracket.
    fn call(&mut self, name: &Rc<str>, owner: Option<&Rc<Syntax>>, place: Place) -> Parsed {
        if owner.is_some() && name.ends_with('_') && !name.starts_with('_') {
            return Err(place.locate(fault(Code::RuleInPlace, name)));
        }
        let (mut parts, mut keywords) = (Vec::from_iter(owner.cloned()), Vec::new());
        while !self.is_at(")") {
            if self.is_at("* **") {
                return Err(fault(Code::RuleUnsupported, "*"));
            }
            if !keywords.is_empty()
                || matches!(self.tokens, [_, Token { kind: Kind::Symbol, text: "=", .. }, ..])
            {
                keywords.push(self.name()?);
                self.expect("=")?;
            }
            parts.push(self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        node(Form::Call { name: name.clone(), is_method: owner.is_some(), keywords }, parts, place)
    }

    fn atom(&mut self) -> Parsed {
        let Token { kind, text, place } = self.peek();
        let form = match (kind, text) {
            (Kind::Name, _) => Form::Name(text.into()),
            (Kind::Text, _) => Form::Text(text.into()),
            (Kind::Number, _) => {
                let mut digits = text.to_owned();
                digits.retain(|it| it != '_');
                let is_whole = digits.bytes().all(|it| it.is_ascii_digit());
                Form::Number { value: parse_decimal(&digits).unwrap_or(f64::NAN), is_whole }
            }
            (_, "None") => Form::None,
            (_, "True" | "False") => Form::Flag(text == "True"),
            (_, "(" | "[") => return self.bracketed(),
            (_, "yield") => return Err(Code::RuleYield.at("")),
            _ => return Err(self.unexpected("value")),
        };
        self.take();
        match &form {
            Form::Name(name) if self.eat("(") => self.call(name, None, place),
            _ => node(form, Vec::new(), place),
        }
    }

    fn bracketed(&mut self) -> Parsed {
        let Token { text, place, .. } = self.take();
        if text == "(" && !self.is_at(")") {
            let inner = self.value()?;
            return self.expect(")").map(|()| inner);
        }
        let (closing, mut entries) = (if text == "(" { ")" } else { "]" }, Vec::new());
        while !self.is_at(closing) {
            entries.push(self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(closing)?;
        node(Form::Tuple, entries, place)
    }
}
