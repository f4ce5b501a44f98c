//! Copies of a run's state to replay from. When they run out, every other one goes and the gap
//! between them doubles. They are kept in wasm memory, to outlive a GPU.

use super::learner::{LASTING, Learner};
use crate::device::{Buffer, Download};
use crate::error::Result;
use crate::input::Numbers;
use crate::optim::{Plan, Progress};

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
    progress: Vec<Progress>,
}

pub struct Checkpoints {
    /// Entry `i` is from step `(i + 1) · gap`. Step 0 needs none, as the seed gives it.
    kept: Vec<Checkpoint>,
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
            .flat_map(|parameter| LASTING.iter().filter_map(|slot| parameter.space.slots.0[slot.0].as_ref()));
        let buffers = lasting.chain(training.mixture.iter().map(|mixture| &mixture.bias));
        (learner.step() == self.next())
            .then(|| Download::of(&buffers.map(|buffer| (buffer, buffer.len())).collect::<Vec<_>>()))
    }

    /// Call with what `request` gave, once that state is known to be good.
    pub fn keep(&mut self, values: Numbers, learner: &Learner) {
        let progress = learner.optimizer.parameters.iter().map(|it| it.progress).collect();
        self.kept.push(Checkpoint { values, progress });
        if self.kept.len() > self.most {
            self.kept = std::mem::take(&mut self.kept).into_iter().skip(1).step_by(2).collect();
            self.gap *= 2;
        }
    }

    /// `step` must come from `latest`. `first_plans` are those that the run starts with.
    pub fn restore(&self, step: u32, learner: &mut Learner, first_plans: &[Plan]) -> Result<()> {
        learner.clear_batch();
        let Learner { optimizer, tools, network, training, .. } = learner;
        optimizer.steps = step.into();
        let Some(checkpoint) = (step > 0).then(|| &self.kept[(step / self.gap) as usize - 1]) else {
            for (index, (parameter, plan)) in optimizer.parameters.iter_mut().zip(first_plans).enumerate() {
                parameter.start_over(&network.first_values(index), plan.clone(), tools.device.as_mut())?;
            }
            return Ok(());
        };
        let mut at = 0;
        let mut refill = |buffer: &mut Buffer| {
            let own = at..at + buffer.len();
            at = own.end;
            match &checkpoint.values {
                Numbers::F32(values) => buffer.write_f32(&values[own]),
                Numbers::F64(values) => buffer.write(&values[own]),
                Numbers::I32(_) => unreachable!("a buffer holds floats"),
            }
        };
        for (parameter, progress) in optimizer.parameters.iter_mut().zip(&checkpoint.progress) {
            parameter.progress = *progress;
            for slot in LASTING {
                parameter.space.slots.0[slot.0].iter_mut().for_each(&mut refill);
            }
        }
        training.mixture.iter_mut().for_each(|mixture| refill(&mut mixture.bias));
        Ok(())
    }
}
