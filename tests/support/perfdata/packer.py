"""Numbers, strings and records as bytes, in the writer's byte order."""

import os
import struct


def padded(data, alignment=8):
    return data + bytes(-len(data) % alignment)


def c_string(text, alignment=8):
    return padded(os.fsencode(text) + b"\0", alignment)


def mask(chosen, names):
    """The bits of the `chosen` names, where `names` lists all from bit 0 up."""
    return sum(1 << names.index(name) for name in set(chosen))


class Packer:
    def __init__(self, big_endian):
        self.big_endian = big_endian

    def __call__(self, layout, *values):
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def words(self, *values):
        return self(f"{len(values)}Q", *(value % 2**64 for value in values))

    def bit_fields(self, *fields):
        """A word of (width, value) fields. Big-endian compilers place the first in the highest bits."""
        word = used = 0
        for width, value in fields:
            assert 0 <= value < 1 << width
            word |= value << (64 - used - width if self.big_endian else used)
            used += width
        return self.words(word)

    def string(self, text):
        body = c_string(text, 64)
        return self("I", len(body)) + body

    def counted(self, items):
        return self("I", len(items)) + b"".join(items)

    def record(self, kind, body, misc=0):
        return self("IHH", kind, misc, 8 + len(body)) + body
