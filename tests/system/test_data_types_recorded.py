"""Members on real recordings. Page faults are exact on any machine; timers and watchpoints are one late."""

from collections import Counter
from pathlib import Path

import pytest

FAULTS = (Path(__file__).parent / "data_types/faults.c").read_text()
PAGE_FAULTS, PAGES = "-e page-faults:u -c 1 -d", 64
FETCH = "(instruction fetch) +0 (no field)"

CXX = """
#include <sys/mman.h>
namespace a { struct Item { long weight, price; }; }
namespace b { struct Item { long width, height; }; }
struct Base { long serial, colour; };
struct Derived : Base { long side; };
#define CASE extern "C" __attribute__((noinline))
CASE long first(a::Item *item) { return item->price; }
CASE long second(b::Item *item) { return item->height * 3; }
CASE long through_derived(Derived &derived) { return derived.colour * 5; }
template <typename T>
static T *fresh() { return (T *)mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0); }
int main() {
    long sum = 0;
    for (int i = 0; i < 64; i++)
        sum += first(fresh<a::Item>()) + second(fresh<b::Item>()) + through_derived(*fresh<Derived>());
    return sum != 0;
}
"""

RUST = """
#[repr(C)] pub struct P { id: u64, key: u64 }
extern "C" { fn mmap(at: usize, size: usize, access: i32, flags: i32, file: i32, offset: i64) -> *const P; }
#[no_mangle] #[inline(never)] pub fn one(p: &P) -> u64 { p.key }
fn black_box<T: Copy>(value: T) -> T { unsafe { std::ptr::read_volatile(&value) } }
fn main() {
    for _ in 0..64 { black_box(one(black_box(unsafe { &*mmap(0, 4096, 1, 0x22, -1, 0) }))); }
}
"""

GETTER = """
#include <stdlib.h>
struct node { long id; char gap[112]; struct node *next; };
enum { COUNT = 1 << 18 };
__attribute__((noinline)) struct node *next_of(const struct node *node) { return node->next; }
int main(void) {
    struct node *nodes = malloc(COUNT * sizeof *nodes), *at = nodes;
    for (long i = 0; i < COUNT; i++) nodes[i].next = &nodes[(i * 40501 + 12345) % COUNT];
    for (long i = 0; i < 4 * COUNT; i++) at = next_of(at);
    return !at;
}
"""

COLD_CODE = """
#include <sys/mman.h>
struct item { long key, price; } item = { 1, 2 };
__attribute__((noipa, aligned(4096), section("own_page"))) long price_of(struct item *p) { return p->price; }
int main(void) {
    for (int i = 0; i < 64; i++) {
        madvise(price_of, 4096, MADV_DONTNEED);
        price_of(&item);
    }
}
"""


def samples(hotlens, data, function, *options):
    rows = hotlens.report(data, "-n", "-s", "sym,typeoff", *options)
    return Counter({row["Data Type Offset"]: int(row["Samples"]) for row in rows
                    if row["Symbol"].split()[1].split(".")[0] == function})


def data_faults(hotlens, data, function):
    """Which function is the first to run in a page of code is up to the linker and the page cache."""
    return {cell: count for cell, count in samples(hotlens, data, function).items() if cell != FETCH}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("gcc", "-O2 -flto -fno-ipa-sra"), ("gcc", "-O2 -gsplit-dwarf"), ("clang", "-O2"),
])
def test_page_faults_in_c(hotlens, lab, compiler, flags):
    program = lab.compile(FAULTS, f"-g -fno-stack-clash-protection {flags}", compiler)
    data = lab.record(program, options=PAGE_FAULTS)
    assert data_faults(hotlens, data, "two_fields") == {"struct entry +0x8 (key)": PAGES,
                                                        "struct entry +0x1010 (w)": PAGES}
    assert data_faults(hotlens, data, "embedded") == {"struct outer +0x20 (inner.second)": PAGES}
    assert data_faults(hotlens, data, "one_bit_field") == {"struct flags +0 (kind)": PAGES}
    assert samples(hotlens, data, "local_struct")["struct big +0x40008 (pair.second)"] == 1


@pytest.mark.parametrize("compiler, flags", [("g++", "-O2 -gsplit-dwarf"), ("clang++", "-O2")])
def test_page_faults_in_cxx(hotlens, lab, compiler, flags):
    data = lab.record(lab.compile(CXX, f"-g {flags}", compiler), options=PAGE_FAULTS)
    assert data_faults(hotlens, data, "first") == {"struct a::Item +0x8 (price)": PAGES}
    assert data_faults(hotlens, data, "second") == {"struct b::Item +0x8 (height)": PAGES}
    assert data_faults(hotlens, data, "through_derived") == {"struct Derived +0x8 (colour)": PAGES}


def test_page_faults_in_rust(hotlens, lab):
    data = lab.record(lab.compile(RUST, "-g -O", "rustc"), options=PAGE_FAULTS)
    assert samples(hotlens, data, "one")["struct program::P +0x8 (key)"] == PAGES


def test_a_fault_on_code_is_not_charged_to_the_member_that_the_code_reads(hotlens, lab):
    data = lab.record(lab.compile(COLD_CODE, "-O2 -g -fcf-protection=none"), options=PAGE_FAULTS)
    found = samples(hotlens, data, "price_of")
    assert found[FETCH] >= PAGES and found["struct item +0x8 (price)"] <= 1


def test_a_timer_sample_after_a_cache_miss_is_charged_to_the_load(hotlens, lab):
    """next_of() is a load and a return. Nearly all of some hundred samples fall on the return."""
    program, field = lab.compile(GETTER, "-O2 -g -fcf-protection=none"), "struct node +0x78 (next)"
    data = lab.record(program)
    at = Counter(hotlens("script", "-i", data, "-F", "ip,sym,symoff").stdout.split())
    on_load, on_return = at["next_of+0x0"], at["next_of+0x4"]
    assert samples(hotlens, data, "next_of")[field] == on_return > 0
    assert samples(hotlens, data, "next_of", "--skid=off")[field] == on_load


def test_a_watchpoint_on_a_member_of_a_global(hotlens, lab):
    program = lab.compile(FAULTS, "-O2 -g -fno-pie -no-pie")
    data = lab.record(program, options=f"-e mem:{program.address('counters') + 8:#x}/8:w:u -c 1 -d")
    assert samples(hotlens, data, "main") == {"struct counters +0x8 (busy)": PAGES}
