"""usage: seeds.py FOLDER. Writes each target's first inputs to FOLDER/TARGET/seeds, from the tests' own."""

import gzip
import lzma
import re
import shutil
import struct
import sys
from pathlib import Path

import zstandard

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "system")]

import test_architectures as architectures  # noqa: E402
import test_data_types as data_types  # noqa: E402
import test_data_types_kernel as kernel_types  # noqa: E402
import test_finding_code as finding_code  # noqa: E402
import test_jit as jit  # noqa: E402
import test_kernel as kernel  # noqa: E402
import test_layout as layout  # noqa: E402
import test_layout_emit as layout_emit  # noqa: E402
import test_reading as reading  # noqa: E402
import test_tracepoints as tracepoints  # noqa: E402
import test_unwinding as unwinding  # noqa: E402
import test_wall as wall  # noqa: E402
from support import Branch, Event, Lab, Recording, code  # noqa: E402
from support.elf import output_of  # noqa: E402
from support.perfdata import CONTEXT_USER, burst_data, data_source, deep_events  # noqa: E402

SMALL = "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"
COMMANDS, OF_WALL, THROUGH_PIPE = 29, range(13, 18), 0x80  # as in recording.c
# The standard libraries' containers and a class that is only declared, without the bulk of their headers.
CONTAINERS = """
namespace __gnu_cxx { template <class T> struct __aligned_membuf { char bytes[sizeof(T)]; }; }
namespace alloc::raw_vec { template <class T> struct RawVec { struct { char *ptr; long cap; } inner; }; }
struct Far { virtual void elsewhere(); long far; };
struct Item { long a, b; };
struct All : Far { Far twins[2]; __gnu_cxx::__aligned_membuf<Item> one; alloc::raw_vec::RawVec<Item> many; };
long use(All *p) { return p->far + p->twins[1].far + p->one.bytes[8] + *(long *)p->many.inner.ptr; }
int main() {}
"""


def copied(lab, program, *options):
    """The bytes of a program after objcopy."""
    output_of("objcopy", *options, program, lab.root / "copy")
    return (lab.root / "copy").read_bytes()


def section(lab, program, name):
    copied(lab, program, f"--dump-section={name}={lab.root}/section")
    return (lab.root / "section").read_bytes()


def foreign_programs(lab):
    for machine, flags in architectures.TARGETS.values():
        yield machine, lab.compile(architectures.SOURCE, f"-O2 -g -nostdlib -static -Wl,-N {flags}", "clang")


def typed_programs(lab):
    yield from (program for _, program in foreign_programs(lab))
    yield lab.compile(data_types.sources("cases.c", "support.c"), f"-O2 -g {SMALL}")
    yield lab.compile(data_types.sources("cases.cc"), f"-O2 -g {SMALL}", "clang++")
    yield lab.compile(data_types.HEADERS, f"-O2 -g {SMALL}")
    yield lab.compile(CONTAINERS, f"-O2 -g {SMALL} -Wl,--unresolved-symbols=ignore-all", "g++")
    for flags in "-O0 -gdwarf-2", "-O2 -g -m32":
        yield lab.compile(architectures.SOURCE, f"{flags} -nostdlib {SMALL}")
    yield typed_kernel(lab, "-g")


def typed_kernel(lab, debug_data):
    return lab.compile({"core.c": kernel_types.KERNEL, "layout": kernel_types.LAYOUT},
                       f"{kernel_types.FLAGS} {debug_data} -Wl,-N")


def seed_btf(lab):
    whole = section(lab, typed_kernel(lab, "-gbtf"), ".BTF")
    type_size, strings_at, strings_size = struct.unpack_from("<III", whole, 12)
    yield whole
    # Without its first string it is a module's, and builds on the target's empty base.
    header = whole[:20] + struct.pack("<I", strings_size - 1)
    yield header + whole[24:24 + type_size] + whole[25 + strings_at:]
    yield section(lab, lab.compile({"cases.c": data_types.sources("cases.c")["cases.c"]}, "-gbtf -c"), ".BTF")


def seed_decode(lab):
    for machine, program in foreign_programs(lab):
        yield machine.encode() + b"\n" + section(lab, program, ".text")
    for machine in "i686 x32 aarch64_be armv7b ppc s390 riscv32 mips64 m68k xtensa".split():
        yield machine.encode() + b"\n" + bytes(range(256))


def seed_definition(_):
    texts = {
        "item a one b two c three": layout.SCATTERED,
        "item header a unused one first b call on level": layout.AWKWARD_C.split("\n", 1)[1].split("level")[0]
        + "level : 9;\n} item;",
        "item a b c d": "class item : base { long a; public: item() : a(1) {} long b = 2, c{};\n"
        'union { long d; }; long f(char = \'}\') const { return *R"(})"; } };',
        "Item one a two b three c": layout_emit.BEFORE + "\nItem::Item(int a) : b(this->a), c{ a } {}",
    }
    for names, text in texts.items():
        yield from (f"{names}\n{text}{ending}".encode() for ending in ("", "\n"))


def with_its_package(lab, version):
    program = lab.compile(code.SOURCE, f"-O2 -gdwarf-{version} -gsplit-dwarf {SMALL}", "clang")
    package = lab.root / "package"
    output_of("llvm-dwp", *program.path.parent.glob("*.dwo"), "-o", package)
    options = []
    for name in re.findall(r"\.debug_\S+", output_of("readelf", "--wide", "--sections", package)):
        (lab.root / name).write_bytes(section(lab, package, name))
        options.append(f"--add-section={name}={lab.root / name}")
    return copied(lab, program, *options)


def seed_dwarf(lab):
    for flags in "-gdwarf-2", "-gdwarf-4 -flto -fdebug-types-section", "-gdwarf-5", "-gdwarf-5 -gdwarf64":
        yield lab.compile(code.SOURCE, f"-O2 {flags} {SMALL}").path.read_bytes()
    yield from (with_its_package(lab, version) for version in (4, 5))
    yield copied(lab, lab.compile(code.SOURCE, f"-O2 -g {SMALL}", "clang"), "--compress-debug-sections")
    for flags in "", "-m32 -fno-asynchronous-unwind-tables":
        yield lab.compile(unwinding.SOURCE, f"-O2 -g {flags} {SMALL}").path.read_bytes()
    yield from seed_flow(lab)


def seed_elf(lab):
    for flags in "", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld", "-m32 -no-pie -fno-pie", "-s":
        yield lab.compile(finding_code.CALLS, f"-O0 -fno-builtin {flags} {SMALL}").path.read_bytes()
    yield copied(lab, lab.compile(data_types.sources("cases.cc"), f"-O2 -g {SMALL}", "clang++"), "-g")
    for _, flags in architectures.TARGETS.values():
        for kind in "-g -c", f"-shared -fPIC -nostdlib {SMALL}":
            yield lab.compile(kernel.MODULE, f"-O2 {flags} {kind}", "clang").path.read_bytes()
    program = lab.compile(code.SOURCE, f"-O2 -g {SMALL}")
    for method in "zlib", "zlib-gnu", "zstd":
        yield copied(lab, program, f"--compress-debug-sections={method}")
    yield copied(lab, program, "--only-keep-debug")
    library = lab.compile(finding_code.CALLS, f"-O0 -fno-builtin -shared -fPIC {SMALL}").path.read_bytes()
    yield library[:0x28] + bytes(8) + library[0x30:]  # without its section headers
    (lab.root / "names.xz").write_bytes(lzma.compress(copied(lab, program, "-g"), preset=0))
    yield copied(lab, program, "-S", f"--add-section=.gnu_debugdata={lab.root}/names.xz",
                 f"--add-gnu-debuglink={program}")
    module = lab.compile(kernel.MODULE, f"{kernel.FLAGS} -r").path.read_bytes()
    yield from (lzma.compress(module, preset=0), gzip.compress(module), zstandard.compress(module))


def seed_flow(lab):
    return (program.path.read_bytes() for program in typed_programs(lab))


def seed_jitdump(_):
    for order, signature in ("<", 0), (">", 0), ("<", 0xdeadbeef):
        dump = jit.Dump(order, signature)
        dump.load(100, "adds", jit.CODE, jit.ADD, [(0, "job.lua", 1), (3, b"\xff", 2)])
        dump.load(200, "JS:*get /srv/job.js:1:13", jit.CODE, jit.MULTIPLY, [(0x40, b"8\xb4\0\0/job.js", 7)])
        dump.move_last(300, jit.CODE, jit.CODE + 0x100, len(jit.MULTIPLY))
        yield dump.data


def seed_kernel(lab):
    vmlinux = kernel.build_kernel(lab, kernel.KERNEL)
    module = f"{kernel.MODULE_BASE:x} t first\t[my_driver]\n{kernel.MODULE_BASE + 64:x} d own\t[my_driver]\n"
    kernel.write_kallsyms(lab.root / "kallsyms", vmlinux, extra=module)
    kernel.write_kcore(lab.root / "kcore", {kernel.LINKED + kernel.SLIDE: section(lab, vmlinux, ".text"),
                                            kernel.MODULE_BASE: jit.ADD})
    yield (lab.root / "kallsyms").read_bytes() + b"\0" + (lab.root / "kcore").read_bytes()


def seed_names(_):
    yield from b"""_ZN2ns4wideIlQgtstT_Li4EEES1_S1_ _Z1fITk1CJilEEvDpT_.cold@V1 _RNvMCs1_3appNtB2_4Tree6insert
        _ZN28_$LT$T$u20$as$u20$a..Run$GT$3run17h0123456789abcdefE _DTi16_D3app__T3sumTiZQhFNkMPvZi
        camlM__$2b$40_9 __m.s_MOD_f m_mp_f_ _QMmFgPf p__Oadd__2 a/b.(*T[int]).f.abi0
        std::__1::map<a*,b,std::less<a*>,std::allocator<std::pair<a*const,b>>> std::basic_ios<char>
        alloc::vec::Vec::<u8,alloc::alloc::Global>""".split()


def seed_objdump(lab):
    """The target's runs start at 0, and are named by their numbers."""
    runs = {"x86_64": 0, "aarch64": 1, "armv7l": 2, "ppc64le": 3, "riscv64": 4, "s390x": 5}
    for machine, program in foreign_programs(lab):
        listing = output_of("objdump", "-d", "--no-show-raw-insn", program)
        start = int(re.search(r"^(\w+) <", listing, re.M)[1], 16)
        lines = [f"{int(address, 16) - start:x}:{text}"
                 for address, text in re.findall(r"^ *(\w+):(\t.*)", listing, re.M)[:20]]
        yield "\n".join([f"0 <{runs.get(machine, 3)}>:", *lines]).encode()


def seed_perf_map(_):
    yield f"{jit.CODE + 0x20:x} 10 JS:*two words a.js:1\r\n\n0x{jit.CODE:016x} 0x0010 _ZN1a1bEi\n".encode()
    yield b"100 10 oldest\n108 10 older.cold\nnonsense\n100 40 older\n"


def busy_recording(program, **how):
    """Every field of a sample, and every kind of record."""
    event = Event("cycles", reading.EVERY_FIELD, regs_user=0x1ff, regs_intr=1, stack_user=32,
                  branch_filter="any hw_index type_save")
    recording = Recording(event, **how)
    recording.feature("cmdline", ["perf", "record"])
    recording.capabilities(branch_counter_nr=4, branch_counter_width=2)
    recording.kernel(kernel.LINKED, 0x1000, bytes(range(20)))
    recording.mmap("[my_driver]", kernel.MODULE_BASE, 0x4000, mode="kernel", pid=-1, tid=0)
    recording.ksymbol("bpf_prog_0123456789abcdef_stir", kernel.LINKED + 0x2000, len(jit.ADD))
    recording.feature(25, bpf_programs(recording.pack))
    base = recording.load(program, 0x10000, data=True)
    main, hot = base + program.address("main"), base + program.find("hidden", "imul").address
    recording.fork(101)
    for pid, ip in (100, hot), (101, main), (100, kernel.LINKED + 0x2000):
        recording.sample(ip, pid=pid, addr=base, callchain=[CONTEXT_USER, hot, main], raw=b"abc", aux=b"a",
                         branch_stack=[Branch(hot + 5, hot, 3), Branch(main, hot, 2)],
                         regs_user={7: unwinding.STACK, 8: hot}, stack_user=struct.pack("<Q", main),
                         weight_struct=(7, 9, 0), data_src=data_source("load", "l2 hit"))
        recording.round()
    recording.lost(2)
    recording.exit(pid=101)
    return recording


def waiting_recordings(lab):
    """One for each way to tell when threads waited."""
    waiter = lab.compile(wall.WAITER, name="waiter")
    schedule, traced = wall.bank(waiter), wall.Traced(waiter)
    schedule.write(lab.root / "perf.data")
    traced.switch(10, 100, "post", to=101)
    traced.wake(30, 101, "prepare", 100)
    traced.switch(34, 101, "take_job", to=100)
    return schedule.recording, traced.recording, wall.off_cpu_recording(waiter), wall.ptrace_recording(waiter)


def bpf_programs(pack):
    """The header's section for one program of one function with one line."""
    info = bytearray(216)
    data = pack("QI8sIIIIQ", kernel.LINKED + 0x2000, len(jit.ADD), bytes.fromhex("0123456789abcdef"), 0, 1, 1,
                1 << 10, kernel.LINKED + 0x2000) + jit.ADD
    for offset, field in {16: pack("I", len(jit.ADD)), 24: pack("Q", 44), 104: pack("IIQQ", 1, 1, 0, 8),
                          148: pack("IQQIIIIQ", 1, 20, 36, 1, 16, 8, 1, 12)}.items():
        info[offset:offset + len(field)] = field
    return pack("IIIQ", 1, len(info), len(data), 0x1ff) + info + data


def grouped_recording(program):
    """What is rewritten as it is read: leader sampling and deferred call chains."""
    recording = Recording([Event(name, "ip tid time id period read callchain", read_format="id group",
                                 flags="sample_id_all defer_callchain defer_output")
                           for name in ("cycles", "branches")])
    main = recording.load(program, 0x10000, build_id="mmap") + program.address("main")
    recording.sample(main, read=[100, 7], callchain=[-640, 5])
    recording.deferred_callchain(5, [main, main + 4])
    recording.sample(main, read=[150, 9])
    return recording


def deep_recording(program):
    """Bursts: a whole one, one without branches, and one of a later version."""
    recording = Recording(*deep_events())
    base = recording.load(program, 0x10000)
    main, hot = base + program.address("main"), base + program.find("hidden", "imul").address
    recording.sample(hot, callchain=[CONTEXT_USER, hot, main])
    recording.burst(main, hot + 4, [(main, hot), (hot + 5, hot)], instructions=5, ending="system_call",
                    facts=[(hot, "address", base), (hot, "address", base + 8), (hot + 4, "value", 1)])
    recording.burst(hot, hot + 4, instructions=1)
    recording.burst(main, hot, [(main, hot)], raw=burst_data(main, version=2))
    return recording


def seed_recording(lab):
    program = lab.compile(code.SOURCE, f"-O2 -g {SMALL}")
    busy = busy_recording(program)
    recordings = [busy, grouped_recording(program), busy_recording(program, big_endian=True, word_size=4),
                  deep_recording(program), tracepoints.shop_recording()]

    def written(recording, *how):
        return recording.write(lab.root / "perf.data", *how).read_bytes()

    for command in range(COMMANDS):
        yield from (bytes([command]) + written(recording) for recording in recordings)
        yield bytes([command | THROUGH_PIPE]) + written(busy, "pipe")
    for recording in waiting_recordings(lab):
        yield from (bytes([command]) + written(recording) for command in OF_WALL)
    yield from (b"\0" + written(busy, *how) for how in (("unfinished", None), ("file", 81), ("pipe", 83)))


def seed_tracepoint(_):
    data = tracepoints.with_all_fields('""').data(**tracepoints.VALUES).replace(b"\n", b" ")
    for printing, _ in [*tracepoints.AS_THE_LIBRARY, *tracepoints.AS_THE_KERNEL]:
        yield data + b"\n" + tracepoints.with_all_fields(printing).format.encode()

    # Descriptions, as in parser.h.
    def argument(kind, text, *operands):
        return bytes([kind]) + text.encode() + bytes([0, len(operands)]) + b"".join(operands)

    number, array, one = argument(2, "n"), argument(3, "d"), argument(1, "1")
    choice = argument(8, "?", number, argument(8, ":", argument(7, "u8", number), argument(4, "d")))
    for conversion in "%s %-5.2s %#08lx %*d %c %pISpc %pU %pM %*ph %*pbl %pS".split():
        for value in (number, array, choice, argument(5, "d"), argument(6, "d"), argument(8, "[", array, one),
                      argument(8, "/", one, number), argument(9, "|", number, one, one),
                      argument(10, "", number, one, one), argument(11, " ", array, number),
                      argument(12, "", array, number, one)):
            yield (b"\2\0\0\0\x08\0\x20\0" + bytes([2, *bytes(31)]) + b"\nevent\0\2n\0\0\4\4\1d\0\4\4\1\x16"
                   + f"\1n={conversion} \0\2".encode() + 2 * value)


def main(folder):
    shutil.rmtree(folder / "lab", ignore_errors=True)
    folder.mkdir(exist_ok=True)
    lab = Lab(folder / "lab")
    for name, seeds in globals().items():
        if name.startswith("seed_"):
            place = folder / name.removeprefix("seed_") / "seeds"
            place.mkdir(parents=True, exist_ok=True)
            for number, seed in enumerate(seeds(lab)):
                (place / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
