//! The built-in rules, traced ahead of time, so that the light build needs no parser or tracer.
//!
//! The build has the full wasm trace each rule for a surface, once for each way that its conditions can go.
//! The light wasm replays the recording whose conditions fit the options.

use super::{Scalar, Slot};
use crate::graph::{Expr, Listing};
use crate::language::{Start, Traced};
use crate::rules::{OptionValues, Rule};
use serde::{Deserialize, Serialize};

/// Of a surface's weights.
const SHAPE: &[usize] = &[2];

#[derive(Serialize, Deserialize)]
struct Recording {
    /// The options' [`OptionValues::structure`].
    structure: String,
    /// What tracing asked of the options, in order, and the answers that it got.
    questions: Vec<(Listing, Option<f64>)>,
    /// Its values are blanks, which the results of `listing` fill.
    traced: Traced,
    listing: Listing,
}

fn values_of(traced: &mut Traced) -> Vec<&mut Expr> {
    let mut values = vec![&mut traced.parameter];
    values.extend(traced.rate.iter_mut().chain(&mut traced.totals));
    for state in traced.state.iter_mut().flatten() {
        values.push(&mut state.after);
        if let Start::Value(start) = &mut state.start {
            values.push(start);
        }
    }
    values
}

/// The light build's rules with their recordings, as [`Rule::unpack`] takes them.
#[cfg(feature = "full")]
pub fn pack_rules() -> Vec<u8> {
    let mut packed: Vec<(std::rc::Rc<Rule>, _)> = Vec::new();
    for rule in Rule::all().into_iter().filter(|rule| rule.is_in_light_build()) {
        let mut recordings = Vec::new();
        let has_room = |options: &OptionValues| options.text("adjust_lr_fn") != Some("spectral_unclamped");
        for options in OptionValues::of_each_structure(&rule).into_iter().filter(has_room) {
            let mut untried = vec![Vec::new()];
            while let Some(answers) = untried.pop() {
                recordings.push(record(&options, answers, &mut untried));
            }
        }
        packed.push((rule, postcard::to_allocvec(&recordings).expect("a built-in rule has a listing")));
    }
    let packed: Vec<(&Rule, _)> = packed.iter().map(|(rule, recordings)| (&**rule, recordings)).collect();
    postcard::to_allocvec(&packed).expect("a rule is plain data")
}

/// The answers to a question that are worth a recording. There are none if it rests on the step or the state.
#[cfg(feature = "full")]
fn answers_to(question: Expr, options: &OptionValues) -> Vec<Option<f64>> {
    let first = Scalar::option(0).0;
    let program = Expr::with_graph(|graph| graph.program(&[question]));
    if program.inputs().any(|scalar| scalar < first) {
        return Vec::new();
    }
    let mut answers = match program.evaluate(&[&vec![0.0; first], &options.entries[..]].concat())[0] {
        // The light build has no room for the recordings that `caution` would double.
        off if options.index_of("caution").is_some_and(|entry| program.reads(first + entry)) => {
            vec![Some(off)]
        }
        0.0 | 1.0 => vec![Some(0.0), Some(1.0)],
        // A count, such as Muon's `ns_steps`, is recorded only at its default.
        count => vec![Some(count)],
    };
    // Nothing is known of an option that a schedule moves.
    let mut scheduled = ["lr", "betas", "momentum"].into_iter().filter_map(|name| options.index_of(name));
    if scheduled.any(|entry| program.reads(first + entry)) {
        answers.push(None);
    }
    answers
}

/// Traces a step whose first questions get `answers`. The other ways to answer later ones join `untried`.
#[cfg(feature = "full")]
fn record(
    options: &OptionValues,
    mut answers: Vec<Option<f64>>,
    untried: &mut Vec<Vec<Option<f64>>>,
) -> Recording {
    let mut asked = Vec::new();
    let mut decide = |question: Expr| {
        let possible = answers_to(question, options);
        let (first, others) = possible.split_first()?;
        let at = asked.iter().position(|it| *it == question).unwrap_or(asked.len());
        if at == asked.len() {
            asked.push(question);
        }
        if at == answers.len() {
            untried.extend(others.iter().map(|other| [&answers[..], &[*other]].concat()));
            answers.push(*first);
        }
        answers[at]
    };
    let around = super::Surroundings { surface: true, ..Default::default() };
    let (graph, (blank, traced)) = crate::graph::trace(|| {
        let [p, g] = [Slot::PARAMETER, Slot::GRADIENT].map(|slot| Expr::input(slot.0, SHAPE));
        (p, super::update::trace_rule(options, [p, g], crate::lane::Dtype::F32, around, &mut decide, ""))
    });
    let mut traced = traced.expect("a built-in rule traces");
    let results: Vec<_> = values_of(&mut traced).into_iter().map(|it| std::mem::replace(it, blank)).collect();
    Recording {
        structure: options.structure(),
        questions: asked.iter().map(|question| Listing::new(&graph, &[*question])).zip(answers).collect(),
        traced,
        listing: Listing::new(&graph, &results),
    }
}

/// What tracing the rule would give for the gradient `g`. The page answers a refusal by loading the full build.
#[cfg(not(feature = "full"))]
pub(super) fn replay(
    options: &OptionValues,
    g: Expr,
    decide: super::update::Decide,
) -> crate::error::Result<Traced> {
    let (plain_g, structure) = (Expr::input(Slot::GRADIENT.0, SHAPE), options.structure());
    let replace = |expr| if expr == plain_g { g } else { expr };
    let recordings: Vec<Recording> =
        postcard::from_bytes(&options.rule.recordings).ok().expect("the builds match");
    for Recording { structure: own, questions, mut traced, listing } in recordings {
        let mut is_answered =
            |(question, answer): &(Listing, _)| decide(question.replay(&replace)[0]) == *answer;
        if own == structure && questions.iter().all(&mut is_answered) {
            values_of(&mut traced)
                .into_iter()
                .zip(listing.replay(&replace))
                .for_each(|(blank, value)| *blank = value);
            return Ok(traced);
        }
    }
    Err(crate::error::Code::NeedsFullBuild.at(""))
}
