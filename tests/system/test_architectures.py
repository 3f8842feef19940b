"""Programs compiled for other architectures, under written recordings."""

import re

import pytest
from support import Branch, Event, Recording
from support.profiles import read_llvm_sample

SOURCE = """\
struct item {
    char tag;
    short weight;
    int count;
    long price;
    struct item *next;
};
struct totals { long sum, items; } totals;
__thread struct own { long first, second, calls; } own;

__attribute__((noinline)) void account(long value)
{
    totals.items += value;
    own.calls++;
}

__attribute__((noinline)) long walk(struct item *item)
{
    long sum = 0;
    for (; item; item = item->next) {
        sum += item->price;
        account(item->weight);
    }
    return sum;
}

__attribute__((noinline)) int pick(struct item *items, unsigned index)
{
    return items[index].count;
}

__attribute__((noinline)) void choose(unsigned which, volatile int *out)
{
    switch (which) {
    case 0: out[3] = 1; break;
    case 1: out[9] ^= 7; break;
    case 2: out[1] += 5; break;
    case 3: out[4] = out[8]; break;
    case 4: out[2] |= 64; break;
    case 5: out[7] = -out[0]; break;
    case 6: out[5] *= 77; break;
    }
}

void _start(void) {}
"""
FUNCTIONS = ("account", "walk", "pick", "choose")

# By the name that hotlens gives it: what `uname -m` prints, and clang's flags.
TARGETS = {
    "arm64": ("aarch64", "--target=aarch64-linux-gnu"),
    "ppc64le": ("ppc64le", "--target=powerpc64le-linux-gnu"),
    "ppc64le-power10": ("ppc64le", "--target=powerpc64le-linux-gnu -mcpu=power10"),
    "ppc64": ("ppc64", "--target=powerpc64-linux-gnu --ld-path=powerpc64le-linux-gnu-ld"),
    "s390x": ("s390x", "--target=s390x-linux-gnu"),
    "riscv64": ("riscv64", "--target=riscv64-linux-gnu"),
    "arm": ("armv7l", "--target=arm-linux-gnueabihf -march=armv7-a -mtp=cp15 -marm"),
    "arm-thumb": ("armv7l", "--target=arm-linux-gnueabihf -march=armv7-a -mtp=cp15 -mthumb"),
    "x86-64": ("x86_64", ""),
}
WITH_TYPES = [name for name in TARGETS if name not in ("arm", "arm-thumb")]


class Foreign:
    """A program with one exact sample on each instruction of its functions."""

    def __init__(self, lab, target):
        self.machine, flags = TARGETS[target]
        self.elf = lab.compile(SOURCE, f"-O2 -g -fno-unroll-loops -nostdlib -static {flags}", "clang")
        self.listing = {name: self.instructions(name) for name in FUNCTIONS}
        self.data = lab.cached(("foreign", target), self.write) / "perf.data"

    def instructions(self, name):
        """objdump's own labels say where the code is: a symbol may be a descriptor, or have the Thumb bit."""
        every = self.elf.instructions(None, f"--disassemble={'.' * (self.machine == 'ppc64')}{name}")
        end = every[0].address + self.elf.symbols[name].size
        return [each for each in every if each.address < end and not each.text.startswith(".")]

    def recording(self, fields):
        return Recording(Event("cycles:pp", fields, precise=2, exact=True),
                         big_endian=self.machine in ("ppc64", "s390x"),
                         word_size=4 if self.machine == "armv7l" else 8, arch=self.machine)

    def write(self, folder):
        recording = self.recording("ip tid time period")
        base = recording.load(self.elf)
        for listing in self.listing.values():
            for instruction in listing:
                recording.sample(base + instruction.address)
        recording.write(folder / "perf.data")


def annotate(hotlens, data, *options):
    result = hotlens("annotate", "-i", data, "--json", *options)
    return {function["name"]: function for function in result.json()["functions"]}


@pytest.mark.parametrize("target", TARGETS)
def test_the_listing_has_jumps_calls_and_loops(hotlens, lab, target):
    program = Foreign(lab, target)
    functions = annotate(hotlens, program.data)

    for name, expected in program.listing.items():
        sampled = [each for each in functions[name]["instructions"] if each["counts"][0]["samples"]]
        assert [int(each["address"], 16) for each in sampled] == [each.address for each in expected]
        assert not [each for each in sampled if each["mnemonic"].startswith(".")]
        for ours, theirs in zip(sampled, expected):
            if ours.get("flow") in ("jump", "call") and (found := re.search(r"\b([0-9a-f]+) <", theirs.text)):
                assert int(ours["target"]["address"], 16) == int(found[1], 16)

    walk = functions["walk"]
    assert target.startswith(walk["architecture"])
    [call] = [each for each in walk["instructions"] if each.get("flow") == "call"]
    assert call["target"]["symbol"] == "account"
    assert len(walk["loops"]) == 1 and call["loop"] == 0
    assert walk["lines"][call["line"]]["text"].strip() == "account(item->weight);"
    assert any(each.get("flow") == "return" for each in walk["instructions"])


@pytest.mark.parametrize("target", WITH_TYPES)
def test_a_switch_has_its_targets(hotlens, lab, target):
    choose = annotate(hotlens, Foreign(lab, target).data, "choose")["choose"]
    [table] = [each["table"] for each in choose["instructions"] if "table" in each]
    assert len(table) == 7


@pytest.mark.parametrize("target", WITH_TYPES)
def test_fields_need_no_disassembler(hotlens, lab, target):
    rows = hotlens.report(Foreign(lab, target).data, "-s", "sym,typeoff", env={"PATH": ""})
    found = {(row["Symbol"].split()[-1], row["Data Type Offset"]) for row in rows}
    assert {each for each in found if each[1].startswith("struct")} == {
        ("account", "struct totals +0x8 (items)"),
        ("account", "struct own +0x10 (calls)"),
        ("walk", "struct item +0x2 (weight)"),
        ("walk", "struct item +0x8 (price)"),
        ("walk", "struct item +0x10 (next)"),
        ("pick", "struct item +0x4 (count)"),
    }


@pytest.mark.parametrize("target", ["x86-64", "arm64", "ppc64le", "s390x", "riscv64", "arm-thumb"])
def test_a_back_end_changes_only_the_spelling(hotlens, lab, target):
    data = Foreign(lab, target).data
    facts, spellings = [], set()
    for back_end in ("builtin", "llvm", "capstone", "objdump"):
        functions = annotate(hotlens, data, f"--disassembler={back_end}", "--code-with-type")
        instructions = [each for function in functions.values() for each in function["instructions"]]
        spellings.add(tuple((each.pop("mnemonic"), each.pop("operands")) for each in instructions))
        facts.append(functions)
    assert facts[1:] == facts[:-1]
    assert len(spellings) > 1
    if target in WITH_TYPES:
        assert "price" in [each.get("access", {}).get("field") for each in facts[0]["walk"]["instructions"]]


@pytest.mark.parametrize("target", ["arm64", "ppc64le", "s390x", "riscv64"])
def test_branch_records_count_a_loop(hotlens, lab, target, tmp_path):
    program = Foreign(lab, target)
    instructions = annotate(hotlens, program.data, "walk")["walk"]["instructions"]
    back = [each for each in instructions if each.get("flow") == "jump" and each["loop"] == 0][-1]
    call = next(each for each in instructions if each.get("flow") == "call")
    after_call = instructions[instructions.index(call) + 1]
    leave = next(each for each in annotate(hotlens, program.data, "account")["account"]["instructions"]
                 if each.get("flow") == "return")
    trip = [(back, back["target"]), (leave, after_call), (call, call["target"])]

    recording = program.recording("ip tid time period branch_stack")
    base = recording.load(program.elf)
    stack = [Branch(*(base + int(end["address"], 16) for end in ends), 4) for ends in trip]
    recording.sample(stack[0][1], branch_stack=stack * 5)
    recording.write(tmp_path / "perf.data")

    counted = annotate(hotlens, tmp_path / "perf.data", "walk")["walk"]["instructions"]
    assert counted[instructions.index(back)]["branch"]["taken"] == 5


def test_without_a_back_end_there_are_bytes_and_a_hint(hotlens, lab):
    result = hotlens("annotate", "-i", Foreign(lab, "arm64").data, "--disassembler=builtin", "walk")
    assert re.search(r"\.long +0x94[0-9a-f]{6}|\.long +0x97[0-9a-f]{6}", result.stdout)
    assert result.stderr.count("binutils-multiarch") == 1


@pytest.mark.parametrize("option, named", [("--disassembler=gdb", "'gdb'"), ("-Mmasm", "'masm'")])
def test_unknown_choices_are_errors(hotlens, lab, option, named):
    assert named in hotlens("annotate", "-i", Foreign(lab, "x86-64").data, option, status=2).stderr


@pytest.mark.parametrize("target", TARGETS)
def test_a_profile_for_the_compiler_has_lines_and_calls(hotlens, lab, target):
    result = hotlens("export", "--format", "llvm-sample", "-i", Foreign(lab, target).data)
    functions = read_llvm_sample(result.output)
    assert set(functions) == set(FUNCTIONS)
    assert functions["walk"].calls(5) == {"account": functions["walk"].count(5)}
