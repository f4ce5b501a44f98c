//! From text to tokens, with Python's rules for lines and indentation.

use super::syntax::{Place, fault};
use crate::error::{Code, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Name,
    Number,
    Text,
    /// A keyword, an operator or a bracket.
    Symbol,
    Newline,
    Indent,
    Dedent,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    /// As written, but for a string's quotes.
    pub text: &'a str,
    pub place: Place,
}

/// Longer ones come first. Some are here only to be refused by name.
const SYMBOLS: &str = "**= //= ... ** // == != <= >= += -= *= /= %= @= &= |= -> := << >> \
    + - * / % @ & | ^ ~ < > = ( ) [ ] { } , : ; .";
const KEYWORDS: &str = "False None True and def elif else for if import in is not or pass return yield";
/// The rest of Python's keywords, and the symbols that have no meaning here.
pub const UNSUPPORTED: &str = "as assert async await break class continue del except finally from global \
    lambda nonlocal raise try while with ... := << >> ^ {";

/// Whether `word` is among the `words`, which spaces divide.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

/// Python treats some other letters as the same, such as ϵ and ε, so only these are taken.
fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '_' | 'Α'..='Ρ' | 'Σ'..='Ω' | 'α'..='ω' | '\u{4e00}'..='\u{9fa5}')
}

/// The text without a byte order mark, and with every line ended by `\n`.
pub fn cleaned(text: &str) -> String {
    let (mut clean, mut previous) = (String::new(), ' ');
    for character in text.strip_prefix('\u{feff}').unwrap_or(text).chars() {
        match (std::mem::replace(&mut previous, character), character) {
            ('\r', '\n') => {}
            (_, '\r') => clean.push('\n'),
            _ => clean.push(character),
        }
    }
    clean + "\n"
}

struct Lexer<'a> {
    rest: &'a str,
    place: Place,
    tokens: Vec<Token<'a>>,
    /// The indentation of each open block. The first is the whole text's.
    indents: Vec<&'a str>,
    brackets: Vec<Token<'a>>,
}

/// `text` has been [`cleaned`].
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let place = Place { line: 1, column: 1 };
    let mut lexer =
        Lexer { rest: text, place, tokens: Vec::new(), indents: Vec::new(), brackets: Vec::new() };
    while !lexer.rest.is_empty() {
        lexer.next().map_err(|error| lexer.place.locate(error))?;
    }
    if let Some(open) = lexer.brackets.pop() {
        return Err(open.place.locate(fault(Code::RuleUnclosed, open.text)));
    }
    lexer.place = lexer.tokens.last().map_or(place, |last| last.place);
    (1..lexer.indents.len()).for_each(|_| lexer.push(Kind::Dedent, 0));
    lexer.push(Kind::End, 0);
    Ok(lexer.tokens)
}

impl<'a> Lexer<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        for character in taken.chars() {
            let Place { line, column } = self.place;
            let (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
            self.place = Place { line, column };
        }
        self.rest = rest;
        taken
    }

    fn push(&mut self, kind: Kind, bytes: usize) {
        let (place, text) = (self.place, self.take(bytes));
        self.tokens.push(Token { kind, text, place });
    }

    /// How many of the next bytes are characters that `belong`.
    fn span(&self, belong: fn(char) -> bool) -> usize {
        self.rest.char_indices().find(|(_, it)| !belong(*it)).map_or(self.rest.len(), |(at, _)| at)
    }

    fn next(&mut self) -> Result<()> {
        let space = self.take(self.span(|it| it == ' ' || it == '\t'));
        let starts_line = self.tokens.last().is_none_or(|last| last.kind == Kind::Newline);
        match self.rest.as_bytes() {
            [b'#', ..] => _ = self.take(self.span(|it| it != '\n')),
            [b'\n', ..] if starts_line || !self.brackets.is_empty() => _ = self.take(1),
            [b'\n', ..] => self.push(Kind::Newline, 1),
            [b'\\', b'\n', ..] if !starts_line => _ = self.take(2),
            _ if starts_line => return self.indent(space).and_then(|()| self.token()),
            _ => return self.token(),
        }
        Ok(())
    }

    /// A tab equals no number of spaces, so a text that mixes them in one block is refused.
    fn indent(&mut self, space: &'a str) -> Result<()> {
        match self.indents.last() {
            None => self.indents.push(space),
            Some(outer) if space.len() > outer.len() && space.starts_with(outer) => {
                self.indents.push(space);
                self.push(Kind::Indent, 0);
            }
            Some(_) => {
                while *self.indents.last().ok_or_else(|| Code::RuleIndentation.at(""))? != space {
                    self.indents.pop();
                    self.push(Kind::Dedent, 0);
                }
            }
        }
        Ok(())
    }

    fn token(&mut self) -> Result<()> {
        let word = &self.rest[..self.span(is_in_name)];
        match self.rest.as_bytes() {
            [b'"' | b'\'', ..] | [b'r', b'"' | b'\'', ..] => return self.string(word.len()),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            _ if word.is_empty() => return self.symbol(),
            _ if is_among(word, KEYWORDS) || is_among(word, UNSUPPORTED) => {
                self.push(Kind::Symbol, word.len())
            }
            _ => self.push(Kind::Name, word.len()),
        }
        Ok(())
    }

    fn number(&mut self) {
        let bytes = self.rest.as_bytes();
        let digits = |mut at: usize| {
            while matches!(bytes[at..], [b'0'..=b'9', ..] | [b'_', b'0'..=b'9', ..]) {
                at += 1;
            }
            at
        };
        let mut end = digits(0);
        if bytes[end] == b'.' {
            end = digits(end + 1);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
            end = digits(end + 2);
        }
        self.push(Kind::Number, end);
    }

    fn string(&mut self, prefix: usize) -> Result<()> {
        let bytes = &self.rest.as_bytes()[prefix..];
        let quote = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
        let mut end = quote.len();
        loop {
            match bytes.get(end) {
                Some(_) if bytes[end..].starts_with(quote) => break,
                Some(b'\\') => end += 2,
                Some(byte) if *byte != b'\n' || quote.len() == 3 => end += 1,
                _ => return Err(fault(Code::RuleUnclosed, &self.rest[prefix..][..quote.len()])),
            }
        }
        let (place, whole) = (self.place, self.take(prefix + end + quote.len()));
        self.tokens.push(Token { kind: Kind::Text, text: &whole[prefix..][quote.len()..end], place });
        Ok(())
    }

    fn symbol(&mut self) -> Result<()> {
        let Some(text) = SYMBOLS.split(' ').find(|symbol| self.rest.starts_with(symbol)) else {
            let character = self.rest.chars().next().map_or(0, char::len_utf8);
            return Err(fault(Code::RuleCharacter, &self.rest[..character]));
        };
        match text {
            "(" | "[" | "{" => self.brackets.push(Token { kind: Kind::Symbol, text, place: self.place }),
            ")" | "]" | "}" => _ = self.brackets.pop(),
            _ => {}
        }
        self.push(Kind::Symbol, text.len());
        Ok(())
    }
}
