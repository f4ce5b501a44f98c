//! Kernels at work on resident buffers, to be timed. `npm run bench`, the device panel and the
//! native benchmark all use these.

#[cfg(not(target_arch = "wasm32"))]
pub mod native;
mod suite;

pub use suite::{SUITE, time, traffic};

use crate::device::{Buffer, Device, Gpu, Matrix, Placement};
use crate::error::Result;
use crate::experiment::Experiment;
use crate::experiment::sweep::{Sweep, Tile};
use crate::graph::Step;
use crate::input::{Field, Value};
use crate::optim::{Optimizer, Parameter};

enum Work {
    Update(Box<Optimizer>),
    Product(Box<[Buffer; 3]>, usize),
    Training(Box<Experiment>),
    Sweep(Box<Sweep>),
}

pub struct Workload {
    placement: Placement,
    device: Box<dyn Device>,
    work: Work,
    /// Read and written each time, where memory is what limits it.
    pub bytes: Option<f64>,
    /// Each time, where arithmetic is.
    pub operations: Option<f64>,
}

/// The values that an update's elementwise kernels read and write.
fn values_moved(parameter: &Parameter) -> usize {
    let of_step = |(step, _): &(Step, _)| match step {
        Step::Map { kernel, operands } => {
            kernel.traffic().iter().sum::<usize>() * parameter.frame.buffers[operands[0]].len()
        }
        _ => 0,
    };
    parameter.executable.steps.iter().map(of_step).sum()
}

/// A wave that needs no sine, with no zero and no short period.
fn wave(len: usize, pace: usize) -> Vec<f32> {
    (0..len).map(|at| ((at % 1009 * pace % 1009) as f32 - 504.25) / 505.0).collect()
}

impl Workload {
    fn new(placement: &Placement, work: impl FnOnce(&mut dyn Device) -> Work) -> Self {
        let mut device = placement.device();
        Self {
            placement: placement.clone(),
            work: work(device.as_mut()),
            device,
            bytes: None,
            operations: None,
        }
    }

    /// An optimizer's steps, with the gradients that it was last given.
    pub fn update(optimizer: Optimizer) -> Self {
        let moved = optimizer.parameters.iter().map(values_moved);
        let (bytes, placement) = (Some(4.0 * moved.sum::<usize>() as f64), optimizer.placement().clone());
        Self { bytes, ..Self::new(&placement, |_| Work::Update(Box::new(optimizer))) }
    }

    pub fn product(side: usize, placement: &Placement) -> Self {
        let work = |device: &mut dyn Device| {
            let mut matrices = [(); 3].map(|()| device.alloc(side * side));
            matrices.iter_mut().for_each(|matrix| matrix.write_f32(&wave(side * side, 389)));
            Work::Product(Box::new(matrices), side)
        };
        Self { operations: Some(2.0 * (side * side * side) as f64), ..Self::new(placement, work) }
    }

    fn training(scene: &Value, placement: &Placement) -> Result<Self> {
        let scene = crate::experiment::read_scene(&Field::new(scene, ""), placement.settings())?;
        let experiment = Experiment::new(scene, placement.gpu())?;
        Ok(Self::new(placement, |_| Work::Training(Box::new(experiment))))
    }

    fn sweep(scene: &Value, placement: &Placement) -> Result<Self> {
        let sweep = Sweep::read(&Field::new(scene, ""), &Field::new(&Value::Null, ""), placement.settings())?;
        Ok(Self::new(placement, |_| Work::Sweep(Box::new(sweep))))
    }

    pub fn optimizer(&self) -> Option<&Optimizer> {
        if let Work::Update(optimizer) = &self.work { Some(optimizer) } else { None }
    }

    /// Enqueues a kernel `times` over. The other kinds of work need `finish`.
    pub fn enqueue(&mut self, times: u32) {
        for _ in 0..times {
            match &mut self.work {
                Work::Update(optimizer) => _ = optimizer.update(),
                Work::Product(matrices, side) => {
                    let [a, b, product] = matrices.as_mut();
                    self.device.matmul(Matrix::new(a, *side, *side), Matrix::new(b, *side, *side), product)
                }
                Work::Training(_) | Work::Sweep(_) => {}
            }
        }
    }

    /// Does the work `times` over, and waits for the device.
    async fn finish(&mut self, times: u32) -> Result<()> {
        self.enqueue(times);
        let gpu: Option<&Gpu> = self.placement.gpu();
        match (&mut self.work, gpu) {
            (Work::Training(experiment), _) => {
                let target = experiment.step + times;
                while let Some(gpu) = experiment.work(target)? {
                    gpu.settled().await;
                }
            }
            (Work::Sweep(sweep), _) => {
                let [columns, rows] =
                    sweep.values.each_ref().map(|it| (0..it.len() as u32).collect::<Vec<_>>());
                for _ in 0..times {
                    let mut tile = Tile::new(sweep, [&columns, &rows], gpu)?;
                    while let Some(gpu) = tile.work(sweep, f64::INFINITY)? {
                        gpu.settled().await;
                    }
                }
            }
            (_, Some(gpu)) => gpu.drained().await?,
            (_, None) => {}
        }
        Ok(())
    }
}
