"""manual.py TEMPLATE PROGRAM PAGE: installs the manual page, each command's section made from its --help."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def roff(text: str) -> str:
    """Text that starts no request, and whose hyphens and quotes can be pasted into a shell."""
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ("~", r"\(ti"):
        text = text.replace(plain, escaped)
    return "\n".join(r"\&" + line.strip() for line in text.splitlines())


def option_lines(lines: list[str]) -> Iterator[str]:
    for line in lines:
        option = re.fullmatch(r" {2,6}(-.*?) {2,}(.*)", line)
        yield f".TP\n\\fB{roff(option[1])}\\fR\n{roff(option[2])}" if option else roff(line)


def command_section(name: str, help_text: str) -> Iterator[str]:
    usage, *blocks = help_text.strip().split("\n\n")
    yield f'.SH "HOTLENS {name.upper()}"\n\\fB{roff(usage.removeprefix("Usage: "))}\\fR'
    for block in blocks:
        title, *lines = block.splitlines()
        if not title.endswith(":") or not lines:
            yield f".PP\n{roff(block)}"
            continue
        yield f".SS {roff(title[:-1])}"
        if lines[0].lstrip().startswith("-"):
            yield from option_lines(lines)
        else:
            yield from [".EX", *map(roff, lines), ".EE"]


def main() -> None:
    template, program, destination = sys.argv[1:]

    def ask(*words: str) -> str:
        return subprocess.check_output([Path(program).resolve(), *words], encoding="utf-8")

    commands = re.findall(r"^  (\S+) +(.*)", ask("--help").split("Commands:")[1].split("\n\n")[0], re.M)
    names = [name for name, _ in commands] + ["script report flamegraph", "script report gecko"]
    parts = {
        "VERSION": [ask("--version").strip()],
        "COMMANDS": [f".TP\n.B {name}\n{roff(summary)}" for name, summary in commands],
        "SECTIONS": [part for name in names for part in command_section(name, ask(*name.split(), "--help"))],
    }
    page = re.sub(r"@(\w+)@", lambda mark: "\n".join(parts[mark[1]]), Path(template).read_text("utf-8"))
    path = Path(os.environ.get("DESTDIR", "") + destination)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
