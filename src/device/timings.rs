//! What `auto` goes by: a short measurement of this machine's CPU and GPU, and what it predicts for some work.

use super::stopwatch::elapsed;
use super::{Buffer, Cpu, Device, Gpu, Matrix};
use crate::error::Result;
use crate::lane::Dtype;
use std::cell::OnceCell;

/// The rows, depth and columns of the product that is timed. It is about one layer of a model that a GPU may suit.
const SIDES: [usize; 3] = [512, 256, 256];
/// A round of timing outlasts a readback by this much, or by another readback if that is longer.
const ROUND_MS: f64 = 8.0;
const MOST_REPEATS: usize = 1 << 12;

thread_local!(static ADOPTED: OnceCell<Timings> = const { OnceCell::new() });

/// One step of training, or one product.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub multiplications: f64,
    pub dispatches: f64,
    /// To the GPU and back.
    pub bytes_moved: f64,
    /// A fraction, where several steps share one.
    pub readbacks: f64,
}

/// The milliseconds that one of each thing takes.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Timings {
    pub cpu_multiplication: f64,
    pub gpu_multiplication: f64,
    pub dispatch: f64,
    pub byte_moved: f64,
    pub readback: f64,
}

/// The milliseconds of one `work`, less the wait for its answer, in the better of two rounds that were long enough.
async fn time_of_one(gpu: Option<&Gpu>, mut work: impl FnMut()) -> Result<f64> {
    let wait = gpu.map_or(0.0, |gpu| gpu.readback_ms());
    // The first time compiles it.
    elapsed(gpu, &mut work).await?;
    let (mut repeats, mut rounds, mut best) = (1, 0, f64::INFINITY);
    while rounds < 2 {
        let taken = elapsed(gpu, || (0..repeats).for_each(|_| work())).await? - wait;
        if taken >= ROUND_MS.max(wait) || repeats == MOST_REPEATS {
            (rounds, best) = (rounds + 1, best.min(taken.max(0.0) / repeats as f64));
        } else {
            repeats = MOST_REPEATS.min(repeats * if taken < wait / 2.0 { 16 } else { 4 });
        }
    }
    Ok(best)
}

async fn time_of_product(
    device: &mut dyn Device,
    gpu: Option<&Gpu>,
    [rows, depth, columns]: [usize; 3],
) -> Result<f64> {
    // The CPU would skip a factor's zeros.
    let [a, b, mut product] =
        [rows * depth, depth * columns, rows * columns].map(|len| Buffer::holding(&vec![0.5; len], device));
    time_of_one(gpu, || {
        device.matmul(Matrix::new(&a, rows, depth), Matrix::new(&b, depth, columns), &mut product)
    })
    .await
}

/// The milliseconds for each byte of a megabyte that goes to the GPU and back.
async fn time_of_byte(gpu: &Gpu) -> Result<f64> {
    let (values, mut best) = (vec![0.5f32; 1 << 18], f64::INFINITY);
    for _ in 0..2 {
        let began = crate::clock::now();
        let readback = gpu.buffer_of(&values).read(values.len());
        gpu.settled().await;
        readback.take::<f32>()?;
        best = best.min(crate::clock::now() - began - gpu.readback_ms());
    }
    Ok(best.max(0.0) / (2 * size_of_val(&values[..])) as f64)
}

impl Timings {
    /// A GPU that fails meanwhile counts as endlessly slow.
    pub async fn measure(gpu: Option<&Gpu>) -> Self {
        let measured = async {
            let gpu = gpu.ok_or_else(|| Gpu::missing("device"))?;
            let (mut cpu, multiplications) = (Cpu::new(Dtype::F32), SIDES.iter().product::<usize>() as f64);
            // A browser optimises wasm some time after it gets hot, so the CPU goes both first and last.
            let cold = time_of_product(&mut cpu, None, SIDES).await?;
            Result::Ok(Self {
                dispatch: time_of_product(&mut gpu.clone(), Some(gpu), [1; 3]).await?,
                gpu_multiplication: time_of_product(&mut gpu.clone(), Some(gpu), SIDES).await?
                    / multiplications,
                byte_moved: time_of_byte(gpu).await?,
                readback: gpu.readback_ms(),
                cpu_multiplication: time_of_product(&mut cpu, None, SIDES).await?.min(cold) / multiplications,
            })
        };
        measured.await.unwrap_or(Self { gpu_multiplication: f64::INFINITY, ..bytemuck::Zeroable::zeroed() })
    }

    /// Those that `auto` uses on this thread.
    pub fn adopted() -> Option<Self> {
        ADOPTED.with(|adopted| adopted.get().copied())
    }

    /// The first are kept for good, so that the same work always goes to the same device.
    pub fn adopt(self) {
        ADOPTED.with(|adopted| _ = adopted.set(self));
    }

    pub fn on_cpu(&self, demand: &Demand) -> f64 {
        demand.multiplications * self.cpu_multiplication
    }

    pub fn on_gpu(&self, demand: &Demand) -> f64 {
        demand.multiplications * self.gpu_multiplication
            + demand.dispatches * self.dispatch
            + demand.bytes_moved * self.byte_moved
            + demand.readbacks * self.readback
    }
}
