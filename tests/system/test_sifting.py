"""What makes a sample depend on those before it: --switch-on, --switch-off and --stitch-lbr."""

import random

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER
from support.runner import stand_in_for_perf

ON, OFF, WORK = "page-faults", "cache-misses", "cycles"


def phases(pattern, fields="ip tid time period"):
    """A sample for each letter: + switches on, - off, and w is work. Its period is its place, from 1."""
    events = {letter: Event(name, fields) for letter, name in zip("w+-", (WORK, ON, OFF))}
    recording = Recording(*events.values())
    for number, letter in enumerate(pattern, 1):
        recording.sample(0x1000, events[letter], period=number)
    return recording


def periods(hotlens, data, *arguments):
    return [int(line) for line in hotlens("script", "-i", data, "-F", "period", *arguments).lines]


@pytest.mark.parametrize("arguments, kept", [
    (f"--switch-on {ON}", [3, 4, 5, 6, 7, 8]),
    (f"--switch-off {OFF}", [1, 2, 3, 4]),
    (f"--switch-on {ON} --switch-off {OFF}", [3, 4, 8]),
    (f"--switch-on {ON} --switch-off {OFF} --show-on-off-events", [2, 3, 4, 5, 7, 8]),
    (f"--switch-on {ON} --switch-off {ON}", [3, 8]),
    (f"--switch-on {ON} --time 1.000003,", [5, 6, 7, 8]),
    (f"--switch-on {ON} --switch-off {OFF} --show-round-events", [3, 4, 8]),
])
def test_only_what_lies_between_the_switches(hotlens, tmp_path, arguments, kept):
    data = phases("w+w+-w+w").write(tmp_path / "perf.data")
    assert periods(hotlens, data, *arguments.split()) == kept


@pytest.mark.parametrize("threads", [1, 3])
def test_switches_go_by_time_across_rounds_on_any_number_of_threads(hotlens, tmp_path, threads):
    chance = random.Random(1)
    pattern = chance.choices("w+-", (50, 1, 1), k=12000)
    recording, expected, is_on = phases(pattern), [], False
    for number, letter in enumerate(pattern, 1):
        expected += [number] * (is_on and letter == "w")
        is_on = letter == "+" or is_on and letter != "-"
    records, recording.records = recording.records, []
    for start in range(0, len(records), 1000):
        recording.records += chance.sample(records[start:start + 1000], 1000)
        recording.round()
    data = recording.write(tmp_path / "perf.data")
    options = ["--switch-on", ON, "--switch-off", OFF, "--threads", threads]
    lines = hotlens("script", "-i", data, "-F", "period,event", *options).lines
    assert [int(line.split()[0]) for line in lines if WORK in line] == expected
    assert hotlens.report(data, "-F", "period", "-s", "comm", *options)[0]["Period"] == str(sum(expected))


def test_in_script_only_a_sample_that_passes_the_filters_switches(hotlens, tmp_path):
    work, on = Event(WORK), Event(ON)
    recording = Recording(work, on)
    for number, (event, tid) in enumerate([(on, 101), (work, 100), (on, 100), (work, 100)], 1):
        recording.sample(0x1000, event, tid=tid, period=number)
    data = recording.write(tmp_path / "perf.data")
    assert periods(hotlens, data, "--switch-on", ON, "--tid", "100") == [4]
    assert hotlens.report(data, "-F", "period", "-s", "comm", "--switch-on", ON, "--tid",
                          "100")[0]["Period"] == "6"


def test_a_member_of_a_sampled_group_switches(hotlens, tmp_path):
    recording = Recording([Event(name, "ip tid time period read", read_format="id group") for name in (WORK,
                                                                                                       ON)])
    for counts in [10, 0], [30, 1], [60, 1], [100, 3]:
        recording.sample(0x1000, read=counts)
    assert periods(hotlens, recording.write(tmp_path / "perf.data"), "--switch-on", ON) == [30, 40, 2]


def test_top_switches_too(hotlens, tmp_path):
    env = stand_in_for_perf(tmp_path, phases("w+ww-w").write(tmp_path / "stream", "pipe"))
    text = hotlens("top", "-d", "1000", "--switch-on", ON, "--switch-off", OFF, env=env).stdout
    assert "# Event count (approx.): 7\n" in text


def test_a_switch_must_name_an_event(hotlens, tmp_path):
    data = phases("w").write(tmp_path / "perf.data")
    said = hotlens("script", "-i", data, "--switch-off", "cyc", status=2).stderr
    assert "switch-off event not found (cyc)" in said and f"{WORK}, {ON}, {OFF}" in said
    assert "Give one of them" in hotlens("report", "-i", data, "--switch-on", ON, "--wall", status=2).stderr


def test_the_socket_filter_keeps_the_total(hotlens, tmp_path):
    recording = Recording(Event(WORK, "ip tid time period cpu"))
    recording.sample(0x1000, cpu=0, count=3)
    recording.sample(0x2000, cpu=5)
    without = recording.write(tmp_path / "without.data")
    assert "topology" in hotlens("report", "-i", without, "--socket-filter", "1", status=1).stderr
    lists = recording.pack.counted([recording.pack.string("0-7")]) * 2
    recording.feature(13, lists + b"".join(recording.pack("II", cpu % 4, cpu // 4) for cpu in range(8)))
    rows = hotlens.report(recording.write(tmp_path / "perf.data"), "-s", "cpu", "--socket-filter", "1")
    assert [(row["Overhead"], row["CPU"]) for row in rows] == [("25.00%", "005")]


class CallRing:
    """A thread's calls, and the processor's ring of the newest of them."""

    SIZE = 4

    def __init__(self, recording, tid):
        self.recording, self.tid, self.calls, self.held = recording, tid, [], 0

    def call(self, *sites):
        self.calls += [Branch(site, site + 0x100) for site in sites]
        self.held = min(self.held + len(sites), self.SIZE)
        return self

    def leave(self, count):
        del self.calls[-count:]
        self.held = max(self.held - count, 0)
        return self

    def sample(self):
        ip = self.calls[-1].target
        self.recording.sample(ip, tid=self.tid, callchain=[CONTEXT_USER, ip],
                              hw_index=len(self.calls) % self.SIZE,
                              branch_stack=self.calls[::-1][:self.held])


def with_rings(branch_filter="user call_stack hw_index", **options):
    recording = Recording(Event(WORK, "ip tid time period callchain branch_stack weight",
                                branch_filter=branch_filter), **options)
    recording.capabilities(branches=CallRing.SIZE)
    return recording, CallRing(recording, 100), CallRing(recording, 101)


def callers(hotlens, data, *arguments):
    text = hotlens("script", "-i", data, "-F", "ip", *arguments).stdout
    return [[int(word, 16) for word in chain.split()[1:]] for chain in text.split("\n\n") if chain.strip()]


@pytest.mark.parametrize("big_endian", [False, True])
def test_outer_calls_come_from_the_threads_sample_before(hotlens, tmp_path, big_endian):
    recording, first, second = with_rings(big_endian=big_endian)
    first.call(1, 2, 3).sample()
    second.call(11, 12, 13, 4, 5, 6).sample()  # another thread's, and with no sample before
    first.call(4, 5, 6).sample()
    first.call(7, 8).sample()  # what was stitched on is passed on
    first.leave(2).call(9).sample()
    first.call(21, 22, 23, 24).sample()  # nothing of the last sample is left
    data = recording.write(tmp_path / "perf.data")
    assert callers(hotlens, data) == [
        [3, 2, 1], [6, 5, 4, 13], [6, 5, 4, 3], [8, 7, 6, 5], [9, 6, 5], [24, 23, 22, 21]]
    assert callers(hotlens, data, "--stitch-lbr") == [
        [3, 2, 1], [6, 5, 4, 13], [6, 5, 4, 3, 2, 1], [8, 7, 6, 5, 4, 3, 2, 1], [9, 6, 5, 4, 3, 2, 1],
        [24, 23, 22, 21]]


def test_report_counts_the_stitched_callers(hotlens, lab, tmp_path):
    program = lab.compile("int main(void) { return 0; }")
    recording, ring, _ = with_rings()
    ring.call(recording.load(program) + program.address("main"), 2, 3).sample()
    ring.call(4, 5).sample()
    data = recording.write(tmp_path / "perf.data")
    for options, share in ([], "50.00%"), (["--stitch-lbr"], "100.00%"):
        rows = hotlens.report(data, "-s", "sym", "-g", "none", *options)
        assert [row["Children"] for row in rows if row["Symbol"] == "[.] main"] == [share]


def test_stacks_without_their_place_in_the_ring_are_not_stitched(hotlens, tmp_path):
    recording, ring, _ = with_rings("user call_stack")
    ring.call(1, 2, 3).sample()
    result = hotlens("script", "-i", recording.write(tmp_path / "perf.data"), "--stitch-lbr")
    assert "--stitch-lbr finds no stacks" in result.stderr
