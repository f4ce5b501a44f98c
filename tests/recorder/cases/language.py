"""Small rules that between them use every function and construct of the rule language.

Most keep what they work out as state, so that each result is checked on its own.
"""

from typing import NamedTuple


class Case(NamedTuple):
    id: str
    source: str
    tensors: str = "tall vector"
    """Names from SHAPES."""


SHAPES = {"tall": (4, 3), "wide": (2, 3), "square": (3, 3), "vector": (3,), "cube": (2, 3, 2)}

CASES = [
    Case(
        "operators",
        """\
def step(p, g, s, t, lr=0.1):
    s.order = -g**2 + 2**-p * 3 / 4 - +g - (p - g) / -2
    s.powers = g.abs()**0.5 + g.abs()**-1.5 + 2**g + g**3 + 2**3**0.5 + g.abs()**p
    s.remainders = p % 0.3 + p % -0.3 + 1.5 % g + t % 3 + -t % 4
    s.floors = p // 0.3 + p // -0.3 + t // 2 + -t // 2 + 1 // 0.1
    s.compared = (p < g) * 1.0 + (p > 0) * 2 + (p <= g) * 4 + (p >= 0.5) * 8 + (g == g) * 16
    s.masks = ((p > 0) & (g > 0)) * 1.0 + ((p > 0) | (g != g)) * 2 + ~(g > 0) * 4
    s.either = ((p > 0) + (g > 0)) * 1.0 + ((p > 0) * (g > 0)) * 2
    s.counted = (g > 0).sum() / g.numel() + True + True
    s.numbers = 1_000 + .5 + 2. + 1e-2 + 1E+1 + max(1, t - 2, 2.5) + min((t, 3)) + abs(2 - t)
    return p - lr * g
""",
    ),
    Case(
        "elementwise functions",
        """\
import math, torch

def step(p, g, s, t, lr=0.1):
    a = torch.abs(g) + 0.1
    s.roots = a.sqrt() + torch.rsqrt(a) + g.square() + a.reciprocal() + abs(g).neg()
    s.logs = g.exp() + torch.expm1(g) + a.log() + torch.log1p(a)
    s.waves = g.sin() + torch.cos(g) + g.sinh() + g.cosh() + g.tanh().acos()
    s.steps = g.sign() + torch.floor(3 * g) + (3 * p).ceil() + torch.sigmoid(g)
    s.angles = g.atan() + torch.atan2(g, p)
    s.powers = a.pow(1.5) + torch.pow(a, p) + torch.pow(2, g)
    s.clamped = g.clamp(-0.2, 0.3) + torch.clamp(g, min=p) + g.clip(max=0) + g.clamp(1, -1)
    s.bounded = g.clamp_min(0.1) + g.clamp_max(p) + torch.maximum(p, g) + p.minimum(g)
    s.compared = torch.max(p, g) + 2 * p.min(g)
    s.chosen = torch.where(g > 0, p, 2.0) + p.where(g < 0.2, g) + torch.where(p > g, 1, 0)
    s.blended = p.lerp(g, 0.25) + torch.lerp(p, g, a)
    s.named = p.add(g, alpha=0.5).sub(1).mul(g).div(a) + torch.sub(p, g, alpha=2).add(1)
    s.fused = p.addcmul(g, a, value=0.3) + torch.addcdiv(p, g, a)
    s.filled = torch.zeros_like(p) + torch.ones_like(g) + torch.full_like(p, lr * t)
    s.made = torch.zeros(p.shape) + torch.ones(1, 3, dtype=p.dtype) * torch.tensor(0.25 * t)
    return p.clone().detach().contiguous() - lr * g
""",
    ),
    Case(
        "math",
        """\
import math

def step(p, g, s, t, lr=0.1):
    x = t / 7
    s.a = math.sqrt(x) + math.exp(x) + math.expm1(x) + math.log(x) + math.log1p(x)
    s.b = math.sin(x) + math.cos(x) + math.tan(x) + math.atan(x) + math.acos(x)
    s.c = math.sinh(x) + math.cosh(x) + math.tanh(x) + math.fabs(-x) + math.pow(x, 0.3)
    s.d = math.floor(-3 * x) + math.ceil(3 * x) + int(-3.5 * x) + float(t)
    s.e = math.log2(x) + math.log10(x) + math.floor(math.log10(1000)) + math.ceil(math.log2(8))
    s.f = math.pi + math.e + min(math.inf, float("inf"), torch.inf, t)
    s.g = math.sqrt(g.abs().sum()) + g.mean().item() + float(g.max()) + int(10 * g.min())
    return p - lr * g
""",
        "vector",
    ),
    Case(
        "reductions",
        """\
def step(p, g, s, t, lr=0.1):
    s.whole = g.sum() + torch.mean(g) + g.max() + torch.min(p) + g.amax() + g.amin()
    s.first = g.sum(0) + g.mean(dim=0) + torch.amax(g, 0) + g.amin(dim=0)
    s.last = g.sum(-1, True) + g.mean(dim=-1, keepdim=True) + g.norm(dim=-1, keepdim=True)
    s.ends = g.sum(dim=(0, -1)) + g.amax([0, -1]) if p.ndim > 1 else g.sum(0)
    s.extremes = g.max(dim=0).values + torch.min(g, 0)[0]
    s.kept, _ = g.max(-1, keepdim=True)
    s.norms = g.norm() + torch.norm(g, 1) + g.norm(p=3) + g.norm(math.inf) + g.norm("fro")
    s.linalg = torch.linalg.norm(g) + torch.linalg.vector_norm(g, 1, dim=0)
    s.spread = g.var() + g.std(0) + torch.var(g, dim=0, correction=0)
    s.votes = (g > 0.5).any(0) * 1.0 + 2 * torch.all(g > -0.5)
    s.share = (g > 0).to(p.dtype).mean()
    return p - lr * g / g.norm()
""",
        "tall vector cube",
    ),
    Case(
        "shapes",
        """\
def step(p, g, s, t, lr=0.1):
    s.sizes = p.ndim + 10 * p.dim() + 100 * len(p) + p.size(-1) / p.numel() + len(p.size())
    s.sliced = len(p.shape[1:]) + p.shape[-2:][0] + len(p.shape[:9])
    s.flat = g.flatten() + torch.reshape(p, (-1,)) + g.view(-1)
    s.matrix = g.reshape(p.shape[0], -1).T + p.reshape([len(p), -1]).t()
    s.column = g.unsqueeze(-1) * p.unsqueeze(0).squeeze(0)[:, None].sum()
    s.squeezed = g.sum(0, keepdim=True).squeeze()
    s.swapped = g.transpose(0, -1) * 1
    s.entries = g[0] + 2 * p[-1]
    s.outer = g[None] - p[:, None]
    if p.ndim > 1:
        s.transposed = g.mT * 2
        s.joined = g.flatten(1) + torch.flatten(p, start_dim=1, end_dim=-1)
        s.second = g[:, 1] + p[1, 2]
    return p - lr * s.flat.view_as(p) + 0.01 * s.flat.reshape_as(g)
""",
        "tall vector cube",
    ),
    Case(
        "products",
        """\
def step(p, g, s, t, lr=0.1):
    row, column = g.sum(0), p.sum(1)
    s.matrices = g.T @ p + torch.matmul(p.T, g) + g.t().mm(g)
    s.vectors = g @ row + torch.mv(p, row)
    s.left = column @ g
    s.dots = row @ row + torch.dot(column, column)
    s.outer = torch.outer(column, row) + column.outer(row)
    s.diagonal = torch.diag(g) * 1
    s.spread = row.diag() + torch.eye(3, dtype=p.dtype, device=p.device)
    s.trace = s.matrices.trace() + torch.trace(g)
    s.eye = torch.eye(len(p), 3) * g
    s.added = torch.addmm(p, g, s.spread, beta=0.5, alpha=2) + row.addmm(g, s.spread)
    s.turned = (g.T * 2).T.T @ (p @ p.T).T
    return p - lr * g
""",
        "tall wide square",
    ),
    Case(
        "decompositions",
        """\
def step(p, g, s, t, lr=0.1):
    s.gram = 0.5 * s.gram + g.T @ g + 0.1 * torch.eye(3)
    s.values, vectors = torch.linalg.eigh(s.gram)
    # An eigenvector's sign is arbitrary, and cancels here.
    s.root = vectors @ torch.diag(s.values**-0.25) @ vectors.T
    s.lower = torch.linalg.eigh(g.T @ p).eigenvalues
    s.q, s.r = torch.linalg.qr(g)
    s.triangle = torch.linalg.qr(s.r).R
    s.solved = torch.linalg.solve(s.gram + 0.1 * p.T @ g, g.T)
    s.column = torch.linalg.solve(s.gram, g[0])
    return p - lr * g @ s.root
""",
        "tall wide square",
    ),
    Case(
        "branches",
        """\
def pick(x, t):
    for limit in (2, 4):
        if t <= limit:
            return x * limit, limit
    if x.sum() > 0: return -x, 0
    return x, 1

def step(p, g, s, t, lr=0.1, mode="sign", limit=None, on=False):
    if t % 3 == 0:
        s.a = s.a + g
    elif t % 3 == 1 and not on:
        s.a = s.a - p
        if g.mean() > 0:
            s.count += 1
    else:
        pass
    s.b, s.limit = pick(g, t)
    s.c = (1 < t <= 3) + 2 * (t in (2, 5)) + 4 * (t not in [1]) + 8 * (limit is None)
    s.d = (t % 2 and 5) + (t % 3 or 7) + (limit or 3) + (on and t > 2) + (t > 2 or on)
    s.e = p if g.max() > 0.8 else g if t > 4 else 2 * g
    if mode != "sign" or limit is not None:
        return p
    if t == 2:
        s.skipped = s.skipped + 1
        return p * 0.5
    s.late = s.late + g.sum(0)
    if t == 3:
        s.a = 0.0
    return p - lr * g.sign()
""",
    ),
    Case(
        "statements",
        '''\
"""A docstring."""
import torch
DECAY = 0.5; FLOOR, SCALE = 0.1, 2

def average(state, x, keep=0.5, *, weights=(1, -2)):
\t"""Tabs, and state by another name."""
\tstate.mean = keep * state.mean + weights[1] * x

def normalized(x: torch.Tensor) -> torch.Tensor:
    x /= x.norm()
    return x

def step(θ, grad, memory, n, lr: float = 0.1, rounds=2, betas=(0.9, 0.5),):
    average(memory, grad, weights=(0, 3), keep=DECAY)
    a = b = grad * SCALE  # One tensor, with two names.
    (β, c), [d] = betas, (n,)
    a, b = b + 1, a - \\
        FLOOR
    a += b; a *= β; a -= (c +
                          d)
    a **= 2
    memory.sum += normalized(a + 0)
    memory.sum /= 2
    n //= 2
    n %= 3
    mask = grad > 0
    mask &= θ > 0
    mask |= θ < -0.5
    for i in range(rounds):
        for j in range(3, i, -2):
            memory.loops += j * mask + n
    for weight, power in ((0.5, 1), (0.25, 2)):
        memory.series = memory.series + weight * grad**power
    θ -= lr * memory.mean
    return θ
''',
    ),
    Case(
        "state",
        """\
def step(p, g, s, t, lr=0.1, start=0.3):
    if t == 1:
        s.anchor = p.clone()
        s.filled = torch.full_like(p, 2 * start)
        s.number = start
        s.gradient = g.clone()
    s.before = s.previous.sum() + (0.5 * s.previous).norm() + (s.previous + 1).mean()
    s.third, s.second, s.previous = s.second, s.previous, g * 1
    s.anchor, s.filled = s.filled + 0.1 * g, s.anchor
    s.number = s.number * 0.9 + t
    if t > 1:
        s.dot = s.second.flatten() @ g.flatten()
    if t % 4 == 1:
        s.basis = g.reshape(-1, 3).T @ g.reshape(-1, 3)
    return p - lr * (g @ s.basis + s.gradient + s.never)
""",
    ),
    Case(
        "order",
        """\
def step(p, g, s, t, lr=0.1):
    sums = g.sum(dim=0)
    s.rising = sums.argsort()
    s.ties = torch.argsort(g.flatten().sign(), descending=True, stable=True)
    s.columns = p.index_select(-1, s.rising)
    s.rows = torch.index_select(g, 0, torch.arange(1, 5) % 2)
    s.range = torch.arange(3, dtype=p.dtype) / torch.finfo(torch.float32).eps
    return p - lr * g.index_select(1, s.rising)
""",
        "tall wide",
    ),
    Case(
        "two by two",
        """\
def step(p, g, s, t, lr=0.1):
    square = g @ p.T
    s.values, vectors = torch.linalg.eigh(square + square.T)
    s.projection = vectors * torch.arange(2) @ vectors.T
    s.diagonal = torch.linalg.eigh(square.diag().diag()).eigenvectors.abs()
    s.vector = torch.linalg.solve(square, g.sum(dim=1))
    s.matrix = torch.linalg.solve(square, g)
    return p - lr * g
""",
        "wide",
    ),
    Case(
        "totals",
        """\
def step(p, g, s, t, lr=0.1):
    count = yield total(p.numel())
    s.mean = (yield total(g.sum())) / count
    if t % 2 == 0:
        s.even = yield total((g - s.mean).abs().max())
    s.positive = yield total((g > 0).sum())
    return p - lr * (g - s.mean)
""",
    ),
    Case(
        "dtypes",
        """\
def step(p, g, s, t, lr=0.1):
    h, f = g.bfloat16(), p.float()
    s.products = (h * h + h).to(p.dtype)
    s.scaled = (h * 0.3 / 0.7).type_as(p)
    s.shifted = ((h + 0.3) * (0.3 - h) + h.lerp(2 * h, 0.3)).type_as(p)
    s.by_single = (h * p.sum() + p.sum() * h).to(g)
    s.promoted = h * p + (h * f).to(p.dtype)
    s.single = (f * 0.3 + f / 0.7 - f.square()).to(p.dtype)
    s.compared = (h == g.flatten()[0]) * 1.0 + 2 * (f == p.flatten()[0])
    s.norm = (h / h.norm().clamp(min=1e-7)).to(p.dtype)
    s.masks = ((g > 0) * h + (g > 0).to(torch.bfloat16)).to(p.dtype) + (p > 0).float()
    s.ones = (torch.full_like(p, 0.3, dtype=torch.float32) * 3).to(p.dtype)
    return p - lr * h
""",
    ),
]
