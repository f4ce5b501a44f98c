"""Runs a text in the rule language as the plain Python that it is, on PyTorch."""

import inspect
import math
from collections.abc import Callable, Generator, Iterable
from typing import Any

import torch

Step = Callable[..., Any]
Call = Generator[torch.Tensor, torch.Tensor, torch.Tensor]


class Growing(torch.Tensor):  # type: ignore[misc]
    """State of rank 0, which takes the shape of what is assigned to it, by `+=` too."""

    def __iadd__(self, other: object) -> torch.Tensor:
        return super().__iadd__(other) if self.ndim else self + other

    def __isub__(self, other: object) -> torch.Tensor:
        return super().__isub__(other) if self.ndim else self - other

    def __imul__(self, other: object) -> torch.Tensor:
        return super().__imul__(other) if self.ndim else self * other

    def __itruediv__(self, other: object) -> torch.Tensor:
        return super().__itruediv__(other) if self.ndim else self / other


class State:
    """A tensor's state. An attribute is a zero of rank 0 until it is assigned."""

    __slots__ = ("__dict__", "_dtype")

    def __init__(self, dtype: torch.dtype, assigned: dict[str, Any]) -> None:
        self.__dict__ = assigned
        self._dtype = dtype

    def __getattr__(self, name: str) -> torch.Tensor:
        return torch.zeros((), dtype=self._dtype).as_subclass(Growing)


def load_step(text: str) -> Step:
    scope: dict[str, Any] = {"math": math, "torch": torch, "total": lambda value: value}
    exec(text, scope)
    step: Step = scope["step"]
    return step


def finish_together(calls: list[Any]) -> list[torch.Tensor]:
    """Gives each call's result. Those that are generators wait for each other at every `total`."""
    results = list(calls)
    waiting: dict[int, Call] = {at: it for at, it in enumerate(calls) if inspect.isgenerator(it)}
    total = None
    while waiting:
        terms = []
        for at, call in list(waiting.items()):
            try:
                terms.append(call.send(total))
            except StopIteration as end:
                results[at] = end.value
                del waiting[at]
        total = sum(terms)
    return results


class RuleOptimizer(torch.optim.Optimizer):  # type: ignore[misc]
    """A text as an optimizer, so that PyTorch's groups and schedulers work with it."""

    def __init__(self, text: str, params: Iterable[object], **options: object) -> None:
        self.rule = load_step(text)
        declared = list(inspect.signature(self.rule).parameters.values())[4:]
        self.names = [parameter.name for parameter in declared]
        self.count = 0
        super().__init__(params, {it.name: it.default for it in declared} | options)

    def step(self) -> None:
        self.count += 1
        params, calls = [], []
        for group in self.param_groups:
            options = {name: group[name] for name in self.names}
            for param in group["params"]:
                # Copies, since a rule may keep its arguments in its state.
                p, g = param.detach().clone(), param.grad.to_dense().clone()
                state = State(param.dtype, self.state[param])
                params.append(param)
                calls.append(self.rule(p, g, state, self.count, **options))
        for param, result in zip(params, finish_together(calls), strict=True):
            param.detach().copy_(result)
