"""The columns by processor mode and by weight, the events of a group, and each thread's counts."""

import pytest

from support import Event, Recording

READ = 8
KERNEL = 0xffff_ffff_8100_0000


@pytest.fixture
def modes(loaded, tmp_path):
    recording, at = loaded()
    recording.comm("helper", tid=101)
    recording.sample(at("alpha"), count=5)
    recording.sample(KERNEL, mode="kernel", count=1)
    recording.sample(KERNEL, mode="kernel", count=3, tid=101)
    recording.sample(KERNEL, mode="guest_kernel", tid=101)
    return recording.write(tmp_path / "data")


def cells(rows):
    return [" ".join(row.values()) for row in rows]


def test_shares_by_mode(hotlens, modes):
    rows = hotlens.report(modes, "-s", "comm", "--show-cpu-utilization", "-n")

    assert list(rows[0]) == ["Overhead", "sys", "usr", "Samples", "Command"]
    assert cells(rows) == ["60.00% 10.00% 50.00% 6 three", "40.00% 30.00% 0.00% 4 helper"]
    assert cells(hotlens.report(modes, "-s", "overhead_sys,comm")) == ["30.00% helper", "10.00% three"]
    assert cells(hotlens.report(modes, "-F", "overhead_guest_sys,overhead_guest_us,comm")) == [
        "10.00% 0.00% helper", "0.00% 0.00% three"]
    row = hotlens("report", "-i", modes, "--json", "-s", "overhead_us,comm").json()["tables"][0]["rows"][0]
    assert (row["keys"], row["counts"][0]["overhead_us"]) == ({"comm": "three"}, 50)


def test_a_measure_may_be_cut_short(hotlens, modes):
    assert hotlens.report(modes, "-F", "over,sam,comm") == hotlens.report(modes, "-F", "overhead,sample,comm")


def test_children_without_call_chains_are_unknown(hotlens, modes):
    result = hotlens("report", "-i", modes, "-t,", "-F", "overhead_children,overhead,comm")

    assert "N/A,60.00%,three" in result.lines and "perf record -g" in result.stderr


def test_weights_are_averaged(hotlens, loaded, tmp_path):
    recording, at = loaded(Event(fields="ip tid time period weight_struct"))
    recording.sample(at("alpha"), weight_struct=(10, 1, 100), count=3)
    recording.sample(at("alpha"), weight_struct=(30, 5, 0))
    recording.sample(at("beta"), weight_struct=(7, 9, 11))
    data = recording.write(tmp_path / "data")

    for fields in "weight1,weight2,weight3", "weight,ins_lat,retire_lat", "weight1,ins_lat,p_stage_cyc":
        assert cells(hotlens.report(data, "-F", f"{fields},sym")) == [
            "15.0 2.0 75.0 [.] alpha", "7.0 9.0 11.0 [.] beta"]
    assert cells(hotlens.report(data, "-F", "weight2,sym"))[0] == "9.0 [.] beta"


def test_the_overhead_of_memory_samples_is_split_by_their_sources(hotlens, loaded, tmp_path):
    load, store, l1, ram, hitm, tlb_miss = 2, 4, 1 << 33, 13 << 33, 0x10 << 19, 4 << 26
    recording, at = loaded(Event(fields="ip tid time addr period weight data_src"))
    recording.sample(at("alpha"), weight=10, data_src=load | l1)
    recording.sample(at("alpha"), weight=60, data_src=load | ram | hitm | tlb_miss)
    recording.sample(at("beta"), weight=30, data_src=store | l1)
    data = recording.write(tmp_path / "data")

    assert hotlens.report(data, "--mem-mode", "-F", "op,cache,memory,dtlb,sym")[0] == {
        "Load": "70.0%", "Store": "0.0%", "L1": "10.0%", "Other cache": "60.0%", "RAM": "60.0%",
        "Other memory": "10.0%", "TLB miss": "60.0%", "Other TLB": "10.0%", "Symbol": "[.] alpha"}
    assert hotlens("report", "-qi", data, "--mem-mode", "-F", "mem,snoop").lines[0].split() == [
        "60.0%", "40.0%", "60.0%", "40.0%"]
    assert list(hotlens.report(data, "--mem-mode", "-F", "mem,snoop")[0]) == ["Memory access", "Snoop"]


@pytest.fixture
def group(loaded, tmp_path):
    cycles, misses, faults, switches = map(Event, "cycles cache-misses page-faults context-switches".split())
    recording, at = loaded([cycles, misses, faults], switches)
    recording.sample(at("alpha"), cycles, count=3)
    recording.sample(at("beta"), cycles)
    recording.sample(at("beta"), faults)
    return recording.write(tmp_path / "data")


def table_lines(hotlens, data, *arguments):
    return [" ".join(line.split()) for line in hotlens("report", "-i", data, "-s", "sym", *arguments).lines
            if line.startswith((" ", "# Samples"))]


def test_events_without_samples_are_left_out_unless_asked_for(hotlens, group):
    assert table_lines(hotlens, group) == [
        "# Samples: 5 of events 'anon group { cycles, page-faults }'",
        "75.00% 0.00% [.] alpha", "25.00% 100.00% [.] beta"]
    assert table_lines(hotlens, group, "--no-skip-empty")[2:] == [
        "25.00% 0.00% 100.00% [.] beta", "# Samples: 0 of event 'context-switches'"]


def test_programs_get_every_member_of_a_group(hotlens, group):
    assert hotlens.report(group, "-s", "sym")[0]["Overhead"] == "75.00% 0.00% 0.00%"
    assert hotlens.report(group, "-s", "sym", "--skip-empty")[0]["Overhead"] == "75.00% 0.00%"
    assert len(hotlens("report", "-i", group, "--json").json()["tables"][0]["events"]) == 3


def test_rows_can_go_by_another_member(hotlens, group):
    assert table_lines(hotlens, group, "--group-sort-idx", "2")[1] == "25.00% 100.00% [.] beta"
    result = hotlens("report", "-i", group, "-s", "sym", "-q", "--group-sort-idx", "3")
    assert "alpha" in result.lines[0]
    assert "no group has such an event" in hotlens("report", "-i", group, "--group-sort-idx", "3").stderr


def test_times_to_the_nanosecond(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"), time=2_000_000_123)
    data = recording.write(tmp_path / "data")

    assert hotlens.report(data, "-s", "time", "--ns", "--time-quantum", "10ns")[0]["Time"] == "2.000000120"


def test_each_threads_counts(hotlens, tmp_path):
    cycles, faults = Event("cycles"), Event("page-faults")
    recording = Recording(cycles, faults)
    recording.sample(0x1000)
    for tid, event, value in (102, cycles, 700), (102, faults, 3), (101, cycles, 50), (102, cycles, 11):
        recording.kernel_record(READ, recording.pack("IIQQ", 100, tid, value, event.ids[0]), event=event)
    data = recording.write(tmp_path / "data")

    def last(count, *arguments):
        return [line.split() for line in hotlens("report", "-i", data, *arguments).lines[-count:]]

    assert last(2, "-T") == last(2, "--threads") == last(2, "--threads", "--threads", "2") == [
        ["100", "102", "711", "3"], ["100", "101", "50", "0"]]
    assert last(4, "-T", "--pretty", "raw")[:2] == [
        ["100", "102", "cycles", "0", "711"], ["100", "102", "page-faults", "1", "3"]]
    assert hotlens("report", "-i", data, "-T", "--json").json()["threads"][1] == {
        "pid": 100, "tid": 101,
        "counts": [{"event": "cycles", "value": 50}, {"event": "page-faults", "value": 0}]}
    assert "TID" not in hotlens("report", "-i", data, "--threads", "2").stdout


def test_threads_without_counts_are_explained(hotlens, modes):
    assert "perf record -s" in hotlens("report", "-i", modes, "-T").stderr
