//! The generic tree that all input is converted to before it is checked.

use crate::error::show_number;
use crate::lane::Dtype;

/// A typed array that stays where it is until its destination is known, so it is copied once.
pub trait Packed {
    fn len(&self) -> usize;
    /// `I32` stands for every integer type.
    fn dtype(&self) -> Dtype;
    fn copy_f32(&self, from: usize, into: &mut [f32]);
    fn copy_f64(&self, from: usize, into: &mut [f64]);
}

impl Packed for Vec<f32> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn copy_f32(&self, from: usize, into: &mut [f32]) {
        into.copy_from_slice(&self[from..from + into.len()]);
    }

    fn copy_f64(&self, from: usize, into: &mut [f64]) {
        into.iter_mut().zip(&self[from..]).for_each(|(wide, value)| *wide = f64::from(*value));
    }
}

pub enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    Packed(Box<dyn Packed>),
    /// Something with no meaning here, such as a function, by the name of its type.
    Foreign(String),
}

impl Value {
    /// A short form for error messages.
    pub fn describe(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Number(value) => show_number(*value),
            Self::Text(text) => format!("\"{}\"", abridged(text)),
            Self::List(_) | Self::Packed(_) => "[…]".to_owned(),
            Self::Map(_) => "{…}".to_owned(),
            Self::Foreign(name) => name.clone(),
        }
    }
}

pub fn abridged(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(any(test, not(target_arch = "wasm32")))]
impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(value),
            Json::Number(value) => Self::Number(value.as_f64().unwrap()),
            Json::String(text) => Self::Text(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(entries) => {
                Self::Map(entries.into_iter().map(|(key, value)| (key, value.into())).collect())
            }
        }
    }
}
