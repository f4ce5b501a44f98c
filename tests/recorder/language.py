"""language.json: rules in the rule language, run as plain Python on PyTorch in f64."""

import torch

from cases.language import CASES, SHAPES, Case
from fixture_files import Json, release
from rule_harness import RuleOptimizer

STEPS = 5


def record_language() -> Json:
    generator = torch.Generator().manual_seed(0)

    def draw() -> Json:
        """Values with four decimals, between -1 and 1."""
        return {
            name: (torch.randint(-9999, 10_000, shape, generator=generator).double() / 1e4).tolist()
            for name, shape in SHAPES.items()
        }

    params, grads = draw(), [draw() for _ in range(STEPS)]
    # A run's dtype is also that of the tensors that its rule makes.
    torch.set_default_dtype(torch.float64)
    try:
        cases = [_run(case, params, grads) for case in CASES]
    finally:
        torch.set_default_dtype(torch.float32)
    return {"source": release("torch"), "params": params, "grads": grads, "cases": cases}


def _run(case: Case, start: Json, grads: list[Json]) -> Json:
    params = {name: torch.tensor(start[name]) for name in case.tensors.split()}
    optimizer = RuleOptimizer(case.source, params.values())
    for step in grads:
        for name, param in params.items():
            param.grad = torch.tensor(step[name])
        optimizer.step()
    expected = {
        "params": {name: _tensor(param)["data"] for name, param in params.items()},
        "state": {
            name: {key: _tensor(value) for key, value in optimizer.state[param].items()}
            for name, param in params.items()
        },
    }
    return {"id": case.id, "source": case.source, "expected": expected}


def _tensor(value: object) -> Json:
    tensor = torch.as_tensor(value, dtype=torch.float64)
    data = [float(f"{entry:.13g}") for entry in tensor.flatten().tolist()]
    return {"shape": list(tensor.shape), "data": data}
