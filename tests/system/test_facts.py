"""--header, --stats, --tasks and --mmaps, whose lines are perf's."""

import pytest

from support import Event, Recording


def described(big_endian=False):
    recording = Recording([Event("cycles", flags="freq"), Event("branches", flags="")], big_endian=big_endian)
    pack = recording.pack

    def strings(*texts):
        return pack.counted([pack.string(text) for text in texts])

    for name, body in {
        "nrcpus": pack("II", 2, 1), "cmdline": ["perf", "it's"], 10: pack.words(4096),
        13: strings("0-1") + strings("0", "1") + pack("4I", 0, 0, 4, 0) + strings("0-1") + pack("II", 0, 1),
        14: pack("IIQQ", 1, 0, 4096, 1024) + pack.string("0-1"),
        20: pack("6I", 1, 1, 2, 64, 8, 8) + b"".join(map(pack.string, ["Unified", "512K", "0"])),
        21: pack.words(1999999999, 3999999999),
        22: pack.words(1, 1 << 27, 1, 0, 66, 66, 0xf << 60 | 0b101, 0b11), 23: pack.words(1),
        25: pack("I", 0), 28: pack("I", 1) + pack.string("branches") + pack.string("32"),
        29: pack("IIQQ", 1, 4, 10**18 + 5000, 7), 33: pack("II", 62, 0), 34: pack("I", 64),
    }.items():
        recording.feature(name, body)
    recording.sample(0x1000)
    return recording


FEATURES = """\
# hostname : example
# arch : x86_64
# nrcpus online : 1
# nrcpus avail : 2
# total memory : 4096 kB
# cmdline : perf it\\'s\x20
# sibling sockets : 0-1
# sibling dies    : 0-1
# sibling threads : 0
# sibling threads : 1
# CPU 0: Core ID 0, Die ID 0, Socket ID 0
# CPU 1: Core ID 4, Die ID 1, Socket ID 0
# node0 meminfo  : total = 4096 kB, free = 1024 kB
# node0 cpu list : 0-1
# group: {cycles,branches}
# CPU cache info:
#  L2 Unified             512K [0]
# time of first sample : 1.999999
# time of last sample : 3.999999
# sample duration :   2000.000 ms
# memory nodes (nr 1, block size 0x8000000):
#    0 [1024M]: 0,2,60-65
# clockid frequency: 1000 MHz
# bpf_prog_info empty
# cpu pmu capabilities: branches=32
# clockid: monotonic_raw (4)
# reference time: 2001-09-09 01:46:40.000005 = 1000000000.000005 (TOD) = 0.000000007 (monotonic_raw)
# e_machine : 62
#   e_flags : 0
# cacheline size: 64""".splitlines()


@pytest.mark.parametrize("big_endian", [False, True])
def test_header(hotlens, tmp_path, big_endian):
    data = described(big_endian).write(tmp_path / "perf.data")
    lines = hotlens("report", "--header-only", "-I", "-i", data).lines
    assert lines[0] == lines[-2] == "# ========" and lines[1].startswith("# captured on    : ")
    assert lines[2:6] == ["# header version : 1", "# data offset    : 408", "# data size      : 48",
                          "# feat offset    : 456"]
    assert lines[6:12] + lines[14:-3] == FEATURES
    assert lines[12].startswith("# event : name = cycles, , id = { 10 }, type = 0 (PERF_TYPE_HARDWARE), size")
    assert lines[-3].startswith("# missing features: TRACING_DATA BUILD_ID OSRELEASE VERSION CPUDESC CPUID B")
    short = hotlens("report", "--header", "-i", data).stdout
    assert "# CACHE info available, use -I to display\n" in short and "100.00%" in short


def test_header_of_a_pipe(hotlens, tmp_path):
    data = described().write(tmp_path / "saved", "pipe").read_bytes()
    lines = hotlens("report", "--header-only", "--show-info", stdin=data).lines
    assert "captured on" in lines[1] and lines[5:8] == ["# feat offset    : 0", "# ========", "#"]
    assert lines[8:14] + lines[16:] == FEATURES


@pytest.mark.parametrize("filling", [b"\xff" * 3, b"\xff" * 64, b"\1\0\0\0" * 16, b"\x1b[2J" * 8])
def test_damaged_features_are_harmless(hotlens, tmp_path, filling):
    recording = Recording()
    for feature in set(range(3, 40)) - {19, 24, 27}:
        recording.feature(feature, filling)
    recording.sample(0x1000)
    text = hotlens("report", "--header-only", "-I", "-i", recording.write(tmp_path / "perf.data")).stdout
    assert text.endswith("# ========\n#\n") and "\x1b" not in text and len(text) < 10000


def test_header_names_bpf_programs(hotlens, corpus):
    text = hotlens("report", "--header-only", "-i", corpus / "x86-lbr-spec-5.19.data").stdout
    assert ("# bpf_prog_info 8:\n# \tsub_prog 0: bpf_prog_1b71ec9633e0e8da_fentry_blk_account_io_done addr "
            "0xffffffffc021ca70 size 3797\n") in text


def test_stats_with_what_is_empty(hotlens, tmp_path):
    data = described().write(tmp_path / "perf.data")
    assert hotlens("report", "--stats", "-i", data).lines == [
        "", "Aggregated stats:", "               TOTAL events:          1",
        "              SAMPLE events:          1  (100.0%)", "cycles stats:",
        "              SAMPLE events:          1"]
    lines = hotlens("report", "--stats", "--no-skip-empty", "-i", data).lines
    assert lines[3] == "                MMAP events:          0  ( 0.0%)" and lines[-1] == "branches stats:"
    assert "--stats" in hotlens("report", "--stats", "--tasks", "-i", data, status=2).stderr


def test_tasks_and_their_mappings(hotlens, tmp_path):
    recording = Recording()
    recording.comm("shell")
    recording.mmap2("/bin/shell", 0x1000, 0x3000, inode=7)
    recording.fork(300)
    recording.fork(200)
    recording.comm("child", pid=200)
    recording.fork(200, tid=201)
    recording.mmap2("/lib/a.so", 0x2000, 0x1000, 0x5000, build_id=b"\xab" * 4, executable=False, pid=200)
    recording.exit(pid=300)
    recording.fork(300, parent=50)
    data = recording.write(tmp_path / "perf.data")
    assert hotlens("report", "--tasks", "-i", data).lines == [
        "#      pid      tid     ppid  comm",
        "         0        0       -1 |swapper",
        "        50       50       -1 | :50",
        "       300      300       50 |  :300",
        "       100      100       -1 | shell",
        "       200      200      100 |  child",
        "       200      201      200 |   child",
        "       300      300      100 |  shell"]
    lines = hotlens("report", "--mmaps", "-i", data).lines
    assert lines[5] == " " * 33 + "1000-4000 r-xp 00000000 7 /bin/shell"
    assert lines[11:14] == [" " * 35 + mapping for mapping in (
        "1000-2000 r-xp 00000000 7 /bin/shell", "2000-3000 rw-p 00005000 abababab /lib/a.so",
        "3000-4000 r-xp 00002000 7 /bin/shell")]


def test_tasks_that_are_their_own_ancestors(hotlens, tmp_path):
    recording = Recording()
    for child, parent in (1, 2), (2, 1), (3, 3), (0, 1):
        recording.fork(child, parent)
    lines = hotlens("report", "--mmaps", "-i", recording.write(tmp_path / "perf.data")).lines
    assert sorted(line.split()[1] for line in lines[1:]) == list("0123")
