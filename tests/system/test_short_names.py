"""People read a type's short name, and programs its full one."""

import pytest

from support.accesses import record_accesses
from support.browser import Browser
from support.terminal import Terminals

SOURCE = """
#include <map>
#include <string>
#include <vector>
template <class T> struct Shelf { long first; T items; char gap[64]; long last; };
extern "C" __attribute__((noinline)) long ends(Shelf<std::map<std::string, std::vector<int>>> &shelf)
{
    return shelf.first + shelf.last;
}
int main() { Shelf<std::map<std::string, std::vector<int>>> shelf{}; return ends(shelf); }"""
ITEMS = "std::map<std::string, std::vector<int>>"
SHORT = f"struct Shelf<{ITEMS}>"


@pytest.fixture(scope="module", params=["g++"])
def data(lab, tmp_path_factory, request):
    program = lab.compile(SOURCE, "-O1 -g", request.param)
    return record_accesses(tmp_path_factory.mktemp("short") / "perf.data", program, "ends")


def full_name(hotlens, data):
    table, = hotlens("report", "-i", data, "--json", "-s", "type").json()["tables"]
    full = table["rows"][0]["keys"]["type"]
    assert full.startswith("struct Shelf<std::map<std::__cxx11::basic_string<char, std::char_traits<char>")
    return full


@pytest.mark.parametrize("data", ["g++", "clang++"], indirect=True)
def test_text_has_the_short_name(hotlens, data):
    row = hotlens.report(data, "-s", "type,typeoff,typecln")[0]
    assert [row["Data Type"], row["Data Type Offset"], row["Data Type Cacheline"]] == [
        SHORT, f"{SHORT} +0 (first)", f"{SHORT}: cache-line 0"]
    for command, shown in [(["annotate", "--code-with-type"], f"{SHORT} +0 (first)"),
                           (["annotate", "--data-type"], f"{ITEMS} items"),
                           (["layout"], f"{SHORT}: 100.00%")]:
        text = hotlens(*command, "-i", data).stdout
        assert shown in text and "__cxx11" not in text


def test_json_and_exports_keep_the_full_name_and_options_take_either(hotlens, data):
    full = full_name(hotlens, data)
    assert full in hotlens("export", "-i", data, "--format", "csv", "-o", "-").stdout
    assert full in hotlens("diff", data, data, "-s", "typeoff", "--json").stdout
    for name in (full, SHORT, f"Shelf<{ITEMS}>", "Shelf"):
        section, = hotlens("annotate", "-i", data, f"--data-type={name}", "--json").json()["sections"]
        shown, = section["types"]
        advised, = hotlens("layout", "-i", data, "--json", name).json()["types"]
        assert {(each["name"], each["short_name"]) for each in (shown, advised)} == {(full, SHORT)}
    items, = (row for row in shown["rows"] if row.get("name") == "items")
    assert "__cxx11" in items["declaration"] and items["short_declaration"] == f"class {ITEMS} items"


def test_a_key_shows_the_full_name_in_the_browser(hotlens, data):
    with Terminals(hotlens) as terminal:
        screen = terminal("report", "-i", data, "-s", "type")
        for keys, shown in [((), SHORT), (("T",), r" 128 .*Shelf"), (("Enter", "Home"), "long int last")]:
            screen.press(*keys).shows(shown, without="__cxx11")
            screen.press("F").shows("Shelf<std::map<std::__cxx11::basic_string")
            screen.press("q")
        screen = terminal("annotate", "-i", data, "ends")
        screen.selects(r"\(%rdi\)")
        screen.press("F").shows("Shelf<std::map<std::__cxx11::basic_string")


def test_the_page_has_the_full_name_in_tooltips(hotlens, data, tmp_path):
    hotlens("html", "-i", data, "-o", tmp_path / "page.html")
    full, browser = full_name(hotlens, data), Browser()
    try:
        for place, selector in [("view=data", "h1"), ("view=layout", "h2"), ("view=code", ".field")]:
            browser.open(tmp_path / "page.html", place)
            assert browser.texts(selector)[0].startswith(SHORT)
            assert browser.all(selector)[0].get_attribute("title") == full
    finally:
        browser.driver.quit()
