"""
Scores `hotlens why` on programs whose cause is known.

causes/ has a file of programs for each cause, each under a line `==> NAME <==`. A program's first line is
`// CAUSE: COMPILER FLAGS`, and `// here` ends the lines that are to blame. The programs are model-written and
model-labelled. A label is confirmed by the program's twin, which is built with FIXED defined (or optimised,
if that is the cause), and must print the same in two thirds of the time.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
HOTLENS = HERE.parent / "build/hotlens"
NOTABLE_PERCENT, NEAR_LINES = 20, 2


class Program(NamedTuple):
    name: str
    text: str
    cause: str
    compiler: str
    flags: list[str]

    def is_to_blame(self, line: int) -> bool:
        near = self.text.splitlines()[max(line - 1 - NEAR_LINES, 0):line + NEAR_LINES]
        return any(text.endswith("// here") for text in near)


def programs() -> dict[str, Program]:
    found = {}
    for path in sorted((HERE / "causes").glob("*.txt")):
        _, *parts = re.split(r"^==> (\S+) <==\n", path.read_text(), flags=re.M)
        for name, text in zip(parts[::2], parts[1::2]):
            _, cause, compiler, *flags = text.splitlines()[0].split()
            found[Path(name).stem] = Program(name, text, cause.rstrip(":"), compiler, flags)
    return found


def build(program: Program, folder: Path, is_twin: bool = False, keeps_frames: bool = False) -> Path:
    is_rust = program.compiler == "rustc"
    more = ["--edition=2021"] * is_rust
    if keeps_frames:
        more.append("-Cforce-frame-pointers=yes" if is_rust else "-fno-omit-frame-pointer")
    if is_twin:
        fixes = ("-O2", "-Copt-level=2") if program.cause == "unoptimised" else ("-DFIXED", "--cfg=fixed")
        more.append(fixes[is_rust])
    (folder / program.name).write_text(program.text)
    binary = folder / ("twin" if is_twin else "program")
    compiler = shutil.which(program.compiler) or Path.home() / ".cargo/bin" / program.compiler
    subprocess.run([compiler, "-g", program.name, "-o", binary, *program.flags, *more], cwd=folder,
                   check=True)
    return binary


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True).stdout


def judge(program: Program, folder: Path, uses_timer: bool) -> str:
    """Right if the first finding has the cause, near a line to blame. Good code may have small findings."""
    data, binary = folder / "perf.data", build(program, folder, keeps_frames=uses_timer)
    if uses_timer:
        output_of("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-g", "-o", data, binary)
    else:
        output_of(HOTLENS, "run", "--deep", "--record-only", "--buildid-dir", folder, "-o", data, binary)
    findings = json.loads(output_of(HOTLENS, "why", "--json", "-i", data))["findings"]
    first = findings[0] if findings else {"cause": None, "percent": 0}
    if first["cause"] == program.cause:
        is_placed = first["file"] == str(folder / program.name) and program.is_to_blame(first["line"])
        return "right" if is_placed else "silent"
    if first["percent"] >= NOTABLE_PERCENT:
        return "wrong"
    return "right" if program.cause == "none" else "silent"


def check_twin(program: Program, folder: Path) -> str:
    if program.cause == "none":
        return "without a twin"
    best, outputs = [], set()
    for binary in build(program, folder), build(program, folder, is_twin=True):
        times = []
        for _ in range(3):
            start = time.perf_counter()
            outputs.add(output_of(binary))
            times.append(time.perf_counter() - start)
        best.append(min(times))
    return "confirmed" if len(outputs) == 1 and 3 * best[1] <= 2 * best[0] else "not confirmed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these programs")
    parser.add_argument("--timer", action="store_true", help="record with perf's timer and frame pointers")
    parser.add_argument("--twins", action="store_true", help="check the labels instead")
    options, known = parser.parse_args(), programs()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no program {', '.join(sorted(unknown))}")
    results: Counter[str] = Counter()
    for name in options.names or known:
        with tempfile.TemporaryDirectory() as folder:
            result = (check_twin(known[name], Path(folder)) if options.twins
                      else judge(known[name], Path(folder), options.timer))
        results[result] += 1
        print(f"{name:26}{known[name].cause:18}{result}", flush=True)
    print(", ".join(f"{count} {result}" for result, count in results.most_common()))


if __name__ == "__main__":
    main()
