"""
layers.py SOURCE_FOLDER: checks the layers of docs/architecture.md, and that no two types share a tag.

A file touches a header if it includes it, or if it calls a function that the header declares: headers include
each other, so the first alone would prove little.
"""

import re
import sys
from pathlib import Path

LAYERS = """base perfdata binary debuginfo isa machine code record samples profile analysis view render
    browser cli""".split()

# Each of these is a list of patterns for the start of a header's name or, with "()", for a whole function's.
SYMBOLS = "code/ debuginfo/ isa/ binary/symbols/ binary_(symbol|object).*()"
TEXT = "base/buffer.h stdio.h .*printf()"
RECORDINGS = "perfdata/recording.h perfdata/reading/ perfdata/paths.h samples/file/"
COUNTING = "samples/source.h profile/count/ analysis/count/ count_with_addresses()"
FILES = "base/io/(file|atomic_file|input_files|tar).h dirent.h sys/stat.h f?open()"
ANALYSIS = "analysis/ code/flow/ code/function_model.h code/types/typer.h"

NEVER_TOUCHES = {
    "binary": {"recordings": "perfdata/"},
    "debuginfo": {"recordings": "perfdata/"},
    "isa": {"recordings": "perfdata/", "DWARF": "debuginfo/"},
    "machine": {"symbols": SYMBOLS},
    "code": {"samples": f"{RECORDINGS} perfdata/records/sample.h machine/locator.h"},
    "record": {"a recording's machine": "machine/ code/store.h"},
    "samples": {"symbols": SYMBOLS, "text": TEXT},
    "profile": {"DWARF or symbols": f"{SYMBOLS} binary/", "text": TEXT, "recordings": RECORDINGS},
    "analysis": {"recordings": RECORDINGS, "printing": "stdio.h f?(printf|puts|putc|write)()"},
    "view": {"recordings": f"{RECORDINGS} {COUNTING}", "terminals": "curses.h term sys/ioctl.h isatty()"},
    "render": {"counting": f"{RECORDINGS} {COUNTING}", "analysis": ANALYSIS,
               "the file system": FILES},
    "browser": {"counting": f"{RECORDINGS} {COUNTING}", "analysis": ANALYSIS},
    "cli": {"logic of its own": "code/flow/ code/types/ debuginfo/dwarf/ profile/count/ perfdata/reading/"},
}

# What one layer alone may touch.
ONLY_IN = {
    "record": "record/",
    "debuginfo": "elfutils/libdw",
    "isa": "Zydis/",
    "code": "function_decode() graph_build()",
}
ALSO_IN = {"record": "cli"}

COMMENT_OR_STRING = re.compile(r'''/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+\'''', re.S)
DECLARATION = re.compile(r"^(?!typedef)[A-Za-z][^\n(){};=]*?\b([a-z]\w*)\(", re.M)


def code_of(path):
    """Without comments and strings, but with every line in its place."""
    return COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), path.read_text())


def matches(patterns, header, function):
    return any(re.fullmatch(pattern[:-2], function) if pattern.endswith("()") else re.match(pattern, header)
               for pattern in patterns.split())


def fault(layer, header, function=""):
    what, other = f"{function}()" if function else header, header.split("/")[0]
    if other == "..":
        return f"{header} must be named from the top of the source folder"
    if other in LAYERS[LAYERS.index(layer) + 1:]:
        return f"{layer} may not use {what} of {other}, which comes after it"
    for owner, patterns in ONLY_IN.items():
        if layer not in (owner, ALSO_IN.get(owner)) and matches(patterns, header, function):
            return f"only {owner} may use {what}"
    for subject, patterns in NEVER_TOUCHES.get(layer, {}).items():
        if matches(patterns, header, function):
            return f"{layer} never touches {subject}, and so may not use {what}"
    return None


def uses(path, code, declared_in):
    """The line, header and function of each include and call."""
    own = set(DECLARATION.findall(code))
    for number, (line, bare) in enumerate(zip(path.read_text().splitlines(), code.splitlines()), 1):
        if include := re.match(r'#\s*include\s*["<](.*?)[">]', line):
            yield number, include[1], ""
        for function in re.findall(r"(?<![.>\w])([a-z]\w*)\(", bare):
            if function not in own:
                yield number, declared_in.get(function, ""), function


def faults(root):
    codes = {path: code_of(path) for path in sorted(root.rglob("*.[ch]"))}
    declared_in = {function: str(path.relative_to(root)) for path, code in codes.items()
                   if path.suffix == ".h" for function in DECLARATION.findall(code)}
    tags = {}
    for path, code in codes.items():
        layer = path.relative_to(root).parts[0]
        if layer not in LAYERS:
            yield f"{path}: not in any layer"
            continue
        for number, header, function in uses(path, code, declared_in):
            if found := fault(layer, header, function):
                yield f"{path}:{number}: {found}"
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", code):
            if tag in tags:
                yield f"{path}: the tag {tag} is also defined in {tags[tag]}"
            tags[tag] = path


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
