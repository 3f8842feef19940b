"""What binutils say about an ELF file: the tests' independent view of the code that hotlens explains."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class Symbol(NamedTuple):
    name: str
    address: int
    size: int

    @property
    def end(self):
        return self.address + self.size


class Segment(NamedTuple):
    offset: int
    address: int
    size: int  # in memory
    executable: bool


class Instruction(NamedTuple):
    address: int
    code: bytes
    text: str  # with single spaces, and without objdump's comment

    @property
    def mnemonic(self):
        return self.text.split()[0]


def output_of(*command, **options):
    """Fails the test, with the command's own words, if the command fails."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="backslashreplace", stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{' '.join(done.args)} exits with {done.returncode}:\n{done.stderr}"
    return done.stdout


class Elf(os.PathLike):
    """Stands for its path wherever one is wanted. `objdump` names a cross tool for foreign code."""

    def __init__(self, path, objdump="objdump"):
        self.path = Path(path)
        self.objdump = objdump

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def _readelf(self, *options):
        return output_of("readelf", "--wide", *options, self.path, env=os.environ | {"LC_ALL": "C"})

    @cached_property
    def symbols(self):
        """Defined symbols by their mangled names."""
        rows = re.findall(r"^ *\d+: (\w+) +(\w+) (?:I?FUNC|OBJECT|NOTYPE|TLS) .* \d+ ([^@\s]+)",
                          self._readelf("--syms"), re.M)
        return {name: Symbol(name, int(address, 16), int(size, 0)) for address, size, name in rows}

    def address(self, name):
        return self.symbols[name].address

    @cached_property
    def build_id(self):
        """Empty if there is none."""
        found = re.search(r"Build ID: (\w+)", self._readelf("--notes"))
        return bytes.fromhex(found[1]) if found else b""

    @cached_property
    def is_relocatable(self):
        """Whether the loader chooses its address."""
        return bool(re.search(r"Type: +DYN", self._readelf("--file-header")))

    @cached_property
    def segments(self):
        rows = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) (...)", self._readelf("--segments"))
        return [Segment(int(offset, 16), int(address, 16), int(size, 16), "E" in flags)
                for offset, address, size, flags in rows]

    def instructions(self, function=None, *options):
        """Those of one function, or of the whole file. `options` go to objdump."""
        if function:
            symbol = self.symbols[function]
            options += (f"--start-address={symbol.address}", f"--stop-address={symbol.end}")
        listing = output_of(self.objdump, "-d", "--insn-width=16", *options, self.path)
        rows = re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*?)(?: +# .*)?$", listing, re.M)
        return [Instruction(int(address, 16), bytes.fromhex(code), " ".join(text.split()))
                for address, code, text in rows]

    def find(self, function, pattern):
        """The first instruction of `function` whose text matches the regular expression."""
        listing = self.instructions(function)
        found = [instruction for instruction in listing if re.search(pattern, instruction.text)]
        assert found, f"no {pattern} in {function}:\n" + "\n".join(each.text for each in listing)
        return found[0]

    def source_line(self, address):
        """(file name, line) of the innermost frame."""
        path, line = re.match(r"(.*):(\d+)", output_of("addr2line", "-e", self.path, hex(address))).groups()
        return Path(path).name, int(line)
