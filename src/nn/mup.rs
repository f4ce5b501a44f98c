//! The switch for μP, and its first weights. `optim/mup.rs` has its rates, and each model its own multipliers.

use super::{Model, ParameterSpec, Start};
use crate::graph::Expr;
use crate::input::{OptionSpec, Options, Range};
use crate::optim::Widening;

pub const MUP: OptionSpec = OptionSpec::flag(
    "mup",
    "μP: scale weights and rates by width, so that the best rate is the same at any width.",
);
pub const MUP_BASE_WIDTH: OptionSpec =
    OptionSpec::integer("mup_base_width", &[""], "The width at which μP changes nothing.")
        .default(&[64.0])
        .within(Range::closed(1.0, 1e6))
        .log(8.0, 256.0);

/// None unless μP is on.
pub fn base_width(options: &Options) -> Option<f64> {
    options.is_on(MUP.name).then(|| options.number(MUP_BASE_WIDTH.name))
}

/// The inputs of a layer that reads from a width, which is `ratio` times the base's, into a fixed number of outputs.
pub fn read_out(x: Expr, ratio: f64) -> Expr {
    if ratio == 1.0 { x } else { x * Expr::constant(Widening::readout(ratio).multiplier) }
}

impl ParameterSpec {
    /// Makes it part of a layer that has widened. `to_base` takes its usual spread to that at the base width.
    pub(super) fn widen(&mut self, layer: Widening, to_base: f64) {
        let widening = if self.shape.len() == 1 { Widening::layer(layer.outputs, 1.0) } else { layer };
        if let Start::Within(spread) | Start::Normal { deviation: spread, .. } = &mut self.start {
            *spread *= to_base * widening.deviation();
        }
        self.widening = Some(widening);
    }
}

impl Model {
    /// Whether μP changes anything.
    pub fn is_widened(&self) -> bool {
        self.parameters.iter().filter_map(|it| it.widening).any(|it| it != Widening::layer(1.0, 1.0))
    }
}
