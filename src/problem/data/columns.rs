//! Reading `{ columns, target, features?, task? }`.

use super::Ids;
use super::guess::most_levels;
use super::ids::{Labels, is_id, is_plain_row_number};
use super::supervised::{Supervised, Target, encoded_width};
use crate::error::{Code, Result};
use crate::input::{Field, Range, Value, abridged};
use crate::limits;
use crate::problem::table::{Categories, Cells, Column, Note, NoteCode};
use std::collections::BTreeMap;

pub fn read(field: &Field, ids: Ids) -> Result<Supervised> {
    field.only(&["columns", "target", "features", "task"])?;
    let columns = field.get("columns").items(limits::TABLE_COLUMNS)?;
    let names = read_names(&columns, &field.get("columns").path)?;
    let target_field = field.get("target");
    let target_index = target_field.choice(&names)?;
    let chosen = choose_features(&field.get("features"), &names, target_index)?;
    let task = field.get("task").given().map(|task| task.choice(&["classify", "regress"])).transpose()?;

    let rows = row_count(&columns[target_index].get("values"))?;
    limits::TENSOR_VALUES.check(rows as f64 * chosen.len() as f64, &field.path)?;
    let target_cells = read_cells(&columns[target_index], rows)?;
    let kept: Vec<_> = (0..rows).filter(|row| !target_cells.is_missing(*row)).collect();
    let column = |index: usize, cells: Cells| Column {
        name: names[index].to_owned(),
        cells: if kept.len() < rows { cells.select(&kept) } else { cells },
    };

    let mut notes = Vec::new();
    if kept.len() < rows {
        notes.push(Note::about(names[target_index], NoteCode::DroppedRows).count("count", rows - kept.len()));
    }
    notes.extend(target_cells.similar_levels(names[target_index]));
    let classify = task.map(|index| index == 0);
    let target = Target::new(column(target_index, target_cells), classify, &target_field.path)?;
    if task.is_none() {
        notes.push(target.task_note());
    }

    let is_headed = names.get(1) != Some(&"column 2");
    let labels = Labels::of(&target);
    let (mut features, mut left_out) = (Vec::new(), Vec::new());
    for (index, asked_at) in chosen {
        // A counter is judged with the rows that have no target, without which it has gaps.
        let whole = Column { name: names[index].to_owned(), cells: read_cells(&columns[index], rows)? };
        let may_go = asked_at.is_none() && (ids == Ids::LeftOut || is_plain_row_number(&whole));
        let goes = may_go && is_id(&whole, is_headed, labels);
        let feature = column(index, whole.cells);
        let (levels, most) = (encoded_width(&feature.cells), most_levels(kept.len()));
        if goes {
            left_out.push(feature);
        } else if levels <= most {
            notes.extend(feature.cells.similar_levels(&feature.name));
            features.push(feature);
        } else if let Some(path) = asked_at {
            let error = Code::TooManyLevels.at(&path).text("value", &abridged(&feature.name));
            return Err(error.count("levels", levels).count("rows", kept.len()).count("limit", most));
        } else {
            notes.push(Note::about(&feature.name, NoteCode::LeftOut).count("count", levels));
        }
    }
    let code = if features.is_empty() { NoteCode::KeptId } else { NoteCode::LeftOutId };
    notes.extend(left_out.iter().map(|column| Note::about(&column.name, code)));
    if features.is_empty() {
        features = left_out;
    }
    if features.is_empty() {
        return Err(Code::NoFeatures.at(&field.get("features").path));
    }
    let width: usize = features.iter().map(|column| encoded_width(&column.cells)).sum();
    limits::TENSOR_VALUES.check(kept.len() as f64 * width as f64, &field.path)?;
    Ok(Supervised { features, target, notes })
}

fn read_names<'a>(columns: &[Field<'a>], path: &str) -> Result<Vec<&'a str>> {
    if columns.is_empty() {
        return Err(Code::Empty.at(path));
    }
    let (mut names, mut paths) = (Vec::new(), BTreeMap::new());
    for column in columns {
        column.only(&["name", "kind", "values"])?;
        let name = column.get("name").text()?;
        if let Some(earlier) = paths.insert(name, column.path.as_str()) {
            return Err(column.get("name").error(Code::GivenTwice).text("other", earlier));
        }
        names.push(name);
    }
    Ok(names)
}

/// Each column's index, with the path at which it was asked for by name.
fn choose_features(field: &Field, names: &[&str], target: usize) -> Result<Vec<(usize, Option<String>)>> {
    if !field.is_given() {
        return Ok((0..names.len()).filter(|index| *index != target).map(|index| (index, None)).collect());
    }
    let mut chosen: Vec<(usize, Option<String>)> = Vec::new();
    for item in field.items(limits::TABLE_COLUMNS)? {
        let index = item.choice(names)?;
        if index == target {
            return Err(item.error(Code::TargetAsFeature));
        }
        if let Some((_, Some(earlier))) = chosen.iter().find(|(known, _)| *known == index) {
            return Err(item.error(Code::GivenTwice).text("other", earlier));
        }
        chosen.push((index, Some(item.path)));
    }
    Ok(chosen)
}

fn row_count(values: &Field) -> Result<usize> {
    let rows = match values.value {
        Value::List(items) => items.len(),
        Value::Packed(packed) => packed.len(),
        _ => return Err(values.expected("list")),
    };
    limits::TABLE_ROWS.check(rows as f64, &values.path)
}

/// Without a `kind`, a column with any text in it is a category.
fn read_cells(column: &Field, rows: usize) -> Result<Cells> {
    let values = column.get("values");
    let length = row_count(&values)?;
    if length != rows {
        return Err(Code::WrongLength.at(&values.path).count("value", length).count("expected", rows));
    }
    let is_category = match (column.get("kind").given(), values.value) {
        (Some(kind), _) => kind.choice(&["number", "category"])? == 1,
        (None, Value::List(items)) => items.iter().any(|item| matches!(item, Value::Text(_))),
        (None, _) => false,
    };
    if is_category { read_categories(&values) } else { read_numbers(&values, rows) }
}

fn cell_path(values: &Field, row: usize) -> String {
    format!("{}[{row}]", values.path)
}

fn read_categories(values: &Field) -> Result<Cells> {
    let Value::List(items) = values.value else { return Err(values.expected("list")) };
    let texts = items.iter().enumerate().map(|(row, item)| match item {
        Value::Text(text) => Ok(Some(text.as_str())),
        Value::Null => Ok(None),
        _ => Err(Field::new(item, &cell_path(values, row)).expected("text")),
    });
    Ok(Cells::Categories(Categories::new(&texts.collect::<Result<Vec<_>>>()?)))
}

fn read_numbers(values: &Field, rows: usize) -> Result<Cells> {
    let mut numbers = vec![f64::NAN; rows];
    if let Value::Packed(packed) = values.value {
        packed.copy_f64(0, &mut numbers);
    } else if let Value::List(items) = values.value {
        for (row, item) in items.iter().enumerate() {
            match item {
                Value::Number(number) => numbers[row] = *number,
                Value::Null => {}
                _ => return Err(Field::new(item, &cell_path(values, row)).expected("number")),
            }
        }
    }
    if let Some(row) = numbers.iter().position(|number| number.is_infinite()) {
        Range::ANY.check(numbers[row], &cell_path(values, row))?;
    }
    Ok(Cells::Numbers(numbers))
}
