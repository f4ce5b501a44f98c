//! What is done to the gradient before the optimizer sees it, in the order of `optim::transforms`.

use super::optimizer::Optimizer;
use super::python::{Source, float};
use crate::input::Dialect;

pub const ADD_NOISE: &str = "xy.grad += torch.tensor(noise_at(step))";

/// PyTorch's gradients are changed in place. MindSpore's are a list, `grads`, in the optimizer's order.
pub fn transform(
    optimizer: &Optimizer,
    params: &[String],
    ranks: &[usize],
    noisy: bool,
    source: &mut Source,
) {
    let (target, plan) = (optimizer.target, optimizer.plan());
    let each = |sign: &str, value: &str| {
        let in_place = format!("for param in params:\n    param.grad {sign}= {value}");
        target.pick(in_place, format!("grads = [grad {sign} {value} for grad in grads]"))
    };
    if noisy {
        source.add(target.pick(ADD_NOISE, "grads = [grads[0] + ms.Tensor(noise_at(step), ms.float32)]"));
    }
    let scale_by_norm = |factor: String, source: &mut Source| {
        let (grad, over) = target.pick(("param.grad", "param in params"), ("grad", "grad in grads"));
        source.add(&format!("norm = math.sqrt(sum({grad}.square().sum().item() for {over}))"));
        source.add(&each("*", &factor));
    };
    plan.transforms.loss_scale.inspect(|scale| source.add(&each("/", &float(*scale))));
    if let Some(limit) = plan.transforms.clip_value.map(float) {
        let clamped = format!("grads = [grad.clamp(-{limit}, {limit}) for grad in grads]");
        source.add(&target.pick(format!("torch.nn.utils.clip_grad_value_(params, {limit})"), clamped));
    }
    match (plan.transforms.clip_norm.map(float), plan.rule().dialect) {
        (None, _) => {}
        (Some(limit), dialect) if dialect == target.framework => {
            let clipped = format!("grads = ops.clip_by_global_norm(ms.mutable(tuple(grads)), {limit})");
            source.add(&target.pick(format!("torch.nn.utils.clip_grad_norm_(params, {limit})"), clipped));
        }
        (Some(limit), Dialect::Torch) => scale_by_norm(format!("min(1.0, {limit} / (norm + 1e-6))"), source),
        (Some(limit), Dialect::Mindspore) => scale_by_norm(format!("{limit} / max(norm, {limit})"), source),
    }

    let order: Vec<_> = optimizer.groups.iter().flat_map(|group| &group.members).collect();
    let mut own = Source::default();
    for ((param, rank), plan) in params.iter().zip(ranks).zip(optimizer.setup.eras[0].plans.iter()) {
        let place = order.iter().position(|member| **member == param).unwrap_or(0);
        let grad = target.pick(format!("{param}.grad"), format!("grads[{place}]"));
        if plan.transforms.centralize && *rank >= 2 {
            let axes = if *rank == 2 { "1" } else { "(1, 2, 3)" };
            own.add(&format!("{grad} -= {grad}.mean({axes}, True)  # Centralization."));
        }
        let coupled = plan.options.is_on("weight_decay") && !plan.options.is_on("decoupled_weight_decay");
        if coupled && optimizer.is_foreign_adam() && !target.is_torch() {
            let (sign, decay) = (
                if plan.options.is_on("maximize") { '-' } else { '+' },
                plan.options.list("weight_decay")[0],
            );
            own.add(&format!("{grad} {sign}= {} * {param}  # Adam's decay is coupled.", float(decay)));
        }
    }
    if !own.as_str().is_empty() {
        source.add(target.pick("", "grads = list(grads)"));
        source.add(own.as_str());
    }

    // These two are Adan's own, so they come last.
    let by_hand = optimizer.own_class.is_none();
    let option = |name| plan.options.get(name).filter(|value| by_hand && *value != 0.0).map(float);
    option("loss_scale").inspect(|scale| source.add(&each("/", scale)));
    if let Some(limit) = option("max_grad_norm") {
        scale_by_norm(format!("min(1.0, {limit} / (norm + {}))", float(plan.options.list("eps")[0])), source);
    }
}
