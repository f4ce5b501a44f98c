//! What the targets in `fuzz/` hold the readers to. Each function takes any bytes, and panics only at a bug.

mod documents;
mod files;
mod rules;

pub use documents::{formula, lesson, scene};
pub use files::{npy, pasted, safetensors, table};
pub use rules::rule;

use crate::input::{Field, Value};
use serde_json::Value as Json;

fn with_field<T>(json: &Json, body: impl FnOnce(&Field) -> T) -> T {
    body(&Field::new(&json.clone().into(), ""))
}

fn parse_json(text: &str) -> Option<Value> {
    serde_json::from_str::<Json>(text).ok().map(Value::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_samples_pass() {
        formula("f(x, y) = |x|^2 + 3sin(y)".as_bytes());
        table(include_bytes!("../../tests/tables/homes-windows-1252.csv"));
        pasted(b"tensor([[0.5, 1], [2, -1]])");
        npy(b"\x93NUMPY\x01\x00\x33\x00{'descr':'|u1','fortran_order':False,'shape':(1,2)}\x00\x01");
        safetensors(
            b"\x36\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"F16\",\"shape\":[1],\"data_offsets\":[0,2]}}\0\x3c",
        );
        scene(include_bytes!("../../tests/fixtures/version-1/formula.json"));
        scene(include_bytes!("../../tests/fixtures/version-1/routing.json"));
        scene(include_bytes!("../../tests/fixtures/version-1/table.json"));
        lesson(include_bytes!("../../www/data/lesson-adam.json"));
    }
}
