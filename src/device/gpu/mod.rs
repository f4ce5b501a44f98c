//! WebGPU through wgpu, within the default limits so that any adapter will do.

mod batch;
mod binding;
mod context;
mod each;
mod fusion;
mod matmul;
mod operations;
mod pipelines;
mod pool;
mod rounding;
mod sums;
mod transfer;
pub mod wgsl;

pub use batch::Groups;
pub use context::{Gpu, WORKGROUP};
pub use each::bits;
pub use fusion::Elementwise;
pub use pipelines::{Pipeline, Shader, Workgroups};
pub use sums::Parts;
pub use transfer::{GpuBuffer, Readback};
