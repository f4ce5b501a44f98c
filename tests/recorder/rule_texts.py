"""Holds each built-in rule's file, run on PyTorch, to the class that it follows."""

import re
from pathlib import Path

import numpy as np
import torch

from compare import differences, f32_tolerance
from fixture_files import Json
from groups import framework_options
from mindspore_trainer import MindSporeTrainer
from rule_harness import RuleOptimizer
from torch_trainer import TorchTrainer

RULES = Path(__file__).resolve().parents[2] / "src" / "rules"
# MindSpore's own groups, schedules and clipping are no part of a rule, and PyTorch's differ.
BEYOND_THE_RULE = {"groups", "schedule", "clip"}
# The classes count their steps, and a rule is given the count.
STEP_COUNTERS = {"step", "step_t", "state_step", "global_step"}


def built_in_text(name: str, dialect: str) -> str:
    registry = (RULES / "registry.rs").read_text(encoding="utf-8")
    for file in re.findall(rf'\("{name}", Family::\w+, include_str!\("(.+?)"\)\)', registry):
        text: str = (RULES / file).read_text(encoding="utf-8")
        for_torch, _, for_mindspore = text.partition("MindSpore:")
        if dialect == "torch" and "{dialect mindspore" not in for_torch:
            return text
        if dialect == "mindspore" and "{dialect mindspore" in text:
            for old, new in re.findall(r"(s\.\w+) is (s\.\w+)", for_mindspore):
                text = text.replace(old, new)
            return text
    raise LookupError(f"There is no {name} in the {dialect} dialect.")


def _build(config: Json, params: list[object]) -> RuleOptimizer:
    text = built_in_text(config["optimizer"], config["dialect"])
    optimizer = RuleOptimizer(text, params, **framework_options(config.get("options", {})))
    if config["dialect"] == "mindspore":
        # MindSpore holds its options in f32, which shows in 1 - beta.
        for group in optimizer.param_groups:
            numeric = [name for name in optimizer.names if isinstance(group[name], float | tuple)]
            group.update({name: np.float32(group[name]).tolist() for name in numeric})
    return optimizer


def _with_spared_group(config: Json) -> Json:
    """The parameters that the docstring spares from weight decay become a group."""
    clause = re.search(r"; spares (.+)}", built_in_text(config["optimizer"], config["dialect"]))
    parts = clause[1].split() if clause else []
    spared = [name for name in config["params"] if any(part in name for part in parts)]
    return config | {"groups": [{"params": spared, "weight_decay": 0.0}]} if spared else config


def check_text(
    case_id: str, config: Json, steps: list[Json], followed: TorchTrainer | MindSporeTrainer
) -> None:
    """`followed` has taken the same steps. Raises if the weights or any state differ."""
    if config["dialect"] == "mindspore" and not BEYOND_THE_RULE.isdisjoint(config):
        return
    trainer = TorchTrainer(_with_spared_group(config), build=_build)
    for step in steps:
        trainer.step(step["grads"])
        trainer.advance_schedule(step.get("loss"))
    expected: Json = {"params": {}, "state": {}}
    found: Json = {"params": {}, "state": {}}
    for name, param in trainer.params.items():
        expected["params"][name] = followed.read_params()[name].ravel().tolist()
        found["params"][name] = param.detach().ravel().tolist()
        for key, buffer in followed.read_state(name).items():
            if key not in STEP_COUNTERS:
                own = torch.as_tensor(trainer.optimizer.state[param].get(key, 0.0))
                expected["state"][f"{name}.{key}"] = buffer.ravel().astype(float).tolist()
                found["state"][f"{name}.{key}"] = own.double().expand(buffer.shape).ravel().tolist()
    parted = list(differences(expected, found, f32_tolerance, ("expected",)))
    if parted:
        heading = f"{case_id}: the class (committed) and the rule's text (recorded) differ"
        raise AssertionError("\n  ".join([heading, *parted[:20]]))
