"""evlist, buildid-list and script report."""

import json
import os
import struct

import pytest

from support import Event, Recording
from support.code import SOURCE
from support.perfdata import CONTEXT_USER

FIRST, SECOND, THIRD = (bytes([number] * 20) for number in (1, 2, 3))


def three_libraries(in_mappings=False):
    """A sample lies in z.so, and was called from a.so. m.so is only mapped."""
    recording = Recording(Event("cycles", "ip tid time period callchain"))
    for number, (name, build_id) in enumerate([("z", FIRST), ("a", SECOND), ("m", THIRD)], 1):
        recording.mmap2(f"/lib/{name}.so", number << 16, 4096, build_id=build_id if in_mappings else b"")
        if not in_mappings:
            recording.build_id(f"/lib/{name}.so", build_id)
    recording.sample(0x10010, callchain=[CONTEXT_USER, 0x10010, 0x20010])
    return recording


SAMPLED = [f"{SECOND.hex()} /lib/a.so", f"{FIRST.hex()} /lib/z.so"]


def test_build_ids_of_the_header(hotlens, tmp_path):
    data = three_libraries().write(tmp_path / "perf.data")
    assert hotlens("buildid-list", "-i", data).lines == [SAMPLED[0], f"{THIRD.hex()} /lib/m.so", SAMPLED[1]]
    assert hotlens("buildid-list", "-fH", "-i", data).lines == SAMPLED


@pytest.mark.parametrize("in_mappings, form", [(True, "file"), (True, "pipe"), (False, "pipe")])
def test_without_a_list_the_sampled_binaries_are_shown(hotlens, tmp_path, in_mappings, form):
    data = three_libraries(in_mappings).write(tmp_path / "saved", form)
    assert hotlens("buildid-list", stdin=data.read_bytes()).lines == SAMPLED


def test_a_missing_build_id_is_blank(hotlens, tmp_path):
    recording = Recording()
    recording.mmap2("/lib/a\x1b.so", 0x10000, 4096)
    recording.sample(0x10010)
    data = recording.write(tmp_path / "perf.data")
    assert hotlens("buildid-list", "-i", data).lines == [" " * 41 + r"/lib/a\x1b.so"]


def test_build_id_of_a_binary(hotlens, lab):
    program = lab.compile(SOURCE)
    assert hotlens("buildid-list", "-i", program.path).lines == [program.build_id.hex()]
    plain = lab.compile(SOURCE, "-Wl,--build-id=none")
    assert "has no build id" in hotlens("buildid-list", "-i", plain.path, status=1).stderr


@pytest.mark.skipif(not os.path.exists("/sys/kernel/notes"), reason="the kernel shows no notes")
def test_build_id_of_the_running_kernel(hotlens):
    (build_id,) = hotlens("buildid-list", "-k").lines
    with open("/sys/kernel/notes", "rb") as notes:
        assert b"GNU\0" + bytes.fromhex(build_id) in notes.read()
    first, start, end, name = hotlens("buildid-list", "-m").lines[0].split()
    assert (first, name) == (build_id, "[kernel.kallsyms]") and int(start, 16) <= int(end, 16)


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("form", ["file", "pipe"])
def test_events(hotlens, tmp_path, form, big_endian):
    group = [Event("cycles:pp", "ip tid id weight data_src branch_stack", precise=2, flags="freq mmap2"),
             Event("L1-dcache-store-misses", "ip tid id", type=3, config=0x10100, flags="")]
    last = Event("mine", "ip tid id", type=9, config=5, period=7, flags="defer_output", regs_user=0xff)
    recording = Recording(group, last, big_endian=big_endian)
    recording.feature("pmu_mappings", recording.pack("II", 1, 9) + recording.pack.string("special"))
    recording.round()
    data = recording.write(tmp_path / "perf.data", form)

    def lines(*options):
        return hotlens("evlist", "-i", data, *options).lines

    tip = "# Tip: use 'perf evlist -g' to show group information"
    assert lines() == ["cycles:pp", "L1-dcache-store-misses", "mine", tip]
    assert lines("-g") == ["{cycles:pp,L1-dcache-store-misses}", "mine"]
    assert lines("-F")[::2] == ["cycles:pp: sample_freq=1000", "mine: sample_period=7"]
    assert lines("-v")[:3] == [
        "cycles:pp: type: 0 (PERF_TYPE_HARDWARE), size: 128, config: 0 (PERF_COUNT_HW_CPU_CYCLES), "
        "{ sample_period, sample_freq }: 1000, sample_type: IP|TID|ID|BRANCH_STACK|DATA_SRC|WEIGHT, "
        "read_format: ID, freq: 1, precise_ip: 2, mmap2: 1, branch_sample_type: ANY",
        "L1-dcache-store-misses: type: 3 (PERF_TYPE_HW_CACHE), size: 128, config: 0x10100 "
        "(PERF_COUNT_HW_CACHE_RESULT_MISS | PERF_COUNT_HW_CACHE_OP_WRITE | PERF_COUNT_HW_CACHE_L1D), "
        "{ sample_period, sample_freq }: 1000, sample_type: IP|TID|ID, read_format: ID",
        "mine: type: 9 (special), size: 128, config: 0x5, { sample_period, sample_freq }: 7, "
        "sample_type: IP|TID|ID, read_format: ID, defer_output: 1, sample_regs_user: 0xff"]


def tracing_data(system, *formats):
    """The section that holds the kernel's format files."""
    def sized(text):
        return struct.pack("<Q", len(text)) + text.encode()

    return (b"\x17\x08Dtracing0.6\0" + struct.pack("<BBI", 0, 8, 4096) + b"header_page\0" + sized("")
            + b"header_event\0" + sized("") + struct.pack("<II", 0, 1) + system.encode() + b"\0"
            + struct.pack("<I", len(formats)) + b"".join(map(sized, formats)) + bytes(16))


def test_fields_of_tracepoints(hotlens, tmp_path):
    def format_file(name, number, *fields):
        own = "".join(f"\tfield:{field};\toffset:{8 + 8 * i};\tsize:8;\tsigned:0;\n"
                      for i, field in enumerate(fields))
        return (f"name: {name}\nID: {number}\nformat:\n\tfield:unsigned short common_type;\toffset:0;"
                f'\tsize:2;\tsigned:0;\n\n{own}\nprint fmt: ""\n')

    recording = Recording(Event("shop:sold", type=2, config=7), Event("shop:shut", type=2, config=8), Event())
    recording.round()
    recording.feature(1, tracing_data("shop", format_file("shut", 8), format_file(
        "sold", 7, "char name[8]", "const char *where", "__data_loc char[] note", "long count")))
    data = recording.write(tmp_path / "perf.data")
    assert hotlens("evlist", "--trace-fields", "-i", data).lines == [
        "shop:sold: trace_fields: name,where,note,count", "shop:shut: (no trace field)",
        "cycles: (not a tracepoint)"]
    assert "--trace-fields" in hotlens("evlist", "-i", data).lines[-1]


@pytest.fixture
def chains(lab, tmp_path):
    """Of cycles, hidden has 3 samples under main, which has 1. Of branches, main has 2."""
    program = lab.compile(SOURCE, "-O2 -g -no-pie")
    events = [Event(name, "ip tid time period callchain") for name in ("cycles", "branches")]
    recording = Recording(*events)
    recording.load(program, comm=False)
    recording.comm("shop")
    hot, call = program.address("hidden"), program.find("main", "call.*hidden")
    recording.sample(hot, count=3, callchain=[CONTEXT_USER, hot, call.address + len(call.code)])
    for event, count in zip(events, (1, 2)):
        recording.sample(call.address, event, count=count, callchain=[CONTEXT_USER, call.address])
    return recording.write(tmp_path / "perf.data")


def test_flame_graph_as_a_page(hotlens, browser, chains):
    assert hotlens("script", "report", "flamegraph", "-i", chains, "--allow-download", "-e", "branches",
                   cwd=chains.parent).lines == ["dumping data to flamegraph.html"]
    browser.open(chains.parent / "flamegraph.html")
    assert browser.texts("header a[aria-current]") == ["Flame graph"] and not browser.faults()
    assert browser.texts("header option:checked") == ["branches, 2 samples"]
    words = "script", "report", "flamegraph", "-i", chains, "-o", "-"
    assert "--template" in hotlens(*words, "--template", "mine.html").stderr
    assert 'no event "none"' in hotlens(*words, "-e", "none", status=2).stderr


def test_flame_graph_as_json(hotlens, chains):
    def node(name, value, *children, kind=""):
        return {"n": name, "l": kind, "v": value, "c": list(children)}

    hotlens("script", "-f", "-i", chains, "report", "flamegraph", "--", "-f", "json", cwd=chains.parent)
    assert json.loads((chains.parent / "stacks.json").read_text()) == node(
        "all", 0, node("shop", 0, node("main", 1, node("hidden", 3))), kind="root")


def test_gecko(hotlens, chains):
    words = "script", "report", "gecko", "-i", chains
    hotlens(*words, cwd=chains.parent)
    assert ((chains.parent / "gecko_profile.json").read_bytes()
            == hotlens("export", "--format", "firefox", "-i", chains).output)
    categories = hotlens(*words, "--save-only", "-", "--user-color", "blue").json()["meta"]["categories"]
    assert [each["color"] for each in categories[1:3]] == ["blue", "orange"]
    assert "no colour" in hotlens(*words, "--kernel-color", "mauve", status=2).stderr
