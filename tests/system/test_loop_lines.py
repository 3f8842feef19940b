"""A loop is labelled with the line that its author would point to, which the sources mark as /*L*/."""

import re

import pytest

from support import Recording

CXX = """
#include <numeric>
#include <vector>
#define CASE extern "C" __attribute__((noinline)) long
struct Node { Node *next; long value; };
struct Cursor {
    Node *at;
    bool valid() const { return at != nullptr; }
    void step() { at = at->next; }
};
static inline long length(Node *node) {
    long count = 0;
    for (; node; node = node->next) /*L inlined*/
        count++;
    return count;
}
long opaque(long);
CASE ranged(std::vector<std::vector<long>> &rows) {
    long sum = 0;
    for (auto &row : rows) { /*L ranged*/
        for (long each : row) /*L ranged*/
            sum += opaque(each);
    }
    return sum;
}
CASE accessor(Cursor cursor) {
    long sum = 0;
    while (cursor.valid()) { /*L accessor*/
        sum += cursor.at->value;
        cursor.step();
    }
    return sum;
}
CASE endless(long n) {
    while (true) { /*L endless*/
        // for all we know
        n = opaque(n);
        if (n < 0)
            return n;
    }
}
CASE spread(long n) {
    for (long i = 0; /*L spread*/
         i < n;
         i++)
        n = opaque(i);
    return n;
}
CASE library(std::vector<long> &all, long n) {
    while (opaque(n)) /*L library*/
        n = std::accumulate(all.begin(), all.end(), n); /*L library*/
    return n;
}
CASE inlined(Node *node) {
    return opaque(length(node));
}
__attribute__((weak)) long opaque(long n) { return n; }
int main() {}
"""
RUST = """
use std::hint::black_box;
#[no_mangle] #[inline(never)] pub fn ranged(all: &[u64], n: usize) -> u64 {
    let mut sum = 0u64;
    for i in 0..n { /*L ranged*/
        for each in all.iter() { /*L ranged*/
            sum = black_box(sum ^ each + i as u64);
        }
    }
    sum
}
#[no_mangle] #[inline(never)] pub fn chained(all: &[u64]) -> u64 {
    all.iter()
        .map(|each| black_box(*each))
        .sum() /*L chained*/
}
#[no_mangle] #[inline(never)] pub fn endless(mut n: u64) -> u64 {
    loop { /*L endless*/
        n = black_box(n + 1);
        if n == 7 { return n; }
    }
}
fn main() { black_box([ranged as *const (), chained as _, endless as _]); }
"""


def marked(source):
    lines = {}
    for number, line in enumerate(source.split("\n"), 1):
        if found := re.search(r"/\*L (\w+)", line):
            lines.setdefault(found[1], set()).add(number)
    return lines


def record(program, functions, path):
    recording = Recording()
    base = recording.load(program)
    for function in functions:
        recording.sample(base + program.address(function))
    return recording.write(path)


@pytest.mark.parametrize("source, compiler, flags", [
    (CXX, "g++", "-O2"), (CXX, "g++", "-Os"), (CXX, "clang++", "-O2"), (RUST, "rustc", "-O"),
], ids=["gcc", "gcc-Os", "clang", "rust"])
def test_each_loop_has_its_statement(hotlens, lab, tmp_path, source, compiler, flags):
    expected = marked(source)
    data = record(lab.compile(source, f"-g {flags}", compiler), expected, tmp_path / "perf.data")
    functions = hotlens("annotate", "-i", data, "--json").json()["functions"]
    assert {each["name"]: {loop["line"] for loop in each["loops"]} for each in functions} == expected
    assert all("/program." in loop["file"] for each in functions for loop in each["loops"])


def test_text_names_the_line_and_needs_no_source_file_for_a_plain_loop(hotlens, lab, tmp_path):
    program = lab.compile(CXX, "-g -O2", "g++", folder=tmp_path)
    data, (outer, inner) = record(program, ["ranged"], tmp_path / "perf.data"), sorted(marked(CXX)["ranged"])
    source, = tmp_path.glob("program.c*")
    for _ in range(2):
        text = hotlens("annotate", "-i", data, "--stdio2").stdout
        assert f"loop 1 at {source.name}:{outer}\n" in text
        assert f"loop 2 at {source.name}:{inner}, in loop 1\n" in text
        source.unlink(missing_ok=True)
    assert "loop 2, in loop 1\n" in hotlens("annotate", "-i", data, "--stdio2", "--no-source").stdout
