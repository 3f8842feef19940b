"""
A file of stored outputs: commands, each followed by what it gave.

    # A comment, at the top of the file only.
    $ hotlens report -i timer.data      standard output follows, then "! " and each line of standard error,
                                        then the exit code unless it is 0
    $ hotlens html -o - | page          the same, through one of filters.py
    $ hotlens report --tui              with --tui, the first screen follows
    $ press Down Enter                  the screen after these keys, by tmux's names
"""

import re
from typing import NamedTuple

PROMPT = re.compile(r"^\$ (.*)\n", re.M)


class Step(NamedTuple):
    command: str
    output: str


class Transcript(NamedTuple):
    comment: str
    steps: list[Step]

    @classmethod
    def read(cls, path):
        comment, *parts = PROMPT.split(path.read_text(encoding="utf-8"))
        return cls(comment, [Step(command, output.removesuffix("\n"))
                             for command, output in zip(parts[::2], parts[1::2])])

    def __str__(self):
        return self.comment + "".join(f"$ {step.command}\n{step.output}\n" for step in self.steps)
