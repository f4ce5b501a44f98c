"""Where the built site and scripts are."""

from pathlib import Path


def asset(name: str) -> Path:
    """A file or folder of dist/: the wheel's copy, or in an editable install the checkout's."""
    package = Path(__file__).resolve().parent
    for dist in (package / "dist", package.parents[2] / "dist"):
        if (dist / name).exists():
            return dist / name
    raise FileNotFoundError(f"Optiscope's {name} has not been built. Run `npm run build`.")
