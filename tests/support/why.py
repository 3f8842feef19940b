"""Asking `hotlens why`, and writing what it is asked about."""

from .perfdata import CONTEXT_USER, Event, Recording, deep_events

TIMER = "cpu-clock", "ip tid time cpu period callchain"


def why(hotlens, data, *arguments):
    return hotlens("why", "--json", "-i", data, *arguments).json()


def summary(rows):
    """Of findings or undecided places: what, where and how much."""
    return [(row.get("cause") or row["candidates"], row["line"], round(row["percent"])) for row in rows]


def line_of(source, text):
    (number,) = (number for number, line in enumerate(source.splitlines(), 1) if text in line)
    return number


def after(instruction):
    """Where a timer's sample of it lies, and what a call of it returns to."""
    return instruction.address + len(instruction.code)


class Sampled:
    """A recording of a program built with -no-pie, whose addresses need no base."""

    def __init__(self, program, *events, deep=False):
        events = (*deep_events(), *events) if deep else events or [Event(*TIMER, period=250_000)]
        self.program, self.recording = program, Recording(*events)
        self.recording.load(program)

    def sample(self, address, count, callers=(), **fields):
        if "callchain" in fields.get("event", self.recording.events[0]).fields:
            fields["callchain"] = [CONTEXT_USER, address, *callers]
        self.recording.sample(address, count=count, **fields)

    def stall(self, function, pattern, count, callers=(), **fields):
        self.sample(after(self.program.find(function, pattern)), count, callers, **fields)

    def write(self, folder):
        return self.recording.write(folder / "perf.data")
