"""`hotlens run --deep` on real programs. tests/unit/record checks bursts instruction by instruction."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from support import Hotlens
from support.burner import BURN
from support.elf import output_of
from support.stacks import folded, scripted
from support.written import LOST, records_of, written_bursts

TOOLS = Path(__file__).resolve().parent.parent / "tools"
REFERENCE_PERF = os.environ.get("REFERENCE_PERF", "perf")
DEEP = "run", "--deep", "--record-only"
FLAGS = "-O2 -g -fomit-frame-pointer -pthread"

# WATCHED repeats a statement until the thread has been stopped during so many of the repeats.
PRELUDE = BURN + r"""
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#define APART __attribute__((noipa))
#define NO_TAIL_CALL __asm__ volatile("");
#define WATCHED(times, ...) for (long seen = 0, last = stops(), now; seen < (times); last = now) \
    { __VA_ARGS__; seen += (now = stops()) != last; }
"""

LOOPS = PRELUDE + r"""
volatile long table[4096][8], divisor = 7;
APART void fill(long row, long value) { table[row][0] = value / divisor; }
APART void walk(void) { for (long i = 0; i < 1000000; i++) fill(i % 4096, i); }
static void *worker(void *times) { WATCHED((long)times, walk()) return 0; }
int main(int count, char **words) {
    pthread_t other;
    if (count > 1) pthread_create(&other, 0, worker, (void *)atol(words[1]));
    worker((void *)(count > 1 ? atol(words[1]) : 30));
    if (count > 1) pthread_join(other, 0);
}
"""


@pytest.fixture(scope="module")
def loops(lab):
    return lab.compile(LOOPS, FLAGS + " -no-pie")


@pytest.fixture(scope="module")
def confined(hotlens, lab):
    """Records a program as an ordinary user to whom perf is refused. Returns the messages and the file."""
    confine = lab.compile((TOOLS / "confine.c").read_text(), "-O2 -D_GNU_SOURCE", name="confine").path
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(hotlens.path, folder / "hotlens")

        def record(program, data):
            shutil.copy(program.path, folder)
            result = Hotlens(confine)("perf_event_open", "./hotlens", *DEEP, "-o", data, "./program",
                                      cwd=folder, env={"HOME": folder})
            assert (folder / data).stat().st_uid != 0
            return result.stderr, folder / data

        yield record


@pytest.fixture(scope="module")
def recorded(confined, loops):
    messages, data = confined(loops, "loops.data")
    assert messages == "hotlens: recording CPU time, stacks and bursts, through ptrace.\n"
    return data


def test_a_program_that_hides_its_memory_is_timed_and_told_of(confined, lab):
    source = PRELUDE + "#include <sys/prctl.h>\n" \
        "int main(void) { prctl(PR_SET_DUMPABLE, 0); WATCHED(30, SPIN(1000000)) }"
    messages, _ = confined(lab.compile(source, FLAGS), "hidden.data")
    assert "program has times, but no stacks or bursts" in messages and messages.count("warning") == 1


def test_bursts_have_the_addresses_and_values_of_the_program(recorded, loops):
    table = loops.address("table")
    bursts = [burst for burst in written_bursts(recorded, with_facts=True) if burst.instructions > 3000
              and sum(branch.to == loops.address("fill") for branch in burst.branches) > 200]
    assert bursts
    for burst in bursts:
        rows = [(fact.value - table) / 64 for fact in burst.facts
                if fact.kind == "address" and 0 <= fact.value - table < 4096 * 64]
        values = [fact.value for fact in burst.facts if fact.kind == "value"]
        assert len(rows) > 200 and values.count(7) >= len(rows) - 1
        assert all(after == (before + 1) % 4096 for before, after in zip(rows, rows[1:]))
        assert set(rows[1:]) <= set(values)  # the calls' first arguments


def test_perf_reads_times_stacks_and_branches(hotlens, recorded):
    def perf(*words):
        return output_of(REFERENCE_PERF, *words, "-f", "-i", recorded,
                         env=hotlens.environment(recorded.parent))

    assert perf("evlist").split() == ["cpu-clock:u", "bursts:u"]
    report = perf("report", "--stdio", "-n", "--no-children", "-g", "none", "-s", "sym")
    time, _, traced = report.partition("of event 'bursts:u'")
    rows = hotlens.report(recorded, "-n", "-s", "sym", "--no-children", "-g", "none")
    assert dict(re.findall(r"(\d+) +\[\.\] (fill|walk) *$", time, re.M)) == \
        {row["Samples"]: row["Symbol"][4:] for row in rows if row["Symbol"] in ("[.] fill", "[.] walk")}
    assert re.search(r"walk +\[\.\] fill", perf("report", "--stdio", "-b", "-s", "symbol_from,symbol_to"))
    assert re.search(r" worker\+.*\n.* main\+", perf("script", "--no-inline"))
    branches = re.findall(r"0x(\w+)/0x(\w+)/-/-/-/0/(\w+)", perf("script", "-F", "sw:ip,brstack"))
    assert [(int(source, 16), int(target, 16)) for source, target, _ in branches] == \
        [(branch.source, branch.to) for burst in written_bursts(recorded) for branch in burst.branches]
    assert {"CALL", "RET", "COND"} <= {kind for *_, kind in branches}


def test_the_branch_views_read_it(hotlens, recorded):
    rows = hotlens.report(recorded, "-b", "-s", "symbol_from,symbol_to")
    assert ["[.] walk", "[.] fill"] in [list(row.values())[1:3] for row in rows]


def test_a_long_run_is_thinned_out_evenly(hotlens, lab, tmp_path):
    """Its 6,000 stops take more than 5 s, in which there would be 2,500 bursts."""
    source = PRELUDE + "int main(void) { WATCHED(6000, SPIN(20000) getppid()) }"
    hotlens(*DEEP, lab.compile(source, FLAGS).path, cwd=tmp_path)
    events = hotlens("script", "-G", "-F", "event", "-i", tmp_path / "perf.data").stdout.split()
    events = [event for event in events if event in ("cpu-clock:u:", "bursts:u:")]
    assert 0 < events.count("bursts:u:") == len(written_bursts(tmp_path / "perf.data")) <= 2001
    assert "bursts:u:" in events[:len(events) // 2] and "bursts:u:" in events[len(events) // 2:]
    output_of(REFERENCE_PERF, "report", "--stdio", "-i", tmp_path / "perf.data")


def test_each_thread_has_bursts(hotlens, loops, tmp_path):
    hotlens(*DEEP, loops.path, 60, cwd=tmp_path)
    assert len({burst.tid for burst in written_bursts(tmp_path / "perf.data")}) == 2


STACKS = PRELUDE + r"""
BURNER(in_sort) BURNER(in_handler) BURNER(in_big) BURNER(in_deep) BURNER(in_deeper) BURNER(in_made)
BURNER(in_thread)
static int compare(const void *a, const void *b) { in_sort(); NO_TAIL_CALL return 0; }
APART void sorts(void) { int two[2]; qsort(two, 2, sizeof *two, compare); NO_TAIL_CALL }
static void handle(int number) { in_handler(); NO_TAIL_CALL }
APART void signals(void) {
    char room[1 << 16]; /* above the interrupted frames, so that the walk has to go down again */
    sigaltstack(&(stack_t){ room, 0, sizeof room }, 0);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK }, 0);
    raise(SIGUSR1);
    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, 0);
}
APART void big(int size) { volatile char room[size]; room[0] = 0; in_big(); room[1] = 0; }
APART void bigger(void) { volatile char room[1 << 20]; big(300000); room[0] = 0; }
APART void recurse(int left, void (*last)(void)) { left ? recurse(left - 1, last) : last(); NO_TAIL_CALL }
APART void generates(void) {
    /* push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret */
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void *))memcpy(code, "\x55\x48\x89\xe5\xff\xd7\xc9\xc3", 8))(in_made);
    NO_TAIL_CALL
}
APART void calls_libraries(void) {
    struct timespec t;
    static const char *volatile text = "";
    WATCHED(150, for (int i = 0; i < 3000; i++) {
        clock_gettime(CLOCK_MONOTONIC, &t); t.tv_sec += strlen(text); __asm__ volatile("" : : "m"(t));
    })
}
static void *worker(void *unused) { in_thread(); NO_TAIL_CALL return 0; }
int main(void) {
    pthread_t thread;
    sorts(); signals(); bigger(); recurse(900, in_deep); recurse(2000, in_deeper);
    generates(); calls_libraries();
    pthread_create(&thread, 0, worker, 0); pthread_join(thread, 0);
}
"""


def test_stacks_are_whole_without_frame_pointers(hotlens, lab, tmp_path):
    result = hotlens(*DEEP, lab.compile(STACKS, FLAGS).path, cwd=tmp_path)
    assert "warning" not in result.stderr
    stacks = folded(hotlens, tmp_path / "perf.data")
    start = "_start;[^;]+;[^;]+;main;"
    expected = {
        "in_sort": start + "sorts;(.+;)+compare",
        "in_handler": start + "signals;(.+;)+handle",
        "in_big": start + "bigger;big",
        "in_deep": start + "(recurse;){900}recurse",
        "in_deeper": "(recurse;){1022}recurse",
        "in_made": start + "generates;[^;]+",
        "in_thread": "[^;]+;[^;]+;worker",
    }
    for name, callers in expected.items():
        own = [stack for stack in stacks if stack.endswith(";" + name)]
        assert own and all(re.fullmatch(f"{callers};{name}", stack) for stack in own), own
    # Whether it was in the vDSO, in a PLT entry or in the C library.
    inside = [stack for stack in stacks if re.search("clock_gettime|vdso|strlen|calls_libraries", stack)]
    assert any("calls_libraries;" in stack for stack in inside)
    assert all(re.search(";(main|worker|recurse);", stack) for stack in inside if "_dl_" not in stack)
    for stack in scripted(hotlens, tmp_path / "perf.data"):
        assert not stack.endswith(";in_big") or re.fullmatch(expected["in_big"] + ";in_big", stack)


def test_stacks_that_are_cut_are_reported(hotlens, lab, tmp_path):
    source = BURN + r"""
        BURNER(last)
        __attribute__((noipa)) void recurse(int left) { left ? recurse(left - 1) : last(); __asm__(""); }
        int main(void) { recurse(1100); }"""
    hotlens(*DEEP, lab.compile(source, FLAGS).path, cwd=tmp_path)
    assert "fill the 1024 frames" in hotlens("report", "--stdio", "-i", tmp_path / "perf.data").stderr


def test_stacks_that_end_early_are_reported(hotlens, lab, tmp_path):
    source = PRELUDE + r"""
        __asm__("lost: push %rbp; mov $1, %ebp; mov $3000000, %ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret");
        void lost(void);
        int main(void) { WATCHED(100, lost()) }"""
    result = hotlens(*DEEP, lab.compile(source, FLAGS).path, cwd=tmp_path)
    assert re.search(r"\d+% of the stacks end early.*-fasynchronous-unwind-tables", result.stderr)


def test_a_32_bit_program_has_stacks_and_is_told_of_its_bursts(hotlens, lab, tmp_path):
    source = BURN + "BURNER(inner) __attribute__((noipa)) int outer(void) { inner(); return 0; }" \
        "int main(void) { return outer() + 1 != 1; }"
    result = hotlens(*DEEP, lab.compile(source, FLAGS + " -m32").path, cwd=tmp_path)
    assert result.stderr.count("program has times and stacks, but no bursts: it is a 32-bit program") == 1
    stacks = [stack for stack in folded(hotlens, tmp_path / "perf.data") if stack.endswith(";inner")]
    assert stacks and all(stack.endswith(";main;outer;inner") for stack in stacks)


FAULTS = PRELUDE + r"""
enum { SIZE = 8 << 20 };
APART void touch(char *memory) { for (long i = 0; i < SIZE; i += 4096) memory[i] = 1; }
APART void fill(char *memory) {
    long left = SIZE;
    __asm__ volatile("rep stosb" : "+D"(memory), "+c"(left) : "a"(1) : "memory");
}
APART void refill(char *memory) { fill(memory); NO_TAIL_CALL }
static char *fresh(void) {
    char *memory = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, SIZE, MADV_NOHUGEPAGE);
    return memory;
}
int main(void) {
    char *memory;
    WATCHED(40, touch(memory = fresh()); munmap(memory, SIZE))
    WATCHED(40, fill(memory = fresh()); munmap(memory, SIZE))
    fill(memory = fresh());
    WATCHED(5, SPIN(1000000))
    WATCHED(40, refill(memory))
}
"""


def test_page_faults_are_a_frame_under_their_instruction(hotlens, lab, tmp_path):
    program = lab.compile(FAULTS, FLAGS + " -no-pie")
    hotlens(*DEEP, program.path, cwd=tmp_path)
    result = hotlens("script", "-F", "ip,sym,dso", "--no-inline", "-i", tmp_path / "perf.data")
    chains = [re.findall(r"^\t *(\w+) (\S+) \((.*)\)", sample, re.M)
              for sample in result.stdout.split("\n\n")]
    faults = [chain for chain in chains if chain and chain[0][2] == "[page-fault]"]
    callers = Counter((chain[1][1], chain[2][1]) for chain in faults if len(chain) > 2)
    assert callers["touch", "main"] and callers["fill", "main"]
    # The same repeated store on memory that is there already. The kernel may still move a page now and then.
    assert callers["fill", "refill"] < sum([name for _, name, _ in chain[:2]] == ["fill", "refill"]
                                           for chain in chains)
    listing = output_of("objdump", "-d", "--disassemble=touch", program.path)
    store = int(re.search(r"(\w+):.*movb", listing)[1], 16)
    assert store + 1 in {int(chain[1][0], 16) for chain in faults}
    assert "warning" not in hotlens("report", "--stdio", "-i", tmp_path / "perf.data").stderr


RESULTS = PRELUDE + r"""
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
static _Atomic long counted;
static long guarded, *shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sigjmp_buf escape;
static volatile int zero, ticks;
static void tick(int number) { ticks++; }
static void recover(int number) { siglongjmp(escape, number); }
static void *count(void *unused) {
    for (long i = 0; i < 400000; i++) {
        counted += i; __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED);
        pthread_mutex_lock(&lock); guarded ^= i * i; guarded ^= 1; pthread_mutex_unlock(&lock);
    }
    return 0;
}
int main(int given, char **words) {
    pthread_t threads[3];
    int ends[2], status, caught = 0;
    long double sum = 0;
    long piped = 0, word;
    if (given > 1) { SPIN(30000000) return 5; }
    shared = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    signal(SIGALRM, tick); ualarm(700, 700); signal(SIGFPE, recover); signal(SIGSEGV, recover);
    signal(SIGILL, recover);
    if (pipe(ends)) return 1;
    if (!fork()) {
        count(0);
        for (long i = 0; i < 20000; i++) if (write(ends[1], &i, sizeof i) < 0) return 1;
        execl(words[0], words[0], "again", NULL);
    }
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, count, 0);
    for (volatile int round = 0; round < 6000; round++) {
        int number = sigsetjmp(escape, 1);
        if (number) { caught += number; continue; }
        SPIN(1000)
        if (round % 3 == 0) zero = round / zero;
        if (round % 3 == 1) *(volatile int *)(long)zero = 1;
        __builtin_trap();
    }
    fesetround(FE_UPWARD);
    for (int i = 1; i < 300000; i++) sum += sqrt(i) / 3 + 1.0L / i;
    for (int i = 0; i < 20000 && read(ends[0], &word, sizeof word) == sizeof word; i++) piped += word;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
    wait(&status);
    while (!ticks) {}
    printf("%ld %ld %ld %ld %La %d %d\n", counted, guarded, *shared, piped, sum, caught, status);
    return 9;
}
"""


def test_results_do_not_change_with_threads_signals_children_and_system_calls(hotlens, lab, tmp_path):
    program = lab.compile(RESULTS, FLAGS + " -lm").path
    plain = subprocess.run([program], capture_output=True, text=True)
    assert plain.returncode == 9
    assert hotlens(*DEEP, program, status=9, cwd=tmp_path).stdout == plain.stdout


def test_perf_as_the_sampler_is_refused(hotlens):
    assert "Leave out --sampler perf" in hotlens(*DEEP, "--sampler", "perf", "true", status=2).stderr


def test_a_recording_that_does_not_fit_is_an_error(hotlens, loops, tmp_path):
    result = Hotlens("/bin/sh")("-c", 'ulimit -f 8; exec "$@"', "sh", hotlens.path, *DEEP, loops.path,
                                cwd=tmp_path, status=1)
    assert "cannot write perf.data" in result.stderr and not list(tmp_path.iterdir())


MISSES = PRELUDE + r"""
BURNER(spins)
APART void touch(long pages) {
    char *memory = mmap(0, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * 4096, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++) memory[i * 4096] = 1;
}
static void *idle(void *unused) { return 0; }
/* The sampler has to see a thread start, and takes the samples out of the rings then. */
static void have_them_drained(void) { pthread_t t; pthread_create(&t, 0, idle, 0); pthread_join(t, 0); }
int main(int count, char **words) {
    cpu_set_t one = { 0 };
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    if (fork()) return wait(0) < 0;
    for (int i = 0; i < 8; i++) { have_them_drained(); touch(atol(words[1])); }
    have_them_drained();
    if (count > 2) spins(); else touch(1);
}
"""


@pytest.fixture(scope="module")
def with_counters(hotlens, lab):
    library = lab.compile((TOOLS / "fake_counters.c").read_text(), "-O2 -D_GNU_SOURCE -shared -fPIC",
                          name="fake.so")
    return {"LD_PRELOAD": library.path,
            "ASAN_OPTIONS": hotlens.environment("")["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def samples_of(hotlens, folder):
    lines = hotlens("script", "-G", "-F", "event,ip,sym", "-i", folder / "perf.data").lines
    return Counter((line.split()[0], line.split()[-1]) for line in lines)


def test_misses_are_recorded_where_the_machine_counts_them(hotlens, lab, with_counters, tmp_path):
    result = hotlens(*DEEP, lab.compile(MISSES, FLAGS).path, 500, "spin", cwd=tmp_path, env=with_counters)
    assert "CPU time, cache and branch misses, stacks and bursts" in result.stderr
    samples = samples_of(hotlens, tmp_path)
    # Its own code may fault too.
    assert 4000 <= samples["cache-misses:u:", "touch"] <= 4002
    assert samples["branch-misses:u:", "spins"] and samples["cpu-clock:u:", "spins"]
    events = output_of(REFERENCE_PERF, "evlist", "-v", "-i", tmp_path / "perf.data").splitlines()
    assert [event.split(": ")[0] for event in events if "precise_ip: 1" in event] == \
        ["cache-misses:u", "branch-misses:u"]
    assert "touch" in output_of(REFERENCE_PERF, "report", "--stdio", "-i", tmp_path / "perf.data")


def test_misses_that_a_full_ring_loses_are_counted(hotlens, lab, with_counters, tmp_path):
    """With a tick a second, nearly all of these eight lots overflow the ring."""
    hotlens(*DEEP, "-F", 1, lab.compile(MISSES, FLAGS).path, 5000, cwd=tmp_path, env=with_counters)
    losses = [struct.unpack_from("Q", record, 16)[0] for record in records_of(tmp_path / "perf.data", LOST)]
    assert losses and samples_of(hotlens, tmp_path)["cache-misses:u:", "touch"] + sum(losses) >= 40000
    assert "lost" in hotlens("report", "--stdio", "-i", tmp_path / "perf.data").stderr
