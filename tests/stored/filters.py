"""Turns output that is binary, packed or on one line into text that a diff can show."""

import gzip
import hashlib
import io
import json
import tarfile

from styles import name_styles
from support.page import unpacked
from support.protobuf import varint

WIDTH = 200
# Of each message in pprof's profile.proto: its fields, with the message that each holds if it holds one.
PPROF = {
    "Profile": {1: "sample_type ValueType", 2: "sample Sample", 3: "mapping Mapping", 4: "location Location",
                5: "function Function", 6: "string text", 11: "period_type ValueType"},
    "Sample": {1: "locations numbers", 2: "values numbers", 3: "label Label"},
    "Location": {4: "line Line"},
}


def text(output):
    shown = output.decode(errors="backslashreplace")
    shown = name_styles(shown) if "\x1b" in shown else shown
    return shown if shown.endswith("\n") or not shown else shown + "\n\\ no newline\n"


class Number(float):
    """Keeps the digits that it was written with."""

    def __init__(self, digits):
        self.digits = digits


def one_line(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {one_line(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(one_line, value)) + "]"
    return value.digits if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def folded(value, indent=""):
    """JSON with as many members on each line as fit, and a line of its own for any that has members."""
    if len(line := one_line(value)) <= WIDTH or not isinstance(value, (dict, list)):
        return line
    is_object, inner, lines = isinstance(value, dict), indent + " ", []
    was_simple = False
    for key, each in value.items() if is_object else enumerate(value):
        member = (f"{json.dumps(key)}: " if is_object else "") + folded(each, inner)
        is_simple = "\n" not in member and (is_object or not isinstance(each, (dict, list)))
        if was_simple and is_simple and len(lines[-1] + member) < WIDTH:
            lines[-1] += ", " + member
        else:
            lines.append(member)
        was_simple = is_simple
    return "[{"[is_object] + f",\n{inner}".join(lines) + "]}"[is_object]


def json_document(output):
    return folded(json.loads(output, parse_float=Number)) + "\n"


def page(output):
    """The data alone. The page's script and style are sources, and have their own history."""
    return "".join(f"{name} = {folded(data)}\n" for name, data in unpacked(output.decode()).items())


def protobuf(data, message):
    stream, fields = io.BytesIO(data), []
    if message == "text":
        return json.dumps(data.decode())
    while stream.tell() < len(data):
        value = varint(stream)
        if message == "numbers":
            fields.append(str(value))
            continue
        name, _, inner = PPROF.get(message, {}).get(value >> 3, str(value >> 3)).partition(" ")
        body = varint(stream)
        fields.append(f"{name}={protobuf(stream.read(body), inner or 'numbers') if value & 7 else body}")
    return "\n".join(fields) + "\n" if message == "Profile" else "(" + " ".join(fields) + ")"


def pprof(output):
    return protobuf(gzip.decompress(output), "Profile")


def archive(output):
    """A binary's bytes change with each release of the compiler, so it is given by its kind alone."""
    lines = []
    with tarfile.open(fileobj=io.BytesIO(output)) as packed:
        for member in packed:
            content = packed.extractfile(member).read() if member.isfile() else b""
            what = ("folder" if member.isdir() else f"link to {member.linkname}" if not member.isfile() else
                    "ELF" if content.startswith(b"\x7fELF") else
                    f"{len(content)} bytes, {hashlib.sha256(content).hexdigest()[:12]}")
            lines.append(f"{member.mode:04o} {member.uid}:{member.gid} {member.name}: {what}\n")
    return "".join(lines)


FILTERS = {"": text, "json": json_document, "page": page, "pprof": pprof, "archive": archive}
