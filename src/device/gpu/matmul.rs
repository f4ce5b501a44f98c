//! The matrix product: counting its tiles, cutting its sums, and its epilogue.

use super::binding::Binding;
use super::fusion::Pending;
use super::sums::Parts;
use super::{Elementwise, Gpu, GpuBuffer, Groups, Pipeline, Shader, wgsl};
use crate::device::{Buffer, Kernel, Matrix, Settings};
use std::fmt::Write;
use std::rc::Rc;

const SHADER: &str = include_str!("matmul.wgsl");
/// A product with fewer tiles than this has its sums cut, to make up the number of workgroups.
const ENOUGH_WORKGROUPS: usize = 512;
/// A shorter part would not repay the dispatch that adds the parts.
const SHORTEST_PART: usize = 256;
/// The words of `Arguments` in the shader. An epilogue's coefficients follow them.
const ARGUMENTS: usize = 8;

/// A product that has yet to be recorded, and so can still be given an epilogue.
pub(super) struct Product {
    settings: Rc<Settings>,
    arguments: [u32; ARGUMENTS],
    shape: [usize; 2],
    /// The two factors, and then any bias.
    reads: Vec<Binding>,
    result: Binding,
    groups: Groups,
}

impl Product {
    pub fn take_bias(&mut self, values: &Buffer, bias: &Buffer) -> bool {
        let [rows, columns] = self.shape;
        let fits = self.reads.len() == 2
            && values.on_gpu().binding == self.result
            && [values.len, bias.len] == [rows * columns, columns];
        self.reads.extend(fits.then(|| bias.on_gpu().binding.clone()));
        fits
    }

    fn place_in(&self, kernel: &Elementwise) -> Option<usize> {
        kernel.operands.iter().position(|operand| operand.binding == self.result)
    }

    /// The kernel must leave the factors alone, since other workgroups are still reading them.
    pub fn can_end_with(&self, kernel: &Elementwise) -> bool {
        let is_read = |operand: &&GpuBuffer| self.reads.iter().any(|read| read.raw == operand.binding.raw);
        kernel.len == self.shape[0] * self.shape[1]
            && self.place_in(kernel).is_some()
            && !kernel.operands.iter().any(is_read)
            && Kernel::fits_gpu(
                self.reads.len() + kernel.operands.len(),
                ARGUMENTS + kernel.coefficients.len(),
            )
    }

    /// The shader, with a `store` that adds any bias and then runs any kernel on that value.
    fn pipeline(&self, gpu: &Gpu, kernel: Option<&Elementwise>) -> Pipeline {
        let (reads, writes) = (self.reads.len(), kernel.map_or(1, |kernel| kernel.operands.len()));
        let place = kernel.and_then(|kernel| self.place_in(kernel)).unwrap_or(0);
        let source = || {
            let (mut text, mut sum) = (SHADER.to_owned(), "sum");
            if reads > 2 {
                text += "@group(0) @binding(3) var<storage> bias: array<f32>;\n";
                sum = "sum + bias[column]";
            }
            for (operand, binding) in (0..writes).zip(reads + 1..) {
                _ = writeln!(
                    text,
                    "@group(0) @binding({binding}) var<storage, read_write> tensor{operand}: array<f32>;"
                );
            }
            let (statements, prelude) =
                kernel.map(|kernel| ((kernel.statements)(ARGUMENTS), wgsl::PRELUDE)).unwrap_or_default();
            format!(
                "{text}fn store(at: u32, column: u32, sum: f32) {{\n    tensor{place}[at] = {sum};\n{statements}}}\n{prelude}"
            )
        };
        let shader =
            Shader { name: kernel.map_or(SHADER, |kernel| kernel.source), source: &source, reads, writes };
        gpu.with_settings(self.settings.clone()).shaped_pipeline(shader, 2 * place + reads, &self.arguments)
    }

    pub fn record(self, gpu: &Gpu, kernel: Option<&Elementwise>) {
        let pipeline = self.pipeline(gpu, kernel);
        let (mut arguments, mut bindings) = (self.arguments.to_vec(), self.reads);
        match kernel {
            Some(kernel) => {
                arguments.extend(&kernel.coefficients);
                bindings.extend(kernel.operands.iter().map(|operand| operand.binding.clone()));
            }
            None => bindings.push(self.result),
        }
        gpu.record_pieces(&pipeline, &arguments, &bindings, self.groups);
    }
}

impl Gpu {
    pub(super) fn multiply(&self, a: Matrix, b: Matrix, product: &GpuBuffer) {
        let (rows, depth, columns) = (a.rows, a.columns, b.columns);
        let tiles = rows.div_ceil(32) * columns.div_ceil(32);
        let parts = Parts::new(
            rows * columns,
            depth,
            16,
            (ENOUGH_WORKGROUPS / tiles.max(1)).min(depth / SHORTEST_PART),
        );
        let arguments = [
            a.row_stride,
            a.column_stride,
            b.row_stride,
            b.column_stride,
            rows,
            columns,
            depth,
            parts.length,
        ]
        .map(|size| size as u32);
        let groups = Groups { count: tiles * parts.count, size: 64, terms: 4 * parts.length };
        let buffers = [a.buffer.on_gpu(), b.buffer.on_gpu(), product];
        let [a, b, result] = buffers.map(|buffer| buffer.binding.clone());
        let (settings, shape) = (self.shared_settings(), [rows, columns]);
        let product = Product { settings, arguments, shape, reads: vec![a, b], result, groups };
        if parts.count == 1 && self.may_join(groups) {
            return self.keep_pending(Pending::Product(product));
        }
        self.dispatch_in_parts(&product.pipeline(self, None), &arguments, buffers, groups, parts);
    }
}
