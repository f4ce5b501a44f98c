"""Finds the implementation behind each of the newer rules, `caution` and `sam`."""

import prodigyopt
import pytorch_optimizer
import sophia_opt
import timm.optim
import torch

from fixture_files import Json
from groups import framework_options


class Newton(torch.optim.Optimizer):  # type: ignore[misc]
    """No package has one. The caller sets `hessian` before each step."""

    def __init__(
        self, params: list[object], lr: float = 1, damping: float = 0, saddle_free: bool = False
    ) -> None:
        super().__init__(params, {})
        self.lr, self.damping, self.saddle_free = lr, damping, saddle_free

    def step(self) -> None:
        (xy,), hessian = self.param_groups[0]["params"], self.hessian
        if self.saddle_free:
            # A symmetric matrix's singular values are the sizes of its eigenvalues.
            vectors, sizes, _ = torch.linalg.svd(hessian)
            hessian = vectors @ sizes.diag() @ vectors.T
        inverse = torch.linalg.inv(hessian + self.damping * torch.eye(2))
        xy.detach().sub_(self.lr * inverse @ xy.grad)


class SophiaOnSurface(sophia_opt.SophiaG):  # type: ignore[misc]
    """Gives the class the exact diagonal of `hessian`, which the caller sets before each step."""

    def __init__(self, params: list[object], update_period: int, **options: object) -> None:
        super().__init__(params, **options)
        self.period = update_period

    def step(self) -> None:
        super().step(bs=1)
        (xy,) = self.param_groups[0]["params"]
        if self.state[xy]["step"] % self.period == 0:
            xy.grad = self.hessian.diag().clamp(min=0).sqrt()
            self.update_hessian()


CLASSES = {
    "LAMB": timm.optim.Lamb,
    "Lion": timm.optim.Lion,
    "Shampoo": pytorch_optimizer.Shampoo,
    "SOAP": pytorch_optimizer.SOAP,
    "AdEMAMix": pytorch_optimizer.AdEMAMix,
    "Sophia": sophia_opt.SophiaG,
    "Prodigy": prodigyopt.Prodigy,
    "Newton": Newton,
}


def build_newer(run: Json, params: list[object]) -> torch.optim.Optimizer:
    name, options = run["optimizer"], framework_options(run["options"])
    chosen = CLASSES.get(name) or getattr(torch.optim, name)
    if name == "AdamW" and options.get("caution"):
        chosen = timm.optim.AdamWLegacy
    if "update_period" in options:
        chosen = SophiaOnSurface
    if "sam" in run:
        return pytorch_optimizer.SAM(params, chosen, **run["sam"], **options)
    return chosen(params, **options)
