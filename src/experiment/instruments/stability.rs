//! How sharp a quadratic a rule can descend without its bounces growing (Cohen et al. 2021 and 2022).

use crate::optim::{Plan, Slot};

/// What an adaptive rule divides each weight's step by: `factor · (√((v − a²) / correction) + eps)`.
struct Divisor {
    v: Slot,
    a: Option<Slot>,
    factor: f64,
    correction: f64,
    eps: f64,
}

pub struct Stability {
    /// For the sharpness, after any preconditioning. It leaves out weight decay.
    pub limit: f64,
    divisor: Option<Divisor>,
    /// Under μP, the tensor's rate over the run's.
    rate_factor: f64,
    step: u32,
}

impl Stability {
    /// For the update that `plan` is about to make after `step`. None for a rule whose limit is not known.
    pub fn of(plan: &Plan, step: u32) -> Option<Self> {
        let (rule, options) = (plan.rule(), &plan.options);
        let (number, steps) = (|name| options.get(name).unwrap_or(0.0), f64::from(step));
        // The dialects name their buffers differently, and give them the same symbols.
        let slot = |symbol: &str| rule.states.iter().position(|it| it.symbol == symbol).map(Slot::state);
        let divisor =
            |v| Some(Divisor { v: slot(v)?, a: None, factor: 1.0, correction: 1.0, eps: number("eps") });
        let momentum = number("momentum");
        let (reach, divisor) = match (rule.name.as_str(), options.list("betas")) {
            _ if !rule.is_built_in || options.is_on("maximize") || options.is_on("caution") => return None,
            ("SGD", _) if momentum == 0.0 => (1.0, None),
            ("SGD", _) if options.is_on("nesterov") => ((1.0 + momentum) / (1.0 + 2.0 * momentum), None),
            ("SGD", _) => ((1.0 + momentum) / (1.0 - number("dampening")), None),
            ("RMSprop", _) => {
                let a = slot("a").filter(|_| options.is_on("centered"));
                (1.0 + momentum, Some(Divisor { a, ..divisor("v")? }))
            }
            ("Adagrad", _) => (1.0 + steps * number("lr_decay"), Some(divisor("s")?)),
            ("AdamWeightDecay", &[first, _]) => ((1.0 + first) / (1.0 - first), Some(divisor("v")?)),
            ("Adam" | "AdamW", &[first, second]) => {
                let largest = rule.states.iter().position(|it| it.name == "max_exp_avg_sq").map(Slot::state);
                let plain = divisor("v")?;
                let v = largest.filter(|slot| plan.update.layout.has(*slot)).unwrap_or(plain.v);
                let [factor, correction] = [first, second].map(|beta| 1.0 - libm::pow(beta, steps));
                ((1.0 + first) / (1.0 - first), Some(Divisor { v, factor, correction, ..plain }))
            }
            _ => return None,
        };
        Some(Self { limit: 2.0 * reach / plan.rate(), divisor, rate_factor: plan.rate_factor(), step })
    }

    /// The buffers that `gains` asks for, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.divisor.iter().flat_map(|it| [Some(it.v), it.a]).flatten()
    }

    /// What the latest update multiplied each of `len` weights' steps by, besides the rate. It is NaN for an
    /// adaptive rule that has yet to make one.
    pub fn gains(&self, len: usize, read: &mut dyn FnMut(Slot) -> Vec<f64>) -> Vec<f64> {
        let Some(Divisor { v, a, factor, correction, eps }) = self.divisor else {
            return vec![self.rate_factor; len];
        };
        if self.step == 0 {
            return vec![f64::NAN; len];
        }
        let (squares, means) = (read(v), a.map_or_else(|| vec![0.0; len], read));
        let gain = |(square, mean): (f64, f64)| {
            self.rate_factor / (factor * (((square - mean * mean) / correction).sqrt() + eps))
        };
        squares.into_iter().zip(means).map(gain).collect()
    }
}
