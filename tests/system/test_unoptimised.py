"""Hot code that was built without optimisation is pointed out wherever people read of it."""

import pytest

from support import Recording
from support.browser import Browser
from support.terminal import Terminals

HOT = """
ATTRIBUTE __attribute__((noinline)) long hot(long *all, long n) {
    QUALIFIER long sum = 0;
    for (QUALIFIER long i = 0; i < n; i++)
        sum += all[i] * i;
    return sum;
}"""
MAIN = """
long hot(long *all, long n);
__attribute__((noinline)) long other(long *all, long n) { long x = 0; while (n--) x ^= all[n]; return x; }
int main(int n, char **words) { return hot((long *)words, n) + other((long *)words, n); }"""
RUST = """
#[inline(never)] fn hot(all: &[u64]) -> u64 { let mut sum = 0; for each in all { sum ^= each; } sum }
fn main() { std::process::exit(hot(std::hint::black_box(&[1, 2])) as i32) }"""
NOTE = "# Built without optimisation"


def source(attribute="", qualifier=""):
    return HOT.replace("ATTRIBUTE", attribute).replace("QUALIFIER", qualifier) + MAIN


def record(program, path, hot=90):
    recording = Recording()
    base = recording.load(program)
    name, = (name for name in program.symbols if name == "hot" or "7program3hot" in name)
    recording.sample(base + program.address(name), count=hot)
    recording.sample(base + program.address("other" if "other" in program.symbols else name), count=100 - hot)
    return recording.write(path)


@pytest.mark.parametrize("text, compiler, flags, is_told", [
    (source(), "gcc", "-g", True),
    (source(), "gcc", "-O0", True),
    (source(), "gcc", "-g -fomit-frame-pointer", True),
    (source(), "clang", "-g", True),
    (source('__attribute__((optimize("O0")))'), "gcc", "-g -O2", True),
    (source("__attribute__((optnone))"), "clang", "-g -O2", True),
    (source("__attribute__((optnone))"), "clang", "-g -O2 -grecord-command-line", True),
    (RUST, "rustc", "-g", True),
    (RUST, "rustc", "-g -O -Cforce-frame-pointers=yes", False),
    (source(), "gcc", "-g -Og -fno-omit-frame-pointer", False),
    (source(), "clang", "-O1 -fno-omit-frame-pointer", False),
    (source(qualifier="volatile"), "gcc", "-g -O1", False),
    (source(qualifier="volatile"), "gcc", "-g -Os -fno-omit-frame-pointer", False),
    (source(qualifier="volatile"), "clang", "-g -O2 -fno-omit-frame-pointer", False),
], ids=lambda value: str(value)[-45:].replace("\n", " ") if len(str(value)) < 50 else "")
def test_only_unoptimised_code_is_pointed_out(hotlens, lab, tmp_path, text, compiler, flags, is_told):
    data = record(lab.compile(text, flags, compiler), tmp_path / "perf.data")
    assert (NOTE in hotlens("report", "-i", data).stdout) == is_told
    assert (NOTE in hotlens("annotate", "-i", data, "--no-why", "hot").stdout) == is_told
    function, = hotlens("annotate", "-i", data, "--json", "hot").json()["functions"]
    assert function.get("unoptimised", False) == is_told


@pytest.fixture(scope="module")
def mixed(lab):
    """One file of an optimised program."""
    part = lab.compile(source().removesuffix(MAIN), "-g -O0 -c", name="hot.o")
    return lab.compile(MAIN, f"-g -O2 {part}")


def test_the_note_names_the_function_and_stays_out_of_tables(hotlens, mixed, tmp_path):
    data = record(mixed, tmp_path / "perf.data")
    for keys in ("comm,dso,sym", "srcline"):
        assert (f"{NOTE}: hot, with 90% of the samples. Build with -O2"
                in hotlens("report", "-i", data, "-s", keys).stdout)
    assert NOTE not in hotlens("annotate", "-i", data, "other").stdout
    for options in (["-t", ","], ["--json"], ["-q"]):
        result = hotlens("report", "-i", data, *options)
        assert "optimis" not in result.stdout.replace(str(data), "") + result.stderr
    assert NOTE not in hotlens("report", "-i", record(mixed, data, hot=2)).stdout


def test_the_browser_and_the_page_tell_too(hotlens, mixed, tmp_path):
    data = record(mixed, tmp_path / "perf.data")
    with Terminals(hotlens) as terminal:
        screen = terminal("report", "-i", data)
        screen.shows("hot code is unoptimised: build with -O2")
        screen.press("Enter").shows(r"hot at .*unoptimised: build with -O2(.|\n)*loop 1 at program.c:4")
    hotlens("html", "-i", data, "-o", tmp_path / "page.html")
    browser = Browser()
    try:
        browser.open(tmp_path / "page.html")
        assert browser.texts(".caution")[0].startswith("Built without optimisation: hot, with 90%")
        browser.open(tmp_path / "page.html", "view=code")
        assert browser.texts(".caution") == ["unoptimised: build with -O2"]
        assert any("loop 1 at program.c:4" in text for text in browser.texts(".heading"))
    finally:
        browser.driver.quit()
