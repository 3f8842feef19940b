"""--wall: elapsed time from each kind of recording that tells when threads waited."""

import random
import re
import struct
from collections import Counter

import pytest

from support import Event, Recording
from support.perfdata import CONTEXT_USER
from support.perfdata.tracing import TraceRecording
from support.waiting import MS, OUT, START, SWITCH, WAITER, Schedule, milliseconds, ptrace_wait

CHAINS = "ip tid time cpu period callchain"
SAMPLE_TIMES = 21  # a feature
OF_NO_USE = 85  # a type of record that says nothing of samples


@pytest.fixture(scope="module")
def waiter(lab):
    return lab.compile(WAITER, name="waiter")


def bank(waiter, **options):
    schedule = Schedule(waiter, **options)
    schedule.thread().runs(2, "prepare").waits(98, "finish").exits()
    schedule.thread(101, start=1).runs(10).waits(30, "post").preempted(5).waits(20, "nap").runs(4).exits()
    schedule.thread(102, start=2).waits(15, "transfer").runs(6).waits(40, "fetch").waits(7).exits()
    return schedule


STATES = {"running": 22, "runnable": 5, "sleep": 20, "lock": 45, "io": 40, "other": 105}


@pytest.fixture(scope="module")
def data(waiter, tmp_path_factory):
    return bank(waiter).write(tmp_path_factory.mktemp("wall") / "perf.data")


@pytest.mark.parametrize("form", [{}, {"form": "pipe"}, {"compress": 81}])
def test_each_state_has_its_time(hotlens, waiter, tmp_path, form):
    assert milliseconds(hotlens, bank(waiter).write(tmp_path / "perf.data", **form), "state") == STATES


def test_a_threads_rows_add_up_to_its_life(hotlens, data):
    assert milliseconds(hotlens, data, "tid") == {"100:waiter": 100, "101:waiter": 69, "102:waiter": 68}


def test_it_works_with_other_keys(hotlens, data):
    assert milliseconds(hotlens, data, "state,sym", "--tid", "101,102") == {
        "running compute": 20, "runnable compute": 5, "sleep usleep": 20, "lock pthread_mutex_lock": 45,
        "io read": 40, "other [unsampled]": 7}
    assert milliseconds(hotlens, data, "lock", "--state", "lock") == {"ledger_lock": 30,
                                                                      "struct bank.lock": 15}


def test_callers_get_the_time_of_their_waits(hotlens, data):
    rows = hotlens("report", "-i", data, "--wall", "--json", "-s", "sym").json()["tables"][0]["rows"]
    children = {row["keys"]["symbol"]: row["counts"][0]["children_period"] // MS for row in rows}
    assert [children[name] for name in ("post", "transfer", "nap", "fetch")] == [30, 15, 20, 40]


def test_annotate_puts_a_wait_at_its_call(hotlens, data):
    [function] = hotlens("annotate", "-i", data, "--wall", "--json", "post").json()["functions"]
    assert [(each["flow"], each["inclusive"]["period"]) for each in function["instructions"]
            if "inclusive" in each] == [("call", 30 * MS)]


def test_only_a_recording_of_run_wall_is_shown_so_unasked(hotlens, waiter, data, tmp_path):
    def events(path, *options):
        tables = hotlens("report", "-i", path, "--json", *options).json()["tables"]
        return [table["events"][0]["name"] for table in tables]

    of_run = bank(waiter, named_as_run=True).write(tmp_path / "perf.data")
    assert events(data) == ["cpu-clock", "context-switches"]
    assert events(of_run, "--no-wall") == ["cpu-clock", "waits"]
    assert events(of_run) == events(data, "-s", "state") == events(data, "--no-idle") == ["wall-clock"]
    assert "wall-clock" not in hotlens("report", "-i", of_run, "--stats", "--header").stdout


def test_time_clips_a_wait_and_slices_cut_it(hotlens, data):
    assert milliseconds(hotlens, data, "state", "--tid", "101", "--time", "1.005,1.021 1.044,1.050") == {
        "running": 6, "lock": 10, "runnable": 2, "sleep": 4}
    assert milliseconds(hotlens, data, "time", "--state", "io", "--time-quantum", "25ms") == {
        "1.000000": 2, "1.025000": 25, "1.050000": 13}


def test_recordings_are_merged(hotlens, data):
    assert milliseconds(hotlens, data, "state", "-i", data) == {name: 2 * ms for name, ms in STATES.items()}


def test_diff_compares_the_waits(hotlens, waiter, tmp_path):
    def write(name, wait, idle):
        schedule = Schedule(waiter, named_as_run=True)
        schedule.thread().runs(50).waits(wait, "post").exits()
        schedule.thread(101).waits(idle, "take_job").exits()
        return schedule.write(tmp_path / name)

    old, slower, idler = write("old", 100, 100), write("slower", 900, 2000), write("idler", 100, 2000)
    rows = [line.split() for line in hotlens("diff", old, slower).lines if line and line[0] != "#"]
    assert [(row[0], row[3], row[-1]) for row in rows] == [
        ("100.00", "900.00", "ledger_lock"), ("50.00", "50.00", "-"), ("100.00", "2000.00", "pool.has_work")]
    hotlens("diff", "--fail-above", "5", old, slower, status=3)
    hotlens("diff", "--fail-above", "5", old, idler, status=0)


def test_diff_with_a_plain_recording_compares_cpu_time(hotlens, waiter, data, tmp_path):
    of_run = bank(waiter, named_as_run=True).write(tmp_path / "perf.data")
    assert "Event 'cpu-clock'" in hotlens("diff", of_run, data).stdout


@pytest.mark.parametrize("words, status, message", [
    (["report", "--wall"], 1, "does not tell when threads waited.*hotlens run --wall"),
    (["locks"], 1, "does not tell when threads waited"),
    (["report", "-s", "state"], 1, "hotlens run --wall"),
    (["report", "--state", "io", "--no-wall"], 2, "Leave out --no-wall"),
])
def test_a_recording_without_waits_is_refused(hotlens, loaded, tmp_path, words, status, message):
    recording, at = loaded(Event("cpu-clock"))
    recording.sample(at("alpha"))
    data = recording.write(tmp_path / "perf.data")
    assert re.search(message, hotlens(*words, "-i", data, status=status).stderr)


def test_wrong_uses_are_errors(hotlens, waiter, data, tmp_path):
    assert "running, runnable" in hotlens("report", "-i", data, "--state", "asleep", status=2).stderr
    piped = bank(waiter).write(tmp_path / "pipe.data", form="pipe").read_bytes()
    assert "is a pipe" in hotlens("report", "-i", "-", "--no-idle", stdin=piped, status=2).stderr


def test_lock_is_still_short_for_locked_among_memory_samples(hotlens, loaded, tmp_path):
    recording, at = loaded(Event("cycles", "ip tid time period data_src"))
    recording.sample(at("alpha"))
    assert "Locked" in hotlens.report(recording.write(tmp_path / "perf.data"), "-s", "lock")[0]


def test_switches_alone_tell_how_long_but_not_why(hotlens, waiter, tmp_path):
    schedule = Schedule(waiter)
    schedule.thread().runs(10).waits(30).exits()
    data = schedule.write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "state,sym") == {"running compute": 10, "other [unsampled]": 30}
    assert "75% of the threads' time is waiting in no" in hotlens("report", "-i", data, "--wall").stderr


def test_a_lost_switch_leaves_unknown_time(hotlens, waiter, tmp_path):
    schedule = Schedule(waiter)
    life = schedule.thread().runs(10).waits(20, "nap")
    del schedule.steps[-1]
    life.runs(10).exits()
    data = schedule.write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "state") == {"running": 20, "other": 20}
    assert "switches were lost" in hotlens("report", "-i", data, "--wall").stderr


def test_a_sample_just_outside_its_switches_is_no_gap(hotlens, waiter, tmp_path):
    schedule = Schedule(waiter)
    schedule.thread().runs(10).waits(20, "nap").runs(10).exits()
    for time in (START + 10 * MS + 900, START + 30 * MS - 900):
        schedule.recording.sample(schedule.chain("compute")[0], time=time)
    assert milliseconds(hotlens, schedule.write(tmp_path / "perf.data"), "state") == {"running": 20,
                                                                                      "sleep": 20}


def test_a_timer_of_user_code_does_not_get_the_kernels_time(hotlens, loaded, tmp_path):
    recording, at = loaded(Event("cpu-clock:u", period=MS,
                                 flags="sample_id_all context_switch exclude_kernel"))
    for time in (1, 2, 12):
        recording.sample(at("alpha"), time=START + time * MS)
    recording.exit(time=START + 13 * MS)
    assert milliseconds(hotlens, recording.write(tmp_path / "perf.data"), "sym") == {"alpha": 3,
                                                                                     "[unsampled]": 9}


def test_a_thread_that_calls_exec_ends_under_its_old_id(hotlens, waiter, tmp_path):
    schedule = Schedule(waiter)
    schedule.thread().waits(10, "nap").exits()
    schedule.thread(101).runs(11)
    schedule.write(tmp_path / "perf.data")
    schedule.recording.comm("next", exec=True, time=START + 11 * MS)
    schedule.recording.exit(time=START + 50 * MS)
    data = schedule.write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "tid") == {"100:next": 49, "101:waiter": 11}


FORMAT = """name: {}\nID: {}\nformat:
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;
\n\tfield:long prev_state;\toffset:8;\tsize:8;\tsigned:1;
\tfield:pid_t {};\toffset:16;\tsize:4;\tsigned:1;
\nprint fmt: ""\n"""
ASLEEP, ON_DISK, PREEMPTED = 1, 2, 0x100


class Traced:
    """A recording of the scheduler's tracepoints. They know each thread by its id plus `shift`."""

    def __init__(self, waiter, *more, shift=0, flags="sample_id_all", waking_fields=CHAINS, **options):
        self.leaving = Event("sched:sched_switch", CHAINS + " raw", type=2, config=7, period=1, flags=flags)
        self.waking = Event("sched:sched_waking", waking_fields + " raw", type=2, config=8, period=1)
        self.recording = TraceRecording(self.leaving, self.waking, *more, **options)
        self.leaving.format = FORMAT.format("sched_switch", 7, "next_pid")
        self.waking.format = FORMAT.format("sched_waking", 8, "pid")
        self.recording.comm("waiter", exec=True, time=START)
        self.recording.load(waiter, comm=False, time=START)
        self.chain, self.shift = Schedule(waiter).chain, shift

    def add(self, event, time, tid, function, flags, state, other):
        chain = self.chain(function)
        raw = self.recording.pack("2xBxiqi", flags, tid and tid + self.shift, state,
                                  other and other + self.shift)
        callers = {"callchain": [CONTEXT_USER, *chain]} if "callchain" in event.fields else {}
        self.recording.sample(chain[0], event, pid=tid and 100, tid=tid, time=START + round(time * MS),
                              raw=raw, **callers)

    def switch(self, time, tid, function="compute", state=ASLEEP, to=0):
        self.add(self.leaving, time, tid, function, 0, state, to)

    def wake(self, time, tid, function, woken, flags=0):
        self.add(self.waking, time, tid, function, flags, 0, woken)

    def write(self, path, end, *tids):
        for tid in tids:
            self.recording.exit(tid=tid, time=START + end * MS)
        return self.recording.write(path)


@pytest.mark.parametrize("options", [{}, {"big_endian": True}, {"shift": 5000}], ids=str)
def test_sched_switch_of_the_whole_machine(hotlens, waiter, tmp_path, options):
    traced = Traced(waiter, **options)
    traced.recording.fork(100, tid=101, time=START)
    traced.switch(0, 101, "nap")
    traced.switch(10, 100, "post", to=101)
    traced.wake(30, 101, "prepare", 100)
    traced.switch(34, 101, state=PREEMPTED, to=100)
    traced.switch(40, 100, state=ON_DISK, to=101)
    traced.wake(45, 101, "compute", 100, flags=0x08)
    traced.switch(46, 0, to=100)
    traced.switch(47, 100, to=7777)
    traced.switch(48, 0, to=100)
    data = traced.write(tmp_path / "perf.data", 50, 100, 101)
    assert milliseconds(hotlens, data, "state") == {"running": 53, "runnable": 11, "lock": 20, "sleep": 10,
                                                    "io": 5, "other": 1}
    [lock] = hotlens("locks", "-i", data, "--json").json()["locks"]
    assert [(line["function"], line["nanoseconds"]) for line in lock["wakers"]] == [("prepare", 20 * MS)]


def test_a_waking_without_callers_is_placed_by_the_call_of_futex_before_it(hotlens, waiter, tmp_path):
    calls = Event("syscalls:sys_enter_futex", CHAINS + " raw", type=2, config=9, period=1)
    traced = Traced(waiter, calls, waking_fields="ip tid time cpu period")
    traced.switch(0, 100, "post", to=101)
    traced.add(calls, 10, 101, "compute", 0, 0, 0)
    traced.add(calls, 20, 101, "prepare", 0, 0, 0)
    traced.wake(20, 101, "nap", 100)
    traced.switch(30, 101, state=PREEMPTED, to=100)
    data = traced.write(tmp_path / "perf.data", 40, 100, 101)
    [lock] = hotlens("locks", "-i", data, "--json").json()["locks"]
    assert [(line["function"], line["nanoseconds"]) for line in lock["wakers"]] == [("prepare", 20 * MS)]


@pytest.mark.parametrize("woken, back, lock, runnable", [
    (12, 15, 2, 3), (14.98, 15, 5, 0), (9.9995, 10.02, 0.02, 0), (9.9995, 15, 0, 5),
], ids=["queued", "a processor wakes", "woken as it leaves", "and queued"])
def test_only_a_real_wait_for_a_processor_is_runnable(hotlens, waiter, tmp_path, woken, back, lock, runnable):
    traced = Traced(waiter, flags="sample_id_all context_switch")
    traced.switch(9.999, 100, "post")
    traced.wake(woken, 101, "prepare", 100)
    for time, misc in (10, OUT), (back, 0):
        traced.recording.kernel_record(SWITCH, b"", misc, time=START + round(time * MS))
    data = traced.write(tmp_path / "perf.data", 20, 100)
    states = milliseconds(hotlens, data, "state")
    assert (states.get("lock", 0), states.get("runnable", 0)) == (lock, runnable)
    locks = hotlens("locks", "-i", data, "--json").json()["locks"]
    assert [line["function"] for each in locks for line in each["wakers"]] == ["prepare"] * bool(lock)


def test_sched_switch_of_one_command_does_not_tell_when_it_came_back(hotlens, waiter, tmp_path):
    traced = Traced(waiter)
    traced.switch(10, 100, "nap")
    traced.switch(50, 100, "post")
    data = traced.write(tmp_path / "perf.data", 60, 100)
    assert milliseconds(hotlens, data, "state,sym") == {"running [unsampled]": 10, "other usleep": 40,
                                                        "other pthread_mutex_lock": 10}
    assert "Add --switch-events" in hotlens("report", "-i", data, "--wall").stderr


def test_a_timer_tells_it(hotlens, waiter, tmp_path):
    timer = Event("cpu-clock", CHAINS, period=MS)
    traced = Traced(waiter, timer)
    traced.switch(0, 100, "nap")
    for time in range(31, 41):
        traced.recording.sample(traced.chain("compute")[0], timer, time=START + time * MS)
    traced.switch(40, 100, "post")
    data = traced.write(tmp_path / "perf.data", 60, 100)
    assert milliseconds(hotlens, data, "state") == {"running": 10, "sleep": 30, "lock": 20}


def test_switch_records_tell_it(hotlens, waiter, tmp_path):
    traced = Traced(waiter, flags="sample_id_all context_switch")
    traced.switch(10, 100, "nap")
    traced.recording.kernel_record(SWITCH, b"", OUT, time=START + 10 * MS)
    traced.recording.kernel_record(SWITCH, time=START + 35 * MS)
    assert milliseconds(hotlens, traced.write(tmp_path / "perf.data", 40, 100), "state") == {"running": 15,
                                                                                             "sleep": 25}


def off_cpu_recording(waiter):
    timer = Event("cycles", CHAINS, period=1000, flags="sample_id_all freq")
    off_cpu = Event("offcpu-time", CHAINS + " raw", type=1, config=10, period=1)
    recording, chain = Recording(timer, off_cpu), Schedule(waiter).chain

    def wait(length, function, time, ids=(100, 101)):
        raw = struct.pack("<IIQQ3QQ", *ids, length * MS, 3, CONTEXT_USER % 2**64, *chain(function), 0)
        recording.sample(0, off_cpu, pid=0, mode="kernel", raw=raw, time=time)

    recording.load(waiter, time=START)
    recording.fork(100, tid=101, time=START)
    for time in range(1, 11):
        recording.sample(chain("compute")[0], timer, tid=101, period=2345678, time=START + time * MS)
    wait(600, "nap", START + 700 * MS, ids=(101, 100))
    recording.exit(tid=101, time=START + 1000 * MS)
    wait(300, "transfer", 0xffffffff00000000)
    return recording


def test_off_cpu_samples(hotlens, waiter, tmp_path):
    data = off_cpu_recording(waiter).write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "state,lock") == {"running -": 10, "sleep -": 600, "other -": 90,
                                                         "lock struct bank.lock": 300}
    assert milliseconds(hotlens, data, "state", "--time", "1.5,2") == {"sleep": 200}
    assert "only as sums" in hotlens("report", "-i", data, "--wall", "--time", "1.5,2").stderr


def ptrace_recording(waiter):
    timer, waits = Event("cpu-clock:u", CHAINS), Event("waits:u", CHAINS + " raw", type=1, config=8, period=1)
    recording, chain = Recording(timer, waits), Schedule(waiter).chain
    recording.comm("waiter", exec=True, time=START)
    ledger = recording.load(waiter, comm=False, time=START) + waiter.address("ledger_lock")
    for end, length, function, raw in [
            (10, 10, "compute", None), (15, 5, "compute", ptrace_wait(1)), (35, 20, "nap", ptrace_wait(2)),
            (65, 30, "transfer", ptrace_wait(3, ledger, holder=7, holder_chain=chain("fetch"))),
            (67, 2, "compute", b"\x09 of a later version")]:
        recording.sample(chain(function)[0], waits if raw else timer, period=length * MS,
                         time=START + end * MS, callchain=[CONTEXT_USER, *chain(function)],
                         **({"raw": raw} if raw else {}))
    recording.exit(time=START + 70 * MS)
    return recording


def test_the_ptrace_samplers_waits(hotlens, waiter, tmp_path):
    data = ptrace_recording(waiter).write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "state,lock") == {"running -": 10, "runnable -": 5, "sleep -": 20,
                                                         "lock ledger_lock": 30, "other -": 5}
    [lock] = hotlens("locks", "-i", data, "--json").json()["locks"]
    assert [(line["function"], line["calling"]) for line in lock["holders"]] == [("fetch", "read")]
    assert lock["waits"] is None


@pytest.mark.parametrize("seed", range(3))
def test_random_schedules_over_many_rounds(hotlens, waiter, tmp_path, seed):
    """Long waits outlive the batches that their samples were in."""
    chance, schedule, expected = random.Random(seed), Schedule(waiter), Counter()
    states = {"post": "lock", "transfer": "lock", "nap": "sleep", "fetch": "io", "finish": "other"}
    for tid in range(100, 108):
        life = schedule.thread(tid, start=(tid - 100) * chance.randrange(9))
        for _ in range(chance.randrange(1, 40)):
            length, function = chance.choice([1, 2, 3, 500]), chance.choice(list(states))
            life.runs(2).waits(length, function)
            expected.update({f"{tid}:waiter running": 2, f"{tid}:waiter {states[function]}": length})
        life.exits()

    def end_large_round():
        schedule.recording.raw_record(OF_NO_USE, bytes(60000))
        schedule.recording.round()

    schedule.steps += [(START + time * MS, 0, end_large_round) for time in range(0, 8000, 50)]
    data = schedule.write(tmp_path / "perf.data")
    assert milliseconds(hotlens, data, "tid,state") == expected
    one, many = (hotlens("report", "-i", data, "--wall", "--threads", count).stdout for count in (1, 4))
    assert one == many


def test_slices_that_count_from_the_start_cut_waits_there(hotlens, waiter, tmp_path):
    schedule = Schedule(waiter, named_as_run=True)
    schedule.thread().waits(7).runs(1).waits(24, "nap").exits()
    schedule.recording.feature(SAMPLE_TIMES, struct.pack("<QQ", START + 7 * MS, START + 8 * MS))
    data = schedule.write(tmp_path / "perf.data")
    [table] = hotlens("diff", "--json", "-s", "time", "--time-quantum", "10ms", "--state", "sleep", data,
                      data).json()["tables"]
    assert sorted(row["sides"][0]["period"] / MS for row in table["rows"]) == [5, 9, 10]


def test_too_many_slices_are_refused(hotlens, data):
    result = hotlens("report", "-i", data, "--wall", "-s", "time", "--time-quantum", "1ns",
                     "--state", "sleep", status=1)
    assert "longer --time-quantum" in result.stderr


@pytest.mark.parametrize("asleep, has_hint", [(900, True), (50, False)])
def test_why_points_to_wall_if_the_program_mostly_waited(hotlens, loaded, tmp_path, asleep, has_hint):
    recording, at = loaded(Event("cpu-clock", period=100 * MS))
    recording.sample(at("alpha"), time=START, count=3)
    recording.exit(time=START + (300 + asleep) * MS)
    recording.feature(SAMPLE_TIMES, struct.pack("<QQ", START, START))
    text = hotlens("why", "-i", recording.write(tmp_path / "perf.data")).stdout
    assert ("only 25% of the recording's 1.20 s" in text) == ("hotlens run --wall" in text) == has_hint


@pytest.mark.parametrize("name", ["x86-tracepoint-user-events-6.6.data", "x86-switch-namespaces-4.14.data"])
def test_recordings_from_other_machines(hotlens, corpus, name):
    states = milliseconds(hotlens, corpus / name, "state")
    assert states["running"] > 0 and len(states) > 1
