//! One coordinate type for every axis, linear or logarithmic, so that plotters is compiled once.

use crate::error::{show_exponent, show_number};
use crate::input::parse_decimal;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Axis {
    pub from: f64,
    pub to: f64,
    pub log: bool,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Tick {
    pub at: f64,
    pub text: String,
}

/// The least of 1, 2 or 5 times a power of ten that is at least `gap`.
fn round_gap(gap: f64) -> f64 {
    let unit = libm::pow(10.0, libm::log10(gap).floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * unit).find(|round| *round >= gap).unwrap_or(10.0 * unit)
}

fn multiples(from: f64, to: f64, gap: f64) -> impl Iterator<Item = f64> {
    let first = (from / gap - 1e-9).ceil();
    (0..64)
        .map(move |count| (first + f64::from(count)) * gap)
        .take_while(move |value| *value <= to + gap * 1e-9)
}

/// To at most `digits` significant digits, with a true minus sign.
pub fn label(value: f64, digits: i32) -> String {
    let power = libm::log10(value.abs()).floor().max(-300.0) as i32 - digits + 1;
    // Through decimal text, so that the result prints without a tail.
    let whole = (value / libm::pow(10.0, power.into())).round() as i64;
    let rounded = parse_decimal(&format!("{whole}e{power}")).unwrap_or(value);
    let far = rounded != 0.0 && !(1e-3..1e5).contains(&rounded.abs());
    (if far { show_exponent(rounded) } else { show_number(rounded) }).replace('-', "−")
}

impl Axis {
    pub fn linear(from: f64, to: f64) -> Self {
        Self { from, to, log: false }
    }

    /// Holds `low` and `high`, and ends on round numbers, so that it seldom moves as a run goes on.
    pub fn around(low: f64, high: f64, log: bool) -> Self {
        if log && high < 10.0 * low {
            // Less than a power of ten is ruled like a linear axis.
            let slack = (0.1 * high - (high - low)).max(0.0);
            let ruled = Self::around(low - slack, high + slack, false);
            return Self {
                from: if ruled.from > 0.0 { ruled.from } else { round_gap(low / 2.5) },
                log,
                ..ruled
            };
        } else if log {
            let from = libm::log10(low).floor();
            return Self {
                from: libm::pow(10.0, from),
                to: libm::pow(10.0, libm::log10(high).ceil().max(from + 1.0)),
                log,
            };
        }
        let spread = (high - low).max(1e-3 * high.abs()).max(1e-36);
        let gap = if low == 0.0 && high == 0.0 { 1.0 } else { round_gap(spread / 4.0) };
        let from = (low / gap).floor() * gap;
        Self::linear(from, ((high / gap).ceil() * gap).max(from + gap))
    }

    /// From `-reach` to `reach`, or a little more.
    pub fn centred(reach: f64) -> Self {
        let end = Self::around(0.0, reach, false).to;
        Self::linear(-end, end)
    }

    fn tick_values(&self, most: usize) -> Vec<f64> {
        let narrow = !self.log || self.to < 50.0 * self.from;
        if most <= 3 && self.from == -self.to {
            return vec![self.from, 0.0, self.to];
        } else if most <= 3 && narrow {
            return vec![self.from, self.to];
        } else if narrow {
            return multiples(self.from, self.to, round_gap((self.to - self.from) / most as f64)).collect();
        }
        let [from, to] = [self.from, self.to].map(libm::log10);
        multiples(from, to, ((to - from) / most as f64).ceil()).map(|power| libm::pow(10.0, power)).collect()
    }

    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        self.tick_values(most).into_iter().map(|at| Tick { at, text: label(at, 8) }).collect()
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// Values off the axis go to its nearer end.
    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let values = [value.max(self.from).min(self.to), self.from, self.to];
        let [at, from, to] = if self.log { values.map(libm::log) } else { values };
        first + (f64::from(last - first) * (at - from) / (to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.tick_values(hint.max_num_points())
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.from..self.to
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(axis: Axis, most: usize) -> String {
        axis.ticks(most).into_iter().map(|tick| tick.text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(texts(Axis::around(-0.13, 0.27, false), 6), "−0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(texts(Axis::around(3e-7, 40.0, true), 3), "1e−6 0.001 1");
        assert_eq!(texts(Axis::around(1.02, 1.9, true), 4), "1 1.5 2");
        assert_eq!(texts(Axis::centred(55.0), 2), "−60 0 60");
        assert_eq!(texts(Axis::around(0.0, 0.0, false), 1), "0 1");
    }
}
