//! Ids or logits with axes before their tokens, such as steps and layers. A scene's `index` picks among them.

use crate::error::Result;
use crate::input::{Field, Range, TensorInput};

pub(super) const KEY: &str = "index";

/// A table with a row for each token. `index` has an entry for each leading axis, and a null pools that axis.
pub(super) fn picked<'a>(field: &Field<'a>, index: &Field) -> Result<TensorInput<'a>> {
    let tensor = TensorInput::read(field)?;
    let leading = &tensor.shape[..tensor.shape.len().saturating_sub(2)];
    let entries = index.is_given().then(|| index.tuple(leading.len())).transpose()?;
    if leading.is_empty() || tensor.len() == 0 {
        return Ok(tensor);
    }
    let mut tables = vec![0];
    for (axis, &side) in leading.iter().enumerate() {
        let chosen = match entries.as_ref().map(|entries| &entries[axis]) {
            None => 0..1,
            Some(entry) if entry.is_given() => {
                let at = entry.integer(Range::closed(0.0, side as f64 - 1.0))? as usize;
                at..at + 1
            }
            Some(_) => 0..side,
        };
        tables = tables.iter().flat_map(|table| chosen.clone().map(move |at| table * side + at)).collect();
    }
    let (tokens, columns) = (tensor.shape[leading.len()], tensor.shape[leading.len() + 1]);
    let (all, size) = (tensor.to_f64()?, tokens * columns);
    let values = tables.iter().flat_map(|table| &all[table * size..][..size]).copied().collect();
    let mut table = TensorInput::listed(values, &[tables.len() * tokens, columns], &tensor.path);
    table.dtype = tensor.dtype;
    Ok(table)
}
