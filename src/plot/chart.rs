//! The charts of an experiment: what goes in each, and the scale that suits it.

use super::axis::Axis;
use super::lines::{self, Backdrop};
use crate::experiment::{Channel, Experiment, Span, Stepper, SurfaceRun};
use crate::input::Numbers;
use crate::optim::Slot;
use serde::Serialize;

/// A log axis shows this many powers of ten at most, under the value that it starts from.
const DEEPEST_FALL: f64 = 1e-16;
/// A run that went on to diverge may stretch a log axis this far above its first value.
const HIGHEST_CLIMB: f64 = 1e4;

#[derive(Clone, Copy)]
pub enum Topic {
    /// Of every run, and of its moving average.
    Loss,
    /// Of every run whose rate may vary.
    LearningRate,
    /// A run's x and y in one slot.
    Slot(usize, Slot),
    /// A run's, against 2/lr.
    Sharpness(usize),
}

pub struct ChartRequest {
    pub topic: Topic,
    pub size: [u32; 2],
    /// The step at the right edge, unless a curve goes further.
    pub last_step: u32,
    /// Granted unless some value is negative.
    pub log: bool,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Main,
    Ema,
    X,
    Y,
    Limit,
    /// Each step's own batch, and the training split.
    Batch,
    Train,
    /// Its series' `run` counts the repeats of one run.
    Repeat,
    /// Ticks at the steps that loss scaling skipped. Its samples have no values.
    Skipped,
    /// The lowest and the highest of a run's seeds. The first one's path is the whole band between them.
    #[cfg(feature = "full")]
    Low,
    #[cfg(feature = "full")]
    High,
}

#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct Series {
    pub(super) run: usize,
    pub(super) part: Part,
    pub(super) path: String,
    /// Step, value, step, value, …, for reading off exact values.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float64Array"))]
    pub(super) samples: Numbers,
}

#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct Chart {
    pub(super) backdrop: Backdrop,
    pub(super) series: Vec<Series>,
}

pub(super) struct Source {
    pub run: usize,
    pub part: Part,
    pub spans: Vec<Span>,
    /// It is the loss of a run that went on to diverge.
    pub escaped: bool,
}

/// What a linear scale must hold, besides the values.
#[derive(Clone, Copy)]
pub(super) enum Scaling {
    FromZero,
    Centred,
    UpToOne,
}

fn sources(runs: &[SurfaceRun], step: u32, topic: Topic) -> Vec<Source> {
    let escaped = |run: usize| matches!(topic, Topic::Loss) && runs[run].divergence_by(step).is_some();
    let source = |run: usize, part, channel| Source {
        run,
        part,
        spans: runs[run].history.spans(channel),
        escaped: escaped(run),
    };
    match topic {
        Topic::Loss => {
            let averaged = (0..runs.len()).filter(|run| runs[*run].has(Slot::EMA));
            let losses = (0..runs.len()).map(|run| source(run, Part::Main, Channel::LOSS));
            losses.chain(averaged.map(|run| source(run, Part::Ema, Channel::EMA_LOSS))).collect()
        }
        Topic::LearningRate => {
            let varying = (0..runs.len()).filter(|run| runs[*run].setup.rate_may_vary());
            varying.map(|run| source(run, Part::Main, Channel::LR)).collect()
        }
        Topic::Slot(run, Slot::GRADIENT) => {
            let used =
                |(axis, part)| Source { run, part, spans: runs[run].used_gradients(axis), escaped: false };
            [(0, Part::X), (1, Part::Y)].map(used).into()
        }
        Topic::Slot(run, slot) if runs[run].keeps_number(slot) => {
            vec![Source { run, part: Part::Main, spans: runs[run].number_over_time(slot), escaped: false }]
        }
        Topic::Slot(run, slot) => {
            // State of another shape than the weights has no x and y.
            let channels = runs[run].channels(slot);
            let parts = if channels.len() == 2 { [Part::X, Part::Y] } else { [Part::Main; 2] };
            channels.enumerate().map(|(at, channel)| source(run, parts[at % 2], Channel(channel))).collect()
        }
        Topic::Sharpness(run) => {
            let mut limit = source(run, Part::Limit, Channel::LR);
            for span in &mut limit.spans {
                *span = Span {
                    step: span.step,
                    value: 2.0 / span.value,
                    low: 2.0 / span.high,
                    high: 2.0 / span.low,
                };
            }
            vec![Source { run, part: Part::Main, spans: runs[run].sharpness(), escaped: false }, limit]
        }
    }
}

fn finite_values(spans: &[Span]) -> impl Iterator<Item = f64> {
    spans.iter().flat_map(|span| [span.low, span.high]).filter(|value| value.is_finite())
}

/// By more than rounding near a minimum of zero would explain.
fn goes_negative(spans: &[Span]) -> bool {
    let slack = finite_values(spans).next().map_or(0.0, |first| 1e-6 * first.abs());
    finite_values(spans).any(|value| value < -slack)
}

/// Cuts a diverged run's curve where it leaves the range of interest, so that it flattens no
/// other. Returns how many spans count towards the scale.
pub(super) fn cut_escape(spans: &mut Vec<Span>, log: bool) -> usize {
    let reach =
        finite_values(spans).next().unwrap_or(0.0).abs().max(1.0) * if log { HIGHEST_CLIMB } else { 3.0 };
    let inside = spans.iter().take_while(|span| span.high <= reach && span.low >= -reach).count();
    spans.truncate(inside + 1);
    inside
}

impl Chart {
    pub fn new(experiment: &Experiment, request: &ChartRequest) -> Self {
        let scaling =
            if matches!(request.topic, Topic::Slot(..)) { Scaling::Centred } else { Scaling::FromZero };
        let sources = sources(experiment.runs(), experiment.step, request.topic);
        #[cfg(feature = "full")]
        let sources = match request.topic {
            Topic::Loss => {
                let seeds =
                    experiment.walks_by_seed().map(|runs| self::sources(runs, experiment.step, Topic::Loss));
                super::bands::over_seeds(seeds.collect(), super::bands::Worse::Higher { log: request.log })
            }
            _ => sources,
        };
        let ends = sources.iter().filter_map(|source| Some(source.spans.last()?.step));
        let end = ends.fold(request.last_step.max(1).into(), f64::max);
        let chart = Self::draw(sources, request.size, end, request.log, scaling);
        #[cfg(feature = "full")]
        if matches!(request.topic, Topic::Loss) {
            return chart
                .with_bands()
                .with_skips(experiment.runs().iter().map(|run| run.history.skipped_steps()));
        }
        chart
    }

    pub(super) fn draw(
        mut sources: Vec<Source>,
        size: [u32; 2],
        end: f64,
        log: bool,
        scaling: Scaling,
    ) -> Self {
        let samples = |source: &Source| {
            Numbers::F64(source.spans.iter().flat_map(|span| [span.step, span.value]).collect())
        };
        let all_samples: Vec<_> = sources.iter().map(samples).collect();
        let log = log && !sources.iter().any(|source| goes_negative(&source.spans));
        let (mut low, mut high, mut first) = (f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY);
        for Source { spans, escaped, .. } in &mut sources {
            let counted = if *escaped { cut_escape(spans, log) } else { spans.len() };
            let mut values = finite_values(&spans[..counted]).filter(|value| !log || *value > 0.0).peekable();
            first = values.peek().map_or(first, |value| first.min(*value));
            values.for_each(|value| (low, high) = (low.min(value), high.max(value)));
        }
        let y = match scaling {
            _ if low > high => Axis::linear(0.0, 1.0),
            _ if log => {
                Axis::around(low.max(first * DEEPEST_FALL).max(1e-300), high.clamp(1e-300, 1e300), true)
            }
            Scaling::Centred => Axis::centred(high.max(-low)),
            Scaling::FromZero => Axis::around(low.min(0.0), high, false),
            Scaling::UpToOne => {
                // The first steps' climb from chance would flatten all that follows.
                let settled = sources.iter().flat_map(|source| {
                    let last = source.spans.last().map_or(0.0, |span| span.step);
                    source.spans.iter().filter(move |span| span.step >= last / 8.0)
                });
                let axis = Axis::around(settled.fold(0.9, |low, span| span.low.min(low)), 1.0, false);
                // Drawn along the bottom edge, they would read as a value that they never had.
                for Source { spans, .. } in &mut sources {
                    spans.drain(..spans.iter().rposition(|span| span.low < axis.from).unwrap_or(0));
                }
                axis
            }
        };
        let (backdrop, paths) = lines::draw(
            size,
            Axis::linear(0.0, end),
            y,
            &sources.iter().map(|source| &source.spans[..]).collect::<Vec<_>>(),
        );
        let parts = sources.iter().zip(paths).zip(all_samples);
        let series = parts.map(|((source, path), samples)| Series {
            run: source.run,
            part: source.part,
            path,
            samples,
        });
        Self { backdrop, series: series.collect() }
    }
}
