//! A network's 16-bit formats and loss scaling, in PyTorch.

use super::Target;
use super::python::{Source, flag, float};
use crate::error::Result;
use crate::lane::Dtype;
use crate::scene::{Problem, RunSetup};

/// What a run's function has for them. Every part is empty in plain f32.
#[derive(Default)]
pub struct Lines {
    /// After the model is made.
    pub set_up: Source,
    /// Whether that makes a `scaler`, under which a step may be skipped.
    pub is_scaled: bool,
    pub after_backward: Source,
    pub after_update: Source,
}

fn check(target: &Target, setup: &RunSetup) -> Result<()> {
    let (settings, plan) = (&setup.settings, &setup.eras[0].plans[0]);
    let (stores_half, scales) = (plan.dtype.is_half(), plan.precision.scales_loss());
    let key = if stores_half { "dtype" } else { "loss_scaling" };
    let others = [
        ("stochastic_rounding", stores_half && settings.stochastic_rounding),
        ("fused: false", stores_half && scales && !settings.fused),
        ("sam", setup.sam().is_some()),
        ("ema", plan.transforms.ema_tau.is_some()),
        (&setup.rule.name[..], setup.needs_curvature()),
    ];
    match others.into_iter().find(|(_, is_on)| *is_on && (stores_half || scales)) {
        Some((other, _)) => Err(target.refusal(settings.path_of(key), "precision_with", other)),
        None => Ok(()),
    }
}

/// `optimizers` are the variables that hold them.
pub fn lines(target: &Target, setup: &RunSetup, optimizers: &[String]) -> Result<Lines> {
    let (settings, mut lines) = (&setup.settings, Lines::default());
    check(target, setup)?;
    let dtype = if settings.dtype == Dtype::F16 { "torch.float16" } else { "torch.bfloat16" };
    if settings.dtype.is_half() {
        lines.set_up.add(&format!("in_16_bits(model, {dtype}, autocast={})", flag(settings.master_weights)));
    }
    if settings.dtype.is_half() && !settings.master_weights && settings.fused {
        let hold = |dtype| format!("hold_in({dtype}, {})", optimizers.join(", "));
        lines.after_backward.add(&hold("torch.float32"));
        lines.after_update.add(&hold(dtype));
    }
    if settings.loss_scaling != "off" {
        let (scale, window) = (float(settings.initial_loss_scale), settings.loss_scale_window);
        lines.set_up.add(&format!(
            "scaler = torch.amp.GradScaler(params[0].device.type, init_scale={scale}, growth_interval={window})"
        ));
        lines.is_scaled = true;
        optimizers.iter().for_each(|it| lines.after_backward.add(&format!("scaler.unscale_({it})")));
        let fixed = if settings.loss_scaling == "static" { &scale } else { "" };
        lines.after_update.add(&format!("scaler.update({fixed})"));
    }
    Ok(lines)
}

/// Whether a script for this scene can have them at all.
pub fn is_offered(target: &Target) -> bool {
    target.is_torch() && matches!(target.scene.problem, Problem::Network(_))
}

/// If any run is in 16 bits, has routing and rotary embedding work in f32, and adds the functions that such a run calls.
pub fn widened(target: &Target, code: Source) -> Source {
    if !target.scene.runs.iter().any(|run| run.settings.dtype.is_half()) {
        return code;
    }
    let changes = [
        // In f16, 1e30 is infinite.
        ("tensor.abs().max() <= 1e30", "tensor.abs().max().item() <= 1e30"),
        ("y = torch.zeros_like(x)", "y = torch.zeros(x.shape)"),
        ("return y, load,", "return y.to(x), load,"),
        (
            "x.new_tensor(np.cos(angles)), x.new_tensor(np.sin(angles))",
            "torch.tensor(np.stack([np.cos(angles), np.sin(angles)])).float()",
        ),
        ("second * cos + first * sin], -1)", "second * cos + first * sin], -1).to(x)"),
    ];
    let mut source = Source::default();
    source.add(&super::network::filled(code.as_str(), &changes));
    source.section(include_str!("templates/precision.py"));
    source
}
