"""hotlens top, on a real `perf record`."""

import os
import random
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import Event, Recording, Trace
from support.runner import stand_in_for_perf
from support.terminal import SECONDS_BEFORE_A_HANG, Terminals, wait_until
from support.trace import BRANCHY_PROGRAM

# It works a tenth of the time: in before() until it gets SIGUSR1, and then in after(). It ends by itself, in
# case a test does not see to that.
SOURCE = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define KEEP __attribute__((noipa))
struct pair { volatile long early, late; } pair;
static volatile sig_atomic_t has_changed;
static void change(int number) { has_changed = number; }
KEEP void before(struct pair *p) { for (int i = 0; i < 200000; i++) __sync_fetch_and_add(&p->early, 1); }
KEEP void after(struct pair *p) { for (int i = 0; i < 200000; i++) __sync_fetch_and_add(&p->late, 1); }
int main(int count, char **words)
{
    signal(SIGUSR1, change);
    alarm(200);
    puts("the program speaks");
    fflush(stdout);
    for (int left = count > 1 ? atoi(words[1]) : -1; left; left--) {
        (has_changed ? after : before)(&pair);
        usleep(10000);
    }
}
"""
FAST = ("-e", "cpu-clock:u", "-d", "0.1")
SLOW = ("-e", "cpu-clock:u", "-d", "1000")  # a first refresh and a last, so that nothing fades


@pytest.fixture
def terminal(hotlens):
    with Terminals(hotlens) as terminals:
        yield terminals


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE, "-O1 -g -fno-omit-frame-pointer").path


@pytest.fixture
def running(program):
    with subprocess.Popen([program], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def descendants(pid):
    children = [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for word in path.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def printing(hotlens, folder, *arguments, env=None):
    """`top --stdio`, whose tables are all seen, however the machine shares out its time."""
    with subprocess.Popen([hotlens.path, "top", "--stdio", *map(str, arguments)], text=True,
                          env=hotlens.environment(folder) | (env or {}), stdout=subprocess.PIPE) as top:
        try:
            yield top
        finally:
            top.terminate()


def await_table(top, pattern, without=None):
    deadline, table = time.monotonic() + SECONDS_BEFORE_A_HANG, ""
    while (line := top.stdout.readline()) and time.monotonic() < deadline:
        if line.startswith(("# Samples:", "# No samples")):
            if re.search(pattern, table) and not (without and re.search(without, table)):
                return
            table = ""
        table += line
    pytest.fail(f"no table has {pattern!r} without {without!r}; the last:\n{table}")


def test_stdio_prints_tables_until_the_command_ends(hotlens, program):
    result = hotlens("top", "--stdio", *SLOW, "-n", "-E", "1", "-g", "--no-children", "--", program, 90)
    rows = re.findall(r"^ +[\d.]+% +\d+ +(\S+) +\[\.\] (\S+)", result.stdout, re.M)

    assert len(rows) == result.stdout.count("# Samples:") and rows[-1] == ("program", "before")
    assert re.search(r"---before\n +\S", result.stdout, re.M)
    assert "the program speaks" in result.stderr


def test_callers_by_dwarf(hotlens, lab):
    program = lab.compile(SOURCE, "-O2 -g -fomit-frame-pointer").path
    result = hotlens("top", "--stdio", *SLOW, "-F", "999", "--call-graph", "dwarf,2048", "--no-children",
                     "--", program, 90)

    assert re.search(r"---before\n +main\n", result.stdout)


def test_a_process_that_was_watched_is_left_running(hotlens, running, tmp_path):
    with printing(hotlens, tmp_path, *FAST, "-p", running.pid) as top:
        await_table(top, "before")
        running.send_signal(signal.SIGUSR1)
        await_table(top, "after")
    assert running.poll() is None


def test_each_refresh_takes_an_eighth_of_the_old_samples(hotlens, lab, tmp_path):
    """A script stands in for perf, which passes on some samples and then has no more."""
    program = lab.compile(SOURCE, "-O1 -g -fno-omit-frame-pointer")
    recording = Recording(Event("cpu-clock", "ip tid time period", period=8**6))
    recording.sample(recording.load(program, build_id="mmap") + program.address("before"), count=512)
    recording.round()
    recording.round()
    os.mkfifo(tmp_path / "fifo")
    env = stand_in_for_perf(tmp_path, tmp_path / "fifo")
    with printing(hotlens, tmp_path, "-d", "0.1", "-n", "--show-total-period", env=env) as top, \
            open(tmp_path / "fifo", "wb") as fifo:
        fifo.write(recording.write(tmp_path / "stream", form="pipe").read_bytes())
        fifo.flush()
        rows = (line.split()[1:3] for line in top.stdout if line.endswith("before\n"))
        assert [tuple(map(int, next(rows))) for _ in range(4)] == [
            (samples, samples * 8**6) for samples in (512, 448, 392, 343)]


def test_ended_processes_are_forgotten_and_their_children_are_not(hotlens, lab, tmp_path):
    """A script stands in for perf, and passes on a recording in two parts."""
    program = lab.compile(SOURCE, "-O1 -g -fno-omit-frame-pointer")
    recording = Recording(Event("cpu-clock", "ip tid time period"))
    base = recording.load(program, build_id="mmap")
    recording.fork(200)
    recording.fork(200, tid=201)
    recording.exit(pid=100, tid=100)
    recording.exit(pid=200, tid=200)
    recording.time += 10**10
    for pid in range(1000, 6000):
        recording.fork(pid, parent=200, parent_tid=201)
        recording.exit(pid=pid, tid=pid)

    def stream(*samples):
        for function, pid, tid in samples:
            recording.sample(base + program.address(function), pid=pid, tid=tid, count=500)
        recording.round()
        recording.round()
        return recording.write(tmp_path / "stream", form="pipe").read_bytes()

    first = stream(("main", 200, 201))
    whole = stream(("before", 200, 201), ("after", 5999, 5999), ("change", 100, 100))
    os.mkfifo(tmp_path / "fifo")
    env = stand_in_for_perf(tmp_path, tmp_path / "fifo")
    with printing(hotlens, tmp_path, "-d", "0.1", "-s", "comm,sym", env=env) as top, \
            open(tmp_path / "fifo", "wb") as fifo:
        for part, pattern in [(first, "main"), (whole[len(first):], r"(?s)(?=.*program +\[\.\] before)"
                                                r"(?=.*program +\[\.\] after)(?=.*:100 +\[\.\] (0x)?0)")]:
            fifo.write(part)
            fifo.flush()
            await_table(top, pattern)


def test_an_open_listing_and_an_open_struct_follow_the_program(terminal, running):
    screen = terminal("top", *FAST, "--symbols", "before,after", "-p", running.pid)

    screen.selects("before")
    screen.press("Enter", "/", "lock", "Enter").shows(r"before at \S+ has \d\d+\.\d\d% of")
    screen.press("Enter").selects(r"100\.00 .*early")
    screen.press("Enter").shows(r"1 sampled, 0 more(.|\n)*before +lock")
    screen.press("q", "z")
    running.send_signal(signal.SIGUSR1)
    screen.shows(r"100\.00 .*late", without=r"\b(?!0\.00)\d+\.\d\d .*early")
    screen.press("L").shows("needs a recording in a file")
    screen.press("Left").shows(r"before at \S+ has 0\.00% of")
    screen.selects("lock")
    screen.press("f").shows("paused")
    screen.press("Q").ends()


def test_the_last_profile_stays_when_the_command_ends(terminal, program):
    screen = terminal("top", *SLOW, "--", program, 60)

    screen.shows(r"ended(.|\n)*before", without="speaks")
    assert "the program speaks" in screen.press("q").ends().stderr


@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGKILL])
def test_perf_and_the_command_are_gone_when_hotlens_is(terminal, program, number):
    screen = terminal("top", *FAST, "--", program)

    screen.selects("before")
    started = descendants(screen.pid)
    assert {"perf", "program"} <= {Path(f"/proc/{pid}/comm").read_text().strip() for pid in started}
    if number:
        os.kill(screen.pid, number)
    else:
        screen.press("q")
    wait_until(lambda: not any(map(is_alive, started)))
    if number != signal.SIGKILL:
        screen.ends(128 + number if number else 0)


def test_causes_need_a_recording(terminal, program):
    screen = terminal("top", *FAST, "--", program)

    screen.shows("before")
    screen.press("w").shows("needs a recording in a file. Make one with `hotlens run --deep`")
    screen.press("Q").ends()


def test_random_keys_while_the_profile_changes(terminal, program):
    chance = random.Random(1)
    keys = [*"adtkTsePuiSvzE+", *["Enter", "Down", "Left"] * 4, "Tab", "End"]
    screen = terminal("top", *FAST, "-g", "--", program)

    screen.shows("before")
    for _ in range(25):
        screen.press(*chance.choices(keys, k=8)).await_reading()
    screen.press("Enter", "Q", "Enter", "Q").ends()


def test_branch_stacks_from_a_recorder_that_has_them(hotlens, lab, tmp_path):
    """No machine here can record them, so a script stands in for perf."""
    trace = Trace(lab, lab.compile(BRANCHY_PROGRAM, "-O2 -g -Wl,-z,now -m64"), "work")
    trace.recording().write(tmp_path / "stream", form="pipe")
    env = stand_in_for_perf(tmp_path, tmp_path / "stream")
    result = hotlens("top", "-b", "-K", "-F", "99", "-E", "999", "-d", "1000", env=env)
    whole = hotlens("report", "-i", tmp_path / "stream", "-s", "dso_from,symbol_from,symbol_to")

    assert "--all-cpus --branch-any --freq=99 --all-user" in result.stderr
    assert "fibonacci" in whole.stdout and result.stdout.endswith(whole.stdout.split("#\n", 1)[1])


@pytest.fixture
def replay(hotlens, loaded, calls, tmp_path):
    """Runs top on a written recording: gamma_ calls alpha (6 samples) and beta (2)."""
    recording, at = loaded(Event(fields="ip tid time period callchain"))
    for name, count in ("alpha", 6), ("beta", 2):
        recording.sample(at(name), callchain=[at(name), calls(at, "gamma_", name)[1]], count=count)
    env = stand_in_for_perf(tmp_path, recording.write(tmp_path / "stream", form="pipe"))

    def run(*arguments):
        result = hotlens("top", "-d", "1000", *arguments, env=env)
        last = result.stdout.split("# Total Lost Samples")[-1].splitlines()[1:]
        return result, [" ".join(line.split()) for line in last if line.strip() and line[0] != "#"]

    return run


def test_options_reach_the_recorder_in_their_order(replay):
    result, _ = replay("-e", "a", "--filter", "x > 1", "-e", "b", "-G", "one,two", "-i", "-r", "3",
                       "--namespaces", "--all-cgroups", "--no-bpf-event", "--proc-map-timeout", "9",
                       "--num-thread-synthesize", "2", "--force", "--call-graph", "dwarf,4096,folded,5")

    assert ("--all-cpus --no-inherit --event=a --filter=x > 1 --event=b --cgroup=one,two --realtime=3 "
            "--proc-map-timeout=9 --num-thread-synthesize=2 --call-graph=dwarf,4096 ") in result.stderr
    assert "--namespaces --all-cgroups --no-bpf-event" in result.stderr


def test_an_option_that_is_taken_back_leaves_the_others(replay):
    result, _ = replay("-C", "0", "-e", "cpu", "-r", "3", "-C", "1", "-c", "9", "--no-cpu", "--no-realtime")
    assert "--all-cpus --event=cpu --count=9 --\n" in result.stderr


@pytest.mark.parametrize("arguments, rows", [
    ("--call-graph none -H", ["100.00% three", "75.00% [.] alpha", "25.00% [.] beta"]),
    ("--call-graph none -f 3", ["75.00% three [.] alpha"]),
    ("--call-graph none --ignore-callees gamma", ["100.00% three [.] gamma_"]),
    ("--call-graph none --symbols alpha --percentage relative", ["100.00% three"]),
    ("--call-graph none -w 0,2,6", ["75.00% th [.] al", "25.00% th [.] be"]),
    ("--call-graph fp,folded,50,count -s sym", ["75.00% [.] alpha", "6 alpha;gamma_", "25.00% [.] beta"]),
])
def test_options_on_rows(replay, arguments, rows):
    assert replay("--no-children", *arguments.split())[1] == rows


def test_one_function_is_listed_in_place_of_the_table(replay):
    assert "for (" in replay("--sym-annotate", "beta")[0].stdout
    listing = replay("--sym-annotate", "beta", "--no-source")[0].stdout
    assert re.search(r"100\.00 +:", listing) and "for (" not in listing
    table = replay("--sym-annotate", "nothing")[0].stdout
    assert re.search(r"# --sym-annotate: .*nothing(.|\n)*\[\.\] alpha", table)


def test_the_symbol_table_is_listed_at_the_end(replay, three):
    assert re.search(rf"dso: three \(loaded, \w{{40}}\)\n(.|\n)* {three.address('main'):x}-\w+ g main\n",
                     replay("-D")[0].stderr)


def test_the_tree_stays_open_while_it_changes(terminal, running):
    screen = terminal("top", *FAST, "-H", "-p", running.pid)

    screen.shows("Shared Object / Symbol")
    screen.selects("program")
    screen.press("+").shows("before")
    running.send_signal(signal.SIGUSR1)
    screen.shows(r"^.- .*program(.|\n)*after")
    screen.press("q").ends()


@pytest.mark.parametrize("arguments, env, reason", [
    (("-e", "no-such-event", "--", "true"), {}, "no-such-event"),
    (("-e", "cpu-clock:u", "--", "/no/such/program"), {}, "No such file"),
    (("--", "true"), {"PATH": "/nowhere"}, "cannot run perf"),
])
def test_a_failure_of_perf_is_passed_on(terminal, arguments, env, reason):
    stderr = terminal("top", *arguments, env=env).ends(1).stderr

    assert reason in stderr and "took no samples" in stderr


@pytest.mark.parametrize("arguments, message", [
    ("-p 1 -a", "give one thing to watch"),
    ("-p 1 true", "give one thing to watch"),
    ("-d 0", "the shortest delay is 0.1 seconds"),
    ("--stdio --tui", "give either --stdio or --tui"),
    ("--call-graph dwarf,tree", 'no setting "tree"'),
    ("-K -U", "leave nothing to show"),
])
def test_options_that_make_no_sense(hotlens, arguments, message):
    # With no perf to be found, one that was let through could record nothing.
    assert message in hotlens("top", *arguments.split(), env={"PATH": "/nowhere"}, status=2).stderr
