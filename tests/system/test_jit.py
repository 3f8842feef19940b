"""Code made at run time: perf maps, jitdump files and BPF programs."""

import os
import re
import struct
import subprocess

import pytest

from support import Event, Recording
from support.code import annotate, counts
from support.elf import output_of
from support.lab import find_tool
from support.stacks import folded, scripted

PID, CODE = 4_300_000, 0x7f00_0000_0000  # no process has so high an id
ADD, MULTIPLY = b"\x48\x01\xf8\xc3", b"\x48\x0f\xaf\xc7\xc3"


# perf-PID.map

def map_recording(tmp_path, text, offsets):
    recording = Recording(pid=PID)
    recording.mmap2("//anon", CODE, 0x10000)
    for offset in offsets:
        recording.sample(CODE + offset)
    if text is not None:
        (tmp_path / f"perf-{PID}.map").write_text(text)
    return recording.write(tmp_path / "perf.data")


def test_perf_map(hotlens, tmp_path):
    text = f"{CODE + 0x20:x} 10 JS:*two words a.js:1\r\n\n0x{CODE:016x} 0x0010 first\n"
    data = map_recording(tmp_path, text, [0, 0xf, 0x20, 0x10])
    found = counts(hotlens, data, "sym")
    assert (found["first"], found["JS:*two words a.js:1"], len(found)) == (2, 1, 3)
    assert "jitdump" in annotate(hotlens, data).stderr


def test_perf_map_with_reused_addresses_and_bad_lines(hotlens, tmp_path):
    text = f"{CODE:x} 10 oldest\n{CODE + 8:x} 10 older\nnonsense\n{CODE:x} 40 new\n"
    data = map_recording(tmp_path, text, [0, 9, 0x30])
    assert counts(hotlens, data, "sym") == {"oldest or new": 1, "oldest or older or new": 1, "new": 1}
    warnings = hotlens("report", "-i", data, "--stdio").stderr
    assert f"perf-{PID}.map:3:" in warnings and "more than one name" in warnings


@pytest.mark.parametrize("start, gap", [("\ufeff", ""), ("", "\0\0\0"), ("", "\0\0\n"), ("", "\ufeff")])
def test_perf_map_as_other_writers_leave_it(hotlens, tmp_path, start, gap):
    data = map_recording(tmp_path, f"{start}{CODE:x} 10 first\n{gap}{CODE + 16:x} 10 second", [0, 16])
    assert counts(hotlens, data, "sym") == {"first": 1, "second": 1}
    assert hotlens("report", "-i", data, "--stdio").stderr == ""


@pytest.mark.parametrize("text, words", [(None, "was not found"), ("", "names no code")])
def test_missing_or_empty_perf_map(hotlens, tmp_path, text, words):
    result = hotlens("report", "-i", map_recording(tmp_path, text, [0]), "--stdio")
    assert f"perf-{PID}.map {words}" in result.stderr


# jitdump

class MonotonicEvent(Event):
    """As `perf record -k mono` opens it."""

    def attr(self, pack, size):
        plain, clock_id_at = super().attr(pack, size), 92
        return plain[:clock_id_at] + pack("i", 1) + plain[clock_id_at + 4:]


class Dump:
    def __init__(self, order="<", signature=0, machine=62):
        self.order, self.index = order, 0
        self.data = struct.pack(order + "IIIIIIQQ", 0x4a695444, 1, 40, machine, signature, PID, 0, 0)

    def record(self, kind, time, layout, *fields, tail=b""):
        body = struct.pack(self.order + layout, *fields) + tail
        self.data += struct.pack(self.order + "IIQ", kind, 16 + len(body), time) + body

    def load(self, time, name, address, code, lines=()):
        """`lines` are (offset, file, line)."""
        entries = [struct.pack(self.order + "QII", address + offset, line, 0) + os.fsencode(file) + b"\0"
                   for offset, file, line in lines]
        if entries:
            self.record(2, time, "QQ", address, len(entries), tail=b"".join(entries))
        self.index += 1
        self.record(0, time, "IIQQQQ", PID, PID, address, address, len(code), self.index,
                    tail=name.encode() + b"\0" + code)

    def move_last(self, time, old, new, size):
        self.record(1, time, "IIQQQQQ", PID, PID, new, old, new, size, self.index)

    def recording(self, tmp_path, samples):
        """`samples` are (time, address)."""
        path = tmp_path / f"jit-{PID}.dump"
        path.write_bytes(self.data)
        recording = Recording(MonotonicEvent(flags="sample_id_all use_clockid"), pid=PID)
        recording.mmap2(str(path), CODE - 0x1000, 0x1000, time=1)
        recording.mmap2("//anon", CODE, 0x10000, time=2)
        for time, address in samples:
            recording.sample(address, time=time)
        return recording.write(tmp_path / "perf.data")


def frames_of(code, frame_size):
    """An .eh_frame for `code`, whose return address lies `frame_size` bytes up the stack."""
    common = struct.pack("<IIB3s10B2x", 20, 0, 1, b"zR", 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1)
    start = -(-(-len(code) // 8) * 8 + len(common) + 8)
    return common + struct.pack("<IIiIB3B", 16, len(common) + 4, start, len(code), 0, 0x0e, frame_size + 8, 0)


@pytest.mark.parametrize("machine", [62, 0])
def test_generated_code_is_unwound_by_its_logged_rules(hotlens, tmp_path, machine):
    """Python 3.13.0 names no machine."""
    dump, code = Dump(machine=machine), b"\x90" * 11
    for name, offset, frame_size in ("inner", 0, 24), ("outer", 0x40, 8), ("root", 0x80, 0):
        frames = frames_of(code, frame_size)
        dump.record(4, 10, "QQQ", len(frames) + 12, 12, 0, tail=frames + bytes(12))
        dump.load(10, name, CODE + offset, code)
    dump.move_last(20, CODE + 0x80, CODE + 0x100, len(code))
    (tmp_path / f"jit-{PID}.dump").write_bytes(dump.data)
    event = MonotonicEvent("cycles", "ip tid time callchain regs_user stack_user", regs_user=0x1ff,
                           stack_user=64, flags="sample_id_all use_clockid")
    recording = Recording(event, pid=PID)
    recording.mmap2(str(tmp_path / f"jit-{PID}.dump"), CODE - 0x1000, 0x1000, time=1)
    recording.mmap2("//anon", CODE, 0x10000, time=2)
    frame_pointer, stack_pointer, pc = 6, 7, 8
    recording.sample(CODE + 4, time=30, regs_user={frame_pointer: 1, stack_pointer: 0x7000, pc: CODE + 4},
                     stack_user=struct.pack("<24xQ8xQ16x", CODE + 0x45, CODE + 0x105))
    data = recording.write(tmp_path / "perf.data")
    assert folded(hotlens, data) == scripted(hotlens, data) == {"root;outer;inner": 1}
    assert "end early" not in hotlens("report", "-i", data).stderr


@pytest.mark.parametrize("order", "<>")
def test_address_reused_over_time(hotlens, tmp_path, order):
    dump = Dump(order)
    dump.load(100, "adds", CODE, ADD)
    dump.load(200, "multiplies", CODE, MULTIPLY)
    dump.load(300, "moves", CODE + 0x10, MULTIPLY)
    dump.move_last(400, CODE + 0x10, CODE + 0x100, len(MULTIPLY))
    dump.load(500, "overlaps", CODE + 0xff, ADD)
    samples = [(150, CODE), (250, CODE), (251, CODE), (450, CODE + 0x100), (550, CODE + 0x100)]
    assert counts(hotlens, dump.recording(tmp_path, samples), "sym") == {
        "adds": 1, "multiplies": 2, "moves": 1, "overlaps": 1}


def test_call_to_code_of_another_generation_is_named(hotlens, tmp_path):
    """Only if nothing else ever lay there."""
    dump = Dump()
    dump.load(100, "stub", CODE + 0x100, ADD)
    dump.load(100, "earlier", CODE + 0x200, ADD)
    dump.load(100, "replaced", CODE, ADD)
    dump.load(200, "caller", CODE, struct.pack("<BiBiB", 0xe8, 0x100 - 5, 0xe8, 0x200 - 10, 0xc3))
    dump.load(300, "later", CODE + 0x201, ADD)
    listing = annotate(hotlens, dump.recording(tmp_path, [(250, CODE)])).stdout
    assert "stub" in listing and "earlier" not in listing


def test_jitted_code_and_lines(hotlens, tmp_path):
    script = tmp_path / "job.lua"
    script.write_text("function multiplies(a, b) local product = a * b\nreturn product end\n")
    dump = Dump()
    dump.load(100, "adds", CODE, ADD)
    dump.load(200, "multiplies", CODE, MULTIPLY, [(0, script, 1), (4, b"\xff", 2)])
    data = dump.recording(tmp_path, [(150, CODE), (250, CODE), (251, CODE + 4), (252, CODE + 4)])
    assert re.search(r"100\.00.*add +%rdi", annotate(hotlens, data, "adds").stdout)
    assert re.search(r"a \* b.*imul.*return product.*ret", annotate(hotlens, data, "multiplies").stdout, re.S)
    lines = counts(hotlens, data, "srcline")
    assert (lines["job.lua:1"], lines["job.lua:2"]) == (1, 2)


def test_v8_lines_are_moved_and_its_spoiled_file_names_restored(hotlens, tmp_path):
    freed = b"8\xb4\x01" + bytes(5) + b"\x1bJ\x1c\x8d>f{\xd4"
    dump = Dump(signature=0xdeadbeef)
    dump.load(100, "JS:*get size /srv/application/job.js:1:13", CODE, MULTIPLY + ADD,
              [(0x40, freed + b"/job.js", 7), (0x44, freed + b"/other.js", 8), (0x45, "/srv/whole.js", 9)])
    data = dump.recording(tmp_path, [(150, CODE), (151, CODE + 4), (152, CODE + 5)])
    lines = counts(hotlens, data, "srcline")
    assert {line for line in lines if re.fullmatch(r".*:[789]", line)} == {"job.js:7", "whole.js:9"}


def test_cut_dump_gives_its_whole_records(hotlens, tmp_path):
    dump = Dump()
    dump.load(100, "whole", CODE, ADD)
    dump.load(100, "cut", CODE + 0x10, ADD)
    dump.data = dump.data[:-2]
    result = hotlens("report", "-i", dump.recording(tmp_path, [(150, CODE), (151, CODE + 0x10)]), "--stdio")
    assert "whole" in result.stdout and "[.] cut" not in result.stdout and "is cut short" in result.stderr


# The optimised code is the first to touch these pages, so that its one store takes their faults.
JAVASCRIPT = """\
function hot(bytes) {
  for (let i = 0; i < bytes.length; i += 4096)
    bytes[i] = i % 251;
}
%PrepareFunctionForOptimization(hot);
hot(new Uint8Array(10000));
%OptimizeFunctionOnNextCall(hot);
hot(new Uint8Array(64 << 20));
"""


def test_node(hotlens, lab, tmp_path):
    (tmp_path / "job.js").write_text(JAVASCRIPT)
    data = lab.record(find_tool("node"), "--perf-prof", "--allow-natives-syntax", "job.js", folder=tmp_path,
                      options="-N -k mono -e page-faults:u -c 1")
    (function,) = [name for name in counts(hotlens, data, "sym") if "*hot" in name]
    listing = annotate(hotlens, data, function).stdout
    assert re.search(r"100\.00.*mov", listing)
    if int(re.match(r"v(\d+)", output_of("node", "--version"))[1]) >= 20:  # 18 garbles its files' names
        assert list(counts(hotlens, data, "srcline", "--symbols", function)) == ["job.js:3"]
        assert "bytes[i] = i % 251;" in listing


# BPF

BPF_PROGRAM = """\
__attribute__((noinline)) static int stir(unsigned seed)
{
    for (int i = 0; i < 500; i++)
        seed = seed * seed + 12345;
    return seed;
}
__attribute__((section("socket"))) int churn(unsigned *packet_length)
{
    return stir(*packet_length) & 1;
}
"""
BPF_LOADER = """\
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
int main(int count, char **words)
{
    char packet[64] = "";
    LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = packet, .data_size_in = 64, .repeat = atoi(words[2]));
    struct bpf_object *object = bpf_object__open(words[1]);
    if (!object || bpf_object__load(object))
        return errno == EPERM || errno == ENOSYS ? 77 : 1;
    return bpf_prog_test_run_opts(bpf_program__fd(bpf_object__next_program(object, NULL)), &run) != 0;
}
"""


def test_bpf(hotlens, lab, tmp_path):
    program = lab.compile({"filter.c": BPF_PROGRAM}, "-target bpf -O2 -g -fno-unroll-loops -c", "clang",
                          folder=tmp_path)
    loader = lab.compile(BPF_LOADER, "-O1 -lbpf")
    if subprocess.run([loader, program, "1"], capture_output=True).returncode == 77:
        pytest.skip("no privilege to load a BPF program")
    (tmp_path / "filter.c").unlink()
    data = tmp_path / "perf.data"
    output_of("perf", "record", "-N", "-e", "cpu-clock:k", "-o", data, "--", loader, program, "400000")

    # No event but a timer samples BPF code. Nearly all of the run is in this one function.
    (stir,) = filter(re.compile("bpf_prog_[0-9a-f]{16}_stir").fullmatch, counts(hotlens, data, "sym"))
    assert re.search(r"seed = seed \* seed \+ 12345;.*imul", annotate(hotlens, data, stir).stdout, re.S)
    assert any(line.startswith("filter.c:") for line in counts(hotlens, data, "srcline"))
