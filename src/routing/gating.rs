//! Top-k softmax gating: which experts each token goes to, and with what weights.

use super::kernels::{Gating, SUMMARY};
use super::operand::{Operand, read_all};
use crate::device::Placement;
use crate::device::layers::Element;
use crate::error::{Code, Result};
use crate::input::{Field, Numbers, Range, Tensor, Value};
use crate::lane::Dtype;
use crate::limits;

/// Turns `values` into their softmax, and gives the largest and the log of the sum beyond it.
fn softmax<T: Element>(values: &mut [T]) -> (T, T) {
    let largest = values.iter().fold(values[0], |most, value| most.max(*value));
    let mut total = T::zero();
    for value in values.iter_mut() {
        // Stopping short of subnormal numbers keeps the backward pass at full speed.
        *value =
            if (*value - largest).less(T::constant(-60.0)) { T::zero() } else { (*value - largest).exp() };
        total = total + *value;
    }
    values.iter_mut().for_each(|value| *value = *value / total);
    (largest, T::constant(libm::log(total.into())))
}

/// Fills a token's probabilities, ids and gates, and gives its summary: see [`SUMMARY`].
pub(super) fn gate_token<T: Element>(
    logits: &[T],
    bias: Option<&[T]>,
    renorm: bool,
    probabilities: &mut [T],
    ids: &mut [T],
    gates: &mut [T],
) -> [T; SUMMARY] {
    probabilities.copy_from_slice(logits);
    let (largest, log_total) = softmax(probabilities);
    // Logits still tell apart the experts whose probabilities have underflowed.
    let score = |expert: usize| bias.map_or(logits[expert], |bias| probabilities[expert] + bias[expert]);
    let mut last: Option<usize> = None;
    for (choice, (id, gate)) in ids.iter_mut().zip(gates.iter_mut()).enumerate() {
        let ranks_after = |expert: &usize| {
            last.is_none_or(|last| {
                score(*expert).less(score(last)) || (score(*expert).equal(score(last)) && *expert > last)
            })
        };
        let best = (0..logits.len())
            .filter(ranks_after)
            .reduce(|best, other| if score(best).less(score(other)) { other } else { best });
        // Only NaN leaves none, in a run that is about to be stopped.
        let best = *last.insert(best.unwrap_or(choice));
        (*id, *gate) = (T::constant(best as f64), if renorm { logits[best] } else { probabilities[best] });
    }
    if renorm {
        softmax(gates);
    }
    let entropy =
        probabilities.iter().zip(logits).fold(log_total, |sum, (p, logit)| sum - *p * (*logit - largest));
    [entropy, (largest + log_total) * (largest + log_total), largest + log_total]
}

/// Checks a number of choices, which was given at `path`.
pub fn check_choices(choices: f64, experts: usize, path: &str) -> Result<usize> {
    if choices > experts as f64 {
        return Err(Code::TooManyChoices.at(path).number("value", choices).count("experts", experts));
    }
    limits::CHOICES.check(choices, path)
}

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Gates {
    /// Each token's gates, the largest first.
    y: Tensor,
    expert_idx: Tensor,
    /// Over all the experts, in f32.
    softmax: Tensor,
}

/// The public operator's arguments, checked.
pub struct GatingRequest {
    logits: Operand,
    gating: Gating,
    finished: Vec<bool>,
}

impl GatingRequest {
    pub fn read(field: &Field) -> Result<Self> {
        field.only(&["x", "k", "renorm", "finished"])?;
        let (logits, k, renorm) = (Operand::read_rows(&field.get("x"))?, field.get("k"), field.get("renorm"));
        let choices = check_choices(k.integer_or(1.0, Range::at_least(1.0))?, logits.width(), &k.path)?;
        limits::ROUTING_SLOTS.check(logits.rows() as f64 * choices as f64, "x")?;
        // The vendor's operator takes 0 or 1.
        let renorm = match renorm.value {
            Value::Number(_) => renorm.integer(Range::UNIT)? == 1.0,
            _ => renorm.flag_or(false)?,
        };
        let finished =
            field.get("finished").given().map(|finished| finished.tuple(logits.rows())).transpose()?;
        let finished = finished.iter().flatten().map(|flag| flag.flag_or(false)).collect::<Result<_>>()?;
        Ok(Self { logits, gating: Gating { choices, renorm }, finished })
    }

    pub async fn run(self, placement: &Placement) -> Result<Gates> {
        let Self { logits, gating, finished } = self;
        let (mut device, experts) = (placement.device(), logits.width());
        let mut gated = [experts, gating.choices, gating.choices, SUMMARY]
            .map(|width| device.alloc(logits.rows() * width));
        placement.routing().gate(&logits.on(device.as_mut()), None, gating, &mut gated);
        let [probabilities, ids, gates, _] = &gated;
        let [gates, mut ids, softmax] = read_all(placement, [gates, ids, probabilities]).await?;
        for (ids, _) in ids.chunks_exact_mut(gating.choices).zip(finished).filter(|(_, finished)| *finished) {
            ids.fill(experts as f64);
        }
        let shape = [&logits.shape[..logits.shape.len() - 1], &[gating.choices]].concat();
        let ids = Numbers::I32(ids.into_iter().map(|id| id as i32).collect());
        Ok(Gates {
            y: logits.result(gates, &shape),
            expert_idx: Tensor { data: ids, shape, dtype: Dtype::I32 },
            softmax: Tensor::floats(&softmax, &logits.shape, Dtype::F32),
        })
    }
}
