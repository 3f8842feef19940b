"""report --hierarchy, as text, as JSON and in the browser."""

import random
import re

import pytest

from support import Branch, Event, Recording
from support.perfdata import CONTEXT_USER
from support.terminal import Terminals

CHAINS = "ip tid time period cpu callchain"


@pytest.fixture
def data(loaded, tmp_path):
    """Of 20 samples: in `three` 9 in alpha and 3 in beta, in `helper` 2 in alpha and 6 in beta."""
    recording, at = loaded(Event(fields="ip tid time period cpu"))
    recording.comm("helper", tid=101)
    for name, tid, count in ("alpha", 100, 9), ("beta", 100, 3), ("alpha", 101, 2), ("beta", 101, 6):
        recording.sample(at(name), tid=tid, cpu=tid - 100, count=count)
    return recording.write(tmp_path / "data")


def tree(hotlens, data, *arguments):
    lines = hotlens("report", "-i", data, "-H", *arguments).lines
    return [line for line in lines[lines.index("#", 6):] if line.strip("#")]


def test_each_key_is_a_level(hotlens, data):
    assert tree(hotlens, data) == [
        "#       Overhead  Command / Shared Object / Symbol",
        "# ..............  ................................",
        "    60.00%        three",
        "       60.00%        three",
        "          45.00%        [.] alpha",
        "          15.00%        [.] beta",
        "    40.00%        helper",
        "       40.00%        three",
        "          30.00%        [.] beta",
        "          10.00%        [.] alpha",
    ]


def test_braces_keep_keys_on_one_level(hotlens, data):
    lines = tree(hotlens, data, "-s", "sym,{comm,cpu}", "-n")

    assert lines[0].split("  ")[-1] == "Symbol / Command+CPU"
    assert lines[2:5] == [
        "    55.00%            11     [.] alpha",
        "       45.00%             9     three    000",
        "       10.00%             2     helper   001",
    ]
    assert hotlens.report(data, "-s", "{sym,comm}") == hotlens.report(data, "-s", "sym,comm")


def test_a_row_says_when_the_limit_hides_all_below_it(hotlens, data):
    lines = tree(hotlens, data, "-s", "comm,sym", "--percent-limit", "35")

    assert [line.strip() for line in lines[2:]] == [
        "60.00%     three", "45.00%     [.] alpha", "40.00%     helper", "no entry >= 35.00%"]
    assert "not shown: 3" in hotlens("report", "-i", data, "-H", "--percent-limit", "35").stdout


def test_a_filter_on_one_name_keeps_its_level_and_is_counted_once(hotlens, data):
    text = hotlens("report", "-i", data, "-Hqt,", "-s", "comm,sym", "-c", "helper", "--percentage=relative")

    assert text.lines[:3] == ["100.00%,helper", "   75.00%,[.] beta", "   25.00%,[.] alpha"]


def test_a_key_before_the_overhead_orders_its_level(hotlens, data):
    text = hotlens("report", "-i", data, "-H", "-qt,", "-s", "comm,overhead,sym")

    assert text.lines[:3] == ["40.00%,helper", "   30.00%,[.] beta", "   10.00%,[.] alpha"]


def test_it_needs_a_key(hotlens, data):
    assert "a level for each sort key" in hotlens("report", "-i", data, "-Hs", "overhead", status=2).stderr


def test_branches_are_summed_too(hotlens, loaded, tmp_path):
    recording, at = loaded(Event(fields="ip tid time period branch_stack"))
    calls = [Branch(at("gamma_", 4), at(name)) for name in ("alpha", "beta", "beta")]
    recording.sample(at("alpha"), branch_stack=calls)
    data = recording.write(tmp_path / "data")
    text = hotlens("report", "-i", data, "-H", "-qt,", "-s", "symbol_from,symbol_to")

    assert text.lines[:3] == ["100.00%,[.] gamma_", "   66.67%,[.] beta", "   33.33%,[.] alpha"]


def rows_at(rows, depth):
    return rows if depth == 1 else [row for upper in rows for row in rows_at(upper["rows"], depth - 1)]


@pytest.mark.parametrize("seed", range(4))
def test_each_level_is_the_report_by_the_keys_so_far(hotlens, loaded, tmp_path, seed):
    """With recursion and callers, so that an upper row must count each sample once."""
    chance = random.Random(seed)
    recording, at = loaded(Event(fields=CHAINS))
    recording.comm("helper", tid=101)
    for _ in range(200):
        names = chance.choices(["alpha", "beta", "gamma_", "main"], k=chance.randint(1, 5))
        frames = [at(name, 4) for name in names]
        recording.sample(frames[0], tid=chance.choice([100, 101]), cpu=chance.randrange(3),
                         period=chance.randint(1, 9), callchain=[CONTEXT_USER, *frames])
    data = recording.write(tmp_path / "data")
    keys = chance.sample(["comm", "cpu", "dso", "symbol"], 4)

    def rows(count, *arguments):
        return hotlens("report", "-i", data, "--json", "-g", "none", "-s", ",".join(keys[:count]),
                       *arguments).json()["tables"][0]["rows"]

    def figures(rows):
        return sorted((list(row["keys"].items()), list(row["counts"][0].items())) for row in rows)

    nested = rows(4, "-H")
    for depth in range(1, 5):
        assert figures(rows_at(nested, depth)) == figures(rows(depth))
    for siblings in [nested, *(row["rows"] for depth in (1, 2, 3) for row in rows_at(nested, depth))]:
        costs = [row["counts"][0]["children_period"] for row in siblings]
        assert costs == sorted(costs, reverse=True)


def test_only_the_last_level_has_call_graphs(hotlens, loaded, calls, tmp_path):
    recording, at = loaded(Event(fields=CHAINS))
    recording.sample(at("alpha"), callchain=[CONTEXT_USER, at("alpha"), calls(at, "gamma_", "alpha")[1]])
    lines = tree(hotlens, recording.write(tmp_path / "data"), "--no-children", "-s", "comm,sym")

    assert [line.strip() for line in lines[2:]] == [
        "100.00%     three", "100.00%     [.] alpha", "|", "---alpha", "gamma_"]


def test_the_browser_folds_the_levels(hotlens, data):
    with Terminals(hotlens) as terminal:
        screen = terminal("report", "-i", data, "-H", "-s", "comm,sym")

        screen.shows(r"Command / Symbol\n.\+ +60\.00% .*three\n \+ +40\.00% .*helper", without="alpha")
        screen.press("d").shows("This row has no dso")
        screen.press("a").shows("not one function")
        screen.press("Enter")
        screen.shows(r"- +60\.00% .*three *\n +45\.00% .*alpha *\n +15\.00% .*beta *\n \+ +40\.00%")
        screen.press("Down", "Down", "Enter").shows(r"^ beta ")
        screen.press("Left", "C").selects("three")
        screen.press("/", "alpha", "Enter", "E")
        screen.shows(r"2 of 4 rows, 55\.00%(.|\n)*10\.00% .*alpha", without="beta")
        screen.press("Left", "H").shows(r"Command +Symbol\n. +45\.00% .*three +" + re.escape("[.] alpha"))
        screen.press("H").shows("Command / Symbol")
        screen.press("q").ends()


def test_an_empty_recording_has_no_tree(hotlens, tmp_path):
    assert not hotlens("report", "-i", Recording().write(tmp_path / "data"), "-H", "-q").stdout
