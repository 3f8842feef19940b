"""Runs the commands in outputs/, and compares what they give with what is stored there."""

import difflib
import os
import re
import shlex
from pathlib import Path

import pytest

import recordings
from filters import FILTERS
from screens import settled
from support.terminal import Terminals
from transcript import Step, Transcript

OUTPUTS = Path(__file__).parent / "outputs"
SCREEN = {"COLUMNS": "110", "LINES": "24"}


@pytest.fixture(scope="session")
def home(lab):
    return lab.cached("stored", lambda folder: recordings.write_all(lab, folder.resolve())).resolve()


def parse(command):
    """[NAME=VALUE...] hotlens ARGUMENT... [< FILE] [| FILTER]"""
    variables, arguments, stdin, through = re.fullmatch(
        r"((?:\w+=\S* )*)hotlens ?(.*?)(?: < (\S+))?(?: \| (\w+))?", command).groups("")
    return dict(each.split("=") for each in variables.split()), shlex.split(arguments), stdin, through


def replay(hotlens, home, steps):
    """Yields what each step gives now."""
    with Terminals(hotlens) as terminals:
        for step in steps:
            if step.command.startswith("press "):
                yield settled(terminals.opened[-1].press(*shlex.split(step.command)[1:]), step.output)
                continue
            variables, arguments, stdin, through = parse(step.command)
            variables["HOME"] = "."  # messages name it
            if "--tui" in arguments:
                size = [variables.pop(name, usual) for name, usual in SCREEN.items()]
                yield settled(terminals(*arguments, size=size, env=variables, cwd=home), step.output)
                continue
            result = hotlens(*arguments, status=None, cwd=home, env=variables,
                             stdin=(home / stdin).read_bytes() if stdin else b"")
            yield (FILTERS[through if result.output else ""](result.output)
                   + "".join(f"! {line}\n" for line in result.stderr.splitlines())
                   + f"exit code {result.status}\n" * bool(result.status))


@pytest.mark.parametrize("name", sorted(str(path.relative_to(OUTPUTS)) for path in OUTPUTS.rglob("*.txt")))
def test_output_is_as_stored(hotlens, home, name):
    stored = Transcript.read(OUTPUTS / name)
    assert stored.steps, f"{name} has no commands"
    outputs = list(replay(hotlens, home, stored.steps))
    if os.environ.get("HOTLENS_REFRESH"):
        steps = [Step(step.command, output) for step, output in zip(stored.steps, outputs)]
        (OUTPUTS / name).write_text(str(Transcript(stored.comment, steps)), encoding="utf-8")
        return
    changes = [f"$ {step.command}\n" + "".join(difflib.unified_diff(
        step.output.splitlines(True), output.splitlines(True), "stored", "now", n=2))
        for step, output in zip(stored.steps, outputs) if output != step.output]
    if changes:
        pytest.fail("\n".join([*changes, "If the change is meant, run ./dev refresh."]), pytrace=False)
