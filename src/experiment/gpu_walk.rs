//! Steps on a surface, on the GPU. The whole step is traced into one shader, which loops.

use super::divergence::{LARGEST, watched};
use super::snapshot::{Channel, KEPT_SLOTS, Row, Snapshot};
use crate::device::gpu::{Pipeline, Readback, wgsl};
use crate::device::{Device, Gpu, Slot, Tracer};
use crate::error::Result;
use crate::lane::{Program, Sym, trace};
use crate::optim::Plan;
use crate::problem::Surface;
use std::fmt::Write;

/// Few enough that no dispatch can trip a watchdog.
pub const MOST_STEPS: u32 = 1024;
/// The channels that the shader computes.
pub const WIDTH: usize = Channel::LR.0;
/// Each step's table: the work, lower and upper slots; t and the dials; then the coefficients.
const SURFACE_INPUTS: usize = 2 * (Slot::COUNT - KEPT_SLOTS);
pub const COEFFICIENTS: usize = SURFACE_INPUTS + 3;

/// From a row and a step's table to the next row.
pub fn trace_step(plan: &Plan, uses: [bool; Slot::COUNT], surface: &Surface) -> Program {
    let (nodes, row) = trace(|| {
        let mut row: [Sym; WIDTH] = std::array::from_fn(Sym::input);
        let table: Vec<_> =
            (0..COEFFICIENTS + plan.coefficient_count()).map(|at| Sym::input(WIDTH + at)).collect();
        let mut tracer = Tracer::default();
        let (mut space, mut norm) = (plan.workspace(&mut tracer, uses), tracer.alloc(1));
        let pairs = row[..2 * KEPT_SLOTS].chunks(2).chain(table.chunks(2));
        for (buffer, pair) in space.slots.0.iter_mut().zip(pairs) {
            buffer.iter_mut().for_each(|buffer| buffer.symbols_mut().copy_from_slice(pair));
        }
        plan.run_alone(&mut tracer, &table[COEFFICIENTS..], &mut space, &mut norm);
        for (buffer, pair) in space.slots.0[..KEPT_SLOTS].iter().zip(row.chunks_mut(2)) {
            buffer.iter().for_each(|buffer| pair.copy_from_slice(buffer.symbols()));
        }
        let inputs = |slot| [space.slots[slot].symbols(), &table[SURFACE_INPUTS..COEFFICIENTS]].concat();
        let slope = surface.slope.replay(&inputs(Slot::PARAMETER));
        row[Channel::LOSS.0] = slope[0];
        row[Channel::of(Slot::GRADIENT, 0).0..][..2].copy_from_slice(&slope[1..]);
        if uses[Slot::EMA.0] {
            row[Channel::EMA_LOSS.0] = surface.loss.replay(&inputs(Slot::EMA))[0];
        }
        row
    });
    Program::new(&nodes, &row)
}

/// Appends the part of update `count`'s table that comes before the coefficients.
pub fn push_surroundings(surface: &Surface, count: u32, table: &mut Vec<f64>) {
    table.extend_from_slice(&surface.noise_at(count));
    table.extend_from_slice(surface.bounds.unwrap_or_default().as_flattened());
    table.extend_from_slice(&surface.inputs([0.0; 2], count)[2..]);
}

/// Options and dials arrive in the table, so moving a slider compiles nothing.
pub fn compile(gpu: &Gpu, plan: &Plan, uses: [bool; Slot::COUNT], surface: &Surface) -> Pipeline {
    let program = trace_step(plan, uses, surface);
    let mut body = wgsl::statements(&program, &|input| match input {
        ..WIDTH => format!("row[{input}]"),
        _ => format!("table[at + {}u]", input - WIDTH),
    });
    for (channel, value) in program.outputs.iter().enumerate() {
        _ = writeln!(body, "    row[{channel}] = v{value};");
    }
    let watched = watched().fold(0u32, |mask, channel| mask | 1 << channel.0);
    // 1e30 rounds up in f32, so the nearest f32 is itself too large.
    let largest = (LARGEST as f32).to_bits();
    let source = format!(
        "{}\n{}\nconst WIDTH = {WIDTH}u;\nconst WATCHED = {watched}u;\nconst LARGEST_BITS = {largest}u;\nfn advance(at: u32) {{\n{body}}}",
        wgsl::PRELUDE,
        include_str!("walk.wgsl"),
    );
    gpu.pipeline(&source, 1, 1)
}

/// Steps that the GPU is working on.
pub struct Flight {
    rows: Readback,
    /// What the host worked out for each: the rule's scalars after it, and its rate.
    planned: Vec<([f64; 2], f64)>,
}

impl Flight {
    pub fn launch(
        gpu: &Gpu,
        pipeline: &Pipeline,
        plan: &mut Plan,
        surface: &Surface,
        from: &Snapshot,
        steps: u32,
    ) -> Self {
        let (mut table, mut progress, mut planned) =
            (from.row.0[..WIDTH].to_vec(), from.progress, Vec::new());
        for count in from.step + 1..=from.step + steps {
            push_surroundings(surface, count, &mut table);
            plan.coefficients(count.into(), &mut progress, &mut table);
            planned.push((progress.scalars, plan.options.number("lr")));
        }
        let table = gpu.buffer_of(&table.iter().map(|value| *value as f32).collect::<Vec<_>>());
        let words = 1 + steps as usize * WIDTH;
        let rows = gpu.buffer(words);
        gpu.dispatch(
            pipeline,
            &[steps, (COEFFICIENTS + plan.coefficient_count()) as u32],
            &[&table, &rows],
            1,
        );
        Self { rows: rows.read(words), planned }
    }

    pub fn is_settled(&self) -> bool {
        self.rows.is_settled()
    }

    /// Each row with the rule's scalars, up to the first that diverged. Call once the GPU has settled.
    pub fn land(self) -> Result<Vec<(Row, [f64; 2])>> {
        let words: Vec<f32> = self.rows.take()?;
        let rows = words[1..].chunks(WIDTH).zip(self.planned).take(words[0] as usize);
        let widen = |(values, (scalars, lr)): (&[f32], _)| {
            (Row(std::array::from_fn(|at| values.get(at).map_or(lr, |value| f64::from(*value)))), scalars)
        };
        Ok(rows.map(widen).collect())
    }
}
