//! One column of a table.

use super::{Note, NoteCode};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub cells: Cells,
}

#[derive(Clone, Debug)]
pub enum Cells {
    /// NaN where a cell is missing.
    Numbers(Vec<f64>),
    Categories(Categories),
}

#[derive(Clone, Debug)]
pub struct Categories {
    /// Sorted, so that their order does not depend on that of the rows.
    pub levels: Vec<String>,
    /// Each row's index in `levels`.
    pub codes: Vec<Option<u32>>,
}

impl Categories {
    pub fn new(cells: &[Option<&str>]) -> Self {
        // Levels are numbered as they come, so that each cell is looked up once, and ranked afterwards.
        let mut known = BTreeMap::new();
        let mut number = |text| {
            let next = known.len() as u32;
            *known.entry(text).or_insert(next)
        };
        let mut codes: Vec<_> = cells.iter().map(|cell| cell.map(&mut number)).collect();
        let mut ranks = vec![0; known.len()];
        known.values().zip(0..).for_each(|(code, rank)| ranks[*code as usize] = rank);
        codes.iter_mut().flatten().for_each(|code| *code = ranks[*code as usize]);
        Self { codes, levels: known.into_keys().map(str::to_owned).collect() }
    }

    pub fn text(&self, row: usize) -> Option<&str> {
        self.codes[row].map(|code| self.levels[code as usize].as_str())
    }
}

impl Cells {
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Categories(categories) => categories.codes.len(),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numbers(values) => values[row].is_nan(),
            Self::Categories(categories) => categories.codes[row].is_none(),
        }
    }

    /// Levels that differ only in case, spaces or a final period, which may be a slip. Ids are not compared.
    pub fn similar_levels(&self, column: &str) -> Option<Note> {
        let Self::Categories(Categories { levels, .. }) = self else { return None };
        let mut seen = BTreeMap::new();
        levels.iter().take_while(|_| levels.len() <= 256).find_map(|level| {
            let bare = level.trim_end_matches('.').replace(char::is_whitespace, "").to_lowercase();
            let earlier = seen.insert(bare, level)?;
            Some(Note::about(column, NoteCode::SimilarLevels).text("value", earlier).text("other", level))
        })
    }

    /// Only these rows, and only the levels that occur in them.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(values) => Self::Numbers(rows.iter().map(|row| values[*row]).collect()),
            Self::Categories(all) => {
                Self::Categories(Categories::new(&rows.iter().map(|row| all.text(*row)).collect::<Vec<_>>()))
            }
        }
    }
}
