"""The terminal browser, driven in tmux. The recordings are written, so that every figure is known."""

import os
import random
import re
import signal
from types import SimpleNamespace

import pytest

from support import Event, Recording, Trace
from support.terminal import Terminals
from support.trace import BRANCHY_PROGRAM

CALL_SIZE = 5
SOURCE = r"""
#define KEEP __attribute__((noipa))
struct item { long key; char gap[64]; struct { int low, high; } range; char flag; long weight; };
static inline long score(const struct item *item)
{
    return item->key * 7 + (item->key >> 3) + 5;
}
KEEP long leaf(struct item *item) { return item->range.high; }
KEEP long scan(struct item *items, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++) {
        sum += score(&items[i]); /* größe */
        sum ^= leaf(&items[i]);
        items[i].weight = sum;
    }
    return sum;
}
KEEP long peek(struct item *item) { return item->key; }
struct item items[4];
int main(int count, char **words) { return scan(items, count) + peek(items); }
"""


@pytest.fixture
def terminal(hotlens):
    with Terminals(hotlens) as terminals:
        yield terminals


@pytest.fixture(scope="module")
def case(lab, tmp_path_factory):
    """Of 100 samples: 40 and 20 in scan, 25 in leaf, 10 in peek on another thread, 5 in a missing library."""
    program = lab.compile(SOURCE, "-O2 -g")
    clock, faults = (Event(name, "ip tid time period callchain") for name in ("cpu-clock", "page-faults"))
    recording = Recording(clock, faults)
    base = recording.load(program)
    recording.mmap2("/nowhere/libgone.so", 0x7000_0000, 0x1000)
    recording.comm("helper", tid=101)

    def sample(function, pattern, count, callers=(), event=clock, **fields):
        address = base + program.find(function, pattern).address
        returns = [base + program.find(caller, f"call.*<{callee}>").address + CALL_SIZE
                   for callee, caller in zip((function, *callers), callers)]
        recording.sample(address, event, count=count, exact=True, callchain=[address, *returns],
                         **{"period": 1000} | fields)

    sample("scan", r"mov +\(%r\w+\),", 40, ["main"])
    sample("scan", r"mov +%r\w+,-?0x\w+\(%r", 20, ["main"])
    sample("leaf", "0x4c", 25, ["scan", "main"])
    sample("peek", r"\(%rdi\)", 10, ["main"], tid=101)
    recording.sample(0x7000_0010, clock, count=5, period=1000, callchain=[0x7000_0010])
    sample("leaf", "0x4c", 3, ["scan", "main"], faults)
    sample("scan", r"mov +%r\w+,-?0x\w+\(%r", 1, ["main"], faults, period=9000)
    data = tmp_path_factory.mktemp("browser") / "perf.data"
    recording.write(data)
    return SimpleNamespace(program=program, data=data)


@pytest.fixture(scope="module")
def branches(lab, tmp_path_factory):
    trace = Trace(lab, lab.compile(BRANCHY_PROGRAM, "-O2 -g -Wl,-z,now -m64"), "work")
    data = tmp_path_factory.mktemp("branches") / "perf.data"
    trace.recording(counters=True).write(data)
    return data


def report(terminal, case, *arguments, **options):
    opened = terminal("report", "-i", case.data, "--no-children", *arguments, **options)
    opened.selects(r"60\.00%")
    return opened


def listing(terminal, case, *arguments, **options):
    opened = terminal("annotate", "-i", case.data, "--no-code-with-type", "scan", *arguments, **options)
    opened.selects(r"mov +\(%r")
    return opened


def test_the_list_has_the_rows_of_the_text_report(terminal, case, hotlens):
    rows = hotlens.report(case.data, "--no-children", "-g", "none", "-n")[:4]
    screen = report(terminal, case, "-n")

    screen.shows(r"\n".join(f".*{re.escape(row['Overhead'])} +{row['Samples']} .*{row['Command']} .*"
                            f"{re.escape(row['Symbol'])}" for row in rows))
    screen.press("q").ends()


def test_zooms_and_filters_narrow_the_list_and_left_undoes_them(terminal, case):
    screen = report(terminal, case)

    screen.press("d").shows(r"\[program\]  3 of 4 rows, 95\.00%", without="libgone")
    screen.press("End", "t").shows(r"\[helper\]  1 of 4 rows, 10\.00%", without="scan")
    screen.press("Left").shows("scan", without="libgone")
    screen.selects("peek")
    screen.press("d", "/", "LEAX", "BSpace", "Enter").shows(r"1 of 4 rows, 25\.00%")
    screen.press("Left", "L", "20", "Enter").shows(r"2 of 4 rows, 85\.00%")
    screen.press("k").shows("0 of 4 rows")
    screen.press("Enter", "+", "d", "t", "Q").ends()


def test_call_chains_fold_and_lead_to_their_functions(terminal, case):
    screen = report(terminal, case)

    screen.press("Down", "+").shows(r"leaf\n +25\.00% leaf\n +scan\n +main\n")
    screen.press("Down", "Down", "Enter").shows(r"^ scan at program\.c:9 has 60\.00% of all .* cpu-clock ")
    screen.press("Left", "C").selects(r"\[\.\] leaf")
    screen.shows("scan", without="main")
    screen.press("E").shows(r"40\.00% score \(inlined\)")
    screen.press("Q").ends()


def test_single_samples_of_a_row_and_those_around_one(terminal, loaded, tmp_path):
    recording, at = loaded(Event(fields="ip tid time period cpu"))
    recording.comm("helper", tid=101)
    for step in range(40):
        recording.sample(at("alpha", 4) if step % 4 == 1 else at("beta"), time=2 * 10**9 + step * 10**6)
        recording.sample(at("alpha", 4), time=2 * 10**9 + step * 10**6, tid=101, cpu=3)
    data = recording.write(tmp_path / "data")
    screen = terminal("report", "-i", data, "--samples", "4", "--sample-context", "1ms")

    screen.selects(r"50\.00%")
    screen.press("End", "S")
    screen.shows(r"4 samples  of the row.*\n.*\n(.2\.0\d+ +0 .*100:three .* alpha\+0x4 .*\n){4}")
    screen.press("Enter")
    screen.shows(r"3 samples  of the thread, within 1 ms\n.*\n.* beta\+0x0.*\n.*\n.* beta\+0x0")
    screen.selects(r"alpha\+0x4")
    screen.press("Down", "a").shows("^ beta ")
    screen.press("Q").ends()
    screen = terminal("report", "-i", data)
    screen.selects(r"50\.00%")
    screen.press("S").shows("Start again with --samples")
    screen.press("q").ends()


def test_events_sort_keys_header_and_help(terminal, case):
    screen = report(terminal, case)

    screen.press("Tab").shows(r"page-faults \(2 of 2.* 4 samples(.|\n)*75\.00%.*scan")
    screen.press("BTab", "s", "srcline", "Enter").shows(r"40\.00%.*program\.c:6")
    screen.press("Down", "Down", "Enter").selects(r"33\.33.*mov +%r")
    screen.press("q", "s", "cpu", "Enter").shows("Start again with -s cpu")
    screen.press("s", "nonsense", "Enter").shows('no key "nonsense"')
    screen.press("i").shows("hostname +example")
    screen.press("q", "h").shows("zoom into this row's binary")
    screen.press("q", "q").ends()


def test_warnings_are_shown_inside_and_printed_afterwards(terminal, case):
    screen = report(terminal, case)

    screen.shows("W 1 warning$")
    screen.press("End", "Enter").shows("/nowhere/libgone.so")
    screen.press("W").shows(r"Warnings\n.*/nowhere/libgone\.so")
    assert "warning: /nowhere/libgone.so" in screen.press("Q").ends().stderr


def test_hot_instructions_jumps_and_calls_are_followed_and_left(terminal, case):
    screen = listing(terminal, case)

    screen.selects(r"66\.67")
    screen.press("Tab").selects(r"33\.33")
    screen.press("Tab").selects(r"66\.67")
    label = screen.press("/", "jne", "Enter").selects(r"└─.*jne +(\w+)")[1]
    screen.shows(f"{label}:┌→")
    screen.press("j").shows("jne", without="┌→")
    screen.press("Enter").selects(f" {label}:")
    screen.press("Left").selects("jne")
    screen.press("/", "call", "Enter", "Enter").shows(r"^ leaf at program\.c:8 has 25\.00%")
    screen.press("Left").selects("call +leaf")
    screen.press("/", "no such text", "Enter").shows("Not found: no such text")
    screen.press("H").selects(r"66\.67")
    screen.press("Left").shows("Shared Object")
    screen.press("q").ends()


def test_the_listings_switches(terminal, case):
    screen = listing(terminal, case)
    load = case.program.find("scan", r"mov +\(%r\w+\),")

    screen.press("p").selects(r" 40\.00 ")
    screen.press("t").selects(" 40000 ")
    screen.press("t").selects(" 40 ")
    screen.press("t", "p", "E", "H").shows(r"75\.00% of all samples .* page-faults ")
    screen.press("p").shows(r"\[global period\](.|\n)* 75\.00 ")
    screen.press("b").shows(r"\[global hits\](.|\n)* 25\.00 ")
    screen.press("E", "H", "T").selects(r"# data-type: struct item \+0 \(key\)")
    screen.press("k").shows(r"program\.c:6   \[score\] return item->key")
    screen.press("k", "s").shows("mov", without="return item")
    screen.press("o").selects(f"{load.address:x}:")
    screen.press("x").selects(f"{load.address:x}: 4. 8b")
    screen.press("J").shows(r" 1 +[0-9a-f]+: ")
    screen.press("c").shows("Cycles need branch stacks")
    screen.press("Q").ends()


def test_options_of_annotate_carry_over(terminal, case):
    listing(terminal, case, "-n", "--no-source").shows(r"▶ +40 ", without="return item")


def test_inlined_code_cold_stretches_and_loops_fold(terminal, case):
    screen = listing(terminal, case)

    screen.press("i").shows(r"\+ \.\.\. \d+ instructions \[score\] inlined at program\.c:13")
    screen.shows(r"┌loop 1(.|\n)*66\.67 .* mov +\(%r")  # too short a stretch to fold, and still in its loop
    screen.press("i", "u").shows(r"\+ \.\.\. \d+ instructions", without=r"push|inlined at")
    screen.press("/", "push", "Enter").selects("push")
    screen.press("u", "Home", "+").selects(r"100\.00\) .*\+ \.\.\. \d+ instructions")
    screen.press("Enter").shows(r"66\.67.*mov")
    screen.press("Q").ends()


def test_source_and_assembly_are_linked_both_ways(terminal, case):
    screen = listing(terminal, case, size=(160, 50))

    screen.shows(r"^▎ +66\.67 +13 +sum \+= score.*größe")
    screen.press("S", "/", ".weight", "Enter").selects(r"33\.33 +15 ")
    screen.shows(r"│▎ +33\.33 .*mov +%r")
    screen.press("Enter").selects(r"33\.33 .*mov +%r")
    screen.resize(100, 50).shows(r"\(33\.33\).*items\[i\]\.weight = sum", without="Line program")
    screen.press("v").shows("Line program")
    screen.press("Q").ends()


def test_the_instructions_that_feed_the_selected_one_are_marked(terminal, lab, tmp_path):
    program = lab.compile({"program.s": """
        .globl main
        .type main, @function
        main: mov $1, %eax
        mov $2, %eax
        mov $3, %ecx
        mov $4, %edx
        test %edi, %edi
        je 1f
        mov $5, %eax
        1: add %ecx, %eax
        mov $6, %ecx
        ret
        .size main, . - main
        .section .note.GNU-stack
    """}, "")
    recording = Recording()
    recording.sample(recording.load(program) + program.find("main", "add").address)
    recording.write(tmp_path / "perf.data")
    screen = terminal("annotate", "-i", tmp_path / "perf.data")

    screen.shows(r"add(.|\n)*h help")
    assert re.findall(r"● mov +\$0x(\d)", screen.screen) == ["2", "3", "5"]
    assert screen.screen.count("●") == 3


def test_from_an_instruction_to_its_struct_and_on_to_other_code(terminal, case):
    screen = listing(terminal, case)

    screen.press("Enter").shows(r"struct item  96 bytes  95 samples, 95\.00% of cpu-clock")
    screen.selects(r"52\.63 .* 0 +0x8 +long int key")
    screen.shows(r"cache line 1(.|\n)* 26\.32 .*0x4c +0x4 +int high(.|\n)*"
                 r"/\* hole \*/\n +21\.05 \S* +21\.05 +0x58")
    screen.shows(r"line 0 +█{8}·{56} ← key")
    screen.press("Enter").shows("key of struct item  2 sampled, 0 more in sampled functions")
    screen.shows(r"42\.11 .* R +scan(.|\n)*10\.53 .*peek")
    screen.press("Down", "Enter").shows(r"^ peek at \S+ has 10\.00%")
    screen.selects(r"mov +\(%rdi\),%rax")
    screen.press("e").shows("evidence(.|\n)*item")
    screen.press("Q").ends()


def test_a_member_leads_to_instructions_without_samples_too(terminal, lab, tmp_path):
    program = lab.compile("""struct two { volatile long hot, cold; } two;
        __attribute__((noipa)) long use(struct two *p) { p->cold = 5; p->hot = 6; return p->hot; }
        int main(void) { two.cold = 7; return use(&two); }""", "-O2 -g")
    recording = Recording()
    recording.sample(recording.load(program) + program.find("use", "0x6").address, exact=True)
    screen = terminal("annotate", "-i", recording.write(tmp_path / "perf.data"), "--data-type=two")

    screen.selects("hot")
    screen.press("Enter").shows(r"1 sampled, 1 more(.|\n)*100\.00 .* W +use +movq +\$0x6.*\n +R +use +mov ")
    screen.press("q", "Down", "Enter").shows(r"cold of struct two  0 sampled, 1 more")
    screen.press("Enter").selects(r"movq +\$0x5")
    screen.press("Q").ends()


def test_keys_may_come_while_types_are_found(terminal, case):
    screen = report(terminal, case)

    screen.press("T", "h").shows("Among the types")
    screen.press("q").selects("struct item")
    report(terminal, case).press("T", "L", "Q").ends()


@pytest.mark.parametrize("style, chain", [("flat", r"25\.00% leaf\n +scan\n +main\n"),
                                          ("folded", r"25\.00% leaf;scan;main\n")])
def test_flat_and_folded_chains(terminal, case, style, chain):
    screen = report(terminal, case, "-g", f"{style},0.5,callee")

    screen.press("E").shows(chain)
    screen.shows(r"40\.00% score \(inlined\)[\s;]+scan[\s;]+main\n +20\.00% scan[\s;]+main")
    screen.press("Down", "+").shows(chain, without="score")
    screen.press("Q").ends()


def test_types_open_from_the_list_and_from_the_command_line(terminal, case):
    report(terminal, case).press("T").selects(r"95\.00% +75\.00% +20\.00% +96  █+ struct item")
    terminal("annotate", "-i", case.data, "--data-type=item").selects("key")
    assert "struct item" in terminal("annotate", "-i", case.data, "--data-type=itme").ends(1).stderr


def test_layout_advice_is_that_of_the_layout_command(terminal, case, hotlens):
    advice = hotlens("layout", "-i", case.data, "item").lines
    screen = terminal("annotate", "-i", case.data, "--data-type=item", size=(200, 100))

    screen.selects("key")
    screen.press("L").shows(r"Layout advice$(.|\n)*q close")
    assert "weight" in "".join(advice)
    assert " ".join(" ".join(advice).split()) in " ".join(screen.screen.split())
    screen.press("Q").ends()


def test_a_mistyped_function_is_an_error_before_any_screen(terminal, case):
    assert "nearest sampled names: scan," in terminal("annotate", "-i", case.data, "scna").ends(1).stderr


def test_branch_stacks_show_cycles_counters_blocks_and_indirect_targets(terminal, branches):
    screen = terminal("annotate", "-i", branches, "dispatch", size=(130, 50))

    screen.shows(r"Executed +IPC +Cycles(.|\n)* 24 .*\|A")
    screen.press("c").shows(r"\(min/max\)(.|\n)*\d\.\d\d\(\d+/\d+\)")
    screen.press("B").shows("instructions:u = A")
    screen.press("q", "/", "*%r", "Enter", "Enter").shows(r"Go to\n.*% +dispatch\+0x")
    screen.press("Enter").selects(r"[0-9a-f]+: ")
    screen.press("q", "b").shows(r"Blocks(.|\n)*program\.c:\d+ -> ")
    screen.press("q", "/", "compare", "Enter", "Enter").shows("The source, (.|\n)*The target, ")
    screen.press("Escape").shows("h help", without="The source, ")
    screen.press("Q").ends()


def test_p_writes_the_page_and_never_over_a_file(terminal, case):
    screen = listing(terminal, case, size=(160, 10))

    screen.press("P").shows("Written to scan.annotation$")
    screen.press("P").shows("Written to scan.annotation.1")
    screen.press("q", "P").shows("Written to perf.hist")
    written = (screen.folder / "scan.annotation").read_text()
    assert re.search(r"sum \+= score(.|\n)*66\.67 .*mov(.|\n)*ret", written)
    assert re.search(r"25\.00%.*leaf", (screen.folder / "perf.hist").read_text())


@pytest.mark.parametrize("env", [{"LC_ALL": "C", "NO_COLOR": "1"}, {"LC_ALL": "xx_XX", "TERM": "vt100"}])
def test_a_small_terminal_without_colour_or_unicode(terminal, case, env):
    screen = listing(terminal, case, size=(80, 24), env=env)

    screen.shows(r"gr\\xc3\\xb6(.|\n)*h help")
    coloured = screen.tmux("capture-pane", "-p", "-e")
    assert coloured.isascii() and not re.search(r"\x1b\[[34][0-8]", coloured)
    screen.press("Q").ends()


def test_a_long_name_keeps_its_method_in_sight(terminal, lab, tmp_path):
    program = lab.compile("#include <map>\n#include <string>\nstd::map<std::string, std::string> m;"
                          'int main() { m[""]; }', "-O0", "g++")
    recording = Recording()
    (method,) = filter(re.compile("_ZNSt3map.*lower_bound").match, program.symbols)
    recording.sample(recording.load(program) + program.address(method))
    screen = terminal("report", "-i", recording.write(tmp_path / "perf.data"), "-s", "sym", size=(80, 24))

    screen.selects(r"std::map<\.\.\.>::lower_bound")
    screen.press("Right").shows("basic_string<char")
    screen.press("Q").ends()


def test_control_characters_in_names_stay_text(terminal, tmp_path):
    recording = Recording()
    recording.comm("a\x1b[2Jb\n")
    recording.sample(0x1000)
    recording.write(tmp_path / "perf.data")

    terminal("report", "-i", tmp_path / "perf.data").selects(r"a\\x1b\[2Jb\\x0a")


def test_a_recording_without_samples(terminal, tmp_path):
    Recording().write(tmp_path / "perf.data")
    screen = terminal("annotate", "-i", tmp_path / "perf.data")

    screen.shows("No samples")
    assert "has no samples" in screen.press(*"adtTqb+P", "Tab", "Q").ends().stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(terminal, case, number):
    screen = report(terminal, case)

    os.kill(screen.pid, number)
    screen.ends(128 + number)


def test_without_a_capable_terminal_there_is_text_or_an_error(terminal, case, hotlens):
    assert "needs a terminal" in hotlens("report", "-i", case.data, "--tui", status=1).stderr
    screen = terminal("report", "-i", case.data, "-g", "none", env={"TERM": "dumb"}).ends()
    screen.shows("# Samples")


# Not q or Q, which would end the run early.
KEYS = [*"adtkLTsbiPecEC+-/nNHSuvoOxjJpmBW<>hfz7", *["Enter", "Down", "Left"] * 6, "Up", "Right", "Tab",
        "BTab", "PPage", "NPage", "Home", "End", "Space", "BSpace", "C-l", "C-u", "é", "漢"]


@pytest.mark.parametrize("seed", range(4))
def test_random_keys_and_sizes(terminal, case, branches, seed):
    chance = random.Random(seed)
    screen = terminal("annotate", "-i", branches if seed % 2 else case.data)

    screen.shows("h help")
    for _ in range(8):
        screen.resize(*chance.choice([(1, 1), (7, 3), (30, 6), (61, 17), (80, 24), (170, 30)]))
        screen.press(*chance.choices(KEYS, k=60))
        screen.await_reading()
    screen.resize(100, 30)
    # The first Enter closes a question, if one is open, or opens one that the second closes.
    screen.press("Enter", "Q", "Enter", "Q").ends()
