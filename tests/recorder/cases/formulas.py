"""Formulas in Optiscope's grammar, each beside a Python statement that shares no parser with it."""

from collections.abc import Callable
from math import e, pi

import torch
from torch import cos, exp, sin, sqrt
from torch.nn.functional import softplus

Point = tuple[float, float]
Function = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

ANYWHERE: list[Point] = [(0.7, -1.3), (-1.9, 0.4), (2.3, 1.6), (-0.6, -0.8)]
POSITIVE: list[Point] = [(0.7, 1.3), (2.5, 0.4), (0.05, 3.0)]
SMALL: list[Point] = [(0.3, -0.6), (-0.8, 0.5), (0.9, 0.95)]

# Most functions are given x*y, so that the chain rule and the mixed derivative are tested too.
FORMULAS: dict[str, tuple[Function, list[Point]]] = {
    "sin(x*y)": (lambda x, y: sin(x * y), ANYWHERE),
    "cos(x*y)": (lambda x, y: cos(x * y), ANYWHERE),
    "tan(x*y)": (lambda x, y: torch.tan(x * y), ANYWHERE),
    "asin(x*y)": (lambda x, y: torch.asin(x * y), SMALL),
    "acos(x*y)": (lambda x, y: torch.acos(x * y), SMALL),
    "atan(x*y)": (lambda x, y: torch.atan(x * y), ANYWHERE),
    "atan2(y, x)": (lambda x, y: torch.atan2(y, x), [*ANYWHERE, (0.0, 2.0)]),
    "sinh(x*y)": (lambda x, y: torch.sinh(x * y), ANYWHERE),
    "cosh(x*y)": (lambda x, y: torch.cosh(x * y), ANYWHERE),
    "tanh(x*y)": (lambda x, y: torch.tanh(x * y), [*ANYWHERE, (50.0, 1.0), (-50.0, 1.0)]),
    "exp(x*y)": (lambda x, y: exp(x * y), ANYWHERE),
    "log(x^2 + y)": (lambda x, y: torch.log(x**2 + y), POSITIVE),
    "log2(x^2 + y)": (lambda x, y: torch.log2(x**2 + y), POSITIVE),
    "log10(x^2 + y)": (lambda x, y: torch.log10(x**2 + y), POSITIVE),
    "log1p(x*y)": (lambda x, y: torch.log1p(x * y), [*SMALL, (1e-9, 1e-3)]),
    "expm1(x*y)": (lambda x, y: torch.expm1(x * y), [*SMALL, (1e-9, 1e-3)]),
    "sqrt(x*y)": (lambda x, y: sqrt(x * y), POSITIVE),
    "sigmoid(x*y)": (lambda x, y: torch.sigmoid(x * y), [*ANYWHERE, (-100.0, 1.0)]),
    "softplus(x*y)": (lambda x, y: softplus(x * y), [*ANYWHERE, (100.0, 1.0), (-100.0, 1.0)]),
    "hypot(x, 2*y)": (lambda x, y: torch.hypot(x, 2 * y), ANYWHERE),
    # Steps and kinks. The points after ANYWHERE sit exactly on them.
    "abs(x)*y^2": (lambda x, y: torch.abs(x) * y**2, [*ANYWHERE, (0.0, 1.5)]),
    "relu(x)*y^2": (lambda x, y: torch.relu(x) * y**2, [*ANYWHERE, (0.0, 1.5)]),
    "sign(x)*y^2": (lambda x, y: torch.sign(x) * y**2, [*ANYWHERE, (0.0, 1.5)]),
    "floor(x)*y^2": (lambda x, y: torch.floor(x) * y**2, [*ANYWHERE, (2.0, 1.5)]),
    "ceil(x)*y^2": (lambda x, y: torch.ceil(x) * y**2, [*ANYWHERE, (2.0, 1.5)]),
    "min(x^2, y)": (lambda x, y: torch.minimum(x**2, y), [*ANYWHERE, (0.5, 2.0), (2.0, 4.0)]),
    "max(x^2, y)": (lambda x, y: torch.maximum(x**2, y), [*ANYWHERE, (0.5, 2.0), (2.0, 4.0)]),
    "clamp(x, -1, 2)*y^2": (
        lambda x, y: torch.clamp(x, -1, 2) * y**2,
        [*ANYWHERE, (-1.0, 1.5), (2.0, 1.5)],
    ),
    "clamp(x, -y, y^2)": (
        lambda x, y: torch.clamp(x, -y, y**2),
        [(-2.0, 1.5), (0.5, 1.5), (3.0, 1.5)],
    ),
    "clamp(x, 2, y)*x": (lambda x, y: torch.clamp(x, y * 0 + 2, y) * x, [(0.5, 1.0), (1.5, 1.0)]),
    "mod(x, y)": (lambda x, y: x % y, [*ANYWHERE, (-5.5, -2.0)]),
    "mod(x*y, 0.75)^2": (lambda x, y: ((x * y) % 0.75) ** 2, ANYWHERE),
    "where(x < y, x^2*y, sin(x))": (
        lambda x, y: torch.where(x < y, x**2 * y, sin(x)),
        [*ANYWHERE, (1.5, 1.5)],
    ),
    "where(x <= y, x^2*y, sin(x))": (
        lambda x, y: torch.where(x <= y, x**2 * y, sin(x)),
        [*ANYWHERE, (1.5, 1.5)],
    ),
    "where(x + y > 1, x*y, y^3)": (
        lambda x, y: torch.where(x + y > 1, x * y, y**3),
        [*ANYWHERE, (0.25, 0.75)],
    ),
    "where(x + y >= 1, x*y, y^3)": (
        lambda x, y: torch.where(x + y >= 1, x * y, y**3),
        [*ANYWHERE, (0.25, 0.75)],
    ),
    # Powers, with negative and zero bases.
    "x^y": (lambda x, y: x**y, POSITIVE),
    "pow(x + 1, x*y)": (lambda x, y: (x + 1) ** (x * y), POSITIVE),
    "x^3*y^4": (lambda x, y: x**3 * y**4, ANYWHERE),
    "pow(x, 5) + y^(-2)": (lambda x, y: x**5 + y**-2, ANYWHERE),
    "x^2 + y^1": (lambda x, y: x**2 + y**1, [(0.0, 0.0), (-1.5, -2.0)]),
    "x^1.5/y^0.5": (lambda x, y: x**1.5 / y**0.5, POSITIVE),
    # Constants and precedence.
    "sin(pi*x)*e^y": (lambda x, y: sin(pi * x) * e**y, ANYWHERE),
    "-x^2 - 2^y^2": (lambda x, y: -(x**2) - 2 ** (y**2), ANYWHERE),
    "1/2x + 2e-3*xy - x/y/4": (lambda x, y: 0.5 * x + 0.002 * x * y - x / (4 * y), ANYWHERE),
}

# Gradients alone: PyTorch's second derivatives are not finite at these points.
KINKS: dict[str, tuple[Function, list[Point]]] = {
    "sqrt(relu(x)) + y^2": (lambda x, y: sqrt(torch.relu(x)) + y**2, [(-1.0, 1.5), (0.0, 1.5)]),
    "max(2x, 0)^0.5*y": (
        lambda x, y: torch.maximum(2 * x, 0 * y.detach()) ** 0.5 * y,
        [(-1.0, 2.0)],
    ),
    "asin(clamp(x*y, -1, 1))": (lambda x, y: torch.asin(torch.clamp(x * y, -1, 1)), ANYWHERE),
    "acos(min(x, 1)) + y": (lambda x, y: torch.acos(torch.clamp(x, max=1)) + y, [(2.0, 1.0)]),
    "max(x, y, 0.5)": (
        lambda x, y: torch.maximum(torch.maximum(x, y), torch.full_like(x, 0.5)),
        [(1.0, 1.0), (0.5, 0.5), (0.5, 0.0)],
    ),
    "x^y": (lambda x, y: x**y, [(0.0, 0.0), (0.0, 1.0), (0.0, 2.5)]),
    "atan2(y, x) + x": (lambda x, y: torch.atan2(y, x) + x, [(0.0, 0.0)]),
}


def _ackley(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    funnel = -20 * exp(-0.2 * sqrt((x**2 + y**2) / 2))
    return funnel - exp((cos(2 * pi * x) + cos(2 * pi * y)) / 2) + e + 20


def _beale(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2


# The points after ANYWHERE are stationary. Ackley has none: its minimum has no derivative.
TEXTBOOK: dict[str, tuple[Function, list[Point]]] = {
    "rosenbrock": (lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2, [*ANYWHERE, (1.0, 1.0)]),
    "beale": (_beale, [*ANYWHERE, (3.0, 0.5)]),
    "himmelblau": (
        lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
        [*ANYWHERE, (3.0, 2.0)],
    ),
    "rastrigin": (
        lambda x, y: 20 + x**2 + y**2 - 10 * (cos(2 * pi * x) + cos(2 * pi * y)),
        [*ANYWHERE, (0.0, 0.0)],
    ),
    "ackley": (_ackley, ANYWHERE),
    "booth": (lambda x, y: (x + 2 * y - 7) ** 2 + (2 * x + y - 5) ** 2, [*ANYWHERE, (1.0, 3.0)]),
    "three_hump_camel": (
        lambda x, y: 2 * x**2 - 1.05 * x**4 + x**6 / 6 + x * y + y**2,
        [*ANYWHERE, (0.0, 0.0)],
    ),
    "styblinski_tang": (
        lambda x, y: (x**4 - 16 * x**2 + 5 * x + y**4 - 16 * y**2 + 5 * y) / 2,
        [*ANYWHERE, (-2.903534, -2.903534)],
    ),
    "monkey_saddle": (lambda x, y: x**3 - 3 * x * y**2, [*ANYWHERE, (0.0, 0.0)]),
}
