"""Follows docs/tutorial.md. Its figures depend on the machine, so only what does not is checked."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)

# For each hotlens command in turn: what the tutorial shows, and what the command must print too.
ANSWER = r"^restocking costs 58895888$"
EXPECTED = [
    ("run", ANSWER),
    ("report", r"^ +[\d.]+% +warehouse +\[\.\] cost_to_restock$"),
    ("annotate", r"^ +[\d.]* : warehouse\.c:33 +int missing = "),
    ("annotate", r"# data-type: struct item \+0xf4 \(minimum\)"),
    ("annotate", r" 0x8 +0xe8 +char description\[232\];$"),
    ("layout", r"^struct item: [\d.]+%, \d+ samples; 256 bytes, 0 in holes; warehouse\.c:8$"),
    ("run", ANSWER),
    ("diff", r" ms +\d+ +[\d.]+ ms +\d+ .* \[\.\] cost_to_restock$"),
]


def edit(path, diff):
    before, after = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != sign) for sign in "+-")
    text = path.read_text()
    assert text.count(before) == 1
    path.write_text(text.replace(before, after))


def test_the_tutorial_can_be_followed(hotlens, tmp_path):
    source = Path(shutil.copy(ROOT / "examples/warehouse.c", tmp_path))
    expected = list(EXPECTED)
    for kind, block in BLOCKS:
        if kind == "diff":
            edit(source, block)
        for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            program, *arguments = shlex.split(line)
            if program != "hotlens":
                subprocess.run([program, *arguments], cwd=tmp_path, check=True)
                continue
            command, pattern = expected.pop(0)
            assert arguments[0] == command and re.search(pattern, shown, re.M)
            # With no name, a command would read the pipe that the tests give it for standard input.
            named = ["-i", "perf.data"] if command not in ("run", "diff") else []
            result = hotlens(*arguments, *named, cwd=tmp_path, env={"HOME": tmp_path})
            assert re.search(pattern, result.stdout, re.M), result.stdout
    assert not expected
