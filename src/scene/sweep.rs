//! What a sweep asks for: `engine.sweep`'s request, and a scene's `sweep` key.

use super::read_step_count;
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;

const TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Linear,
    Log,
    /// Logarithmic in `1 − value`.
    NearOne,
}

pub struct Axis {
    pub option: String,
    pub count: usize,
    pub path: String,
    ends: [f64; 2],
    scale: Scale,
    digits: Option<f64>,
    multiple: Option<f64>,
}

impl Axis {
    fn read(field: &Field) -> Result<Self> {
        field.only(&["option", "from", "to", "count", "scale", "digits", "multiple"])?;
        let option = field.get("option").text()?.to_owned();
        let named = field.get("scale").given().map(|scale| scale.choice(&["linear", "log", "near_one"]));
        let scale = [Scale::Linear, Scale::Log, Scale::NearOne][named.transpose()?.unwrap_or(0)];
        let range = if scale == Scale::NearOne { Range::UNIT.below() } else { Range::closed(-1e30, 1e30) };
        let ends = [field.get("from").number(range)?, field.get("to").number(range)?];
        if scale == Scale::Log && (ends.contains(&0.0) || (ends[0] < 0.0) != (ends[1] < 0.0)) {
            let at_fault = field.get(if ends[0] <= 0.0 { "from" } else { "to" });
            return Err(Code::LogThroughZero
                .at(&at_fault.path)
                .number("from", ends[0])
                .number("to", ends[1]));
        }
        let count = field.get("count");
        let count = limits::SWEEP_SIDE.check(count.integer(Range::at_least(1.0))?, &count.path)?;
        let digits =
            field.get("digits").given().map(|it| it.integer(Range::closed(1.0, 15.0))).transpose()?;
        let multiple = field.get("multiple").given().map(|it| it.number(Range::POSITIVE)).transpose()?;
        Ok(Self { option, count, path: field.path.clone(), ends, scale, digits, multiple })
    }

    /// The value a share of the way along. The ends are exactly as given.
    pub fn at(&self, share: f64) -> f64 {
        let [from, to] = self.ends;
        let geometric = |from: f64, to: f64| match to / from {
            ratio if ratio.is_normal() => from * libm::pow(ratio, share),
            _ => libm::copysign(libm::pow(from.abs(), 1.0 - share) * libm::pow(to.abs(), share), from),
        };
        let value = match self.scale {
            _ if share == 0.0 => return from,
            _ if share == 1.0 => return to,
            Scale::Linear => from + (to - from) * share,
            Scale::Log => geometric(from, to),
            Scale::NearOne => 1.0 - geometric(1.0 - from, 1.0 - to),
        };
        let value = self.multiple.map_or(value, |multiple| (value / multiple).round() * multiple);
        self.digits.map_or(value, |digits| to_digits(value, digits)).max(from.min(to)).min(from.max(to))
    }

    pub fn values(&self) -> Vec<f64> {
        (0..self.count).map(|index| self.at(index as f64 / (self.count - 1).max(1) as f64)).collect()
    }
}

/// Powers of ten are exact only from 1 up, so a small value is divided by one and a large one multiplied.
fn to_digits(value: f64, digits: f64) -> f64 {
    let decimals = digits - 1.0 - libm::log10(value.abs()).floor();
    let unit = libm::pow(10.0, decimals.abs());
    match decimals {
        _ if !unit.is_finite() => value,
        0.0.. => (value * unit).round() / unit,
        _ => (value / unit).round() * unit,
    }
}

pub struct SweepRequest {
    /// x, then y if there is one.
    pub axes: Vec<Axis>,
    pub steps: Option<u32>,
    /// In place of `steps`: the examples that each of a network's cells sees, whatever its batch size.
    pub examples: Option<f64>,
    pub run: usize,
    /// How near the lowest minimum a loss must stay, to have converged.
    pub tolerance: f64,
}

impl SweepRequest {
    /// Whether the run has the axes' options is judged when the sweep starts, so that a scene stays
    /// valid while its runs are being edited.
    pub fn read(field: &Field) -> Result<Self> {
        field.only(&["x", "y", "steps", "examples", "run", "tolerance", "show"])?;
        let axes = [Some(field.get("x")), field.get("y").given()];
        // This one only changes how the sweep is drawn.
        field.get("show").given().map(|show| show.choice(&["loss", "steps", "minimum"])).transpose()?;
        let examples = field.get("examples").given();
        if let Some(examples) = examples.as_ref().filter(|_| field.get("steps").is_given()) {
            return Err(examples.error(Code::GivenTwice).text("other", "steps"));
        }
        Ok(Self {
            examples: examples.map(|it| it.integer(Range::NOT_NEGATIVE)).transpose()?,
            axes: axes.iter().flatten().map(Axis::read).collect::<Result<_>>()?,
            steps: field.get("steps").given().map(|steps| read_step_count(&steps)).transpose()?,
            run: field.get("run").integer_or(0.0, Range::closed(0.0, limits::RUNS.most as f64).below())?
                as usize,
            tolerance: field
                .get("tolerance")
                .given()
                .map_or(Ok(TOLERANCE), |it| it.number(Range::POSITIVE))?,
        })
    }
}
