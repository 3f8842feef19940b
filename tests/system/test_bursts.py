"""The bursts of `run --deep` in every view. The recordings are written, so that every figure is known."""

import random
import re
from collections import Counter

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER, burst_data, deep_events
from support.terminal import Terminals

# A loop that calls work(), which is a loop too. Each instruction that matters has a label.
PROGRAM = {
    "loops.s": """
    .globl main
    .type main, @function
main: nop
again: call work
after: dec %edx
outer: jne again
done: ret
    .size main, .-main
    .type work, @function
work: xor %eax, %eax
head: dec %ecx
back: jne head
leave_: ret
    .size work, .-work
    .section .note.GNU-stack, ""
"""
}
LABELS = "main again after outer done work head back leave_".split()


class Loops:
    """A deep recording of PROGRAM. A path is a list of labels."""

    def __init__(self, program, folder, *events):
        self.recording, self.folder = Recording(*(events or deep_events())), folder
        base = self.recording.load(program)
        self.at = {label: base + program.address(label) for label in LABELS}

    def sample(self, label, **more):
        callers = [self.at["after"]] * (LABELS.index(label) >= LABELS.index("work"))
        self.recording.sample(self.at[label], callchain=[CONTEXT_USER, self.at[label], *callers], **more)

    def burst(self, path, **more):
        """It does not reach the path's last label."""
        branches = [(self.at[source], self.at[target]) for source, target in zip(path, path[1:])
                    if LABELS.index(target) != LABELS.index(source) + 1]
        self.recording.burst(self.at[path[0]], self.at[path[-1]], branches, instructions=len(path) - 1,
                             **more)

    def write(self, name="data", *how):
        return self.recording.write(self.folder / name, *how)


def call(trips):
    """One trip of the outer loop."""
    return ["again", "work", *["head", "back"] * trips, "leave_", "after", "outer"]


@pytest.fixture
def make(lab, tmp_path):
    return lambda *events: Loops(lab.compile(PROGRAM, "-g"), tmp_path, *events)


@pytest.fixture
def loops(make):
    """Three samples in work() and one in main(), and two bursts of a call with four trips."""
    loops = make()
    loops.sample("back", count=3)
    loops.sample("outer")
    loops.burst(call(4))
    loops.burst(call(4), tid=101, cpu=1, time=2 * 10**9)
    return loops


def listing(hotlens, data, function, *arguments):
    (found,) = hotlens("annotate", "-i", data, "--json", function, *arguments).json()["functions"]
    return found


def executed(hotlens, data, *arguments):
    return [insn["executed"] for insn in listing(hotlens, data, "work", *arguments)["instructions"]]


def loop_heading(hotlens, data, function):
    text = hotlens("annotate", "-i", data, "--stdio2", function).stdout
    return re.search(r"loop 1(?: at \S+)?: (.*)", text)[1]


# They stand for no time


@pytest.mark.parametrize("command", [
    "report --stdio -n", "report --stdio --group", "report --json", "report --stdio -s type,tid,cpu",
    "annotate --data-type --stdio", "annotate --type-stat --data-type --stdio", "layout --stdio",
    "export --format folded -o -", "export --format csv -o -", "export --format callgrind -o -",
    "export --format pprof -o -",
])
def test_a_view_of_time_is_the_same_without_them(hotlens, make, loops, command):
    deep = hotlens(*command.split(), "-i", loops.write(), status=None)
    plain = make(deep_events()[0])
    plain.sample("back", count=3)
    plain.sample("outer")
    assert hotlens(*command.split(), "-i", plain.write(), status=None) == deep
    assert deep.output or deep.stderr


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_stats_and_header_list_the_event(hotlens, loops, form):
    data = loops.write("data", form)
    stats = hotlens("report", "-i", data, "--stats", "--json").json()
    assert [(each["name"], each["samples"]) for each in stats["events"]] == [
        ("cpu-clock:u", 4), ("bursts:u", 2)]
    assert "name = bursts:u" in hotlens("report", "-i", data, "--header-only").stdout
    assert executed(hotlens, data) == [2, 8, 8, 2]


@pytest.mark.parametrize("misaligned, field", [(0, "struct pair"), (10, "struct pair"), (11, "(unknown)")])
def test_traced_addresses_check_the_inferred_field(hotlens, lab, tmp_path, misaligned, field):
    source = "struct pair { long a; int b, c; }; int get(struct pair *p) { return p->c; } int main(void) {}"
    program = lab.compile(source, "-O1 -g -no-pie")
    load, leave = (each.address for each in program.instructions("get")[-2:])
    recording = Recording(*deep_events())
    recording.load(program)
    recording.sample(leave, callchain=[CONTEXT_USER, leave])
    for trip in range(100):
        recording.burst(load, leave, facts=[(load, "address", 0x7000 + (8 if trip < misaligned else 12))])
    assert [row["Data Type"] for row in hotlens.report(recording.write(tmp_path / "perf.data"), "-s", "type",
                                                       "--no-children", "-g", "none")] == [field]


def test_they_are_no_column_beside_counters(hotlens, make):
    misses = Event("cache-misses:u", "ip tid time cpu period")
    loops = make(*deep_events(), misses)
    loops.sample("back")
    loops.recording.sample(loops.at["head"], misses)
    loops.burst(call(4))
    work = listing(hotlens, loops.write(), "work", "--group")
    assert [each["name"] for each in work["events"]] == ["cpu-clock:u", "cache-misses:u"]
    assert [insn["executed"] for insn in work["instructions"]] == [1, 4, 4, 1]


def test_bursts_alone_are_no_samples(hotlens, make):
    loops = make()
    loops.burst(call(2))
    assert "has no samples" in hotlens("report", "-i", loops.write(), "--stdio").stderr


def test_a_listing_counts_samples_unless_asked(hotlens, loops):
    data = loops.write()
    assert "has 75.00% of all samples" in hotlens("annotate", "-i", data, "--stdio2", "work").stdout
    assert listing(hotlens, data, "work", "--branch-ends")["counted"] == "branch_ends"


@pytest.mark.parametrize("option", ["--tid=100", "--cpu=0", "--time=0,1.5", "--comms=program"])
def test_filters_choose_among_them(hotlens, make, option):
    loops = make()
    loops.recording.comm("program")
    loops.recording.comm("other", tid=101)
    loops.sample("back")
    loops.burst(call(4))
    loops.burst(call(9), tid=101, cpu=1, time=2 * 10**9)
    assert executed(hotlens, loops.write(), option) == [1, 4, 4, 1]


@pytest.mark.parametrize("names, bursts", [("deep plain", 2), ("plain deep", 2), ("deep deep", 4)])
def test_merged_recordings_add_up(hotlens, make, loops, names, bursts):
    plain = make(deep_events()[0])
    plain.sample("back", count=4)
    first, second = ({"deep": loops, "plain": plain}[name].write(f"{name}{number}")
                     for number, name in enumerate(names.split()))
    (table,) = hotlens("report", "-i", first, "-i", second, "--json").json()["tables"]
    assert [(each["name"], each["samples"]) for each in table["events"]] == [("cpu-clock:u", 8)]
    assert executed(hotlens, first, "-i", second) == [bursts, 4 * bursts, 4 * bursts, bursts]


def test_merged_with_real_branch_stacks_each_event_keeps_its_kind(hotlens, make, loops):
    real = make(Event("cycles:u", "ip tid time period branch_stack"))
    real.recording.sample(real.at["head"], branch_stack=[Branch(real.at["back"], real.at["head"], 7)] * 3)
    inputs = "-i", real.write("real"), "-i", loops.write()
    functions = hotlens("annotate", *inputs, "--json", "work").json()["functions"]
    assert [(each["events"][0]["name"], each.get("traced"), each["ipc"] is None) for each in functions] == [
        ("cycles:u", None, False), ("cpu-clock:u", True, True)]
    blocks = hotlens("report", *inputs, "--total-cycles", "--json")
    assert [table["event"] for table in blocks.json()["tables"]] == ["cycles:u"]
    assert "cpu-clock:u are from traced bursts" in blocks.stderr


def test_diff_compares_only_the_timer(hotlens, make, loops):
    plain = make(deep_events()[0])
    plain.sample("back", count=8)
    for order in 1, -1:
        result = hotlens("diff", "--json", *(plain.write("plain"), loops.write())[::order])
        (table,) = result.json()["tables"]
        assert [side["samples"] for side in table["total"]["sides"]] == [8, 4][::order]
        assert "traced" not in table and "bursts" not in result.stderr
    assert "jne" in hotlens("diff", plain.write("plain"), loops.write(), "--annotate", "work").stdout
    by_branches = hotlens("diff", "-s", "symbol_from", loops.write(), loops.write("again"))
    assert "# Total: 10 -> 10," in by_branches.stdout and "# Branches: traced" in by_branches.stdout
    assert " ms " not in by_branches.stdout


# Their branches


@pytest.mark.parametrize("length", [1, 7, 200])
def test_bursts_that_tile_a_trace_count_each_instruction_once(hotlens, traced, tmp_path, length):
    recording = traced.deep_recording()
    for first in range(0, len(traced.steps) - 1, length):
        traced.add_burst(recording, first, length)
    data = recording.write(tmp_path / "data")
    steps = [step.address - traced.base for step in traced.steps]
    truth, jumps = Counter(steps[:-1]), Counter(run.branch.source - traced.base for run in traced.runs)
    for name in "work", "dispatch", "fibonacci":
        insns = listing(hotlens, data, name)["instructions"]
        assert [insn["executed"] for insn in insns] == [truth[int(insn["address"], 16)] for insn in insns]
        assert [insn.get("branch", {}).get("taken", 0) for insn in insns] == [
            jumps[int(insn["address"], 16)] for insn in insns]


def test_the_listing_is_marked_and_has_no_cycles(hotlens, loops):
    data = loops.write()
    for style in "--stdio", "--stdio2":
        text = hotlens("annotate", "-i", data, style, "work").stdout
        assert "(branches traced, Coverage: 100.0%)" in text
        assert re.search(r"loop 1 at \S+: 4.0 trips\n", text)
        assert re.search(r"100.00 +8\b.*jne .*taken 75.00%\n", text)
        assert not re.search("IPC|[Cc]ycles|mispredicted", text)
    work = listing(hotlens, data, "work")
    branch = work["instructions"][2]["branch"]
    assert work["traced"] and (branch["taken"], branch["records"]) == (6, 6)
    assert {work["ipc"], work["loops"][0]["cycles_per_trip"], branch["mispredicted"],
            branch["average_cycles"]} == {None}
    assert {value for run in branch["runs"] for key, value in run.items() if re.search("cycles|ipc", key)
            } == {None}


def test_a_function_that_no_burst_reached_says_so(hotlens, make):
    loops = make()
    loops.sample("outer")
    loops.burst(["head", "back", "head"])
    assert "(no traced burst reached it)" in hotlens("annotate", "-i", loops.write(), "--stdio2").stdout


@pytest.mark.parametrize("path, cause", [(["head", "back"] * 5, "dec"), (["work", "head", "back"], "xor")])
def test_skid_goes_back_along_the_traced_path(hotlens, make, path, cause):
    loops = make()
    loops.sample("head", count=100)
    loops.burst(path)
    insns = listing(hotlens, loops.write(), "work", "--skid=on")["instructions"]
    (charged,) = (insn["mnemonic"] for insn in insns if insn["counts"][0]["samples"])
    assert charged == cause


def test_report_counts_their_branches_when_asked(hotlens, loops):
    data = loops.write()
    rows = hotlens.report(data, "-n", "-s", "symbol_from,symbol_to")
    assert [list(row.values())[1:] for row in rows] == [
        ["6", "[.] work", "[.] work"], ["2", "[.] main", "[.] work"], ["2", "[.] work", "[.] main"]]
    for arguments in ["-b"], ["-b", "-s", "sym"]:
        result = hotlens("report", "-i", data, "--stdio", *arguments)
        assert "# Branches: traced, in 2 bursts" in result.stdout and not result.stderr
        assert not re.search("IPC|Cycles", result.stdout)
    assert hotlens("report", "-i", data, "-b", "--json").json()["tables"][0]["traced"]


@pytest.mark.parametrize("command, lack", [
    ("report -i data --total-cycles", "have no cycles"),
    ("report -i data -s cycles", "have no cycles"),
    ("report -i data -b -F overhead,mispredict", "no predictions"),
    ("report -i data --branch-history", "not the way to any sample"),
    ("report -i data -g branch", "not the way to any sample"),
    ("diff -c cycles data data", "have no cycles"),
    ("diff --stream data data", "not the way to any sample"),
])
def test_what_they_cannot_show_is_refused(hotlens, loops, command, lack):
    result = hotlens(*command.split(), cwd=loops.write().parent, status=1)
    assert "traced bursts" in result.stderr and lack in result.stderr and not result.stdout


# Trips


def add_windows(loops, path, length, count):
    """Bursts from random places in a path."""
    for first in random.Random(1).choices(range(len(path) - length), k=count):
        loops.burst(path[first:first + length + 1])


def test_a_loop_that_is_never_left_has_more_trips_than_one_burst(hotlens, make):
    loops = make()
    for _ in range(30):
        loops.burst(["back", *["head", "back"] * 500])
    data = loops.write()
    (loop,) = listing(hotlens, data, "work")["loops"]
    assert (loop["trips"], loop["average_trips"], loop["more_than_trips"]) == (15000, None, 499)
    assert loop_heading(hotlens, data, "work") == "more than 499 trips"


@pytest.mark.parametrize("trips, heading", [
    (3, r"3\.0 trips"), (20, r"(19\.[89]|20\.[0-2]) trips"), (150, "about 1[456]0 trips"),
    (600, r"about [5-7]\d0 trips"), (20_000, r"more than \d{3} trips"),
])
def test_trips_are_right_wherever_bursts_cut_the_loop(hotlens, make, trips, heading):
    loops = make()
    add_windows(loops, call(trips) * (100_000 // trips), 600, 100)
    assert re.fullmatch(heading, loop_heading(hotlens, loops.write(), "work"))


def test_bursts_that_all_stop_after_the_loop_do_not_halve_its_trips(hotlens, make):
    loops = make()
    for left in range(1, 101):
        loops.burst([*["head", "back"] * left, "leave_", "after"], ending="system_call")
    assert loop_heading(hotlens, loops.write(), "work") == "more than 50 trips"


@pytest.mark.parametrize("inner, heading", [(10, r"more than 2\d trips"), (1000, "too few trips traced")])
def test_a_loop_is_cut_in_its_callees_too(hotlens, make, inner, heading):
    loops = make()
    add_windows(loops, call(inner) * 100, 600, 50)
    assert re.fullmatch(heading, loop_heading(hotlens, loops.write(), "main"))


def test_any_number_of_threads_counts_the_same(hotlens, make):
    loops = make()
    add_windows(loops, call(10) * 100, 2000, 300)
    one, many = (listing(hotlens, loops.write(), "main", "--threads", count) for count in (1, 4))
    assert one == many and one["loops"][0]["more_than_trips"] > 70


# script


def printed_steps(text):
    return [int(address, 16) for address in re.findall(r"^\t([0-9a-f]{16})\t", text, re.MULTILINE)]


@pytest.mark.parametrize("length", [1, 7, 200])
def test_script_prints_each_from_its_start_to_its_end(hotlens, traced, tmp_path, length):
    recording = traced.deep_recording()
    for first in range(0, len(traced.steps) - 1, length):
        traced.add_burst(recording, first, length)
    result = hotlens("script", "-i", recording.write(tmp_path / "data"), "-F", "ip,brstackinsn")
    assert printed_steps(result.stdout) == [step.address for step in traced.steps[:-1]]
    assert re.findall("#.*", result.stdout) == ["# TRACED"] * len(traced.runs)
    assert "..." not in result.stdout and not result.stderr


def test_script_shows_no_cycles_and_keeps_to_max_blocks(hotlens, make):
    loops = make()
    loops.burst(call(2))
    data = loops.write()
    assert hotlens("script", "-i", data, "-F", "brstacksym").stdout.split() == [
        f"{ends}/-/-/-/-//-" for ends in ("work+0x6/main+0x6", "work+0x4/work+0x2", "main+0x1/work+0x0")]
    newest = hotlens("script", "-i", data, "-F", "ip,brstackdisasm", "--max-blocks", 1).stdout
    assert printed_steps(newest) == [loops.at[label] for label in ("back", "head", "back", "leave_", "after")]


# Damage


@pytest.mark.parametrize("raw", [b"", b"\1\xff\xff\xff", burst_data(0, version=2), b"\1\0\0\x7f\0"])
def test_without_its_details_a_burst_counts_from_its_first_branch(hotlens, make, raw):
    loops = make()
    loops.sample("back")
    loops.burst(call(4)[1:], raw=raw)
    data = loops.write()
    assert executed(hotlens, data) == [0, 3, 3, 1]
    assert "the details of 1 of its bursts are damaged" in hotlens("annotate", "-i", data, "--stdio").stderr
    script = hotlens("script", "-i", data, "-G", "-F", "ip,brstackinsn")
    assert printed_steps(script.stdout) == [loops.at[label] for label in call(4)[3:-1]]
    assert "the details of 1 of its bursts are damaged" in script.stderr


@pytest.mark.parametrize("start, stop", [(0, 0), (2**64 - 1, 2**63), ("leave_", "work"), ("main", "done")])
def test_ends_that_do_not_fit_the_code_execute_nothing(hotlens, make, start, stop):
    loops = make()
    loops.recording.burst(loops.at.get(start, start), loops.at.get(stop, stop),
                          [(loops.at["back"], loops.at["head"])] * 3, cpu=0)
    data = loops.write()
    assert executed(hotlens, data) == [0, 2, 2, 0]
    assert hotlens("script", "-i", data, "-F", "ip,brstackinsn").stdout.count("TRACED") >= 2


# The browser and the page


def test_the_browser_marks_them(hotlens, loops):
    with Terminals(hotlens) as terminal:
        screen = terminal("annotate", "-i", loops.write(), "work", size=(130, 30))
        screen.shows(r"of all samples \(branches traced(.|\n)*Executed(.|\n)*4\.0 trips",
                     without="IPC|Cycles")
        screen.press("c").shows("Traced bursts have no cycles")
        screen.press("q", "Tab").shows("no other event")
        screen.press("b").shows("traced bursts")
        screen.press("Q").ends()


def test_the_page_marks_them(hotlens, loops, browser, tmp_path):
    hotlens("html", "-i", loops.write(), "-o", tmp_path / "page.html")
    browser.open(tmp_path / "page.html", "view=code&listing=0")
    assert re.search(r"branches traced(.|\n)*Executed", browser.texts("main")[0])
    assert not re.search("IPC|Cycles|bursts:u", browser.texts("body")[0])
    browser.click("nav a", "Control flow")
    assert "Edges are counted from traced bursts." in browser.texts("footer")[0]
    assert sorted(browser.texts(".graph svg text")) == ["2", "2", "6"]
