"""How often `-s typeoff` names the right member: in gcc's C++, and in a kernel that has only BTF."""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from workloads import PID, output_of
from writer import KERNEL, USER, Mapping, Writer

ROOT = Path(__file__).resolve().parent.parent
EVERY_NTH_FUNCTION = 23

# By the name of Debian's source package: the flags, and the files.
PROGRAMS = {
    "re2": ("-I.", r"re2/(bitstate|compile|dfa|nfa|onepass|parse|prog|regexp)\.cc"),
    "ninja-build": ("", r"src/(build|build_log|clean|depfile_parser|deps_log|disk_interface|dyndep|"
                        r"dyndep_parser|eval_env|graph|lexer|manifest_parser|state|status|util)\.cc"),
    "leveldb": ("-I. -Iinclude -DLEVELDB_PLATFORM_POSIX -DHAVE_FDATASYNC",
                r"(db|table|util)/(?!.*(test|windows|leveldbutil)).*\.cc"),
    "yaml-cpp": ("-Iinclude", r"src/(emitter|emitterstate|node_data|nodebuilder|scanner|simplekey|"
                              r"singledocparser|stream)\.cpp"),
}
MARK = "hotlens.access."
STREAM = re.compile(r"stream|ios_base|basic_ios|stringbuf|filebuf")


@dataclass(frozen=True)
class Answer:
    """A cell of `-s typeoff`."""

    type: str
    offset: int
    path: str

    @property
    def is_class(self) -> bool:
        return self.type.startswith("(") and not self.type.startswith("(anonymous")

    @property
    def has_member(self) -> bool:
        return self.path != "no field"

    def __str__(self) -> str:
        return f"{self.type} +{self.offset:#x} ({self.path})"


def functions_of(program: Path) -> dict[str, range]:
    """Those whose name no other has."""
    found = re.findall(r"^(\w+) (\w+) [tTwW] (.*)", output_of("nm", "-Sn", program), re.M)
    uses = Counter(name for _, _, name in found)
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, name in found if uses[name] == 1}


def answers_at(hotlens: Path, program: Path, addresses: Iterable[int]) -> dict[int, Answer]:
    segment = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", output_of("readelf", "-lW", program))[0]
    offset, start, size = (int(number, 16) for number in segment)
    mode = KERNEL if start >> 63 else USER
    mapping = (Mapping("[kernel.kallsyms]_text", start, size, start) if mode == KERNEL
               else Mapping(str(program.resolve()), start, size, offset))
    with tempfile.NamedTemporaryFile() as scratch, open(scratch.name, "wb") as data:
        writer = Writer(data)
        writer.start(PID, program.name)
        writer.map(PID, mapping, mode)
        writer.write(writer.block(PID, [[address] for address in addresses], mode))
        writer.finish()
        data.flush()
        report = output_of(hotlens, "report", "-i", data.name, "-q", "--skid", "off", "--no-demangle",
                           "-s", "symoff,typeoff", "-t", "\t", *([f"-k{program}"] * (mode == KERNEL)))
    functions = functions_of(program)
    rows = re.findall(r"(\S+)\+(0x\w+) *\t(.*) \+(\w+) \((.*)\) *$", report, re.M)
    return {functions[name].start + int(place, 16): Answer(kind, int(offset, 0), path)
            for name, place, kind, offset, path in rows if name in functions}


def marked(listing: str, expressions: list[str]) -> Iterator[str]:
    """Puts a symbol on each instruction for which -dP's comment names a member, and notes that comment."""
    comment = ""
    for line in listing.splitlines():
        if line.startswith("#"):
            comment += line
            continue
        if re.match(r"\t[a-z]", line):
            pattern = re.split(r" \d+ \{\S+\}", comment)[0]
            places = re.findall(r"\[\d+ (.+?)\+-?\d+ S\d+ A\d+\]", pattern)
            if named := [place for place in places if last_member(place)]:
                yield f"{MARK}{len(expressions)}:"
                expressions.append("\t".join(named))
            comment = ""
        yield line


def last_member(expression: str) -> str:
    """`b` of `MEM[(struct s *)p_3].a[i].b`. Bases and anonymous members are called `D.123`."""
    before = None
    while before != expression:
        before, expression = expression, re.sub(r"\[[^\[\]]*\]", "", expression)
    names = re.findall(r"(?:->|\.)([A-Za-z_]\w*)", re.sub(r"\bD\.\d+|(?<=_vptr)\.\w+", "", expression))
    return str(names[-1]) if names else ""


def build(source: Path, name: str, folder: Path) -> None:
    """Makes `program`, and `accesses` with the address and the expressions of each case."""
    flags, files = PROGRAMS[name]
    expressions: list[str] = []
    objects: list[Path] = []
    folder.mkdir(parents=True, exist_ok=True)
    for file in sorted(source.glob("*/*")):
        if not re.fullmatch(files, str(file.relative_to(source))):
            continue
        listing = output_of("env", "-C", source, "g++", "-O2", "-g", "-w", *flags.split(), "-S", "-dP",
                            "-o", "-", file.relative_to(source))
        objects.append(folder / f"{len(objects)}.o")
        subprocess.run(["as", "-o", objects[-1]], input="\n".join([*marked(listing, expressions), ""]),
                       text=True, check=True)
    program = folder / "program"
    output_of("g++", "-no-pie", "-Wl,--unresolved-symbols=ignore-all", "-o", program, *objects)
    marks = re.findall(rf"^(\w+) t {MARK}(\d+)", output_of("nm", "-n", program), re.M)
    output_of("objcopy", "--wildcard", f"--strip-symbol={MARK}*", program)
    (folder / "accesses").write_text("".join(f"{at}\t{expressions[int(number)]}\n" for at, number in marks))
    for file in objects:
        file.unlink()


def verdict_on(answer: Answer, expressions: list[str], streams: set[str]) -> str:
    if answer.is_class:
        return "unknown"
    if not answer.has_member:
        return "vague"
    names = re.findall(r"\w+", answer.path)
    if any(last_member(expression) in names for expression in expressions):
        return "right"
    # The library's streams are only declared, so nothing inside one can be named.
    is_in_stream = any(STREAM.search(expression) for expression in expressions)
    return "right" if is_in_stream and (names[-1] in streams or STREAM.search(names[-1])) else "wrong"


def score_program(hotlens: Path, source: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """A verdict and a line for each access."""
    rows = (line.split("\t") for line in (folder / "accesses").read_text().splitlines())
    cases = {int(address, 16): expressions for address, *expressions in rows}
    streams = {name for header in source.rglob("*.h")
               for name in re.findall(r"std::\w*stream (\w+);", header.read_text("latin-1"))}
    for address, answer in sorted(answers_at(hotlens, folder / "program", cases).items()):
        yield (verdict_on(answer, cases[address], streams),
               f"{address:x}\t{' '.join(cases[address])}\t{answer}")


def compare_answers(by_dwarf: Answer, by_btf: Answer) -> str:
    if by_btf.type == "(unknown)":
        return "unknown"
    if by_btf.is_class:
        return "class"
    if by_dwarf.is_class:
        return "unchecked"
    if not (by_dwarf.has_member and by_btf.has_member):
        return "same" if by_dwarf.has_member == by_btf.has_member else "scalar"
    # One may know a struct around the other's, or list more arms of a union.
    first, second = ({re.sub(r"\[\d*\]", "", arm).split(".")[-1] for arm in answer.path.split("|")}
                     for answer in (by_dwarf, by_btf))
    is_same_place = (by_dwarf.type, by_dwarf.offset) == (by_btf.type, by_btf.offset)
    return "same" if is_same_place or first & second else "different"


def score_kernel(hotlens: Path, vmlinux: Path, folder: Path) -> Iterator[tuple[str, str]]:
    """Likewise, for every access of some of the functions, but for stack operations."""
    stripped, listed = folder / "vmlinux", folder / "instructions"
    if not listed.exists():
        folder.mkdir(parents=True, exist_ok=True)
        output_of("objcopy", "--strip-debug", "--remove-section=.note*", vmlinux, stripped)
        listing = output_of("objdump", "-d", "-j", ".text", "--no-show-raw-insn", stripped)
        listed.write_text("\n".join(re.findall(r"^ *(\w+):\t", listing, re.M)))
    starts = {int(address, 16) for address in listed.read_text().split()}
    functions = [code for name, code in functions_of(stripped).items() if not name.startswith("__pfx_")]
    addresses = [address for code in functions[::EVERY_NTH_FUNCTION] for address in code if address in starts]
    by_dwarf, by_btf = (answers_at(hotlens, kernel, addresses) for kernel in (vmlinux, stripped))
    for address, answer in sorted(by_btf.items()):
        if answer.type not in ("(no memory access)", "(stack operation)"):
            yield compare_answers(by_dwarf[address], answer), f"{address:x}\t{by_dwarf[address]}\t{answer}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*PROGRAMS, "kernel"])
    parser.add_argument("source", type=Path, help="what `apt-get source NAME` unpacks, or a vmlinux with "
                                                  "DWARF and BTF")
    parser.add_argument("--show", metavar="VERDICT", help="list the accesses that have this verdict")
    parser.add_argument("--hotlens", type=Path, default=ROOT / "build/hotlens")
    options = parser.parse_args()
    folder = ROOT / "build/bench/members" / options.name
    if options.name == "kernel":
        results = list(score_kernel(options.hotlens, options.source, folder))
    else:
        if not (folder / "accesses").exists():
            build(options.source, options.name, folder)
        results = list(score_program(options.hotlens, options.source, folder))
    for verdict, line in results:
        if verdict == options.show:
            print(line)
    tally = Counter(verdict for verdict, _ in results)
    shares = (f"{verdict} {count} ({count / len(results):.2%})" for verdict, count in tally.most_common())
    print(f"{len(results)} accesses:", ", ".join(shares))


if __name__ == "__main__":
    main()
