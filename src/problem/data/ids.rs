//! Telling row numbers and ids from measurements. In a table that is sorted by its target, or was once,
//! they give the answer away.

use super::Task;
use super::supervised::Target;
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
/// In up to this many rows, a dose or a level that counts up is likelier than a row number.
const SHORT_TABLE: usize = 20;
/// The same where a number is predicted, which often depends on a feature that counts up.
const SHORT_SERIES: usize = 100;

/// What is predicted, which decides how much the order of the rows can give away.
#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    Numbers,
    Classes,
    /// The rows of each class stand together, with few exceptions.
    GroupedClasses,
}

impl Labels {
    pub fn of(Target { task, values, .. }: &Target) -> Self {
        let Task::Classify(classes) = task else { return Self::Numbers };
        let mut sizes = vec![0.0; classes.len()];
        values.iter().for_each(|class| sizes[*class as usize] += 1.0);
        let rows = values.len() as f64;
        let changes_if_shuffled = rows - sizes.iter().map(|size| size * size).sum::<f64>() / rows;
        let runs = values.chunk_by(|one, next| one == next).count();
        let extra_runs = (runs - classes.len()) as f64;
        if 10.0 * extra_runs <= changes_if_shuffled { Self::GroupedClasses } else { Self::Classes }
    }
}

#[derive(PartialEq)]
enum Name {
    /// An id's, or none over the first column, where pandas and R write their row numbers.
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
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    // What this reader, pandas and R call it.
    let is_blank = (name == "column 1" && is_headed) || name.starts_with("Unnamed: 0") || name == "...1";
    if is_blank
        || words.iter().any(|word| is_in(ID_WORDS, word))
        || ID_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
    {
        Name::Id
    } else if words.iter().any(|word| is_in(SCALE_WORDS, word.strip_suffix('s').unwrap_or(word)))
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
    matches!(judge_name(name, is_headed), Name::Id | Name::Number)
}

/// Allows for a few rows that were copied, moved or deleted.
fn is_nearly_all(part: usize, whole: usize) -> bool {
    part >= whole - whole / 20
}

/// How many of the numbers rise strictly, if the rest are passed over. Neighbours alone would not tell
/// an id from a feature by which each class is sorted.
fn longest_rise<'a>(numbers: impl Iterator<Item = &'a f64>) -> usize {
    // The least number that ends a rise of each length.
    let mut ends: Vec<f64> = Vec::new();
    for number in numbers {
        let length = ends.partition_point(|end| end < number);
        match ends.get_mut(length) {
            Some(end) => *end = *number,
            None => ends.push(*number),
        }
    }
    ends.len()
}

/// `is_headed` says that the table's names are its own, so that `column 1` stands for a blank one.
pub fn is_id(Column { name, cells }: &Column, is_headed: bool, labels: Labels) -> bool {
    let Cells::Numbers(numbers) = cells else { return false };
    let given = || numbers.iter().filter(|number| !number.is_nan());
    if !given().all(|number| *number >= 0.0 && number.fract() == 0.0) {
        return false;
    }
    let mut distinct: Vec<_> = given().copied().collect();
    let rows = distinct.len();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let [first, .., last] = distinct[..] else { return false };
    let all_differ = is_nearly_all(distinct.len(), rows);
    let counts_rows = || first <= 1.0 && is_nearly_all(distinct.len(), last as usize);
    let follows_rows = || is_nearly_all(longest_rise(given()).max(longest_rise(given().rev())), rows);
    match judge_name(name, is_headed) {
        Name::Id => all_differ || distinct.len() > FEW_GROUPS,
        Name::Number => all_differ,
        Name::Scale => false,
        Name::Other => {
            let short = if labels == Labels::Numbers { SHORT_SERIES } else { SHORT_TABLE };
            all_differ
                && rows > short
                && (counts_rows() || (labels == Labels::GroupedClasses && follows_rows()))
        }
    }
}

/// The only ids that the first release left out. Weights that were made for it have an input for every other.
pub fn is_plain_row_number(Column { name, cells }: &Column) -> bool {
    let Cells::Numbers(numbers) = cells else { return false };
    ["id", "index"].iter().any(|word| name.eq_ignore_ascii_case(word))
        && numbers.windows(2).all(|pair| pair[0] < pair[1])
}
