//! A scene as a PyTorch or MindSpore script. `tests/recorder/scripts.py` runs them in the frameworks.

mod class;
mod data;
mod device;
mod expression;
mod formulas;
mod gradient;
mod network;
mod optimizer;
mod precision;
mod printer;
mod python;
mod rates;
mod run;
mod second_passes;
mod surface;
mod transformer;

use crate::device::Settings;
use crate::error::{Code, Error, Result};
use crate::input::{Dialect, Field, Range, Value};
use crate::limits;
use crate::scene::{Problem, Scene, own_problem, read_step_count};
use class::Classes;
use python::{Source, text};

pub use class::export as export_class;

/// What every part of a script is written for.
struct Target<'a> {
    framework: Dialect,
    steps: u32,
    scene: &'a Scene,
    /// The scene as it was given.
    field: &'a Field<'a>,
}

impl Target<'_> {
    fn is_torch(&self) -> bool {
        self.framework == Dialect::Torch
    }

    fn pick<T>(&self, torch: T, mindspore: T) -> T {
        if self.is_torch() { torch } else { mindspore }
    }

    /// `www/engine/script-refusals.ts` words each reason.
    fn refusal(&self, path: &str, reason: &str, value: &str) -> Error {
        let error = Code::NotReproducible.at(path).text("framework", self.pick("PyTorch", "MindSpore"));
        error.text("reason", reason).text("value", value)
    }
}

/// A line that a script needs at its head if it mentions the name, and the package that provides it.
type Import = (&'static str, &'static str, &'static str);

const IMPORTS: &[Import] = &[
    ("contextlib.", "import contextlib", ""),
    ("functools.", "import functools", ""),
    ("inspect.", "import inspect", ""),
    ("json.", "import json", ""),
    ("math.", "import math", ""),
    ("os.", "import os", ""),
    ("Callable[", "from collections.abc import Callable", ""),
    ("Generator[", "from collections.abc import Generator", ""),
    ("Any]", "from typing import Any", ""),
    ("ms.", "import mindspore as ms", "mindspore"),
    ("np.", "import numpy as np", "numpy"),
    ("schedulefree.", "import schedulefree", "schedulefree"),
    ("timm.", "import timm.optim", "timm"),
    ("torch.", "import torch", "torch"),
    ("transformers.", "import transformers", "transformers"),
    ("mindcv.", "import mindcv.optim.adan", "mindcv"),
    ("ops.", "from mindspore import ops", ""),
    (" optim.", "from mindspore.experimental import optim", ""),
];

/// `code` holds none of the user's text, which could otherwise call for an import.
fn needs_of(code: &str) -> Vec<&'static Import> {
    let mentions = |name: &str| {
        let starts_a_word = |at: usize| name.starts_with(' ') || !code[..at].ends_with(char::is_alphanumeric);
        code.match_indices(name).any(|(at, _)| starts_a_word(at))
    };
    IMPORTS.iter().filter(|(name, ..)| mentions(name)).collect()
}

/// A file's docstring and its imports.
fn head(title: &str, needed: &[&Import], usage: &str) -> Source {
    let packages: Vec<_> = needed.iter().map(|it| it.2).filter(|package| !package.is_empty()).collect();
    let mut head = Source::default();
    head.add(&format!("\"\"\"{title}\n"));
    head.add(&format!("\nIt needs: pip install {}", packages.join(" ")));
    head.add(&format!("{usage}\n\"\"\"\n\n"));
    needed.iter().for_each(|(_, line, _)| head.add(line));
    head
}

/// A script has one problem. If every run has the same settings of its own, this gives a scene with those as its problem.
fn with_one_problem(target: &Target) -> Result<Option<Value>> {
    let Target { scene, field, .. } = target;
    let Some(own) = scene.runs.iter().position(|run| !run.problem.is(&scene.problem)) else {
        return Ok(None);
    };
    if scene.runs.iter().any(|run| !run.problem.is(&scene.runs[own].problem)) {
        return Err(target.refusal(&format!("runs[{own}].problem"), "one_problem", ""));
    }
    let (mut plain, runs) = (field.value.copy(), field.get("runs").items(limits::RUNS)?);
    *plain.under("problem") = own_problem(field, &runs[own])?.unwrap_or(Value::Null);
    if let Value::List(runs) = plain.under("runs") {
        runs.iter_mut().for_each(|run| *run.under("problem") = Value::Null);
    }
    Ok(Some(plain))
}

pub fn export(field: &Field, outer: &Settings, request: &Field) -> Result<String> {
    let scene = &Scene::read(field, outer)?;
    request.only(&["framework", "steps"])?;
    let framework = Dialect::ALL[request.get("framework").choice(&Dialect::NAMES)?];
    let steps = match scene.steps {
        Some(steps) if !request.get("steps").is_given() => steps,
        _ => read_step_count(&request.get("steps"))?,
    };
    let target = &Target { framework, steps, scene, field };
    if let Some(plain) = with_one_problem(target)? {
        return export(&Field::new(&plain, &field.path), outer, request);
    }
    let mut problem = match &scene.problem {
        Problem::Surface(surface) => surface::definitions(target, surface)?,
        Problem::Network(network) => network::definitions(target, network)?,
        Problem::Routing(_) => return Err(target.refusal("problem.kind", "routing", "")),
    };
    if scene.runs.is_empty() {
        return Err(field.get("runs").error(Code::Empty));
    }

    second_passes::definitions(target, &mut problem);
    let shared = device::shared(target)?;
    let mut code = Source::default();
    code.add(shared.as_ref().map_or("", Source::as_str));
    if problem.as_str().contains("uniform(") || problem.as_str().contains("normal(") {
        code.section(include_str!("templates/uniform.py"));
    }
    if problem.as_str().contains("normal(") {
        code.section(include_str!("templates/normal.py"));
    }
    code.section(problem.as_str());
    code.section(
        target.pick(
            include_str!("templates/diverged_torch.py"),
            include_str!("templates/diverged_mindspore.py"),
        ),
    );
    let (mut code, mut classes) = (precision::widened(target, code), Classes::default());
    for index in 0..scene.runs.len() {
        code.section(run::function(target, index, shared.is_none(), &mut classes)?.as_str());
    }
    code.section(include_str!("templates/main.py"));

    let mut script = head(
        &format!("An Optiscope scene in {}.", target.pick("PyTorch", "MindSpore")),
        &needs_of(&(classes.mentions() + code.as_str())),
        "The last line that it prints is JSON, with an entry for each run.",
    );
    script.add(&format!("\nSTEPS = {steps}"));
    if code.as_str().contains("SEED") {
        script.add(&format!("SEED = {}", field.get("seed").integer_or(0.0, Range::ANY)? as u32));
    }
    if scene.seeds > Some(1) {
        script.add("# The scene has several seeds, and this is its first. Export it with another `seed` for each other.");
    }
    if let Some(formula) = field.get("problem").get("formula").given() {
        script.add(&format!("FORMULA = {}  # As it was typed.", text(formula.text()?)));
    }
    if !classes.text().is_empty() {
        script.section(&classes.text());
        script.add("\n");
    }
    script.add("\n");
    script.add(code.as_str());
    script.section("RUNS = [");
    for (number, run) in (1..).zip(&scene.runs) {
        script.add(&format!("    ({}, run_{number}),", text(&run.label)));
    }
    script.add("]");
    if let Problem::Network(network) = &scene.problem {
        script.add(data::constants(target, network)?.as_str());
    }
    script.add("\nif __name__ == \"__main__\":\n    main()");
    Ok(script.into())
}
