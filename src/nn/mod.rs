//! Networks. A model is a forward pass that is recorded as a graph, and its backward pass follows from that.

mod activation;
mod attention;
mod convolutions;
mod feedforward;
mod layers;
mod mixed_precision;
mod mixture;
mod mixture_operators;
mod model;
mod mup;
mod narrow_product;
pub mod operators;
mod pass;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod transformer;
mod transformer_config;
mod transformer_files;

pub use feedforward::MODEL_OPTIONS;
pub use layers::{ParameterSpec, Start};
pub use mixture::{MIXTURE_OPTIONS, Mixture};
pub use model::{Cost, Model};
pub use pass::{Part, Pass};
pub use transformer::{Sequence, Transformer};
pub use transformer_config::TRANSFORMER_OPTIONS;
pub use transformer_files::qwen_name;
