"""Small language models, by the keys of their config.json."""

from fixture_files import Json

ADAMW = {
    "optimizer": "AdamW",
    "options": {"lr": 0.01, "betas": [0.9, 0.95], "eps": 1e-6, "weight_decay": 0.1},
}
MUON = {"optimizer": "Muon", "options": {"lr": 0.002, "weight_decay": 0.1}}

_SMALL = {
    "vocab_size": 11,
    "hidden_size": 16,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 32,
    "initializer_range": 0.15,
}
_BALANCED = {"num_experts_per_tok": 2, "output_router_logits": True, "router_aux_loss_coef": 0.5}

# The weights and sequences of these are taken from the fixture, and only their training is redone.
GIVEN = ["llama", "llama, grouped keys, tied", "mixtral"]

# Each has its model_type, its config and its run.
DRAWN: dict[str, tuple[str, Json, Json]] = {
    "qwen3, which is qk_norm": ("qwen3", _SMALL | {"head_dim": 6}, ADAMW),
    "qwen3 with experts": (
        "qwen3_moe",
        _SMALL | _BALANCED | {"num_experts": 3, "moe_intermediate_size": 8},
        ADAMW,
    ),
    "mixtral, balance loss": ("mixtral", _SMALL | _BALANCED | {"num_local_experts": 3}, ADAMW),
    "llama, a padding token": ("llama", _SMALL | {"pad_token_id": 0}, ADAMW),
    "llama, Muon": ("llama", _SMALL, MUON),
}
