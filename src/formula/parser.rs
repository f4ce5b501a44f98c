//! Recursive descent over the tokens, from the loosest binding to the tightest:
//! conditional, comparison, sum, product, sign, power, atom.

use super::functions::{Function, power};
use super::lexer::{Kind, Token};
use crate::error::{Code, Error, Result};
use crate::graph::Expr;
use crate::lane::Op;
use crate::limits;

pub fn parse(tokens: &[Token], path: &str) -> Result<Expr> {
    let mut parser = Parser { tokens, path, at: 0, depth: 0, in_bars: false };
    let value = parser.conditional()?;
    match parser.peek().kind {
        Kind::End => Ok(value),
        _ => Err(parser.error(Code::FormulaUnexpected, parser.peek())),
    }
}

struct Parser<'a> {
    tokens: &'a [Token],
    path: &'a str,
    at: usize,
    depth: usize,
    /// Between `|` bars, a bar after a value closes them instead of starting a factor.
    in_bars: bool,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token {
        &self.tokens[self.at]
    }

    fn error(&self, code: Code, token: &Token) -> Error {
        code.at(self.path).count("column", token.column).text("value", &token.text)
    }

    /// `mod` and `if` are functions where a value is due, and operators after one.
    fn is_at(&self, mark: &str) -> bool {
        match self.peek().kind {
            Kind::Mark(plain) => plain == mark,
            Kind::Function(_) => self.peek().text.eq_ignore_ascii_case(mark) && !self.is_call(),
            _ => false,
        }
    }

    /// Whether the name here opens brackets with several arguments, as in `2mod(t, 3)`.
    fn is_call(&self) -> bool {
        let mut depth = 0;
        for token in &self.tokens[self.at + 1..] {
            match token.kind {
                Kind::Mark("(") => depth += 1,
                Kind::Mark(")") => depth -= 1,
                Kind::Mark(",") if depth == 1 => return true,
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        false
    }

    #[inline(never)]
    fn take(&mut self, mark: &str) -> bool {
        let found = self.is_at(mark);
        self.at += usize::from(found);
        found
    }

    fn close(&mut self, opening: &Token, mark: &str) -> Result<()> {
        if self.take(mark) {
            return Ok(());
        }
        Err(match self.peek().kind {
            Kind::End => self.error(Code::FormulaUnclosed, opening).text("expected", mark),
            _ => self.error(Code::FormulaUnexpected, self.peek()),
        })
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        self.depth = limits::NESTING.check(self.depth as f64 + 1.0, self.path)?;
        let value = rule(self)?;
        self.depth -= 1;
        Ok(value)
    }

    fn conditional(&mut self) -> Result<Expr> {
        let first = self.comparison()?;
        let opening = self.peek();
        let (condition, yes, closing) = if self.take("?") {
            (first, self.nested(Self::conditional)?, ":")
        } else if self.take("if") {
            (self.comparison()?, first, "else")
        } else {
            return Ok(first);
        };
        self.close(opening, closing)?;
        Ok(Expr::select(condition, yes, self.nested(Self::conditional)?))
    }

    /// Comparisons chain as in Python: `a < b < c` means both.
    fn comparison(&mut self) -> Result<Expr> {
        let mut left = self.sum()?;
        let mut all: Option<Expr> = None;
        while let Some(mark) = ["<", "<=", ">", ">=", "==", "!="].into_iter().find(|mark| self.take(mark)) {
            let right = self.sum()?;
            let holds = match mark {
                "<" => left.less(right),
                ">" => right.less(left),
                "<=" => left.binary(Op::LessEqual, right),
                ">=" => right.binary(Op::LessEqual, left),
                "==" => left.equal(right),
                _ => Expr::one() - left.equal(right),
            };
            all = Some(all.map_or(holds, |earlier| earlier * holds));
            left = right;
        }
        Ok(all.unwrap_or(left))
    }

    fn sum(&mut self) -> Result<Expr> {
        let mut value = self.product()?;
        while let Some((_, op)) =
            [("+", Op::Add), ("-", Op::Sub)].into_iter().find(|(mark, _)| self.take(mark))
        {
            value = value.binary(op, self.product()?);
        }
        Ok(value)
    }

    fn product(&mut self) -> Result<Expr> {
        const OPERATORS: [(&str, Op); 4] = [("*", Op::Mul), ("/", Op::Div), ("%", Op::Mod), ("mod", Op::Mod)];
        let mut value = self.signed()?;
        loop {
            let op = match OPERATORS.into_iter().find(|(mark, _)| self.take(mark)) {
                Some((_, op)) => op,
                None if self.starts_factor() => Op::Mul,
                None => return Ok(value),
            };
            value = value.binary(op, self.signed()?);
        }
    }

    /// Whether a factor follows with no sign between. `x2` and `2 3` are more likely slips.
    fn starts_factor(&self) -> bool {
        match self.peek().kind {
            Kind::Constant(_) | Kind::Variable(_) | Kind::Mark("(" | "√") => true,
            Kind::Function(_) => !self.is_at("if"),
            Kind::Mark("|") => !self.in_bars,
            // `x[0]` is indexing to a programmer, and must not be read as zero.
            Kind::Mark("[" | "{") => !matches!(self.tokens[self.at - 1].kind, Kind::Variable(_)),
            Kind::Number(_) => matches!(self.tokens[self.at - 1].kind, Kind::Mark(")")),
            _ => false,
        }
    }

    fn signed(&mut self) -> Result<Expr> {
        if self.take("-") {
            Ok(-self.nested(Self::signed)?)
        } else if self.take("+") {
            self.nested(Self::signed)
        } else if self.take("√") {
            Ok(self.nested(Self::signed)?.sqrt())
        } else {
            self.power()
        }
    }

    fn power(&mut self) -> Result<Expr> {
        let mut base = self.atom()?;
        if let Kind::Exponent(exponent) = self.peek().kind {
            self.at += 1;
            base = power(base, Expr::constant(exponent));
        }
        Ok(if self.take("^") { power(base, self.nested(Self::signed)?) } else { base })
    }

    fn atom(&mut self) -> Result<Expr> {
        let token = self.peek();
        self.at += 1;
        match token.kind {
            Kind::Number(value) | Kind::Constant(value) => Ok(Expr::constant(value)),
            Kind::Variable(index) => Ok(Expr::scalar(index)),
            Kind::Function(function) => self.call(token, function),
            Kind::Mark("(") => self.enclosed(token, ")"),
            Kind::Mark("[") => self.enclosed(token, "]"),
            Kind::Mark("{") => self.enclosed(token, "}"),
            Kind::Mark("|") => Ok(self.enclosed(token, "|")?.abs()),
            _ => Err(self.error(Code::FormulaOperand, token)),
        }
    }

    fn inner(&mut self, in_bars: bool) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.in_bars, in_bars);
        let value = self.nested(Self::conditional);
        self.in_bars = outer;
        value
    }

    fn enclosed(&mut self, opening: &Token, closing: &str) -> Result<Expr> {
        let value = self.inner(closing == "|")?;
        self.close(opening, closing)?;
        Ok(value)
    }

    fn call(&mut self, name: &Token, (_, body): &Function) -> Result<Expr> {
        let opening = self.peek();
        if !self.take("(") {
            return Err(self.error(Code::FormulaCall, name));
        }
        let mut arguments = vec![self.inner(false)?];
        while self.take(",") {
            arguments.push(self.inner(false)?);
        }
        self.close(opening, ")")?;
        body.call(&arguments).map_err(|wanted| {
            self.error(Code::FormulaArity, name).count("expected", wanted).count("found", arguments.len())
        })
    }
}
