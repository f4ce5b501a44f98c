//! The [`Device`] operations as dispatches.

use super::{Gpu, Groups, Shader, WORKGROUP, wgsl};
use crate::device::buffer::Storage;
use crate::device::{Buffer, Device, Kernel, Matrix, Reduction, Slot, Slots, Tracer};
use crate::lane::{Program, Sym, trace};
use std::fmt::Write;
use std::rc::Rc;

/// In a traced chain, the inputs after the slots are the reduced value, then the coefficients.
pub const REDUCED: usize = Slot::COUNT;
const COEFFICIENTS: usize = REDUCED + 1;

/// WebGPU promises a shader 8 storage buffers, and the reduced value takes one.
const MOST_SLOTS: usize = 7;

/// As `LANES` in `each_row.wgsl`.
const ROW_LANES: usize = 32;

type Presence = [bool; Slot::COUNT];

/// A chain of kernels compiled into one shader.
pub struct FusedChain {
    chain: Vec<&'static Kernel>,
    present: Presence,
    source: String,
    bound: Vec<Slot>,
    /// The coefficients of the kernels before the last.
    before_last: usize,
}

/// The chain's effect on one weight, and the slots that it changes, in the order of its outputs.
pub fn trace_chain(
    chain: &[&'static Kernel],
    coefficients: usize,
    present: Presence,
) -> (Program, Vec<usize>) {
    let (nodes, (outputs, written)) = trace(|| {
        let holding = |input| Buffer { len: 1, storage: Storage::Traced(vec![Sym::input(input)]) };
        let mut slots = Slots(std::array::from_fn(|slot| present[slot].then(|| holding(slot))));
        let coefficients: Vec<_> = (0..coefficients).map(|index| Sym::input(COEFFICIENTS + index)).collect();
        Tracer::default().map(chain, &coefficients, &holding(REDUCED), &mut slots);
        let results =
            (0..Slot::COUNT).filter(|slot| present[*slot]).map(|slot| (slots[Slot(slot)].symbols()[0], slot));
        results.filter(|(result, slot)| *result != Sym::input(*slot)).unzip::<_, _, Vec<_>, Vec<_>>()
    });
    (Program::new(&nodes, &outputs), written)
}

/// Each invocation loads one `vec4` of every bound slot and updates its four weights.
fn chain_shader(program: &Program, bound: &[Slot], written: &[usize]) -> String {
    let [mut bindings, mut loads, mut results, mut stores] = [const { String::new() }; 4];
    for (binding, Slot(slot)) in (2..).zip(bound) {
        _ = writeln!(
            bindings,
            "@group(0) @binding({binding}) var<storage, read_write> slot{slot}: array<vec4<f32>>;"
        );
        _ = writeln!(loads, "  var four{slot} = slot{slot}[i];");
    }
    for (slot, value) in written.iter().zip(&program.outputs) {
        _ = writeln!(results, "    four{slot}[lane] = v{value};");
        _ = writeln!(stores, "  slot{slot}[i] = four{slot};");
    }
    let body = wgsl::statements(program, &|input| match input {
        ..REDUCED => format!("four{input}[lane]"),
        REDUCED => "reduced[0]".to_owned(),
        _ => format!("coefficients[{}][{}]", (input - COEFFICIENTS) / 4, (input - COEFFICIENTS) % 4),
    });
    let (prelude, first) = (wgsl::PRELUDE, bound[0].0);
    format!(
        "{prelude}
@group(0) @binding(0) var<uniform> coefficients: array<vec4<f32>, 16>;
@group(0) @binding(1) var<storage> reduced: array<f32>;
{bindings}
@compute @workgroup_size({WORKGROUP})
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
  let i = invocation(id);
  if i >= arrayLength(&slot{first}) {{ return; }}
{loads}  for (var lane = 0; lane < 4; lane++) {{
{body}{results}  }}
{stores}}}"
    )
}

impl Gpu {
    /// Runs a shader within the frame of `each_row.wgsl`. The arguments start with the rows and columns.
    pub fn each_row(&self, shader: &str, arguments: &[usize], inputs: &[&Buffer], outputs: &[&Buffer]) {
        let groups =
            Groups { count: arguments[0], size: ROW_LANES, terms: 8 * arguments[1] / ROW_LANES + ROW_LANES };
        let arguments: Vec<_> = arguments.iter().map(|argument| *argument as u32).collect();
        let source = &|| [include_str!("each_row.wgsl"), shader].concat();
        let shader = Shader { name: shader, source, reads: inputs.len(), writes: outputs.len() };
        let buffers: Vec<_> = inputs.iter().chain(outputs).map(|buffer| buffer.on_gpu()).collect();
        self.dispatch_groups(&self.shaped_pipeline(shader, 0, &arguments), &arguments, &buffers, groups);
    }

    fn fused(&self, chain: &[&'static Kernel], coefficients: usize, present: Presence) -> Rc<FusedChain> {
        let is_same = |known: &&Rc<FusedChain>| {
            known.present == present
                && known
                    .chain
                    .iter()
                    .copied()
                    .map(std::ptr::from_ref)
                    .eq(chain.iter().copied().map(std::ptr::from_ref))
        };
        if let Some(known) = self.chains.borrow().iter().find(is_same) {
            return known.clone();
        }
        let (program, written) = trace_chain(chain, coefficients, present);
        let used = |slot: &usize| program.reads(*slot) || written.contains(slot);
        let bound: Vec<_> = (0..Slot::COUNT).filter(used).map(Slot).collect();
        let source = chain_shader(&program, &bound, &written);
        let before_last = Tracer::coefficients_of(&chain[..chain.len() - 1], coefficients);
        let fused = Rc::new(FusedChain { chain: chain.to_vec(), present, source, bound, before_last });
        self.chains.borrow_mut().push(fused.clone());
        fused
    }
}

impl Device<f64> for Gpu {
    fn alloc(&mut self, len: usize) -> Buffer {
        Buffer { len, storage: Storage::Gpu(self.buffer(len)) }
    }

    fn map(&mut self, chain: &[&'static Kernel], coefficients: &[f64], reduced: &Buffer, slots: &mut Slots) {
        let fused = self.fused(chain, coefficients.len(), slots.0.each_ref().map(Option::is_some));
        // Kernels pass values on only through slots, so a chain may be cut anywhere. One alone always fits.
        if fused.bound.len() > MOST_SLOTS && chain.len() > 1 {
            let (earlier, last) = coefficients.split_at(fused.before_last);
            self.map(&chain[..chain.len() - 1], earlier, reduced, slots);
            return self.map(&chain[chain.len() - 1..], last, reduced, slots);
        }
        let arguments: Vec<_> = coefficients.iter().map(|value| (*value as f32).to_bits()).collect();
        let mut buffers = vec![reduced.on_gpu()];
        buffers.extend(fused.bound.iter().map(|slot| slots[*slot].on_gpu()));
        self.dispatch(
            &self.pipeline(&fused.source, 1, fused.bound.len()),
            &arguments,
            &buffers,
            slots[fused.bound[0]].len.div_ceil(4 * WORKGROUP),
        );
    }

    fn reduce(&mut self, reduction: Reduction, source: &Buffer, onto: bool, total: &mut Buffer) {
        let factors = (reduction == Reduction::SumOfSquares).then(|| source.on_gpu());
        self.sum_columns((source.on_gpu(), factors), [source.len, 1], onto, total.on_gpu());
    }

    fn center_rows(&mut self, buffer: &mut Buffer, means: &mut Buffer) {
        self.each_row(
            include_str!("center_rows.wgsl"),
            &[means.len, buffer.len / means.len],
            &[],
            &[buffer, means],
        );
    }

    fn matmul(&mut self, a: Matrix, b: Matrix, product: &mut Buffer) {
        self.multiply(a, b, product.on_gpu());
    }

    fn submit(&mut self) {
        self.flush();
    }
}
