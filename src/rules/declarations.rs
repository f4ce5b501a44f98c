//! What a docstring declares about a rule, its options and its state. `docs/optimizers.md` gives the syntax.

use super::Rule;
use super::clauses::{OPTION_CLAUSES, RULE_CLAUSES, STATE_CLAUSES};
use super::docstring::{Entry, MINDSPORE_HEADING, append, keyword, owned, words};
use crate::error::{Code, Error, Result};
use crate::input::{abridged, nearest};

const GLOSSARY: &str = include_str!("glossary.txt");

#[derive(Clone, Copy)]
enum Subject {
    Option(usize),
    State(usize),
    Step,
    Paper,
    Difference,
}

/// A part of a docstring that cannot be read, and what may stand there.
struct Mistake<'a> {
    part: &'a str,
    allowed: Vec<String>,
}

impl Rule {
    /// Reads the glossary, and then the docstring of `step`.
    pub(super) fn read_declarations(&mut self, path: &str) -> Result<()> {
        let glossary: Vec<_> = GLOSSARY.lines().collect();
        for at in 0..glossary.len() {
            // It names much that this rule lacks, or has as another kind of value.
            _ = self.declare(&Entry::new(&glossary[at..]));
        }
        // Only the docstring has a say in the order of the state.
        for name in self.module.state_names() {
            let index = self.states.iter().position(|state| state.name == **name).unwrap_or(0);
            self.states[index..].rotate_left(1);
        }
        for option in &mut self.options {
            let (low, high) = option.span();
            option.slider.take_if(|it| !option.default.is_empty() && (low < it.from || high > it.to));
        }

        let Some((docstring, first_line)) = self.module.docstring() else { return Ok(()) };
        let docstring = docstring.to_owned();
        let lines: Vec<_> = docstring.lines().take_while(|line| line.trim() != MINDSPORE_HEADING).collect();
        let (mut at, mut is_summary) = (0, true);
        while at < lines.len() {
            // The first line has no indentation of its own, so nothing continues it.
            let entry = Entry::new(&lines[at..if at == 0 { 1 } else { lines.len() }]);
            match self.declare(&entry) {
                Ok(true) => (at, is_summary) = (at + entry.continuation.len(), false),
                Ok(false) if entry.line.is_empty() => is_summary &= self.summary.is_empty(),
                Ok(false) if is_summary => append(&mut self.summary, entry.line),
                Ok(false) => {}
                Err(mistake) => return Err(self.fault(&mistake, lines[at], first_line + at, path)),
            }
            at += 1;
        }
        Ok(())
    }

    fn fault(&self, mistake: &Mistake, line: &str, number: usize, path: &str) -> Error {
        // The first line follows the quotes, so it is looked for in the text's own line.
        let written = self.text.lines().nth(number - 1).unwrap_or(line);
        let start = (0..written.len()).find(|at| written.as_bytes()[*at..].starts_with(line.as_bytes()));
        let offset = start.unwrap_or(0) + (mistake.part.as_ptr() as usize - line.as_ptr() as usize);
        let allowed: Vec<_> = mistake.allowed.iter().map(String::as_str).collect();
        Code::RuleDeclaration
            .at(path)
            .count("line", number)
            .count("column", written.get(..offset).map_or(0, |before| before.chars().count()) + 1)
            .text("value", &abridged(mistake.part))
            .text(
                "nearest",
                nearest(keyword(mistake.part), &allowed).filter(|_| allowed.len() > 1).unwrap_or(""),
            )
            .text("allowed", &allowed.join(", "))
    }

    fn subject(&self, name: &str) -> Option<Subject> {
        if let Some((_, attribute)) = name.split_once('.').filter(|_| words(name).len() == 1) {
            return self.states.iter().position(|state| state.name == attribute).map(Subject::State);
        }
        self.options.iter().position(|option| option.name == name).map(Subject::Option).or(match name {
            "step" => Some(Subject::Step),
            "Paper" => Some(Subject::Paper),
            "Difference" => Some(Subject::Difference),
            _ => None,
        })
    }

    /// Says whether the entry is a declaration, and not prose.
    fn declare<'a>(&mut self, entry: &Entry<'a>) -> std::result::Result<bool, Mistake<'a>> {
        let (inside, tail) = entry
            .braces
            .map_or(("", Some("")), |it| it.split_once('}').map_or((it, None), |(a, b)| (a, Some(b))));
        let clauses: Vec<_> = inside.split(';').map(str::trim).filter(|it| !it.is_empty()).collect();
        let first = clauses.first().map_or("", |clause| keyword(clause));
        if let Some(unknown) = entry.names.iter().find(|name| self.subject(name).is_none()) {
            let tables = [OPTION_CLAUSES, STATE_CLAUSES, RULE_CLAUSES];
            let is_clause = tables.iter().any(|table| table.split('|').any(|form| keyword(form) == first));
            if entry.names.iter().any(|name| words(name).len() != 1) || !(is_clause || first == "ignored") {
                return Ok(false);
            }
            if first != "ignored" {
                let states = self.states.iter().map(|state| format!("s.{}", state.name));
                let options = self.options.iter().map(|option| option.name.clone());
                return Err(Mistake {
                    part: unknown,
                    allowed: options.chain(states).chain(["step".into()]).collect(),
                });
            }
            let values = owned(&words(clauses[0])[1..]);
            self.ignored_keys.extend(entry.names.iter().map(|name| (String::from(*name), values.clone())));
            return Ok(true);
        }
        if tail.is_none_or(|tail| entry.text.is_none() && !tail.trim().is_empty()) {
            return Err(Mistake { part: entry.line, allowed: owned(&["name {…}: help"]) });
        }
        if entry.braces.is_none() && entry.text.is_none() {
            return Ok(false);
        }
        let mut text = String::new();
        entry.text.iter().chain(entry.continuation).for_each(|line| append(&mut text, line));
        for name in &entry.names {
            let Some(mut subject) = self.subject(name) else { continue };
            // State is listed in the order in which it is last declared.
            if let Subject::State(index) = subject {
                self.states[index..].rotate_left(1);
                subject = Subject::State(self.states.len() - 1);
            }
            if entry.text.is_some() {
                self.describe(subject, text.clone());
            }
            for clause in &clauses {
                self.apply(subject, clause)?;
            }
        }
        Ok(true)
    }

    fn apply<'a>(&mut self, subject: Subject, clause: &'a str) -> std::result::Result<(), Mistake<'a>> {
        let word = keyword(clause);
        let rest = clause.strip_prefix(word).unwrap_or(clause).trim();
        let (done, forms) = match subject {
            Subject::Option(index) => (self.options[index].apply(word, rest), OPTION_CLAUSES),
            Subject::State(index) => (self.states[index].apply(word, rest), STATE_CLAUSES),
            _ => (self.apply_to_step(word, rest), RULE_CLAUSES),
        };
        done.ok_or_else(|| {
            let allowed = match forms.split('|').find(|form| keyword(form) == word) {
                Some(form) => vec![form],
                None => forms.split('|').map(keyword).collect(),
            };
            Mistake { part: clause, allowed: owned(&allowed) }
        })
    }

    fn describe(&mut self, subject: Subject, text: String) {
        match subject {
            Subject::Option(index) => self.options[index].help = text,
            Subject::State(index) => self.states[index].help = text,
            Subject::Step => {}
            Subject::Paper => self.paper = text,
            Subject::Difference => self.difference = Some(text),
        }
    }
}
