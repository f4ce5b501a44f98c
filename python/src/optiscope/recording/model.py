"""What there is to record: a model's tensors by name, and its optimizers' state and rates."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from .measure import SIGNED, Subject

# What torch.compile and activation checkpointing add to a name.
WRAPPERS = ("_orig_mod", "_checkpoint_wrapped_module")
# Of one tensor. L-BFGS keeps hundreds.
MOST_BUFFERS = 16


def plain_name(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in WRAPPERS)


def unwrapped(model: nn.Module) -> nn.Module:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, but got {type(model).__name__}")
    inner = getattr(model, "_orig_mod", model)
    is_parallel = isinstance(inner, nn.DataParallel | nn.parallel.DistributedDataParallel)
    return unwrapped(inner.module) if is_parallel else inner


def optimizer_list(given: Optimizer | Iterable[Optimizer] | None) -> list[Optimizer]:
    found = []
    for one in given if isinstance(given, Iterable) else [] if given is None else [given]:
        # Accelerate's wrapper is an Optimizer only in name, and has no hooks.
        inner = one if hasattr(one, "_optimizer_step_pre_hooks") else getattr(one, "optimizer", one)
        if not isinstance(inner, Optimizer):
            kind = type(one).__name__
            raise TypeError(f"optimizer must be a torch.optim.Optimizer or a list, but got {kind}")
        if inner not in found:
            found.append(inner)
    return found


def parameters_of(optimizer: Optimizer) -> Iterator[Tensor]:
    return (parameter for group in optimizer.param_groups for parameter in group["params"])


def _buffers(value: object, name: str, depth: int = 0) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        if value.numel() and not value.is_meta:
            yield name, value
    elif isinstance(value, float):
        yield name, torch.tensor(value, dtype=torch.float64)
    elif isinstance(value, Mapping | list | tuple) and depth < 4:
        for key, member in value.items() if isinstance(value, Mapping) else enumerate(value):
            if key != "step":
                yield from _buffers(member, f"{name}.{key}" if name else str(key), depth + 1)


class Model:
    def __init__(self, module: nn.Module, optimizers: list[Optimizer]) -> None:
        self.module, self.optimizers = module, optimizers
        # A tied weight comes once, under its first name.
        self.names: dict[Tensor, str] = {
            parameter: plain_name(name) for name, parameter in module.named_parameters()
        }
        marks = ("_is_flat_param", "_fsdp_flattened")
        if any(hasattr(parameter, mark) for parameter in self.names for mark in marks):
            raise ValueError("FullyShardedDataParallel hides its shards' places. Use fully_shard.")
        self.find_new()

    def find_new(self) -> None:
        """An optimizer may hold tensors from outside the model, and gain groups in mid-run."""
        for optimizer in self.optimizers:
            for parameter in parameters_of(optimizer):
                if parameter not in self.names:
                    self.names[parameter] = f"unnamed.{len(self.names)}"

    def weights_and_state(self, before: Mapping[Tensor, Tensor]) -> list[Subject]:
        subjects = []
        for parameter, name in self.names.items():
            if isinstance(parameter, nn.UninitializedParameter) or not parameter.numel():
                continue
            subjects.append(Subject(name, "param", parameter))
            if parameter in before:
                subjects.append(Subject(name, "update", parameter, before[parameter]))
            state: dict[str, Tensor] = {}
            for optimizer in self.optimizers:
                state |= islice(_buffers(optimizer.state.get(parameter), ""), MOST_BUFFERS)
            for buffer, value in state.items():
                is_taken = buffer in SIGNED or not buffer
                subjects.append(Subject(name, f"state.{buffer}" if is_taken else buffer, value))
        return subjects

    def rates(self) -> dict[str, float]:
        """The first group's is `lr`, and then come `lr.1`, `lr.2` and so on."""
        groups = [group for optimizer in self.optimizers for group in optimizer.param_groups]
        return {
            f"lr.{at}" if at else "lr": float(group["lr"])
            for at, group in enumerate(groups)
            if isinstance(group.get("lr"), int | float | Tensor)
        }

    def steps_taken(self) -> int:
        """As far as the optimizers count them."""
        holders = [it for one in self.optimizers for it in (*one.state.values(), *one.param_groups)]
        counts = [it.get("step") for it in holders if isinstance(it, Mapping)]
        return max((int(it) for it in counts if isinstance(it, int | float | Tensor)), default=0)
