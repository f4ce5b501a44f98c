"""Look inside a PyTorch run, in a browser, a notebook or documentation."""

from importlib import import_module

# Each name's module is imported on first use: only recording needs torch, and only showing IPython.
_MODULES: dict[str, str] = {"record": ".recording", "snapshot": ".recording"}

__all__: list[str] = []


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'optiscope' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
