"""Reads back the records and the bursts that `hotlens run --deep` has written."""

import re
import struct
from typing import NamedTuple

from .perfdata.burst import FACT_KINDS, SLOTS, Fact

LOST, SAMPLE, BURSTS_ID = 2, 9, 2


class TakenBranch(NamedTuple):
    source: int
    to: int


class WrittenBurst(NamedTuple):
    tid: int
    instructions: int
    branches: list  # the newest first
    facts: list


def records_of(path, wanted):
    content = path.read_bytes()
    at, size = struct.unpack_from("QQ", content, 40)
    end = at + size
    while at < end:
        kind, size = struct.unpack_from("I2xH", content, at)
        if kind == wanted:
            yield content[at:at + size]
        at += size


def _unsigned(leb):
    return sum((byte & 0x7f) << 7 * i for i, byte in enumerate(leb))


def _signed(leb):
    return _unsigned(leb) - ((leb[-1] & 0x40) << 7 * len(leb) - 6)


def _facts(numbers, count):
    ip, addresses = 0, [0] * SLOTS
    for step, value in zip(map(_signed, numbers[:2 * count:2]), map(_signed, numbers[1::2])):
        ip, kind = ip + (step >> 1), FACT_KINDS[step & 1]
        if kind == "address":
            value = addresses[(ip >> 1) % SLOTS] = addresses[(ip >> 1) % SLOTS] + value
        yield Fact(ip, kind, value)


def written_bursts(path, with_facts=False):
    bursts = []
    for record in records_of(path, SAMPLE):
        if struct.unpack_from("Q", record, 8)[0] == BURSTS_ID:
            tid, size = struct.unpack_from("I24xI", record, 28)
            numbers = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", record[60:60 + (size if with_facts else 32)])
            branches = [TakenBranch(*ends) for ends in struct.iter_unpack("QQ8x", record[68 + size:])]
            facts = list(_facts(numbers[5:], _unsigned(numbers[4]))) if with_facts else []
            bursts.append(WrittenBurst(tid, _unsigned(numbers[2]), branches, facts))
    return bursts
