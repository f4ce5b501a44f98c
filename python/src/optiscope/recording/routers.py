"""Each router's loads, and a sample of its logits, over the batches of one update."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from .model import plain_name
from .ranks import local

USUAL_NAMES = ("gate", "router", "*.gate", "*.router")
TOP_K_NAMES = ("top_k", "topk", "num_experts_per_tok", "k")
MOST_TOKENS = 256


def _thinned(rows: Tensor) -> Tensor:
    return rows[:: max(1, -(-len(rows) // MOST_TOKENS))]


@dataclass
class Routed:
    top_k: int
    # The slots that chose each expert, before any is dropped.
    load: Tensor
    tokens: int = 0
    samples: list[Tensor] = field(default_factory=list)

    def logits(self) -> Tensor:
        rows = _thinned(torch.cat(self.samples)).cpu()
        # Some routers hand out their softmax.
        are_shares = bool((rows >= 0).all() and ((rows.sum(-1) - 1).abs() < 0.02).all())
        return (rows.clamp_min(1e-30).log() if are_shares else rows).contiguous()


def _top_k_of(*holders: object) -> int | None:
    values = (getattr(holder, name, None) for holder in holders for name in TOP_K_NAMES)
    return next((value for value in values if isinstance(value, int)), None)


class _Hook:
    """A copy of the model, or its pickle, gets a hook that does nothing."""

    def __init__(self, take: Callable[[object], None] | None = None) -> None:
        self._take = take

    def __call__(self, _module: nn.Module, _inputs: object, output: object) -> None:
        if self._take:
            self._take(output)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Hook, ()


class Routers:
    def __init__(self, top_k: int | None) -> None:
        self._top_k = top_k
        self._routed: dict[str, Routed] = {}
        self._seen_forward: set[str] = set()

    def find(
        self, model: nn.Module, patterns: str | Iterable[str] | None
    ) -> list[tuple[str, nn.Module, int]]:
        """Without patterns, the usual names count where the model states its `top_k`."""
        listed = [patterns] if isinstance(patterns, str) else patterns
        wanted = USUAL_NAMES if listed is None else list(listed)
        found = []
        for path, module in model.named_modules():
            name = plain_name(path)
            if not any(fnmatchcase(name, pattern) for pattern in wanted):
                continue
            own = _top_k_of(module, model.get_submodule(path.rpartition(".")[0]))
            if patterns is not None or own:
                found.append((name, module, self._top_k or own or 2))
        if patterns is not None and wanted and not found:
            raise ValueError(f"No module's name matches routers={patterns!r}")
        return found

    def watch(
        self, name: str, module: nn.Module, top_k: int, fail: Callable[[Exception], None]
    ) -> RemovableHandle:
        def take(output: object) -> None:
            # Activation checkpointing runs a layer again in the backward pass.
            is_again = torch._C._current_graph_task_id() != -1
            if not torch.is_grad_enabled() or (is_again and name in self._seen_forward):
                return
            if not is_again:
                self._seen_forward.add(name)
            parts = output if isinstance(output, tuple | list) else [output]
            tensors = [part for part in parts if isinstance(part, Tensor) and part.dim() > 1]
            ids = next((it for it in tensors if it.dtype in (torch.int32, torch.int64)), None)
            floats = [it for it in tensors if it.is_floating_point()]
            try:
                if floats:
                    self.add(name, max(floats, key=lambda it: it.shape[-1]), top_k, ids)
            except Exception as error:
                fail(error)

        return module.register_forward_hook(_Hook(torch.compiler.disable(take)))

    def add(self, name: str, logits: Tensor, top_k: int | None, ids: Tensor | None = None) -> None:
        rows = local(logits).reshape(-1, logits.shape[-1]).float()
        tokens, experts = rows.shape
        if not rows.numel():
            return
        # A router's own choices may follow a bias or groups, which its logits do not show.
        if ids is None or ids.numel() != tokens * ids.shape[-1] or ids.shape[-1] >= experts:
            ids = rows.topk(min(top_k or self._top_k or 2, experts)).indices
        chosen = local(ids).reshape(-1).long()
        routed = self._routed.get(name)
        if routed is None or len(routed.load) != experts:
            routed = self._routed[name] = Routed(ids.shape[-1], chosen.new_zeros(experts))
        is_expert = (chosen >= 0) & (chosen < experts)
        routed.load.scatter_add_(0, chosen.clamp(0, experts - 1), is_expert.long())
        routed.tokens += tokens
        if len(routed.samples) < MOST_TOKENS:
            routed.samples.append(_thinned(rows).clone())

    def take(self) -> dict[str, Routed]:
        routed, self._routed, self._seen_forward = self._routed, {}, set()
        return routed
