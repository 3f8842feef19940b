"""`-s inline`: functions as their authors wrote them."""

import pytest

from support.marked import C_HEAD, MARK, Marked, compared

C = {
    "head.h": C_HEAD + "INLINE void shared(void) { MARK(1); }\n",
    "main.c": """#include "head.h"
void other(void);
INLINE void twin(void) { MARK(2); }
INLINE void outer(void) { MARK(3); shared(); }
KEEP void again(int n) { MARK(4); if (n) again(n - 1); shared(); }
void (*volatile pointer)(void) = shared;
int main(int n, char **words) { twin(); outer(); again(n); other(); MARK(5); }
""",
    "other.c": """#include "head.h"
INLINE void twin(void) { MARK(6); }
void other(void) { twin(); shared(); }
""",
}


def costs(hotlens, data, *options):
    rows = hotlens.report(data, "-s", "inline", "-g", "none", *options)
    return {row["Function"]: (float(row["Self"][:-1]), float(row["Children"][:-1])) for row in rows}


def samples(hotlens, data, *options):
    rows = hotlens.report(data, "-s", "inline", "-n", "--no-children", *options)
    assert len({row["Function"] for row in rows}) == len(rows)
    return {row["Function"]: int(row["Samples"]) for row in rows}


@pytest.fixture(params=["gcc", "clang"])
def program(lab, request):
    return lab.compile(C, "-O1 -g -fno-omit-frame-pointer", request.param)


@pytest.fixture
def data(program, tmp_path):
    marked = Marked(program)
    for function, number, count in [("main", 1, 10), ("other", 1, 20), ("shared", 1, 30), ("main", 2, 4),
                                    ("other", 6, 6), ("main", 3, 25), ("main", 5, 5)]:
        marked.mark(function, number, count=count)
    return marked.write(tmp_path / "perf.data")


def test_copies_are_one_row_and_namesakes_two(hotlens, data):
    assert costs(hotlens, data) == {
        "shared": (60, 60), "outer": (25, 35), "main": (5, 44), "other": (0, 26),
        "twin (main.c:3)": (4, 4), "twin (other.c:2)": (6, 6)}


def test_callers_count_and_recursion_counts_once(hotlens, program, tmp_path):
    marked = Marked(program, chains=True)
    inner, first = marked.after_call("again", "again"), marked.after_call("main", "again")
    marked.mark("again", 1, inner, inner, first, count=3)
    marked.mark("again", 4, inner, first)
    assert costs(hotlens, marked.write(tmp_path / "perf.data")) == {
        "shared": (75, 75), "again": (25, 100), "main": (0, 100)}


def test_a_name_selects_what_lies_in_its_copies(hotlens, data):
    assert costs(hotlens, data, "-S", "outer") == {"outer": (25, 35), "shared": (10, 10)}
    assert costs(hotlens, data, "-S", "shared", "--percentage", "relative") == {"shared": (100, 100)}
    assert hotlens("report", "-i", data, "-s", "inline", "-S", "outer").stderr == ""
    assert samples(hotlens, data, "-S", "outer", "-s", "inline,type", "--skid=off") == {
        "outer": 25, "shared": 10}


def test_the_symbol_beside_it_is_where_it_was_inlined(hotlens, data):
    rows = hotlens.report(data, "-s", "inline,sym", "-n", "-S", "shared")
    assert {row["Symbol"]: row["Samples"] for row in rows if row["Function"] == "shared"} == {
        "[.] main": "10", "[.] other": "20", "[.] shared": "30"}
    assert not any("inlined" in row["Symbol"] for row in rows)


def test_json_says_where_it_is_defined(hotlens, data, program):
    [table] = hotlens("report", "-i", data, "-s", "inline", "--json").json()["tables"]
    row = table["rows"][0]
    assert row["keys"] == {"inline": "shared"} and row["counts"][0]["children_percent"] == 60
    assert row["function"] == {"name": "shared", "file": str(program.path.parent / "head.h"), "line": 4}


def test_without_debug_data_it_is_the_symbol(hotlens, lab, tmp_path):
    marked = Marked(lab.compile(C, "-O1"))
    marked.mark("main", 1, count=3)
    marked.mark("other", 6)
    assert costs(hotlens, marked.write(tmp_path / "perf.data")) == {"main": (75, 75), "other": (25, 25)}


CLONED = C_HEAD + """
__attribute__((cold, noinline)) void rare(void) { MARK(9); }
static KEEP void cloned(int unused, int n) { MARK(1); if (n == 77) { rare(); MARK(2); rare(); } }
int main(int n, char **words) { cloned(1, n); cloned(1, n + 1); }
"""


def test_clones_and_cold_parts_belong_to_their_function(hotlens, lab, tmp_path):
    marked = Marked(lab.compile(CLONED))
    marked.mark("cloned.", 1, count=2)
    marked.mark(".cold", 2)
    assert samples(hotlens, marked.write(tmp_path / "perf.data"), "-S", "cloned") == {"cloned": 3}


CXX = C_HEAD + """#include <string>
template <class T> struct Box { __attribute__((always_inline)) void many() { MARK(1); } };
template <class T> INLINE void single(T *) { MARK(2); }
template <class T> INLINE void lengthy(T *) { MARK(7); }
__attribute__((always_inline)) inline void over(int) { MARK(3); }
__attribute__((always_inline)) inline void over(double) { MARK(4); }
int main() {
    Box<int>().many(); Box<char>().many(); single<std::string>(nullptr); over(1); over(1.0);
    auto one = [] { MARK(5); }; auto two = [] { MARK(6); };
    one(); two(); lengthy<std::pair<std::pair<unsigned long, long>, unsigned long long>>(nullptr);
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_instances_are_merged_and_overloads_and_lambdas_are_not(hotlens, lab, tmp_path, compiler):
    marked = Marked(lab.compile(CXX, "-O1 -g", compiler))
    for address in marked.marks("main", 1):
        marked.sample(address, count=10)
    for number in range(2, 8):
        marked.mark("main", number, count=number)
    found = samples(hotlens, marked.write(tmp_path / "perf.data"))
    lambdas = sorted(found.pop(name) for name in list(found) if "operator()" in name)
    assert lambdas == [5, 6]
    assert found == {"Box<...>::many": 20, "single<std::string>": 2, "over(int)": 3, "over(double)": 4,
                     "lengthy<...>": 7}


RUST = """
macro_rules! mark { ($n:literal) => {
    unsafe { std::arch::asm!(concat!("mov r11d, 0x5a00+", $n), out("r11") _) } } }
#[inline(always)] fn generic<T>() { mark!(1); }
#[no_mangle] #[inline(never)] pub fn host() {
    generic::<u8>(); generic::<u64>();
    let (one, two) = (|| mark!(2), || mark!(3));
    one(); two();
}
fn main() { host() }
"""


@pytest.mark.parametrize("mangling", ["", "-Csymbol-mangling-version=v0"])
def test_rust(hotlens, lab, tmp_path, mangling):
    marked = Marked(lab.compile(RUST, f"-O -g {mangling}", "rustc"))
    for address in marked.marks("host", 1):
        marked.sample(address, count=10)
    marked.mark("host", 2, count=2)
    marked.mark("host", 3, count=3)
    found = samples(hotlens, marked.write(tmp_path / "perf.data"))
    assert [(name.split("::")[1], count) for name, count in found.items()] == [
        ("generic", 20), ("host", 3), ("host", 2)]


def test_diff_follows_a_function_that_moved_and_is_no_longer_inlined(hotlens, lab, data, tmp_path):
    moved = {name: "\n" * 7 + text.replace("INLINE void outer", "KEEP void outer")
             for name, text in C.items()}
    marked = Marked(lab.compile(moved, "-O1 -g"))
    for function, number, count in [("outer", 1, 1), ("outer", 3, 2), ("main", 2, 3), ("other", 6, 7)]:
        marked.mark(function, number, count=count)
    new = marked.write(tmp_path / "new.data")
    assert compared(hotlens, "-s", "inline", data, new) == {
        "shared": [60, 1], "outer": [25, 2], "main": [5, 0],
        "twin (main.c:3) -> twin (main.c:10)": [4, 3], "twin (other.c:2) -> twin (other.c:9)": [6, 7]}
    assert compared(hotlens, "-s", "inline", "--children", "-S", "outer", data, new) == {
        "outer": [35, 3], "shared": [10, 1]}


PARTS = MARK + """
__attribute__((noipa)) static void part(void) __asm__("work.part.0");
static void part(void) { MARK(1); }
__attribute__((noipa)) void work(void) { part(); MARK(2); }
int main(void) { work(); MARK(3); }
"""


def test_diff_with_children_counts_a_sample_once_for_a_function_and_its_part(hotlens, lab, tmp_path):
    def record(count, chains=True):
        marked = Marked(lab.compile(PARTS, "-O1 -g"), chains)
        marked.mark("work.part", 1, marked.after_call("work", "part"), marked.after_call("main", "work"),
                    count=count)
        marked.mark("main", 3, count=100)
        return marked.write(tmp_path / f"{count}-{chains}.data")

    words = "--children", "-s", "sym", record(100), record(900)
    found = {name.split(".")[0]: counts for name, counts in compared(hotlens, *words).items()}
    assert found == {"main": [200, 1000], "work": [100, 900]}
    document = hotlens("diff", "--json", *words).json()
    assert document["children"] and [side["samples"] for side in document["tables"][0]["total"]["sides"]] == [
        200, 1000]
    assert "includes that of its callees" in hotlens("diff", *words).stdout
    refusal = hotlens("diff", "--children", record(100), record(9, chains=False), status=1).stderr
    assert "needs call chains" in refusal
    assert "does not go with" in hotlens("diff", "--annotate", "work", "--children", status=2).stderr
