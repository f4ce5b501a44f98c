//! The frameworks' arguments that have no say here. They are accepted so that pasted defaults open.

use crate::error::{Code, Result};
use crate::input::Field;

/// A name, and the values, as JSON, that leave the numbers alone. An empty list allows any.
pub struct Inert(pub &'static str, pub &'static [&'static str]);

impl Inert {
    /// Refuses any other value in `parent`, and gives the names.
    pub fn check(table: &[Self], parent: &Field) -> Result<Vec<&'static str>> {
        for Self(name, values) in table {
            let field = parent.get(name);
            if field.is_given() && !values.is_empty() && !values.contains(&field.value.describe().as_str()) {
                return Err(field.error(Code::OutOfRange).text("allowed", &values.join(", ")));
            }
        }
        Ok(table.iter().map(|inert| inert.0).collect())
    }
}
