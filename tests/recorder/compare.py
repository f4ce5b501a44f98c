"""Finds where a fresh recording departs from a committed fixture."""

from collections.abc import Callable, Iterator

Keys = tuple[str, ...]
Tolerance = Callable[[Keys, float], float]
"""The error allowed in a committed number, given the keys that lead to it."""


def exact(_keys: Keys, _value: float) -> float:
    return 0.0


def f64_tolerance(_keys: Keys, value: float) -> float:
    return 1e-12 * max(1.0, abs(value))


def f32_tolerance(keys: Keys, value: float) -> float:
    if "expected" not in keys:
        return 0.0
    if "state" in keys:
        return 1e-3 * abs(value)
    return 1e-5 * max(1.0, abs(value))


def half_tolerance(keys: Keys, value: float) -> float:
    """Another processor sums in another order, which can move a value to its neighbour in bf16."""
    return 2**-7 * max(0.1, abs(value)) if "expected" in keys else 0.0


def script_tolerance(keys: Keys, value: float) -> float:
    return (half_tolerance if any("f16" in key for key in keys) else f32_tolerance)(keys, value)


def surface_tolerance(keys: Keys, value: float) -> float:
    return (f32_tolerance if keys[0] == "runs" else f64_tolerance)(keys, value)


def network_tolerance(keys: Keys, value: float) -> float:
    """Absolute for state too: a sum of gradients can cancel to almost nothing."""
    return 1e-5 * max(1.0, abs(value)) if "expected" in keys else 0.0


def recipe_tolerance(keys: Keys, value: float) -> float:
    return 1e-9 * max(1.0, abs(value)) if "expected" in keys else 0.0


def newer_tolerance(keys: Keys, value: float) -> float:
    """SOAP's package takes its QR in f32, and SAM's its norm."""
    if "expected" in keys and ("SOAP" in keys[1] or "sam" in keys[1]):
        return 1e-4 if "SOAP" in keys[1] else 1e-6
    return recipe_tolerance(keys, value)


def transformer_tolerance(keys: Keys, _value: float) -> float:
    """A fifth of what the engine is allowed."""
    return 1e-4 if "losses" in keys else 2e-4 if "last_weights" in keys else 0.0


def differences(old: object, new: object, tolerance: Tolerance, keys: Keys = ()) -> Iterator[str]:
    place = ".".join(keys)
    if isinstance(old, dict) and isinstance(new, dict):
        if old.keys() != new.keys():
            yield f"{place}: committed keys {sorted(old)}, recorded {sorted(new)}"
            return
        for key in old:
            yield from differences(old[key], new[key], tolerance, (*keys, key))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{place}: committed {len(old)} entries, recorded {len(new)}"
            return
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            label = old_item.get("id", index) if isinstance(old_item, dict) else index
            yield from differences(old_item, new_item, tolerance, (*keys, str(label)))
    elif not _agree(old, new, tolerance, keys):
        yield f"{place}: committed {old!r}, recorded {new!r}"


def _agree(old: object, new: object, tolerance: Tolerance, keys: Keys) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= tolerance(keys, old)
    return old == new
