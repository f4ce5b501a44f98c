//! A number that an axis names by its path in a run, such as `problem.batch_size` or `groups[0].lr`.

use crate::error::{Code, Error};
use crate::input::Value;
use crate::limits;

/// The keys of a run that hold numbers, besides its rule's options and its start.
const ROOTS: [&str; 9] =
    ["problem", "schedule", "clip", "ema", "sam", "groups", "changes", "device", "loss_scale"];

#[derive(Clone)]
enum Key {
    Name(String),
    Index(usize),
}

#[derive(Clone)]
pub struct NumberPath {
    pub text: String,
    keys: Vec<Key>,
    pub is_whole: bool,
    /// It names a list, such as an MLP's `hidden`, and sets every entry.
    is_list: bool,
}

impl NumberPath {
    pub fn parse(text: &str) -> Option<Self> {
        let mut keys = Vec::new();
        for part in text.split('.') {
            let mut pieces = part.split('[');
            keys.push(Key::Name(pieces.next().filter(|name| !name.is_empty())?.to_owned()));
            for piece in pieces {
                keys.push(Key::Index(piece.strip_suffix(']')?.parse().ok()?));
            }
        }
        let is_known = matches!(&keys[0], Key::Name(root) if ROOTS.contains(&root.as_str()));
        (is_known && keys.len() <= limits::NESTING.most).then(|| Self {
            text: text.to_owned(),
            keys,
            is_whole: false,
            is_list: false,
        })
    }

    pub fn is_in_problem(&self) -> bool {
        self.text.starts_with("problem")
    }

    /// Whatever is missing on the way is added. It fails at an index past the end of its list.
    pub fn set(&self, run: &mut Value, number: f64) -> Option<()> {
        let mut place = run;
        for key in &self.keys {
            place = match key {
                Key::Name(name) => place.under(name),
                Key::Index(index) => {
                    if matches!(place, Value::Null) {
                        *place = Value::List(vec![Value::Null]);
                    }
                    let Value::List(items) = place else { return None };
                    items.get_mut(*index)?
                }
            };
        }
        let entries = if let Value::List(items) = place { items.len().max(1) } else { 1 };
        *place = match self.is_list {
            true => Value::List((0..entries).map(|_| Value::Number(number)).collect()),
            false => Value::Number(number),
        };
        Some(())
    }

    /// Takes in the complaint about a fraction at this path. Says whether it named a type that a sweep can give.
    pub fn learn_from(&mut self, Error(fault): &Error) -> bool {
        let expected = fault.args.iter().find(|(name, _)| *name == "expected").map(|(_, it)| it.as_str());
        let flag = match (fault.code, expected) {
            (Code::WrongType, Some("integer")) => &mut self.is_whole,
            (Code::WrongType, Some("list")) => &mut self.is_list,
            _ => return false,
        };
        !std::mem::replace(flag, true)
    }
}
