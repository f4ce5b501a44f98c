"""Checking a scene's text against the engine's JSON Schema."""

import json
from functools import cache
from typing import NoReturn

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from .assets import asset

LONGEST_MESSAGE = 600


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(asset("site/scene.schema.json").read_bytes()))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not allowed")


def check_scene(text: str) -> None:
    """Raises a ValueError that names the place of the mistake."""
    try:
        scene = json.loads(text, parse_constant=_refuse_constant)
    except ValueError as error:
        raise ValueError(f"The scene is not JSON: {error}") from None
    # One wrong value also fails the objects around it, which say less.
    deepest = max(_validator().iter_errors(scene), key=lambda it: len(it.path), default=None)
    if deepest is None:
        return
    fault = best_match([deepest]) or deepest
    message = fault.message
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"
    place = fault.json_path.removeprefix("$").removeprefix(".") or "its top"
    raise ValueError(f"The scene breaks the schema at {place}: {message}")
