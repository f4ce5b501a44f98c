//! The forward pass of Hugging Face's Llama, and with experts of its Mixtral, under the names in their files.

use super::Part;
use super::activation::silu;
use super::attention::{RotaryTables, attend};
use super::layers::{Layers, ParameterSpec, Start};
use super::mixture::Mixture;
use super::mup;
use super::operators::{Embedding, Linear, joined};
use crate::error::Result;
use crate::graph::Expr;
use crate::lane::Reduction;
use crate::optim::Widening;

/// What the data asks of a transformer.
#[derive(Clone, Copy)]
pub struct Sequence {
    /// The tokens in one example.
    pub context: usize,
    /// How many of its last positions are scored: all of them, unless only an answer counts.
    pub predicted: usize,
    /// The kinds of token in the data.
    pub kinds: usize,
}

/// Its settings, named as in a `config.json`.
pub struct Transformer {
    pub(super) path: String,
    pub sequence: Sequence,
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub head_dim: usize,
    pub rms_norm_eps: f64,
    pub rope_theta: f64,
    pub initializer_range: f64,
    pub tie_word_embeddings: bool,
    pub pad_token_id: Option<usize>,
    pub qk_norm: bool,
    /// Under μP, the width over the base width.
    pub(super) width_ratio: Option<f64>,
    /// The same for a head's size, or else 1.
    pub(super) head_ratio: f64,
    pub mixture: Option<Mixture>,
    /// Set where `output_router_logits` has it act.
    pub router_aux_loss_coef: Option<f64>,
}

impl Transformer {
    /// Where a padding token's embedding lies, among all the weights end to end.
    pub fn padding_row(&self) -> Option<std::ops::Range<usize>> {
        self.pad_token_id.map(|id| id * self.hidden_size..(id + 1) * self.hidden_size)
    }

    /// From ids, rows × context, to logits, (rows × predicted) × vocabulary.
    pub(super) fn forward(&self, layers: &mut Layers, ids: Expr) -> Result<Expr> {
        layers.path.clone_from(&self.path);
        let Sequence { context, predicted, .. } = self.sequence;
        let start = Start::Normal { deviation: self.initializer_range, zero_row: self.pad_token_id };
        let shape = [self.vocab_size, self.hidden_size].map(|side| side as f64);
        let table = layers.parameter("model.embed_tokens.weight".into(), &shape, start)?.value;
        let mut x = Embedding::call(table, ids, self.pad_token_id);

        let (rotary, mut largest_logits) = (RotaryTables::new(self.rope_theta), Vec::new());
        for layer in 0..self.num_hidden_layers {
            let name = |part: &str| format!("model.layers.{layer}.{part}");
            let normed = layers.rms_norm(&name("input_layernorm"), x, self.rms_norm_eps)?;
            let (attended, largest) = self.attention(layers, layer, normed, &rotary)?;
            largest_logits.push(largest);
            x = x + attended;
            let normed = layers.rms_norm(&name("post_attention_layernorm"), x, self.rms_norm_eps)?;
            x = match &self.mixture {
                Some(mixture) => self.experts(layers, &name("block_sparse_moe"), mixture, normed, x)?,
                None => x + self.mlp(layers, &name("mlp"), normed)?,
            };
        }
        if layers.training {
            layers.kept.push((Part::LargestLogit, joined(&largest_logits).reduce(Reduction::Max, &|_| true)));
            layers.penalty = self.router_aux_loss_coef.map(|weight| self.auxiliary_loss(layers, weight));
        }

        if predicted < context && !layers.reading {
            x = Embedding::rows(x, context - 1, context, ids.shape()[0]);
        }
        x = layers.rms_norm("model.norm", x, self.rms_norm_eps)?;
        x = self.read_out(x);
        let logits = match self.tie_word_embeddings {
            true => Linear::call(x, table, None),
            false => self.project(layers, "lm_head", x, self.vocab_size)?,
        };
        self.widen(&mut layers.parameters);
        Ok(logits)
    }

    fn read_out(&self, x: Expr) -> Expr {
        mup::read_out(x, self.width_ratio.unwrap_or(1.0))
    }

    /// Under μP. The embeddings scale as the head does, which lets them be tied.
    fn widen(&self, parameters: &mut [ParameterSpec]) {
        let Some(ratio) = self.width_ratio else { return };
        for parameter in parameters {
            let widening = match parameter.name.rsplit('.').nth(1) {
                Some("embed_tokens" | "lm_head" | "gate") => Widening::readout(ratio),
                Some("q_norm" | "k_norm") => Widening::layer(self.head_ratio, 1.0),
                _ => Widening::layer(ratio, ratio),
            };
            parameter.widen(widening, 1.0);
        }
    }

    fn weight(&self, layers: &mut Layers, name: &str, shape: [usize; 2]) -> Result<Expr> {
        let start = Start::Normal { deviation: self.initializer_range, zero_row: None };
        Ok(layers.parameter(format!("{name}.weight"), &shape.map(|side| side as f64), start)?.value)
    }

    /// A linear layer with no bias.
    fn project(&self, layers: &mut Layers, name: &str, x: Expr, outputs: usize) -> Result<Expr> {
        Ok(Linear::call(x, self.weight(layers, name, [outputs, x.shape()[1]])?, None))
    }

    /// Gives its outputs, and each query's largest logit.
    fn attention(
        &self,
        layers: &mut Layers,
        layer: usize,
        x: Expr,
        rotary: &RotaryTables,
    ) -> Result<(Expr, Expr)> {
        let name = |part: &str| format!("model.layers.{layer}.self_attn.{part}");
        let (context, size) = (self.sequence.context, self.head_dim);
        let mut heads = |letter: &str, count: usize| -> Result<Expr> {
            let mut y = self.project(layers, &name(&format!("{letter}_proj")), x, count * size)?;
            if self.qk_norm && letter != "v" {
                let by_head = y.reshape(&[y.len() / size, size]);
                y = layers.rms_norm(&name(&format!("{letter}_norm")), by_head, self.rms_norm_eps)?;
            }
            Ok(y.reshape(&[x.shape()[0] / context, context, count, size]))
        };
        let queries = rotary.rotate(heads("q", self.num_attention_heads)?);
        let keys = rotary.rotate(heads("k", self.num_key_value_heads)?);
        // Under μP the logits are divided by the head's size, and not by its root.
        let scale = (size as f64 * self.head_ratio).sqrt().recip();
        let attention = attend(queries, keys, heads("v", self.num_key_value_heads)?, scale);
        if layers.reading {
            layers.kept.push((Part::Attention(layer), attention.probabilities));
        }
        Ok((self.project(layers, &name("o_proj"), attention.outputs, self.hidden_size)?, attention.largest))
    }

    /// SwiGLU.
    fn mlp(&self, layers: &mut Layers, name: &str, x: Expr) -> Result<Expr> {
        let gate = self.project(layers, &format!("{name}.gate_proj"), x, self.intermediate_size)?;
        let up = self.project(layers, &format!("{name}.up_proj"), x, self.intermediate_size)?;
        self.project(layers, &format!("{name}.down_proj"), silu(gate) * up, self.hidden_size)
    }

    /// Adds to `residual` what each token's experts make of `x`. Each expert is a SwiGLU.
    fn experts(
        &self,
        layers: &mut Layers,
        name: &str,
        mixture: &Mixture,
        x: Expr,
        residual: Expr,
    ) -> Result<Expr> {
        let logits = self.project(layers, &format!("{name}.gate"), self.read_out(x), mixture.experts)?;
        let routed = layers.route(x, logits, mixture, 3);
        let (widen, narrow) =
            ([self.intermediate_size, self.hidden_size], [self.hidden_size, self.intermediate_size]);
        let mut weights: [Vec<_>; 3] = Default::default();
        for expert in 0..mixture.experts {
            for (index, shape) in [widen, narrow, widen].into_iter().enumerate() {
                let weight =
                    self.weight(layers, &format!("{name}.experts.{expert}.w{}", index + 1), shape)?;
                // The grouped product takes a bias, and these layers have none.
                weights[index].push([weight, Expr::zero().expand(&shape[..1])]);
            }
        }
        let [gate, down, up] = &weights;
        let hidden = silu(routed.linear(routed.rows, gate)) * routed.linear(routed.rows, up);
        Ok(routed.combine(residual, routed.linear(hidden, down), routed.gates))
    }

    /// Mixtral's balance loss. Unlike the Switch loss, it pools the loads and probabilities of all layers.
    fn auxiliary_loss(&self, layers: &Layers, weight: f64) -> Expr {
        let pooled = |part: fn(usize) -> Part| {
            let parts = (0..self.num_hidden_layers).map(|layer| layers.part(part(layer)));
            parts.reduce(|sum, part| sum + part).expect("there is a layer")
        };
        let (probabilities, counts) = (pooled(Part::Probabilities), pooled(Part::Counts));
        let tokens = (probabilities.shape()[0] * self.num_hidden_layers) as f64;
        (probabilities * counts).sum() * Expr::constant(weight * counts.len() as f64 / (tokens * tokens))
    }
}
