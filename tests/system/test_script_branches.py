"""hotlens script on branch stacks: the records, and the instructions that ran between them."""

import re

import pytest

from support import Branch, Event, Recording

# Offsets: start 0, the call 3, after 8, work 0x10, its conditional jump 0x12, its ret 0x15.
SOURCE = """
    .text
    .globl _start
    .type _start, @function
_start:
    mov %rax, %rdi
    call work
    hlt
    .size _start, . - _start
    .org 0x10
    .type work, @function
work:
    dec %eax
    jne work
    nop
    ret
    .size work, . - work
    .byte 0x06
"""
START = 0x401000
CALL, AFTER, WORK, LOOP, RET = (START + offset for offset in (3, 8, 0x10, 0x12, 0x15))
KERNEL = 0xffffffff81000000


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile({"program.s": SOURCE}, f"-g -nostdlib -static -Wl,-Ttext={START:#x}")


@pytest.fixture
def script(hotlens, program, tmp_path):
    """The branches come oldest first."""
    def run(ip, branches, *arguments, branch_filter="any", **options):
        recording = Recording(Event("cycles", "ip tid branch_stack", branch_filter=branch_filter))
        recording.load(program)
        recording.sample(ip, branch_stack=branches[::-1])
        return hotlens("script", "-i", recording.write(tmp_path / "perf.data"), *arguments, **options)
    return run


def addresses(result):
    return [int(address, 16) for address in re.findall(r"^\t(\w{16})\t", result.stdout, re.M)]


@pytest.mark.parametrize("fields, expected", [
    ("brstack", " 0x401003/0x401010/P/-/-/7/CALL/-  0x55/0x401000/M/X/A/0/FAULT_DATA/SPEC_WRONG_PATH "),
    ("brstacksym", "_start+0x3/work+0x0/P/-/-/7/CALL/- [unknown]/_start+0x0/M/X/A/0/"
                   "FAULT_DATA/SPEC_WRONG_PATH "),
    ("brstackoff,dso", " 0x1003 ({0})/0x1010 ({0})/P/-/-/7/CALL/-  0x55 ([unknown])/0x1000 ({0})/M/X/A/0/"
                       "FAULT_DATA/SPEC_WRONG_PATH "),
])
def test_records(script, program, fields, expected):
    fault = Branch(0x55, START, mispredicted=True, in_tx=True, abort=True, type=15, new_type=1, spec=1)
    result = script(WORK, [fault, Branch(CALL, WORK, 7, type=4)], "-F", fields)
    assert result.lines == [expected.format(program)]


def test_the_lines_of_a_path(script):
    branches = [Branch(CALL, WORK, 1), Branch(LOOP, WORK, 3, mispredicted=True), Branch(RET, AFTER, 0, None)]
    assert script(AFTER, branches, "-F", "ip,brstackdisasm").lines == [
        "           401008",
        "\t_start+3:",
        "\t0000000000401003\tcall work+0x0 [0x401010]      \t# PRED 1 cycles [1]",
        "\twork:",
        "\t0000000000401010\tdec %eax",
        "\t0000000000401012\tjne work+0x0 [0x401010]       \t# MISPRED 3 cycles [4] 0.67 IPC",
        "\t0000000000401010\tdec %eax",
        "\t0000000000401012\tjne work+0x0 [0x401010]",
        "\t0000000000401014\tnop",
        "\t0000000000401015\tret                           \t#",
        "\t_start+8:",
        "\t0000000000401008\thlt",
        "",
    ]


def test_bytes_lengths_and_source(script):
    assert script(WORK, [Branch(CALL, WORK, 1)], "-F", "ip,brstackinsnlen,srcline,srccode").lines[2:] == [
        "\t_start+3:\tprogram.s:7",
        "\t0000000000401003\tinsn: e8 08 00 00 00          \tilen: 5\t srcline: program.s:7"
        "\t# PRED 1 cycles [1]",
        "|7            call work",
        "\twork:\tprogram.s:13",
        "\t0000000000401010\tinsn: ff c8 \tilen: 2",
        "|13           dec %eax",
        "",
    ]


def test_max_blocks_keeps_the_newest(script):
    branches = [Branch(CALL, WORK), Branch(LOOP, WORK), Branch(LOOP, WORK)]
    result = script(WORK, branches, "-F", "brstackinsn", "--max-blocks", "1")
    assert addresses(result) == [LOOP, WORK, LOOP, WORK]


@pytest.mark.parametrize("ip, branches, expected, note", [
    pytest.param(LOOP, [Branch(CALL, WORK), Branch(LOOP, WORK)], [CALL, WORK, LOOP], None, id="at a branch"),
    pytest.param(WORK, [Branch(CALL, WORK, abort=True)], [CALL], None, id="abort"),
    pytest.param(WORK, [Branch(0, 0), Branch(0, 0)], [WORK], None, id="unused records"),
    pytest.param(WORK, [Branch(CALL, WORK), Branch(LOOP + 1, WORK)], [CALL, WORK, LOOP, WORK],
                 "\tmismatch of LBR data and executable", id="inside an instruction"),
    pytest.param(WORK, [Branch(CALL, RET + 1), Branch(RET + 2, WORK)], [CALL, RET + 1, WORK],
                 "\t0000000000401016\t<bad>", id="no instruction"),
    pytest.param(START, [Branch(CALL, WORK)], [CALL, WORK, LOOP, LOOP + 2, RET],
                 "\t... not reaching sample ...", id="sample before the target"),
    pytest.param(AFTER, [Branch(RET, START)], [RET, START, CALL],
                 "\t... not reaching sample ...", id="call on the way"),
    pytest.param(WORK, [Branch(CALL, WORK), Branch(KERNEL, LOOP), Branch(LOOP, WORK)],
                 [CALL, WORK, LOOP, WORK], None, id="return from the kernel"),
])
def test_irregular_paths(script, ip, branches, expected, note):
    result = script(ip, branches, "-F", "brstackinsn")
    assert addresses(result) == expected
    assert note in result.lines if note else "sample" not in result.stdout and "mismatch" not in result.stdout
    assert not result.stderr


def test_runs_that_are_left_out_are_counted(script):
    result = script(WORK, [Branch(0x55, RET), Branch(CALL, WORK)], "-F", "brstackinsn")
    assert addresses(result) == [WORK]
    assert "2 stretches between branches are left out" in result.stderr


def test_a_path_needs_every_branch(script):
    result = script(WORK, [Branch(CALL, WORK)], "-F", "brstackinsn", branch_filter="any_call", status=1)
    assert "-j any" in result.stderr


def test_a_missing_binary_is_named(hotlens, program, tmp_path):
    recording = Recording(Event("cycles", "ip tid branch_stack"))
    recording.load(program, path=tmp_path / "gone")
    recording.sample(WORK, branch_stack=[Branch(CALL, WORK)])
    result = hotlens("script", "-i", recording.write(tmp_path / "perf.data"), "-F", "brstackdisasm")
    assert not addresses(result) and str(tmp_path / "gone") in result.stderr


def test_code_of_another_architecture(hotlens, lab, tmp_path):
    source = ".globl _start; .type _start, %function; _start: add x0, x0, 1; cbnz x0, _start; .size _start, 8"
    flags = "--target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld"
    program = lab.compile({"program.s": source}, flags, "clang")
    start = program.address("_start")
    recording = Recording(Event("cycles", "ip tid branch_stack"), arch="aarch64")
    recording.load(program)
    recording.sample(start + 4, branch_stack=[Branch(start + 4, start, 2)] * 2)
    text = hotlens("script", "-i", recording.write(tmp_path / "perf.data"), "-F", "brstackdisasm").stdout
    assert re.search(rf"\tadd x0, x0, #\w+\n\t\w+\tcbnz x0, _start\+0x0 \[{start:#x}\] *\t# PRED", text)
    assert "2 cycles [4] 1.00 IPC" in text


class TestTracedPrograms:
    @pytest.fixture
    def script(self, hotlens, traced, tmp_path):
        data = traced.recording(counters=True).write(tmp_path / "perf.data")
        return lambda *arguments: hotlens("script", "-i", data, *arguments)

    def test_the_path_is_what_ran(self, script, traced):
        steps = [step for window in traced.windows() for step in window.steps]
        listed = re.findall(r"^\t(\w{16})\tinsn: ([0-9a-f ]+)", script("-F", "brstackinsn").stdout, re.M)
        assert [(int(address, 16), bytes.fromhex(code)) for address, code in listed] == [
            (step.address, step.code) for step in steps]

        result = script("-F", "brstackdisasm", "--threads", "3")
        assert addresses(result) == [step.address for step in steps]
        assert result.output == script("-F", "brstackdisasm", "--threads", "1").output
        entry = traced.base + traced.program.address("fibonacci")
        assert f"\tcall fibonacci+0x0 [{entry:#x}]" in result.stdout

    def test_cycles_and_counters(self, script, traced):
        expected, counts = [], []
        for window in traced.windows():
            total = 0
            for run in [window.oldest, *window.runs]:
                a, b, cycles = run.branch.counters & 3, run.branch.counters >> 2, run.branch.cycles
                total += cycles
                ipc = "" if run is window.oldest else f" {len(run.steps) / cycles:.2f} IPC"
                expected.append(f"{'A' * a}{'B' * b}\t# {'MIS' * run.branch.mispredicted}PRED "
                                f"{cycles} cycles [{total}]{ipc}")
                counts.append(f"instructions:u {a} branches:u {b} ")
        text = script("-F", "brstackinsn,brcntr").stdout
        assert text.startswith("# Branch counter abbr list:\n# instructions:u = A\n# branches:u = B\n")
        assert re.findall(r"\tbr_cntr: (.*)", text) == expected
        assert re.findall(r"\tbr_cntr: (.*)\t", script("-F", "brstackinsn,brcntr", "-v").stdout) == counts
