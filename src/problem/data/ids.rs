//! Telling row numbers and ids from measurements. In a table that is sorted by its target, or was once,
//! they give the answer away.

use crate::problem::table::{Cells, Column};

/// A name with one of these words means an id, even where its values repeat.
const ID_WORDS: &str = "id uid uuid guid rowid rownames identifier identifiant identificador kennung \
    идентификатор";
/// So does a name with one of these endings, in scripts that put no space between words.
const ID_ENDINGS: &str = "编号 編號 序号 序號 学号 學號 工号 行号 单号 番号 連番 번호 순번";
/// A name that ends in one of these words means an id if no value repeats.
const NUMBER_WORDS: &str = "no nr num number nummer numéro numero número n° nº № # номер idx row key code";
/// Columns that are given with one row for each value, and so look like counters.
const SCALE_WORDS: &str = "year yr date day month week hour time timestamp age step epoch jahr datum alter \
    année annee jour âge año ano anno fecha día edad jaar год дата возраст";
const SCALE_PARTS: &str = "年 月 日 时间 時間 연도 나이";

/// An id with up to this many values may stand for a few groups, as `class_id` does.
const FEW_GROUPS: usize = 20;

#[derive(PartialEq)]
enum Name {
    /// A first column that had none, where pandas and R write their row numbers.
    Blank,
    Id,
    Number,
    Scale,
    Other,
}

/// In lower case. `PassengerId` and `customer_id` both end in `id`, and `grid` does not.
pub fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    for letter in name.chars() {
        let starts_word = (letter.is_uppercase() && before.is_lowercase())
            || (letter.is_ascii_alphabetic() && before >= '\u{2e80}');
        spaced.extend(starts_word.then_some(' '));
        spaced.push(letter);
        before = letter;
    }
    let words = spaced.split([' ', '_', '-', '.', ':', '(', ')']).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

fn judge_name(name: &str, is_headed: bool) -> Name {
    let words = name_words(name);
    let is_in = |list: &str, word: &String| list.split(' ').any(|known| known == word);
    // What this reader, pandas and R call it.
    if (name == "column 1" && is_headed) || name.starts_with("Unnamed: 0") || name == "...1" {
        Name::Blank
    } else if words.iter().any(|word| is_in(ID_WORDS, word))
        || ID_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
    {
        Name::Id
    } else if words.iter().any(|word| is_in(SCALE_WORDS, word))
        || SCALE_PARTS.split(' ').any(|part| name.contains(part))
        || matches!(name, "x" | "t")
    {
        Name::Scale
    } else if words == ["index"] || words.last().is_some_and(|word| is_in(NUMBER_WORDS, word)) {
        Name::Number
    } else {
        Name::Other
    }
}

/// Whether the name alone suggests a row number or an id.
pub fn is_id_name(name: &str, is_headed: bool) -> bool {
    matches!(judge_name(name, is_headed), Name::Blank | Name::Id | Name::Number)
}

fn are_years(values: &[f64]) -> bool {
    values.iter().all(|value| (1700.0..=2100.0).contains(value))
}

/// Whether different whole numbers, in ascending order, were handed out and not measured.
fn are_serial(sorted: &[f64]) -> bool {
    let (count, first, last) = (sorted.len() as f64, sorted[0], sorted[sorted.len() - 1]);
    let span = last - first + 1.0;
    let is_grid = span > count && sorted.windows(2).all(|pair| pair[1] - pair[0] == sorted[1] - first);
    // Measurements that lie this densely would repeat: some two of them agree with a chance of
    // 1 − exp(−count² / 2 span), which is over 99.99% here.
    let is_dense = count * count >= 20.0 * span;
    let counts_rows = span == count && first <= 1.0 && count >= 10.0;
    counts_rows || (is_dense && !are_years(sorted) && !is_grid)
}

/// `is_headed` says that the table's names are its own, so that `column 1` stands for a blank one.
pub fn is_id(Column { name, cells }: &Column, is_headed: bool) -> bool {
    let Cells::Numbers(numbers) = cells else { return false };
    let given = || numbers.iter().copied().filter(|number| !number.is_nan());
    if !given().all(|number| number >= 0.0 && number.fract() == 0.0) {
        return false;
    }
    let mut sorted: Vec<_> = given().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.dedup();
    let all_differ = sorted.len() > 1 && sorted.len() == given().count();
    match judge_name(name, is_headed) {
        Name::Blank if are_years(&sorted) => false,
        Name::Blank | Name::Id => all_differ || sorted.len() > FEW_GROUPS,
        Name::Number => all_differ,
        Name::Scale => false,
        Name::Other => all_differ && are_serial(&sorted),
    }
}

/// The only ids that the first release left out. Weights that were made for it have an input for every other.
pub fn is_plain_row_number(Column { name, cells }: &Column) -> bool {
    let Cells::Numbers(numbers) = cells else { return false };
    ["id", "index"].iter().any(|word| name.eq_ignore_ascii_case(word))
        && numbers.windows(2).all(|pair| pair[0] < pair[1])
}
