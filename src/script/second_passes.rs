//! What a step takes of the problem besides its gradient: the curvature that a rule yields for, and SAM's gradient.

use super::Target;
use super::python::{Source, flag, float};
use crate::device::layers::Loss;
use crate::problem::{Network, Purpose};
use crate::scene::{Problem, RunSetup};

fn curvature_estimate(network: &Network) -> String {
    let purpose = Purpose::SampledLabels as u32;
    let (noise, slopes) = match network.loss {
        Loss::CrossEntropy => (
            format!("-np.log(-np.log(uniform({purpose}, step - 1, np.arange(outputs.numel()))))"),
            "outputs.softmax(1) - torch.eye(outputs.shape[1])[(outputs + noise).argmax(1)]",
        ),
        Loss::SquaredError => (
            format!("normal({purpose}, step - 1, outputs.numel())"),
            "noise * math.sqrt(2 / outputs.shape[1])",
        ),
    };
    include_str!("templates/curvature.py").replace("$NOISE", &noise).replace("$SLOPES", slopes)
}

/// The functions that the scene's runs call for these.
pub fn definitions(target: &Target, source: &mut Source) {
    let runs = &target.scene.runs;
    if let (Problem::Network(network), true) =
        (&target.scene.problem, runs.iter().any(RunSetup::needs_curvature))
    {
        source.section(&curvature_estimate(network));
    }
    if runs.iter().any(|run| run.sam().is_some()) {
        source.section(include_str!("templates/sam.py"));
    }
}

/// What follows the backward pass, in PyTorch. `add_noise` gives a surface's gradient this step's noise.
pub fn lines(target: &Target, setup: &RunSetup, add_noise: &str, source: &mut Source) {
    let mut own = Source::default();
    let (is_mixture, objective) = match &target.scene.problem {
        Problem::Network(network) if network.model.mixture().is_some() => {
            (true, "loss_at(model, step) + model.penalty")
        }
        Problem::Network(_) => (false, "loss_at(model, step)"),
        _ => (false, "loss_at(xy, step)"),
    };
    if setup.needs_curvature() {
        own.add(match target.scene.problem {
            Problem::Network(_) => "estimate_curvature(model, step)",
            _ => {
                "xy.hessian = torch.autograd.functional.hessian(lambda at: loss_at(at, step), xy.detach())\n\
                 xy.curvature = xy.hessian.diag()"
            }
        });
    }
    if let Some(sam) = setup.sam() {
        own.add(add_noise);
        let (rho, adaptive) = (float(sam.rho), flag(sam.adaptive));
        own.add(&format!("sharpness_aware(params, lambda: {objective}, rho={rho}, adaptive={adaptive})"));
    }
    source.add(&match own.as_str() {
        lines if is_mixture && !lines.is_empty() => {
            format!("load = model.load  # Balancing goes by the first pass.\n{lines}model.load = load")
        }
        lines => lines.to_owned(),
    });
}
