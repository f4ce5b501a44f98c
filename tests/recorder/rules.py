"""torch.json and mindspore.json: each update rule on one tensor, from the committed inputs."""

from fixture_files import Json, flat_f32, read_fixture, release
from mindspore_trainer import MindSporeTrainer
from rule_texts import check_text
from torch_trainer import TorchTrainer


def record_torch_rules() -> Json:
    return _record("torch", TorchTrainer)


def record_mindspore_rules() -> Json:
    return _record("mindspore", MindSporeTrainer)


def _record(dialect: str, trainer_class: type[TorchTrainer | MindSporeTrainer]) -> Json:
    cases = read_fixture(dialect)["cases"]
    for case in cases:
        config = case | {"params": {"w": _vector(case["params"])}}
        steps = [{"grads": {"w": _vector(grad)}} for grad in case["grads"]]
        trainer = trainer_class(config)
        for step in steps:
            trainer.step(step["grads"])
        check_text(case["id"], config, steps, trainer)
        state = {key: flat_f32(buffer) for key, buffer in trainer.read_state("w").items()}
        # Buffers keep their committed order, so that an unchanged case makes no diff.
        committed = [key for key in case.get("expected", {}).get("state", {}) if key in state]
        case["expected"] = {
            "params": flat_f32(trainer.read_params()["w"]),
            "state": dict.fromkeys(committed) | state,
        }
    return {"source": release(dialect), "cases": cases}


def _vector(data: list[float]) -> Json:
    return {"data": data, "shape": [len(data)]}
