//! Dispatching a shader that only defines `run(i)`, within the frame of `each.wgsl`.

use super::{Gpu, GpuBuffer, Groups, Shader, WORKGROUP, wgsl};
use crate::device::Buffer;
use std::fmt::Write;

const FRAME: &str = include_str!("each.wgsl");

/// A float as an argument, which the shader casts back.
pub fn bits(value: f64) -> usize {
    (value as f32).to_bits() as usize
}

fn words(arguments: &[usize]) -> Vec<u32> {
    arguments.iter().map(|argument| *argument as u32).collect()
}

impl Gpu {
    /// The first argument is the number of invocations, and `terms` the operations in the loops of each.
    pub fn each(
        &self,
        shader: &'static str,
        terms: usize,
        arguments: &[usize],
        inputs: &[&Buffer],
        outputs: &[&Buffer],
    ) {
        self.each_with(false, shader, terms, arguments, inputs, outputs);
    }

    /// The same, for arguments that follow from the shapes alone, which `op_compile` may build in.
    pub fn each_shaped(
        &self,
        shader: &'static str,
        terms: usize,
        arguments: &[usize],
        inputs: &[&Buffer],
        outputs: &[&Buffer],
    ) {
        self.each_with(true, shader, terms, arguments, inputs, outputs);
    }

    /// For a shader that declares its own bindings. It only reads the first `reads`.
    pub fn each_bound(
        &self,
        shader: &str,
        terms: usize,
        arguments: &[usize],
        reads: usize,
        buffers: &[&GpuBuffer],
    ) {
        let source = &|| [FRAME, shader].concat();
        let shader = Shader { name: shader, source, reads, writes: buffers.len() - reads };
        let pipeline = self.shaped_pipeline(shader, 0, &[]);
        let groups = Groups { count: arguments[0].div_ceil(WORKGROUP), size: WORKGROUP, terms };
        self.dispatch_groups(&pipeline, &words(arguments), buffers, groups);
    }

    fn each_with(
        &self,
        shaped: bool,
        shader: &'static str,
        terms: usize,
        arguments: &[usize],
        inputs: &[&Buffer],
        outputs: &[&Buffer],
    ) {
        let source = &|| {
            let mut source = [wgsl::PRELUDE, FRAME, shader].concat();
            let names = "abcdefg".chars().take(inputs.len()).chain("xyzw".chars().take(outputs.len()));
            for (index, name) in names.enumerate() {
                let access = if index < inputs.len() { "read" } else { "read_write" };
                _ = writeln!(
                    source,
                    "@group(0) @binding({}) var<storage, {access}> {name}: array<f32>;",
                    index + 1
                );
            }
            source
        };
        let buffers: Vec<_> = inputs.iter().chain(outputs).map(|buffer| buffer.on_gpu()).collect();
        let shader = Shader { name: shader, source, reads: inputs.len(), writes: outputs.len() };
        self.dispatch_each(shader, &words(arguments), shaped, terms, &buffers);
    }
}
