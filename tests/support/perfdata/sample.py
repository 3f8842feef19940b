"""The body of a sample record, and the shorter sample that ends every other record."""

from typing import NamedTuple

from .packer import mask, padded

CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED = -128, -512, -640

SAMPLE_ORDER = """identifier ip tid time addr id stream_id cpu period read callchain raw branch_stack
    regs_user stack_user weight weight_struct data_src transaction regs_intr phys_addr cgroup data_page_size
    code_page_size aux""".split()
TRAILER_ORDER = "tid time id stream_id cpu identifier".split()


class Branch(NamedTuple):
    source: int
    target: int
    cycles: int = 0
    mispredicted: bool | None = False  # None where the hardware does not say
    in_tx: bool = False
    abort: bool = False
    type: int = 0
    spec: int = 0
    new_type: int = 0
    counters: int = 0  # packed, the first event's in the lowest bits


def data_source(op="na", level="na", snoop="na", lock="na", tlb="na", level_number=0, remote=0):
    """A data_src word, such as data_source("load", "l1 hit")."""
    return (mask(op.split(), "na load store pfetch exec".split())
            | mask(level.split(), "na hit miss l1 lfb l2 l3 loc_ram rem_ram1 rem_ram2 rem_cce1 rem_cce2 io "
                                  "unc".split()) << 5
            | mask(snoop.split(), "na none hit miss hitm".split()) << 19
            | mask(lock.split(), "na locked".split()) << 24
            | mask(tlb.split(), "na hit miss l1 l2 wk os".split()) << 26
            | level_number << 33 | remote << 37)


class SampleEncoder:
    """A field with no method of its name is one word. One that is not in `values` is zero or empty."""

    def __init__(self, pack, word_size, event, values):
        self.pack, self.word_size, self.event, self.values = pack, word_size, event, values

    def encode(self, order):
        return b"".join(self._field(name) for name in order if name in self.event.fields)

    def _field(self, name):
        if not hasattr(self, name):
            return self.pack.words(self.values.get(name, 0))
        return getattr(self, name)(*([self.values[name]] if name in self.values else []))

    def identifier(self):
        return self.pack.words(self.values["id"])

    def tid(self, tid):
        return self.pack("ii", self.values["pid"], tid)

    def cpu(self, cpu=0):
        return self.pack("II", cpu, 0)

    def read(self, counts=0):
        """The count so far, or a list with one for each member of the group."""
        form = self.event.read_format
        times = [self.values["time"]] * len(form & {"total_time_enabled", "total_time_running"})

        def tail(identifier):
            return [identifier] * ("id" in form) + [0] * ("lost" in form)

        if "group" not in form:
            return self.pack.words(counts, *times, *tail(self.values["id"]))
        which = self.event.ids.index(self.values["id"])
        members = zip(counts, self.event.group, strict=True)
        return self.pack.words(len(counts), *times,
                               *(word for count, member in members
                                 for word in (count, *tail(member.ids[which]))))

    def callchain(self, addresses=()):
        """Innermost first, with the context markers."""
        return self.pack.words(len(addresses), *addresses)

    def raw(self, data=b""):
        body = padded(bytes(4) + data)[4:]
        return self.pack("I", len(body)) + body

    def branch_stack(self, branches=()):
        """Newest first."""
        parts = [self.pack.words(len(branches))]
        if "hw_index" in self.event.branch_filter:
            parts.append(self.pack.words(self.values.get("hw_index", 0)))
        for branch in branches:
            parts.append(self.pack.words(branch.source, branch.target))
            parts.append(self.pack.bit_fields(
                (1, bool(branch.mispredicted)), (1, branch.mispredicted is False), (1, branch.in_tx),
                (1, branch.abort), (16, branch.cycles), (4, branch.type), (2, branch.spec),
                (4, branch.new_type)))
        if any("counters" in member.branch_filter for member in self.event.group):
            parts.append(self.pack.words(*(branch.counters for branch in branches)))
        return b"".join(parts)

    def _registers(self, values, wanted):
        if values is None:
            return self.pack.words(0)
        numbers = [number for number in range(64) if wanted >> number & 1]
        return self.pack.words(self.word_size // 4, *(values.get(number, 0) for number in numbers))

    def regs_user(self, values=None):
        """A dictionary from perf's register numbers to values."""
        return self._registers(values, self.event.regs_user)

    def regs_intr(self, values=None):
        return self._registers(values, self.event.regs_intr)

    def stack_user(self, data=b""):
        if not data:
            return self.pack.words(0)
        room = padded(data).ljust(self.event.stack_user, b"\0")
        return self.pack.words(len(room)) + room + self.pack.words(len(data))

    def weight_struct(self, weights=(0, 0, 0)):
        """(latency, instruction latency, third weight)"""
        return self.pack.words(weights[0] | weights[1] << 32 | weights[2] << 48)

    def aux(self, data=b""):
        return self.pack.words(len(padded(data))) + padded(data)
