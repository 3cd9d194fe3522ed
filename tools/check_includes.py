"""Fails if a folder of src/ includes one that docs/architecture.md does not allow it."""

import re
import sys
from pathlib import Path

from tools.paths import ROOT

PUBLIC = "fleetprof"
LAYER_ROW = re.compile(r"^\| `src/(\w+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^/>"]+)/', re.MULTILINE)


def allowed_includes(architecture: str) -> dict[str, set[str]]:
    allowed: dict[str, set[str]] = {}
    for layer, cell in LAYER_ROW.findall(architecture):
        others = set(allowed) if "all above" in cell else set(re.findall(r"`(\w+)`", cell))
        allowed[layer] = others | {"base", layer, PUBLIC}
    return allowed | {PUBLIC: {PUBLIC}}


def violations(root: Path) -> list[str]:
    allowed = allowed_includes((root / "docs" / "architecture.md").read_text())
    found = []
    for file in sorted([*root.glob("src/*/**/*.[ch]*"), *root.glob("include/*/**/*.h")]):
        path = file.relative_to(root)
        layer = path.parts[1]
        if layer not in allowed:
            found.append(f"{path}: {layer} is not in the table of docs/architecture.md")
            continue
        for delimiter, folder in INCLUDE.findall(file.read_text()):
            is_ours = delimiter == '"' or folder in allowed
            if is_ours and folder not in allowed[layer]:
                found.append(f"{path}: {layer} may not include {folder}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(ROOT)) or None)
