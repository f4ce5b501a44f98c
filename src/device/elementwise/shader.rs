//! A kernel as a WGSL shader. Each invocation loads a `vec4` of every operand, and works on its four values.

use super::{Kernel, Load, MOST_GPU_COEFFICIENTS};
use crate::device::gpu::{WORKGROUP, wgsl};
use crate::device::{Buffer, Gpu};
use std::fmt::Write;

impl Kernel {
    fn coefficients(&self) -> impl Iterator<Item = usize> {
        self.loads.iter().filter_map(|load| if let Load::Coefficient(at) = load { Some(*at) } else { None })
    }

    fn wgsl(&self, operands: usize) -> String {
        let [mut bindings, mut loads, mut results, mut stores] = [const { String::new() }; 4];
        for operand in 0..operands {
            let binding = operand + 1;
            _ = writeln!(
                bindings,
                "@group(0) @binding({binding}) var<storage, read_write> tensor{operand}: array<vec4<f32>>;"
            );
        }
        let (mut inputs, mut coefficients) = (Vec::new(), 0);
        for load in &self.loads {
            inputs.push(match load {
                Load::Coefficient(_) => format!("coefficients[{}][{}]", coefficients / 4, coefficients % 4),
                Load::Only(operand) => format!("tensor{operand}[0].x"),
                Load::Each(operand) => {
                    _ = writeln!(loads, "  let before{operand} = tensor{operand}[i];");
                    format!("before{operand}[lane]")
                }
            });
            coefficients += usize::from(matches!(load, Load::Coefficient(_)));
        }
        for (operand, value) in self.stores.iter().zip(&self.program.outputs) {
            _ = writeln!(loads, "  var after{operand}: vec4<f32>;");
            _ = writeln!(results, "    after{operand}[lane] = v{value};");
            _ = writeln!(stores, "  tensor{operand}[i] = after{operand};");
        }
        let body = wgsl::statements(&self.program, &|input| inputs[input].clone());
        let (prelude, first, fours) = (wgsl::PRELUDE, self.stores[0], MOST_GPU_COEFFICIENTS / 4);
        format!(
            "@group(0) @binding(0) var<uniform> coefficients: array<vec4<f32>, {fours}>;
{bindings}
@compute @workgroup_size({WORKGROUP})
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
  let i = invocation(id);
  if i >= arrayLength(&tensor{first}) {{ return; }}
{loads}  for (var lane = 0; lane < 4; lane++) {{
{body}{results}  }}
{stores}}}
{prelude}"
        )
    }

    /// `operands` are places among `buffers`.
    #[inline(never)]
    pub(in crate::device) fn run_on_gpu(
        &self,
        coefficients: &[f64],
        buffers: &[Buffer],
        operands: &[usize],
        gpu: &Gpu,
    ) {
        let pipeline = gpu.pipeline(self.wgsl.get_or_init(|| self.wgsl(operands.len())), 0, operands.len());
        let arguments: Vec<_> = self.coefficients().map(|at| (coefficients[at] as f32).to_bits()).collect();
        let bound: Vec<_> = operands.iter().map(|at| buffers[*at].on_gpu()).collect();
        let len = buffers[operands[self.stores[0]]].len();
        gpu.dispatch(&pipeline, &arguments, &bound, len.div_ceil(4 * WORKGROUP));
    }
}
