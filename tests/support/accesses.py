"""Recordings with exact samples on the instructions that touch memory, for tests of the data views."""

import re

from .perfdata import Event, Recording

THROUGH_A_POINTER = r"^(?!lea|nop|cs nop|data16).*\((%r[^is]|%r[sd]i|,)"


def accesses(program, function, pattern=THROUGH_A_POINTER):
    """The addresses of the function's instructions that match."""
    found = [each.address for each in program.instructions(function) if re.search(pattern, each.text)]
    assert found, f"nothing in {function} matches {pattern}"
    return found


def record_accesses(path, program, *functions, count=100, pattern=THROUGH_A_POINTER):
    recording = Recording(Event("cycles", precise=2, exact=True))
    base = recording.load(program)
    for function in functions:
        for address in accesses(program, function, pattern):
            recording.sample(base + address, count=count)
    return recording.write(path)


def fields_by_function(hotlens, path, program, functions):
    """For each function, the (type, field) of all its instructions, by one exact sample on each."""
    recording = Recording(Event("cycles", precise=2, exact=True))
    base = recording.load(program)
    owners = {}
    for function in functions:
        for instruction in program.instructions(function):
            recording.sample(base + instruction.address)
            owners[instruction.address] = function
    document = hotlens("annotate", "-i", recording.write(path), "--json", "--code-with-type").json()
    found = {function: set() for function in functions}
    for listed in document["functions"]:
        for instruction in listed["instructions"]:
            access, owner = instruction.get("access", {}), owners.get(int(instruction["address"], 16))
            if owner and access.get("type"):
                found[owner].add((access["type"], access["field"]))
    return found


def record_every_instruction(path, program, functions):
    """One exact sample on each instruction of the functions, and of their cold parts and clones."""
    recording = Recording(Event("cycles", "ip tid time period", precise=2, exact=True))
    base = recording.load(program)
    spans = [symbol for symbol in program.symbols.values() if symbol.name.split(".")[0] in functions]
    start, end = min(span.address for span in spans), max(span.end for span in spans)
    for instruction in program.instructions(None, f"--start-address={start}", f"--stop-address={end}"):
        if any(span.address <= instruction.address < span.end for span in spans):
            recording.sample(base + instruction.address)
    return recording.write(path)
