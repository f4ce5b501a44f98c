"""Runs an optimizer config on PyTorch."""

from collections.abc import Callable

import numpy as np
import torch

from fixture_files import Json, array_from
from groups import is_centralized, parameter_groups
from torch_optimizers import AUTHORS_BUFFER_NAMES, build_optimizer, optimizer_source
from torch_schedulers import build_scheduler, step_scheduler

SPARSE_OPTIMIZERS = {"SGD", "Adagrad"}
DENSE_TRANSFORMS = {"clip", "grad_centralization"}


class TorchTrainer:
    def __init__(
        self,
        config: Json,
        dtype: torch.dtype = torch.float32,
        build: Callable[[Json, list[object]], torch.optim.Optimizer] = build_optimizer,
    ) -> None:
        self.config = config
        self.params = {
            name: torch.tensor(array_from(tensor), dtype=dtype, requires_grad=True)
            for name, tensor in config["params"].items()
        }
        self.optimizer = build(config, parameter_groups(config, self.params))
        self.scheduler = None
        if "schedule" in config:
            self.scheduler = build_scheduler(config["schedule"], self.optimizer)

    @property
    def source(self) -> str:
        return optimizer_source(self.config)

    def step(self, grads: Json) -> None:
        for name, param in self.params.items():
            param.grad = self._gradient(grads[name], param)
        self.update()

    def update(self) -> None:
        """Transforms the gradients that the parameters hold, then steps the optimizer."""
        params = list(self.params.values())
        if "loss_scale" in self.config:
            for param in params:
                param.grad.div_(self.config["loss_scale"])
        clip = self.config.get("clip", {})
        if "value" in clip:
            torch.nn.utils.clip_grad_value_(params, clip["value"])
        if "norm" in clip:
            torch.nn.utils.clip_grad_norm_(params, clip["norm"])
        for name, param in self.params.items():
            if is_centralized(self.config, name):
                param.grad -= param.grad.mean(tuple(range(1, param.ndim)), keepdim=True)
        self.optimizer.step()

    def advance_schedule(self, loss: float | None) -> None:
        if self.scheduler is not None:
            step_scheduler(self.scheduler, loss)

    def read_params(self) -> dict[str, np.ndarray]:
        return {name: param.detach().numpy().copy() for name, param in self.params.items()}

    def read_state(self, name: str) -> dict[str, np.ndarray]:
        return {
            AUTHORS_BUFFER_NAMES.get(key, key): buffer.to_dense().numpy()
            for key, buffer in self.optimizer.state[self.params[name]].items()
        }

    def _gradient(self, grad: Json, param: torch.Tensor) -> torch.Tensor:
        if "indices" not in grad:
            return torch.tensor(array_from(grad))
        rows = torch.sparse_coo_tensor(
            [grad["indices"]], array_from(grad["values"]), param.shape, check_invariants=True
        )
        if self.config["optimizer"] in SPARSE_OPTIMIZERS and DENSE_TRANSFORMS.isdisjoint(
            self.config
        ):
            return rows
        return rows.to_dense()
