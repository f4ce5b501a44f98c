//! Which device settings can have no effect on a run, and for want of what.

use super::{Problem, Scene};
use crate::device::Settings;
use crate::lane::Dtype;

#[derive(Clone, Copy, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    Runs,
    Network,
    Convolution,
    /// The first convolution's input takes no gradient.
    SecondConvolution,
    Gpu,
    /// Something to prepare: a pipeline on the GPU, or a convolution's plan on the CPU.
    PreparedKernels,
    F32,
    NoF64,
    /// `matmul_format` is set, and is taken in place of TF32 and HF32.
    NoMatmulFormat,
    HalfDtype,
    /// Master weights are on, and they and the state are f32.
    NoMaster,
    /// TF32 is on, and is taken in place of HF32.
    NoTf32,
    LossScaling,
    DynamicScaling,
    Tuning,
    /// Online tuning is free to choose between fused and unfused.
    NoFusionTuning,
}

/// What each key needs. The first that is lacking is the one reported.
fn needs(key: &str) -> &'static [Lack] {
    use Lack::*;
    match key {
        "device" => &[],
        "deterministic" => &[Runs, Network],
        "matmul_allow_tf32" => &[Runs, Network, F32, NoMatmulFormat],
        "matmul_format" => &[Runs, Network, NoF64],
        "matmul_allow_hf32" => &[Runs, Network, F32, NoMatmulFormat, NoTf32],
        "conv_allow_tf32" => &[Convolution, F32],
        "conv_allow_hf32" => &[Convolution, F32, NoTf32],
        "master_weights" => &[Runs, HalfDtype],
        "stochastic_rounding" => &[Runs, HalfDtype, NoMaster],
        "initial_loss_scale" => &[Runs, LossScaling],
        "loss_scale_window" => &[Runs, DynamicScaling],
        "fused" => &[Runs, NoFusionTuning],
        "conv_fprop_algo" | "conv_wgrad_algo" => &[Convolution],
        "conv_dgrad_algo" => &[Convolution, SecondConvolution],
        "op_compile" => &[Runs, Network, Gpu],
        "aoe_tune_mode" => &[Runs, Network],
        "aoe_job_type" => &[Runs, Network, Tuning],
        "aclnn_cache" => &[PreparedKernels],
        _ => &[Runs],
    }
}

impl Scene {
    /// For one run, or for the scene's own settings. Every run inherits those, so they are idle only
    /// if they are for every run.
    pub fn idle_settings(&self, run: Option<usize>, on_gpu: bool) -> Vec<(&'static str, Lack)> {
        if let Some(run) = run.and_then(|run| self.runs.get(run)) {
            return run.problem.idle_under(&run.settings, on_gpu);
        }
        let mut idle = self.problem.idle_under(&self.settings, on_gpu);
        for run in &self.runs {
            let own = run.problem.idle_under(&run.settings, on_gpu);
            idle.retain(|(key, _)| own.iter().any(|(other, _)| other == key));
        }
        idle
    }
}

impl Problem {
    fn idle_under(&self, settings: &Settings, on_gpu: bool) -> Vec<(&'static str, Lack)> {
        let model = if let Problem::Network(network) = self { Some(&network.model) } else { None };
        let filters =
            model.iter().flat_map(|model| &model.parameters).filter(|it| it.shape.len() == 4).count();
        let has = |need: Lack, key: &str| match need {
            Lack::Runs => !matches!(self, Problem::Routing(_)),
            Lack::Network => model.is_some(),
            Lack::Convolution => filters > 0,
            Lack::SecondConvolution => filters > 1,
            Lack::Gpu => on_gpu,
            Lack::PreparedKernels => on_gpu || filters > 0,
            Lack::F32 => settings.dtype == Dtype::F32,
            Lack::NoF64 => settings.dtype != Dtype::F64,
            Lack::NoMatmulFormat => settings.narrow_format().is_none(),
            Lack::HalfDtype => matches!(settings.dtype, Dtype::F16 | Dtype::Bf16),
            Lack::NoMaster => !settings.master_weights,
            Lack::NoTf32 if key.starts_with("conv") => !settings.conv_allow_tf32,
            Lack::NoTf32 => !settings.matmul_allow_tf32,
            Lack::LossScaling => settings.loss_scaling != "off",
            Lack::DynamicScaling => settings.loss_scaling == "dynamic",
            Lack::Tuning => settings.aoe_tune_mode != "off",
            Lack::NoFusionTuning => {
                let is_tuned = (settings.aoe_tune_mode, settings.aoe_job_type) == ("online", "1");
                !(model.is_some()
                    && is_tuned
                    && (!settings.deterministic || settings.fusing_is_exact(on_gpu)))
            }
        };
        Settings::keys()
            .filter_map(|key| Some((key, *needs(key).iter().find(|need| !has(**need, key))?)))
            .collect()
    }
}
