"""Look inside a PyTorch run, in a browser, a notebook or documentation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .recording import record, snapshot
    from .widget import show, show_routing

# Each name's module is imported on first use: only recording needs torch, and only showing IPython.
_MODULES: dict[str, str] = {
    "record": ".recording",
    "show": ".widget",
    "show_routing": ".widget",
    "snapshot": ".recording",
}

__all__: list[str] = ["record", "show", "show_routing", "snapshot"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'optiscope' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
