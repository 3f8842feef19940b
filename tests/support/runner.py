"""Runs hotlens as a new user would, and fails the test if a sanitizer speaks or a signal ends the run."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .reports import report_rows

SANITIZER_STATUS = 99
SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|: runtime error: ")
SECONDS_BEFORE_A_HANG = 120
# UBSan's traps get a backtrace, and the shadow of a large block is cleared in place, which saves page faults.
ASAN_TUNING = f"handle_sigill=1:clear_shadow_mmap_threshold={4 << 20}"


@dataclass
class Result:
    status: int
    output: bytes
    stderr: str

    @property
    def stdout(self):
        return self.output.decode(errors="backslashreplace")

    @property
    def lines(self):
        return self.stdout.splitlines()

    def json(self):
        return json.loads(self.output)


class Hotlens:
    def __init__(self, path):
        self.path = Path(path).resolve()

    @staticmethod
    def environment(home):
        """Nothing of the developer's own gets in: no ~/.debug, debuginfod server, pager or colour setting."""
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:{ASAN_TUNING}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1:print_stacktrace=1",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        }

    def __call__(self, *arguments, status=0, stdin=b"", cwd=None, env=None):
        """`status` is the exit code to insist on, or None for any. `stdin` is bytes, sent through a pipe."""
        command = [str(word) for word in (self.path, *arguments)]
        with tempfile.TemporaryDirectory() as home:
            done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd or home,
                                  env=self.environment(home) | {k: str(v) for k, v in (env or {}).items()},
                                  timeout=SECONDS_BEFORE_A_HANG)
        result = Result(done.returncode, done.stdout, done.stderr.decode(errors="backslashreplace"))
        story = f"{' '.join(command)}\n{result.stderr}"
        assert result.status >= 0, f"ended by signal {-result.status}: {story}"
        assert result.status != SANITIZER_STATUS and not SANITIZER_REPORT.search(result.stderr), story
        assert status in (None, result.status), f"exit code {result.status}, not {status}: {story}"
        return result

    def report(self, data, *arguments, **options):
        """The rows of `hotlens report -t`, each a dictionary from heading to cell."""
        result = self("report", "-i", data, "--stdio", "-t", "\x1f", *arguments, **options)
        return report_rows(result.stdout, "\x1f")


def stand_in_for_perf(folder, stream):
    """The environment for a perf that tells its arguments, and has recorded `stream`."""
    (folder / "perf").write_text(f'#!/bin/sh\necho "$@" >&2\nexec cat {stream}\n')
    (folder / "perf").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}
