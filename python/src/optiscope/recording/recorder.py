"""Following an optimizer's steps through its hooks."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, SupportsFloat, TypeAlias

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from .file import RecordFile
from .measure import Measured, Subject, measure
from .model import Model, optimizer_list, parameters_of, unwrapped
from .ranks import Ranks, local, summed
from .records import Records
from .routers import Routed, Routers
from .spikes import Detector, LeadUp

PathLike = str | os.PathLike[str]
Optimizers: TypeAlias = Optimizer | Iterable[Optimizer]


def _check_count(name: str, value: object, least: int, most: int | None = None) -> None:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, but got {value!r}")
    if value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be {bounds}, but got {value}")


def _open(path: PathLike, overwrite: bool, ranks: Ranks) -> RecordFile | None:
    """In a sharded model a refusal reaches every process, or the others would wait for ever."""
    file, refusal = None, None
    try:
        file = RecordFile(path, overwrite) if ranks.writes else None
    except OSError as error:
        refusal = error
    if agreed := ranks.agree(refusal):
        raise agreed
    return file


def _gradients(parameters: Iterable[Tensor]) -> dict[Tensor, Tensor]:
    return {it: summed(it.grad) for it in parameters if it.grad is not None and it.numel()}


@dataclass
class _Update:
    """What is known of the latest update. Its tensors are held until its loss has been judged."""

    step: int
    routed: dict[str, Routed]
    stepped: list[Optimizer] = field(default_factory=list)
    before: dict[Tensor, Tensor] = field(default_factory=dict)
    # Each with its version, which tells if `zero_grad` has since wiped it.
    gradients: dict[Tensor, tuple[Tensor, int]] = field(default_factory=dict)
    measured: list[Measured] = field(default_factory=list)
    is_over: bool = False
    is_judged: bool = False
    is_spike: bool = False
    is_captured: bool = False


class Recorder:
    """Records a run to `path`, and changes no bit of it. The file holds samples of the weights.

    Close it, or use it in a `with` block.

    Args:
        every: The updates between captures of every tensor.
        routers: Patterns for the names of the modules that give a router's logits.
        top_k: The experts that a token picks, where the model does not say.
        spikes: Whether to capture the step at which the logged `loss` spikes.
        sample: The side of each heatmap.
        start: The updates that a resumed run has already made.
        overwrite: Whether an existing file may be replaced.
    """

    def __init__(
        self,
        path: PathLike,
        model: nn.Module,
        optimizer: Optimizers,
        every: int = 10,
        *,
        routers: str | Iterable[str] | None = None,
        top_k: int | None = None,
        spikes: bool = True,
        sample: int = 32,
        start: int = 0,
        overwrite: bool = False,
    ) -> None:
        _check_count("every", every, 1)
        _check_count("sample", sample, 1, 256)
        _check_count("start", start, 0)
        _check_count("top_k", 1 if top_k is None else top_k, 1)
        self._model = Model(unwrapped(model), optimizer_list(optimizer))
        if not self._model.optimizers:
            raise ValueError("There is no optimizer to follow")
        self._routers = Routers(top_k)
        found = self._routers.find(self._model.module, routers)
        self._ranks = Ranks(self._model.names)
        file = _open(path, overwrite, self._ranks)
        self.path = Path(path)
        self.step = start
        self._records = Records(file, start, torch.bfloat16) if file else None
        self._every, self._side, self._watches = every, sample, spikes
        self._detector, self._lead_up = Detector(), LeadUp(self._ranks)
        self._update = _Update(start, {}, is_over=True)
        # The step under way: how deep in `super().step()` it is, and what it set out from.
        self._depth = 0
        self._before: dict[Tensor, Tensor] = {}
        self._early: tuple[dict[Tensor, Tensor], list[Measured]] | None = None
        self._spare: dict[Tensor, Tensor] = {}
        self._hooks = []
        if self._ranks.writes:
            self._hooks += [self._routers.watch(*router, self._fail) for router in found]
        for one in self._model.optimizers:
            self._hooks.append(one.register_step_pre_hook(self._before_step))
            self._hooks.append(one.register_step_post_hook(self._after_step))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After an error, the other processes may never come to a last capture.
        self._close(settle=kind is None or not self._ranks.together)

    def close(self) -> None:
        self._close(settle=True)

    def log(self, /, **scalars: SupportsFloat) -> None:
        """Keeps numbers for the latest update. `loss` is watched for spikes."""
        values = {}
        for name, value in scalars.items():
            try:
                values[name] = float(local(value) if isinstance(value, Tensor) else value)
            except (TypeError, ValueError, RuntimeError):
                raise TypeError(f"{name} must be one number, but got {value!r}") from None
        if not self._records or not self._is_active():
            return
        self._records.scalars(self.step, values)
        # A step that raised an error never came to its second hook.
        self._depth = 0
        update = self._update
        if "loss" in values and self._watches and update.stepped:
            update.is_judged = True
            update.is_spike |= self._detector.is_spike(self.step, values["loss"])
            # The other processes need not log, so a sharded model waits for the next step.
            if update.is_over and not self._ranks.together:
                with self._guard():
                    self._settle()

    def log_routing(self, name: str, logits: Tensor, top_k: int | None = None) -> None:
        """Keeps a router's logits, with the experts on the last axis, for the coming update."""
        if not isinstance(logits, Tensor) or logits.dim() < 2:
            raise TypeError("logits must be a tensor of tokens by experts")
        _check_count("top_k", 1 if top_k is None else top_k, 1)
        if self._records and self._is_active():
            self._routers.add(str(name), logits, top_k)

    def _is_active(self) -> bool:
        is_writing = self._records is not None and not self._records.file.closed
        return bool(self._hooks) and (is_writing or self._ranks.together)

    def _fail(self, error: Exception) -> None:
        # One process that dropped out would leave the others waiting.
        if self._ranks.together or not self._records:
            raise error
        self._records.file.give_up(f"{type(error).__name__}: {error}")

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        """A fault in recording, such as a lack of memory, ends the recording and not the run."""
        try:
            with torch.no_grad():
                yield
        except Exception as error:
            self._fail(error)

    def _copy(self, parameter: Tensor) -> Tensor:
        values, spare = local(parameter), self._spare.get(parameter)
        if spare is not None and spare.shape == values.shape and spare.dtype == values.dtype:
            return spare.copy_(values)
        copy = values.clone(memory_format=torch.contiguous_format)
        # A GPU's allocator keeps its memory warm by itself.
        if copy.device.type == "cpu":
            self._spare[parameter] = copy
        return copy

    def _is_due(self, step: int) -> bool:
        return step % self._every == 0

    def _read_gradients(
        self, optimizer: Optimizer, step: int
    ) -> tuple[dict[Tensor, Tensor], list[Measured]]:
        gradients = _gradients(parameters_of(optimizer))
        if self._watches:
            self._lead_up.add_gradients(step, gradients)
        return gradients, self._measure_gradients(gradients) if self._is_due(step) else []

    def _measure_gradients(self, gradients: Mapping[Tensor, Tensor]) -> list[Measured]:
        subjects = [Subject(self._model.names[key], "grad", it) for key, it in gradients.items()]
        return measure(subjects, self._ranks, self._side)

    def _before_step(
        self, optimizer: Optimizer, args: tuple[object, ...], kwargs: Mapping[str, object]
    ) -> None:
        if not self._is_active():
            self._release()
            return
        self._depth += 1
        if self._depth > 1:
            return
        with self._guard():
            update = self._update
            if update.is_over or optimizer in update.stepped:
                self._finish()
                self._settle()
            self._model.find_new()
            step = self.step + update.is_over
            # A closure makes the gradients inside the step, and a fused step unscales them there.
            has_closure = any(map(callable, (*args[1:], kwargs.get("closure"))))
            is_late = has_closure or getattr(optimizer, "grad_scale", None) is not None
            self._early = None if is_late else self._read_gradients(optimizer, step)
            if self._watches or self._is_due(step):
                trained = (it for it in parameters_of(optimizer) if it.requires_grad)
                self._before = {it: self._copy(it) for it in trained if it not in update.before}

    def _after_step(self, optimizer: Optimizer, *_: object) -> None:
        self._depth = max(0, self._depth - 1)
        if self._depth or not self._is_active():
            return
        before, early, self._before, self._early = self._before, self._early, {}, None
        with self._guard():
            # GradScaler calls a fused optimizer even for a step that it is to skip.
            if getattr(optimizer, "found_inf", None):
                return
            if self._update.is_over:
                self.step += 1
                self._update = _Update(self.step, self._routers.take())
                if self._records:
                    self._records.scalars(self.step, self._model.rates())
            update = self._update
            gradients, measured = early or self._read_gradients(optimizer, self.step)
            update.stepped.append(optimizer)
            update.before |= before
            update.measured += measured
            if self._watches:
                update.gradients |= {key: (it, it._version) for key, it in gradients.items()}
            if len(update.stepped) == len(self._model.optimizers):
                self._finish()
                if not self._ranks.together and (update.is_judged or not self._watches):
                    self._settle()

    def _finish(self) -> None:
        """Every optimizer has stepped, or one is about to step again."""
        update = self._update
        if update.is_over:
            return
        update.is_over = True
        if self._watches:
            self._lead_up.add_updates(update.step, update.before)
        if self._is_due(update.step):
            self._capture()

    def _capture(self) -> None:
        update = self._update
        update.is_captured = True
        subjects = self._model.weights_and_state(update.before)
        # A tensor in two optimizers has been measured twice.
        gradients = {it.tensor: it for it in update.measured}.values()
        measured = [*measure(subjects, self._ranks, self._side), *gradients]
        if self._records:
            self._records.capture(update.step, measured, update.routed)

    def _settle(self) -> None:
        """Captures the latest update if it was a spike, and lets go of its tensors."""
        update = self._update
        if self._watches and self._ranks.agree(update.is_spike):
            if not update.is_captured:
                held = update.gradients.items()
                intact = {key: it for key, (it, version) in held if it._version == version}
                update.measured = self._measure_gradients(intact)
                self._capture()
            names = self._model.names
            steps, sizes = self._lead_up.collect(list(names))
            if self._records:
                self._records.spike(update.step, list(names.values()), steps, sizes)
        update.is_spike, update.before, update.gradients = False, {}, {}

    def _release(self) -> None:
        self._update = _Update(self.step, {}, is_over=True)
        self._before, self._spare, self._early = {}, {}, None
        self._routers.take()

    def _close(self, settle: bool) -> None:
        try:
            if settle and self._is_active():
                with self._guard():
                    self._finish()
                    self._settle()
        finally:
            while self._hooks:
                self._hooks.pop().remove()
            self._release()
            if self._records:
                self._records.close()


record = Recorder


def snapshot(
    model: nn.Module,
    optimizer: Optimizers | None = None,
    path: PathLike | None = None,
    *,
    sample: int = 64,
    overwrite: bool = False,
) -> Path:
    """Writes the weights, gradients and state as they are now, and gives the file's path.

    Without `path` it is `snapshot.optiscope`, with a number if that is taken. The file holds
    samples of the weights.
    """
    _check_count("sample", sample, 1, 256)
    whole = Model(unwrapped(model), optimizer_list(optimizer))
    ranks = Ranks(whole.names)
    numbered = (f"snapshot-{number}.optiscope" for number in itertools.count(2))
    names = map(Path, itertools.chain(["snapshot.optiscope"], numbered))
    target = ranks.agree(Path(path) if path else next(it for it in names if not it.exists()))
    if not ranks.writes and not ranks.together:
        return target
    gradients = _gradients(whole.names).items()
    subjects = [Subject(whole.names[key], "grad", it) for key, it in gradients]
    measured = measure([*whole.weights_and_state({}), *subjects], ranks, sample)
    if file := _open(target, overwrite, ranks):
        records, step = Records(file, 0, torch.float32), whole.steps_taken()
        records.scalars(step, whole.rates())
        records.capture(step, measured, {})
        records.close()
    return target
