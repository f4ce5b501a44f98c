//! One run, as a function with a plain training loop.

use super::class::Classes;
use super::optimizer::Optimizer;
use super::python::{Source, float, floats};
use super::rates::{self, Rates};
use super::{Target, device, formulas, gradient, precision, second_passes};
use crate::error::Result;
use crate::optim::Plan;
use crate::problem::{Network, Surface};
use crate::scene::{Problem, RunSetup};

/// How a problem enters the loop.
#[derive(Default)]
struct Subject {
    /// The variable that `loss_at` and `outcome` take.
    name: &'static str,
    /// Defines that, and the list `params`.
    set_up: String,
    /// Python for each parameter, and its rank.
    params: Vec<String>,
    ranks: Vec<usize>,
    noisy: bool,
    /// Whether the model has a loss of its own to add.
    penalised: bool,
    after_update: String,
}

/// `is_row` if the optimizer takes only matrices.
fn on_surface(target: &Target, setup: &RunSetup, surface: &Surface, is_row: bool) -> Subject {
    let mut start = floats(&setup.start.unwrap_or(surface.start));
    if is_row {
        start = format!("[{start}]");
    }
    let xy = target.pick(
        format!("torch.tensor({start}, requires_grad=True)"),
        format!("ms.Parameter(ms.Tensor({start}, ms.float32), name=\"xy\")"),
    );
    let clamp = surface.bounds.map(|bounds| bounds.map(|bound| floats(&bound))).map(|[low, high]| {
        target.pick(
            format!("xy.data.clamp_(torch.tensor({low}), torch.tensor({high}))"),
            // After `set_data`, MindSpore's older optimizers would go on from the point before.
            format!("ops.assign(xy, xy.clamp(ms.Tensor({low}), ms.Tensor({high})))"),
        )
    });
    Subject {
        name: "xy",
        set_up: format!("xy = {xy}\nparams = [xy]"),
        params: vec!["xy".to_owned()],
        ranks: vec![1],
        noisy: surface.noise.is_some(),
        after_update: clamp.unwrap_or_default(),
        ..Subject::default()
    }
}

fn of_network(target: &Target, setup: &RunSetup, network: &Network) -> Subject {
    let step =
        |part: &str| if part.parse::<usize>().is_ok() { format!("[{part}]") } else { format!(".{part}") };
    let attribute = |name: &str| match name.starts_with("norm") && !target.is_torch() {
        true => format!("model.{}", name.replace("weight", "gamma").replace("bias", "beta")),
        false => format!("model{}", name.split('.').map(step).collect::<String>()),
    };
    let bad_batches = match target.scene.runs.iter().any(|run| !run.bad_batches.is_empty()) {
        true => format!("\nBAD_BATCHES[:] = {:?}", setup.bad_batches),
        false => String::new(),
    };
    let (parameters, mixture) = (&network.model.parameters, network.model.mixture());
    Subject {
        name: "model",
        set_up: format!(
            "model = new_model()\nparams = {}{bad_batches}",
            target.pick("list(model.parameters())", "model.trainable_params()")
        ),
        params: parameters.iter().map(|it| attribute(&it.name)).collect(),
        ranks: parameters.iter().map(|it| it.shape.len()).collect(),
        penalised: mixture.is_some(),
        after_update: mixture.and_then(|it| it.bias_rate).map_or("", |_| "rebalance(model)").to_owned(),
        ..Subject::default()
    }
}

/// Python to begin the moving average, to update it, and to end the run with it.
fn moving_average(target: &Target, plan: &Plan, subject: &str) -> Option<[String; 3]> {
    let (tau, period) = (float(plan.transforms.ema_tau?), plan.transforms.ema_period? as u64);
    let value = target.pick("param.detach()", "param");
    let mut update =
        format!("average = [(1 - {tau}) * mean + {tau} * {value} for mean, param in zip(average, params)]");
    if period > 1 {
        update = format!("if step % {period} == 1:\n    {update}");
    }
    let finish = match subject {
        "xy" => "return outcome(xy, loss) | {\"ema\": average[0].flatten().tolist()}".to_owned(),
        _ => format!(
            "result = outcome(model, loss)\nfor param, mean in zip(params, average):\n    param.{}(mean)\n{}\nreturn result",
            target.pick("data.copy_", "set_data"),
            "result[\"metrics\"][\"ema_test_loss\"] = outcome(model, loss)[\"metrics\"][\"test_loss\"]",
        ),
    };
    Some([
        format!("average = [{value}.{}() for param in params]", target.pick("clone", "copy")),
        update,
        finish,
    ])
}

/// One for each rule. In PyTorch, a rule that no class there can run gets a class written from its text.
fn optimizers<'a>(
    target: &'a Target<'a>,
    setup: &'a RunSetup,
    path: &'a str,
    params: &'a [String],
    classes: &mut Classes,
) -> Result<Vec<Optimizer<'a>>> {
    let mut all = Optimizer::all(target, setup, path, params);
    let is_alone = all.len() == 1;
    for optimizer in &mut all {
        if let Err(refusal) = optimizer.check_class(is_alone) {
            let Plan { options, path, .. } = optimizer.plan();
            optimizer.own_class =
                Some(target.pick(Ok(()), Err(refusal)).and_then(|()| classes.name_of(&options.rule, path))?);
        }
    }
    if !is_alone && !target.is_torch() {
        return Err(all[0].refusal("groups", "several_rules", ""));
    }
    if setup.sam().is_some() && !target.is_torch() {
        return Err(all[0].refusal("sam", "option", "sam"));
    }
    Ok(all)
}

pub fn function(target: &Target, index: usize, sets_device: bool, classes: &mut Classes) -> Result<Source> {
    let (setup, path) = (&target.scene.runs[index], format!("runs[{index}]"));
    let subject_for = |is_row| match &target.scene.problem {
        Problem::Surface(surface) => on_surface(target, setup, surface, is_row),
        Problem::Network(network) => of_network(target, setup, network),
        Problem::Routing(_) => unreachable!("a routing scene has no runs"),
    };
    let params = &subject_for(false).params;
    let optimizers = optimizers(target, setup, &path, params, classes)?;
    let subject =
        subject_for(optimizers[0].own_class.is_none() && optimizers[0].plan().rule().for_vectors.is_some());
    let Subject { name, ranks, .. } = &subject;
    let [begin_average, update_average, finish] = moving_average(target, optimizers[0].plan(), name)
        .unwrap_or_else(|| [String::new(), String::new(), format!("return outcome({name}, loss)")]);
    let measure = |step| {
        target.pick(format!("loss = loss_at({name}, {step})"), format!("loss, grads = measure({step})"))
    };
    let variables: Vec<_> = optimizers.iter().map(|it| format!("{}optimizer", it.prefix)).collect();

    let (mut source, mut rates) = (Source::default(), Rates::default());
    source.begin(&format!("def run_{}() -> dict:", index + 1));
    if sets_device {
        source.add(device::calls(target, &setup.settings)?.as_str());
    }
    let rounding = precision::lines(target, setup, &variables)?;
    source.add(&subject.set_up);
    source.add(rounding.set_up.as_str());
    for optimizer in &optimizers {
        optimizer.construct("params", params.len(), &mut source)?;
        formulas::add(optimizer, &mut rates);
        rates::add(optimizer, &mut rates)?;
    }
    source.add(rates.set_up.as_str());
    source.add(&begin_average);
    if !target.is_torch() {
        source.add(&format!(
            "measure = ms.value_and_grad(lambda step: loss_at({name}, step), None, optimizer.parameters)"
        ));
    }
    source.add(&measure("1"));
    let (first_point, last_good) =
        if *name == "xy" { ("outcome(xy, loss) | ", "last_good | ") } else { ("", "") };
    let check = format!("if diverged(loss, {}):", variables.join(", "));
    source.add(&format!("{check}\n    return {first_point}{{\"diverged_at\": 0}}"));

    source.begin("for step in range(1, STEPS + 1):");
    if *name == "xy" {
        source.add("last_good = outcome(xy, loss)");
    }
    for optimizer in &optimizers {
        optimizer.before_step(&mut source)?;
    }
    source.add(rates.before.as_str());
    if target.is_torch() {
        variables.iter().for_each(|optimizer| source.add(&format!("{optimizer}.zero_grad()")));
        let (objective, bare) = if subject.penalised {
            ("loss + model.penalty", "(loss + model.penalty)")
        } else {
            ("loss", "loss")
        };
        let objective = if rounding.is_scaled { format!("scaler.scale({objective})") } else { bare.into() };
        source.add(&format!("{objective}.backward()"));
    }
    source.add(rounding.after_backward.as_str());
    if rounding.is_scaled {
        source.begin("if all(param.grad.isfinite().all() for param in params):");
    }
    second_passes::lines(target, setup, if subject.noisy { gradient::ADD_NOISE } else { "" }, &mut source);
    gradient::transform(&optimizers[0], params, ranks, subject.noisy, &mut source);
    let may_raise = optimizers.iter().any(|it| it.own_class.is_some());
    if may_raise {
        source.begin("try:");
    }
    for optimizer in &variables {
        // MindSpore would compile a plain tuple in as a constant, again at every step.
        source.add(&format!("{optimizer}{}", target.pick(".step()", "(ms.mutable(tuple(grads)))")));
    }
    if may_raise {
        source.end();
        source.add("except (ArithmeticError, ValueError, torch.linalg.LinAlgError):  # Optiscope gets NaN.");
        source.add(&format!("    return {last_good}{{\"diverged_at\": step}}"));
    }
    if rounding.is_scaled {
        source.end();
    }
    source.add(rounding.after_update.as_str());
    source.add(&subject.after_update);
    source.add(&update_average);
    source.add(&measure("step + 1"));
    source.add(&format!("{check}\n    return {last_good}{{\"diverged_at\": step}}"));
    source.add(rates.after.as_str());
    source.end();
    source.add(&finish);
    Ok(source)
}
