"""What holds for any recording: all views have the same totals, and neither its form nor threads matter."""

import base64
import csv
import io
import json
import re
import zlib
from collections import Counter
from functools import cache

import pytest

from support.workload import Workload

SEED = 1

# Between them, these take every parallel path of the program.
COMMANDS = {
    "timer": [
        "report --stdio",
        "report --json -g none -s srcline,tid,typeoff",
        "report --stdio --no-children -g none -s symoff,cpu --skid=on",
        "report --stdio -g none -s data,sym",
        "annotate --stdio2 --code-with-type",
        "annotate --json --skid=on",
        "annotate --data-type --type-stat",
        "layout",
        "script -F +srcline --inline",
        "export --format pprof",
        "export --format folded",
        "export --format callgrind",
        "export --format csv",
        "export --format firefox",
        "export --format perfetto",
        "export --format llvm-sample",
        "export --format bolt",
        "html -o -",
        "diff -s srcline",
    ],
    "memory": ["report --stdio --mem-mode", "layout --json", "annotate --data-type --json"],
    "branches": [
        "report --stdio -s sym",
        "report --stdio --total-cycles",
        "report --stdio --branch-history",
        "annotate --stdio2",
        "script -F ip,brstackdisasm",
        "export --format gcc-afdo",
        "diff -c cycles",
        "diff --stream",
    ],
}


@pytest.fixture(scope="module")
def workload(lab):
    return Workload(lab, SEED)


@pytest.fixture(scope="module")
def made(workload):
    """A kind of recording, with its samples and periods by function."""
    return cache(lambda kind, **options: getattr(workload, kind)(**options))


@pytest.fixture(scope="module")
def run(hotlens, made, tmp_path_factory):
    """Every recording is the perf.data of its own folder, since some outputs give its name."""

    @cache
    def folder(kind, form="file", compress=None, **options):
        path = tmp_path_factory.mktemp(kind)
        made(kind, **options)[0].write(path / "perf.data", form, compress)
        return path

    @cache
    def run(kind, command, threads=2, **how):
        inputs = ["perf.data"] * 2 if command.startswith("diff") else ["-i", "perf.data"]
        return hotlens(*command.split(), "--threads", threads, *inputs, cwd=folder(kind, **how))

    return run


@pytest.mark.parametrize("kind, command", [(kind, each) for kind in COMMANDS for each in COMMANDS[kind]])
def test_threads_change_nothing(run, kind, command):
    alone, *others = (run(kind, command, threads) for threads in (1, 2, 8))
    assert len(alone.output) > 1000
    assert [other == alone for other in others] == [True, True]


@pytest.mark.parametrize("kind, how", [
    ("timer", {"form": "pipe"}),
    ("timer", {"form": "directory", "compress": 81}),
    ("timer", {"big_endian": True, "compress": 83}),
    ("memory", {"big_endian": True, "form": "directory"}),
    ("branches", {"big_endian": True, "form": "pipe", "compress": 81}),
], ids=str)
def test_the_form_changes_nothing(run, kind, how):
    fields = {"timer": "+pid", "memory": "+addr,+data_src,+weight", "branches": "+brstack"}[kind]
    for command in COMMANDS[kind][0], f"script -F {fields}":
        is_same = run(kind, command, **how) == run(kind, command)
        assert is_same, command


def totals(items):
    """[samples, period] of JSON objects that have both."""
    items = list(items)
    return [sum(item[unit] for item in items) for unit in ("samples", "period")]


def by_function(pairs):
    """Sums (name, number) pairs. As in a Workload, None stands for all that is none of its functions."""
    sums = Counter()
    for name, number in pairs:
        sums[name if re.fullmatch(r"f\d+_\d+", name or "") else None] += int(number)
    return +sums


@pytest.mark.parametrize("kind, keys", [
    ("timer", "comm,pid,tgid,cpu,dso"),
    ("timer", "symoff"),
    ("timer", "srcfile,srcline"),
    ("timer", "type,typeoff,typecln,data"),
    ("memory", "mem,snoop,tlb,locked,blocked,local_weight"),
    ("memory", "symbol_daddr,dso_daddr,typeoff,data"),
    ("branches", "typeoff"),
])
def test_any_keys_split_the_same_samples(run, made, kind, keys):
    _, samples, periods = made(kind)
    [table] = run(kind, f"report --json --no-children -g none -s sym,{keys}").json()["tables"]
    assert totals(table["events"]) == [samples.total(), periods.total()]
    assert len(table["rows"]) > len(samples)
    for unit, sums in ("samples", samples), ("period", periods):
        assert by_function((row["keys"]["symbol"], row["counts"][0][unit]) for row in table["rows"]) == sums


def test_a_listing_sums_to_its_function(run, made):
    _, samples, periods = made("timer")
    document = run("timer", "annotate --json --skid=on").json()
    assert document["unlisted_samples"] == samples[None]
    assert len(document["functions"]) == len(samples) - 1
    for function in document["functions"]:
        outermost = [line for line in function["lines"] if line["caller"] is None]
        for pieces in [function], function["parts"], function["instructions"], outermost:
            assert totals(piece["counts"][0] for piece in pieces) == [samples[function["name"]],
                                                                      periods[function["name"]]]


@pytest.mark.parametrize("kind", ["timer", "memory"])
def test_members_sum_to_their_type_and_classes_to_all(run, made, kind):
    _, samples, periods = made(kind)
    [section] = run(kind, "annotate --data-type --json").json()["sections"]
    assert totals(costs[0] for costs in section["classes"].values()) == [samples.total(), periods.total()]
    assert totals(found["rows"][0]["costs"][0] for found in section["types"]) == totals(
        section["classes"]["typed"])
    reported = run(kind, "report --json --no-children -g none -s type").json()["tables"][0]["rows"]
    reported = {row["keys"]["type"]: totals(row["counts"]) for row in reported}
    structs = [found for found in section["types"] if found["name"].startswith("struct")]
    assert len(structs) > 3
    for found in structs:
        members = [row for row in found["rows"] if row["kind"] == "member"]
        uses = [use for row in found["rows"] for use in row.get("uses", [])]
        for pieces in found["rows"][:1], members, uses:
            assert totals(piece["costs"][0] for piece in pieces) == reported[found["name"]]


def test_script_has_every_sample(run, made):
    rows = [line.split() for line in run("timer", "script -G -F period,ip,sym").lines]
    _, samples, periods = made("timer")
    assert by_function((name, 1) for _, _, name in rows) == samples
    assert by_function((name, period) for period, _, name in rows) == periods


def test_exports_have_every_sample(run, made):
    _, samples, periods = made("timer")
    rows = list(csv.DictReader(io.StringIO(run("timer", "export --format csv").stdout)))
    assert by_function((row["function"], row["samples"]) for row in rows) == samples
    assert by_function((row["function"], row["period"]) for row in rows) == periods
    stacks = run("timer", "export --format folded --no-inline").lines
    assert by_function(line.rsplit(";", 1)[1].rsplit(" ", 1) for line in stacks) == periods
    without_calls = re.sub(r"calls=.*\n.*\n", "", run("timer", "export --format callgrind").stdout)
    own_costs = re.findall(r"^0x\w+ \d+ (\d+) (\d+)$", without_calls, re.M)
    assert [sum(map(int, column)) for column in zip(*own_costs)] == [periods.total(), samples.total()]


def test_a_recording_does_not_differ_from_itself(run, made):
    _, samples, periods = made("timer")
    for keys in "sym", "srcline", "typeoff":
        document = run("timer", f"diff --json --fail-above 0 -s {keys}").json()
        [table] = document["tables"]
        assert totals(row["sides"][0] for row in table["rows"]) == [samples.total(), periods.total()]
        for old, new in (row["sides"] for row in table["rows"]):
            assert totals([old]) == totals([new]) and not new["change"]["significant"]


def test_the_page_has_every_sample(run, made):
    packed = re.search(r'id="profile">(.*?)</script>', run("timer", "html -o -").stdout)[1]
    [event] = json.loads(zlib.decompress(base64.b64decode(packed + "==")))["events"]
    _, samples, _ = made("timer")
    assert event["samples"] == samples.total()
    titles = [column["title"] for column in event["functions"]["columns"]]
    rows = [dict(zip(titles, (cell["text"] for cell in row))) for row in event["functions"]["rows"]]
    assert by_function((row["Symbol"][4:], row["Samples"]) for row in rows) == samples


def test_blocks_and_listings_have_the_same_cycles(run):
    [table] = run("branches", "report --json --total-cycles").json()["tables"]
    assert sum(block["cycles"] for block in table["blocks"]) == table["cycles"] > 0
    listed = [each["branch"]["runs"] for function in run("branches", "annotate --json").json()["functions"]
              for each in function["instructions"] if "branch" in each]
    assert sum(each["cycles"] for runs in listed for each in runs) == table["cycles"]
