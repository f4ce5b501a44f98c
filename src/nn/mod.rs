//! Networks. A model is a forward pass that is recorded as a graph, and its backward pass follows from that.

mod activation;
mod convolutions;
mod layers;
mod mixture;
mod mixture_operators;
mod model;
pub mod operators;
mod pass;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;

pub use layers::{ParameterSpec, Start};
pub use mixture::{MIXTURE_OPTIONS, Mixture};
pub use model::{Cost, MODEL_OPTIONS, Model};
pub use pass::{Part, Pass};
