"""A small program that many tests place made-up samples in, and a browser for pages."""

import os
from collections import Counter
from pathlib import Path

import pytest

from support import Recording
from support.browser import Browser

THREE_FUNCTIONS = r"""
#define KEEP __attribute__((noipa))
volatile long sink;
KEEP void alpha(long n) { for (long i = 0; i < n; i++) sink += i; }
KEEP void beta(long n) { for (long i = 0; i < n; i++) sink ^= i; }
KEEP void gamma_(long n)
{
    alpha(n);
    beta(n);
    sink = 0;
}
int main(void) { gamma_(30000000); return 0; }
"""


@pytest.fixture(scope="session")
def three(lab):
    return lab.compile(THREE_FUNCTIONS, "-O2 -g -fno-omit-frame-pointer", name="three")


@pytest.fixture
def loaded(three):
    """Makes a recording in which `three` is mapped, and a function from a name to its run-time address."""

    def make(*events, **options):
        recording = Recording(*events, **options)
        base = recording.load(three)
        return recording, lambda name, offset=0: base + three.address(name) + offset

    return make


@pytest.fixture
def calls(three):
    """(the call, its return address) for a caller and its callee."""

    def find(at, caller, callee):
        offset = three.find(caller, f"call.*<{callee}>").address - three.address(caller)
        return at(caller, offset), at(caller, offset + 5)

    return find


@pytest.fixture
def counts(hotlens):
    """The samples for each distinct row of a report. Namesakes in two binaries are summed."""

    def count(data, keys="sym", *arguments, **options):
        found = Counter()
        for row in hotlens.report(data, "-F", f"sample,{keys}", *arguments, **options):
            samples, *cells = row.values()
            found[" ".join(cell.removeprefix("[.] ") for cell in cells)] += int(samples)
        return dict(found)

    return count


@pytest.fixture(scope="module")
def make_page(hotlens, tmp_path_factory):
    def make(data, *options):
        path = tmp_path_factory.mktemp("page") / "page.html"
        hotlens("html", "-i", data, "-o", path, *options)
        return path

    return make


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.faults() == []


@pytest.fixture(scope="session")
def readers():
    if "HOTLENS_READERS" not in os.environ:
        pytest.skip("HOTLENS_READERS names no folder with the programs that read exports and scripts")
    return Path(os.environ["HOTLENS_READERS"])
