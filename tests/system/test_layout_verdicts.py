"""When layout must keep its advice to itself: it could not be followed, or would gain nothing."""

import shutil

import pytest

from support import Elf, Event, Recording
from support.accesses import accesses, record_accesses
from support.perfdata import data_source

HEAP = 0x7f0000001000
ITEMS = """struct item { long a; char one[120]; long b; char two[120]; double x; };
    #define TURN __asm__ volatile("rol %0; rol %0; rol %0" : "+r"(s) :: "memory")
    #define LOOP(name, step) long name(struct item *p, long n) { \\
        long s = 1; for (; n; n--) { step; TURN; } return s; }
    LOOP(sum, s += p->a + p->b; p++)
    LOOP(divide, s = (s + p->a) / p->b; p++)
    LOOP(divide_real, s = (s + p->a) / p->x; p++)
    LOOP(same, s += p->a + p->b)
    int main(void) { return 0; }"""


def verdicts(hotlens, data, *options):
    document = hotlens("layout", "-i", data, "--json", *options).json()
    return {each["name"]: each["verdict"] for each in document["types"]}


@pytest.mark.parametrize("function, hot, everywhere, event, source, verdict", [
    ("sum", r"\(%rdi\)", 2, "cycles", None, "reorder"),
    ("sum", r"\(%rdi\)", 100, "cycles", None, "no_stalls"),
    ("divide", "^idiv", 2, "cycles", None, "no_stalls"),
    ("divide", r"\(%rdi\)", 2, "cycles", None, "reorder"),
    ("divide_real", "^divsd", 0, "cycles", None, "no_stalls"),
    ("same", r"\(%rdi\)", 0, "cycles", None, "no_stalls"),
    ("divide", "^idiv", 0, "cache-misses", None, "reorder"),
    ("sum", r"\(%rdi\)", 0, "branch-misses", None, "no_stalls"),
    ("sum", r"\(%rdi\)", 0, "mem-loads", "l1 hit", "no_stalls"),
    ("sum", r"\(%rdi\)", 0, "mem-loads", "l3 hit", "reorder"),
])
def test_only_stalls_get_advice(hotlens, lab, tmp_path, function, hot, everywhere, event, source, verdict):
    program = lab.compile(ITEMS)
    recording = Recording(Event(event, "ip tid time period data_src", precise=2, exact=True))
    base = recording.load(program)
    for address in accesses(program, function, hot):
        recording.sample(base + address, count=300, data_src=data_source("load", source) if source else 0)
    for instruction in program.instructions(function):
        recording.sample(base + instruction.address, count=everywhere, data_src=0)
    [found] = hotlens("layout", "-i", recording.write(tmp_path / "perf.data"), "--json").json()["types"]
    assert found["verdict"] == verdict
    if verdict == "no_stalls":
        assert (found["split"], found["notes"], found["after"]) == (None, {}, found["before"])


def test_several_recordings_add_up(hotlens, lab, tmp_path):
    (tmp_path / "runs").mkdir()
    for run in "abc":
        record_accesses(tmp_path / "runs" / f"{run}.data", lab.compile(ITEMS), "sum", count=6)
    assert verdicts(hotlens, tmp_path / "runs/a.data") == {"struct item": "too_few_samples"}
    assert verdicts(hotlens, tmp_path / "runs") == {"struct item": "reorder"}


@pytest.mark.parametrize("path, has_source, verdict", [
    ("usr/lib/x86_64-linux-gnu/libitems.so", False, "foreign"),
    ("opt/bundle/libc.so.6", False, "foreign"),
    ("usr/lib/libitems.so", True, "reorder"),
    ("srv/libitems.so", False, "reorder"),
])
def test_a_struct_of_an_installed_library(hotlens, lab, tmp_path, path, has_source, verdict):
    library = lab.compile(ITEMS, "-O2 -g -shared -fPIC", folder=tmp_path / "build")
    (tmp_path / "root" / path).parent.mkdir(parents=True)
    shutil.copy(library, tmp_path / "root" / path)
    recording = Recording(Event("cycles", precise=2, exact=True))
    base = recording.load(Elf(library), path=f"/{path}")
    for address in accesses(library, "sum"):
        recording.sample(base + address, count=100)
    if not has_source:
        (tmp_path / "build/program.c").unlink()
    data = recording.write(tmp_path / "perf.data")
    assert verdicts(hotlens, data, "--symfs", tmp_path / "root") == {"struct item": verdict}


def test_structs_of_rusts_library(hotlens, lab, tmp_path):
    program = lab.compile("""#[no_mangle] #[inline(never)]
        pub fn ends(all: &std::collections::VecDeque<u64>) -> usize { all.len() ^ all.capacity() }
        fn main() { unsafe { std::ptr::read_volatile(&(ends as fn(_) -> _)) }; }""", "-O -g", "rustc")
    data = record_accesses(tmp_path / "perf.data", program, "ends")
    assert set(verdicts(hotlens, data).values()) == {"foreign"}


@pytest.mark.parametrize("others, warns", [(1, False), (100, True)])
def test_a_trifle_without_debug_data_is_no_warning(hotlens, lab, tmp_path, others, warns):
    program, bare = lab.compile(ITEMS), lab.compile(ITEMS, "-O1", name="bare")
    recording = Recording(Event("cycles", precise=2, exact=True))
    recording.sample(recording.load(program, 0x10000000) + accesses(program, "sum")[0], count=1000)
    recording.sample(recording.load(bare, 0x20000000, comm=False) + bare.address("sum"), count=others)
    data = recording.write(tmp_path / "perf.data")
    for words in (["layout"], ["annotate", "--data-type"], ["annotate", "--code-with-type"],
                  ["report", "-stype"]):
        assert ("no DWARF debug data" in hotlens(*words, "-i", data).stderr) == warns


@pytest.mark.parametrize("comment, kept", [
    ("Größe".encode("latin-1"), True),
    ("大きさ".encode("shift-jis"), True),
    ("Größe".encode(), True),
    (b"\x1b[2J", False),
    ("\u202e".encode(), False),
])
def test_emit_keeps_the_bytes_of_a_comment(hotlens, lab, tmp_path, comment, kept):
    (tmp_path / "items.c").write_bytes(ITEMS.encode().replace(b"long b;", b"long b; /* %s */\n" % comment))
    data = record_accesses(tmp_path / "perf.data", lab.compile({}, "items.c -O2 -g", folder=tmp_path), "sum")
    assert (comment in hotlens("layout", "-i", data, "--emit").output) == kept


# Locks, and threads

LOCKS = """#include <condition_variable>
    #include <deque>
    #include <mutex>
    #include <semaphore.h>
    #include <shared_mutex>
    struct queue { long head; std::mutex guard; long spare; long tail; };
    struct locks { pthread_spinlock_t first, second; };
    struct ticket_lock { int next, serving; };
    struct feed { long id; std::deque<long> items; };
    #define TOUCH(name, type, at) extern "C" __attribute__((noipa)) void name(type *p) { \\
        __asm__ volatile("incl %0" : "+m"(((int *)p)[at / 4])); }
    #define BOTH(name, type, a, b) TOUCH(name##_a, type, a) TOUCH(name##_b, type, b)
    BOTH(mutex, pthread_mutex_t, 0, 8)
    BOTH(rwlock, pthread_rwlock_t, 0, 24)
    BOTH(cond, pthread_cond_t, 0, 32)
    BOTH(sem, sem_t, 0, 8)
    BOTH(cxx, std::mutex, 0, 12)
    BOTH(shared, std::shared_mutex, 0, 8)
    BOTH(ticket, ticket_lock, 0, 4)
    BOTH(embedded, queue, 8, 16)
    BOTH(pthread_mutex_untyped, void, 0, 12)
    BOTH(spin, locks, 0, 4)
    BOTH(ends, queue, 0, 56)
    BOTH(beside, queue, 8, 56)
    TOUCH(handed_a, pthread_mutex_t, 0) TOUCH(handed_b, queue, 48)
    BOTH(deque, feed, 24, 56)
    int main() { feed all; }"""


@pytest.fixture
def two_threads(hotlens, lab, tmp_path):
    """One runs NAME_a and the other NAME_b, in turns of so many samples."""
    def layout(name, turn=1, step=500, cpus=(0, 1), second_object=0, runs=None, period=10**6):
        program = lab.compile(LOCKS, "-O2 -g -std=c++17", "g++")
        fields = "ip tid time period regs_user" + " cpu" * bool(cpus)
        recordings = [Recording(Event("cpu-clock", fields, regs_user=0xff, period=period))
                      for _ in range(2 if runs else 1)]
        base = [recording.load(program) for recording in recordings][0]
        after = [base + program.find(f"{name}_{side}", "^ret").address for side in "ab"]
        for number in range(320):
            thread = number // turn % 2
            recordings[thread * bool(runs)].sample(
                after[thread], tid=101 + thread, cpu=cpus[thread] if cpus else 0,
                time=2 * 10**9 + number * step * 1000, regs_user={5: HEAP + thread * second_object})
        (tmp_path / "runs").mkdir()
        for number, recording in enumerate(recordings):
            recording.write(tmp_path / "runs" / f"{number}.data")
        return hotlens("layout", "-i", tmp_path / "runs", "--json").json()
    return layout


@pytest.mark.parametrize("name, title", [
    ("mutex", "a pthread_mutex_t"), ("rwlock", "a pthread_rwlock_t"), ("cond", "a pthread_cond_t"),
    ("sem", "a sem_t"), ("cxx", "a class std::mutex"), ("shared", "a class std::shared_mutex"),
    ("ticket", "a struct ticket_lock"),
    ("embedded", "a class std::mutex in struct queue"), ("pthread_mutex_untyped", None),
])
def test_the_inside_of_a_lock_is_not_padded(two_threads, name, title):
    document = two_threads(name)
    [line] = document["sharing"]["lines"]
    assert (line["kind"], line["contended_lock"]) == ("true", True) and "align" not in line["remedy"]
    assert line["summary"] == ("Contended lock" + (f", {title}" if title else ""))
    assert not {each["verdict"] for each in document["types"]} & {"pad", "reorder"}


@pytest.mark.parametrize("name", ["spin", "ends", "beside"])
def test_what_lies_beside_a_lock_is(two_threads, name):
    document = two_threads(name)
    [line], [found] = document["sharing"]["lines"], document["types"]
    assert (line["kind"], line["contended_lock"], found["verdict"]) == ("false", False, "pad")
    assert line["max_gain_percent"] == line["percent"] and found["max_gain_percent"] == found["percent"]


def test_a_lock_that_was_handed_on_is_still_a_member(two_threads):
    document = two_threads("handed", second_object=-8)
    [line] = document["sharing"]["lines"]
    assert line["summary"] == "False sharing between members of one struct queue"
    assert {use["access"]["field"].split(".")[0] for use in line["uses"]} == {"guard", "spare"}


def test_neighbouring_locks_need_a_wrapper(two_threads):
    [line] = two_threads("mutex", second_object=40)["sharing"]["lines"]
    assert (line["kind"], line["between"]) == ("false", "elements") and line["remedy"].startswith("Wrap")


def test_the_inside_of_a_librarys_object_is_not_padded(two_threads):
    document = two_threads("deque")
    [line] = document["sharing"]["lines"]
    assert "inside class std::deque<" in line["remedy"] and "alignas" not in line["remedy"]
    assert "pad" not in {each["verdict"] for each in document["types"]}


@pytest.mark.parametrize("how, is_shown", [
    ({"cpus": None}, True),
    ({"cpus": None, "step": 1000}, False),
    ({"cpus": None, "step": 1000, "turn": 4}, False),
    ({"cpus": None, "step": 1, "turn": 16, "period": 1000}, False),
    ({"cpus": (0, 1), "step": 1000, "turn": 4}, False),
], ids=["side by side", "short turns", "long turns", "many samples a turn", "turns on two processors"])
def test_false_sharing_needs_threads_that_run_at_once(two_threads, how, is_shown):
    document = two_threads("ends", **how)
    sharing = document["sharing"]
    assert (len(sharing["lines"]), sharing["unproven_lines"]) == ((1, 0) if is_shown else (0, 1))
    assert (document["types"][0]["verdict"] == "pad") == is_shown
    assert ("nothing shows that they ran at the same time" in sharing["note"]) != is_shown


def test_threads_of_different_runs_share_nothing(two_threads):
    sharing = two_threads("ends", runs=True)["sharing"]
    assert (sharing["lines"], sharing["unproven_lines"], sharing["samples_with_address"]) == ([], 0, 320)
