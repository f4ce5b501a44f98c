//! Which kernels a run uses, and how the others would do.

use super::{Contest, Tuning, Variant};
use crate::device::convolution::{Algorithm, Direction, Job, Measured, Shape};
use crate::error::Result;
use crate::experiment::network::NetworkRun;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ConvolutionInUse {
    layer: String,
    shape: Shape,
    pass: Direction,
    /// The value of the pass's setting.
    setting: &'static str,
    algorithm: Algorithm,
    /// What `performance` chose among, with their milliseconds, the fastest first.
    timings: Vec<(Algorithm, f64)>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct KernelChoices {
    convolutions: Vec<ConvolutionInUse>,
    variant: Variant,
    /// The timings that chose the variant, if any did.
    tuning: Option<Contest>,
}

/// For each of a run's convolutions, in order.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ConvolutionSurvey {
    /// How many of the batch's examples the times are for.
    examples: usize,
    algorithms: Vec<Measured>,
}

impl NetworkRun {
    pub fn kernel_choices(&self) -> KernelChoices {
        let (model, settings) = (&self.learner.network.model, self.placement().settings());
        let findings = if let Tuning::Done(findings) = &self.tuning { Some(findings) } else { None };
        let ranking = |job: Job| findings?.rankings.iter().find(|it| it.0 == job).map(|it| it.1.clone());
        let in_use = |(weight, job): (usize, Job)| ConvolutionInUse {
            layer: model.parameters[weight].name.trim_end_matches(".weight").to_owned(),
            shape: job.layer,
            pass: job.direction,
            setting: job.direction.setting(settings).1,
            algorithm: self.learner.optimizer.backend.convolver.algorithm(job),
            timings: ranking(job).unwrap_or_default(),
        };
        KernelChoices {
            convolutions: model.convolutions().into_iter().map(in_use).collect(),
            variant: Variant::of(settings),
            tuning: findings.and_then(|findings| findings.contest.clone()),
        }
    }

    pub fn survey_convolutions(&self) -> impl Future<Output = Result<Vec<ConvolutionSurvey>>> + use<> {
        let (network, placement) = (self.learner.network.clone(), self.placement().clone());
        async move {
            let mut surveys = Vec::new();
            for (_, job) in network.model.convolutions() {
                let algorithms = job.survey(network.batch, &placement).await?;
                surveys.push(ConvolutionSurvey { examples: job.trial_examples(network.batch), algorithms });
            }
            Ok(surveys)
        }
    }

    /// Generic shaders, and then specialised ones.
    pub fn compare_compilation(&self) -> Result<impl Future<Output = Result<Contest>> + use<>> {
        let given = Variant::of(self.placement().settings());
        self.contest([false, true].map(|op_compile| Variant { op_compile, ..given }).to_vec())
    }
}
