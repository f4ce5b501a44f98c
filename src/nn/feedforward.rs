//! The models that read a row of numbers or a picture: linear ones, MLPs, CNNs and a mixture of MLPs.

use super::activation::{self, Activation};
use super::layers::{Layers, ParameterSpec};
use super::mixture::{MIXTURE_OPTIONS, Mixture};
use super::mup::{self, MUP, MUP_BASE_WIDTH};
use super::operators::MaxPool;
use super::transformer_config::is_transformer;
use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::optim::Widening;

const WIDTH: Range = Range::at_least(1.0);
/// Of an MLP or an expert. Other models have no hidden layer unless it is given.
const USUAL_HIDDEN: &[f64] = &[64.0];

pub static MODEL_OPTIONS: &[OptionSpec] = &[
    OptionSpec::choice(
        "kind",
        &["mlp", "cnn", "linear", "logistic", "moe", "transformer"],
        "The kind of model.",
    ),
    OptionSpec::integers("channels", "The channels of each 3 × 3 convolution. A 2 × 2 pooling follows each.")
        .default(&[8.0])
        .within(WIDTH),
    OptionSpec::integers("hidden", "The width of each hidden layer, such as 32, 16.")
        .optional(USUAL_HIDDEN)
        .within(WIDTH),
    OptionSpec::choice(
        "activation",
        &activation::NAMES,
        "The function that is applied after each hidden layer.",
    ),
    OptionSpec::flag("layer_norm", "Normalise each hidden layer before its activation."),
    OptionSpec::choice(
        "init",
        &["kaiming", "xavier"],
        "Scales the initial weights by a layer's number of inputs (kaiming), or its inputs and outputs (xavier).",
    ),
    MUP,
    MUP_BASE_WIDTH,
];

/// A model's settings.
pub(super) struct Feedforward {
    path: String,
    /// The shape of one example: its features, or height × width × 1.
    pub example: Vec<usize>,
    channels: Vec<f64>,
    hidden: Vec<f64>,
    pub outputs: usize,
    activation: Activation,
    layer_norm: bool,
    xavier: bool,
    /// Set under μP.
    base_width: Option<f64>,
    pub mixture: Option<Mixture>,
}

impl Feedforward {
    pub fn read(field: &Field, features: usize, image: Option<[usize; 2]>, outputs: usize) -> Result<Self> {
        field.keys()?;
        if is_transformer(field) {
            return Err(field.get("kind").error(Code::NeedsTokens));
        }
        let of_mixture: Vec<_> = MIXTURE_OPTIONS.iter().map(|option| option.name).collect();
        let others = [&of_mixture[..], &["weights"]].concat();
        let options = Options::read(MODEL_OPTIONS, field, Dialect::Torch, &others)?;
        let kind = options.choice("kind");
        let foreign: &[&str] = match kind {
            "cnn" => &[],
            "mlp" => &["channels"],
            "moe" => &["channels", "layer_norm"],
            _ => &["channels", "hidden", "activation", "layer_norm"],
        };
        let of_mixture = of_mixture.iter().filter(|_| kind != "moe");
        let of_mlp = [MUP.name, MUP_BASE_WIDTH.name].iter().filter(|_| kind != "mlp");
        if let Some(given) =
            foreign.iter().chain(of_mixture).chain(of_mlp).find_map(|key| field.get(key).given())
        {
            return Err(given.error(Code::NotForModel).text("kind", kind));
        }
        if kind == "logistic" && outputs == 1 {
            return Err(field.get("kind").error(Code::NeedsClasses));
        }
        if kind == "cnn" && image.is_none() {
            return Err(field.get("kind").error(Code::NeedsImages));
        }
        let is_usual = matches!(kind, "mlp" | "moe") && !field.get("hidden").is_given();
        let hidden = if is_usual { USUAL_HIDDEN } else { options.list("hidden") };
        Ok(Self {
            path: field.path.clone(),
            example: image.map_or(vec![features], |[height, width]| vec![height, width, 1]),
            channels: if kind == "cnn" { options.list("channels").to_vec() } else { Vec::new() },
            hidden: hidden.to_vec(),
            outputs,
            activation: Activation(options.number("activation") as usize),
            layer_norm: options.is_on("layer_norm"),
            xavier: options.choice("init") == "xavier",
            base_width: mup::base_width(&options),
            mixture: (kind == "moe").then(|| Mixture::of_mlps(field, features, hidden)).transpose()?,
        })
    }

    pub fn forward(&self, layers: &mut Layers, mut x: Expr) -> Result<Expr> {
        (layers.path, layers.xavier) = (format!("{}.channels", self.path), self.xavier);
        for (number, channels) in (1..).zip(&self.channels) {
            if x.shape()[1..3].contains(&1) {
                let error = Code::PooledAway.at(&layers.path).count("value", self.channels.len());
                return Err(error.count("allowed", number - 1));
            }
            x = layers.convolution(&format!("conv{number}"), x, *channels)?;
            x = MaxPool::call(self.activation.apply(x), number == self.channels.len());
        }
        layers.path = format!("{}.hidden", self.path);
        if let Some(mixture) = &self.mixture {
            x = layers.mixture(x, mixture, self.activation)?;
            return layers.linear("head", x, self.outputs as f64);
        }
        let mut inputs = 1.0;
        for (number, width) in (1..).zip(&self.hidden) {
            let (first, outputs) =
                (layers.parameters.len(), self.base_width.map_or(1.0, |base| width / base));
            x = layers.linear(&format!("fc{number}"), x, *width)?;
            if self.layer_norm {
                x = layers.layer_norm(&format!("norm{number}"), x)?;
            }
            self.widen(&mut layers.parameters[first..], Widening::layer(outputs, inputs));
            (x, inputs) = (self.activation.apply(x), outputs);
        }
        let (first, readout) = (layers.parameters.len(), Widening::readout(inputs));
        x = layers.linear(
            &format!("fc{}", self.hidden.len() + 1),
            mup::read_out(x, inputs),
            self.outputs as f64,
        )?;
        self.widen(&mut layers.parameters[first..], readout);
        Ok(x)
    }

    /// Under μP, for one layer's weight and then its vectors.
    fn widen(&self, parameters: &mut [ParameterSpec], widening: Widening) {
        let (rows, columns) = (parameters[0].shape[0] as f64, parameters[0].shape[1] as f64);
        let fan =
            |outputs: f64, inputs: f64| columns / inputs + if self.xavier { rows / outputs } else { 0.0 };
        let to_base = (fan(1.0, 1.0) / fan(widening.outputs, widening.inputs)).sqrt();
        if self.base_width.is_some() {
            parameters.iter_mut().for_each(|parameter| parameter.widen(widening, to_base));
        }
    }
}
