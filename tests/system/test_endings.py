"""When the machine or the user cuts a command short: the right status, a clear word, nothing left behind."""

import fcntl
import functools
import os
import pty
import resource
import shutil
import signal
import subprocess

import pytest

from support import Elf
from support.commands import (COMMANDS, ONE_OF_EACH, SOURCE, TO_A_FILE, TO_STANDARD_OUTPUT, command_line,
                              sample_everywhere)
from support.mishap import mishap_environment
from support.runner import SECONDS_BEFORE_A_HANG
from support.terminal import Terminals, wait_until


@pytest.fixture
def mishap(hotlens, lab):
    return functools.partial(mishap_environment, hotlens, lab)


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE)


@pytest.fixture(scope="module")
def data(lab, program):
    def write(folder):
        recording = sample_everywhere(program)
        recording.write(folder / "perf.data")
        recording.records += recording.records[-1:] * 100_000  # more than a pipe holds
        recording.write(folder / "long", "pipe")

    return lab.cached("endings", write) / "perf.data"


@pytest.fixture
def folder(tmp_path):
    """Where the command runs. What it would replace is there already."""
    (tmp_path / "work").mkdir()
    (tmp_path / "work/out").write_text("old")
    return tmp_path / "work"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


UNTOUCHED = {"out": b"old"}


@pytest.fixture
def start(hotlens, folder):
    """Starts a command as a shell would, in a process group of its own, and leaves it running."""
    started = []

    def start_one(words, env=None, file_size=resource.RLIM_INFINITY, **streams):
        def prepare():
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, signal.SIG_DFL)
            if file_size != resource.RLIM_INFINITY:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL,
                   "stderr": subprocess.PIPE} | streams
        started.append(subprocess.Popen([hotlens.path, *words], cwd=folder, start_new_session=True,
                                        env=hotlens.environment(folder) | (env or {}), preexec_fn=prepare,
                                        **streams))
        return started[-1]

    yield start_one
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def ending(process):
    said = process.communicate(timeout=SECONDS_BEFORE_A_HANG)[1]
    return process.returncode, (said or b"").decode()


# Output that cannot be written

@pytest.mark.parametrize("command", [*TO_STANDARD_OUTPUT, "--version", "--help"])
def test_full_disk_under_standard_output(start, data, command):
    words = command_line(command, data) if command in COMMANDS else [command]
    with open("/dev/full", "wb") as full:
        assert ending(start(words, stdout=full)) == (
            1, "hotlens: error: cannot write the output: No space left on device. "
               "What was written is incomplete.\n")


@pytest.mark.parametrize("has_nameless_files", [True, False])
@pytest.mark.parametrize("command", TO_A_FILE)
def test_file_that_cannot_grow(start, mishap, data, folder, command, has_nameless_files):
    env = {} if has_nameless_files else mishap("TMPFILE", "none")
    assert ending(start(command_line(command, data), env, file_size=100)) == (
        1, f"hotlens: error: cannot write {folder}/out: File too large.\n")
    assert contents(folder) == UNTOUCHED


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_replaced_file_keeps_its_mode(start, mishap, data, folder, has_nameless_files):
    (folder / "out").chmod(0o600)
    env = {} if has_nameless_files else mishap("TMPFILE", "none")
    assert ending(start(command_line("export --format folded -o out", data), env)) == (0, "")
    assert list(contents(folder)) == ["out"] and b"walk" in contents(folder)["out"]
    assert (folder / "out").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", TO_STANDARD_OUTPUT)
def test_closed_pipe_is_no_error(start, data, command):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        assert ending(start(command_line(command, data), stdout=pipe)) == (0, "")


# Signals

def start_counting(start, data, command, **options):
    """Returns once the command has read some of a pipe's samples. It then waits for more."""
    words = ["diff", "-", data] if command == "diff" else command_line(command, "-")
    process = start(words, stdin=subprocess.PIPE, **options)
    process.stdin.write((data.parent / "long").read_bytes())
    process.stdin.flush()
    return process


def has_nameless_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("command, number", [*((command, signal.SIGINT) for command in ONE_OF_EACH),
                                             ("archive", signal.SIGTERM), ("archive", signal.SIGKILL)])
def test_signal_leaves_nothing(start, data, folder, command, number):
    if not has_nameless_files(folder):
        pytest.skip("this file system has no O_TMPFILE")
    process = start_counting(start, data, command)
    process.send_signal(number)
    assert ending(process) == (-number, "")
    assert contents(folder) == UNTOUCHED


@pytest.fixture
def terminal():
    """The end that the test reads, which never blocks, and the end for the program."""
    ours, theirs = pty.openpty()
    fcntl.fcntl(ours, fcntl.F_SETFL, os.O_NONBLOCK)
    with open(ours, "rb", buffering=0) as reader, open(theirs, "wb") as writer:
        yield reader, writer


@pytest.mark.parametrize("on_interrupt, status", [("''", 0), ("-", -signal.SIGINT)], ids=["less", "cat"])
def test_ctrl_c_belongs_to_the_pager(start, data, folder, terminal, on_interrupt, status):
    (folder / "pager").write_text(f"trap {on_interrupt} INT; read -r line; kill -INT 0; cat >rest")
    process = start(["script", "-i", data.parent / "long"], {"TERM": "xterm", "PAGER": "sh pager"},
                    stdout=terminal[1])
    assert ending(process) == (status, "")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert status or len((folder / "rest").read_bytes().splitlines()) > 100_000


# The progress meter

def test_meter_shows_long_work_and_is_wiped(start, data, terminal):
    shown = bytearray()

    def has_shown(text):
        shown.extend(terminal[0].read() or b"")
        return text in shown

    process = start_counting(start, data, "report --stdio", stderr=terminal[1])
    wait_until(lambda: has_shown(b"\r\x1b[Khotlens: counting"), lambda: repr(shown))
    assert ending(process) == (0, "")
    print("end", file=open(terminal[1].fileno(), "w", closefd=False), flush=True)
    wait_until(lambda: has_shown(b"end\r\n"))
    assert shown.endswith(b"\r\x1b[Kend\r\n") and shown.count(b"\n") == 1


# Files that are cut short while they are mapped

@pytest.mark.parametrize("victim", ["perf.data", "program"])
@pytest.mark.parametrize("command", ONE_OF_EACH)
def test_input_cut_short_while_mapped(hotlens, mishap, program, folder, tmp_path, command, victim):
    data = sample_everywhere(Elf(shutil.copy(program, tmp_path)), count=1).write(tmp_path / "perf.data")
    result = hotlens(*command_line(command, data), env=mishap("TRUNCATE", tmp_path / victim), cwd=folder,
                     status=1)
    assert result.stderr.startswith(f"hotlens: error: {tmp_path / victim} was cut short")
    assert contents(folder) == UNTOUCHED or not has_nameless_files(folder)


def test_browser_gives_the_terminal_back_first(hotlens, program, tmp_path):
    copy = Elf(shutil.copy(program, tmp_path))
    with Terminals(hotlens) as terminals:
        browser = terminals("report", "-i", sample_everywhere(copy).write(tmp_path / "perf.data"))
        browser.shows("walk")
        os.truncate(copy, 0)
        assert "was cut short" in browser.press("a").ends(1).stderr


# Memory and threads

@pytest.mark.parametrize("command", ONE_OF_EACH)
def test_memory_runs_out_at_any_point(hotlens, mishap, data, folder, command):
    words = [*command_line(command, data), "--threads", "1"]  # ASan cannot start a thread without memory
    whole = hotlens(*words, cwd=folder), contents(folder)
    (folder / "out").write_text("old")
    allowed = 20
    while (result := hotlens(*words, env=mishap("ALLOCATIONS", allowed), cwd=folder, status=None)).status:
        assert (result.status, result.stderr.count("\n")) == (1, 1), result.stderr
        assert result.stderr.startswith("hotlens: error: out of memory")
        assert contents(folder) in (UNTOUCHED, whole[1]) or not has_nameless_files(folder)
        allowed *= 3
    assert allowed > 20 and (result, contents(folder)) == whole


@pytest.mark.parametrize("command", ONE_OF_EACH)
def test_threads_that_cannot_start_change_nothing(hotlens, mishap, data, folder, command):
    words = [*command_line(command, data), "--threads", "4"]
    alone = hotlens(*words, env=mishap("THREADS", "none"), cwd=folder), contents(folder)
    assert alone == (hotlens(*words, cwd=folder), contents(folder))
