//! Guessing what a table's columns are for.

use super::ids::{Labels, is_id};
use crate::problem::table::{Cells, Column};

/// Levels that seldom repeat are names or ids, which a model can only memorise.
pub fn most_levels(rows: usize) -> usize {
    (rows / 2).clamp(10, 256)
}

fn is_worth_predicting(column: &Column) -> bool {
    let rows = column.cells.len();
    match &column.cells {
        Cells::Categories(categories) => {
            (2..=most_levels(rows).min(rows - 1)).contains(&categories.levels.len())
        }
        Cells::Numbers(numbers) => {
            let mut given = numbers.iter().filter(|number| !number.is_nan());
            let varies = given.next().is_some_and(|first| given.any(|number| number != first));
            let counts_up = rows > 4 && numbers.windows(2).all(|pair| pair[0] + 1.0 == pair[1]);
            varies && !counts_up && !is_id(column, false, Labels::Numbers)
        }
    }
}

/// The last column that is no name, id or constant, or failing that the last.
pub fn likely_target(columns: &[Column]) -> &Column {
    columns.iter().rfind(|column| is_worth_predicting(column)).unwrap_or(&columns[columns.len() - 1])
}
