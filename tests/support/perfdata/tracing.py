"""Tracepoints: their format files, their raw data, and the tracing data that a recording holds them in."""

import re

from .event import TRACEPOINT, Event
from .packer import padded
from .recording import Record, Recording

FEATURE_TRACING_DATA, TRACING_DATA = 1, 66
COMMON = ("unsigned short common_type; unsigned char common_flags; unsigned char common_preempt_count; "
          "int common_pid")
SIZES = {"char": 1, "u8": 1, "s8": 1, "bool": 1, "short": 2, "u16": 2, "s16": 2, "u64": 8, "s64": 8}


class Field:
    """Of a declaration such as "char comm[16]" or "__data_loc char[] name", at the next aligned offset."""

    def __init__(self, declaration, offset, long_size):
        self.declaration = declaration
        kind, self.name, count = re.fullmatch(r"(.*?) ?(\w+)(?:\[(\d+)\])?", declaration).groups()
        last = kind.split()[-1].removesuffix("[]")
        self.element_size = long_size if last in ("long", "*", "size_t") else SIZES.get(last, 4)
        self.is_dynamic, self.is_relative = "_loc " in kind, "__rel_loc" in kind
        self.is_signed = not re.search(r"unsigned|\bu\d|size_t|bool|char|\*", kind)
        alignment = 4 if self.is_dynamic else self.element_size
        self.offset, self.size = -(-offset // alignment) * alignment, alignment * int(count or 1)

    def line(self):
        return (f"\tfield:{self.declaration};\toffset:{self.offset};\tsize:{self.size};"
                f"\tsigned:{int(self.is_signed)};\n")

    def encode(self, value, order):
        """A number, a list of numbers, bytes, or a string."""
        if isinstance(value, (str, bytes)):
            return value.encode() + b"\0" if isinstance(value, str) else value
        return b"".join((number % (1 << 8 * self.element_size)).to_bytes(self.element_size, order)
                        for number in (value if isinstance(value, list) else [value]))


class Tracepoint(Event):
    """`declarations` are its fields, between semicolons; `printing` is what follows "print fmt: "."""

    def __init__(self, name, declarations, printing, *, id=7, fields="", long_size=8, **more):
        super().__init__(name, f"ip tid time cpu period raw {fields}", type=TRACEPOINT, config=id, period=1,
                         **more)
        self.members, self.size = [], 0
        for declaration in f"{COMMON}; {declarations}".split(";"):
            self.members.append(Field(declaration.strip(), self.size, long_size))
            self.size = self.members[-1].offset + self.members[-1].size
        lines = [field.line() for field in self.members]
        self.format = "".join([f"name: {name.split(':')[1]}\nID: {id}\nformat:\n", *lines[:4], "\n",
                               *lines[4:], f"\nprint fmt: {printing}\n"])

    def data(self, big_endian=False, **values):
        order, data = "big" if big_endian else "little", bytearray(self.size)
        for field in self.members:
            encoded = field.encode(({"common_type": self.config} | values).get(field.name, b""), order)
            if field.is_dynamic:
                place = len(data) - (field.offset + 4) * field.is_relative
                data += encoded
                encoded = (len(encoded) << 16 | place).to_bytes(4, order)
            data[field.offset:field.offset + field.size] = encoded.ljust(field.size, b"\0")[:field.size]
        return bytes(data)


class TraceRecording(Recording):
    """It holds the `format` of each event that has one. `strings` are the kernel's constants, by address."""

    def __init__(self, *events, strings=None, big_endian=False, **more):
        super().__init__(*events, big_endian=big_endian, **more)
        self.strings, self.big_endian = strings or {}, big_endian

    def hit(self, event, ip=0xffffffff81000000, *, sample=None, **values):
        """`values` are those of the tracepoint's fields, and `sample` has any other arguments of sample()."""
        self.sample(ip, event, raw=event.data(self.big_endian, **values), **sample or {})

    def tracing_data(self):
        def file(text, size="Q"):
            return self.pack(size, len(text.encode("latin-1"))) + text.encode("latin-1")

        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.word_size};\tsigned:1;\n"
                "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n")
        systems = [event.name.split(":")[0].encode() + b"\0" + self.pack("I", 1) + file(event.format)
                   for event in self.events if getattr(event, "format", None)]
        strings = "".join(f'{address:#x} : "{text}"\n' for address, text in self.strings.items())
        return (b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.big_endian, self.word_size, 4096)
                + b"header_page\0" + file(page) + b"header_event\0" + file("") + self.pack("I", 0)
                + self.pack.counted(systems) + file("", "I") + file(strings, "I") + file(""))

    def write(self, path, form="file", compress=None):
        records, data = self.records, padded(self.tracing_data())
        self.feature(FEATURE_TRACING_DATA, None if form == "pipe" else data)
        if form == "pipe":
            announcement = self.pack.record(TRACING_DATA, self.pack("II", len(data), 0))
            self.records = [Record(TRACING_DATA, 0, announcement + data), *records]
        written = super().write(path, form, compress)
        self.records = records
        return written
