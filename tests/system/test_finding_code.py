"""Each way in which a binary and its debug data are found, and what is said when they are not."""

import lzma
import os
import re
import shlex
import subprocess
import tempfile
from collections import Counter

import pytest

from support import Elf, Hotlens, Recording
from support.code import (CALLING_TEXT, HOT_LINE, HOT_TEXT, SOURCE, annotate, by_build_id, counts, move_time,
                          place, split_debug, write_recording)
from support.elf import output_of
from support.terminal import wait_until

REBUILT_SOURCE = SOURCE.replace("sum = 0", "sum = count * 77")


@pytest.fixture
def built(lab):
    return lab.compile(SOURCE)


@pytest.fixture
def program(built, tmp_path):
    """A copy that a test may change or remove."""
    return place(built, tmp_path / "bin/program")


@pytest.fixture
def data(program, tmp_path):
    return write_recording(program, tmp_path / "perf.data")


def assert_found(hotlens, data, *arguments, **options):
    """Bytes, names, lines and inlined frames are all there, with no warning."""
    result = annotate(hotlens, data, *arguments, **options)
    assert result.stderr == ""
    for text in ("hidden", "imul", HOT_TEXT, CALLING_TEXT):
        assert text in result.stdout
    assert counts(hotlens, data, "srcline", *arguments, **options) == {HOT_LINE: 3}


def warnings(hotlens, data, *arguments, command="report"):
    return hotlens(command, "-i", data, "--stdio", *arguments, status=None).stderr


# A binary that is not the recorded one

@pytest.mark.parametrize("build_id", ["header", "mmap"])
def test_rebuilt_binary_is_refused_and_keeps_its_share(hotlens, lab, program, tmp_path, build_id):
    other = lab.compile(REBUILT_SOURCE, name="other")
    recording = Recording()
    recording.sample(recording.load(program, build_id=build_id) + program.address("hidden"), count=3)
    recording.sample(recording.load(other, 0x7000_0000) + other.address("main"))
    data, old_id = recording.write(tmp_path / "perf.data"), program.build_id.hex()
    place(other, program.path)

    rows = hotlens.report(data, "-s", "dso")
    assert {row["Shared Object"]: row["Overhead"] for row in rows} == {"program": "75.00%", "other": "25.00%"}
    assert "hidden" not in counts(hotlens, data, "sym")
    (warning,) = warnings(hotlens, data).splitlines()
    for part in (str(program), old_id, other.build_id.hex(), ".debug", "/usr/lib/debug", "--search-path"):
        assert part in warning
    assert annotate(hotlens, data, "--dsos", "program").lines == [
        "# Not listed: 3 samples (75.00%) in code that has no symbol, or was not found."]


@pytest.mark.parametrize("what", ["nothing", "text", "fifo", "folder", "cut"])
def test_gone_binary(hotlens, program, data, what):
    build_id, contents = program.build_id.hex(), program.path.read_bytes()
    program.path.unlink()
    {"nothing": lambda path: None, "text": lambda path: path.write_text("#!/bin/sh\n"), "fifo": os.mkfifo,
     "folder": os.mkdir, "cut": lambda path: path.write_bytes(contents[:40])}[what](program.path)
    assert counts(hotlens, data, "dso") == {"program": 3}
    (warning,) = warnings(hotlens, data).splitlines()
    assert str(program) in warning and build_id in warning and "--search-path" in warning


def test_rebuilt_without_build_ids_is_told_by_its_time(hotlens, program, tmp_path):
    data = write_recording(program, tmp_path / "perf.data", build_id=None)
    assert_found(hotlens, data)
    move_time(program, 60)
    assert re.search(f"{program} has changed since it ran.*--buildid-mmap", warnings(hotlens, data))
    assert "hidden" not in counts(hotlens, data, "sym")


def test_deleted_path(hotlens, program, tmp_path):
    path = f"{program} (deleted)"
    assert_found(hotlens, write_recording(program, tmp_path / "with", path=path, build_id="mmap"))
    without_id = write_recording(program, tmp_path / "without", path=path, build_id=None)
    assert "deleted or replaced" in warnings(hotlens, without_id)
    assert "hidden" not in counts(hotlens, without_id, "sym")


# Places

@pytest.mark.parametrize("where", ["renamed", "deep/down/lib.so.1", "program", "by id"])
def test_search_path(hotlens, lab, program, data, tmp_path, where):
    folder = tmp_path / "pile"
    place(lab.compile(REBUILT_SOURCE), folder / "program")
    place(program, folder / (by_build_id(program.build_id) if where == "by id" else where))
    (folder / "notes.txt").write_text("not a binary")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "fifo")
    program.path.unlink()
    assert_found(hotlens, data, "--search-path", folder)


def test_mistyped_search_path(hotlens, program, data):
    program.path.unlink()
    assert "--search-path pyle cannot be read" in warnings(hotlens, data, "--search-path", "pyle")


def test_cache_that_perf_filled(hotlens, lab, tmp_path):
    program = lab.compile("int seen; int main(void) { seen = 1; }", "-no-pie", folder=tmp_path / "bin")
    data = lab.record(program, options=f"-e mem:{program.address('seen'):#x}/4:w:u -c 1", folder=tmp_path)
    program.path.unlink()
    assert "main" not in counts(hotlens, data, "sym")
    assert counts(hotlens, data, "sym", env={"HOME": tmp_path})["main"] == 1
    assert counts(hotlens, data, "sym", "--buildid-dir", tmp_path / ".debug")["main"] == 1


def test_symfs(hotlens, lab, program, tmp_path):
    data, root = write_recording(program, tmp_path / "perf.data", build_id=None), tmp_path / "root"
    debug = root / "usr/lib/debug" / f"{by_build_id(program.build_id)}.debug"
    split_debug(place(program, f"{root}{program}"), debug)
    move_time(data, 60)
    place(lab.compile(REBUILT_SOURCE), program.path)
    assert_found(hotlens, data, "--symfs", root)


def test_code_and_dwarf_in_different_files(hotlens, program, data, tmp_path):
    split_debug(program, tmp_path / "pile/symbols")
    assert "hidden" not in counts(hotlens, data, "sym")
    assert_found(hotlens, data, "--search-path", tmp_path / "pile")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_debug_file_alone_gives_names_and_lines(hotlens, lab, tmp_path, linker):
    program = place(lab.compile(SOURCE, f"-O2 -g -fuse-ld={linker}"), tmp_path / "program")
    data, pile = write_recording(program, tmp_path / "perf.data"), tmp_path / "pile"
    split_debug(program, pile / "symbols")
    program.path.unlink()
    assert counts(hotlens, data, "srcline", "--search-path", pile) == {HOT_LINE: 3}
    assert "only its debug data" in warnings(hotlens, data, "--search-path", pile, command="annotate")


@pytest.mark.parametrize("build_id, folder", [("sha1", "."), ("none", ".debug")])
def test_debuglink(hotlens, lab, tmp_path, build_id, folder):
    flags, debug = f"-O2 -g -Wl,--build-id={build_id}", tmp_path / folder / "program.dbg"
    program = place(lab.compile(SOURCE, flags), tmp_path / "program")
    data = write_recording(program, tmp_path / "perf.data")
    split_debug(program, debug)
    output_of("objcopy", f"--add-gnu-debuglink={debug}", program)
    move_time(data, 60)
    assert_found(hotlens, data)

    output_of("objcopy", "--only-keep-debug", lab.compile(REBUILT_SOURCE, flags), debug)
    assert "program.dbg belongs to another build" in warnings(hotlens, data)
    assert "hidden" not in counts(hotlens, data, "sym")


def test_dwz(hotlens, built, tmp_path):
    program, twin = place(built, tmp_path / "program"), place(built, tmp_path / "twin")
    output_of("dwz", "-m", "shared.debug", program, twin, cwd=tmp_path)
    data = write_recording(program, tmp_path / "perf.data")
    assert_found(hotlens, data)

    place(tmp_path / "shared.debug", tmp_path / "pile/renamed")
    (tmp_path / "shared.debug").unlink()
    assert re.search("shared.debug.*--search-path", warnings(hotlens, data, command="annotate"))
    assert_found(hotlens, data, "--search-path", tmp_path / "pile")


@pytest.mark.parametrize("compiler, version", [("gcc", 4), ("gcc", 5), ("clang", 5)])
def test_split_dwarf(hotlens, lab, tmp_path, compiler, version):
    program = lab.compile(SOURCE, f"-O2 -gdwarf-{version} -gsplit-dwarf", compiler, folder=tmp_path)
    data = write_recording(program, tmp_path / "perf.data")
    assert_found(hotlens, data)

    (dwo,) = tmp_path.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    assert ".dwo files are missing" in warnings(hotlens, data, command="annotate")
    assert counts(hotlens, data, "srcline") == {HOT_LINE: 3}


OWN_NETWORK = ["unshare", "--map-root-user", "--net"]
SERVER = {"DEBUGINFOD_URLS": "http://127.0.0.1:8002"}


@pytest.fixture
def served(hotlens, built, tmp_path):
    """
    A hotlens that can reach a debuginfod with the program. That listens on every interface, so both run in a
    network that has only a loopback.
    """
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("no privilege to make a network namespace")
    script = 'ip link set lo up && echo up && exec debuginfod -p 8002 -d :memory: -c 1 -F "$0" >&2'
    with subprocess.Popen([*OWN_NETWORK, "sh", "-c", script, built.path.parent], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, env={"PATH": os.environ["PATH"]}) as server:
        inside = ["nsenter", f"--target={server.pid}", "--user", "--net", "--preserve-credentials"]

        def has_the_program():
            with tempfile.TemporaryDirectory() as home:  # a miss is cached
                return not subprocess.run([*inside, "debuginfod-find", "debuginfo", built.build_id.hex()],
                                          env=hotlens.environment(home) | SERVER,
                                          capture_output=True).returncode

        try:
            assert server.stdout.readline() == b"up\n"
            wait_until(has_the_program)
            command = shlex.join([*inside, str(hotlens.path)])
            (tmp_path / "inside").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (tmp_path / "inside").chmod(0o755)
            yield Hotlens(tmp_path / "inside")
        finally:
            server.kill()


def test_debuginfod(served, program, data):
    output_of("strip", program)
    assert "hidden" not in counts(served, data, "sym")
    assert_found(served, data, env=SERVER)
    program.path.unlink()
    assert_found(served, data, env=SERVER)


def test_vdso(hotlens, lab):
    program = lab.compile("#include <time.h>\ntime_t now; int main(void) { time(&now); }", "-O2 -no-pie")
    data = lab.watch(program, "now")
    result = annotate(hotlens, data, "--dsos", "[vdso]")
    assert "[vdso]" not in result.stderr and re.search(r"\bret", result.stdout)
    (name,) = counts(hotlens, data, "sym", "--dsos", "[vdso]")
    assert name.endswith("time")


# Forms of the file

@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-fuse-ld=lld"), ("gcc", "-fuse-ld=mold"), ("gcc", "-fuse-ld=gold"), ("gcc", "-no-pie"),
    ("gcc", "-m32"), ("gcc", "-flto"), ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf64"), ("clang", "-gdwarf-4"),
    ("clang", "-fuse-ld=lld"), ("gcc", "-Wl,--build-id=md5"), ("gcc", f"-Wl,--build-id=0x{'ab' * 32}"),
])
def test_compilers_and_linkers(hotlens, lab, tmp_path, compiler, flags):
    program = lab.compile(SOURCE, f"-O2 -g {flags}", compiler)
    assert_found(hotlens, write_recording(program, tmp_path / "perf.data"))


@pytest.mark.parametrize("method, version", [("zlib", 5), ("zlib-gnu", 4), ("zstd", 5)])
def test_compressed_sections(hotlens, lab, tmp_path, method, version):
    program = place(lab.compile(SOURCE, f"-O2 -gdwarf-{version}"), tmp_path / "program")
    data = write_recording(program, tmp_path / "perf.data")
    output_of("objcopy", f"--compress-debug-sections={method}", program)
    assert_found(hotlens, data)


def test_damaged_section_costs_only_the_lines(hotlens, program, data):
    output_of("objcopy", "--compress-debug-sections=zlib", program)
    offset = int(re.search(r"\.debug_info +\w+ +\w+ (\w+)", output_of("readelf", "-SW", program))[1], 16)
    with open(program, "r+b") as file:
        file.seek(offset + 40)
        file.write(bytes(20))
    result = annotate(hotlens, data)
    assert ".debug_info is damaged" in result.stderr and "imul" in result.stdout


def test_lines_of_dropped_code_do_not_cover_real_code(hotlens, lab, tmp_path):
    dropped = "volatile int sink;\nvoid unused(void) {\n" + "sink++;\n" * 1000 + "}\n"
    program = lab.compile({"program.c": SOURCE, "dropped.c": dropped},
                          "-O2 -g -ffunction-sections -Wl,--gc-sections")
    data = write_recording(program, tmp_path / "perf.data", [each.address for each in program.instructions()])
    files = counts(hotlens, data, "srcfile")
    assert "program.c" in files and "dropped.c" not in files


def test_stripped_binary(hotlens, lab, tmp_path):
    whole = lab.compile(SOURCE, "-O2 -rdynamic")
    program = place(whole, tmp_path / "program")
    stub = int(whole.find("main", "call.*puts").text.split()[1], 16)
    data = write_recording(program, tmp_path / "perf.data",
                           [whole.find("hidden", "imul").address, whole.address("main"), stub])
    output_of("strip", program)
    nameless = f"func_{whole.address('hidden'):#x}"
    assert counts(hotlens, data, "sym") == {nameless: 1, "main": 1, "puts@plt": 1}
    assert "imul" in annotate(hotlens, data, nameless).stdout


def test_binary_without_section_headers(hotlens, built, program, data):
    with open(program, "r+b") as file:
        for offset, size in (0x28, 8), (0x3c, 4):  # where the headers are; how many, and which has the names
            file.seek(offset)
            file.write(bytes(size))
    assert counts(hotlens, data, "sym") == {f"func_{built.address('hidden'):#x}": 3}


def test_gnu_debugdata(hotlens, program, data, tmp_path):
    split_debug(program, tmp_path / "names")
    output_of("strip", "--strip-debug", tmp_path / "names")
    (tmp_path / "names.xz").write_bytes(lzma.compress((tmp_path / "names").read_bytes(), preset=0))
    output_of("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/names.xz", program)
    assert counts(hotlens, data, "sym") == {"hidden": 3}


CALLS = """
#include <stdio.h>
#include <stdlib.h>
static int plain(void) { return 1; }
static void *pick(void) { return plain; }
__attribute__((ifunc("pick"))) static int picked(void);
void *(*volatile taken)(size_t);
int main(int count, char **words)
{
    taken = malloc;
    int sum = puts(*words);
    sum += picked();
    sum += !malloc(count);
    return sum + rand();
}
"""


@pytest.mark.parametrize("flags", [
    "", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld", "-fuse-ld=mold", "-fuse-ld=gold", "-m32",
    "-m32 -no-pie -fno-pie", "-m32 -fuse-ld=mold",
])
def test_plt_names(hotlens, lab, tmp_path, flags):
    program = lab.compile(CALLS, f"-O0 -fno-builtin {flags}")
    calls = [each.text for each in program.instructions("main") if each.mnemonic == "call"][-4:]
    stubs = [int(call.split()[1], 16) for call in calls]
    data = write_recording(program, tmp_path / "perf.data",
                           [stub for times, stub in enumerate(stubs, 1) for _ in range(times)])
    assert counts(hotlens, data, "sym") == {"puts@plt": 1, "picked@plt": 2, "malloc@plt": 3, "rand@plt": 4}


def section_address(elf, name):
    return int(re.search(rf" {re.escape(name)} +\w+ +(\w+)", output_of("readelf", "-SW", elf))[1], 16)


@pytest.mark.parametrize("target, has_plt_code", [
    ("aarch64-linux-gnu", True), ("aarch64_be-linux-gnu", True), ("riscv64-linux-gnu -mno-relax", True),
    ("armv7a-linux-gnueabihf -mthumb", False), ("powerpc64-linux-gnu -mabi=elfv2", False),
])
def test_foreign_elf(hotlens, lab, tmp_path, target, has_plt_code):
    source = "int outside(int), other(int);\nint inside(int x)\n{ return outside(x) + other(x); }\n"
    library = lab.compile(source, f"--target={target} -g -fPIC -shared -nostdlib -fuse-ld=lld", "clang")
    start, end = library.address("inside") & ~1, library.symbols["inside"].end & ~1
    data = write_recording(library, tmp_path / "perf.data", [start, end - 4])
    assert counts(hotlens, data, "sym") == {"inside": 2}
    assert counts(hotlens, data, "srcline") == {"program.c:3": 2}
    if has_plt_code:
        plt = section_address(library, ".plt")
        data = write_recording(library, tmp_path / "perf.data", [plt + 32, plt + 48, plt + 60])
        assert counts(hotlens, data, "sym") == {"outside@plt": 1, "other@plt": 2}


def test_function_descriptors(hotlens, lab, tmp_path):
    """Big-endian POWER's symbols name descriptors, which lie in data."""
    source = "int inside(int x) { return x * x; }"
    unit = lab.compile(source, "--target=powerpc64-linux-gnu -g -fPIC -c", "clang")
    library = Elf(tmp_path / "library")
    output_of("powerpc64le-linux-gnu-ld", "-m", "elf64ppc", "-shared", unit, "-o", library)
    text = section_address(library, ".text")
    assert library.address("inside") == section_address(library, ".opd")
    data = write_recording(library, tmp_path / "perf.data", [text, text + 16])
    assert counts(hotlens, data, "sym") == {"inside": 2}


def test_lines_agree_with_addr2line(hotlens, lab, tmp_path):
    program = lab.compile("""#include <map>
        int main(int count, char **)
        {
            std::map<int, int> seen;
            while (count--)
                seen[count * 7]++;
            return seen.size();
        }""", "-O2 -gdwarf-4", "clang++")
    addresses = [each.address for each in program.instructions("main")]
    lines = output_of("addr2line", "-e", program, *map(hex, addresses))
    expected = Counter(re.findall(r"[^/\n]+:[1-9]\d*", lines))
    found = counts(hotlens, write_recording(program, tmp_path / "perf.data", addresses), "srcline")
    assert len(expected) > 10 and {line: found.get(line) for line in expected} == expected


def test_symfs_layouts(hotlens, lab, tmp_path):
    program = place(lab.compile(SOURCE), tmp_path / "recorded" / "program")
    data = write_recording(program, tmp_path / "perf.data")
    place(program, tmp_path / "a,b" / "program")
    program.path.unlink()
    assert counts(hotlens, data, "sym", "--symfs", tmp_path / "a,b,flat") == {"hidden": 3}
    for folder in "a,b", "a,b,hierarchy":
        assert "hidden" not in counts(hotlens, data, "sym", "--symfs", tmp_path / folder)
    assert "Invalid layout" in hotlens("report", "-i", data, "--symfs", ".,deep", status=2).stderr


def test_the_kernels_names_are_demangled_on_request(hotlens, tmp_path):
    recording = Recording()
    recording.kernel(0xffffffff81000000, 0x10000)
    recording.sample(0xffffffff81000110)
    data = recording.write(tmp_path / "perf.data")
    (tmp_path / "kallsyms").write_text("ffffffff81000000 T _text\nffffffff81000100 T _ZN3foo3barEv\n")
    words = "report", "-i", data, "--kallsyms", tmp_path / "kallsyms"
    assert "[k] _ZN3foo3barEv" in hotlens(*words).stdout
    assert "[k] foo::bar()" in hotlens(*words, "--demangle-kernel").stdout
