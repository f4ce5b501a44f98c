"""Figures in a notebook."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import anywidget
import traitlets

from .assets import asset
from .scene_text import Scene, patched, read_json, write_json

Source = Mapping[str, Any] | str | bytes | os.PathLike[str]

# A link's text, alone or at the end of an address.
LINK = re.compile(r"\s*(\S*#)?v\d+\.[\w-]+\.[\da-f]{8}\s*|https?://\S*#.*", re.DOTALL)
# What the browser sends in place of edits that no message could hold.
TOO_LARGE = "too large"


class Options(TypedDict, total=False):
    """The element's attributes, and its height in pixels."""

    panels: str | Sequence[str]
    controls: str | Sequence[str]
    step: int
    autoplay: bool
    grow: bool
    theme: Literal["light", "dark"]
    lang: str
    height: int


@cache
def _script() -> str:
    """anywidget loads one module from a blob, where no other file could be found beside it."""
    return ";\n".join(asset(name).read_text("utf-8") for name in ("site/optiscope.js", "widget.js"))


def _attributes_of(options: Options) -> dict[str, str]:
    attributes = {}
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"Unknown option {name!r}. Use {', '.join(Options.__annotations__)}.")
        if value is None or value is False:
            continue
        if name == "height":
            attributes["style"] = f"--optiscope-height: {str(value).removesuffix('px')}px"
        elif isinstance(value, list | tuple):
            attributes[name] = " ".join(value)
        else:
            attributes[name] = "" if value is True else str(value)
    return attributes


def _contents_of(source: Source) -> str | bytes:
    """A scene's JSON or link as text, or any other file as its bytes."""
    if isinstance(source, Mapping):
        return write_json(source)
    if isinstance(source, str) and source.lstrip().startswith("{"):
        return write_json(read_json(source))
    if isinstance(source, str) and LINK.fullmatch(source):
        return source
    if not isinstance(source, str | bytes | os.PathLike):
        raise TypeError(
            f"Give a scene, a link or a file's path, not a {type(source).__name__}. "
            "For a router's logits or expert ids, use show_routing."
        )
    contents = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
    try:
        text = contents.decode("utf-8-sig").strip()
        is_scene = LINK.fullmatch(text) or (text.startswith("{") and "problem" in read_json(text))
    except ValueError:
        return contents
    return text if is_scene else contents


class Figure(anywidget.AnyWidget):
    """A live figure. `observe(callback, "scene")` follows the reader's edits."""

    _scene = traitlets.Unicode().tag(sync=True)
    _file = traitlets.Bytes().tag(sync=True)
    _attributes = traitlets.Dict(traitlets.Unicode()).tag(sync=True)
    # A merge patch on `_scene`, or the whole scene where Python cannot read what was given.
    _edits = traitlets.Unicode().tag(sync=True)

    def __init__(self, source: Source, **options: Unpack[Options]) -> None:
        self._esm = _script()
        super().__init__(_attributes=_attributes_of(options), **self._traits_for(source))

    @staticmethod
    def _traits_for(source: Source) -> dict[str, str | bytes]:
        contents = _contents_of(source)
        held = "_scene" if isinstance(contents, str) else "_file"
        return {"_scene": "", "_file": b"", "_edits": "", held: contents}

    @property
    def scene(self) -> Scene | None:
        """The scene with the reader's edits. That of a link is None until it has been drawn."""
        if self._edits == TOO_LARGE:
            raise ValueError("The reader has added more data than the browser can send to Python.")
        given = read_json(self._scene) if self._scene.startswith("{") else None
        scene: Scene | None = patched(given, read_json(self._edits)) if self._edits else given
        return scene

    @scene.setter
    def scene(self, source: Source) -> None:
        traits = self._traits_for(source)
        with self.hold_sync(), self.hold_trait_notifications():
            for name, value in traits.items():
                setattr(self, name, value)

    @traitlets.observe("_scene", "_edits")
    def _announce(self, _change: object) -> None:
        if self._edits != TOO_LARGE:
            change = traitlets.Bunch(name="scene", type="change", owner=self, new=self.scene)
            self.notify_change(change)


def show(source: Source, **options: Unpack[Options]) -> Figure:
    """A figure of a scene, a link, or the file of a recording or a scene."""
    return Figure(source, **options)


def _kinds_in(values: list[Any]) -> set[type]:
    kinds = set(map(type, values))
    inner = (_kinds_in(row) for row in values if isinstance(row, list)) if list in kinds else ()
    return (kinds - {list}).union(*inner)


def _rank_of(values: object) -> int:
    return 1 + _rank_of(values[0]) if isinstance(values, list) and values else 0


def show_routing(
    tensor: object,
    *,
    top_k: int | None = None,
    capacity_factor: float = 1.0,
    expert_num: int | None = None,
    **options: Unpack[Options],
) -> Figure:
    """A figure of a router's logits or, if the tensor holds integers, of its chosen experts."""
    values = read_json(write_json(tensor))
    kinds = _kinds_in(values) if isinstance(values, list) else set()
    if not kinds or not kinds <= {int, float}:
        raise TypeError("Give a tensor, an array or nested lists, of one number or more.")
    are_ids = kinds == {int}
    # A flat list is one id for each token, or one token's logits.
    if not isinstance(values[0], list):
        values = [[value] for value in values] if are_ids else [values]
    problem = {
        "kind": "routing",
        "expert_idx" if are_ids else "logits": values,
        "top_k": top_k,
        "expert_num": expert_num,
        "capacity_factor": capacity_factor,
    }
    given = {key: value for key, value in problem.items() if value is not None}
    keys = ["capacity_factor", *([] if are_ids else ["top_k"])]
    keys += [f"index[{axis}]" for axis in range(_rank_of(values) - 2)]
    usual: Options = {"panels": "routing", "controls": [f"problem.{key}" for key in keys]}
    return Figure({"version": 1, "problem": given}, **(usual | options))
