//! A model's description, worked out into layers and parameters. Nothing large is allocated here.

use super::activation;
use super::mixture::{MIXTURE_OPTIONS, Mixture};
use crate::device::Kernel;
use crate::device::convolution::Shape;
use crate::device::layers::{Image, Pooling};
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::limits;

const WIDTH: Range = Range::at_least(1.0);
/// Of an MLP or an expert. Other models have no hidden layer unless it is given.
const USUAL_HIDDEN: &[f64] = &[64.0];

pub static MODEL_OPTIONS: &[OptionSpec] = &[
    OptionSpec::choice("kind", &["mlp", "cnn", "linear", "logistic", "moe"], "The family of the model."),
    OptionSpec::integers("channels", "Of each 3 × 3 convolution, which a 2 × 2 pooling follows.")
        .default(&[8.0])
        .within(WIDTH),
    OptionSpec::integers("hidden", "The width of each hidden layer, such as 32, 16.")
        .optional(USUAL_HIDDEN)
        .within(WIDTH),
    OptionSpec::choice("activation", &activation::NAMES, "What follows each hidden layer."),
    OptionSpec::flag("layer_norm", "Normalise each hidden layer before its activation."),
    OptionSpec::choice(
        "init",
        &["kaiming", "xavier"],
        "Scale the first weights by a layer's inputs, or by its outputs too.",
    ),
];

#[derive(Clone, Copy)]
pub enum Start {
    /// Uniform, out to this far either side of zero.
    Within(f64),
    Value(f64),
}

pub struct ParameterSpec {
    pub name: String,
    pub shape: Vec<usize>,
    pub start: Start,
    /// Height and width, where each row is a picture.
    pub tile: Option<[usize; 2]>,
}

impl ParameterSpec {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// A layer with parameters holds the index of its weight. Its bias comes next.
#[derive(Clone, Copy)]
pub enum Operation {
    Input,
    Linear {
        weight: usize,
        inputs: usize,
        outputs: usize,
    },
    Norm {
        weight: usize,
    },
    Convolution {
        weight: usize,
        shape: Shape,
    },
    Pool(Pooling),
    /// The model's `mixture`, added to its own input.
    Mixture,
}

pub struct Layer {
    pub operation: Operation,
    /// The values that it gives for one example.
    pub width: usize,
    pub activation: Option<&'static Kernel>,
}

pub struct Model {
    pub layers: Vec<Layer>,
    pub parameters: Vec<ParameterSpec>,
    pub mixture: Option<Mixture>,
    xavier: bool,
}

impl Model {
    /// `image` is the height and width of an example that is a picture.
    pub fn read(field: &Field, features: usize, image: Option<[usize; 2]>, outputs: usize) -> Result<Self> {
        field.keys()?;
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
        if let Some(given) = foreign.iter().chain(of_mixture).find_map(|key| field.get(key).given()) {
            return Err(given.error(Code::NotForModel).text("kind", kind));
        }
        if kind == "logistic" && outputs == 1 {
            return Err(field.get("kind").error(Code::NeedsClasses));
        }
        let input = Layer { operation: Operation::Input, width: features, activation: None };
        let mut model = Self {
            layers: vec![input],
            parameters: Vec::new(),
            mixture: None,
            xavier: options.choice("init") == "xavier",
        };
        let activation = &activation::FORWARD[options.number("activation") as usize];
        if kind == "cnn" {
            let [height, width] = image.ok_or_else(|| field.get("kind").error(Code::NeedsImages))?;
            model.add_convolutions(
                Image { height, width, channels: 1 },
                options.list("channels"),
                activation,
                &field.get("channels"),
            )?;
        }
        let hidden = field.get("hidden");
        let widths = if matches!(kind, "mlp" | "moe") && !hidden.is_given() {
            USUAL_HIDDEN
        } else {
            options.list("hidden")
        };
        if kind == "moe" {
            model.add_mixture(Mixture::read(field, features, widths, activation)?, image, &hidden.path)?;
            model.add_linear("head", &[outputs as f64, features as f64], image, &hidden.path)?;
            return Ok(model);
        }
        for (index, width) in (1..).zip(widths.iter().chain([&(outputs as f64)])) {
            let tile = image.filter(|_| model.layers.len() == 1);
            model.add_linear(&format!("fc{index}"), &[*width, model.outputs() as f64], tile, &hidden.path)?;
            if index <= widths.len() {
                if options.is_on("layer_norm") {
                    model.add_norm(&format!("norm{index}"));
                }
                model.activate(activation);
            }
        }
        Ok(model)
    }

    /// The width of the last layer.
    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.width)
    }

    pub fn size(&self) -> usize {
        self.parameters.iter().map(ParameterSpec::len).sum()
    }

    /// Multiplications in one example's forward pass.
    pub fn work(&self) -> f64 {
        let of = |layer: &Layer| match layer.operation {
            Operation::Linear { inputs, .. } => layer.width as f64 * inputs as f64,
            Operation::Convolution { shape, .. } => layer.width as f64 * shape.depth() as f64,
            _ => layer.width as f64,
        };
        self.layers.iter().map(of).sum::<f64>() + self.mixture.as_ref().map_or(0.0, Mixture::work)
    }

    /// The most values that any one buffer holds for a batch.
    pub fn largest_buffer(&self, rows: usize) -> f64 {
        let sizes = self.layers.iter().map(|layer| rows as f64 * layer.width as f64);
        sizes.fold(self.mixture.as_ref().map_or(0.0, |mixture| mixture.largest_buffer(rows)), f64::max)
    }

    fn push(&mut self, operation: Operation, width: f64, path: &str) -> Result<()> {
        self.layers.push(Layer {
            operation,
            width: limits::TENSOR_VALUES.check(width, path)?,
            activation: None,
        });
        Ok(())
    }

    fn activate(&mut self, kernel: &'static Kernel) {
        self.layers.last_mut().into_iter().for_each(|layer| layer.activation = Some(kernel));
    }

    /// Adds a weight and its bias, and gives the weight's index.
    fn add_pair(&mut self, name: &str, shape: Vec<usize>, start: Start, tile: Option<[usize; 2]>) -> usize {
        let bias = ParameterSpec {
            name: format!("{name}.bias"),
            shape: vec![shape[0]],
            start: Start::Value(0.0),
            tile: None,
        };
        self.parameters.extend([ParameterSpec { name: format!("{name}.weight"), shape, start, tile }, bias]);
        self.parameters.len() - 2
    }

    /// Adds the parameters of a linear map, and gives its weight's index.
    fn add_matrix(
        &mut self,
        name: &str,
        shape: &[f64],
        tile: Option<[usize; 2]>,
        path: &str,
    ) -> Result<usize> {
        let (fan_in, taps) = (shape[1..].iter().product::<f64>(), shape[2..].iter().product::<f64>());
        limits::PARAMETERS.check(self.size() as f64 + shape[0] * (fan_in + 1.0), path)?;
        let reach = (6.0 / if self.xavier { fan_in + shape[0] * taps } else { fan_in }).sqrt();
        Ok(self.add_pair(name, shape.iter().map(|side| *side as usize).collect(), Start::Within(reach), tile))
    }

    fn add_linear(&mut self, name: &str, shape: &[f64], tile: Option<[usize; 2]>, path: &str) -> Result<()> {
        let weight = self.add_matrix(name, shape, tile, path)?;
        self.push(
            Operation::Linear { weight, inputs: shape[1] as usize, outputs: shape[0] as usize },
            shape[0],
            path,
        )
    }

    /// Its parameters come first, in the order that [`Mixture::weight`] counts on.
    fn add_mixture(&mut self, mixture: Mixture, image: Option<[usize; 2]>, path: &str) -> Result<()> {
        let features = self.outputs() as f64;
        limits::TENSORS.check((2 * mixture.experts * (mixture.widths.len() - 1) + 4) as f64, path)?;
        let router = self.add_matrix("router", &[mixture.experts as f64, features], image, path)?;
        // As PyTorch starts any linear layer. A larger router would begin with its mind made up.
        self.parameters[router].start = Start::Within(features.sqrt().recip());
        for expert in 0..mixture.experts {
            for (index, pair) in (1..).zip(mixture.widths.windows(2)) {
                let (name, tile) = (format!("experts.{expert}.fc{index}"), image.filter(|_| index == 1));
                self.add_matrix(&name, &[pair[1] as f64, pair[0] as f64], tile, path)?;
            }
        }
        self.mixture = Some(mixture);
        self.push(Operation::Mixture, features, path)
    }

    fn add_norm(&mut self, name: &str) {
        let width = self.outputs();
        let weight = self.add_pair(name, vec![width], Start::Value(1.0), None);
        self.layers.push(Layer { operation: Operation::Norm { weight }, width, activation: None });
    }

    fn add_convolutions(
        &mut self,
        mut image: Image,
        channels: &[f64],
        activation: &'static Kernel,
        field: &Field,
    ) -> Result<()> {
        for (index, count) in (1..).zip(channels) {
            if image.pooled().len() == 0 {
                return Err(Code::PooledAway
                    .at(&field.path)
                    .count("value", channels.len())
                    .count("allowed", index - 1));
            }
            let tile = (image.channels == 1).then_some([3, 3]);
            let weight = self.add_matrix(
                &format!("conv{index}"),
                &[*count, image.channels as f64, 3.0, 3.0],
                tile,
                &field.path,
            )?;
            let shape = Shape::new(image, *count as usize);
            self.push(Operation::Convolution { weight, shape }, shape.pixels() as f64 * count, &field.path)?;
            self.activate(activation);
            let input = Image { channels: *count as usize, ..image };
            image = input.pooled();
            self.push(
                Operation::Pool(Pooling { input, flatten: index == channels.len() }),
                image.len() as f64,
                &field.path,
            )?;
        }
        Ok(())
    }
}
