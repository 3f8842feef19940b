"""-D, the records among script's samples, and its other options. The expected text is perf 7.3's."""

import os
import re
import select
import subprocess

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED
from support.perfdata.packer import c_string, padded
from support.runner import SECONDS_BEFORE_A_HANG

SOURCE = """\
volatile long sink;
namespace shop { inline __attribute__((always_inline)) void add(long n) { sink = n; } }
extern "C" __attribute__((noipa)) void leaf(long n) { shop::add(n); }
extern "C" __attribute__((noipa)) void middle() { leaf(1); sink++; }
int main() { middle(); sink++; }
"""
KERNEL = 0xffffffff81000000
READ, AUX, SWITCH, SWITCH_CPU_WIDE, NAMESPACES, BPF_EVENT, CGROUP, TEXT_POKE = 8, 11, 14, 15, 16, 18, 19, 20
ID_INDEX, AUXTRACE, THREAD_MAP, CPU_MAP, EVENT_UPDATE = 69, 71, 73, 74, 78


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE, "-O2 -g -no-pie -fno-omit-frame-pointer", "g++")


@pytest.fixture
def script(hotlens, tmp_path):
    def run(recording, *arguments, **options):
        recording.write(tmp_path / "perf.data")
        return hotlens("script", "-i", "perf.data", *arguments, cwd=tmp_path, **options)
    return run


def meanings(text):
    """A dump without the bytes, and without the lines that announce them."""
    return [line for line in text.splitlines() if line and not re.match(r"\.( |$)|\w+@", line)]


def every_kind(**options):
    recording = Recording(**options)
    pack, add = recording.pack, recording.kernel_record
    recording.comm("shop")
    add(SWITCH, misc=3 << 13)
    add(SWITCH_CPU_WIDE, pack("ii", 7, 8))
    add(NAMESPACES, pack("ii", 100, 100) + pack.words(5, *range(10)))
    add(CGROUP, pack.words(77) + c_string("/a/\x1b"))
    recording.ksymbol("bpf_prog_x", KERNEL, 64)
    add(BPF_EVENT, pack("HHI8x", 1, 0, 44))
    add(TEXT_POKE, pack("QHH", KERNEL + 4, 1, 17) + bytes(range(18)))
    recording.lost(7)
    return recording


KSYMBOL_LINE = "PERF_RECORD_KSYMBOL addr ffffffff81000000 len 64 type 1 flags 0x0 name bpf_prog_x"
LINES = {
    "switch": ["shop PERF_RECORD_SWITCH OUT preempt",
               "shop PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid:     7/8    "],
    "namespace": ["shop PERF_RECORD_NAMESPACES 100/100 - nr_namespaces: 5",
                  "\t\t[0/net: 0/0x1, 1/uts: 2/0x3, 2/ipc: 4/0x5, 3/pid: 6/0x7, ", "\t\t 4/user: 8/0x9]"],
    "cgroup": ["shop PERF_RECORD_CGROUP cgroup: 77 /a/\\x1b"],
    "bpf": [f"shop {KSYMBOL_LINE}", "shop PERF_RECORD_BPF_EVENT type 1, flags 0, id 44"],
    "text-poke": [f"shop {KSYMBOL_LINE}",
                  "shop PERF_RECORD_TEXT_POKE ffffffff81000004 bpf_prog_x+0x4 old len 1 new len 17",
                  "Old bytes: 00", "New bytes: 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f 10",
                  "New bytes: 11"],
    "lost": ["shop PERF_RECORD_LOST lost 7"],
}


@pytest.mark.parametrize("kind", LINES)
@pytest.mark.parametrize("big_endian", [False, True])
def test_each_option_shows_its_records(script, kind, big_endian):
    lines = script(every_kind(big_endian=big_endian), "-F", "comm", f"--show-{kind}-events").lines
    assert [line.removeprefix(" " * 12) for line in lines] == LINES[kind]


def out_of_order():
    recording = Recording()
    for times in [3, 1], [2, 6], [7], [4]:
        for time in times:
            recording.sample(0x1000, time=time, period=time)
        recording.round()
    return recording


def test_rounds_come_with_the_order_of_the_file(script):
    words = script(out_of_order(), "--show-round-events", "-F", "period").stdout.split()
    assert "".join(words).replace("PERF_RECORD_FINISHED_ROUND", "|") == "31|26|7|4|"


def test_debug_mode_tells_of_samples_that_came_too_late(script):
    result = script(out_of_order(), "-d")
    assert result.stdout == ""
    assert result.stderr.splitlines()[:2] == ["Samples misordered, previous: 6 this: 4",
                                              "Misordered timestamps: 1"]


class TestDump:
    def test_a_record_and_a_sample(self, script):
        recording = Recording()
        recording.comm("shop")
        recording.sample(0x1000)
        assert script(recording, "-D", "-F", "tid").lines == [
            "", "0x100@perf.data [0x28]: event: 3", ".", ". ... raw event: size 40 bytes",
            ".  0000:  03 00 00 00 00 00 28 00 64 00 00 00 64 00 00 00  ......(.d...d...",
            ".  0010:  73 68 6f 70 00 00 00 00 64 00 00 00 64 00 00 00  shop....d...d...",
            ".  0020:  e8 cd 9a 3b 00 00 00 00                          ...;....        ",
            "", "1000001000 0x100 [0x28]: PERF_RECORD_COMM: shop:100/100",
            "", "0x128@perf.data [0x28]: event: 9", ".", ". ... raw event: size 40 bytes",
            ".  0000:  09 00 00 00 02 00 28 00 00 10 00 00 00 00 00 00  ......(.........",
            ".  0010:  64 00 00 00 64 00 00 00 d0 d1 9a 3b 00 00 00 00  d...d......;....",
            ".  0020:  e8 03 00 00 00 00 00 00                          ........        ",
            "", "1000002000 0x128 [0x28]: PERF_RECORD_SAMPLE(IP, 0x2): 100/100: 0x1000 period: 1000 addr: 0",
            " ... thread: shop:100", " ...... dso: <not found>", "    100 "]

    @pytest.mark.parametrize("command, order", [
        ("script -D", "| | 1 2 3 | 6 | 4 7"), ("script --dump-unsorted-raw-trace", "3 1 | 2 6 | 7 | 4 |"),
        ("report -D", "| | 1 2 3 | 6 | 4 7"), ("report -D --disable-order", "3 1 | 2 6 | 7 | 4 |"),
        ("annotate -D", "| | 1 2 3 | 6 | 4 7")])
    @pytest.mark.parametrize("form, compress", [("file", None), ("pipe", 83)])
    def test_records_wait_for_the_round_after_theirs(self, hotlens, tmp_path, command, order, form, compress):
        data = out_of_order().write(tmp_path / "perf.data", form, compress)
        text = hotlens(*command.split(), "-i", "-", stdin=data.read_bytes()).stdout
        found = re.findall(r"^(\d) \w+ \S+ PERF_RECORD_(?:SAMPLE|FINISHED_ROUND)", text, re.M)
        assert " ".join(found).replace("0", "|") == order
        has_stats = text.endswith("cycles stats:\n              SAMPLE events:          6\n")
        assert has_stats == ("script" not in command)

    def test_diff_dumps_each_recording_before_its_table(self, hotlens, tmp_path):
        for name in "old", "new":
            out_of_order().write(tmp_path / name)
        text = hotlens("diff", "-D", "-c", "delta", "old", "new", cwd=tmp_path).stdout
        assert re.findall(r"@(\w+) .*event: 9", text) == ["old"] * 6 + ["new"] * 6 and "Baseline" in text

    def test_all_of_a_sample(self, script):
        fields = ("ip tid time addr cpu period read callchain branch_stack regs_user stack_user "
                  "weight_struct data_src transaction regs_intr phys_addr data_page_size code_page_size")
        recording = Recording(Event("cycles", fields, read_format="id total_time_enabled lost",
                                    regs_user=0x81,
                                    regs_intr=2, branch_filter="any counters"))
        recording.capabilities(branch_counter_nr=4, branch_counter_width=2)
        recording.sample(KERNEL, addr=5, cpu=3, read=100, callchain=[CONTEXT_KERNEL, KERNEL],
                         regs_user={7: 9},
                         branch_stack=[Branch(1, 2, 3, True, True, True, 4, 1, counters=5)],
                         stack_user=bytes(24),
                         weight_struct=(1, 2, 17), data_src=5, transaction=0x123, regs_intr={1: 2},
                         phys_addr=0x55,
                         code_page_size=2 << 20)
        assert meanings(script(recording, "-D", "-F", "period").stdout.replace(" . data", "_. data")) == [
            "3 1000001000 0x100 [0x118]: PERF_RECORD_SAMPLE(IP, 0x1): 100/100: 0xffffffff81000000 "
            "period: 1000 addr: 0x5",
            "... FP chain: nr:2", ".....  0: ffffffffffffff80 (PERF_CONTEXT_KERNEL)",
            ".....  1: ffffffff81000000",
            "... branch stack: nr:1",
            ".....  0: 0000000000000001 -> 0000000000000002 3 cycles M AT 0 CALL SPEC_WRONG_PATH",
            "... branch stack counters: nr:1 (counter width: 2 max counter nr:4)",
            ".....  0: 0000000000000005",
            "... user regs: mask 0x81 ABI 64-bit", ".... AX    0x0000000000000000",
            ".... SP    0x0000000000000009",
            "... intr regs: mask 0x2 ABI 64-bit", ".... BX    0x0000000000000002",
            "... ustack: size 24, offset 0xb0", "... weight: 1,0x2,0x11", "_. data_src: 0x5",
            " .. phys_addr: 0x55",
            " .. data page size: N/A", " .. code page size: 2M", "... transaction: 123", "... sample_read:",
            "...... time enabled 000000003b9acde8",
            "..... id 000000000000000a, value 0000000000000064, lost 0",
            " ... thread: :100:100", " ...... dso: <not found>", "       100 "]

    def test_perfs_own_records_and_the_rest(self, script):
        recording = Recording()
        pack = recording.pack
        recording.raw_record(ID_INDEX, pack.words(1, 10, 0, -1, 5))
        recording.raw_record(THREAD_MAP, pack.words(2) + pack("q16xq16x", 5, 6))
        recording.raw_record(CPU_MAP, padded(pack("6H", 0, 4, 0, 2, 3, 5)))
        recording.raw_record(CPU_MAP, padded(pack("3HI", 1, 1, 4, 0x35)))
        recording.raw_record(EVENT_UPDATE, pack.words(0, 10) + c_string("msec"))
        recording.raw_record(120, pack.words(1))
        recording.kernel_record(READ, pack("ii", 100, 100) + pack.words(5, 10))
        recording.kernel_record(AUX, pack.words(16, 32, 6))
        assert [line.split("]: ")[-1] for line in meanings(script(recording, "-D").stdout)] == [
            "PERF_RECORD_ID_INDEX nr: 1", " ... id: 10  idx: 0  cpu: -1  tid: 5",
            "PERF_RECORD_THREAD_MAP nr: 2 threads: 5, 6", "PERF_RECORD_CPU_MAP: 0,2-3,5",
            "PERF_RECORD_CPU_MAP: 0,2,4-5", "PERF_RECORD_EVENT_UPDATE", "... id:    10", "... unit:  msec",
            "PERF_RECORD_UNKNOWN: unhandled!", "PERF_RECORD_READ: 100 100 cycles 5", "... id           : 10",
            ": unhandled!", "PERF_RECORD_AUX offset: 0x10 size: 0x20 flags: 0x6 [OP]"]

    def test_a_pipes_header(self, hotlens, tmp_path):
        lines = meanings(hotlens("script", "-D", "-i", Recording().write(tmp_path / "data", "pipe")).stdout)
        assert lines[0].startswith("-1 -1 0 [0x90]: PERF_RECORD_ATTR, type = 0 (PERF_TYPE_HARDWARE), ")
        assert lines[1] == "0 0x90 [0x58]: PERF_RECORD_FEATURE, # hostname : example"

    @pytest.mark.parametrize("fill", [b"", b"\xff" * 8, b"\xff" * 64, b"\x01\0" * 300], ids=len)
    def test_records_of_every_type_that_are_short_or_senseless(self, script, fill):
        recording = Recording()
        kinds = [kind for kind in range(1, 88) if kind not in (66, AUXTRACE, 81, 83)]  # those have a payload
        for kind in kinds:
            recording.raw_record(kind, fill)
        shows = [f"--show-{kind}-events" for kind in [*LINES, "mmap", "task"]]
        text = script(recording, "--dump-unsorted-raw-trace", "--no-merge-callchains", *shows).stdout
        assert [int(kind) for kind in re.findall(r"\]: event: (\d+)", text)] == kinds
        assert "PERF_RECORD_NAMESPACES: damaged!" in text


class TestChains:
    @pytest.fixture
    def recording(self, program):
        recording = Recording(Event("cycles", "ip tid time period callchain",
                                    flags="mmap comm task sample_id_all defer_callchain defer_output"))
        recording.load(program)
        return recording

    @pytest.fixture
    def frames(self, program):
        calls = program.find("middle", "call"), program.find("main", "call")
        return [program.find("leaf", "mov").address, *(call.address + len(call.code) for call in calls)]

    @pytest.mark.parametrize("options, names", [
        ("", ["shop::add(long) (inlined)", "leaf", "middle", "main"]),
        ("--no-demangle", ["_ZN4shop3addEl (inlined)", "leaf", "middle", "main"]),
        ("--stop-bt other,middle", ["shop::add(long) (inlined)", "leaf", "middle"]),
        ("--stop-bt shop::add(long)", ["shop::add(long) (inlined)"]),
        ("--stop-bt leaf --no-inline", ["leaf"]),
    ])
    def test_names_and_where_they_stop(self, script, recording, frames, options, names):
        recording.sample(frames[0], callchain=[CONTEXT_USER, *frames])
        lines = script(recording, "-F", "ip,sym", *options.split()).lines
        assert [line.split(maxsplit=1)[1] for line in lines if line] == names

    def test_bare_addresses_are_those_that_were_recorded(self, script, recording, frames):
        recording.sample(frames[0], callchain=[CONTEXT_USER, frames[0], frames[2]])
        assert script(recording, "-F", "ip").stdout.split() == [f"{frames[0]:x}", f"{frames[2]:x}"]
        assert "middle" in script(recording, "-F", "ip,sym").stdout

    def test_deferred_frames_on_their_own(self, script, recording, frames):
        recording.sample(KERNEL, callchain=[CONTEXT_KERNEL, KERNEL, CONTEXT_USER_DEFERRED, 0xabc])
        recording.deferred_callchain(0xabc, frames[2:])
        assert script(recording, "-F", "tid,ip,sym", "--no-merge-callchains").lines == [
            "    100 ", "\tffffffff81000000 [unknown]", "\t             abc (cookie)", "",
            "    100 DEFERRED CALLCHAIN [cookie: abc]", f"\t{frames[2]:16x} main", ""]
        for options in [], ["--merge-callchains"], ["-D"]:
            assert f"[unknown]\n\t{frames[2]:16x} main\n" in script(recording, "-F", "ip,sym",
                                                                    *options).stdout


def test_an_address_stands_for_a_range(script, program):
    recording, main = Recording(), program.address("main")
    recording.load(program)
    for offset in range(1, 7):
        recording.sample(main + offset, period=offset)
    assert script(recording, "-F", "period", "-S", hex(main + 2), "--addr-range",
                  "3").stdout.split() == list("234")


def test_the_kernels_path(script, lab):
    vmlinux = lab.compile("void _text(void) {}", f"-nostdlib -static -no-pie -Wl,-e_text,-Ttext={KERNEL:#x}",
                          name="vmlinux")
    recording = Recording()
    recording.kernel(KERNEL, 0x1000, vmlinux.build_id)
    recording.sample(KERNEL)
    options = ["-F", "ip,sym,dso", "-k", vmlinux.path]
    assert script(recording, *options).stdout.split()[1:] == ["_text", "([kernel.kallsyms])"]
    assert script(recording, *options, "--show-kernel-path").stdout.split()[2] == f"({vmlinux.path})"


class TestEventFiles:
    def test_each_event_gets_a_file_beside_the_recording(self, script, tmp_path):
        events = [Event(name) for name in ("cycles:u", "/../../x\n", "_.._.._x_", "unused")]
        recording = Recording(*events)
        recording.comm("shop")
        for number, event in enumerate([*events[:3], events[0]]):
            recording.sample(0x1000, event, period=number)
        lines = script(recording, "--per-event-dump", "-F", "period", "--show-task-events").lines
        assert lines[:2] == ["PERF_RECORD_COMM: shop:100/100",
                             "[ perf script: Wrote 0.000 MB perf.data.cycles:u.dump (2 samples) ]"]
        assert {path.name: path.read_text().split() for path in tmp_path.glob("*.dump")} == {
            "perf.data.cycles:u.dump": ["0", "3"], "perf.data._.._.._x_.dump": ["1"],
            "perf.data._.._.._x_.3.dump": ["2"], "perf.data.unused.dump": []}

    def test_none_is_written_unless_all_can_be(self, script, tmp_path):
        recording = Recording(Event("cycles"), Event("x" * 300))
        recording.sample(0x1000)
        obstacle = tmp_path / f"perf.data.{'x' * 128}.dump"
        obstacle.mkdir()
        assert obstacle.name in script(recording, "--per-event-dump", status=1).stderr
        assert sorted(os.listdir(tmp_path)) == ["perf.data", obstacle.name]


class TestHardwareTraces:
    @pytest.fixture
    def plain(self, program):
        recording = Recording()
        recording.load(program)
        recording.sample(program.find("leaf", "ret").address)
        return recording

    @pytest.mark.parametrize("option", ["--itrace", "--itrace=i0nss1000000", "--itrace=i10us,g16l64",
                                        "--itrace=e+o-ld+aqq", "--no-itrace"])
    def test_without_one_the_option_changes_nothing(self, script, plain, option):
        assert script(plain, option) == script(plain)

    @pytest.mark.parametrize("letters", ["z", "i10zz", "g2000", "l0", "s", "i1m", "e+", "e+1", "0"])
    def test_its_letters_are_checked(self, script, plain, letters):
        assert f"Bad Instruction Tracing options '{letters}'" in script(plain, f"--itrace={letters}",
                                                                        status=2).stderr

    def test_the_shorthands_choose_fields(self, script, plain):
        assert re.fullmatch(r" +program +100 +1.\d{9}: +\w+ leaf\+0x\w \(\S+\) insn: c3\n",
                            script(plain, "--insn-trace").stdout)
        assert script(plain, "--call-trace").stdout == "         program     100     1.000003000: \n"
        assert "raw or disasm" in script(plain, "--insn-trace=hex", status=2).stderr
        graphed = script(plain, "--graph-function", "leaf")
        assert graphed.stdout == "" and "and so no sample" in graphed.stderr

    def test_one_that_is_there_is_not_decoded(self, hotlens, script, plain, tmp_path):
        plain.feature(18, plain.pack.words(0))
        plain.raw_record(AUXTRACE, plain.pack.words(0, 0, 0, 0, 0))
        assert "does not decode" in script(plain).stderr
        assert script(plain, "--no-itrace").stderr == ""
        for command in ("script --itrace=b", "script --insn-trace", "script --call-ret-trace",
                        "report --itrace",
                        "annotate --itrace"):
            assert "does not decode" in hotlens(*command.split(), "-i", tmp_path / "perf.data",
                                                status=1).stderr


def test_a_pipe_is_printed_while_it_is_written(hotlens, tmp_path):
    recording = Recording()
    for _ in range(3):
        recording.sample(0x1000)
        recording.round()
    data = recording.write(tmp_path / "data", form="pipe").read_bytes()
    with subprocess.Popen([hotlens.path, "script", "-F", "ip"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env=hotlens.environment(tmp_path)) as script:
        script.stdin.write(data)
        script.stdin.flush()
        is_early = select.select([script.stdout], [], [], SECONDS_BEFORE_A_HANG)[0]
        assert script.communicate()[0].split() == [b"1000"] * 3 and is_early
