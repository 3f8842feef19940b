"""Programs that run `perf` themselves make the same of a recording when that name is hotlens's."""

import os
import re
import subprocess

import pytest

from support import Branch, Event, Recording, Trace
from support.elf import output_of
from support.lab import find_tool
from support.perfdata import CONTEXT_USER
from support.profiles import COUNTED_PROGRAM
from support.trace import BRANCHY_PROGRAM
from support.tracks import firefox_profiler


@pytest.fixture
def under_both(hotlens, tmp_path):
    """Runs a command that writes the file `out`, with perf and then with hotlens as `perf`."""

    def run(*command):
        texts = []
        for name, tool in ("theirs", find_tool("perf")), ("ours", hotlens.path):
            folder = tmp_path / name
            folder.mkdir()
            (folder / "perf").symlink_to(tool)
            # With no other perf on the PATH, hotlens cannot hand anything over.
            environment = hotlens.environment(folder) | {"PATH": str(folder), "DEBUGINFOD_URLS": ""}
            output_of(*command, "-o", "out", cwd=folder, env=environment)
            texts.append(sorted((folder / "out").read_text().splitlines()))
        return texts

    return run


def perf2bolt():
    return os.path.join(os.path.dirname(os.path.realpath(find_tool("llvm-bolt-19"))), "perf2bolt")


@pytest.mark.parametrize("flags", ["-pie", "-no-pie"])
def test_perf2bolt_with_branch_stacks(under_both, lab, tmp_path, flags):
    program = lab.compile(BRANCHY_PROGRAM, f"-O2 -Wl,-q -Wl,-z,now -w {flags}")
    recording = Trace(lab, program).recording()
    recording.build_id(str(program.path), program.build_id)
    theirs, ours = under_both(perf2bolt(), program, "-p", recording.write(tmp_path / "perf.data"))
    assert ours == theirs and any(" fibonacci " in line for line in ours)


def test_perf2bolt_with_timer_samples(under_both, lab):
    program = lab.compile(COUNTED_PROGRAM, "-O2 -Wl,-q")
    theirs, ours = under_both(perf2bolt(), program, "-nl", "-p", lab.record(program, "long"))
    assert ours == theirs and any(" work " in line for line in ours)


def test_llvm_profgen(under_both, lab, tmp_path):
    program = lab.compile(BRANCHY_PROGRAM, "-O2 -g -Wl,-z,now -w")
    data = Trace(lab, program).recording().write(tmp_path / "perf.data")
    theirs, ours = under_both(find_tool("llvm-profgen-19"), "--binary", program, "--perfdata", data,
                              "--format=text")
    assert ours == theirs and any(line.startswith("fibonacci:") for line in ours)


def test_llvm_profgen_with_call_chains(under_both, lab, tmp_path):
    """Its contexts come from the chains as recorded: `dispatch` ends in a tail call, which they skip."""
    program = lab.compile(BRANCHY_PROGRAM, "-O2 -g -fno-inline -Wl,-z,now -w")
    recording = Recording(Event("cycles:u", "ip tid time period callchain branch_stack"))
    recording.load(program, 0)  # perf 6.1 prints a chain's offsets, and at 0 those are its addresses
    trace, returns, branches = Trace(lab, program), [], []
    for run in trace.runs[:100]:
        last = run.steps[-1]
        if "call" in last.kind:
            returns.append(last.address + len(last.code) - trace.base)
        elif last.kind == "ret":
            returns.pop()
        target = run.branch.target - trace.base
        branches.insert(0, Branch(last.address - trace.base, target))
        recording.sample(target, callchain=[CONTEXT_USER, target, *reversed(returns)],
                         branch_stack=branches[:8])
    theirs, ours = under_both(find_tool("llvm-profgen-19"), "--binary", program, "--format=text",
                              "--perfdata", recording.write(tmp_path / "perf.data"))
    assert ours == theirs and any(": dispatch:" in line for line in ours)


@pytest.fixture
def scripts(hotlens, lab, tmp_path):
    """Files with perf's and hotlens's `script` of 3 samples in main, work, rare and 2 in main, work."""
    program = lab.compile(COUNTED_PROGRAM, "-O0 -no-pie -fno-omit-frame-pointer")
    recording = Recording(Event("cpu-clock", "ip tid time period callchain"))
    recording.load(program)

    def after(caller, callee):
        call = program.find(caller, f"call.*<{callee}>")
        return call.address + len(call.code)

    in_rare, in_work = program.instructions("rare")[2].address, program.instructions("work")[3].address
    recording.sample(in_rare, callchain=[CONTEXT_USER, in_rare, after("work", "rare"), after("main", "work")],
                     count=3)
    recording.sample(in_work, callchain=[CONTEXT_USER, in_work, after("main", "work")], count=2)
    data = recording.write(tmp_path / "perf.data")
    for name, tool in ("theirs", find_tool("perf")), ("ours", hotlens.path):
        (tmp_path / name).write_text(output_of(tool, "script", "-i", data, "-F", "+pid",
                                               env=hotlens.environment(tmp_path)))
    return tmp_path / "theirs", tmp_path / "ours"


def test_a_flame_graph_collapser(readers, scripts):
    collapser = readers / "node_modules/.bin/stackcollapse-perf"
    theirs, ours = (subprocess.check_output(collapser, input=each.read_text(), text=True) for each in scripts)

    assert ours == theirs
    assert re.sub(r"\w+`|\+0x\w+", "", ours).splitlines() == ["main,work,rare 3", "main,work 2"]


def test_the_firefox_profiler_folds_the_stacks(readers, scripts):
    for script in scripts:
        with firefox_profiler(readers, script) as ask:
            functions = ask("thread functions --thread t-0")["functions"]
        assert {each["name"]: (each["selfSamples"], each["totalSamples"]) for each in functions} == {
            "rare": (3, 3), "work": (2, 5), "main": (0, 5)}
