"""Every form of perf.data, whole or damaged, and the tasks and mappings in it."""

import csv
import random
import re

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER, data_source

EVERY_FIELD = """ip tid time addr id stream_id cpu period callchain raw branch_stack regs_user stack_user
    weight_struct data_src transaction regs_intr phys_addr cgroup data_page_size code_page_size aux"""


def samples_in(hotlens, data, **options):
    return int(
        re.search(r"SAMPLE events: +(\d+)", hotlens("report", "-i", data, "--stats", **options).stdout)[1]
    )


def test_every_corpus_file_gives_its_samples_and_a_report(hotlens, corpus):
    with open(corpus / "index.tsv") as index:
        for entry in csv.DictReader(index, delimiter="\t"):
            path = corpus / entry["name"]
            report = hotlens("report", "-i", path, "--json", "--no-branch-stack").json()
            counted = sum(
                count["samples"]
                for table in report["tables"]
                for row in table["rows"]
                for count in row["counts"]
            )
            assert samples_in(hotlens, path) == counted == int(entry["samples"]), entry["name"]
            assert not [text for text in report["warnings"] if "damaged" in text or "cut" in text], entry[
                "name"
            ]
            assert ("auxtrace" in entry["holds"]) == any(
                "hardware trace" in text for text in report["warnings"]
            )


@pytest.mark.parametrize(
    "form, compress, options",
    [
        ("pipe", None, {}),
        ("directory", None, {}),
        ("file", 81, {}),
        ("file", 83, {}),
        ("pipe", 83, {}),
        ("directory", 81, {}),
        ("file", None, {"big_endian": True}),
        ("pipe", 81, {"big_endian": True}),
        ("file", None, {"big_endian": True, "word_size": 4}),
        ("file", None, {"attr_size": 64}),
        ("file", None, {"attr_size": 176}),
        ("pipe", None, {"attr_size": 200}),
    ],
)
def test_the_form_changes_nothing(hotlens, three, tmp_path, form, compress, options):
    def report(path, **how):
        chance = random.Random(5)
        events = Event("cycles", "ip tid time cpu period"), Event("page-faults", "ip tid time cpu period")
        recording = Recording(*events, **how)
        base = recording.load(three, 0x10000)
        for number in range(3000):
            recording.sample(
                base + three.address(chance.choice(["alpha", "beta"])) + chance.randrange(9),
                chance.choice(events),
                period=chance.randrange(1, 99),
                cpu=chance.randrange(3),
            )
            if number % 500 == 0:
                recording.round()
        recording.write(path, *((form, compress) if path.name == "other" else ()))
        return hotlens("report", "-i", path, "-n", "-s", "comm,cpu,dso,symoff")

    plain, other = report(tmp_path / "plain"), report(tmp_path / "other", **options)
    assert "alpha+0x8" in plain.stdout
    assert (other.stdout, other.stderr) == (plain.stdout, "")


@pytest.mark.parametrize("options", ["--threads", "-z", "-z --threads", "--buildid-mmap", "--sample-cpu -d"])
def test_real_recordings(hotlens, lab, counts, options):
    program = lab.compile("""volatile int seen = 1;
        void alpha(void) { for (int i = 0; i < 300; i++) seen = i; }
        int main(void) { alpha(); for (int i = 0; i < 200; i++) seen = i; }""", "-no-pie")
    data = lab.watch(program, "seen", options=options)
    assert counts(data) == {"alpha": 300, "main": 200} and samples_in(hotlens, data) == 500


def test_standard_input(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"), count=20000)
    piped = recording.write(tmp_path / "pipe", "pipe").read_bytes()
    closing_words = b"[ perf record: Woken up 1 times to write data ]\n"
    for arguments in (["-i", "-"], []):
        result = hotlens("report", "-n", *arguments, stdin=piped + closing_words)
        assert re.search(r"20000 +three +three +\[\.\] alpha", result.stdout) and not result.stderr
    file_form = recording.write(tmp_path / "file").read_bytes()
    result = hotlens("report", "-n", stdin=file_form)
    assert re.search(r"20000 +three +three +\[\.\] alpha", result.stdout) and not result.stderr
    assert "TMPDIR" in hotlens("report", stdin=file_form, env={"TMPDIR": tmp_path / "none"}, status=1).stderr


@pytest.mark.parametrize("big_endian", [False, True])
def test_the_last_fields_are_found_behind_all_others(hotlens, loaded, tmp_path, big_endian):
    event = Event(
        "cycles", EVERY_FIELD, regs_user=0b1011, regs_intr=0b11, stack_user=32, branch_filter="any hw_index"
    )
    recording, at = loaded(event, big_endian=big_endian)
    recording.sample(
        at("beta"),
        callchain=[CONTEXT_USER, at("beta")],
        raw=b"abcde",
        stack_user=b"12345678",
        branch_stack=[Branch(at("gamma_"), at("beta"))],
        regs_user={0: 1},
        weight_struct=(77, 9, 0),
        data_src=data_source("load", "l2 hit"),
        aux=b"trace",
    )
    (row,) = hotlens.report(
        recording.write(tmp_path / "data"), "-g", "none", "-F", "sym,mem,local_weight,local_ins_lat"
    )
    assert list(row.values()) == ["[.] beta", "L2 hit", "77", "9"]


def test_unknown_records_and_features_are_skipped(hotlens, loaded, counts, tmp_path):
    recording, at = loaded()
    recording.feature(77, b"\xff" * 24)
    for kind in (40, 86, 99, 32770):
        recording.raw_record(kind, b"\xff" * 40)
        recording.sample(at("alpha"))
    for form in ("file", "pipe"):
        data = recording.write(tmp_path / form, form)
        assert counts(data) == {"alpha": 4}
        assert not hotlens("report", "-i", data).stderr


def test_leader_sampling_gives_each_event_its_own_periods(hotlens, loaded, tmp_path):
    group = [
        Event(name, "ip tid time id period read", read_format="id group") for name in ("cycles", "branches")
    ]
    recording, at = loaded(group)
    for name, totals in (("alpha", [100, 7]), ("beta", [250, 7]), ("alpha", [400, 10])):
        recording.sample(at(name), read=totals)
    rows = hotlens.report(recording.write(tmp_path / "data"), "-F", "period,sample,sym")
    assert [list(row.values()) for row in rows] == [
        ["250 10", "2 2", "[.] alpha"],
        ["150 0", "1 0", "[.] beta"],
    ]


def test_records_count_in_time_order_not_file_order(three, counts, tmp_path):
    recording, base = Recording(), 0x10000
    address = base + three.address("alpha")
    recording.load(three, base, time=100)
    recording.round()
    # Another processor's buffer, which holds what these samples depend on, is written a round later.
    recording.sample(address, time=150)
    recording.sample(address, time=250, count=2)
    recording.sample(address, time=250, pid=7, count=4)
    recording.sample(address, time=350, pid=7, count=8)
    recording.sample(address, time=450, pid=7, count=16)
    recording.round()
    recording.fork(7, time=180)
    recording.mmap2("/gone/plugin.so", address - 16, 32, time=200)
    recording.comm("child", exec=True, pid=7, time=300)
    recording.load(three, base, pid=7, comm=False, time=400)
    recording.exit(pid=7, time=440)
    recording.round()
    recording.sample(base + three.address("gamma_"), time=500, count=32)
    assert counts(recording.write(tmp_path / "data"), "comm,tgid,dso") == {
        "three 100:three three": 33,
        "three 100:three plugin.so": 2,
        "three 7:child three": 4,
        "child 7:child [unknown]": 8,
        "child 7:child three": 16,
    }


def test_without_times_the_order_of_the_file_counts(three, counts, tmp_path):
    recording = Recording(Event(fields="ip tid", flags="mmap comm"))
    address = recording.load(three) + three.address("alpha")
    recording.sample(address)
    recording.mmap2("/gone/plugin.so", address, 16)
    recording.sample(address, count=2)
    assert counts(recording.write(tmp_path / "data"), "dso") == {"three": 1, "plugin.so": 2}


def test_lost_samples_are_told_once(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"), count=75)
    recording.lost(25)
    recording.lost_samples(25)
    result = hotlens("report", "-i", recording.write(tmp_path / "data"))
    assert "Total Lost Samples: 25" in result.stdout and "25 samples (25.00%) were lost" in result.stderr


@pytest.mark.parametrize("form", ["file", "pipe", "unfinished"])
def test_a_cut_file_gives_its_whole_records_and_one_warning(hotlens, loaded, counts, tmp_path, form):
    recording, at = loaded()
    recording.sample(at("alpha"), count=1000)
    whole, last = recording.write(tmp_path / "whole", form).read_bytes(), recording.records[-501].data
    (tmp_path / "cut").write_bytes(whole[: whole.index(last) + len(last) + 11])
    assert counts(tmp_path / "cut") == {"alpha": 500}
    (warning,) = hotlens("report", "-i", tmp_path / "cut").stderr.splitlines()
    assert re.search(r"cut\b.* (is cut short|is unfinished).* lost are \d+", warning)


def test_records_after_damage_are_used(hotlens, loaded, counts, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"), count=100)
    data, hit = recording.write(tmp_path / "data"), b"".join(
        record.data for record in recording.records[-60:-50]
    )
    data.write_bytes(data.read_bytes().replace(hit, bytes(len(hit))))
    assert counts(data) == {"alpha": 90}
    assert f"{len(hit)} bytes that are not records" in hotlens("report", "-i", data).stderr


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"#!/bin/sh\necho this is no recording\n", "not a recording"),
        (b"PERFILE2" + bytes([104]) + bytes(20), "header is damaged"),
    ],
)
def test_what_is_no_recording_is_refused(hotlens, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "given").write_bytes(content)
    result = hotlens("report", "-i", tmp_path / "given", status=1)
    assert "given" in result.stderr and cause in result.stderr and not result.stdout


@pytest.mark.parametrize("form, compress", [("file", None), ("pipe", None), ("file", 83)])
def test_random_damage_ends_cleanly(hotlens, loaded, tmp_path, form, compress):
    recording, at = loaded(
        [
            Event(name, EVERY_FIELD + " read", read_format="id group", branch_filter="any counters")
            for name in ("cycles", "branches")
        ]
    )
    recording.capabilities(branch_counter_width=2)
    recording.fork(7)
    for number in range(6):
        recording.sample(
            at("alpha"),
            read=[number, number],
            callchain=[CONTEXT_USER, at("alpha"), at("main", 9)],
            branch_stack=[Branch(at("alpha", 9), at("alpha"), 3)] * 2,
        )
    whole, chance = recording.write(tmp_path / "whole", form, compress).read_bytes(), random.Random(3)
    for trial in range(24):
        damaged = bytearray(whole)
        for _ in range(chance.randrange(1, 12)):
            damaged[chance.randrange(8, len(whole))] = chance.choice(
                [0, 1, 0x7F, 0xFF, chance.randrange(256)]
            )
        (tmp_path / "damaged").write_bytes(damaged)
        command = [["report"], ["report", "--no-branch-stack", "--header"], ["annotate", "--stdio2"]][
            trial % 3
        ]
        result = hotlens(*command, "-i", tmp_path / "damaged", status=None)
        assert (result.status, result.stderr.count("hotlens: error: ")) in [(0, 0), (1, 1)], result.stderr
