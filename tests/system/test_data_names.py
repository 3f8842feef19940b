"""The key `data`: memory goes by where its pointer came from, and containers read as their users think."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from support import Event, Recording
from support.accesses import accesses, record_accesses, record_every_instruction
from support.elf import output_of

SOURCES = Path(__file__).parent / "data_names"
CALL_SIZE = 5


def sources(*names):
    return {name: (SOURCES / name).read_text() for name in names}


def expectations(text):
    """From the comment before each function."""
    found = re.findall(r"^// (.*)\n(?:#.*\n)*(?:CASE|pub fn) .*?\b(?!__|flatten)(\w+)\(", text, re.M)
    assert len(found) > 10
    return {name: set(names.split("; ")) for names, name in found}


def names_by_function(hotlens, program, functions, folder):
    data = record_every_instruction(folder / "perf.data", program, functions)
    names = defaultdict(set)
    for row in hotlens.report(data, "-s", "sym,data"):
        # Without the parts of the frame, where all variables lie if the code is not optimised.
        if not re.fullmatch(r"\((?!unknown).*|\w+ in \w+", row["Data"]):
            names[row["Symbol"].removeprefix("[.] ").split(".")[0]].add(row["Data"])
    return names


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"),
    ("gcc", "-O0"),
    ("gcc", "-Os -fno-pie -no-pie"),
    ("gcc", "-O2 -fPIC -shared"),
    ("gcc", "-O2 -m32"),
    ("aarch64-linux-gnu-gcc", "-O2"),
    ("clang", "-O2"),
])
def test_c(hotlens, lab, tmp_path, compiler, flags):
    files = sources("cases.c", "support.c")
    expected = expectations(files["cases.c"])
    names = names_by_function(hotlens, lab.compile(files, f"-g {flags}", compiler), expected, tmp_path)
    assert {name: names[name] for name in expected if names[name] != expected[name]} == {}


def container_of(name):
    return re.match(r"[\w:(]+(\.\w+)?", name)[0]


@pytest.mark.parametrize("source, compiler, flags", [
    ("cases.cc", "g++", "-O2"),
    ("cases.cc", "clang++-19", "-O2"),
    ("cases.cc", "clang++-19", "-O2 -stdlib=libc++"),
    ("cases.rs", "rustc", "-O"),
])
def test_containers(hotlens, lab, tmp_path, source, compiler, flags):
    files = sources(source)
    expected = expectations(files[source])
    names = names_by_function(hotlens, lab.compile(files, f"-g {flags}", compiler), expected, tmp_path)
    faults = {function: names[function] for function, wanted in expected.items()
              if not wanted <= names[function]
              or {*map(container_of, names[function])} != {*map(container_of, wanted)}}
    assert faults == {}
    assert not [name for each in names.values() for name in each if re.search(r"\._|\.buf|\.inner", name)]


CALLERS = """
#include <string.h>

struct image { long width; unsigned char *pixels, *mask; };
long totals[100];

__attribute__((noipa)) long sum(const unsigned char *bytes, long i) { return bytes[i] + 1; }
__attribute__((noipa)) long hands_on(const unsigned char *some, long i) { return sum(some + 1, i) + 1; }
__attribute__((noipa)) long of_pixels(struct image *image) { return hands_on(image->pixels, 3) + 1; }
__attribute__((noipa)) long of_mask(struct image *image) { return sum(image->mask, 2) + 1; }
__attribute__((noipa)) long jumps(struct image *image, unsigned char *other) { return sum(other, 2); }
__attribute__((noipa)) long via_jump(struct image *image) { return jumps(image, image->mask) + 1; }
__attribute__((noipa)) long direct(struct image *image, long i) { return image->pixels[i] + totals[i]; }

int main(void) { return 0; }
"""


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(CALLERS, "-O2 -g -fno-omit-frame-pointer")


def write_stacks(path, program, *stacks):
    """Each is a count, and the callers of sum() from the innermost."""
    recording = Recording(Event("cycles", "ip tid time period callchain", precise=2, exact=True))
    base = recording.load(program)
    (load,) = accesses(program, "sum")
    for count, *callers in stacks:
        calls = (next(each for each in program.instructions(name) if "call" in each.text) for name in callers)
        chain = [base + load, *(base + call.address + CALL_SIZE for call in calls)]
        recording.sample(base + load, count=count, callchain=chain)
    return recording.write(path)


def test_each_sample_follows_its_own_stack(hotlens, program, tmp_path):
    data = write_stacks(tmp_path / "perf.data", program, (8, "hands_on", "of_pixels"), (4, "of_mask"),
                        (2, "via_jump"), (1,))
    for options in ([], ["-g", "none"], ["--threads", "1"]):
        rows = hotlens.report(data, "-n", "-s", "data", *options)
        assert [(row["Data"], row["Samples"]) for row in rows] == [
            ("image.pixels[]", "8"), ("image.mask[]", "6"), ("bytes[] in sum", "1")]


def test_a_frame_that_did_not_make_the_call_names_nothing(hotlens, program, tmp_path):
    """Were its first argument taken for that of sum(), this would be the struct."""
    recording = Recording(Event("cycles", "ip tid time period callchain", precise=2, exact=True))
    base = recording.load(program)
    (load,) = accesses(program, "sum")
    recording.sample(base + load, callchain=[base + load, base + accesses(program, "direct")[1]])
    rows = hotlens.report(recording.write(tmp_path / "perf.data"), "-s", "data")
    assert [row["Data"] for row in rows] == ["bytes[] in sum"]


def test_listings_note_the_name_where_it_says_more_than_the_type(hotlens, program, tmp_path):
    data = record_accesses(tmp_path / "perf.data", program, "direct")
    text = hotlens("annotate", "-i", data, "--stdio", "--code-with-type").stdout
    assert re.findall(r"data-type: ([^;\n]*)(?:; data: ([^;\n]*))?", text) == [
        ("struct image +0x8 (pixels)", ""), ("unsigned char +0 (no field)", "image.pixels[]"),
        ("long int +0 (no field)", "")]
    (function,) = hotlens("annotate", "-i", data, "--json", "--code-with-type").json()["functions"]
    assert [each["data"] for each in function["instructions"] if "data" in each] == [
        "image.pixels", "image.pixels[]", "totals[]"]


def test_json_has_the_full_name(hotlens, lab, tmp_path):
    program = lab.compile(sources("cases.cc"), "-g -O2", "g++")
    data = record_accesses(tmp_path / "perf.data", program, "template_goes_without_arguments")
    assert '"app::Pool<int>::Chunk.items[]"' in hotlens("report", "-i", data, "-s", "data", "--json").stdout


def test_diff_matches_a_buffer_whose_member_has_moved(hotlens, lab, program, tmp_path):
    moved = lab.compile(CALLERS.replace("long width;", "long width, height;"), "-O2 -g")
    old = record_accesses(tmp_path / "old.data", program, "direct", count=100)
    new = record_accesses(tmp_path / "new.data", moved, "direct", count=300)
    lines = [line for line in hotlens("diff", "-s", "data", old, new).lines if "image.pixels[]" in line]
    assert len(lines) == 1 and "+200.0%" in lines[0]


def test_statics_of_one_name_stay_apart(hotlens, lab, tmp_path):
    text = "static long table[99];\nlong *%s_table = table;\nlong %s(long i) { return table[i]; }\n"
    program = lab.compile({"a.c": text % ("a", "one") + "int main(void) { return 0; }",
                           "b.c": text % ("b", "other")})
    rows = hotlens.report(record_accesses(tmp_path / "perf.data", program, "one", "other"), "-s", "data")
    assert {row["Data"] for row in rows} == {"a.c::table[]", "b.c::table[]"}


def test_a_global_has_its_name_without_debug_data(hotlens, lab, tmp_path):
    program = lab.compile(CALLERS, "-O2")
    rows = hotlens.report(record_accesses(tmp_path / "perf.data", program, "direct"), "-n", "-s", "data")
    assert {row["Data"]: row["Samples"] for row in rows} == {"(unknown)": "200", "totals[]": "100"}


COMPARES = """
#include <stdlib.h>
#include <string.h>

struct page { size_t size; char *text, *copy; };

__attribute__((noipa)) int differs(struct page *page) {
    return memcmp(page->text, page->copy, page->size) + 1;
}

int main(void) {
    struct page page = { 1 << 20, calloc(1, 1 << 20), calloc(1, 1 << 20) };
    int sum = 0;

    for (int i = 0; i < 6000; i++)
        sum += differs(&page);
    return !sum;
}
"""


@pytest.mark.parametrize("has_debug_files", [True, False])
def test_the_c_library_works_on_its_caller_s_buffers(hotlens, lab, tmp_path, has_debug_files):
    program = lab.compile(COMPARES)
    data = lab.record(program, options="-e cpu-clock:u -F 5000 --call-graph dwarf,512")
    options = [] if has_debug_files else ["--symfs", tmp_path]
    for path in map(Path, [program, *re.findall(r"/\S+", output_of("ldd", program))]):
        for copy in {tmp_path / each.relative_to("/") for each in (path, path.resolve())}:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    rows = hotlens.report(data, "-g", "none", "-s", "dso,data", *options)
    names = [row["Data"] for row in rows if "libc" in row["Shared Object"] and row["Data"][0] != "("]
    assert names[0] in ("page.text[]", "page.copy[]")
