"""The terminal browser's timeline, and what a selection in it does to the other pages."""

import os
import re

import pytest

from support import Event, Recording
from support.terminal import Terminals
from support.waiting import MS, START, WAITER, Schedule

SOURCE = r"""
#define KEEP __attribute__((noipa))
struct item { long key; char gap[64]; long weight; };
KEEP long scan(struct item *item) { return item->key ? item->weight : 1; }
KEEP long brief(struct item *item) { return item->weight; }
int main(void) { return 0; }
"""
SIZE = (126, 30)  # a hundred columns of time


@pytest.fixture
def terminal(hotlens):
    with Terminals(hotlens) as terminals:
        yield lambda *words, **options: terminals("report", "-i", *words, size=SIZE, **options)


@pytest.fixture(scope="module")
def data(lab, tmp_path_factory):
    """For a second the main thread reads a key, and then a weight. A helper runs from 200 to 300 ms."""
    program = lab.compile(SOURCE, "-O1 -g")
    recording = Recording(Event("cpu-clock", "ip tid time period", period=MS, exact=True))
    base = recording.load(program, time=START)
    key, weight, brief = (base + program.find(*where).address for where in
                          [("scan", "cmp"), ("scan", "0x48"), ("brief", "0x48")])
    recording.comm("helper", tid=101)
    for step in range(1000):
        recording.sample(key if step < 500 else weight, time=START + step * MS)
        if 200 <= step < 300:
            recording.sample(brief, time=START + step * MS, tid=101)
    return recording.write(tmp_path_factory.mktemp("phases") / "perf.data")


def lane(screen, name):
    return screen.shows(rf"^.{{2}}{name} +\d+ (.*)")[1]


def test_a_range_filters_the_list_and_is_cleared(terminal, data):
    screen = terminal(data)
    screen.shows("1100 samples")
    assert lane(screen.press("l"), "helper") == " " * 20 + "█" * 10
    screen.shows("slices of 1 ms from 1.000000")
    screen.press(">", ">", "Right", "m", "Right", "Right", "m", "Right").shows(r"^ {47}===\^$")
    screen.shows("Enter selects: 210 ms to 240 ms")
    screen.press("Enter").shows(r" 60 samples.*\[210 ms to 240 ms\] X clears")
    screen.shows(r"50\.00%.*brief")
    screen.press("l").shows(r"^ {47}\^==$")
    screen.press("q", "Escape").shows("1100 samples", without="X clears")
    screen.press("q").ends()


def test_zooming_reaches_single_slices(terminal, data):
    screen = terminal(data, env={"LC_ALL": "C", "NO_COLOR": "1"})
    assert lane(screen.press("l"), "helper") == " " * 20 + "@" * 10
    screen.press(">", ">", "++++", "Left", "m", "Right", "Right").shows("selects: 199 ms to 202 ms")
    assert re.fullmatch(r" {48,52}@+", lane(screen, "helper"))
    screen.press("Enter").shows(r" 5 samples")


def test_the_pages_under_the_timeline_follow_it(terminal, data):
    screen = terminal(data)
    screen.press("Enter").shows(r"50\.00 .*\(%rdi\)")
    screen.press("l").shows("All threads")
    screen.press("m", ">", "Enter").shows(r"100\.00 .*[ ,]\(%rdi\)")
    screen.press("w").shows(r"Why .*110 samples.*\[0 ns to 110 ms\]")
    screen.press("q", "q", "T").shows(r"100\.00% typed")
    screen.press("Enter").shows(r"100\.00 .*long int key")
    screen.press("L").shows(r"struct item: .* 110 samples")
    screen.press("l").shows("All threads")
    screen.press("X").shows("All threads", without=r"X clears|counting")
    screen.press("/", "helper", "Enter", "Enter").shows(r"\[thread 101\]")
    screen.shows(r"struct item: .* 100 samples")
    screen.press("q").shows(r"100\.00 .*long int weight")
    screen.press("Q").ends()


def test_a_selection_stays_within_the_command_line_and_is_saved(terminal, data, tmp_path):
    screen = terminal(data, "--time", "1,1.0995 1.9,2", cwd=tmp_path)
    screen.press("l").shows("All threads")
    screen.press(">", ">", "m", "Enter").shows("nothing was recorded in that selection")
    screen.press("l", "Right", "m", ">", "Enter").shows(r" 90 samples")
    screen.press("P").shows("Written to perf.hist")
    assert "[10 ms to 120 ms]" in (tmp_path / "perf.hist").read_text()


def test_states_are_told_by_letters_and_can_be_selected(terminal, lab, tmp_path):
    schedule = Schedule(lab.compile(WAITER, "-O1 -g"), named_as_run=True)
    main = schedule.thread().runs(10).waits(20, "post").preempted(10).waits(20, "nap")
    main.waits(30, "fetch").runs(10).exits()
    for tid in 101, 102:
        schedule.thread(tid).runs(1).waits(98, "take_job").runs(1).exits()
    screen = terminal(schedule.write(tmp_path / "perf.data"), env={"NO_COLOR": "1"})
    screen.press("l").shows(r" 100 █{10}L{20}R{10}S{20}I{30}█{10}$")
    screen.shows(r" 102 █·{98}█$")
    screen.press("i", "Enter").shows(r"\[no idle waits\]", without="pthread_cond_wait")
    screen.shows(r"28\.85%.* read")
    screen.press("l", "ssss", "Enter").shows(r"\[lock, no idle waits\]")
    screen.shows(r"100\.00%.*pthread_mutex_lock", without="usleep")
    screen.press("l", "Down", "a").shows("selects: 3 threads, lock")


def test_what_has_no_timeline_says_why(terminal, data, loaded, tmp_path):
    terminal(data, "-i", data).press("l").shows("the timeline needs one recording")
    terminal(data).press("l", "s").shows("Start again with --wall")
    recording, at = loaded(Event("cpu-clock", "ip tid period"))
    recording.sample(at("alpha"), count=3)
    recording.sample(at("beta"), tid=101)
    path = recording.write(tmp_path / "perf.data")
    screen = terminal(path)
    screen.press("l").shows("The samples have no times")
    screen.press("m", "+", "Right", "End", "Enter").shows(r"25\.00%.*beta", without="alpha")
    os.utime(path, (0, 0))
    screen.press("l", "Enter").shows("the recording has changed")
    os.mkfifo(tmp_path / "pipe")
    screen = terminal(tmp_path / "pipe")
    (tmp_path / "pipe").write_bytes(recording.write(tmp_path / "piped", "pipe").read_bytes())
    screen.press("l").shows("the timeline needs a recording in a file")
