"""transformers' schedules, which also run past their ends and have phases of no length."""

from collections.abc import Iterator
from itertools import product

from fixture_files import Json

SHAPES = ("linear", "cosine", "1-sqrt")
# Steps of warm-up, and of training.
LENGTHS = ((0, 30), (1, 2), (6, 25), (10, 10), (12, 5), (0, 0))


def _configs() -> Iterator[tuple[str, Json]]:
    for warm_up, length in LENGTHS:
        lengths = {"num_warmup_steps": warm_up, "num_training_steps": length}
        yield "linear", lengths
        yield "cosine", lengths
        for decay in (0, 9):
            yield "warmup_stable_decay", lengths | {"num_decay_steps": decay, "min_lr_ratio": 0.1}
    usual = {"num_warmup_steps": 5, "num_training_steps": 30}
    yield "cosine", usual | {"num_cycles": 1.75}
    yield "warmup_stable_decay", usual | {"num_decay_steps": 20, "num_cycles": 1.25}
    phases = {"num_warmup_steps": 7, "num_stable_steps": 4, "num_decay_steps": 13}
    for climb, fall in product(SHAPES, SHAPES):
        yield "warmup_stable_decay", phases | {"warmup_type": climb, "decay_type": fall}
    first = {"schedule": "ConstantLR", "options": {"factor": 0.5}}
    for members in product([first, {"schedule": "linear", "options": usual}], repeat=2):
        yield "SequentialLR", {"milestones": [8], "schedulers": list(members)}


def warm_up_cases() -> Iterator[Json]:
    for number, (name, options) in enumerate(_configs()):
        yield {"id": f"{name}/{number}", "schedule": name, "options": options, "base_lr": 0.3}
