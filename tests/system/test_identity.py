"""Code that did not run is never shown as if it had: replaced files, containers, moved code, stale maps."""

import os
import shutil
import socket
import struct
import subprocess
import time
import zipfile

import pytest

from support import Elf, Recording
from support.code import counts, move_time, place
from support.elf import output_of

# Every program writes `seen` in one function, so a watchpoint has the same samples on any machine.
WRITER = """
#include <stdio.h>
#include <unistd.h>
volatile int seen;
__attribute__((noipa)) void NAME(void) { seen = 1; __asm__("nop"); }
int main(int count, char **words)
{
    NAME();
    if (count == 1)
        return 0;
    printf("%d\\n", getpid());
    fflush(stdout);
    return getchar() == 'x';
}
"""
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
CODE = 0x7000_0000


def writer(lab, name):
    """Two of these differ in nothing but that name."""
    return lab.compile(WRITER.replace("NAME", name), "-O1 -g -no-pie")


def watch(lab, program, folder, *command, options=""):
    folder.mkdir(exist_ok=True)
    event = f"-e mem:{program.address('seen'):#x}/4:w:u -c 1 -N {options}"
    return lab.record(*command, options=event, folder=folder)


def names(hotlens, data, *arguments, **options):
    """The named functions, on which `report` and `script` must agree."""
    reported = {name for name in counts(hotlens, data, "sym", *arguments, **options) if name[:2] != "0x"}
    printed = hotlens("script", "-i", data, "-F", "ip,sym", *arguments, **options).lines
    assert reported == {line.split(maxsplit=1)[1] for line in printed} - {"[unknown]"}
    return reported


def warnings(hotlens, data, *arguments):
    return hotlens("report", "--stdio", "-i", data, *arguments).stderr


def local_recording(*events, **options):
    recording = Recording(*events, **options)
    recording.feature("hostname", socket.gethostname())
    return recording


@pytest.fixture
def own_mounts():
    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("no privilege to make a mount namespace")


# Without build ids

def renamed_over(new, old):
    place(new, f"{old}.new")
    os.rename(f"{old}.new", old)


def written_over(new, old):
    old.write_bytes(new.path.read_bytes())


def written_over_with_an_old_date(new, old):
    written_over(new, old)
    move_time(old, -86400)


@pytest.mark.parametrize("options", ["-B", "-z"])
@pytest.mark.parametrize("replace", [renamed_over, written_over, written_over_with_an_old_date])
def test_replaced_program_is_refused(hotlens, lab, tmp_path, options, replace):
    program = place(writer(lab, "ran"), tmp_path / "bin/app")
    data = watch(lab, program, tmp_path, program, options=options)
    assert names(hotlens, data) == {"ran"}

    time.sleep(0.02)  # a file's dates are as coarse as the kernel's tick
    replace(writer(lab, "new"), program.path)
    assert names(hotlens, data) == set()
    assert str(program) in warnings(hotlens, data) and "--search-path" in warnings(hotlens, data)
    place(writer(lab, "ran"), tmp_path / "old/app")
    assert names(hotlens, data, "--search-path", tmp_path / "old") == {"ran"}


def test_copy_of_the_recording_still_knows_the_inode(hotlens, lab, tmp_path):
    program = place(writer(lab, "ran"), tmp_path / "bin/app")
    data = watch(lab, program, tmp_path, program, options="-B")
    os.rename(program, tmp_path / "bin/app.before")
    place(writer(lab, "new"), program.path)
    copy = shutil.copy(data, tmp_path / "copy.data")
    assert names(hotlens, copy) == set()
    assert names(hotlens, copy, "--search-path", tmp_path / "bin") == {"ran"}


def test_identical_build_in_a_new_file_is_believed_by_its_id(hotlens, lab, tmp_path):
    program = place(writer(lab, "ran"), tmp_path / "app")
    data = watch(lab, program, tmp_path, program)
    time.sleep(0.02)
    renamed_over(program, program.path)
    assert names(hotlens, data) == {"ran"} and warnings(hotlens, data) == ""


LONG = "long wide(long x) { " + "x = x * 0x12345677 + (x >> 7); " * 30 + "return x; }\nint main(void) {}"


def test_samples_inside_instructions_refute_a_file(hotlens, lab, tmp_path):
    program = lab.compile(LONG, "-O1 -g")
    for step, expected in (0, {"wide"}), (1, set()):
        recording = Recording()
        recording.sample(recording.load(program, build_id=None) + program.find("wide", "imul").address + step)
        data = recording.write(tmp_path / "perf.data")
        assert names(hotlens, data) == expected
    assert "no start of an instruction" in warnings(hotlens, data)


def test_code_of_another_size_refutes_a_file(hotlens, lab, tmp_path):
    ran = lab.compile('void pad(void) { __asm__(".fill 20000, 1, 0x90"); }\nint main(void) {}', "-O1")
    other = lab.compile(LONG, "-O1")
    recording = Recording()
    recording.sample(recording.load(ran, path=other, build_id=None) + other.address("wide"))
    data = recording.write(tmp_path / "perf.data")
    assert names(hotlens, data) == set() and "another size" in warnings(hotlens, data)


@pytest.mark.parametrize("places, expected", [(2, set()), (40, {"wide"})])
def test_another_machines_recording_needs_many_samples_that_fit(hotlens, lab, tmp_path, places, expected):
    program = lab.compile(LONG, "-O1 -g")
    recording = Recording()
    base = recording.load(program, build_id=None, inode=os.stat(program).st_ino + 1)
    for instruction in program.instructions("wide")[:places]:
        recording.sample(base + instruction.address)
    data = recording.write(tmp_path / "perf.data")
    assert names(hotlens, data) == expected
    assert names(hotlens, data, "--symfs", "/") == {"wide"}


# With the build ids that perf reads when it ends

@pytest.mark.parametrize("replace", ["mv {new} {app}", "sleep 1; cat {new} >{app}"],
                         ids=["renamed", "written"])
def test_program_replaced_during_the_recording(hotlens, lab, tmp_path, replace):
    app, new = place(writer(lab, "old"), tmp_path / "app"), place(writer(lab, "new"), tmp_path / "new")
    script = f"{app}; {app}; {replace.format(new=new, app=app)}; {app}"
    data = watch(lab, app, tmp_path, "sh", "-c", script)
    found = counts(hotlens, data, "sym", "--dsos", "app")
    assert found["new"] == 1 and sum(found.values()) == 3


@pytest.mark.parametrize("merged", [False, True])
def test_listed_id_goes_to_the_last_file_at_its_path(hotlens, lab, tmp_path, merged):
    program = writer(lab, "new")
    recording = Recording()
    for inode, count in (7, 5), (8, 2):
        recording.load(program, inode=inode)
        recording.sample(program.address("new"), count=count)
    data = recording.write(tmp_path / "perf.data")
    assert counts(hotlens, data, "sym", *["-i", data] * merged)["new"] == 2 + 2 * merged


def in_container(tmp_path, *command):
    return [*OWN_MOUNTS, "sh", "-c", 'mount --bind "$0/inside" "$0/host" && exec "$@"', tmp_path, *command]


@pytest.mark.parametrize("host_runs_too", [False, True])
def test_ended_container(hotlens, lab, tmp_path, own_mounts, host_runs_too):
    host = place(writer(lab, "out"), tmp_path / "host/app")
    place(writer(lab, "in_"), tmp_path / "inside/app")
    first = f"{host}; " * host_runs_too
    data = watch(lab, host, tmp_path, "sh", "-c", f'{first}exec "$@"', "-", *in_container(tmp_path, host))
    assert counts(hotlens, data, "sym", "--dsos", "app").get("out", 0) == host_runs_too
    assert str(host) in warnings(hotlens, data)
    assert counts(hotlens, data, "sym", "--search-path", tmp_path / "inside")["in_"] == 1


def test_own_sampler_notes_the_build_inside_a_container(hotlens, lab, tmp_path, own_mounts):
    spin = "int main(void) { for (long i = 0; i < 300000000; i++) __asm__ volatile(\"\"); } int %s;"
    host = place(lab.compile(spin % "outside"), tmp_path / "host/app")
    place(lab.compile(spin % "inside"), tmp_path / "inside/app")
    hotlens("run", "--sampler", "ptrace", "--record-only", "--", *in_container(tmp_path, host), cwd=tmp_path)
    data = tmp_path / "perf.data"
    assert "main" not in counts(hotlens, data, "sym")
    assert "main" in counts(hotlens, data, "sym", "--search-path", tmp_path / "inside")


# Processes that still run

@pytest.fixture
def started():
    """Starts a command, and returns the line that it prints before it waits."""
    children = []

    def start(*command):
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return children[-1].stdout.readline().split()

    yield start
    for child in children:
        child.communicate()


@pytest.mark.parametrize("build_id", [None, "mmap"])
@pytest.mark.parametrize("how", ["container", "deleted"])
def test_running_process_has_its_file(hotlens, lab, tmp_path, started, own_mounts, how, build_id):
    app, ran = tmp_path / "host/app", place(writer(lab, "ran"), tmp_path / "inside/app")
    inode = os.stat(ran).st_ino
    if how == "container":
        place(writer(lab, "not"), app)
        (pid,) = started(*in_container(tmp_path, app, "wait"))
    else:
        app = ran.path
        (pid,) = started(app, "wait")
        renamed_over(writer(lab, "not"), app)
    recording = Recording(pid=int(pid))
    recording.load(writer(lab, "ran"), path=f"{app}{' (deleted)' * (how == 'deleted')}", build_id=build_id,
                   inode=inode)
    recording.sample(writer(lab, "ran").address("ran"))
    assert names(hotlens, recording.write(tmp_path / "perf.data")) == {"ran"}


JIT = """
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
int main(void)
{
    char *code = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char name[40], outer[16] = "";
    sprintf(name, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(name, "w");
    fprintf(map, "%lx 10 contained\\n", (long)code);
    fclose(map);
    readlink("/proc/self", outer, 15);
    printf("%s %ld\\n", outer, (long)code);
    fflush(stdout);
    return getchar() == 'x';
}
"""


def test_perf_map_of_a_running_container(hotlens, lab, tmp_path, started, own_mounts):
    place(lab.compile(JIT), tmp_path / "jit")
    pid, code = map(int, started(*OWN_MOUNTS, "--pid", "--fork", "sh", "-c",
                                 'mount --bind "$0" /tmp && exec /tmp/jit', tmp_path))
    recording = local_recording(pid=pid)
    recording.time = time.monotonic_ns()
    recording.mmap2("//anon", code, 4096)
    recording.sample(code + 1)
    data = recording.write(tmp_path / "elsewhere.data")
    assert names(hotlens, data) == {"contained"}
    move_time(tmp_path / "perf-1.map", -3600)
    assert names(hotlens, data) == set() and "older than the process" in warnings(hotlens, data)


# Perf maps of other processes

RUNS_ITS_CODE = """
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
volatile int seen;
int main(void)
{
    char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), name[40];
    memcpy(code, "\\x89\\x3f\\xc3", 3); /* mov %edi,(%rdi); ret */
    sprintf(name, "perf-%d.map", getpid());
    FILE *map = fopen(name, "w");
    fprintf(map, "%lx 3 generated\\n", (long)code);
    fclose(map);
    ((void (*)(volatile int *))code)(&seen);
    usleep(50000);
}
"""


@pytest.mark.parametrize("seconds, words", [(-600, "older than the process"),
                                            (600, "after the process had ended")])
def test_perf_map_of_another_time(hotlens, lab, tmp_path, seconds, words):
    program = lab.compile(RUNS_ITS_CODE, "-O1 -no-pie")
    data = watch(lab, program, tmp_path, program)
    (written,) = tmp_path.glob("perf-*.map")
    assert names(hotlens, data) == {"generated"}
    move_time(written, seconds)
    assert names(hotlens, data) == set()
    assert words in warnings(hotlens, data) and written.name in warnings(hotlens, data)
    assert names(hotlens, data, "--search-path", tmp_path) == {"generated"}


def test_perf_map_belongs_to_the_last_process_with_its_id(hotlens, tmp_path):
    recording = Recording(pid=4_100_000)
    for count in 5, 2:
        recording.fork(recording.pid, parent=1)
        recording.mmap2("//anon", CODE, 4096)
        recording.sample(CODE, count=count)
        recording.exit()
    (tmp_path / f"perf-{recording.pid}.map").write_text(f"{CODE:x} 10 second\n")
    assert counts(hotlens, recording.write(tmp_path / "perf.data"), "sym")["second"] == 2


def test_each_merged_recording_has_the_maps_beside_it(hotlens, tmp_path):
    for host in "east", "west":
        (tmp_path / host).mkdir()
        recording = Recording(pid=4_100_000)
        recording.mmap2("//anon", CODE, 4096)
        recording.sample(CODE)
        recording.write(tmp_path / host / "perf.data")
        (tmp_path / host / f"perf-{recording.pid}.map").write_text(f"{CODE:x} 10 {host}\n")
    found = counts(hotlens, tmp_path / "east/perf.data", "sym", "-i", tmp_path / "west/perf.data")
    assert found == {"east": 1, "west": 1}


# Code that lay elsewhere in its file, or in none

PADDED = """
void before(void) { __asm__(".fill 9000, 1, 0x90"); }
long hot(long x) { return x * 0x12345677; }
void after(void) { __asm__(".fill 9000, 1, 0x90"); }
int main(void) {}
"""


def code_mapping(program, base=0):
    """Its start, size and offset."""
    (segment,) = (each for each in program.segments if each.executable)
    slack = segment.address % 4096
    return base + segment.address - slack, (segment.size + slack + 4095) & ~4095, segment.offset - slack


@pytest.mark.parametrize("flags, base", [("-no-pie", 0), ("-pie", CODE), ("-pie -fuse-ld=lld", CODE)])
def test_code_moved_within_the_file_that_ran(hotlens, lab, tmp_path, flags, base):
    program = lab.compile(PADDED, f"-O1 -g {flags}")
    start, size, offset = code_mapping(program, base)
    recording = Recording()
    recording.mmap2("/gone/patched", start, size, offset + 8192, build_id=program.build_id)
    recording.sample(base + program.address("hot"))
    data = recording.write(tmp_path / "perf.data")
    assert names(hotlens, data, "--search-path", program.path.parent) == {"hot"}


def test_libraries_inside_a_zip_file(hotlens, lab, tmp_path):
    recording = Recording()
    with open(tmp_path / "app.apk", "wb") as file, zipfile.ZipFile(file, "w") as bundle:
        for number, name in enumerate(["one", "two"], 1):
            library = lab.compile(PADDED.replace("hot", name), "-O1 -shared -fPIC")
            member = zipfile.ZipInfo(f"lib/{name}.so")
            padding = -(file.tell() + 30 + len(member.filename) + 4) % 4096
            member.extra = struct.pack("<HH", 0xffff, padding) + bytes(padding)
            bundle.writestr(member, library.path.read_bytes())
            start, size, offset = code_mapping(library, number * CODE)
            recording.mmap2(file.name, start, size, offset + file.tell() - library.path.stat().st_size)
            recording.sample(number * CODE + library.address(name), count=number)
    assert counts(hotlens, recording.write(tmp_path / "perf.data"), "sym") == {"one": 1, "two": 2}


@pytest.mark.parametrize("owner, protection, step, has_map, expected", [
    ("program", 5, 0, False, {"hot"}),
    ("program", 7, 0, False, {"hot"}),
    ("library", 5, 0, False, {"hot"}),
    ("library", 7, 0, False, set()),
    ("library", 5, 1, False, set()),
    ("library", 5, 0, True, {"generated"}),
])
def test_anonymous_memory_over_code(hotlens, lab, tmp_path, owner, protection, step, has_map, expected):
    """It holds a copy of the code, for huge pages, or a JIT compiler's code where a library was closed."""
    recording = Recording(pid=4_100_000)
    code = lab.compile(PADDED, "-O1 -shared -fPIC")
    if owner == "library":
        recording.load(writer(lab, "ran"))
    hot = recording.load(code, CODE) + code.find("hot", "imul").address
    recording.mmap2("//anon", hot & ~4095, 4096, executable=False)
    recording.mmap2("//anon", hot & ~4095, 4096, protection=protection)
    recording.sample(hot + step)
    if has_map:
        (tmp_path / f"perf-{recording.pid}.map").write_text(f"{hot:x} 10 generated\n")
    assert names(hotlens, recording.write(tmp_path / "perf.data")) == expected


def test_code_that_was_copied_before_the_recording(hotlens, lab, tmp_path):
    program = lab.compile(PADDED, "-O1 -no-pie")
    start, size, offset = code_mapping(program)
    page = program.address("hot") & ~4095
    recording = Recording()
    recording.build_id(str(program), program.build_id)
    recording.mmap2(str(program), start, page - start, offset, time=0)
    recording.mmap2("//anon", page, 4096, time=0)
    recording.mmap2(str(program), page + 4096, start + size - page - 4096, offset + page + 4096 - start,
                    time=0)
    recording.sample(program.address("hot"), time=10**9)
    assert names(hotlens, recording.write(tmp_path / "perf.data")) == {"hot"}


# Kernel modules that grow as they are loaded

@pytest.mark.parametrize("lead", [80, 4096 + 80])
def test_module_behind_its_stubs(hotlens, lab, tmp_path, lead):
    stubs = '.section .plt,"ax"\n.byte 0\n.text\n'
    code = "".join(f".globl f{n}\n.type f{n},%function\nf{n}: .fill 8, 4, 0xd503201f\n.size f{n}, 32\n"
                   for n in range(200))
    unit = lab.compile({"m.s": stubs + code}, "-c", "aarch64-linux-gnu-gcc")
    (tmp_path / "order").write_text("SECTIONS { .plt 0 : { *(.plt) } .text 0 : { *(.text) } }")
    module = Elf(tmp_path / "grown.ko")
    output_of("aarch64-linux-gnu-ld", "-r", "--build-id", "-T", tmp_path / "order", unit, "-o", module)
    kernel, base = 0xffff_8000_8000_0000, 0xffff_8000_7000_0000
    (tmp_path / "symbols").write_text(f"{kernel:x} T _text\n" + "".join(
        f"{base + lead + 32 * n:x} t f{n}\t[grown]\n" for n in range(200)))
    recording = Recording(arch="aarch64")
    recording.kernel(kernel, 1 << 20)
    recording.mmap(str(module), base, 0x4000, mode="kernel", pid=-1, tid=0)
    recording.build_id(str(module), module.build_id, "kernel")
    recording.sample(base + lead + 32 * 7 + 4)
    data = recording.write(tmp_path / "perf.data")
    assert names(hotlens, data, "--kallsyms", tmp_path / "symbols") == {"f7"}
    assert names(hotlens, data) == set() and "--kallsyms" in warnings(hotlens, data)


@pytest.mark.parametrize("end, expected", [(0x2345, {"sleep"}), (0x2355, set())])
def test_kallsyms_of_another_build_ends_elsewhere(hotlens, tmp_path, end, expected):
    kernel = 0xffff_ffff_8100_0000
    (tmp_path / "symbols").write_text(f"{kernel:x} T _text\n{kernel + 64:x} t sleep\n"
                                      f"{kernel + 0x2345:x} T _etext\n")
    recording = Recording()
    recording.kernel(kernel, end)
    recording.sample(kernel + 70)
    data = recording.write(tmp_path / "perf.data")
    assert names(hotlens, data, "--kallsyms", tmp_path / "symbols") == expected


def test_kernels_code_is_missed_only_where_it_matters(hotlens, lab, tmp_path):
    kernel, program = 0xffff_ffff_8100_0000, writer(lab, "ran")
    symbols = f"\ufeff{kernel:x} T _text\r\n{kernel + 64:x} t nap\r\n".encode()
    recording = Recording()
    recording.kernel(kernel, 1 << 20)
    recording.sample(recording.load(program) + program.address("ran"), count=200)
    recording.sample(kernel + 70)
    data = recording.write(tmp_path / "perf.data")
    for words, is_missed in ("annotate ran", False), ("layout", False), ("annotate nap", True):
        result = hotlens(*words.split(), "-i", data, "--kallsyms", "/dev/stdin", stdin=symbols,
                         status=int(is_missed))
        assert ("names come from kallsyms" in result.stderr) == is_missed, words


@pytest.mark.parametrize("listed, shown", [("[kernel.kallsyms]", "[kernel.kallsyms]"),
                                           ("/build/vmlinux", "[kernel.vmlinux]")])
def test_the_kernels_two_names(hotlens, tmp_path, listed, shown):
    recording = Recording()
    recording.kernel(0xffff_ffff_8100_0000, 1 << 20)
    recording.build_id(listed, b"k" * 20, "kernel")
    recording.sample(0xffff_ffff_8100_0040)
    data = recording.write(tmp_path / "perf.data")
    assert counts(hotlens, data, "dso") == {shown: 1}
    for name in "[kernel.kallsyms]", "[kernel.vmlinux]":
        assert sum(counts(hotlens, data, "comm", "--dsos", name).values()) == 1
