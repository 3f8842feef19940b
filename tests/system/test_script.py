"""hotlens script: perf's line format, field by field. Expected lines are spelled as perf 7.3 spells them."""

import os
import re

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED, data_source

SOURCE = """\
int table[8];
static inline int inner(int *p) { return p[1] * 3; }
static inline int outer(int *p) { return inner(p) + 1; }
__attribute__((noipa)) int leaf(int *p) {
    return outer(p);
}
__attribute__((noipa)) int caller(void) {
    int result = leaf(table);
    return result + 1;
}
int main(void) { return caller(); }
"""
BASE = 0x555555554000


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE)


@pytest.fixture(scope="module")
def leaf(program):
    return BASE + program.address("leaf")


@pytest.fixture(scope="module")
def return_address(program):
    call = program.find("caller", "call")
    return BASE + call.address + len(call.code)


@pytest.fixture
def record(program):
    def make(*events, **options):
        recording = Recording(*events, **options)
        recording.load(program, BASE, data=True, time=1)
        recording.time = 10**9
        return recording
    return make


@pytest.fixture
def script(hotlens, tmp_path):
    def run(recording, *arguments, **options):
        return hotlens("script", "-i", recording.write(tmp_path / "perf.data"), *arguments, **options)
    return run


def test_the_default_line(record, script, program, leaf):
    recording = record(Event("cycles", "ip tid time cpu period"))
    recording.sample(leaf + 3, cpu=7, period=12345, time=123456_789012_345)
    recording.sample(0x1234, pid=7, tid=8, cpu=128, time=123457_000000_000)
    recording.sample(0x1234, pid=-1, time=123458_000000_000)
    assert script(recording).lines == [
        f"         program     100 [007] 123456.789012:      12345 cycles:      {leaf + 3:x} leaf+0x3 "
        f"({program})",
        "              :8       8 [128] 123457.000000:       1000 cycles:              1234 [unknown] "
        "([unknown])",
        "             :-1      -1 [000] 123458.000000:       1000 cycles:              1234 [unknown] "
        "([unknown])",
    ]


@pytest.mark.parametrize("arguments, expected", [
    ("-F comm", "         program "),
    ("-F pid", "    100 "),
    ("-F tid,pid", "    100/101     "),
    ("-F time", "    1.000002: "),
    ("-F time --ns", "    1.000002000: "),
    ("-F period,event", "      1000 cycles: "),
    ("-F ip,sym", "     {leaf:x} leaf"),
    ("-F ip,dsoff", "     {leaf:x} ({program}+{offset:#x})"),
    ("-F ip,srcline", "     {leaf:x}\n  program.c:2"),
    ("-F ip,srcline --full-source-path", "     {leaf:x}\n  {program}.c:2"),
    ("-F insn,insnlen,disasm", " ilen: 3 insn: 8b 47 04\t\tmov 0x4(%rdi),%eax"),
    ("-F addr,weight", "            abcd              33"),
    ("-F data_src", "         5080142 |OP LOAD|LVL L1 hit|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"),
    ("-F -comm,-time,-period,-event,-dso,+pid", "    100/101          {leaf:x} leaf+0x0"),
    ("-F comm -F tid -F +period", "    101       1000 "),
    ("-F tid -F hw:pid -F sw:comm", "    100 "),
])
def test_fields(record, script, program, leaf, arguments, expected):
    recording = record(Event("cycles", "ip tid time period addr weight data_src"))
    recording.fork(100, tid=101)
    recording.sample(leaf, tid=101, addr=0xabcd, weight=33, data_src=data_source("load", "l1 hit"))
    expected = expected.format(leaf=leaf, program=program, offset=leaf - BASE)
    assert script(recording, *arguments.split()).stdout == expected + "\n"


@pytest.mark.parametrize("fields, status, message", [
    ("ip,bogus", 2, 'no field "bogus"'),
    ("ip,+sym", 2, "not both"),
    ("", 2, "at least one"),
    ("any:ip", 2, "hw, sw"),
    ("srcline", 2, "goes with the field ip"),
    ("+cpu", 1, "--sample-cpu"),
    ("brstackinsn", 1, "-j any"),
])
def test_fields_that_cannot_be_printed(record, script, leaf, fields, status, message):
    recording = record()
    recording.sample(leaf)
    result = script(recording, "-F", fields, status=status)
    assert message in result.stderr and not result.stdout


def test_each_kind_of_event_has_its_own_defaults(record, script, leaf):
    fields = "ip period addr weight"
    recording = record(Event("cpu-clock", fields), Event("r1cd", fields), Event("sched:x", fields, type=2))
    for event in recording.events:
        recording.sample(leaf, event, addr=0xabcd, weight=5)
    result = script(recording, "-F", "-comm,-sym,-dso")
    assert result.lines == [f"      1000 cpu-clock:      {leaf:x}",
                            f"      1000      r1cd:             abcd               5     {leaf:x}",
                            "  sched:x: "]
    assert "the format of a tracepoint is missing" in result.stderr
    assert script(recording, "-F", "event", "-F", "sw:", "-F", "trace:").lines == ["     r1cd: "]


def test_a_page_fault_names_its_data(record, script, program, leaf):
    recording = record(Event("page-faults", "ip tid addr"))
    address = BASE + program.address("table") + 4
    recording.sample(leaf, addr=address)
    assert script(recording, "-F", "addr,sym,symoff").lines == [f"    {address:x} table+0x4"]


def test_a_leader_sample_is_a_line_for_each_event_that_counted(record, script, leaf):
    recording = record([Event(name, "ip tid time read", read_format="id group")
                        for name in ("cycles", "branches")])
    recording.sample(leaf, read=[10, 3])
    recording.sample(leaf, read=[25, 3])
    words = script(recording, "-F", "period,event").stdout.split()
    assert words == ["10", "cycles:", "3", "branches:", "15", "cycles:"]


def test_source_text_is_shown_when_a_thread_changes_line(record, script, leaf):
    recording = record()
    for address, tid in (leaf, 100), (leaf, 100), (leaf, 101), (leaf + 3, 100):
        recording.sample(address, tid=tid)
    first, second = (f"|{n}        {SOURCE.splitlines()[n - 1]}" for n in (2, 3))
    assert [line if line[0] == "|" else "" for line in script(recording, "-F", "ip,srccode").lines] == [
        "", first, "", "", first, "", second]


class TestCallChains:
    @pytest.fixture
    def recording(self, record, leaf, return_address):
        recording = record(Event("cycles", "ip tid time period callchain"))
        recording.sample(leaf, callchain=[CONTEXT_USER, leaf, return_address, 0x77, 0x78])
        return recording

    def test_frames(self, recording, script, program, leaf, return_address):
        offset = return_address - BASE - program.address("caller")
        assert script(recording).lines == [
            "program     100     1.000001:       1000 cycles: ",
            f"\t    {leaf:x} inner+0x0 (inlined)",
            f"\t    {leaf:x} outer+0x0 (inlined)",
            f"\t    {leaf:x} leaf+0x0 ({program})",
            f"\t    {return_address:x} caller+{offset:#x} ({program})",
            "\t              77 [unknown] ([unknown])",
            "\t              78 [unknown] ([unknown])",
            "",
        ]

    def test_hidden_and_cut(self, recording, script, leaf):
        assert script(recording, "-G", "-F", "comm,ip").lines == [f"         program      {leaf:x}"]
        assert script(recording, "--max-stack", "1", "-F", "comm,ip").lines == [
            "program ", f"\t    {leaf:x}", ""]

    def test_inlined_frames_and_the_lines_of_calls(self, recording, script):
        text = script(recording, "--inline", "--max-stack", "2", "-F", "ip,sym,srcline").stdout
        assert re.findall(r"\w+ (\w+)\n  (.*)", text) == [
            ("inner", "program.c:2 (inlined)"), ("outer", "program.c:3 (inlined)"), ("leaf", "program.c:5"),
            ("caller", "program.c:8")]

    def test_deferred_user_frames_follow_the_kernel_ones(self, record, script, leaf, return_address):
        recording, kernel = record(Event("cycles", "ip tid time callchain", flags="sample_id_all "
                                         "defer_callchain defer_output")), 0xffffffff81000010
        recording.sample(kernel, callchain=[CONTEXT_KERNEL, kernel, CONTEXT_USER_DEFERRED, 42])
        recording.deferred_callchain(42, [leaf, return_address])
        words = script(recording, "--no-inline", "-F", "ip,sym").stdout.split()
        assert words[1::2] == ["[unknown]", "leaf", "caller"]

    def test_a_hardware_call_stack_stands_for_the_user_frames(self, record, script, leaf, return_address):
        recording = record(Event("cycles", "ip tid callchain branch_stack", branch_filter="user call_stack"))
        recording.sample(leaf + 3, callchain=[CONTEXT_USER, leaf + 3, 0x77],
                         branch_stack=[Branch(return_address - 5, leaf)])
        assert script(recording, "-F", "ip").stdout.split() == [f"{leaf:x}", f"{return_address - 5:x}"]


def test_other_records_among_the_samples(script):
    recording = Recording()
    recording.comm("job", exec=True)
    recording.mmap2("/lib/a.so", 0x1000, 0x2000, 0x3000, inode=9)
    recording.mmap2("/lib/b.so", 0x5000, 0x1000, build_id=b"\xab\xcd", executable=False)
    recording.mmap("/lib/c.so", 0x7000, 0x1000)
    recording.fork(200)
    recording.sample(0x1000, pid=200)
    recording.lost(3)
    recording.exit(pid=200, parent=100)
    tasks = ["             job     100 PERF_RECORD_COMM exec: job:100/100",
             "             job     200 PERF_RECORD_FORK(200:200):(100:100)",
             "             job     200 ",
             "             job     200 PERF_RECORD_EXIT(200:200):(100:100)"]
    assert script(recording, "-F", "comm,tid", "--show-task-events").lines == tasks
    assert script(recording, "-F", "event", "--show-mmap-events", "--show-lost-events").lines == [
        "PERF_RECORD_MMAP2 100/100: [0x1000(0x2000) @ 0x3000 00:00 9 0]: r-xp /lib/a.so",
        "PERF_RECORD_MMAP2 100/100: [0x5000(0x1000) @ 0 <abcd>]: rw-p /lib/b.so",
        "PERF_RECORD_MMAP 100/100: [0x7000(0x1000) @ 0]: x /lib/c.so",
        "cycles: ",
        "PERF_RECORD_LOST lost 3",
    ]


def test_the_header_comes_first(hotlens, record, leaf, tmp_path):
    recording = record()
    recording.sample(leaf)
    data = recording.write(tmp_path / "perf.data")
    os.utime(data, (10**9, 10**9))
    header = hotlens("script", "-i", data, "--header-only").stdout
    assert "# captured on    : Sun Sep  9 01:46:40 2001\n" in header
    assert "# hostname : example\n" in header
    assert hotlens("script", "-i", data, "--header", "-F", "tid").stdout == header + "    100 \n"


@pytest.mark.parametrize("arguments, periods", [
    ("--tid 101", "2"), ("--pid 200", "3"), ("--comms other", "3"), ("--cpu 1-2", "2 3"),
    ("--time 2.5,3.5", "2"), ("--symbols caller", "2"), ("--symbols {leaf:#x}", "1 3"),
    ("--dsos program", "1 2 3"),
])
def test_filters(record, script, leaf, return_address, arguments, periods):
    recording = record(Event("cycles", "ip tid time cpu period"))
    recording.fork(200)
    recording.comm("other", pid=200)
    recording.sample(leaf, period=1, time=2 * 10**9)
    recording.sample(return_address, period=2, tid=101, cpu=1, time=3 * 10**9)
    recording.sample(leaf + 3, period=3, pid=200, cpu=2, time=4 * 10**9)
    recording.sample(0x99, period=4, time=5 * 10**9)
    result = script(recording, "-F", "period", *arguments.format(leaf=leaf - BASE).split())
    assert result.stdout.split() == periods.split()


def test_names_stay_text(script):
    recording = Recording()
    recording.comm("a\x1b[2J\nb")
    recording.mmap2("/x\x07", 0x1000, 0x1000)
    recording.sample(0x1000)
    text = script(recording, "--show-task-events", "--show-mmap-events").stdout
    assert not re.search(r"[\x1b\x07]", text) and text.count("\n") == 3
    assert text.count(r"a\x1b[2J\x0ab") == 4 and text.count(r"/x\x07") == 2


def test_a_short_sample_is_reported(record, script, leaf):
    recording = record()
    recording.sample(leaf)
    recording.raw_record(9, bytes(8))
    result = script(recording)
    assert len(result.lines) == 1 and "1 samples are too short" in result.stderr


@pytest.mark.parametrize("form, compress", [("file", None), ("pipe", 83), ("directory", None)])
def test_time_order_across_rounds_and_threads(record, hotlens, tmp_path, leaf, form, compress):
    """Each processor's buffer comes whole, and one processor is a round late."""
    recording = record(Event("cycles", "ip tid time cpu"))
    rounds, each = 6, 1000
    for turn in range(rounds + 1):
        for cpu in 0, 1:
            first = (turn - cpu) * each
            for n in range(first, first + each) if 0 <= first < rounds * each else ():
                recording.sample(leaf + n % 4, cpu=cpu, tid=100 + 64 * (n % 3), time=10**9 + 2 * n + cpu)
        recording.round()
    data = recording.write(tmp_path / "perf.data", form, compress)
    source = {"stdin": data.read_bytes()} if form == "pipe" else {}
    expected = [f"{100 + 64 * (n // 2 % 3):7}     1.{n:09}:      {leaf + n // 2 % 4:x} leaf+{n // 2 % 4:#x}"
                for n in range(2 * rounds * each)]
    for threads in 1, 3:
        assert hotlens("script", "-i", "-" if source else data, "--ns", "-F", "tid,time,ip,sym,symoff",
                       "--threads", threads, **source).lines == expected


@pytest.mark.parametrize("option, step", [("--reltime", None), ("--deltatime", 2)])
def test_relative_times_count_from_printed_lines(record, script, leaf, option, step):
    recording = record()
    for _ in range(3000):
        recording.sample(0x1234)
        recording.sample(leaf)
    lines = script(recording, option, "-S", "leaf", "-F", "time", "--threads", 4).lines
    assert lines == [f"    0.{step if step and n else 2 * n:06}: " for n in range(3000)]


def test_a_real_recording_agrees_with_report(hotlens, lab, counts):
    program = lab.compile("int main(void) { for (volatile int i = 0; i < 30000000; i++); }")
    data = lab.record(program, options="-e cpu-clock:u -F 5000 -g")
    reported = counts(data, "sym", "--no-children", "-g", "none")
    innermost = re.findall(r"^program +\d+ +[\d.]+: +\d+ cpu-clock:u: \n\t *\w+ (.*?)(?:\+0x\w+)? \(",
                           hotlens("script", "-i", data).stdout, re.M)
    assert len(innermost) == sum(reported.values()) and innermost.count("main") == reported["main"]


def test_a_copied_stack_is_unwound_with_its_inlined_frames(hotlens, lab):
    program = lab.compile("""
        volatile int sink = 1;
        static inline void spin(void) { for (int i = 0; i < 3; i++) sink = i; }
        __attribute__((noipa)) void leaf(void) { spin(); }
        int main(void) { leaf(); return 0; }""", "-O2 -g -no-pie")
    data = lab.watch(program, "sink", options="--call-graph dwarf,1024")
    callers = r"\t *\w+ leaf\n\t *\w+ main\n"
    assert re.search(r"\n\n\t *\w+ spin \(inlined\)\n" + callers,
                     hotlens("script", "-i", data, "-F", "ip,sym").stdout)
    assert re.search(r"\n\n" + callers, hotlens("script", "-i", data, "-F", "ip,sym", "--no-inline").stdout)


def test_the_corpus_has_a_line_for_each_sample_in_time_order(hotlens, corpus):
    for line in (corpus / "index.tsv").read_text().splitlines()[1:]:
        name, samples = line.split("\t")[:2]
        text = hotlens("script", "-i", corpus / name, "-G", "-F", "-sym", "--ns").stdout
        times = [int(seconds + fraction) for seconds, fraction in re.findall(r" (\d+)\.(\d{9}): ", text)]
        assert len(text.splitlines()) == int(samples), name
        assert times == sorted(times), name
