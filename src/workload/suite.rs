//! The workloads that are timed on either device, and the timing of one.

use super::{Workload, wave};
use crate::clock;
use crate::device::{Placement, stopwatch};
use crate::error::Result;
use crate::input::{Field, Value};
use crate::optim::{Optimizer, Slot};

/// A sample lasts about this long, since a browser's clock is coarse and a GPU's round trip slow.
const SAMPLE_MS: f64 = 40.0;
const SAMPLES: usize = 7;
/// A slow device gives fewer samples.
const PATIENCE_MS: f64 = 1500.0;

type Make = fn(&Placement) -> Result<Workload>;

pub static SUITE: &[(&str, Make)] = &[
    ("Adam, 1,000 weights", |on| adam(1000, on)),
    ("Adam, 100,000 weights", |on| adam(100_000, on)),
    ("Adam, 4 million weights", |on| adam(4_000_000, on)),
    ("Memory limit for the same", |on| traffic(4_000_000, on)),
    ("Product of 512 × 512 matrices", |on| Ok(Workload::product(512, on))),
    ("Training step, 784-128-10", |on| training(&[784, 128, 10], 64, on)),
    ("Training step, 2-16-16-1", |on| training(&[2, 16, 16, 1], 32, on)),
    ("Adam sweep, 256 × 256 × 200", sweep),
];

/// Too slow for a page, and large enough to fill a graphics card.
#[cfg(not(target_arch = "wasm32"))]
pub static LARGE_SUITE: &[(&str, Make)] = &[
    ("Adam, 16 million weights", |on| adam(16_000_000, on)),
    ("Memory limit for the same", |on| traffic(16_000_000, on)),
    ("Product of 4,096 × 4,096 matrices", |on| Ok(Workload::product(4096, on))),
    ("Training step, 784-1024-1024-10, batch 256", |on| training(&[784, 1024, 1024, 10], 256, on)),
    ("Training step, 64-4000-4000-10, batch 1,024", |on| training(&[64, 4000, 4000, 10], 1024, on)),
    ("Training step, 784-1024-10 with layer norm, batch 256", |on| {
        let model = vec![("hidden", counts(&[1024])), ("layer_norm", Value::Bool(true))];
        training_of(model, &[784], 10, 256, on)
    }),
    ("Training step, CNN 16, 32 on 28 × 28, batch 64", |on| {
        training_of(vec![("kind", text("cnn")), ("channels", counts(&[16, 32]))], &[28, 28], 10, 64, on)
    }),
    ("Training step, 8 experts of 256-512-256, batch 1,024", |on| {
        training_of(vec![("kind", text("moe")), ("hidden", counts(&[512]))], &[256], 10, 1024, on)
    }),
];

fn map(entries: Vec<(&str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn counts(counts: &[usize]) -> Value {
    Value::List(counts.iter().map(|count| Value::Number(*count as f64)).collect())
}

fn floats(values: Vec<f32>) -> Value {
    Value::Packed(Box::new(values))
}

fn scene_with_adam(problem: Vec<(&str, Value)>, sweep: Value) -> Value {
    let runs = Value::List(vec![map(vec![("optimizer", text("Adam"))])]);
    map(vec![("version", Value::Number(1.0)), ("problem", map(problem)), ("runs", runs), ("sweep", sweep)])
}

/// Reads and writes what Adam does, with next to no arithmetic.
const TRAFFIC: &str = "def step(p, g, s, t):\n s.m = s.m + g\n s.v = s.v + g\n return p + g";

/// The memory limit for Adam.
pub fn traffic(weights: usize, placement: &Placement) -> Result<Workload> {
    update(("source", text(TRAFFIC)), weights, placement)
}

fn adam(weights: usize, placement: &Placement) -> Result<Workload> {
    update(("optimizer", text("Adam")), weights, placement)
}

fn update(rule: (&str, Value), weights: usize, placement: &Placement) -> Result<Workload> {
    let config = map(vec![rule, ("params", map(vec![("w", floats(wave(weights, 211)))]))]);
    let mut optimizer = Optimizer::from_config(&Field::new(&config, ""), placement.clone())?;
    optimizer.parameters[0][Slot::GRADIENT].write_f32(&wave(weights, 389));
    Ok(Workload::update(optimizer))
}

fn training(sizes: &[usize], batch: usize, placement: &Placement) -> Result<Workload> {
    let model = vec![("hidden", counts(&sizes[1..sizes.len() - 1]))];
    training_of(model, &sizes[..1], sizes[sizes.len() - 1], batch, placement)
}

/// `example` is the shape of one input.
fn training_of(
    model: Vec<(&str, Value)>,
    example: &[usize],
    outputs: usize,
    batch: usize,
    placement: &Placement,
) -> Result<Workload> {
    let rows = 8 * batch;
    let shape = [&[rows], example].concat();
    let x = map(vec![("data", floats(wave(shape.iter().product(), 389))), ("shape", counts(&shape))]);
    let (y, task) = match outputs {
        1 => (floats(wave(rows, 211)), "regress"),
        _ => (counts(&(0..rows).map(|row| row % outputs).collect::<Vec<_>>()), "classify"),
    };
    let problem = vec![
        ("kind", text("network")),
        ("data", map(vec![("x", x), ("y", y), ("task", text(task))])),
        ("model", map(model)),
        ("batch_size", Value::Number(batch as f64)),
        ("shuffle", Value::Bool(false)),
    ];
    Workload::training(&scene_with_adam(problem, Value::Null), placement)
}

fn sweep(placement: &Placement) -> Result<Workload> {
    let axis = |option, ends: [f64; 2], scale| {
        let ([from, to], count) = (ends.map(Value::Number), Value::Number(256.0));
        map(vec![
            ("option", text(option)),
            ("from", from),
            ("to", to),
            ("count", count),
            ("scale", text(scale)),
        ])
    };
    let (x, y) = (axis("lr", [1e-3, 1.0], "log"), axis("betas[0]", [0.0, 0.99], "linear"));
    let request = map(vec![("x", x), ("y", y), ("steps", Value::Number(200.0))]);
    let problem = vec![("kind", text("surface")), ("name", text("rosenbrock"))];
    Workload::sweep(&scene_with_adam(problem, request), placement)
}

#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Timing {
    /// Of one go: the lower quartile, the median and the upper quartile.
    pub milliseconds: [f64; 3],
    pub gigabytes_per_second: Option<f64>,
    pub gigaflops: Option<f64>,
}

pub async fn time(mut workload: Workload) -> Result<Timing> {
    // The first go compiles shaders, and touches memory for the first time.
    workload.finish(1).await?;
    let long_enough = stopwatch::worth_timing(workload.placement.gpu(), SAMPLE_MS);
    let (mut times, mut samples, end) = (1, Vec::new(), clock::now() + PATIENCE_MS);
    while samples.is_empty() || (samples.len() < SAMPLES && clock::now() < end) {
        let began = clock::now();
        workload.finish(times).await?;
        let elapsed = clock::now() - began;
        if elapsed < long_enough && samples.is_empty() {
            times *= 2;
        } else {
            samples.push(elapsed / f64::from(times));
        }
    }
    samples.sort_by(f64::total_cmp);
    let milliseconds = [1, 2, 3].map(|quarters| samples[quarters * samples.len() / 4]);
    let giga = |amount: f64| amount / milliseconds[1] / 1e6;
    Ok(Timing {
        milliseconds,
        gigabytes_per_second: workload.bytes.map(giga),
        gigaflops: workload.operations.map(giga),
    })
}
