"""Holds src/ to the order in docs/architecture.md, and XLA's words to the importer."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from tools.paths import ROOT

PUBLIC = "fleetprof"
LAYER_ROW = re.compile(r"^\| `src/([\w/]+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)/[^/>"]+[>"]', re.MULTILINE)

# Reading a file's arguments by name, and the names that XLA and TensorFlow give things.
INTERPRETS = re.compile(
    r"(?:\.|->)(?:Visit(?:Events|Types|Aggregated|Programs)|FindArgument)\("
    r'|"(?:hlo_(?:op|module|category)|tf_op|run_id|step_num|PjitFunction|IteratorGetNext|Memcpy|nccl)\b'
)
# The tracer writes those names, and a trace implements those functions.
MAY_INTERPRET = ("src/import/", "src/tracer/", "include/", "src/model/trace.")


def allowed_includes(architecture: str) -> dict[str, set[str]]:
    allowed: dict[str, set[str]] = {}
    for layer, cell in LAYER_ROW.findall(architecture):
        others = set(allowed) if "all above" in cell else set(re.findall(r"`([\w/]+)`", cell))
        allowed[layer] = others | {"base", layer, PUBLIC}
    return allowed | {PUBLIC: {PUBLIC}}


def layer_of(folder: str, layers: Iterable[str]) -> str | None:
    """A folder with no row of its own belongs to the nearest one around it that has."""
    around = [layer for layer in layers if PurePath(folder).is_relative_to(layer)]
    return max(around, key=len, default=None)


def cycles(included: dict[str, set[str]]) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(included).prepare()
    except graphlib.CycleError as error:
        yield "these folders include each other: " + " <- ".join(error.args[1])


def violations(root: Path) -> list[str]:
    allowed = allowed_includes((root / "docs" / "architecture.md").read_text())
    included = defaultdict(set)
    found = []
    for file in sorted([*root.glob("src/*/**/*.[ch]*"), *root.glob("include/*/**/*.h")]):
        path, text = file.relative_to(root), file.read_text()
        own_folder = "/".join(path.parts[1:-1])
        layer = layer_of(own_folder, allowed)
        if layer is None:
            found.append(f"{path}: {own_folder} is not in the table of docs/architecture.md")
            continue
        for delimiter, folder in INCLUDE.findall(text):
            target = layer_of(folder, allowed)
            if delimiter == "<" and target is None:
                continue
            if target not in allowed[layer]:
                found.append(f"{path}: {layer} may not include {folder}")
            if folder != own_folder:
                included[own_folder].add(folder)
        if not str(path).startswith(MAY_INTERPRET) and (word := INTERPRETS.search(text)):
            found.append(f"{path}: only an importer may interpret a file, as {word[0]} does")
    return [*found, *cycles(included)]


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or None)
