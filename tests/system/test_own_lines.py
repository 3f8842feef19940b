"""`-s ownline` and `--own`: the line of the user's that a sample is charged to."""

import os

import pytest

from support import Elf
from support.elf import output_of
from support.marked import C_HEAD, WITH_LIBRARY, Marked, compared
from support.terminal import Terminals
from support.why import Sampled, after, why

CALLER, INLINED, CALLED, CALLED_BACK = (f"main.c:{line}" for line in (8, 4, 9, 6))
FLAGS = "-O1 -g -fno-omit-frame-pointer"
NOWHERE = "(no own line) program"


def record(program, data, chains=True, scale=1, **loading):
    marked = Marked(program, chains, **loading)
    in_main = marked.after_call("main", "lib_called")
    marked.mark("main", 1, count=10 * scale)
    marked.mark("lib_called", 2, in_main, count=60)
    marked.mark("called_back", 3, marked.after_call("lib_called", "*"), in_main, count=30)
    return marked.write(data)


def lines(hotlens, data, *options, **more):
    rows = hotlens.report(data, "-s", "ownline", "-n", "-g", "none", *options, **more)
    return {row["Own Source:Line"]: int(row["Samples"]) for row in rows}


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(WITH_LIBRARY, FLAGS)


@pytest.fixture
def data(program, tmp_path):
    return record(program, tmp_path / "perf.data")


def test_the_innermost_frame_of_ones_own_is_charged(hotlens, data):
    assert lines(hotlens, data) == {CALLED: 60, CALLED_BACK: 30, INLINED: 10}
    assert hotlens("report", "-i", data, "-s", "ownline").stderr == ""


def test_children_are_of_own_lines_alone(hotlens, data):
    rows = hotlens.report(data, "-s", "ownline", "--children", "-g", "none")
    assert {row["Own Source:Line"]: row["Children"] for row in rows} == {
        CALLED: "90.00%", CALLED_BACK: "30.00%", INLINED: "10.00%", CALLER: "10.00%"}


def test_without_chains_the_rest_is_said_to_have_no_line(hotlens, program, tmp_path):
    data = record(program, tmp_path / "perf.data", chains=False)
    assert list(lines(hotlens, data).items()) == [(CALLED_BACK, 30), (INLINED, 10), (NOWHERE, 60)]
    done = hotlens("report", "-i", data, "-s", "ownline")
    assert "# No own line, in the last rows: 60.00%" in done.lines
    assert "60.00% of the samples" in done.stderr and "record with -g" in done.stderr
    rows = hotlens("report", "-i", data, "-s", "ownline", "--json").json()["tables"][0]["rows"]
    assert [row["own_line"] for row in rows[1:]] == [
        {"file": str(program.path.parent / "src/main.c"), "line": 4}, None]


def test_a_gap_in_the_chain_is_told_and_garbage_is_not_believed(hotlens, program, tmp_path):
    marked = Marked(program, chains=True)
    marked.mark("lib_called", 2, 0x1234, marked.after_call("main", "lib_called"), count=3)
    marked.mark("lib_called", 2, 0x1234, marked.marks("main", 1)[0] + 6)
    data = marked.write(tmp_path / "perf.data")
    assert lines(hotlens, data) == {CALLED: 3, NOWHERE: 1}
    warnings = hotlens("report", "-i", data, "-s", "ownline").stderr
    assert "25.00% of the samples" in warnings and "75.00% of the samples" in warnings


def test_own_takes_the_place_of_the_usual_choice(hotlens, program, data):
    top, theirs = program.path.parent, {"lib.c:2": 90, "lib.h:2": 10}
    assert lines(hotlens, data, "--own", top / "third_party") == theirs
    assert lines(hotlens, data, "--own", "./third_party/", cwd=top) == theirs
    assert lines(hotlens, data, "--own", "third_party/lib") == theirs
    assert lines(hotlens, data, "--own", top / "third_party/lib/lib.h", "--own", top / "src") == {
        CALLED: 60, CALLED_BACK: 30, "lib.h:2": 10}
    assert lines(hotlens, data, "--own", top / "third") == {NOWHERE: 100}
    assert "Check --own" in hotlens("report", "-i", data, "-s", "ownline", "--own", top / "third").stderr


def test_a_name_selects_by_the_sampled_function_or_by_the_charged_one(hotlens, data):
    assert lines(hotlens, data, "-S", "helper") == {INLINED: 10}
    assert lines(hotlens, data, "-S", "lib_called") == {CALLED: 60}
    assert lines(hotlens, data, "-S", "main") == {CALLED: 60, INLINED: 10}
    assert lines(hotlens, data, "-S", "main", "--skid=on")[CALLED] == 60


@pytest.mark.parametrize("top", [
    ".", "/home/me/external/app", "/usr/src/debug/app-1.0", "/usr/share/cargo/registry/app-1.0",
    "/usr/src/app"])
def test_the_program_may_lie_anywhere_and_be_installed(hotlens, lab, tmp_path, top):
    program = lab.compile(WITH_LIBRARY, f"{FLAGS} -ffile-prefix-map={tmp_path}={top}", folder=tmp_path)
    data = record(program, tmp_path / "perf.data", path="/usr/bin/program")
    assert lines(hotlens, data, "--search-path", tmp_path) == {CALLED: 60, CALLED_BACK: 30, INLINED: 10}


@pytest.mark.parametrize("mangling", ["", "-Csymbol-mangling-version=v0"])
def test_the_crate_that_has_main_is_own_in_a_registry(hotlens, lab, tmp_path, mangling):
    source = """#[path = "../dep-1.0/lib.rs"] mod dep;
        #[no_mangle] #[inline(never)] fn work() { dep::mark() }
        fn main() { work() }"""
    dependency = """#[inline(always)]
        pub fn mark() { unsafe { std::arch::asm!("mov r11d, 0x5a01", out("r11") _) } }"""
    (tmp_path / "dep-1.0").mkdir()
    (tmp_path / "dep-1.0/lib.rs").write_text(dependency)
    flags = f"-O -g {mangling} --remap-path-prefix {tmp_path}=/usr/share/cargo/registry"
    marked = Marked(lab.compile(source, flags, "rustc", folder=tmp_path / "app-1.0"))
    marked.mark("work", 1)
    assert lines(hotlens, marked.write(tmp_path / "perf.data")) == {"program.rs:2": 1}


def test_a_frameworks_main_does_not_make_its_folder_own(hotlens, lab, tmp_path):
    marked = Marked(lab.compile({"vendor/gtest_main.c": C_HEAD + "int main(void) { MARK(1); }"}))
    marked.mark("main", 1)
    assert lines(hotlens, marked.write(tmp_path / "perf.data")) == {NOWHERE: 1}


@pytest.mark.parametrize("library, is_own", [("libz.so.1", False), ("libprogram2.so.1", True)])
def test_an_installed_library_may_be_the_programs(hotlens, lab, program, tmp_path, library, is_own):
    shared = lab.compile({"work.c": C_HEAD + "void work(void) { MARK(1); }"},
                         f"-O1 -g -shared -ffile-prefix-map={tmp_path}=.", name=library, folder=tmp_path)
    marked = Marked(program)
    base = marked.recording.load(shared, 0x7f0000000000, path=f"/usr/lib/{library}", comm=False)
    marked.sample(base + shared.address("work"))
    words = marked.write(tmp_path / "perf.data"), "--search-path", tmp_path
    assert lines(hotlens, *words) == {"work.c:4" if is_own else f"(no own line) {library}": 1}
    assert lines(hotlens, *words, "--own", library) == {"work.c:4": 1}


def test_the_kernels_time_goes_to_the_line_that_asked(hotlens, program, tmp_path):
    marked, kernel = Marked(program, chains=True), 0xffffffff81000000
    marked.recording.kernel(kernel, 0x1000)
    to_kernel, to_user = 2 ** 64 - 128, 2 ** 64 - 512
    marked.recording.sample(kernel, mode="kernel", count=2,
                            callchain=[to_kernel, kernel, to_user, marked.marks("main", 1)[0]])
    marked.recording.sample(kernel, mode="kernel", callchain=[to_kernel, kernel])
    assert lines(hotlens, marked.write(tmp_path / "perf.data")) == {
        INLINED: 2, "(no own line) [kernel.kallsyms]": 1}


def test_a_program_without_debug_data_is_told_so(hotlens, lab, tmp_path):
    data = record(lab.compile(WITH_LIBRARY, "-O1"), tmp_path / "perf.data")
    assert lines(hotlens, data) == {NOWHERE: 100}
    assert "Build with -g" in hotlens("report", "-i", data, "-s", "ownline").stderr


def test_diff_follows_lines_that_moved(hotlens, lab, program, data, tmp_path):
    main = WITH_LIBRARY["src/main.c"].replace("int main", "\n\n\nint main")
    edited = WITH_LIBRARY | {"src/main.c": "\n\n" + main}
    new = record(lab.compile(edited, FLAGS), tmp_path / "new.data", scale=5)

    def changes(*options):
        return compared(hotlens, "-s", "ownline", *options, data, new)

    assert changes() == {"main.c:4 -> main.c:6": [10, 50], "main.c:9 -> main.c:14": [60, 60],
                         "main.c:6 -> main.c:8": [30, 30]}
    assert changes("--children") == changes() | {"main.c:9 -> main.c:14": [90, 90],
                                                 "main.c:8 -> main.c:13": [10, 50]}
    bare = record(program, tmp_path / "bare.data", chains=False)
    assert "cannot be compared" in hotlens("diff", "-s", "ownline", data, bare, status=1).stderr


def test_the_browser_has_both_on_keys_and_leads_to_the_code(hotlens, data):
    with Terminals(hotlens) as terminal:
        screen = terminal("report", "-i", data, "--no-children")
        screen.selects("lib_called")
        screen.press("O")
        screen.selects(rf"60\.00% .*{CALLED}")
        screen.press("Enter")
        screen.selects("call .*lib_called")
        screen.press("q", "I")
        screen.shows(r"10\.00% .*lib_inlined")
        screen.press("Down", "Down", "Enter")
        screen.selects("0x5a01")
        screen.press("q", "I")
        screen.shows("Shared Object")


DIVIDING = {
    "vendor/lib.h": "struct item { long key; char cold[200]; long weight; };\n"
                    "static inline long ratio(struct item *item) { return item->key / item->weight; }\n",
    "main.c": """#include "vendor/lib.h"
long total(struct item *items, long count) {
    long sum = 0;
    while (count--) sum += ratio(&items[count]);
    return sum;
}
int main(void) {}
""",
}


def test_why_and_layout_go_by_the_same_rule(hotlens, lab, tmp_path):
    sampled = Sampled(lab.compile(DIVIDING, "-O1 -g -no-pie"))
    sampled.sample(after(sampled.program.find("total", "^idiv")), 500)
    sampled.sample(after(sampled.program.find("total", r"^mov .*\(%r")), 100)
    data = sampled.write(tmp_path)

    def answers(*options):
        finding = why(hotlens, data, *options)["findings"][0]
        [item] = hotlens("layout", "--json", "-i", data, *options).json()["types"]
        return os.path.basename(finding["file"]), finding["line"], item["verdict"] == "foreign"

    assert answers() == ("main.c", 4, True)
    assert answers("--own", "vendor") == ("lib.h", 2, False)


SKIDDING = {
    "vendor/get.h": C_HEAD + "struct pair { volatile long a, b; };\n"
                             "INLINE long get(struct pair *p) { return p->b; }\n",
    "main.c": """#include "vendor/get.h"
KEEP long read_it(struct pair *p) {
    long b = get(p);
    __asm__ volatile("mov $0x5a01, %%r11d" : "+r"(b) :: "r11");
    return b;
}
int main(void) {}
""",
}


@pytest.mark.parametrize("chains", [False, True])
def test_all_keys_of_a_report_agree_on_skid(hotlens, lab, tmp_path, chains):
    marked = Marked(lab.compile(SKIDDING, "-O1 -g"), chains)
    marked.mark("read_it", 1)
    data = marked.write(tmp_path / "perf.data")

    def keys(*options):
        words = "--json", "--no-children", "-s", "srcline,ownline,inline,typeoff", *options
        [row] = hotlens("report", "-i", data, *words).json()["tables"][0]["rows"]
        return list(row["keys"].values())

    assert keys() == ["get.h:5", "main.c:3", "get", "struct pair +0x8 (b)"]
    assert keys("-s", "srcline,ownline,inline,data")[:3] == keys()[:3]
    assert keys("--skid=off") == ["main.c:4", "main.c:4", "read_it", "(no memory access) +0 (no field)"]


CXX = """#include <algorithm>
#include <vector>
std::vector<unsigned> numbers(1 << 16);
int main() {
    for (unsigned round = 0, seed = 1; round < 20; round++) {
        for (unsigned &each : numbers) each = seed = seed * 69069 + 1;
        std::sort(numbers.begin(), numbers.end());
    }
}
"""
RUST = """fn main() {
    let (mut numbers, mut seed) = (vec![0u32; 1 << 16], 1u32);
    for _ in 0..60 {
        for each in numbers.iter_mut() { seed = seed.wrapping_mul(69069).wrapping_add(1); *each = seed; }
        std::hint::black_box(&mut numbers).sort();
    }
}
"""
GO = """package main
import "sort"
func main() {
    numbers, seed := make([]int, 1 << 16), 1
    for round := 0; round < 10; round++ {
        for i := range numbers { seed = seed * 69069 + 1; numbers[i] = seed }
        sort.Ints(numbers)
    }
}
"""


def hottest(hotlens, lab, program, call_graph):
    data = lab.record(program, options=f"-e cpu-clock:u -F 2000 --call-graph {call_graph}")
    found = lines(hotlens, data)
    assert all(line.startswith(("program.", "(no own line) ")) for line in found)
    return max(found, key=found.get)


@pytest.mark.parametrize("source, compiler, flags, call_graph, line", [
    (CXX, "g++", "-O2 -g", "dwarf", "program.cc:7"),
    (CXX, "clang++", "-O2 -g -fno-omit-frame-pointer", "fp", "program.cc:7"),
    (RUST, "rustc", "-O -g", "dwarf,32768", "program.rs:5")], ids=["g++", "clang++", "rustc"])
def test_a_standard_librarys_time_goes_to_the_call(hotlens, lab, source, compiler, flags, call_graph, line):
    assert hottest(hotlens, lab, lab.compile(source, flags, compiler), call_graph) == line


@pytest.mark.parametrize("flags", [[], ["-trimpath"]])
def test_so_does_that_of_gos(hotlens, lab, tmp_path, flags):
    (tmp_path / "program.go").write_text(GO)
    (tmp_path / "go.mod").write_text("module program\n")
    env = os.environ | {"GOCACHE": str(lab.root / "go-cache"), "GOFLAGS": "", "HOME": str(tmp_path)}
    output_of("go", "build", *flags, cwd=tmp_path, env=env)
    assert hottest(hotlens, lab, Elf(tmp_path / "program"), "fp") == "program.go:7"
