"""--latency and parallelism: a sample costs its period over the number of threads that were running."""

import pytest

from support import Event, Recording
from support.perfdata import CONTEXT_USER
from support.terminal import Terminals
from support.waiting import WAITER, Schedule

SWITCH, SWITCH_CPU_WIDE, OUT, MILLISECOND = 14, 15, 1 << 13, 10**6


def timer(fields=""):
    return Event("cpu-clock", f"ip tid time period {fields}",
                 flags="mmap comm task sample_id_all context_switch")


def switch(recording, way, *threads):
    for tid in threads:
        recording.kernel_record(SWITCH, misc=OUT * (way == "out"), tid=tid)


@pytest.fixture
def phases(loaded, three, tmp_path):
    """alpha has 30 samples alone and beta 80 among four threads. gamma_ has 10 alone and 20 among four."""

    def make(chains=False, form="file", **options):
        recording, at = loaded(timer("callchain" * chains), **options)

        def sample(name, caller, **fields):
            if chains:
                call = three.find(caller, f"call.*<{name}>").address - three.address(caller)
                fields["callchain"] = [CONTEXT_USER, at(name), at(caller, call + 5)]
            recording.sample(at(name), **fields)

        sample("alpha", "gamma_", count=30)
        sample("gamma_", "main", count=10)
        switch(recording, "in", 101, 102, 103)
        sample("beta", "gamma_", count=80, tid=101)
        sample("gamma_", "main", count=20, tid=102)
        return recording.write(tmp_path / "phases.data", form)

    return make


def table(hotlens, data, *options):
    """The text as a person reads it: the headings, and then each row, as words."""
    lines = hotlens("report", "-i", data, "--stdio", *options).lines
    heading = lines[next(i for i, line in enumerate(lines) if line.startswith("# ..")) - 1]
    return [" ".join(line.replace("[.]", "").split()) for line in [heading[1:], *lines] if line[:1] == " "]


@pytest.mark.parametrize("options, expected", [
    ("-s sym",
     ["Overhead Latency Symbol", "57.14% 30.77% beta", "21.43% 46.15% alpha", "21.43% 23.08% gamma_"]),
    ("-s sym --latency",
     ["Latency Overhead Symbol", "46.15% 21.43% alpha", "30.77% 57.14% beta", "23.08% 21.43% gamma_"]),
    ("-s latency,sym -n",
     ["Latency Samples Symbol", "46.15% 30 alpha", "30.77% 80 beta", "23.08% 30 gamma_"]),
    ("-s overhead,sym", ["Overhead Symbol", "57.14% beta", "21.43% alpha", "21.43% gamma_"]),
    ("-F sym,latency", ["Symbol Latency", "alpha 46.15%", "beta 30.77%", "gamma_ 23.08%"]),
    ("-s parallelism", ["Overhead Latency Parallelism", "71.43% 38.46% 4", "28.57% 61.54% 1"]),
    ("-s sym --parallelism 1", ["Overhead Latency Symbol", "21.43% 46.15% alpha", "7.14% 15.38% gamma_"]),
    ("-s sym --parallelism 2,3-8 --percentage relative",
     ["Overhead Latency Symbol", "80.00% 80.00% beta", "20.00% 20.00% gamma_"]),
    ("-s sym --tid 101", ["Overhead Latency Symbol", "57.14% 30.77% beta"]),
    ("-s sym --percent-limit 40", ["Overhead Latency Symbol", "57.14% 30.77% beta"]),
    ("-s sym --percent-limit 40 --latency",
     ["Latency Overhead Symbol", "46.15% 21.43% alpha", "30.77% 57.14% beta"]),
    ("-s sym --time ,1.000032", ["Overhead Symbol", "100.00% alpha"]),
])
def test_columns_order_and_filters(hotlens, phases, options, expected):
    assert table(hotlens, phases(), *options.split()) == expected


def test_callers_have_a_latency_of_their_own(hotlens, phases):
    data = phases(chains=True)
    assert table(hotlens, data, "-s", "sym", "-g", "none", "--latency") == [
        "Latency Children Latency Self Symbol", "100.00% 100.00% 23.08% 21.43% gamma_",
        "46.15% 21.43% 46.15% 21.43% alpha", "30.77% 57.14% 30.77% 57.14% beta",
        "23.08% 21.43% 0.00% 0.00% main"]
    assert table(hotlens, data, "-s", "sym", "-g", "none")[:3] == [
        "Children Latency Self Latency Symbol", "100.00% 100.00% 21.43% 23.08% gamma_",
        "57.14% 30.77% 57.14% 30.77% beta"]
    rows = hotlens("report", "-i", data, "--json", "-s", "sym").json()["tables"][0]["rows"]
    counts = rows[0]["counts"][0]
    assert (round(counts["latency_percent"], 2), counts["children_latency_percent"]) == (23.08, 100)


def test_a_separator_gets_latency_only_if_asked(hotlens, phases):
    assert list(hotlens.report(phases(), "-s", "sym")[0]) == ["Overhead", "Symbol"]
    assert hotlens.report(phases(), "-s", "sym", "-F", "+latency")[0] == {
        "Overhead": "57.14%", "Latency": "30.77%", "Symbol": "[.] beta"}


def test_the_browser_shows_it_too(hotlens, phases):
    with Terminals(hotlens) as terminal:
        screen = terminal("report", "-i", phases(), "--latency", "-s", "sym")
        screen.shows(r"Latency +Overhead.*\n.*46\.15% .*21\.43% .*alpha")
        screen.press("s", "parallelism", "Enter").shows(r"61\.54% .*28\.57% .* 1\n")
        screen.press("q").ends()


@pytest.mark.parametrize("parallel, heading", [(10, "Overhead Symbol"), (11, "Overhead Latency Symbol")])
def test_a_serial_program_has_no_column_unasked(hotlens, loaded, tmp_path, parallel, heading):
    recording, at = loaded(timer())
    recording.sample(at("alpha"), count=1000 - parallel)
    switch(recording, "in", 101)
    recording.sample(at("beta"), count=parallel)
    assert table(hotlens, recording.write(tmp_path / "data"), "-s", "sym")[0] == heading


@pytest.mark.parametrize("options", [{"form": "pipe"}, {"form": "directory"}, {"big_endian": True}])
def test_any_form_of_recording(phases, counts, options):
    assert counts(phases(**options), "parallelism") == {"4": 100, "1": 40}


def test_other_commands_take_the_filter(hotlens, phases):
    assert len(hotlens("script", "-i", phases(), "--parallelism", "4").lines) == 100
    assert hotlens("export", "-i", phases(), "--format", "folded", "-n", "--parallelism", "1").lines == [
        "three;alpha 30", "three;gamma_ 10"]


def test_switches_count_by_their_time_across_rounds_and_batches(loaded, counts, tmp_path):
    """Each round has one processor's samples first, and then the other's switches, which are earlier."""
    recording, at = loaded(timer())
    for start in range(2 * 10**9, 2 * 10**9 + 40 * MILLISECOND, MILLISECOND):
        recording.sample(at("alpha"), time=start)
        recording.records += recording.records[-1:] * 9999
        recording.sample(at("beta"), time=start + 300)
        recording.kernel_record(SWITCH, tid=101, time=start + 200)
        recording.round()
        recording.sample(at("beta"), time=start + 250, tid=101)
        recording.kernel_record(SWITCH, misc=OUT, tid=101, time=start + 400)
    data = recording.write(tmp_path / "data")
    for threads in "1", "3":
        assert counts(data, "sym,parallelism", "--threads", threads) == {"alpha 1": 400000, "beta 2": 80}


def test_threads_that_ran_before_the_recording(loaded, counts, tmp_path):
    """As with `perf record -p`: none of them was ever switched in."""
    recording, at = loaded(timer())
    for tid in 100, 101, 102:
        recording.sample(at("gamma_"), tid=tid)
    recording.sample(at("beta"), count=5)
    switch(recording, "out", 101, 102)
    recording.sample(at("gamma_"), tid=102)  # taken on its way out
    switch(recording, "in", 101)
    recording.sample(at("alpha"), count=7)
    assert counts(recording.write(tmp_path / "data"), "sym,parallelism", "-S", "alpha,beta") == {
        "beta 3": 5, "alpha 2": 7}


def test_a_lost_switch_does_not_count_for_ever(loaded, counts, tmp_path):
    recording, at = loaded(timer())
    switch(recording, "in", 100, 101, 102)
    recording.sample(at("beta"), count=5)
    recording.lost(1)  # that 102 left
    recording.sample(at("gamma_"), tid=101)
    recording.sample(at("alpha"), count=7)
    assert counts(recording.write(tmp_path / "data"), "sym,parallelism", "-S", "alpha,beta") == {
        "beta 3": 5, "alpha 2": 7}


def test_exits_and_an_exec_by_another_thread(loaded, counts, three, tmp_path):
    recording, at = loaded(timer())
    switch(recording, "in", 100, 101, 200)
    recording.exit(tid=100)
    recording.comm("three", exec=True)
    recording.load(three)
    recording.sample(at("beta"), count=5)
    recording.exit(pid=200, tid=200)
    recording.sample(at("alpha"), count=7)
    assert counts(recording.write(tmp_path / "data"), "sym,parallelism") == {"beta 2": 5, "alpha 1": 7}


def test_the_idle_task_is_no_thread(hotlens, loaded, tmp_path):
    recording, at = loaded(timer("cpu"))

    def hand_over(cpu, old, new):
        recording.kernel_record(SWITCH_CPU_WIDE, recording.pack("ii", new, new), OUT, cpu=cpu, pid=old)
        recording.kernel_record(SWITCH_CPU_WIDE, recording.pack("ii", old, old), cpu=cpu, pid=new)

    hand_over(0, 0, 100)
    hand_over(1, 300, 0)
    recording.sample(at("alpha"), count=10)
    recording.sample(0x10, count=10, pid=0, cpu=1)
    hand_over(1, 0, 300)
    recording.exit(pid=300, cpu=1)  # it still runs
    recording.sample(at("beta"), count=20)
    assert table(hotlens, recording.write(tmp_path / "data"), "-s", "parallelism")[1:] == [
        "50.00% 50.00% 2", "25.00% 50.00% 1", "25.00% 0.00% 0"]


@pytest.mark.parametrize("options", ["--latency", "-s latency,sym", "-F latency,sym", "-s parallelism",
                                     "--parallelism=1"])
def test_it_needs_switches_in_every_recording(hotlens, phases, tmp_path, options):
    plain = Recording(Event("cpu-clock")).write(tmp_path / "plain.data")
    for inputs in ["-i", plain], ["-i", phases(), "-i", plain]:
        assert "perf record --latency" in hotlens("report", *inputs, *options.split(), status=1).stderr


@pytest.mark.parametrize("options", ["--parallelism=0", "--parallelism=2-1", "--parallelism=1-",
                                     "--parallelism=", "--latency --total-cycles"])
def test_mistakes(hotlens, phases, options):
    assert "error" in hotlens("report", "-i", phases(), *options.split(), status=2).stderr


def test_a_recording_of_run_wall(hotlens, lab, tmp_path):
    schedule = Schedule(lab.compile(WAITER), named_as_run=True)
    schedule.thread().runs(10, "prepare").runs(20, "compute").waits(20, "nap").exits()
    schedule.thread(101, start=10).runs(40, "compute").exits()
    schedule.thread(102, start=10).runs(20, "compute").exits()
    data = schedule.write(tmp_path / "data")
    assert table(hotlens, data, "-s", "sym", "--latency", "--no-children", "-g", "none")[:3] == [
        "Latency Overhead Symbol", "80.00% 88.89% compute", "20.00% 11.11% prepare"]
    assert table(hotlens, data, "-s", "state,parallelism", "--no-children", "-g", "none") == [
        "Overhead State Parallelism", "54.55% running 3", "27.27% running 1", "18.18% sleep 1"]
    assert table(hotlens, data, "-s", "sym", "--wall", "--latency", "--parallelism", "1",
                 "--no-children", "-g", "none")[1:] == [
        "40.00% 18.18% compute", "20.00% 9.09% prepare", "0.00% 18.18% usleep"]


def test_a_real_recording(hotlens, lab, three):
    data = lab.record(three, options="-e cpu-clock:u -F 5000 --switch-events")
    assert hotlens.report(data, "--latency", "-s", "parallelism") == [
        {"Latency": "100.00%", "Overhead": "100.00%", "Parallelism": "1"}]
