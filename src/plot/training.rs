//! The charts of a network's training.

use super::axis::Axis;
use super::chart::{Chart, Part, Scaling, Source};
use crate::experiment::network::{NetworkRun, Sample, Training};
use crate::experiment::{Channel, Span, Stepper};

#[derive(Clone, Copy)]
pub enum TrainingTopic {
    Loss,
    Accuracy,
    LearningRate,
    /// A transformer's largest attention logit.
    LargestLogit,
    /// A run's update-to-weight ratio, for each of its matrices.
    Ratios(usize),
}

pub struct TrainingChartRequest {
    pub topic: TrainingTopic,
    pub size: [u32; 2],
    /// The step at the right edge, or None to plot against computing time.
    pub last_step: Option<u32>,
    pub log: bool,
}

fn sources(
    training: &Training,
    index: usize,
    run: &NetworkRun,
    topic: TrainingTopic,
) -> Vec<(usize, Part, Vec<Span>)> {
    let Some(monitor) = &run.monitor else { return Vec::new() };
    let sampled = |value: &dyn Fn(&Sample) -> Option<f64>| -> Vec<Span> {
        let samples = monitor.samples_up_to(run.step()).iter();
        samples.filter_map(|sample| Some(Span::point(sample.step.into(), value(sample)?))).collect()
    };
    let scores = |which: usize| {
        vec![
            (index, Part::Train, sampled(&|sample| Some(sample.train[which]))),
            (index, Part::Main, sampled(&|sample| Some(sample.test[which]))),
            (index, Part::Ema, sampled(&|sample| Some(sample.averaged?[which]))),
        ]
    };
    match topic {
        TrainingTopic::Loss => {
            [vec![(index, Part::Batch, monitor.history.spans(Channel::LOSS))], scores(0)].concat()
        }
        TrainingTopic::Accuracy => scores(1),
        TrainingTopic::LargestLogit => {
            vec![(index, Part::Main, monitor.history.spans(Channel::LARGEST_LOGIT))]
        }
        TrainingTopic::LearningRate if run.setup.rate_may_vary() => {
            vec![(index, Part::Main, monitor.history.spans(Channel::LR))]
        }
        TrainingTopic::Ratios(chosen) if chosen == index => {
            // One expert stands for them all, or the chart would be a tangle.
            let is_shown = |name: &str| !name.starts_with("experts.") || name.starts_with("experts.0.");
            let tensors = training.network.model.parameters.iter().enumerate();
            tensors
                .filter(|(_, it)| it.shape.len() > 1 && is_shown(&it.name))
                .map(|(tensor, _)| (tensor, Part::Tensor, sampled(&|sample| Some(sample.ratios[tensor]))))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Chart {
    pub fn of_training(training: &Training, step: u32, request: &TrainingChartRequest) -> Self {
        let mut all = Vec::new();
        for (index, run) in training.runs.iter().enumerate() {
            let escaped =
                matches!(request.topic, TrainingTopic::Loss) && run.divergence_by(run.position).is_some();
            for (owner, part, mut spans) in sources(training, index, run, request.topic) {
                spans
                    .iter_mut()
                    .filter(|_| request.last_step.is_none())
                    .for_each(|span| span.step = run.ms_at(span.step));
                all.extend((!spans.is_empty()).then_some(Source { run: owner, part, spans, escaped }));
            }
        }
        let longest = training.runs.iter().map(|run| run.ms_at(run.step().into())).fold(4.0, f64::max);
        let end = request
            .last_step
            .map_or_else(|| Axis::around(0.0, longest, false).to, |last| last.max(step).max(1).into());
        let scaling = if matches!(request.topic, TrainingTopic::Accuracy) {
            Scaling::UpToOne
        } else {
            Scaling::FromZero
        };
        let marked = training.runs.iter().filter(|_| matches!(request.topic, TrainingTopic::Loss));
        Self::draw(all, request.size, end, request.log, scaling).with_skips(marked.map(|run| {
            let skipped = run.monitor.iter().flat_map(|monitor| monitor.history.skipped_steps());
            skipped.map(|step| if request.last_step.is_none() { run.ms_at(step) } else { step })
        }))
    }
}
