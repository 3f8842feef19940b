"""`hotlens why` on written recordings: who asked for the work, what the code alone tells, and the command."""

import re

import pytest

from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, Event
from support.why import TIMER, Sampled, after, line_of, summary, why

FLAGS = "-O2 -g -no-pie -fno-omit-frame-pointer -fno-builtin -fno-tree-vectorize"

# Its own routines stand in for the C library's, whose code differs between machines.
ASKING = r"""
#define APART __attribute__((noipa))
#define AFTER __asm__ volatile("");
volatile long sink;
APART void *_int_malloc(unsigned long size) { sink = size; return 0; }
APART void *memset(void *to, int byte, unsigned long size) { sink = size; return to; }
APART void *calloc(unsigned long a, unsigned long b)
{ void *p = memset(_int_malloc(a), 0, b); AFTER return p; }
APART void *malloc(unsigned long size) { void *p = _int_malloc(size); AFTER return p; }
APART void free(void *p) { sink = (long)p; }
APART void *memcpy(void *to, const void *from, unsigned long size) { sink = size; return to; }
APART void __lll_lock_wait(void) { sink = 1; }
APART void pthread_mutex_lock(void) { __lll_lock_wait(); AFTER }
APART void *xmalloc(unsigned long size) { void *p = malloc(size); AFTER return p; }
APART void make(void) {
    sink = (long)malloc(40);
}
APART void zeroed(void) {
    sink = (long)calloc(1, 40);
}
APART void wrapped(void) {
    sink = (long)xmalloc(40);
}
APART void drop(void *p) {
    sink = 2;
    free(p); /* tail */
}
APART void copy(char *to) {
    sink = (long)memcpy(to, to + 9, 9);
}
APART void locked(void) {
    pthread_mutex_lock(); AFTER /* lock */
}
APART void touch(long *page) {
    *page = 1;
}
APART void ask(void) {
    __asm__ volatile("syscall; nop");
}
int main(void) { make(); zeroed(); wrapped(); drop(0); copy(0); locked(); touch(0); ask(); return 0; }
"""

KERNEL_START = 0xffffffff81000000
KERNEL = "entry_SYSCALL_64 asm_exc_page_fault asm_sysvec_apic_timer_interrupt cpu_startup_entry work".split()


class Asking(Sampled):
    def call(self, *functions, count, **fields):
        """`functions` are a stack, innermost first."""
        self.sample(self.program.address(functions[0]), count, self.returns(functions), **fields)

    def returns(self, functions):
        return [after(self.program.find(caller, f"call.*<{callee}>"))
                for callee, caller in zip(functions, functions[1:])]

    def kernel(self, entry, user, count):
        frames = [KERNEL_START + 0x100 * KERNEL.index(name) + 4 for name in ("work", entry)]
        self.recording.sample(frames[0], count=count,
                              callchain=[CONTEXT_KERNEL, *frames, *([CONTEXT_USER, *user] if user else [])])

    def with_kernel(self, folder):
        self.recording.kernel(KERNEL_START, 0x10000)
        names = [(0, "_text"), *((0x100 * at, name) for at, name in enumerate(KERNEL)), (0x900, "end")]
        (folder / "kallsyms").write_text("".join(f"{KERNEL_START + at:x} T {name}\n" for at, name in names))
        return "--kallsyms", folder / "kallsyms"


@pytest.fixture
def asking(lab):
    return Asking(lab.compile(ASKING, FLAGS))


def line(text):
    return line_of(ASKING, text)


def test_work_goes_to_the_line_that_asked(hotlens, asking, tmp_path):
    asking.call("_int_malloc", "malloc", "make", "main", count=30)
    asking.call("malloc", "make", "main", count=10)
    asking.call("memcpy", "copy", "main", count=30)
    asking.call("memset", "calloc", "zeroed", "main", count=20)
    asking.stall("main", "xor", 10)
    answer = why(hotlens, asking.write(tmp_path))
    assert summary(answer["findings"]) == [("allocation", line("(long)malloc"), 40),
                                           ("copying", line("(long)memcpy"), 30),
                                           ("allocation", line("(long)calloc"), 20)]
    first = answer["findings"][0]
    assert (first["function"], first["source"]) == ("make", "sink = (long)malloc(40);")
    assert "`malloc`" in first["evidence"] and first["basis"] == "stacks"
    assert [site["address"] for site in first["sites"]] == [hex(asking.program.find("make", "call").address)]
    assert any(note.startswith("10% shows none") for note in answer["notes"])


def test_a_front_for_the_allocator_is_looked_through(hotlens, asking, tmp_path):
    asking.call("malloc", "xmalloc", "wrapped", "main", count=10)
    findings = why(hotlens, asking.write(tmp_path))["findings"]
    assert summary(findings) == [("allocation", line("(long)xmalloc"), 100)]


def test_a_function_of_the_users_is_no_routine_for_its_name(hotlens, lab, tmp_path):
    source = """
        volatile long sink;
        __attribute__((noipa)) void log_line(long a) { sink = a + 1; }
        __attribute__((noipa)) void test_malloc(long n) { while (n--) sink = n * sink; }
        int main(void) { log_line(1); test_malloc(2); return 0; }"""
    asking = Asking(lab.compile(source, FLAGS))
    asking.call("log_line", "main", count=50)
    asking.call("test_malloc", "main", count=50)
    assert why(hotlens, asking.write(tmp_path))["findings"] == []


def test_a_tail_call_is_found_in_a_whole_stack(hotlens, lab, tmp_path):
    asking = Asking(lab.compile(ASKING, FLAGS), deep=True)
    asking.sample(asking.program.address("free"), 10, asking.returns(["drop", "main"]))
    findings = why(hotlens, asking.write(tmp_path))["findings"]
    assert summary(findings) == [("allocation", line("/* tail */"), 100)]


def test_without_callers_the_only_sampled_call_is_taken_and_marked(hotlens, lab, tmp_path):
    asking = Asking(lab.compile(ASKING, FLAGS), Event("cpu-clock"))
    asking.call("memcpy", count=95)
    asking.stall("copy", "call", 5)
    (found,) = why(hotlens, asking.write(tmp_path))["findings"]
    assert summary([found]) == [("copying", line("(long)memcpy"), 95)]
    assert "The stacks do not name the line" in found["evidence"]


def test_without_callers_no_line_is_guessed_among_several(hotlens, lab, tmp_path):
    asking = Asking(lab.compile(ASKING, FLAGS), Event("cpu-clock"))
    asking.call("malloc", count=50)
    asking.call("_int_malloc", count=40)
    asking.stall("make", "call", 5)
    asking.stall("zeroed", "call", 5)
    answer = why(hotlens, asking.write(tmp_path))
    assert summary(answer["findings"]) == [("allocation", None, 90)]
    assert any("has no callers" in note for note in answer["notes"])


def test_the_kernel_works_for_calls_and_faults_but_not_interrupts(hotlens, asking, tmp_path):
    options, program = asking.with_kernel(tmp_path), asking.program
    asking.kernel("entry_SYSCALL_64", [after(program.find("ask", "syscall"))], 40)
    asking.kernel("asm_exc_page_fault", [program.find("touch", "mov").address], 25)
    asking.kernel("asm_exc_page_fault", [program.address("memcpy"), *asking.returns(["memcpy", "copy"])], 15)
    asking.kernel("asm_sysvec_apic_timer_interrupt", [program.find("touch", "mov").address], 10)
    asking.kernel("cpu_startup_entry", [], 10)
    findings = why(hotlens, asking.write(tmp_path), *options)["findings"]
    assert summary(findings) == [("kernel", line('"syscall'), 40), ("kernel", line("*page = 1"), 25),
                                 ("kernel", line("(long)memcpy"), 15)]
    assert [found["evidence"].split()[0] for found in findings] == ["System", "Page", "Page"]


def test_an_allocator_that_keeps_faulting_gets_its_own_remedy(hotlens, asking, tmp_path):
    options, stack = asking.with_kernel(tmp_path), ["_int_malloc", "malloc", "make"]
    asking.kernel("asm_exc_page_fault", [asking.program.address(stack[0]), *asking.returns(stack)], 80)
    asking.call(*stack, count=20)
    (found,) = why(hotlens, asking.write(tmp_path), *options)["findings"]
    assert found["cause"] == "allocation" and found["figures"]["kernel_percent"] == 80
    assert "M_TRIM_THRESHOLD" in found["remedy"]


def test_time_without_a_cause_is_named_with_the_line_that_calls(hotlens, lab, tmp_path):
    source = """
        __attribute__((noipa)) long __inner(long a) { return a + 1; }
        __attribute__((noipa)) long __compare(long a) { return __inner(a) + 1; }"""
    caller = "long __compare(long);\nint main(void) {\n return __compare(1) + 3; }"
    library = lab.compile(source, "-O2 -c -fno-omit-frame-pointer", name="library.o")
    asking = Asking(lab.compile(caller, f"{FLAGS} {library}"))
    asking.stall("__inner", "lea", 70, asking.returns(["__inner", "__compare", "main"]))
    asking.stall("main", r"add +\$0x3", 30)
    answer = why(hotlens, asking.write(tmp_path))
    assert [(row["function"], row["line"], round(row["percent"])) for row in answer["unexplained"]] == [
        ("__compare", 3, 70), ("main", None, 30)]
    assert not answer["findings"] and set(answer["totals"].values()) == {0}


@pytest.mark.parametrize("threads, waits, expected", [(1, 0, "slow_instruction"), (2, 20, "contention"),
                                                      (2, 0, ["slow_instruction", "contention"])])
def test_a_lock_is_contended_only_on_evidence(hotlens, asking, tmp_path, threads, waits, expected):
    for tid in range(100, 100 + threads):
        asking.call("pthread_mutex_lock", "locked", "main", count=(100 - waits) // threads, tid=tid)
    asking.call("__lll_lock_wait", "pthread_mutex_lock", "locked", "main", count=waits)
    answer = why(hotlens, asking.write(tmp_path))
    assert summary(answer["findings"] + answer["undecided"]) == [(expected, line("/* lock */"), 100)]
    assert all("--deep" in row["remedy"] for row in answer["undecided"])


LOOPS = r"""
#define APART __attribute__((noipa))
struct node { struct node *next; long value; };
struct wide { long value; char rest[248]; };
long counter;
APART double sum(const double *a, long n) { double s = 0; for (long i = 0; i < n; i++) s += a[i]; return s; }
APART void scale(float *a, const float *b, long n) { for (long i = 0; i < n; i++) a[i] = b[i] * 3; }
APART int find(const char *a, long n) { for (long i = 0; i < n; i++) if (a[i] == 7) return 1; return 0; }
APART long divide(const long *a, long n, long d) { long s = 0; while (n--) s += a[n] / d; return s; }
APART long chase(const struct node *p) { long s = 0; for (; p; p = p->next) s += p->value; return s; }
APART long stride(const struct wide *a, long n) { long s = 0; while (n--) s += a[n].value; return s; }
APART void prefix(int *a, long n) { int s = 0; for (long i = 0; i < n; i++) a[i] = s += a[i]; }
APART void pack(int *a, const int *b, long n) { for (long i = 0; i < n; i++) if (b[i] > 3) *a++ = b[i]; }
APART void look(char *a, const char *t, long n) { for (long i = 0; i < n; i++) a[i] = t[a[i] & 63]; }
APART void count(void) { __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST); }
struct block { long words[24]; };
APART void assign(struct block *a, const struct block *b) { *a = *b; }
int main(void) { return 0; }
"""


@pytest.fixture
def loops(lab):
    return Sampled(lab.compile(LOOPS, FLAGS))


@pytest.mark.parametrize("function, stalled, cause, evidence", [
    ("sum", "addsd", "dependency_chain", r"\(addsd\)"),
    ("scale", "mulss", "not_vectorised", "elements of 4 bytes.*Its stores may"),
    ("find", r"cmpb", "not_vectorised", "may leave at any element"),
    ("divide", "idiv", "slow_instruction", "A division, `idiv`"),
    ("stride", r"add .*\(", "cache_miss", r"Stride 256 bytes, at `wide.value`"),
    ("count", "lock", "slow_instruction", "on `counter`"),
    ("assign", r"movups.*0x40", "copying", "192 bytes"),
])
def test_what_the_code_tells(hotlens, loops, tmp_path, function, stalled, cause, evidence):
    loops.stall(function, stalled, 100)
    answer = why(hotlens, loops.write(tmp_path))
    assert [row[:2] for row in summary(answer["findings"])] == [(cause, line_of(LOOPS, f" {function}("))]
    assert re.search(evidence, answer["findings"][0]["evidence"]) and not answer["undecided"]


@pytest.mark.parametrize("function, stalled", [("prefix", r"add +\("), ("pack", r"mov +%e..,\("),
                                               ("look", "and")])
def test_loops_that_vectors_cannot_do_get_no_finding(hotlens, loops, tmp_path, function, stalled):
    loops.stall(function, stalled, 100)
    assert why(hotlens, loops.write(tmp_path))["findings"] == []


def test_a_few_members_on_every_line_of_a_wide_struct(hotlens, lab, tmp_path):
    source = """struct wide { int a[64]; };
        int sum(const struct wide *w, long n)
        { int s = 0; for (long i = 0; i < n; i++) s += w[i].a[0] ^ w[i].a[16] ^ w[i].a[32] ^ w[i].a[48];
          return s; }
        int main(void) { return 0; }"""
    loops = Sampled(lab.compile(source, FLAGS), Event("cpu-clock"))
    loops.stall("sum", r"xor .*\(", 100)
    (found,) = why(hotlens, loops.write(tmp_path))["findings"]
    assert (found["cause"], found["figures"]["stride"]) == ("cache_miss", 256)


def test_a_global_atomic_in_two_threads_is_contended(hotlens, loops, tmp_path):
    for tid in 100, 101:
        loops.stall("count", "lock", 50, [loops.program.address("main") + 1], tid=tid)
    assert [row["cause"] for row in why(hotlens, loops.write(tmp_path))["findings"]] == ["contention"]


@pytest.mark.parametrize("event, faults, expected", [
    ("cpu-clock:u", 0, ["cache_miss", "dependency_chain"]), ("cpu-clock", 0, "dependency_chain"),
    ("cpu-clock", 15, ["cache_miss", "dependency_chain"]), ("cpu-clock", 60, "cache_miss")])
def test_a_chase_is_judged_by_the_memory_that_was_touched(hotlens, lab, tmp_path, event, faults, expected):
    flags = "mmap comm task sample_id_all" + " exclude_kernel" * event.endswith(":u")
    loops = Asking(lab.compile(LOOPS, FLAGS), Event(event, TIMER[1], period=250_000, flags=flags))
    options = loops.with_kernel(tmp_path)
    loops.stall("chase", r"add +0x8", 1000)
    loops.kernel("asm_exc_page_fault", [loops.program.address("main")], faults)
    answer = why(hotlens, loops.write(tmp_path), "chase", *options)
    assert [row[0] for row in summary(answer["findings"] + answer["undecided"])] == [expected]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-Og", "-Os"])
def test_only_unoptimised_code_is_called_so(hotlens, lab, tmp_path, compiler, level):
    loops = Sampled(lab.compile(LOOPS, f"{level} -g -no-pie -w", compiler))
    for function in "prefix", "pack", "look":
        for instruction in loops.program.instructions(function):
            loops.sample(instruction.address, 3)
    findings = why(hotlens, loops.write(tmp_path))["findings"]
    shares = [round(row["percent"]) for row in findings if row["cause"] == "unoptimised"]
    assert shares == ([100] if level == "-O0" else [])


@pytest.mark.parametrize("flags", ["-O2", "-Os", "-O2 -fno-omit-frame-pointer"])
def test_volatile_variables_are_no_lack_of_optimisation(hotlens, lab, tmp_path, flags):
    source = "int main(void) { volatile long s = 0; for (volatile long i = 0; i < 99999; i++) s += i; }"
    loops = Sampled(lab.compile(source, f"{flags} -g -no-pie"))
    loops.stall("main", "add", 100)
    assert "unoptimised" not in [row["cause"] for row in why(hotlens, loops.write(tmp_path))["findings"]]


def test_another_architecture(hotlens, lab, tmp_path):
    program = lab.compile(LOOPS, "-O2 -g -no-pie -fno-tree-vectorize", "aarch64-linux-gnu-gcc")
    program.objdump = "aarch64-linux-gnu-objdump"
    loops = Sampled(program)
    loops.recording.feature("arch", "aarch64")
    loops.stall("divide", "sdiv", 60)
    loops.stall("scale", "fmul", 40)
    assert summary(why(hotlens, loops.write(tmp_path))["findings"]) == [
        ("slow_instruction", line_of(LOOPS, " divide("), 60),
        ("not_vectorised", line_of(LOOPS, " scale("), 40)]


@pytest.fixture
def three(loops, tmp_path):
    loops.stall("divide", "idiv", 690)
    loops.stall("scale", "mulss", 300)
    loops.stall("count", "lock", 10)
    return loops.write(tmp_path)


def test_text(hotlens, three):
    lines = hotlens("why", "-i", three).lines
    assert lines[0] == "# Shares of cpu-clock: 1000 samples"
    place = f"program.c:{line_of(LOOPS, ' divide(')}"
    assert lines[2].split() == ["69.0%", "slow_instruction", place, "divide"]
    assert lines[3].lstrip().startswith("| APART long divide(")
    assert ("# 1% is in smaller findings, which a lower --percent-limit shows. "
            "In all: slow_instruction 70%, not_vectorised 30%.") in lines
    assert "# And 1 more, which --top 0 shows." in hotlens("why", "-i", three, "--top", "1").lines


def test_limits_functions_and_filters(hotlens, three):
    def functions(*arguments):
        return [row["function"] for row in why(hotlens, three, *arguments)["findings"]]

    assert functions() == ["divide", "scale"]
    assert functions("--percent-limit", "0.5") == ["divide", "scale", "count"]
    assert functions("--percent-limit", "50") == ["divide"]
    assert functions("count") == ["count"]
    assert functions("--symbols", "scale") == ["scale"]
    assert functions("--tid", "7") == []


def test_time_that_was_not_sampled_is_not_called_work(hotlens, loops, tmp_path):
    loops.recording.mmap2("[unsampled]", 0x800, 0x800)
    loops.sample(0x800, 60)
    loops.stall("divide", "idiv", 40)
    notes = why(hotlens, loops.write(tmp_path))["notes"]
    assert notes[0].startswith("60% was not sampled") and "none of the causes" not in " ".join(notes)


def test_a_pipe_and_any_number_of_threads_give_the_same(hotlens, three):
    expected = why(hotlens, three)["findings"]
    assert why(hotlens, three, "--threads", "1")["findings"] == expected
    assert hotlens("why", "--json", "-i", "-", stdin=three.read_bytes()).json()["findings"] == expected


def test_mistakes(hotlens, lab, three, tmp_path):
    assert "nearest that do: divide" in hotlens("why", "-i", three, "divid", status=1).stderr
    assert "one function" in hotlens("why", "-i", three, "a", "b", status=2).stderr
    other = Sampled(lab.compile(LOOPS, FLAGS), Event("instructions"))
    other.stall("divide", "idiv", 5)
    assert "hotlens run --deep" in hotlens("why", "-i", other.write(tmp_path), status=1).stderr


def test_source_text_stays_text(hotlens, lab, tmp_path):
    source = LOOPS.replace("s += a[n] / d;", "s += a[n] / d; /* \x1b[31m %s */")
    loops = Sampled(lab.compile(source, FLAGS))
    loops.stall("divide", "idiv", 100)
    data = loops.write(tmp_path)
    assert "\x1b" not in hotlens("why", "-i", data).stdout and "%s */" in hotlens("why", "-i", data).stdout
    assert "\x1b[31m" in why(hotlens, data)["findings"][0]["source"]
