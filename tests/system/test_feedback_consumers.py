"""The real compilers and linkers read what `export` writes for them, and act on it."""

import os
import re

import pytest

from support import Elf, Recording, Trace
from support.elf import output_of
from support.lab import find_tool
from support.profiles import COUNTED_PROGRAM, line_offset, read_bolt, read_llvm_sample, whole_burst
from support.trace import BRANCHY_PROGRAM

FOR_PROFILING = "-O2 -g -fdebug-info-for-profiling"


@pytest.fixture
def export(hotlens, lab, tmp_path):
    """Writes the profile of a program's whole run, and returns its path."""

    def write(program, format, function="main"):
        data = whole_burst(Trace(lab, program, function), tmp_path / "perf.data")
        hotlens("export", "--format", format, "-d", program.path.name, "-i", data, "-o", tmp_path / format)
        return tmp_path / format

    return write


def clang_ir(program, profile, *flags):
    return output_of("clang-19", *FOR_PROFILING.split(), f"-fprofile-sample-use={profile}", "-Werror", *flags,
                     "-S", "-emit-llvm", "-o", "-", program.path.parent / "program.c")


def metadata(ir, pattern):
    """The text of the !prof that the first line to match has."""
    number = re.search(rf"{pattern}.* !prof (!\d+)", ir)[1]
    return re.search(rf"^{number} = (.*)", ir, re.M)[1]


def weights_before(ir, callee):
    """Of the branch to the block that calls `callee`: that way, and the other."""
    label = re.search(rf"^(\d+):.*\n(?:  .*\n)*?.*call .*@{callee}\(", ir, re.M)[1]
    branch = re.search(rf"br i1 .*label %{label}\b.*", ir)[0]
    weights = [int(each) for each in re.findall(r"i32 (\d+)", metadata(branch + "\n" + ir, "br i1"))]
    return weights[::-1] if re.search(rf"label %\d+, label %{label}\b", branch) else weights


def test_clang_weighs_branches_and_promotes_the_usual_target(export, lab):
    program = lab.compile(COUNTED_PROGRAM, FOR_PROFILING, "clang-19")
    ir = clang_ir(program, export(program, "llvm-sample"))
    # It adds one to every count.
    assert "i64 76" in metadata(ir, r"define .*@usual\(")
    assert weights_before(ir, "rare") == [11, 91]
    assert weights_before(ir, "never")[0] == 1
    assert re.search(r"icmp eq ptr %\d+, @usual", ir)


def test_clang_applies_a_real_deep_recording(hotlens, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, FOR_PROFILING, "clang-19")
    hotlens("run", "--deep", "--record-only", "-o", tmp_path / "data", "--", program, "long")
    result = hotlens("export", "--format", "llvm-sample", "-i", tmp_path / "data", "-o", tmp_path / "profile")
    assert "estimated" not in result.stderr
    rare, other = weights_before(clang_ir(program, tmp_path / "profile"), "rare")
    assert other / rare == pytest.approx(9, rel=0.1)


def test_clang_applies_real_timer_samples(hotlens, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, FOR_PROFILING, "clang-19")
    result = hotlens("export", "--format", "llvm-sample", "-i", lab.record(program, "long"), "-o",
                     tmp_path / "profile")
    assert "estimated from" in result.stderr
    never, other = weights_before(clang_ir(program, tmp_path / "profile"), "never")
    assert other > 10 * never


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_llvm_profgen_agrees(hotlens, lab, tmp_path, compiler):
    program = lab.compile(BRANCHY_PROGRAM, "-O2 -g -Wl,-z,now -w" if compiler == "gcc" else
                          f"{FOR_PROFILING} -Wl,-z,now -Dnoipa=noinline", compiler)
    data = Trace(lab, program).recording().write(tmp_path / "perf.data")
    hotlens("export", "--format", "llvm-sample", "-d", "program", "-i", data, "-o", tmp_path / "ours")
    output_of("llvm-profgen-19", "--binary", program, "--perfdata", data, "-o", "theirs", cwd=tmp_path,
              env=os.environ | {"HOME": str(tmp_path)})
    overlap = output_of("llvm-profdata-19", "overlap", "--sample", "theirs", "ours", cwd=tmp_path)
    assert float(re.search(r"program sample overlap: ([\d.]+)%", overlap)[1]) >= 95


RUST_FLAGS = "-O -g -A warnings -C codegen-units=1 -C symbol-mangling-version=v0"
RUST_PROGRAM = """\
use std::ptr::{read_volatile, write_volatile};
static mut SINK: u64 = 0;
#[inline(always)]
fn mix(x: u64) {
    unsafe { write_volatile(&mut SINK, read_volatile(&SINK) + x) }
}
#[inline(never)]
fn step(x: u64) {
    mix(x); // calls mix
}
#[no_mangle]
#[inline(never)]
pub fn work(n: u64) {
    for i in 0..n {
        step(i);
    }
}
fn main() { work(std::env::args().count() as u64 * 40); }
"""


def test_rustc_finds_its_functions(export, lab, tmp_path):
    program = lab.compile(RUST_PROGRAM, RUST_FLAGS, "rustc")
    profile = export(program, "llvm-sample", "work")
    [step] = (body for name, body in read_llvm_sample(profile.read_bytes()).items() if "4step" in name)
    assert ["3mix" in name
            for name in step.inlined_at(line_offset(RUST_PROGRAM, "step", "calls mix"))] == [True]
    output_of(find_tool("rustc"), *RUST_FLAGS.split(), f"-Zprofile-sample-use={profile}",
              "--emit=llvm-ir", "-o", tmp_path / "ir", "program.rs", cwd=program.path.parent,
              env=os.environ | {"RUSTC_BOOTSTRAP": "1"})
    assert "i64 41" in metadata((tmp_path / "ir").read_text(), r"define .*4step")


def test_gcc_counts_blocks_and_promotes_the_usual_target(export, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM)
    output_of("gcc", "-O2", f"-fauto-profile={export(program, 'gcc-afdo')}", "-Werror",
              "-fdump-ipa-afdo=counts",
              "-fdump-ipa-profile_estimate=targets", "-c", program.path.parent / "program.c", cwd=tmp_path)
    dump = (tmp_path / "counts").read_text()
    blocks = re.findall(r"<bb \d+> \[count: (\d+)\]:\n((?:  .*\n)+)", dump)
    for callee, calls in ("rare", 10), ("never", 0):
        assert [int(count) for count, text in blocks if f" {callee} (" in text] == [calls]
    assert re.search(r"from other module work/\d+ => usual/", (tmp_path / "targets").read_text())


def bolt(program, profile, folder, *options):
    """What it says. The new program must run, and no function's profile may be taken for a stale one."""
    said = output_of("sh", "-c", '"$@" 2>&1', "sh", "llvm-bolt-19", program, "-o", "bolted", "-data", profile,
                     "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", *options,
                     cwd=folder)
    assert "stale" not in said and "no LBR" not in said
    output_of(folder / "bolted")
    return said


def bolt_counts(said):
    return {name: int(count) for name, count in
            re.findall(r'Binary Function "([^"(]+).*?\n(?:  .*\n)*?  Exec Count *: (\d+)', said)}


@pytest.mark.parametrize("flags", ["", "-no-pie"])
def test_bolt_counts_and_splits(export, lab, tmp_path, flags):
    program = lab.compile(COUNTED_PROGRAM, f"-O2 -Wl,-q {flags}")
    said = bolt(program, export(program, "bolt"), tmp_path, "-print-cfg")
    assert bolt_counts(said).items() >= {"work": 1, "rare/1": 10, "usual": 75, "unusual": 25}.items()
    assert "work.cold.0" in Elf(tmp_path / "bolted").symbols


def test_what_bolt_made_gets_no_profile_for_bolt(hotlens, export, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, "-O2 -Wl,-q")
    bolt(program, export(program, "bolt"), tmp_path)
    recording, bolted = Recording(), Elf(tmp_path / "bolted")
    recording.sample(recording.load(bolted) + bolted.address("work"))
    result = hotlens("export", "--format", "bolt", "-i", recording.write(tmp_path / "again.data"), status=1)
    assert "was made by BOLT" in result.stderr


def test_bolt_takes_an_estimate(hotlens, lab, tmp_path):
    program = lab.compile(COUNTED_PROGRAM, "-O2 -Wl,-q")
    hotlens("export", "--format", "bolt", "-i", lab.record(program, "long"), "-o", tmp_path / "profile")
    said = bolt(program, tmp_path / "profile", tmp_path, "-dyno-stats")
    assert int(re.search(r"(\d+) : executed backward branches", said)[1]) + int(
        re.search(r"(\d+) : executed forward branches", said)[1]) > 100


NAMESAKES = {
    "a.c": "static volatile int step = 3;\nint a(void) { return step; }\nstatic const int twin = 1;\n"
           "const int *keep = &twin;\n",
    **{f"{name}/same.c": f"""
        volatile int sink_{name};
        __attribute__((noipa)) static void twin(void) {{ sink_{name}++; }}
        void {name}(int n) {{ while (n--) twin(); }}""" for name in ("first", "second")},
    "main.c": "void first(int), second(int);\nint main(void) { first(3); second(8); return 0; }\n",
}


def test_bolt_tells_static_namesakes_apart(export, lab, tmp_path):
    """lld puts constants before the code, so the variable is the first `twin`."""
    program = lab.compile(NAMESAKES, "-O1 -Wl,-q -fuse-ld=lld")
    counts = bolt_counts(bolt(program, export(program, "bolt"), tmp_path, "-print-cfg"))
    assert [count for name, count in counts.items() if name.startswith("twin/")] == [3, 8]


THROWING = """
volatile int sink;
struct Guard { ~Guard() { sink++; } };
__attribute__((noinline)) void risky(int i) { if (i == sink + 1000) throw i; }
__attribute__((noinline, cold)) void odd(int i) { sink += i; }
extern "C" __attribute__((noinline)) void work(int n)
{
    for (int i = 0; i < n; i++) {
        Guard guard;
        risky(i);
        if (i % 8 == 7)
            odd(i);
        risky(i + 1);
    }
}
int main(int count, char **) { work(16 * count); }
"""


def test_bolt_takes_calls_that_may_throw_and_cold_parts(export, lab, tmp_path):
    program = lab.compile(THROWING, "-O2 -Wl,-q", "g++")
    profile = export(program, "bolt")
    assert {(row.source, row.target, row.count) for row in read_bolt(profile.read_bytes())} >= {
        ("work", "work.cold/1", 2), ("work.cold/1", "_Z3oddi", 2), ("work.cold/1", "work", 2)}
    assert bolt_counts(bolt(program, profile, tmp_path, "-print-cfg"))["_Z5riskyi"] == 32


def test_lld_puts_callees_after_their_caller(export, lab, tmp_path):
    flags = "-O2 -ffunction-sections --ld-path=ld.lld-19"
    order = export(lab.compile(COUNTED_PROGRAM, flags, "clang-19"), "symbol-order")
    names = order.read_text().split()
    assert names == "main work usual unusual rare".split()
    symbols = lab.compile(COUNTED_PROGRAM, f"{flags} -Wl,--fatal-warnings,--symbol-ordering-file={order}",
                          "clang-19", folder=tmp_path).symbols
    assert sorted([*names, "never"], key=lambda name: symbols[name].address) == [*names, "never"]
