"""`mem report`: report's memory mode with perf's letters, and its dump of samples."""

import pytest

from support import Event, Recording
from support.code import SOURCE


@pytest.fixture
def program(lab):
    return lab.compile(SOURCE, "-O2 -g -no-pie")


@pytest.fixture
def data(program, tmp_path):
    recording = Recording(Event("loads", "ip tid time addr period weight data_src phys_addr data_page_size"))
    recording.load(program)
    recording.sample(program.address("main"), addr=0x7000, weight=30, data_src=0x142, phys_addr=0x9000,
                     data_page_size=2 << 20)
    recording.sample(0x10, addr=0, weight=10, data_src=0x242, phys_addr=0, data_page_size=0, tid=101)
    return recording.write(tmp_path / "perf.data")


@pytest.mark.parametrize("words, options", [
    ("report", ""), ("-f rep -U", "-U"), ("report -s sym -x ;", "-s sym -t ;"),
    ("report -T", "-s mem,snoop,tlb,type"),
    ("report -Ts sym --percent-limit 30", "-s sym,type --percent-limit 30"),
    ("-t store report", "-s mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked"),
])
def test_it_is_the_memory_mode(hotlens, data, words, options):
    expected = hotlens("report", "--mem-mode", "-n", "-i", data, *options.split()).stdout
    assert "75.00%" in expected and hotlens("mem", *words.split(), "-i", data).stdout == expected


def test_dump(hotlens, program, data):
    main = f"{program.address('main'):#x}"
    assert hotlens("mem", "report", "-D", "-i", data).lines == [
        "# PID, TID, IP, ADDR, LOCAL WEIGHT, DSRC, SYMBOL",
        f"100 100 {main} 0x7000 30 0x142 {program.path}:main", "100 101 0x10 0x0 10 0x242 ???:???"]
    assert hotlens("mem", "-p", "report", "-UD", "--data-page-size", "-x,", "-i", data).lines == [
        "# PID, TID, IP, ADDR, PHYS ADDR, DATA PAGE SIZE, LOCAL WEIGHT, DSRC, SYMBOL",
        f"100,100,{main},0x7000,0x0000000000009000,2M,30,0x142,{program.path}:main"]


def test_the_rest_is_perfs(hotlens, data):
    for words in ["record", "report"], ["-t", "load", "record"], []:
        assert "left to perf" in hotlens("mem", *words, env={"PATH": "/nowhere"}, status=127).stderr
    assert "load, store" in hotlens("mem", "report", "-t", "fetch", "-i", data, status=2).stderr


def test_data_in_plain_memory_lacks_no_code(hotlens, program, tmp_path):
    recording = Recording(Event("loads", "ip tid time addr period weight data_src"))
    recording.load(program)
    for start, name in (0x7000_0000, "[heap]"), (0x7100_0000, "//anon"):
        recording.mmap2(name, start, 0x1000, executable=False)
        recording.sample(program.address("main"), addr=start, weight=1, data_src=0x142)
    result = hotlens("mem", "report", "-i", recording.write(tmp_path / "perf.data"), "-F", "+period")

    assert "[heap]" in result.stdout and "Samples  " in result.stdout.split("Overhead")[1]
    assert not result.stderr
