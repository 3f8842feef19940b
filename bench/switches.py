"""
Shows that the memory of --wall follows distinct keys and slices of time, not switches: each command's time
and peak memory on real recordings of one and of ten million context switches. It needs perf, and the right
to sample the kernel. The recordings are kept in build/bench/switches/.
"""

import json
import sys
from pathlib import Path

from bench import HOTLENS, ROOT, command_line, run
from workloads import output_of

FOLDER = ROOT / "build/bench/switches"
COMMANDS = ["report --stdio --wall", "report --stdio --wall -s time,state", "report --stdio --latency",
            "locks", "why --wall", "html --wall -o -", "export --wall --format firefox -o -",
            "export --wall --format perfetto -o -"]


def recording_of(switches: int) -> Path:
    path, program = FOLDER / f"{switches}.data", FOLDER / "turns"
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not program.exists():
        output_of("cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-o", program,
                  ROOT / "bench/wall_loads/turns.c")
    if not path.exists():
        output_of("perf", "record", "-q", "-N", "--no-bpf-event", "-z", "-m", "4096", "-g", "--switch-events",
                  "-e", "cpu-clock", "-e", "context-switches/period=1/", "-o", path, program, str(switches))
    return path


def switches_in(recording: Path) -> int:
    stats = json.loads(output_of(HOTLENS, "report", "--stats", "--json", "-i", recording))
    return int(stats["records"]["SWITCH"]) // 2


def main() -> None:
    recordings = [recording_of(1_000_000), recording_of(10_000_000)]
    print(f"{'switches':40}" + "".join(f"{switches_in(each):16,}" for each in recordings))
    print(f"{'':40}" + f"{'seconds':>9}{'MB':>7}" * len(recordings))
    for arguments in COMMANDS:
        costs = [run(command_line(HOTLENS, arguments, each), keeps_output=False) for each in recordings]
        if not all(costs):
            sys.exit(f"switches: hotlens {arguments} fails")
        print(f"{arguments:40}" + "".join(map(str, costs)), flush=True)


if __name__ == "__main__":
    main()
