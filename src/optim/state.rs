//! A tensor's optimizer state under its framework's names: what `read` gives and resuming takes.

use super::scaler::Scaler;
use super::schedule::Plateau;
use super::{Layout, Plan, Slot};
use crate::error::{Code, Result};
use crate::input::{Dialect, Numbers, Tensor, TensorInput};
use crate::lane::Dtype;
use crate::limits::RULE_STATES;

/// The part of a tensor's state that the host keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "full", derive(serde::Serialize, serde::Deserialize))]
pub struct Progress {
    /// By the index of the rule's state, where that is one number.
    pub state: [f64; RULE_STATES.most],
    pub plateau: Plateau,
    pub scaler: Scaler,
}

impl Progress {
    /// How many updates `count` steps make, since a step that loss scaling skips makes none.
    pub(super) fn updates_by(&self, count: f64) -> f64 {
        (count - self.scaler.skipped).max(1.0)
    }

    /// An entry as a network's saved run holds it. A plateau there is part of the way through an epoch.
    pub fn saved(&self, entry: StateEntry) -> Tensor {
        let list = |values: &[f64]| Tensor::floats(values, &[values.len()], Dtype::F64);
        match entry {
            StateEntry::Scalar(index) => Tensor::floats(&[self.state[index]], &[], Dtype::F64),
            StateEntry::Plateau => list(&[&self.plateau.to_array()[..], &[self.plateau.epoch_loss]].concat()),
            StateEntry::Scaler => list(&self.scaler.to_array()),
            _ => unreachable!("the host keeps no other entry"),
        }
    }

    /// Takes back what `saved` gave after `step` steps.
    pub fn load(&mut self, entry: StateEntry, tensor: &TensorInput, step: u32) -> Result<()> {
        let values = tensor.to_f64()?;
        match entry {
            StateEntry::Scalar(index) => self.state[index] = values[0],
            StateEntry::Plateau => {
                self.plateau = Plateau::from_slice(&values);
                self.plateau.epoch_loss = values[4];
            }
            StateEntry::Scaler => self.scaler = Scaler::read(tensor, step.into())?,
            _ => unreachable!("the host keeps no other entry"),
        }
        Ok(())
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
    Scaler,
}

pub struct TensorState {
    pub name: String,
    pub parameter: Tensor,
    pub state: Vec<(String, Tensor)>,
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
    /// `layout` may hold more than this plan's own, where options change during a run.
    pub fn state_entries(&self, layout: &Layout) -> Vec<(String, StateEntry)> {
        let lists_all = self.rule().dialect == Dialect::Mindspore;
        let (mut entries, mut numbers) = (Vec::new(), Vec::new());
        for (index, spec) in self.rule().states.iter().enumerate() {
            let (slot, name) = (Slot::state(index), spec.name.clone());
            match layout.is_on_host(slot) {
                true if !spec.is_first_use_flag => numbers.push((name, StateEntry::Scalar(index))),
                true if lists_all => numbers.push((name, StateEntry::Repeated(index))),
                false if layout.has(slot) => entries.push((name, StateEntry::Buffer(slot))),
                false if lists_all => entries.push((name, StateEntry::Idle)),
                _ => {}
            }
        }
        entries.append(&mut numbers);
        let others = [
            ("ema", StateEntry::Buffer(Slot::EMA), layout.has(Slot::EMA)),
            ("plateau", StateEntry::Plateau, self.watches_loss()),
            ("master_weight", StateEntry::Buffer(Slot::PARAMETER), self.precision.master_weights),
            ("loss_scaler", StateEntry::Scaler, self.precision.scales_loss()),
        ];
        entries.extend(others.into_iter().filter(|it| it.2).map(|(name, entry, _)| (name.to_owned(), entry)));
        entries
    }

    /// Fails if the rule's state has the name of an entry that the recipe adds, which would hide it.
    pub(super) fn check_state_names(&self, path: &str) -> Result<()> {
        if self.rule().is_built_in {
            return Ok(());
        }
        let entries = self.state_entries(&self.update.layout);
        let is_repeated = |name: &String| entries.iter().filter(|(other, _)| other == name).count() > 1;
        let taken = entries.iter().find(|(name, _)| is_repeated(name));
        taken.map_or(Ok(()), |(name, _)| Err(Code::RuleStateName.at(path).text("value", name)))
    }

    /// What every value of `slot` is before the first step. `None` is the weight's own value.
    pub fn first_value(&self, slot: Slot) -> Option<f64> {
        match slot.state_index() {
            Some(index) if self.update.starts_at_weights[index] => None,
            Some(index) => Some(self.first_progress().state[index]),
            None => (!slot.lasts()).then_some(0.0),
        }
    }

    pub fn first_progress(&self) -> Progress {
        let mut progress = Progress { scaler: self.precision.first_scaler(), ..Progress::default() };
        let mut first = self.clone();
        first.follow_schedule(1.0, &progress);
        let starts = self.update.starts.evaluate(&first.scalars(1.0, &progress));
        progress.state[..starts.len()].copy_from_slice(&starts);
        progress
    }

    pub fn watches_loss(&self) -> bool {
        self.schedule.as_ref().is_some_and(|schedule| schedule.watches_loss())
    }

    /// Fails if the schedule has no usable rate for the update after `taken`, or a formula no usable value.
    pub fn check_rate(&self, taken: f64) -> Result<()> {
        self.options.formulas.check(taken + 1.0).and_then(|()| self.check_schedule(taken))
    }

    /// The same for the schedule alone. It has no say in a rule without an `lr`.
    pub fn check_schedule(&self, taken: f64) -> Result<()> {
        let (at, schedule) = (self.at(taken), self.schedule.as_ref());
        schedule.filter(|_| !at.base.is_nan()).map_or(Ok(()), |schedule| schedule.checked_rate(at).map(drop))
    }

    /// Tells the schedule the loss after a step.
    pub fn observe(&self, loss: f64, progress: &mut Progress) {
        if let Some(schedule) = &self.schedule {
            schedule.observe(loss, self.base_lr, self.group, &mut progress.plateau);
        }
    }

    /// Takes the loss of the batch that update `count` descended. The schedule sees each epoch's mean.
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
    pub fn without_buffer(self, progress: &Progress, plan: &Plan) -> std::result::Result<Tensor, Slot> {
        let filled = |value| Tensor::floats(&vec![value; plan.len()], &plan.shape, plan.dtype);
        match self {
            Self::Buffer(slot) => Err(slot),
            Self::Idle => Ok(filled(0.0)),
            Self::Repeated(index) => Ok(filled(progress.state[index])),
            Self::Scalar(index) => Ok(Tensor::floats(&[progress.state[index]], &[], Dtype::F64)),
            Self::Plateau => Ok(Tensor::floats(&progress.plateau.to_array(), &[4], Dtype::F64)),
            Self::Scaler => Ok(Tensor::floats(&progress.scaler.to_array(), &[3], Dtype::F64)),
        }
    }
}
