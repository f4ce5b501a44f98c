//! Making a changed copy of some input.

use super::{Packed, Value};
use crate::lane::Dtype;

/// A typed array's values, which its owner can no longer change.
struct Copied(Vec<f64>, Dtype);

impl Packed for Copied {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn dtype(&self) -> Dtype {
        self.1
    }

    fn copy_f32(&self, from: usize, into: &mut [f32]) {
        into.iter_mut().zip(&self.0[from..]).for_each(|(narrow, value)| *narrow = *value as f32);
    }

    fn copy_f64(&self, from: usize, into: &mut [f64]) {
        into.copy_from_slice(&self.0[from..from + into.len()]);
    }
}

impl Value {
    pub fn copy(&self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::Bool(flag) => Self::Bool(*flag),
            Self::Number(number) => Self::Number(*number),
            Self::Text(text) => Self::Text(text.clone()),
            Self::Foreign(name) => Self::Foreign(name.clone()),
            Self::List(items) => Self::List(items.iter().map(Self::copy).collect()),
            Self::Map(entries) => {
                Self::Map(entries.iter().map(|(key, value)| (key.clone(), value.copy())).collect())
            }
            Self::Packed(packed) => {
                let mut values = vec![0.0; packed.len()];
                packed.copy_f64(0, &mut values);
                Self::Packed(Box::new(Copied(values, packed.dtype())))
            }
        }
    }

    /// A copy with `over` laid over it, as in a JSON merge patch: objects merge key by key, a null removes
    /// its key, and anything else takes the place of what was there.
    pub fn merged(&self, over: &Self) -> Self {
        let Self::Map(changes) = over else { return over.copy() };
        let own = if let Self::Map(entries) = self { &entries[..] } else { &[] };
        let is_changed = |key: &str| changes.iter().any(|(changed, _)| changed == key);
        let kept =
            own.iter().filter(|(key, _)| !is_changed(key)).map(|(key, value)| (key.clone(), value.copy()));
        let changed = changes.iter().filter(|(_, value)| !matches!(value, Self::Null)).map(|(key, value)| {
            let before = own.iter().find(|(name, _)| name == key).map_or(&Self::Null, |(_, before)| before);
            (key.clone(), before.merged(value))
        });
        Self::Map(kept.chain(changed).collect())
    }

    /// The value under `key`, which is added if it is missing.
    pub fn under(&mut self, key: &str) -> &mut Self {
        if !matches!(self, Self::Map(_)) {
            *self = Self::Map(Vec::new());
        }
        let Self::Map(entries) = self else { unreachable!("it was made a map") };
        let at = entries.iter().position(|(name, _)| name == key).unwrap_or(entries.len());
        if at == entries.len() {
            entries.push((key.to_owned(), Self::Null));
        }
        &mut entries[at].1
    }
}
