//! The first weights that a scene gives, which may be a whole checkpoint.

use super::data::Dataset;
use crate::error::{Code, Result};
use crate::input::{Field, TensorInput};
use crate::nn::{Model, ParameterSpec, qwen_name};

const HEAD: &str = "lm_head.weight";

fn read_tensor(field: Field, parameter: &ParameterSpec) -> Result<Option<Vec<f64>>> {
    let Some(tensor) = field.given().map(|field| TensorInput::read(&field)).transpose()? else {
        return Ok(None);
    };
    tensor.expect_shape(&parameter.shape).and_then(|()| tensor.to_f64()).map(Some)
}

/// For each parameter, its first values if the model's `field` gives them.
pub fn read_weights(field: &Field, model: &Model, data: &Dataset) -> Result<Vec<Option<Vec<f64>>>> {
    let Some(weights) = field.get("weights").given() else { return Ok(vec![None; model.parameters.len()]) };
    if let (Some(theirs), Some(ours)) = (field.get("characters").given(), data.characters())
        && theirs.text()? != ours
    {
        return Err(Code::OtherCharacters.at(&theirs.path));
    }
    let keys = weights.keys()?;
    let is_qwen = model.mixture().is_some() && keys.iter().any(|key| key.contains(".mlp."));
    // A report with a moving average has the model under "0.", and the average under "1.".
    let prefix = if keys.iter().any(|key| key.starts_with("0.")) { "0." } else { "" };
    let name_of =
        |it: &ParameterSpec| prefix.to_owned() + &if is_qwen { qwen_name(&it.name) } else { it.name.clone() };
    let names: Vec<_> = model.parameters.iter().map(name_of).collect();

    // Some checkpoints hold rotary embedding's frequencies, and a tied head beside its embeddings.
    let is_tied = model.transformer().is_some_and(|it| it.tie_word_embeddings);
    let is_spare = |key: &&str| {
        key.ends_with(".rotary_emb.inv_freq")
            || is_tied && *key == HEAD
            || !prefix.is_empty() && key.starts_with("1.")
    };
    let known: Vec<_> =
        names.iter().map(String::as_str).chain(keys.iter().copied().filter(is_spare)).collect();
    weights.only(&known)?;
    let read = |(name, parameter): (&String, _)| read_tensor(weights.get(name), parameter);
    let mut given = names.iter().zip(&model.parameters).map(read).collect::<Result<Vec<_>>>()?;
    if is_tied && let Some(head) = read_tensor(weights.get(HEAD), &model.parameters[0])? {
        if given[0].as_ref().is_some_and(|embeddings| *embeddings != head) {
            return Err(Code::TiedButDifferent.at(&weights.get(HEAD).path));
        }
        given[0] = Some(head);
    }
    Ok(given)
}
