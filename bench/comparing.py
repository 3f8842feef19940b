"""How often `diff` and `compare` fail one and the same build, and how often they catch a slower function."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from workloads import output_of

ROOT = Path(__file__).resolve().parent.parent
FUNCTIONS = "compute", "chase", "branch"
MILLISECONDS_A_FUNCTION, NEIGHBOURS = 120, 3
LINKS_IN_L2, LINKS_IN_L3 = 1 << 15, 1 << 20

Command = Sequence[str | Path]
Findings = Iterator[tuple[str, bool]]


class Trials:
    """Each kind of trial yields what it looked for, and whether that happened."""

    def __init__(self, folder: Path, hotlens: Path, sampler: str) -> None:
        self.folder, self.hotlens, self.sampler = folder, hotlens, sampler
        for name in "thirds", "load":
            output_of("cc", "-O2", "-g", "-o", folder / name, ROOT / f"bench/trials/{name}.c")
        self.steps = {links: self.calibrate(links) for links in (LINKS_IN_L2, LINKS_IN_L3)}
        load = (ROOT / "bench/deep_loads/load.sql").read_text()
        (folder / "load.sql").write_text(load.replace("500000", "80000").replace("40000", "8000"))

    def call(self, command: str, *arguments: str | Path) -> str:
        done = subprocess.run([self.hotlens, command, "-q", "--buildid-dir", "cache", *arguments],
                              cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        if done.returncode not in (0, 3):
            raise SystemExit(f"hotlens {command} ended with code {done.returncode}")
        return done.stdout

    def record(self, name: str, runs: int, command: Command) -> str:
        self.call("run", "--record-only", "--sampler", self.sampler, "--repeat", str(runs), "-o", name,
                  *command)
        return name

    def calibrate(self, links: int) -> list[float]:
        """The thousands of steps that give each function its time."""
        runs, steps = 3, 10000
        self.record("calibration", runs, ["./thirds", "1", str(links), *[str(steps)] * len(FUNCTIONS)])
        report = json.loads(self.call("report", "--json", "-s", "sym", "-i", "calibration"))
        rows = report["tables"][0]["rows"]
        periods = {row["keys"]["symbol"].split(".")[0]: row["counts"][0]["period"] / runs for row in rows}
        return [steps * MILLISECONDS_A_FUNCTION * 1e6 / periods[name] for name in FUNCTIONS]

    def thirds(self, number: int, factor: float = 1, links: int = LINKS_IN_L2) -> Command:
        """From trial to trial, the functions take turns or make phases, and another is the slower one."""
        steps = [each * (factor if name == FUNCTIONS[number % 3] else 1)
                 for name, each in zip(FUNCTIONS, self.steps[links])]
        return ["./thirds", "50" if number % 2 else "1", str(links), *(f"{each:.0f}" for each in steps)]

    def gate(self, command: str, *arguments: str | Path) -> Any:
        return json.loads(self.call(command, "--json", "--fail-above", "5", *arguments))

    def compare(self, old: Command, new: Command, *options: str) -> Any:
        return self.gate("compare", "--sampler", self.sampler, *options, *old, ":::", *new)

    def same_build(self, name: str, command: Command) -> Findings:
        self.record("old", 5, command)
        self.record("same", 5, command)
        yield from false_alarms(f"{name}, five runs", self.gate("diff", "old", "same"))
        yield from false_alarms(f"{name}, one run", self.gate("diff", "old/run-1.data", "same/run-1.data"))

    def folders(self, number: int) -> Findings:
        yield from self.same_build("diff", self.thirds(number))
        self.record("slower", 5, self.thirds(number, 1.3))
        yield "diff, five runs: 30% is caught", is_caught(self.gate("diff", "same", "slower"), number)
        self.record("doubled", 1, self.thirds(number, 2))
        document = self.gate("diff", "same/run-5.data", "doubled")
        yield "diff, one run: doubling is caught", is_caught(document, number)

    def turns(self, number: int, name: str = "compare, five runs",
              options: Sequence[str] = ("--runs", "5")) -> Findings:
        same, slower = self.thirds(number), self.thirds(number, 1.3)
        yield from false_alarms(name, self.compare(same, same, *options))
        yield f"{name}: 30% is caught", is_caught(self.compare(same, slower, *options), number)

    def one_turn(self, number: int) -> Findings:
        same, doubled = self.thirds(number), self.thirds(number, 2)
        yield from false_alarms("compare, one run", self.compare(same, same, "--runs", "1"))
        yield ("compare, one run: doubling is caught",
               is_caught(self.compare(same, doubled, "--runs", "1"), number))

    def until_clear(self, number: int) -> Findings:
        return self.turns(number, "compare, until clear", ())

    def cache(self, number: int) -> Findings:
        return self.same_build("a chase through 4 MB", self.thirds(number, links=LINKS_IN_L3))

    def sqlite(self, _: int) -> Findings:
        return self.same_build("SQLite", ["sqlite3", ":memory:", ".read load.sql"])


def false_alarms(name: str, document: Any) -> Findings:
    table = document["tables"][0]
    yield f"{name}: the same build fails", document["regressions"] > 0
    yield (f"{name}: the same build shows any change",
           any(row["sides"][1]["change"]["significant"] for row in [table["total"], *table["rows"]]))


def is_caught(document: Any, number: int) -> bool:
    """The row of the slower function must fail, and not just any."""
    return any(new["regression"] and new["keys"]["symbol"].startswith(FUNCTIONS[number % 3])
               for _, new in (row["sides"] for row in document["tables"][0]["rows"]))


KINDS: dict[str, Callable[[Trials, int], Findings]] = {
    "folders": Trials.folders, "turns": Trials.turns, "one-turn": Trials.one_turn,
    "until-clear": Trials.until_clear, "cache": Trials.cache, "sqlite": Trials.sqlite}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--load", action="store_true", help="beside three programs that keep changing")
    parser.add_argument("--sampler", default="auto")
    parser.add_argument("--hotlens", type=Path, default=ROOT / "build/hotlens")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        trials = Trials(Path(name), arguments.hotlens.resolve(), arguments.sampler)
        neighbours = [subprocess.Popen([Path(name, "load"), str(seed)])
                      for seed in range(NEIGHBOURS if arguments.load else 0)]
        for kind in arguments.kinds:
            counts: Counter[str] = Counter()
            for number in range(arguments.trials):
                for what, happened in KINDS[kind](trials, number):
                    counts[what] += happened
            for what, count in counts.items():
                print(f"{count:3} of {arguments.trials}  {what}", flush=True)
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


if __name__ == "__main__":
    main()
