"""Measures `hotlens run --deep`: its cost, its shares beside perf's, its branch rates and its method."""

import argparse
import bisect
import os
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from workloads import output_of

ROOT = Path(__file__).resolve().parent.parent
HOTLENS, LOADS = ROOT / "build/hotlens", ROOT / "bench/deep_loads"
PYTHON_LOAD = """
import ast, difflib, json, re
text = open(difflib.__file__).read()
for _ in range(130):
    compile(ast.parse(text), "text", "exec")
    json.loads(json.dumps(sorted(re.findall(r"\\w+", text))))
    difflib.SequenceMatcher(None, text[:3000], text[3000:6000]).ratio()
"""
RECORD_SAMPLE, RECORD_MMAP2, BURSTS_ID, HOTTEST = 9, 10, 2, 20

Command = Sequence[str | Path]
Place = tuple[str, int]  # a binary, and an offset into it


class Burst(NamedTuple):
    instructions: int
    path: list[Place | None]  # where it starts, the two ends of each branch, and where it ends


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def wall_and_cpu(command: Command) -> tuple[float, float]:
    before = sum(os.times()[2:4])
    return seconds(command), sum(os.times()[2:4]) - before


def recording(command: Command, data: Path, *options: str) -> Command:
    data.unlink(missing_ok=True)
    return [HOTLENS, "run", "-q", "--record-only", "--buildid-dir", data.parent / "cache", "-o", data,
            *(options or ["--deep"]), "--", *command]


def numbers(raw: bytes) -> Iterator[int]:
    for found in re.finditer(rb"[\x80-\xff]*[\x00-\x7f]", raw):
        yield sum((byte & 0x7f) << 7 * i for i, byte in enumerate(found[0]))


def bursts(data: Path) -> Iterator[Burst]:
    """Of a recording of one process."""
    content = data.read_bytes()
    at, size = struct.unpack_from("QQ", content, 40)
    mappings: list[tuple[range, int, str]] = []

    def place(address: int) -> Place | None:
        return next(((path, address + bias) for span, bias, path in mappings if address in span), None)

    for record in records(content[at:at + size]):
        kind, first = struct.unpack_from("I4xQ", record.ljust(16))
        if kind == RECORD_MMAP2:
            start, length, offset = struct.unpack_from("3Q", record, 16)
            if struct.unpack_from("I", record, 64)[0] & 4:
                name = record[72:].split(b"\0")[0].decode()
                mappings.insert(0, (range(start, start + length), offset - start, name))
        elif kind == RECORD_SAMPLE and first == BURSTS_ID:
            end, raw_size = struct.unpack_from("Q32xI", record, 16)
            _, start, instructions, *_ = numbers(record[60:60 + min(raw_size, 32)])
            branches = reversed(list(struct.iter_unpack("QQ8x", record[68 + raw_size:])))
            ends = [address for branch in branches for address in branch]
            yield Burst(instructions, [place(address) for address in (start, *ends, end)])


def records(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        size = struct.unpack_from("H", data, at + 6)[0]
        yield data[at:at + size]
        at += size


def conditional_branches(binary: str) -> list[int]:
    """The binary's code must lie at the addresses that are its offsets, as it does if it can be moved."""
    listing = output_of("objdump", "-d", "--no-show-raw-insn", binary)
    return [int(address, 16) for address in re.findall(r"^ *(\w+):\tj(?!mp)\w+ ", listing, re.M)]


def exact_counts(command: Command) -> tuple[Counter[Place], Counter[Place]]:
    """How often each instruction ran, and how often it jumped. callgrind takes minutes, so they are kept."""
    kept = ROOT / f"build/bench/deep/{Path(command[0]).name}.callgrind"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        seconds(["valgrind", "-q", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes",
                 "--dump-line=no", "--compress-pos=no", "--compress-strings=no", "--skip-plt=no",
                 f"--callgrind-out-file={kept}.part", *command])
        Path(f"{kept}.part").rename(kept)
    ran, taken = Counter[Place](), Counter[Place]()
    binary = before = ""
    for line in kept.read_text().splitlines():
        if line.startswith("ob="):
            binary = line[3:]
        elif line.startswith("0x") and not before.startswith("calls="):
            address, *cost = line.split()
            ran[binary, int(address, 16)] += int(cost[0]) if cost else 0
            if jumps := re.match(r"jcnd=(\d+)/", before):
                taken[binary, int(address, 16)] += int(jumps[1])
        before = line
    return ran, taken


def traced_rates(data: Path, branches: list[Place]) -> list[float]:
    """The percentage of the times that each of these, which ascend, was taken."""
    taken, passed = Counter[Place | None](), Counter[Place]()
    for burst in bursts(data):
        taken.update(burst.path[1:-1:2])
        for start, end in zip(burst.path[::2], burst.path[1::2]):
            if start and end:
                passed.update(branches[bisect.bisect_left(branches, start):bisect.bisect_left(branches, end)])
    return [100 * taken[branch] / max(taken[branch] + passed[branch], 1) for branch in branches]


def measure_rates(loads: dict[str, Command], runs: int, folder: Path) -> None:
    print(f"Taken rates of the {HOTTEST} hottest conditional branches, in percent: callgrind, then each run")
    for name in ("lua", "sqlite"):
        ran, taken = exact_counts(loads[name])
        binaries = {binary for (binary, _), _ in ran.most_common(5000) if binary.startswith("/")}
        branches = [(binary, address) for binary in binaries for address in conditional_branches(binary)]
        hottest = sorted(sorted(branches, key=lambda branch: -ran[branch])[:HOTTEST])
        exact, traced = [100 * taken[branch] / ran[branch] for branch in hottest], []
        for _ in range(runs):
            seconds(recording(loads[name], folder / "perf.data"))
            traced.append(traced_rates(folder / "perf.data", hottest))
        for (binary, address), *rates in zip(hottest, exact, *traced):
            print(f"  {f'{Path(binary).name}+{address:#x}':32}", *(f"{rate:6.1f}" for rate in rates))
        errors = [[abs(a - b) for a, b in zip(exact, rates)] for rates in traced]
        print(f"{name + ': largest error':41}", *(f"{max(run):6.1f}" for run in errors))
        print(f"{name + ': within 5':41}", *(f"{sum(error <= 5 for error in run):6}" for run in errors))
        print(f"{name + ': mean error':41}", *(f"{statistics.mean(run):6.1f}" for run in errors))


def measure_cost(loads: dict[str, Command], runs: int, folder: Path) -> None:
    data = folder / "perf.data"
    print(f"Wall time, and CPU time with hotlens's own: the medians of {runs} runs in turn")
    print(f"{'':14}   plain s  ptrace    deep deep CPU  bursts      MB")
    for name, command in loads.items():
        times = [[*wall_and_cpu(command), seconds(recording(command, data, "--sampler", "ptrace")),
                  *wall_and_cpu(recording(command, data))] for _ in range(runs)]
        plain, cpu, sampled, deep, deep_cpu = (statistics.median(run[i] for run in times) for i in range(5))
        print(f"{name:14}{plain:10.2f}{sampled / plain:8.2f}{deep / plain:8.2f}{deep_cpu / cpu:9.2f}"
              f"{sum(1 for _ in bursts(data)):8}{data.stat().st_size / 1e6:8.1f}", flush=True)


def shares(data: Path) -> Counter[str]:
    """Of the user's time."""
    text = output_of(HOTLENS, "script", "-i", data, "-G", "-F", "event,period,ip,sym")
    periods = Counter[str]()
    for period, name in re.findall(r"(\d+) +cpu-clock:u: +\w+ (compute|mispredict|chase)\b", text, re.M):
        periods[name] += int(period)
    return periods


def measure_shares(loads: dict[str, Command], runs: int, folder: Path) -> None:
    data, by_perf, by_deep = folder / "perf.data", Counter[str](), Counter[str]()
    for _ in range(runs):
        seconds(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", data,
                 *loads["mixed"]])
        by_perf += shares(data)
        seconds(recording(loads["mixed"], data))
        by_deep += shares(data)
    print(f"Shares of three functions over {runs} runs\n{'':14}    perf    deep")
    for name in by_perf:
        print(f"{name:14}", *(f"{100 * one[name] / one.total():7.1f}" for one in (by_perf, by_deep)))


def measure_methods(loads: dict[str, Command], runs: int, folder: Path) -> None:
    """A burst's cost is all that --deep adds to the ptrace sampler, so unwinding and writing count too."""
    data = folder / "perf.data"
    for kind in ("step", "trap", "handled-trap"):
        each = statistics.median(int(output_of(folder / "programs", kind)) for _ in range(runs))
        print(f"{kind:14}{each:8.0f} ns each")
    for name in ("1 thread", "lua", "sqlite"):
        costs = []
        for _ in range(runs):
            added = -seconds(recording(loads[name], data, "--sampler", "ptrace"))
            added += seconds(recording(loads[name], data))
            found = list(bursts(data))
            instructions = sum(burst.instructions for burst in found)
            costs.append(1e9 * added / instructions)
        branches = sum(len(burst.path) // 2 - 1 for burst in found)
        print(f"{name:14}{statistics.median(costs):8.0f} ns an instruction kept; "
              f"{instructions / len(found):.0f} a burst, {instructions / branches:.1f} a taken branch")


def main() -> None:
    measures = {"cost": measure_cost, "shares": measure_shares, "rates": measure_rates,
                "methods": measure_methods}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", nargs="+", choices=measures)
    parser.add_argument("--lua", default="lua5.4")
    parser.add_argument("--sqlite", default="sqlite3")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        programs = Path(name, "programs")
        output_of("cc", "-O2", "-g", "-pthread", "-o", programs, LOADS / "programs.c")
        loads: dict[str, Command] = {
            "1 thread": [programs, "compute"],
            "2 threads": [programs, "compute", "2"],
            "16 threads": [programs, "compute", "16"],
            "system calls": [programs, "calls"],
            "cache misses": [programs, "chase"],
            "mixed": [programs, "mixed"],
            "python": [sys.executable, "-c", PYTHON_LOAD],
            "lua": [arguments.lua, LOADS / "load.lua"],
            "sqlite": [arguments.sqlite, ":memory:", f'.read "{LOADS}/load.sql"'],
        }
        for measure in arguments.measure:
            measures[measure](loads, arguments.runs, Path(name))


if __name__ == "__main__":
    main()
