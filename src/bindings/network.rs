//! What is particular to training a network: its data files, reports and views.

use super::experiment::ExperimentHandle;
use super::outgoing::{NamedTensor, promise, to_js};
use crate::device::Gpu;
use crate::error::{Code, Result};
use crate::experiment::Subject;
use crate::experiment::network::{Effort, NetworkRun, Training, subset_of};
use crate::input::Numbers;
use crate::optim::EMBEDDINGS;
use crate::plot::{Chart, TrainingChartRequest, TrainingTopic};
use crate::problem::data::{Note, Split, Task, Tokens};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// The milliseconds of one turn at a slow step, or at the test split.
const SLICE_MS: f64 = 50.0;

#[wasm_bindgen(js_name = provideFile)]
pub fn provide_file(name: &str, bytes: Vec<u8>) {
    crate::problem::provide_file(name, bytes);
}

#[derive(serde::Serialize, tsify::Tsify)]
struct TensorSummary {
    name: String,
    shape: Vec<usize>,
    /// Height and width, where each row is a picture.
    tile: Option<[usize; 2]>,
    is_embedding: bool,
}

/// A run that an edit has restarted is behind the others, until it has caught up.
#[derive(serde::Serialize, tsify::Tsify)]
struct RunPosition {
    id: u32,
    step: u32,
    /// The step of the seed that is furthest behind.
    slowest: u32,
}

/// The rows of a split that the curves are scored on: all, or a seeded sample.
#[derive(serde::Serialize, tsify::Tsify)]
struct Excerpt {
    /// In the whole split.
    rows: usize,
    #[tsify(type = "Float32Array")]
    x: Numbers,
    #[tsify(type = "Float32Array")]
    y: Numbers,
}

#[derive(serde::Serialize, tsify::Tsify)]
struct TokenSummary {
    is_text: bool,
    /// How many of an example's last positions are scored.
    predicted: usize,
}

#[derive(serde::Serialize, tsify::Tsify)]
struct NetworkSummary {
    features: usize,
    /// The first two.
    feature_names: Vec<String>,
    /// Empty for regression.
    classes: Vec<String>,
    /// What a transformer's tokens are. `classes` then lists them.
    tokens: Option<TokenSummary>,
    image: Option<[usize; 2]>,
    train: Excerpt,
    test: Excerpt,
    notes: Vec<Note>,
    tensors: Vec<TensorSummary>,
    /// Multiplications in one example's forward pass.
    work: f64,
    batch: usize,
    /// The runs that have this same data, and the most `work` among them.
    peers: Vec<usize>,
    most_work: f64,
}

pub(super) fn gpu_of(training: &Training) -> Option<Gpu> {
    training.all().find_map(|run| run.placement().gpu().cloned())
}

pub(super) async fn settled(gpu: Option<Gpu>) {
    if let Some(gpu) = gpu {
        gpu.settled().await;
    }
}

impl ExperimentHandle {
    pub(super) fn training(&mut self) -> Result<&mut Training> {
        match &mut self.experiment.subject {
            Subject::Network(training) => Ok(training),
            _ => Err(Code::WrongProblem.at("problem")),
        }
    }
}

#[wasm_bindgen]
impl ExperimentHandle {
    /// Lets `work` return early, within a step if that is slow.
    #[wasm_bindgen(js_name = sliceSteps)]
    pub fn slice_steps(&mut self) -> Result<()> {
        self.training()?.slice = Some(SLICE_MS);
        Ok(())
    }

    #[wasm_bindgen(js_name = isMidway)]
    pub fn is_midway(&self) -> bool {
        self.experiment.is_midway()
    }

    /// Scores some more of the test split, and gives the share that was done before. At 1, a report has no more to do.
    #[wasm_bindgen(js_name = testSome, unchecked_return_type = "Promise<number>")]
    pub fn test_some(&mut self) -> Result<Promise> {
        let (training, mut slice, mut shares) = (self.training()?, Some(SLICE_MS), Vec::new());
        for run in training.in_scoring_order() {
            let share = run.test_some(slice)?;
            slice = slice.filter(|_| share == 1.0);
            shares.push(share);
        }
        let gpu = gpu_of(training);
        Ok(promise(async move {
            settled(gpu).await;
            Ok(if slice.is_some() { 1.0 } else { shares.iter().sum::<f64>() / shares.len() as f64 }.into())
        }))
    }

    #[wasm_bindgen(js_name = runPositions, unchecked_return_type = "RunPosition[]")]
    pub fn run_positions(&mut self) -> Result<JsValue> {
        let training = &*self.training()?;
        let position = |(index, run): (usize, &NetworkRun)| {
            let slowest = training.seeds_of(index).map(|seed| seed.position).min();
            RunPosition { id: run.id, step: run.position, slowest: slowest.unwrap_or(run.position) }
        };
        Ok(to_js(&training.runs.iter().enumerate().map(position).collect::<Vec<_>>()))
    }

    /// Each run's report, and its tensors if they are wanted.
    #[wasm_bindgen(js_name = networkReports, unchecked_return_type = "Promise<[RunReport, NamedTensor[]][]>")]
    pub fn network_reports(&mut self, with_test: bool, with_tensors: bool) -> Result<Promise> {
        let (comparison, training) = (self.experiment.comparison, self.training()?);
        let wanted = training.runs.iter().map(|run| with_tensors.then(|| (run.read(), run.has_average())));
        let readings: Vec<_> = wanted.collect();
        let pending: Vec<_> = training.all_mut().map(|run| run.report(run.position, with_test)).collect();
        let gpu = gpu_of(training);
        Ok(promise(async move {
            settled(gpu).await;
            let finished = pending.into_iter().map(|report| report.finish()).collect::<Result<_>>()?;
            let mut reports = Vec::new();
            for (report, reading) in comparison.by_run(finished).into_iter().zip(readings) {
                let tensors = match reading {
                    Some((reading, true)) => NetworkRun::name_members(reading.finish().await?),
                    Some((reading, false)) => reading.finish().await?,
                    None => Vec::new(),
                };
                reports.push((report, tensors.into_iter().map(NamedTensor::from).collect::<Vec<_>>()));
            }
            Ok(to_js(&reports))
        }))
    }

    /// Of a run's problem, or of the scene's if there is no such run.
    #[wasm_bindgen(js_name = networkSummary, unchecked_return_type = "NetworkSummary")]
    pub fn network_summary(&mut self, run: usize) -> Result<JsValue> {
        let Training { scene_network, runs, .. } = &*self.training()?;
        let network = runs.get(run).map_or(scene_network, NetworkRun::network);
        let (data, model) = (&network.data, &network.model);
        let peers: Vec<_> = (0..runs.len()).filter(|peer| runs[*peer].network().data == *data).collect();
        let excerpt = |Split { rows, x, y }: &Split| {
            let (shown, targets) = (subset_of(network, *rows), model.predictions());
            let inputs = shown.iter().flat_map(|row| &x[row * data.features..][..data.features]);
            Excerpt {
                rows: *rows,
                x: Numbers::F32(inputs.map(|value| *value as f32).collect()),
                y: Numbers::F32(shown.iter().map(|row| y[(row + 1) * targets - 1] as f32).collect()),
            }
        };
        let tensors = model.parameters.iter().map(|it| TensorSummary {
            name: it.name.clone(),
            shape: it.shape.clone(),
            tile: it.tile,
            is_embedding: EMBEDDINGS.contains(&it.name.as_str()),
        });
        Ok(to_js(&NetworkSummary {
            features: data.features,
            feature_names: data.feature_names.iter().take(2).cloned().collect(),
            classes: match &data.task {
                Task::Classify(names) | Task::NextToken(Tokens { vocabulary: names, .. }) => names.clone(),
                Task::Regress => Vec::new(),
            },
            tokens: data.tokens().map(|it| TokenSummary { is_text: it.is_text, predicted: it.predicted }),
            image: data.image,
            train: excerpt(&data.train),
            test: excerpt(&data.test),
            notes: data.notes.clone(),
            tensors: tensors.collect(),
            work: model.work(),
            batch: network.batch,
            most_work: peers
                .iter()
                .map(|peer| runs[*peer].network().model.work())
                .fold(model.work(), f64::max),
            peers,
        }))
    }

    /// The outputs for whole rows of `inputs`, with some to spare at the end.
    #[wasm_bindgen(unchecked_return_type = "Promise<Float32Array | Float64Array>")]
    pub fn predict(&mut self, run: usize, inputs: &[f32]) -> Result<Promise> {
        let training = self.training()?;
        let (outputs, gpu) = (training.runs[run].predict(inputs), gpu_of(training));
        Ok(promise(async move {
            settled(gpu).await;
            Ok(to_js(&outputs.take()?))
        }))
    }

    /// Gives nothing once the tensor can be viewed, or else a promise to await before calling again.
    #[wasm_bindgen(js_name = openTensor)]
    pub fn open_tensor(&mut self, run: usize, tensor: usize) -> Result<Option<Promise>> {
        let run = &mut self.training()?.runs[run];
        let (is_open, gpu) = (run.open(tensor)?, run.placement().gpu().cloned());
        Ok((!is_open).then(|| {
            promise(async move {
                settled(gpu).await;
                Ok(JsValue::UNDEFINED)
            })
        }))
    }

    #[wasm_bindgen(js_name = tensorSizes, unchecked_return_type = "TensorSizes | null")]
    pub fn tensor_sizes(&mut self, run: usize) -> Result<JsValue> {
        Ok(to_js(&self.training()?.runs[run].tensor_sizes()))
    }

    #[wasm_bindgen(js_name = tensorView, unchecked_return_type = "TensorView | null")]
    pub fn tensor_view(&mut self, run: usize, tensor: usize, cell: usize) -> Result<JsValue> {
        Ok(to_js(&self.training()?.runs[run].view(tensor, cell)))
    }

    #[wasm_bindgen(js_name = memoryUse, unchecked_return_type = "MemoryUse[]")]
    pub fn memory_use(&mut self) -> Result<JsValue> {
        Ok(to_js(&self.training()?.runs.iter().map(NetworkRun::memory).collect::<Vec<_>>()))
    }

    /// `topic` is `loss`, `accuracy`, `logit` or `lr`, or with a `tensor` the name of one of its sizes.
    /// `size` is the width and height, then the last step shown.
    #[wasm_bindgen(js_name = trainingChart, unchecked_return_type = "Chart")]
    pub fn training_chart(
        &mut self,
        topic: &str,
        tensor: Option<String>,
        size: &[u32],
        log: bool,
        #[wasm_bindgen(unchecked_param_type = r#""steps" | "examples" | "gradients" | "time""#)]
        against: &str,
    ) -> Result<JsValue> {
        let against = match against {
            "steps" => Effort::Steps,
            "examples" => Effort::Examples,
            "gradients" => Effort::Gradients,
            _ => Effort::Time,
        };
        let topic = match (&tensor, topic) {
            (Some(tensor), name) => TrainingTopic::Size(tensor, name),
            (None, "loss") => TrainingTopic::Loss,
            (None, "accuracy") => TrainingTopic::Accuracy,
            (None, "logit") => TrainingTopic::LargestLogit,
            (None, _) => TrainingTopic::LearningRate,
        };
        let (step, request) = (
            self.experiment.step,
            TrainingChartRequest { topic, size: [size[0], size[1]], last_step: size[2], against, log },
        );
        Ok(to_js(&Chart::of_training(self.training()?, step, &request)))
    }
}
