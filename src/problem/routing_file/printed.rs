//! What notebooks, PyTorch and MATLAB print around a tensor's numbers.

use super::pasted::number;
use std::borrow::Cow;

/// Takes off a notebook's `Out[3]:` before the value, and libtorch's `[ CPUFloatType{2,2} ]` after it.
pub fn without_caption(text: &str) -> &str {
    let after = text.strip_prefix("Out[").and_then(|rest| rest.split_once("]:"));
    let text = after.filter(|(count, _)| count.parse::<u32>().is_ok()).map_or(text, |(_, value)| value);
    let is_type =
        |line: &str| line.starts_with("[torch.") || (line.starts_with("[ ") && line.contains("Type{"));
    let before = text.trim_end().rsplit_once('\n').filter(|(_, last)| is_type(last.trim_start()));
    before.map_or(text, |(numbers, _)| numbers)
}

/// The factor that small or large values are printed under, as in `1.0e-03 *`, and the text without it.
pub fn take_scale(text: &str) -> (Option<f64>, Cow<'_, str>) {
    let taken = text.split_once('*').and_then(|(before, rest)| {
        let mut words =
            before.split(|c: char| c.is_whitespace() || "(=".contains(c)).filter(|word| !word.is_empty());
        let scale = number(words.next_back()?)?;
        let is_data = |word: &str| word.starts_with(|c: char| c.is_ascii_digit() || "[-.".contains(c));
        // Lines keep their numbers for messages, and a wrapper such as `tensor(` keeps its bracket.
        let kept = || before.chars().filter(|c| *c == '\n' || *c == '(').chain(rest.chars()).collect();
        (!words.any(is_data)).then(|| (scale, kept()))
    });
    taken.map_or((None, Cow::Borrowed(text)), |(scale, rest)| (Some(scale), Cow::Owned(rest)))
}
