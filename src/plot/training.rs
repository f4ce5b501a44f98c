//! The charts of a network's training.

use super::axis::Axis;
use super::bands::{self, Worse};
use super::chart::{Chart, Part, Scaling, Source};
use crate::experiment::network::{Effort, NetworkRun, Sample, Training};
use crate::experiment::{Channel, Span, Stepper};

#[derive(Clone, Copy)]
pub enum TrainingTopic<'a> {
    Loss,
    Accuracy,
    LearningRate,
    /// A transformer's largest attention logit.
    LargestLogit,
    /// A tensor's size in every run that has it, by the two names that [`NetworkRun::size_in_sample`] takes.
    Size(&'a str, &'a str),
}

pub struct TrainingChartRequest<'a> {
    pub topic: TrainingTopic<'a>,
    pub size: [u32; 2],
    /// The step that the chart has room for. Against time it has room only for what has been computed.
    pub last_step: u32,
    pub against: Effort,
    pub log: bool,
}

fn sources(index: usize, run: &NetworkRun, topic: TrainingTopic) -> Vec<(usize, Part, Vec<Span>)> {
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
        TrainingTopic::Size(tensor, name) => {
            vec![(index, Part::Main, sampled(&run.size_in_sample(tensor, name)))]
        }
        _ => Vec::new(),
    }
}

impl Chart {
    pub fn of_training(training: &Training, step: u32, request: &TrainingChartRequest) -> Self {
        let TrainingChartRequest { topic, against, log, .. } = *request;
        let is_loss = matches!(topic, TrainingTopic::Loss);
        let is_score = is_loss || matches!(topic, TrainingTopic::Accuracy);
        let mut all = Vec::new();
        for index in 0..training.runs.len() {
            let seeds: Vec<_> =
                training.seeds_of(index).take(if is_score { usize::MAX } else { 1 }).collect();
            let of_seed = |run: &&NetworkRun| {
                let escaped = is_score && run.divergence_by(run.position).is_some();
                let curves = sources(index, run, topic).into_iter();
                curves.map(|(run, part, spans)| Source { run, part, spans, escaped }).collect()
            };
            let by_seed = seeds.iter().map(of_seed).collect();
            let own = bands::over_seeds(by_seed, if is_loss { Worse::Higher { log } } else { Worse::Lower });
            for mut source in own.into_iter().filter(|source| !source.spans.is_empty()) {
                source.escaped &= is_loss;
                source.spans.iter_mut().for_each(|span| span.step = against.typical(&seeds, span.step));
                all.push(source);
            }
        }
        let last = f64::from(request.last_step.max(step).max(1));
        let furthest = |run: &NetworkRun| match against {
            Effort::Time => run.ms_at(run.step().into()),
            _ => against.foreseen(run, last),
        };
        let end = match against {
            Effort::Steps => last,
            _ => Axis::around(0.0, training.all().map(furthest).fold(4.0, f64::max), false).to,
        };
        let scaling =
            if matches!(topic, TrainingTopic::Accuracy) { Scaling::UpToOne } else { Scaling::FromZero };
        let marked = training.runs.iter().filter(|_| is_loss);
        Self::draw(all, request.size, end, log, scaling).with_bands().with_skips(marked.map(|run| {
            let skipped = run.monitor.iter().flat_map(|monitor| monitor.history.skipped_steps());
            skipped.map(|step| against.spent(run, step))
        }))
    }
}
