"""safetensors.json: a small model in each dtype, as the safetensors package writes it."""

import base64

import torch
from safetensors.torch import save

from fixture_files import Json, release

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f64": torch.float64,
    "i32": torch.int32,
}
# With a number that is subnormal in f16, and one that is nearly its largest.
WEIGHTS = {"fc1.weight": [[0.1, -2.5, 3e-7], [1 / 3, 65000.0, -7.0]], "fc1.bias": [0.0, 1.7]}


def record_safetensors() -> Json:
    return {
        "recorded_with": [release("safetensors"), release("torch")],
        "cases": [_case(name, dtype) for name, dtype in DTYPES.items()],
        "refused": [
            {"dtype": name, "base64": _case(name, dtype)["base64"]}
            for name, dtype in {"I64": torch.int64, "F8_E4M3": torch.float8_e4m3fn}.items()
        ],
    }


def _case(name: str, dtype: torch.dtype) -> Json:
    tensors = {key: torch.tensor(it, dtype=torch.float64).to(dtype) for key, it in WEIGHTS.items()}
    return {
        "dtype": name,
        "base64": base64.b64encode(save(tensors, {"format": "pt"})).decode(),
        "tensors": {
            key: {"data": it.double().flatten().tolist(), "shape": list(it.shape), "dtype": name}
            for key, it in tensors.items()
        },
    }
