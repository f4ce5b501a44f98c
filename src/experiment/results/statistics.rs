//! Summing up a figure over seeds, and testing whether the seeds tell two runs apart.

use std::f64::consts::FRAC_2_PI;

/// The largest p-value that separates two runs.
const SIGNIFICANCE: f64 = 0.05;

/// NaN if there are no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count if count % 2 == 1 => values[count / 2],
        count => values[count / 2 - 1] / 2.0 + values[count / 2] / 2.0,
    }
}

/// A figure over a run's seeds.
#[derive(Clone, Copy, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Spread {
    pub median: f64,
    low: f64,
    high: f64,
}

impl Spread {
    pub fn of(values: &[f64]) -> Self {
        let [low, high] = [f64::min, f64::max].map(|end| values.iter().copied().fold(f64::NAN, end));
        Self { median: median(values.to_vec()), low, high }
    }
}

/// The chance that Student's t is further from zero than `t`: Abramowitz and Stegun, 26.7.3 and 26.7.4.
fn student_tails(t: f64, freedom: usize) -> f64 {
    let angle = libm::atan(t.abs() / (freedom as f64).sqrt());
    let (sin, cos, is_odd) = (libm::sin(angle), libm::cos(angle), freedom % 2 == 1);
    let (mut sum, mut term) = (0.0, if is_odd { cos } else { 1.0 });
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    let inside = if is_odd { FRAC_2_PI * (angle + sin * sum) } else { sin * sum };
    (1.0 - inside).max(0.0)
}

/// Two-sided, that the differences have a mean of zero.
fn t_test(differences: &[f64]) -> f64 {
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    let variance = differences.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / (count - 1.0);
    if mean == 0.0 { 1.0 } else { student_tails(mean / (variance / count).sqrt(), differences.len() - 1) }
}

/// Two-sided and exact, that either run is as likely to win a seed.
fn sign_test(wins: usize, defeats: usize) -> f64 {
    let (count, mut tail) = (wins + defeats, 0.0);
    let mut chance = libm::pow(0.5, count as f64);
    for fewer in 0..=wins.min(defeats) {
        tail += chance;
        chance *= (count - fewer) as f64 / (fewer + 1) as f64;
    }
    (2.0 * tail).min(1.0)
}

/// The p-value of the difference between two runs' losses, seed by seed, and whether it separates them. A seed that
/// has diverged has an infinite loss. One seed gives no p-value.
pub fn compare(ours: &[f64], theirs: &[f64]) -> (Option<f64>, bool) {
    if ours.len() < 2 {
        return (None, false);
    }
    let pairs = ours.iter().zip(theirs);
    let [our_failures, their_failures] =
        [ours, theirs].map(|all| all.iter().filter(|it| !it.is_finite()).count());
    let p = if our_failures + their_failures > 0 {
        sign_test(pairs.clone().filter(|(a, b)| a < b).count(), pairs.filter(|(a, b)| a > b).count())
    } else {
        // Losses differ by factors, often of many powers of ten, so their logarithms are nearer to normal.
        let is_positive = ours.iter().chain(theirs).all(|loss| *loss > 0.0);
        t_test(&Vec::from_iter(
            pairs.map(|(a, b)| if is_positive { libm::log(*a) - libm::log(*b) } else { a - b }),
        ))
    };
    let only_one_works = our_failures.abs_diff(their_failures) == ours.len();
    (Some(p), p < SIGNIFICANCE || only_one_works)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tails_match_a_printed_table_of_critical_values() {
        let table =
            [(1, 12.706, 0.05), (2, 4.303, 0.05), (3, 5.841, 0.01), (4, 2.776, 0.05), (9, 1.833, 0.1)];
        for (freedom, t, p) in table.into_iter().chain([(30, 2.750, 0.01)]) {
            assert!((student_tails(t, freedom) - p).abs() < 1e-4, "{freedom}");
        }
        assert_eq!([sign_test(5, 0), sign_test(1, 9), sign_test(0, 0)], [2.0 / 32.0, 22.0 / 1024.0, 1.0]);
    }
}
