"""A recording being put together, record by record."""

import os
from pathlib import Path
from typing import NamedTuple

from . import burst, forms
from .event import Event
from .packer import Packer, c_string, padded
from .sample import SAMPLE_ORDER, TRAILER_ORDER, Branch, SampleEncoder

MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES, KSYMBOL = 1, 2, 3, 4, 7, 9, 10, 13, 17
CALLCHAIN_DEFERRED, HEADER_BUILD_ID, FINISHED_ROUND = 22, 67, 68
MODES = {"unknown": 0, "kernel": 1, "user": 2, "hypervisor": 3, "guest_kernel": 4, "guest_user": 5}
MISC_MMAP_DATA = MISC_COMM_EXEC = 1 << 13
MISC_EXACT_IP = MISC_MMAP_BUILD_ID = 1 << 14
MISC_BUILD_ID_SIZE = 1 << 15
FEATURES = {"build_id": 2, "hostname": 3, "osrelease": 4, "version": 5, "arch": 6, "nrcpus": 7, "cpudesc": 8,
            "cpuid": 9, "cmdline": 11, "event_desc": 12, "branch_stack": 15, "pmu_mappings": 16,
            "group_desc": 17, "cpu_pmu_caps": 28}
PAGE = 4096


class Record(NamedTuple):
    kind: int
    cpu: int
    data: bytes


class Recording:
    """
    Each argument is an event, or a list of events that form a group. Every method that adds a record takes
    `pid`, `tid`, `cpu` and `time`; by default a record belongs to `self.pid` and comes a microsecond after
    the one before.
    """

    def __init__(self, *events, big_endian=False, word_size=8, attr_size=128, arch="x86_64", pid=100):
        self.groups = [each if isinstance(each, list) else [each] for each in events or [Event()]]
        self.events = [event for group in self.groups for event in group]
        for group in self.groups:
            for event in group:
                event.group = group
        for number, event in enumerate(self.events):
            event.ids = [10 + number] if event.ids is None else event.ids
            if len(self.events) > 1 and "id" not in event.fields:
                event.fields.add("identifier")
        self.pack = Packer(big_endian)
        self.word_size, self.attr_size, self.pid = word_size, attr_size, pid
        self.time = 10**9
        self.records, self.build_ids, self.features = [], [], {}
        self.feature("hostname", "example")  # readers tell the width of a big-endian bitmap by this bit
        self.feature("arch", arch)
        self.feature("nrcpus", self.pack("II", 8, 8))

    def write(self, path, form="file", compress=None):
        """`form` is "file", "unfinished", "pipe" or "directory"; `compress` a record type, 81 or 83."""
        forms.WRITERS[form](self, Path(path), compress)
        return Path(path)

    # The header

    def feature(self, name_or_bit, body):
        """`body` is bytes, a string, a list of strings, or None to leave out one that is usually there."""
        if isinstance(body, str):
            body = self.pack.string(body)
        elif isinstance(body, list):
            body = self.pack.counted([self.pack.string(text) for text in body])
        self.features[FEATURES.get(name_or_bit, name_or_bit)] = body

    def capabilities(self, **values):
        """Those of the CPU's PMU, such as branch_counter_nr and branch_counter_width."""
        pairs = [self.pack.string(name) + self.pack.string(str(value)) for name, value in values.items()]
        self.feature("cpu_pmu_caps", self.pack.counted(pairs))

    def build_id(self, path, build_id, mode="user"):
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + c_string(path, 64) + bytes(4)
        self.build_ids.append(self.pack.record(HEADER_BUILD_ID, body, MODES[mode] | MISC_BUILD_ID_SIZE))

    def all_features(self):
        pack = self.pack
        descriptions = [event.attr(pack, self.attr_size) + pack("I", len(event.ids)) + pack.string(event.name)
                        + pack.words(*event.ids) for event in self.events]
        groups = [pack.string("{anon_group}") + pack("II", self.events.index(group[0]), len(group))
                  for group in self.groups if len(group) > 1]
        derived = {
            "build_id": b"".join(self.build_ids) or None,
            "event_desc": pack("II", len(self.events), self.attr_size) + b"".join(descriptions),
            "branch_stack": b"" if any("branch_stack" in event.fields and event.name != burst.EVENT_NAME
                                       for event in self.events) else None,
            "group_desc": pack.counted(groups) if groups else None,
        }
        return {FEATURES[name]: body for name, body in derived.items()} | self.features

    # Any record

    def _values(self, event, given):
        self.time = given.get("time", self.time + 1000)
        pid = given.get("pid", self.pid)
        return {"pid": pid, "tid": pid, "cpu": 0, "time": self.time, "period": event.period,
                "id": event.ids[0] if event.ids else 0} | given

    def raw_record(self, kind, body=b"", misc=0, cpu=0):
        """Exactly these bytes after the record's header."""
        self.records.append(Record(kind, cpu, self.pack.record(kind, body, misc)))

    def kernel_record(self, kind, body=b"", misc=0, event=None, **who):
        """`body`, or what `body(values)` returns, followed by the trailer that the event asks for."""
        event = event or self.events[0]
        values = self._values(event, who)
        body = padded(body(values) if callable(body) else body)
        if "sample_id_all" in event.flags:
            body += SampleEncoder(self.pack, self.word_size, event, values).encode(TRAILER_ORDER)
        self.raw_record(kind, body, misc, values["cpu"])

    def round(self):
        self.raw_record(FINISHED_ROUND)

    # Samples

    def sample(self, ip, event=None, *, count=1, mode=None, exact=False, **fields):
        """`fields` go by their names in the event; SampleEncoder says what the composite ones take."""
        event = event or self.events[0]
        unknown = set(fields) - event.fields - {"pid", "tid", "cpu", "time", "id", "hw_index"}
        assert not unknown, f"{event.name} does not sample {unknown}"
        misc = MODES[mode or ("kernel" if ip >> 63 else "user")] | MISC_EXACT_IP * (exact or event.exact)
        for _ in range(count):
            values = self._values(event, fields | {"ip": ip})
            body = SampleEncoder(self.pack, self.word_size, event, values).encode(SAMPLE_ORDER)
            self.raw_record(SAMPLE, body, misc, values["cpu"])

    def burst(self, start, stop, branches=(), *, instructions=0, ending="full", facts=(), raw=None, **who):
        """
        For a recording of deep_events(). It ran from `start` up to `stop`, which it did not reach, and took
        `branches`: (source, target), oldest first. `raw` takes the place of what burst_data() would make.
        """
        (event,) = (each for each in self.events if each.name == burst.EVENT_NAME)
        stack = [Branch(source, target, mispredicted=None) for source, target, *_ in reversed(branches)]
        self.sample(stop, event, branch_stack=stack,
                    raw=burst.burst_data(start, instructions, ending, facts) if raw is None else raw, **who)

    def deferred_callchain(self, cookie, addresses, **who):
        """The user frames of the samples whose chains ended with CONTEXT_USER_DEFERRED and `cookie`."""
        self.kernel_record(CALLCHAIN_DEFERRED, self.pack.words(cookie, len(addresses), *addresses),
                           MODES["user"], **who)

    def lost(self, count, **who):
        self.kernel_record(LOST, lambda values: self.pack.words(values["id"], count), **who)

    def lost_samples(self, count, **who):
        self.kernel_record(LOST_SAMPLES, self.pack.words(count), **who)

    # Processes

    def _task(self, values):
        return self.pack("ii", values["pid"], values["tid"])

    def comm(self, name, exec=False, **who):
        self.kernel_record(COMM, lambda values: self._task(values) + c_string(name), MISC_COMM_EXEC * exec,
                           **who)

    def _life(self, kind, parent, parent_tid, who):
        self.kernel_record(kind, lambda values: self.pack("iiiiQ", values["pid"], parent, values["tid"],
                                                          parent_tid or parent, values["time"]), **who)

    def fork(self, pid, parent=None, parent_tid=None, **who):
        """A new process, or with `tid` a new thread of `pid`."""
        self._life(FORK, parent or (pid if "tid" in who else self.pid), parent_tid, who | {"pid": pid})

    def exit(self, parent=1, **who):
        self._life(EXIT, parent, None, who)

    # Code

    def mmap(self, path, start, size, offset=0, *, mode="user", executable=True, **who):
        """The old record, which perf still uses for the kernel (pid -1) and its modules."""
        body = self.pack.words(start, size, offset) + c_string(path)
        misc = MODES[mode] | MISC_MMAP_DATA * (not executable)
        self.kernel_record(MMAP, lambda values: self._task(values) + body, misc, **who)

    def mmap2(self, path, start, size, offset=0, *, build_id=b"", inode=0, mode="user", executable=True,
              protection=None, **who):
        identity = (self.pack("B3x20s", len(build_id), build_id) if build_id else
                    self.pack("IIQQ", 0, 0, inode, 0))
        body = (self.pack.words(start, size, offset) + identity
                + self.pack("II", protection or (5 if executable else 3), 2) + c_string(path))
        misc = MODES[mode] | MISC_MMAP_BUILD_ID * bool(build_id) | MISC_MMAP_DATA * (not executable)
        self.kernel_record(MMAP2, lambda values: self._task(values) + body, misc, **who)

    def kernel(self, start, size, build_id=b"", symbol="_text"):
        """Maps the kernel with `symbol` at `start`."""
        self.mmap(f"[kernel.kallsyms]{symbol}", start, size, start, mode="kernel", pid=-1, tid=0)
        if build_id:
            self.build_id("[kernel.kallsyms]", build_id, "kernel")

    def ksymbol(self, name, address, size, *, type=1, unregister=False, **who):
        self.kernel_record(KSYMBOL, self.pack("QIHH", address, size, type, unregister) + c_string(name),
                           **who)

    def load(self, elf, base=None, *, path=None, build_id="header", data=False, comm=True, **who):
        """
        Maps an Elf as the loader would, and returns what to add to its addresses. Its build id goes in the
        "header", in the "mmap" records, or nowhere (None). With `comm` the process takes its name.
        """
        path = os.fspath(path or elf)
        if base is None:
            base = (0x555555554000 if self.word_size == 8 else 0x56555000) if elf.is_relocatable else 0
        if comm:
            self.comm(os.path.basename(path)[:15], **who)
        for segment in elf.segments:
            if segment.executable or data:
                slack = segment.address % PAGE
                self.mmap2(path, base + segment.address - slack, -(-(segment.size + slack) // PAGE) * PAGE,
                           segment.offset - slack, executable=segment.executable,
                           build_id=elf.build_id[:20] if build_id == "mmap" else b"", **who)
        if build_id == "header" and elf.build_id:
            self.build_id(path, elf.build_id[:20])
        return base
