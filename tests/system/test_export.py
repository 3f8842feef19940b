"""Each export is read back by the tool that it is for, and must agree with the report."""

import csv
import io
import json
import re
from collections import Counter

import pytest

from support import Event, Recording
from support.elf import output_of
from support.perfdata import CONTEXT_USER

SOURCE = """
struct order { long id, price; struct order *next; } orders[8];
static inline long cost(const struct order *order) { return order->price * order->id / 3; }
__attribute__((noipa)) long total(const struct order *order)
{
    long sum = 0;
    for (; order; order = order->next)
        sum += cost(order);
    return sum;
}
__attribute__((noipa)) long rounds(int depth) { return depth ? rounds(depth - 1) ^ total(orders) : 0; }
int main(void) { return rounds(4) == 1; }
"""
FLAGS = "-O2 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls"


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(SOURCE, FLAGS)


@pytest.fixture(scope="module")
def data(program, tmp_path_factory):
    """Timer samples on every instruction of the three functions, and one in no code."""
    recording = Recording(Event("cpu-clock:u", "ip tid time period callchain"))
    base = recording.load(program)

    def after_call(caller, callee):
        return base + program.find(caller, f"call.*<{callee}>").address + 5

    callers = [after_call("rounds", "total"), after_call("rounds", "rounds"), after_call("main", "rounds")]
    for function, chain in ("total", callers), ("rounds", callers[2:]), ("main", []):
        for number, instruction in enumerate(program.instructions(function)):
            ip = base + instruction.address
            recording.sample(ip, callchain=[CONTEXT_USER, ip, *chain], count=1 + number % 3,
                             period=90 + number)
    recording.sample(0x1234, callchain=[CONTEXT_USER, 0x1234])
    return recording.write(tmp_path_factory.mktemp("export") / "perf.data")


@pytest.fixture(scope="module")
def reported(hotlens, data):
    """A count for each value of a sort key."""
    def reported(key, count="samples", *options):
        rows = hotlens("report", "-i", data, "--json", "--no-children", "-g", "none", "-s", key,
                       *options).json()["tables"][0]["rows"]
        return {row["keys"][key]: row["counts"][0][count] for row in rows if row["counts"][0][count]}
    return reported


def named(counts):
    return {name: count for name, count in counts.items() if re.fullmatch(r"[a-z_]\w*", name) and count}


def export(hotlens, data, form, folder, *options):
    hotlens("export", "-i", data, "--format", form, "-o", folder / form, *options)
    return folder / form


def pprof(*arguments):
    return output_of("go", "tool", "pprof", "-symbolize=none", "-nodefraction=0", *arguments)


def test_pprof(hotlens, data, program, reported, tmp_path):
    path = export(hotlens, data, "pprof", tmp_path)
    top = pprof("-top", "-noinlines", "-sample_index=samples", path)
    flat = {name: int(count) for count, name in re.findall(r"^ +(\d+) .*% +(\S+)$", top, re.M)}
    assert named(flat) == named(reported("symbol")) and flat["total"] > 20
    assert f"of {sum(reported('symbol').values())} total" in top
    raw = pprof("-raw", path)
    assert re.search(r"cost \S*program.c:3 .*\n +total \S*program.c:8 ", raw)
    assert re.search(rf"{program} {program.build_id.hex()} ", raw)
    assert re.search(r"struct order\.(id|price|next)", pprof("-tags", path))
    of_orders = pprof("-top", "-sample_index=samples", "-tagfocus=type=^struct order$", path)
    assert f"accounting for {reported('type')['struct order']}," in of_orders


def test_folded(hotlens, data, reported):
    for options, count in ([], "period"), (["-n"], "samples"):
        stacks = dict(line.rsplit(" ", 1) for line in hotlens("export", "-i", data, "--format", "folded",
                                                              "--no-inline", *options).lines)
        leaves = Counter()
        for stack, value in stacks.items():
            leaves[stack.split(";")[-1]] += int(value)
        assert named(leaves) == named(reported("symbol", count)) and leaves.total() == sum(
            reported("symbol", count).values())
    assert re.search(r"^program;main;rounds;rounds;total;cost \d+$",
                     hotlens("export", "-i", data, "--format", "folded").stdout, re.M)


def test_callgrind(hotlens, data, program, reported, tmp_path):
    path = export(hotlens, data, "callgrind", tmp_path)

    def annotated(*options):
        text = output_of("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no",
                         "--show=cpu_clock_u", *options, path)
        return {name: int(count.replace(",", ""))
                for count, name in re.findall(r"^ *([\d,]+) +(?:\S*:)?(\w+)", text, re.M)}

    periods, own = reported("symbol", "period"), annotated()
    assert own["PROGRAM"] == sum(periods.values()) and own["total"] == periods["total"]
    assert annotated("--inclusive=yes")["main"] == periods["main"] + periods["rounds"] + periods["total"]
    addresses = {int(address, 16) for address in re.findall(r"^(0x\w+) 3 ", path.read_text(), re.M)}
    assert addresses & {instruction.address for instruction in program.instructions("total")}


def query(path, sql):
    rows = output_of("sqlite3", "-separator", "\t", ":memory:", f".import --csv {path} profile", sql)
    return {name: int(count) for name, count in (row.split("\t") for row in rows.splitlines())}


def test_csv(hotlens, data, program, reported, tmp_path):
    path = export(hotlens, data, "csv", tmp_path)
    assert named(query(path, "SELECT function, sum(period) FROM profile GROUP BY 1")) == named(
        reported("symbol", "period"))
    assert query(path, "SELECT type, sum(samples) FROM profile GROUP BY 1")["struct order"] == reported(
        "type")["struct order"]
    lines = query(path, "SELECT 'program.c:' || line, sum(samples) FROM profile "
                        f"WHERE build_id = '{program.build_id.hex()}' AND line != '' GROUP BY 1")
    assert lines == {line: count
                     for line, count in reported("srcline").items() if line.startswith("program.c:")}


def test_json_lines_are_the_rows_of_csv(hotlens, data, reported, tmp_path):
    path = export(hotlens, data, "jsonl", tmp_path)
    rows = [{name: "" if value is None else str(value) for name, value in json.loads(line).items()}
            for line in path.read_text().splitlines()]
    assert rows == list(csv.DictReader(io.StringIO(hotlens("export", "-i", data, "--format", "csv").stdout)))
    total = output_of("sqlite3", ":memory:", "CREATE TABLE profile(row)", ".mode ascii",
                      r'.separator "\037" "\n"',
                      f".import {path} profile", ".mode list", "SELECT sum(row ->> 'samples') FROM profile")
    assert int(total) == sum(reported("symbol").values())


def test_a_fleet_has_one_row_for_a_build_and_an_address(hotlens, program, tmp_path):
    for number in range(2):
        recording = Recording()
        base = recording.load(program, 0x10000000 << number, path=f"/host{number}/program")
        recording.sample(base + program.address("main"), count=3 + number)
        recording.write(tmp_path / f"{number}.data")
    [line] = hotlens("export", "-i", tmp_path, "--search-path", program.path.parent, "--format",
                     "jsonl").lines
    row = json.loads(line)
    assert (row["build_id"], row["address"], row["samples"]) == (program.build_id.hex(),
                                                                 hex(program.address("main")), 7)


def test_names_stay_text(hotlens, lab, tmp_path):
    name = '=cmd|"a;b",\x1b[31m\nx'
    program = lab.compile("int odd(void) { return 1; }\nint main(void) { return 0; }", folder=tmp_path)
    address = program.address("odd")
    output_of("objcopy", "--redefine-sym", f"odd={name}", program)
    recording = Recording(Event("cycles", "ip tid time period callchain"))
    base = recording.load(program)
    recording.sample(base + address,
                     callchain=[CONTEXT_USER, base + address, base + program.address("main") + 1])
    data = recording.write(tmp_path / "perf.data")
    texts = {form: hotlens("export", "-i", data, "--format", form).stdout
             for form in ("csv", "jsonl", "folded", "callgrind")}
    assert not any("\x1b" in text for text in texts.values())
    assert next(csv.DictReader(io.StringIO(texts["csv"])))["function"] == r"""'=cmd|"a;b",\x1b[31m\x0ax"""
    assert json.loads(texts["jsonl"])["function"] == name
    assert texts["folded"].count(";") == 2 and texts["folded"].count("\n") == 1


def test_several_events(hotlens, program, tmp_path):
    recording = Recording(Event("cycles"), Event("cache-misses"))
    base = recording.load(program)
    for event, count in zip(recording.events, (3, 5)):
        recording.sample(base + program.address("main"), event, count=count)
    data = recording.write(tmp_path / "perf.data")
    first = hotlens("export", "-i", data, "--format", "folded")
    assert first.lines == ["program;main 3000"] and "--event" in first.stderr
    assert hotlens("export", "-i", data, "--format", "folded", "-e",
                   "cache-misses").lines == ["program;main 5000"]
    assert "It has cycles, cache-misses" in hotlens("export", "-i", data, "--format", "csv", "-e", "x",
                                                    status=1).stderr
    assert "of 5000 total" in pprof("-top", "-sample_index=cache-misses",
                                    export(hotlens, data, "pprof", tmp_path))
    assert re.search(r"3,000 +3 +5,000 +5 +PROGRAM",
                     output_of("callgrind_annotate", "--show-percs=no",
                               export(hotlens, data, "callgrind", tmp_path)))


def test_a_file_is_written_whole_or_not_at_all(hotlens, program, tmp_path):
    recording = Recording()
    recording.sample(recording.load(program) + program.address("main"))
    data, kept = recording.write(tmp_path / "perf.data"), tmp_path / "kept"
    before = data.read_bytes()
    kept.write_text("earlier")
    hotlens("export", "-i", data, "--format", "csv", "-e", "absent", "-o", kept, status=1)
    assert "is an input" in hotlens("export", "-i", data, "--format", "csv", "-o", data, status=2).stderr
    assert "cannot write" in hotlens("export", "-i", data, "--format", "csv", "-o", tmp_path / "no/file",
                                     status=1).stderr
    assert "pprof, folded" in hotlens("export", "-i", data, status=2).stderr
    assert (kept.read_text(), data.read_bytes()) == ("earlier", before) and len(list(tmp_path.iterdir())) == 2
