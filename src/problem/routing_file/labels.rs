//! Which columns say what token a row is, and so are neither ids nor logits.

use super::pasted::number;
use crate::problem::data::{is_id_name, name_words};
use crate::problem::table::{Cells, Column, Table};

/// Names that start with one of these words say where a token is.
const PLACES: &str = "token tokens tok position pos seq sequence batch layer step sample 词元 位置";
const EXPERTS: [&str; 4] = ["expert", "logit", "score", "专家"];

/// Whether the values are 0, 1, 2 and so on, or 1, 2, 3.
pub fn counts_up(values: &[f64]) -> bool {
    values.first().is_some_and(|first| [0.0, 1.0].contains(first))
        && values.windows(2).all(|pair| pair[0] + 1.0 == pair[1])
}

/// Whether a column that no name explains counts the rows. Tokens that take the experts in turn look
/// like that too, so it must stand beside logits, or count far past the other ids.
pub fn is_bare_counter(column: &[f64], others: impl Iterator<Item = f64>) -> bool {
    let (mut are_logits, mut highest) = (false, 0.0);
    for value in others.take_while(|_| column.len() > 3) {
        (are_logits, highest) = (are_logits || value.fract() != 0.0, value.max(highest));
    }
    (are_logits || (column.len() >= 16 && column.len() as f64 > 2.0 * (highest + 1.0))) && counts_up(column)
}

/// `e` for `e1` and `e2`, and `expert` for `expert[0]`.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || " _.[]()".contains(letter))
}

fn names_experts(name: &str) -> bool {
    EXPERTS.iter().any(|word| name.to_lowercase().contains(word))
}

/// With NaN for a word. Zero-padded numbers are categories to the table reader.
fn numbers(cells: &Cells) -> Vec<f64> {
    match cells {
        Cells::Numbers(values) => values.clone(),
        Cells::Categories(text) => {
            (0..cells.len()).map(|row| text.text(row).and_then(number).unwrap_or(f64::NAN)).collect()
        }
    }
}

/// For each column, whether it labels the tokens: by its words, by its name, or by counting the rows.
pub fn find_labels(table: &Table) -> Vec<bool> {
    let values: Vec<_> = table.columns.iter().map(|column| numbers(&column.cells)).collect();
    let is_text = |at: usize| {
        matches!(table.columns[at].cells, Cells::Categories(_))
            && 2 * values[at].iter().filter(|value| !value.is_nan()).count() < values[at].len()
    };
    let numeric: Vec<_> = (0..values.len()).filter(|at| !is_text(*at)).collect();
    let is_label = |at: usize| {
        let (Column { name, .. }, own) = (&table.columns[at], &values[at]);
        let others = || numeric.iter().copied().filter(move |other| *other != at);
        let stems = || others().map(|other| stem(&table.columns[other].name));
        let was_blank = table.has_header && at == 0 && name == "column 1";
        let is_one_of_a_series = table.has_header && !was_blank && stems().any(|other| other == stem(name));
        if is_one_of_a_series || names_experts(name) {
            return false;
        }
        let words = name_words(name);
        let is_place = words
            .first()
            .is_some_and(|word| word.starts_with("token") || PLACES.split(' ').any(|place| place == word));
        let stands_apart =
            table.has_header && stems().count() > 1 && stems().all(|one| Some(one) == stems().next());
        let rises = own.windows(2).all(|pair| pair[0] < pair[1]);
        let is_first = numeric.first() == Some(&at);
        // `first_id` is no token's id if `second_id` follows it.
        let ends_alike = |other: &str| !names_experts(other) && name_words(other).last() == words.last();
        let is_id = || is_id_name(name, table.has_header) && !(words.len() > 1 && stems().any(ends_alike));
        is_place
            || (rises && is_first && (is_id() || words == ["n"]))
            || (own.len() > 1 && counts_up(own) && stands_apart)
            || (is_first && is_bare_counter(own, others().flat_map(|other| values[other].iter().copied())))
    };
    (0..values.len()).map(|at| is_text(at) || is_label(at)).collect()
}
