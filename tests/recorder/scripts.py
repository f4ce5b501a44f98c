"""scripts.json: what exported scripts print in the real frameworks, held to the engine's numbers.

The scripts come from dist/, so build first.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import differences
from fixture_files import Json, read_fixture, release

ROOT = Path(__file__).resolve().parents[2]


def digest_of(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:16]


def record_scripts(*, only_changed: bool = False) -> Json:
    """With `only_changed`, a script whose text is as it was keeps its recording."""
    earlier = read_fixture("scripts")["cases"] if only_changed else []
    kept = {(case["id"], case["script"]): case for case in earlier}
    exported = last_line(["node", str(ROOT / "tests/scripts/export.js")], ROOT)
    cases = [
        kept.get((case["id"], digest_of(case["script"]))) or _record(case)
        for case in exported["cases"]
    ]
    ours = [{"id": case["id"], "expected": case["runs"]} for case in exported["cases"]]
    theirs = [{"id": case["id"], "expected": case["expected"]} for case in cases]
    shares = {case["id"]: case["tolerance"] for case in exported["cases"]}
    if found := list(differences(ours, theirs, lambda keys, it: shares[keys[0]] * max(1, abs(it)))):
        raise ValueError("\n  ".join(["The engine (first) and its scripts disagree:", *found]))
    return {"source": f"{release('torch')}, {release('mindspore')}", "cases": cases}


def _record(case: Json) -> Json:
    source = case["script"].encode()
    # A folder of its own, since MindSpore leaves files behind.
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "script.py").write_bytes(source)
        printed = last_line([sys.executable, "script.py"], Path(folder))
    return {"id": case["id"], "script": digest_of(case["script"]), "expected": printed["runs"]}


def last_line(command: list[str], folder: Path) -> Json:
    finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if finished.returncode:
        raise RuntimeError(f"{command[-1]} failed:\n{finished.stderr.decode(errors='replace')}")
    # JavaScript prints a whole float without its point.
    printed: Json = json.loads(finished.stdout.splitlines()[-1], parse_int=float)
    return printed
