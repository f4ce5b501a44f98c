//! What optimizers are set to work on.

mod catalog;
#[cfg(feature = "full")]
pub mod data;
#[cfg(feature = "full")]
mod network;
mod noise;
mod random;
#[cfg(feature = "full")]
pub mod routing_file;
pub mod shape;
mod surface;
#[cfg(feature = "full")]
pub mod table;
#[cfg(feature = "full")]
mod weights;

pub use catalog::{SURFACES, SurfaceSpec};
#[cfg(feature = "full")]
pub use network::{CONTEXT_OPTIONS, Network, TRAINING_OPTIONS, provide_file};
pub use noise::NOISE_OPTIONS;
#[cfg(feature = "full")]
pub use random::{Purpose, gumbel, uniform};
pub use surface::{Surface, SurfaceInputs};
