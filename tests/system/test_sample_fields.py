"""The rarer values of a sample, as sort keys and as fields of script. Texts are those of perf 7.3."""

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER

ALL = """ip tid time cpu period addr weight_struct transaction regs_intr regs_user phys_addr data_page_size
    code_page_size"""
TOPOLOGY, CLOCK, NAMESPACES, SWITCH = 13, 29, 16, 14


@pytest.fixture
def data(tmp_path):
    """Three samples of one kind, and one of another."""
    recording = Recording(Event("cycles", ALL, regs_intr=0b11 | 1 << 32, regs_user=0b100))
    pack = recording.pack
    recording.feature("nrcpus", pack("II", 2, 2))
    recording.feature(TOPOLOGY, 2 * pack.counted([pack.string("0-1")]) + pack("4I", 0, 0, 0, 1))
    recording.feature(CLOCK, pack("IIQQ", 1, 1, 1_700_000_000_123_456_789, 500_000_000))
    recording.mmap2("/no/code", 0x1000, 0x3000)
    recording.mmap2("/no/data", 0x10000, 0x1000, executable=False)
    recording.comm("pool-12-of-3")
    recording.kernel_record(NAMESPACES, pack("iiQ", 100, 100, 7) + pack.words(*[0] * 12, 4, 0xeffffffb))
    for address in 0x10048, 0x10050, 0x10078:
        recording.sample(0x1100, cpu=1, addr=address, weight_struct=(5, 6, 7), transaction=0x12_0000_0032,
                         regs_intr={0: 1, 1: 2, 32: 9}, regs_user={2: 3}, phys_addr=0xabc,
                         data_page_size=2 << 20, code_page_size=4096)
    recording.kernel_record(NAMESPACES, pack("iiQ", 100, 100, 7) + pack.words(*[0] * 12, 4, 0xf0000001))
    recording.comm("main")
    recording.sample(0x9000, mode="hypervisor", addr=0x99999, weight_struct=(1, 2, 3), transaction=0x45,
                     data_page_size=1 << 30)
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("key, title, three, one", [
    ("comm_nodigit", "CommandNoDigit", "pool-<N>-of-<N>", "main"),
    ("socket", "Socket", "001", "000"),
    ("transaction", "Transaction", "TX RETRY CON NEITHER :12", "EL SYNC CAP-WRITE"),
    ("dso_size", "DSO size", "12288", "unknown"),
    ("cgroup_id", "cgroup id (dev/inode)", "4/0xeffffffb", "4/0xf0000001"),
    ("code_page_size", "Code Page Size", "4K", "N/A"),
    ("data_page_size", "Data Page Size", "2M", "1024M"),
    ("ins_lat", "INSTR Latency", "18", "2"),
    ("retire_lat", "Retire Latency", "21", "3"),
    ("local_retire_lat", "Local Retire Latency", "7", "3"),
    ("p_stage_cyc", "Pipeline Stage Cycle", "21", "3"),
    ("local_p_stage_cyc", "Local Pipeline Stage Cycle", "7", "3"),
    ("addr", "Address", "0x1100", "0x9000"),
    ("symbol_iaddr", "Code Symbol", "[.] 0x0000000000001100", "[H] 0x0000000000009000"),
    ("dcacheline", "Data Cacheline", "[.] 0x0000000000010040", "[X] 0x0000000000099980"),
    ("phys_daddr", "Data Physical Address", "[.] 0x0000000000000abc", "[H] 0000000000000000"),
])
def test_keys(hotlens, data, key, title, three, one):
    rows = hotlens.report(data, "-n", "-s", key)
    assert [(row[title], row["Samples"]) for row in rows] == [(three, "3"), (one, "1")]


def test_samples_that_differ_only_in_their_address_have_rows_of_their_own(counts, tmp_path):
    recording = Recording()
    for address in 0x1000, 0x1001, 0x1001:
        recording.sample(address)
    assert counts(recording.write(tmp_path / "perf.data"), "addr") == {"0x1000": 1, "0x1001": 2}


@pytest.mark.parametrize("mode", ["-b", "--branch-history"])
def test_sums_over_the_branches_of_a_row(hotlens, tmp_path, mode):
    recording = Recording(Event("cycles", "ip tid time period branch_stack callchain"))
    recording.mmap2("/no/code", 0x1000, 0x3000)
    recording.sample(0x1100, callchain=[CONTEXT_USER, 0x1100], count=2, branch_stack=[
        Branch(0x1200, 0x1100, 10), Branch(0x1300, 0x1180, 20, True), Branch(0x1400, 0x1280, 3, abort=True),
        Branch(0x1500, 0x1380, 7)])
    keys = "comm,callchain_branch_predicted,callchain_branch_abort,callchain_branch_cycles"
    [table] = hotlens("report", "-i", recording.write(tmp_path / "perf.data"), "--json", mode, "-s",
                      keys).json()["tables"]
    assert [list(row["keys"].values())[1:] for row in table["rows"]] == [["75.0%", "2", "10"]]


@pytest.mark.parametrize("arguments, first, last", [
    ("-F misc,cpu", "[001] U     ", "[000] H     "),
    ("-F tod", "2023-11-14 22:13:20.623461 ", "2023-11-14 22:13:20.623466 "),
    ("-F tod,time --ns", "2023-11-14 22:13:20.623461789     1.000005000: ",
     "2023-11-14 22:13:20.623466789     1.000010000: "),
    ("-F uregs,iregs", " ABI:2    AX:0x1    BX:0x2  XMM0:0x9  ABI:2    CX:0x3 ", ""),
    ("-F code_page_size,data_page_size,phys_addr,ip", f"{'1100':>17}{'abc':>16} 2M 4K",
     f"{'9000':>17}{'0':>16} 1024M N/A"),
    ("-F event,flags,callindent,synth,ipc,machine_pid,vcpu", "cycles: " + 24 * " ", "cycles: " + 24 * " "),
    ("-F ipc", "", ""),
    ("-F comm,cpu -L", "pool-12-   1 ", "    main   0 "),
    ("-F synth:comm -F hw:cpu", "[001] ", "[000] "),
])
def test_fields(hotlens, data, arguments, first, last):
    assert hotlens("script", "-i", data, *arguments.split()).lines[::3] == [first, last]


def test_the_time_of_day_is_local(hotlens, data):
    lines = hotlens("script", "-i", data, "-F", "tod", env={"TZ": "JST-9"}).lines
    assert lines[0] == "2023-11-15 07:13:20.623461 "


def test_misc_of_other_records(hotlens, tmp_path):
    recording = Recording()
    recording.comm("next", exec=True)
    recording.mmap2("/no/data", 0x1000, 0x1000, executable=False)
    for misc in 1 << 13, 3 << 13, 0:
        recording.kernel_record(SWITCH, misc=misc)
    lines = hotlens("script", "-i", recording.write(tmp_path / "perf.data"), "-F", "misc",
                    "--show-task-events", "--show-mmap-events", "--show-switch-events").lines
    assert [line[:6].strip() for line in lines] == ["E", "UM", "S", "Sp", ""]


def test_bpf_output(hotlens, tmp_path):
    recording = Recording(Event("bpf-output", "ip tid time raw", type=1, config=10))
    for raw in b"hello world\0", b"a\x1bcd":
        recording.sample(0x1000, raw=raw)
    data = recording.write(tmp_path / "perf.data")
    assert hotlens("script", "-i", data, "-F", "event,bpf-output").lines == [
        "bpf-output: ",
        "      BPF output: 0000: 68 65 6c 6c 6f 20 77 6f  hello wo",
        "                  0008: 72 6c 64 00              rld.    ",
        '      BPF string: "hello world"',
        "",
        "bpf-output: ",
        "      BPF output: 0000: 61 1b 63 64              a.cd    ",
        ""]


def test_metrics_of_a_group(hotlens, data, tmp_path):
    names = "cycles", "instructions", "task-clock", "page-faults"
    recording = Recording([Event(name, "ip tid time read", read_format="id group") for name in names])
    recording.sample(0x1000, read=[2000, 5000, 1000, 0])
    recording.sample(0x1000, read=[3000, 5500, 3000, 1])
    lines = hotlens("script", "-i", recording.write(tmp_path / "group.data"), "-F", "tid,metric").lines
    assert [line.split("\t")[1] for line in lines if "\t" in line] == [
        "metric:     2.50 instructions  insn_per_cycle", "metric:     2.00 GHz  cycles_frequency",
        "metric:     0.00 faults/sec  page_faults_per_second",
        "metric:     0.50 instructions  insn_per_cycle", "metric:     0.50 GHz  cycles_frequency",
        "metric: 500000.00 faults/sec  page_faults_per_second"]
    assert "Record with a group" in hotlens("script", "-i", data, "-F", "tid,metric").stderr


@pytest.mark.parametrize("fields, status, message", [
    *((name, 1, f"Samples for 'cycles' event do not have {attribute} attribute set. Cannot print '{name}' "
       "field. Record with -")
      for name, attribute in [("addr", "ADDR"), ("iregs", "IREGS"), ("ins_lat", "WEIGHT_STRUCT"),
                              ("phys_addr", "PHYS_ADDR"), ("data_page_size", "DATA_PAGE_SIZE")]),
    ("tod", 1, "Can't provide 'tod' time, missing clock data. Record with -k"),
    ("brstackinsn", 1, "Display of branch stack assembler requested, but non all-branch filter set"),
    ("ip,brstack", 0, "so it is left out. Record with -b"),
    ("hw:ip,addr", 0, "so it is left out. Record with -d"),
])
def test_fields_that_were_not_recorded(hotlens, tmp_path, fields, status, message):
    recording = Recording()
    recording.sample(0x1000)
    result = hotlens("script", "-i", recording.write(tmp_path / "perf.data"), "-F", fields, status=status)
    assert message in result.stderr and result.stdout.split() == ([] if status else ["1000"])
