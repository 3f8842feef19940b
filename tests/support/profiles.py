"""Readers for the profiles that `export` writes for compilers, and a program whose counts are known."""

import re
import struct
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

# work(100) calls rare() 10 times, and through a pointer usual() 75 times and unusual() 25 times.
COUNTED_PROGRAM = """\
#define KEEP __attribute__((noinline))
volatile long sink, limit = 100;
KEEP long never(long x) { return sink = x * 7; }
KEEP long unusual(long x) { return sink ^= x; }
KEEP static void rare(long x) { sink -= x; }
KEEP long usual(long x) { return sink |= x; }
long (*volatile targets[])(long) = { usual, unusual };
static inline __attribute__((always_inline)) void mix(long x)
{
    sink += x * x; // mixes
}
KEEP long work(long n)
{
    for (long i = 0; i < n; i++) {
        if (i % 10 == 0)
            rare(i); // calls rare
        else
            mix(i); // calls mix
        if (sink == -12345)
            never(i); // calls never
        targets[i % 4 == 0](i); // calls a target
    }
    return sink; // returns
}
int main(int count, char **words) { return work(count > 1 ? 30000000 : limit) == -54321; }
"""


def line_offset(source, function, comment):
    """Of the line that ends in `comment`, from the last one before it that declares `function`."""
    lines = source.splitlines()
    at = next(number for number, line in enumerate(lines) if line.endswith(f"// {comment}"))
    return at - max(number for number, line in enumerate(lines[:at + 1])
                    if re.match(rf"\S.*\b{function}\b.*\(", line))


@dataclass
class Body:
    """A function, or an inlined call. A position is (line offset, discriminator)."""
    entries: int = 0
    counts: dict = field(default_factory=dict)  # by position
    callees: dict = field(default_factory=dict)  # by position, a count for each name
    inlined: dict = field(default_factory=dict)  # by position and name

    def count(self, line):
        return max(count for (offset, _), count in self.counts.items() if offset == line)

    def calls(self, line):
        return dict(sum((Counter(each) for (offset, _), each in self.callees.items() if offset == line),
                        Counter()))

    def inlined_at(self, line):
        return {name: body for ((offset, _), name), body in self.inlined.items() if offset == line}


def read_llvm_sample(data):
    functions, stack = {}, []
    for line in data.decode().splitlines():
        depth = len(line) - len(line.lstrip(" "))
        if not depth:
            name, _, entries = line.rsplit(":", 2)
            assert name not in functions
            stack = [functions.setdefault(name, Body(int(entries)))]
            continue
        offset, discriminator, rest = re.fullmatch(r" +(\d+)(?:\.(\d+))?: (.*)", line).groups()
        position, body = (int(offset), int(discriminator or 0)), stack[depth - 1]
        if rest[0].isdigit():
            body.counts[position] = int(rest.split()[0])
            body.callees[position] = {name: int(count) for name, count in re.findall(r" (\S+):(\d+)", rest)}
        else:
            stack[depth:] = [body.inlined.setdefault((position, rest.rsplit(":", 1)[0]), Body())]
    return functions


def read_gcc_afdo(data):
    at = 0

    def take(form):
        nonlocal at
        at += struct.calcsize("=" + form)
        return struct.unpack("=" + form, data[at - struct.calcsize("=" + form):at])

    def read_body(entries):
        (name, lines, calls), body = take("III"), Body(entries)
        for _ in range(lines):
            position, targets, count = take("IIQ")
            body.counts[divmod(position, 1 << 16)] = count
            body.callees[divmod(position, 1 << 16)] = {
                names[target]: calls for _, target, calls in (take("IQQ") for _ in range(targets))}
        for _ in range(calls):
            position, (callee, inlined) = take("I")[0], read_body(0)
            body.inlined[divmod(position, 1 << 16), callee] = inlined
        return names[name], body

    names = [take(f"{take('I')[0]}s")[0][:-1].decode() for _ in range(take("6I")[-1])]
    functions = dict(read_body(*take("Q")) for _ in range(take("3I")[-1]))
    assert (take("3I")[-1], at) == (0, len(data))
    return functions


class BoltBranch(NamedTuple):
    source: str
    source_offset: int
    target: str
    target_offset: int
    mispredicted: int
    count: int


def read_bolt(data):
    end = r"[01] ((?:\\.|\S)+) ([0-9a-f]+)"
    rows = (re.fullmatch(rf"{end} {end} (\d+) (\d+)", line).groups() for line in data.decode().splitlines())
    return [BoltBranch(source, int(source_offset, 16), target, int(target_offset, 16), int(missed),
                       int(count))
            for source, source_offset, target, target_offset, missed, count in rows]


def whole_burst(trace, path):
    """Writes a recording that has all of a Trace as one burst, and one sample."""
    recording = trace.deep_recording()
    recording.sample(trace.steps[0].address)
    trace.add_burst(recording, 0, len(trace.steps))
    return recording.write(path)
