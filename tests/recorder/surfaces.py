"""surfaces.json: derivatives of formulas, and optimizers descending them."""

import torch

from cases.formulas import FORMULAS, KINKS, TEXTBOOK, Function, Point
from cases.surface_runs import SURFACE_RUNS, SurfaceRun
from compare import differences
from fixture_files import Json, flat_f32, release
from groups import framework_options
from moving_average import MovingAverage
from torch_trainer import TorchTrainer


def record_surfaces() -> Json:
    derivatives = [
        {key: text, "points": [_derivatives(function, point) for point in points]}
        for key, table in (("formula", FORMULAS), ("name", TEXTBOOK))
        for text, (function, points) in table.items()
    ]
    kinks = [
        {"formula": text, "points": [_slopes(function, point) for point in points]}
        for text, (function, points) in KINKS.items()
    ]
    runs = [_record_run(case) for case in SURFACE_RUNS]
    return {"source": release("torch"), "derivatives": derivatives, "kinks": kinks, "runs": runs}


def _slopes(function: Function, point: Point) -> Json:
    at = torch.tensor(point, dtype=torch.float64, requires_grad=True)
    loss = function(at[0], at[1])
    (gradient,) = torch.autograd.grad(loss, at)
    return {"at": list(point), "loss": loss.item(), "gradient": gradient.tolist()}


def _derivatives(function: Function, point: Point) -> Json:
    def loss(xy: torch.Tensor) -> torch.Tensor:
        return function(xy[0], xy[1])

    at = torch.tensor(point, dtype=torch.float64)
    (xx, xy), (_, yy) = torch.autograd.functional.hessian(loss, at).tolist()
    return _slopes(function, point) | {"hessian": [xx, xy, yy]}


def _record_run(case: SurfaceRun) -> Json:
    expected = _descend(case, torch.float32)
    # A run that amplifies rounding would fail a correct engine, so f64 must land close by.
    precise = _descend(case, torch.float64)
    if drift := list(differences(precise, expected, lambda _, value: 2e-6 * max(1, abs(value)))):
        raise ValueError(f"{case.id} is ill-conditioned, f64 against f32: {drift}")
    scene = {"version": 1, "problem": {"kind": "surface", **case.problem}, "runs": [case.run]}
    return {"id": case.id, "scene": scene, "steps": case.steps, "expected": expected}


def _descend(case: SurfaceRun, dtype: torch.dtype) -> Json:
    # A 1 x 2 matrix, because Muon takes nothing else and the rest do not mind.
    start = {"xy": {"data": case.problem["start"], "shape": [1, 2]}}
    trainer = TorchTrainer(case.run | {"params": start}, dtype)
    xy = trainer.params["xy"]
    average = MovingAverage(case.run["ema"], trainer.read_params()) if "ema" in case.run else None
    changes = {change["step"]: change["options"] for change in case.run.get("changes", [])}
    loss = case.loss(xy[0, 0], xy[0, 1], 1)
    for done in range(case.steps):
        trainer.optimizer.param_groups[0].update(framework_options(changes.get(done, {})))
        (xy.grad,) = torch.autograd.grad(loss, xy)
        trainer.update()
        if "bounds" in case.problem:
            low, high = torch.tensor(case.problem["bounds"], dtype=dtype).T
            with torch.no_grad():
                xy.clamp_(low, high)
        if average:
            average.update(trainer.read_params())
        # The t of the next update, which is also the t of the loss reported after this one.
        loss = case.loss(xy[0, 0], xy[0, 1], done + 2)
        trainer.advance_schedule(loss.item())
    expected = {"params": flat_f32(trainer.read_params()["xy"]), "loss": flat_f32(loss.item())[0]}
    return expected | {"ema": flat_f32(average.target["xy"])} if average else expected
