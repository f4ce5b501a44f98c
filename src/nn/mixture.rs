//! A mixture-of-experts layer: its settings, and its forward pass.

use super::Part;
use super::activation::Activation;
use super::layers::{Layers, Start};
use super::mixture_operators::{Route, Routing};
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
        "Scale a token's gates to sum to 1. With one choice, the task then cannot train the router.",
    ),
    OptionSpec::choice(
        "mode",
        &["auto", "dropless", "active", "drop_pad"],
        "Auto is Drop/Pad if there is a capacity factor, and else Dropless.",
    ),
    OptionSpec::number(
        "capacity_factor",
        &[""],
        "Rows for each expert, over an even share. In Active mode, the share of slots kept.",
    )
    .optional(&[1.0])
    .within(Range::POSITIVE)
    .linear(0.25, 3.0),
    OptionSpec::number(
        "router_noise",
        &[""],
        "The deviation of the noise added to the router's logits in training.",
    )
    .default(&[0.0])
    .within(STRENGTH)
    .linear(0.0, 3.0),
    OptionSpec::choice(
        "balance",
        &["none", "switch", "bias"],
        "Even out the load by the Switch loss, or by a bias on the choice as DeepSeek does.",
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
    pub experts: usize,
    pub gating: Gating,
    /// Of an expert's input, its hidden layers and its output.
    pub widths: Vec<usize>,
    mode: Mode,
    capacity_factor: f64,
    pub noise: f64,
    pub penalties: Penalties,
    /// Set where a bias does the balancing.
    pub bias_rate: Option<f64>,
}

impl Mixture {
    /// The model has checked `field` for unknown keys.
    pub(super) fn read(field: &Field, features: usize, hidden: &[f64]) -> Result<Self> {
        let options = Options::read(MIXTURE_OPTIONS, field, Dialect::Torch, &field.keys()?)?;
        let experts = limits::TRAINED_EXPERTS.check(options.number("experts"), &field.get("experts").path)?;
        let choices = check_choices(options.number("top_k"), experts, &field.get("top_k").path)?;
        let factor = options.optional("capacity_factor");
        let mode = match options.choice("mode") {
            "active" => Mode::Active,
            "drop_pad" => Mode::DropPad,
            "auto" if factor.is_some() => Mode::DropPad,
            _ => Mode::Dropless,
        };
        let mut widths = vec![features];
        for width in hidden {
            widths.push(limits::PARAMETERS.check(*width, &field.get("hidden").path)?);
        }
        widths.push(features);
        limits::TENSORS.check((2 * experts * (widths.len() - 1) + 4) as f64, &field.get("hidden").path)?;
        let strength = |method, name| (options.choice("balance") == method).then(|| options.number(name));
        Ok(Self {
            experts,
            gating: Gating { choices, renorm: options.is_on("renorm") },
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

    /// The index of an expert's first weight. The router's weight and bias come before all of them.
    pub fn first_weight(&self, expert: usize) -> usize {
        2 + 2 * expert * (self.widths.len() - 1)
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
    /// Adds to each token of `x` what its experts make of it.
    pub fn mixture(&mut self, x: Expr, mixture: &Mixture, activation: Activation) -> Result<Expr> {
        let (shape, &Mixture { experts, gating, penalties, .. }) = (x.shape(), mixture);
        // The router's own losses are no part of the loss whose curvature is estimated.
        let penalties = if self.training { penalties } else { Penalties { balance: 0.0, z: 0.0 } };
        let router = self.parameters.len();
        let mut logits = self.linear("router", x, experts as f64)?;
        // As PyTorch starts any linear layer. A larger router would begin with its mind made up.
        self.parameters[router].start = Start::Within((mixture.widths[0] as f64).sqrt().recip());
        if self.training && mixture.noise > 0.0 {
            logits = logits + Part::Noise.input(&logits.shape());
        }
        let (routing, is_biased) =
            (Routing::new(mixture.layout(shape[0], self.training)), mixture.bias_rate.is_some());
        let route = Route { routing: routing.clone(), gating, penalties, is_biased, dispatcher: None.into() };
        let routed = route.call(x, logits, Part::Bias.input(&[experts]));
        self.kept.extend([
            (Part::Probabilities, routed.probabilities),
            (Part::Ids, routed.ids),
            (Part::Gates, routed.gates),
            (Part::Summaries, routed.summaries),
            (Part::RowOfSlot, routed.row_of_slot),
            (Part::Counts, routed.counts),
        ]);

        // Parameters are declared expert by expert, and used layer by layer.
        let mut by_layer = vec![Vec::new(); mixture.widths.len() - 1];
        for expert in 0..experts {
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
        let mut rows = routing.linear(routed.rows, &routed, &by_layer[0]);
        for parameters in &by_layer[1..] {
            rows = routing.linear(activation.apply(rows), &routed, parameters);
        }
        Ok(routing.combine(x, rows, &routed, routed.gates))
    }
}

/// Moves each expert's bias by `rate`: up if its load is below the mean, and down if above.
/// Loads are compared as whole numbers, so that an even one is exactly so.
pub(super) fn rebalanced(bias: Expr, counts: Expr, rate: f64, layout: Layout) -> Expr {
    let [slots, experts] = [layout.slots(), layout.experts].map(|count| Expr::constant(count as f64));
    bias + Expr::constant(rate) * (slots - counts * experts).unary(Op::Sign)
}
