"""Reducing tensors where they lie: exact statistics, a histogram and a sample of each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .ranks import Ranks, is_sharded, local, own_indices

BINS = 24
# A histogram counts at most about this many entries.
PROBE = 2**14
# Entries are summed in pieces that stay in a CPU's cache, and bound what a GPU must allocate.
CPU_PIECE, DEVICE_PIECE = 2**17, 2**24
# Tensors of these kinds have a sign, whatever their values are so far.
SIGNED = ("param", "grad", "update")

NOTHING = [0.0, 0.0, 0.0, math.inf, -math.inf]


def probe(values: Tensor, shape: Sequence[int], most: int = PROBE) -> Tensor:
    """Evenly spaced entries. `shape` is the whole tensor's, so that all its shards weigh alike."""
    gap = max(1, -(-math.prod(shape) // most))
    # Or else it would meet only some of the columns.
    while gap > 1 and math.gcd(gap, shape[-1]) > 1:
        gap += 1
    return values.reshape(-1)[::gap]


def widened(values: Tensor) -> Tensor:
    return values if values.dtype == torch.float64 else values.float()


def to_host(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Flat tensors in f64, with one transfer for each device."""
    places = defaultdict(list)
    for at, tensor in enumerate(tensors):
        places[tensor.device].append(at)
    moved: dict[int, Tensor] = {}
    for own in places.values():
        joined = torch.cat([tensors[at].reshape(-1) for at in own]).cpu().double()
        moved.update(zip(own, joined.split([tensors[at].numel() for at in own]), strict=True))
    return [moved[at] for at in range(len(tensors))]


@dataclass(frozen=True)
class Grid:
    """The entries in a heatmap. A tensor's first axis is its rows, and the rest its columns."""

    sides: tuple[int, int]
    gaps: tuple[int, int]

    @classmethod
    def of(cls, shape: Sequence[int], side: int) -> "Grid":
        is_matrix = len(shape) > 1
        rows, columns = (shape[0], math.prod(shape[1:])) if is_matrix else (1, math.prod(shape))
        down, across = -(-rows // side), -(-columns // (side if is_matrix else 4 * side))
        return cls((-(-rows // down), -(-columns // across)), (down, across))

    def cells(self, whole: Tensor) -> Tensor:
        table = whole.reshape(len(whole) if whole.dim() > 1 else 1, -1)
        return table[:: self.gaps[0], :: self.gaps[1]].reshape(-1)

    def positions(self, shape: Sequence[int]) -> Tensor:
        rows, columns = (
            torch.arange(n) * gap for n, gap in zip(self.sides, self.gaps, strict=True)
        )
        return (rows[:, None] * math.prod(shape[1:]) + columns).reshape(-1)


@dataclass
class Subject:
    """One buffer of one tensor."""

    tensor: str
    buffer: str
    value: Tensor
    # For an update: this process's weights before it, which are taken from `value`.
    before: Tensor | None = None

    def _less_before(self, values: Tensor, before: Tensor | None) -> Tensor:
        return widened(values) if before is None else widened(values) - widened(before)

    def pieces(self) -> list[tuple[Tensor, Tensor | None]]:
        flat = local(self.value).reshape(-1)
        size = CPU_PIECE if flat.device.type == "cpu" else DEVICE_PIECE
        own = flat.split(size) if flat.numel() else []
        earlier = [None] * len(own) if self.before is None else self.before.reshape(-1).split(size)
        return list(zip(own, earlier, strict=False))

    def totals(self) -> Tensor:
        """For each piece: its sum, its sum of squares, its least and its greatest."""
        rows = []
        for piece, before in self.pieces():
            values = self._less_before(piece, before)
            rows += [values.sum(), values.square().sum(), *values.aminmax()]
        return torch.stack(rows) if rows else torch.zeros(0)

    def careful_totals(self) -> list[float]:
        """The same over the finite entries in f64, after a count of the others."""
        others, total, squares, least, most = NOTHING
        for piece, before in self.pieces():
            values = self._less_before(piece, before)
            kept = values[values.isfinite()]
            others += values.numel() - kept.numel()
            if kept.numel():
                low, high = map(float, kept.aminmax())
                scale = max(-low, high) or 1.0
                total += float((kept / scale).sum()) * scale
                squares += float((kept / scale).square().sum()) * scale * scale
                least, most = min(least, low), max(most, high)
        return [others, total, squares, least, most]

    def probe(self) -> Tensor:
        shape = self.value.shape
        before = None if self.before is None else probe(self.before, shape)
        return self._less_before(probe(local(self.value), shape), before).to(
            torch.float32, copy=True
        )

    def sample(self, grid: Grid) -> Tensor:
        if is_sharded(self.value) and self.value.dim():
            return self._sample_of_shard(grid)
        before = None if self.before is None else grid.cells(self.before)
        return self._less_before(grid.cells(local(self.value)), before).to(torch.float32, copy=True)

    def _sample_of_shard(self, grid: Grid) -> Tensor:
        """Zero where another process holds the entry."""
        values, shape = local(self.value), self.value.shape
        indices = list(torch.unravel_index(grid.positions(shape), shape))
        held = torch.ones(len(indices[0]), dtype=torch.bool)
        for axis, own in enumerate(own_indices(self.value)):
            places = torch.full((shape[axis],), -1).index_copy_(0, own, torch.arange(len(own)))
            indices[axis] = places[indices[axis]]
            held &= indices[axis] >= 0
        where = tuple(index[held].to(values.device) for index in indices)
        found = self._less_before(
            values[where], None if self.before is None else self.before[where]
        )
        cells = values.new_zeros(len(held), dtype=torch.float32)
        return cells.index_copy_(0, held.nonzero()[:, 0].to(values.device), found.float())


@dataclass
class Measured:
    tensor: str
    buffer: str
    shape: tuple[int, ...]
    grid: Grid
    # The root mean square, the mean, the least and the greatest, and how many are not finite.
    statistics: list[float]
    # The histogram's ends: of the values, or with `log` of their powers of ten.
    span: tuple[float, float]
    log: bool
    counts: Tensor
    sample: Tensor


def _ends(values: Tensor) -> Tensor:
    """The least and the greatest that are finite, and the least that is positive."""
    if not values.numel():
        return torch.tensor([math.inf, -math.inf, math.inf])
    high = values.nan_to_num(math.inf, math.inf, math.inf)
    low = values.nan_to_num(-math.inf, -math.inf, -math.inf)
    return torch.stack([high.min(), low.max(), high.masked_fill(high <= 0, math.inf).min()])


def _counts(values: Tensor, span: tuple[float, float], log: bool) -> Tensor:
    values = values.log10() if log else values
    # Halves, since the whole span may be more than f32 holds.
    shares = (values / 2 - span[0] / 2) / ((span[1] - span[0]) / 2 or 1.0)
    bins = (shares * BINS).nan_to_num(0.0).clamp(0, BINS - 1).long()
    counts = torch.zeros(BINS, dtype=torch.long, device=values.device)
    # Unlike histc, this is allowed under torch.use_deterministic_algorithms.
    return counts.scatter_add_(0, bins, values.isfinite().long())


def _local_totals(subject: Subject, pieces: Tensor) -> list[float]:
    if not pieces.numel():
        return NOTHING
    sums, squares, lows, highs = pieces.reshape(-1, 4).T
    least, most = float(lows.min()), float(highs.max())
    # Squares in f32 overflow above about 1e19, and vanish below about 1e-19.
    if not pieces.isfinite().all() or 0 < max(-least, most) < 1e-12:
        return subject.careful_totals()
    return [0.0, float(sums.sum()), float(squares.sum()), least, most]


def _statistics(totals: list[float], size: int) -> list[float]:
    others, total, squares, least, most = totals
    if others:
        ends = [least, most] if others < size else [math.nan] * 2
        return [math.nan, math.nan, *ends, others]
    return [math.sqrt(squares / size), total / size, least, most, 0.0]


def measure(subjects: Sequence[Subject], ranks: Ranks, side: int) -> list[Measured]:
    """In a sharded model every process must call this, with the same subjects."""
    if not subjects:
        return []
    grids = [Grid.of(subject.value.shape, side) for subject in subjects]
    probes, found = [], []
    for subject, grid in zip(subjects, grids, strict=True):
        counted = ranks.counts(subject.value)
        probes.append(subject.probe() if counted else torch.zeros(0))
        found += [
            subject.totals() if counted else torch.zeros(0),
            _ends(probes[-1]),
            subject.sample(grid) if counted else torch.zeros(math.prod(grid.sides)),
        ]
    found = to_host(found)
    rows = [
        _local_totals(subject, totals) + ends.tolist()
        for subject, totals, ends in zip(subjects, found[0::3], found[1::3], strict=True)
    ]
    parts = ranks.stack(torch.tensor(rows, dtype=torch.float64))
    sums, lows, highs = parts.sum(0).tolist(), parts.amin(0).tolist(), parts.amax(0).tolist()

    # A buffer holds magnitudes if no tensor has a negative entry in it.
    signed = {*SIGNED, *(it.buffer for it, low in zip(subjects, lows, strict=True) if low[3] < 0)}
    logs = [subject.buffer not in signed for subject in subjects]
    spans = []
    for log, low, high in zip(logs, lows, highs, strict=True):
        least, most = low[7] if log else low[5], high[6]
        ends = (math.log10(least), math.log10(most)) if log and least <= most else (least, most)
        spans.append(ends if least <= most else (0.0, 0.0))
    binned = to_host([_counts(*each) for each in zip(probes, spans, logs, strict=True)])
    counts = ranks.add(torch.stack(binned))
    samples = ranks.add(torch.cat(found[2::3])).float().split([len(it) for it in found[2::3]])
    return [
        Measured(
            subject.tensor,
            subject.buffer,
            tuple(subject.value.shape),
            grids[at],
            _statistics([*sums[at][:3], lows[at][3], highs[at][4]], subject.value.numel()),
            spans[at],
            logs[at],
            counts[at],
            samples[at],
        )
        for at, subject in enumerate(subjects)
    ]
