"""hotlens layout. Each new definition is compiled in place of the old, and its forecast checked."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support import Event, Recording
from support.accesses import accesses, record_accesses
from support.perfdata import data_source

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/layout"
KEPT = '''
#ifdef __cplusplus
extern "C"
#endif
__attribute__((noinline))'''
SCATTERED = "struct item { long a; char one[100]; int b; char two[100]; short c; char three[30]; };"


def walker(definition, expression, name="struct item"):
    """A program whose function walk() follows an array of pointers."""
    return f"""{definition}{KEPT}
        long walk({name} **all, long n) {{
            long sum = 0;
            while (n--) {{ {name} *p = all[n]; sum += {expression}; }}
            return sum;
        }}
        int main(void) {{ return 0; }}"""


def advice(hotlens, data, *options):
    return hotlens("layout", "-i", data, "--json", *options).json()["types"][0]


def lines_of(found):
    return [(each["lines_before"]["aligned"], each["lines_after"]["aligned"]) for each in found["regions"]]


def offsets(found):
    return {each["name"]: each["offset"] for each in found["members"]}


def check_forecast(lab, source, everything, compiler="gcc", old=None):
    """Builds `source` with the new definitions, and has the program compare its layout with the forecast."""
    checks = []
    for found in everything:
        name = found["name"]
        assert (old or found["original"]) in source
        source = source.replace(old or found["original"], found["declaration"])
        checks.append(f"EXPECT(sizeof({name}) == {found['after']['size']});")
        for each in found["members"]:
            if "bit_size" in each:
                checks.append(f"{{ static {name} v; v.{each['name']} = -1;"
                              f"EXPECT(((char *)&v)[{each['offset']}] >> {each['bit_offset']} & 1); }}")
            elif each["name"] and not each["name"].startswith("_vptr"):
                checks.append(f"EXPECT(__builtin_offsetof({name}, {each['name']}) == {each['offset']});")
    source = source.replace("int main(void) {", "#define EXPECT(x) if (!(x)) __builtin_printf(#x)\n"
                            "int main(void) {" + "\n".join(checks))
    program = lab.compile(source, "-w -fno-access-control" if "++" in compiler else "-w", compiler)
    assert subprocess.run([program], capture_output=True, check=True).stdout == b""


@pytest.fixture
def advised(hotlens, lab, tmp_path):
    def advise(source, *options, compiler="gcc", **sampling):
        program = lab.compile(source, "-O1 -g", compiler)
        data = record_accesses(tmp_path / "perf.data", program, "walk", **sampling)
        found = advice(hotlens, data, *options)
        check_forecast(lab, source, [found], compiler)
        return found
    return advise


def test_scattered_members_come_together(advised, hotlens, tmp_path):
    found = advised(walker(SCATTERED, "p->a + p->b + p->c"))
    assert (found["verdict"], lines_of(found), found["split"]) == ("reorder", [(3, 1)], None)
    assert set(list(offsets(found))[:3]) == set("abc") and list(found["notes"]) == ["abi"]
    data = tmp_path / "perf.data"
    assert hotlens("layout", "-i", data, "--emit", "item").stdout == found["declaration"] + "\n"
    text = hotlens("layout", "-i", data).stdout
    assert "67% fewer cache lines" in text and re.search(r"3 \( 3.\d\) +1 \( 1.\d\) +walk, loop at", text)


def test_an_access_without_samples_stays_with_its_neighbour(advised):
    source = walker("struct item { long a; char one[120]; long b, rider; char two[100]; };",
                    "p->a + p->b + p->rider")
    found = advised(source, pattern=r"0x80\(|[ ,]\(%r..\)")
    assert found["regions"][0]["members"] == ["a", "b", "rider"] and lines_of(found) == [(2, 1)]


def test_a_loop_owns_what_its_callees_touch(hotlens, lab, tmp_path):
    source = walker(f"{SCATTERED}{KEPT} long get_a(struct item *p) {{ return p->a; }}"
                    f"{KEPT} long get_c(struct item *p) {{ return p->c; }}", "get_a(p) + get_c(p)")
    program = lab.compile(source, "-O1 -g")
    found = advice(hotlens, record_accesses(tmp_path / "perf.data", program, "walk", "get_a"))
    [loop] = [region for region in found["regions"] if region["loop"]]
    assert (loop["members"], loop["with_callees"], found["verdict"]) == (["a", "c"], True, "reorder")


def test_pins_and_the_line_size(advised):
    source = walker(SCATTERED, "p->a + p->b + p->c")
    found = advised(source, "--pin", "b")
    assert offsets(found)["b"] == 108 and lines_of(found) == [(3, 1)]
    assert lines_of(advised(source, "--cacheline", "128")) == [(2, 1)]
    assert advised(source, "--cacheline", "256")["verdict"] == "nothing_to_gain"


def test_a_gain_that_needs_aligned_objects(advised):
    found = advised(walker("struct item { long a[4]; char one[32]; long b[4]; char two[32]; };",
                           "p->a[0] + p->a[3] + p->b[0] + p->b[3]"))
    assert lines_of(found) == [(2, 1)] and "alignment" in found["notes"]


@pytest.mark.parametrize("definition, count, verdict", [
    ("struct item { long a; int b; short c; char rest[200]; };", 100, "nothing_to_gain"),
    (SCATTERED, 3, "too_few_samples"),
    ("struct item { char a; long b; char rest[99]; int c; } __attribute__((packed));", 100, "fixed"),
    ("struct item { long a; int : 5, flag : 1; char rest[99]; int b, c; };", 100, "fixed"),
])
def test_no_advice(advised, definition, count, verdict):
    found = advised(walker(definition, "p->a + p->b + p->c"), count=count)
    assert (found["verdict"], found["split"], found["notes"]) == (verdict, None, {})
    assert found["declaration"] == definition


def test_no_advice_where_a_members_class_is_only_declared(hotlens, lab, tmp_path):
    definition = "#include <sstream>\nstruct item { long a; std::ostringstream text; long b, c; };"
    program = lab.compile(walker(definition, "p->a + p->b + p->c"), "-O1 -g", "g++")
    found = advice(hotlens, record_accesses(tmp_path / "perf.data", program, "walk"))
    assert found["verdict"] == "fixed" and "-femit-class-debug-always" in found["summary"]


AWKWARD_C = """struct header { int kind; };
typedef struct {
    struct header header;
    /* about a */
    long a, *unused, one[20]; // of all three
    struct node { struct node *next; char text[70]; } first;
#ifdef NEVER
    long absent;
    char b;
#else
    int b; /* the second */
#endif
#define SOME_FLAG 1
    void (*call)(int *a, int b);
    unsigned on : 1, level : 9;
    char two[90];
    union { short c; char raw[3]; };
    struct node second;
    enum { RED, GREEN } colour;
    char name[];
} item;"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c_keeps_its_comments_conditionals_and_ends(advised, compiler):
    source = walker(AWKWARD_C, "p->a + p->b + p->c + p->level + (long)p->second.next", "item")
    found = advised(source, "item", compiler=compiler)
    assert found["verdict"] == "reorder" and lines_of(found)[0][1] == 1
    assert [found["members"][at]["name"] for at in (0, -1)] == ["header", "name"]
    for kept in "/* about a */\n    long a;", "#else\n    int b; /* the second */\n#endif", "long absent;":
        assert kept in found["declaration"]


def test_without_source_the_definition_comes_from_debug_data(hotlens, lab, tmp_path):
    definition = """struct item { long a; char one[99]; union { int b; struct { char x, y; } pair; };
        char two[99]; enum { RED } colour; int (*call)(void); unsigned c : 3; _Alignas(32) char last[2]; };"""
    source = walker(definition, "p->a + p->b + p->c")
    data = record_accesses(tmp_path / "perf.data", lab.compile(source, "-O1 -g", folder=tmp_path), "walk")
    (tmp_path / "program.c").unlink()
    found = advice(hotlens, data)
    assert (found["verdict"], found["original"]) == ("reorder", None)
    check_forecast(lab, source, [found], old=definition)
    assert "written from debug data" in hotlens("layout", "-i", data, "--emit").stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_class_keeps_its_base_methods_and_access(advised, compiler):
    definition = """template <class A, class B> struct Pair { A a; B b; };
        struct Base { virtual int kind() const; int tag; };
        int Base::kind() const { return 1; }
        namespace shop {
        class Item : public Base {
        public:
            Item() : a(1), b{2} {}
            long total() const { return a + b + c; }
            bool operator==(const Item &other) const { return a == other.a; }
            int a;
            using Text = char[100];
            Text one = "x";
        private:
            static int count;
            long b;
            Pair<int, Text> two;
            char c = 'c';
        } one_of_them;
        }"""
    found = advised(walker(definition, "p->total()", "shop::Item"), "Item", compiler=compiler)
    assert lines_of(found) == [(3, 1)] and found["members"][0]["held"] == "base class"
    assert re.search(r"private:\s+static int count;\s+(char c = 'c';\s+)?long b;", found["declaration"])


def test_random_structs_are_laid_out_as_foretold(hotlens, lab, tmp_path):
    chance = random.Random(1)
    kinds = ["char %s", "short %s", "int %s", "long %s", "long double %s", "unsigned %s : 3", "long %s : 40",
             "unsigned char %s : 7", "_Alignas(16) int %s"]
    source = ""
    for number in range(25):
        members = [chance.choice(kinds) % f"m{i}"
                   + f"; char c{i}[{chance.randint(2, 70)}]" * chance.randint(0, 1)
                   for i in range(chance.randint(4, 16))]
        used = " + ".join(f"p->m{i}" for i in chance.sample(range(len(members)), 3))
        source += (f"struct s{number} {{ {'; '.join(members)}; }};\n"
                   f"long f{number}(struct s{number} *p) {{ return {used}; }}\n")
    source += "int main(void) { return 0; }"
    functions = [f"f{number}" for number in range(25)]
    data = record_accesses(tmp_path / "perf.data", lab.compile(source), *functions, count=30)
    for pins in [], ["--pin", "m2"]:
        everything = hotlens("layout", "-i", data, "--json", "--percent-limit", "0", *pins).json()["types"]
        assert sum(found["verdict"] == "reorder" for found in everything) >= 15
        assert all(after <= before for found in everything for before, after in lines_of(found))
        assert not pins or all(each["offset"] == each["old_offset"] for found in everything
                               for each in found["members"] if each["name"] == "m2")
        check_forecast(lab, source, everything)


@pytest.mark.parametrize("functions, kind, hot", [(["fa"], "hot_cold", ["a"]),
                                                  (["fa", "fb", "fc"], "array_per_member", ["a", "b", "c"])])
def test_splits(hotlens, lab, tmp_path, functions, kind, hot):
    source = "struct item { long a, b, c; char rest[104]; }; int main() {}" + "".join(
        f"long f{m}(struct item *p, long n) {{ long s = 0; while (n--) s += p++->{m}; return s; }}"
        for m in "abc")
    program = lab.compile(source, "-O1 -g")
    split = advice(hotlens, record_accesses(tmp_path / "perf.data", program, *functions))["split"]
    assert (split["kind"], split["hot"], split["lines_before"], split["lines_split"]) == (kind, hot, 1, 0.125)


def test_a_table_of_functions_is_left_alone(advised):
    members = "".join(f"long (*f{i})(void);" for i in range(20))
    assert advised(walker(f"struct item {{ {members} }};", "p->f0() + p->f19()"))["verdict"] == "interface"


def test_rust_gets_an_order_and_no_definition(hotlens, lab, tmp_path):
    program = lab.compile("""#[repr(C)] pub struct Item { a: u64, one: [u8; 120], b: u64 }
        #[no_mangle] #[inline(never)] pub fn walk(p: &Item) -> u64 { p.a ^ p.b }
        fn main() { unsafe { std::ptr::read_volatile(&(walk as fn(&Item) -> u64)) }; }""", "-O -g", "rustc")
    data = record_accesses(tmp_path / "perf.data", program, "walk")
    found = advice(hotlens, data)
    assert (lines_of(found), found["declaration"]) == ([(2, 1)], None) and "repr(C)" in found["notes"]["abi"]
    assert "is neither" in hotlens("layout", "-i", data, "--emit", "Item", status=1).stderr


@pytest.mark.parametrize("words, status, message", [
    (["itme"], 1, "The nearest that do: struct item"),
    (["--pin", "nothing"], 1, "--pin nothing"),
    (["--cacheline", "48"], 2, "power of two"),
    (["--emit", "--json"], 2, "--json has each declaration"),
])
def test_mistakes(hotlens, lab, tmp_path, words, status, message):
    program = lab.compile(walker(SCATTERED, "p->a + p->b + p->c"), "-O1 -g")
    data = record_accesses(tmp_path / "perf.data", program, "walk")
    assert message in hotlens("layout", "-i", data, *words, status=status).stderr


def test_a_real_timer_recording(hotlens, lab):
    source = (EXAMPLES / "scattered.c").read_text()
    found = advice(hotlens, lab.record(lab.compile(source)))
    # Whether its samples look like stalls depends on the caches, and on who else is using them.
    assert found["name"] == "struct session"
    assert {"reorder": (4, 1), "no_stalls": (4, 4)}[found["verdict"]] in lines_of(found)


# False sharing

SHARED = f"""struct pair {{ long left; long right; char gap[48]; long far; }};
    struct slot {{ long count; }};
    long hits, misses;
    {KEPT} void left(struct pair *p) {{ p->left++; }}
    {KEPT} void right(struct pair *p) {{ p->right++; }}
    {KEPT} void far(struct pair *p) {{ p->far++; }}
    {KEPT} long peek(struct pair *p) {{ return p->right; }}
    {KEPT} long peek_left(struct pair *p) {{ return p->left; }}
    {KEPT} void slot(struct slot *p) {{ p->count++; }}
    {KEPT} void element(long *all, long i) {{ all[i]++; }}
    {KEPT} struct pair *lost(struct pair *p) {{ __asm__("mov (%0),%0" : "+D"(p)); return p; }}
    {KEPT} void hit(void) {{ hits++; }}
    {KEPT} void miss(void) {{ misses++; }}
    int main(void) {{ return 0; }}"""
RSI, RDI, HEAP = 4, 5, 0x7f0000001000


@pytest.fixture
def shared(hotlens, lab, tmp_path):
    """Each job is a thread's: a function, and its first and second argument."""
    def record(*jobs, in_turns=True, registers=True, processes=False, cpus=2, id_step=1):
        program = lab.compile(SHARED)
        recording = Recording(Event("cpu-clock", "ip tid time cpu period" + " regs_user" * registers,
                                    regs_user=0xff * registers))
        base = recording.load(program)
        for number in range(len(jobs) * processes):
            recording.fork(101 + number)
        after = {job[0]: base + program.find(job[0], "ret").address for job in jobs}
        turns = [number for _ in range(50) for number in range(len(jobs))]
        for number in turns if in_turns else sorted(turns):
            function, *arguments = jobs[number]
            values = {"regs_user": dict(zip((RDI, RSI), arguments))} if registers else {}
            recording.sample(after[function], tid=101 + number * id_step,
                             pid=101 + number if processes else 100, cpu=number % cpus, **values)
        return hotlens("layout", "-i", recording.write(tmp_path / "perf.data"), "--json").json()
    return record


@pytest.mark.parametrize("jobs, kind, between, size", [
    ([("left", HEAP), ("right", HEAP)], "false", "members", 128),
    ([("left", HEAP), ("peek", HEAP)], "false", "members", 128),
    ([("slot", HEAP), ("slot", HEAP + 8)], "false", "objects", 64),
    ([("element", HEAP, 0), ("element", HEAP, 3)], "false", "elements", None),
    ([("hit",), ("miss",)], "false", "variables", None),
    ([("left", HEAP), ("left", HEAP)], "true", None, None),
    ([("left", HEAP), ("left", HEAP), ("right", HEAP)], "mixed", "members", 128),
])
def test_contended_lines(shared, lab, jobs, kind, between, size):
    document = shared(*jobs)
    [line] = document["sharing"]["lines"]
    assert (line["kind"], line["between"], line["samples"]) == (kind, between, 50 * len(jobs))
    assert sorted((use["tid"], use["function"]) for use in line["uses"]) == [
        (101 + number, job[0]) for number, job in enumerate(jobs)]
    padded = [found for found in document["types"] if found["verdict"] == "pad"]
    assert [found["after"]["size"] for found in padded] == ([size] if size else [])
    check_forecast(lab, SHARED, padded)


@pytest.mark.parametrize("jobs, options", [
    ([("left", HEAP), ("far", HEAP)], {}),
    ([("left", HEAP), ("right", HEAP + 256)], {}),
    ([("peek_left", HEAP), ("peek", HEAP)], {}),
    ([("left", HEAP), ("lost", HEAP + 8)], {}),
    ([("left", HEAP), ("right", HEAP)], {"in_turns": False}),
    ([("left", HEAP), ("right", HEAP)], {"processes": True}),
    ([("left", HEAP), ("right", HEAP)], {"cpus": 1}),
], ids=["padded", "other objects", "readers", "overwritten", "one after another", "processes", "one cpu"])
def test_no_contention(shared, jobs, options):
    document = shared(*jobs, **options)
    assert document["sharing"]["lines"] == []
    assert [(found["verdict"], found["notes"]) for found in document["types"]] == [("nothing_to_gain", {})]


def test_threads_are_told_apart_whatever_their_ids(shared):
    assert shared(("left", HEAP), ("right", HEAP), id_step=64)["types"][0]["verdict"] == "pad"
    assert "threads" in shared(("left",), ("right",), registers=False, id_step=64)["types"][0]["notes"]


def test_without_registers_the_user_is_told_how_to_record(shared):
    document = shared(("left",), ("right",), registers=False)
    assert "run --memory" in document["sharing"]["note"] and "threads" in document["types"][0]["notes"]
    assert len(shared(("hit",), ("miss",), registers=False)["sharing"]["lines"]) == 1


def test_memory_samples_with_hitm(hotlens, lab, tmp_path):
    program = lab.compile(SHARED)
    recording = Recording(Event("mem-loads", "ip tid time period addr data_src", precise=2, exact=True))
    base = recording.load(program)
    for tid, function, offset in (101, "peek_left", 0), (102, "peek", 8):
        recording.sample(base + accesses(program, function)[0], count=3, tid=tid, addr=HEAP + offset,
                         data_src=data_source("load", "l3 hit", "hitm"))
    text = hotlens("layout", "-i", recording.write(tmp_path / "perf.data")).stdout
    assert "False sharing between members of one struct pair: 100.00%, 6 samples, 6 HITM" in text
    assert re.search(r"8 +reads +false +3 +102 +struct pair.right, by .* in peek at program.c:\d+", text)


def test_registers_that_perf_records_give_addresses(hotlens, lab):
    program = lab.compile((EXAMPLES / "false_sharing.c").read_text(), "-O2 -g -pthread")
    data = lab.record(program, options="-e cpu-clock:u -F 5000 --user-regs")
    document = hotlens("layout", "-i", data, "--json").json()
    found = document["types"][0]
    assert found["name"] == "struct traffic"
    assert document["sharing"]["samples_with_address"] >= found["samples"] > 0
    assert hotlens("layout", "-i", data, "--threads", "1").stdout == hotlens("layout", "-i", data).stdout


def test_the_example_and_its_padded_twin(hotlens, lab, tmp_path):
    """Written, since whether real threads run at the same time is up to the scheduler."""
    def layout(source):
        program = lab.compile(source, "-O1 -g -pthread -fno-inline")
        recording = Recording(Event("cpu-clock", "ip tid time cpu period regs_user", regs_user=0xff))
        base = recording.load(program)
        adds = [program.find(function, "lock add") for function in ("send_all", "receive_all")]
        for cpu, add in [*enumerate(adds)] * 50:
            recording.sample(base + add.address + len(add.code), tid=100 + cpu, cpu=cpu,
                             regs_user={RDI: HEAP})
        return hotlens("layout", "-i", recording.write(tmp_path / "perf.data"), "--json").json()

    source = (EXAMPLES / "false_sharing.c").read_text()
    before = layout(source)
    [line], [found] = before["sharing"]["lines"], before["types"]
    assert line["kind"] == "false"
    assert {use["access"]["field"] for use in line["uses"]} == {"sent", "received"}
    after = layout(source.replace(found["original"], found["declaration"]))
    assert after["sharing"]["lines"] == []
    assert [(found["verdict"], found["notes"]) for found in after["types"]] == [("nothing_to_gain", {})]
