//! What a model's convolutions ask of the device.

use super::Model;
use super::operators::Convolution;
use crate::device::convolution::{Direction, Job};
use crate::device::{Settings, Target};
use crate::error::Result;

impl Model {
    /// Those of a training step, each with its weight's index. The first layer's input has no gradient.
    pub fn convolutions(&self) -> Vec<(usize, Job)> {
        let mut jobs = Vec::new();
        for node in &self.graph.nodes {
            let Some(&Convolution(shape)) = node.operator() else { continue };
            let Some(weight) = self.parameter_at(node.inputs[1]) else { continue };
            let of_input = (weight > 0).then_some(Direction::InputGradient);
            let directions = [Some(Direction::Forward), of_input, Some(Direction::FilterGradient)];
            jobs.extend(
                directions.into_iter().flatten().map(|direction| (weight, Job { layer: shape, direction })),
            );
        }
        jobs
    }

    /// Refuses an algorithm that the settings name and that cannot run. `auto` keeps any such on the CPU.
    pub fn check_convolutions(&self, rows: usize, settings: &Settings) -> Result<()> {
        let on_gpu = settings.target == Target::Webgpu;
        let check = |(_, job): (_, Job)| job.check(job.untimed(settings, on_gpu), rows, settings, on_gpu);
        self.convolutions().into_iter().try_for_each(check)
    }

    /// An upper bound on the workspace that the convolutions share.
    pub fn workspace_values(&self, rows: usize, settings: &Settings) -> f64 {
        let mut largest = [0.0_f64; 5];
        for (_, job) in self.convolutions() {
            let on_gpu = settings.target == Target::Webgpu;
            let copies = job.lengths(rows).map(|len| settings.conv_format().map_or(0.0, |_| len as f64));
            let possible = match job.is_timed(settings) {
                true => job.candidates(rows, settings, on_gpu),
                false => vec![job.untimed(settings, on_gpu)],
            };
            for algorithm in possible {
                let needs = copies[..2].iter().copied().chain(job.workspace(algorithm, rows, on_gpu));
                largest.iter_mut().zip(needs).for_each(|(most, need)| *most = most.max(need));
            }
        }
        largest.iter().sum()
    }
}
