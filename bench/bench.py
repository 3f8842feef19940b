"""Times hotlens, beside perf if one is named, and shows how its time and memory grow with its input."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import growth
from workloads import OWN_MOUNTS, TRACEPOINTS, Workloads, write_samples

ROOT = Path(__file__).resolve().parent.parent
HOTLENS = ROOT / "build/hotlens"
FLAT = "report --stdio --no-children -g none"
TEN_GIGABYTES_OF_SAMPLES = 250_000_000


class Cost(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:9.3f}{self.megabytes:7}"


def run(command: Sequence[str | Path], feed: Callable[[BinaryIO], None] | None = None,
        keeps_output: bool = True, may_fail: bool = False) -> Cost | None:
    """With an empty home, so that nothing is cached but the files. None if it fails."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        memory = Path(home, "memory")
        start = time.perf_counter()
        # A child of this process would count this one's memory as its own.
        process = subprocess.Popen(["time", "-f", "%M", "-o", memory, *command],
                                   stdin=subprocess.PIPE if feed else subprocess.DEVNULL,
                                   stdout=output if keeps_output else subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL,
                                   env=os.environ | {"HOME": home, "DEBUGINFOD_URLS": ""})
        if feed:
            with cast(BinaryIO, process.stdin) as pipe:
                feed(pipe)
        if process.wait() > may_fail:
            return None
        return Cost(time.perf_counter() - start, int(memory.read_text().split()[-1]) // 1024)


def best(command: Sequence[str | Path], keeps_output: bool = True) -> Cost | None:
    """Of five runs, or of as many as begin within five seconds."""
    costs: list[Cost] = []
    while len(costs) < 5 and sum(cost.seconds for cost in costs) < 5:
        if not (cost := run(command, keeps_output=keeps_output)):
            return None
        costs.append(cost)
    return min(costs)


def command_line(program: str | Path, arguments: str, recording: Path) -> list[str | Path]:
    verb, *options = arguments.split()
    return [program, verb, "-i", recording, *options]


def ours(arguments: str, recording: Path, keeps_output: bool = True) -> Cost:
    cost = best(command_line(HOTLENS, arguments, recording), keeps_output)
    return cost or sys.exit(f"bench: hotlens {arguments} fails on {recording}")


def show_jobs(workloads: Workloads, perf: str | None) -> None:
    real, branches = workloads.real(), workloads.branches()
    jobs = [(real, f"{FLAT} -s dso,sym"), (real, f"{FLAT} -s srcline"), (real, "report --stdio -s dso,sym"),
            (real, "script -G -F comm,tid,time,ip,sym,dso"), (real, "annotate --stdio"),
            (real, f"{FLAT} -s type,typeoff"), (real, f"{FLAT} -H"), (branches, "report --stdio"),
            (branches, "report --stdio --total-cycles"),
            (branches, "script -F ip,brstackinsn --time 0,0.005")]
    for kind in TRACEPOINTS:
        if traced := workloads.tracepoints(kind):
            jobs += [(traced, "script"), (traced, "report --stdio")]
        else:
            print(f"{kind}: left out, since tracepoints cannot be recorded here")
    ratios = []
    print(f"{'recording':10}{'command':52}{'seconds':>9}{'MB':>7}{'2 threads':>11}" +
          (f"{'perf s':>9}{'MB':>7}{'faster':>9}" if perf else ""))
    for recording, arguments in jobs:
        cost = ours(arguments, recording)
        one, two = (ours(f"{arguments} --threads {count}", recording).seconds for count in (1, 2))
        line = f"{recording.name:10}{arguments:52}{cost}{one / two:10.2f}x"
        apart = OWN_MOUNTS if recording.name in TRACEPOINTS else []
        if perf and (theirs := best([*apart, *command_line(perf, arguments, recording)])):
            ratios.append(theirs.seconds / cost.seconds)
            line += f"{theirs}{ratios[-1]:8.1f}x"
        elif perf:
            line += "  this perf cannot"
        print(line, flush=True)
    if ratios:
        print(f"geometric mean: {statistics.geometric_mean(ratios):.1f}x")


def show_counting(workloads: Workloads) -> None:
    print(f"\n{'counting (report --stats)':28}{'file MB':>9}{'seconds':>9}{'cat s':>9}{'ratio':>9}")
    for recording in workloads.real(), workloads.samples(10_000_000):
        seconds = ours("report --stats", recording).seconds
        reading = best(["cat", recording], keeps_output=False) or sys.exit("bench: cat fails")
        print(f"{recording.name:28}{recording.stat().st_size >> 20:9}{seconds:9.3f}{reading.seconds:9.3f}"
              f"{seconds / reading.seconds:8.1f}x", flush=True)


def show_growth(workloads: Workloads) -> None:
    kinds: list[tuple[str, int, Callable[[int], Path], str]] = [
        ("samples", 1_000_000, workloads.samples, "annotate --stdio"),
        ("samples", 1_000_000, workloads.samples, "script"),
        ("functions", 2_000, workloads.functions, "annotate --stdio --code-with-type"),
        ("processes", 10_000, workloads.processes, "report --stdio"),
        ("real processes", 1_000, workloads.short_processes, "report --stdio"),
        ("mappings", 10_000, workloads.mappings, "report --stdio")]
    print(f"\n{'ten times the':26}{'command':36}{'seconds':>9}{'MB':>7}{'then':>9}{'MB':>7}{'time':>8}")
    for name, count, make, arguments in kinds:
        small, large = (ours(arguments, make(size), keeps_output=False) for size in (count, 10 * count))
        print(f"{f'{count:,} {name}':26}{arguments:36}{small}{large}{large.seconds / small.seconds:7.1f}x",
              flush=True)


def show_axes(folder: Path, wanted: list[str]) -> None:
    """A command that has nothing to show, as `layout` without debug data, may fail, and is still timed."""
    def cost(command: str, recording: Path) -> Cost:
        words = [HOTLENS, *growth.words_of(command, recording)]
        costs = [run(words, keeps_output=False, may_fail=True) for _ in range(2)]
        return min(each or sys.exit(f"bench: hotlens {command} crashes on {recording}") for each in costs)

    print(f"\n{'time/memory, with ten times':30}" + "".join(f"{name:>10}" for name in growth.COMMANDS))
    for count, make in growth.AXES:
        if wanted and make.__name__ not in wanted:
            continue
        recordings = [growth.recording_of(folder, make, size) for size in (count, 10 * count)]
        print(f"{count:7,} {make.__name__.replace('_', ' '):22}", end="")
        for command in growth.COMMANDS.values():
            small, large = (cost(command, recording) for recording in recordings)
            print(f"{large.seconds / small.seconds:7.0f}/{large.megabytes / small.megabytes:<2.0f}", end="",
                  flush=True)
        print()


def show_large(workloads: Workloads) -> None:
    recording = workloads.samples(TEN_GIGABYTES_OF_SAMPLES)

    def feed(pipe: BinaryIO) -> None:
        write_samples(pipe, workloads.program, TEN_GIGABYTES_OF_SAMPLES)

    print(f"\n{'10 GB':40}{'seconds':>9}{'MB':>7}")
    for arguments in "report --stdio", "annotate --stdio", "script":
        print(f"{arguments:40}{ours(arguments, recording, keeps_output=False)}", flush=True)
    piped = run([HOTLENS, "report", "--stdio", "-i", "-"], feed) or sys.exit("bench: the pipe fails")
    print(f"{'report --stdio, as the pipe is written':40}{piped}")
    recording.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("perf", nargs="?", help="the perf to compare with")
    parser.add_argument("--large", action="store_true", help="also write, read and remove a file of 10 GB")
    parser.add_argument("--growth", nargs="*", metavar="AXIS", help="only grow these axes, or all, tenfold")
    options = parser.parse_args()
    if options.growth is not None:
        show_axes(ROOT / "build/bench/growth", options.growth)
        return
    workloads = Workloads(ROOT / "build/bench", HOTLENS)
    show_jobs(workloads, options.perf)
    show_counting(workloads)
    show_growth(workloads)
    show_axes(ROOT / "build/bench/growth", [])
    if options.large:
        show_large(workloads)


if __name__ == "__main__":
    main()
