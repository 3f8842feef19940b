"""A dimension is one row of a table, and then works wherever sort keys do."""

import re
import subprocess

import pytest

from support import Event, Recording
from support.terminal import Terminals


@pytest.fixture
def everywhere(hotlens):
    """Checks a key's rows, given as {cell: samples} in their order, in each output that takes keys."""

    def check(data, key, expected, *options):
        arguments = "-s", key, *options
        rows = hotlens.report(data, "-n", *arguments)
        assert [(list(row.values())[-1], int(row["Samples"])) for row in rows] == list(expected.items())
        [table] = hotlens("report", "-i", data, "--json", *arguments).json()["tables"]
        assert {row["keys"][key]: row["counts"][0]["samples"] for row in table["rows"]} == expected
        with Terminals(hotlens) as terminal:
            screen = terminal("report", "-i", data, "-n", *arguments)
            screen.shows(r" *\n.*".join(f" {count} .*{re.escape(cell)}" for cell, count in expected.items()))
            screen.press("q").ends()

    return check


def diff_rows(hotlens, old, new, key, *options):
    """For each row, its cell and its samples on both sides."""
    [table] = hotlens("diff", "--json", "-s", key, *options, old, new).json()["tables"]
    return {row["sides"][0]["keys"][key]: [side["samples"] for side in row["sides"]] for row in table["rows"]}


def test_symbol_size(hotlens, loaded, three, everywhere, tmp_path):
    recording, at = loaded(Event("cycles", "ip tid time period"))
    recording.sample(at("alpha"), count=3)
    recording.sample(0x1234, count=2)
    data, size = recording.write(tmp_path / "data"), str(three.symbols["alpha"].size)
    everywhere(data, "symbol_size", {size: 3, "unknown": 2})
    assert diff_rows(hotlens, data, data, "symbol_size") == {size: [3, 3], "unknown": [2, 2]}


def timed(loaded, path, start):
    """Samples 0, 30, 60, ... 270 ms after `start`, which is in seconds, and all alike but for that."""
    recording, at = loaded(Event("cycles", "ip tid time period"))
    times = [start * 10**9 + step * 30 * 10**6 for step in range(10)]
    for time in times:
        recording.sample(at("alpha"), time=time)
    recording.feature(21, recording.pack.words(times[0], times[-1]))
    return recording.write(path)


def test_time(hotlens, loaded, everywhere, tmp_path):
    data = timed(loaded, tmp_path / "data", 7)
    everywhere(data, "time", {"7.000000": 4, "7.100000": 3, "7.200000": 3})
    for quantum in "250ms", "250000 us", "250000000":
        everywhere(data, "time", {"7.000000": 9, "7.250000": 1}, "--time-quantum", quantum)
    later = timed(loaded, tmp_path / "later", 900)
    assert diff_rows(hotlens, data, later, "time", "--time-quantum", "200ms") == {
        "0.000000": [7, 7], "0.200000": [3, 3]}


@pytest.mark.parametrize("quantum", ["0ms", "1.5s", "2m", "s", "-1", "99999999999999s"])
def test_a_wrong_time_quantum_is_refused(hotlens, quantum):
    assert "write a whole number above 0" in hotlens("report", f"--time-quantum={quantum}", status=2).stderr


def test_time_is_unknown_where_it_was_not_recorded(loaded, counts, tmp_path):
    recording, at = loaded(Event("cycles", "ip tid period"))
    recording.sample(at("alpha"), count=2)
    assert counts(recording.write(tmp_path / "data"), "time") == {"N/A": 2}


def in_cgroups(loaded, path, ids):
    """Three samples in /web, two in /db and one in a cgroup that no record names."""
    recording, at = loaded(Event("cycles", "ip tid time period phys_addr cgroup"))
    for number, name in zip(ids, [b"/web", b"/db"]):
        recording.kernel_record(19, recording.pack.words(number) + name + b"\0")
    for number, count in zip([*ids, 99], [3, 2, 1]):
        recording.sample(at("alpha"), count=count, cgroup=number, phys_addr=ids[0])
    return recording.write(path)


def test_cgroup(hotlens, loaded, everywhere, counts, tmp_path):
    data, swapped = in_cgroups(loaded, tmp_path / "a", [5, 6]), in_cgroups(loaded, tmp_path / "b", [6, 5])
    everywhere(data, "cgroup", {"/web": 3, "/db": 2, "unknown": 1})
    assert diff_rows(hotlens, data, swapped, "cgroup") == {"/web": [3, 3], "/db": [2, 2], "unknown": [1, 1]}
    assert counts(data, "cgroup", "-i", swapped) == {"/web": 6, "/db": 4, "unknown": 2}
    assert hotlens("script", "-i", data, "-F", "cgroup").lines == [" /web"] * 3 + [" /db"] * 2 + [" unknown"]
    assert counts(timed(loaded, tmp_path / "none", 1), "cgroup") == {"N/A": 10}


@pytest.mark.parametrize("arch, word_size, line", [
    ("x86_64", 8, " ABI:2    AX:0x1    R8:0xff unknown:0x0 "),
    ("aarch64", 8, " ABI:2    x0:0x1   x16:0xff    sp:0x0 "),
    ("armv7l", 4, " ABI:1    r0:0x1 unknown:0xff unknown:0x0 "),
    ("ppc64le", 8, " ABI:2    r0:0x1   r16:0xff   r31:0x0 "),
    ("riscv64", 8, " ABI:2    pc:0x1    a6:0xff    t6:0x0 "),
    ("s390x", 8, " ABI:2    R0:0x1   FP0:0xff  FP15:0x0 ")])
def test_user_registers_have_perfs_names(hotlens, tmp_path, arch, word_size, line):
    event = Event("cpu-clock", "ip tid time period regs_user", regs_user=1 | 1 << 16 | 1 << 31)
    recording = Recording(event, arch=arch, word_size=word_size)
    recording.sample(0x1000, regs_user={0: 1, 16: 255})
    recording.sample(0x1000)
    assert hotlens("script", "-i", recording.write(tmp_path / "data"), "-F", "uregs").lines == [line, ""]


@pytest.mark.parametrize("fields", ["uregs", "ip,uregs,insnlen"])
def test_real_user_registers_read_as_in_perf(hotlens, lab, fields):
    program = lab.compile("int main(void) { return 0; }")
    data = lab.record(program, options="-e page-faults:u -c 1 --user-regs")
    perf = subprocess.check_output(["perf", "script", "-i", data, "-F", fields], text=True)
    assert "FLAGS:0x" in perf
    assert hotlens("script", "-i", data, "-F", fields).stdout == perf
