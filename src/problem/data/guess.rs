//! Guessing what a table's columns are for.

use crate::problem::table::{Cells, Column};

/// Levels that seldom repeat are names or ids, which a model can only memorise.
pub fn most_levels(rows: usize) -> usize {
    (rows / 2).clamp(10, 256)
}

/// In a table sorted by its target, a row's number gives the answer away.
pub fn numbers_the_rows(Column { name, cells }: &Column) -> bool {
    let Cells::Numbers(numbers) = cells else { return false };
    ["id", "index"].iter().any(|word| name.eq_ignore_ascii_case(word))
        && numbers.iter().all(|number| number.fract() == 0.0)
        && numbers.windows(2).all(|pair| pair[0] < pair[1])
}

/// As `No.`, `student_id` and `PassengerId` do, and `grid` does not.
fn ends_in_id(name: &str) -> bool {
    let last = name.trim_end_matches('.').rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    name.ends_with("Id") || ["id", "no", "nr", "row", "#"].iter().any(|word| last.eq_ignore_ascii_case(word))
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
            // A `class_id` repeats, and a key does not.
            let is_key =
                ends_in_id(&column.name) && numbers.iter().skip(1).all(|number| *number != numbers[0]);
            varies && !(counts_up || is_key || numbers_the_rows(column))
        }
    }
}

/// The last column that is no name, id or constant, or failing that the last.
pub fn likely_target(columns: &[Column]) -> &Column {
    columns.iter().rfind(|column| is_worth_predicting(column)).unwrap_or(&columns[columns.len() - 1])
}
