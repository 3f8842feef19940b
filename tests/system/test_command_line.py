"""Options, help, and what happens at the output's other end."""

import os
import pty
import re
import subprocess

import pytest


@pytest.fixture
def data(loaded, tmp_path):
    recording, at = loaded()
    recording.sample(at("alpha"))
    return recording.write(tmp_path / "perf.data")


def on_a_terminal(hotlens, data, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = hotlens.environment(data.parent) | {"TERM": "xterm", "PAGER": ""} | variables
    with subprocess.Popen([hotlens.path, *arguments, "-i", data], stdout=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while more := screen.read(4096):
                shown += more
    assert process.returncode == 0
    return shown.decode()


def test_every_command_has_help_with_examples(hotlens):
    commands = re.findall(r"^  ([\w-]+)  ", hotlens("--help").stdout, re.M)
    assert commands == ("report annotate why locks script layout diff compare top run html export "
                        "archive mem evlist buildid-list").split()
    for command in commands:
        text = hotlens("help", command).stdout
        assert (
            text.startswith(f"Usage: hotlens {command}")
            and f"hotlens {command}" in text.split("Examples:")[1]
        )


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["report", "--pyramid"], "no option --pyramid"),
        (["report", "--sotr=sym"], "the nearest is --sort"),
        (["report", "-nZ"], "no option -Z"),
        (["report", "-s", "uncle"], 'no key "uncle"'),
        (["report", "--percent-limit", "much"], "write a number"),
        (["report", "-g", "tree"], 'no setting "tree"'),
        (["report", "--time", "3,2"], "START,STOP"),
        (["evlist", "perf.data"], "named with -i"),
        (["evlist", "-g", "-v"], "not compatible"),
        (["report", "--stdio=yes"], "takes no value"),
        (["report", "--sort"], "needs a value"),
        (["annotate", "-n", "--show-total-period"], "Give one"),
        (["annotate", "--percent-type", "local"], "local-hits"),
        (["annotate", "--prefix-strip", "2"], "needs --prefix"),
        (["report", "--show"], "no option --show"),
        (["report", "--no-sort=sym"], "takes no value"),
        (["reprot"], "the nearest is report"),
        (["nonsense"], 'no command "nonsense"'),
        (["--nonsense", "report"], "hotlens has no option --nonsense"),
    ],
)
def test_mistakes_are_errors(hotlens, data, arguments, words):
    result = hotlens(arguments[0], "-i", data, *arguments[1:], status=2)
    assert words in result.stderr and not result.stdout


def test_spellings_of_options(hotlens, data):
    expected = hotlens("report", "-q", "-n", "--sort", "sym", "--input", data).stdout
    assert "alpha" in expected
    assert hotlens("--no-pager", "report", "-fqnssym", f"--input={data}").stdout == expected
    assert hotlens("report", "-q", "--show-nr", "--sor=sym", "--no-child", "--inp", data).stdout == expected
    assert hotlens("-p", "report", "-qn", "-s", "sym", "-i", data, "--percent-limit", "1%").stdout == expected


def test_values_can_be_taken_back(hotlens, data):
    assert (hotlens("report", "-i", data, "-s", "dso", "--no-sort", "-S", "beta", "--no-symbols").stdout
            == hotlens("report", "-i", data).stdout)


def test_our_own_options_spoil_no_abbreviation_of_perfs(hotlens, data):
    """--o could also be --own, and --symb --symbols."""
    assert hotlens("annotate", "-i", data, "--o", "objdump", "--stdio").stdout
    assert "alpha" in hotlens("annotate", "-i", data, "--symb", "alpha").stdout
    assert "--sort " in hotlens("report", "--list-opts").stdout


def test_colour_and_the_pager_are_for_terminals(hotlens, data):
    assert "\x1b[31m" in on_a_terminal(hotlens, data, "report", "--stdio")
    assert "\x1b" not in on_a_terminal(hotlens, data, "annotate", "--stdio", NO_COLOR="1")
    assert "\x1b" not in hotlens("report", "-i", data, env={"TERM": "xterm", "PAGER": "false"}).stdout
    assert "\x1b[31m" in hotlens("report", "-i", data, "--stdio-color", "always").stdout
    assert "ALPHA" in on_a_terminal(hotlens, data, "report", "--stdio", PAGER="tr a-z A-Z")
    assert "data-type:" in on_a_terminal(hotlens, data, "annotate", "--stdio")


def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(hotlens, data):
    def run(output):
        return subprocess.run(
            [hotlens.path, "annotate", "-i", data],
            stdout=output,
            stderr=subprocess.PIPE,
            env=hotlens.environment(data.parent),
            text=True,
        )

    with open("/dev/full", "w") as full:
        result = run(full)
    assert result.returncode == 1 and "No space left" in result.stderr
    reading, writing = os.pipe()
    os.close(reading)
    result = run(writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("text, words, pattern", [
    ("[pager]\nreport = off", ["report", "--stdio"], "alpha"),
    ("[pager]\nreport = off", ["-p", "report", "--stdio"], "ALPHA"),
    ("[pager]\nscript = off", ["report", "--stdio"], "ALPHA"),
    ("[core]\npager = tr a x", ["report", "--stdio"], "xlphx"),
    ("[color]\nui = never", ["--no-pager", "report", "--stdio"], r"\A[^\x1b]*\Z"),
])
def test_the_pager_and_colour_can_be_configured(hotlens, data, text, words, pattern):
    (data.parent / ".perfconfig").write_text(text)
    assert re.search(pattern, on_a_terminal(hotlens, data, *words, PAGER="tr a-z A-Z"))


def test_perfs_helpers_are_not_needed(hotlens, data):
    options = "--addr2line=/nowhere", "--addr2line-style", "llvm,libdw", "--unwind-style", "libunwind"
    assert hotlens("report", "-i", data, *options) == hotlens("report", "-i", data)
    assert "Unknown unwind style: x." in hotlens("script", "-i", data, "--unwind-style", "libdw,x").stderr


def test_raw_records_for_annotate_and_diff(hotlens, data):
    assert "PERF_RECORD_SAMPLE" in hotlens("annotate", "-D", "-i", data).stdout
    text = hotlens("diff", "-D", "-c", "delta", data, data).stdout
    assert text.count("PERF_RECORD_SAMPLE") == 2 and "# Baseline" in text
