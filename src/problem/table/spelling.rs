//! Whether two spellings of a word or a number mean the same.

use super::{Categories, Note, NoteCode};
use crate::limits;
use std::collections::BTreeMap;

const MOST_CODES: usize = 20;

/// The words of one or two letters whose case means nothing: yes and no, true and false, male and female.
const ANSWERS: &str = "y n t f m no ok ja si sí да da ne ei on up";

fn uses(Categories { levels, codes }: &Categories) -> Vec<usize> {
    let mut uses = vec![0; levels.len()];
    codes.iter().flatten().for_each(|code| uses[*code as usize] += 1);
    uses
}

/// Whether leading zeros are what tells a few levels of digits apart, as in `01`, `1` and `001`.
/// Padding to one width tells none apart, and a stray `075` beside `75` is a slip.
pub fn are_codes(written: &Categories) -> bool {
    if written.levels.len() > MOST_CODES {
        return false;
    }
    let uses = uses(written);
    let mut usual = BTreeMap::new();
    for (level, count) in written.levels.iter().zip(&uses) {
        let most = usual.entry(level.trim_start_matches('0')).or_insert(0);
        *most = *count.max(most);
    }
    let cells: usize = uses.iter().sum();
    let unusual = cells - usual.values().sum::<usize>();
    unusual >= 2 && 10 * unusual >= cells
}

/// Whether a word is in lower case, in upper case or capitalised, as `mPa` and `AaBb` are not.
fn has_plain_case(word: &str) -> bool {
    let has_inner_capital = |part: &str| part.chars().skip(1).any(char::is_uppercase);
    !word.chars().any(char::is_lowercase) || !word.split(|c: char| !c.is_alphabetic()).any(has_inner_capital)
}

/// Case tells short symbols apart, such as `Co` and `CO`, and genotypes, such as `AABB` and `aabb`.
fn is_symbol(level: &str) -> bool {
    let letters: Vec<_> = level.to_lowercase().chars().filter(|c| c.is_alphabetic()).collect();
    letters.len() <= 2 || letters.chunks(2).all(|pair| pair.get(1) == pair.first())
}

/// Each level without its extra spaces and a final period, and without its case where that means nothing.
fn bare_words(levels: &[String]) -> Vec<String> {
    let tidy = |level: &String| level.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ");
    let words: Vec<_> = levels.iter().map(tidy).collect();
    let is_answer = |word: &String| {
        let lower = word.to_lowercase();
        ANSWERS.split(' ').any(|answer| answer == lower)
    };
    // Among chemical symbols, `No` and `NO` are no answers.
    let are_symbols = words.iter().all(|word| is_symbol(word)) && !words.iter().all(is_answer);
    let is_careless = |word: &String| {
        if is_symbol(word) { is_answer(word) && !are_symbols } else { has_plain_case(word) }
    };
    words.iter().map(|word| if is_careless(word) { word.to_lowercase() } else { word.clone() }).collect()
}

/// Each word keeps its commonest spelling. Names and ids are left as they are.
pub fn merge_spellings(written: Categories, column: &str, notes: &mut Vec<Note>) -> Categories {
    if written.levels.len() > limits::CLASSES.most {
        return written;
    }
    let (words, uses) = (bare_words(&written.levels), uses(&written));
    let first_seen = written.codes.iter().flatten().map(|code| *code as usize);
    let mut commonest = BTreeMap::new();
    for level in first_seen {
        let best = commonest.entry(&words[level]).or_insert(level);
        if uses[level] > uses[*best] {
            *best = level;
        }
    }
    if commonest.len() == words.len() {
        return written;
    }
    let kept: Vec<_> = words.iter().map(|word| written.levels[commonest[word]].as_str()).collect();
    let mut merged = written.levels.iter().zip(&kept).filter(|(level, kept)| level != *kept);
    if let Some((level, kept)) = merged.next() {
        let note = Note::about(column, NoteCode::MergedLevels).text("value", level).text("other", kept);
        notes.push(note.count("count", 1 + merged.count()));
    }
    Categories::new(
        &written.codes.iter().map(|code| code.map(|code| kept[code as usize])).collect::<Vec<_>>(),
    )
}
