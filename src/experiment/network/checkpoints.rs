//! Copies of a run's state to replay from. When they run out, every other one goes and the gap
//! between them doubles. They are kept in wasm memory, to outlive a GPU.

use super::learner::Learner;
use crate::device::{Buffer, Download};
use crate::error::Result;
use crate::input::Numbers;
use crate::nn::Part;
use crate::optim::{Layout, Parameter, Progress, Slot};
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

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Checkpoint {
    /// Every lasting buffer, end to end.
    #[serde(with = "super::handover::raw_numbers")]
    pub values: Numbers,
    /// For each parameter, its lasting buffers and their lengths. A later change of options may add or remove some.
    pub buffers: Vec<Vec<(Slot, usize)>>,
    pub progress: Vec<Progress>,
}

impl Checkpoint {
    /// `values` are what [`Checkpoints::download`] gave.
    pub fn new(values: Numbers, learner: &Learner) -> Rc<Self> {
        let progress = learner.optimizer.parameters.iter().map(|it| it.progress).collect();
        let buffers = learner.optimizer.parameters.iter().map(|it| buffers_in(&it.layout)).collect();
        Rc::new(Self { values, buffers, progress })
    }
}

pub fn buffers_in(layout: &Layout) -> Vec<(Slot, usize)> {
    layout.lasting().map(|slot| (slot, layout.len(slot))).collect()
}

pub struct Checkpoints {
    /// Entry `i` is from step `(i + 1) · gap`. Step 0 needs none, as the seed gives it.
    kept: Vec<Rc<Checkpoint>>,
    gap: u32,
    most: usize,
    /// How many of those the run has taken for another use.
    spared: usize,
    /// Where a run that was resumed set out from. The entries up to here only fill their places.
    first_step: u32,
}

impl Checkpoints {
    pub fn new(bytes: f64, allowance: usize) -> Self {
        Self {
            kept: Vec::new(),
            gap: first_gap(bytes),
            most: affordable(bytes, allowance),
            spared: 0,
            first_step: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.kept.len() - (self.first_step / self.gap) as usize
    }

    pub fn first_step(&self) -> u32 {
        self.first_step
    }

    /// Forgets them all, and goes on from step 0 or from the checkpoint of a saved run.
    pub fn begin_at(&mut self, step: u32, saved: Option<&Rc<Checkpoint>>) {
        self.kept = saved.map_or(Vec::new(), |saved| vec![saved.clone(); (step / self.gap) as usize]);
        self.first_step = step;
        self.thin();
    }

    /// The step at which the next one is due.
    pub fn next(&self) -> u32 {
        if self.most == 0 { u32::MAX } else { (self.kept.len() as u32 + 1) * self.gap }
    }

    /// The latest step that can be restored, up to `step`.
    pub fn latest(&self, step: u32) -> u32 {
        let latest = (step / self.gap).min(self.kept.len() as u32) * self.gap;
        if latest > self.first_step { latest } else { 0 }
    }

    /// Asks for the state, if one is due. It takes one readback, and no buffer of its own on a GPU.
    pub fn request(&self, learner: &Learner) -> Option<Download> {
        (learner.step() == self.next()).then(|| Self::download(learner))
    }

    pub fn download(learner: &Learner) -> Download {
        let Learner { optimizer, training, .. } = learner;
        let lasting = optimizer
            .parameters
            .iter()
            .flat_map(|parameter| parameter.layout.lasting().map(|slot| &parameter[slot]));
        let buffers = lasting.chain(training.layout.map(|_| &training[Part::Bias]));
        Download::of(&buffers.map(|buffer| (buffer, buffer.len())).collect::<Vec<_>>())
    }

    /// Takes the one that is due next, once that state is known to be good.
    pub fn keep(&mut self, checkpoint: Rc<Checkpoint>) {
        self.kept.push(checkpoint);
        self.thin();
    }

    pub fn gap(&self) -> u32 {
        self.gap
    }

    /// Whether there would be room for any, after `spare_one`.
    pub fn can_spare_one(&self) -> bool {
        self.most > 1
    }

    /// From now on, leaves the room of one for a state that the run holds itself.
    pub fn spare_one(&mut self) {
        self.spared = 1;
        self.thin();
    }

    /// Shares another run's checkpoints, up to `step`.
    pub fn copy_from(&mut self, other: &Self, step: u32) {
        (self.kept, self.gap) = (other.kept[..(step / other.gap) as usize].to_vec(), other.gap);
        self.first_step = other.first_step;
        self.thin();
    }

    /// Keeps to a new allowance.
    pub fn fit(&mut self, bytes: f64, allowance: usize) {
        self.most = affordable(bytes, allowance);
        self.spared *= usize::from(self.can_spare_one());
        self.thin();
    }

    fn thin(&mut self) {
        while self.kept.len() > self.most.saturating_sub(self.spared) {
            self.kept = std::mem::take(&mut self.kept).into_iter().skip(1).step_by(2).collect();
            self.gap *= 2;
        }
    }

    /// `step` must come from `latest`.
    pub fn restore(&self, step: u32, learner: &mut Learner, setup: &RunSetup) -> Result<()> {
        Self::put_back((step > 0).then(|| &*self.kept[(step / self.gap) as usize - 1]), step, learner, setup)
    }

    /// With no checkpoint, the run is as it began.
    pub fn put_back(
        checkpoint: Option<&Checkpoint>,
        step: u32,
        learner: &mut Learner,
        setup: &RunSetup,
    ) -> Result<()> {
        let Learner { optimizer, network, training, .. } = learner;
        optimizer.steps = step.into();
        let mut is_remade = false;
        for (index, (parameter, plan)) in
            optimizer.parameters.iter_mut().zip(setup.eras[0].plans.iter()).enumerate()
        {
            if checkpoint.is_none_or(|checkpoint| checkpoint.buffers[index] != buffers_in(&parameter.layout))
            {
                let (weights, backend) = (network.first_values(index), &mut optimizer.backend);
                *parameter = Parameter::new(&parameter.name, &weights, plan, &parameter.layout, backend)?;
                is_remade = true;
            }
        }
        if is_remade {
            optimizer.pack();
        }
        let bias = training.layout.map(|_| (training[Part::Bias].len(), &mut training[Part::Bias]));
        let Some(checkpoint) = checkpoint else {
            bias.into_iter().for_each(|(len, bias)| bias.write(&vec![0.0; len]));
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
        bias.into_iter().for_each(|(len, bias)| refill(len, Some(bias)));
        Ok(())
    }
}
