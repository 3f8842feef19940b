"""Which member each instruction touches: every instruction of small functions whose answers are known."""

import random
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from support import Elf
from support.accesses import record_every_instruction
from support.elf import output_of

SOURCES = Path(__file__).parent / "data_types"
CELL = re.compile(r"(.*) \+\w+ \((.*)\)")


def sources(*names):
    return {name: (SOURCES / name).read_text() for name in names}


def expectations(text):
    """From the comment before each function."""
    found = re.findall(r"^// (nothing|[\w:<> ]+: .*)\n(?:#.*\n)*(?:CASE|pub fn) .*?(\w+)\(", text, re.M)
    return {name: set(members.split("; ")) - {"nothing"}
            for members, name in found if "Before" not in members}


def cells_by_function(hotlens, program, functions, folder, *options):
    """The typeoff cells of each function, with one exact sample on each of its instructions."""
    record_every_instruction(folder / "perf.data", program, functions)
    cells = defaultdict(set)
    for row in hotlens.report(folder / "perf.data", "-s", "sym,typeoff", *options):
        cells[row["Symbol"].removeprefix("[.] ").split(".")[0]].add(row["Data Type Offset"])
    return cells


def members(cells):
    """Those of the program's own structs; the standard library's differ from release to release."""
    named = {re.sub(r"\.(buf|len)\b.*|(?<=_vptr).*", "", "%s: %s" % CELL.fullmatch(cell).groups())
             for cell in cells}
    return {each for each in named
            if not re.search(r"no field|std::|alloc::|core::|__gnu_cxx|&\[|Vec<", each)}


def check_cases(hotlens, program, text, folder):
    expected = expectations(text)
    assert len(expected) >= 5
    cells = cells_by_function(hotlens, program, expected, folder)
    assert {name: members(cells[name]) for name in expected} == expected


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"),
    ("gcc", "-O0"),
    ("gcc", "-Os -fno-pie -no-pie -gdwarf-2"),
    ("gcc", "-O3 -fPIC -shared -fno-omit-frame-pointer"),
    ("gcc", "-O2 -flto"),
    ("gcc", "-O2 -gsplit-dwarf"),
    ("gcc", "-O2 -m32"),
    ("clang", "-O2"),
    ("clang", "-O0 -gdwarf-4"),
    ("clang", "-O2 -gsplit-dwarf -fno-pie -no-pie"),
])
def test_c(hotlens, lab, tmp_path, compiler, flags):
    files = sources("cases.c", "support.c")
    check_cases(hotlens, lab.compile(files, f"-g {flags}", compiler), files["cases.c"], tmp_path)


@pytest.mark.parametrize("form", [[], ["--dwarf-5"]], ids=[".gnu_debugaltlink", ".debug_sup"])
def test_types_that_dwz_moved_to_a_shared_file(hotlens, lab, tmp_path, form):
    files = sources("cases.c", "support.c")
    for name in ("program", "twin"):
        shutil.copy(lab.compile(files, "-g -O2", "gcc"), tmp_path / name)
    output_of("dwz", *form, "-m", tmp_path / "shared.debug", tmp_path / "program", tmp_path / "twin")
    check_cases(hotlens, Elf(tmp_path / "program"), files["cases.c"], tmp_path)

    def report(*options):
        return hotlens("report", "-i", tmp_path / "perf.data", "-s", "typeoff", *options)

    in_place = report().stdout
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "shared.debug").rename(tmp_path / "elsewhere/renamed")
    assert "part of its debug data is in" in report().stderr
    assert report("--search-path", tmp_path / "elsewhere").stdout == in_place


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2"),
    ("g++", "-O2 -flto"),
    ("g++", "-O2 -gdwarf-4 -fdebug-types-section"),
    ("clang++", "-O2"),
])
def test_cxx(hotlens, lab, tmp_path, compiler, flags):
    files = sources("cases.cc")
    program = lab.compile(files, f"-g {flags}", compiler)
    check_cases(hotlens, program, files["cases.cc"], tmp_path)
    cells = cells_by_function(hotlens, program, ["virtual_call"], tmp_path)["virtual_call"]
    assert "(vtable) +0 (no field)" in cells
    assert any(re.fullmatch(r"class Shape \+0 \(_vptr.Shape\)", cell) for cell in cells)


HEADERS = """
#define CASE __attribute__((noipa))
#define HEADER(kind, text) ((const struct kind *)(text - sizeof(struct kind)))
struct __attribute__((packed)) short_text { unsigned char length, room, kind; char bytes[]; };
struct __attribute__((packed)) long_text { unsigned length, room; unsigned char kind; char bytes[]; };
CASE long length_of(const char *text) {
    return text[-1] ? HEADER(long_text, text)->length : HEADER(short_text, text)->length;
}
struct __attribute__((packed)) huge_text { long length, room; unsigned char kind; char bytes[]; };
CASE int low_half(const char *text) { return HEADER(huge_text, text)->length; }
CASE long character_before(const char *text) { return text[-3]; }

struct object { long kind, size; };
struct buffer { long kind, size, where; } buffer;
CASE long beyond(struct object *object) { return ((struct buffer *)object)->where; }
int main(void) {}
"""


def test_casts_that_no_variable_names(hotlens, lab, tmp_path):
    cells = cells_by_function(hotlens, lab.compile(HEADERS), re.findall(r"CASE \w+ (\w+)", HEADERS), tmp_path)
    assert members(cells["low_half"]) == {"struct huge_text: length"}
    assert members(cells["length_of"]) == {"struct short_text: length", "struct long_text: length"}
    assert members(cells["character_before"]) == members(cells["beyond"]) == set()


OBJECTS = """
#define CASE __attribute__((noipa))
struct header { int kind, marks; };
struct code { long size; };
struct table { struct header header; long count; struct table *meta; } table;
struct closure { struct header header; long count; struct code *code; } closure;
struct list { struct code *first; long length; };
struct range { struct table *over; long step; };
union value { struct list *list; struct range *range; };
union object { struct table *table; struct closure *closure; };
union cell { long number; struct code *code; const short *text; };
CASE void run(struct code *code) {}
CASE void by_target(struct header *header) { run(((struct closure *)header)->code); }
CASE long alike(struct header *header) { return ((struct closure *)header)->count; }
CASE void by_arm(union value *value) { run(value->list->first); }
CASE int common(union object *object) { return object->table->header.marks; }
struct letters { long total; struct range counts[26]; };
CASE long biased(struct letters *letters, int letter) { return letters->counts[letter - 'a'].step; }
typedef struct { long length; int users; char bytes[2]; } text;
text empty;
CASE void show(const char *bytes) {}
CASE int like_a_global(void *any) { return any == &empty ? 7 : ++((text *)any)->users; }
CASE long before_its_bytes(void *any) { show(((text *)any)->bytes); return ((text *)any)->length; }
typedef struct { struct header header; long count, more; struct list *list; } untagged;
untagged one;
CASE void walk(struct list *list) {}
CASE void by_typedef(struct header *header) { walk(((untagged *)header)->list); }
struct node { struct node *left, *right; };
struct timer { long id; void *room[2]; long due; };
static inline long is_leaf(struct node *node) { return !node->right; }
CASE long kept_in_room(struct timer *timer) { return is_leaf((struct node *)timer->room); }
CASE long beyond_a_link(struct node *node) { return ((long *)node)[2]; }
CASE int compared(union cell *cell) { return cell->number > 1000; }
int main(void) {}
"""


def test_how_a_word_is_used_tells_the_struct_or_the_arm(hotlens, lab, tmp_path):
    expected = {
        "by_target": {"struct closure: code"},
        "alike": set(),
        "by_arm": {"union value: list", "struct list: first"},
        "common": {"union object: table|closure", "struct header: marks"},
        "biased": {"struct letters: counts[].step"},
        "like_a_global": {"text: users"},
        "before_its_bytes": {"text: length"},
        "by_typedef": {"untagged: list"},
        "kept_in_room": {"struct node: right"},
        "beyond_a_link": set(),
        "compared": {"union cell: number"},
    }
    cells = cells_by_function(hotlens, lab.compile(OBJECTS), expected, tmp_path)
    assert {name: members(cells[name]) for name in expected} == expected


HANDLES = """
#define CASE __attribute__((noipa))
struct handle { char *result; int line; };
struct session { char *text; int number; long depth, limit, steps, errors; short mode; } session;
CASE int by_handle(struct handle *handle) { return ((struct session *)handle)->mode; }
struct pair { long low, high; };
CASE long far_element(struct pair *pair) { return ((long *)pair)[21]; }

struct counted { int users; };
struct item { long key, value; };
struct vector { struct counted head; int length; struct item items[]; } vector;
struct text { struct counted head; int hash; char bytes[]; } text;
CASE long after_header(struct counted *any, long i) { return ((struct vector *)any)->items[i].key; }
struct table { struct counted head; int size; long spare; struct item first; } table;
struct tree { struct counted head; int depth; long spare; struct item first; } tree;
CASE void show(struct item *item) {}
CASE long before_elements(struct counted *any, int more) {
    if (more)
        for (struct item *item = &((struct table *)any)->first; item->value; item++)
            show(item);
    return ((int *)any)[1];
}

struct object { long users; union { void *any; struct { void *one, *two; }; struct item *item; }; };
CASE long by_cast(struct object *object) { return ((struct pair *)object->any)->high; }

struct spare { long size; struct spare *next; int unused; } *spares;
struct task { long id; void *arguments[2]; } *tasks;
CASE void reuse(void *argument) {
    void *block = spares;
    spares = spares->next;
    ((struct task *)block)->arguments[1] = argument;
    tasks = block;
}

struct loop { long flags; struct item *test; int rounds; };
struct branch { long flags; struct item *test; struct item *other; };
struct command { union { struct loop *loop; struct branch *branch; }; };
CASE void pause(int rounds) {}
CASE void reloaded(struct command *command) { pause(command->loop->rounds); show(command->loop->test); }

struct account { long id, balance, limit; };
long first_twin(struct account *a) { return a->balance ? a->balance : a->limit; }
long second_twin(struct account *a) { return a->balance ? a->balance : a->limit; }
int main(void) {}
"""


def test_handles_headers_and_blocks_that_change_their_type(hotlens, lab, tmp_path):
    expected = {
        "by_handle": {"struct session: mode"},
        "far_element": set(),
        "after_header": set(),
        "before_elements": {"struct item: value"},
        "by_cast": {"struct object: any|one|item"},
        "reuse": {"struct spare: next", "struct task: arguments[1]"},
        "reloaded": {"struct command: loop|branch", "struct command: loop",
                     "struct loop: rounds", "struct loop: test"},
        "second_twin": {"struct account: balance", "struct account: limit"},
    }
    cells = cells_by_function(hotlens, lab.compile(HANDLES, "-O2 -g", "gcc"), expected, tmp_path)
    assert {name: members(cells[name]) for name in expected} == expected


def test_a_callee_without_a_symbol_is_known_by_its_call_site(hotlens, lab, tmp_path):
    program = lab.compile("""
        struct order { long id, price; } order;
        __attribute__((noipa)) struct order *newest(void) { return &order; }
        __attribute__((noipa)) long price(void) { return newest()->price; }
        int main(void) {}""", "-O2 -g -fno-asynchronous-unwind-tables", "gcc")
    output_of("objcopy", "--strip-symbol=newest", program, tmp_path / "program")
    cells = cells_by_function(hotlens, Elf(tmp_path / "program"), ["price"], tmp_path)
    assert members(cells["price"]) == {"struct order: price"}


APART = {
    "base.h": "struct Base { virtual ~Base(); long serial; };",
    "base.cc": '#include "base.h"\nBase::~Base() {}',
    "main.cc": """
        #include <map>
        #include <sstream>
        #include "base.h"
        #define CASE extern "C" __attribute__((noinline, used))
        struct Derived : Base { Base twins[2]; long own; };
        struct Log { long level; std::ostringstream text; long lines; };
        Derived derived;
        CASE long of_base(Derived *d) { return d->serial + d->twins[1].serial; }
        CASE long of_undescribed(Log *log) { return *(long *)&log->text + log->lines; }
        CASE long of_map(std::map<int, long> &items, int key) { return items.count(key); }
        CASE long of_iterator(std::_Rb_tree_node_base *links) { return ((long *)links)[5]; }
        int main() {}""",
}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_classes_that_a_unit_only_declares_or_keeps_in_bytes(hotlens, lab, tmp_path, compiler):
    program = lab.compile(APART, "-O2 -g", compiler)
    cells = cells_by_function(hotlens, program, re.findall(r"CASE long (\w+)", APART["main.cc"]), tmp_path)
    assert members(cells["of_base"]) == {"struct Derived: serial", "struct Derived: twins[1].serial"}
    assert members(cells["of_undescribed"]) == {"struct Log: text", "struct Log: lines"}
    assert any(cell.endswith("+0x20 (_M_storage.first)") for cell in cells["of_map"])
    assert any(cell.endswith("+0x28 (_M_storage.second)") for cell in cells["of_iterator"])


def test_rust(hotlens, lab, tmp_path):
    files = sources("cases.rs")
    check_cases(hotlens, lab.compile(files, "-g -O", "rustc"), files["cases.rs"], tmp_path)


CLASSES = """
#include <stdio.h>
double scale(double x) { return x * 1.234; }
int pick(int which, int a) {
    switch (which) { case 0: return a + 7; case 1: return a * 9; case 2: return a ^ 77; case 3: return a << 3;
                     case 4: return a / 5; case 5: return -a; }
    return 0;
}
int guarded(void) { char line[64]; return fgets(line, sizeof line, stdin) != 0; }
int main(void) { return 0; }
"""


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_memory_that_is_no_variable_has_a_named_class(hotlens, lab, tmp_path, flags):
    program = lab.compile(CLASSES, f"-O2 -fPIC -shared -fstack-protector-strong {flags}")
    cells = cells_by_function(hotlens, program, ["scale", "pick", "guarded"], tmp_path)
    names = {name: {CELL.fullmatch(cell)[1] for cell in found} for name, found in cells.items()}
    always = {"(no memory access)", "(stack operation)"}
    assert names["scale"] - always == {"(literal)"}
    assert names["pick"] - always == {"(jump table)"}
    assert names["guarded"] == always | {"(stack canary)", "(GOT)", "FILE*" if flags == "-g" else "(unknown)"}


def test_answers_do_not_depend_on_the_number_of_threads(hotlens, lab, tmp_path):
    files = sources("cases.c", "support.c")
    program, names = lab.compile(files, "-g -O2", "gcc"), expectations(files["cases.c"])
    assert (cells_by_function(hotlens, program, names, tmp_path, "--threads", "1")
            == cells_by_function(hotlens, program, names, tmp_path, "--threads", "7"))


def test_damaged_debug_data_is_survived(hotlens, lab, tmp_path):
    files = sources("cases.c", "support.c")
    program, names = lab.compile(files, "-g -O2", "gcc"), expectations(files["cases.c"])
    cells_by_function(hotlens, program, names, tmp_path)
    sections = re.findall(r"\.debug_(?:info|loclists) +PROGBITS +\w+ (\w+) (\w+)",
                          output_of("readelf", "-SW", program))
    chance, outputs = random.Random(1), set()
    for _ in range(12):
        damaged = bytearray(program.path.read_bytes())
        for start, size in sections:
            for _ in range(10):
                damaged[int(start, 16) + chance.randrange(int(size, 16))] = chance.randrange(256)
        copy = tmp_path / "root" / program.path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(damaged)
        outputs.add(hotlens("annotate", "-i", tmp_path / "perf.data", "--symfs", tmp_path / "root",
                            "--data-type", status=None).stdout)
    assert len(outputs) > 1, "the damaged copies were not read"


def test_explain_gives_the_chain_of_evidence(hotlens, lab, tmp_path):
    program = lab.compile(sources("cases.c", "support.c"), "-g -O2", "gcc")
    cells_by_function(hotlens, program, ["loaded_pointer"], tmp_path)
    text = hotlens("annotate", "-i", tmp_path / "perf.data", "--explain", "loaded_pointer").stdout
    load = program.address("loaded_pointer")
    assert f"the pointer is into struct customer: it is loaded at {load:x}" in text
    assert "the pointer is into struct order: the debug data has it in the variable `order`" in text


# The struct that each cast is to is in no debug data, since no variable has its type. Another would fit.
LOOKALIKES = """
struct count { int value; };
struct counted { struct count count; char letter; } counted;
struct other { unsigned kind; long *first, *second; } other;
struct wide { long a, b, c, d, e; };
struct owner { long *before; struct wide wide; long after; int flags; } owner;

__attribute__((noipa)) long after_a_count(struct count *count) {
    return count->value + **(long **)((char *)count + 8) + **(long **)((char *)count + 16);
}

__attribute__((noipa)) long after_a_large_struct(struct wide *wide) {
    return wide->a + wide->e + *(long *)((char *)wide + 40) + *(int *)((char *)wide + 48);
}

int main(void) { return 0; }
"""


def test_a_struct_is_not_guessed_from_a_lone_count_or_from_a_large_member(hotlens, lab, tmp_path):
    functions = "after_a_count", "after_a_large_struct"
    cells = cells_by_function(hotlens, lab.compile(LOOKALIKES), functions, tmp_path)
    assert [members(cells[name]) for name in functions] == [
        {"struct count: value"}, {"struct wide: a", "struct wide: e"}]
