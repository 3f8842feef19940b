"""--parent, --exclude-other, --ignore-callees and --symbol-filter."""

import pytest

from support import Event
from support.perfdata import CONTEXT_USER


@pytest.fixture
def data(loaded, calls, tmp_path):
    """main calls gamma_, which has 1 sample and calls alpha (6) and beta (2). main has 1."""
    recording, at = loaded(Event(fields="ip tid time period callchain"))
    main = calls(at, "main", "gamma_")[1]
    for name, count in ("alpha", 6), ("beta", 2):
        recording.sample(at(name), callchain=[CONTEXT_USER, at(name), calls(at, "gamma_", name)[1], main],
                         count=count)
    recording.sample(at("gamma_"), callchain=[CONTEXT_USER, at("gamma_"), main])
    recording.sample(at("main"), callchain=[CONTEXT_USER, at("main")])
    return recording.write(tmp_path / "data")


@pytest.fixture
def rows(hotlens, data):
    def read(*arguments):
        found = hotlens.report(data, "-g", "none", "-s", "sym", *arguments)
        return [" ".join(row.values()).replace("[.] ", "") for row in found]

    return read


def test_the_parent_is_the_first_match_in_the_order_of_the_chains(rows):
    assert rows("--no-children", "-p", "^(gam|alp)") == [
        "60.00% alpha alpha", "20.00% beta gamma_", "10.00% gamma_ gamma_", "10.00% main [other]"]
    assert rows("--no-children", "-p", "^(gam|alp)", "-G")[0] == "60.00% alpha gamma_"


def test_other_parents_can_be_left_out(rows):
    assert rows("-p", "beta", "-x") == [
        "20.00% 20.00% beta beta", "20.00% 0.00% gamma_ beta", "20.00% 0.00% main beta"]
    assert rows("-p", "beta", "-x", "--no-children", "--percentage=relative") == ["100.00% beta beta"]


def test_in_the_order_of_names_the_other_parents_come_last(hotlens, data):
    found = hotlens.report(data, "-g", "none", "-F", "overhead,parent", "-p", "alpha|beta")

    assert [row["Parent symbol"] for row in found] == ["alpha", "beta", "[other]"]


@pytest.mark.parametrize("order", ["caller", "callee"])
def test_ignored_callees_are_charged_to_the_outermost_match(hotlens, data, rows, order):
    assert rows("--ignore-callees", "gamma|alpha", "-g", f"none,{order}") == [
        "100.00% 10.00% main", "90.00% 90.00% gamma_"]
    text = hotlens("report", "-i", data, "-q", "--no-children", "-g", f"folded,count,{order}",
                   "--ignore-callees=gamma")
    assert ("9 main;gamma_" if order == "caller" else "9 gamma_;main") in text.lines


def test_a_part_of_a_name_selects_rows(rows):
    assert rows("--no-children", "--symbol-filter", "ma") == rows("--no-children", "ma") == [
        "10.00% gamma_", "10.00% main"]
    assert rows("gam") == ["90.00% 10.00% gamma_"]


@pytest.mark.parametrize("arguments, warning", [
    ("-p nothing", "--parent nothing matches no function"),
    ("--ignore-callees nothing", "--ignore-callees nothing matches no function"),
    ("nothing", 'has "nothing" in its name'),
])
def test_what_matches_nothing_is_named(hotlens, data, arguments, warning):
    assert warning in hotlens("report", "-i", data, *arguments.split()).stderr


@pytest.mark.parametrize("arguments, message", [
    ("-p (", "extended regular expression"),
    ("--ignore-callees [", "extended regular expression"),
    ("alpha beta", 'not "beta"'),
    ("old.data", "named with -i"),
])
def test_mistakes(hotlens, data, arguments, message):
    assert message in hotlens("report", "-i", data, *arguments.split(), status=2).stderr


@pytest.mark.parametrize("arguments", ["-p main", "-x", "-s parent"])
def test_parents_need_call_chains(hotlens, loaded, tmp_path, arguments):
    recording, at = loaded()
    recording.sample(at("alpha"))
    data = recording.write(tmp_path / "data")

    assert "perf record -g" in hotlens("report", "-i", data, *arguments.split(), status=1).stderr
