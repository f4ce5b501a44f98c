//! A run's checkpoint as named tensors, and carrying on from one. The scene and the step decide the rest, so a
//! saved run only spares the training: before its step, the run replays from step 0 like any other.

use super::checkpoints::{Checkpoint, Checkpoints, buffers_in};
use super::learner::Learner;
use super::monitor::Monitor;
use super::{NetworkRun, Training};
use crate::device::{Download, Settings};
use crate::error::{Code, Result};
use crate::experiment::{Identity, Stepper};
use crate::input::{Field, Numbers, Range, Tensor, TensorInput};
use crate::lane::Dtype;
use crate::limits::Reservation;
use crate::optim::{Layout, Plan, Slot, StateEntry};
use crate::problem::Network;
use crate::scene::{Problem, RunSetup, Scene, read_step_count};
use std::rc::Rc;

/// The rate of the latest update. Only the report needs it.
const RATE: &str = "optimizer.lr";
/// A run that is this near to its saved step trains on, and so keeps its curves.
const NEAR: u32 = 128;

fn state_name(parameter: &str, entry: &str) -> String {
    format!("optimizer.{parameter}.{entry}")
}

fn own_name(plan: &Plan, index: usize) -> &str {
    &plan.rule().states[index].name
}

/// The name and shape of each buffer of a checkpoint, in its order.
fn buffers(network: &Network, setup: &RunSetup) -> Vec<(String, Vec<usize>)> {
    let mut buffers = Vec::new();
    for (index, (parameter, layout)) in network.model.parameters.iter().zip(&setup.layouts).enumerate() {
        let (name, plan) = (&parameter.name, &setup.eras[0].plans[index]);
        let name_of = |slot: Slot| match slot.state_index() {
            Some(index) => state_name(name, own_name(plan, index)),
            None if slot == Slot::EMA => state_name(name, "ema"),
            None => name.clone(),
        };
        buffers.extend(layout.lasting().map(|slot| (name_of(slot), layout.shape(slot).to_vec())));
    }
    buffers
        .extend(network.model.mixture().map(|it| ("balance_bias".to_owned(), vec![it.layers, it.experts])));
    buffers
}

/// The parts of a parameter's state that the host keeps. Unlike a report, these include the flags of first use.
fn host_entries<'a>(plan: &'a Plan, layout: &'a Layout) -> impl Iterator<Item = (&'a str, StateEntry)> {
    let numbers = (0..plan.rule().states.len()).filter(|index| layout.is_on_host(Slot::state(*index)));
    numbers
        .map(|index| (own_name(plan, index), StateEntry::Scalar(index)))
        .chain(plan.watches_loss().then_some(("plateau", StateEntry::Plateau)))
        .chain(plan.precision.scales_loss().then_some(("loss_scaler", StateEntry::Scaler)))
}

#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct SavedTensors {
    step: u32,
    /// They are the master weights, where a run has those.
    weights: Vec<(String, Tensor)>,
    state: Vec<(String, Tensor)>,
}

/// A run's state, on its way back from the device.
pub struct PendingSave {
    step: u32,
    parameters: Vec<String>,
    values: Download,
    buffers: Vec<(String, Vec<usize>)>,
    dtype: Dtype,
    from_host: Vec<(String, Tensor)>,
}

impl PendingSave {
    /// Call once the device has settled.
    pub fn finish(self) -> Result<SavedTensors> {
        let (values, mut at) = (self.values.take()?, 0);
        let tensors = self.buffers.into_iter().map(|(name, shape)| {
            let own = at..at + shape.iter().product::<usize>();
            at = own.end;
            let (data, dtype) = match &values {
                // Some buffers of a 16-bit run, such as a balancing bias, are never rounded.
                Numbers::F32(all) => {
                    let fits =
                        all[own.clone()].iter().all(|it| self.dtype.round((*it).into()) == f64::from(*it));
                    (Numbers::F32(all[own].to_vec()), if fits { self.dtype } else { Dtype::F32 })
                }
                Numbers::F64(all) => (Numbers::F64(all[own].to_vec()), Dtype::F64),
                Numbers::I32(_) => unreachable!("a buffer holds floats"),
            };
            (name, Tensor { data, shape, dtype })
        });
        let mut parameters = self.parameters.iter().peekable();
        let (weights, state) =
            tensors.chain(self.from_host).partition(|(name, _)| parameters.next_if_eq(&name).is_some());
        Ok(SavedTensors { step: self.step, weights, state })
    }
}

pub struct SavedRun {
    identity: Identity,
    settings: Settings,
    pub step: u32,
    checkpoint: Rc<Checkpoint>,
    lr: f64,
    _memory: Reservation,
}

impl SavedRun {
    /// `field` is the file's own scene, with one run. `tensors` must be just those that this run saves.
    pub fn read(field: &Field, step: &Field, tensors: &Field) -> Result<Self> {
        let scene = Scene::read(field, &Settings::default())?;
        field.get("runs").tuple(1)?;
        let Problem::Network(network) = &scene.runs[0].problem else {
            return Err(Code::WrongProblem.at("problem"));
        };
        step.integer(Range::closed(0.0, scene.steps.map_or(f64::INFINITY, f64::from)))?;
        let (step, setup, mut names) = (read_step_count(step)?, &scene.runs[0], Vec::new());
        let _memory = Reservation::new(Learner::bytes(network, setup).0, &tensors.path)?;
        let mut take = |name: String, shape: &[usize]| {
            let tensor = TensorInput::read(&tensors.get(&name))?;
            names.push(name);
            tensor.expect_shape(shape).map(|()| tensor)
        };

        let mut values = match setup.settings.dtype {
            Dtype::F64 => Numbers::F64(Vec::new()),
            _ => Numbers::F32(Vec::new()),
        };
        for (name, shape) in buffers(network, setup) {
            let tensor = take(name, &shape)?;
            match &mut values {
                Numbers::F32(all) => {
                    let at = all.len();
                    all.resize(at + tensor.len(), 0.0);
                    tensor.copy_f32(&mut all[at..])?;
                }
                Numbers::F64(all) => all.extend(tensor.to_f64()?),
                Numbers::I32(_) => unreachable!("a buffer holds floats"),
            }
        }
        let mut progress = Vec::new();
        for (index, (parameter, layout)) in network.model.parameters.iter().zip(&setup.layouts).enumerate() {
            let plan = &setup.eras[0].plans[index];
            let mut own = plan.first_progress();
            for (name, entry) in host_entries(plan, layout) {
                let tensor = take(state_name(&parameter.name, name), &own.saved(entry).shape)?;
                own.load(entry, &tensor, step)?;
            }
            progress.push(own);
        }
        let lr =
            if tensors.get(RATE).is_given() { take(RATE.to_owned(), &[])?.to_f64()?[0] } else { f64::NAN };
        tensors.only(&names.iter().map(String::as_str).collect::<Vec<_>>())?;

        let checkpoint =
            Checkpoint { values, buffers: setup.layouts.iter().map(buffers_in).collect(), progress };
        let identity = Identity::of_runs(field, &scene).swap_remove(0);
        Ok(Self {
            identity,
            settings: setup.settings.clone(),
            step,
            checkpoint: Rc::new(checkpoint),
            lr,
            _memory,
        })
    }
}

impl Training {
    /// Gives a saved run to each run that has its numbers up to its step, on any device. False if none has.
    pub fn offer(&mut self, saved: &Rc<SavedRun>, field: &Field, scene: &Scene) -> bool {
        let mut is_taken = false;
        for (run, identity) in self.runs.iter_mut().zip(Identity::of_runs(field, scene)) {
            if identity.shared_steps(&saved.identity).is_some_and(|shared| shared >= saved.step)
                && run.setup.settings.same_arithmetic(&saved.settings)
            {
                (run.saved, is_taken) = (Some(saved.clone()), true);
            }
        }
        is_taken
    }
}

impl NetworkRun {
    pub fn save(&self) -> PendingSave {
        let (optimizer, mut from_host) = (&self.learner.optimizer, Vec::new());
        for parameter in &optimizer.parameters {
            let named = |(name, entry)| (state_name(&parameter.name, name), parameter.progress.saved(entry));
            from_host.extend(host_entries(&parameter.plan, &parameter.layout).map(named));
        }
        from_host.extend(
            self.lr.is_finite().then(|| (RATE.to_owned(), Tensor::floats(&[self.lr], &[], Dtype::F64))),
        );
        PendingSave {
            step: self.step(),
            parameters: optimizer.parameters.iter().map(|it| it.name.clone()).collect(),
            values: Checkpoints::download(&self.learner),
            buffers: buffers(&self.learner.network, &self.setup),
            dtype: optimizer.parameters[0].plan.dtype,
            from_host,
        }
    }

    /// Each parameter's name in a file of its weights alone.
    pub fn names_in_file(&self) -> Vec<String> {
        let model = &self.learner.network.model;
        let name = |name: &str| model.transformer().map_or(name.to_owned(), |it| it.name_in_file(name));
        model.parameters.iter().map(|parameter| name(&parameter.name)).collect()
    }

    /// The `config.json` that goes with that file.
    pub fn config(&self) -> Result<String> {
        let Network { model, data, .. } = &*self.learner.network;
        let refusal = || Code::NotInTransformers.at("problem.model.kind").text("value", "kind");
        let dtype = self.learner.optimizer.parameters[0].plan.dtype;
        model.transformer().ok_or_else(refusal)?.config(data.characters().as_deref(), dtype)
    }

    /// The saved step, if the way to `goal` is to begin there, and otherwise 0.
    pub(super) fn saved_origin(&self, goal: u32) -> u32 {
        let (first, reached) = (self.checkpoints.first_step(), self.frontier.0);
        let is_useful = |step: u32| step <= first || step.saturating_sub(reached) > NEAR.min(reached - first);
        self.saved
            .as_ref()
            .map(|saved| saved.step)
            .filter(|step| *step <= goal && is_useful(*step))
            .unwrap_or(0)
    }

    /// Restores a checkpoint, or the saved run. Its curves and checkpoints have no gaps, so they begin again
    /// if `step` lies outside them.
    pub(super) fn restore_from_either(&mut self, step: u32) -> Result<()> {
        let saved = self.saved.clone().filter(|saved| saved.step == step);
        if !(self.checkpoints.first_step()..=self.frontier.0).contains(&step) {
            self.checkpoints.begin_at(step, saved.as_ref().map(|saved| &saved.checkpoint));
            self.frontier = (step, 0.0);
            self.monitor = self.monitor.as_ref().map(|_| Monitor::new(&self.learner.network, step));
        }
        let Some(saved) = saved.filter(|_| step > 0 && step == self.checkpoints.first_step()) else {
            return self.checkpoints.restore(step, &mut self.learner, &self.setup);
        };
        self.lr = saved.lr;
        Checkpoints::put_back(Some(&saved.checkpoint), step, &mut self.learner, &self.setup)
    }
}
