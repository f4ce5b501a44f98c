"""mixed-precision.json: one loss and its gradients after model.to(dtype), under autocast, and in
torchao's FP8 and MX layers.

The kernels that Optiscope has as one are made one here, by doing their arithmetic in f32.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional
from torchao.float8 import Float8LinearConfig
from torchao.float8.float8_linear import Float8Linear
from torchao.prototype.moe_training import mxfp8_linear as mx
from transformers.models.llama import modeling_llama as llama
from transformers.models.mixtral import modeling_mixtral as mixtral

from cases.mixed_precision import mixed_precision_cases
from fixture_files import Json, array_from, flat_f32, release
from precision import DTYPES
from torch_network import Params, forward, mean_loss, read_split

BLOCK = 32


def _fp8_product(x: Tensor, weight: Tensor) -> Tensor:
    layer = torch.nn.Linear(*weight.T.shape, bias=False)
    converted = Float8Linear.from_float(layer, Float8LinearConfig(emulate=True))
    return torch.func.functional_call(converted, {"weight": weight}, x)


def _mxfp4_product(x: Tensor, weight: Tensor) -> Tensor:
    """torchao takes only whole blocks, and zeros change no block's scale."""
    rows = x.flatten(0, -2)
    padded = (
        functional.pad(it, [0, -it.shape[1] % BLOCK, 0, -len(it) % BLOCK]) for it in (rows, weight)
    )
    product = mx.mx_mm.apply(
        *padded,
        *[torch.float4_e2m1fn_x2] * 3,
        BLOCK,
        mx.KernelPreference.EMULATED,
        mx.MXFP8Dim0CastKernelChoice.TORCH,
        mx.MXFP8Dim1CastKernelChoice.TORCH,
        mx.ScaleCalculationMode.FLOOR,
        False,
    )
    return product[: len(rows), : len(weight)].unflatten(0, x.shape[:-1])


PRODUCTS = {"fp8": _fp8_product, "mxfp4": _mxfp4_product}


def _in_f32(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """As a GPU's kernel: it works in f32, and gives the widest format among its arguments."""

    def kernel(*arguments: Tensor) -> Tensor:
        floats = [it for it in arguments if isinstance(it, Tensor) and it.is_floating_point()]
        widened = (it.float() if any(it is other for other in floats) else it for it in arguments)
        result = function(*widened)
        return result if any(it.dtype == torch.float32 for it in floats) else result.to(floats[0])

    return kernel


def _rms_norm(norm: torch.nn.Module, x: Tensor) -> Tensor:
    return _in_f32(functional.rms_norm)(x, x.shape[-1:], norm.weight, norm.variance_epsilon)


def _rotated(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    return [(x * cos + llama.rotate_half(x) * sin).to(q) for x in (q.float(), k.float())]


def _convolution(x: Tensor, weight: Tensor, bias: Tensor, padding: int) -> Tensor:
    """On the CPU, PyTorch would sum a filter's gradient over the batch in 16 bits."""
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    with torch.autocast("cpu", enabled=False):
        return _in_f32(torch.conv2d)(x.to(dtype), weight.to(dtype), bias.to(dtype), 1, padding)


def _experts(experts: torch.nn.Module, x: Tensor, ids: Tensor, gates: Tensor) -> Tensor:
    """With w1 and w3 as two layers, as Mixtral's files have them. The weighted sum stays in f32."""
    tokens, mixed = x.float(), torch.zeros(x.shape)
    for expert, (gate_up, down) in enumerate(
        zip(experts.gate_up_proj, experts.down_proj, strict=True)
    ):
        rows, choices = torch.where(ids == expert)
        own = tokens[rows].to(x)
        gate, up = (functional.linear(own, weight) for weight in gate_up.chunk(2))
        made = functional.linear(functional.silu(gate) * up, down)
        mixed = mixed.index_add(0, rows, gates[rows, choices, None] * made)
    return mixed


@contextmanager
def _kernels(device: Json) -> Iterator[None]:
    with ExitStack() as stack:

        def replace(owner: object, name: str, value: object) -> None:
            stack.enter_context(patch.object(owner, name, value))

        replace(functional, "conv2d", _convolution)
        replace(mixtral.MixtralExperts, "forward", _experts)
        layer = mixtral.MixtralDecoderLayer.forward
        replace(
            mixtral.MixtralDecoderLayer, "forward", lambda it, x, **rest: layer(it, x, **rest).to(x)
        )
        # On a GPU, autocast has layer_norm in f32, and these two always sum in f32.
        for name in ("layer_norm", "embedding"):
            replace(functional, name, _in_f32(getattr(functional, name)))
        for module, family in ((llama, "Llama"), (mixtral, "Mixtral")):
            tables = getattr(module, f"{family}RotaryEmbedding")
            replace(getattr(module, f"{family}RMSNorm"), "forward", _rms_norm)
            replace(module, "apply_rotary_pos_emb", _rotated)
            replace(
                tables,
                "forward",
                lambda it, x, position_ids, own=tables.forward: own(it, x.float(), position_ids),
            )
        if product := PRODUCTS.get(device.get("matmul_format", "")):
            replace(
                functional,
                "linear",
                lambda x, weight, bias=None: product(x, weight) + (0 if bias is None else bias),
            )
        yield


def _mixture(model: Json, params: Params, x: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the outputs and the router's losses. Routing and the weighted sum are in f32."""

    def linear(name: str, x: Tensor) -> Tensor:
        return functional.linear(x, params[f"{name}.weight"], params[f"{name}.bias"])

    logits = linear("router", x).float()
    probabilities, tokens = logits.softmax(1), x.float()
    gates, ids = probabilities.topk(model["top_k"])
    mixed = x.float()
    for expert in range(model["experts"]):
        rows, choices = torch.where(ids == expert)
        hidden = functional.gelu(linear(f"experts.{expert}.fc1", tokens[rows].to(x)))
        made = linear(f"experts.{expert}.fc2", hidden)
        mixed = mixed.index_add(0, rows, gates[rows, choices, None] * made)
    shares = ids.flatten().bincount(minlength=model["experts"]) / ids.numel()
    switch = model["experts"] * (shares * probabilities.mean(0)).sum()
    z = logits.logsumexp(1).square().mean()
    penalty = model.get("balance_weight", 0) * switch + model.get("z_loss_weight", 0) * z
    return linear("head", mixed.to(x)), penalty


def _logits(model: Json, params: Params, ids: Tensor) -> Tensor:
    settings = {key: value for key, value in model.items() if key not in ("kind", "weights")}
    built = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(**settings),
        attn_implementation="eager",
        experts_implementation="eager",
    )
    given = {
        name.replace("block_sparse_moe", "mlp"): param
        for name, param in params.items()
        if ".experts." not in name
    }
    if "num_local_experts" in model:
        gate, down, up = (
            torch.stack([it for name, it in params.items() if f".w{number}." in name])
            for number in (1, 2, 3)
        )
        given["model.layers.0.mlp.experts.gate_up_proj"] = torch.cat([gate, up], 1)
        given["model.layers.0.mlp.experts.down_proj"] = down
    return torch.func.functional_call(built, given, ids).logits.flatten(0, 1)


def _losses(problem: Json, params: Params, dtype: torch.dtype) -> tuple[Tensor, Tensor | int]:
    model = problem["model"]
    if model["kind"] == "transformer":
        ids = torch.tensor(problem["data"]["sequences"])
        logits = _logits(model, params, ids[:, :-1])
        return functional.cross_entropy(logits.float(), ids[:, 1:].flatten()), 0
    x, y = read_split(problem["data"], torch.float32)
    if model["kind"] == "moe":
        outputs, penalty = _mixture(model, params, x.to(dtype))
        return mean_loss(problem, outputs.float(), y), penalty
    return mean_loss(problem, forward(model, params, x.to(dtype)).float(), y), 0


def _measured(problem: Json, device: Json) -> Json:
    half, autocast = DTYPES.get(device.get("dtype", "")), device.get("master_weights", False)
    dtype = torch.float32 if autocast or not half else half
    params = {
        name: torch.tensor(array_from(tensor)).to(dtype).requires_grad_()
        for name, tensor in problem["model"]["weights"].items()
    }
    with _kernels(device), torch.autocast("cpu", half, enabled=autocast):
        loss, penalty = _losses(problem, params, dtype)
    scale = device.get("initial_loss_scale", 1)
    (scale * (loss + penalty)).backward()
    gradients = torch.cat([param.grad.float().flatten() / scale for param in params.values()])
    return {"loss": flat_f32(loss.item())[0], "gradients": flat_f32(gradients.numpy())}


def _products() -> Json:
    """Rows of very different sizes, and a depth that ends inside a block."""
    rng = np.random.default_rng(0)
    a = (rng.normal(size=(4, 40)) * np.logspace(-3, 1, 4)[:, None]).astype(np.float32).round(5)
    b = rng.normal(size=(40, 3)).astype(np.float32).round(3)
    expected = {
        name: flat_f32(product(torch.tensor(a), torch.tensor(b.T)).numpy())
        for name, product in PRODUCTS.items()
    }
    given = {
        name: {"data": flat_f32(it), "shape": list(it.shape)} for name, it in (("a", a), ("b", b))
    }
    return given | {"expected": expected}


def record_mixed_precision() -> Json:
    cases = [
        case
        | {
            "runs": [
                {"device": it, "expected": _measured(case["problem"], it)} for it in [{}, *devices]
            ]
        }
        for case, devices in mixed_precision_cases()
    ]
    source = ", ".join(map(release, ["torch", "torchao", "transformers"]))
    return {"source": source, "products": _products(), "cases": cases}
