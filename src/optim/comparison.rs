//! Giving two rules the same gradients, to find the first step and the first buffer in which they part.
//!
//! The gradients are random and span many sizes, since a mistake such as a misplaced `eps` shows only in
//! small ones. It all runs in f64, so that rounding cannot hide a mistake or pass for one.

use super::{Optimizer, Recipe, Slot, StateEntry, Surroundings, Trainee};
use crate::device::{Placement, Settings};
use crate::error::Result;
use crate::input::{Field, TensorInput};
use crate::lane::{Dtype, hash_onto};
use crate::limits::Reservation;

const STEPS: usize = 100;
/// As a share of how far a weight has travelled, or of the largest value that a buffer's entry has had.
const TOLERANCE: f64 = 1e-9;
/// What subtracting a step from a weight near 1 may lose, over all the steps.
const WEIGHT_ROUNDING: f64 = 1e-13;
const PROBLEMS: [&str; 2] = ["network", "surface"];
const TENSORS: [&[(&str, &[usize])]; 2] = [&[("weight", &[4, 3]), ("bias", &[3])], &[("xy", &[2])]];

/// Where a rule first differs from its reference.
#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Parting {
    step: usize,
    tensor: String,
    /// The rule's buffer, and the reference's. The weights are `p` in both.
    names: [String; 2],
    /// One entry that differs, in each.
    values: [f64; 2],
}

#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Comparison {
    steps: usize,
    /// The first step after which the weights differ. Without one, the rules agree.
    weights: Option<Parting>,
    /// The first buffer to differ, unless the weights do so earlier.
    buffer: Option<Parting>,
    /// The rule's buffers, each with the reference's that it was held against.
    pairs: Vec<[String; 2]>,
    /// The reference's buffers for which the rule has no counterpart.
    unpaired: Vec<String>,
}

/// The weights or one buffer of one tensor, at the start and after each step.
struct Track {
    name: String,
    symbol: String,
    rows: Vec<Vec<f64>>,
}

impl Track {
    /// The first step at which it differs from `reference`, and the two values of an entry there.
    fn parting(&self, reference: &Self) -> Option<(usize, [f64; 2])> {
        let is_weights = reference.name == "p";
        let mut scales = vec![0.0; reference.rows[0].len()];
        (1..=STEPS).find_map(|step| {
            let (before, expected) = (&reference.rows[step - 1], &reference.rows[step]);
            for ((scale, before), now) in scales.iter_mut().zip(before).zip(expected) {
                *scale = if is_weights { *scale + (now - before).abs() } else { now.abs().max(*scale) };
            }
            let mut entries = self.rows[step].iter().zip(expected).zip(&scales);
            let differs = |((own, expected), scale): &((&f64, &f64), &f64)| {
                let allowed = TOLERANCE * *scale + if is_weights { WEIGHT_ROUNDING } else { 0.0 };
                let is_close = allowed.is_finite() && (*own - *expected).abs() <= allowed;
                !(is_close || own == expected || own.is_nan() && expected.is_nan())
            };
            entries.find(differs).map(|((own, expected), _)| (step, [*own, *expected]))
        })
    }

    /// How surely it stands for `reference`: by its values on every step, its name, its symbol, or its first values.
    fn likeness(&self, reference: &Self) -> Option<(bool, bool, usize)> {
        if self.rows[0].len() != reference.rows[0].len() {
            return None;
        }
        let steps_equal = self.parting(reference).map_or(STEPS, |(step, _)| step - 1);
        let is_namesake = self.name == reference.name || self.symbol == reference.symbol;
        (is_namesake || steps_equal > 0).then_some((steps_equal == STEPS, is_namesake, steps_equal))
    }
}

/// Between −1 and 1.
fn random(keys: [usize; 3]) -> f64 {
    let bits = keys.into_iter().fold(0, |hash, key| hash_onto(hash, key as u32));
    2.0 * f64::from(bits) / f64::from(u32::MAX) - 1.0
}

/// A tensor's entries are of sizes from 10 down to 1e-4, and shrink halfway through, as real ones do.
fn gradient(tensor: usize, len: usize, step: usize) -> Vec<f64> {
    let size =
        |at| libm::pow(10.0, 1.0 - 5.0 * at as f64 / (len - 1) as f64) / (1 + 9 * (2 * step / STEPS)) as f64;
    (0..len).map(|at| size(at) * (0.3 + random([tensor, step, at]))).collect()
}

/// A surface's whole Hessian, or a network's diagonal. Both are positive definite.
fn curvature(around: Surroundings, len: usize, step: usize) -> Vec<f64> {
    let entry = |at| random([usize::MAX, step, at]);
    match around.surface {
        true => vec![3.0 + entry(0), entry(1), entry(1), 3.0 + entry(2)],
        false => (0..len).map(|at| 3.0 + entry(at)).collect(),
    }
}

/// For each tensor: its weights, and then its state.
fn run(field: &Field, problem: usize) -> Result<Vec<Vec<Track>>> {
    Recipe::check_keys(field, &[])?;
    let mut settings = Settings::default();
    settings.dtype = Dtype::F64;
    let around = [Surroundings::NETWORK, Surroundings { surface: true, ..Surroundings::default() }][problem];
    let trainee =
        Trainee { parameters: TENSORS[problem], traits: &[], around, seed: 0, steps: Some(STEPS as u32) };
    let plans = Recipe::read(field, &trainee, &settings)?.plans()?;
    let (mut optimizer, mut memory) = (Optimizer::new(&Placement::new(settings, None)), Vec::new());
    for (tensor, ((name, shape), plan)) in TENSORS[problem].iter().zip(plans.iter()).enumerate() {
        let values = plan.values(&plan.update.layout, true) * (STEPS + 2) as f64;
        memory.push(Reservation::new(values * Dtype::F64.bytes() as f64, &field.path)?);
        let weights = (0..plan.len()).map(|at| random([tensor, 0, at])).collect();
        optimizer.add(name, &TensorInput::listed(weights, shape, ""), plan, &plan.update.layout)?;
    }

    let mut tracks: Vec<Vec<Track>> = TENSORS[problem].iter().map(|_| Vec::new()).collect();
    for step in 1..=STEPS + 1 {
        for (tensor, (parameter, tracks)) in optimizer.parameters.iter_mut().zip(&mut tracks).enumerate() {
            let state = parameter.plan.state_entries(&parameter.layout).into_iter();
            let kept =
                state.filter(|(_, entry)| matches!(entry, StateEntry::Buffer(_) | StateEntry::Scalar(_)));
            let all = [("p".to_owned(), StateEntry::Buffer(Slot::PARAMETER))].into_iter().chain(kept);
            for (at, (name, entry)) in all.enumerate() {
                if at == tracks.len() {
                    let symbol = parameter.plan.rule().symbol(&format!("s.{name}"));
                    tracks.push(Track { name, symbol, rows: Vec::new() });
                }
                tracks[at].rows.push(match entry.without_buffer(&parameter.progress, &parameter.plan) {
                    Ok(number) => number.data.into_f64(),
                    Err(slot) => parameter[slot].download().take()?.into_f64(),
                });
            }
            let len = parameter.plan.len();
            parameter[Slot::GRADIENT].write(&gradient(tensor, len, step));
            if parameter.layout.has(Slot::HESSIAN) {
                parameter[Slot::HESSIAN].write(&curvature(around, len, step));
            }
        }
        optimizer.update();
    }
    Ok(tracks)
}

impl Comparison {
    /// Of the recipes `rule` and `reference`, on tensors like those of a `problem`.
    pub fn new(request: &Field) -> Result<Self> {
        request.only(&["rule", "reference", "problem"])?;
        let problem = request.get("problem").given().map_or(Ok(0), |problem| problem.choice(&PROBLEMS))?;
        let (own, expected) = (run(&request.get("rule"), problem)?, run(&request.get("reference"), problem)?);
        let mut found =
            Self { steps: STEPS, weights: None, buffer: None, pairs: Vec::new(), unpaired: Vec::new() };
        for (((tensor, _), own), expected) in TENSORS[problem].iter().zip(&own).zip(&expected) {
            let keep_earliest = |earliest: &mut Option<Parting>, own: &Track, expected: &Track| {
                let Some((step, values)) = own.parting(expected) else { return };
                if earliest.as_ref().is_none_or(|earliest| step < earliest.step) {
                    let names = [own.name.clone(), expected.name.clone()];
                    *earliest = Some(Parting { step, tensor: (*tensor).to_owned(), names, values });
                }
            };
            keep_earliest(&mut found.weights, &own[0], &expected[0]);
            for expected in &expected[1..] {
                let candidates = own[1..].iter().filter_map(|own| Some((own.likeness(expected)?, own)));
                let Some((_, own)) = candidates.max_by_key(|(likeness, _)| *likeness) else {
                    push_new(&mut found.unpaired, expected.name.clone());
                    continue;
                };
                keep_earliest(&mut found.buffer, own, expected);
                push_new(&mut found.pairs, [own.name.clone(), expected.name.clone()]);
            }
        }
        let last = found.weights.as_ref().map_or(STEPS, |weights| weights.step);
        found.buffer.take_if(|buffer| buffer.step > last);
        Ok(found)
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
