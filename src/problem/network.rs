//! A model, the data that it learns from, and the order in which it sees that data.

use super::data::{DataSpec, Dataset, Ids, Task, USUAL_CONTEXT, check_f32};
use super::random::{Purpose, gumbel, normal, uniform};
use super::weights::read_weights;
use crate::device::layers::Loss;
use crate::error::{Code, Result};
use crate::input::{Dialect, Field, OptionSpec, Options, Range, TensorInput};
use crate::lane::Dtype;
use crate::nn::{Cost, Model, Sequence, Start};
use std::cell::RefCell;

pub static TRAINING_OPTIONS: &[OptionSpec] = &[
    OptionSpec::integer("batch_size", &[""], "Examples in each step's gradient. Fewer is noisier.")
        .default(&[64.0])
        .within(Range::at_least(1.0))
        .log(1.0, 1024.0),
    OptionSpec::choice(
        "loss",
        &["auto", "cross_entropy", "mse"],
        "How error is measured. Auto is cross-entropy for classes, and otherwise squared error.",
    ),
    OptionSpec::flag("shuffle", "Take the examples in a new order each epoch, the same for every run.")
        .default(&[1.0]),
];

pub static CONTEXT_OPTIONS: &[OptionSpec] =
    &[OptionSpec::integer("context", &[""], "How many characters the model sees at once.")
        .default(&[USUAL_CONTEXT])
        .within(Range::at_least(1.0))
        .log(4.0, 256.0)];

thread_local!(static FILES: RefCell<Vec<(String, Vec<u8>)>> = const { RefCell::new(Vec::new()) });

/// Keeps a data set's file, which the host fetches when a scene fails for want of it.
pub fn provide_file(name: &str, bytes: Vec<u8>) {
    FILES.with_borrow_mut(|files| {
        files.retain(|(other, _)| other != name);
        files.push((name.to_owned(), bytes));
    });
}

fn read_data(problem: &Field, seed: u32, ids: Ids) -> Result<Dataset> {
    let spec = DataSpec::read(problem, seed, ids)?;
    let Some(wanted) = spec.file() else { return spec.build(&[]) };
    FILES.with_borrow(|files| match files.iter().find(|(name, _)| name == wanted) {
        Some((_, bytes)) => spec.build(bytes),
        None => Err(Code::NeedsFile.at(&problem.get("data").path).text("value", wanted)),
    })
}

fn read_model(problem: &Field, data: &Dataset) -> Result<Model> {
    let (field, features) = (&problem.get("model"), data.features);
    let model = match &data.task {
        Task::Classify(classes) => Model::read(field, features, data.image, classes.len())?,
        Task::Regress => Model::read(field, features, data.image, 1)?,
        Task::NextToken(tokens) => {
            let (predicted, kinds) = (tokens.predicted, tokens.vocabulary.len());
            return Model::read_transformer(field, Sequence { context: features, predicted, kinds });
        }
    };
    problem.get("context").given().map_or(Ok(model), |context| Err(context.error(Code::NeedsTransformer)))
}

pub struct Network {
    pub data: Dataset,
    pub model: Model,
    pub loss: Loss,
    /// At most the number of training rows.
    pub batch: usize,
    pub batch_cost: Cost,
    shuffle: bool,
    pub seed: u32,
    /// For each parameter, its first values if the scene gives them.
    given: Vec<Option<Vec<f64>>>,
}

impl Network {
    pub fn read(field: &Field, seed: u32) -> Result<Self> {
        Self::read_with(field, seed, Ids::LeftOut).or_else(|error| match error.0.code {
            // A stored scene's weights may have been trained with its ids.
            Code::WrongShape => Self::read_with(field, seed, Ids::Kept).map_err(|_| error),
            _ => Err(error),
        })
    }

    fn read_with(field: &Field, seed: u32, ids: Ids) -> Result<Self> {
        let options =
            Options::read(TRAINING_OPTIONS, field, Dialect::Torch, &["kind", "data", "model", "context"])?;
        let data = read_data(field, seed, ids)?;
        let loss = match (&data.task, options.choice("loss")) {
            (Task::Regress, "cross_entropy") => return Err(field.get("loss").error(Code::NeedsClasses)),
            (Task::Regress, _) | (_, "mse") => Loss::SquaredError,
            _ => Loss::CrossEntropy,
        };
        let model = read_model(field, &data)?;
        let batch = options.number("batch_size").min(data.train.rows as f64) as usize;
        let batch_cost = model.batch_cost(batch, &field.get("batch_size").path)?;

        let given = read_weights(&field.get("model"), &model, &data)?;
        Ok(Self { data, model, loss, batch, batch_cost, shuffle: options.is_on("shuffle"), seed, given })
    }

    /// Only an f64 run can take tensors whose values are too large for f32. `field` is the problem.
    pub fn check_range(&self, field: &Field, dtypes: &[Dtype]) -> Result<()> {
        let overflows = || self.data.values().any(|value| (value as f32).is_infinite());
        let is_narrow = dtypes.iter().any(|dtype| *dtype != Dtype::F64);
        if is_narrow && overflows() { check_f32(&field.get("data")) } else { Ok(()) }
    }

    /// What its data takes on the host and on one device, and its given weights.
    pub fn bytes(&self) -> f64 {
        let data: usize = [&self.data.train, &self.data.test].iter().map(|it| it.x.len() + it.y.len()).sum();
        let given: usize = self.given.iter().flatten().map(Vec::len).sum();
        (size_of::<f64>() + size_of::<f32>()) as f64 * data as f64 + (size_of::<f64>() * given) as f64
    }

    pub fn classifies(&self) -> bool {
        self.data.task != Task::Regress
    }

    /// Whether the scene gives a parameter's first values.
    pub fn is_given(&self, index: usize) -> bool {
        self.given[index].is_some()
    }

    /// The same for every run. They are f32 values, so that precisions start level too.
    pub fn first_values(&self, index: usize) -> TensorInput<'static> {
        let parameter = &self.model.parameters[index];
        let value = |at: u32| match parameter.start {
            Start::Value(value) => value,
            Start::Normal { zero_row, .. } if zero_row == Some(at as usize / parameter.shape[1]) => 0.0,
            Start::Normal { deviation, .. } => {
                f64::from((deviation * normal(self.seed, Purpose::Weights, index as u32, at)) as f32)
            }
            Start::Within(reach) => f64::from(
                (reach * (2.0 * uniform(self.seed, Purpose::Weights, index as u32, at) - 1.0)) as f32,
            ),
        };
        let values =
            self.given[index].clone().unwrap_or_else(|| (0..parameter.len() as u32).map(value).collect());
        TensorInput::listed(values, &parameter.shape, &format!("problem.model.weights.{}", parameter.name))
    }

    /// The steps in an epoch: the whole batches that the training rows fill.
    pub fn epoch_length(&self) -> u32 {
        (self.data.train.rows / self.batch) as u32
    }

    /// The epoch whose order the batch after `step` updates follows, if any, and where in it the
    /// batch starts. A shuffled epoch leaves out the rows that do not fill a batch.
    pub fn batch_after(&self, step: u32) -> (Option<u32>, usize) {
        let rows = self.data.train.rows;
        let per_epoch = self.epoch_length();
        match self.shuffle {
            true => (Some(step / per_epoch), (step % per_epoch) as usize * self.batch),
            false => (None, (u64::from(step) * self.batch as u64 % rows as u64) as usize),
        }
    }

    /// How many characters into a text an epoch's rows start, so that each epoch cuts it in other places.
    pub fn shift_of(&self, epoch: u32) -> usize {
        let spare = self.data.train.x.len() % self.data.features;
        (uniform(self.seed, Purpose::TextShift, epoch, 0) * (spare + 1) as f64) as usize
    }

    /// The token that a bad batch repeats: the rarest among the training targets.
    pub fn rarest_token(&self) -> usize {
        let mut counts = vec![0; self.model.outputs()];
        self.data.train.y.iter().for_each(|id| counts[*id as usize] += 1);
        (0..counts.len()).filter(|id| counts[*id] > 0).min_by_key(|id| counts[*id]).unwrap_or(0)
    }

    /// For the router's logits on the batch after `step` updates, before it is scaled.
    pub fn router_noise(&self, step: u32, index: u32) -> f64 {
        normal(self.seed, Purpose::RouterNoise, step, index)
    }

    /// Added to one of the model's outputs, it draws a label from the model: by Gumbel's method among classes,
    /// and otherwise from a normal distribution.
    pub fn label_noise(&self, step: u32, index: u32) -> f64 {
        match self.loss {
            Loss::CrossEntropy => gumbel(self.seed, Purpose::SampledLabels, step, index),
            Loss::SquaredError => normal(self.seed, Purpose::SampledLabels, step, index),
        }
    }

    /// All of `rows` if they are no more than `size`. Else a seeded row from each of so many equal stretches, as
    /// data may come sorted.
    pub fn spread_rows(&self, rows: usize, size: usize) -> Vec<usize> {
        let size = size.min(rows);
        let boundary = |stretch: usize| (stretch as u64 * rows as u64 / size as u64) as usize;
        let pick = |stretch: usize| {
            let (from, to) = (boundary(stretch), boundary(stretch + 1));
            from + (uniform(self.seed, Purpose::ScoredRows, 0, stretch as u32) * (to - from) as f64) as usize
        };
        (0..size).map(pick).collect()
    }

    /// The training rows' indices, shuffled.
    pub fn order(&self, epoch: u32) -> Vec<f64> {
        let mut order = vec![0.0; self.data.train.rows];
        for row in 0..order.len() {
            let other =
                (uniform(self.seed, Purpose::BatchOrder, epoch, row as u32) * (row + 1) as f64) as usize;
            order[row] = row as f64;
            order.swap(row, other);
        }
        order
    }
}
