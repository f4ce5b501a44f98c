//! Steps on a surface, on the GPU. The step's program is one shader, which loops.

use super::step::{SURROUNDINGS, surroundings};
use super::walk::Walk;
use super::{RowLayout, Snapshot};
use crate::device::Gpu;
use crate::device::gpu::{Pipeline, Readback, wgsl};
use crate::error::Result;
use crate::experiment::Channel;
use crate::experiment::divergence::LARGEST;
use crate::lane::Program;
use crate::optim::{Coefficients, Plan, Progress};
use crate::problem::Surface;
use std::fmt::Write;

/// Few enough that no dispatch can trip a watchdog.
const MOST_STEPS: u32 = 1024;

pub struct ShaderWalk {
    gpu: Gpu,
    pipeline: Pipeline,
    /// The step that the latest dispatch set out from.
    from: u32,
    /// What the host worked out for each of its steps: the progress after it, and its rate.
    planned: Vec<(Progress, f64)>,
    /// How many steps it took, and a row for each, once they have been read back.
    readback: Option<Readback>,
    words: Vec<f32>,
}

impl ShaderWalk {
    /// Options and dials arrive in a table, so moving a slider compiles nothing.
    pub fn new(step: &Program, rows: &RowLayout, gpu: &Gpu) -> Self {
        let width = rows.width();
        let mut body = wgsl::statements(step, &|input| match input.checked_sub(width) {
            None => format!("row[{input}]"),
            Some(column) => format!("table[first + {column}u]"),
        });
        for (channel, value) in step.outputs.iter().enumerate() {
            _ = writeln!(body, "    row[{channel}] = v{value};");
        }
        rows.watched().for_each(|channel| _ = writeln!(body, "    watch(row[{channel}]);"));
        // 1e30 rounds up in f32, so the nearest f32 is itself too large.
        let (prelude, frame, largest) =
            (wgsl::PRELUDE, include_str!("walk.wgsl"), (LARGEST as f32).to_bits());
        let source = format!(
            "{prelude}\n{frame}\nconst WIDTH = {width}u;\nconst LARGEST_BITS = {largest}u;\nfn advance(first: u32) {{\n{body}}}"
        );
        Self {
            gpu: gpu.clone(),
            pipeline: gpu.pipeline(&source, 1, 1),
            from: 0,
            planned: Vec::new(),
            readback: None,
            words: Vec::new(),
        }
    }

    fn launch(&mut self, plan: &mut Plan, surface: &Surface, from: &Snapshot, steps: u32) {
        let (mut table, mut progress, mut coefficients) =
            (from.row.clone(), from.progress, Coefficients::new(plan));
        (self.from, self.planned) = (from.step, Vec::new());
        for count in from.step + 1..=from.step + steps {
            plan.coefficients(count.into(), &mut progress, &mut coefficients);
            table.extend(surroundings(surface, count).iter().chain(&coefficients.values));
            self.planned.push((progress, plan.rate()));
        }
        let table = self.gpu.buffer_of(&table.iter().map(|value| *value as f32).collect::<Vec<_>>());
        let words = 1 + steps as usize * from.row.len();
        let (rows, stride) = (self.gpu.buffer(words), SURROUNDINGS + coefficients.values.len());
        self.gpu.dispatch(&self.pipeline, &[steps, stride as u32], &[&table, &rows], 1);
        self.readback = Some(rows.read(words));
    }
}

impl Walk for ShaderWalk {
    fn step(
        &mut self,
        plan: &mut Plan,
        surface: &Surface,
        from: &Snapshot,
        wanted: u32,
        next: &mut Snapshot,
    ) -> Result<bool> {
        if let Some(readback) = self.readback.take_if(|readback| readback.is_settled()) {
            self.words = readback.take()?;
            self.planned.truncate(self.words[0] as usize);
        }
        let index = from.step.wrapping_sub(self.from) as usize;
        // A step that was run at a rate that a plateau has since cut is of no use.
        match self
            .planned
            .get(index)
            .filter(|(progress, _)| progress.plateau.scale == from.progress.plateau.scale)
        {
            _ if self.readback.is_some() => {}
            None => self.launch(plan, surface, from, wanted.min(MOST_STEPS)),
            Some((progress, lr)) => {
                let computed = &self.words[1 + index * next.row.len()..];
                next.row.iter_mut().zip(computed).for_each(|(value, word)| *value = (*word).into());
                (next.row[Channel::LR.0], next.progress.state) = (*lr, progress.state);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
