//! Sharpness-aware minimization (Foret et al. 2021; Kwon et al. 2021): the rule is given the gradient at the
//! worst point nearby. The problem takes that second gradient, so only a scene's run can have it.

use crate::error::{Code, Result};
use crate::graph::Expr;
use crate::input::{Dialect, Field, OptionSpec, Options, Range};

pub static SAM_OPTIONS: &[OptionSpec] = &[
    OptionSpec::number("rho", &["ρ"], "How far uphill SAM looks before it takes the gradient.")
        .default(&[0.05])
        .within(Range::NOT_NEGATIVE)
        .log(1e-3, 10.0),
    OptionSpec::flag("adaptive", "Measures rho relative to each weight's size."),
];

#[derive(Clone, Copy)]
pub struct Sam {
    pub rho: f64,
    pub adaptive: bool,
}

impl Sam {
    pub(super) fn read(field: Field) -> Result<Self> {
        if !cfg!(feature = "full") {
            return Err(Code::NeedsFullBuild.at(""));
        }
        let options = Options::read(SAM_OPTIONS, &field, Dialect::Torch, &[])?;
        Ok(Self { rho: options.number("rho"), adaptive: options.is_on("adaptive") })
    }

    /// Records that point, from each tensor's weights and gradient.
    pub fn uphill(self, tensors: &[[Expr; 2]], rho: Expr) -> Vec<Expr> {
        let scaled = |p: Expr, g: Expr| if self.adaptive { p.abs() * g } else { g };
        let squares = tensors.iter().map(|&[p, g]| (scaled(p, g) * scaled(p, g)).sum());
        let norm = squares.reduce(|sum, term| sum + term).unwrap_or(Expr::zero()).sqrt();
        let length = rho.quotient(norm + Expr::constant(1e-12));
        tensors.iter().map(|&[p, g]| p + length * scaled(p, scaled(p, g))).collect()
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use super::*;
    use crate::graph::trace;
    use serde_json::Value as Json;

    /// Of the objective that the fixture states.
    fn gradient(x: &[f64]) -> Vec<f64> {
        let at = |index: usize| x.get(index).copied().unwrap_or(0.0);
        let slope = |i: usize| {
            (1.0 + i as f64 / 4.0) * x[i] + x[i].powi(3) + (at(i.wrapping_sub(1)) + at(i + 1)) / 4.0
        };
        (0..x.len()).map(slope).collect()
    }

    fn joined(tensors: &Json) -> Vec<f64> {
        let values =
            ["mlp.weight", "mlp.bias"].into_iter().flat_map(|name| tensors[name]["data"].as_array().unwrap());
        values.map(|value| value.as_f64().unwrap()).collect()
    }

    #[test]
    fn sgd_with_it_ends_where_the_recorded_class_does() {
        let fixture: Json = serde_json::from_str(include_str!("../../tests/fixtures/modern.json")).unwrap();
        let cases = fixture["cases"].as_array().unwrap().iter();
        let cases: Vec<_> = cases.filter(|case| case["options"]["base_optimizer"] == "SGD").collect();
        assert_eq!(cases.len(), 2);
        for case in cases {
            let option = |name: &str, default| case["options"][name].as_f64().unwrap_or(default);
            let sam = Sam { rho: option("rho", 0.05), adaptive: case["options"]["adaptive"] == true };
            let mut x = joined(&case["params"]);
            let (graph, point) = trace(|| {
                let pairs: Vec<_> = (0..x.len()).map(|at| [at, x.len() + at].map(Expr::scalar)).collect();
                sam.uphill(&pairs, Expr::constant(sam.rho))
            });
            let mut velocity = vec![0.0; x.len()];
            for _ in 0..12 {
                let second = gradient(&graph.program(&point).evaluate(&[x.clone(), gradient(&x)].concat()));
                for at in 0..x.len() {
                    velocity[at] = option("momentum", 0.0) * velocity[at] + second[at];
                    x[at] -= option("lr", 0.0) * velocity[at];
                }
            }
            for (found, expected) in x.iter().zip(joined(&case["expected"]["params"])) {
                assert!((found - expected).abs() < 1e-6, "{}: {found} is not {expected}", case["id"]);
            }
        }
    }
}
