"""The counts that `export` estimates for compilers where a recording has only samples."""

import random
from collections import Counter

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER
from support.profiles import read_bolt


def assembly(**functions):
    text = "".join(f".globl {name}\n.type {name}, @function\n{name}:\n{body}\n.size {name}, .-{name}\n"
                   for name, body in functions.items())
    return {"code.s": text + '.section .note.GNU-stack, ""\n'}


ADD = "add $1, %eax\n"
FRAMED = """
    .cfi_startproc
    push %rbp; mov %rsp, %rbp
    .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16
    {} leave; ret
    .cfi_endproc"""
PROGRAM = assembly(
    main=f"""
        {ADD * 4} top: {ADD * 4} choice: je other
        short: {ADD * 2} jmp join
        other: {ADD * 4} load: mov (%rdi), %edx
        {ADD * 19} join: {ADD * 4} back: jne top
        ret""",
    caller=f"{ADD * 6} direct: call leaf\n{ADD * 6} indirect: call *%rax\nafter: {ADD * 6} ret",
    leaf="ret",
    quick=FRAMED.format(f"quick_body: {ADD * 8} quick_end:"),
    slow=FRAMED.format(f"slow_body: {ADD * 89} slow_end:"),
)


class Samples:
    def __init__(self, hotlens, program, folder, event):
        self.hotlens, self.program, self.folder = hotlens, program, folder
        self.recording = Recording(event)
        self.base = self.recording.load(program)

    def at(self, label):
        return self.base + self.program.address(label)

    def cover(self, function, first, end, count, **fields):
        """`count` samples on each instruction from one label up to another, or to the function's end."""
        for each in self.program.instructions(function):
            if self.at(first) <= self.base + each.address < (self.at(end) if end else 2**64):
                more = {"callchain": [CONTEXT_USER, self.base + each.address,
                                      *fields["callers"]]} if fields else {}
                self.recording.sample(self.base + each.address, count=count, **more)

    def flows(self):
        """By the labels of both ends, where they have any."""
        labels = {symbol.address: name for name, symbol in self.program.symbols.items()}
        data = self.recording.write(self.folder / "perf.data")
        rows = read_bolt(self.hotlens("export", "--format", "bolt", "-i", data).output)
        return Counter({tuple(labels.get(self.program.address(name) + offset) if name != "[unknown]" else name
                              for name, offset in (row[:2], row[2:4])): row.count for row in rows})


@pytest.fixture
def make(hotlens, lab, tmp_path):
    def make(name="cycles", fields="", program=PROGRAM, **options):
        event = Event(name, f"ip tid time period {fields}", **{"exact": True} | options)
        return Samples(hotlens, lab.compile(program, ""), tmp_path, event)

    return make


def loop_samples(make, **options):
    """The short arm is taken three times as often as the long one, and yet has a third of its time."""
    samples = make(**options)
    for first, end, count in ("top", "short", 40), ("short", "other", 30), ("other", "join", 10), ("join",
                                                                                                   None, 40):
        samples.cover("main", first, "back" if end is None else end, count)
    return samples


def test_a_long_block_is_not_taken_for_a_frequent_one(make):
    flows = loop_samples(make).flows()
    assert flows["choice", "short"] / flows["choice", "other"] == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_load_that_stalls_is_not_taken_for_a_frequent_one(make, is_exact):
    samples = loop_samples(make, exact=is_exact)
    samples.recording.sample(samples.at("load") + (0 if is_exact else 2), count=3000)
    flows = samples.flows()
    assert flows["choice", "short"] / flows["choice", "other"] == pytest.approx(3, rel=0.3)


def test_a_block_without_samples_gets_what_the_graph_demands(make):
    samples = make()
    for first, end, count in ("top", "short", 40), ("other", "join", 10), ("join", "back", 40):
        samples.cover("main", first, end, count)
    flows = samples.flows()
    assert flows["choice", "short"] > 0
    assert flows["back", "top"] == pytest.approx(flows["choice", "short"] + flows["choice", "other"],
                                                 rel=0.05)


def test_a_callee_without_samples_has_its_calls(make, hotlens):
    samples = make()
    samples.cover("caller", "caller", None, 20)
    assert samples.flows()["direct", "leaf"] > 0
    order = hotlens("export", "--format", "symbol-order", "-i", samples.folder / "perf.data")
    assert sorted(order.lines) == ["caller", "leaf"]


def test_call_chains_share_an_indirect_call_by_entries_and_not_by_time(make):
    samples = make(fields="callchain")
    samples.cover("caller", "caller", None, 20, callers=[])
    samples.cover("quick", "quick_body", "quick_end", 15, callers=[samples.at("after")])
    samples.cover("slow", "slow_body", "slow_end", 5, callers=[samples.at("after")])
    flows = samples.flows()
    assert 1.5 < flows["indirect", "quick"] / flows["indirect", "slow"] < 4


def test_a_caller_without_samples_is_found_in_the_chains(make):
    samples = make(fields="callchain")
    samples.cover("slow", "slow_body", "slow_end", 5, callers=[samples.at("after")])
    flows = samples.flows()
    assert flows["indirect", "slow"] > 0 and flows["[unknown]", "caller"] > 0


def test_records_of_calls_alone_give_the_targets(make):
    samples = make(fields="branch_stack", branch_filter="any_call user")
    leaf = Branch(samples.at("direct"), samples.at("leaf"))
    stack = [each for target in ("quick", "quick", "quick", "slow")
             for each in (Branch(samples.at("indirect"), samples.at(target)), leaf)]
    for each in samples.program.instructions("caller"):
        samples.recording.sample(samples.base + each.address, count=5, branch_stack=stack)
    flows = samples.flows()
    assert flows["indirect", "quick"] / flows["indirect", "slow"] == pytest.approx(3, rel=0.01)
    assert flows["indirect", "quick"] + flows["indirect", "slow"] == pytest.approx(flows["direct", "leaf"],
                                                                                   abs=2)


def test_threaded_code_goes_from_each_handler_to_the_busy_ones(make):
    handlers = "".join(f"h{n}: {ADD * 8} j{n}: jmp *%rdx\n" for n in range(300))
    samples = make(program=assembly(main=f"jmp *%rdx\n{handlers} ret"))
    for number, count in (7, 30), (250, 10):
        samples.cover("main", f"h{number}", f"h{number + 1}", count)
    flows = samples.flows()
    assert [edge for edge, _ in flows.most_common(1)] == [("j7", "h7")]
    assert flows["j7", "h7"] / flows["j7", "h250"] == pytest.approx(3, rel=0.2)
    assert flows["j7", "h250"] == pytest.approx(flows["j250", "h7"], rel=0.01)


@pytest.mark.parametrize("seed, blocks", [(1, 12), (2, 60), (3, 60), (4, 3000)])
def test_as_much_leaves_each_block_as_enters_it(make, seed, blocks):
    """Of any graph, with loops that overlap and samples that contradict it."""
    chance = random.Random(seed)
    body = ""
    for n in range(blocks):
        target = chance.choice([each for each in range(max(1, n - 9), min(blocks, n + 20)) if each != n + 1])
        body += f"b{n}: {ADD * chance.randrange(1, 4)} e{n}: jne b{target}\n"
    samples = make(program=assembly(main=f"{ADD}{body} b{blocks}: ret"))
    for _ in range(3 * blocks):
        samples.recording.sample(samples.at(f"b{chance.randrange(blocks)}"),
                                 count=chance.choice([1, 1, 2, 12]))
    entering, leaving, edges = Counter(), Counter(), Counter()
    for (source, target), count in samples.flows().items():
        for ends, label in (entering, target.replace("main", "b0")), (leaving, source):
            ends[label[1:]] += count
            edges[label[1:]] += 1
    assert leaving.total() > 100 * blocks
    # Each count is rounded.
    assert [n for n in map(str, range(blocks)) if abs(entering[n] - leaving[n]) > edges[n] / 2 + 2] == []
