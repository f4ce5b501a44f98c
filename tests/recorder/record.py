"""Records tests/fixtures from the real frameworks, or checks that they still agree."""

import argparse
import sys
from collections.abc import Callable
from typing import NamedTuple

from classes import record_classes
from compare import (
    Tolerance,
    differences,
    exact,
    f32_tolerance,
    f64_tolerance,
    half_tolerance,
    network_tolerance,
    newer_tolerance,
    recipe_tolerance,
    script_tolerance,
    surface_tolerance,
    transformer_tolerance,
)
from features import record_features
from fixture_files import Json, read_fixture, write_fixture
from instruments import record_instruments
from language import record_language
from language_models import record_language_models, record_saved_models
from mixed_precision import record_mixed_precision
from mixtures import record_mixtures
from networks import record_networks
from newer import record_newer
from precision import record_precision
from recipes import explore, record_recipes
from rotary import record_rotary
from routing import record_routing
from routing_files import record_routing_files
from rules import record_mindspore_rules, record_torch_rules
from safetensors_files import record_safetensors
from schedules import record_plateau, record_schedules, record_warm_ups
from scripts import record_scripts
from surfaces import record_surfaces


class Recipe(NamedTuple):
    record: Callable[[], Json]
    tolerance: Tolerance
    compact: bool = False


RECIPES = {
    "torch": Recipe(record_torch_rules, f32_tolerance),
    "mindspore": Recipe(record_mindspore_rules, f32_tolerance),
    "schedules": Recipe(record_schedules, f64_tolerance),
    "routing": Recipe(record_routing, exact),
    "routing-files": Recipe(record_routing_files, exact),
    "safetensors": Recipe(record_safetensors, exact),
    "rotary": Recipe(record_rotary, f32_tolerance, compact=True),
    "features": Recipe(record_features, f32_tolerance, compact=True),
    "precision": Recipe(record_precision, f32_tolerance, compact=True),
    "mixed-precision": Recipe(record_mixed_precision, half_tolerance, compact=True),
    "plateau": Recipe(record_plateau, f64_tolerance, compact=True),
    "warm-ups": Recipe(record_warm_ups, f64_tolerance, compact=True),
    "surfaces": Recipe(record_surfaces, surface_tolerance, compact=True),
    "recipes": Recipe(record_recipes, recipe_tolerance, compact=True),
    "language": Recipe(record_language, recipe_tolerance, compact=True),
    "scripts": Recipe(record_scripts, script_tolerance, compact=True),
    "newer": Recipe(record_newer, newer_tolerance, compact=True),
    "classes": Recipe(record_classes, recipe_tolerance, compact=True),
    "mixtures": Recipe(record_mixtures, network_tolerance, compact=True),
    "transformer": Recipe(record_language_models, transformer_tolerance, compact=True),
    "saved-models": Recipe(record_saved_models, f32_tolerance),
    "networks": Recipe(record_networks, network_tolerance, compact=True),
    "instruments": Recipe(record_instruments, network_tolerance),
}


def check(name: str) -> bool:
    recipe = RECIPES[name]
    committed, recorded = read_fixture(name), recipe.record()
    found = list(differences(committed, recorded, recipe.tolerance))
    if found:
        print(f"{name}.json: {len(found)} out of tolerance", *found[:20], sep="\n  ")
    else:
        print(f"{name}.json: {'identical' if committed == recorded else 'within tolerance'}")
    return not found


def rewrite(name: str) -> None:
    recipe = RECIPES[name]
    write_fixture(name, recipe.record(), compact=recipe.compact)
    print(f"{name}.json: written")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument(
        "--explore",
        nargs=2,
        type=int,
        metavar=("FROM", "TO"),
        help="hold dist/ and its scripts to PyTorch on the random recipes of these seeds",
    )
    parser.add_argument(
        "--changed-scripts", action="store_true", help="record only the scripts whose text is new"
    )
    arguments = parser.parse_args()
    if arguments.changed_scripts:
        write_fixture("scripts", record_scripts(only_changed=True), compact=True)
        return 0
    if arguments.explore:
        return 0 if explore(range(*arguments.explore)) else 1
    if arguments.check:
        failed = [name for name in arguments.only if not check(name)]
        return 1 if failed else 0
    for name in arguments.only:
        rewrite(name)
    return 0


if __name__ == "__main__":
    sys.exit(main())
