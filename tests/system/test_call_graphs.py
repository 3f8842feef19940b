"""Call chains from frame pointers, LBR call stacks and deferred records."""

import random
import re

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED

NESTED = r"""
volatile long sink = 1, calls;
static inline void spin(long n) { for (long i = 0; i < n; i++) sink += i; }
__attribute__((noipa)) void leaf(long n) { spin(n); __asm__ volatile("" :: "r"(__builtin_frame_address(0))); }
__attribute__((noipa)) void descend(int depth) { if (depth) descend(depth - 1); else leaf(50); calls++; }
int main(void) { descend(2); return 0; }
"""
CHAINS = "ip tid time period callchain"


@pytest.fixture
def data(loaded, calls, tmp_path):
    recording, at = loaded(Event(fields=CHAINS))
    main = calls(at, "main", "gamma_")[1]
    for name, count in (("alpha", 6), ("beta", 3)):
        recording.sample(
            at(name), callchain=[CONTEXT_USER, at(name), calls(at, "gamma_", name)[1], main], count=count
        )
    recording.sample(at("gamma_"), callchain=[CONTEXT_USER, at("gamma_"), main])
    return recording.write(tmp_path / "data")


def body(hotlens, data, *arguments):
    return [line for line in hotlens("report", "-i", data, "-q", "-s", "sym", *arguments).lines if line]


def folded(hotlens, data, *arguments):
    return {
        line
        for line in body(hotlens, data, "--no-children", "-g", "folded,0,count", *arguments)
        if line[0] != " "
    }


def test_children_and_the_graph(hotlens, data):
    assert body(hotlens, data, "-S", "main") == [
        "   100.00%     0.00%  [.] main",
        "            |",
        "            ---gamma_",
        "               |",
        "               |--60.00%--alpha",
        "               |",
        "                --30.00%--beta",
    ]
    assert [(row["Children"], row["Self"]) for row in hotlens.report(data, "-g", "none")] == [
        ("100.00%", "10.00%"),
        ("100.00%", "0.00%"),
        ("60.00%", "60.00%"),
        ("30.00%", "30.00%"),
    ]


def test_order_threshold_depth_and_forms(hotlens, data):
    assert folded(hotlens, data) == {"6 alpha;gamma_;main", "3 beta;gamma_;main", "1 gamma_;main"}
    assert folded(hotlens, data, "-G", "--max-stack", "2") == {
        "6 gamma_;alpha",
        "3 gamma_;beta",
        "1 main;gamma_",
    }
    assert "beta" not in "".join(body(hotlens, data, "-S", "main", "-g", "graph,40"))
    assert [line.strip() for line in body(hotlens, data, "-S", "beta", "-g", "flat,callee,srcline")[1:]] == [
        "30.00%",
        "beta program.c:5",
        "gamma_ program.c:9",
        "main program.c:12",
    ]


def test_calls_show_their_inclusive_cost(hotlens, data):
    text = hotlens("annotate", "-i", data, "gamma_", "main").stdout
    assert re.findall(r"<(\w+)> +# inclusive ([\d.]+)%", text) == [
        ("alpha", "60.00"),
        ("beta", "30.00"),
        ("gamma_", "100.00"),
    ]


def test_a_real_recording_with_recursion_and_inlining(hotlens, lab):
    data = lab.watch(lab.compile(NESTED, "-O2 -g -fno-omit-frame-pointer -no-pie"), "sink", options="-g")
    children = {row["Symbol"][4:]: float(row["Children"][:-1]) for row in hotlens.report(data, "-g", "none")}
    assert all(children[name] == 100 for name in ("main", "descend", "leaf", "spin (inlined)"))
    (line,) = folded(hotlens, data)
    assert line.startswith("50 spin (inlined);leaf;descend;descend;descend;main")
    assert "inlined" not in hotlens("report", "-i", data, "--no-inline").stdout


def test_lbr_call_stacks(hotlens, loaded, calls, tmp_path):
    recording, at = loaded(Event(fields=CHAINS + " branch_stack", branch_filter="user call_stack"))
    stack = [
        Branch(calls(at, "gamma_", "beta")[0], at("beta")),
        Branch(calls(at, "main", "gamma_")[0], at("gamma_")),
    ]
    recording.sample(at("beta", 3), callchain=[CONTEXT_USER, at("beta", 3)], branch_stack=stack)
    data = recording.write(tmp_path / "data")
    assert folded(hotlens, data) == {"1 beta;gamma_;main"}
    assert "inclusive 100.00%" in hotlens("annotate", "-i", data, "gamma_").stdout


def test_deferred_user_chains(hotlens, loaded, calls, tmp_path):
    recording, at = loaded(Event(fields=CHAINS, flags="mmap comm sample_id_all defer_callchain defer_output"))
    kernel = 0xFFFFFFFF81000010

    def sample(cookie, count):
        recording.sample(
            kernel, callchain=[CONTEXT_KERNEL, kernel, CONTEXT_USER_DEFERRED, cookie], count=count
        )

    sample(1, 2)
    for _ in range(4):
        recording.round()
    recording.deferred_callchain(1, [at("alpha"), calls(at, "gamma_", "alpha")[1]])
    recording.deferred_callchain(2, [at("beta")])
    sample(2, 3)
    sample(3, 4)
    assert folded(hotlens, recording.write(tmp_path / "data")) == {
        f"2 {kernel:#x};alpha;gamma_",
        f"3 {kernel:#x};beta",
        f"4 {kernel:#x}",
    }


def test_noise_in_chains_is_one_frame(hotlens, loaded, calls, tmp_path):
    recording, at = loaded(Event(fields=CHAINS))
    chance = random.Random(1)
    for _ in range(200):
        noise = [chance.getrandbits(40) for _ in range(chance.randrange(1, 9))]
        recording.sample(
            at("alpha"), callchain=[CONTEXT_USER, at("alpha"), *noise, calls(at, "main", "gamma_")[1]]
        )
    assert folded(hotlens, recording.write(tmp_path / "data")) == {"200 alpha;[unknown];main"}


def test_a_graph_needs_call_chains(hotlens, tmp_path):
    data = Recording().write(tmp_path / "data")
    assert "perf record -g" in hotlens("report", "-i", data, "-g", "folded", status=1).stderr
    assert "has no samples" in hotlens("report", "-i", data, "-g", "none").stderr


def test_an_event_without_chains_borrows_the_callers_of_the_same_function(hotlens, loaded, calls, tmp_path):
    clock, faults = Event("cpu-clock", CHAINS), Event("page-faults")
    recording, at = loaded(clock, faults)
    through, main = calls(at, "gamma_", "alpha")[1], calls(at, "main", "gamma_")[1]
    recording.sample(at("alpha"), clock, callchain=[CONTEXT_USER, at("alpha"), through, main], count=3)
    recording.sample(at("alpha"), clock, callchain=[CONTEXT_USER, at("alpha"), through])
    recording.sample(at("alpha", 4), faults, count=5)
    recording.sample(at("alpha", 8), faults, count=3)
    recording.sample(at("alpha"), faults, tid=101)
    recording.sample(at("beta"), faults)
    data = recording.write(tmp_path / "data")
    text = hotlens("report", "-i", data, "--show-ref-call-graph", "-ssym", "-gfolded,0,count", "-t ").stdout

    assert text.count("show reference callgraph") == 1
    assert [line for line in text.split("reference callgraph")[1].splitlines() if line[:1] not in "#"] == [
        "100.00% 90.00% [.].alpha", "6 main;gamma_;alpha", "2 gamma_;alpha",
        "100.00% 0.00% [.].gamma_", "8 gamma_;alpha",
        "75.00% 0.00% [.].main", "6 main;gamma_;alpha",
        "N/A 10.00% [.].beta"]
    assert "N/A" in hotlens.report(data, "-s", "sym", "-g", "none")[-2].values()


def test_there_may_be_nothing_to_borrow(hotlens, data):
    assert "has no such pair" in hotlens("report", "-i", data, "--show-ref-call-graph").stderr


def test_the_words_of_the_option_may_be_cut_short(hotlens, data):
    assert body(hotlens, data, "-g", "fo,0,callee,cou") == body(hotlens, data, "-g", "folded,0,callee,count")


def test_a_first_frame_that_repeats_the_row_is_left_out_only_if_the_symbol_is_the_first_key(hotlens, data):
    def graph(*arguments):
        return body(hotlens, data, "--no-children", "-S", "alpha", *arguments)[2].strip()

    assert graph() == "---gamma_"
    assert graph("-s", "comm,sym") == graph("-F", "overhead,sym") == "---alpha"
    assert graph("-G") == "---main"
