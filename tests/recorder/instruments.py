"""instruments.json: the measures of some cases of networks.json and transformer.json.

Hessians come from autograd's own second derivatives, in f64, on the whole training set.
"""

import base64
import json
from collections.abc import Callable

import torch

from fixture_files import Json, array_from, read_fixture, release
from language_models import load_model, losses_of
from torch_network import forward, mean_loss, read_split
from torch_trainer import TorchTrainer

STEPS = 5
NETWORKS = {
    "linear/regression",
    "mlp/relu_layer_norm",
    "mlp/two_hidden",
    "mlp/regression",
    "mlp/mse_on_classes",
    "cnn/two_convs_relu",
    "cnn/hidden",
}
TRANSFORMERS = {"llama, grouped keys, tied", "qwen3, which is qk_norm", "mixtral, balance loss"}
KRYLOV_VECTORS = 60

Loss = Callable[[slice], torch.Tensor]
"""The mean loss of some training rows."""


def record_instruments() -> Json:
    networks = [case for case in read_fixture("networks")["cases"] if case["id"] in NETWORKS]
    models = [it for it in read_fixture("transformer")["cases"] if it["name"] in TRANSFORMERS]
    return {
        "source": f"{release('torch')}, {release('transformers')}",
        "steps": STEPS,
        "networks": [{"id": case["id"], "expected": _network(case["scene"])} for case in networks],
        "on_kinks": {"id": "cnn/two_convs_relu", "expected": _on_kinks(networks)},
        "transformers": [{"name": case["name"], "expected": _transformer(case)} for case in models],
    }


def _flat(tensors: tuple[torch.Tensor, ...]) -> torch.Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])


def _sharpness(
    loss: torch.Tensor, params: list[torch.Tensor], gains: torch.Tensor | None = None
) -> float:
    """The largest eigenvalue of the Hessian, projected on a Krylov space that holds its ends."""
    gradient = _flat(torch.autograd.grad(loss, params, create_graph=True, materialize_grads=True))
    scales = torch.ones_like(gradient) if gains is None else gains.sqrt()

    def times(vector: torch.Tensor) -> torch.Tensor:
        along = gradient @ (scales * vector)
        product = torch.autograd.grad(along, params, retain_graph=True, materialize_grads=True)
        return scales * _flat(product)

    vector = torch.arange(1, len(gradient) + 1, dtype=torch.float64).sin()
    basis: list[torch.Tensor] = []
    products = []
    for _ in range(min(KRYLOV_VECTORS, len(gradient))):
        basis.append(torch.linalg.qr(torch.stack([*basis, vector], 1)).Q[:, -1])
        vector = times(basis[-1])
        products.append(vector)
    return float(torch.linalg.eigvalsh(torch.stack(basis) @ torch.stack(products).T)[-1])


def _noise_scale(loss: Loss, params: list[torch.Tensor], rows: int) -> float:
    def gradient(row: int) -> torch.Tensor:
        return _flat(torch.autograd.grad(loss(slice(row, row + 1)), params, materialize_grads=True))

    each = torch.stack([gradient(row) for row in range(rows)])
    return float(each.var(0, correction=0).sum() / each.mean(0).square().sum())


def _network(scene: Json) -> Json:
    problem, (run,) = scene["problem"], scene["runs"]
    trainer = TorchTrainer(run | {"params": problem["model"]["weights"]}, torch.float64)
    (x, y), params = read_split(problem["data"], torch.float64), list(trainer.params.values())

    def loss(rows: slice | torch.Tensor) -> torch.Tensor:
        return mean_loss(problem, forward(problem["model"], trainer.params, x[rows]), y[rows])

    for done in range(STEPS + 1):
        trainer.optimizer.zero_grad()
        size = problem["batch_size"]
        loss((done * size + torch.arange(size)) % len(x)).backward()
        if done < STEPS:
            trainer.update()
    expected = {
        "grad_norm": torch.nn.utils.clip_grad_norm_(params, torch.inf).item(),
        "sharpness": _sharpness(loss(slice(None)), params),
        "noise_scale": _noise_scale(loss, params, len(x)),
    }
    if run["optimizer"] in {"Adam", "AdamW"}:
        squares = _flat(tuple(trainer.optimizer.state[it]["exp_avg_sq"] for it in params))
        divisors = (1 - 0.9**STEPS) * ((squares / (1 - 0.999**STEPS)).sqrt() + 1e-8)
        expected["preconditioned_sharpness"] = _sharpness(loss(slice(None)), params, 1 / divisors)
    return expected


def _on_kinks(cases: list[Json]) -> Json:
    """Blank rows of pixels and no biases put many units exactly on their ReLU's kink."""
    (problem,) = [it["scene"]["problem"] for it in cases if it["id"] == "cnn/two_convs_relu"]
    params = {
        name: (torch.tensor(array_from(tensor)).double() * ("bias" not in name)).requires_grad_()
        for name, tensor in problem["model"]["weights"].items()
    }
    x, y = read_split(problem["data"], torch.float64)
    x[:, :4] = 0
    loss = mean_loss(problem, forward(problem["model"], params, x), y)
    return {"sharpness": _sharpness(loss, list(params.values()))}


def _transformer(case: Json) -> Json:
    model = load_model(json.dumps(case["config"]), base64.b64decode(case["safetensors_base64"]))
    # The fused kernels have no second derivative.
    model.set_attn_implementation("eager")
    model.set_experts_implementation("eager")
    params, sequences = list(model.double().parameters()), case["sequences"]
    gradient = torch.autograd.grad(losses_of(model, sequences)[1], params, materialize_grads=True)
    return {
        "grad_norm": _flat(gradient).norm().item(),
        "sharpness": _sharpness(losses_of(model, sequences)[1], params),
        "noise_scale": _noise_scale(
            lambda rows: losses_of(model, sequences[rows])[0], params, len(sequences)
        ),
    }
