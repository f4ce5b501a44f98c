"""Puts the site, with its engine, into the wheel and the source archive."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NEEDS_NODE = (
    "Building Optiscope from source needs Node 20.19 or later, and Rust. "
    "Install them, or install a wheel, which has the engine inside."
)


def build_engine(checkout: Path) -> Path:
    """Runs the project's own build, which installs what else it needs. Gives its dist/."""
    if built := os.environ.get("OPTISCOPE_DIST"):
        return Path(built).resolve()
    node = shutil.which("node")
    if node is None:
        raise RuntimeError(NEEDS_NODE)
    subprocess.run([node, "tools/run.js", "build"], cwd=checkout, check=True)
    return checkout / "dist"


# Its type parameters differ between versions of hatchling.
class EngineHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # A source archive has the engine already.
        if (root / "src/optiscope/dist").is_dir():
            return
        dist = build_engine(root.parent)
        # An editable install reads the checkout's own dist/.
        if version == "editable":
            return
        package = "optiscope" if self.target_name == "wheel" else "src/optiscope"
        for name in ("site", "widget.js", "either.js"):
            build_data["force_include"][str(dist / name)] = f"{package}/dist/{name}"
