//! A mixture-of-experts layer: its settings, and its forward pass.

use super::Part;
use super::activation::Activation;
use super::layers::{Layers, Start};
use super::mixture_operators::{Route, Routed, Routing};
use super::operators::{Embedding, column_sums, joined};
use crate::error::Result;
use crate::graph::Expr;
use crate::input::{Dialect, Field, OptionSpec, Options, Range};
use crate::lane::Op;
use crate::limits;
use crate::routing::gating::check_choices;
use crate::routing::kernels::{Gating, Penalties};
use crate::routing::{Layout, Mode};

const COUNT: Range = Range::at_least(1.0);
/// Far past any useful setting, and small enough to keep a router's numbers within f32.
const STRENGTH: Range = Range::closed(0.0, 1e6);

pub static MIXTURE_OPTIONS: &[OptionSpec] = &[
    OptionSpec::integer("experts", &[""], "How many MLPs the router chooses among.")
        .default(&[8.0])
        .within(COUNT)
        .linear(1.0, 32.0),
    OptionSpec::integer("top_k", &[""], "How many experts each token goes to.")
        .default(&[1.0])
        .within(COUNT)
        .linear(1.0, 8.0),
    OptionSpec::flag(
        "renorm",
        "Scale a token's gates to sum to 1. With only one gate, the task loss then cannot train the router.",
    ),
    OptionSpec::choice(
        "mode",
        &["auto", "dropless", "active", "drop_pad"],
        "Whether experts can run out of room. Auto is Drop/Pad if a capacity factor is set, and otherwise Dropless.",
    ),
    OptionSpec::number(
        "capacity_factor",
        &[""],
        "An expert's room for tokens, as a multiple of an even share. In Active mode, the share of slots kept.",
    )
    .optional(&[1.0])
    .within(Range::POSITIVE)
    .linear(0.25, 3.0),
    OptionSpec::number(
        "router_noise",
        &[""],
        "The standard deviation of the noise added to the router's logits in training.",
    )
    .default(&[0.0])
    .within(STRENGTH)
    .linear(0.0, 3.0),
    OptionSpec::choice(
        "balance",
        &["none", "switch", "bias"],
        "Spreads tokens evenly over the experts, by the Switch loss or by DeepSeek's bias for each expert.",
    ),
    OptionSpec::number("balance_weight", &[""], "The weight of the Switch loss.")
        .default(&[0.1])
        .within(STRENGTH)
        .log(1e-3, 1.0),
    OptionSpec::number("bias_rate", &[""], "How far each expert's bias moves in a step.")
        .default(&[0.01])
        .within(STRENGTH)
        .log(1e-4, 0.1),
    OptionSpec::number(
        "z_loss_weight",
        &[""],
        "The weight of the z-loss, which keeps the router's logits small.",
    )
    .default(&[0.0])
    .within(STRENGTH)
    .linear(0.0, 0.1),
];

pub struct Mixture {
    /// How many layers have a router. All have the same settings.
    pub layers: usize,
    pub tokens_per_example: usize,
    pub experts: usize,
    pub gating: Gating,
    /// Of an expert's input, its hidden layers and its output.
    pub widths: Vec<usize>,
    pub(super) mode: Mode,
    pub(super) capacity_factor: f64,
    pub noise: f64,
    pub penalties: Penalties,
    /// Set where a bias does the balancing.
    pub bias_rate: Option<f64>,
}

impl Mixture {
    /// One layer, whose experts are MLPs. The model has checked `field` for unknown keys.
    pub(super) fn of_mlps(field: &Field, features: usize, hidden: &[f64]) -> Result<Self> {
        let options = Options::read(MIXTURE_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let experts = limits::TRAINED_EXPERTS.check(options.number("experts"), &field.get("experts").path)?;
        let choices = check_choices(options.number("top_k"), experts, &field.get("top_k").path)?;
        let mut widths = vec![features];
        for width in hidden {
            widths.push(limits::PARAMETERS.check(*width, &field.get("hidden").path)?);
        }
        widths.push(features);
        limits::TENSORS.check((2 * experts * (widths.len() - 1) + 4) as f64, &field.get("hidden").path)?;
        Self::read(field, experts, Gating { choices, renorm: options.is_on("renorm") }, widths)
    }

    /// Reads how tokens are dropped and balanced.
    pub(super) fn read(field: &Field, experts: usize, gating: Gating, widths: Vec<usize>) -> Result<Self> {
        let options = Options::read(MIXTURE_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let factor = options.optional("capacity_factor");
        let mode = match options.choice("mode") {
            "active" => Mode::Active,
            "drop_pad" => Mode::DropPad,
            "auto" if factor.is_some() => Mode::DropPad,
            _ => Mode::Dropless,
        };
        let strength = |method, name| (options.choice("balance") == method).then(|| options.number(name));
        Ok(Self {
            layers: 1,
            tokens_per_example: 1,
            experts,
            gating,
            widths,
            mode,
            capacity_factor: factor.unwrap_or(1.0),
            noise: options.number("router_noise"),
            penalties: Penalties {
                balance: strength("switch", "balance_weight").unwrap_or(0.0),
                z: options.number("z_loss_weight"),
            },
            bias_rate: strength("bias", "bias_rate"),
        })
    }

    /// Only training drops slots.
    pub fn layout(&self, tokens: usize, training: bool) -> Layout {
        let mode = if training { self.mode } else { Mode::Dropless };
        Layout::with_factor(
            mode,
            self.capacity_factor,
            [tokens, self.gating.choices, self.widths[0], self.experts],
        )
    }
}

impl Layers {
    /// Sends each token of `x` to the experts that its logits choose. The experts' parameters are to be
    /// declared next, with `tensors` for each.
    pub fn route(&mut self, x: Expr, mut logits: Expr, mixture: &Mixture, tensors: usize) -> Routed {
        let (layer, &Mixture { experts, gating, penalties, .. }) = (self.expert_weights.len(), mixture);
        self.expert_weights.push((self.parameters.len()..).step_by(tensors).take(experts).collect());
        let own_row = |part: Part, width| Embedding::rows(part.input(&[mixture.layers, width]), layer, 1, 1);
        if self.training && mixture.noise > 0.0 {
            logits = logits + own_row(Part::Noise, logits.len()).reshape(&logits.shape());
        }
        // The router's own losses are no part of the loss whose curvature is estimated.
        let penalties = if self.training { penalties } else { Penalties { balance: 0.0, z: 0.0 } };
        let (routing, is_biased) =
            (Routing::new(mixture.layout(x.shape()[0], self.training)), mixture.bias_rate.is_some());
        let route = Route { routing, gating, penalties, is_biased, dispatcher: None.into() };
        let routed = route.call(x, logits, own_row(Part::Bias, experts));
        self.kept.extend([
            (Part::Probabilities(layer), routed.probabilities),
            (Part::Ids(layer), routed.ids),
            (Part::Gates(layer), routed.gates),
            (Part::Summaries(layer), routed.summaries),
            (Part::RowOfSlot(layer), routed.row_of_slot),
            (Part::Counts(layer), routed.counts),
        ]);
        routed
    }

    /// Adds to each token of `x` what its experts make of it. Each expert is an MLP.
    pub fn mixture(&mut self, x: Expr, mixture: &Mixture, activation: Activation) -> Result<Expr> {
        let (shape, router) = (x.shape(), self.parameters.len());
        let logits = self.linear("router", x, mixture.experts as f64)?;
        // As PyTorch starts any linear layer. A larger router would begin with its mind made up.
        self.parameters[router].start = Start::Within((mixture.widths[0] as f64).sqrt().recip());

        // Parameters are declared expert by expert, and used layer by layer.
        let mut by_layer = vec![Vec::new(); mixture.widths.len() - 1];
        let routed = self.route(x, logits, mixture, 2 * by_layer.len());
        for expert in 0..mixture.experts {
            for (layer, pair) in mixture.widths.windows(2).enumerate() {
                let name = format!("experts.{expert}.fc{}", layer + 1);
                let example = if layer == 0 { &shape[1..] } else { &pair[..1] };
                by_layer[layer].push(self.weight_and_bias(
                    &name,
                    &[pair[1] as f64, pair[0] as f64],
                    example,
                )?);
            }
        }
        let mut rows = routed.linear(routed.rows, &by_layer[0]);
        for parameters in &by_layer[1..] {
            rows = routed.linear(activation.apply(rows), parameters);
        }
        Ok(routed.combine(x, rows, routed.gates))
    }

    /// After a training pass's last router: keeps what is logged of all of them, and the bias for the next step.
    pub fn keep_loads(&mut self, mixture: Option<&Mixture>) {
        let Some(mixture) = mixture.filter(|_| self.training) else { return };
        let counts = (0..mixture.layers).map(|layer| self.part(Part::Counts(layer)));
        let loads = counts.clone().enumerate().flat_map(|(layer, counts)| {
            let [probabilities, summaries] =
                [Part::Probabilities, Part::Summaries].map(|it| self.part(it(layer)));
            [counts, column_sums(probabilities), column_sums(summaries)]
        });
        let mut kept = vec![(Part::Loads, joined(&loads.collect::<Vec<_>>()))];
        if let Some(rate) = mixture.bias_rate {
            // The bias moves up where the load is below the mean, and down where above.
            // Loads are compared as whole numbers, so that an even one is exactly so.
            let bias = Part::Bias.input(&[mixture.layers, mixture.experts]);
            let counts = joined(&counts.collect::<Vec<_>>()).reshape(&bias.shape());
            let [slots, experts] =
                [self.part(Part::Ids(0)).len(), mixture.experts].map(|count| Expr::constant(count as f64));
            kept.push((
                Part::NextBias,
                bias + Expr::constant(rate) * (slots - counts * experts).unary(Op::Sign),
            ));
        }
        self.kept.extend(kept);
    }
}
