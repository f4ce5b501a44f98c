"""Small models, each with the settings under which its loss and gradients are recorded."""

from collections.abc import Iterator

import numpy as np

from cases.networks import CURVE, TABLE, TRAINING_ROWS, WIDE_IMAGE, Data, network_case
from cases.seeded import rounded_tensor
from fixture_files import Json

HALVES: list[Json] = [
    {"dtype": "bf16"},
    {"dtype": "f16"},
    {"dtype": "bf16", "master_weights": True},
    {"dtype": "f16", "master_weights": True, "loss_scaling": "static", "initial_loss_scale": 1024},
]
FP8: Json = {"matmul_format": "fp8"}
MXFP4: Json = {"matmul_format": "mxfp4"}

MIXTURE: Json = {"kind": "moe", "hidden": [4], "activation": "gelu", "mode": "dropless"}
TRANSFORMER: Json = {
    "hidden_size": 8,
    "intermediate_size": 6,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "vocab_size": 7,
}


def mixed_precision_cases() -> Iterator[tuple[Json, list[Json]]]:
    def case(name: str, data: Data, **model: object) -> Json:
        problem = network_case(name, data, model, {}, batch_size=TRAINING_ROWS)["scene"]["problem"]
        del problem["data"]["test"]
        return {"id": name, "problem": problem}

    yield case("tanh", CURVE, kind="mlp", hidden=[9, 6], activation="tanh"), HALVES
    yield case("norm", TABLE, kind="mlp", hidden=[7], activation="gelu", layer_norm=True), HALVES
    yield case("cnn", WIDE_IMAGE, kind="cnn", channels=[3], activation="relu"), HALVES
    penalties = {"balance": "switch", "balance_weight": 0.3, "z_loss_weight": 0.05}
    yield case("mixture", TABLE, **MIXTURE, experts=3, top_k=2, **penalties), HALVES
    yield _transformer("llama", tie_word_embeddings=True), [*HALVES, FP8, MXFP4]
    yield _transformer("mixtral", num_local_experts=3), HALVES
    # Wider than a block, and not a multiple of it.
    yield case("wide", TABLE, kind="mlp", hidden=[37], activation="relu"), [FP8, MXFP4]
    # All experts' rows are one tensor, which in torchao's layers holds only with one expert.
    yield case("expert", TABLE, **MIXTURE, experts=1, top_k=1), [FP8, MXFP4]


def _transformer(name: str, **settings: object) -> Json:
    rng = np.random.default_rng(len(name))
    model = {"kind": "transformer", "model_type": name, **TRANSFORMER, **settings}
    width, inner, tokens = model["hidden_size"], model["intermediate_size"], model["vocab_size"]
    widen, narrow = (inner, width), (width, inner)
    layer: dict[str, tuple[int, ...]] = {f"self_attn.{it}_proj": (width, width) for it in "qkvo"}
    layer |= {"input_layernorm": (width,), "post_attention_layernorm": (width,)}
    shapes: dict[str, tuple[int, ...]] = {
        "model.embed_tokens": (tokens, width),
        "model.norm": (width,),
    }
    if experts := model.get("num_local_experts"):
        layer["block_sparse_moe.gate"] = (experts, width)
        for expert in range(experts):
            for number, shape in enumerate([widen, narrow, widen], start=1):
                layer[f"block_sparse_moe.experts.{expert}.w{number}"] = shape
        shapes["lm_head"] = (tokens, width)
    else:
        layer |= {"mlp.gate_proj": widen, "mlp.up_proj": widen, "mlp.down_proj": narrow}
    shapes |= {f"model.layers.0.{key}": shape for key, shape in layer.items()}
    model["weights"] = {
        f"{key}.weight": rounded_tensor(rng.normal(len(shape) == 1, 0.4, shape))
        for key, shape in shapes.items()
    }
    # More tokens than a block holds.
    data = {"sequences": rng.integers(tokens, size=(5, 8)).tolist()}
    return {"id": name, "problem": {"kind": "network", "data": data, "model": model}}
