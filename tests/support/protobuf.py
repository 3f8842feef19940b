"""Protocol buffers without a schema: fields go by their numbers, and hold numbers or bytes."""

import io
from collections import defaultdict


def varint(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def decode(data):
    """The values of each field, as a list."""
    stream, fields = io.BytesIO(data), defaultdict(list)
    while stream.tell() < len(data):
        tag, value = varint(stream), varint(stream)
        assert tag & 7 in (0, 2)
        fields[tag >> 3].append(stream.read(value) if tag & 7 else value)
    return fields


def encode(fields):
    def number(value):
        return bytes([value & 127 | 128]) + number(value >> 7) if value > 127 else bytes([value])

    return b"".join(number(field << 3) + number(value) if isinstance(value, int) else
                    number(field << 3 | 2) + number(len(value)) + value for field, value in fields.items())
