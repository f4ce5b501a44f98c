//! A network's data and given weights, as constants at the end of a script.

use super::python::{Source, floats};
use super::{Target, transformer};
use crate::error::{Result, show_number};
use crate::lane::Dtype;
use crate::limits;
use crate::problem::Network;

/// Up to this many different values, as in pictures, a table is shorter as indices into a list of them.
const MOST_LEVELS: usize = 100;

/// None if there are too many.
fn levels_of(values: impl Iterator<Item = f64>) -> Option<Vec<f64>> {
    let mut levels: Vec<f64> = Vec::new();
    for value in values {
        if let Err(place) = levels.binary_search_by(|level| level.total_cmp(&value)) {
            levels.insert(place, value);
        }
        if levels.len() > MOST_LEVELS {
            return None;
        }
    }
    Some(levels)
}

/// Nine digits name any f32.
fn digits(value: f32) -> String {
    let exact = f64::from(value);
    let scale = libm::pow(10.0, 8.0 - libm::log10(exact.abs()).floor());
    let rounded = (exact * scale).round() / scale;
    show_number(if rounded as f32 == value { rounded } else { exact })
}

pub fn constants(target: &Target, network: &Network) -> Result<Source> {
    let (data, mut source) = (&network.data, Source::default());
    let parameters = network.model.parameters.iter().enumerate();
    let given: Vec<_> = parameters.filter(|(index, _)| network.is_given(*index)).collect();
    let count = data.train.x.len() + data.test.x.len() + given.iter().map(|(_, it)| it.len()).sum::<usize>();
    limits::SCRIPT_VALUES.check(count as f64, "problem")?;

    if !given.is_empty() {
        source.begin("\nGIVEN = {");
        for (index, parameter) in given {
            source.add(&format!(
                "\"{}\": {},",
                parameter.name,
                floats(&network.first_values(index).to_f64()?)
            ));
        }
        source.end();
        source.add("}");
    }
    if let Some(tokens) = data.tokens() {
        transformer::tokens(network, tokens, &mut source);
        return Ok(source);
    }
    // Data is written in f32, which is shorter, unless some run would notice.
    let is_wide = target.scene.settings_in_use().any(|settings| settings.dtype == Dtype::F64)
        && data.values().any(|value| f64::from(value as f32) != value);
    let stored = |value: &f64| if is_wide { *value } else { f64::from(*value as f32) };
    let written = |value: &f64| if is_wide { show_number(*value) } else { digits(*value as f32) };
    let levels =
        levels_of(data.train.x.iter().chain(&data.test.x).map(stored)).filter(|_| count > 20 * MOST_LEVELS);
    source.add("\n# The data as Optiscope split and scaled it: a row's inputs, then its target.");
    source.begin("def read_rows(text: str) -> np.ndarray:");
    let bits = if is_wide { 64 } else { 32 };
    source.add(&format!("rows = np.loadtxt(text.split(), delimiter=\",\", ndmin=2, dtype=np.float{bits})"));
    if let Some(levels) = &levels {
        let levels = floats(levels);
        source.add(&format!("levels = np.array({levels})\nrows[:, :-1] = levels[rows[:, :-1].astype(int)]"));
    }
    source.add("return rows");
    source.end();
    let input = |value: &f64| match &levels {
        Some(levels) => levels.partition_point(|level| *level < stored(value)).to_string(),
        None => written(value),
    };
    for (name, split) in [("\nTRAIN", &data.train), ("TEST", &data.test)] {
        source.add(&format!("\n{name} = read_rows(\"\"\""));
        for (inputs, wanted) in split.x.chunks(data.features).zip(&split.y) {
            source.add(&inputs.iter().map(input).chain([written(wanted)]).collect::<Vec<_>>().join(","));
        }
        source.add("\"\"\")");
    }
    Ok(source)
}
