//! A table with a chosen target, and its encoding as inputs.

use super::scale::{standardise_feature, standardise_target};
use super::split::Partition;
use super::{Dataset, Task};
use crate::error::{Code, Result, show_number};
use crate::input::abridged;
use crate::limits;
use crate::problem::table::{Categories, Cells, Column, Note, NoteCode};

/// Whole numbers with up to this many values are taken for classes.
const FEW_CLASSES: usize = 20;

pub struct Target {
    name: String,
    pub task: Task,
    /// Class indices, or the numbers to predict.
    pub values: Vec<f64>,
}

impl Target {
    /// `column` has no missing cell. Without `classify`, its values decide the task.
    pub fn new(column: Column, classify: Option<bool>, path: &str) -> Result<Self> {
        let fault = |code: Code| code.at(path).text("value", &abridged(&column.name));
        let rows = column.cells.len();
        let (names, values) = match column.cells {
            Cells::Categories(_) if classify == Some(false) => return Err(fault(Code::TargetNotNumber)),
            Cells::Categories(Categories { levels, codes }) => {
                limits::CLASSES.check(levels.len() as f64, path)?;
                (levels, codes.into_iter().flatten().map(f64::from).collect())
            }
            Cells::Numbers(values) => {
                let distinct = distinct(&values);
                let are_few = distinct.len() <= FEW_CLASSES.min(rows / 2);
                let looks_like_classes = are_few && distinct.iter().all(|value| value.fract() == 0.0);
                if distinct.len() > 1 && !classify.unwrap_or(looks_like_classes) {
                    return Ok(Self { name: column.name, task: Task::Regress, values });
                }
                limits::CLASSES.check(distinct.len() as f64, path)?;
                let class = |value: &f64| distinct.partition_point(|known| known < value) as f64;
                (distinct.iter().copied().map(show_number).collect(), values.iter().map(class).collect())
            }
        };
        match names.len() {
            0 | 1 => Err(fault(Code::TargetConstant)),
            classes if classes == rows => Err(fault(Code::TargetAllDifferent)),
            _ => Ok(Self { name: column.name, task: Task::Classify(names), values }),
        }
    }

    pub fn task_note(&self) -> Note {
        match &self.task {
            Task::Classify(names) => {
                Note::about(&self.name, NoteCode::AssumedClassify).count("count", names.len())
            }
            _ => Note::about(&self.name, NoteCode::AssumedRegress),
        }
    }
}

/// In ascending order. It stops once there are too many to be classes.
fn distinct(values: &[f64]) -> Vec<f64> {
    let mut found = Vec::new();
    for value in values {
        let at = found.partition_point(|known| known < value);
        if found.get(at) != Some(value) && found.len() <= limits::CLASSES.most {
            found.insert(at, *value);
        }
    }
    found
}

/// How many inputs a column becomes.
pub fn encoded_width(cells: &Cells) -> usize {
    match cells {
        Cells::Numbers(_) => 1,
        Cells::Categories(Categories { levels, codes }) => levels.len() + usize::from(codes.contains(&None)),
    }
}

pub struct Supervised {
    pub features: Vec<Column>,
    pub target: Target,
    pub notes: Vec<Note>,
}

enum Encoded<'a> {
    Standardised(Vec<f64>),
    OneHot(&'a Categories),
}

impl Supervised {
    pub fn encode(&self, seed: u32) -> Dataset {
        let Target { name, task, values } = &self.target;
        let partition = Partition::new(values, task, seed);
        let mut notes = self.notes.clone();
        notes.push(partition.note());
        if self.features.iter().any(|column| matches!(column.cells, Cells::Numbers(_))) {
            notes.push(Note::new(NoteCode::Standardised));
        }
        let mut feature_names = Vec::new();
        let mut encoded = Vec::new();
        for column in &self.features {
            let offset = feature_names.len();
            encoded.push((offset, encode_column(column, &partition.train, &mut feature_names, &mut notes)));
        }
        let targets = match task {
            Task::Classify(_) => values.clone(),
            _ => standardise_target(name, values, &partition.train, &mut notes),
        };
        let features = feature_names.len();
        let [train, test] = partition.splits(features, &targets, &|row, into| {
            for (offset, column) in &encoded {
                match column {
                    Encoded::Standardised(values) => into[*offset] = values[row],
                    Encoded::OneHot(Categories { levels, codes }) => {
                        into[offset + codes[row].map_or(levels.len(), |code| code as usize)] = 1.0;
                    }
                }
            }
        });
        Dataset { features, feature_names, task: task.clone(), image: None, train, test, notes }
    }
}

fn encode_column<'a>(
    Column { name, cells }: &'a Column,
    train: &[usize],
    input_names: &mut Vec<String>,
    notes: &mut Vec<Note>,
) -> Encoded<'a> {
    match cells {
        Cells::Numbers(values) => {
            input_names.push(name.clone());
            Encoded::Standardised(standardise_feature(name, values, train, notes))
        }
        Cells::Categories(categories) => {
            input_names.extend(categories.levels.iter().map(|level| format!("{name} = {level}")));
            notes.push(Note::about(name, NoteCode::OneHot).count("count", encoded_width(cells)));
            let missing = categories.codes.iter().filter(|code| code.is_none()).count();
            if missing > 0 {
                input_names.push(format!("{name} = ?"));
                notes.push(Note::about(name, NoteCode::MissingLevel).count("count", missing));
            }
            Encoded::OneHot(categories)
        }
    }
}
