"""`hotlens why` on real recordings of programs of bench/causes, each with a cause that no load can hide."""

import runpy
from pathlib import Path

import pytest

from support.why import why

PROGRAMS = runpy.run_path(Path(__file__).resolve().parents[2] / "bench/causes.py")["programs"]()

# With what the evidence must say, where the program fixes it.
DEEP = {
    "matmul-inner-column": r"Stride",
    "posting-intersect": r"Taken",
    "expression-machine": r"An indirect jump",
    "low-pass": r"waits for the result",
    "grouped-totals": r"read back",
    "noise-generator": r"waits",
    "rescale-divide": r"division",
    "arc-per-lookup": r"no other thread",
    "blur-runtime-width": r"elements of 1 byte",
    "member-bytes": r"stores may",
    "checked-volume": r"may leave",
    "substr-fields": r"Allocating",
    "erase-front": r"Copying",
    "board-snapshot": r"Copying",
    "debug-algorithms": r"stack frame",
    "debug-iterators": r"stack frame",
}
TIMED = "crc-bytewise", "rescale-divide", "blur-runtime-width", "debug-algorithms"
GOOD = "learnt-pattern", "few-hot-lines", "overlapped-hashes", "shared-weights"


def build(lab, program, frames=False):
    is_rust = program.compiler == "rustc"
    flags = ["-g", *program.flags] + ["--edition=2021"] * is_rust + ["-fno-omit-frame-pointer"] * frames
    return lab.compile(program.text, flags, program.compiler)


def record_deep(hotlens, lab, name, folder):
    hotlens("run", "--deep", "--record-only", "-o", folder / "perf.data", "--", build(lab, PROGRAMS[name]))
    return why(hotlens, folder / "perf.data")


def assert_found(answer, name):
    first, program = answer["findings"][0], PROGRAMS[name]
    assert first["cause"] == program.cause and program.is_to_blame(first["line"])
    assert Path(first["file"]).stem == "program"
    assert first["source"] == program.text.splitlines()[first["line"] - 1].strip()
    assert sum(row["percent"] for row in answer["findings"] + answer["undecided"]) <= 100.01


@pytest.mark.parametrize("name", DEEP)
def test_deep(hotlens, lab, tmp_path, name):
    answer = record_deep(hotlens, lab, name, tmp_path)
    assert_found(answer, name)
    assert DEEP[name] in answer["findings"][0]["evidence"]


@pytest.mark.parametrize("name", TIMED)
def test_timer(hotlens, lab, name):
    data = lab.record(build(lab, PROGRAMS[name], frames=True), options="-e cpu-clock:u -g")
    assert_found(why(hotlens, data), name)


@pytest.mark.parametrize("name", GOOD)
def test_look_alikes_get_no_finding(hotlens, lab, tmp_path, name):
    answer = record_deep(hotlens, lab, name, tmp_path)
    assert answer["bursts"] and [row for row in answer["findings"] if row["percent"] >= 20] == []
