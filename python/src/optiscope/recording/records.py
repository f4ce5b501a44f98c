"""What goes into each kind of record, and how often there is room for samples."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from .file import RecordFile
from .measure import Measured
from .routers import Routed

# Samples may take this many bytes at first, and this many more with each step.
FIRST_ALLOWANCE, ALLOWANCE_PER_STEP = 5_000_000, 600
# A spike may borrow from later steps.
SPIKE_CREDIT = 3_000_000


def _spelled(value: float) -> float | str:
    """JSON has no words for these."""
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


class Records:
    def __init__(self, file: RecordFile, start: int, sample_dtype: torch.dtype) -> None:
        self.file, self._start, self._sample_dtype = file, start, sample_dtype
        self._series: dict[tuple[str, str, tuple[int, ...]], int] = {}
        self._spent = 0
        # The latest samples, if there was no room for them. They are written at the end.
        self._held: tuple[dict[str, object], dict[str, Tensor]] | None = None

    def scalars(self, step: int, values: Mapping[str, float]) -> None:
        spelled = {name: _spelled(value) for name, value in values.items()}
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
        self, step: int, measured: Sequence[Measured], routed: Mapping[str, Routed], is_spike: bool
    ) -> None:
        if not measured:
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
        allowance = FIRST_ALLOWANCE + ALLOWANCE_PER_STEP * (step - self._start)
        if self._spent <= allowance + is_spike * SPIKE_CREDIT:
            self._write_held()

    def _write_held(self) -> None:
        if self._held:
            size = self.file.size
            self.file.write(*self._held)
            self._spent, self._held = self._spent + self.file.size - size, None

    def spike(self, step: int, names: list[str], steps: list[int], sizes: Tensor) -> None:
        arrays = {"grad": sizes[0].clone(), "update": sizes[1].clone()}
        self.file.write({"kind": "spike", "step": step, "tensors": names, "steps": steps}, arrays)

    def close(self) -> None:
        self._write_held()
        self.file.close()
