"""The programs and recordings of the benchmark. Each is made once, and kept in a folder."""

import bisect
import os
import random
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from writer import Mapping, Writer

BASE, PID, SAMPLES_A_ROUND = 0x555500000000, 100, 10_000
BRANCHES, PREDICTED = 32, 2
TRACEPOINTS = {"syscalls": "raw_syscalls:sys_enter,raw_syscalls:sys_exit", "switches": "sched:sched_switch",
               "kmalloc": "kmem:kmalloc"}
OWN_MOUNTS = ["unshare", "--mount"]  # perf mounts tracefs where it finds none, and leaves it


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          env=os.environ | {"LC_ALL": "C"}).stdout


class Program:
    """A position-independent executable, as binutils see it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def text(self) -> Mapping:
        segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", output_of("readelf", "-lW", self.path))
        offset, address, size = (int(number, 16) for number in segments[0])
        return Mapping(str(self.path), BASE + address, size, offset)

    @cached_property
    def instructions(self) -> list[tuple[int, int]]:
        """The address of each at run time, and its direct target or 0."""
        listing = output_of("objdump", "-d", "-j", ".text", "--no-show-raw-insn", self.path)
        found = re.findall(r"^ +(\w+):\t(?:\S+ +([0-9a-f]+) <)?", listing, re.M)
        return [(BASE + int(address, 16), BASE + int(target, 16) if target else 0)
                for address, target in found]

    def addresses(self, count: int, chance: random.Random) -> list[list[int]]:
        return [[address] for address, _ in chance.choices(self.instructions, k=count)]


def write_samples(out: BinaryIO, program: Program, count: int, distinct: int = 3 * SAMPLES_A_ROUND) -> None:
    writer, chance = Writer(out), random.Random(1)
    blocks = [writer.block(PID, program.addresses(SAMPLES_A_ROUND, chance))
              for _ in range(distinct // SAMPLES_A_ROUND)]
    writer.start(PID, program.path.name)
    writer.map(PID, program.text)
    for number in range(count // SAMPLES_A_ROUND):
        writer.write(blocks[number % len(blocks)])
    writer.finish()


def write_branches(out: BinaryIO, program: Program, count: int) -> None:
    """Each stack is a walk along the program's direct jumps and calls, most of which are taken."""
    writer, chance = Writer(out, BRANCHES), random.Random(1)
    first, last = program.instructions[0][0], program.instructions[-1][0]
    jumps = [(source, target) for source, target in program.instructions if first <= target <= last]

    def walk() -> list[int]:
        at = chance.choice(jumps)[0]
        words: list[int] = []
        for _ in range(BRANCHES):
            taken = bisect.bisect_left(jumps, (at, 0)) + (chance.random() < 0.3)
            source, at = jumps[min(taken, len(jumps) - 1)]
            words = [source, at, PREDICTED | chance.randrange(1, 20) << 4, *words]
        return [at, *words]

    blocks = [writer.block(PID, [walk() for _ in range(1000)]) for _ in range(10)]
    writer.start(PID, program.path.name)
    writer.map(PID, program.text)
    for number in range(count // 1000):
        writer.write(blocks[number % len(blocks)])
    writer.finish()


def write_scattered(out: BinaryIO, program: Program, processes: int, mappings: int) -> None:
    """Each process maps the program so many times, at addresses in no order, and is sampled in each copy."""
    writer, chance, text = Writer(out), random.Random(1), program.text
    samples = program.addresses(1000, chance)
    for pid in range(PID, PID + processes):
        writer.start(pid, program.path.name)
        for shift in chance.sample(range(0, 1 << 44, 1 << 24), mappings):
            writer.map(pid, Mapping(text.path, text.start + shift, text.size, text.offset))
            writer.write(writer.block(pid, [[address + shift] for address, in chance.sample(samples, 10)]))
        writer.end(pid)
    writer.finish()


def source_of_functions(count: int) -> str:
    return "int main(void) { return 0; }\n" + "".join(
        f"struct s{n} {{ struct s{n} *next; long key, sum[{n % 7 + 1}]; }};\n"
        f"void f{n}(struct s{n} *s) {{ for (; s; s = s->next) s->sum[{n % 7}] += s->key * {n}; }}\n"
        for n in range(count))


class Workloads:
    def __init__(self, folder: Path, hotlens: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.program = Program(self.kept("hotlens", lambda path: shutil.copy(hotlens, path)))

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            make(path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
        return path

    def written(self, name: str, write: Callable[[BinaryIO], None]) -> Path:
        def make(path: Path) -> None:
            with path.open("wb") as out:
                write(out)

        return self.kept(name, make)

    def recorded(self, name: str, options: str, words: list[str], *command: str | Path) -> Path:
        """Of `command` with each of `words` in turn as its last argument."""
        def make(path: Path) -> None:
            record = f"perf record -q -N --no-bpf-event -e cpu-clock:u {options} -o".split()
            subprocess.run([*record, path, "--", "xargs", "-n", "1", *command], input="\n".join(words),
                           text=True, stdout=subprocess.DEVNULL, check=True)

        return self.kept(name, make)

    def samples(self, count: int) -> Path:
        return self.written(f"samples-{count}", lambda out: write_samples(out, self.program, count))

    def real(self) -> Path:
        """hotlens at work, with call chains. It has no frame pointers, as most programs have none."""
        words = ["--code-with-type", "--data-type", "--json", "--by-source"] * 12
        return self.recorded("real", "-g -F 25000", words, self.program.path, "annotate", "-q", "-i",
                             self.samples(1_000_000))

    def short_processes(self, count: int) -> Path:
        return self.recorded(f"short-processes-{count}", "-F 25000", ["word"] * count, "true")

    def tracepoints(self, kind: str) -> Path | None:
        """A million samples of one of TRACEPOINTS. None without the right to record them."""
        source = Path(__file__).with_name("tracepoint_load.c")
        program = self.kept("tracepoint-load",
                            lambda path: output_of("cc", "-O2", "-D_GNU_SOURCE", "-o", path, source))
        record = f"perf record -q -N --no-bpf-event -m 64M -e {TRACEPOINTS[kind]} -o".split()
        try:
            return self.kept(kind, lambda to: output_of(*OWN_MOUNTS, *record, to, program, kind, "1000000"))
        except subprocess.CalledProcessError:
            return None

    def branches(self) -> Path:
        return self.written("branches", lambda out: write_branches(out, self.program, 100_000))

    def processes(self, count: int) -> Path:
        return self.written(f"processes-{count}", lambda out: write_scattered(out, self.program, count, 4))

    def mappings(self, count: int) -> Path:
        return self.written(f"mappings-{count}", lambda out: write_scattered(out, self.program, 1, count))

    def functions(self, count: int) -> Path:
        def build(path: Path) -> None:
            source = self.kept(f"functions-{count}.c", lambda to: to.write_text(source_of_functions(count)))
            output_of("cc", "-O1", "-g", "-fPIE", "-pie", "-o", path, source)

        program = Program(self.kept(f"functions-{count}-program", build))
        return self.written(f"functions-{count}",
                            lambda out: write_samples(out, program, 100 * count, 10 * count))
