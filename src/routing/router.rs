//! A routing scene that starts from a router's logits.

use super::gating::{check_choices, gate_token};
use super::kernels::Gating;
use super::operand::rounded_values;
use super::stack;
use crate::error::{Code, Result};
use crate::input::{Field, Range, TensorInput};
use crate::lane::Dtype;
use crate::limits;

pub(super) const KEYS: [&str; 3] = ["logits", "top_k", "renorm"];
const TOP_K: usize = 2;

pub struct Router {
    pub experts: usize,
    /// Tokens × experts.
    pub probabilities: Vec<f32>,
    /// Tokens × choices.
    pub gates: Vec<f32>,
    /// The mean over tokens, in nats.
    pub entropy: f64,
}

impl Router {
    /// With the ids that it chose. `logits` has a row for each token.
    fn gating(logits: &[f32], experts: usize, Gating { choices, renorm }: Gating) -> (Self, Vec<f32>) {
        let tokens = logits.len() / experts;
        let (mut probabilities, mut ids, mut gates) =
            (vec![0.0; logits.len()], vec![0.0; tokens * choices], vec![0.0; tokens * choices]);
        let rows = logits.chunks_exact(experts).zip(probabilities.chunks_exact_mut(experts));
        let chosen = ids.chunks_exact_mut(choices).zip(gates.chunks_exact_mut(choices));
        let mut entropy = 0.0;
        for ((logits, probabilities), (ids, gates)) in rows.zip(chosen) {
            let [of_token, ..] = gate_token(logits, None, renorm, probabilities, ids, gates);
            entropy += f64::from(of_token);
        }
        (Self { experts, probabilities, gates, entropy: entropy / tokens as f64 }, ids)
    }

    /// With the ids that it chose, if the problem has logits.
    pub(super) fn read(problem: &Field) -> Result<Option<(Self, TensorInput<'static>)>> {
        let [field, top_k, renorm] = KEYS.map(|key| problem.get(key));
        if !field.is_given() {
            let stray = top_k.given().or(renorm.given());
            return stray.map_or(Ok(None), |stray| Err(stray.error(Code::NeedsLogits)));
        }
        if let Some(ids) = problem.get("expert_idx").given() {
            return Err(ids.error(Code::GivenTwice).text("other", "logits"));
        }
        let logits = stack::picked(&field, &problem.get(stack::KEY))?;
        logits.expect_rank(2)?;
        let (tokens, experts) = (logits.shape[0], logits.shape[1]);
        if logits.len() == 0 {
            return Err(Code::Empty.at(&field.path));
        }
        limits::EXPERTS.check(experts as f64, &field.path)?;
        let expert_num = problem.get("expert_num");
        if expert_num.integer_or(experts as f64, Range::ANY)? != experts as f64 {
            return Err(expert_num.error(Code::GivenTwice).text("other", "logits"));
        }
        let choices = top_k.integer_or(TOP_K.min(experts) as f64, Range::at_least(1.0))?;
        let choices = check_choices(choices, experts, &top_k.path)?;
        limits::ROUTING_SLOTS.check(tokens as f64 * choices as f64, &field.path)?;
        let gating = Gating { choices, renorm: renorm.flag_or(false)? };
        let values = rounded_values(&logits, logits.dtype.unwrap_or(Dtype::F32))?;
        let (router, ids) = Self::gating(&values, experts, gating);
        let ids =
            TensorInput::listed(ids.into_iter().map(f64::from).collect(), &[tokens, choices], &field.path);
        Ok(Some((router, ids)))
    }
}
