"""A recording and its archive must give the same listing after the originals are deleted."""

import os
import shutil
import tarfile

import pytest

from support import Recording
from support.elf import output_of

HEADER = "deep/" + "long-name-" * 12 + ".h"
FILES = {
    HEADER: "struct cell { long a, b; };\nstatic inline long peek(struct cell *c) { return c->b * 5; }\n",
    "program.c": f'#include "{HEADER}"\n'
                 "__attribute__((noipa)) long work(struct cell *c) { return peek(c) + c->a; }\n"
                 "int main(void) { struct cell c = { 1, 2 }; return work(&c); }\n",
}


def strip_debug_data(folder):
    output_of("objcopy", "--only-keep-debug", "program", "program.debug", cwd=folder)
    output_of("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program", cwd=folder)


def share_debug_data(folder):
    shutil.copy(folder / "program", folder / "twin")
    output_of("dwz", "-m", folder / "common.debug", "program", "twin", cwd=folder)


def recording_of(program, file, **options):
    recording = Recording()
    base = recording.load(program, **options)
    for count, instruction in enumerate(program.instructions("work"), 1):
        recording.sample(base + instruction.address, count=count)
    return recording.write(file)


def unpack(archive, folder):
    folder.mkdir()
    output_of("tar", "xf", archive, "-C", folder)
    return folder


@pytest.mark.parametrize("flags, change, build_id", [
    ("", None, "header"),
    ("", strip_debug_data, "mmap"),
    ("", share_debug_data, "header"),
    ("-gsplit-dwarf", None, "header"),
    ("", strip_debug_data, None),
    ("-Wl,--build-id=none", strip_debug_data, None),
])
def test_the_same_listing_without_the_originals(hotlens, lab, tmp_path, flags, change, build_id):
    program = lab.compile(FILES, f"-O2 -g {flags}", folder=tmp_path / "build")
    data = recording_of(program, tmp_path / "perf.data", build_id=build_id)
    if change:
        change(tmp_path / "build")
    os.utime(data)
    listing = ["annotate", "-i", data, "--stdio", "--code-with-type"]
    before = hotlens(*listing)
    assert "c->b * 5" in before.stdout and "struct cell" in before.stdout and not before.stderr
    assert not hotlens("archive", "--source", data).stderr
    shutil.rmtree(tmp_path / "build")
    assert "was not found" in hotlens(*listing).stderr
    after = hotlens(*listing, "--search-path", unpack(tmp_path / "perf.data.tar.gz", tmp_path / "code"))
    assert (after.stdout, after.stderr) == (before.stdout, "")


def test_a_real_recording_is_read_back_by_perf_too(hotlens, lab, tmp_path):
    program = lab.compile("char room[1 << 20]; int main(void) { room[1 << 19] = 1; }",
                          folder=tmp_path / "build")
    data = lab.record(program, options="-N -e page-faults -c 1 -g", folder=tmp_path / "run")
    before = hotlens("report", "-i", data, "--stdio").stdout
    hotlens("archive", "-i", data, "-o", tmp_path / "packed")
    assert not any("/source/" in name for name in tarfile.open(tmp_path / "packed").getnames())
    shutil.rmtree(tmp_path / "build")
    cache = unpack(tmp_path / "packed", tmp_path / ".debug")
    assert hotlens("report", "-i", data, "--stdio", "--search-path", cache, "--symfs",
                   tmp_path / "run").stdout == before
    assert "[.] main" in output_of("perf", "report", "-i", data, "--stdio",
                                   env=os.environ | {"HOME": str(tmp_path)})


def test_recorded_paths_cannot_leave_the_archive(hotlens, lab, tmp_path):
    program = lab.compile(FILES)
    data = recording_of(program, tmp_path / "perf.data", path="/../../x/./../program")
    hotlens("archive", data, "--search-path", program.path.parent)
    link, file = tarfile.open(tmp_path / "perf.data.tar.gz").getmembers()
    identity = program.build_id.hex()
    assert (link.name, link.linkname) == (f".build-id/{identity[:2]}/{identity[2:]}",
                                          f"../../x/program/{identity}")
    assert (file.name, file.size) == (f"x/program/{identity}/elf", program.path.stat().st_size)


def test_a_map_of_generated_code_is_packed(hotlens, tmp_path):
    recording = Recording(pid=4000000 + os.getpid())
    recording.mmap2("//anon", 0x10000, 0x1000)
    recording.sample(0x10010)
    data = recording.write(tmp_path / "perf.data")
    (tmp_path / f"perf-{recording.pid}.map").write_text("10000 100 generated\n")
    hotlens("archive", data)
    (tmp_path / f"perf-{recording.pid}.map").unlink()
    code = unpack(tmp_path / "perf.data.tar.gz", tmp_path / "code")
    assert hotlens.report(data, "--search-path", code)[0]["Symbol"] == "[.] generated"


def test_nothing_is_written_if_nothing_is_found(hotlens, lab, tmp_path):
    data = recording_of(lab.compile(FILES), tmp_path / "perf.data", path="/nowhere/program")
    assert "nothing to pack" in hotlens("archive", data, status=1).stderr
    assert list(tmp_path.iterdir()) == [data]


def test_to_standard_output(hotlens, lab, tmp_path):
    data = recording_of(lab.compile(FILES), tmp_path / "perf.data")
    piped = hotlens("archive", data, "-o", "-", cwd=tmp_path).output
    assert list(tmp_path.iterdir()) == [data]
    assert hotlens("archive", data).stdout.startswith("Packed 1 file of 1 binary into")
    assert piped == (tmp_path / "perf.data.tar.gz").read_bytes()
