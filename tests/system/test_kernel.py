"""The kernel and its modules. A small program linked at the kernel's address stands in for vmlinux."""

import gzip
import lzma
import re
import struct
from pathlib import Path

import pytest
import zstandard

from support import Recording
from support.code import annotate, by_build_id, counts, place
from support.elf import output_of

RELEASE, LINKED, SLIDE, MODULE_BASE = "6.1.0-test", 0xffffffff81000000, 0x1e200000, 0xffffffffc0123000
FLAGS = "-O2 -g -nostdlib -fno-pie -mcmodel=kernel -fno-asynchronous-unwind-tables -Wl,--build-id"
KERNEL = """\
const char linux_banner[] = "Linux version 6.1.0-test (someone)";
long idle(long x) { return x + 1; }
long schedule(long a, long b)
{
    return a * b;
}
"""
SCRIPT = f"""SECTIONS {{
    . = {LINKED:#x};
    .text : {{ _text = .; _stext = .; *(.text*) _etext = .; }}
    .notes : {{ *(.note.gnu.build-id) }}
}}"""
MODULE = """\
long schedule(long, long);
__attribute__((section(".init.text"))) long start(long x) { return x - 7; }
long first(long x) { return x + 2; }
__attribute__((section(".text.unlikely"), aligned(16))) long second(long x)
{
    return schedule(x, 3) * x;
}
"""
SECOND = 16  # where the loader puts .text.unlikely: after .text, and with .init.text left out


def build_kernel(lab, source):
    return lab.compile({"core.c": source, "layout": SCRIPT}, f"{FLAGS} -static -T layout", name="vmlinux")


@pytest.fixture
def vmlinux(lab):
    return build_kernel(lab, KERNEL)


@pytest.fixture
def module(lab):
    return lab.compile({"driver.c": MODULE}, f"{FLAGS} -r", name="my-driver.ko")


def empty_recording(build_id):
    recording = Recording()
    recording.feature("osrelease", RELEASE)
    recording.kernel(LINKED + SLIDE, 0x1000, build_id)
    return recording


def kernel_recording(vmlinux, with_id=True):
    recording = empty_recording(vmlinux.build_id if with_id else b"")
    recording.sample(vmlinux.find("schedule", "imul").address + SLIDE, count=3)
    return recording


@pytest.fixture
def data(vmlinux, tmp_path):
    return kernel_recording(vmlinux).write(tmp_path / "perf.data")


def section(elf, name, tmp_path):
    output_of("objcopy", "-O", "binary", "-j", name, elf, tmp_path / "section")
    return (tmp_path / "section").read_bytes()


def write_kallsyms(path, vmlinux, slide=SLIDE, extra=""):
    names = ("_text", "_stext", "idle", "schedule", "_etext")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{vmlinux.address(name) + slide:016x} T {name}\n" for name in names) + extra)
    return path


def write_kcore(path, memory):
    """`memory` is a dictionary from addresses to the bytes there."""
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, len(memory),
                         0, 0, 0)
    offset = 64 + 56 * len(memory)
    for address, contents in memory.items():
        header += struct.pack("<IIQQQQQQ", 1, 7, offset, address, 0, len(contents), len(contents), 1)
        offset += len(contents)
    path.write_bytes(header + b"".join(memory.values()))


def assert_annotated(hotlens, data, *arguments):
    result = annotate(hotlens, data, *arguments)
    assert re.search(r"100\.00.*imul", result.stdout) and "return a * b;" in result.stdout
    assert result.stderr == ""


def test_given_vmlinux_under_kaslr(hotlens, vmlinux, data):
    assert_annotated(hotlens, data, "-k", vmlinux)
    assert counts(hotlens, data, "srcline", "-k", vmlinux) == {"core.c:5": 3}


@pytest.mark.parametrize("where", ["boot/vmlinux-{release}", "usr/lib/debug/lib/modules/{release}/vmlinux",
                                   "usr/lib/debug/{by_id}.debug"])
def test_vmlinux_in_the_usual_places(hotlens, vmlinux, data, tmp_path, where):
    place(vmlinux, tmp_path / "root" / where.format(release=RELEASE, by_id=by_build_id(vmlinux.build_id)))
    assert_annotated(hotlens, data, "--symfs", tmp_path / "root")


def test_other_kernels_give_no_names(hotlens, lab, vmlinux, data):
    """Neither the vmlinux that is given nor the kernel that runs here is the recorded one."""
    other = build_kernel(lab, KERNEL.replace("x + 1", "x + 2"))
    (name,) = counts(hotlens, data, "sym", "-k", other)
    assert name.startswith("0x")
    warnings = hotlens("report", "-i", data, "--stdio", "-k", other).stderr
    assert vmlinux.build_id.hex() in warnings and other.build_id.hex() in warnings


def test_without_a_build_id_the_release_must_agree(hotlens, lab, vmlinux, tmp_path):
    data = kernel_recording(vmlinux, with_id=False).write(tmp_path / "perf.data")
    assert_annotated(hotlens, data, "-k", vmlinux)
    other = build_kernel(lab, KERNEL.replace(RELEASE, "6.2.0"))
    result = hotlens("report", "-i", data, "--stdio", "-k", other)
    assert f"is not release {RELEASE}" in result.stderr and "schedule" not in result.stdout


@pytest.mark.parametrize("slide", [SLIDE, 0x200000], ids=["same boot", "another boot"])
def test_kallsyms(hotlens, vmlinux, data, tmp_path, slide):
    path = tmp_path / ".debug/[kernel.kallsyms]" / vmlinux.build_id.hex() / "kallsyms"
    write_kallsyms(path, vmlinux, slide)
    assert counts(hotlens, data, "sym", "--kallsyms", path) == {"schedule": 3}
    assert counts(hotlens, data, "sym", env={"HOME": tmp_path}) == {"schedule": 3}
    assert "-k vmlinux" in annotate(hotlens, data, "--kallsyms", path).stderr


def test_kallsyms_that_hides_its_addresses(hotlens, data, tmp_path):
    (tmp_path / "hidden").write_text("0000000000000000 T _text\n0000000000000000 T schedule\n")
    result = hotlens("report", "-i", data, "--stdio", "--kallsyms", tmp_path / "hidden")
    assert "hidden is not used" in result.stderr and "schedule" not in result.stdout


def test_stripped_vmlinux_takes_its_names_from_kallsyms(hotlens, vmlinux, data, tmp_path):
    output_of("strip", "-o", tmp_path / "bare", vmlinux)
    kallsyms = write_kallsyms(tmp_path / "symbols", vmlinux, 0x200000)
    listing = annotate(hotlens, data, "-k", tmp_path / "bare", "--kallsyms", kallsyms, "schedule").stdout
    assert re.search(r"100\.00.*imul", listing)


def test_running_kernel(hotlens, tmp_path):
    listed = re.findall(r"^(\w+) T (_stext|schedule)$", Path("/proc/kallsyms").read_text(), re.M)
    addresses = {name: int(address, 16) for address, name in listed}
    if not addresses.get("_stext"):
        pytest.skip("no privilege to read the kernel's addresses")
    recording = Recording()
    build_id = bytes.fromhex(output_of("perf", "buildid-list", "-k"))
    recording.kernel(addresses["_stext"], 1 << 28, build_id, "_stext")
    recording.sample(addresses["schedule"] + 4)
    assert counts(hotlens, recording.write(tmp_path / "perf.data"), "sym") == {"schedule": 1}


def write_kcore_folder(recording, vmlinux, tmp_path, module_symbols="", module_memory=None):
    """As `perf record --kcore` writes it, of a kernel that has patched its multiplication into an add."""
    folder, multiply = tmp_path / "recorded", vmlinux.find("schedule", "imul")
    write_kallsyms(folder / "kcore_dir/kallsyms", vmlinux, extra=module_symbols)
    text = section(vmlinux, ".text", tmp_path).replace(multiply.code, b"\x48\x83\xc0\x2a")
    write_kcore(folder / "kcore_dir/kcore", {LINKED + SLIDE: text} | (module_memory or {}))
    recording.write(folder / "data")
    return folder


def test_kcore(hotlens, vmlinux, tmp_path):
    folder = write_kcore_folder(kernel_recording(vmlinux), vmlinux, tmp_path)
    alone, with_vmlinux = annotate(hotlens, folder), annotate(hotlens, folder, "-k", vmlinux)
    for result in alone, with_vmlinux:
        assert re.search(r"100\.00.*add +\$0x2a", result.stdout) and "schedule" in result.stdout
        assert "imul" not in result.stdout
    assert "return a * b;" in with_vmlinux.stdout


def module_recording(vmlinux, module, path):
    recording = empty_recording(vmlinux.build_id)
    recording.mmap(path, MODULE_BASE, 0x4000, mode="kernel", pid=-1, tid=0)
    recording.build_id(path, module.build_id, "kernel")
    recording.sample(MODULE_BASE + SECOND + module.find("second", "imul").address, count=2)
    recording.sample(MODULE_BASE)
    return recording


def assert_module_annotated(hotlens, data, *arguments):
    assert counts(hotlens, data, "srcline", *arguments) == {"driver.c:6": 2, "driver.c:3": 1}
    listing = annotate(hotlens, data, *arguments, "second").stdout
    assert re.search(r"100\.00.*imul", listing) and re.search(r"call.*schedule", listing)
    assert "return schedule(x, 3) * x;" in listing


@pytest.mark.parametrize("ending, pack", [("", bytes), (".xz", lzma.compress), (".gz", gzip.compress),
                                          (".zst", zstandard.compress)], ids=["plain", "xz", "gzip", "zstd"])
def test_module(hotlens, vmlinux, module, tmp_path, ending, pack):
    path = tmp_path / f"my-driver.ko{ending}"
    path.write_bytes(pack(module.path.read_bytes()))
    data = module_recording(vmlinux, module, str(path)).write(tmp_path / "perf.data")
    assert_module_annotated(hotlens, data)


def test_module_known_by_name_with_a_debug_file(hotlens, vmlinux, module, tmp_path):
    root, folder = tmp_path / "root", f"lib/modules/{RELEASE}"
    output_of("strip", "--strip-debug", place(module, root / folder / "kernel/my-driver.ko"))
    output_of("objcopy", "--only-keep-debug", "--compress-debug-sections",
              place(module, root / "usr/lib/debug" / folder / "kernel/my-driver.ko"))
    (root / folder / "modules.dep").write_text("kernel/other.ko:\nkernel/my-driver.ko: kernel/other.ko\n")
    data = module_recording(vmlinux, module, "[my_driver]").write(tmp_path / "perf.data")
    assert_module_annotated(hotlens, data, "--symfs", root)


def test_module_in_kcore(hotlens, vmlinux, module, tmp_path):
    code = bytearray(section(module, ".text", tmp_path).ljust(SECOND))
    code += section(module, ".text.unlikely", tmp_path)
    after_call = code.index(b"\xe8\0\0\0\0") + 5
    distance = vmlinux.address("schedule") + SLIDE - MODULE_BASE - after_call
    struct.pack_into("<i", code, after_call - 4, distance)
    symbols = f"{MODULE_BASE:x} t first\t[my_driver]\n{MODULE_BASE + SECOND:x} t second\t[my_driver]\n"
    folder = write_kcore_folder(module_recording(vmlinux, module, "[my_driver]"), vmlinux, tmp_path, symbols,
                                {MODULE_BASE: bytes(code)})
    assert counts(hotlens, folder, "sym") == {"second": 2, "first": 1}
    assert re.search(r"call.*schedule", annotate(hotlens, folder, "second").stdout)
    assert_module_annotated(hotlens, folder, "--search-path", module.path.parent)


@pytest.mark.parametrize("target, names_calls", [("aarch64", True), ("powerpc64le", True), ("s390x", True),
                                                 ("riscv64", False)])
def test_foreign_module(hotlens, lab, tmp_path, target, names_calls):
    source = MODULE.replace("aligned(16)", "aligned(256)")
    module = lab.compile({"driver.c": source}, f"--target={target}-linux-gnu -O2 -g -fno-pic -c", "clang",
                         name="driver.ko")
    recording = Recording(arch=target)
    recording.mmap(str(module), MODULE_BASE, 0x4000, mode="kernel", pid=-1, tid=0)
    for offset in 0, 256, 256 + module.symbols["second"].size // 2:
        recording.sample(MODULE_BASE + offset & ~3)
    data = recording.write(tmp_path / "perf.data")
    assert counts(hotlens, data, "sym") == {"first": 1, "second": 2}
    assert counts(hotlens, data, "srcline") == {"driver.c:3": 1, "driver.c:5": 1, "driver.c:6": 1}
    if names_calls:
        assert "<schedule>" in annotate(hotlens, data, "--no-source", "second").stdout


def test_symbol_in_the_last_page_of_memory(hotlens, vmlinux, tmp_path):
    recording = kernel_recording(vmlinux)
    recording.mmap("[last]", 2**64 - 0x1000, 0xfff, mode="kernel", pid=-1, tid=0)
    recording.sample(2**64 - 0x800)
    kallsyms = write_kallsyms(tmp_path / "symbols", vmlinux, extra="fffffffffffff000 t topmost\t[last]\n")
    assert counts(hotlens, recording.write(tmp_path / "perf.data"), "sym", "--kallsyms", kallsyms) == {
        "schedule": 3, "topmost": 1}
