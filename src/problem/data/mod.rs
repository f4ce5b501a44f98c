//! What networks learn from: a named set, or the user's columns, tensors, text or token ids. See `docs/data.md`.

mod bundled;
mod catalog;
mod columns;
mod generated;
mod guess;
mod ids;
mod scale;
mod split;
mod supervised;
mod tensors;
#[cfg(test)]
mod tests;
mod tokens;

pub use super::table::Note;
pub use catalog::{DATASETS, DatasetSpec};
pub use guess::likely_target;
pub use ids::{is_id_name, name_words};
pub use tensors::check_f32;
pub use tokens::{Tokens, USUAL_CONTEXT};

use crate::error::{Code, Result};
use crate::input::{Dialect, Field, Options, Range};
use crate::limits;
use catalog::Origin;
use supervised::Supervised;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// With the name of each class.
    Classify(Vec<String>),
    Regress,
    NextToken(Tokens),
}

impl Task {
    /// Classes that are named by their indices.
    fn numbered(classes: usize) -> Self {
        Self::Classify((0..classes).map(|class| class.to_string()).collect())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub rows: usize,
    /// rows × features. A device rounds them to its own precision. A text's rows are followed by less than one more.
    pub x: Vec<f64>,
    /// Each row's class index, its standardised target, or the tokens that it predicts.
    pub y: Vec<f64>,
}

/// Neither split is empty, and every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub features: usize,
    pub feature_names: Vec<String>,
    pub task: Task,
    /// Height and width, where a row is a picture.
    pub image: Option<[usize; 2]>,
    pub train: Split,
    pub test: Split,
    pub notes: Vec<Note>,
}

impl Dataset {
    pub fn tokens(&self) -> Option<&Tokens> {
        let Task::NextToken(tokens) = &self.task else { return None };
        Some(tokens)
    }

    /// A text's kinds of character, in the order of their ids.
    pub fn characters(&self) -> Option<String> {
        self.tokens().filter(|tokens| tokens.is_text).map(|tokens| tokens.vocabulary.concat())
    }

    /// Every input and target.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        [&self.train, &self.test].into_iter().flat_map(|split| split.x.iter().chain(&split.y)).copied()
    }
}

/// What becomes of a table's id columns, where `features` does not say.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    LeftOut,
    /// For given weights that have inputs for them.
    Kept,
}

/// A checked copy of `problem.data`.
pub struct DataSpec {
    source: Source,
    seed: u32,
    /// For a text.
    context: usize,
    path: String,
}

enum Source {
    Named(&'static DatasetSpec, Options),
    Columns(Supervised),
    Built(Dataset),
}

impl DataSpec {
    /// From a problem's `data`, and for tokens its `context`.
    pub fn read(problem: &Field, seed: u32, ids: Ids) -> Result<Self> {
        let (field, given_context) = (&problem.get("data"), &problem.get("context"));
        let context = given_context.integer_or(USUAL_CONTEXT, Range::at_least(1.0))?;
        let context = limits::CONTEXT.check(context, &given_context.path)?;
        let keys = field.keys()?;
        let has_any = |wanted: [&str; 2]| wanted.iter().any(|key| keys.contains(key));
        let source = if !keys.contains(&"name") && has_any(["columns", "target"]) {
            Source::Columns(columns::read(field, ids)?)
        } else if !keys.contains(&"name") && has_any(["x", "y"]) {
            Source::Built(tensors::read(field)?)
        } else if !keys.contains(&"name") && keys.contains(&"text") {
            let text = field.only(&["text"]).map(|()| field.get("text"))?;
            Source::Built(tokens::from_text(text.text()?, context, &text.path)?)
        } else if !keys.contains(&"name") && keys.contains(&"sequences") {
            Source::Built(tokens::from_sequences(field, given_context)?)
        } else {
            field.only(&["name", "options"])?;
            let names: Vec<_> = DATASETS.iter().map(|spec| spec.name).collect();
            let spec = &DATASETS[field.get("name").choice(&names)?];
            Source::Named(spec, Options::read(spec.options, &field.get("options"), Dialect::Torch, &[])?)
        };
        Ok(Self { source, seed, context, path: field.path.clone() })
    }

    /// The file in `dist/data/` whose bytes `build` needs.
    pub fn file(&self) -> Option<&'static str> {
        match self.source {
            Source::Named(DatasetSpec { origin: Origin::File(name) | Origin::Text(name, _), .. }, _) => {
                Some(name)
            }
            _ => None,
        }
    }

    /// `file` is ignored where `file()` names none.
    pub fn build(self, file: &[u8]) -> Result<Dataset> {
        match self.source {
            Source::Named(spec, options) => match spec.origin {
                Origin::File(name) => bundled::build(spec, name, file, self.seed, &self.path),
                Origin::Text(name, bytes) => match str::from_utf8(file) {
                    Ok(text) if text.len() == bytes => tokens::from_text(text, self.context, &self.path),
                    _ => Err(Code::WrongDataFile.at(&self.path).text("value", name)),
                },
                Origin::Sums => Ok(tokens::modular_addition(&options, self.seed)),
                Origin::Generated(draw) => Ok(generated::build(spec, draw, &options, self.seed)),
            },
            Source::Columns(table) => Ok(table.encode(self.seed)),
            Source::Built(dataset) => Ok(dataset),
        }
    }
}
