//! A transformer in PyTorch, and the tokens that it learns from.

use super::network::{filled, routing};
use super::python::{Source, enclosed, flag, float, text};
use crate::nn::Transformer;
use crate::problem::data::{Split, Tokens};
use crate::problem::{Network, Purpose};

pub fn model(network: &Network, model: &Transformer) -> String {
    let mut source = Source::default();
    let counts = [
        ("VOCAB_SIZE", model.vocab_size),
        ("HIDDEN_SIZE", model.hidden_size),
        ("INTERMEDIATE_SIZE", model.intermediate_size),
        ("LAYERS", model.num_hidden_layers),
        ("HEADS", model.num_attention_heads),
        ("KEY_VALUE_HEADS", model.num_key_value_heads),
        ("HEAD_DIM", model.head_dim),
        ("CONTEXT", model.sequence.context),
    ];
    counts.iter().for_each(|(name, count)| source.add(&format!("{name} = {count}")));
    source.add(&format!(
        "PREDICTED = {}  # How many of an example's last positions are scored.",
        model.sequence.predicted
    ));
    source.add(&format!(
        "RMS_NORM_EPS = {}\nROPE_THETA = {}",
        float(model.rms_norm_eps),
        float(model.rope_theta)
    ));
    source.add(&format!(
        "QK_NORM = {}\nTIE_WORD_EMBEDDINGS = {}",
        flag(model.qk_norm),
        flag(model.tie_word_embeddings)
    ));
    source.add(&format!(
        "PAD_TOKEN_ID = {}",
        model.pad_token_id.map_or("None".to_owned(), |id| id.to_string())
    ));
    if let Some(mixture) = &model.mixture {
        source.add(&format!("ROUTER_AUX_LOSS_COEF = {}", float(model.router_aux_loss_coef.unwrap_or(0.0))));
        source.add(&routing(network, mixture));
    }
    source.section(include_str!("templates/transformer.py"));
    source.section(match model.mixture {
        Some(_) => include_str!("templates/transformer_experts.py"),
        None => include_str!("templates/transformer_dense.py"),
    });
    source.into()
}

/// `rows` is a template that defines `batch_for`. Here that chooses the rows, and the new one cuts examples from them.
pub fn batches(network: &Network, rows: &str) -> String {
    let start = match network.batch_after(0) {
        (Some(_), _) => format!(
            "int(uniform({}, (step - 1) // (len(TRAIN) // $BATCH), [0])[0] * (TRAIN.shape[1] - CONTEXT))",
            Purpose::TextShift as u32
        ),
        (None, _) => "0".to_owned(),
    };
    let values = [("$START", &start[..]), ("$RAREST", &network.rarest_token().to_string())];
    format!(
        "{}\n\n{}",
        rows.replace("batch_for", "rows_for"),
        filled(include_str!("templates/token_batches.py"), &values)
    )
}

/// `TRAIN` and `TEST`, in which a row is an example's ids and then its last target.
pub fn tokens(network: &Network, tokens: &Tokens, source: &mut Source) {
    let (data, ids) = (&network.data, |ids: &[f64]| ids.iter().map(|id| *id as u32).collect::<Vec<_>>());
    if tokens.is_text {
        source.add(&format!(
            "\nCHARACTERS = {}  # In the order of their ids.",
            text(&tokens.vocabulary.concat())
        ));
        source.section(include_str!("templates/read_text.py"));
        source.add("\n");
    }
    for (name, Split { rows, x, y }) in [("TRAIN", &data.train), ("TEST", &data.test)] {
        if tokens.is_text {
            let whole = tokens.decode(&[ids(x), ids(&y[y.len() - 1..])].concat());
            let lines: Vec<_> = whole.split('\n').map(|line| format!("    {},", text(line))).collect();
            source.add(&format!("\n{name} = read_text({rows}, [\n{}\n])", lines.join("\n")));
        } else {
            let row = |(inputs, targets): (&[f64], &[f64])| {
                let all: Vec<_> =
                    inputs.iter().chain(targets.last()).map(|id| (*id as u32).to_string()).collect();
                format!("[{}]", all.join(", "))
            };
            let all: Vec<_> = x.chunks(data.features).zip(y.chunks(tokens.predicted)).map(row).collect();
            source.add(&format!("\n{name} = np.array({})", enclosed("[", &all, "]")));
        }
    }
}
