//! The shape of a lesson file, which `docs/lesson-format.md` defines. Its scenes are checked as any others.

use crate::error::{Code, Result};
use crate::input::{Field, Range, Value};
use crate::limits::{self, LESSON_ENTRIES, LESSON_TEXT};

const VERSION: f64 = 2.0;
/// The farthest that a window may reach from the origin.
const FARTHEST: f64 = 1e12;
const STEP_KEYS: &[&str] = &[
    "title",
    "scene",
    "set",
    "window",
    "panels",
    "controls",
    "ranges",
    "text",
    "predict",
    "try",
    "values",
    "explain",
    "checks",
    "challenge",
];
const VALUE_KEYS: &[&str] =
    &["read", "run", "at", "over", "take", "settles_below", "change", "from", "versus", "minus", "per"];

fn optional(field: Field, check: impl FnOnce(&Field) -> Result<()>) -> Result<()> {
    field.given().map_or(Ok(()), |field| check(&field))
}

fn each(list: &Field, check: impl FnMut(&Field) -> Result<()>) -> Result<()> {
    let items = list.items(LESSON_ENTRIES)?;
    if items.is_empty() {
        return Err(list.error(Code::Empty));
    }
    items.iter().try_for_each(check)
}

/// A string, or one for each language. The values that it shows are checked beside the reader of its markup.
fn check_text(field: &Field) -> Result<()> {
    let check = |text: &Field| LESSON_TEXT.check(text.text()?.chars().count() as f64, &text.path).map(drop);
    if !matches!(field.value, Value::Map(_)) {
        return check(field);
    }
    let languages = field.keys()?;
    if languages.is_empty() {
        return Err(field.error(Code::Empty));
    }
    languages.iter().try_for_each(|language| check(&field.get(language)))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A path into a scene, such as `runs[0].options.lr`.
fn check_path(text: &str, field: &Field) -> Result<()> {
    let is_part = |part: &str| {
        let mut pieces = part.split('[');
        let is_index =
            |piece: &str| piece.strip_suffix(']').is_some_and(|digits| digits.parse::<u8>().is_ok());
        pieces.next().is_some_and(|key| is_name(key) && !key.starts_with('_')) && pieces.all(is_index)
    };
    if text.split('.').count() <= limits::NESTING.most && text.split('.').all(is_part) {
        return Ok(());
    }
    Err(Code::NotAPath.at(&field.path).text("value", &crate::input::abridged(text)))
}

fn check_edits(edits: &Field) -> Result<()> {
    let paths = edits.keys()?;
    LESSON_ENTRIES.check(paths.len() as f64, &edits.path)?;
    paths.iter().try_for_each(|path| check_path(path, edits))
}

/// `earlier` are the names that it may build on, and `reference` is the challenge's, if there is one.
fn check_value(value: &Field, earlier: &[&str], reference: Option<&Field>) -> Result<()> {
    value.only(VALUE_KEYS)?;
    value.get("read").text()?;
    let steps = Range::closed(0.0, limits::STEPS.most as f64);
    let runs = Range::closed(0.0, limits::RUNS.most as f64).below();
    value.get("run").integer_or(0.0, runs)?;
    let versus = value.get("versus");
    if let (Some(reference), Ok(_)) = (reference, versus.text()) {
        versus.choice(&["reference"])?;
        reference.keys()?;
    } else {
        versus.integer_or(0.0, runs)?;
    }
    value.get("at").integer_or(0.0, steps)?;
    value.get("change").flag_or(false)?;
    optional(value.get("over"), |over| {
        let ends = over.tuple(2)?;
        ends[1].integer(Range::closed(ends[0].integer(steps)?, steps.max)).map(drop)
    })?;
    optional(value.get("take"), |take| take.choice(&["mean", "max", "min"]).map(drop))?;
    optional(value.get("settles_below"), |level| level.number(Range::ANY).map(drop))?;
    optional(value.get("from"), |point| each(point, |entry| entry.number(Range::ANY).map(drop)))?;
    for [key, other] in [
        ["over", "at"],
        ["take", "at"],
        ["settles_below", "at"],
        ["settles_below", "take"],
        ["from", "change"],
        ["versus", "change"],
        ["versus", "from"],
    ] {
        if value.get(key).is_given() && value.get(other).is_given() {
            return Err(value.get(key).error(Code::GivenTwice).text("other", other));
        }
    }
    ["minus", "per"].into_iter().try_for_each(|key| {
        optional(value.get(key), |other| match other.value {
            Value::Number(_) => other.number(Range::ANY).map(drop),
            _ => other.choice(earlier).map(drop),
        })
    })
}

fn check_claim(claim: &Field, values: &[&str], others: &[&str]) -> Result<()> {
    claim.only(&[&["value", "near", "within", "above", "below", "set"], others].concat())?;
    claim.get("value").choice(values)?;
    optional(claim.get("set"), check_edits)?;
    for key in ["above", "below"] {
        optional(claim.get(key), |bound| bound.number(Range::ANY).map(drop))?;
    }
    let bounded = claim.get("above").is_given() || claim.get("below").is_given();
    if !bounded || claim.get("near").is_given() || claim.get("within").is_given() {
        claim.get("near").number(Range::ANY)?;
        claim.get("within").number(Range::NOT_NEGATIVE)?;
    }
    Ok(())
}

fn check_ranges(ranges: &Field, controls: &[&str]) -> Result<()> {
    ranges.only(controls)?;
    ranges.keys()?.into_iter().try_for_each(|control| {
        let ends = ranges.get(control).tuple(2)?;
        ends[1].number(Range::at_least(ends[0].number(Range::ANY)?)).map(drop)
    })
}

fn check_prediction(predict: &Field) -> Result<()> {
    predict.only(&["question", "choices", "answer"])?;
    check_text(&predict.get("question"))?;
    each(&predict.get("choices"), check_text)?;
    let choices = predict.get("choices").items(LESSON_ENTRIES)?.len() as f64;
    predict.get("answer").integer(Range::closed(0.0, choices - 1.0)).map(drop)
}

fn check_challenge(challenge: &Field, values: &[&str], controls: &[&str]) -> Result<()> {
    challenge.only(&["goal", "hint", "checks", "solution", "reference", "withheld"])?;
    check_text(&challenge.get("goal"))?;
    optional(challenge.get("hint"), check_text)?;
    optional(challenge.get("reference"), |run| run.keys().map(drop))?;
    let (checks, withheld) = (challenge.get("checks"), challenge.get("withheld"));
    // A handout may be left with no checks of its own.
    if withheld.integer_or(0.0, Range::at_least(0.0))? == 0.0 || !checks.items(LESSON_ENTRIES)?.is_empty() {
        each(&checks, |claim| {
            check_claim(claim, values, &["label", "hidden"])?;
            claim.get("hidden").flag_or(false)?;
            check_text(&claim.get("label"))
        })?;
    }
    let solution = challenge.get("solution");
    if withheld.is_given() && !solution.is_given() {
        return Ok(());
    }
    // A reader has only the step's controls to solve it with. A rule's control brings its options along.
    let runs =
        controls.iter().filter_map(|path| path.strip_suffix(".source").or(path.strip_suffix(".optimizer")));
    let options: Vec<_> = runs.map(|run| format!("{run}.options")).collect();
    solution.only(&controls.iter().copied().chain(options.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// The part of a surface that is in view. Without `y`, the picture is a graph of the loss along `x`.
fn check_window(window: &Field) -> Result<()> {
    window.only(&["x", "y"])?;
    let check_span = |span: &Field| {
        let ends = span.tuple(2)?;
        let low = ends[0].number(Range::closed(-FARTHEST, FARTHEST))?;
        ends[1].number(Range::closed(low, FARTHEST).above()).map(drop)
    };
    check_span(&window.get("x"))?;
    optional(window.get("y"), check_span)
}

fn check_step(step: &Field, first: bool) -> Result<()> {
    step.only(STEP_KEYS)?;
    if first || step.get("scene").is_given() {
        step.get("scene").keys()?;
    }
    optional(step.get("set"), check_edits)?;
    optional(step.get("window"), check_window)?;
    optional(step.get("panels"), |panels| panels.text().map(drop))?;
    let mut controls = Vec::new();
    for control in
        step.get("controls").given().map(|list| list.items(LESSON_ENTRIES)).transpose()?.unwrap_or_default()
    {
        check_path(control.text()?, &control)?;
        controls.push(control.text()?);
    }
    optional(step.get("ranges"), |ranges| check_ranges(ranges, &controls))?;
    let values = step.get("values");
    let names = if values.is_given() { values.keys()? } else { Vec::new() };
    LESSON_ENTRIES.check(names.len() as f64, &values.path)?;
    let reference = step.get("challenge").given().map(|challenge| challenge.get("reference"));
    for (index, name) in names.iter().enumerate() {
        check_value(&values.get(name), &names[..index], reference.as_ref())?;
    }
    check_text(&step.get("title"))?;
    for key in ["text", "try", "explain"] {
        optional(step.get(key), check_text)?;
    }
    optional(step.get("predict"), check_prediction)?;
    optional(step.get("checks"), |checks| each(checks, |claim| check_claim(claim, &names, &[])))?;
    optional(step.get("challenge"), |challenge| check_challenge(challenge, &names, &controls))
}

pub fn check(lesson: &Field) -> Result<()> {
    lesson.keys()?;
    // First, since a newer file's other keys may well be unknown.
    let version = lesson.get("lesson");
    if version.integer(Range::at_least(1.0))? > VERSION {
        return Err(version.error(Code::NewerVersion).number("allowed", VERSION));
    }
    lesson.only(&["lesson", "id", "title", "summary", "source", "steps"])?;
    let id = lesson.get("id");
    limits::LABEL_LENGTH.check(id.text()?.len() as f64, &id.path)?;
    if !is_name(&id.text()?.replace('-', "_")) {
        return Err(id.error(Code::NotAnId));
    }
    check_text(&lesson.get("title"))?;
    for key in ["summary", "source"] {
        optional(lesson.get(key), check_text)?;
    }
    let mut first = true;
    each(&lesson.get("steps"), |step| check_step(step, std::mem::take(&mut first)))
}
