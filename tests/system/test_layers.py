"""The check of the layers, which `./dev lint` runs, finds each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[1] / "tools" / "layers.py"
HEADERS = {
    "perfdata/recording.h": "bool recording_read(struct recording *recording);",
    "code/flow/function.h": "bool function_decode(void);",
    "analysis/paths.h": "struct paths {\n\tint count;\n};\nint paths_ipc(void);",
    "view/rows.h": '#include "analysis/paths.h"',
}


@pytest.mark.parametrize("layer, text, said", [
    ("view", '#include "analysis/paths.h"\n\tpaths_ipc(); /* recording_read() */ "isatty()";', ""),
    ("profile", '#include "view/rows.h"', "may not use view/rows.h of view, which comes after it"),
    ("view", '#include "perfdata/recording.h"', "view never touches recordings"),
    ("view", "\tisatty(1);", "view never touches terminals"),
    ("render", '#include "view/rows.h"\n\tpaths_ipc();', "new.c:2: render never touches analysis"),
    ("render", "\tfopen(path, mode);", "render never touches the file system"),
    ("samples", "#include <stdio.h>", "samples never touches text"),
    ("analysis", "\tfunction_decode();", "only code may use function_decode()"),
    ("binary", "#include <elfutils/libdw.h>", "only debuginfo may use"),
    ("view", "struct paths {\n\tint other;\n};", "the tag paths is also defined"),
    ("misc", "", "not in any layer")])
def test_fault(tmp_path, layer, text, said):
    for name, content in (HEADERS | {f"{layer}/new.c": text}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    done = subprocess.run([sys.executable, TOOL, tmp_path], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == ((1, 1) if said else (0, 0))
    assert said in done.stderr
