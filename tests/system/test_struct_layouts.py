"""annotate --data-type, --type-stat and --insn-stat."""

import re

import pytest

from support import Event, Recording
from support.accesses import accesses, record_accesses
from support.perfdata import data_source

SOURCE = """
struct point { int x, y; };
struct shape {
    char kind;
    struct point corners[8];
    unsigned is_seen : 1, is_dirty : 1;
    union { long count; double area; };
    short tail;
};
#define KEPT __attribute__((noipa))
KEPT int corner(struct shape *s, long i) { return s->corners[i].y; }
KEPT int dirty(struct shape *s) { return s->is_dirty; }
KEPT void seen(struct shape *s) { s->is_seen = 1; }
KEPT double area(struct shape *s) { return s->area; }
KEPT void set_kind(struct shape *s) { s->kind = 3; }
KEPT int across(struct point *p) { return p->x; }
KEPT long untyped(long address) { return *(long *)(address ^ 5); }
KEPT int framed(int (*f)(void)) { return f() + f(); }
int main(void) { return 0; }
"""
FUNCTIONS = "corner", "dirty", "seen", "area", "set_kind", "across"


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE)


@pytest.fixture
def data(program, tmp_path):
    return record_accesses(tmp_path / "perf.data", program, *FUNCTIONS, count=10)


def types_of(hotlens, data, *options):
    document = hotlens("annotate", "-i", data, "--json", *options).json()
    return {each["name"]: each["rows"] for each in document["sections"][0]["types"]}


def samples_by_path(rows):
    return {row["path"]: row["costs"][0]["samples"] for row in rows if row.get("name")}


def test_each_sample_goes_to_one_member(hotlens, data):
    rows = types_of(hotlens, data, "--data-type")["struct shape"]
    assert samples_by_path(rows) == {"kind": 10, "corners": 10, "corners[].x": 0, "corners[].y": 10,
                                     "is_seen": 10, "is_dirty": 10, "count": 0, "area": 10, "tail": 0}
    assert sum(row["costs"][0]["percent"] for row in rows if row["depth"] == 1 and "costs" in row) == 100
    assert [(row["kind"], row["offset"], row["size"]) for row in rows if "costs" not in row] == [
        ("hole", 1, 3), ("hole", 69, 3), ("padding", 82, 6)]


def test_a_member_has_its_reads_writes_and_code(hotlens, data, program):
    rows = {row.get("path"): row for row in types_of(hotlens, data, "--data-type")["struct shape"]}
    for path, reads, writes in ("kind", 0, 10), ("is_seen", 10, 10), ("area", 10, 0):
        cost = rows[path]["costs"][0]
        assert (cost["reads"]["samples"], cost["writes"]["samples"]) == (reads, writes)
    [use], [address] = rows["area"]["uses"], accesses(program, "area")
    assert (use["function"], use["line"]) == ("area", program.source_line(address)[1])
    assert [each["address"] for each in use["instructions"]] == [hex(address)]


def test_text(hotlens, data):
    text = hotlens("annotate", "-i", data, "--stdio", "--data-type=shape").stdout
    assert re.search(r"Annotate type: 'struct shape' in .*program \(50 samples\): 83.33%", text)
    assert re.search(r"20.00 +20.00 +0x4 +0x40 +struct point corners\[8\] \{", text)
    assert re.search(r"cache line 1, from 4 bytes back.*\n.*unsigned int is_seen:1;\n.*20.00% in seen at",
                     text)
    assert "'struct point'" not in text and "Skid" not in text
    brief = hotlens("annotate", "-i", data, "--stdio", "--data-type=shape", "--skip-empty", "-n").stdout
    assert re.search(r"10 +10 +0x48 +0x8 +double area;", brief)
    assert "tail" in text and "tail" not in brief and "hole" not in brief


def test_choosing_by_limit_and_by_function(hotlens, data):
    assert list(types_of(hotlens, data, "--data-type")) == ["struct shape", "struct point"]
    assert list(types_of(hotlens, data, "--data-type", "--percent-limit", "20")) == ["struct shape"]
    assert list(types_of(hotlens, data, "--data-type", "across")) == ["struct point"]


@pytest.mark.parametrize("words, nearest", [(["--data-type=shpae"], "struct shape"),
                                            (["--data-type", "acros"], "across")])
def test_a_mistyped_name_gets_the_nearest(hotlens, data, words, nearest):
    result = hotlens("annotate", "-i", data, *words, status=1)
    assert f"The nearest that do: {nearest}" in result.stderr and not result.stdout


def test_base_classes_and_namespaces(hotlens, lab, tmp_path):
    program = lab.compile("""
        struct Base { long id; };
        namespace a { struct Item : Base { long price; }; }
        namespace b { struct Item { long x, y; }; }
        extern "C" __attribute__((noipa)) long f(a::Item &a, b::Item &b) { return a.id + b.y; }
        int main() {}""", compiler="g++")
    data = record_accesses(tmp_path / "perf.data", program, "f")
    assert list(types_of(hotlens, data, "--data-type=Item")) == ["struct a::Item", "struct b::Item"]
    [rows] = types_of(hotlens, data, "--data-type=a::Item").values()
    assert [(row["kind"], row["name"], row["costs"][0]["samples"]) for row in rows[1:]] == [
        ("base", None, 100), ("member", "id", 100), ("member", "price", 0)]


def test_events_side_by_side_with_latency_and_levels(hotlens, program, tmp_path):
    loads, stores = (Event(name, "ip tid time period weight data_src", precise=2, exact=True)
                     for name in ("ld", "st"))
    recording = Recording([loads, stores])
    base = recording.load(program)
    load, store = (base + accesses(program, function)[0] for function in ("area", "set_kind"))
    recording.sample(load, loads, count=3, weight=10, data_src=data_source("load", "l1 hit"))
    recording.sample(load, loads, weight=210, data_src=data_source("load", "loc_ram hit"))
    recording.sample(store, stores, count=2, data_src=data_source("store", "l1 hit"))
    data = recording.write(tmp_path / "perf.data")
    rows = {row.get("path"): row for row in types_of(hotlens, data, "--data-type")["struct shape"]}
    assert [cost["samples"] for cost in rows["area"]["costs"] + rows["kind"]["costs"]] == [4, 0, 0, 2]
    assert rows["area"]["levels"] == [{"level": "L1 hit", "samples": 3, "weight": 30},
                                      {"level": "Local RAM hit", "samples": 1, "weight": 210}]
    text = hotlens("annotate", "-i", data, "--stdio", "--data-type").stdout
    assert re.search(r"100.00 +100.00 +60.0 +0.00 .*double area;\n.*L1 hit 75.0%, Local RAM hit 25.0%", text)


def test_a_timer_charges_the_instruction_before(hotlens, program, tmp_path):
    recording = Recording(Event("cpu-clock"))
    recording.sample(recording.load(program) + program.find("area", "ret").address, count=5)
    data = recording.write(tmp_path / "perf.data")
    assert samples_by_path(types_of(hotlens, data, "--data-type")["struct shape"])["area"] == 5
    assert "# Skid: " in hotlens("annotate", "-i", data, "--stdio", "--data-type").stdout
    assert types_of(hotlens, data, "--data-type", "--skid=off") == {}


def test_statistics(hotlens, program, tmp_path):
    recording = Recording(Event("cycles", precise=2, exact=True))
    base = recording.load(program)
    for function, pattern, count in [("area", r"\(", 6), ("across", r"\(", 3), ("untyped", r"\(", 1),
                                     ("framed", "push", 7), ("untyped", "xor", 5)]:
        recording.sample(base + program.find(function, pattern).address, count=count)
    data = recording.write(tmp_path / "perf.data")
    document = hotlens("annotate", "-i", data, "--json", "--type-stat", "--insn-stat").json()
    [stats] = document["type_stats"]
    assert {key: (stats[key]["instructions"], stats[key]["samples"]) for key in
            ("accesses", "typed", "unknown", "stack_operation", "no_access")} == {
        "accesses": (3, 10), "typed": (2, 9), "unknown": (1, 1),
        "stack_operation": (1, 7), "no_access": (1, 5)}
    assert list(stats["reasons"]) == ["no_type"]
    assert [(each["mnemonic"], each["resolved"]["samples"], each["unknown"]["samples"])
            for each in document["instruction_stats"]] == [("mov", 3, 1), ("movsd", 6, 0)]
    text = hotlens("annotate", "-i", data, "--stdio", "--type-stat", "--insn-stat").stdout
    assert text.count("total 3, ok 2 (66.7%), bad 1 (33.3%)") == 2
    assert re.search(r"2 +66.7% +9 +90.0% +with a type", text)
