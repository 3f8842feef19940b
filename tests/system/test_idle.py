"""Which waits hold a program up, and which are those of threads with nothing to do."""

import pytest

from support.waiting import WAITER, Schedule, milliseconds


@pytest.fixture
def schedule(lab):
    return Schedule(lab.compile(WAITER, name="waiter"))


@pytest.fixture
def idle(hotlens, schedule, tmp_path):
    """The functions that call a routine whose waits are idle."""

    def find():
        rows = hotlens.report(schedule.write(tmp_path / "perf.data"), "--wall", "-s", "idle,sym", "-g",
                              "none")
        return {row["Symbol"].removeprefix("[.] ") for row in rows if row["Idle"] == "idle"} & {
            "take_job", "borrow", "finish", "serve", "nap", "fetch", "post"}

    return find


def pool_with_a_slow_producer(schedule):
    schedule.thread().waits(90, "fetch").runs(10).waits(10, "finish").exits()
    for tid in range(101, 109):
        schedule.thread(tid).waits(100, "take_job").runs(5).exits()


def take_turns(schedule, *stack, before=None):
    """Three threads, of which one runs at a time."""
    for number in range(3):
        life = schedule.thread(101 + number)
        if before:
            life.waits(0.1, before)
        life.waits(10 * number, *stack)
        for _ in range(5):
            life.runs(10).waits(20, *stack)
        life.runs(10).exits()


def test_a_pool_and_a_join_are_idle(schedule, idle):
    pool_with_a_slow_producer(schedule)
    assert idle() == {"take_job", "finish"}


def test_so_are_workers_beside_one_long_job(schedule, idle):
    schedule.thread().waits(101, "finish").exits()
    schedule.thread(101).waits(1, "take_job").runs(99).exits()
    for tid in (102, 103):
        schedule.thread(tid).waits(1, "take_job").runs(1).waits(98, "take_job").exits()
    assert idle() == {"take_job", "finish"}


def test_threads_that_take_turns_hold_each_other_up(schedule, idle):
    schedule.thread().waits(190, "finish").exits()
    take_turns(schedule, "borrow")
    assert idle() == {"finish"}


def test_but_not_if_another_thread_feeds_them(schedule, idle):
    schedule.thread().runs(190).exits()
    take_turns(schedule, "take_job")
    assert idle() == {"take_job"}


def test_a_wait_in_the_middle_of_a_job_holds_it_up(schedule, idle):
    schedule.thread().runs(190).exits()
    take_turns(schedule, "borrow", "handle", before="take_job")
    assert idle() == {"take_job"}


def test_a_mutex_is_never_idle_and_an_event_loop_always(schedule, idle):
    schedule.thread().waits(100, "serve").exits()
    schedule.thread(101).waits(100, "post").exits()
    assert idle() == {"serve"}


def test_a_lone_thread_on_a_condition_waits_for_nobody(schedule, idle):
    schedule.thread().waits(100, "take_job").exits()
    assert idle() == set()


def test_a_sleeper_is_idle_only_if_nobody_waits_for_it(schedule, idle):
    schedule.thread().runs(20).waits(80.5, "finish").exits()
    schedule.thread(101).waits(100, "fetch").exits()
    schedule.thread(102).waits(60, "nap").runs(1).waits(40, "nap").exits()
    assert idle() == {"finish", "nap"}


def test_a_hung_program_is_held_up_by_its_last_wait(schedule, idle):
    schedule.thread().waits(100, "finish").exits()
    schedule.thread(101).waits(100.1, "fetch").exits()
    assert idle() == {"finish"}


class TestViews:
    @pytest.fixture
    def data(self, schedule, tmp_path):
        pool_with_a_slow_producer(schedule)
        return schedule.write(tmp_path / "perf.data")

    def test_idle_rows_come_last(self, hotlens, data):
        assert list(milliseconds(hotlens, data, "sym").items()) == [
            ("read", 90), ("compute", 50), ("pthread_cond_wait", 800), ("pthread_join", 10)]
        lines = hotlens("report", "-i", data, "--wall", "-g", "none").lines
        assert "running 5.3%, lock 84.2%, io 9.5%, other 1.1%; 85.3% is idle" in "\n".join(lines)
        mark = next(number for number, line in enumerate(lines) if line.startswith("# Mostly idle"))
        assert lines[mark + 1].split()[:6] == "84.21% waiter lock idle [.] pthread_cond_wait".split()

    def test_no_idle_takes_them_out_of_the_total(self, hotlens, data):
        rows = hotlens.report(data, "--no-idle", "-s", "state", "--no-children", "-g", "none")
        assert [(row["State"], row["Overhead"]) for row in rows] == [("io", "64.29%"), ("running", "35.71%")]

    def test_a_filter_does_not_change_what_is_idle(self, hotlens, data):
        assert milliseconds(hotlens, data, "idle", "--tid", "103", "--time", "1,1.05") == {"idle": 50}

    def test_why_leaves_them_out(self, hotlens, data):
        found = hotlens("why", "-i", data, "--wall", "--json").json()["findings"]
        assert [(each["cause"], each["function"], round(each["percent"])) for each in found] == [
            ("waiting", "fetch", 64)]
