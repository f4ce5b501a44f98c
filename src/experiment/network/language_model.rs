//! A transformer as it stood at one step, which writes and reads text. It has its own copy of the weights on the
//! CPU, since each token needs the last one back, and a GPU's round trip costs more than the token.

use super::NetworkRun;
use crate::device::{Backend, Download};
use crate::error::{Code, Result};
use crate::input::{Field, Numbers, Range};
use crate::limits::{self, Reservation};
use crate::nn::{Part, Pass};
use crate::optim::Slot;
use crate::problem::data::Tokens;
use crate::problem::{Network, Purpose, gumbel};
use std::rc::Rc;

/// A text that is being written.
pub struct Generation {
    /// The prompt's, and then those written so far.
    ids: Vec<u32>,
    prompt_length: usize,
    length: usize,
    temperature: f64,
}

/// What the model makes of a prompt's last tokens, as many as its context holds.
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct PromptView {
    tokens: Vec<String>,
    layers: usize,
    heads: usize,
    /// The layer and head that `attention` is of.
    layer: usize,
    head: usize,
    /// Queries × keys.
    attention: Vec<f32>,
    /// For each layer with a router, each token's first choice of expert.
    experts: Vec<Vec<u32>>,
}

pub struct LanguageModel {
    network: Rc<Network>,
    backend: Backend,
    pass: Pass,
    _memory: Reservation,
}

impl NetworkRun {
    /// Asks for the weights, and then any routers' biases, end to end.
    pub fn request_weights(&mut self) -> Download {
        let (optimizer, bias) = (&self.learner.optimizer, &self.learner.training[Part::Bias]);
        let weights = optimizer.parameters.iter().map(|parameter| &parameter[Slot::PARAMETER]);
        let parts: Vec<_> =
            weights.chain([bias]).map(|it| (it, it.len())).filter(|(_, len)| *len > 0).collect();
        Download::of(&parts)
    }

    /// It has no weights until they are loaded.
    pub fn language_model(&self) -> Result<LanguageModel> {
        let network = self.learner.network.clone();
        let model = &network.model;
        model.transformer().ok_or_else(|| Code::NeedsTransformer.at("problem.model.kind"))?;
        // It has the run's precision, and always sums in order, so that a step decides its text.
        let placement = self.placement().on_cpu().changed(|settings| settings.deterministic = true);
        let values =
            model.size() as f64 + model.values_under(model.example_cost.values, placement.settings());
        let memory = Reservation::new(values * placement.dtype().bytes() as f64, "run")?;
        let mut backend = Backend::new(&placement);
        let mut pass = Pass::for_reading(model, &mut backend);
        for (index, parameter) in model.parameters.iter().enumerate() {
            pass[Part::Parameter(index)] = backend.device.alloc(parameter.len());
        }
        Ok(LanguageModel { network, backend, pass, _memory: memory })
    }
}

impl LanguageModel {
    /// Takes what [`NetworkRun::request_weights`] gave.
    pub fn load(&mut self, weights: Numbers) {
        let weights = weights.into_f64();
        let mut rest = &weights[..];
        for part in (0..self.network.model.parameters.len()).map(Part::Parameter).chain([Part::Bias]) {
            let buffer = &mut self.pass[part];
            buffer.write(rest.split_off(..buffer.len()).unwrap_or_default());
        }
    }

    fn tokens(&self) -> &Tokens {
        self.network.data.tokens().expect("a transformer's data is tokens")
    }

    /// An empty prompt stands for the start of a line, or where the data has no lines for its first token.
    fn read_prompt(&self, field: &Field) -> Result<Vec<u32>> {
        let prompt = if field.is_given() { field.text()? } else { "" };
        limits::SAMPLE_LENGTH.check(prompt.chars().count() as f64, &field.path)?;
        let ids = self.tokens().encode(prompt, &field.path)?;
        let line_start = self.tokens().vocabulary.iter().position(|token| token == "\n");
        Ok(if ids.is_empty() {
            vec![line_start.unwrap_or(self.network.data.train.x[0] as usize) as u32]
        } else {
            ids
        })
    }

    /// Runs the model on as many of the last ids as its context holds, and gives those.
    fn run<'a>(&mut self, ids: &'a [u32]) -> &'a [u32] {
        let context = self.network.data.features;
        let seen = &ids[ids.len().saturating_sub(context)..];
        // No position sees a later one, so what fills the rest does not matter.
        let padded: Vec<_> = (0..context).map(|at| seen.get(at).map_or(0.0, |id| f64::from(*id))).collect();
        self.pass[Part::Inputs].write(&padded);
        self.pass.run(0, &mut self.backend);
        seen
    }

    fn values(&self, part: Part) -> Vec<f64> {
        let mut values = vec![0.0; self.pass[part].len()];
        self.pass[part].read(&mut values);
        values
    }

    /// `request` is `{ prompt?, length?, temperature? }`, and may name its run.
    pub fn begin(&self, request: &Field) -> Result<Generation> {
        request.only(&["run", "prompt", "length", "temperature"])?;
        let (ids, length) = (self.read_prompt(&request.get("prompt"))?, request.get("length"));
        let temperature = request.get("temperature").given().map(|it| it.number(Range::NOT_NEGATIVE));
        Ok(Generation {
            prompt_length: ids.len(),
            ids,
            length: limits::SAMPLE_LENGTH
                .check(length.integer_or(200.0, Range::NOT_NEGATIVE)?, &length.path)?,
            temperature: temperature.transpose()?.unwrap_or(1.0),
        })
    }

    /// Writes one more token, or once there are enough gives all that follows the prompt.
    pub fn write(
        &mut self,
        Generation { ids, prompt_length, length, temperature }: &mut Generation,
    ) -> Option<String> {
        let written = ids.len() - *prompt_length;
        if written == *length {
            return Some(self.tokens().decode(&ids[*prompt_length..]));
        }
        let last = self.run(ids).len() - 1;
        let logits = self.values(Part::Outputs);
        let logits = &logits[last * self.network.model.outputs()..][..self.tokens().vocabulary.len()];
        // The draws are the same at every step, so that a sample changes only as far as the model has.
        let noise = |id| gumbel(self.network.seed, Purpose::SampledTokens, written as u32, id);
        let scores = logits.iter().zip(0..).map(|(logit, id)| (logit + *temperature * noise(id), id));
        ids.push(scores.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, id)| id));
        None
    }

    pub fn view(&mut self, prompt: &Field, layer: usize, head: usize) -> Result<PromptView> {
        let (ids, network) = (self.read_prompt(prompt)?, self.network.clone());
        let (seen, context) = (self.run(&ids), network.data.features);
        let model = network.model.transformer().expect("only a transformer has a language model");
        let (layers, heads) = (model.num_hidden_layers, model.num_attention_heads);
        let (layer, head, count) = (layer.min(layers - 1), head.min(heads - 1), seen.len());
        let probabilities = self.values(Part::Attention(layer));
        let queries = probabilities.chunks(context).skip(head * context).take(count);
        let first_choices = |layer| {
            let choices = self.values(Part::Ids(layer));
            choices.iter().step_by(choices.len() / context).take(count).map(|id| *id as u32).collect()
        };
        Ok(PromptView {
            tokens: seen.iter().map(|id| self.tokens().decode(&[*id])).collect(),
            layers,
            heads,
            layer,
            head,
            attention: queries.flat_map(|keys| &keys[..count]).map(|share| *share as f32).collect(),
            experts: (0..network.model.expert_weights.len()).map(first_choices).collect(),
        })
    }
}
