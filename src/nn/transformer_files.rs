//! A transformer as Hugging Face's library knows it: the `config.json`, and the names in its weights' file.

use super::{Mixture, Transformer};
use crate::error::{Code, Result, show_number};
use crate::lane::Dtype;
use crate::routing::Mode;

/// Ours is Mixtral's name for each part of a layer with experts. Qwen3's is beside it.
const QWEN_NAMES: [[&str; 2]; 4] = [
    [".block_sparse_moe.", ".mlp."],
    [".w1.", ".gate_proj."],
    [".w2.", ".down_proj."],
    [".w3.", ".up_proj."],
];

/// What Qwen3's files call one of our parameters.
pub fn qwen_name(name: &str) -> String {
    QWEN_NAMES.iter().fold(name.to_owned(), |name, [ours, theirs]| name.replace(ours, theirs))
}

/// With its point, since transformers refuses a whole number where it expects a float.
fn float(value: f64) -> String {
    let digits = show_number(value);
    if digits.contains(['.', 'e']) { digits } else { digits + ".0" }
}

fn quoted(text: &str) -> String {
    let escaped = |letter| match letter {
        ..' ' | '"' | '\\' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// Our own keys for how a mixture trains. transformers ignores them, and they do not change a score.
fn training_keys(mixture: &Mixture) -> Vec<(&'static str, String)> {
    let mode = match mixture.mode {
        Mode::Dropless => None,
        Mode::Active => Some("active"),
        Mode::DropPad => Some("drop_pad"),
    };
    let strength = |value: f64| (value > 0.0).then(|| float(value));
    let keys = [
        ("mode", mode.map(quoted)),
        ("capacity_factor", mode.map(|_| float(mixture.capacity_factor))),
        ("router_noise", strength(mixture.noise)),
        ("balance", (mixture.penalties.balance > 0.0).then(|| quoted("switch"))),
        ("balance_weight", strength(mixture.penalties.balance)),
        ("z_loss_weight", strength(mixture.penalties.z)),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

impl Transformer {
    /// A parameter's name in the file that goes with [`Self::config`].
    pub fn name_in_file(&self, name: &str) -> String {
        if self.qk_norm { qwen_name(name) } else { name.to_owned() }
    }

    /// The `config.json` of the model in transformers that has the same maths, if there is one. `characters` are
    /// a text's tokens, and `dtype` is that of the weights.
    pub fn config(&self, characters: Option<&str>, dtype: Dtype) -> Result<String> {
        // Every field is named, so that a new one cannot be forgotten here.
        let &Self {
            ref path,
            sequence,
            vocab_size,
            hidden_size,
            intermediate_size,
            num_hidden_layers,
            num_attention_heads,
            num_key_value_heads,
            head_dim,
            rms_norm_eps,
            rope_theta,
            initializer_range,
            tie_word_embeddings,
            pad_token_id,
            qk_norm,
            width_ratio,
            head_ratio: _,
            ref mixture,
            router_aux_loss_coef,
        } = self;
        let refusal =
            |key: &str| Err(Code::NotInTransformers.at(&format!("{path}.{key}")).text("value", key));
        let (model_type, class) = match mixture {
            _ if width_ratio.is_some_and(|ratio| ratio != 1.0) => return refusal("mup"),
            Some(mixture) if mixture.bias_rate.is_some() => return refusal("balance"),
            Some(_) if qk_norm => ("qwen3_moe", "Qwen3Moe"),
            Some(mixture) if !mixture.gating.renorm => return refusal("renorm"),
            Some(_) => ("mixtral", "Mixtral"),
            None if qk_norm => ("qwen3", "Qwen3"),
            None => ("llama", "Llama"),
        };
        let mut keys = vec![
            ("architectures", format!("[\"{class}ForCausalLM\"]")),
            ("model_type", quoted(model_type)),
            ("dtype", quoted(&dtype.name().replace('f', "float"))),
            ("vocab_size", vocab_size.to_string()),
            ("hidden_size", hidden_size.to_string()),
            ("intermediate_size", intermediate_size.to_string()),
            ("num_hidden_layers", num_hidden_layers.to_string()),
            ("num_attention_heads", num_attention_heads.to_string()),
            ("num_key_value_heads", num_key_value_heads.to_string()),
            ("head_dim", head_dim.to_string()),
            ("max_position_embeddings", sequence.context.to_string()),
            ("hidden_act", quoted("silu")),
            ("rms_norm_eps", float(rms_norm_eps)),
            ("rope_theta", float(rope_theta)),
            ("tie_word_embeddings", tie_word_embeddings.to_string()),
            ("pad_token_id", pad_token_id.map_or("null".to_owned(), |id| id.to_string())),
            // By default these are 1 and 2, and transformers would stop writing at that character.
            ("bos_token_id", "null".to_owned()),
            ("eos_token_id", "null".to_owned()),
        ];
        // Llama refuses a larger one, which has no effect once there are weights.
        keys.extend((initializer_range <= 1.0).then(|| ("initializer_range", float(initializer_range))));
        keys.extend(qk_norm.then(|| ("qk_norm", true.to_string())));
        if let Some(mixture) = mixture {
            keys.push(("num_local_experts", mixture.experts.to_string()));
            keys.push(("num_experts_per_tok", mixture.gating.choices.to_string()));
            keys.extend(qk_norm.then(|| ("moe_intermediate_size", intermediate_size.to_string())));
            keys.extend(qk_norm.then(|| ("norm_topk_prob", mixture.gating.renorm.to_string())));
            keys.push(("output_router_logits", router_aux_loss_coef.is_some().to_string()));
            keys.extend(router_aux_loss_coef.map(|weight| ("router_aux_loss_coef", float(weight))));
            keys.extend(training_keys(mixture));
        }
        keys.extend(characters.map(|characters| ("characters", quoted(characters))));
        let lines: Vec<_> = keys.iter().map(|(key, value)| format!("  \"{key}\": {value}")).collect();
        Ok(format!("{{\n{}\n}}\n", lines.join(",\n")))
    }
}
