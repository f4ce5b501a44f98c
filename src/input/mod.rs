//! Reading what users give: one value tree, checked against tables, with a path for every error.

mod decimal;
mod field;
mod hash;
#[cfg(feature = "full")]
mod merge;
mod options;
#[cfg(feature = "full")]
mod safetensors;
mod suggest;
mod tensor;
mod value;

#[cfg(feature = "full")]
pub use self::safetensors::{Safetensors, write_safetensors};
pub use decimal::parse_decimal;
pub use field::{Field, Range};
pub use hash::{hash_of, mix};
pub use options::{Dialect, OptionKind, OptionSpec as OptionRow, Options, Slider, SliderScale, for_catalog};
pub use suggest::nearest;
pub use tensor::{Numbers, Tensor, TensorInput, show_shape};
pub use value::{Packed, Value, abridged};

/// A row of one of the engine's own tables. A rule's options lend theirs, as an `OptionRow`.
pub type OptionSpec = OptionRow<'static>;
