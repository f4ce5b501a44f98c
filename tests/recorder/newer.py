"""newer.json: the newer rules, `caution` and `sam`, in f64.

It first holds the packages to modern.json, and each rule's file to its package on every case.
"""

from collections.abc import Callable

import torch

from cases.formulas import TEXTBOOK
from cases.newer import network_cases, stepped_cases, surface_cases
from compare import differences
from fixture_files import Json, read_fixture, release
from groups import framework_options, parameter_groups
from newer_optimizers import build_newer
from rule_harness import RuleOptimizer
from rule_texts import built_in_text
from torch_network import Params, forward, mean_loss

PACKAGES = ("torch", "timm", "pytorch-optimizer", "prodigyopt", "sophia-opt")
STEPS = 12


def record_newer() -> Json:
    for case in read_fixture("modern")["cases"]:
        committed = {name: tensor["data"] for name, tensor in case["expected"]["params"].items()}
        found = _sam_on_objective(case) if case["optimizer"] == "SAM" else _stepped(case)
        _expect_same(case, committed, found, "modern.json and the package")
    scenes = [(case, _in_network) for case in network_cases()]
    scenes += [(case, _on_surface) for case in surface_cases()]
    return {
        "sources": dict(release(package).split() for package in PACKAGES),
        "stepped": [case | {"expected": _stepped(case)} for case in stepped_cases()],
        "scenes": [case | {"steps": STEPS, "expected": run(case["scene"])} for case, run in scenes],
    }


def _expect_same(case: Json, expected: Json, found: Json, which: str) -> None:
    # SOAP's package takes its QR in f32, and SAM's its norm.
    gap = {"SOAP": 1e-4, "SAM": 1e-6}.get(case["optimizer"], 1e-10)
    if parted := list(differences(expected, found, lambda _keys, _value: gap)):
        raise AssertionError("\n  ".join([f"{case['id']}: {which} differ", *parted[:20]]))


def _tensors(given: Json) -> Params:
    return {
        name: torch.tensor(tensor["data"], dtype=torch.float64).reshape(tensor["shape"])
        for name, tensor in given.items()
    }


def _weights(given: Json) -> Params:
    return {name: tensor.requires_grad_() for name, tensor in _tensors(given).items()}


def _flat(params: Params) -> Json:
    return {name: param.detach().flatten().tolist() for name, param in params.items()}


def _load(params: Params, grads: Json) -> None:
    for name, grad in _tensors(grads).items():
        params[name].grad = grad


def _stepped(case: Json) -> Json:
    """The package's weights after the case's gradients. Raises if the rule's text has others."""
    theirs, ours = _weights(case["params"]), _weights(case["params"])
    estimates = {int(step): grads for step, grads in case.get("hessian_grads", {}).items()}
    period = {"update_period": min(estimates)} if estimates else {}
    text = built_in_text(case["optimizer"], "torch").replace("yield curvature()", "s.estimate")
    package = build_newer(case, list(theirs.values()))
    rule = RuleOptimizer(text, ours.values(), **framework_options(case["options"] | period))
    for step, grads in enumerate(case["grads"], start=1):
        _load(theirs, grads)
        _load(ours, grads)
        package.step(**({"bs": case["bs"]} if estimates else {}))
        if step in estimates:
            _load(theirs, estimates[step])
            package.update_hessian()
            for name, grad in _tensors(estimates[step]).items():
                rule.state[ours[name]]["estimate"] = case["bs"] * grad**2
        rule.step()
    _expect_same(case, _flat(theirs), _flat(ours), "the package and the rule's text")
    return _flat(theirs)


def _descend(
    run: Json, optimizer: torch.optim.Optimizer, params: Params, loss: Callable[[], torch.Tensor]
) -> None:
    """One step, which with `sam` takes two gradients."""
    optimizer.zero_grad()
    loss().backward()
    if "sam" in run:
        optimizer.first_step(zero_grad=True)
        loss().backward()
    if "clip" in run:
        torch.nn.utils.clip_grad_norm_(params.values(), run["clip"]["norm"])
    if "sam" in run:
        optimizer.second_step()
    else:
        optimizer.step()


def _sam_on_objective(case: Json) -> Json:
    params, options = _weights(case["params"]), dict(case["options"])
    sam = {key: options.pop(key) for key in ("rho", "adaptive") if key in options}
    run = {"optimizer": options.pop("base_optimizer"), "options": options, "sam": sam}
    optimizer = build_newer(run, list(params.values()))

    def loss() -> torch.Tensor:
        x = torch.cat([param.flatten() for param in params.values()])
        stiffness = 1 + torch.arange(len(x)) / 4
        return (stiffness * x**2 / 2 + x**4 / 4).sum() + (x[:-1] * x[1:]).sum() / 4

    for _ in range(STEPS):
        _descend(run, optimizer, params, loss)
    return _flat(params)


def _in_network(scene: Json) -> Json:
    problem, (run,) = scene["problem"], scene["runs"]
    params, size = _weights(problem["model"]["weights"]), problem["batch_size"]
    optimizer = build_newer(run, parameter_groups(run, params))
    x = _tensors({"x": problem["data"]["x"]})["x"]
    classifies = problem["data"]["task"] == "classify"
    y = torch.tensor(problem["data"]["y"], dtype=torch.long if classifies else torch.float64)
    for done in range(STEPS):
        rows = (done * size + torch.arange(size)) % len(x)

        def loss(rows: torch.Tensor = rows) -> torch.Tensor:
            return mean_loss(problem, forward(problem["model"], params, x[rows]), y[rows])

        _descend(run, optimizer, params, loss)
    return _flat(params)


def _on_surface(scene: Json) -> Json:
    problem, (run,) = scene["problem"], scene["runs"]
    params = _weights({"xy": {"data": problem["start"], "shape": [2]}})
    xy, (function, _) = params["xy"], TEXTBOOK[problem["name"]]
    optimizer = build_newer(run, [xy])
    for _step in range(STEPS):
        optimizer.hessian = torch.autograd.functional.hessian(lambda at: function(*at), xy.detach())
        _descend(run, optimizer, params, lambda: function(*xy))
    return _flat(params)
