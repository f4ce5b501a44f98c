//! A model on its device, with its optimizer and its data. Everything here only enqueues work.

use super::probes::{CurvatureProbe, SamProbe};
use super::scoring::Rows;
use super::subset::{self, subset_of};
use crate::device::layers::Lookup;
use crate::device::{Buffer, Download, Matrix, Placement};
use crate::error::Result;
use crate::experiment::divergence::{LARGEST, divisor_slot};
use crate::nn::{Part, Pass};
use crate::optim::{Optimizer, Parameter, Slot};
use crate::problem::Network;
use crate::scene::RunSetup;
use std::ops::Range;
use std::rc::Rc;

/// A log entry: the batch's summed loss; three flags for values that have diverged, among the parameters,
/// in the buffer that the rule divides by, and in the other state; and a transformer's largest attention logit.
pub const ENTRY: usize = 5;
pub const LARGEST_LOGIT: usize = 4;
/// The most rows that are evaluated at once.
const LARGEST_CHUNK: usize = 1024;

#[derive(Clone, Copy)]
pub enum Split {
    Train,
    Test,
}

/// A data set on a device, shared by the runs there.
pub struct Resident {
    placement: Placement,
    /// Inputs and targets, by split.
    splits: [[Buffer; 2]; 2],
    /// The rows of each split's subset, repeated to fill the last chunk that is evaluated.
    subsets: [Buffer; 2],
}

impl Resident {
    pub fn new(network: &Network, placement: &Placement) -> Self {
        let (data, mut device) = (&network.data, placement.device());
        let mut holding = |values: &Vec<f64>| {
            let mut buffer = device.alloc(values.len());
            buffer.write(values);
            buffer
        };
        let splits = [&data.train, &data.test].map(|split| [&split.x, &split.y].map(&mut holding));
        let subsets = [&data.train, &data.test].map(|split| {
            let rows = subset_of(network, split.rows).into_iter().map(|row| row as f64).cycle();
            holding(&rows.take(subset::MOST_ROWS + LARGEST_CHUNK).collect())
        });
        Self { placement: placement.clone(), splits, subsets }
    }

    pub fn suits(&self, placement: &Placement) -> bool {
        (self.placement.target(), self.placement.dtype()) == (placement.target(), placement.dtype())
    }
}

pub struct Learner {
    pub network: Rc<Network>,
    pub placement: Placement,
    pub optimizer: Optimizer,
    pub data: Rc<Resident>,
    pub training: Pass,
    evaluation: Pass,
    sam: Option<SamProbe>,
    curvature: Option<CurvatureProbe>,
    /// Each buffer that must stay in range: its parameter, its slot, and its flag in a log entry.
    watched: Vec<(usize, Slot, usize)>,
    order: Buffer,
    /// The epoch that `order` is of.
    epoch: Option<u32>,
    /// The milliseconds after which an update or a pass is put off, to be called again. Without it they run to the end.
    pub slice: Option<f64>,
}

/// Rows evaluated at once: many, to save dispatches, but within 16 MB. On a GPU, a small model's
/// dispatches cost more than its spare rows.
fn evaluation_rows(network: &Network, on_gpu: bool) -> usize {
    let most = if on_gpu && network.model.work() < 2e3 { LARGEST_CHUNK } else { 128 };
    ((4e6 / network.model.example_cost.values) as usize).clamp(1, most)
}

/// Inputs and any targets, each with the width of its rows and the part of a pass that they go to.
fn tables_of<'a>(
    network: &Network,
    inputs: &'a Buffer,
    targets: Option<&'a Buffer>,
) -> impl Iterator<Item = (&'a Buffer, usize, Part)> + use<'a> {
    let targets = targets.map(|targets| (targets, network.model.predictions(), Part::Targets));
    [(inputs, network.data.features, Part::Inputs)].into_iter().chain(targets)
}

/// Swaps each parameter's buffer in a slot with a part of a pass. Call it again to take them back.
#[inline(always)]
pub(super) fn exchange(parameters: &mut [Parameter], slot: Slot, pass: &mut Pass, part: fn(usize) -> Part) {
    for (index, parameter) in parameters.iter_mut().enumerate() {
        parameter[slot].swap(&mut pass[part(index)]);
    }
}

impl Learner {
    /// What a run's state takes, and what all the rest of it does.
    pub fn bytes(network: &Network, setup: &RunSetup) -> (f64, f64) {
        let biases = network.model.mixture().map_or(0, |mixture| mixture.layers * mixture.experts);
        let (mut state, mut rest) = (biases as f64, 0.0);
        // Parameters that share their plans take the same room.
        let mut most = vec![None; setup.eras[0].plans.distinct.len()];
        for (index, layout) in setup.layouts.iter().enumerate() {
            let lasting: f64 = layout.lasting().map(|slot| layout.len(slot) as f64).sum();
            let in_each_era =
                setup.eras.iter().map(|era| era.plans[index].values(layout, setup.settings.fused));
            let most = most[setup.eras[0].plans.places[index]]
                .get_or_insert_with(|| in_each_era.fold(0.0, f64::max));
            (state, rest) = (state + lasting, rest + *most - lasting);
        }
        let (model, weights) = (&network.model, network.model.size() as f64);
        let pass = |values| model.values_under(values, &setup.settings);
        rest += pass(network.batch_cost.values)
            + pass(evaluation_rows(network, true) as f64 * model.example_cost.values);
        if setup.sam().is_some() {
            rest += pass(network.batch_cost.values) + 2.0 * weights;
        }
        if setup.needs_curvature() {
            rest += pass(network.batch as f64 * model.example_cost.values) + 2.0 * weights;
        }
        rest += network
            .model
            .workspace_values(network.batch.max(evaluation_rows(network, true)), &setup.settings);
        let each = setup.settings.dtype.bytes() as f64;
        (state * each, rest * each)
    }

    /// Its share of the data's memory: the host's copy, and the device's.
    pub fn data_bytes(&self) -> f64 {
        let values: usize = self.data.splits.iter().flatten().map(Buffer::len).sum();
        (values * (size_of::<f64>() + self.placement.dtype().bytes().max(4))) as f64
            / Rc::strong_count(&self.data) as f64
    }

    pub fn new(
        network: Rc<Network>,
        setup: &RunSetup,
        data: Rc<Resident>,
        placement: Placement,
    ) -> Result<Self> {
        let (mut optimizer, mut watched) = (Optimizer::new(&placement), Vec::new());
        for (index, (plan, layout)) in setup.eras[0].plans.iter().zip(&setup.layouts).enumerate() {
            optimizer.add(
                &network.model.parameters[index].name,
                &network.first_values(index),
                plan,
                layout,
            )?;
            let flag = |slot| {
                if slot == Slot::PARAMETER { 1 } else { 2 + usize::from(Some(slot) != divisor_slot(plan)) }
            };
            watched.extend(layout.lasting().map(|slot| (index, slot, flag(slot))));
        }
        if placement.gpu().is_some() {
            optimizer.pack();
            // One dispatch can then check a slot of every parameter.
            watched.sort_by_key(|(_, slot, _)| slot.0);
        }
        let (rows, backend) = (evaluation_rows(&network, placement.gpu().is_some()), &mut optimizer.backend);
        let training = Pass::new(&network.model, network.loss, network.batch, true, backend);
        let evaluation = Pass::new(&network.model, network.loss, rows, false, backend);
        let order = backend.device.alloc(network.data.train.rows);
        let sam = setup.sam().map(|sam| SamProbe::new(sam, &network, backend));
        let curvature = setup.needs_curvature().then(|| CurvatureProbe::new(&network, backend));
        Ok(Self {
            network,
            placement,
            optimizer,
            data,
            training,
            evaluation,
            sam,
            curvature,
            watched,
            order,
            epoch: None,
            slice: None,
        })
    }

    pub fn step(&self) -> u32 {
        self.optimizer.steps as u32
    }

    /// Gives the rule whatever else the next update asks of the model. Call before `update`.
    /// Says whether that took a pass through the model.
    pub fn prepare_update(&mut self) -> bool {
        let probe = self.curvature.as_mut().filter(|_| !self.optimizer.is_updating());
        probe.is_some_and(|probe| probe.run(&self.network, &mut self.optimizer, &mut self.training))
    }

    /// Applies the gradient that was last measured. False if it must be called again, as [`Optimizer::update`].
    pub fn update(&mut self) -> bool {
        if !self.optimizer.is_updating() {
            self.training.rebalance(&mut self.optimizer.backend);
        }
        self.optimizer.backend.allow(self.slice);
        let is_done = self.optimizer.update();
        self.optimizer.backend.allow(None);
        is_done
    }

    /// Takes the gradient on the next batch, or on a bad one in its place, and writes an entry at `at` in the log.
    /// False if its slice ran out, and it must be called again.
    pub fn measure(&mut self, is_bad: bool, log: &mut Buffer, at: usize) -> bool {
        let (epoch, first) = self.network.batch_after(self.step());
        let Self { network, optimizer, training, .. } = self;
        if let Some(new) = epoch.filter(|_| epoch != self.epoch) {
            self.order.write(&network.order(new));
            self.epoch = epoch;
        }
        let ([x, y], order) = (&self.data.splits[Split::Train as usize], epoch.map(|_| &self.order));
        let shift = epoch.map_or(0, |epoch| network.shift_of(epoch));
        for (table, width, part) in tables_of(network, x, Some(y)) {
            optimizer.backend.layers.gather(
                table,
                Lookup { width, order, first, shift },
                &mut training[part],
            );
            if is_bad {
                let repeated = vec![network.rarest_token() as f64; training[part].len()];
                training[part].write(&repeated);
            }
        }
        if let Some(mixture) = network.model.mixture().filter(|mixture| mixture.noise > 0.0) {
            let noise = |index| mixture.noise * network.router_noise(optimizer.steps as u32, index as u32);
            let values: Vec<_> = (0..training[Part::Noise].len()).map(noise).collect();
            training[Part::Noise].write(&values);
        }
        let exchange_all = |parameters: &mut [Parameter], training: &mut Pass| {
            exchange(parameters, Slot::PARAMETER, training, Part::Parameter);
            exchange(parameters, Slot::GRADIENT, training, Part::Gradient);
        };
        training.set_loss_scale(optimizer.parameters[0].progress.scaler.scale);
        exchange_all(&mut optimizer.parameters, training);
        optimizer.backend.allow(self.slice);
        let is_done = training.run(network.batch, &mut optimizer.backend);
        optimizer.backend.allow(None);
        exchange_all(&mut optimizer.parameters, training);
        if !is_done {
            return false;
        }
        if let Some(probe) = &mut self.sam {
            probe.run(optimizer, training);
        }
        optimizer.check_gradients();

        optimizer.backend.layers.pick(Matrix::new(&training[Part::Totals], 1, 1), log, at);
        if let Some(logit) = training.get(Part::LargestLogit) {
            optimizer.backend.layers.pick(logit.as_row(), log, at + LARGEST_LOGIT);
        }
        for (index, slot, flag) in &self.watched {
            optimizer.backend.layers.watch(&optimizer.parameters[*index][*slot], LARGEST, log, at + flag);
        }
        true
    }

    /// Runs `rows` of `inputs`, or those at such places in `order`, through the model in chunks, and scores
    /// them against any `targets`. Gives one part of each chunk's pass, end to end.
    fn evaluate(
        &mut self,
        (inputs, targets, order): (&Buffer, Option<&Buffer>, Option<&Buffer>),
        rows: Range<usize>,
        weights: Slot,
        part: Part,
    ) -> Download {
        let Self { network, optimizer, evaluation, training, .. } = self;
        let (chunk, len) = (evaluation.rows(), evaluation[part].len());
        let mut collected = optimizer.backend.device.alloc(rows.len().div_ceil(chunk) * len);
        let mut exchange_all = |parameters: &mut [Parameter], evaluation: &mut Pass| {
            exchange(parameters, weights, evaluation, Part::Parameter);
            training[Part::Bias].swap(&mut evaluation[Part::Bias]);
        };
        exchange_all(&mut optimizer.parameters, evaluation);
        for (index, first) in rows.clone().step_by(chunk).enumerate() {
            for (table, width, part) in tables_of(network, inputs, targets) {
                let lookup = Lookup { width, order, first, shift: 0 };
                optimizer.backend.layers.gather(table, lookup, &mut evaluation[part]);
            }
            evaluation.run(targets.map_or(0, |_| chunk.min(rows.end - first)), &mut optimizer.backend);
            optimizer.backend.layers.pick(evaluation[part].as_row(), &mut collected, index * len);
        }
        exchange_all(&mut optimizer.parameters, evaluation);
        collected.download()
    }

    /// The rows that are evaluated at once.
    pub fn chunk_rows(&self) -> usize {
        self.evaluation.rows()
    }

    /// Each chunk's summed loss and count of right answers, with the weights in a slot.
    pub fn score(&mut self, (split, which, weights): (Split, Rows, Slot), rows: Range<usize>) -> Download {
        let data = self.data.clone();
        let [x, y] = &data.splits[split as usize];
        let order = (which == Rows::Subset).then_some(&data.subsets[split as usize]);
        self.evaluate((x, Some(y), order), rows, weights, Part::Totals)
    }

    /// The model's outputs for one or more rows, with some to spare at the end.
    pub fn predict(&mut self, inputs: &[f32]) -> Download {
        self.observe(inputs, Part::Outputs)
    }

    /// The same for any buffer of a pass.
    pub fn observe(&mut self, inputs: &[f32], part: Part) -> Download {
        let rows = inputs.len() / self.network.data.features;
        let inputs = Buffer::holding(inputs, self.optimizer.backend.device.as_mut());
        self.evaluate((&inputs, None, None), 0..rows, Slot::PARAMETER, part)
    }
}
