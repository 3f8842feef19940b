"""The exports with times, and what the others make of --wall."""

import csv
import io
import re
import struct
from collections import Counter

import pytest

from support import Event, Recording
from support.elf import output_of
from support.perfdata import CONTEXT_USER
from support.tracks import FirefoxProfile, PerfettoTrace, firefox_profiler, trace_processor
from support.waiting import MS, START, WAITER, Schedule

SOURCE = """
volatile long sink;
static inline void step(void) { sink = sink * 3; }
__attribute__((noipa)) void walk(void) { step(); }
int main(void) { walk(); return 0; }
"""
KERNEL = 0xffffffff81000000
READ = {"firefox": FirefoxProfile, "perfetto": PerfettoTrace}
both = pytest.mark.parametrize("form", READ)


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE)


@pytest.fixture(scope="module")
def plain(program, tmp_path_factory):
    """Two threads and a child process, with a sample of 0.25 ms in each millisecond, and some page faults."""
    recording = Recording(Event("cpu-clock", "ip tid time period callchain", period=MS // 4),
                          Event("page-faults"))
    base = recording.load(program)
    recording.kernel(KERNEL, 1 << 20)
    recording.mmap2("//anon", 0x70000000, 4096)
    recording.comm("helper", tid=101)
    recording.fork(200)
    walk, back = base + program.address("walk"), base + program.find("main", "call").address + 5
    places = [(walk, {})] * 5 + [(walk, {"tid": 101})] * 3 + [(back, {"pid": 200})] * 2
    for number, (ip, who) in enumerate([*places, (KERNEL, {}), (0x70000000, {})]):
        recording.sample(ip, callchain=[CONTEXT_USER, ip, back] if ip == walk else [],
                         time=2 * START + number * MS, **who)
    recording.sample(walk, recording.events[1], count=2, period=7)
    return recording.write(tmp_path_factory.mktemp("plain") / "perf.data")


@pytest.fixture(scope="module")
def waiting(lab, tmp_path_factory):
    schedule = Schedule(lab.compile(WAITER), named_as_run=True)
    main = schedule.thread().runs(2).runs(3, "prepare").waits(30, "post")
    main.runs(1).waits(10, "nap").preempted(4).exits()
    schedule.thread(101, start=1).runs(1).waits(48, "take_job").exits()
    return schedule.write(tmp_path_factory.mktemp("waiting") / "perf.data")


@pytest.fixture
def exported(hotlens):
    def export(form, data, *options):
        return READ[form](hotlens("export", "--format", form, "-i", data, *options).output)

    return export


def in_nanoseconds(form, value):
    return round(value * MS) if form == "firefox" else value


def totals(form, export, key=lambda sample: sample.stack.split(";")[-1]):
    found = Counter()
    for sample in export.samples:
        found[key(sample)] += in_nanoseconds(form, sample.weight)
    return dict(found)


def reported(hotlens, data, *options):
    rows = hotlens("report", "-i", data, "--json", "--no-children", "-g", "none", "-s", "sym",
                   *options).json()["tables"][0]["rows"]
    return {row["keys"]["symbol"]: row["counts"][0]["period"] for row in rows}


@both
def test_each_thread_has_its_samples_at_their_times(exported, plain, form):
    export = exported(form, plain, "-S", "walk,main")
    assert export.threads == {(100, 100): "program", (100, 101): "helper", (200, 200): "program"}
    first = export.samples[0].time
    assert [(each.tid, in_nanoseconds(form, each.time - first), each.stack) for each in export.samples] == [
        *((100 + (number >= 5), number * MS, "main;walk;step") for number in range(8)),
        (200, 8 * MS, "main"), (200, 9 * MS, "main")]
    assert first == (0 if form == "firefox" else 2 * START) and not export.slices


@both
@pytest.mark.parametrize("options", ["-S walk,main", "--tid 101", "--time 2.003,2.0085", "-c helper"])
def test_totals_are_the_reports(hotlens, exported, plain, form, options):
    assert totals(form, exported(form, plain, "--no-inline", *options.split())) == reported(hotlens, plain,
                                                                                            *options.split())


@both
def test_one_event(hotlens, exported, plain, form):
    assert "--event" in hotlens("export", "--format", form, "-i", plain).stderr
    assert [(each.weight, each.stack) for each in exported(form, plain, "-e", "page-faults").samples] in (
        [(7, "walk;step")] * 2, [(14, "walk;step")])


def test_firefox_has_lines_libraries_and_categories(exported, plain, program):
    profile = exported("firefox", plain)
    assert {frame for frame in profile.frames if frame[3] == "program"} == {
        ("main", "program.c", 5, "program", 0, "User"), ("walk", "program.c", 4, "program", 0, "User"),
        ("step", "program.c", 3, "program", 1, "User")}
    assert {frame[5] for frame in profile.frames} == {"User", "Kernel", "JIT"}
    library, build_id = profile.json["libs"][0], program.build_id
    assert (library["path"], library["codeId"]) == (str(program.path), build_id.hex())
    assert library["breakpadId"] == (build_id[3::-1] + build_id[5:3:-1] + build_id[7:5:-1]
                                     + build_id[8:16]).hex().upper() + "0"


@both
def test_states_follow_each_other(hotlens, exported, waiting, form):
    export = exported(form, waiting)
    expected = [(100, 0, 5, "running", None, None), (100, 5, 35, "lock ledger_lock", "ledger_lock", "post"),
                (100, 35, 36, "running", None, None), (100, 36, 46, "sleep", None, "nap"),
                (100, 46, 50, "runnable", None, None), (101, 1, 2, "running", None, None),
                (101, 2, 50, "idle: lock struct pool.has_work", "struct pool.has_work", "take_job")]
    if form == "firefox":
        assert export.slices == [each for each in expected if each[3] != "running"]
        assert {(frame[0], frame[5]) for frame in export.frames if frame[5] != "User"} == {
            ("pthread_mutex_lock", "Lock"), ("usleep", "Sleep"), ("compute", "Runnable"),
            ("pthread_cond_wait", "Idle")}
    else:
        assert export.slices == [(tid, START + start * MS, START + end * MS, *rest)
                                 for tid, start, end, *rest in expected]
    assert totals(form, export) == reported(hotlens, waiting)
    assert max(in_nanoseconds(form, sample.weight) for sample in export.samples) == MS


@both
def test_filters_leave_gaps(exported, waiting, form):
    export = exported(form, waiting, "--no-idle", "--state", "lock,runnable", "--time", "1.010,1.048")
    first = export.slices[0].start
    assert [(each.name, in_nanoseconds(form, each.start - first), in_nanoseconds(form, each.end - first))
            for each in export.slices] == [("lock ledger_lock", 0, 25 * MS), ("runnable", 36 * MS, 38 * MS)]
    assert not exported(form, waiting, "-S", "nothing").threads


def test_a_short_wait_in_a_long_recording_keeps_its_place(hotlens, lab, tmp_path):
    schedule = Schedule(lab.compile(WAITER), named_as_run=True)
    schedule.thread().runs(1.0003).waits(0.0205, "post").runs(0.01).waits(3000, "nap").exits()
    result = hotlens("export", "--format", "perfetto", "-i", schedule.write(tmp_path / "data"))
    assert "coarsened" not in result.stderr
    assert [(each.name, each.start - START) for each in PerfettoTrace(result.output).slices] == [
        ("running", 0), ("lock ledger_lock", 1000300), ("running", 1020800), ("sleep", 1030800)]


@pytest.fixture(scope="module")
def crowded(program, tmp_path_factory):
    """Over a million samples, two microseconds apart, in two functions and two threads."""
    recording = Recording(Event("cpu-clock", period=1000))
    base = recording.load(program)
    path = recording.write(tmp_path_factory.mktemp("crowded") / "perf.data", "pipe")
    places = [(base + program.address(name), tid) for name in ("walk", "walk", "main") for tid in (100, 101)]
    pack = struct.Struct("<IHHQiiQQ").pack
    with path.open("ab") as file:
        for first in range(0, 1080000, 6000):
            file.write(b"".join(pack(9, 2, 40, ip, 100, tid, 2 * START + number * 2000, 1000)
                                for number, (ip, tid) in enumerate(places * 1000, first)))
            file.write(recording.pack("IHH", 68, 0, 8))
    return path


def test_too_many_samples_are_coarsened(hotlens, crowded):
    result = hotlens("export", "--format", "perfetto", "-i", crowded, "--no-inline", "--threads", "3")
    assert "coarsened to" in result.stderr and "stands for 10 recorded ones" in result.stderr
    assert totals("perfetto", PerfettoTrace(result.output)) == {"walk": 720 * MS, "main": 360 * MS}


@both
def test_samples_without_times(hotlens, program, tmp_path, form):
    recording = Recording(Event("cpu-clock", "ip tid period"))
    recording.sample(recording.load(program) + program.address("main"), count=3)
    result = hotlens("export", "--format", form, "-i", recording.write(tmp_path / "data"))
    assert "100.00% of cpu-clock was recorded without a time" in result.stderr
    assert totals(form, READ[form](result.output)) == {"main": 3000}


@both
def test_names_stay_text(exported, program, tmp_path, form):
    recording = Recording()
    base = recording.load(program)
    recording.comm('a"\x1b[31m')
    recording.mmap2("/no/such\x1b\n", 0x70000000, 4096)
    recording.sample(base + program.address("main"))
    recording.sample(0x70000000)
    export = exported(form, recording.write(tmp_path / "data"))
    assert [each.stack for each in export.samples] == ["main", r"[such\x1b\x0a]"]
    assert export.threads == {(100, 100): 'a"\x1b[31m' if form == "firefox" else r'a"\x1b[31m'}


@pytest.mark.parametrize("options", ["firefox -n", "perfetto --skid on", "firefox -i DATA", "bolt --wall",
                                     "llvm-sample --state lock"])
def test_mistakes(hotlens, waiting, options):
    hotlens("export", "-i", waiting, "--format", *options.replace("DATA", str(waiting)).split(), status=2)


def test_the_firefox_profiler_reads_it(hotlens, readers, waiting, tmp_path):
    hotlens("export", "--format", "firefox", "-i", waiting, "-o", tmp_path / "profile.json")
    with firefox_profiler(readers, tmp_path / "profile.json") as ask:
        functions = ask("thread functions --thread t-0")["functions"]
        markers = ask("thread markers --list --thread t-0")["flatMarkers"]
    assert {each["name"]: round(each["selfSamples"] * MS) for each in functions
            if each["selfSamples"]} == reported(hotlens, waiting, "--tid", "100")
    assert [(each["name"], each["duration"], each["label"]) for each in markers[:2]] == [
        ("lock ledger_lock", 30, "post"), ("sleep", 10, "nap")]


def test_perfettos_trace_processor_reads_it(hotlens, readers, waiting):
    errors, slices, leaves = trace_processor(
        readers, hotlens("export", "--format", "perfetto", "-i", waiting).output,
        "SELECT name FROM stats WHERE value > 0 AND severity != 'info'",
        """SELECT pid, tid, thread.name, ts, dur, category, extract_arg(slice.arg_set_id, 'debug.function')
           FROM slice JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid)
           JOIN process USING (upid)
           WHERE extract_arg(slice.arg_set_id, 'debug.lock') IS NOT NULL ORDER BY ts""",
        """SELECT frame.name, count(*) * 1000000 FROM perf_sample
           JOIN stack_profile_callsite site ON site.id = callsite_id
           JOIN stack_profile_frame frame ON frame.id = frame_id GROUP BY 1""")
    assert errors == [] and dict(leaves) == reported(hotlens, waiting)
    assert slices == [(100, 101, "waiter", START + 2 * MS, 48 * MS, "idle", "take_job"),
                      (100, 100, "waiter", START + 5 * MS, 30 * MS, "lock", "post")]


def test_folded_ends_with_the_state(hotlens, waiting):
    assert hotlens("export", "--format", "folded", "-i", waiting).lines == [
        "waiter;compute;[runnable] 4000000", "waiter;compute;[running] 4000000",
        "waiter;nap;usleep;[sleep] 10000000", "waiter;post;pthread_mutex_lock;[lock ledger_lock] 30000000",
        "waiter;prepare;[running] 3000000",
        "waiter;take_job;pthread_cond_wait;[idle: lock struct pool.has_work] 48000000"]


def test_rows_end_with_the_state_only_with_wall(hotlens, waiting):
    rows = csv.DictReader(io.StringIO(hotlens("export", "--format", "csv", "-i", waiting).stdout))
    assert rows.fieldnames[-4:] == ["weight", "state", "lock", "idle"]
    assert {(row["state"], row["lock"], row["idle"], int(row["period"]) // MS) for row in rows} == {
        ("running", "", "0", 4), ("running", "", "0", 3), ("runnable", "", "0", 4), ("sleep", "", "0", 10),
        ("lock", "ledger_lock", "0", 30), ("lock", "struct pool.has_work", "1", 48)}
    lines = hotlens("export", "--format", "jsonl", "-i", waiting).stdout
    assert '"state":"sleep","lock":null,"idle":0}' in lines
    for form in "csv", "jsonl":
        assert "state" not in hotlens("export", "--format", form, "-i", waiting, "--no-wall").stdout


def test_pprof_and_callgrind_tell_states_apart(hotlens, waiting, tmp_path):
    for form in "pprof", "callgrind":
        hotlens("export", "--format", form, "-i", waiting, "-o", tmp_path / form)
    for choice, time in ("ignore=idle=idle", 51), ("focus=state=sleep", 10), ("focus=lock=ledger", 30):
        top = output_of("go", "tool", "pprof", "-symbolize=none", "-top", f"-tag{choice}", tmp_path / "pprof")
        assert "Type: wall" in top and f"accounting for {time}ms," in top
    text = output_of("callgrind_annotate", "--show-percs=no", "--show=wall_clock,lock,idle",
                     tmp_path / "callgrind")
    assert re.search(r"99,000,000 +30,000,000 +48,000,000 +PROGRAM", text)


def test_compilers_get_the_samples_of_cpu_time(hotlens, waiting):
    assert sorted(hotlens("export", "--format", "symbol-order", "-i", waiting).lines) == [
        "compute", "prepare"]
