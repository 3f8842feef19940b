"""What `hotlens run` keeps: other files, the earlier recording, the build, and its own on a hangup."""

import os
import shutil
import signal
import subprocess

import pytest

from support import Hotlens, Recording
from support.burner import BURN

SAMPLERS = ["perf", "ptrace"]
SOURCE = BURN + r"""
#include <signal.h>
BURNER(NAME)
static void leave(int number) { _exit(40 + number); }
int main(int count, char **words) {
    signal(SIGHUP, leave); signal(SIGQUIT, leave);
    NAME();
    if (count > 1) { printf("%d\n", getppid()); fflush(stdout); getchar(); }
}
"""


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE, "-O1 -g -DNAME=spin").path


def run(sampler):
    return "run", "--sampler", sampler, "--record-only"


def waiting(hotlens, folder, sampler, program):
    """A job of its own, whose command waits for a line."""
    return subprocess.Popen([hotlens.path, *run(sampler), program, "wait"], cwd=folder, text=True,
                            env=hotlens.environment(folder), start_new_session=True, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def names(hotlens, data, **options):
    return [row["Symbol"] for row in hotlens.report(data, "-s", "sym", **options)]


@pytest.mark.parametrize("output, command, reason", [
    ("tool", ["./tool"], "the command"),
    ("link", ["./tool"], "the command"),
    ("tool", ["sh", "-c", "exec ./tool"], "not a recording"),
    ("notes.txt", ["true"], "not a recording"),
    ("in.data", ["true", "--input=in.data"], "one of its inputs"),
    ("kept.data", ["true"], "write-protected"),
    ("last", ["true"], "last.old, which is not a recording"),
    ("/dev/stdout", ["true"], "regular file"),
])
def test_only_a_recording_makes_way(hotlens, program, tmp_path, output, command, reason):
    shutil.copy(program, tmp_path / "tool")
    (tmp_path / "link").symlink_to("tool")
    for name in "notes.txt", "in.data", "last.old":
        (tmp_path / name).write_text("mine")
    Recording().write(tmp_path / "last")
    Recording().write(tmp_path / "kept.data").chmod(0o400)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert reason in hotlens("run", "-o", output, "--", *command, cwd=tmp_path, status=2).stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_file_that_the_command_makes_stays(hotlens, tmp_path, sampler):
    result = hotlens(*run(sampler), "-o", "out", "--", "sh", "-c", "echo result >out", cwd=tmp_path, status=1)
    assert (tmp_path / "out").read_text() == "result\n"
    assert "out.1" in result.stderr and (tmp_path / "out.1").read_bytes().startswith(b"PERFILE2")


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_build_is_kept_and_no_more_readable(hotlens, lab, program, tmp_path, sampler):
    home = {"HOME": tmp_path}
    shutil.copy(program, tmp_path / "tool")
    (tmp_path / "tool").chmod(0o700)
    hotlens(*run(sampler), "./tool", cwd=tmp_path, env=home)
    # Into the same inode, as cp does.
    shutil.copyfile(lab.compile(SOURCE, "-O1 -g -DNAME=whirl").path, tmp_path / "tool")
    assert "[.] spin" in names(hotlens, tmp_path / "perf.data", env=home)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.glob(".debug/**/tool/*/elf")] == [0]


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_linked_debug_file_is_kept_in_the_named_cache(hotlens, program, tmp_path, sampler):
    subprocess.run(f"objcopy --only-keep-debug {program} tool.dbg && "
                   f"objcopy --strip-all --add-gnu-debuglink=tool.dbg {program} tool",
                   shell=True, cwd=tmp_path, check=True)
    hotlens(*run(sampler), "--buildid-dir", "cache", "./tool", cwd=tmp_path, env={"HOME": tmp_path})
    assert not list(tmp_path.glob(".debug/**/elf"))
    (tmp_path / "tool").unlink()
    (tmp_path / "tool.dbg").unlink()
    rows = hotlens.report(tmp_path / "perf.data", "-s", "sym", "--buildid-dir", tmp_path / "cache")
    assert "[.] spin" in [row["Symbol"] for row in rows]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGQUIT])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_signal_reaches_the_command_and_the_recording_is_whole(hotlens, program, tmp_path, sampler,
                                                                   number, send):
    with waiting(hotlens, tmp_path, sampler, program) as job:
        job.stdout.readline()
        send(job.pid, number)
        assert job.wait(60) == 40 + number
    result = hotlens("report", "--stdio", "-i", tmp_path / "perf.data")
    assert "spin" in result.stdout and "unfinished" not in result.stderr


def test_a_killed_perf_leaves_the_earlier_recording(hotlens, program, tmp_path):
    earlier = Recording().write(tmp_path / "perf.data").read_bytes()
    with waiting(hotlens, tmp_path, "perf", program) as job:
        os.kill(int(job.stdout.readline()), signal.SIGKILL)
        stderr = job.communicate("\n")[1]
    assert job.returncode == 1 and "perf record was killed by signal 9" in stderr
    assert [(path.name, path.read_bytes()) for path in tmp_path.glob("perf*")] == [("perf.data", earlier)]


def test_perf_at_the_limit_on_file_size(hotlens, program, tmp_path):
    earlier = Recording().write(tmp_path / "perf.data").read_bytes()
    result = Hotlens(shutil.which("prlimit"))("--fsize=16384", "--core=0", hotlens.path, *run("perf"), "-F",
                                              "10000", program, cwd=tmp_path, status=1)
    assert "limit on a file's size" in result.stderr and "ended with" not in result.stderr
    assert (tmp_path / "perf.data").read_bytes() == earlier
