//! Dispatching a shader that declares its buffers and defines `run`, which is called for each value or each row.

use super::{Gpu, GpuBuffer, Groups, Shader, wgsl};
use crate::device::Buffer;

/// As `LANES` in `each_row.wgsl`.
const ROW_LANES: usize = 32;

/// A float as an argument, which the shader declares as `f32`.
pub fn bits(value: f64) -> usize {
    (value as f32).to_bits() as usize
}

fn words(arguments: &[usize]) -> Vec<u32> {
    arguments.iter().map(|argument| *argument as u32).collect()
}

fn on_gpu<'a>(inputs: &[&'a Buffer], outputs: &[&'a Buffer]) -> Vec<&'a GpuBuffer> {
    inputs.iter().chain(outputs).map(|buffer| buffer.on_gpu()).collect()
}

impl Gpu {
    /// For a shader that `each.wgsl` calls. The first argument is the number of invocations, and `terms`
    /// the operations in the loops of each.
    pub fn each(
        &self,
        shader: &str,
        terms: usize,
        arguments: &[usize],
        inputs: &[&Buffer],
        outputs: &[&Buffer],
    ) {
        self.each_raw(shader, false, terms, arguments, inputs.len(), &on_gpu(inputs, outputs));
    }

    /// The same, for whole arguments that follow from the shapes alone, which `op_compile` may build in.
    pub fn each_shaped(
        &self,
        shader: &str,
        terms: usize,
        arguments: &[usize],
        inputs: &[&Buffer],
        outputs: &[&Buffer],
    ) {
        self.each_raw(shader, true, terms, arguments, inputs.len(), &on_gpu(inputs, outputs));
    }

    /// The same, for buffers that need not hold floats. The shader only reads the first `reads`.
    pub fn each_raw(
        &self,
        shader: &str,
        shaped: bool,
        terms: usize,
        arguments: &[usize],
        reads: usize,
        buffers: &[&GpuBuffer],
    ) {
        let source = &|| [wgsl::PRELUDE, shader, include_str!("each.wgsl")].concat();
        let shader = Shader { name: shader, source, reads, writes: buffers.len() - reads };
        self.dispatch_each(shader, &words(arguments), shaped, terms, buffers);
    }

    /// For a shader that `each_row.wgsl` calls. The arguments start with the rows and columns.
    pub fn each_row(&self, shader: &str, arguments: &[usize], inputs: &[&Buffer], outputs: &[&Buffer]) {
        let groups =
            Groups { count: arguments[0], size: ROW_LANES, terms: 8 * arguments[1] / ROW_LANES + ROW_LANES };
        let (source, arguments) = (&|| [include_str!("each_row.wgsl"), shader].concat(), words(arguments));
        let shader = Shader { name: shader, source, reads: inputs.len(), writes: outputs.len() };
        let pipeline = self.shaped_pipeline(shader, 0, &arguments);
        self.dispatch_groups(&pipeline, &arguments, &on_gpu(inputs, outputs), groups);
    }
}
