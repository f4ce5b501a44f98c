"""features.json: whole optimizer configs, with groups, gradient transforms and schedules."""

import numpy as np

from cases.groups import group_cases
from cases.optimizers import optimizer_cases
from cases.scheduled import scheduled_cases
from cases.transforms import transform_cases
from fixture_files import Json, flat_f32, release
from mindspore_trainer import MindSporeTrainer
from moving_average import MovingAverage
from rule_texts import check_text
from torch_trainer import TorchTrainer

PACKAGES = ("torch", "mindspore", "mindcv", "timm", "schedulefree", "pytorch-optimizer")

# MindSpore allocates these whether or not their option is on, and then leaves them at zero.
OPTIONAL_BUFFERS = {"accum", "max_exp_avg_sq", "mean_grad", "moment"}
# Shaped like the weights, but only says whether SGD's momentum has started.
STARTED_FLAG = "stat"


def record_features() -> Json:
    cases = [*optimizer_cases(), *group_cases(), *transform_cases(), *scheduled_cases()]
    return {
        "sources": dict(release(package).split() for package in PACKAGES),
        "cases": [_record(case) for case in cases],
    }


def _record(case: Json) -> Json:
    config = case["config"]
    trainer = TorchTrainer(config) if config["dialect"] == "torch" else MindSporeTrainer(config)
    average = MovingAverage(config["ema"], trainer.read_params()) if "ema" in config else None
    for step in case["steps"]:
        trainer.step(step["grads"])
        trainer.advance_schedule(step.get("loss"))
        if average:
            average.update(trainer.read_params())
    check_text(case["id"], config, case["steps"], trainer)
    params = trainer.read_params()
    expected: Json = {
        "params": _flat(params),
        "state": {
            name: _flat(_per_weight(trainer.read_state(name), param))
            for name, param in params.items()
        },
    }
    if average:
        expected["ema"] = _flat(average.target)
    return {"id": case["id"], "source": trainer.source, **case, "expected": expected}


def _per_weight(state: dict[str, np.ndarray], param: np.ndarray) -> dict[str, np.ndarray]:
    return {
        key: buffer
        for key, buffer in state.items()
        if buffer.shape == param.shape
        and key != STARTED_FLAG
        and (key not in OPTIONAL_BUFFERS or buffer.any())
    }


def _flat(arrays: dict[str, np.ndarray]) -> dict[str, list[float]]:
    return {name: flat_f32(array) for name, array in arrays.items()}
