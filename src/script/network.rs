//! A network's model, first weights, batches and loss.

use super::python::{Source, enclosed, flag, float};
use super::{Target, transformer};
use crate::device::convolution::Shape;
use crate::device::layers::Loss;
use crate::error::Result;
use crate::graph::Operation;
use crate::input::{Dialect, Options};
use crate::nn::operators::{Convolution, Linear, MaxPool, Normalization};
use crate::nn::{MODEL_OPTIONS, Mixture, ParameterSpec, Start};
use crate::problem::{Network, Purpose};
use crate::routing::Mode;

/// Where a transformer's script differs from another model's: what its first weights' spread is called, how they are
/// drawn, and how rows become inputs and targets.
const OF_TOKENS: [&str; 3] = [
    "deviation",
    "normal($WEIGHTS, index, count)",
    "table = torch.tensor(rows).long()\n    return table[:, :-1], table[:, -PREDICTED:].flatten()",
];
const OF_NUMBERS: [&str; 3] = [
    "reach",
    "(2 * uniform($WEIGHTS, index, np.arange(count)) - 1)",
    "table = torch.tensor(rows, dtype=torch.get_default_dtype())\n    return table[:, :-1].contiguous(), table[:, -1]$TARGET",
];

/// `$NAME` in a template stands for a value.
pub fn filled(template: &str, values: &[(&str, &str)]) -> String {
    values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(name, value))
}

/// The statements that build the model's modules, and those of its forward pass. Each module starts a statement.
fn layers(target: &Target, network: &Network, activation: &str) -> (Source, Source) {
    let (mut built, mut applied, model) = (Source::default(), Source::default(), &network.model);
    let mut value = "x".to_owned();
    for node in &model.graph.nodes {
        let weight =
            node.inputs.get(1).and_then(|weight| Some(&model.parameters[model.parameter_at(*weight)?]));
        let Some(weight) = weight else {
            if let Some(MaxPool(pooling)) = node.operator() {
                value = format!(
                    "torch.max_pool2d({value}, 2){}",
                    if pooling.flatten { ".flatten(1)" } else { "" }
                );
            } else if let Operation::Returned(_) = node.operation {
                value = format!("{activation}({value})");
            }
            continue;
        };
        let module = if let Some(Linear { inputs, outputs }) = node.operator() {
            format!("{}({inputs}, {outputs})", target.pick("torch.nn.Linear", "ms.nn.Dense"))
        } else if let Some(Convolution(Shape { height, width, inputs, outputs })) = node.operator() {
            if value == "x" {
                value = format!("x.view(-1, {inputs}, {height}, {width})");
            }
            format!("torch.nn.Conv2d({inputs}, {outputs}, 3, padding=1)")
        } else {
            assert!(node.operator::<Normalization>().is_some(), "scripts know every layer");
            match target.is_torch() {
                true => format!("torch.nn.LayerNorm({})", weight.len()),
                false => format!("ms.nn.LayerNorm([{}], epsilon=1e-5)", weight.len()),
            }
        };
        let name = weight.name.trim_end_matches(".weight");
        built.add(&format!("self.{name} = {module}"));
        if value != "x" {
            applied.add(&format!("x = {value}"));
        }
        value = format!("self.{name}(x)");
    }
    applied.add(&format!("return {value}"));
    (built, applied)
}

fn plain_model(target: &Target, network: &Network, activation: &str) -> String {
    let (built, applied) = layers(target, network, activation);
    let mut source = Source::default();
    source.begin(target.pick("class Model(torch.nn.Module):", "class Model(ms.nn.Cell):"));
    source.begin("def __init__(self) -> None:");
    source.add(&format!("super().__init__()\n{}\n", built.as_str()));
    source.end();
    source.begin(target.pick(
        "def forward(self, x: torch.Tensor) -> torch.Tensor:",
        "def construct(self, x: ms.Tensor) -> ms.Tensor:",
    ));
    source.add(applied.as_str());
    source.into()
}

/// A mixture's settings, and the functions that every one of its layers calls.
pub fn routing(network: &Network, mixture: &Mixture) -> String {
    let layout = mixture.layout(network.batch * mixture.tokens_per_example, true);
    let [capacity, active] = [(Mode::DropPad, layout.capacity), (Mode::Active, layout.rows)]
        .map(|(mode, rows)| if layout.mode == mode { rows.to_string() } else { "None".to_owned() });
    filled(
        include_str!("templates/routing.py"),
        &[
            ("$EXPERTS", &mixture.experts.to_string()),
            ("$TOP_K", &mixture.gating.choices.to_string()),
            ("$RENORM", flag(mixture.gating.renorm)),
            ("$CAPACITY", &capacity),
            ("$ACTIVE", &active),
            ("$NOISE", &float(mixture.noise)),
            ("$PURPOSE", &(Purpose::RouterNoise as u32).to_string()),
            ("$SWITCH", &float(mixture.penalties.balance)),
            ("$Z_LOSS", &float(mixture.penalties.z)),
            ("$BIAS_RATE", &float(mixture.bias_rate.unwrap_or(0.0))),
        ],
    )
}

fn mixture_model(network: &Network, mixture: &Mixture, activation: &str) -> String {
    let widths: Vec<_> = mixture.widths.iter().map(usize::to_string).collect();
    let values = [
        ("$WIDTHS", &enclosed("[", &widths, "]")[..]),
        ("$OUTPUTS", &network.model.outputs().to_string()),
        ("$FUNCTION", activation),
    ];
    format!("{}\n\n{}", routing(network, mixture), filled(include_str!("templates/mixture.py"), &values))
}

/// For each parameter by name, in the engine's order, an expression for its first values.
fn first_values(network: &Network) -> String {
    let entry = |(index, parameter): (usize, &ParameterSpec)| {
        let (name, count) = (&parameter.name, parameter.len());
        let values = match parameter.start {
            _ if network.is_given(index) => format!("np.array(GIVEN[\"{name}\"])"),
            Start::Value(value) => format!("np.full({count}, {})", float(value)),
            Start::Normal { deviation, zero_row: Some(row) } => format!(
                "draw({index}, {count}, {}) * (np.arange({count}) // {} != {row})",
                float(deviation),
                parameter.shape[1]
            ),
            Start::Within(spread) | Start::Normal { deviation: spread, .. } => {
                format!("draw({index}, {count}, {})", float(spread))
            }
        };
        format!("\"{name}\": {values}")
    };
    let entries: Vec<_> = network.model.parameters.iter().enumerate().map(entry).collect();
    enclosed("{", &entries, "}").replace('\n', "\n    ")
}

fn criterion(target: &Target, network: &Network) -> String {
    let (library, classes) = (target.pick("torch.nn.functional", "ops"), network.model.outputs());
    match network.loss {
        Loss::CrossEntropy => format!("{library}.cross_entropy(outputs, y)"),
        _ if !network.classifies() => format!("{library}.mse_loss(outputs, y[:, None])"),
        _ if target.is_torch() => format!("{library}.mse_loss(outputs, torch.eye({classes})[y])"),
        _ => format!("{library}.mse_loss(outputs, ops.eye({classes}, dtype=ms.float32)[y])"),
    }
}

fn model(target: &Target, network: &Network) -> Result<String> {
    if network.model.is_widened() {
        return Err(target.refusal("problem.model.mup", "mup", ""));
    }
    let field = target.field.get("problem").get("model");
    let options = Options::read(MODEL_OPTIONS, &field, Dialect::Torch, &field.keys()?)?;
    let kind = options.choice("kind");
    if !target.is_torch() && matches!(kind, "cnn" | "moe" | "transformer") {
        return Err(target.refusal(&field.get("kind").path, "model", kind));
    }
    let activation = match options.choice("activation") {
        "gelu" => target.pick("torch.nn.functional.gelu", "ops.gelu").to_owned(),
        name => format!("{}.{name}", target.pick("torch", "ops")),
    };
    Ok(match (network.model.transformer(), network.model.mixture()) {
        (Some(model), _) => transformer::model(network, model),
        (_, Some(mixture)) => mixture_model(network, mixture, &activation),
        _ => plain_model(target, network, &activation),
    })
}

pub fn definitions(target: &Target, network: &Network) -> Result<Source> {
    let mut source = Source::default();
    source.add(&model(target, network)?);
    let (shuffled, _) = network.batch_after(0);
    let batches = match shuffled {
        Some(_) => include_str!("templates/shuffled.py"),
        None => include_str!("templates/in_order.py"),
    };
    let (batches, [spread, drawn, split]) = match network.model.transformer() {
        Some(_) => (transformer::batches(network, batches), OF_TOKENS),
        None => (batches.to_owned(), OF_NUMBERS),
    };
    let accuracy = ",\n        \"test_accuracy\": (outputs.argmax(1) == y).sum().item() / len(y)";
    let values = [
        ("$FIRST_VALUES", &first_values(network)[..]),
        ("$SPREAD", spread),
        ("$DRAWN", drawn),
        ("$SPLIT", split),
        ("$WEIGHTS", &(Purpose::Weights as u32).to_string()),
        ("$ORDER", &(Purpose::BatchOrder as u32).to_string()),
        ("$BATCH", &network.batch.to_string()),
        ("$CRITERION", &criterion(target, network)),
        ("$ACCURACY", if network.classifies() { accuracy } else { "" }),
        ("$STEP", if network.model.mixture().is_some() { ", step" } else { "" }),
        (
            "$TARGET",
            if network.classifies() { target.pick(".long()", "int32") } else { target.pick("", "float32") },
        ),
    ];
    let training = target
        .pick(include_str!("templates/network_torch.py"), include_str!("templates/network_mindspore.py"));
    for template in [include_str!("templates/first_values.py"), &batches, training] {
        source.section(&filled(template, &values));
    }
    Ok(source)
}
