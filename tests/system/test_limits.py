"""Inputs that are endless, circular or far too large end quickly, and say so."""

import lzma
import os
import random
import re
import shutil
import struct

import pytest
import zstandard

from support import Elf, Event, Recording
from support.code import counts
from support.commands import COMMANDS, SOURCE, command_line, sample_everywhere
from support.elf import output_of
from support.mishap import mishap_environment
from support.perfdata import CONTEXT_USER

PID, CODE, KERNEL = 4_300_000, 0x7f00_0000_0000, 0xffffffffc0000000
AUXTRACE = 71
WITH_TYPES = ["annotate --data-type", "annotate --data-type --json", "annotate --code-with-type --explain",
              "layout", "html", "diff -s typeoff,data"]


# Paths that are not files

@pytest.mark.parametrize("command", COMMANDS)
def test_recorded_paths_that_are_fifos_and_devices(hotlens, lab, tmp_path, command):
    program = lab.compile(SOURCE, "-O2 -g", folder=tmp_path)
    (tmp_path / "program.c").unlink()
    for name in "program.c", "program.dwp", "library.so", "driver.ko", "perf-100.map", "jit-100.dump":
        os.mkfifo(tmp_path / name)
    recording = sample_everywhere(program)
    paths = [tmp_path / "library.so", "/dev/zero", "//anon", tmp_path / "jit-100.dump"]
    for number, path in enumerate(paths):
        recording.mmap2(str(path), CODE + 0x1000 * number, 0x1000)
        recording.sample(CODE + 0x1000 * number)
    recording.mmap(str(tmp_path / "driver.ko"), KERNEL, 0x1000, mode="kernel", pid=-1, tid=0)
    recording.sample(KERNEL)
    said = hotlens(*command_line(command, recording.write(tmp_path / "perf.data")), "-v").stderr
    for name in "library.so", "driver.ko", "perf-100.map", "jit-100.dump":
        assert f"{tmp_path / name}: not a regular file" in said


def test_a_device_is_no_recording(hotlens):
    assert "/dev/zero: not a regular file" in hotlens("report", "-i", "/dev/zero", status=1).stderr


def test_text_file_past_the_limit(hotlens, loaded, tmp_path):
    with open(tmp_path / "list", "wb") as sparse:
        sparse.truncate((2 << 30) + 1)
    result = hotlens("report", "-i", loaded()[0].write(tmp_path / "perf.data"), "--symbols",
                     f"file://{tmp_path}/list", status=1)
    assert "larger than the limit of 2 GiB" in result.stderr


# What unpacks to too much

def repeated_samples(samples_in_a_record):
    """A recording with 10,000 compressed records in one round, each of so many samples of 60 KB."""
    recording = Recording(Event("cycles", "ip tid time raw"))
    recording.sample(CODE, raw=bytes(60000))
    packed = zstandard.compress(recording.records.pop().data * samples_in_a_record)
    recording.round()
    for _ in range(10000):
        recording.raw_record(81, packed)
    return recording


def test_compressed_records_that_would_fill_the_memory(hotlens, lab, tmp_path):
    result = hotlens("report", "-i", repeated_samples(2).write(tmp_path / "perf.data"), status=1,
                     env=mishap_environment(hotlens, lab, "PAGES", 1000))
    assert "three quarters of this machine's memory" in result.stderr


@pytest.mark.parametrize("command", ["report", "script"])
def test_recording_that_unpacks_to_too_much(hotlens, tmp_path, command):
    recording = Recording()
    recording.sample(CODE)
    recording.raw_record(81, zstandard.compress(struct.pack("<IHHQ", AUXTRACE, 0, 16, 1 << 40)))
    zeros = zstandard.compress(bytes(64 << 20))
    for _ in range(1000):  # 64 GB of a hardware trace
        recording.raw_record(81, zeros)
    result = hotlens(command, "-i", recording.write(tmp_path / "perf.data"), status=1)
    assert "unpack to more than the limit of 10000 times their size" in result.stderr


@pytest.fixture(scope="module")
def bomb():
    """An ELF file's first bytes, and then more zeros than zlib could pack into as few bytes."""
    return lzma.compress(b"\x7fELF\2\1\1" + bytes(8 << 20), preset=0)


def test_module_that_unpacks_to_too_much(hotlens, bomb, tmp_path):
    (tmp_path / "driver.ko.xz").write_bytes(bomb)
    recording = Recording()
    recording.mmap(str(tmp_path / "driver.ko.xz"), KERNEL, 0x1000, mode="kernel", pid=-1, tid=0)
    recording.sample(KERNEL)
    assert "unpacks to too much" in hotlens("report", "-i", recording.write(tmp_path / "perf.data")).stderr


def test_embedded_symbols_that_unpack_to_too_much(hotlens, lab, bomb, tmp_path):
    program = Elf(shutil.copy(lab.compile(SOURCE), tmp_path))
    recording = sample_everywhere(program)
    (tmp_path / "bomb").write_bytes(bomb)
    output_of("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/bomb", program)
    said = hotlens("report", "-i", recording.write(tmp_path / "perf.data")).stderr
    assert ".gnu_debugdata is damaged or unpacks to too much" in said


def section_offset(program, name):
    return int(re.search(rf"{name} +\w+ +\w+ (\w+)", output_of("readelf", "--wide", "-S", program))[1], 16)


def test_section_that_claims_a_terabyte(hotlens, lab, tmp_path):
    program = Elf(shutil.copy(lab.compile(SOURCE, "-O2 -g -gz"), tmp_path))
    recording = sample_everywhere(program)
    contents = bytearray(program.path.read_bytes())
    struct.pack_into("<Q", contents, section_offset(program, ".debug_info") + 8, 1 << 40)
    program.path.write_bytes(contents)
    result = hotlens("annotate", "-i", recording.write(tmp_path / "perf.data"))
    assert "imul" in result.stdout and ".debug_info is damaged" in result.stderr


# Sizes and depths

def test_too_many_events(hotlens, tmp_path):
    recording = Recording(attr_size=64)
    recording.feature("event_desc", None)
    recording.events *= 16385
    result = hotlens("report", "-i", recording.write(tmp_path / "perf.data"), status=1)
    assert "more than 16384 events" in result.stderr


def test_function_past_the_limit(hotlens, lab, tmp_path):
    source = ".globl main; .type main, @function; main: .fill 16 << 20, 1, 0x90; ret; .size main, . - main"
    program = lab.compile({"huge.s": source}, "-Wl,-z,noexecstack")
    recording = Recording()
    recording.sample(recording.load(program) + program.address("main"))
    data = recording.write(tmp_path / "perf.data")
    assert counts(hotlens, data, "sym") == {"main": 1}
    for command in "annotate", "report -s type":
        assert "main is larger than the limit of 16 MiB" in hotlens(*command_line(command, data)).stderr


@pytest.mark.parametrize("command", ["report --stdio", "report --json", "script", "export --format folded"])
def test_the_deepest_stack_that_a_record_holds(hotlens, loaded, tmp_path, command):
    recording, at = loaded(Event("cycles", "ip tid time period callchain"))
    callers = random.Random(1).choices([at("alpha", 1), at("beta", 1), at("gamma_", 1)], k=8100)
    recording.sample(at("alpha"), callchain=[CONTEXT_USER, at("alpha"), *callers, at("main", 1)])
    words = command_line(command, recording.write(tmp_path / "perf.data"))
    assert "main" not in hotlens(*words, "--max-stack", 127).stdout
    assert "main" in hotlens(*words).stdout


def nest(count, first, step):
    return first + "".join(step.format(inner=number, outer=number + 1) for number in range(count))


NESTED = {
    "structs": nest(300, "typedef struct { long a, b; } t0;", "typedef struct {{ t{inner} m; }} t{outer};")
    + "long walk(t300 *p) { return p->" + "m." * 300 + "b; }",
    "typedefs": nest(300, "typedef struct { long a, b; } t0;", "typedef t{inner} t{outer};")
    + "long walk(t300 *p) { return p->b; }",
    "unions": nest(18, "typedef union { long a, b; } t0;", "typedef union {{ t{inner} m, n; }} t{outer};")
    + "long walk(t18 *p) { return p->" + "m." * 18 + "b; }",
}


def assert_all_samples_are_told(hotlens, recording, tmp_path):
    data = recording.write(tmp_path / "perf.data")
    samples = sum(counts(hotlens, data, "sym").values())
    assert sum(counts(hotlens, data, "typeoff").values()) == samples > 0
    for command in WITH_TYPES:
        assert len(hotlens(*command_line(command, data)).output) < 10 << 20


@pytest.mark.parametrize("kind", NESTED)
def test_types_nested_past_the_limit(hotlens, lab, tmp_path, kind):
    program = lab.compile(NESTED[kind] + "int main(void) {}", "-O1 -g")
    assert_all_samples_are_told(hotlens, sample_everywhere(program, count=40), tmp_path)


@pytest.mark.parametrize("depth", [32, 33])
def test_a_path_that_is_cut_has_a_warning(hotlens, lab, tmp_path, depth):
    source = nest(depth - 1, "struct s0 { long a, b; };", "struct s{outer} {{ struct s{inner} m; }};")
    source += f"long walk(struct s{depth - 1} *p) {{ return p->{'m.' * (depth - 1)}b; }} int main(void) {{}}"
    data = sample_everywhere(lab.compile(source, "-O1 -g")).write(tmp_path / "perf.data")
    result = hotlens("report", "-i", data, "-s", "typeoff")
    assert ("m.b)" not in result.stdout) == ("deeper than the limit of 32" in result.stderr) == (depth > 32)


def make_circular(program, tags):
    """Each entry of these kinds becomes its own type. A member gets the type of its struct."""
    contents, section = bytearray(program.path.read_bytes()), section_offset(program, ".debug_info")
    changed = 0
    for line in output_of("readelf", "--debug-dump=info", program).splitlines():
        if entry := re.match(r" <\d+><(\w+)>: .*DW_TAG_(\w+)", line):
            tag = entry[2]
            if tag != "member":
                target = int(entry[1], 16)
        elif (attribute := re.match(r" +<(\w+)> +DW_AT_type", line)) and tag in tags.split():
            struct.pack_into("<I", contents, section + int(attribute[1], 16), target)
            changed += 1
    assert changed
    program.path.write_bytes(contents)


@pytest.mark.parametrize("tags", ["member", "typedef const_type array_type", "pointer_type"])
def test_circular_types(hotlens, lab, tmp_path, tags):
    source = "typedef const long number;" + SOURCE.replace("long second", "number second")
    program = Elf(shutil.copy(lab.compile(source), tmp_path))
    make_circular(program, tags)
    assert_all_samples_are_told(hotlens, sample_everywhere(program, count=40), tmp_path)
