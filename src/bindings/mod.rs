//! The only module that JavaScript sees. It converts, and decides nothing.
//!
//! Calls are synchronous, so inputs are copied before they return and no borrow spans an await.

#[cfg(feature = "full")]
mod allocator;
#[cfg(feature = "full")]
mod catalog;
#[cfg(feature = "full")]
mod curves;
#[cfg(feature = "full")]
mod device;
#[cfg(feature = "full")]
mod editor;
mod engine;
mod experiment;
#[cfg(feature = "full")]
mod experts;
#[cfg(feature = "full")]
mod handover;
#[cfg(feature = "full")]
mod held;
mod incoming;
#[cfg(feature = "full")]
mod instruments;
#[cfg(feature = "full")]
mod kernels;
#[cfg(feature = "full")]
mod language;
#[cfg(feature = "full")]
mod lesson;
#[cfg(not(feature = "full"))]
mod light;
#[cfg(feature = "full")]
mod network;
#[cfg(feature = "full")]
mod optimizer;
mod outgoing;
#[cfg(feature = "full")]
mod precision;
#[cfg(feature = "full")]
mod results;
#[cfg(feature = "full")]
mod routing;
#[cfg(feature = "full")]
mod routing_bench;
#[cfg(feature = "full")]
mod safetensors;
#[cfg(feature = "full")]
mod saved;
#[cfg(feature = "full")]
mod script;
#[cfg(feature = "full")]
mod sweep;
#[cfg(feature = "full")]
mod table;
mod views;
#[cfg(feature = "full")]
mod workload;

use wasm_bindgen::prelude::*;

/// The build turns the light wasm's panics into bare traps, which have no message.
#[cfg(feature = "full")]
#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}
