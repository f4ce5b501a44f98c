"""Noticing a spike in the loss, and remembering the steps that led up to it."""

import math
import statistics
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from .measure import probe, to_host, widened
from .ranks import Ranks, local

WINDOW = 50
FEWEST_LOSSES = 10
LEAD_UP = 24
# The entries of each tensor that tell its update's size between captures.
UPDATE_PROBE = 4096


def _spread(losses: Sequence[float]) -> float:
    """A robust standard deviation. A steady descent is no noise, so it is taken out."""
    changes = [new - old for old, new in pairwise(losses)]
    is_descent = sum(change >= 0 for change in changes) <= 1
    slope = statistics.median(changes) if is_descent else 0.0
    level = [loss - slope * at for at, loss in enumerate(losses)]
    middle = statistics.median(level)
    return 1.4826 * statistics.median(abs(one - middle) for one in level)


class Detector:
    """A spike stands far above the recent losses, both by their spread and by their size."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=WINDOW)
        self._was_high = False
        self._found, self._highest = 0, -math.inf

    def is_spike(self, step: int, loss: float) -> bool:
        is_finite = math.isfinite(loss)
        height = loss if is_finite else math.inf
        is_high = not is_finite or self._stands_out(loss)
        # A climb over several steps is one spike, but the end of finite losses is another.
        is_new = is_high and (not self._was_high or height == math.inf != self._highest)
        self._was_high = is_high
        if is_finite:
            self._recent.append(loss)
        # A run that spikes all the time must not fill the disk, yet its worst must be kept.
        has_room = self._found < 20 + step // 200 or height > self._highest + abs(self._highest)
        if is_new and has_room:
            self._found += 1
            self._highest = max(self._highest, height)
        return is_new and has_room

    def _stands_out(self, loss: float) -> bool:
        if len(self._recent) < FEWEST_LOSSES:
            return False
        latest = list(self._recent)[-FEWEST_LOSSES:]
        # Ten losses may lie close by chance, so the noise also comes from the window's jumps.
        noise = statistics.median(abs(new - old) for old, new in pairwise(self._recent))
        # The latest alone see a spike on a steep descent, and the whole window a slow climb.
        for losses, spreads in ((latest, 12), (list(self._recent), 8)):
            middle = statistics.median(losses)
            # Noise with a long tail has gone far before.
            reach = max(losses[: len(losses) // 2]) - middle
            bar = middle + max(spreads * _spread(losses), 8 * noise, 0.2 * abs(middle), 2 * reach)
            if loss > max(bar, *latest):
                return True
        return False


class LeadUp:
    """Each tensor's gradient and update over the last steps, left on its device until a spike."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        # By step: the buffer, its tensors, their norms, and the entries in each norm.
        self._steps: deque[tuple[int, list[tuple[int, list[Tensor], list[Tensor], list[int]]]]]
        self._steps = deque(maxlen=LEAD_UP)

    def _add(self, step: int, buffer: int, values: Mapping[Tensor, Tensor]) -> None:
        if not self._steps or self._steps[-1][0] != step:
            self._steps.append((step, []))
        if values:
            parts = list(values.values())
            is_wide = any(part.dtype == torch.float64 for part in parts)
            norms = torch._foreach_norm(parts, 2, dtype=torch.float64 if is_wide else torch.float32)
            self._steps[-1][1].append((buffer, list(values), norms, [it.numel() for it in parts]))

    def add_gradients(self, step: int, gradients: Mapping[Tensor, Tensor]) -> None:
        counts = self._ranks.counts
        self._add(step, 0, {key: local(it) for key, it in gradients.items() if counts(it)})

    def add_updates(self, step: int, before: Mapping[Tensor, Tensor]) -> None:
        """From a probe of each, as a whole difference at every step would cost too much."""
        own = [key for key in before if self._ranks.counts(key)]
        new = [widened(probe(local(key), key.shape, UPDATE_PROBE)) for key in own]
        old = [widened(probe(before[key], key.shape, UPDATE_PROBE)) for key in own]
        self._add(step, 1, dict(zip(own, torch._foreach_sub(new, old) if own else [], strict=True)))

    def collect(self, parameters: Sequence[Tensor]) -> tuple[list[int], Tensor]:
        """The steps, and root mean squares by buffer, tensor and step. NaN stands for none, and
        infinity for values that are not finite. In a sharded model every process must call this."""
        places = {parameter: at for at, parameter in enumerate(parameters)}
        shape = 2, 2, len(parameters), len(self._steps)
        totals = torch.zeros(shape, dtype=torch.float64, device="cpu")
        for column, (_, parts) in enumerate(self._steps):
            for buffer, keys, norms, sizes in parts:
                rows = [places[key] for key in keys]
                squares = torch.cat(to_host(norms)).square()
                totals[0, buffer, rows, column] = squares.nan_to_num(math.inf, math.inf)
                totals[1, buffer, rows, column] = totals.new_tensor(sizes)
        squares, sizes = self._ranks.add(totals)
        return [step for step, _ in self._steps], (squares / sizes).sqrt().float()
