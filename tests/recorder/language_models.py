"""Language models in transformers.

transformer.json has models as it saves and trains them. saved-models.json has its losses for those
that the engine saved, which come from dist/, so build first.
"""

import base64
import json
import tempfile
from pathlib import Path

import torch
import transformers
from safetensors.torch import load

from cases.language_models import DRAWN, GIVEN
from fixture_files import Json, read_fixture, release
from scripts import ROOT, last_line

STEPS = 6
ABOUT = (
    "f32 on the CPU. Every step trains on all the sequences: each id but the last predicts the "
    "next. losses[k] is the cross-entropy after k updates, without any balance loss; last_weights "
    f"holds each tensor's first 16 values after {STEPS}."
)
# Optiscope's parameters have Mixtral's names, where Qwen3's files have these.
EXPERT_NAMES = {"gate_proj": "w1", "down_proj": "w2", "up_proj": "w3"}


def record_language_models() -> Json:
    given = [case for case in read_fixture("transformer")["cases"] if case["name"] in GIVEN]
    drawn = [_drawn(name, *case) for name, case in DRAWN.items()]
    return {
        "about": f"{release('transformers')}, {release('torch')}, {ABOUT}",
        "cases": [case | _trained(case) for case in given + drawn],
    }


def record_saved_models() -> Json:
    cases = []
    for case in last_line(["node", str(ROOT / "tests/scripts/export-models.js")], ROOT)["cases"]:
        model = load_model(case["config"], base64.b64decode(case["weights"]))
        loss = losses_of(model, [[int(it) for it in row] for row in case["sequences"]])[0].item()
        if abs(loss - case["loss"]) > 1e-5:
            raise ValueError(f"{case['id']}: the engine gives {case['loss']}, transformers {loss}")
        config = json.loads(case["config"])
        cases.append({"id": case["id"], "config": config, "expected": {"loss": loss}})
    return {"source": f"{release('transformers')}, {release('torch')}", "cases": cases}


def load_model(config: str, weights: bytes) -> torch.nn.Module:
    """From a folder, as a user would. No tensor may be missing or left over."""
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "config.json").write_text(config, encoding="utf-8")
        (Path(folder) / "model.safetensors").write_bytes(weights)
        model, notes = transformers.AutoModelForCausalLM.from_pretrained(
            folder, output_loading_info=True
        )
    if any(notes.values()):
        raise ValueError(f"The weights do not fit the config: {notes}")
    return model


def losses_of(model: torch.nn.Module, sequences: list[list[int]]) -> tuple[torch.Tensor, ...]:
    """The cross-entropy, and what transformers would descend."""
    ids = torch.tensor(sequences)
    targets = ids[:, 1:].contiguous()
    result = model(ids[:, :-1], labels=targets, shift_labels=targets)
    plain = torch.nn.functional.cross_entropy(result.logits.flatten(0, 1), targets.flatten())
    return plain, result.loss


def _saved(model: torch.nn.Module) -> tuple[Json, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        config = json.loads((Path(folder) / "config.json").read_text(encoding="utf-8"))
        return config, (Path(folder) / "model.safetensors").read_bytes()


def _drawn(name: str, model_type: str, settings: Json, run: Json) -> Json:
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for param in model.parameters():
        # Rounded, so that every processor draws the same. Scales of 1 would hide a missing norm.
        drawn = param.data + 0.2 * torch.randn_like(param) * (param.ndim == 1)
        param.data = (drawn * 256).round() / 256
    saved, weights = _saved(model)
    return {
        "name": name,
        "config": saved,
        "safetensors_base64": base64.b64encode(weights).decode(),
        "sequences": torch.randint(config.vocab_size, (5, 10)).tolist(),
        "run": run,
    }


def _optimizers(model: torch.nn.Module, run: Json) -> list[torch.optim.Optimizer]:
    if run["optimizer"] == "AdamW":
        return [torch.optim.AdamW(model.parameters(), **run["options"])]
    hidden = [param for param in model.model.layers.parameters() if param.ndim == 2]
    rest = [param for param in model.parameters() if all(param is not it for it in hidden)]
    return [torch.optim.Muon(hidden, **run["options"]), torch.optim.AdamW(rest, **run["options"])]


def _our_name(name: str) -> str:
    if ".mlp.experts." not in name and ".mlp.gate." not in name:
        return name
    parts = [EXPERT_NAMES.get(part, part) for part in name.split(".")]
    return ".".join(parts).replace(".mlp.", ".block_sparse_moe.")


def _trained(case: Json) -> Json:
    model = load_model(json.dumps(case["config"]), base64.b64decode(case["safetensors_base64"]))
    optimizers, losses = _optimizers(model, case["run"]), []
    for step in range(STEPS + 1):
        plain, descended = losses_of(model, case["sequences"])
        losses.append(plain.item())
        if step < STEPS:
            model.zero_grad()
            descended.backward()
            for optimizer in optimizers:
                optimizer.step()
    last = {
        _our_name(name): [float(f"{value:.6g}") for value in tensor.flatten()[:16].tolist()]
        for name, tensor in sorted(load(_saved(model)[1]).items())
    }
    return {"losses": losses, "last_weights": last}
