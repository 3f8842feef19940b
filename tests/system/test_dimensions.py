"""A dimension is one row of a table, and then works wherever sort keys do."""

import re

import pytest

from support import Event
from support.terminal import Terminals


@pytest.fixture
def everywhere(hotlens):
    """Checks a key's rows, given as {cell: samples} in their order, in each output that takes keys."""

    def check(data, key, expected, *options):
        arguments = "-s", key, *options
        rows = hotlens.report(data, "-n", *arguments)
        assert [(list(row.values())[-1], int(row["Samples"])) for row in rows] == list(expected.items())
        [table] = hotlens("report", "-i", data, "--json", *arguments).json()["tables"]
        assert {row["keys"][key]: row["counts"][0]["samples"] for row in table["rows"]} == expected
        with Terminals(hotlens) as terminal:
            screen = terminal("report", "-i", data, "-n", *arguments)
            screen.shows(r" *\n.*".join(f" {count} .*{re.escape(cell)}" for cell, count in expected.items()))
            screen.press("q").ends()

    return check


def diff_rows(hotlens, old, new, key, *options):
    """For each row, its cell and its samples on both sides."""
    [table] = hotlens("diff", "--json", "-s", key, *options, old, new).json()["tables"]
    return {row["sides"][0]["keys"][key]: [side["samples"] for side in row["sides"]] for row in table["rows"]}


def test_symbol_size(hotlens, loaded, three, everywhere, tmp_path):
    recording, at = loaded(Event("cycles", "ip tid time period"))
    recording.sample(at("alpha"), count=3)
    recording.sample(0x1234, count=2)
    data, size = recording.write(tmp_path / "data"), str(three.symbols["alpha"].size)
    everywhere(data, "symbol_size", {size: 3, "unknown": 2})
    assert diff_rows(hotlens, data, data, "symbol_size") == {size: [3, 3], "unknown": [2, 2]}
