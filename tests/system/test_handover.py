"""What is left to the real perf, and how that is found when hotlens goes by its name."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from support import Recording

# Says how it was started. Its text has what hotlens knows perf by.
PERF = r"""
#include <signal.h>
#include <stdio.h>
extern char **environ;
const char mark[] = "PERF_EXEC_PATH";
int main(int count, char **words) {
    for (int i = 0; i < count; i++) printf("word %s\n", words[i]);
    for (char **entry = environ; *entry; entry++) printf("variable %s\n", *entry);
    printf("ignores %d %d\n", signal(SIGPIPE, SIG_DFL) == SIG_IGN, signal(SIGXFSZ, SIG_DFL) == SIG_IGN);
    for (int c; (c = getchar()) != EOF;) putchar(c);
    return 42;
}
"""


class Folders:
    """Makes folders that each hold a `perf`."""

    def __init__(self, hotlens, lab, root):
        self.hotlens, self.lab, self.root, self.count = hotlens, lab, root, 0

    def __call__(self, kind):
        self.count += 1
        perf = self.root / str(self.count) / "perf"
        perf.parent.mkdir()
        ours, theirs = self.hotlens.path, self.lab.compile(PERF).path
        (perf.parent / "alias").symlink_to(ours)
        (perf.parent / "bin").mkdir()
        (perf.parent / "bin" / "perf").symlink_to(theirs)
        scripts = {"exec": f'exec {perf.parent}/alias "$@"', "child": f'{perf.parent}/alias --no-pager "$@"',
                   "script": f'# not hotlens "$@"\nexec {theirs} "$@"',
                   "clean": f'exec /usr/bin/env -i PATH="$PATH" {ours} "$@"',
                   "either": f'[ "$1" = stat ] && exec {perf.parent}/bin/perf "$@"\nexec {ours} "$@"'}
        if kind in scripts:
            perf.write_text(f"#!/bin/sh\n{scripts[kind]}\n")
            perf.chmod(0o755)
        elif kind == "copy":
            shutil.copy(ours, perf)
        elif kind == "launcher":
            source = f'#include <unistd.h>\nint main(int n, char **words) {{ execv("{ours}", words); }}'
            perf.symlink_to(self.lab.compile(source).path)
        else:
            perf.symlink_to({"link": ours, "real": theirs}[kind])
        return str(perf.parent)

    def environment(self, kinds):
        return self.hotlens.environment(self.root) | {"PATH": ":".join(map(self, kinds.split()))}


@pytest.fixture
def folders(hotlens, lab, tmp_path):
    return Folders(hotlens, lab, tmp_path)


def perf(environment, *words, **options):
    return subprocess.run(["perf", *words], env=environment, input="the input", capture_output=True,
                          text=True, timeout=100, **options)


def told(kind, text):
    return [line.removeprefix(f"{kind} ") for line in text.splitlines() if line.startswith(f"{kind} ")]


@pytest.mark.parametrize("line", [
    "record -g -- ls --help", "--no-pager --buildid-dir x stat -r3 true", "--debug verbose=2 report",
    "help record", "record --help", "--list-cmds", "--exec-path", "-vv", "version --build-options",
    "check feature dwarf", "script -i x -s a.py", "script --dlf=x", "script -Gl", "script record gecko",
    "script report syscall-counts", "script flamegraph -a sleep 1", "report --gtk", "archive --unpack",
])
def test_handed_over_untouched(hotlens, folders, line):
    result = hotlens(*line.split(), env={"PATH": folders("real")}, stdin=b"the input", status=42)
    assert told("word", result.stdout) == ["perf", *line.split()]
    assert result.lines[-1] == "the input" and not result.stderr


@pytest.mark.parametrize("ignored", [(), (signal.SIGPIPE, signal.SIGXFSZ)])
@pytest.mark.parametrize("words", [["record", "", "a b"], ["script", "-s", "x"]])
def test_signals_and_environment_are_the_users(folders, words, ignored):
    environment = folders.environment("link copy real") | {"LC_ALL": "de_DE"}
    text = perf(environment, *words,
                preexec_fn=lambda: [signal.signal(each, signal.SIG_IGN) for each in ignored]).stdout
    assert dict(entry.split("=", 1) for entry in told("variable", text)) == environment
    assert told("ignores", text) == ["1 1" if ignored else "0 0"] and told("word", text)[1:] == words


@pytest.mark.parametrize("kinds", ["exec real", "child link exec launcher real", "link script real",
                                   "exec exec script", "clean clean real", "link either"])
def test_wrappers_are_passed(folders, kinds):
    result = perf(folders.environment(kinds), "stat", "true")
    assert result.returncode == 42 and told("word", result.stdout)[-2:] == ["stat", "true"]
    assert result.stdout.endswith("the input")
    assert ("HOTLENS_" in result.stdout) == ("script" in kinds or "either" in kinds)


def test_a_command_under_a_wrapped_perf_finds_it_again(folders):
    environment = folders.environment("link script")
    inner = dict(entry.split("=", 1) for entry in told("variable", perf(environment, "stat").stdout))
    assert perf(inner, "stat").returncode == 42


@pytest.mark.parametrize("kinds", ["link", "link link", "exec", "child launcher", "clean", "either"])
def test_no_perf_is_an_error(folders, kinds):
    result = perf(folders.environment(kinds), "record", "true")
    assert result.returncode == 127 and "`record` is left to perf" in result.stderr
    assert "every `perf` on PATH is hotlens" in result.stderr and len(result.stderr.splitlines()) == 1


def test_under_perfs_name(hotlens, folders, tmp_path):
    environment = folders.environment("link real")
    for word in "--version", "version", "archive", "newfangled":
        assert told("word", perf(environment, word).stdout) == ["perf", word]
    assert "the nearest is report" in perf(environment, "reprot").stderr
    assert [perf(environment, "report", word).returncode for word in ("--zzqq", "-i/nowhere")] == [129, 255]
    assert perf(environment, "evlist", "-i", Recording().write(tmp_path / "x")).stdout == "cycles\n"
    assert perf(folders.environment("link"), "--version").stdout.startswith("hotlens ")
    assert hotlens("version", env=environment).stdout.startswith("hotlens ")


@pytest.mark.parametrize("kind", ["link", "exec"])
def test_run_finds_the_real_perf(hotlens, folders, tmp_path, kind):
    folder = folders(kind)
    words = ["run", "--sampler=perf", "-o", tmp_path / "perf.data", "--", sys.executable, "-V"]
    hotlens(*words, env={"PATH": f"{folder}:{os.environ['PATH']}"})
    facts = hotlens("report", "--header-only", "--json", "-i", tmp_path / "perf.data").json()
    assert "hotlens" not in {fact["name"]: fact["value"] for fact in facts["header"]}["perf version"]
    assert "cannot run perf" in hotlens(*words, env={"PATH": folder}, status=1).stderr


def test_counts_of_perf_stat_are_perfs(hotlens, folders, tmp_path):
    recording = Recording()
    recording.round()
    recording.feature(19, b"")
    data = recording.write(tmp_path / "perf.data")
    env = {"PATH": folders("real")}
    assert told("word", hotlens("script", "-i", data, env=env, status=42).stdout)[1] == "script"
    assert "perf stat record" in hotlens("script", stdin=data.read_bytes(), env=env, status=1).stderr
