"""Builds and records test programs, each once for all the tests and workers of a run."""

import fcntl
import hashlib
import os
import shlex
import shutil
from pathlib import Path

from .elf import Elf, output_of


def words(options):
    return shlex.split(options) if isinstance(options, str) else [str(word) for word in options]


def source_name(compiler):
    return "program.rs" if "rustc" in compiler else "program.cc" if "++" in compiler else "program.c"


def find_tool(name):
    """rustup's folder is often missing from the PATH of a service or of root."""
    path = shutil.which(name) or shutil.which(name, path=Path.home() / ".cargo/bin")
    assert path, f"{name} is not installed; ./dev test installs what the tests need"
    return path


class Lab:
    """What it returns is shared and must stay as it is. A test that changes files passes its own `folder`."""

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(exist_ok=True)

    def cached(self, key, make):
        """A folder that `make(folder)` has filled. Only the first to ask for a `key` calls `make`."""
        folder = self.root / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        with open(folder.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.with_suffix(".done").exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                folder.with_suffix(".done").touch()
        return folder

    def _make(self, folder, key, make):
        if folder is None:
            return self.cached(key, make)
        Path(folder).mkdir(parents=True, exist_ok=True)
        make(Path(folder))
        return Path(folder)

    def compile(self, source, flags="-O2 -g", compiler="gcc", name="program", folder=None):
        """
        `source` is the text of program.c, program.cc or program.rs, as the compiler's name suggests, or a
        dictionary from file names to texts. Of those, the .c, .cc, .s, .S and .rs files are compiled.
        """
        files = source if isinstance(source, dict) else {source_name(compiler): source}
        units = [file for file in files if Path(file).suffix in (".c", ".cc", ".s", ".S", ".rs")]

        def make(place):
            for file, text in files.items():
                (place / file).parent.mkdir(parents=True, exist_ok=True)
                (place / file).write_text(text)
            output_of(find_tool(compiler), *units, *words(flags), "-o", name, cwd=place)

        return Elf(self._make(folder, (files, words(flags), compiler, name), make) / name)

    def record(self, program, *arguments, options="-e cpu-clock:u -F 5000", folder=None):
        """
        Runs `perf record OPTIONS -- PROGRAM ARGUMENTS` and returns the path of its perf.data. The recording's
        folder is perf's home, so the .debug that perf fills is there for a test that makes it HOME.
        """
        # Without this option, newer kernels refuse call chains to an ordinary user.
        command = ["--user-callchains", *words(options), "--", *words([program, *arguments])]

        def make(place):
            # Following BPF programs takes a side thread, which perf waits a whole second for.
            output_of(find_tool("perf"), "record", "--no-bpf-event", "-o", "perf.data", *command, cwd=place,
                      env=os.environ | {"HOME": str(place), "DEBUGINFOD_URLS": ""})

        return self._make(folder, ("record", command), make) / "perf.data"

    def watch(self, program, variable, *arguments, options=""):
        """
        As record(), with one sample after each write to a global of a program built with -no-pie. Unlike a
        timer's, these samples are the same on any machine and under any load.
        """
        event = f"-e mem:{program.address(variable):#x}/4:w:u -c 1"
        return self.record(program, *arguments, options=f"{event} {options}")
