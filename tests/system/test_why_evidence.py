"""`hotlens why` on written bursts, counters and branch stacks, whose contents are exact."""

import random

import pytest

from support.perfdata import Branch, Event, burst_data, data_source
from support.why import Sampled, after, summary, why

# A trip of each loop is its instructions in order, but for a `jne` that may skip the one after it.
PROGRAM = r"""
#define LOOP(name, body) __attribute__((naked)) void name(void) \
    { __asm__("1:" body "; sub $1, %rcx; jg 1b; ret"); }
LOOP(gather, "mov (%rdi,%rbx,8), %rax; add %rax, %rdx; imul %r9, %rbx; lea 1(%r8), %rbx; add $1, %r8")
LOOP(chase, "mov (%rax), %rax")
LOOP(choose, "cmp %r9, %rax; jne 2f; lea 3(%rdx), %rdx; 2: rol $1, %rax")
LOOP(divide, "xor %edx, %edx; mov %rcx, %rax; div %rsi")
LOOP(count, "lock addq $1, (%rdi)")
LOOP(store, "mov %rcx, (%rdi)")
int main(void) { return 0; }
"""
HEAP, MILLISECOND = 0x7f0000000000, 10**6


class Traced(Sampled):
    def __init__(self, lab, function, *events, deep=True):
        super().__init__(lab.compile(PROGRAM, "-O2 -g -no-pie"), *events, deep=deep)
        self.function = function
        listing = self.program.instructions(function)
        self.body = listing[:[each.mnemonic for each in listing].index("jg") + 1]

    def find(self, pattern):
        return self.program.find(self.function, pattern)

    def burst(self, trips, **who):
        """A trip is the value for its first access or its division, or whether it skips."""
        branches, facts, start = [], [], self.body[0].address
        for trip in trips:
            for number, each in enumerate(self.body):
                if each.mnemonic == "jne" and trip:
                    branches.append((each.address, self.body[number + 2].address))
                elif each.mnemonic == "div":
                    facts.append((each.address, "value", trip))
                elif "(" in each.text and each.mnemonic != "lea":
                    facts.append((each.address, "address", trip))
            branches.append((self.body[-1].address, start))
        self.recording.burst(start, start, branches, facts=facts, **who)

    def ask(self, hotlens, folder, stalled):
        self.stall(self.function, stalled, 200)
        return why(hotlens, self.write(folder))


def causes(answer):
    return [row[0] for row in summary(answer["findings"] + answer["undecided"]) if row[2] >= 20]


@pytest.mark.parametrize("function, size, expected", [
    ("gather", 64 << 20, ["cache_miss"]), ("gather", 16 << 10, []),
    ("chase", 64 << 20, ["cache_miss"]), ("chase", 16 << 10, ["dependency_chain"])])
def test_the_footprint_decides_between_misses_and_hits(hotlens, lab, tmp_path, function, size, expected):
    traced, chance = Traced(lab, function), random.Random(1)
    for _ in range(30):
        traced.burst(HEAP + chance.randrange(0, size, 8) for _ in range(1000))
    answer = traced.ask(hotlens, tmp_path, r"mov +\(")
    assert causes(answer) == expected and answer["bursts"] == 30
    if expected == ["cache_miss"]:
        (found,) = answer["findings"]
        assert found["evidence"].startswith("Pointer chasing over 64 MB" if function == "chase" else "Scat")
        assert found["figures"]["rate_percent"] > 99 and found["basis"] == "bursts"


def test_a_few_hot_lines_of_a_large_array_are_no_misses(hotlens, lab, tmp_path):
    traced, chance = Traced(lab, "gather"), random.Random(2)
    hot = [HEAP + chance.randrange(0, 1 << 30, 64) for _ in range(100)]
    for _ in range(30):
        traced.burst(chance.choices(hot, k=1000))
    assert causes(traced.ask(hotlens, tmp_path, r"mov +\(")) == []


def test_stride_and_footprint(hotlens, lab, tmp_path):
    traced = Traced(lab, "gather")
    for number in range(32):
        traced.burst(HEAP + 4096 * (number % 16 * 1024 + row) + 64 * (number // 16) for row in range(1024))
    (found,) = traced.ask(hotlens, tmp_path, r"mov +\(")["findings"]
    assert found["evidence"].startswith("Stride 4,096 bytes over 64 MB")
    assert found["figures"]["stride"] == 4096


def test_misses_need_samples_at_the_load(hotlens, lab, tmp_path):
    traced, chance = Traced(lab, "gather"), random.Random(3)
    for _ in range(30):
        traced.burst(HEAP + chance.randrange(0, 64 << 20, 8) for _ in range(1000))
    assert causes(traced.ask(hotlens, tmp_path, "sub")) == []


@pytest.mark.parametrize("period, expected", [(None, ["mispredict"]), (2, []), (37, []), (500, [])])
def test_a_branch_is_mispredicted_only_without_a_pattern(hotlens, lab, tmp_path, period, expected):
    traced, chance = Traced(lab, "choose"), random.Random(4)
    pattern = [True, False] + [chance.random() < 0.5 for _ in range((period or 60_000) - 2)]
    for number in range(60):
        traced.burst(pattern[(1000 * number + trip) % len(pattern)] for trip in range(1000))
    traced.stall("choose", "lea", 100)
    answer = traced.ask(hotlens, tmp_path, "rol")
    assert causes(answer) == expected
    if expected:
        found = answer["findings"][0]
        assert found["evidence"].startswith("Taken 50% of the time with no pattern")
        assert [int(site["address"], 16) for site in found["sites"]] == [traced.find("jne").address]


@pytest.mark.parametrize("divisors, evidence, remedy", [
    ([86400], "; the divisor is always 86,400.", "Make the divisor a constant that"),
    ([1024], "; the divisor is always 1,024.", "The divisor is a power of two"),
    ([3, 5], "`div`.", "Make the divisor a constant or")])
def test_the_divisor_decides_the_remedy(hotlens, lab, tmp_path, divisors, evidence, remedy):
    traced = Traced(lab, "divide")
    for _ in range(5):
        traced.burst(divisors * 400)
    (found,) = traced.ask(hotlens, tmp_path, "div")["findings"]
    assert found["evidence"].endswith(evidence) and found["remedy"].startswith(remedy)


@pytest.mark.parametrize("function, offset, other, expected, words", [
    ("count", 0, {}, "contention", "2 threads use the same bytes"),
    ("count", 8, {}, "contention", "false sharing"),
    ("store", 8, {}, "contention", "false sharing"),
    ("count", 64, {}, "slow_instruction", "no other thread"),
    ("count", 0, {"cpu": 0}, ["slow_instruction", "contention"], "took turns on one processor"),
    ("store", 8, {"cpu": 0}, ["contention"], "took turns on one processor"),
    ("count", 0, {"late": 500}, ["slow_instruction", "contention"], "may or may not"),
])
def test_sharing_takes_one_line_at_once(hotlens, lab, tmp_path, function, offset, other, expected, words):
    traced = Traced(lab, function)
    bursts = [(2 * tick, HEAP, {}) for tick in range(10)]
    bursts += [(2 * tick + other.get("late", 0), HEAP + offset, {"tid": 101, "cpu": other.get("cpu", 1)})
               for tick in range(10)]
    for time, address, who in sorted(bursts, key=lambda burst: burst[0]):
        traced.burst([address] * 500, time=2 * 10**9 + time * MILLISECOND, **who)
    answer = traced.ask(hotlens, tmp_path, r"\(%rdi\)")
    assert causes(answer) == [expected] and words in (answer["findings"] + answer["undecided"])[0]["evidence"]


def test_damaged_bursts_are_told_of_and_the_rest_is_used(hotlens, lab, tmp_path):
    traced = Traced(lab, "divide")
    start, last = traced.body[0].address, traced.body[-1].address
    for _ in range(5):
        traced.burst([7] * 400)
    traced.recording.burst(start, start, [(last, start)], raw=burst_data(start, version=2))
    traced.recording.burst(start, start, [(last + 1, start)])
    traced.stall("divide", "div", 100)
    result = hotlens("why", "--json", "-i", traced.write(tmp_path))
    assert result.json()["findings"][0]["figures"]["divisor"] == 7
    assert "say nothing of causes: 1 of 7" in result.stderr and "17% of the bursts" in result.stderr


def test_seeded_damage_to_bursts_is_survived(hotlens, lab, tmp_path):
    traced, chance = Traced(lab, "gather"), random.Random(5)
    places = [each.address for name in ("gather", "choose", "divide", "count", "main")
              for each in traced.program.instructions(name)]
    values = 0, 1, HEAP, 2**63, 2**63 - 1, 2**64 - 1
    for _ in range(60):
        traced.burst(chance.choices(values, k=50), tid=chance.choice([100, 101]))
        traced.recording.burst(chance.choice(places), chance.choice(places),
                               [chance.choices(places, k=2) for _ in range(3)],
                               facts=[(chance.choice(places), "address", chance.choice(values))])
    assert traced.ask(hotlens, tmp_path, r"mov +\(")["samples"] == 200


def counted(lab, function, *events):
    return Traced(lab, function, Event("cycles", period=100_000), *events, deep=False)


def test_cache_misses_decide_a_chase(hotlens, lab, tmp_path):
    misses = Event("cache-misses", exact=True)
    traced = counted(lab, "chase", misses)
    traced.sample(traced.body[0].address, 40, event=misses)
    (found,) = traced.ask(hotlens, tmp_path, "mov")["findings"]
    assert (found["cause"], found["basis"], round(found["percent"])) == ("cache_miss", "counters", 100)
    assert "100% of all cache-misses" in found["evidence"]


@pytest.mark.parametrize("function, source, expected", [
    ("gather", data_source("load", "loc_ram hit"), ["cache_miss"]),
    ("gather", data_source("load", "l1 hit"), []),
    ("count", data_source("load", "l3 hit", "hitm"), ["contention"])])
def test_memory_samples(hotlens, lab, tmp_path, function, source, expected):
    loads = Event("cpu/mem-loads,ldlat=30/P", "ip tid time period addr weight data_src", exact=True)
    traced = counted(lab, function, loads)
    traced.sample(traced.body[0].address, 40, event=loads, data_src=source, addr=HEAP)
    assert causes(traced.ask(hotlens, tmp_path, r"\(%rdi")) == expected


def test_branch_misses_are_weighed_against_cycles(hotlens, lab, tmp_path):
    misses = Event("branch-misses", period=10_000, exact=True)
    traced = counted(lab, "choose", misses)
    traced.sample(traced.find("jne").address, 50, event=misses)
    (found,) = traced.ask(hotlens, tmp_path, "rol")["findings"]
    assert found["cause"] == "mispredict"
    assert found["percent"] == pytest.approx(100 * 50 * 10_000 * 16 / (200 * 100_000))


def test_a_counter_overrules_the_model_of_the_predictor(hotlens, lab, tmp_path):
    misses = Event("branch-misses:u", "ip tid time cpu period", period=1000)
    traced, chance = Traced(lab, "choose", misses), random.Random(6)
    for _ in range(20):
        traced.burst(chance.random() < 0.5 for _ in range(1000))
    traced.sample(traced.program.address("main"), 30, event=misses)
    assert causes(traced.ask(hotlens, tmp_path, "rol")) == []


@pytest.mark.parametrize("missed, expected", [(0.45, ["mispredict"]), (0, [])])
def test_branch_stacks(hotlens, lab, tmp_path, missed, expected):
    traced = Traced(lab, "choose", Event("cycles", "ip tid time period branch_stack"), deep=False)
    chance, (_, branch, _, target, _, back) = random.Random(7), traced.body
    for _ in range(100):
        stack = []
        for _ in range(10):
            stack += [Branch(branch.address, target.address, mispredicted=chance.random() < missed)] * (
                chance.random() < 0.5) + [Branch(back.address, traced.body[0].address)]
        traced.sample(after(target), 1, branch_stack=stack[::-1])
    answer = why(hotlens, traced.write(tmp_path))
    assert [row["cause"] for row in answer["findings"]] == expected
    assert all("the processor mispredicted 4" in row["evidence"] for row in answer["findings"])


@pytest.mark.parametrize("event, cause", [("page-faults", "kernel"), ("cache-misses", "cache_miss")])
def test_without_time_the_shares_are_of_the_event(hotlens, lab, tmp_path, event, cause):
    traced = Traced(lab, "gather", Event(event, exact=True), deep=False)
    traced.sample(traced.body[0].address, 75)
    traced.sample(traced.program.address("chase"), 25)
    answer = why(hotlens, traced.write(tmp_path))
    assert answer["event"] == event
    assert [row[::2] for row in summary(answer["findings"])] == [(cause, 75), (cause, 25)]


def test_a_mispredicted_loop_has_no_stalls_left_in_its_listing(hotlens, lab, tmp_path):
    traced, chance = Traced(lab, "choose"), random.Random(8)
    for _ in range(20):
        traced.burst(chance.random() < 0.5 for _ in range(1000))
    traced.stall("choose", "lea", 100)
    traced.stall("choose", "rol", 100)
    listing = "annotate", "--stdio", "-i", traced.write(tmp_path)
    assert "probably stalled" in hotlens(*listing, "--no-why").stdout
    assert "why: mispredict" in hotlens(*listing).stdout and "stalled" not in hotlens(*listing).stdout
