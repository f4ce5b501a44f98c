"""A scene as the engine's JSON and back, with tensors, NaN and infinity."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

Scene = dict[str, Any]

# JSON has no words for these. Strings are matched only to be skipped.
_SPELLINGS = {"NaN": '{"$":"NaN"}', "Infinity": "1e999"}
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|NaN|Infinity')


def _listed(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A scene cannot hold a {type(value).__name__}.")


def write_json(value: object) -> str:
    """Arrays and tensors, on any device, become lists."""
    text = json.dumps(value, default=_listed, separators=(",", ":"))
    return _STRING_OR_CONSTANT.sub(lambda found: _SPELLINGS.get(found[0], found[0]), text)


def read_json(text: str) -> Any:  # noqa: ANN401
    return json.loads(text, object_hook=lambda it: math.nan if it == {"$": "NaN"} else it)


def patched(before: object, patch: object) -> Any:  # noqa: ANN401
    """Applies a JSON Merge Patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return patch
    members = dict(before) if isinstance(before, dict) else {}
    for key, change in patch.items():
        if change is None:
            members.pop(key, None)
        else:
            members[key] = patched(members.get(key), change)
    return members
