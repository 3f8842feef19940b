"""`hotlens annotate`: naming functions, and reading their listings."""

import re
from collections import Counter

import pytest

from support import Event, Recording

NAMES = r"""
#define KEEP __attribute__((noipa))
namespace geo {
struct Grid {
    long cells[4];
    KEEP long sum(int n) const { return cells[n]; }
    KEEP long sum(double) const { return 2; }
};
template <class T> KEEP T scale(T x) { return x * 3; }
}
static inline long mix(long x) { return x * x + (x >> 3); }
KEEP long first(long x) { return mix(x) + 1; }
KEEP long second(long x) { return mix(x + 5) ^ 9; }
extern "C" KEEP int i(int x) { return x + 1; }
extern "C" KEEP int idle(int x) { return x + 2; }
int main(int n, char **)
{
    geo::Grid g{};
    return g.sum(n) + g.sum(1.0) + geo::scale(n) + first(n) + second(n) + i(n);
}
"""

RUST = """
mod shapes { #[inline(never)] pub fn area(x: u64) -> u64 { x * unsafe { std::ptr::read_volatile(&x) } } }
fn main() { std::process::exit(shapes::area(std::env::args().count() as u64) as i32 - 1) }
"""

LOOKUPS = r"""
#include <map>
__attribute__((noinline)) long lookups(const std::map<int, int> &table)
{
    long found = 0;
    for (unsigned i = 0; i < 2000000; i++)
        found += table.find(i * 7919 % 4096) != table.end();
    return found;
}
int main() { std::map<int, int> table; for (int i = 0; i < 4096; i++) table[i] = i; return !lookups(table); }
"""

BRANCHY = r"""
#include <stdio.h>
long total, table[8];
__attribute__((cold, noipa)) void complain(long x) { printf("%ld\n", x); }
__attribute__((noipa)) void work(long n)
{
    for (long i = 0; i < n; i++) {
        for (long j = 0; j < table[i & 7]; j++)
            total += j * table[j & 7];
        if (total < 0) {
            complain(total);
            total = 3;
        }
    }
}
__attribute__((noipa)) long choose(int code, long x)
{
    switch (code) {
    case 0: return x + total;
    case 1: case 4: return x * 5;
    case 2: return x >> 1;
    case 3: return puts("three");
    case 5: return -x;
    case 6: return x ^ 77;
    }
    return 0;
}
int main(int n, char **v) { work(n); return choose(n, 0); }
"""


def sample_everywhere(program, names, path, event=None):
    """One sample on each instruction of the named functions."""
    recording = Recording(event or Event(precise=2, exact=True))
    base = recording.load(program)
    for name in names:
        for insn in program.instructions(name):
            recording.sample(base + insn.address)
    return recording.write(path)


def functions(hotlens, data, *arguments):
    return hotlens("annotate", "-i", data, "--json", *arguments).json()["functions"]


def samples(item):
    return item["counts"][0]["samples"]


def plain_numbers(text):
    return [float(number) for number in re.findall(r"^ +([\d.]+) ", text, re.M)]


@pytest.fixture
def names(lab, tmp_path):
    program = lab.compile(NAMES, compiler="g++")
    sampled = [name for name in program.symbols if re.search("Grid3sum|scale|first|second|^i$", name)]
    return sample_everywhere(program, sampled, tmp_path / "data")


@pytest.fixture(params=["-m64", "-m32"])
def branchy(request, lab, tmp_path):
    program = lab.compile(BRANCHY, f"-O2 -g {request.param}")
    return program, sample_everywhere(program, ["work", "work.cold", "choose"], tmp_path / "data")


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("sum", {"geo::Grid::sum(int) const", "geo::Grid::sum(double) const"}),
        ("Grid::sum(int) const", {"geo::Grid::sum(int) const"}),
        ("_ZNK3geo4Grid3sumEd", {"geo::Grid::sum(double) const"}),
        ("geo::scale", {"int geo::scale<int>(int)"}),
        ("scale<int>", {"int geo::scale<int>(int)"}),
        ("i", {"i"}),
    ],
)
def test_ways_to_name_a_function(hotlens, names, typed, expected):
    assert {function["name"] for function in functions(hotlens, names, "-s", typed)} == expected


@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_a_rust_function_needs_no_path_or_hash(hotlens, lab, tmp_path, mangling):
    flags = "-O -g -C prefer-dynamic" + " -C symbol-mangling-version=v0" * (mangling == "v0")
    program = lab.compile(RUST, flags, compiler="rustc")
    data = sample_everywhere(
        program, [name for name in program.symbols if "4area" in name], tmp_path / "data"
    )
    assert [function["name"] for function in functions(hotlens, data, "area")] == ["program::shapes::area"]


def test_an_llvm_suffix_is_demangled(hotlens, lab, counts, tmp_path):
    program = lab.compile(
        'int f(void) __asm__("_ZN3geo4areaEv.llvm.123"); int f(void) { return 1; } int main() {}'
    )
    data = sample_everywhere(program, ["_ZN3geo4areaEv.llvm.123"], tmp_path / "data")
    assert functions(hotlens, data, "area")[0]["name"].startswith("geo::area()")
    assert list(counts(data, "sym", "--no-demangle")) == ["_ZN3geo4areaEv.llvm.123"]


def test_a_typo_gets_the_nearest_names(hotlens, names):
    result = hotlens("annotate", "-i", names, "secnod", status=1)
    assert "nearest sampled names: second," in result.stderr and not result.stdout
    assert '"idle" has no samples' in hotlens("annotate", "-i", names, "idle", status=1).stderr


def test_a_function_that_exists_only_inlined(hotlens, names):
    text = hotlens("annotate", "-i", names, "mix").stdout
    assert set(re.findall(r"mix, as inlined in: (\w+)", text)) == {"first", "second"}
    assert text.count("imul") == 2 and ":  ret" not in text


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_users_own_line_carries_inlined_cost(hotlens, lab, compiler, tmp_path):
    program = lab.compile(LOOKUPS, compiler=compiler)
    symbols = [name for name in program.symbols if re.fullmatch(r"_Z7lookups\w+", name)]
    data = sample_everywhere(program, symbols, tmp_path / "data")
    text = hotlens("annotate", "-i", data, "--by-source", "lookups").stdout
    own = re.search(r"^ +([\d.]+) : +program.cc:7 +found \+= table.find.*\n([\s\S]*)", text, re.M)
    assert float(own[1]) > 40 and re.search(r"\([\d.]+\): +stl_map.h:\d+ +\[std::map::find\]", own[2])
    assert "long found = 0;" in text and sum(plain_numbers(text)) == pytest.approx(100, abs=0.1)

    (function,) = functions(hotlens, data, "lookups")
    by_line = Counter()
    for insn in function["instructions"]:
        index = insn["line"]
        while index is not None:
            by_line[index] += samples(insn)
            index = function["lines"][index]["caller"]
    assert [by_line[index] for index in range(len(function["lines"]))] == list(
        map(samples, function["lines"])
    )
    assert sum(samples(line) for line in function["lines"] if line["caller"] is None) == samples(function)


def test_functions_sum_to_the_total_as_in_the_report(hotlens, lab, counts):
    data = lab.record(lab.compile(LOOKUPS, compiler="g++"))
    document = hotlens("annotate", "-i", data, "--json").json()
    listed = [samples(function) for function in document["functions"]]
    assert listed == sorted(listed, reverse=True) and listed[0] == max(counts(data).values())
    assert sum(listed) + document["unlisted_samples"] == sum(counts(data).values())
    for style in ("--stdio", "--stdio2"):
        assert sum(plain_numbers(hotlens("annotate", "-i", data, style, "-n").stdout)) == sum(listed)


def test_a_cold_part_is_in_the_same_listing(hotlens, counts, branchy):
    _, data = branchy
    (function,) = functions(hotlens, data, "work")
    rows = counts(data)
    assert {part["name"]: samples(part) for part in function["parts"]} == {
        name: rows[name] for name in ("work", "work.cold")
    }
    assert samples(function) == rows["work"] + rows["work.cold"]
    text = hotlens("annotate", "-i", data, "--stdio2", "work.cold").stdout
    label = re.search(r"↓ j\w+ +(cold\+\w+)", text)[1]
    assert f"{label}:" in text and re.search(r"<work.cold>:(.|\n)*↑ jmp +\w+\n", text)


def test_loops_are_marked_with_their_totals(hotlens, branchy):
    (function,) = functions(hotlens, branchy[1], "work")
    outer, inner = function["loops"]
    assert (outer["parent"], inner["parent"]) == (None, 0)
    assert samples(inner) == sum(insn["loop"] == 1 for insn in function["instructions"])
    assert samples(outer) == sum(insn["loop"] is not None for insn in function["instructions"])
    assert re.search(
        rf"\({samples(inner)}\): +-- loop 2 at \S+:\d+, in loop 1\n",
        hotlens("annotate", "-i", branchy[1], "-n").stdout
    )


def test_the_targets_of_a_jump_table_are_labelled(hotlens, branchy):
    text = hotlens("annotate", "-i", branchy[1], "--stdio2", "choose").stdout
    assert "7 cases, 6 targets" in text
    assert len(re.findall(r" \w+: .*case [\d, ]+ of the table", text)) == 6 and "case 1, 4 of" in text


def test_operands_show_their_symbols_and_lines_their_source(hotlens, lab, tmp_path):
    program = lab.compile(BRANCHY)
    data = sample_everywhere(program, ["choose"], tmp_path / "data")
    text = hotlens("annotate", "-i", data).stdout
    assert re.search(r"\(%rip\),%\w+ +# total", text) and re.search(r"call +\w+ <puts@plt>", text)
    source, insn = re.search(r"\n(.*program.c:21  )case 2: return x >> 1;\n(.*:  )\w", text).groups()
    assert len(source) == len(insn)
    assert "program.c:21" not in hotlens("annotate", "-i", data, "--no-source").stdout
    assert f"{program.path.parent}/program.c:21" in hotlens("annotate", "-i", data, "-P").stdout
    assert re.search(r"c3 +ret", hotlens("annotate", "-i", data, "--asm-raw").stdout)
    assert "[rip+" in hotlens("annotate", "-i", data, "-M", "intel").stdout


@pytest.fixture
def weighted(loaded, tmp_path):
    recording, at = loaded([Event(precise=2, exact=True), Event("branches", precise=2, exact=True)])
    recording.sample(at("alpha"), period=100, count=3)
    recording.sample(at("alpha", 3), period=700)
    recording.sample(at("beta"), period=500, count=6)
    recording.sample(at("alpha", 3), recording.events[1])
    return recording.write(tmp_path / "data")


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ([], 30),
        (["--percent-type", "local-hits"], 75),
        (["--percent-type", "period-global"], 7.5),
        (["--percent-type", "global-hits"], 30),
        (["-n"], 3),
        (["--show-total-period"], 300),
    ],
)
def test_percent_types(hotlens, weighted, arguments, expected):
    assert plain_numbers(hotlens("annotate", "-i", weighted, "alpha", *arguments).stdout)[0] == expected


def test_a_group_has_a_column_an_event(hotlens, weighted):
    assert re.search(r"70.00 +100.00 : ", hotlens("annotate", "-i", weighted, "--group", "alpha").stdout)
    assert [function["name"] for function in functions(hotlens, weighted, "--no-group")] == [
        "beta",
        "alpha",
        "alpha",
    ]


def test_limits_folds_and_the_summary(hotlens, weighted):
    limited = hotlens("annotate", "-i", weighted, "--no-group", "--percent-limit", "50").stdout
    assert "4 samples (36.36%) in functions under the percent limit" in limited
    hot = hotlens("annotate", "-i", weighted, "--hot", "-l", "alpha").stdout
    assert re.search(r"\.\.\. \d+ instructions", hot) and " ret" not in hot
    assert (
        re.search(r"Sorted summary.*\n-+\n\n +100.00 +100.00 program.c:4\n", hot) and "// program.c:4" in hot
    )


def test_skid_is_marked_or_corrected(hotlens, three, loaded, counts, tmp_path):
    recording, at = loaded(Event("cpu-clock"))
    insns = three.instructions("alpha")
    load = next(number for number, insn in enumerate(insns) if "(%rip)," in insn.text)
    stalled, sampled = (insns[number].address - insns[0].address for number in (load, load + 1))
    recording.sample(at("alpha", sampled), count=50)
    data = recording.write(tmp_path / "data")

    def line_of_the_load(*arguments):
        return next(
            line
            for line in hotlens("annotate", "-i", data, *arguments).lines
            if f"{insns[load].address:x}:" in line
        )

    assert re.match(r" +0.00 .*probably stalled: 100.0%", line_of_the_load("--no-why"))
    assert re.match(r" +100.00 ", line_of_the_load("--skid=on")) and "stalled" not in line_of_the_load(
        "--skid=off"
    )
    assert "data-type: long" in line_of_the_load("--code-with-type")
    assert counts(data, "symoff") == counts(data, "symoff", "--skid=off") == {f"alpha+{sampled:#x}": 50}
    assert counts(data, "symoff", "--skid=on") == {f"alpha+{stalled:#x}": 50}
    assert "# Skid: " in hotlens("report", "-i", data, "-s", "type").stdout
