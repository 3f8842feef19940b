"""Branch stacks in `report` and `annotate`."""

import re
from collections import Counter

import pytest

from support import Branch, Event, Recording

# Two instructions of set-up, a loop of five, and three to the return.
WORK = {
    "work.s": """
    .globl main
    .type main, @function
main: call work
after: ret
    .size main, .-main
    .type work, @function
work: xor %eax, %eax
    mov $4, %ecx
head: add $1, %eax
    add $2, %eax
    add $3, %eax
    dec %ecx
back: jne head
    mov %eax, %edx
    xor %eax, %eax
leave_: ret
    .size work, .-work
    .section .note.GNU-stack, ""
"""
}


@pytest.fixture
def example(lab):
    """Ten samples, each of the call (1 cycle), the back edge three times (12, 2, 2) and the return (4)."""
    program = lab.compile(WORK, "-g")
    recording = Recording(Event(fields="ip tid time period branch_stack"))
    base = recording.load(program)

    def branch(source, target, cycles, **flags):
        return Branch(base + program.address(source), base + program.address(target), cycles, **flags)

    stack = [
        branch("leave_", "after", 4),
        branch("back", "head", 2, mispredicted=True),
        branch("back", "head", 2),
        branch("back", "head", 12),
        branch("main", "work", 1),
    ]
    recording.sample(base + program.address("after"), branch_stack=stack, count=10)
    return recording, stack


@pytest.fixture
def data(example, tmp_path):
    return example[0].write(tmp_path / "data")


def test_the_worked_example_in_the_listing(hotlens, data):
    (work,) = hotlens("annotate", "-i", data, "--json", "--branch-ends", "work").json()["functions"]
    insns = work["instructions"]
    assert (work["ipc"], work["coverage"]) == (1.25, 100)
    assert [insn["counts"][0]["percent"] for insn in insns] == [12.5, 0, 37.5, 0, 0, 0, 37.5, 0, 0, 12.5]
    assert [insn["executed"] for insn in insns] == [10] * 2 + [40] * 5 + [10] * 3
    assert work["loops"][0]["average_trips"] == 4

    text = hotlens("annotate", "-i", data, "--stdio2", "work").stdout
    assert "(Average IPC: 1.25, IPC Coverage: 100.0%)" in text and re.search(
        r"loop 1 at work.s:\d+: 4.0 trips, [\d.]+ cycles each", text
    )
    assert re.search(
        r"37.50 +40 +1.06 +5.33\(2/12\) .*jne +7 +# taken 75.00%; mispredicted 33.33%; "
        r"from \+0: 12.00 cycles, IPC 0.58; from \+7: 2.00 cycles, IPC 2.50",
        text,
    )


def test_the_worked_example_by_blocks(hotlens, data):
    rows = hotlens.report(data, "--total-cycles")
    assert [list(row.values())[:5] for row in rows] == [
        ["76.19%", "160", "50.00%", "5", "[work.s:8 -> work.s:14]"],
        ["19.05%", "40", "40.00%", "4", "[work.s:10 -> work.s:17]"],
        ["4.76%", "10", "10.00%", "1", "[? -> work.s:4]"],
    ]
    assert len(hotlens.report(data, "--total-cycles", "--percent-limit", "60")) == 1
    assert re.search(
        r"\(57.14%\) +120 +12 +\[work.s:8 .*\n +\(19.05%\) +40 +2 +\[work.s:10 ",
        hotlens("report", "-i", data, "--total-cycles").stdout,
    )


def test_branch_keys(hotlens, data, counts):
    assert list(hotlens.report(data)[0].values()) == [
        "40.00%",
        "program",
        "program",
        "[.] work",
        "[.] work",
        "2",
    ]
    assert counts(data, "srcline_from,srcline_to,mispredict") == {
        "work.s:14 work.s:10 N": 20,
        "work.s:14 work.s:10 Y": 10,
        "work.s:4 work.s:8 N": 10,
        "work.s:17 work.s:5 N": 10,
    }
    assert counts(data, "dso_to,abort,in_tx") == {"program . .": 50}
    assert counts(data, "sym", "--no-branch-stack") == {"main": 10}
    assert hotlens.report(data, "-s", "sym")[0]["IPC   [IPC Coverage]"] == "1.25  [100.0%]"


def test_branch_history_folds_loops(hotlens, data):
    text = hotlens("report", "-i", data, "--branch-history").stdout
    assert [line.strip(" -") for line in text.splitlines() if re.match(r" {12}[ -]{3}\w", line)] == [
        "main work.s:5",
        "work work.s:17 (cycles:4)",
        "work work.s:10 (predicted:0.0%)",
        "work work.s:14 (cycles:2 iter:2 avg_cycles:7)",
        "work work.s:8",
        "main work.s:4 (cycles:1)",
    ]


def test_records_that_cannot_be_trusted_are_left_out_and_counted(hotlens, example, counts, tmp_path):
    recording, stack = example
    call, kernel = stack[-1], 0xFFFFFFFF81000000
    recording.kernel(kernel, 0x1000)
    for faulty in (
        [call, call],
        [call._replace(source=0x1234)],
        [call._replace(source=kernel + 16)],
        [Branch(0, 0)],
    ):
        recording.sample(call.target, branch_stack=faulty)
    data = recording.write(tmp_path / "data")
    assert counts(data, "symbol_from,symbol_to") == {"work work": 30, "main work": 11, "work main": 10}
    (warning,) = hotlens("report", "-i", data, "--total-cycles").stderr.splitlines()
    assert re.search("3 branch records are left out: 1 with .* 1 between .* 1 repeated", warning)


@pytest.mark.parametrize(
    "arguments", [["--total-cycles"], ["-b"], ["-s", "symbol_from"], ["--branch-history"]]
)
def test_without_branch_stacks_it_says_to_record_them(hotlens, loaded, tmp_path, arguments):
    recording, at = loaded()
    recording.sample(at("alpha"))
    assert (
        "perf record -b"
        in hotlens("report", "-i", recording.write(tmp_path / "data"), *arguments, status=1).stderr
    )


def test_counts_match_a_trace(hotlens, traced, tmp_path):
    data = traced.recording(counters=True).write(tmp_path / "data")
    listed = hotlens("annotate", "-i", data, "--json", "work", "dispatch", "fibonacci", "compare").json()[
        "functions"
    ]
    insns = {
        traced.base + int(insn["address"], 16): insn
        for function in listed
        for insn in function["instructions"]
    }
    executed = Counter(step.address for run in traced.runs[1:] for step in run.steps)
    assert len(listed) == 4 and {at: insn["executed"] for at, insn in insns.items()} == {
        at: executed[at] for at in insns
    }

    for address, insn in insns.items():
        runs = [run.branch for run in traced.runs[1:] if run.branch.source == address]
        known = [run for run in insn.get("branch", {}).get("runs", []) if run["first"] is not None]
        assert sum(run["cycles"] for run in known) == sum(run.cycles for run in runs)
        assert sum(run["counters"][1]["sum"] for run in known) == sum(run.counters >> 2 for run in runs)

    (switch,) = (insn for insn in insns.values() if "table" in insn)
    assert {traced.base + int(each["target"]["address"], 16) for each in switch["branch"]["targets"]} == {
        run.branch.target for run in traced.runs if insns.get(run.branch.source) is switch
    }


def test_counters_of_several_groups(hotlens, lab, tmp_path):
    groups = [
        [Event(name, "ip tid time period branch_stack", branch_filter="any counters") for name in names]
        for names in (("cycles", "branches", "cache-misses"), ("instructions", "branches"))
    ]
    program, recording = lab.compile(WORK, "-g"), Recording(*groups)
    recording.capabilities(branch_counter_nr=4, branch_counter_width=3)
    base = recording.load(program)
    for leader, words in (
        (groups[0][0], [0o207, 0o201, 0o200, 0o200]),
        (groups[1][0], [0o15, 0o05, 0o05, 0o05]),
    ):
        for word in words:
            back = Branch(base + program.address("back"), base + program.address("head"), 3, counters=word)
            recording.sample(back.target, leader, branch_stack=[back])
    data = recording.write(tmp_path / "data")

    def cells(*arguments):
        return [row["Branch Counter"] for row in hotlens.report(data, "--total-cycles", *arguments)]

    assert cells() == ["|AA+ |-   |CC  |", "|DDD+|.   |"]
    assert cells("-v") == ["A=2+,B=- ,C=2", "D=5 ,B=0.25"]
    listing = hotlens("annotate", "-i", data, "work").stdout
    assert "# instructions = D" in listing and "|AA+ |-   |CC  |" in listing
