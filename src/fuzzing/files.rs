//! Users' files: tables, `.npy` arrays, pasted tensors and safetensors.

use super::{parse_json, with_field};
use crate::input::{Field, Safetensors, Tensor, Value, write_safetensors};
use crate::problem::data::{DataSpec, Ids, likely_target};
use crate::problem::routing_file::{Holds, RoutingFile, read_routing};
use crate::problem::table::{Cells, Column, plain_text, read_table};
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};

fn as_json(Column { name, cells }: &Column) -> Json {
    let values: Vec<_> = match cells {
        Cells::Numbers(values) => {
            assert!(!values.iter().any(|value| value.is_infinite()));
            values.iter().map(|value| json!(value)).collect()
        }
        Cells::Categories(categories) => (0..cells.len()).map(|row| json!(categories.text(row))).collect(),
    };
    json!({ "name": name, "values": values })
}

/// A table is whole, reads the same when saved another way, and gives a model only finite numbers.
pub fn table(bytes: &[u8]) {
    let Ok(table) = read_table(bytes, "") else { return };
    let names: BTreeSet<_> = table.columns.iter().map(|column| &column.name).collect();
    let rows = table.columns[0].cells.len();
    assert_eq!(names.len(), table.columns.len(), "a name is repeated");
    assert!(rows > 0 && table.columns.iter().all(|column| column.cells.len() == rows));

    let columns: Vec<_> = table.columns.iter().map(as_json).collect();
    let text = format!("\u{feff}{}", plain_text(bytes).unwrap().replace('\n', "\r\n"));
    assert_eq!(
        read_table(text.as_bytes(), "").unwrap().columns.iter().map(as_json).collect::<Vec<_>>(),
        columns
    );

    let data = json!({ "columns": columns, "target": likely_target(&table.columns).name });
    let Ok(spec) = with_field(&json!({ "data": data }), |problem| DataSpec::read(problem, 0, Ids::LeftOut))
    else {
        return;
    };
    let data = spec.build(&[]).unwrap();
    for split in [&data.train, &data.test] {
        assert!(split.rows > 0 && split.x.len() == split.rows * data.features);
        assert!(split.x.iter().chain(&split.y).all(|value| value.is_finite()));
    }
}

/// Whatever is read comes back the same from its own `tolist()`.
fn read_twice(bytes: &[u8], wanted: Option<Holds>) -> Option<Tensor> {
    let RoutingFile { holds, tensor, .. } = read_routing(bytes, wanted, &parse_json).ok()?;
    assert!(wanted.is_none_or(|wanted| wanted == holds));
    let values = tensor.data.clone().into_f64();
    assert!(values.iter().all(|value| value.is_finite()));
    let printed = format!("{:?}", values.chunks(tensor.shape[1]).collect::<Vec<_>>());
    assert_eq!(read_routing(printed.as_bytes(), Some(holds), &parse_json).unwrap().tensor, tensor);
    Some(tensor)
}

/// A file that is read is refused with a byte more or less.
pub fn npy(bytes: &[u8]) {
    if bytes.starts_with(b"\x93NUMPY") && read_twice(bytes, None).is_some() {
        assert_eq!(read_twice(&bytes[..bytes.len() - 1], None), None);
        assert_eq!(read_twice(&[bytes, &[0]].concat(), None), None);
    }
}

pub fn pasted(bytes: &[u8]) {
    for holds in [None, Some(Holds::ExpertIdx), Some(Holds::Logits)] {
        read_twice(bytes, holds);
    }
}

fn tensors_in(bytes: &[u8]) -> Option<BTreeMap<String, Tensor>> {
    Some(Safetensors::read(bytes).ok()?.tensors().map(|(name, tensor)| (name.to_owned(), tensor)).collect())
}

/// A file that is read is refused with a byte more or less, and its tensors survive being written again.
pub fn safetensors(bytes: &[u8]) {
    let Some(mut tensors) = tensors_in(bytes) else { return };
    assert_eq!(tensors_in(&bytes[..bytes.len() - 1]), None);
    assert_eq!(tensors_in(&[bytes, &[0]].concat()), None);
    tensors.retain(|_, tensor| tensor.data.clone().into_f64().iter().all(|value| value.is_finite()));
    let entries = tensors.iter().map(|(name, Tensor { data, shape, dtype })| {
        (name.clone(), json!({ "data": data.clone().into_f64(), "shape": shape, "dtype": dtype.name() }))
    });
    let no_metadata = Field::new(&Value::Null, "");
    let written = with_field(&Json::Object(entries.collect()), |it| write_safetensors(it, &no_metadata));
    assert_eq!(tensors_in(&written.unwrap()), Some(tensors));
}
