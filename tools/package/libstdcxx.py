"""Links a libstdc++.so.6 that does not need glibc 2.36, from the compiler's own archive."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path


def relink(library: Path) -> None:
    """Replaces this copy of the system's library. Each symbol keeps its default version.

    The archive lacks the symbols that only programs from much older compilers use.
    """
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    symbols = defaultdict(list)
    for name, version in re.findall(r"(\S+)@@(\S+)", listing):
        symbols[version].append(f"{name};")
    archive = subprocess.check_output(["gcc", "-print-file-name=libstdc++.a"], text=True).strip()

    with tempfile.NamedTemporaryFile("w") as script:
        script.writelines(f"{node} {{ {' '.join(names)} }};\n" for node, names in symbols.items())
        script.flush()
        command = ["gcc", "-shared", "-shared-libgcc", "-fPIC", "-O2", "-s", "-o", str(library)]
        command += [f"-Wl,-soname,{library.name},--version-script,{script.name},-z,defs"]
        command += [str(Path(__file__).with_name("arc4random.c"))]
        command += ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", "-lm"]
        subprocess.run(command, check=True)
