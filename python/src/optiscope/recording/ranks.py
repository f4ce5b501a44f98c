"""Which process writes, and how the parts of a sharded model come together."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

T = TypeVar("T")


def is_sharded(tensor: Tensor) -> bool:
    # Nothing is a DTensor unless its module has been imported, which takes a while.
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def local(tensor: Tensor) -> Tensor:
    """This process's entries, as dense real numbers outside autograd."""
    tensor = tensor.detach()
    if is_sharded(tensor):
        tensor = tensor.to_local()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    return tensor.abs() if tensor.is_complex() else tensor


def summed(tensor: Tensor) -> Tensor:
    """A gradient may be a partial sum on each process. Every process must call this."""
    if not is_sharded(tensor) or not any(it.is_partial() for it in tensor.placements):
        return tensor
    whole = sys.modules["torch.distributed.tensor"].Replicate()
    places = [whole if it.is_partial() else it for it in tensor.placements]
    return tensor.detach().redistribute(placements=places)


def own_indices(tensor: Tensor) -> list[Tensor]:
    """For each axis of a DTensor, the indices that this process holds."""
    indices = [torch.arange(side) for side in tensor.shape]
    mesh = tensor.device_mesh
    for placement, count, at in zip(
        tensor.placements, mesh.shape, mesh.get_coordinate(), strict=True
    ):
        if hasattr(placement, "dim"):
            # FSDP over tensor parallelism takes its share of each of several pieces.
            pieces = indices[placement.dim].chunk(getattr(placement, "split_factor", 1))
            shares = [piece.split(max(1, -(-len(piece) // count))) for piece in pieces]
            own = [share[at] for share in shares if at < len(share)]
            indices[placement.dim] = torch.cat(own) if own else torch.arange(0)
    return indices


class Ranks:
    """Unless the model is sharded, the first process works alone and the others do nothing."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        is_distributed = dist.is_available() and dist.is_initialized()
        self.writes: bool = not is_distributed or dist.get_rank() == 0
        self.together = any(map(is_sharded, parameters))
        # A group of our own, on the CPU, leaves the order of the training's messages alone.
        self._group = dist.new_group(backend="gloo") if self.together else None

    def counts(self, tensor: Tensor) -> bool:
        """Of the processes that hold the same entries, only one counts them."""
        if not is_sharded(tensor):
            return self.writes
        place = tensor.device_mesh.get_coordinate()
        return place is not None and all(
            hasattr(placement, "dim") or at == 0
            for placement, at in zip(tensor.placements, place, strict=True)
        )

    def stack(self, values: Tensor) -> Tensor:
        """Every process's values, along a new first axis."""
        if not self.together:
            return values[None]
        parts = [torch.empty_like(values) for _ in range(dist.get_world_size())]
        dist.all_gather(parts, values, group=self._group)
        return torch.stack(parts)

    def add(self, values: Tensor) -> Tensor:
        if self.together:
            dist.all_reduce(values, group=self._group)
        return values

    def agree(self, value: T) -> T:
        """The first process's value."""
        held: list[Any] = [value]
        if self.together:
            dist.broadcast_object_list(held, group=self._group, device=torch.device("cpu"))
        first: T = held[0]
        return first
