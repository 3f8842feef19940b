"""layers.py SOURCE_FOLDER: checks that includes point one way, and that each library stays in its layer."""

import re
import sys
from pathlib import Path

LAYERS = "base perfdata binary debuginfo isa record machine code samples profile analysis view render browser cli".split()

# Lower layers that a layer must do without.
NEVER_TOUCHES = {
    "binary": {"perfdata"},
    "debuginfo": {"perfdata"},
    "isa": {"perfdata", "debuginfo"},
    "profile": {"debuginfo", "isa"},
    "record": {"debuginfo", "isa", "profile"},
}

# The start of a library header's name, and the layers that may include it.
LIBRARIES = {
    "elfutils/libdw": {"debuginfo"},
    "Zydis/": {"isa"},
}


def fault(layer, header):
    for start, users in LIBRARIES.items():
        if header.startswith(start) and layer not in users:
            return f"only {' and '.join(sorted(users))} may include {header}"
    other = header.split("/")[0]
    if other == "..":
        return f"{header} must be named from the top of the source folder"
    if other in LAYERS[LAYERS.index(layer) + 1:] or other in NEVER_TOUCHES.get(layer, ()):
        return f"{layer} may not include {header}"
    return None


def faults(root):
    for path in sorted(root.rglob("*.[ch]")):
        layer = path.relative_to(root).parts[0]
        if layer not in LAYERS:
            yield f"{path}: not in any layer"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'#\s*include\s*["<](.*?)[">]', line)
            if include and (found := fault(layer, include[1])):
                yield f"{path}:{number}: {found}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
