"""What goes into each kind of record, and how often there is room for samples."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from .file import RecordFile
from .measure import SIGNED, Measured
from .routers import Routed

# Samples may take this many bytes at first, and this many more with each step.
FIRST_ALLOWANCE, ALLOWANCE_PER_STEP = 5_000_000, 600
# A spike may borrow from later steps.
SPIKE_CREDIT = 3_000_000

# The reader refuses a whole file that passes one of its limits, so the excess is left out.
MOST_NAMES, LONGEST_NAME, MOST_EXPERTS = 4096, 1000, 4096
MOST_SERIES, MOST_ENTRIES = 2**18, 2**23
# Of one tensor, where each new shape of a buffer is a new series. State leaves room for the rest.
MOST_OWN_SERIES, MOST_OWN_STATE = 64, 56


def _spelled(value: float) -> float | str:
    """JSON has no words for these."""
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


class Records:
    def __init__(self, file: RecordFile, start: int, sample_dtype: torch.dtype) -> None:
        self.file, self._start, self._sample_dtype = file, start, sample_dtype
        self._series: dict[tuple[str, str, tuple[int, ...]], int] = {}
        self._own_series: Counter[str] = Counter()
        self._names: dict[str, set[str]] = {"scalars": set(), "routers": set()}
        self._left_out: set[str] = set()
        self._spent, self._captures, self._last_spike = 0, 0, -1
        # The latest samples, if there was no room for them. They are written at the end.
        self._held: tuple[dict[str, object], dict[str, Tensor]] | None = None

    def _fits(self, fits: bool, name: str, limit: str) -> bool:
        if not fits and limit not in self._left_out:
            self._left_out.add(limit)
            message = f"Optiscope leaves out {name[:100]!r} and its like: a recording has {limit}."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return fits

    def _takes_name(self, kind: str, name: str) -> bool:
        known = self._names[kind]
        if len(known) < MOST_NAMES and len(name.encode("utf-16-le", "replace")) <= 2 * LONGEST_NAME:
            known.add(name)
        limit = f"at most {MOST_NAMES} {kind}, with names of at most {LONGEST_NAME} characters"
        return self._fits(name in known, name, limit)

    def _takes_router(self, name: str, routed: Routed) -> bool:
        fits, limit = len(routed.load) <= MOST_EXPERTS, f"at most {MOST_EXPERTS} experts a router"
        return self._fits(fits, name, limit) and self._takes_name("routers", name)

    def _takes_series(self, it: Measured) -> bool:
        if (it.tensor, it.buffer, it.shape) in self._series:
            return True
        most = MOST_OWN_SERIES if it.buffer in SIGNED else MOST_OWN_STATE
        fits = self._own_series[it.tensor] < most
        self._own_series[it.tensor] += fits
        limit = f"at most {MOST_OWN_STATE} names and shapes for a tensor's buffers"
        return self._fits(fits, f"{it.buffer} of {it.tensor}", limit)

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        kept = [name for name in values if self._takes_name("scalars", name)]
        spelled = {name: _spelled(values[name]) for name in kept}
        self.file.write({"kind": "scalars", "step": step, "values": spelled})

    def _ids(self, measured: Sequence[Measured]) -> dict[str, Tensor]:
        """Declares the series that are new. The ids are left out if they are all, in order."""
        new = [it for it in measured if (it.tensor, it.buffer, it.shape) not in self._series]
        for it in new:
            self._series[it.tensor, it.buffer, it.shape] = len(self._series)
        if new:
            keys = ("tensor", "buffer", "shape", "grid", "gaps")
            rows = [(it.tensor, it.buffer, it.shape, it.grid.sides, it.grid.gaps) for it in new]
            series = [dict(zip(keys, row, strict=True)) for row in rows]
            self.file.write({"kind": "series", "series": series})
        ids = [self._series[it.tensor, it.buffer, it.shape] for it in measured]
        is_all = ids == list(range(len(self._series)))
        return {} if is_all else {"series": torch.tensor(ids, dtype=torch.int32)}

    def capture(
        self, step: int, measured: Sequence[Measured], routed: Mapping[str, Routed]
    ) -> None:
        measured = [it for it in measured if self._takes_series(it)]
        routed = {name: it for name, it in routed.items() if self._takes_router(name, it)}
        if not measured:
            return
        self._captures += 1
        series = self._own_series.total()
        if series > MOST_SERIES or series * self._captures > MOST_ENTRIES:
            self.file.give_up("it has as many statistics as can be opened; raise `every`")
            return
        ids = self._ids(measured)
        logs = sorted({it.buffer for it in measured if it.log})
        arrays = {
            "statistics": torch.tensor([it.statistics for it in measured], dtype=torch.float32),
            "spans": torch.tensor([it.span for it in measured], dtype=torch.float32),
            "counts": torch.stack([it.counts for it in measured]).half(),
        }
        self.file.write({"kind": "statistics", "step": step, "log": logs}, ids | arrays)
        samples = ids | {"values": torch.cat([it.sample for it in measured]).to(self._sample_dtype)}
        if routed:
            routers = [
                {"name": name, "top_k": it.top_k, "tokens": it.tokens, "load": it.load.tolist()}
                for name, it in routed.items()
            ]
            self.file.write({"kind": "loads", "step": step, "routers": routers})
            samples |= {f"logits.{name}": it.logits() for name, it in routed.items()}
        self._held = {"kind": "samples", "step": step}, samples
        self._write_held_if_room(step)

    def _write_held_if_room(self, step: int, credit: int = 0) -> None:
        if self._spent <= FIRST_ALLOWANCE + ALLOWANCE_PER_STEP * (step - self._start) + credit:
            self._write_held()

    def _write_held(self) -> None:
        if self._held:
            size = self.file.size
            self.file.write(*self._held)
            self._spent, self._held = self._spent + self.file.size - size, None

    def spike(self, step: int, names: list[str], steps: list[int], sizes: Tensor) -> None:
        # After a skipped step, a second loss is logged for the same update, and may spike too.
        if step == self._last_spike:
            return
        self._last_spike = step
        self._write_held_if_room(step, SPIKE_CREDIT)
        arrays = {"grad": sizes[0].clone(), "update": sizes[1].clone()}
        self.file.write({"kind": "spike", "step": step, "tensors": names, "steps": steps}, arrays)

    def close(self) -> None:
        self._write_held()
        self.file.close()
