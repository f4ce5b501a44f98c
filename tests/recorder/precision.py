"""PyTorch on real f16 and bf16 tensors: conversion, fused and unfused steps, and GradScaler."""

from collections.abc import Callable

import numpy as np
import torch

from fixture_files import Json, flat_f32, release

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16}
WEIGHTS, STEPS = 32, 8
# Every format holds this eps, so it is the same number wherever it is kept.
EPS = 2.0**-10
# With 0.9, short values often give a tie, which PyTorch's lerp and a sum of products break apart.
ADAM: Json = {"lr": 0.05, "betas": [0.875, 0.999], "eps": EPS}
FUSED: list[tuple[str, Json]] = [
    ("Adam", ADAM),
    ("AdamW", {**ADAM, "weight_decay": 0.1, "amsgrad": True}),
    # PyTorch's fused Adagrad follows its f32 equations only at a rate that the dtype holds.
    ("Adagrad", {"lr": 0.125, "eps": EPS}),
]
# Ties, both ends of f16's subnormal numbers, and the edges of overflow.
EDGES = [
    *(1 + 2.0**-shift for shift in (8, 11)),
    *(1 + 3 * 2.0**-shift for shift in (8, 11)),
    *(factor * 2.0**-24 for factor in (0.25, 0.5, 0.5001, 1, 1.5, 2.5, 1023.4, 1023.5)),
    *(65504, 65519.99, 65520, 1e5, 3.38e38, 3.4e38, 0.1, 0.999, 1e-8, 1e-30, 0),
]

Step = Callable[[torch.Tensor], dict[str, torch.Tensor]]


def _values(tensor: torch.Tensor) -> list[float]:
    return flat_f32(tensor.detach().float().numpy())


def _draw(rows: int) -> torch.Tensor:
    """Sizes from 0.3 to 1.5, of either sign."""
    random = np.random.default_rng(rows)
    shape = (rows, WEIGHTS)
    return torch.tensor(random.uniform(0.3, 1.5, shape) * random.choice([-1, 1], shape)).float()


def _conversions(name: str) -> Json:
    given = torch.tensor(EDGES + [-edge for edge in EDGES], dtype=torch.float32)
    # As bits, since JSON has no infinity.
    bits = given.to(DTYPES[name]).float().view(torch.int32)
    return {"id": name, "given": _values(given), "bits": bits.tolist()}


def _stepping(name: str, options: Json, weights: torch.Tensor, **choice: bool) -> Step:
    optimizer = getattr(torch.optim, name)([weights], **options, **choice)

    def step(gradient: torch.Tensor) -> dict[str, torch.Tensor]:
        weights.grad = gradient
        optimizer.step()
        return {key: value for key, value in optimizer.state[weights].items() if key != "step"}

    return step


def _adam_by_operators(weights: torch.Tensor) -> Step:
    """Each operator gives a 16-bit tensor, and each scalar stays in f32."""
    lr, (beta1, beta2) = ADAM["lr"], ADAM["betas"]
    m, v, count = torch.zeros_like(weights), torch.zeros_like(weights), 0

    def step(g: torch.Tensor) -> dict[str, torch.Tensor]:
        nonlocal m, v, count
        count += 1
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        root = v.sqrt() * (1 / (1 - beta2**count) ** 0.5) + EPS
        # `lr / root` would be two operators: a reciprocal and a product.
        rate = torch.div(torch.full((WEIGHTS,), lr), root).to(root.dtype)
        weights.sub_(rate * (m * (1 / (1 - beta1**count))))
        return {"exp_avg": m, "exp_avg_sq": v}

    return step


def _case(device: Json, name: str, options: Json, make: Callable[[torch.Tensor], Step]) -> Json:
    dtype = DTYPES[device["dtype"]]
    weights = _draw(1)[0].to(dtype)
    step, state = make(weights), {}
    for gradient in _draw(STEPS):
        state = step(gradient.to(dtype))
    return {
        "id": f"{name} {device['dtype']} {'fused' if device['fused'] else 'unfused'}",
        "device": device,
        "optimizer": name,
        "options": options,
        "expected": {"w": _values(weights), **{key: _values(it) for key, it in state.items()}},
    }


def _cases(dtype: str) -> list[Json]:
    def case(name: str, options: Json, *, fused: bool) -> Json:
        device = {"dtype": dtype, "fused": fused}
        return _case(device, name, options, lambda it: _stepping(name, options, it, fused=fused))

    return [
        *(case(name, options, fused=True) for name, options in FUSED),
        # PyTorch multiplies by the rate and subtracts in one operator, so the rate is a power of 2.
        case("SGD", {"lr": 2.0**-4, "momentum": 0.9}, fused=False),
        _case({"dtype": dtype, "fused": False}, "Adam", ADAM, _adam_by_operators),
    ]


def _scaled() -> Json:
    """f32 weights behind an f16 copy. Some gradients overflow, and some need the scale."""
    sizes = torch.tensor([1, 1e-7, 1, 8, 1e-7, 1, 1, 1e-7, 1, 1, 1, 3, 1, 1])
    gradients = _draw(len(sizes)) * sizes[:, None]
    weights = _draw(1)[0].requires_grad_()
    optimizer = torch.optim.Adam([weights], lr=0.05)
    scaler = torch.amp.GradScaler("cpu", init_scale=65536.0, growth_interval=2)
    scales = []
    for gradient in gradients:
        optimizer.zero_grad()
        torch.autograd.backward(scaler.scale((weights.half().float() * gradient).sum()))
        scaler.step(optimizer)
        scaler.update()
        scales.append(scaler.get_scale())
    return {
        "gradients": [_values(row) for row in gradients],
        "scales": scales,
        "updates": int(optimizer.state[weights]["step"]),
        "expected": {"master_weight": _values(weights), "w": _values(weights.half())},
    }


def _after_zero_gradient(*, fused: bool) -> float | None:
    """A weight of 1 in f16, after a step of Adam at its default eps. None is NaN."""
    weight = torch.ones(1, dtype=torch.float16)
    _stepping("Adam", {}, weight, fused=fused)(torch.zeros_like(weight))
    return None if weight.isnan() else float(weight.item())


def record_precision() -> Json:
    return {
        "source": release("torch"),
        "weights": _values(_draw(1)[0]),
        "gradients": [_values(row) for row in _draw(STEPS)],
        "conversions": [_conversions(name) for name in DTYPES],
        "cases": [case for name in DTYPES for case in _cases(name)],
        "scaled": _scaled(),
        "after_zero_gradient": {
            "fused": _after_zero_gradient(fused=True),
            "unfused": _after_zero_gradient(fused=False),
        },
    }
