//! The sets that come as files, each with its class in the last column.

use super::split::Partition;
use super::supervised::{Supervised, Target};
use super::{Dataset, DatasetSpec, Task};
use crate::error::{Code, Result};
use crate::problem::table::{Cells, Column, Note, NoteCode, read_table};

/// Pixels share this one factor. Some are nearly constant, and would explode if each had its own.
const BRIGHTEST_PIXEL: f64 = 16.0;

pub fn build(spec: &DatasetSpec, name: &str, file: &[u8], seed: u32, path: &str) -> Result<Dataset> {
    // A server may answer with its own page where the file is missing.
    let table = read_checked(spec, file).ok_or_else(|| Code::WrongDataFile.at(path).text("value", name))?;
    Ok(if spec.image.is_some() { pictures(spec, table, seed) } else { table.encode(seed) })
}

fn read_checked(spec: &DatasetSpec, file: &[u8]) -> Option<Supervised> {
    let mut features = read_table(file, "").ok()?.columns;
    let is_complete = |column: &Column| (0..column.cells.len()).all(|row| !column.cells.is_missing(row));
    let complete = features.iter().all(is_complete);
    let target = Target::new(features.pop().filter(|_| complete)?, Some(true), "").ok()?;
    let fits = features.len() == spec.features
        && features.iter().all(|column| matches!(column.cells, Cells::Numbers(_)))
        && matches!(&target.task, Task::Classify(names) if names.len() == spec.classes);
    fits.then_some(Supervised { features, target, notes: Vec::new() })
}

fn pictures(spec: &DatasetSpec, Supervised { features, target, .. }: Supervised, seed: u32) -> Dataset {
    let partition = Partition::new(&target.values, &target.task, seed);
    let [train, test] = partition.splits(spec.features, &target.values, &|row, pixels| {
        for (pixel, column) in pixels.iter_mut().zip(&features) {
            if let Cells::Numbers(values) = &column.cells {
                *pixel = values[row] / BRIGHTEST_PIXEL;
            }
        }
    });
    Dataset {
        features: spec.features,
        feature_names: features.into_iter().map(|column| column.name).collect(),
        task: target.task,
        image: spec.image,
        train,
        test,
        notes: vec![partition.note(), Note::new(NoteCode::SharedScale).number("value", BRIGHTEST_PIXEL)],
    }
}
