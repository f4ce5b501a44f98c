//! Rules' texts, through the parser, the tracer and every way of running a graph.

use crate::device::{Backend, Placement, Settings};
use crate::error::{Error, Result};
use crate::graph::{Executable, Expr, Frame, Graph, Operation, Pause, Request, trace, unroll};
use crate::lane::Dtype;
use crate::language::{Argument, Call, Literal, Module};
use crate::limits::RULE_STATES;

const SHAPES: [&[usize]; 3] = [&[], &[2], &[2, 3]];
/// The scalars are `t`, the state that the host keeps, and then the options.
const FIRST_OPTION: usize = 1 + RULE_STATES.most;
/// The buffers are `p`, `g`, the Hessian and then the state.
const FIRST_STATE: usize = 3;
/// Larger steps are only traced, so that the fuzzer keeps its pace.
const MOST_VALUES: usize = 20_000;

/// One step of a rule, with its options at their defaults.
struct Step {
    graph: Graph,
    scalars: Vec<f64>,
    /// Each new value, and the buffer that it replaces.
    stores: Vec<(Expr, usize)>,
    totals: Vec<Expr>,
    /// The length of each buffer.
    lens: Vec<usize>,
}

/// What a buffer holds before the step.
fn first_values(buffer: usize, len: usize) -> Vec<f64> {
    (0..len).map(|at| libm::sin((7 * buffer + at + 1) as f64)).collect()
}

impl Step {
    fn new(module: &Module, shape: &[usize]) -> Result<Self> {
        let (mut scalars, len) = (vec![3.0; FIRST_OPTION], shape.iter().product::<usize>());
        let (graph, traced) = trace(|| {
            let mut option = |value: &f64| {
                scalars.push(*value);
                Expr::scalar(scalars.len() - 1)
            };
            let arguments = module.parameters().iter().map(|parameter| match &parameter.default {
                Literal::Required | Literal::None => Argument::None,
                Literal::Flag(flag) => Argument::Flag(option(&f64::from(*flag))),
                Literal::Number(value) => Argument::Number(option(value)),
                Literal::Numbers(values) => Argument::Numbers(values.iter().map(&mut option).collect()),
                Literal::Text(text) => Argument::Text(text.clone()),
            });
            let arguments: Vec<_> = arguments.collect();
            let state = |at, shape: Option<&[usize]>| match shape {
                Some(shape) => Expr::input(FIRST_STATE + at, shape),
                None => Expr::scalar(1 + at),
            };
            let mut decide = |question| {
                let program = Expr::with_graph(|graph| graph.program(&[question]));
                program.inputs().all(|at| at >= FIRST_OPTION).then(|| program.evaluate(&scalars)[0])
            };
            module.trace(Call {
                p: Expr::input(0, shape),
                g: Expr::input(1, shape),
                t: Expr::scalar(0),
                arguments: &arguments,
                dtype: Dtype::F64,
                state: &state,
                decide: &mut decide,
                hessian: Some(&|| Expr::input(2, &[len, len])),
                curvature: None,
                path: "source",
            })
        });
        let traced = traced?;
        let (mut stores, mut lens) = (vec![(traced.parameter, 0)], vec![len, len, len * len]);
        for state in &traced.state {
            let held = state.as_ref().filter(|state| state.shape.is_some());
            state
                .iter()
                .for_each(|it| assert_eq!(graph[it.after].shape, it.shape.clone().unwrap_or_default()));
            stores.extend(held.map(|state| (state.after, lens.len())));
            lens.push(held.map_or(1, |state| graph[state.after].len()));
        }
        assert_eq!(graph[traced.parameter].shape, shape);
        Ok(Self { graph, scalars, stores, totals: traced.totals, lens })
    }

    fn roots(&self) -> Vec<Expr> {
        self.stores.iter().map(|(value, _)| *value).collect()
    }

    fn by_kernels(&self, unfused: bool, for_gpu: bool) -> Vec<f64> {
        let Self { graph, stores, totals, lens, .. } = self;
        let coefficients = graph.hoisted(&[self.roots(), totals.clone()].concat());
        let numbers = graph.program(&coefficients).evaluate(&self.scalars);
        let (bound, coefficients) = (lens.len(), &coefficients);
        let request = Request { bound, stores, kept: totals, coefficients, unfused, rounded: &[], for_gpu };
        let (executable, mut frame) = (Executable::new(graph, request), Frame::default());
        let mut settings = Settings::default();
        settings.dtype = Dtype::F64;
        let mut backend = Backend::new(&Placement::new(settings, None));
        for (at, len) in lens.iter().enumerate() {
            frame.buffers.push(backend.device.alloc(*len));
            frame.buffers[at].write(&first_values(at, *len));
        }
        executable.prepare(&mut frame, &mut backend);
        while let Pause::Total { source, result } =
            executable.run(&mut frame, &numbers, &mut backend, &mut || unreachable!())
        {
            let total = frame.buffers[source].first().unwrap();
            frame.buffers[result].write(&[total]);
        }
        stores.iter().flat_map(|(_, at)| frame.buffers[*at].download().take().unwrap().into_f64()).collect()
    }

    /// As on a surface. None where the step is too long for that, or needs the host.
    fn unrolled(&self) -> Option<Vec<f64>> {
        let (_, values) = trace(|| {
            unroll(&self.graph, &self.roots(), &|expr| match self.graph[expr].operation {
                Operation::Scalar(at) => Some(vec![Expr::constant(self.scalars[at])]),
                Operation::Input(at) => {
                    Some(first_values(at, self.lens[at]).into_iter().map(Expr::constant).collect())
                }
                _ => None,
            })
            .map(|values| values.concat().iter().map(|value| value.as_constant().unwrap()).collect())
        });
        values
    }

    /// Whether it has a sum of several terms, whose last bits depend on their order.
    fn has_sums(&self) -> bool {
        self.graph
            .nodes
            .iter()
            .any(|node| matches!(node.operation, Operation::Matmul | Operation::Reduce(..)))
    }
}

/// Each shape's results, or the line and code of its refusal.
fn outcomes(text: &str) -> Vec<String> {
    let outcome = |shape: &[usize]| -> Result<String> {
        let step = Step::new(&Module::parse(text, "source")?, shape)?;
        if step.graph.nodes.iter().map(|node| node.len()).sum::<usize>() > MOST_VALUES {
            return Ok(String::new());
        }
        let fused = step.by_kernels(false, false);
        let shown = |values: &[f64]| format!("{values:?}");
        assert_eq!(shown(&step.by_kernels(true, false)), shown(&fused), "unfused");
        assert_eq!(shown(&step.by_kernels(false, true)), shown(&fused), "within WebGPU's limits");
        if let Some(unrolled) = step.unrolled().filter(|_| !step.has_sums()) {
            assert_eq!(shown(&unrolled), shown(&fused), "unrolled");
        }
        Ok(shown(&fused))
    };
    let refusal = |error: Error| {
        let number = |wanted| {
            error.0.args.iter().find(|(name, _)| *name == wanted).unwrap().1.parse::<usize>().unwrap()
        };
        let line = text
            .replace("\r\n", "\n")
            .split(['\n', '\r'])
            .nth(number("line") - 1)
            .map(|line| line.chars().count());
        assert!(
            error.0.path == "source" && (1..=line.unwrap_or(0) + 1).contains(&number("column")),
            "{error:?}"
        );
        format!("{:?} on line {}", error.0.code, number("line"))
    };
    SHAPES.iter().map(|shape| outcome(shape).unwrap_or_else(refusal)).collect()
}

/// A refusal points into the text. A rule that is accepted gives the same bits however its graph is run,
/// and as Windows saves it.
pub fn rule(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let expected = outcomes(text);
    if !text.contains(['\r', '\u{feff}']) {
        assert_eq!(outcomes(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_found_behind_a_byte_order_mark() {
        assert_eq!(outcomes("\u{feff}class Lion(Optimizer):\r  x = $")[0], "RuleClass on line 1");
    }

    /// Each sample, and then with one word or sign of it replaced by another.
    #[test]
    fn damaged_rules_pass() {
        let fixtures = [
            include_str!("../../tests/fixtures/rules.json"),
            include_str!("../../tests/fixtures/language.json"),
        ];
        let mut seed = 0;
        for fixture in fixtures.map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap()) {
            for source in
                fixture["cases"].as_array().unwrap().iter().map(|case| case["source"].as_str().unwrap())
            {
                assert!(outcomes(source)[2].starts_with('['), "{source}: {:?}", outcomes(source));
                let words: Vec<_> = source.split_inclusive([' ', '(', ')', '.', '\n']).collect();
                for _ in 0..12 {
                    let mut draw = || {
                        seed = crate::lane::hash_onto(seed, 1);
                        seed as usize % words.len()
                    };
                    let mut damaged = words.clone();
                    damaged[draw()] = words[draw()];
                    rule(damaged.concat().as_bytes());
                }
            }
        }
    }
}
