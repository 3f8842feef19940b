"""What `export` writes for compilers and linkers, from branch stacks and bursts whose counts are known."""

import shutil

import pytest

from support import Branch, Event, Recording, Trace
from support.elf import output_of
from support.perfdata import CONTEXT_USER
from support.profiles import (COUNTED_PROGRAM, line_offset, read_bolt, read_gcc_afdo, read_llvm_sample,
                              whole_burst)

FORMATS = ["llvm-sample", "gcc-afdo", "bolt", "symbol-order"]
READERS = {"llvm-sample": read_llvm_sample, "gcc-afdo": read_gcc_afdo, "bolt": read_bolt,
           "symbol-order": lambda data: data.decode().splitlines()}


@pytest.fixture
def export(hotlens):
    def read(format, data, *options):
        return READERS[format](hotlens("export", "--format", format, "-i", data, *options).output)

    return read


@pytest.fixture
def burst(lab, tmp_path):
    """Compiles a program as Lab does, and writes its whole run as one burst."""
    return lambda *arguments, **options: whole_burst(Trace(lab, lab.compile(*arguments, **options)),
                                                     tmp_path / "perf.data")


@pytest.fixture(scope="module")
def counted(lab):
    return Trace(lab, lab.compile(COUNTED_PROGRAM))


def in_work(comment):
    return line_offset(COUNTED_PROGRAM, "work", comment)


def assert_counts(functions, runs=1, has_direct_calls=True):
    assert {name: body.entries / runs for name, body in functions.items()} == {
        "main": 1, "work": 1, "rare": 10, "usual": 75, "unusual": 25}
    work = functions["work"]
    assert [work.count(in_work(each)) / runs
            for each in ("calls rare", "calls never", "calls a target", "returns")] == [
        10, 0, 100, 1]
    assert work.calls(in_work("calls a target")) == {"usual": 75 * runs, "unusual": 25 * runs}
    assert work.calls(in_work("calls rare")) == ({"rare": 10 * runs} if has_direct_calls else {})
    assert work.inlined_at(in_work("calls mix"))["mix"].count(2) == 90 * runs


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-g"), ("gcc", "-gdwarf-4 -no-pie"), ("gcc", "-g -gsplit-dwarf"),
    ("gcc", "-g -m32 -fno-pie -no-pie"),
    ("clang-19", "-g"), ("clang-19", "-gline-tables-only -fdebug-info-for-profiling"),
    ("clang-19", "-gdwarf-4 -gsplit-dwarf -fdebug-info-for-profiling"),
    ("clang-19", "-g -fdebug-info-for-profiling -mllvm -enable-fs-discriminator"),
])
def test_lines_have_their_counts(export, burst, compiler, flags):
    data = burst(COUNTED_PROGRAM, f"-O2 {flags}", compiler)
    assert_counts(export("llvm-sample", data))
    assert_counts(export("gcc-afdo", data), has_direct_calls=False)


def test_a_separate_debug_file_serves(export, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, folder=tmp_path)
    data = whole_burst(Trace(lab, program), tmp_path / "perf.data")
    output_of("objcopy", "--only-keep-debug", "program", "program.debug", cwd=tmp_path)
    output_of("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program", cwd=tmp_path)
    assert_counts(export("llvm-sample", data))
    assert "rare/1" in {row.target for row in export("bolt", data)}


def test_a_folder_is_summed(export, counted, tmp_path):
    for name in "a", "b", "c":
        whole_burst(counted, tmp_path / f"{name}.data")
    assert_counts(export("llvm-sample", tmp_path), runs=3)


def test_branch_stacks_are_counted(export, counted, tmp_path):
    data = counted.recording(depth=len(counted.runs)).write(tmp_path / "perf.data")
    assert_counts(export("llvm-sample", data, "-d", "program"))
    assert sum(row.mispredicted for row in export("bolt", data, "-d", "program")) == sum(
        run.branch.mispredicted for run in counted.runs if run.steps[-1].kind != "ret")


def test_an_interrupt_is_no_branch_of_the_program(hotlens, counted, tmp_path):
    recording = counted.recording(depth=len(counted.runs))
    work, usual = (counted.base + counted.program.address(name) for name in ("work", "usual"))
    kernel = 0xffffffff81000000
    stack = [Branch(kernel, work), Branch(usual, kernel + 256), Branch(usual, work + 1, abort=True)]
    recording.sample(usual, count=5, branch_stack=stack)
    result = hotlens("export", "--format", "bolt", "-i", recording.write(tmp_path / "perf.data"))
    assert "10 branch records are left out" in result.stderr
    assert "usual" not in {row.source for row in read_bolt(result.output)}


def test_runs_that_do_not_fit_the_code_are_told(hotlens, counted, tmp_path):
    recording = counted.recording(depth=len(counted.runs))
    call = next(run.branch for run in counted.runs if run.branch.target == counted.base
                + counted.program.address("rare"))
    into_work = counted.runs[0].branch
    recording.sample(call.target, count=len(counted.runs) - 1,
                     branch_stack=[call, into_work._replace(target=counted.base
                                                            + counted.program.find("never", "ret").address)])
    result = hotlens("export", "--format", "llvm-sample", "-i", recording.write(tmp_path / "perf.data"))
    assert "50% of the runs between its branches are left out" in result.stderr
    assert "never" not in read_llvm_sample(result.output)


def test_a_burst_in_a_loop_shows_that_the_function_was_entered(export, counted, tmp_path):
    recording = counted.deep_recording()
    counted.add_burst(recording, len(counted.steps) // 2, 300)
    work = export("llvm-sample", recording.write(tmp_path / "perf.data"))["work"]
    assert (work.entries, work.count(1), work.count(in_work("returns"))) == (1, 1, 0)
    assert work.count(in_work("calls a target")) > 5


def test_what_has_samples_and_no_burst_is_not_cold(export, counted, tmp_path):
    recording = counted.deep_recording()
    counted.add_burst(recording, 0, len(counted.steps))
    recording.sample(counted.base + counted.program.find("work", "call.*<never>").address)
    recording.sample(counted.base + counted.program.address("never"))
    functions = export("llvm-sample", recording.write(tmp_path / "perf.data"))
    assert functions["never"].entries > 1
    assert functions["work"].calls(in_work("calls never"))["never"] > 1


def test_few_bursts_count_for_more_among_many_samples(export, counted, tmp_path):
    recording = counted.deep_recording()
    counted.add_burst(recording, 0, len(counted.steps))
    recording.sample(counted.base + counted.program.address("usual"), count=799)
    recording.sample(counted.base + counted.program.address("never"))
    functions = export("llvm-sample", recording.write(tmp_path / "perf.data"))
    assert (functions["usual"].entries, functions["rare"].entries) == (7500, 1000)
    assert 1 < functions["never"].entries < 1000


def test_a_call_that_only_a_chain_shows_is_not_cold(export, counted, tmp_path):
    recording = counted.deep_recording()
    counted.add_burst(recording, 0, len(counted.steps))
    call, never = counted.program.find("work",
                                       "call.*<never>"), counted.base + counted.program.address("never")
    recording.sample(never, callchain=[CONTEXT_USER, never, counted.base + call.address + len(call.code)])
    work = export("llvm-sample", recording.write(tmp_path / "perf.data"))["work"]
    assert work.calls(in_work("calls never"))["never"] > 1


def test_bursts_are_used_in_a_folder_that_also_has_plain_samples(hotlens, counted, tmp_path):
    timer, misses = Event("cpu-clock:u"), Event("cache-misses:u")
    plain = Recording(timer, misses)
    work = plain.load(counted.program) + counted.program.address("work")
    for event in timer, misses:
        plain.sample(work, event)
    plain.write(tmp_path / "a.data")
    whole_burst(counted, tmp_path / "b.data")
    result = hotlens("export", "--format", "gcc-afdo", "-i", tmp_path)
    assert_counts(read_gcc_afdo(result.output), has_direct_calls=False)
    assert "one event" not in result.stderr


BLOCKS_OF_A_LINE = """\
volatile long sink, limit = 64;
volatile char flag;
static inline void add(long x) { sink += x; }
static inline void mark(void) { flag = 1; }
__attribute__((noinline)) void work(long n)
{
#pragma clang loop unroll(disable)
    for (long i = 0; i < n; i++) { if (i % 4) add(i); else mark(); } // branches
#pragma clang loop unroll_count(4)
    for (long i = 0; i < n; i++)
        sink ^= i; // unrolled
}
int main(void) { work(limit); return 0; }
"""


def test_discriminators_tell_blocks_apart_and_undo_unrolling(export, burst):
    data = burst(BLOCKS_OF_A_LINE, "-O2 -g -fdebug-info-for-profiling", "clang-19")
    work = export("llvm-sample", data)["work"]
    calls = {discriminator: body.count(0) for ((line, discriminator), _), body in work.inlined.items()
             if line == line_offset(BLOCKS_OF_A_LINE, "work", "branches")}
    assert calls == {3: 48, 4: 16}
    assert work.count(line_offset(BLOCKS_OF_A_LINE, "work", "unrolled")) == 64
    assert {discriminator for _, discriminator in export("gcc-afdo", data)["work"].counts} == {0}


@pytest.mark.parametrize("version, has_discriminators", [(b"12", False), (b"13", True), (b"11", False)])
def test_only_a_later_gcc_is_given_discriminators(hotlens, lab, tmp_path, version, has_discriminators):
    program = lab.compile(BLOCKS_OF_A_LINE, "-O1 -g", folder=tmp_path)
    data = whole_burst(Trace(lab, program), tmp_path / "perf.data")
    own = output_of("gcc", "-dumpversion").strip().encode()
    program.path.write_bytes(program.path.read_bytes().replace(b" " + own + b".", b" " + version + b"."))
    result = hotlens("export", "--format", "gcc-afdo", "-i", data)
    assert any(discriminator
               for _, discriminator in read_gcc_afdo(result.output)["work"].counts) == has_discriminators
    assert ("built by GCC 11, but" in result.stderr) == (version == b"11")


METHODS = """\
volatile long sink;
namespace shop {
struct Cart {
    __attribute__((noinline)) Cart();
    inline void add(long x);
};
void Cart::add(long x)
{
    sink += x; // adds
}
Cart::Cart() { sink = 1; }
__attribute__((noinline)) static void fill(Cart &cart, long n)
{
    cart.add(n); // calls add
}
}
int main(int count, char **) { shop::Cart cart; for (int i = 0; i < 5 * count; i++) shop::fill(cart, sink); }
"""


@pytest.mark.parametrize("compiler, format", [("g++", "gcc-afdo"), ("clang++-19", "llvm-sample")])
def test_cpp_goes_by_linkage_names_and_definitions(export, burst, compiler, format):
    functions = export(format, burst(METHODS, "-O2 -g", compiler))
    assert set(functions) == {"main", "_ZN4shop4CartC2Ev", "_ZN4shopL4fillERNS_4CartEl"}
    add = functions["_ZN4shopL4fillERNS_4CartEl"].inlined_at(2)["_ZN4shop4Cart3addEl"]
    assert add.count(2) == 5


LAMBDA = """\
volatile long sink;
template <class F> __attribute__((noinline)) void each(F f) { for (long i = 0; i < 50 + sink % 1; i++) f(i); }
int main()
{
    each([](long i)
    {
        sink += i;
    });
}
"""


@pytest.mark.parametrize("compiler, format", [("g++", "gcc-afdo"), ("clang++-19", "llvm-sample")])
def test_a_lambda_counts_from_its_first_line(export, burst, compiler, format):
    [each] = (body
              for name, body in export(format, burst(LAMBDA, "-O1 -g", compiler)).items() if "each" in name)
    assert [body.count(2) for body in each.inlined_at(0).values()] == [50]


CLONES = """\
volatile long sink;
__attribute__((noinline, cold)) void complain(void) { sink = 0; }
__attribute__((noinline)) static void scale(long by, long x)
{
    for (long i = 0; i < by; i++)
        sink += x * by;
    if (x == 2)
        complain(); // complains
}
__attribute__((noinline)) void tail(long x) { scale(3, x); }
int main(int count, char **words)
{
    for (long i = 0; i < 4 * count; i++) {
        tail(i);
        scale(5, i);
    }
}
"""


@pytest.mark.parametrize("format", ["llvm-sample", "gcc-afdo"])
def test_clones_and_cold_parts_are_their_function(export, burst, lab, format):
    flags = "-O3 -g --param ipa-cp-eval-threshold=1"
    assert {"scale.constprop.0", "scale.constprop.1.cold"} <= set(lab.compile(CLONES, flags).symbols)
    functions = export(format, burst(CLONES, flags))
    assert {name: body.entries
            for name, body in functions.items()} == {"main": 1, "tail": 4, "scale": 8, "complain": 2}
    assert functions["scale"].count(line_offset(CLONES, "scale", "complains")) == 2
    assert functions["tail"].calls(0) == ({"scale": 4} if format == "llvm-sample" else {})


def test_cold_parts_that_ran_are_ordered_last(export, burst):
    names = export("symbol-order", burst(CLONES, "-O3 -g --param ipa-cp-eval-threshold=1"))
    assert sorted(names[-2:]) == ["scale.constprop.0.cold", "scale.constprop.1.cold"]


def test_unique_names_keep_their_suffix(export, burst):
    functions = export("llvm-sample",
                       burst(COUNTED_PROGRAM, "-O2 -g -funique-internal-linkage-names", "clang-19"))
    [rare] = (name for name in functions if ".__uniq." in name)
    assert functions["work"].calls(in_work("calls rare")) == {rare: 10}


def test_a_library_is_entered_from_outside_and_through_its_plt(export, lab, tmp_path):
    library = lab.compile(COUNTED_PROGRAM.replace("static void rare", "void rare").replace("int main",
                                                                                           "int start"),
                          "-O2 -g -fPIC -shared -Wl,-z,now", name="libwork.so")
    program = lab.compile("long work(long);\nint main(void) { return work(100) + work(100) == 1; }\n",
                          f"-O2 -g -Wl,-z,now {library}")
    data = whole_burst(Trace(lab, program), tmp_path / "perf.data")
    functions = export("llvm-sample", data, "-d", "libwork.so")
    assert (functions["work"].entries, functions["rare"].entries) == (2, 20)
    assert functions["work"].calls(in_work("calls rare")) == {"rare": 20}
    assert export("symbol-order", data, "-d", "libwork.so") == "work usual unusual rare".split()
    assert {(row.source, row.target, row.count) for row in export("bolt", data, "-d", "libwork.so")} >= {
        ("[unknown]", "work", 2), ("work", "rare@PLT", 20), ("[unknown]", "rare", 20)}
    assert export("llvm-sample", data, "-d", "program")["main"].calls(0) == {"work": 2}


def test_recursion_enters_and_a_jump_table_is_followed(export, traced, tmp_path):
    data = traced.recording(depth=len(traced.runs)).write(tmp_path / "perf.data")
    program, ran = traced.program, [step.address - traced.base for step in traced.steps]
    functions = export("llvm-sample", data, "-d", "program")
    for name in "fibonacci", "compare", "dispatch":
        assert functions[name].entries == ran.count(program.address(name))
    jump = program.find("dispatch", r"jmp +\*").address
    assert {row.target_offset + program.address("dispatch"): row.count
            for row in export("bolt", data, "-d", "program")
            if (row.source, row.source_offset) == ("dispatch", jump - program.address("dispatch"))} == {
        after: list(zip(ran, ran[1:])).count((jump, after))
        for before, after in zip(ran, ran[1:]) if before == jump}


def test_folded_functions_are_left_out_of_lines(hotlens, burst):
    source = COUNTED_PROGRAM.replace("sink ^= x", "sink |= x")
    data = burst(source, "-O2 -g -ffunction-sections --ld-path=ld.lld-19 -Wl,--icf=all", "clang-19")
    result = hotlens("export", "--format", "llvm-sample", "-i", data)
    assert set(read_llvm_sample(result.output)) == {"main", "work", "rare"}
    assert "% of what ran is left out: the linker folded" in result.stderr


@pytest.mark.parametrize("name, formats", [
    (b"u:1 al", ["gcc-afdo", "bolt", "symbol-order"]), (b"#usual", ["gcc-afdo", "bolt"]),
    (b"u\nsual", ["gcc-afdo"]), (b"u\x1b[2Jl", ["gcc-afdo"]), ("üsual".encode(), FORMATS)])
def test_a_name_that_would_break_the_format_is_left_out(hotlens, lab, tmp_path, name, formats):
    program = lab.compile(COUNTED_PROGRAM.replace("unusual", "QQQQQQ"), folder=tmp_path)
    data = whole_burst(Trace(lab, program), tmp_path / "perf.data")
    program.path.write_bytes(program.path.read_bytes().replace(b"QQQQQQ", name))
    for format in FORMATS:
        result = hotlens("export", "--format", format, "-i", data)
        assert len(READERS[format](result.output)) >= 4
        written = name.replace(b" ", b"\\ ") if format == "bolt" else name
        assert (written in result.output, "% of what ran is left out" in result.stderr) == (
            format in formats, format not in formats)


@pytest.mark.parametrize("compiler, flags, message", [
    ("gcc", "", "it has no debug data. Build with -g"),
    ("clang-19", "-gline-tables-only", "add -fdebug-info-for-profiling"),
    ("clang-19", "-g -fpseudo-probe-for-profiling", "Build it without -fpseudo-probe-for-profiling"),
])
def test_a_build_without_usable_lines_is_refused(hotlens, export, burst, tmp_path, compiler, flags, message):
    data = burst(COUNTED_PROGRAM, f"-O2 {flags}", compiler)
    result = hotlens("export", "--format", "llvm-sample", "-i", data, "-o", tmp_path / "out", status=1)
    assert message in result.stderr and not (tmp_path / "out").exists()
    assert "work" in export("symbol-order", data)


def test_clang_without_discriminators_is_told_of_the_flag(hotlens, burst):
    source = ("volatile long sink;\nint main(void)\n{\n" + "if (sink > 5) sink++;\n" * 200 + "}\n")
    for flags, is_told in ("-g", True), ("-g -fdebug-info-for-profiling", False):
        result = hotlens("export", "--format", "llvm-sample", "-i", burst(source, f"-O1 {flags}", "clang-19"))
        assert ("-fdebug-info-for-profiling" in result.stderr) == is_told


def test_a_missing_or_stripped_binary_is_refused(hotlens, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, folder=tmp_path)
    data = whole_burst(Trace(lab, program), tmp_path / "perf.data")
    output_of("strip", program)
    for format in "bolt", "symbol-order":
        assert "not stripped" in hotlens("export", "--format", format, "-i", data, status=1).stderr
    program.path.unlink()
    assert "--search-path" in hotlens("export", "--format", "bolt", "-i", data, status=1).stderr


def test_the_hottest_binary_and_the_most_telling_event_are_chosen(hotlens, counted, three, tmp_path):
    faults, cycles = Event("page-faults"), Event("cycles")
    recording = Recording(faults, cycles)
    work = recording.load(counted.program) + counted.program.address("work")
    alpha = recording.load(three, 0x7f0000000000) + three.address("alpha")
    recording.sample(work, faults, count=90)
    recording.sample(work, cycles, count=20)
    recording.sample(alpha, cycles, count=30)
    recording.sample(0xffffffff81000000, cycles, count=50)
    command = "export", "--format", "symbol-order", "-i", recording.write(tmp_path / "perf.data")

    result = hotlens(*command)
    assert result.lines == ["alpha"]
    assert "only cycles is exported" in result.stderr
    assert f"{three}, with 30% of the samples. {counted.program} has 20%" in result.stderr
    assert "work" in hotlens(*command, "-d", "program").lines
    result = hotlens(*command, "-e", "page-faults")
    assert "work" in result.lines and "says little of how often code ran" in result.stderr
    assert "It has page-faults, cycles" in hotlens(*command, "-e", "other", status=1).stderr
    assert "no samples in a program or library of that name" in hotlens(*command, "-d", "other",
                                                                        status=1).stderr


def test_builds_under_one_path_are_not_mixed(hotlens, lab, counted, tmp_path):
    other = lab.compile(COUNTED_PROGRAM, "-O1 -g")
    (tmp_path / "data").mkdir()
    for program, samples in (counted.program, 3), (other, 1):
        recording = Recording()
        base = recording.load(program, path="/gone/app")
        recording.sample(base + program.address("usual" if samples > 1 else "unusual"), count=samples)
        recording.write(tmp_path / "data" / f"{samples}.data")
        shutil.copy(program, tmp_path / f"app{samples}")
    result = hotlens("export", "--format", "symbol-order", "-i", tmp_path / "data", "--search-path", tmp_path)
    assert result.lines == ["usual"] and "several builds" in result.stderr


@pytest.mark.parametrize("option", ["-n", "--no-types", "--no-inline", "--max-stack=3", "--skid=on"])
def test_options_for_samples_are_errors(hotlens, option):
    result = hotlens("export", "--format", "bolt", option, status=2)
    assert f"Leave out {option.split('=')[0]}" in result.stderr
