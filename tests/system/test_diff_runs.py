"""hotlens diff: what it claims from one run a side, and from folders of runs."""

import html
import random
import re
import subprocess

import pytest

from support import Event, Recording, report_rows

NAMES = ["parse", "hash", "emit"]
SMALL = [f"small{number}" for number in range(40)]
HOSTILE = "a|b`c``d\\|e<b>*f*</b>[g](h)"
SECOND = 10**9


@pytest.fixture(scope="module")
def program(lab):
    function = '.globl "{0}"\n.type "{0}",@function\n"{0}": ret\n.size "{0}",1\n'
    names = ["main", *NAMES, *SMALL, HOSTILE.replace("\\", "\\\\")]
    return lab.compile({"functions.s": "".join(map(function.format, names))}, "-Wl,-z,noexecstack")


@pytest.fixture
def runs(program, tmp_path):
    """Writes a folder with a run for each list of the three functions' samples, or dictionary of any."""
    def runs(name, *costs, start=1, step=2, event="cpu-clock", host="example"):
        (tmp_path / name).mkdir(exist_ok=True)
        for number, counts in enumerate(costs):
            recording = Recording(Event(event, period=10**6))
            recording.feature("hostname", host)
            recording.time = (start + step * number) * SECOND
            base = recording.load(program)
            for function, count in (counts if isinstance(counts, dict) else dict(zip(NAMES, counts))).items():
                recording.sample(base + program.address(function), count=count)
            recording.write(tmp_path / name / f"{start + step * number:03}.data")
        return tmp_path / name
    return runs


def steady(*costs, count=5):
    return [[cost + (number + place) % count - count // 2 for place, cost in enumerate(costs)]
            for number in range(count)]


def verdicts(hotlens, *arguments, status=0):
    text = hotlens("diff", "-t", "\x1f", "--fail-above", 5, *arguments, status=status).stdout
    return {row["Symbol"][4:]: (row["Change"], row["Verdict"]) for row in report_rows(text, "\x1f")}


def failing(hotlens, *arguments):
    result = hotlens("diff", "--json", "--fail-above", 5, *arguments, status=None)
    names = [row["sides"][1]["keys"]["symbol"] for row in result.json()["tables"][0]["rows"]
             if row["sides"][1]["regression"]]
    assert result.status == (3 if result.json()["regressions"] else 0)
    return sorted(names)


class TestOneRun:
    @pytest.mark.parametrize("new, failed", [
        ([520, 470, 640], []),
        ([750, 760, 740], []), ([1000, 1000, 1000], []), ([550, 700, 900], []),
        ([1000, 500, 500], ["parse"]), ([1400, 700, 700], ["parse"]), ([750, 375, 375], ["parse"]),
        ([1000, 1000, 500], ["hash", "parse"]),
        ([250, 250, 520], []),
        ([1500, 1500, 1500], sorted(NAMES)),
    ])
    def test_a_row_is_told_from_the_machine(self, hotlens, runs, new, failed):
        assert failing(hotlens, runs("old", [500] * 3), runs("new", new)) == failed

    @pytest.mark.parametrize("others", [[], [100], [50, 50]])
    def test_a_function_that_is_nearly_all_may_double(self, hotlens, runs, others):
        assert failing(hotlens, runs("old", [900, *others]), runs("new", [1800, *others])) == ["parse"]

    def test_it_says_what_it_cannot_tell_and_how_to_know(self, hotlens, runs):
        result = hotlens("diff", "--fail-above", 5, runs("old", [500] * 3), runs("new", [700] * 3))
        assert "the new side costs 40% more, as on a machine that was slower" in result.stdout
        assert "hotlens compare" in result.stdout and "--repeat" in result.stdout
        assert "4 of the costs look more than 5% higher" in result.stderr

    def test_a_filter_or_another_key_leaves_the_other_functions_as_witnesses(self, hotlens, runs):
        sides = runs("old", [500] * 3), runs("new", [900] * 3)
        assert failing(hotlens, "-S", "parse", *sides) == []
        hotlens("diff", "--fail-above", 5, "-s", "dso", *sides)
        assert "within the noise" in hotlens("diff", "--annotate", "parse", *sides).stdout

    def test_counts_of_work_do_not_depend_on_the_machine(self, hotlens, runs):
        sides = runs("old", [1000] * 3, event="page-faults"), runs("new", [1300] * 3, event="page-faults")
        assert failing(hotlens, *sides) == sorted(NAMES)


class TestFolders:
    def test_unequal_numbers_of_runs_are_compared_by_run(self, hotlens, runs):
        sides = runs("old", *steady(300, 200, 100, count=3)), runs("new", *steady(300, 200, 100, count=7))
        assert set(verdicts(hotlens, *sides).values()) == {("+0.0%", "noise")}
        document = hotlens("diff", "--json", *sides).json()
        assert [side["runs"] for side in document["recordings"]] == [3, 7]
        assert [(side["cost"], side["samples"]) for side in document["tables"][0]["total"]["sides"]] == [
            (600e6, 1800), (600e6, 4200)]
        assert {side["joined_rows"] for row in document["tables"][0]["rows"] for side in row["sides"]} == {1}
        assert {row["Ratio"] for row in report_rows(hotlens("diff", "-c", "ratio", "-t", ",", *sides).stdout,
                                                    ",")} == {"1.000000"}
        assert "Change: +0.0%" in hotlens("diff", "--annotate", "parse", *sides).stdout
        assert {(change[1:], verdict) for change, verdict in verdicts(hotlens, "--normalize", *sides).values()
                } == {("0.0%", "noise")}

    def test_the_spread_between_runs_makes_the_interval(self, hotlens, runs):
        new = runs("new", *steady(600, 500, 500), start=2)
        old = runs("old", *steady(500, 500, 500))
        assert verdicts(hotlens, old, new, status=3)["parse"] == ("+20.0%", "FAIL")
        unsteady = runs("unsteady", *([cost, 500, 500] for cost in (350, 650, 400, 600, 500)))
        assert verdicts(hotlens, unsteady, new)["parse"] == ("+20.0%", "noise")

    def test_a_disturbed_run_is_left_out_and_named(self, hotlens, runs):
        old = runs("old", *steady(300, 300, 300))
        calm = runs("calm", [300] * 3, [900] * 3, *steady(300, 300, 300, count=3), start=2)
        assert set(verdicts(hotlens, old, calm).values()) == {("+0.0%", "noise")}
        text = hotlens("diff", old, calm).stdout
        assert "disturbed: run 2 of the new side" in text and "leave out a disturbed run: 3" in text
        slower = runs("slower", *steady(390, 300, 300), start=2)
        assert failing(hotlens, calm, slower) == ["parse"]

    def test_a_machine_that_changes_from_run_to_run_hides_no_row(self, hotlens, runs):
        def paced(paces, *costs):
            return [[round(pace * cost) for cost in costs] for pace in paces]

        old = runs("old", *paced([1, 1.5, 1.1, 1.4, 1], 400, 400, 400))
        slower = runs("slower", *paced([1.5, 1, 1.1, 1, 1.4], 520, 400, 400), start=2)
        tuned = runs("tuned", *paced([1.5, 1, 1.2, 1, 1.4], 400, 200, 200), start=2)
        assert (failing(hotlens, old, slower), failing(hotlens, old, tuned)) == (["parse"], [])

    @pytest.mark.parametrize("place, fails", [({"start": 2}, True), ({"start": 20}, False),
                                              ({"start": 2, "host": "another"}, False)])
    def test_only_runs_that_took_turns_show_a_small_common_change(self, hotlens, runs, place, fails):
        sides = runs("old", *steady(500, 500, 500)), runs("new", *steady(570, 570, 570), **place)
        text = hotlens("diff", "--fail-above", 5, *sides, status=3 * fails).stdout
        assert ("allow for drift" in text) != fails

    def test_a_recording_of_another_event_is_no_run(self, hotlens, runs):
        old = runs("old", *steady(300, 300, 300, count=3))
        runs("old", [10], [10], start=50, event="page-faults")
        result = hotlens("diff", old, runs("new", *steady(300, 300, 300, count=3)))
        assert "2 of its 5 recordings have no samples of cpu-clock" in result.stderr
        assert "900.00 ms -> 900.00 ms" in result.stdout

    def test_many_rows_of_one_build_seldom_show_any_change(self, hotlens, runs):
        chance = random.Random(3)

        def run():
            pace = chance.lognormvariate(0, 0.1)
            return {name: round(pace * chance.lognormvariate(0, 0.25) * 40) for name in SMALL}

        folders = [runs(str(number), *(run() for _ in range(5))) for number in range(16)]
        tables = [hotlens("diff", "--json", *pair).json()["tables"][0] for pair in zip(folders, folders[1:])]
        assert sum(any(row["sides"][1]["change"]["significant"] for row in table["rows"])
                   for table in tables) <= 1


class TestMarkdown:
    @staticmethod
    def cells(text):
        page = subprocess.run(["cmark-gfm", "-e", "table"], input=text, text=True, capture_output=True,
                              check=True).stdout
        return [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in page.split("<tr>")[2:]]

    def test_it_is_short_and_starts_with_what_failed(self, hotlens, runs):
        old = runs("old", *[{"parse": 100, "hash": 900} | dict.fromkeys(SMALL, 30)] * 5)
        new = runs("new", *[{"parse": 200, "hash": 300} | dict.fromkeys(SMALL, 30)] * 5)
        text = hotlens("diff", "--format", "markdown", "-s", "sym", "--fail-above", 5, old, new,
                       status=3).stdout
        total, failed, faster, *noise = self.cells(text)
        assert total[:3] == ["Total", "2200.00 ms", "1700.00 ms"] and len(noise) == 3
        assert (failed[0], failed[3], failed[5]) == (
            "<code>parse</code>", "<strong>+100.0%</strong>", "<strong>FAIL</strong>")
        assert faster[0] == "<code>hash</code>" and "Rows not shown: 37, of which 0 changed" in text

    def test_names_stay_text(self, hotlens, runs):
        folder = runs("<i>", {HOSTILE: 10})
        text = hotlens("diff", "--format", "markdown", "-s", "sym", folder, folder).stdout
        assert html.unescape(self.cells(text)[1][0]) == "<code>" + HOSTILE.replace("\\", "\\x5c") + "</code>"
        assert f"`{folder}`" in text

    @pytest.mark.parametrize("other", [["--json"], ["-c", "ratio"], ["-t", ","], ["--annotate", "parse"]])
    def test_what_it_cannot_show_is_refused(self, hotlens, runs, other):
        folder = runs("old", [5])
        assert "does not go with" in hotlens("diff", "--format", "markdown", *other, folder, folder,
                                             status=2).stderr
