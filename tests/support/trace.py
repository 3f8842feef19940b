"""The instructions that a program ran, and the branch stacks that hardware would have given for them."""

import random
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .elf import Elf, output_of
from .perfdata import Branch, Event, Recording, deep_events

TRACER = Path(__file__).resolve().parent.parent / "tools/tracer.c"
BRANCH_TYPES = "plain cond uncond ind call ind_call ret".split()  # in the order of PERF_BR_*
COUNTER_WIDTH = 2

# Loops, recursion, a jump table, a function pointer, a string instruction and calls into the C library.
BRANCHY_PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noipa))
int values[24];
KEEP int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
KEEP int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
KEEP int dispatch(int code, int x)
{
    switch (code) {
    case 0: return x + 3;
    case 1: return x * 5;
    case 2: return x >> 1;
    case 3: return fibonacci(x & 7);
    case 4: return x ^ 85;
    case 5: return -x;
    }
    return 0;
}
KEEP int work(const char *name)
{
    char *to = (char *)values;
    unsigned long count = sizeof values;

    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
    for (int i = 0; i < 24; i++)
        values[i] = dispatch(i % 7, i * 11);
    qsort(values, 24, sizeof *values, compare);
    return values[3] + strlen(name);
}
_Alignas(64) char name[] = "branchy"; /* on the stack, its address would choose strlen's path */
int main(void) { return work(name) == 12345; }
"""


class Step(NamedTuple):
    address: int
    code: bytes
    kind: str  # one of BRANCH_TYPES


class Run(NamedTuple):
    """From one taken branch's target to the next taken branch."""
    steps: list[Step]
    branch: Branch


class Window(NamedTuple):
    """What one sample shows: the oldest branch alone, whole runs, and the way from there to the sample."""
    oldest: Run
    runs: list[Run]
    tail: list[Step]

    @property
    def branch_stack(self):
        return [run.branch for run in reversed([self.oldest, *self.runs])]

    @property
    def steps(self):
        return [self.oldest.steps[-1], *(step for run in self.runs for step in run.steps), *self.tail]


def is_taken(step, following):
    falls_through = following.address == step.address + len(step.code)
    return step.kind != "plain" and not (step.kind == "cond" and falls_through)


def counters_of(steps):
    """Made up, but checkable: A counts a run's instructions and B its conditional branches."""
    counts = len(steps), sum(step.kind == "cond" for step in steps)
    return sum(min(count, 2**COUNTER_WIDTH - 1) << COUNTER_WIDTH * n for n, count in enumerate(counts))


class Trace:
    """Of the first call of `function`. Addresses are those at run time: the program's own plus `base`."""

    def __init__(self, lab, program, function="main"):
        tracer = lab.compile(TRACER.read_text(), "-O2 -D_GNU_SOURCE -lZydis", name="tracer")
        offset = program.address(function) - program.address("_start")
        folder = lab.cached(("trace", str(program), function),
                            lambda place: output_of(tracer, place / "trace", offset, program))
        rows = [line.split(maxsplit=6) for line in (folder / "trace").read_text().splitlines()]
        self.program = program
        self.steps = [Step(int(row[1], 16), bytes.fromhex(row[2]), row[3])
                      for row in rows if row[0] == "step"]
        self.base = self.steps[0].address - program.address(function)
        self._maps = [row[1:] for row in rows if row[0] == "map" and "x" in row[2] and row[-1][0] == "/"]

    @cached_property
    def runs(self):
        """All of the call, oldest first. Cycles and mispredictions are made up, the same each time."""
        runs, steps, chance = [], [], random.Random(1)
        for step, following in zip(self.steps, self.steps[1:]):
            steps.append(step)
            if not is_taken(step, following):
                continue
            runs.append(Run(steps, Branch(
                step.address, following.address, cycles=1 + len(steps) // 2 + chance.randrange(4),
                mispredicted=chance.random() < 0.1, type=BRANCH_TYPES.index(step.kind),
                counters=counters_of(steps))))
            steps = []
        return runs

    def windows(self, depth=16):
        """Each starts with the branch that the last one ended with, so they hold runs[1:] exactly once."""
        windows = []
        for first in range(0, len(self.runs) - 1, depth - 1):
            oldest, *runs = self.runs[first:first + depth]
            ahead = self.runs[first + depth].steps if first + depth < len(self.runs) else self.steps[-1:]
            windows.append(Window(oldest, runs, ahead[:(len(ahead) + 1) // 2]))
        return windows

    def recording(self, depth=16, counters=False):
        """A sample for each window. With `counters` the event leads a group of two with branch counters."""
        fields = "ip tid time period branch_stack"
        if counters:
            recording = Recording([Event(name, fields, branch_filter="any user type_save counters")
                                   for name in ("instructions:u", "branches:u")])
            recording.capabilities(branch_counter_nr=4, branch_counter_width=COUNTER_WIDTH)
        else:
            recording = Recording(Event("cycles:u", fields, branch_filter="any user type_save"))
        self._load(recording)
        for window in self.windows(depth):
            recording.sample(window.tail[-1].address, branch_stack=window.branch_stack)
        return recording

    def _load(self, recording):
        recording.comm(self.program.path.name)
        for addresses, _, offset, _, _, path in self._maps:
            start, end = (int(address, 16) for address in addresses.split("-"))
            recording.mmap2(path, start, end - start, int(offset, 16), build_id=Elf(path).build_id)

    def deep_recording(self):
        """Has the events of `run --deep` and the program's mappings, and no samples yet."""
        recording = Recording(*deep_events())
        self._load(recording)
        return recording

    def add_burst(self, recording, first, count, **more):
        """A burst of `count` steps from steps[first], or of all but the last. `more` is for burst()."""
        steps = self.steps[first:first + count + 1]
        branches = [(step.address, following.address) for step, following in zip(steps, steps[1:])
                    if is_taken(step, following)]
        recording.burst(steps[0].address, steps[-1].address, branches, instructions=len(steps) - 1, **more)
