"""schedules.json, plateau.json and warm-ups.json: the rate that each optimizer step is given."""

from collections.abc import Sequence

import torch

from cases.plateau import plateau_cases
from cases.warm_ups import warm_up_cases
from fixture_files import Json, read_fixture, release
from torch_schedulers import build_scheduler, step_scheduler

STEPS = 40


def record_schedules() -> Json:
    cases = read_fixture("schedules")["cases"]
    recorded = [case | {"expected": _rates(case, [None] * STEPS)} for case in cases]
    return {"source": release("torch"), "cases": recorded}


def record_plateau() -> Json:
    recorded = [case | {"expected": _rates(case, case["metrics"])} for case in plateau_cases()]
    return {"source": release("torch"), "cases": recorded}


def record_warm_ups() -> Json:
    recorded = [case | {"expected": _rates(case, [None] * STEPS)} for case in warm_up_cases()]
    return {"source": release("transformers"), "cases": recorded}


def _rates(case: Json, metrics: Sequence[float | None]) -> list[float]:
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=case["base_lr"])
    scheduler = build_scheduler(case, optimizer)
    rates = []
    for metric in metrics:
        rates.append(float(optimizer.param_groups[0]["lr"]))
        optimizer.step()
        step_scheduler(scheduler, metric)
    return rates
