#!/usr/bin/env python3
"""measure.py [HOTLENS]: records each example, applies its layout advice, rebuilds and measures."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

HERE = Path(__file__).resolve().parent

# Fixed caches make the counts the same on every machine.
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--D1=32768,8,64", "--LL=1048576,16,64",
              "--cachegrind-out-file=/dev/null"]


def run(*command: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True)


def build(source: str, program: Path) -> Path:
    program.with_suffix(".c").write_text(source)
    run("gcc", "-O2", "-g", "-pthread", program.with_suffix(".c"), "-o", program)
    return program


def advice_for(program: Path, hotlens: str) -> dict[str, Any]:
    """That for the hottest struct."""
    data = program.with_suffix(".data")
    run("perf", "record", "-N", "-e", "cpu-clock:u", "-F", "5000", "--user-regs", "-o", data, program)
    found: dict[str, Any] = json.loads(run(hotlens, "layout", "-i", data, "--json").stdout)["types"][0]
    return found


def with_new_definition(source: str, advice: dict[str, Any]) -> str:
    return source.replace(advice["original"], advice["declaration"])


def with_split(source: str, advice: dict[str, Any]) -> str:
    """Moves the cold members to a second array, for a program that names its elements as ARRAY[i].member."""
    name, cold = advice["name"], advice["split"]["cold"]

    def definition(suffix: str, is_cold: bool) -> str:
        members = [each["declaration"] for each in advice["members"] if (each["name"] in cold) == is_cold]
        return f"{name}{suffix} {{ {'; '.join(members)}; }};"

    source = source.replace(advice["original"], definition("", False) + definition("_cold", True))
    source = re.sub(rf"^{name} (\w+)(\[.*)", rf"\g<0>\n{name}_cold \1_cold\2", source, flags=re.M)
    return re.sub(rf"(\w+)(\[\w+\]\.(?:{'|'.join(cold)}))\b", r"\1_cold\2", source)


def cache_misses(program: Path) -> float:
    return int(re.findall(r"D1 +misses: +([\d,]+)", run(*CACHEGRIND, program).stderr)[0].replace(",", ""))


def milliseconds(program: Path) -> float:
    """The median of five runs."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run(program)
        times.append(1000 * (time.perf_counter() - start))
    return sorted(times)[2]


EXAMPLES: list[tuple[str, Callable[[str, dict[str, Any]], str], Callable[[Path], float]]] = [
    ("scattered", with_new_definition, cache_misses),
    ("hot_and_cold", with_split, cache_misses),
    ("false_sharing", with_new_definition, milliseconds),
]


def main() -> None:
    hotlens = sys.argv[1] if len(sys.argv) > 1 else "hotlens"
    with tempfile.TemporaryDirectory() as folder:
        for name, apply, measure in EXAMPLES:
            source = (HERE / f"{name}.c").read_text()
            old = build(source, Path(folder, name))
            advice = advice_for(old, hotlens)
            new = build(apply(source, advice), Path(folder, f"{name}_advised"))
            if run(old).stdout != run(new).stdout:
                sys.exit(f"{name}: the advised program prints something else")
            before, after = measure(old), measure(new)
            print(f"{name}: {advice['summary']}\n  {measure.__name__.replace('_', ' ')}: "
                  f"{before:,.0f} -> {after:,.0f} ({100 * (after / before - 1):+.0f}%)", flush=True)


if __name__ == "__main__":
    main()
