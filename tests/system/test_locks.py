"""The names of locks, the command `locks`, and waiting as a finding of `why`."""

import re
from pathlib import Path

import pytest

from support.waiting import MS, WAITER, Schedule

SOURCES = Path(__file__).parent / "locks"


@pytest.mark.parametrize("source, compiler, flags, sampler", [
    ("cases.c", "gcc", "-O2", []),
    ("cases.c", "gcc", "-O2 -static", ["--sampler", "ptrace"]),
    ("cases.c", "clang", "-O0", ["--sampler", "ptrace"]),
    ("cases.cc", "g++", "-std=c++17 -O2", ["--sampler", "ptrace"]),
    ("cases.cc", "g++", "-std=c++17 -O0", []),
    ("cases.cc", "clang++-19", "-O2 -stdlib=libc++", []),
    ("cases.rs", "rustc", "-O", []),
])
def test_a_lock_has_the_name_of_its_source(hotlens, lab, tmp_path, source, compiler, flags, sampler):
    text = (SOURCES / source).read_text()
    files = text if compiler == "rustc" else {source: text, "stuck.h": (SOURCES / "stuck.h").read_text()}
    data = tmp_path / "perf.data"
    hotlens("run", "--wall", "--record-only", *sampler, "-o", data,
            lab.compile(files, f"-g {flags}", compiler).path)
    # A lock that the program took as it started may have been waited for too, but not at such a line.
    named = {(lock["name"], comment[1]) for lock in hotlens("locks", "-i", data, "--json").json()["locks"]
             for line in lock["waiters"] if (comment := re.search(r"; // (.*)", line["source"] or ""))
             and line["nanoseconds"] > 100 * MS}
    assert named == {(name, name) for name in re.findall(r"; // (.*)", text)}


def write(lab, tmp_path, flags="-O2 -g"):
    schedule = Schedule(lab.compile(WAITER, flags, name="waiter"), named_as_run=True)
    schedule.thread().waits(30, "post").waits(20, "post").waits(25, "nap").runs(5).preempted(10).exits()
    schedule.thread(101).waits(10, "post").waits(40, "transfer").exits()
    schedule.thread(102).waits(60, "take_job").exits()
    return schedule.write(tmp_path / "perf.data")


def line_of(function):
    return next(number for number, line in enumerate(WAITER.splitlines(), 1) if f" {function}(" in line)


def test_the_list(hotlens, lab, tmp_path):
    lines = [" ".join(line.split()) for line in hotlens("locks", "-i", write(lab, tmp_path)).lines
             if line and "|" not in line]
    assert lines[:8] == [
        "# Waiting for locks: 100 ms of the threads' 200 ms, and another 60.0 ms idle",
        "30.00% 60.0 ms ledger_lock mutex, 2 threads, 3 waits",
        f"60.0 ms waited at program.c:{line_of('post')} post",
        "20.00% 40.0 ms struct bank.lock mutex, 1 thread, 1 wait",
        f"40.0 ms waited at program.c:{line_of('transfer')} transfer",
        "Idle, waiting for work or for other threads:",
        "30.00% 60.0 ms struct pool.has_work condition, 1 thread, 1 wait",
        f"60.0 ms waited at program.c:{line_of('take_job')} take_job"]


@pytest.mark.parametrize("options, expected", [
    (["--tid", "101"], {"struct bank.lock": 40, "ledger_lock": 10}),
    (["-S", "transfer"], {"struct bank.lock": 40}),
    (["--time", "1,1.015", "--no-idle"], {"ledger_lock": 25, "struct bank.lock": 5}),
    (["--percent-limit", "25"], {"ledger_lock": 60, "struct pool.has_work": 60}),
])
def test_filters(hotlens, lab, tmp_path, options, expected):
    locks = hotlens("locks", "-i", write(lab, tmp_path), "--json", *options).json()["locks"]
    assert {lock["name"]: lock["nanoseconds"] // MS for lock in locks} == expected


def test_without_debug_data_only_a_global_has_a_name(hotlens, lab, tmp_path):
    found = hotlens("locks", "-i", write(lab, tmp_path, "-O2"), "--json").json()
    assert [lock["name"] for lock in found["locks"]] == ["ledger_lock", "(mutex in transfer)",
                                                         "(condition in take_job)"]
    assert "debug data" in found["notes"][0]


def test_two_statics_of_one_name_stay_apart(hotlens, lab, tmp_path):
    unit = """#include <pthread.h>
    static pthread_mutex_t lock;
    int {}(void) {{ return pthread_mutex_lock(&lock) + 1; }}
    """
    schedule = Schedule(lab.compile({"waiter.c": WAITER, "a.c": unit.format("one"),
                                     "b.c": unit.format("two")}))
    schedule.thread().waits(2, "pthread_mutex_lock", "one").waits(1, "pthread_mutex_lock", "two").exits()
    locks = hotlens("locks", "-i", schedule.write(tmp_path / "perf.data"), "--json").json()["locks"]
    assert [lock["name"] for lock in locks] == ["a.c::lock", "b.c::lock"]


def test_each_lock_and_each_other_wait_is_a_finding(hotlens, lab, tmp_path):
    data = write(lab, tmp_path)
    found = hotlens("why", "-i", data, "--json").json()
    assert {each["cause"] for each in found["findings"]} == {"waiting"}
    assert [(each["line"], each["data"], round(each["percent"], 1)) for each in found["findings"]] == [
        (line_of("post"), "ledger_lock", 42.9), (line_of("transfer"), "struct bank.lock", 28.6),
        (line_of("nap"), None, 17.9), (None, None, 7.1)]
    assert found["findings"][0]["evidence"] == ("2 threads waited for the mutex `ledger_lock` in "
                                                "`pthread_mutex_lock`: 60.0 ms in 3 waits.")
    assert round(found["totals"]["waiting"], 1) == 96.4
    [of_nap] = hotlens("why", "-i", data, "--json", "nap").json()["findings"]
    assert of_nap["line"] == line_of("nap")
    assert re.search(r"call .*pthread_mutex_lock.*\n?.*waiting 43%, for a lock",
                     hotlens("annotate", "-i", data, "post").stdout)


def test_frame_pointers_skip_the_function_that_locks(hotlens, lab, tmp_path):
    source = WAITER + """
    KEPT void __lll_lock_wait(void) { sink = 9; }
    KEPT void both(struct bank *bank) {
        pthread_mutex_lock(&bank->lock);
        sink = pthread_mutex_lock(&ledger_lock);
    }
    KEPT void teller(struct bank *bank) { transfer(bank); both(bank); sink++; }
    """
    schedule = Schedule(lab.compile(source))
    schedule.chain = lambda skipped: [schedule.base + schedule.program.address("__lll_lock_wait"),
                                      schedule.after_call("teller", skipped)]
    schedule.thread().waits(2, "transfer").waits(1, "both").exits()
    locks = hotlens("locks", "-i", schedule.write(tmp_path / "perf.data"), "--json").json()["locks"]
    assert [lock["name"] for lock in locks] == ["struct bank.lock", "(mutex in teller)"]
