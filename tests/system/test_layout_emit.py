"""`layout --emit` moves a class's data members, and nothing else."""

import subprocess

import pytest

from support.accesses import record_accesses
from support.elf import Elf

WALK = """
extern "C" __attribute__((noinline)) long walk(Item **all, long n) {
    long sum = 0;
    while (n--) sum += all[n]->total();
    return sum;
}
int main() { Item item; return item.total(); }
"""


@pytest.fixture
def emit(hotlens, lab, tmp_path):
    """The new definition and the warnings, once the program has given the same result with it."""
    def run(definition, other_file=None, hides_other=False):
        def build(text, folder):
            files = {"item.h": text, "main.cc": f'#include "item.h"\n{WALK}'}
            if other_file:
                files["other.cc"] = f'#include "item.h"\n{other_file}'
            folder.mkdir()
            for name, content in files.items():
                (folder / name).write_bytes(content.encode())
            subprocess.run(["g++", "-O1", "-g", "-o", "program", *list(files)[1:]], cwd=folder, check=True)
            return subprocess.run([folder / "program"]).returncode

        expected = build(definition, tmp_path / "old")
        if hides_other:
            (tmp_path / "old/other.cc").unlink()
        data = record_accesses(tmp_path / "perf.data", Elf(tmp_path / "old/program"), "walk")
        result = hotlens("layout", "-i", data, "--emit", "Item")
        assert "debug data" not in result.stderr and "as it is" not in result.stderr
        assert build(result.stdout, tmp_path / "new") == expected
        return result.output.decode().removesuffix("\n"), result.stderr
    return run


BEFORE = """class Item {
 public:
  // Adds them up.
  long total() const { return a + b + c; }

 private:
  // ---- state ----
  char one[100];  // cold, and this
                  // goes on
  void first();
  /* About a. */
  long a = 1;

  // The members below are checked.
  char two[100];
  long b = 2;
  static int count;

  // Helpers

  struct Helper { int x; };
  char three[100];
  long c = 3;  // about c
  void last();
};"""
AFTER = """class Item {
 public:
  // Adds them up.
  long total() const { return a + b + c; }

 private:
  // ---- state ----
  /* About a. */
  long a = 1;
  void first();
  long b = 2;

  // The members below are checked.
  long c = 3;  // about c
  char one[100];  // cold, and this
                  // goes on
  static int count;

  // Helpers

  struct Helper { int x; };
  char two[100];
  char three[100];
  void last();
};"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_members_and_their_own_comments_move(emit, newline):
    assert emit(BEFORE.replace("\n", newline)) == (AFTER, "")


def test_a_member_keeps_its_access_and_so_does_all_else(emit):
    emitted, _ = emit("""class Item {
  public:
    char one[100];
    long total() const { return a + b; }
    char two[100];
  private:
    long a = 1;
    char three[100];
  protected:
    long b = 2;
};""")
    assert emitted == """class Item {
  public:
    long total() const { return a + b; }
  private:
    long a = 1;
  protected:
    long b = 2;
  public:
    char one[100];
    char two[100];
  private:
    char three[100];
};"""


def test_members_stay_after_what_they_use_and_before_what_uses_them(emit):
    emitted, _ = emit("""struct Item {
    char one[100];
    long a = 1;
    static_assert(sizeof(one) == 100, "");
    static constexpr int N = sizeof(a);
    char two[N * 20];
    long c = 5;
    long total() const { return a + c; }
};""")
    assert emitted.index("long c") < emitted.index("char one") < emitted.index("static_assert")
    assert emitted.index("int N") < emitted.index("char two")


def test_nested_types_and_conditionals(emit):
    emitted, _ = emit("""struct Item {
    long a = 1;
    char one[100];
    struct Node { long value = 4; } first;
    char two[100];
    enum { SOME = 3 } kind;
    using Count = int;
#ifndef NEVER
    Count c[SOME] = { 7 };  // guarded
    long total() const { return a + c[0] + second.value; }
#endif  // NEVER
    char three[100];
    Node second;
};""")
    assert "    struct Node { long value = 4; };\n" in emitted and "#endif  // NEVER" in emitted
    assert emitted.index("Node second") < emitted.index("char one")


CHAINED = """struct Item {
    %s
    long total() const { return a + b + c; }
    long twice() const { return 2 * seed; }
    long a = 1;
    char one[100];
    long seed = 20;
    char two[100];
    long b%s;
    char three[100];
    long c = 3;
};"""
OUTSIDE = "Item::Item(int a) : b(seed + a), c{ 3 } {}"


@pytest.mark.parametrize("inside, initialiser, files", [
    ("", " = seed + 1", {}),
    ("", "{ twice() }", {}),
    ("Item() : b(this->seed) {}", "", {}),
    ("Item(int = 1);", "", {"other_file": OUTSIDE}),
])
def test_a_member_stays_after_those_that_its_initialiser_reads(emit, inside, initialiser, files):
    emitted, warnings = emit(CHAINED % (inside, initialiser), **files)
    assert emitted.index("long seed") < emitted.index("long b") < emitted.index("char three")
    assert "b after seed" in warnings and "not found" not in warnings
    assert ("-Wreorder" in warnings) == bool(files) and ("b after a" in warnings) == ("twice" in initialiser)


def test_a_parameter_is_no_member(emit):
    emitted, warnings = emit(CHAINED % ("Item(long seed = 9) : b(seed) {}", ""))
    assert emitted.index("long b") < emitted.index("long seed = 20") and not warnings


def test_what_cannot_be_seen_is_told(emit):
    inside = "struct Part { Part(Item *) {} }; Item(); Part part{ this }; Item *self = this;"
    _, warnings = emit(CHAINED % (inside, " = 2"), other_file="Item::Item() {}", hides_other=True)
    assert "constructor's source was not found" in warnings and "part is initialised with `this`" in warnings
