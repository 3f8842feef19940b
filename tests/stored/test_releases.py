"""What a release wrote opens in every later one, and its JSON keeps every field with its meaning."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from support.elf import output_of
from transcript import Transcript

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
# Sentences for people, and an estimate that every listing has. Their values may change, but not their types.
LOOSE = {"warnings", "explanation", "undecided", "summary", "notes", "stalled_percent"}
# The intervals of 0.1.0 cover sampling alone, and are too narrow. test_diff.py pins the right ones.
CORRECTED = ".change.low", ".change.high"


def printed(name):
    return [pytest.param(release, step, id=f"{release.name} {step.command.split(' --search')[0]}")
            for release in RELEASES for step in Transcript.read(release / name).steps]


def unpack(lab, release, code):
    """A copy of the release's files, with its archives unpacked into the folder `code`."""
    def make(folder):
        shutil.copytree(release, folder, dirs_exist_ok=True)
        (folder / code).mkdir()
        for archive in release.glob("*.tar.gz"):
            output_of("tar", "xf", archive, "-C", folder / code)

    return lab.cached((release, code), make)


def kind(value):
    return "float" if type(value) is int else type(value).__name__


def fields(value, path=""):
    """The path and the type of all that is in a document, whichever entry of a list has it."""
    members = (value.items() if isinstance(value, dict) else
               (("[]", each) for each in value) if isinstance(value, list) else ())
    return {(path, kind(value))}.union(*(fields(each, f"{path}.{name}") for name, each in members))


def differences(old, new, path="", is_loose=False):
    """Where `new` lacks what `old` has, or has something else there. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from differences(value, new[name], f"{path}.{name}", is_loose or name in LOOSE)
            else:
                yield f"{path}.{name} is gone"
    elif isinstance(old, list) and isinstance(new, list) and (is_loose or len(old) == len(new)):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{path}[{index}]", is_loose)
    elif kind(old) != kind(new) or old != new and not is_loose and not path.endswith(CORRECTED):
        yield f"{path} was {old!r:.200} and is {new!r:.200}"


def test_a_lost_or_changed_field_is_noticed():
    old = {"a": [{"gone": 1, "figure": 1, "flag": True, "more": [1]}], "warnings": ["old", "text"]}
    new = {"a": [{"added": 1, "figure": 2, "flag": 1, "more": [1, 2]}], "warnings": ["new", None]}
    assert [each.split()[0] for each in differences(old, new)] == [
        ".a[0].gone", ".a[0].figure", ".a[0].flag", ".a[0].more", ".warnings[1]"]
    assert fields(old) - fields(new) == {(".a.[].gone", "float"), (".a.[].flag", "bool")}


@pytest.fixture
def then_and_now(hotlens, lab, release, step):
    now = hotlens(*shlex.split(step.command)[1:], cwd=unpack(lab, release, "code")).json()
    return json.loads(step.output), now


@pytest.mark.parametrize("release, step", printed("figures.txt"))
def test_json_has_the_same_fields_and_figures(then_and_now):
    for document in then_and_now:
        for fact in document.get("header", []):
            if fact["name"] == "captured on":  # the file's time, which is that of the checkout
                fact["value"] = ""
    assert list(differences(*then_and_now)) == []


@pytest.mark.parametrize("release, step", printed("estimates.txt"))
def test_json_of_estimates_has_the_same_fields(then_and_now):
    then, now = then_and_now
    assert fields(then) - fields(now) == set()


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("name", ["perf.data", "ptrace.data"])
def test_a_recording_opens_whole_with_its_archive_as_the_cache(hotlens, lab, release, name):
    figures = dict(Transcript.read(release / "figures.txt").steps)
    stats = json.loads(figures[f"hotlens report -i {name} --stats --search-path code --json"])
    home = unpack(lab, release, ".debug")
    samples = hotlens("script", "-i", name, "-G", "-F", "ip,sym,dso", cwd=home, env={"HOME": home})
    assert len(samples.lines) == stats["records"]["SAMPLE"]
    assert [line for line in samples.lines if "[unknown]" in line and "[unsampled]" not in line] == []
    listing = hotlens("annotate", "-i", name, "--stdio", "depth", cwd=home, env={"HOME": home})
    assert "sum += order->quantity;" in listing.stdout
    assert samples.stderr + listing.stderr == ""
