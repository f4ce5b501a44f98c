//! Reading a transformer's settings, which may be a whole `config.json` of Hugging Face's.

use super::mixture::{MIXTURE_OPTIONS, Mixture};
use super::mup::{self, MUP, MUP_BASE_WIDTH};
use super::{Sequence, Transformer};
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, OptionSpec, Options, Range, Value, nearest};
use crate::limits;
use crate::routing::gating::check_choices;
use crate::routing::kernels::Gating;

const fn count(name: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec::integer(name, &[""], help).within(Range::at_least(1.0))
}

pub static TRANSFORMER_OPTIONS: &[OptionSpec] = &[
    count("hidden_size", "The model's width: how many numbers stand for each token.")
        .default(&[64.0])
        .log(16.0, 256.0),
    count("num_hidden_layers", "The number of layers. Each has attention and an MLP.")
        .default(&[2.0])
        .linear(1.0, 12.0),
    count(
        "num_attention_heads",
        "The number of attention heads, which share the model's width between them.",
    )
    .default(&[4.0])
    .linear(1.0, 8.0),
    OptionSpec::flag(
        "qk_norm",
        "Normalise each head's queries and keys, so that attention logits stay small.",
    ),
    MUP,
    MUP_BASE_WIDTH,
    count("num_local_experts", "Puts a router and this many MLPs in every layer, as Mixtral does.")
        .optional(&[4.0])
        .linear(1.0, 16.0),
    count("num_experts_per_tok", "How many experts each token goes to.").optional(&[2.0]).linear(1.0, 8.0),
    count("intermediate_size", "The width inside each MLP. By default, twice the model's width.")
        .optional(&[128.0])
        .log(16.0, 1024.0),
    count("num_key_value_heads", "Gives the keys and values fewer heads, each shared by a group of queries.")
        .optional(&[1.0])
        .linear(1.0, 8.0),
    OptionSpec::flag("tie_word_embeddings", "Use the table of embeddings as the output layer too."),
    count("head_dim", "The size of each head. By default, the width divided by the number of heads.")
        .optional(&[16.0])
        .log(2.0, 128.0),
    OptionSpec::number("initializer_range", &[""], "The standard deviation of the initial weights.")
        .default(&[0.02])
        .within(Range::closed(0.0, 1e6))
        .log(1e-3, 1.0),
    OptionSpec::number(
        "rms_norm_eps",
        &[""],
        "Added to the mean square in every norm: 1e-6, or with experts 1e-5.",
    )
    .optional(&[1e-6])
    .log(1e-8, 1e-2),
    OptionSpec::number(
        "rope_theta",
        &[""],
        "The base of rotary embedding's wavelengths: 1e4, or with experts 1e6.",
    )
    .optional(&[1e4])
    .within(Range::at_least(1.0))
    .log(10.0, 1e7),
    count("vocab_size", "How many different tokens the model knows. By default, as many as the data has.")
        .optional(&[256.0])
        .log(2.0, 1024.0),
    OptionSpec::integer(
        "pad_token_id",
        &[""],
        "A token whose embedding starts at zero, and gets no gradient.",
    )
    .optional(&[0.0])
    .within(Range::ANY)
    .linear(0.0, 255.0),
    OptionSpec::flag("output_router_logits", "Add Mixtral's own balance loss, which pools all layers."),
    OptionSpec::number("router_aux_loss_coef", &[""], "The weight of Mixtral's own balance loss.")
        .default(&[0.001])
        .within(Range::closed(0.0, 1e6))
        .log(1e-4, 0.1),
];

/// Keys that can ask for other maths, each with the values, as JSON, that do not.
const FIXED: &[(&str, &[&str])] = &[
    ("model_type", &["\"llama\"", "\"mistral\"", "\"mixtral\"", "\"qwen3\"", "\"qwen3_moe\""]),
    ("hidden_act", &["\"silu\"", "\"swish\""]),
    ("attention_bias", &["false"]),
    ("mlp_bias", &["false"]),
    ("attention_dropout", &["0"]),
    ("router_jitter_noise", &["0"]),
    ("partial_rotary_factor", &["1"]),
    ("rope_interleaved", &["false"]),
    ("is_causal", &["true"]),
    ("use_sliding_window", &["false"]),
    ("decoder_sparse_step", &["1"]),
    ("quantization_config", &["null"]),
];
/// The same for the entries of lists.
const FIXED_LISTS: &[(&str, &[&str])] = &[
    (
        "architectures",
        &[
            "\"LlamaForCausalLM\"",
            "\"LLaMAForCausalLM\"",
            "\"MistralForCausalLM\"",
            "\"MixtralForCausalLM\"",
            "\"Qwen3ForCausalLM\"",
            "\"Qwen3MoeForCausalLM\"",
        ],
    ),
    ("layer_types", &["\"full_attention\""]),
    ("mlp_only_layers", &["[]"]),
];
/// Those that are read here by hand, and then those with no effect on the numbers.
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "kind", "weights", "characters", "rope_parameters", "rope_scaling", "sliding_window",
    "bos_token_id", "eos_token_id", "dtype", "torch_dtype", "max_position_embeddings", "pretraining_tp",
    "transformers_version", "use_cache", "_name_or_path", "max_window_layers",
];
/// Published files have other keys that are spelled much like these, such as `unk_token_id` and `top_p`.
const LOOKALIKES: [&str; 2] = ["pad_token_id", "top_k"];
/// Only Qwen3 with experts has these.
const QWEN_MOE_KEYS: [&str; 3] = ["num_experts", "moe_intermediate_size", "norm_topk_prob"];
/// A mixture's own names for what Mixtral calls otherwise.
const RENAMED: [[&str; 2]; 2] = [["experts", "num_local_experts"], ["top_k", "num_experts_per_tok"]];

pub(super) fn is_transformer(model: &Field) -> bool {
    matches!(model.get("kind").value, Value::Text(kind) if kind == "transformer")
}

fn model_type<'a>(field: &Field<'a>) -> &'a str {
    field.get("model_type").text().unwrap_or("")
}

fn expect_one_of(field: &Field, allowed: &[&str]) -> Result<()> {
    match field.is_given() && !allowed.contains(&field.value.describe().as_str()) {
        true => Err(field.error(Code::OtherMaths).text("allowed", &allowed.join(", "))),
        false => Ok(()),
    }
}

/// Refuses keys that are unknown, or that ask for other maths.
fn check_keys(field: &Field, context: usize) -> Result<()> {
    FIXED.iter().try_for_each(|(key, allowed)| expect_one_of(&field.get(key), allowed))?;
    for (listed, allowed) in FIXED_LISTS.iter().filter_map(|(key, it)| Some((field.get(key).given()?, it))) {
        listed.items(limits::LIST_ENTRIES)?.iter().try_for_each(|it| expect_one_of(it, allowed))?;
    }
    // Qwen3 goes by `use_sliding_window`.
    let window = field.get("sliding_window");
    if !model_type(field).starts_with("qwen3")
        && window.integer_or(f64::INFINITY, Range::ANY)? < context as f64
    {
        return Err(window.error(Code::OtherMaths).text("allowed", &format!("null, ≥ {context}")));
    }
    for [ours, theirs] in RENAMED {
        // Older files list the defaults for sampling, which have a `top_k` of 50.
        if let Some(given) =
            field.get(ours).given().filter(|it| ours != "top_k" || it.value.describe() != "50")
        {
            return Err(given.error(Code::OtherName).text("other", theirs));
        }
    }
    let options = TRANSFORMER_OPTIONS.iter().chain(MIXTURE_OPTIONS).map(|option| option.name);
    let fixed = FIXED.iter().chain(FIXED_LISTS).map(|it| it.0);
    let of_qwen = QWEN_MOE_KEYS.into_iter().filter(|_| model_type(field) == "qwen3_moe");
    let known: Vec<_> = options.chain(fixed).chain(OTHER_KEYS.iter().copied()).chain(of_qwen).collect();
    // Published files carry keys of their own, which transformers ignores. One that looks misspelled is not let by.
    let is_misspelled = |key: &str| {
        nearest(key, &known).is_some_and(|it| !OTHER_KEYS.contains(&it) && !LOOKALIKES.contains(&it))
    };
    let is_ignored = |key: &str| field.get("model_type").is_given() && !is_misspelled(key);
    match field.keys()?.into_iter().find(|key| !known.contains(key) && !is_ignored(key)) {
        Some(key) => Err(field.get(key).unknown(Code::UnknownKey, key, &known)),
        None => Ok(()),
    }
}

/// Newer files give it among `rope_parameters`, which older ones call `rope_scaling`.
fn read_rope_theta(field: &Field, mut theta: Option<f64>) -> Result<Option<f64>> {
    for rope in ["rope_scaling", "rope_parameters"].into_iter().filter_map(|key| field.get(key).given()) {
        ["rope_type", "type"].iter().try_for_each(|key| expect_one_of(&rope.get(key), &["\"default\""]))?;
        expect_one_of(&rope.get("partial_rotary_factor"), &["1"])?;
        rope.only(&["rope_type", "type", "rope_theta", "partial_rotary_factor"])?;
        let Some(given) = rope.get("rope_theta").given() else { continue };
        let own = given.number(Range::at_least(1.0))?;
        if theta.replace(own).is_some_and(|other| other != own) {
            return Err(given.error(Code::GivenTwice).text("other", "rope_theta"));
        }
    }
    Ok(theta)
}

/// Gives the quotient of two of the model's sizes, each with its key.
fn divide(field: &Field, (whole, value): (&str, usize), (part, divisor): (&str, usize)) -> Result<usize> {
    if value.is_multiple_of(divisor) {
        return Ok(value / divisor);
    }
    let blamed = if field.get(part).is_given() { part } else { whole };
    let error = Code::NotDivisible.at(&field.get(blamed).path).text("whole", whole).count("value", value);
    Err(error.text("part", part).count("divisor", divisor))
}

fn read_mixture(field: &Field, options: &Options, sizes: [usize; 4]) -> Result<Option<Mixture>> {
    let is_qwen = model_type(field) == "qwen3_moe";
    let usual = match model_type(field) {
        "mixtral" => Some(8.0),
        "qwen3_moe" => Some(field.get("num_experts").integer_or(128.0, Range::at_least(1.0))?),
        _ => None,
    };
    let Some(experts) = options.optional("num_local_experts").or(usual) else {
        let keys = MIXTURE_OPTIONS.iter().map(|option| option.name).chain(["num_experts_per_tok"]);
        let stray = keys.filter(|key| *key != "top_k").find_map(|key| field.get(key).given());
        return stray.map_or(Ok(None), |stray| Err(stray.error(Code::NeedsLocalExperts)));
    };
    let experts = limits::TRAINED_EXPERTS.check(experts, &field.get("num_local_experts").path)?;
    let choices =
        options.optional("num_experts_per_tok").unwrap_or(experts.min(if is_qwen { 8 } else { 2 }) as f64);
    let choices = check_choices(choices, experts, &field.get("num_experts_per_tok").path)?;
    let renorm = !is_qwen || field.get("norm_topk_prob").flag_or(false)?;
    let gating = Gating { choices, renorm: field.get("renorm").flag_or(renorm)? };
    let [layers, tokens_per_example, width, inner] = sizes;
    let mixture = Mixture::read(field, experts, gating, vec![width, inner, width])?;
    Ok(Some(Mixture { layers, tokens_per_example, ..mixture }))
}

impl Transformer {
    pub(super) fn read(field: &Field, sequence: Sequence) -> Result<Self> {
        if !is_transformer(field) {
            field.keys()?;
            return Err(field.get("kind").error(Code::NeedsTransformer));
        }
        let Sequence { context, kinds, .. } = sequence;
        check_keys(field, context)?;
        let options = Options::read(TRANSFORMER_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let size_or = |key, default: usize| {
            limits::PARAMETERS.check(options.optional(key).unwrap_or(default as f64), &field.get(key).path)
        };
        let (hidden_size, heads) = (size_or("hidden_size", 0)?, size_or("num_attention_heads", 0)?);
        let even_share = divide(field, ("hidden_size", hidden_size), ("num_attention_heads", heads))?;
        let (is_qwen, is_qwen_moe) =
            (model_type(field).starts_with("qwen3"), model_type(field) == "qwen3_moe");
        let usual_head = if is_qwen && !is_qwen_moe { 128 } else { even_share };
        let (head_dim, key_heads) =
            (size_or("head_dim", usual_head)?, size_or("num_key_value_heads", heads)?);
        divide(field, ("num_attention_heads", heads), ("num_key_value_heads", key_heads))?;
        if head_dim % 2 == 1 {
            let blamed = field.get("head_dim").given().unwrap_or(field.get("num_attention_heads"));
            return Err(Code::OddHeadSize.at(&blamed.path).count("value", head_dim));
        }
        let (vocab_size, of_experts) = (size_or("vocab_size", kinds)?, field.get("moe_intermediate_size"));
        let inner = match is_qwen_moe {
            true => limits::PARAMETERS
                .check(of_experts.integer_or(768.0, Range::at_least(1.0))?, &of_experts.path)?,
            false => size_or("intermediate_size", 2 * hidden_size)?,
        };
        if vocab_size < kinds {
            return Err(field.get("vocab_size").error(Code::VocabularyTooSmall).count("kinds", kinds));
        }
        // One example's largest activations, so that recording it overflows nothing.
        let widest = [hidden_size, inner, vocab_size].into_iter().max().unwrap_or(0) as f64;
        let per_token = widest.max(heads as f64 * head_dim.max(context) as f64);
        limits::TENSOR_VALUES.check(context as f64 * per_token, &field.path)?;
        let layers = limits::LAYERS
            .check(options.number("num_hidden_layers"), &field.get("num_hidden_layers").path)?;
        let mixture = read_mixture(field, &options, [layers, context, hidden_size, inner])?;
        let pad_token_id = options.optional("pad_token_id").map(|id| {
            // As in PyTorch, a negative id counts from the end.
            let (size, path) = (vocab_size as f64, field.get("pad_token_id").path);
            Range::closed(-size, size).below().check(id, &path).map(|id| id.rem_euclid(size))
        });
        let (eps, theta) = if mixture.is_some() && !is_qwen { (1e-5, 1e6) } else { (1e-6, 1e4) };
        let width_ratio = mup::base_width(&options).map(|base| hidden_size as f64 / base);
        Ok(Self {
            width_ratio,
            // Heads of a given size grow in number instead.
            head_ratio: width_ratio.filter(|_| options.optional("head_dim").is_none()).unwrap_or(1.0),
            path: field.path.clone(),
            sequence,
            vocab_size,
            hidden_size,
            intermediate_size: inner,
            num_hidden_layers: layers,
            num_attention_heads: heads,
            num_key_value_heads: key_heads,
            head_dim,
            rms_norm_eps: options.optional("rms_norm_eps").unwrap_or(eps),
            rope_theta: read_rope_theta(field, options.optional("rope_theta"))?.unwrap_or(theta),
            initializer_range: options.number("initializer_range"),
            tie_word_embeddings: options.is_on("tie_word_embeddings"),
            pad_token_id: pad_token_id.transpose()?.map(|id| id as usize),
            qk_norm: field.get("qk_norm").flag_or(is_qwen)?,
            router_aux_loss_coef: (mixture.is_some() && options.is_on("output_router_logits"))
                .then(|| options.number("router_aux_loss_coef")),
            mixture,
        })
    }
}
