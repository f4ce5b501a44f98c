//! A model on its device, with its optimizer and its data. Everything here only enqueues work.

use super::subset::{self, subset_of};
use crate::device::{Buffer, Download, Matrix, Placement, Slot};
use crate::error::Result;
use crate::experiment::divergence::{LARGEST, divisor_slot};
use crate::nn::{Pass, Tools};
use crate::optim::Optimizer;
use crate::problem::Network;
use crate::scene::RunSetup;
use std::rc::Rc;

/// A log entry: the batch's summed loss, and three flags for values that have diverged: among the
/// parameters, in the buffer that the rule divides by, and in the other state.
pub const ENTRY: usize = 4;
/// The most rows that are evaluated at once.
const LARGEST_CHUNK: usize = 1024;

/// The slots that make up a run's state.
pub const LASTING: [Slot; 6] =
    [Slot::PARAMETER, Slot::EMA, Slot::STATE[0], Slot::STATE[1], Slot::STATE[2], Slot::STATE[3]];

#[derive(Clone, Copy)]
pub enum Split {
    Train,
    Test,
}

/// Which of a split's rows are scored.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    All,
    /// Those of [`subset_of`].
    Subset,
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

/// A split's mean loss and accuracy, once the device has settled.
pub struct Scoring(Download, usize);

impl Scoring {
    pub fn take(self) -> Result<[f64; 2]> {
        let totals = self.0.take()?.into_f64();
        Ok([0, 1].map(|which| totals.iter().skip(which).step_by(2).sum::<f64>() / self.1 as f64))
    }
}

pub struct Learner {
    pub network: Rc<Network>,
    pub placement: Placement,
    pub optimizer: Optimizer,
    pub tools: Tools,
    pub data: Rc<Resident>,
    pub training: Pass,
    evaluation: Pass,
    order: Buffer,
    /// The epoch that `order` is of.
    epoch: Option<u32>,
}

/// Rows evaluated at once: many, to save dispatches, but within 16 MB. On a GPU, a small model's
/// dispatches cost more than its spare rows.
fn evaluation_rows(network: &Network, on_gpu: bool) -> usize {
    let most = if on_gpu && network.model.work() < 2e3 { LARGEST_CHUNK } else { 128 };
    ((4e6 / Pass::values_per_row(&network.model)) as usize).clamp(1, most)
}

impl Learner {
    /// What a run's state takes, and what all the rest of it does.
    pub fn bytes(network: &Network, setup: &RunSetup) -> (f64, f64) {
        let biases = network.model.mixture.as_ref().map_or(0, |mixture| mixture.experts);
        let (mut state, mut rest) = (biases as f64, 0.0);
        for (index, parameter) in network.model.parameters.iter().enumerate() {
            let uses = setup.uses(index);
            let lasting = LASTING.iter().filter(|slot| uses[slot.0]).count();
            state += (lasting * parameter.len()) as f64;
            rest += setup.eras[0].plans[index].values(uses) - (lasting * parameter.len()) as f64;
        }
        rest +=
            (network.batch + evaluation_rows(network, true)) as f64 * Pass::values_per_row(&network.model);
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
        let mut tools = Tools::new(&placement);
        let mut optimizer = Optimizer::empty(placement.clone());
        for (index, (parameter, plan)) in
            network.model.parameters.iter().zip(&setup.eras[0].plans).enumerate()
        {
            optimizer.add(&parameter.name, &network.first_values(index), plan.clone(), setup.uses(index))?;
        }
        let training = Pass::new(&network.model, network.batch, true, &mut tools);
        let evaluation = Pass::new(
            &network.model,
            evaluation_rows(&network, optimizer.placement().gpu().is_some()),
            false,
            &mut tools,
        );
        let order = tools.device.alloc(network.data.train.rows);
        Ok(Self { network, placement, optimizer, tools, data, training, evaluation, order, epoch: None })
    }

    /// Starts again from step 0 under another placement. It still knows which steps were skipped.
    pub fn rebuild(&mut self, setup: &RunSetup, data: Rc<Resident>, placement: Placement) -> Result<()> {
        let earlier = std::mem::replace(self, Self::new(self.network.clone(), setup, data, placement)?);
        self.optimizer.inherit_skips(&earlier.optimizer, u32::MAX);
        Ok(())
    }

    /// Forgets any NaN that a diverged run left in places that no pass overwrites.
    pub fn clear_batch(&mut self) {
        self.training = Pass::new(&self.network.model, self.network.batch, true, &mut self.tools);
    }

    pub fn step(&self) -> u32 {
        self.optimizer.steps as u32
    }

    /// Applies the gradient that was last measured.
    pub fn update(&mut self) {
        if let Some(mixture) = &mut self.training.mixture {
            mixture.rebalance(&self.tools);
        }
        self.optimizer.update();
    }

    /// Takes the gradient on the next batch, and writes an entry at `at` in the log.
    pub fn measure(&mut self, log: &mut Buffer, at: usize) {
        let (epoch, first) = self.network.batch_after(self.step());
        let Self { network, optimizer, tools, training, .. } = self;
        if let Some(new) = epoch.filter(|_| epoch != self.epoch) {
            self.order.write(&network.order(new));
            self.epoch = epoch;
        }
        let ([x, y], order) = (&self.data.splits[Split::Train as usize], epoch.map(|_| &self.order));
        tools.layers.gather(x, network.data.features, order, first, training.inputs());
        tools.layers.gather(y, 1, order, first, &mut training.targets);
        if let Some(mixture) = &mut training.mixture {
            mixture.draw_noise(|index| network.router_noise(optimizer.steps as u32, index));
        }
        optimizer.lend_model_weights();
        training.forward(&network.model, &optimizer.parameters, Slot::PARAMETER, tools);
        training.score(network.loss, network.batch, tools);
        training.backward(&network.model, &mut optimizer.parameters, tools);
        optimizer.take_back_master_weights();
        optimizer.check_gradients(tools.layers.as_ref());

        tools.layers.pick(Matrix::new(&training.totals, 1, 1), log, at);
        for parameter in &optimizer.parameters {
            let divisor = divisor_slot(&parameter.plan);
            for (slot, buffer) in
                LASTING.iter().filter_map(|slot| Some((*slot, parameter.space.slots.0[slot.0].as_ref()?)))
            {
                let flag = if slot == Slot::PARAMETER { 1 } else { 2 + usize::from(Some(slot) != divisor) };
                tools.layers.watch(buffer, LARGEST, log, at + flag);
            }
        }
    }

    /// Runs `rows` of `inputs`, the first or those in `order`, through the model in chunks. `collect` is given each
    /// chunk's pass, with its first row and how many rows count.
    fn evaluate(
        &mut self,
        (inputs, order): (&Buffer, Option<&Buffer>),
        rows: usize,
        weights: Slot,
        collect: &mut dyn FnMut(&mut Pass, &Tools, usize, usize),
    ) {
        let Self { network, optimizer, tools, evaluation, training, .. } = self;
        for (ours, trained) in evaluation.mixture.iter_mut().zip(&training.mixture) {
            tools.layers.pick(trained.bias.as_row(), &mut ours.bias, 0);
        }
        optimizer.lend_model_weights();
        for first in (0..rows).step_by(evaluation.rows()) {
            tools.layers.gather(inputs, network.data.features, order, first, evaluation.inputs());
            evaluation.forward(&network.model, &optimizer.parameters, weights, tools);
            collect(evaluation, tools, first, evaluation.rows().min(rows - first));
        }
        optimizer.take_back_master_weights();
    }

    /// With the weights in a slot.
    pub fn score(&mut self, split: Split, rows: Rows, weights: Slot) -> Scoring {
        let (data, loss, chunk) = (self.data.clone(), self.network.loss, self.evaluation.rows());
        let [x, y] = &data.splits[split as usize];
        let order = (rows == Rows::Subset).then_some(&data.subsets[split as usize]);
        let rows = order.map_or(y.len(), |_| y.len().min(subset::subset_size(&self.network)));
        let mut totals = self.tools.device.alloc(2 * rows.div_ceil(chunk));
        self.evaluate((x, order), rows, weights, &mut |pass, tools, first, counted| {
            tools.layers.gather(y, 1, order, first, &mut pass.targets);
            pass.score(loss, counted, tools);
            tools.layers.pick(pass.totals.as_row(), &mut totals, 2 * first / chunk);
        });
        Scoring(totals.download(), rows)
    }

    /// The model's outputs for one or more rows, with some to spare at the end.
    pub fn predict(&mut self, inputs: &[f32]) -> Download {
        self.observe(inputs, &Pass::predictions)
    }

    /// The same for any buffer of a pass.
    pub fn observe(&mut self, inputs: &[f32], part: &dyn Fn(&Pass) -> &Buffer) -> Download {
        let rows = inputs.len() / self.network.data.features;
        let width = part(&self.evaluation).len() / self.evaluation.rows();
        let inputs = Buffer::holding(inputs, self.tools.device.as_mut());
        let mut outputs = self.tools.device.alloc(rows.next_multiple_of(self.evaluation.rows()) * width);
        self.evaluate((&inputs, None), rows, Slot::PARAMETER, &mut |pass, tools, first, _| {
            tools.layers.pick(part(pass).as_row(), &mut outputs, first * width);
        });
        outputs.download()
    }
}
