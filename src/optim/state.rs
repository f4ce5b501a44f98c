//! A tensor's optimizer state under its framework's names: what `read` gives and resuming takes.

use super::Plan;
#[cfg(feature = "full")]
use super::emulation::Scaler;
use super::rule::Start;
use super::schedule::Plateau;
use crate::device::Slot;
use crate::error::Result;
use crate::input::{Dialect, Numbers, Tensor};
use crate::lane::Dtype;

/// The part of a tensor's state that is not per weight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub scalars: [f64; 2],
    pub plateau: Plateau,
    #[cfg(feature = "full")]
    pub scaler: Scaler,
}

impl Progress {
    /// How many updates `count` steps make, since a step that loss scaling skips makes none.
    pub(super) fn updates_by(&self, count: f64) -> f64 {
        #[cfg(feature = "full")]
        let count = (count - self.scaler.skipped).max(1.0);
        count
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum StateEntry {
    Buffer(Slot),
    /// A buffer that MindSpore allocates and leaves at zero.
    Idle,
    Scalar(usize),
    /// A scalar that the framework repeats for every weight.
    Repeated(usize),
    Plateau,
    #[cfg(feature = "full")]
    Scaler,
}

pub struct TensorState {
    pub name: String,
    pub parameter: Tensor,
    pub state: Vec<(&'static str, Tensor)>,
}

impl TensorState {
    /// Turns master weights, which the state holds too, into the model's copy of them.
    pub fn with_weights_in(mut self, dtype: Dtype) -> Self {
        if let Numbers::F32(values) = &mut self.parameter.data
            && cfg!(feature = "full")
            && self.parameter.dtype != dtype
        {
            values.iter_mut().for_each(|value| *value = dtype.round((*value).into()) as f32);
            self.parameter.dtype = dtype;
        }
        self
    }
}

impl Plan {
    /// `uses` may hold more slots than this plan's own, where options change during a run.
    pub fn state_entries(&self, uses: [bool; Slot::COUNT]) -> Vec<(&'static str, StateEntry)> {
        let dialect = self.dialect as usize;
        let mut entries = Vec::new();
        for (buffer, slot) in self.rule.buffers.iter().zip(Slot::STATE) {
            if uses[slot.0] || self.dialect == Dialect::Mindspore {
                entries.push((
                    buffer.names[dialect],
                    if uses[slot.0] { StateEntry::Buffer(slot) } else { StateEntry::Idle },
                ));
            }
        }
        for (index, scalar) in self.rule.scalars.iter().enumerate() {
            let entry =
                if scalar.per_weight { StateEntry::Repeated(index) } else { StateEntry::Scalar(index) };
            entries.extend(scalar.names[dialect].map(|name| (name, entry)));
        }
        if uses[Slot::EMA.0] {
            entries.push(("ema", StateEntry::Buffer(Slot::EMA)));
        }
        if self.watches_loss() {
            entries.push(("plateau", StateEntry::Plateau));
        }
        #[cfg(feature = "full")]
        {
            let master = ("master_weight", StateEntry::Buffer(Slot::PARAMETER));
            entries.extend(self.precision.has_master().then_some(master));
            entries.extend(self.precision.scales_loss().then_some(("loss_scaler", StateEntry::Scaler)));
        }
        entries
    }

    fn start_value(&self, start: Start) -> Option<f64> {
        match start {
            Start::Value(value) => Some(value),
            Start::Option(name) => Some(self.options.number(name)),
            Start::Parameter => None,
        }
    }

    /// What every weight holds in `slot` before the first step. `None` is its own value.
    pub fn first_value(&self, slot: Slot) -> Option<f64> {
        match self.rule.buffers.iter().zip(Slot::STATE).find(|(_, own)| *own == slot) {
            Some((buffer, _)) => self.start_value(buffer.start),
            None => (slot != Slot::PARAMETER && slot != Slot::EMA).then_some(0.0),
        }
    }

    pub fn first_progress(&self) -> Progress {
        let mut progress = Progress {
            #[cfg(feature = "full")]
            scaler: self.precision.first_scaler(),
            ..Progress::default()
        };
        for (value, scalar) in progress.scalars.iter_mut().zip(self.rule.scalars) {
            *value = self.start_value(scalar.start).unwrap_or(0.0);
        }
        progress
    }

    pub fn watches_loss(&self) -> bool {
        self.schedule.as_ref().is_some_and(|schedule| schedule.watches_loss())
    }

    /// Fails if the schedule has no usable rate for the update after `taken`.
    pub fn check_rate(&self, taken: f64) -> Result<()> {
        self.schedule.as_ref().map_or(Ok(()), |schedule| schedule.checked_rate(self.at(taken)).map(drop))
    }

    /// Tells the schedule the loss after a step.
    pub fn observe(&self, loss: f64, progress: &mut Progress) {
        if let Some(schedule) = &self.schedule {
            schedule.observe(loss, self.base_lr, self.group, &mut progress.plateau);
        }
    }

    /// Takes the loss of the batch that update `count` descended. The schedule sees each epoch's mean.
    #[cfg(feature = "full")]
    pub fn observe_batch(&self, loss: f64, count: u32, epoch_length: u32, progress: &mut Progress) {
        if !self.watches_loss() {
            return;
        }
        progress.plateau.epoch_loss += loss;
        if count.is_multiple_of(epoch_length) {
            let total = std::mem::take(&mut progress.plateau.epoch_loss);
            self.observe(total / f64::from(epoch_length), progress);
        }
    }
}

impl StateEntry {
    /// The entry's value, unless it is held in a buffer. Scalars are f64, so that resuming is exact.
    pub fn without_buffer(
        self,
        progress: &Progress,
        shape: &[usize],
        dtype: Dtype,
    ) -> std::result::Result<Tensor, Slot> {
        let filled = |value| Tensor::floats(&vec![value; shape.iter().product()], shape, dtype);
        match self {
            Self::Buffer(slot) => Err(slot),
            Self::Idle => Ok(filled(0.0)),
            Self::Repeated(index) => Ok(filled(progress.scalars[index])),
            Self::Scalar(index) => Ok(Tensor::floats(&[progress.scalars[index]], &[], Dtype::F64)),
            Self::Plateau => Ok(Tensor::floats(&progress.plateau.to_array(), &[4], Dtype::F64)),
            #[cfg(feature = "full")]
            Self::Scaler => Ok(Tensor::floats(&progress.scaler.to_array(), &[3], Dtype::F64)),
        }
    }
}
