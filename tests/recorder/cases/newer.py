"""What modern.json leaves out: more axes, more switches, and whole scenes."""

from collections.abc import Iterator

from cases.networks import ADAMW, CURVE, SGD, TABLE, WIDE_IMAGE, network_case
from cases.seeded import LAYER, Shapes, seeded_case
from fixture_files import Json

# Every axis has full rank in the first gradient, so SOAP's package has no choice of basis.
CONVOLUTION: Shapes = {"conv.weight": [3, 2, 2, 3], "conv.bias": [3]}


def stepped_cases() -> Iterator[Json]:
    variants: list[tuple[str, Json, Shapes]] = [
        ("Adafactor/convolution", {"lr": 0.1, "eps": [0.5, 1e-3]}, CONVOLUTION),
        ("Shampoo/convolution", {"lr": 0.1, "matrix_eps": 1e-3, "maximize": True}, CONVOLUTION),
        ("SOAP/convolution", {"lr": 0.05, "precondition_frequency": 3}, CONVOLUTION),
        ("AdEMAMix/coupled", {"lr": 0.02, "weight_decay": 0.2, "maximize": True}, LAYER),
        ("AdamW/cautious_amsgrad", {"lr": 0.05, "caution": True, "amsgrad": True}, LAYER),
        ("Lion/cautious_maximize", {"lr": 0.05, "caution": True, "maximize": True}, LAYER),
        ("Prodigy/late_start", {"d0": 0.01, "use_bias_correction": True}, LAYER),
    ]
    for name, options, shapes in variants:
        case = seeded_case(f"torch/{name}", options, shapes)
        grads = [step["grads"] for step in case["steps"]]
        if name == "Prodigy/late_start":
            for tensor in (tensor for step in grads[:2] for tensor in step.values()):
                tensor["data"] = [0.0] * len(tensor["data"])
        yield {"id": case["id"], **case["config"], "grads": grads}


def network_cases() -> Iterator[Json]:
    mlp = {"kind": "mlp", "hidden": [4], "activation": "tanh"}
    cnn = {"kind": "cnn", "channels": [2], "hidden": [], "activation": "tanh"}
    adaptive = {"sam": {"rho": 0.5, "adaptive": True}, "clip": {"norm": 0.5}}
    yield network_case("sam/sgd", TABLE, mlp, SGD | {"sam": {"rho": 0.2}})
    yield network_case("sam/adaptive_then_clip", CURVE, mlp, ADAMW | adaptive)
    yield network_case("sam/cnn", WIDE_IMAGE, cnn, SGD | {"sam": {}})
    runs = {"LAMB": {"lr": 0.02}, "Prodigy": {"d0": 1e-3}, "Adafactor": {"eps": [1e-8, 1e-3]}}
    for name, options in (runs | {"Shampoo": {"lr": 0.1, "matrix_eps": 1e-2}}).items():
        yield network_case(f"{name}/cnn", WIDE_IMAGE, cnn, {"optimizer": name, "options": options})


def surface_cases() -> Iterator[Json]:
    runs: dict[str, Json] = {
        "Newton/plain": {"options": {"lr": 0.25}},
        "Newton/damped": {"options": {"damping": 50.0}},
        "Newton/saddle_free": {"options": {"lr": 0.25, "saddle_free": True, "damping": 1.0}},
        "Sophia/exact": {"options": {"lr": 0.05, "rho": 5.0, "update_period": 3}},
        "Shampoo/vector": {"options": {"lr": 0.3, "matrix_eps": 1.0}},
        "Adam/sam": {"options": {"lr": 0.05}, "sam": {"rho": 0.3}},
        "SGD/adaptive_sam": {"options": {"lr": 0.005}, "sam": {"rho": 0.2, "adaptive": True}},
    }
    problem = {"kind": "surface", "name": "himmelblau", "start": [1.0, 2.5]}
    for name, run in runs.items():
        scene = {
            "version": 1,
            "problem": problem,
            "runs": [{"optimizer": name.split("/")[0]} | run],
        }
        yield {"id": name, "scene": scene}
