//! Making one category of a word that was typed in several ways.

use super::{Categories, Note, NoteCode};
use crate::limits;
use std::collections::BTreeMap;

/// What is left of a level without its case, its extra spaces and a final period.
fn bare(level: &str) -> String {
    level.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Case is the whole meaning of the letters `a` and `A`, or of the genotypes `AA` and `Aa`. It is
/// not that of the initials for yes and no, true and false, or male and female.
fn are_symbols(words: &[String]) -> bool {
    let is_one_letter = |word: &String| word.chars().all(|letter| word.starts_with(letter));
    let is_initial = |word: &String| word.len() == 1 && "yntfm".contains(word.as_str());
    words.iter().all(is_one_letter) && !words.iter().all(is_initial)
}

/// Each word keeps its commonest spelling. Names and ids are left as they are.
pub fn merge_spellings(written: Categories, column: &str, notes: &mut Vec<Note>) -> Categories {
    if written.levels.len() > limits::CLASSES.most {
        return written;
    }
    let words: Vec<_> = written.levels.iter().map(|level| bare(level)).collect();
    let mut uses = vec![0; words.len()];
    written.codes.iter().flatten().for_each(|code| uses[*code as usize] += 1);
    let first_seen = written.codes.iter().flatten().map(|code| *code as usize);
    let mut commonest = BTreeMap::new();
    for level in first_seen {
        let best = commonest.entry(&words[level]).or_insert(level);
        if uses[level] > uses[*best] {
            *best = level;
        }
    }
    if commonest.len() == words.len() || are_symbols(&words) {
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
