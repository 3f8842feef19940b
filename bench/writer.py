"""Writes recordings of any size quickly: one event, with processes, mappings, samples and branch stacks."""

import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

MMAP, COMM, EXIT, FORK, SAMPLE, ATTR, FINISHED_ROUND = 1, 3, 4, 7, 9, 64, 68
KERNEL, USER, EXEC = 1, 2, 1 << 13
IP, TID, TIME, PERIOD, BRANCH_STACK = 1, 2, 4, 1 << 8, 1 << 11
ANY_USER_BRANCH, STAMPS_ALL_RECORDS, BRANCH_FEATURE = 9, 1 << 18, 15
ATTR_SIZE, FILE_HEADER_SIZE, NANOSECONDS_APART = 128, 104, 1000


@dataclass(frozen=True)
class Mapping:
    path: str
    start: int
    size: int
    offset: int


def padded(text: str) -> bytes:
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


class Writer:
    """The file form if `out` can seek, else the pipe form. Each sample has `branches` branches."""

    def __init__(self, out: BinaryIO, branches: int = 0) -> None:
        self.out, self.branches, self.time = out, branches, NANOSECONDS_APART
        fields = IP | TID | TIME | PERIOD | (BRANCH_STACK if branches else 0)
        attr = struct.pack("<IIQQQQQ24xQ", 0, ATTR_SIZE, 0, 1000, fields, 0, STAMPS_ALL_RECORDS,
                           ANY_USER_BRANCH if branches else 0).ljust(ATTR_SIZE, b"\0")
        if out.seekable():
            out.write(bytes(FILE_HEADER_SIZE) + attr + bytes(16))
        else:
            out.write(b"PERFILE2" + struct.pack("<QIHH", 16, ATTR, 0, 8 + ATTR_SIZE) + attr)

    def finish(self) -> None:
        if self.out.seekable():
            entry_size = ATTR_SIZE + 16
            start = FILE_HEADER_SIZE + entry_size
            size = self.out.tell() - start
            features = 1 << BRANCH_FEATURE if self.branches else 0
            self.out.write(struct.pack("<QQ", start + size + 16, 0) if features else b"")
            self.out.seek(0)
            self.out.write(b"PERFILE2" + struct.pack("<6Q16xQ", FILE_HEADER_SIZE, entry_size,
                                                     FILE_HEADER_SIZE, entry_size, start, size, features))

    def _record(self, kind: int, misc: int, pid: int, body: bytes) -> None:
        self.time += NANOSECONDS_APART
        self.out.write(struct.pack("<IHH", kind, misc, 8 + len(body) + 16) + body +
                       struct.pack("<IIQ", pid, pid, self.time))

    def start(self, pid: int, name: str) -> None:
        self._record(FORK, 0, pid, struct.pack("<IIIIQ", pid, 1, pid, 1, self.time))
        self._record(COMM, EXEC, pid, struct.pack("<II", pid, pid) + padded(name))

    def end(self, pid: int) -> None:
        self._record(EXIT, 0, pid, struct.pack("<IIIIQ", pid, 1, pid, 1, self.time))

    def map(self, pid: int, mapping: Mapping, mode: int = USER) -> None:
        self._record(MMAP, mode, pid, struct.pack("<IIQQQ", pid, pid, mapping.start, mapping.size,
                                                  mapping.offset) + padded(mapping.path))

    def block(self, pid: int, samples: Sequence[Sequence[int]], mode: int = USER) -> "array[int]":
        """For write(). A sample is its address, and then three words for each of its branches."""
        size = 40 + (8 + 24 * self.branches if self.branches else 0)
        head = SAMPLE | mode << 32 | size << 48
        count = [self.branches] if self.branches else []
        words = array("Q")
        for address, *branches in samples:
            words.extend([head, address, pid << 32 | pid, 0, 1000, *count, *branches])
        return words

    def write(self, block: "array[int]") -> None:
        """Writes the samples as a round, with new times."""
        stride = block[0] >> 51
        first, self.time = self.time + 1, self.time + len(block) // stride * NANOSECONDS_APART
        block[3::stride] = array("Q", range(first, self.time, NANOSECONDS_APART))
        self.out.write(block.tobytes() + struct.pack("<IHH", FINISHED_ROUND, 0, 8))
