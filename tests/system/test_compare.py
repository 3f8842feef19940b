"""`hotlens compare` and `hotlens run --repeat`, on a real program with both samplers."""

import os
import signal
import subprocess

import pytest

from support.burner import BURN

# It adds its first argument to the file `log`, and then does what the others say.
PROGRAM = BURN + r"""
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
BURNER(in_old) BURNER(in_new)
static void leave(int number) { _exit(0); }
int main(int count, char **words) {
    FILE *log = fopen("log", "a");
    struct stat before;
    fstat(fileno(log), &before);
    fputs(words[1], log); fflush(log);
    for (char **word = words + 2; *word; word++) {
        long number = word[1] ? atol(word[1]) : 0;
        if (!strcmp(*word, "old")) in_old();
        if (!strcmp(*word, "child")) { if (!fork()) { in_new(); return 0; } wait(0); }
        if (!strcmp(*word, "sleep")) usleep(1000 * number);
        if (!strcmp(*word, "touch"))
            for (volatile char *at = malloc(number << 20), *end = at + (number << 20); at < end; at += 4096)
                *at = 1;
        if (!strcmp(*word, "echo")) for (int c; (c = getchar()) != EOF;) fputc(c, log);
        if (!strcmp(*word, "print")) { puts("printed"); fputs("first\ncomplained\n", stderr); }
        if (!strcmp(*word, "exit")) return number;
        if (!strcmp(*word, "interrupt") && before.st_size >= number) {
            signal(SIGINT, leave); kill(0, SIGINT); pause();
        }
    }
    return 0;
}
"""
SAMPLERS = pytest.mark.parametrize("sampler", ["perf", "ptrace"])


@pytest.fixture(scope="module")
def program(lab):
    return str(lab.compile(PROGRAM, "-O2 -g").path)


@pytest.fixture
def compare(hotlens, program, tmp_path):
    (tmp_path / "scratch").mkdir()

    def compare(options, old="", new="", **more):
        result = hotlens("compare", "--sampler", "ptrace", *options.split(),
                         "--", program, "o", *old.split(), ":::", program, "n", *new.split(),
                         cwd=tmp_path, env={"TMPDIR": tmp_path / "scratch"}, **more)
        assert os.listdir(tmp_path / "scratch") == []
        return result
    return compare


@pytest.fixture
def repeat(hotlens, program, tmp_path):
    def repeat(options, words="", **more):
        return hotlens("run", "--sampler", "ptrace", *options.split(), program, "r", *words.split(),
                       cwd=tmp_path, **more)
    return repeat


def in_own_session(hotlens, folder, *words, **streams):
    return subprocess.run([hotlens.path, *words], cwd=folder,
                          env=hotlens.environment(folder) | {"TMPDIR": folder},
                          capture_output=True, text=True, start_new_session=True, timeout=120,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **streams)


def measures(document):
    return {each["name"]: [side["value"] for side in each["sides"]] for each in document["measures"]}


@SAMPLERS
def test_the_commands_take_turns_and_are_measured(compare, hotlens, tmp_path, sampler):
    result = compare(f"--sampler {sampler} --runs 2 --json --keep kept",
                     "old print", "child sleep 300 touch 400")
    assert (tmp_path / "log").read_text() == "on" * 3
    assert "warming up" in result.stderr and "run 2 of 2: old" in result.stderr
    assert "burnt" not in result.stderr
    document = result.json()
    wall, cpu, memory = measures(document).values()
    assert wall[1] - cpu[1] >= 0.25e9 and cpu[0] > 0
    assert 400 <= memory[1] / 2**20 < 440 and memory[0] < memory[1] / 2
    [table] = document["tables"]
    sides = {tuple(side["keys"] and side["keys"]["symbol"] for side in row["sides"])
             for row in table["rows"]}
    assert {("in_old", None), (None, "in_new")} <= sides
    assert table["total"]["sides"][0]["cost"] == pytest.approx(cpu[0], rel=0.5)
    again = hotlens("diff", "--json", "kept/old", "kept/new", cwd=tmp_path).json()
    assert [side["period"] for side in again["tables"][0]["total"]["sides"]] == [
        side["period"] for side in table["total"]["sides"]]
    assert "allow for drift" not in str(again["tables"][0]["notes"])


def test_waiting_longer_fails_the_gate(compare):
    lines = compare("--runs 1 --warmup 0 --fail-above 5", "", "sleep 2000", status=3).lines
    assert lines[0].startswith("# Wall time: ") and lines[0].endswith(": FAIL")
    assert lines[1].startswith("# CPU time: ") and lines[2].startswith("# Peak memory: ")


def test_it_goes_on_until_the_answer_is_clear(compare, tmp_path):
    text = compare("--format markdown", "", "sleep 200").stdout
    runs = len((tmp_path / "log").read_text()) // 2 - 1
    assert runs in (5, 10, 20) and f"The answer was clear after {runs} runs" in text
    assert "| Wall time | " in text and "| Peak memory | " in text


@pytest.mark.parametrize("limit, runs", [("--max-runs 6", 6), ("--max-time 0", 5)])
def test_it_stops_at_a_limit(compare, tmp_path, limit, runs):
    """No rise is as large as that, and none can be ruled out in a function that never runs."""
    result = compare(f"--warmup 0 -S in_new --fail-above 1e9 {limit}")
    assert (tmp_path / "log").read_text() == "on" * runs
    assert f"not clear after {runs} runs. {limit.split()[0]} allows more" in result.stdout


def test_a_command_that_fails_ends_it(compare, tmp_path):
    said = compare("--keep kept", "", "print exit 4", status=1).stderr
    assert "the new command" in said and 'code 4 after "complained"' in said
    assert not (tmp_path / "kept").exists()
    result = compare("--runs 1 --ignore-failure --show-output", "", "print exit 4")
    assert "printed" in result.stderr and "printed" not in result.stdout and "code 4" in result.stderr


def test_a_wrong_option_does_not_cost_all_the_runs(compare, tmp_path):
    assert "nonsense" in compare("--runs 30 -s nonsense", status=2).stderr
    assert (tmp_path / "log").read_text() == "on" * 2


@pytest.mark.parametrize("words, status, said", [
    ("true", 2, "two commands"), ("::: true", 2, "two commands"),
    ("true ::: true ::: true", 2, "two commands"),
    ("--runs 0 true ::: true", 2, "from 1 to 1000"), ("--max-runs 2 true ::: true", 2, "from 5 to"),
    ("--runs 3 --max-time 9 true ::: true", 2, "does not go with"), ("true ::: ./missing", 1, "cannot run"),
])
def test_mistakes(hotlens, words, status, said):
    assert said in hotlens("compare", *words.split(), status=status).stderr


@SAMPLERS
def test_ctrl_c_shows_the_whole_runs_so_far(hotlens, program, tmp_path, sampler):
    """The command takes the signal and ends as if all were well."""
    done = in_own_session(hotlens, tmp_path, "compare", "--sampler", sampler, "--warmup", "0",
                          program, "o", ":::", program, "n", "interrupt", "4", stdin=subprocess.DEVNULL)
    assert done.returncode == 128 + signal.SIGINT and "after 2 runs of each" in done.stderr
    assert done.stdout.startswith("# Wall time: ") and not list(tmp_path.glob(".hotlens*"))


def test_every_run_reads_the_same_input(hotlens, compare, program, tmp_path):
    assert "a pipe" in compare("--runs 1", "echo", "echo", stdin=b"x").stderr
    (tmp_path / "input").write_text("x")
    for words in ["compare", "--runs", "1"], ["run", "--repeat", "2", "-o", "runs", "--record-only"]:
        other = [":::", program, "n", "echo"] if words[0] == "compare" else []
        with open(tmp_path / "input") as given:
            done = in_own_session(hotlens, tmp_path, *words, program, "o", "echo", *other, stdin=given)
        assert done.returncode == 0
    assert (tmp_path / "log").read_text() == "on" * 2 + "oxnx" * 2 + "ox" * 2


class TestRepeat:
    @SAMPLERS
    def test_each_run_is_a_recording_and_the_report_is_of_all(self, repeat, hotlens, tmp_path, sampler):
        result = repeat(f"--sampler {sampler} --repeat 2 -o runs --stdio", "old")
        assert sorted(os.listdir(tmp_path / "runs")) == ["run-1.data", "run-2.data"]
        assert "in_old" in result.stdout and "run 2 of 2" in result.stderr
        document = hotlens("diff", "--json", "runs/run-1.data", "runs", cwd=tmp_path).json()
        assert [side["runs"] for side in document["recordings"]] == [1, 2]

    def test_earlier_runs_move_aside(self, repeat, tmp_path):
        for count in 3, 2, 1:
            repeat(f"--repeat {count} -o runs/ --record-only")
        assert os.listdir(tmp_path / "runs") == ["run-1.data"]
        assert sorted(os.listdir(tmp_path / "runs.old")) == ["run-1.data", "run-2.data"]

    @pytest.mark.parametrize("path", ["runs/notes.txt", "runs/run-7.data", "runs.old/notes.txt"])
    def test_nothing_else_is_moved_or_replaced(self, repeat, tmp_path, path):
        repeat("--repeat 1 -o runs --record-only")
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("mine")
        assert "Name a new or empty folder" in repeat("--repeat 1 -o runs", status=2).stderr
        assert (tmp_path / path).read_text() == "mine" and (tmp_path / "log").read_text() == "r"

    @pytest.mark.parametrize("options, said", [("--repeat 2", "-o"), ("--repeat 0 -o runs", "from 1 to"),
                                               ("--repeat 2 -o /dev/null", "is a file")])
    def test_mistakes(self, repeat, tmp_path, options, said):
        assert said in repeat(options, status=2).stderr and os.listdir(tmp_path) == []

    def test_the_exit_code_is_the_commands(self, repeat, tmp_path):
        assert "ended with code 4" in repeat("--repeat 2 -o runs --record-only", "exit 4", status=4).stderr
        assert len(os.listdir(tmp_path / "runs")) == 2

    @SAMPLERS
    def test_ctrl_c_keeps_the_whole_runs(self, hotlens, program, tmp_path, sampler):
        done = in_own_session(hotlens, tmp_path, "run", "--sampler", sampler, "--repeat", "9", "-o", "runs",
                              "--record-only", program, "r", "interrupt", "2", stdin=subprocess.DEVNULL)
        assert done.returncode == 128 + signal.SIGINT and "stopped run 3 of 9" in done.stderr
        assert sorted(os.listdir(tmp_path / "runs")) == ["run-1.data", "run-2.data"]
