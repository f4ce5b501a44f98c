"""recipes.json: where random runs end in PyTorch, in f64, and the frameworks' own defaults.

`explore` tries many more runs than the fixture keeps, on the engine in dist/ and on its scripts.
"""

import inspect
import json
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.optim import lr_scheduler

from cases.recipes import BATCH, OPTIMIZERS, PROBLEM, STEPS, WEIGHTS, Dice
from compare import differences, recipe_tolerance
from fixture_files import Json, release
from groups import framework_options
from scripts import ROOT
from torch_network import forward, mean_loss, read_split
from torch_optimizers import build_optimizer
from torch_schedulers import build_scheduler
from torch_trainer import TorchTrainer

KEPT = range(150)
SCENE = {"version": 1, "steps": STEPS, "problem": PROBLEM, "device": {"dtype": "f64"}}
REQUIRED: Json = {
    "step_size": 3,
    "milestones": [2],
    "gamma": 0.9,
    "T_max": 5,
    "T_0": 3,
    "base_lr": 0.01,
    "max_lr": 0.1,
    "total_steps": 9,
    "schedulers": [{"schedule": "LinearLR"}, {"schedule": "ConstantLR"}],
}
UNSUPPORTED = {"LRScheduler", "LambdaLR", "MultiplicativeLR"}


def record_recipes() -> Json:
    return {
        "source": release("torch"),
        "scene": SCENE,
        "cases": [_case(seed) for seed in KEPT],
        "pasted": [*_pasted_optimizers(), *_pasted_schedulers()],
    }


def explore(seeds: range) -> bool:
    """Prints each run on which the engine, or its script, parts from PyTorch."""
    cases = [_case(seed) for seed in seeds]
    request = {"scene": SCENE, "runs": [case["run"] for case in cases]}
    command = ["node", str(ROOT / "tests/scripts/recipes.js")]
    printed = subprocess.check_output(command, input=json.dumps(request).encode())
    failures = 0
    for case, ours in zip(cases, json.loads(printed, parse_int=float), strict=True):
        if found := list(_faults(case["expected"], ours)):
            failures += 1
            print(f"seed {case['id']}: {json.dumps(case['run'])}", *found[:3], sep="\n  ")
    print(f"{len(cases)} recipes, {failures} differ")
    return not failures


def _faults(expected: Json, ours: Json) -> Iterator[str]:
    if "refused" in ours:
        yield ours["refused"]
        return
    yield from differences(expected, ours["found"], recipe_tolerance, ("expected",))
    script: Json = {"__name__": "script"}
    with _quietly_in_f64():
        exec(ours["script"], script)
        found = {"test_loss": script["run_1"]()["metrics"]["test_loss"]}
    wanted = {"test_loss": expected["test_loss"]}
    yield from differences(wanted, found, recipe_tolerance, ("expected", "script"))


@contextmanager
def _quietly_in_f64() -> Iterator[None]:
    """NAdam and ASGD keep their scalars in the default dtype."""
    torch.set_default_dtype(torch.float64)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        torch.set_default_dtype(torch.float32)


def _case(seed: int) -> Json:
    dice = Dice(seed)
    while True:
        run = dice.run()
        try:
            with _quietly_in_f64():
                expected, nudged = _train(run, 0), _train(run, 1e-13)
        except (ValueError, ZeroDivisionError, NotImplementedError):
            continue
        # A run that amplifies rounding would fail a correct engine.
        calm = not any(differences(expected, nudged, lambda _, value: 1e-11))
        # So would one that saturates tanh, whose slope is then rounding alone.
        if calm and all(abs(value) < 8 for value in expected["params"]):
            return {"id": seed, "run": run, "expected": expected}


def _train(run: Json, nudge: float) -> Json:
    unscheduled = {key: value for key, value in run.items() if key != "schedule"}
    trainer = TorchTrainer(unscheduled | {"params": WEIGHTS}, torch.float64)
    groups = trainer.optimizer.param_groups
    given = [dict(group) for group in groups]
    if "schedule" in run:
        trainer.scheduler = build_scheduler(run["schedule"], trainer.optimizer)
    watches_loss = isinstance(trainer.scheduler, lr_scheduler.ReduceLROnPlateau)
    changes = {it["step"]: framework_options(it["options"]) for it in run.get("changes", [])}
    x, y = read_split(PROBLEM["data"], torch.float64)
    x, losses = x + nudge, []
    for done in range(STEPS):
        if done in changes:
            for options in [*given, *groups]:
                options.update(changes[done])
            if trainer.scheduler and not watches_loss:
                _restart_schedule(trainer, run["schedule"], given, done)
        rows = (done * BATCH + torch.arange(BATCH)) % len(x)
        loss = mean_loss(PROBLEM, forward(PROBLEM["model"], trainer.params, x[rows]), y[rows])
        trainer.optimizer.zero_grad()
        loss.backward()
        trainer.update()
        losses.append(loss.item())
        if not watches_loss or len(losses) == len(x) // BATCH:
            trainer.advance_schedule(sum(losses) / len(losses))
            losses = []
    test_loss = mean_loss(PROBLEM, forward(PROBLEM["model"], trainer.params, x), y).item()
    params = [value for array in trainer.read_params().values() for value in array.flat]
    return {"params": [_short(value) for value in params], "test_loss": _short(test_loss)}


def _restart_schedule(trainer: TorchTrainer, spec: Json, given: list[Json], done: int) -> None:
    """After a change, a schedule is where it would be had the options been so from the start."""
    for group, options in zip(trainer.optimizer.param_groups, given, strict=True):
        group.pop("initial_lr")
        group.update({key: options[key] for key in ("lr", "momentum", "betas") if key in options})
    trainer.scheduler = build_scheduler(spec, trainer.optimizer)
    for _ in range(done):
        trainer.advance_schedule(None)


def _short(value: float) -> float:
    return float(f"{value:.13g}")


def _defaults(owner: type) -> Json:
    """Each argument of a constructor that has a default."""
    arguments = inspect.signature(owner).parameters.values()
    return {it.name: it.default for it in arguments if it.default is not it.empty}


def _pasted_optimizers() -> Iterator[Json]:
    for name in [*OPTIMIZERS, "Muon"]:
        plain = {"optimizer": name}
        optimizer = build_optimizer(plain, [torch.zeros(1, 2, requires_grad=True)])
        options = json.loads(json.dumps(_defaults(type(optimizer)) | optimizer.defaults))
        yield {"id": name, "plain": plain, "pasted": plain | {"options": options}}


def _pasted_schedulers() -> Iterator[Json]:
    for name in sorted(set(lr_scheduler.__all__) - UNSUPPORTED):
        owner = getattr(lr_scheduler, name)
        defaults, arguments = _defaults(owner), inspect.signature(owner).parameters
        needed = {key: REQUIRED[key] for key in arguments if key in REQUIRED}
        needed = {key: value for key, value in needed.items() if defaults.get(key) is None}
        plain, pasted = (
            {"optimizer": "Adam", "schedule": {"schedule": name, "options": options}}
            for options in (needed, defaults | needed)
        )
        yield {"id": name, "plain": plain, "pasted": pasted}
