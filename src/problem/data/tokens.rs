//! What a transformer learns from: text, token ids, or sums.

use super::split::shuffled;
use super::tensors::read_ids;
use super::{Dataset, Split, Task};
use crate::error::{Code, Result};
use crate::input::{Field, Options, Range, TensorInput, Value};
use crate::limits;
use std::collections::BTreeSet;

/// The tokens in each example of a text, unless the problem says.
pub const USUAL_CONTEXT: f64 = 32.0;
/// The last part in this many of a text is held out.
const PARTS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Tokens {
    /// Each token as it is written, by its id.
    pub vocabulary: Vec<String>,
    /// How many of an example's last positions have a target.
    pub predicted: usize,
    /// Whether the tokens are a running text's characters. Other tokens are written with spaces between them.
    pub is_text: bool,
}

fn dataset(tokens: Tokens, context: usize, [train, test]: [Split; 2]) -> Dataset {
    let task = Task::NextToken(tokens);
    Dataset {
        features: context,
        feature_names: Vec::new(),
        task,
        image: None,
        train,
        test,
        notes: Vec::new(),
    }
}

/// A text's characters, whichever system's line endings and byte order mark it was saved with.
pub fn characters(text: &str) -> Vec<char> {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").chars().collect()
}

/// Each kind of character is a token, in the order of their code points.
pub fn from_text(text: &str, context: usize, path: &str) -> Result<Dataset> {
    limits::TEXT_LENGTH.check(text.chars().count() as f64, path)?;
    let text = characters(text);
    let needed = PARTS * (context + 1);
    if text.len() < needed {
        let error = Code::TextTooShort.at(path).count("value", text.len());
        return Err(error.count("context", context).count("needed", needed));
    }
    let mut kinds = BTreeSet::new();
    kinds.extend(text.iter().copied());
    let kinds: Vec<char> = kinds.into_iter().collect();
    if limits::CHARACTER_KINDS.check(kinds.len() as f64, path)? < 2 {
        return Err(Code::OneCharacter.at(path));
    }
    let ids: Vec<_> = text.iter().map(|it| kinds.partition_point(|kind| kind < it) as f64).collect();
    let (train, test) = ids.split_at(ids.len() * (PARTS - 1) / PARTS);
    // The training rows leave room to start up to `context − 1` characters later, which each epoch does.
    let splits = [(train, context - 1), (test, 0)].map(|(ids, spare)| {
        let rows = (ids.len() - 1 - spare) / context;
        let len = rows * context + spare;
        Split { rows, x: ids[..len].to_vec(), y: ids[1..=len].to_vec() }
    });
    let vocabulary = kinds.iter().map(char::to_string).collect();
    Ok(dataset(Tokens { vocabulary, predicted: context, is_text: true }, context, splits))
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|id| id.to_string()).collect()
}

/// `{ sequences, test? }`. Without `test`, the model is tested on what it trains on.
pub fn from_sequences(field: &Field, context: &Field) -> Result<Dataset> {
    field.only(&["sequences", "test"])?;
    let ids = TensorInput::read(&field.get("sequences"))?;
    if ids.len() == 0 {
        return Err(Code::Empty.at(&ids.path));
    }
    ids.expect_rank(2)?;
    let length = limits::CONTEXT.check(ids.shape[1].max(2) as f64 - 1.0, &ids.path)?;
    if context.integer_or(length as f64, Range::ANY)? != length as f64 || ids.shape[1] < 2 {
        let error = Code::SequenceLength.at(&ids.path).count("value", ids.shape[1]);
        return Err(error.number("context", context.integer_or(1.0, Range::ANY)?));
    }
    let train = read_rows(&ids, length)?;
    let test = match field.get("test").given() {
        Some(test) => read_rows(&TensorInput::read(&test)?, length)?,
        None => train.clone(),
    };
    let highest =
        [&train, &test].iter().flat_map(|it| it.x.iter().chain(&it.y)).fold(1.0, |most, id| id.max(most));
    let tokens = Tokens { vocabulary: numbered(highest as usize + 1), predicted: length, is_text: false };
    Ok(dataset(tokens, length, [train, test]))
}

fn read_rows(tensor: &TensorInput, context: usize) -> Result<Split> {
    let rows = tensor.shape.first().map_or(1, |rows| *rows.max(&1));
    tensor.expect_shape(&[rows, context + 1])?;
    let ids = read_ids(tensor, limits::TOKEN_IDS)?;
    let [x, y] =
        [0, 1].map(|from| ids.chunks(context + 1).flat_map(|row| &row[from..][..context]).copied().collect());
    Ok(Split { rows, x, y })
}

/// Every "a b =", whose answer is a + b modulo a number. A seeded share of them is for training.
pub fn modular_addition(options: &Options, seed: u32) -> Dataset {
    let modulus = options.number("modulus") as usize;
    let pairs = shuffled(modulus * modulus, seed);
    let trained = (options.number("train_fraction") * pairs.len() as f64).round() as usize;
    let (train, test) = pairs.split_at(trained.clamp(1, pairs.len() - 1));
    let splits = [train, test].map(|pairs| Split {
        rows: pairs.len(),
        x: pairs
            .iter()
            .flat_map(|pair| [pair / modulus, pair % modulus, modulus])
            .map(|id| id as f64)
            .collect(),
        y: pairs.iter().map(|pair| ((pair / modulus + pair % modulus) % modulus) as f64).collect(),
    });
    let vocabulary = [numbered(modulus), vec!["=".into()]].concat();
    dataset(Tokens { vocabulary, predicted: 1, is_text: false }, 3, splits)
}

impl Tokens {
    /// The ids of a prompt's tokens.
    pub fn encode(&self, prompt: &str, path: &str) -> Result<Vec<u32>> {
        let tokens: Vec<_> = match self.is_text {
            true => characters(prompt).iter().map(char::to_string).collect(),
            false => prompt.split_whitespace().map(str::to_owned).collect(),
        };
        let id_of = |token: &String| {
            // Characters are in order. Other tokens are their own ids, but for a last one such as "=".
            let id = match self.is_text {
                true => self.vocabulary.partition_point(|known| known < token),
                false => token.parse().unwrap_or(self.vocabulary.len() - 1),
            };
            (self.vocabulary.get(id) == Some(token))
                .then_some(id as u32)
                .ok_or_else(|| Field::new(&Value::Text(token.clone()), path).error(Code::UnknownToken))
        };
        tokens.iter().map(id_of).collect()
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        let tokens: Vec<_> = ids.iter().map(|id| self.vocabulary[*id as usize].as_str()).collect();
        tokens.join(if self.is_text { "" } else { " " })
    }
}
