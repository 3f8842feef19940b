"""Fields that share their bytes: the variants of Rust's enums, and the arms of C's unions."""

import re
from pathlib import Path

import pytest

from support.accesses import fields_by_function, record_accesses

ENUMS = (Path(__file__).parent / "data_types/enums.rs").read_text()
EXPECTED = {name: set(fields.split())
            for fields, name in re.findall(r"^// (.*)\n#\[no_mangle.*\npub fn (\w+)", ENUMS, re.M)}


def own_fields(found):
    return {field for kind, field in found
            if kind.startswith("struct program::") and "(tag)" not in (field or "(tag)")}


def samples_by_path(hotlens, data, name):
    [found] = hotlens("annotate", "-i", data, "--json", f"--data-type={name}").json()["sections"][0]["types"]
    return {row["path"]: row["costs"][0]["samples"] for row in found["rows"]
            if row.get("costs", [{}])[0].get("samples")}


@pytest.mark.parametrize("flags", ["-O", "-Copt-level=1",
                                   "-O -Crelocation-model=static", "-Copt-level=0"])
def test_the_tag_tells_the_variant(hotlens, lab, tmp_path, flags):
    program = lab.compile(ENUMS, f"-g {flags}", "rustc")
    found = fields_by_function(hotlens, tmp_path / "perf.data", program, EXPECTED)
    assert {name: own_fields(found[name]) for name in EXPECTED} == EXPECTED


def test_a_load_that_serves_two_variants_is_charged_to_neither(hotlens, lab, tmp_path):
    program = lab.compile(ENUMS, "-g -O", "rustc")
    found = fields_by_function(hotlens, tmp_path / "all", program, ["either"])
    assert own_fields(found["either"]) == {"A.__0|B.__0"}
    data = record_accesses(tmp_path / "perf.data", program, "either", pattern=r"0x8\(%rdi\)")
    assert samples_by_path(hotlens, data, "Op") == {None: 100}


def test_variants_in_a_layout(hotlens, lab, tmp_path):
    program = lab.compile(ENUMS, "-g -O", "rustc")
    data = record_accesses(tmp_path / "perf.data", program, "table", pattern=r"0x8\(%rdi\)")
    assert samples_by_path(hotlens, data, "Op") == {None: 500} | {
        name + field: 100 for name in "BDEGH" for field in ("", ".__0")}


SPILLED = """
#[repr(u64)] pub enum Op { A(u64), B(u64), C(u64) }
#[no_mangle] #[inline(never)]
pub fn spilled(op: &Op) -> u64 {
    let mut found = 0;
    unsafe {
        std::arch::asm!("mov qword ptr [rsp - 8], 1", "cmp {op}, 0", "je 2f", "mov {tag}, [{op}]",
                        "cmp {tag}, [rsp - 8]", "jne 2f", "mov {found}, [{op} + 8]", "2:",
                        op = in(reg) op, tag = out(reg) _, found = inout(reg) found);
    }
    found
}
fn main() { std::hint::black_box(spilled as fn(&Op) -> u64); }"""


def test_a_tag_that_is_compared_with_a_spilled_constant(hotlens, lab, tmp_path):
    program = lab.compile(SPILLED, "-g -O -Awarnings", "rustc")
    found = fields_by_function(hotlens, tmp_path / "all", program, ["spilled"])
    assert own_fields(found["spilled"]) == {"B.__0"}


UNIONS = """
union shape { struct { long kind, size; } ring; struct { long kind, size; } box; double area; };
struct value { long kind; union { long count; long handle; int small; }; };
long size_of(union shape *s) { return s->box.size; }
long handle_of(struct value *v) { return v->handle; }
int small_of(struct value *v) { return v->small; }
struct text { long length; }; struct list { long length; }; union any { struct text text; struct list list; };
static inline long length(const struct list *list) { return list->length; }
long named(union any *p) { return length(&p->list); }
int main(void) { return 0; }"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_arm_of_a_union_is_preferred(hotlens, lab, tmp_path, compiler):
    program = lab.compile(UNIONS, compiler=compiler)
    functions = ["size_of", "handle_of", "small_of", "named"]
    assert fields_by_function(hotlens, tmp_path / "all", program, functions) == {
        "named": {("union any", "list.length")},
        "size_of": {("union shape", "ring.size|box.size")},
        "handle_of": {("struct value", "count|handle")},
        "small_of": {("struct value", "small")},
    }
    data = record_accesses(tmp_path / "perf.data", program, "size_of", "handle_of", "small_of")
    assert samples_by_path(hotlens, data, "shape") == {None: 100}
    assert samples_by_path(hotlens, data, "value") == {None: 200, "small": 100}
