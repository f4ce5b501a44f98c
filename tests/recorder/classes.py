"""classes.json: where exported optimizer classes end in PyTorch, used as a project would use them.

Each has its groups and scheduler, steps through a closure, and is saved and loaded on the way.
The classes come from dist/, so build first.
"""

import io
import json
import re
import subprocess
from functools import partial

import torch

from compare import differences, recipe_tolerance
from fixture_files import Json, release
from groups import framework_options, parameter_groups
from scripts import ROOT, digest_of
from torch_schedulers import build_scheduler

SAVED_AFTER = 2


def record_classes() -> Json:
    printed = subprocess.check_output(["node", str(ROOT / "tests/scripts/export-classes.js")])
    cases = []
    for case in json.loads(printed)["cases"]:
        expected, ours = _train(case), [float(value) for value in case["found"]]
        if found := list(differences(expected, ours, recipe_tolerance, ("expected", case["id"]))):
            raise ValueError("\n  ".join(["A class (first) and the engine disagree:", *found]))
        cases.append({"id": case["id"], "module": digest_of(case["module"]), "expected": expected})
    return {"source": release("torch"), "cases": cases}


class Project:
    """The weights are f64 and the default dtype is not, which a rule's own tensors must heed."""

    def __init__(self, case: Json, weights: Json) -> None:
        module: Json = {}
        exec(case["module"], module)
        config = case["config"]
        self.params = {
            name: torch.tensor(values, dtype=torch.float64, requires_grad=True)
            for name, values in weights.items()
        }
        make = module[re.findall(r"^class (\w+)", case["module"], re.MULTILINE)[-1]]
        options = framework_options(config.get("options", {}))
        self.optimizer = make(parameter_groups(config, self.params), **options)
        self.parts = [self.optimizer]
        if "schedule" in config:
            self.parts.append(build_scheduler(config["schedule"], self.optimizer))

    def measure(self, grads: Json) -> torch.Tensor:
        # In place, so that a rule that kept the gradient itself would lose it.
        self.optimizer.zero_grad(set_to_none=False)
        terms = [
            (param * param.new_tensor(grads[name])).sum() for name, param in self.params.items()
        ]
        loss = torch.stack(terms).sum()
        loss.backward()
        return loss

    def step(self, grads: Json) -> None:
        loss = self.measure(grads)
        assert self.optimizer.step(partial(self.measure, grads)) == loss
        for scheduler in self.parts[1:]:
            scheduler.step()


def _resumed(case: Json, project: Project) -> Project:
    file = io.BytesIO()
    torch.save([part.state_dict() for part in project.parts], file)
    file.seek(0)
    resumed = Project(case, {name: param.tolist() for name, param in project.params.items()})
    for part, state in zip(resumed.parts, torch.load(file, weights_only=True), strict=True):
        part.load_state_dict(state)
    return resumed


def _train(case: Json) -> list[float]:
    project = Project(case, case["config"]["params"])
    for taken, grads in enumerate(case["grads"]):
        if taken == SAVED_AFTER:
            project = _resumed(case, project)
        project.step(grads)
    return [value for param in project.params.values() for value in param.flatten().tolist()]
