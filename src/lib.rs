//! Optiscope's engine: everything that is true or false. `docs/architecture.md` is the map.
//!
//! Each module imports only those listed before it.
//!
#![doc = include_str!("../docs/rust.md")]
// The native API reaches little, so dead code is judged by the full wasm build.
#![cfg_attr(not(all(target_arch = "wasm32", feature = "full")), allow(dead_code, unused_imports))]
#![cfg_attr(not(feature = "full"), allow(unreachable_code, unreachable_patterns, unused_variables))]

mod error;

mod limits;

mod clock;

mod lane;

mod input;

mod device;

mod graph;

mod formula;

mod language;

mod rules;

mod optim;

#[cfg(feature = "full")]
mod routing;

#[cfg(feature = "full")]
mod nn;

mod problem;

mod scene;

#[cfg(feature = "full")]
mod script;

#[cfg(feature = "full")]
mod lesson;

mod experiment;

mod plot;

#[cfg(feature = "full")]
mod workload;

#[cfg(target_arch = "wasm32")]
mod bindings;

#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
pub use native::{Error, Optimizer};
#[cfg(all(feature = "full", not(target_arch = "wasm32")))]
#[doc(hidden)]
pub use workload::native::benchmark;

#[cfg(all(any(fuzzing, test), not(target_arch = "wasm32")))]
pub mod fuzzing;

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
