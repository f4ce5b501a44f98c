//! WebGPU through wgpu, within the default limits so that any adapter will do.

mod batch;
mod context;
#[cfg(feature = "full")]
mod each;
mod matmul;
mod operations;
#[cfg(feature = "full")]
mod operator;
mod pipelines;
mod pool;
mod sums;
mod transfer;
pub mod wgsl;

pub use batch::Groups;
pub use context::{Gpu, WORKGROUP};
#[cfg(feature = "full")]
pub use each::bits;
#[cfg(feature = "full")]
pub use operations::{REDUCED, trace_chain};
pub use pipelines::{Pipeline, Shader, Workgroups};
#[cfg(feature = "full")]
pub use sums::Parts;
pub use transfer::{GpuBuffer, Readback};
