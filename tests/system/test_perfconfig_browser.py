"""perf's configuration in the browser and in top."""

import re

import pytest

from support import Recording
from support.runner import stand_in_for_perf
from support.terminal import Terminals


@pytest.fixture
def program(lab):
    return lab.compile("void f(void) {}\nint main(int n) {\n while (n--)\n  f();\n}", "-O0 -g -no-pie")


@pytest.fixture
def recording(program):
    recording = Recording()
    recording.load(program)
    recording.sample(program.find("main", "jne").address, count=7)
    recording.sample(program.address("f"), count=3)
    return recording


@pytest.fixture
def configured(hotlens, recording, tmp_path):
    def start(text, *words):
        (tmp_path / "config").write_text(text)
        return terminal(*words, "-i", recording.write(tmp_path / "perf.data"), size=(100, 40),
                        env={"PERF_CONFIG": tmp_path / "config", "PAGER": "cat"})

    with Terminals(hotlens) as terminal:
        yield start


def test_headings_and_colours(configured):
    screen = configured("[ui]\nshow-headers = no\n[colors]\ntop = blue, green\nselected = black, cyan",
                        "report")
    screen.shows(r"30\.00%", without="Overhead")
    coloured = screen.tmux("capture-pane", "-p", "-e")
    assert re.search(r"\[34m\x1b\[42m *30\.00%", coloured) and re.search(r"\[30m\x1b\[46m.*70\.00%", coloured)
    configured("", "report").shows("Overhead")


def test_listings(configured, program):
    call = program.find("main", "call").address
    screen = configured("[annotate]\nuse_offset = no\nshow_nr_jumps\nshow_nr_samples\njump_arrows = no\n"
                        "show_linenr", "report")
    screen.selects("main")
    screen.press("a").shows(rf"(?s)Samples .* In.*\.c:4 +f\(\);.* 1 +{call:x}:", without=":[┌└]")
    screen = configured("[annotate]\noffset_level = 3", "annotate", "main")
    screen.shows(r"(?s) 0: .*push.*:[┌└]")


def test_text_in_place_of_the_browser(configured):
    screen = configured("[tui]\nreport = off", "report")
    screen.shows("^# Overhead")
    screen.ends()
    configured("[tui]\nreport = off", "report", "--tui").selects("main")


def test_top(hotlens, recording, tmp_path):
    (tmp_path / "config").write_text("[top]\ncall-graph = dwarf\n[call-graph]\ndump-size = 4096\n"
                                     "[hist]\npercentage = relative\n[tui]\ntop = off")
    env = stand_in_for_perf(tmp_path, recording.write(tmp_path / "stream", "pipe"))
    env["PERF_CONFIG"] = tmp_path / "config"
    result = hotlens("top", "-g", "--symbols", "f", "-d", "1000", env=env)
    assert "--call-graph=dwarf,4096" in result.stderr and "100.00%" in result.stdout
