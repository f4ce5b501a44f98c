"""Builds and steps PyTorch's and transformers' schedulers from `{ schedule, options }`."""

import torch
from torch.optim import lr_scheduler
from transformers import get_scheduler

from fixture_files import Json


def build_scheduler(spec: Json, optimizer: torch.optim.Optimizer) -> lr_scheduler.LRScheduler:
    options = dict(spec.get("options", {}))
    if "schedulers" in options:
        options["schedulers"] = [build_scheduler(part, optimizer) for part in options["schedulers"]]
    if spec["schedule"].islower():
        lengths = [options.pop(name, None) for name in ("num_warmup_steps", "num_training_steps")]
        return get_scheduler(spec["schedule"], optimizer, *lengths, options)
    return getattr(lr_scheduler, spec["schedule"])(optimizer=optimizer, **options)


def step_scheduler(scheduler: lr_scheduler.LRScheduler, metric: float | None) -> None:
    if isinstance(scheduler, lr_scheduler.ReduceLROnPlateau):
        scheduler.step(metric)
    else:
        scheduler.step()
