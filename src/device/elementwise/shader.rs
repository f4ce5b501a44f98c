//! A kernel as a WGSL shader. Each invocation loads a `vec4` of every operand, and works on its four values.

use super::{Kernel, Load, MOST_GPU_COEFFICIENTS};
use crate::device::gpu::{Elementwise, WORKGROUP, wgsl};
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

    /// As [`Elementwise::statements`].
    fn statements_at_one_position(&self, first_coefficient: usize) -> String {
        let input = |input: usize| match self.loads[input] {
            Load::Coefficient(_) => {
                let earlier = self.loads[..input].iter().filter(|load| matches!(load, Load::Coefficient(_)));
                let word = first_coefficient + earlier.count();
                format!("bitcast<f32>(dispatch.arguments[{}][{}])", word / 4, word % 4)
            }
            Load::Only(operand) => format!("tensor{operand}[0]"),
            Load::Each(operand) => format!("tensor{operand}[at]"),
        };
        let mut text = wgsl::statements(&self.program, &input);
        for (operand, value) in self.stores.iter().zip(&self.program.outputs) {
            _ = writeln!(text, "    tensor{operand}[at] = v{value};");
        }
        text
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
        gpu.map(Elementwise {
            source: self.wgsl.get_or_init(|| self.wgsl(operands.len())),
            statements: &|first_coefficient| self.statements_at_one_position(first_coefficient),
            coefficients: self.coefficients().map(|at| (coefficients[at] as f32).to_bits()).collect(),
            operands: &operands.iter().map(|at| buffers[*at].on_gpu()).collect::<Vec<_>>(),
            len: buffers[operands[self.stores[0]]].len(),
            broadcasts: self.loads.iter().any(|load| matches!(load, Load::Only(_))),
        });
    }
}
