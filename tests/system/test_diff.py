"""hotlens diff: the numbers, and matching across a rebuild."""

import random
from collections import Counter

import pytest

from support import Branch, Event, Recording, report_rows
from support.elf import output_of

SOURCE = """
struct item { long key; MORE long weight; } items[64];
__attribute__((noipa)) long weigh(const struct item *item) { return item->weight; }
__attribute__((noipa)) long mix(const long *values, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        sum += values[i] * 77;
        sum ^= sum >> 13;
        EXTRA
        sum /= values[0];
    }
    return sum;
}
__attribute__((noipa)) long idle(long x) { return x + 1; }
int main(int count, char **arguments) { return weigh(items) + mix((long *)arguments, count) + idle(count); }
"""
OLD = SOURCE.replace("MORE", "").replace("        EXTRA\n", "")
COMMENTED = "/* one */\n/* two */\n/* three */\n" + OLD
EDITED = "\n\n" + SOURCE.replace("MORE", "long added[3];").replace("EXTRA", "sum = __builtin_bswap64(sum);")


@pytest.fixture
def write(tmp_path):
    """Writes a recording of a program from a dictionary of samples by address or function name."""
    def write(name, program, counts, period=1000, event="cycles"):
        recording = Recording(Event(event, precise=2, exact=True))
        base = recording.load(program)
        for where, count in counts.items():
            address = program.address(where) if isinstance(where, str) else where
            recording.sample(base + address, count=count, period=period, exact=True)
        return recording.write(tmp_path / name)
    return write


@pytest.fixture(scope="module")
def old(lab):
    return lab.compile(OLD)


@pytest.fixture(scope="module")
def edited(lab):
    return lab.compile(EDITED)


def table(hotlens, *arguments, **options):
    return report_rows(hotlens("diff", "-t", "\x1f", *arguments, **options).stdout, "\x1f")


def pairs(hotlens, key, *arguments):
    """{(old cell, new cell): (old samples, new samples)}"""
    rows = hotlens("diff", "--json", "-s", key, *arguments).json()["tables"][0]["rows"]
    return {tuple(side["keys"] and side["keys"][key] for side in row["sides"]):
            tuple(side["samples"] for side in row["sides"]) for row in rows}


def test_a_fall_is_a_fall_although_its_share_rose(hotlens, old, write):
    files = [write(name, old, counts, event="instructions") for name, counts in (
        ("a", {"mix": 1030, "idle": 100, "main": 4}), ("b", {"mix": 649, "idle": 47, "main": 6}))]
    mix, idle, main = table(hotlens, *files)
    assert (mix["Symbol"], mix["Old"], mix["New"]) == ("[.] mix", "1030000", "649000")
    assert (mix["Change"], mix["95% interval"], mix["Verdict"]) == ("-37.0%", "-44.3% to -28.7%", "less")
    assert (main["Change"], main["Verdict"]) == ("+50.0%", "noise")
    assert [row["Delta Abs"]
            for row in table(hotlens, "-c", "delta-abs", *files) if "mix" in row["Symbol"]] == ["+1.62%"]


def test_costs_are_periods_and_normalize_scales_them(hotlens, old, write):
    first = write("a", old, {"mix": 600, "idle": 200})
    assert {row["Change"]
            for row in table(hotlens, first, write("b", old, {"mix": 150, "idle": 50}, 4000))} == {"+0.0%"}
    longer = write("c", old, {"mix": 1800, "idle": 600})
    assert {row["Change"] for row in table(hotlens, first, longer)} == {"+200.0%"}
    assert {(row["Change"], row["Verdict"])
            for row in table(hotlens, "--normalize", first, longer)} == {("+0.0%", "noise")}


def test_uneven_periods_widen_the_interval(hotlens, old, write, tmp_path):
    recording = Recording()
    address = recording.load(old) + old.address("mix")
    recording.sample(address, count=198, period=1)
    recording.sample(address, count=2, period=250000)
    first = write("a", old, {"mix": 200})
    assert table(hotlens, first, write("b", old, {"mix": 200}, 2500))[0]["Verdict"] == "more"
    assert table(hotlens, first, recording.write(tmp_path / "uneven"))[0]["Verdict"] == "noise"


@pytest.mark.parametrize("method, title, results", [
    ("delta", "Delta", [("idle", "+25.00%"), ("main", "+12.50%"), ("mix", "-27.50%"), ("weigh", "")]),
    ("delta-abs", "Delta Abs", [("mix", "-27.50%"), ("idle", "+25.00%"), ("main", "+12.50%"), ("weigh", "")]),
    ("ratio", "Ratio", [("idle", "1.600000"), ("mix", "0.461538"), ("main", "N/A"), ("weigh", "")]),
    ("wdiff:2,3", "Weighted diff", [("idle", "70000"), ("mix", "-40000"), ("main", "N/A"), ("weigh", "")]),
])
def test_perfs_methods(hotlens, old, write, method, title, results):
    files = write("a", old, {"mix": 65, "idle": 25, "weigh": 10}), write("b", old,
                                                                         {"mix": 30, "idle": 40, "main": 10})
    assert [(row["Symbol"][4:], row[title]) for row in table(hotlens, "-c", method, *files)] == results


def test_three_recordings_and_the_usual_names(hotlens, old, write, tmp_path):
    files = [write(name, old, {"mix": mix, "idle": idle})
             for name, mix, idle in [("perf.data.old", 10, 20), ("perf.data", 40, 20), ("c", 10, 60)]]
    assert table(hotlens, cwd=tmp_path)[0]["Change"] == "+300.0%"
    rows = table(hotlens, "-c", "ratio", "-o", "2", *files)
    assert [(row["Ratio/1"], row["Ratio/2"])
            for row in rows] == [("1.000000", "3.000000"), ("4.000000", "1.000000")]


def test_the_intervals_of_many_rows_hold_together(hotlens, lab, write):
    names = [f"f{number}" for number in range(600)]
    function = ".globl {0}\n.type {0},@function\n{0}: ret\n.size {0},1\n"
    program = lab.compile({"many.s": "".join(map(function.format, ["main", *names]))}, "-Wl,-z,noexecstack")
    chance = random.Random(7)
    files = []
    for name, more in ("a", 0), ("b", 70):
        drawn = chance.choices(names, k=15000) + ["f7"] * more
        files.append(write(name, program, Counter(drawn), event="instructions"))
    rows = table(hotlens, *files)
    assert len(rows) == 600 and [row["Symbol"] for row in rows if row["Verdict"] != "noise"] == ["[.] f7"]


def test_fail_above(hotlens, old, write):
    files = write("a", old, {"mix": 1000, "idle": 1000, "main": 2}), write("b", old, {"mix": 2000,
                                                                                      "idle": 700, "main": 6})
    document = hotlens("diff", "--json", "--fail-above", "10", *files, status=3).json()
    assert [row["sides"][1]["keys"]["symbol"] for row in document["tables"][0]["rows"]
            if row["sides"][1]["regression"]] == ["mix"]
    assert "FAIL" not in hotlens("diff", "--fail-above", "105", *files).stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_match_below_new_comments(hotlens, lab, write, tmp_path, compiler):
    """The source is edited in place, and the old binary survives only under another name."""
    files = []
    for name, source in ("a", OLD), ("b", COMMENTED):
        program = lab.compile(source.replace("noipa", "noinline"), "-O1 -g", compiler,
                              folder=tmp_path / "build")
        files.append(write(name, program, {program.find("mix", r"^(imul|lea .%rdx,%rdx)").address: 30,
                                           program.find("mix", "^sar").address: 20}))
        program.path.rename(tmp_path / "build" / f"kept-{name}")
    assert pairs(hotlens, "srcline", "--search-path", tmp_path / "build", *files) == {
        ("program.c:8", "program.c:11"): (30, 30), ("program.c:9", "program.c:12"): (20, 20)}


def test_lines_and_instructions_match_around_new_code(hotlens, old, edited, write):
    patterns = {"^sar": 5, "^idiv": 9}
    counts = [{program.find("mix", pattern).address: count for pattern, count in patterns.items()}
              for program in (old, edited)]
    files = write("a", old, counts[0]), write("b", edited,
                                              counts[1] | {edited.find("mix", "^bswap").address: 3})
    assert pairs(hotlens, "srcline", *files) == {
        ("program.c:9", "program.c:11"): (5, 5), (None, "program.c:12"): (0, 3),
        ("program.c:10", "program.c:13"): (9, 9)}
    assert sorted(pairs(hotlens, "symoff", *files).values()) == [(0, 3), (5, 5), (9, 9)]
    assert pairs(hotlens, "srcfile", *files) == {("program.c", "program.c"): (14, 17)}


def test_a_member_matches_at_its_new_offset(hotlens, old, edited, write):
    files = write("a", old, {"weigh": 50}), write("b", edited, {"weigh": 20})
    assert pairs(hotlens, "typeoff",
                 *files) == {("struct item +0x8 (weight)", "struct item +0x20 (weight)"): (50, 20)}
    assert pairs(hotlens, "type", *files) == {("struct item", "struct item"): (50, 20)}


def functions_named(lab, *names, name="program"):
    body = "".join(f'int f{n}(void) __asm__("{each}"); int f{n}(void) {{ return {n}; }}\n'
                   for n, each in enumerate(names))
    return lab.compile(body + "int main(void) { return 0; }", name=name)


def test_clones_match_in_a_renamed_binary(hotlens, lab, write):
    before = functions_named(lab, "scan.isra.0", "hash.llvm.123", "_ZN3app3run17h0123456789abcdefE",
                             name="v1")
    after = functions_named(lab, "scan.constprop.0", "scan.constprop.1", "hash.llvm.99",
                            "_ZN3app3run17hfedcba9876543210E", name="v2")
    files = [write(name, program, {symbol: 10 + len(symbol)
                                   for symbol in program.symbols if symbol[:4] in ("scan", "hash", "_ZN3")})
             for name, program in (("a", before), ("b", after))]
    assert sorted(pairs(hotlens, "symbol", *files).values()) == [(21, 52), (23, 22), (41, 41)]
    assert {row["Shared Object"] for row in table(hotlens, *files)} == {"v1 -> v2"}
    assert list(pairs(hotlens, "symbol", "-S", "scan", *files).values()) == [(21, 52)]


def test_static_namesakes_stay_apart(hotlens, lab, write):
    unit = """__attribute__((noipa)) static int step(int x) { return x * %d; }
              int %s(int x) { return step(x) + 1; }"""
    units = {"a/util.c": unit % (3, "left"), "b/util.c": unit % (77, "main")}
    before, after = lab.compile(units), lab.compile(dict(reversed(units.items())))

    def steps(program):
        addresses = [int(line.split()[0], 16)
                     for line in output_of("nm", "-n", program).splitlines() if line.endswith(" step")]
        assert len(addresses) == 2
        return addresses

    files = write("a", before, dict(zip(steps(before), (10, 70)))), write("b", after, {steps(after)[0]: 71})
    assert sorted(pairs(hotlens, "symbol", *files).values()) == [(10, 0), (70, 71)]


def test_a_binary_that_one_side_lacks_is_compared_whole(hotlens, lab, edited, write, tmp_path):
    gone = lab.compile(OLD, folder=tmp_path / "gone")
    files = write("a", gone, {"mix": 90, "idle": 10}), write("b", edited, {"mix": 80, "idle": 20})
    gone.path.unlink()
    result = hotlens("diff", "-t", ",", "--fail-above", "5", *files)
    assert [(row["Symbol"], row["Change"])
            for row in report_rows(result.stdout, ",")] == [("[.] (unmatched code)", "+0.0%")]
    assert "was not found" in result.stderr


def test_annotate_aligns_two_builds(hotlens, old, edited, write):
    files = (write("a", old, {old.find("mix", "^idiv").address: 900}),
             write("b", edited,
                   {edited.find("mix", "^idiv").address: 400, edited.find("mix", "^bswap").address: 50}))
    [function] = hotlens("diff", "--json", "--annotate", "mix", *files).json()["functions"]
    for side, program in enumerate((old, edited)):
        assert [int(row["sides"][side]["address"], 16)
                for row in function["instructions"] if row["sides"][side]] == [
            instruction.address for instruction in program.instructions("mix")]
    sampled = [(row["match"], *(side and side["samples"] for side in row["sides"]))
               for row in function["instructions"] if any(side and side["samples"] for side in row["sides"])]
    assert [row[1:] for row in sampled] == [(None, 50), (900, 400)] and sampled[0][0] == "added"
    text = hotlens("diff", "--annotate", "mix", *files)
    assert any(line.split()[0] == "900" and " 400 " in line and line.count("idiv") == 2
               for line in text.lines if line)
    assert "Change: -50.0%" in text.stdout and "__builtin_bswap64" in text.stdout
    assert "nearest sampled names: mix" in hotlens("diff", "--annotate", "mox", *files, status=1).stderr


def loop_recording(path, program, cycles, detours=0):
    """Samples in mix() whose histories are its loop, or for `detours` the return from idle()."""
    recording = Recording(Event("cycles", "ip tid time period branch_stack"))
    base = recording.load(program)
    jump = [each for each in program.instructions("mix") if each.mnemonic == "jne"][-1]
    head = base + int(jump.text.split()[1], 16)
    for each in cycles:
        recording.sample(head, branch_stack=[Branch(base + jump.address, head, each)] * 2)
    back = Branch(base + program.find("idle", "ret").address, base + program.address("main"), 2)
    recording.sample(back.target, branch_stack=[back], count=detours)
    return recording.write(path)


@pytest.fixture
def loops(old, edited, tmp_path):
    return loop_recording(tmp_path / "a", old, [20, 22] * 10), loop_recording(tmp_path / "b", edited,
                                                                              [28, 34] * 15, 10)


def test_cycles_of_blocks_that_moved(hotlens, loops):
    loop, fresh = table(hotlens, "-c", "cycles", "--cycles-hist", *loops)
    assert [loop[title] for title in ("Baseline", "Old Cycles", "New Cycles",
                                      "Cycles Diff")] == ["100.00%", "21", "31", "10"]
    assert loop["stddev/Hist"] == "±   4.2% ▁▁▁▁████"
    assert (fresh["Symbol"], fresh["Cycles Diff"]) == ("idle", "new")
    sides = hotlens("diff", "-c", "cycles", "--cycles-hist", "--json",
                    *loops).json()["tables"][0]["blocks"][0]["sides"]
    assert sides[0]["address"] != sides[1]["address"] and sides[1]["quantiles"] == [28] * 4 + [34] * 4


def test_streams_match_one_to_one(hotlens, loops):
    loop, fresh = (each["sides"]
                   for each in hotlens("diff", "--stream", "--json", *loops).json()["tables"][0]["streams"])
    assert [(side["percent"], side["cycles"]) for side in loop] == [(100, 21), (75, 31)]
    assert loop[0]["frames"] != loop[1]["frames"] and fresh[0] is None and fresh[1]["samples"] == 10
    text = hotlens("diff", "--stream", *loops).stdout
    assert text.count("hot chain pair") == 1 and "hot chain 1:" in text.split("in new perf data only")[1]


def test_branch_keys(hotlens, loops):
    assert pairs(hotlens, "symbol_from", *loops) == {("mix", "mix"): (40, 60), (None, "idle"): (0, 10)}


@pytest.mark.parametrize("arguments, status, words", [
    (["-c", "cycles"], 1, "perf record -b"),
    (["--stream"], 1, "perf record -b"),
    (["-c", "wdiff"], 2, "wdiff:1,2"),
    (["-c", "nonsense"], 2, "delta-abs"),
    (["--cycles-hist"], 2, "-c cycles"),
    (["--stream", "--fail-above", "1"], 2, "does not go with"),
    (["-o", "2"], 2, "at most 1"),
    (["--time", "1,2:3,4:5,6"], 2, "one for each"),
    (["--time", ":900,"], 1, "no samples"),
])
def test_mistakes(hotlens, old, write, arguments, status, words):
    data = write("a", old, {"mix": 5})
    assert words in hotlens("diff", *arguments, data, data, status=status).stderr


def test_recordings_of_different_events_are_refused(hotlens, old, write):
    files = write("a", old, {"mix": 5}), write("b", old, {"mix": 5}, event="page-faults")
    assert "perf record -e" in hotlens("diff", *files, status=1).stderr
    assert "missing" in hotlens("diff", files[0], "missing", status=1).stderr


def test_a_filter_on_one_name_takes_the_place_of_its_column(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"))
    data = recording.write(tmp_path / "perf.data")
    assert hotlens("diff", "-q", "-t", ",", "-c", "delta", "-d", "three", data, data).lines == [
        "100.00,+0.00%,[.] alpha"]
