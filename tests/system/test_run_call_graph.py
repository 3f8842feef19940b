"""Callers in code without frame pointers, from `run` and `compare`."""

import os

import pytest

from support.burner import BURN
from support.elf import output_of
from support.stacks import folded

SOURCE = BURN + r"""
BURNER(inner)
__attribute__((noipa)) void middle(void) {
    volatile char room[ROOM];
    for (int i = 0; i < ROOM; i++) room[i] = 0; /* the kernel's copy ends at a page that is not there */
    inner(); room[0] = 1;
}
__attribute__((noipa)) void outer(void) { middle(); __asm__ volatile(""); }
int main(void) { outer(); return 0; }
"""
WHOLE = ["main", "outer", "middle", "inner"]
HINT = "hotlens run --call-graph dwarf"


def build(lab, flags="-DROOM=64"):
    return lab.compile(SOURCE, f"-O2 -fomit-frame-pointer {flags}").path


def chains(hotlens, data):
    return {tuple(stack.split(";")[-4:]) for stack in folded(hotlens, data, "-S", "inner")}


@pytest.mark.parametrize("options",
                         ["--sampler perf", "--sampler ptrace", "--deep", "--sampler perf --memory -g"])
def test_callers_are_whole_for_hotlens_and_for_perf(hotlens, lab, tmp_path, options):
    result = hotlens("run", "--call-graph", "dwarf", *options.split(), build(lab), cwd=tmp_path)
    assert HINT not in result.stderr
    assert chains(hotlens, tmp_path / "perf.data") == {tuple(WHOLE)}
    script = output_of(os.environ.get("REFERENCE_PERF", "perf"), "script", "-F", "ip,sym", "--no-inline",
                       "-i", tmp_path / "perf.data", env=hotlens.environment(tmp_path))
    assert WHOLE[::-1] in [text.split()[1:8:2] for text in script.split("\n\n")]


def test_the_size_is_what_perf_copies_and_ptrace_needs_none(hotlens, lab, tmp_path):
    program = build(lab, "-DROOM=12000")
    for options, is_whole in [("perf --call-graph=dwarf", False), ("perf --call-graph=dwarf,16381", True),
                              ("ptrace --call-graph=dwarf,64", True)]:
        hotlens("run", "--record-only", "--sampler", *options.split(), program, cwd=tmp_path)
        assert (chains(hotlens, tmp_path / "perf.data") == {tuple(WHOLE)}) == is_whole


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_repeated_and_compared_runs(hotlens, lab, tmp_path, sampler):
    options, program = ("--call-graph", "dwarf", "--sampler", sampler), build(lab)
    hotlens("run", *options, "--repeat", 2, "-o", "runs", "--record-only", program, cwd=tmp_path)
    hotlens("compare", *options, "--runs", 1, "--warmup", 0, "--keep", "kept", "--", program, ":::", program,
            cwd=tmp_path)
    for path in ("runs", "kept/old", "kept/new"):
        assert chains(hotlens, tmp_path / path) == {tuple(WHOLE)}


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_broken_chains_lead_to_the_option(hotlens, lab, tmp_path, sampler):
    for flags, is_broken in [("", True), ("-fno-omit-frame-pointer", False)]:
        result = hotlens("run", "-g", "--sampler", sampler, build(lab, f"-DROOM=64 {flags}"), cwd=tmp_path)
        assert (HINT in result.stderr) == is_broken


@pytest.mark.parametrize("mode", ["lbr", "", "dwarf,", "dwarf,0", "dwarf,65529", "dwarf,8k", "fp,32"])
def test_other_modes_are_refused_before_anything_runs(hotlens, tmp_path, mode):
    for command in (["run", "touch", "ran"], ["compare", "--", "touch", "ran", ":::", "true"]):
        result = hotlens(command[0], f"--call-graph={mode}", *command[1:], cwd=tmp_path, status=2)
        assert f"--call-graph {mode}: write" in result.stderr and not list(tmp_path.iterdir())
