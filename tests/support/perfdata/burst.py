"""The events and the raw data of `hotlens run --deep`, as src/perfdata/records/burst.h defines them."""

from typing import NamedTuple

from .event import SOFTWARE, TYPE_AND_CONFIG, Event

EVENT_NAME = "bursts:u"
VERSION, SLOTS = 1, 256
ENDINGS = "full system_call unknown_result fault spin".split()
FACT_KINDS = "address value".split()


class Fact(NamedTuple):
    ip: int
    kind: str  # one of FACT_KINDS
    value: int


def deep_events(period=250_000):
    """The timer and the bursts."""
    return (Event("cpu-clock:u", "ip tid time cpu period callchain", period=period),
            Event(EVENT_NAME, "ip tid time cpu period raw branch_stack", type=SOFTWARE,
                  config=TYPE_AND_CONFIG["dummy"][1], period=1, branch_filter="any user"))


def _unsigned(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + _unsigned(number >> 7)


def _signed(number):
    """Of the number's low 64 bits."""
    number = (number + 2**63) % 2**64 - 2**63
    if -0x40 <= number < 0x40:
        return bytes([number & 0x7f])
    return bytes([number & 0x7f | 0x80]) + _signed(number >> 7)


def burst_data(start, instructions=0, ending="full", facts=(), version=VERSION):
    """`facts` are Facts, or tuples like them, in the order of execution."""
    parts = [_unsigned(each) for each in (version, start, instructions, ENDINGS.index(ending), len(facts))]
    last_ip, addresses = 0, [0] * SLOTS
    for ip, kind, value in facts:
        slot = (ip >> 1) % SLOTS
        parts.append(_signed(2 * (ip - last_ip) + FACT_KINDS.index(kind)))
        parts.append(_signed(value - (addresses[slot] if kind == "address" else 0)))
        if kind == "address":
            addresses[slot] = value
        last_ip = ip
    return b"".join(parts)
