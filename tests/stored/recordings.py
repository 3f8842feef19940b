"""
The programs and recordings that the stored outputs are made from.

The samples lie along the path that shop.c really takes. Nothing in them depends on the machine or the
folder: the programs use no library, their build ids are given, and they are recorded as being in /opt/shop,
so hotlens finds them in the ~/.debug of the folder that it runs in.
"""

import os
import random
import shutil
import struct
from pathlib import Path
from typing import NamedTuple

from support import Elf, Event, Recording, Trace
from support.elf import output_of
from support.perfdata import CONTEXT_KERNEL, CONTEXT_USER, data_source, deep_events

PROGRAMS = Path(__file__).parent / "programs"
FLAGS = "-O2 -g -nostdlib -fno-omit-frame-pointer -fno-optimize-sibling-calls"
LIBRARY, GONE, KERNEL, STACK = 0x7f00_0000_0000, 0x7f10_0000_0000, 0xffffffff81000000, 0x7ffc0000
KALLSYMS = {"_text": 0, "entry_SYSCALL_64": 0x100, "schedule": 0x200, "_etext": 0x1000}
CGROUP = 19  # the record that names one
SAMPLE_TIME = 21  # the feature that has the times of the first and the last sample
WRITTEN_AT = 1_700_000_000
BP, SP, IP = 6, 7, 8  # perf's numbers for the registers


class Moment(NamedTuple):
    """An instruction being run."""
    address: int
    following: int
    text: str
    returns: list[int]  # innermost first

    @property
    def touches_memory(self):
        return "(" in self.text and not self.text.startswith(("lea", "nop", "cs", "data16"))


def build(folder, source, build_id, flags):
    """Compiles straight into the cache of binaries. `build_id` is one byte, which is repeated."""
    built = folder / ".debug/.build-id" / build_id / (build_id * 19) / "elf"
    built.parent.mkdir(parents=True)
    output_of("gcc", source, *FLAGS.split(), *flags.split(), f"-Wl,--build-id=0x{build_id * 20}",
              f"-fdebug-prefix-map={folder}=.", "-o", built, cwd=folder)
    return Elf(built)


def moments(trace):
    texts = {each.address: each.text for each in trace.program.instructions()}
    found, returns = [], [trace.program.find("_start", "call").address + 5]
    for step, following in zip(trace.steps, trace.steps[1:]):
        found.append(Moment(step.address, following.address, texts[step.address], returns))
        if "call" in step.kind:
            returns = [step.address + len(step.code), *returns]
        elif step.kind == "ret":
            returns = returns[1:]
    return found


class Shop:
    """One build of shop.c, and recordings of it."""

    def __init__(self, lab, program, library):
        self.program, self.library = program, library
        self.trace = Trace(lab, program)
        self.moments = moments(self.trace)

    def start(self, *events):
        recording = Recording(*events)
        recording.feature("osrelease", "6.1.0-example")
        recording.feature("version", "6.1")
        recording.feature("cpudesc", "Example CPU")
        recording.feature("cmdline", ["perf", "record", "./shop"])
        recording.load(self.program, path="/opt/shop/shop", data=True)
        recording.load(self.library, LIBRARY, path="/opt/shop/libcurve.so", comm=False)
        recording.fork(100, tid=101)
        recording.comm("worker", tid=101)
        return recording

    def chosen(self, count, seed=1):
        """Instructions that touch memory or divide take longer."""
        weights = [20 if "div" in each.text else 6 if each.touches_memory else 1 for each in self.moments]
        return random.Random(seed).choices(self.moments, weights, k=count)

    def timer(self, count, seed=1):
        """Samples with skid and no callers, on two threads."""
        recording = self.start(Event("cpu-clock", "ip tid time cpu period", period=250_000))
        for number, moment in enumerate(self.chosen(count, seed)):
            recording.sample(moment.following, tid=100 + (number % 4 == 0), cpu=number % 3)
        return recording

    def calls(self, count):
        """Exact samples with callers, also in a library, the kernel, a missing file and a child process."""
        recording = self.start(Event("cycles", "ip tid time cpu period callchain", precise=2, exact=True))
        recording.kernel(KERNEL, 0x1000, b"\xdd" * 20)
        recording.mmap2("/opt/shop/libgone.so", GONE, 0x1000, build_id=b"\xee" * 20)
        recording.fork(200)
        recording.comm("child", pid=200)
        chosen = self.chosen(count)
        for number, moment in enumerate(chosen):
            recording.sample(moment.address, callchain=[CONTEXT_USER, moment.address, *moment.returns],
                             tid=100 + (number % 4 == 0), cpu=number % 3, period=1000 + number % 7 * 100)
        recording.round()
        callers = next(each.returns for each in self.moments if len(each.returns) == 2)
        times = 1 + count // 50
        for instruction in self.library.instructions("_ZN7pricing5CurveIdE2atEi")[1:4]:
            ip = LIBRARY + instruction.address
            recording.sample(ip, callchain=[CONTEXT_USER, ip, *callers], pid=200, cpu=3, count=times)
        recording.sample(KERNEL + 0x210, count=times + 1,
                         callchain=[CONTEXT_KERNEL, KERNEL + 0x210, KERNEL + 0x120,
                                    CONTEXT_USER, chosen[0].address, *chosen[0].returns])
        recording.sample(GONE + 0x40, callchain=[CONTEXT_USER, GONE + 0x40, *callers], count=times)
        recording.sample(0x1234, callchain=[CONTEXT_USER, 0x1234])
        recording.lost(2)
        recording.exit(pid=200)
        return recording

    def events(self, count, grouped):
        events = [Event(name, precise=2, exact=True, period=period)
                  for name, period in (("cycles", 10_000), ("cache-misses", 50))]
        recording = self.start(events) if grouped else self.start(*events)
        for moment in self.chosen(count):
            recording.sample(moment.address, events[0])
            if moment.touches_memory and "%rbp" not in moment.text and moment.address % 3:
                recording.sample(moment.address, events[1])
        return recording

    def misses(self, count):
        recording = self.start(Event("cache-misses", precise=2, exact=True))
        for moment in self.chosen(count):
            if moment.touches_memory:
                recording.sample(moment.address)
        return recording

    def cgroups(self, count):
        recording = self.start(Event("cycles", "ip tid time period cgroup"))
        for number, path in enumerate(["/", "/shop.slice"], 1):
            recording.kernel_record(CGROUP, recording.pack.words(number) + path.encode() + b"\0")
        for number, moment in enumerate(self.chosen(count)):
            recording.sample(moment.following, cgroup=1 + (number % 3 > 0))
        return recording

    def counted(self, count):
        """A leader whose samples read the counts of its group."""
        recording = self.start([Event(name, "ip tid time period read", read_format="id group")
                                for name in ("cycles", "instructions")])
        for number, moment in enumerate(self.chosen(count), 1):
            recording.sample(moment.following, read=[number * 1000, number * 1500 + number % 5 * 200])
        return recording

    def branches(self, count=None, counters=False, slowness=1):
        fields, kinds = "ip tid time period branch_stack", "any user type_save"
        if counters:
            recording = self.start([Event(name, fields, branch_filter=f"{kinds} counters")
                                    for name in ("instructions:u", "branches:u")])
            recording.capabilities(branch_counter_nr=4, branch_counter_width=2)
        else:
            recording = self.start(Event("cycles:u", fields, branch_filter=kinds))
        for window in self.trace.windows(6)[:count]:
            recording.sample(window.tail[-1].address, branch_stack=[
                branch._replace(cycles=branch.cycles * slowness) for branch in window.branch_stack])
        return recording

    def deep(self, count, bursts, length):
        """Timer samples with whole stacks, and bursts of `length` instructions from random places."""
        recording = self.start(*deep_events())
        returns = {each.address: each.returns for each in self.moments}
        for moment in self.chosen(count):
            ip = moment.following if moment.following in returns else moment.address
            recording.sample(ip, callchain=[CONTEXT_USER, ip, *returns[ip]])
        for first in random.Random(1).sample(range(len(self.moments) - length), bursts):
            self.trace.add_burst(recording, first, length)
        return recording

    def memory(self, count):
        """Loads and stores with their addresses. Two threads write to the two members of `tally`."""
        recording = self.start(Event("mem-loads", "ip tid time cpu period addr data_src weight_struct",
                                     precise=2, exact=True))
        sources = [(data_source("load", "l1 hit", "none", tlb="l1 hit"), 4),
                   (data_source("load", "l2 hit", "none", tlb="l2 hit"), 14),
                   (data_source("load", "loc_ram hit", "miss", "locked", "wk miss"), 210)]
        loads = [each for each in self.chosen(count) if each.touches_memory and "%rip" not in each.text]
        for number, moment in enumerate(loads):
            source, weight = sources[number % 7 % 3]
            recording.sample(moment.address, addr=self.program.address("orders") + (1 + number % 4) * 144,
                             data_src=source, weight_struct=(weight, weight + 2, 0))
        for number in range(count // 4):
            which = number % 2
            recording.sample(self.program.find(("buy", "sell")[which], "tally|%rip").address, tid=100 + which,
                             cpu=which, addr=self.program.address("tally") + 8 * which,
                             data_src=data_source("store", "l3 hit", "hitm"), weight_struct=(90, 95, 0))
        return recording

    def stacks(self):
        """Copies of the stack, as `perf record --call-graph dwarf` saves them."""
        recording = self.start(Event("cycles", "ip tid time period callchain regs_user stack_user",
                                     regs_user=1 << BP | 1 << SP | 1 << IP, stack_user=256))
        for function, callers in ("buy", ["enter", "main"]), ("depth", ["main"]):
            ip = self.program.address(function)
            returns = next(each.returns for each in self.moments if each.address == ip)
            words = [returns[0]]
            for address in returns[1:]:
                words += [0] * 8 + [STACK + 8 * (len(words) + 18), address]
            recording.sample(ip, count=len(callers), regs_user={BP: STACK + 72, SP: STACK, IP: ip},
                             stack_user=struct.pack(f"<{len(words) + 8}Q", *words, *[0] * 8))
        return recording


def write_all(lab, folder):
    """Fills the folder that the commands run in, which is also their home."""
    for source in PROGRAMS.iterdir():
        shutil.copy(source, folder)
    library = build(folder, "curve.cc", "cc", "-shared -fPIC")
    old, new = (Shop(lab, build(folder, "shop.c", build_id, f"-static -fno-pie {flags}"), library)
                for build_id, flags in (("aa", ""), ("bb", "-DSECOND_VERSION")))
    recordings = {
        "timer": old.timer(600), "timer-again": old.timer(600, seed=2), "timer-new": new.timer(900),
        "calls": old.calls(200), "events": old.events(200, False), "group": old.events(200, True),
        "counted": old.counted(60), "memory": old.memory(120), "misses": old.misses(600),
        "branches": old.branches(), "branches-slow": old.branches(slowness=2),
        "counters": old.branches(counters=True), "stacks": old.stacks(), "empty": old.start(),
        "cgroups": old.cgroups(6), "deep": old.deep(200, 30, 300), "few-deep": old.deep(2, 2, 16),
        "few-timer": old.timer(5), "few-calls": old.calls(4), "few-events": old.events(4, False),
        "few-counted": old.counted(3), "few-memory": old.memory(8), "few-branches": old.branches(2),
        "few-counters": old.branches(2, counters=True),
    }
    for name, recording in recordings.items():
        recording.feature(SAMPLE_TIME, recording.pack.words(10**9, recording.time))
        recording.write(folder / f"{name}.data")
    recordings["timer"].write(folder / "pipe.data", "pipe")
    recordings["timer"].write(folder / "unfinished.data", "unfinished")
    (folder / "cut.data").write_bytes((folder / "pipe.data").read_bytes()[:-1001])
    kallsyms = folder / ".debug/[kernel.kallsyms]" / ("dd" * 20) / "kallsyms"
    kallsyms.parent.mkdir(parents=True)
    kallsyms.write_text("".join(f"{KERNEL + at:x} T {name}\n" for name, at in KALLSYMS.items()))
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (WRITTEN_AT, WRITTEN_AT))
