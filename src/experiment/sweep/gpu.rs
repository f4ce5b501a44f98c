//! Stepping a patch on the GPU: one run to an invocation, with the loop over a table's steps in the shader.

use super::lanes::LaneBackend;
use super::state::{BLOCK, State, TOO_LARGE};
use super::table::Table;
use crate::device::Gpu;
use crate::device::gpu::{GpuBuffer, Pipeline, Readback, WORKGROUP, wgsl};
use crate::error::Result;
use crate::lane::Program;
use std::fmt::Write;

/// Operations in one dispatch, on hardware and on a software adapter. A watchdog allows two seconds,
/// and the slowest GPUs take a few hundredths of that.
const MOST_OPERATIONS: [usize; 2] = [1 << 30, 1 << 25];
/// A single invocation must not run long either, however few there are.
const MOST_STEPS: usize = 256;
/// Then the host waits, so that aborting is prompt and the queue stays short.
const DISPATCHES_IN_FLIGHT: u32 = 8;

pub struct GpuLanes {
    gpu: Gpu,
    state: GpuBuffer,
    watched: Vec<usize>,
    cells: usize,
    /// With the words that it holds.
    table: Option<(GpuBuffer, usize)>,
    /// With the steps that a dispatch may take.
    pipeline: Option<(Pipeline, u32)>,
    in_flight: u32,
    /// Says whether it is of the whole state, and not a mere marker.
    readback: Option<(Readback, bool)>,
}

/// `walk` keeps a run in registers, and stops once it has diverged.
fn shader(step: &Program, inputs: usize, watched: &[usize]) -> String {
    let channels = step.outputs.len();
    let [mut loads, mut updates, mut stores] = [const { String::new() }; 3];
    for (channel, value) in step.outputs.iter().enumerate() {
        _ = writeln!(loads, "  var c{channel} = bitcast<f32>(state[at + {channel}u * BLOCK]);");
        _ = writeln!(updates, "    c{channel} = v{value};");
        _ = writeln!(stores, "  state[at + {channel}u * BLOCK] = bitcast<u32>(c{channel});");
    }
    for input in (channels..inputs).filter(|input| step.reads(*input)) {
        _ = writeln!(loads, "  let place{input} = place_of({}u, cell);", input - channels);
    }
    watched.iter().for_each(|channel| _ = writeln!(updates, "    peak = max(peak, size_of(c{channel}));"));
    let body = wgsl::statements(step, &|input| match input < channels {
        true => format!("c{input}"),
        false => format!("value_at(place{input}, step)"),
    });
    let (prelude, frame) = (wgsl::PRELUDE, include_str!("sweep.wgsl"));
    let (rows, loss, inputs) = (channels + 2, channels - 1, inputs - channels);
    format!(
        "{prelude}
{frame}
const BLOCK = {BLOCK}u;
const WORKGROUP = {WORKGROUP}u;
const ROWS = {rows}u;
const INPUTS = {inputs}u;
fn walk(cell: u32, at: u32) {{
{loads}  var peak = state[at + (ROWS - 2u) * BLOCK];
  var settled = state[at + (ROWS - 1u) * BLOCK];
  for (var step = 0u; step < arguments.steps && peak < {TOO_LARGE}u; step++) {{
{body}{updates}    settled = select(settled, bitcast<u32>(f32(arguments.first + step + 2u)), arguments.goal < c{loss});
  }}
{stores}  state[at + (ROWS - 2u) * BLOCK] = peak;
  state[at + (ROWS - 1u) * BLOCK] = settled;
}}"
    )
}

impl GpuLanes {
    pub fn new(gpu: &Gpu, state: &State) -> Self {
        Self {
            gpu: gpu.clone(),
            state: gpu.buffer_of::<f32>(bytemuck::cast_slice(&state.rows)),
            watched: state.watched.clone(),
            cells: state.size[0] * state.size[1],
            table: None,
            pipeline: None,
            in_flight: 0,
            readback: None,
        }
    }
}

impl LaneBackend for GpuLanes {
    fn begin_era(&mut self, step: &Program, inputs: usize) {
        let affordable =
            MOST_OPERATIONS[usize::from(self.gpu.is_software())] / self.cells / step.instructions.len();
        let pipeline = self.gpu.pipeline(&shader(step, inputs, &self.watched), 1, 1);
        self.pipeline = Some((pipeline, affordable.clamp(1, MOST_STEPS) as u32));
    }

    fn most_steps(&self) -> u32 {
        self.pipeline.as_ref().map_or(1, |(_, steps)| *steps)
    }

    fn advance(&mut self, state: &mut State, table: &Table, from: u32, _deadline: f64) -> f64 {
        let words: Vec<u32> =
            [bytemuck::cast_slice(&table.places), bytemuck::cast_slice(&table.values)].concat();
        self.table.take_if(|(_, room)| *room < words.len());
        let (buffer, _) = self.table.get_or_insert_with(|| (self.gpu.buffer(words.len()), words.len()));
        buffer.write(bytemuck::cast_slice(&words));
        let (pipeline, _) = self.pipeline.as_ref().expect("an era has begun");
        let arguments = [from, table.steps, state.size[0] as u32, self.cells as u32, state.goal.to_bits()];
        self.gpu.dispatch(pipeline, &arguments, &[buffer, &self.state], self.cells.div_ceil(WORKGROUP));
        self.in_flight += 1;
        1.0
    }

    fn busy(&mut self, state: &mut State, wants_state: bool) -> Result<Option<Gpu>> {
        if let Some((readback, whole)) = self.readback.take_if(|(readback, _)| readback.is_settled()) {
            let words: Vec<f32> = readback.take()?;
            self.in_flight = 0;
            if whole {
                bytemuck::cast_slice_mut(&mut state.rows).copy_from_slice(&words);
                return Ok(None);
            }
        }
        if self.readback.is_none() && (wants_state || self.in_flight == DISPATCHES_IN_FLIGHT) {
            let words = if wants_state { state.rows.len() * BLOCK } else { 1 };
            self.readback = Some((self.state.read(words), wants_state));
        }
        Ok(self.readback.is_some().then(|| self.gpu.clone()))
    }
}
