"""Grows each axis of a recording tenfold, under each command, to show how each cost grows with the job."""

import shutil
import struct
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from workloads import BASE, PID, Program, output_of
from writer import ATTR, ATTR_SIZE, COMM, EXEC, EXIT, FORK, MMAP, SAMPLE, USER, Mapping, padded

FIELDS = 1 | 2 | 4 | 8 | 1 << 5 | 1 << 8 | 1 << 16  # ip, tid, time, addr, callchain, period, identifier
STAMPS_ALL_RECORDS, USES_CLOCK_ID, DATA, CONTEXT_USER = 1 << 18, 1 << 25, 1 << 13, 2**64 - 512
HARDWARE, RAW = 0, 4
ANONYMOUS, JITDUMP_MAGIC = 0x10000000, 0x4A695444

COMMANDS = {
    "report": "report --stdio",
    "by pid": "report --stdio --no-children -s pid,comm,dso,srcline,typeoff",
    "annotate": "annotate --stdio",
    "data": "report --stdio -g none -s data",
    "types": "annotate --stdio --data-type",
    "layout": "layout",
    "why": "why",
    "script": "script",
    "diff": "diff -s dso,sym,srcline",
    "html": "html -o -",
    "export": "export --format pprof -o -",
    "feedback": "export --format llvm-sample -o -",
    "archive": "archive --source -o -",
}


class Recording:
    """The pipe form, without rounds, so that all of it waits to be put in order."""

    def __init__(self, events: int = 1) -> None:
        self.time = 1000
        self.data = bytearray(b"PERFILE2" + struct.pack("<Q", 16))
        for number in range(events):
            flags = STAMPS_ALL_RECORDS | USES_CLOCK_ID
            kind = RAW if number else HARDWARE  # the first counts cycles
            attr = struct.pack("<IIQQQQQ44xi", kind, ATTR_SIZE, number, 1000, FIELDS, 0, flags,
                               time.CLOCK_MONOTONIC)
            self._add(ATTR, 0, attr.ljust(ATTR_SIZE, b"\0") + struct.pack("<Q", number + 1))

    def _add(self, kind: int, misc: int, body: bytes) -> None:
        self.data += struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def _stamped(self, kind: int, misc: int, pid: int, body: bytes) -> None:
        self.time += 1000
        self._add(kind, misc, body + struct.pack("<IIQQ", pid, pid, self.time, 1))

    def fork(self, pid: int, parent: int) -> None:
        self._stamped(FORK, 0, pid, struct.pack("<IIIIQ", pid, parent, pid, parent, self.time))

    def exit(self, pid: int) -> None:
        self._stamped(EXIT, 0, pid, struct.pack("<IIIIQ", pid, 1, pid, 1, self.time))

    def name(self, name: str, pid: int = PID, is_exec: bool = False) -> None:
        self._stamped(COMM, EXEC * is_exec, pid, struct.pack("<II", pid, pid) + padded(name))

    def map(self, mapping: Mapping, pid: int = PID, is_data: bool = False) -> None:
        place = struct.pack("<IIQQQ", pid, pid, mapping.start, mapping.size, mapping.offset)
        self._stamped(MMAP, USER | DATA * is_data, pid, place + padded(mapping.path))

    def sample(self, address: int, pid: int = PID, event: int = 0, callers: Sequence[int] = ()) -> None:
        self.time += 1000
        chain = [CONTEXT_USER, address, *callers]
        words = [event + 1, address, pid << 32 | pid, self.time, 0, 1000, len(chain), *chain]
        self._add(SAMPLE, USER, struct.pack(f"<{len(words)}Q", *words))


def build(folder: Path, sources: dict[str, str], flags: str = "-O1") -> Program:
    files = sources | {"main.c": "int main(void) { return 0; }\n"}
    for name, text in files.items():
        (folder / name).write_text(text)
    output_of("cc", "-g", "-fPIE", "-pie", *flags.split(), "-o", folder / "program",
              *(folder / name for name in files))
    return Program(folder / "program")


def small_program(folder: Path) -> tuple[Mapping, int]:
    """Its code, and the address of a load in it."""
    text = "struct node { long key; };\nlong key(struct node *n) { return n->key; }\n"
    program = build(folder, {"walk.c": text})
    (line,) = (line for line in output_of("nm", program.path).splitlines() if line.endswith(" key"))
    return program.text, BASE + int(line.split()[0], 16)


def sampled_throughout(program: Program, step: int = 1) -> Recording:
    recording = Recording()
    recording.map(program.text)
    for address, _ in program.instructions[::step]:
        recording.sample(address)
    return recording


def growing_heap(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    recording.map(code)
    for size in range(4096, 4096 * count, 4096):
        recording.map(Mapping("[heap]", ANONYMOUS, size, 0), is_data=True)
        recording.sample(hot)
    return recording


def reloads(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    for _ in range(count):
        recording.map(code)
        recording.sample(hot)
    return recording


def renamings(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    recording.map(code)
    for number in range(count):
        recording.name(f"job {number}")
        recording.sample(hot)
    return recording


def execs(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    for _ in range(count):
        recording.name("again", is_exec=True)
        recording.map(code)
        recording.sample(hot)
    return recording


def generations_of_forks(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    recording.map(code)
    for pid in range(PID + 1, PID + count):
        recording.fork(pid, pid - 1)
        recording.map(Mapping("[stack]", ANONYMOUS, 4096, 0), pid, is_data=True)
        recording.sample(hot, pid)
        recording.exit(pid - 1)
    return recording


def binaries(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(), small_program(folder)
    for number in range(count):
        link = folder / f"copy{number}"
        link.hardlink_to(code.path)
        recording.map(Mapping(str(link), code.start, code.size, code.offset), PID + number)
        recording.sample(hot, PID + number)
    return recording


def missing_binaries(_: Path, count: int) -> Recording:
    recording = Recording()
    for number in range(count):
        recording.map(Mapping(f"/gone/{number}/program", BASE, 4096, 0), PID + number)
        recording.sample(BASE, PID + number)
    return recording


def perf_maps(folder: Path, count: int) -> Recording:
    recording = Recording()
    for pid in range(5_000_000, 5_000_000 + count):
        (folder / f"perf-{pid}.map").write_text(f"{ANONYMOUS:x} 10 handler\n{ANONYMOUS + 16:x} 10 own{pid}\n")
        recording.map(Mapping("//anon", ANONYMOUS, 4096, 0), pid)
        recording.sample(ANONYMOUS, pid)
        recording.sample(ANONYMOUS + 16, pid)
    return recording


def jit_loads(folder: Path, count: int) -> Recording:
    recording = Recording()
    recording.map(Mapping(str(folder / "jit-1.dump"), 4096, 4096, 0))
    dump = struct.pack("<6IQQ", JITDUMP_MAGIC, 1, 40, 62, 0, PID, 0, 0)
    loads = []
    for number in range(count):
        address = ANONYMOUS + number % 8 * 16
        load = struct.pack("<IIQQQQ", PID, PID, address, address, 1, number) + b"f%d\0\xc3" % number
        loads.append(struct.pack("<IIQ", 0, 16 + len(load), recording.time + 1) + load)
        recording.sample(address)
    (folder / "jit-1.dump").write_bytes(dump + b"".join(loads))
    return recording


def events(folder: Path, count: int) -> Recording:
    recording, (code, hot) = Recording(count), small_program(folder)
    recording.map(code)
    for event in range(count):
        recording.sample(hot, event=event)
    return recording


def callers(folder: Path, count: int) -> Recording:
    text = "".join(f"void leaf(void); void from{n}(void) {{ leaf(); leaf(); }}\n" for n in range(count))
    program = build(folder, {"callers.c": text, "leaf.c": "void leaf(void) {}\n"})
    recording = Recording()
    recording.map(program.text)
    for (_, target), (after, _) in zip(program.instructions, program.instructions[1:]):
        if target:
            recording.sample(target, callers=[after])
    return recording


def namesakes(folder: Path, count: int) -> Recording:
    """An assembler wants distinct names, so they are cut short in the file."""
    text = "".join(f".type step{n}, @function\nstep{n}: add ${n}, %eax\nret\n.size step{n}, . - step{n}\n"
                   for n in range(count))
    program = build(folder, {"steps.s": text + '.section .note.GNU-stack, ""\n'})
    contents = bytearray(program.path.read_bytes())
    at = 0
    while (at := contents.find(b"\0step", at) + 1) > 0:
        contents[at + len("step")] = 0
    program.path.write_bytes(contents)
    return sampled_throughout(program, 2)


def members(folder: Path, count: int) -> Recording:
    text = "struct wide {\n" + "".join(f"long m{n};\n" for n in range(count)) + "};\n" + "".join(
        f"void fill{first}(struct wide *w) {{\n" + "".join(f"w->m{n} = 1;\n" for n in range(first, count, 50))
        + "}\n" for first in range(50))
    return sampled_throughout(build(folder, {"wide.c": text}))


def types(folder: Path, count: int) -> Recording:
    text = "".join(f"struct s{n} {{ long a, pad[{n % 20 + 1}], b; }};\n"
                   f"long f{n}(struct s{n} *s) {{ return s->a * s->b; }}\n" for n in range(count))
    return sampled_throughout(build(folder, {"types.c": text}))


def loops(folder: Path, count: int) -> Recording:
    states = "".join(f"s{n}: if (*p++ > x) goto s{n * 7919 % (n + 1)};\n" for n in range(count))
    text = f"void scan(long *p, long x) {{\n{states}}}\n"
    return sampled_throughout(build(folder, {"loops.c": text}, "-O0"), 5)


def source_files(folder: Path, count: int) -> Recording:
    for n in range(count):
        (folder / f"part{n}").mkdir()
        (folder / f"part{n}/part.h").write_text(f"long part{n}(long x) {{ return x * {n + 3}; }}\n")
    text = "".join(f'#include "part{n}/part.h"\n' for n in range(count))
    return sampled_throughout(build(folder, {"all.c": text}))


AXES: list[tuple[int, Callable[[Path, int], Recording]]] = [
    (10_000, growing_heap), (10_000, reloads), (10_000, renamings), (10_000, execs),
    (10_000, generations_of_forks), (400, binaries), (4000, missing_binaries), (2000, perf_maps),
    (5000, jit_loads), (1000, events), (1000, callers), (3000, namesakes), (2000, members), (1000, types),
    (1000, loops), (500, source_files)]


def recording_of(root: Path, make: Callable[[Path, int], Recording], count: int) -> Path:
    """Made once, and kept."""
    path = root / f"{make.__name__}-{count}/perf.data"
    if not path.exists():
        shutil.rmtree(path.parent, ignore_errors=True)
        path.parent.mkdir(parents=True)
        path.write_bytes(make(path.parent, count).data)
    return path


def words_of(command: str, recording: Path) -> list[str | Path]:
    verb, *options = command.split()
    inputs: dict[str, list[str | Path]] = {"diff": [recording, recording], "archive": [recording]}
    return [verb, *options, *inputs.get(verb, ["-i", recording])]
