//! Copies of a run's state to replay from. When they run out, every other one goes and the gap
//! between them doubles. They are kept in wasm memory, to outlive a GPU.

use super::learner::Learner;
use crate::device::{Buffer, Download};
use crate::error::Result;
use crate::input::Numbers;
use crate::nn::Part;
use crate::optim::{Parameter, Progress, Slot};
use crate::scene::RunSetup;
use std::rc::Rc;

const MOST: usize = 64;

/// Memory is slow when first touched, so a large state would spend a tenth of its time on copies.
fn first_gap(bytes: f64) -> u32 {
    if bytes < 1e6 { 32 } else { 128 }
}

/// How many checkpoints of `bytes` each fit an allowance.
pub fn affordable(bytes: f64, allowance: usize) -> usize {
    ((allowance as f64 / bytes) as usize).min(MOST)
}

struct Checkpoint {
    /// Every lasting buffer, end to end.
    values: Numbers,
    /// For each parameter, its lasting buffers and their lengths. A later change of options may add or remove some.
    buffers: Vec<Vec<(Slot, usize)>>,
    progress: Vec<Progress>,
}

fn buffers_of(parameter: &Parameter) -> Vec<(Slot, usize)> {
    parameter.layout.lasting().map(|slot| (slot, parameter[slot].len())).collect()
}

pub struct Checkpoints {
    /// Entry `i` is from step `(i + 1) · gap`. Step 0 needs none, as the seed gives it.
    kept: Vec<Rc<Checkpoint>>,
    gap: u32,
    most: usize,
}

impl Checkpoints {
    pub fn new(bytes: f64, allowance: usize) -> Self {
        Self { kept: Vec::new(), gap: first_gap(bytes), most: affordable(bytes, allowance) }
    }

    pub fn len(&self) -> usize {
        self.kept.len()
    }

    /// The step at which the next one is due.
    pub fn next(&self) -> u32 {
        if self.most == 0 { u32::MAX } else { (self.kept.len() as u32 + 1) * self.gap }
    }

    /// The latest step that can be restored, up to `step`.
    pub fn latest(&self, step: u32) -> u32 {
        (step / self.gap).min(self.kept.len() as u32) * self.gap
    }

    /// Asks for the state, if one is due. It takes one readback, and no buffer of its own on a GPU.
    pub fn request(&self, learner: &Learner) -> Option<Download> {
        let Learner { optimizer, training, .. } = learner;
        let lasting = optimizer
            .parameters
            .iter()
            .flat_map(|parameter| parameter.layout.lasting().map(|slot| &parameter[slot]));
        let buffers = lasting.chain(training.layout.map(|_| &training[Part::Bias]));
        (learner.step() == self.next())
            .then(|| Download::of(&buffers.map(|buffer| (buffer, buffer.len())).collect::<Vec<_>>()))
    }

    /// Call with what `request` gave, once that state is known to be good.
    pub fn keep(&mut self, values: Numbers, learner: &Learner) {
        let progress = learner.optimizer.parameters.iter().map(|it| it.progress).collect();
        let buffers = learner.optimizer.parameters.iter().map(buffers_of).collect();
        self.kept.push(Rc::new(Checkpoint { values, buffers, progress }));
        self.thin();
    }

    /// Shares another run's checkpoints, up to `step`.
    pub fn copy_from(&mut self, other: &Self, step: u32) {
        (self.kept, self.gap) = (other.kept[..(step / other.gap) as usize].to_vec(), other.gap);
        self.thin();
    }

    /// Keeps to a new allowance.
    pub fn fit(&mut self, bytes: f64, allowance: usize) {
        self.most = affordable(bytes, allowance);
        self.thin();
    }

    fn thin(&mut self) {
        while self.kept.len() > self.most {
            self.kept = std::mem::take(&mut self.kept).into_iter().skip(1).step_by(2).collect();
            self.gap *= 2;
        }
    }

    /// `step` must come from `latest`.
    pub fn restore(&self, step: u32, learner: &mut Learner, setup: &RunSetup) -> Result<()> {
        let Learner { optimizer, network, training, .. } = learner;
        optimizer.steps = step.into();
        let checkpoint = (step > 0).then(|| &self.kept[(step / self.gap) as usize - 1]);
        for (index, (parameter, plan)) in
            optimizer.parameters.iter_mut().zip(setup.eras[0].plans.iter()).enumerate()
        {
            if checkpoint.is_none_or(|checkpoint| checkpoint.buffers[index] != buffers_of(parameter)) {
                let (weights, backend) = (network.first_values(index), &mut optimizer.backend);
                *parameter = Parameter::new(&parameter.name, &weights, plan, &parameter.layout, backend)?;
            }
        }
        let bias = training.layout.map(|layout| (layout.experts, &mut training[Part::Bias]));
        let Some(checkpoint) = checkpoint else {
            bias.into_iter().for_each(|(experts, bias)| bias.write(&vec![0.0; experts]));
            return Ok(());
        };
        let mut at = 0;
        let mut refill = |len: usize, buffer: Option<&mut Buffer>| {
            let own = at..at + len;
            at = own.end;
            let Some(buffer) = buffer else { return };
            match &checkpoint.values {
                Numbers::F32(values) => buffer.write_f32(&values[own]),
                Numbers::F64(values) => buffer.write(&values[own]),
                Numbers::I32(_) => unreachable!("a buffer holds floats"),
            }
        };
        for (index, parameter) in optimizer.parameters.iter_mut().enumerate() {
            parameter.progress = checkpoint.progress[index];
            for &(slot, len) in &checkpoint.buffers[index] {
                refill(len, Some(&mut parameter[slot]).filter(|buffer| buffer.len() == len));
            }
        }
        bias.into_iter().for_each(|(experts, bias)| refill(experts, Some(bias)));
        Ok(())
    }
}
