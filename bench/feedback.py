"""
Measures what the profiles of `hotlens export` gain, beside instrumented builds.

    feedback.py build --sources FOLDER    FOLDER is where `apt-get source sqlite3 yaml-cpp leveldb` was run
    feedback.py compare                   each build against the plain one, by `hotlens compare`
    feedback.py pages                     the pages that the functions which ran lie on, with symbol-order
    feedback.py overlap RECORDING BINARY  of a branch recording, with llvm-profgen's profile

Builds are kept in build/bench/feedback, and made only if they are missing.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from workloads import output_of

ROOT = Path(__file__).resolve().parent.parent
HOTLENS, WORK = ROOT / "build/hotlens", ROOT / "build/bench/feedback"
PAGE = 4096
SQLITE_FLAGS = ["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-lm"]
CLANG_FLAGS = ["-gline-tables-only", "-fdebug-info-for-profiling", "-ffunction-sections",
               "--ld-path=ld.lld-19", "-Wl,-q"]
BOLT_FLAGS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]

Words = Sequence[str | Path]


def unpacked(sources: Path, package: str) -> Path:
    return next(path for path in sources.resolve().glob(f"{package}*") if path.is_dir())


def sqlite_with(sources: Path, folder: Path, main: str) -> Words:
    source = unpacked(sources, "sqlite")
    if not (folder / "shell.c").exists():
        for command in [f"{source}/configure", "--disable-tcl"], ["make", "sqlite3.c", "shell.c"]:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [f"-I{folder}", folder / "sqlite3.c", folder / main if main == "shell.c" else source / main,
            *SQLITE_FLAGS]


def yaml_cpp(sources: Path, folder: Path) -> Words:
    """Its `parse` tool reads a document, which is written here, and prints it again."""
    chance = random.Random(1)
    names = "alpha beta gamma service replica port image volume secret region".split()

    def words(count: int, between: str = " ") -> str:
        return between.join(chance.choices(names, k=count))

    with (folder / "load.yaml").open("w") as out:
        for number in range(12000):
            out.write(f"- name: {words(1)}-{number}\n  id: {chance.randrange(10**9)}  # {words(2)}\n"
                      f"  tags: [{words(chance.randrange(6), ', ')}]\n  title: \"{words(4)}\\n\"\n"
                      f"  limits: {{cpu: {chance.random():.4f}, memory: '{chance.randrange(512)} Gi'}}\n"
                      f"  notes: |\n    {words(7)}\n    {words(5)}\n  ports:\n")
            for _ in range(chance.randrange(1, 4)):
                out.write(f"    - port: {chance.randrange(65536)}\n      open: {chance.random() < 0.5}\n")
    source = unpacked(sources, "yaml")
    # The library has a parse.cpp too, and GCC would keep the counts of both in one file.
    main = shutil.copy(source / "util/parse.cpp", folder / "main.cpp")
    return ["-DNDEBUG", f"-I{source}/include", *sorted(source.glob("src/*.cpp")), main]


def leveldb(sources: Path, _: Path) -> Words:
    source = unpacked(sources, "leveldb")
    files = [path for part in ("db", "table", "util", "helpers/memenv")
             for path in sorted(source.glob(f"{part}/*.cc"))
             if not re.search("test|windows|leveldbutil", path.name)]
    return ["-DNDEBUG", "-DLEVELDB_PLATFORM_POSIX", "-DHAVE_FDATASYNC", f"-I{source}", f"-I{source}/include",
            *files,
            ROOT / "bench/feedback_loads/leveldb_load.cc", "-pthread"]


class Program(NamedTuple):
    prepare: Callable[[Path, Path], Words]  # from the folder of sources and its own, what to compile
    is_cpp: bool
    load: Words


PROGRAMS = {
    "sqlite": Program(lambda sources, folder: sqlite_with(sources, folder, "shell.c"), False,
                      [":memory:", f'.read "{ROOT}/bench/deep_loads/load.sql"']),
    "speedtest": Program(lambda sources, folder: sqlite_with(sources, folder, "test/speedtest1.c"), False,
                         ["--memdb", "--size", "60"]),
    "yaml-cpp": Program(yaml_cpp, True, [WORK / "yaml-cpp/load.yaml"]),
    "leveldb": Program(leveldb, True, []),
}


class Builder:
    """Each method but the first few makes one build of a program, as `out`."""

    def __init__(self, name: str, sources: Path) -> None:
        self.program, self.folder = PROGRAMS[name], WORK / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.inputs = self.program.prepare(sources, self.folder)

    def built(self, name: str) -> Path:
        out = self.folder / name
        if not out.exists():
            getattr(self, name.replace("-", "_"))(out.with_suffix(".part"))
            out.with_suffix(".part").rename(out)
        return out

    def profile(self, format: str, build: str, is_deep: bool = True) -> Path:
        program = self.built(build)
        data = program.with_suffix(".deep.data" if is_deep else ".timer.data")
        if not data.exists():
            output_of(HOTLENS, "run", "-q", "--record-only", "--buildid-dir", self.folder / "cache", "-o",
                      data,
                      *["--deep"] * is_deep, "--", program, *self.program.load)
        output_of(HOTLENS, "export", "-q", "--format", format, "-d", build, "-i", data, "-o",
                  data.with_suffix(f".{format}"))
        return data.with_suffix(f".{format}")

    def clang(self, out: Path, *flags: str) -> None:
        output_of("clang++-19" if self.program.is_cpp else "clang-19", "-O2", "-w", *self.inputs,
                  *CLANG_FLAGS, *flags, "-o", out)

    def clang_instrumented(self, out: Path) -> None:
        raw, merged = self.folder / "raw", self.folder / "instrumented.profdata"
        shutil.rmtree(raw, ignore_errors=True)
        self.clang(out, f"-fprofile-generate={raw}")
        output_of(out, *self.program.load)
        output_of("llvm-profdata-19", "merge", raw, "-o", merged)
        self.clang(out, f"-fprofile-use={merged}")

    def clang_deep(self, out: Path) -> None:
        self.clang(out, f"-fprofile-sample-use={self.profile('llvm-sample', 'clang')}")

    def clang_timer(self, out: Path) -> None:
        self.clang(out, f"-fprofile-sample-use={self.profile('llvm-sample', 'clang', is_deep=False)}")

    def clang_bolt(self, out: Path) -> None:
        output_of("llvm-bolt-19", self.built("clang"), "-data", self.profile("bolt", "clang"), *BOLT_FLAGS,
                  "-o", out)

    def clang_ordered(self, out: Path) -> None:
        self.clang(out, f"-Wl,--symbol-ordering-file={self.profile('symbol-order', 'clang')}")

    def gcc(self, out: Path, *flags: str) -> None:
        output_of("g++" if self.program.is_cpp else "gcc", "-O2", "-g", "-w", *self.inputs, *flags, "-o", out)

    def gcc_instrumented(self, out: Path) -> None:
        self.gcc(out, "-fprofile-generate", "-g0")
        output_of(out, *self.program.load)
        self.gcc(out, "-fprofile-use", "-fprofile-correction", "-g0")

    def gcc_deep(self, out: Path) -> None:
        self.gcc(out, f"-fauto-profile={self.profile('gcc-afdo', 'gcc')}", "-g0")


BUILDS = [f"clang-{how}"
          for how in ("instrumented", "deep", "timer", "bolt", "ordered")] + ["gcc-instrumented", "gcc-deep"]


def build(arguments: argparse.Namespace) -> None:
    def build_program(name: str) -> None:
        builder = Builder(name, arguments.sources)
        for each in arguments.builds:
            builder.built(each.split("-")[0])
            builder.built(each)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build_program, arguments.programs))


def compare(arguments: argparse.Namespace) -> None:
    for name in arguments.programs:
        load = PROGRAMS[name].load
        for each in arguments.builds:
            document = json.loads(output_of(HOTLENS, "compare", "-q", "--json", "--runs", str(arguments.runs),
                                            "--",
                                            WORK / name / each.split("-")[0], *load, ":::",
                                            WORK / name / each, *load))
            old, new = next(measure["sides"]
                            for measure in document["measures"] if measure["name"] == "wall_time")
            change = new["change"]
            print(f"{name:10}{each:20}{old['value'] / 1e9:6.2f} s ->{new['value'] / 1e9:6.2f} s "
                  f"{change['percent']:+6.1f}% ({change['low']:+.1f} to {change['high']:+.1f})", flush=True)


def pages(arguments: argparse.Namespace) -> None:
    for name in arguments.programs:
        ran = set((WORK / name / "clang.deep.symbol-order").read_text().split())
        for each in "clang", "clang-ordered":
            symbols = re.findall(r"^(\w+) (\w+) . (\S+)$", output_of("nm", "-S", WORK / name / each), re.M)
            touched = {page for start, size, symbol in symbols if symbol in ran
                       for page in range(int(start, 16) // PAGE, (int(start, 16) + int(size, 16) - 1) // PAGE
                                         + 1)}
            print(f"{name:10}{each:20}{len(ran)} functions on {len(touched)} pages")


def overlap(arguments: argparse.Namespace) -> None:
    recording, binary = (path.resolve() for path in arguments.files)
    commands: dict[str, Words] = {
        "llvm-profgen": ["llvm-profgen-19", "--binary", binary, "--perfdata", recording, "--format=text"],
        "hotlens": [HOTLENS, "export", "--format", "llvm-sample", "-i", recording, "-d", binary.name],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, command in commands.items():
            seconds = []
            for _ in range(arguments.runs):
                start = time.perf_counter()
                subprocess.run([*command, "-o", name], cwd=folder, check=True, capture_output=True)
                seconds.append(time.perf_counter() - start)
            print(f"{name:14}{statistics.median(seconds):6.2f} s")
        said = output_of("llvm-profdata-19", "overlap", "--sample",
                         *(Path(folder, name) for name in commands))
        print(*re.findall("Whole program.*", said), sep="\n")


def main() -> None:
    steps = {"build": build, "compare": compare, "pages": pages, "overlap": overlap}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--sources", type=Path, default=Path.cwd())
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=BUILDS)
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    if len(arguments.files) != (2 if arguments.step == "overlap" else 0):
        parser.error("overlap, and no other step, takes a recording and its binary")
    steps[arguments.step](arguments)


if __name__ == "__main__":
    main()
