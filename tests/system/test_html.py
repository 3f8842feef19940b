"""`hotlens html`: the page in a real browser, against what the other outputs say."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from support import Event, Recording
from support.marked import WITH_LIBRARY, Marked
from support.page import unpacked

MARKUP = "</script><img src=//example.invalid/x onerror=alert(1)><!--"
PROGRAM = r"""
struct item { long key; char note[120]; long weight; unsigned flag : 1; union { int a; float b; }; };
struct item items[1 << 14];
static inline long weigh(const struct item *item) {
    return item->weight * 3;
}
__attribute__((noipa)) long total(const struct item *item, int count) {
    long sum = 0; /* MARKUP */
    for (int i = 0; i < count; i++)
        if (item[i].key >= 0)
            sum += weigh(&item[i]);
    return sum;
}
long odd(long) __asm__("\"MARKUP\"");
__attribute__((noipa)) long odd(long n) {
    for (volatile int i = 0; i < 4000; i++) n += total(items, 0);
    return n;
}
#define TEN(x) x x x x x x x x x x
__attribute__((noipa)) void lengthy(volatile int *p) { TEN(TEN(TEN(if (*p) *p += 1;))) }
int main(void) {
    int zero = 0;
    for (int i = 0; i < 2500; i++) { total(items, 1 << 14); odd(i); lengthy(&zero); lengthy(&zero); }
}
""".replace("MARKUP", MARKUP)
CALL_SIZE = 5
VIEWS = ("Functions", "As written", "Own lines", "Buffers", "Flame graph", "Why", "Code", "Control flow",
         "Data", "Layout", "About")


@pytest.fixture(scope="module")
def data(lab, tmp_path_factory):
    """Written, so that it is the same in every run: the loads in total() are hot, and the rest is warm."""
    program = lab.compile(PROGRAM, "-O1 -g -fno-omit-frame-pointer")
    recording = Recording(Event("cpu-clock", "ip tid time period callchain"))
    base = recording.load(program)
    odd = MARKUP.split()[0]

    def sample(function, *callers, hot=1):
        returns = [base + program.find(caller, f"call.*<{callee}").address + CALL_SIZE
                   for callee, caller in zip((function, *callers), callers)]
        for each in program.instructions(function)[:40]:
            recording.sample(base + each.address, exact=True, callchain=[base + each.address, *returns],
                             count=hot if re.match(r"(mov|cmp)\w* .*\(%r\w+\)", each.text) else 1)

    sample("total", "main", hot=600)
    sample("total", odd, "main")
    sample(odd, "main", hot=5)
    sample("lengthy", "main")
    return recording.write(tmp_path_factory.mktemp("html") / "perf.data")


@pytest.fixture(scope="module")
def page(make_page, data):
    return make_page(data)


def open_code(browser, page, function):
    browser.open(page)
    browser.click(".symbol a", function)


def test_the_checks_notice_an_error_and_a_request(chromium, tmp_path):
    path = tmp_path / "faulty.html"
    path.write_text("<main aria-busy=false><img src=absent.png><script>undefinedName()</script>")
    chromium.open(path)
    faults = chromium.faults()
    assert any("undefinedName" in fault for fault in faults) and (tmp_path / "absent.png").as_uri() in faults


def test_the_table_has_the_figures_of_the_report_and_sorts_and_searches(browser, page, hotlens, data):
    rows = [row for row in hotlens.report(data, "-s", "dso,sym", "-n", "-g", "none") if row["Samples"] != "0"]
    browser.open(page)
    shown = set(zip(*([text.strip().replace(",", "") for text in browser.texts(f".rows .{column}")]
                      for column in ("symbol", "self", "children", "samples"))))
    assert shown >= {(row["Symbol"][4:], row["Self"], row["Children"], row["Samples"]) for row in rows}
    shares = [float(text.rstrip("%")) for text in browser.texts(".rows .self")]
    assert shares == sorted(shares, reverse=True)
    browser.click("button.symbol")
    names = browser.texts(".rows .symbol")
    assert names == sorted(names)
    browser.click("button.symbol")
    browser.open(page, browser.place)
    assert browser.texts(".rows .symbol") == sorted(names, reverse=True)
    browser.press("/", "LENGTH")
    assert browser.texts(".rows .symbol") == ["lengthy"] and browser.texts("output") == ["1 function"]


def test_a_function_as_written_leads_to_its_line(browser, page, hotlens, data):
    rows = hotlens.report(data, "-s", "inline", "-g", "none")
    browser.open(page)
    browser.click("nav a", "As written")
    shown = zip(*([text.strip() for text in browser.texts(f".rows .{column}")]
                  for column in ("function", "self", "children")))
    assert set(shown) == {(row["Function"], row["Self"], row["Children"]) for row in rows}
    browser.click(".function a", "weigh")
    assert browser.texts("h1") == ["total"]
    assert "return item->weight * 3;" in browser.texts(".source .selected")[0]


def test_a_buffer_leads_to_its_costliest_access(browser, page, hotlens, data):
    rows = hotlens.report(data, "-s", "data", "-g", "none")
    browser.open(page)
    browser.click("nav a", "Buffers")
    shown = zip(*([text.strip() for text in browser.texts(f".rows .{column}")]
                  for column in ("data", "overhead")))
    assert set(shown) == {(row["Data"], row["Overhead"]) for row in rows}
    browser.click(".data a", next(row["Data"] for row in rows if "weight" in row["Data"]))
    assert browser.texts("h1") == ["total"]
    assert "item" in browser.texts(".source .selected")[0]


def test_an_own_line_leads_to_the_call_in_a_function_without_samples(browser, make_page, lab, tmp_path):
    marked = Marked(lab.compile(WITH_LIBRARY, "-O1 -g"), chains=True)
    marked.mark("lib_called", 2, marked.after_call("main", "lib_called"), count=9)
    marked.mark("lib_called", 2)
    browser.open(make_page(marked.write(tmp_path / "perf.data")))
    browser.click("nav a", "Own lines")
    assert browser.texts(".rows .own-source-line") == ["main.c:9", "(no own line) program"]
    assert "10.00% of the samples" in browser.texts("footer")[0]
    browser.click(".own-source-line a", "main.c:9")
    assert browser.texts("h1") == ["main"]
    assert "lib_called(called_back);" in browser.texts(".source .selected")[0]


def test_markup_in_names_and_source_stays_text(browser, page):
    open_code(browser, page, MARKUP)
    assert browser.texts("h1") == [MARKUP]
    browser.click(".code a", "total")
    assert any(MARKUP in line for line in browser.texts(".source .text"))
    for view in VIEWS:
        browser.click("nav a", view)
        assert browser.all("main > *") and not browser.all("img")


def test_instructions_have_the_figures_of_annotate(browser, page, hotlens, data):
    function, = hotlens("annotate", "-i", data, "--json", "total").json()["functions"]
    open_code(browser, page, "total")
    costs = browser.texts(".assembly .row:not(.heading, .heads) .cost")
    assert list(zip(browser.texts(".assembly .address"), costs)) == [
        (each["address"][2:], f"{each['counts'][0]['percent']:.2f}" if each["counts"][0]["samples"] else "")
        for each in function["instructions"]]
    assert len(browser.all(".arrows path")) == sum("jumps_to" in each for each in function["instructions"])


def test_source_and_assembly_are_linked_and_a_line_has_an_address(browser, page):
    open_code(browser, page, "total")
    browser.click(".source .text", "item[i].key >= 0")
    assert "line=program.c:10" in browser.place
    browser.open(page, browser.place)
    assert "item[i].key >= 0" in browser.texts(".source .selected")[0]
    assert any("struct item +0 (key)" in text for text in browser.texts(".assembly .linked"))
    browser.click(".assembly .row:has(.field[href*='member=3']) .address")
    assert "weigh" in browser.texts(".source .selected")[0]
    selected = browser.texts(".assembly .selected")
    browser.open(page, browser.place)
    assert browser.texts(".assembly .selected") == selected


def test_a_long_listing_is_drawn_in_part_and_searched_in_full(browser, page):
    open_code(browser, page, "lengthy")
    assert len(browser.all(".assembly .row")) < 100
    browser.press("/", "ret  ", Keys.ENTER)
    assert browser.texts(".assembly .selected b") == ["ret   "]
    browser.click("nav a", "Control flow")
    assert re.match(r"40 of [\d,]{5} blocks", browser.texts("footer")[0])
    assert "ret" in browser.texts(".block.selected")[0]


def test_the_flame_graph_zooms_and_leads_to_code(browser, page):
    def width(name):
        return browser.all(".frame")[browser.texts(".frame").index(name)].rect["width"]

    browser.open(page, "view=flame&search=total")
    assert set(browser.texts(".frame.match")) <= {"total", ""} and browser.all(".frame.match")
    assert width("total") < 0.98 * width("all")
    browser.click(".frame", "total")
    assert width("total") == width("all")
    browser.click("h1 a")
    assert browser.texts("h1") == ["total"] and browser.all(".assembly")


def test_a_struct_is_drawn_as_cache_lines_and_linked_to_its_code(browser, page):
    open_code(browser, page, "total")
    browser.click("a.field", "struct item +0 (key)")
    assert browser.texts("h1") == ["struct item"]
    assert [browser.texts(f".cache-line:nth-child({n}) .cell span") for n in (1, 2, 3)] == [
        ["key", "note"], ["note"], ["weight", "flag", "", "a", "b"]]
    cells = {cell.get_attribute("title").split()[0]: cell.rect for cell in browser.all(".cell")}
    assert cells["a"]["x"] == cells["b"]["x"] and cells["a"]["y"] < cells["b"]["y"]
    assert cells["weight"]["width"] == pytest.approx(64 * cells["flag"]["width"], rel=0.1)
    browser.click(".uses a", "total")
    assert "struct item +0 (key)" in browser.texts(".assembly .selected")[0]


def test_layout_advice_is_that_of_the_layout_command(browser, page, hotlens, data):
    advice = " ".join(hotlens("layout", "-i", data, "struct item").stdout.split())
    browser.open(page, "view=layout&search=struct+item")
    assert browser.texts("section:not([hidden]) p")[0] in advice
    today, advised = (browser.texts(f"section > div:nth-of-type({n}) .cache-line:first-child span")
                      for n in (1, 2))
    assert "weight" not in today and {"key", "weight"} <= set(advised)
    emitted = hotlens("layout", "-i", data, "--emit", "struct item").stdout
    assert browser.texts("pre")[0].split() == emitted.split()
    browser.click("td a", "total")
    assert browser.texts("h1") == ["total"]


def test_false_sharing_names_the_threads_and_leads_to_their_code(browser, make_page, lab, tmp_path):
    program = lab.compile("""struct pair { long left, right; };
        __attribute__((noipa)) void left(struct pair *p) { p->left++; }
        __attribute__((noipa)) void right(struct pair *p) { p->right++; }
        int main(void) { return 0; }""")
    recording = Recording(Event("cpu-clock", "ip tid time cpu period regs_user", regs_user=0xff))
    base, rdi = recording.load(program), 5
    ends = [base + program.find(function, "ret").address for function in ("left", "right")]
    for turn in range(100):
        recording.sample(ends[turn % 2], tid=101 + turn % 2, cpu=turn % 2, regs_user={rdi: 0x7f0000001000})
    browser.open(make_page(recording.write(tmp_path / "perf.data")), "view=layout")
    assert "False sharing between members of one struct pair" in browser.texts("h2")[0]
    assert browser.texts("section:first-child .cell span") == ["thread 101", "thread 102"]
    browser.click("section:first-child td a", "right")
    assert browser.texts("h1") == ["right"]


def test_edges_are_counted_from_branch_stacks(browser, make_page, traced, tmp_path):
    page = make_page(traced.recording().write(tmp_path / "perf.data"))
    name, listing = next(item for item in unpacked(page.read_text()).items() if item[1]["name"] == "work")
    addresses = [traced.base + int(each[0], 16) for each in listing["instructions"]]
    steps = [step.address for step in traced.steps]
    taken = [(run.branch.source, run.branch.target) for run in traced.runs[1:]]
    for source, target, count, _ in listing["edges"]:
        (first, length, *_), (start, *_) = listing["blocks"][source], listing["blocks"][target]
        ends = addresses[first + length - 1], addresses[start]
        assert taken.count(ends) <= count <= steps.count(ends[0])
    browser.open(page, f"view=graph&listing={name.removeprefix('listing-')}")
    assert f"{max(edge[2] for edge in listing['edges']):,}" in browser.texts(".edge.hot text")
    boxes = [block.rect for block in browser.all(".block")]
    assert not [(a, b) for a in boxes for b in boxes
                if a is not b and a["y"] == b["y"] and a["x"] <= b["x"] < a["x"] + a["width"]]


def test_light_and_dark(browser, page):
    def paper():
        return browser.all("body")[0].value_of_css_property("background-color")

    browser.open(page)
    before = paper()
    browser.click(".theme")
    assert paper() != before


def test_it_says_what_it_left_out(browser, make_page, data):
    browser.open(make_page(data, "--code-size", "0.000001"))
    assert browser.all(".symbol a[href$='listing=0']") and not browser.all(".symbol a[href*='listing=1']")
    assert re.search(r"Left out: The code of the \d+ coldest functions", browser.texts("footer")[0])


def test_events_and_missing_code_and_addresses_that_mean_nothing(browser, make_page, tmp_path):
    recording = Recording(*(Event(name, "identifier ip tid time period") for name in ("cycles", MARKUP)))
    recording.mmap2("/gone/program", 0x1000, 0x1000)
    for event, count in zip(recording.events, (3, 5)):
        recording.sample(0x1010, event, count=count)
    page = make_page(recording.write(tmp_path / "perf.data"))
    browser.open(page)
    browser.click("option", MARKUP)
    assert browser.texts(".rows .samples") == ["5"]
    for view in VIEWS:
        browser.click("nav a", view)
    assert "/gone/program" in browser.texts("li")[0]
    browser.open(page, "view=code&event=9&listing=x&line=%&address=zz")
    assert "no code" in browser.texts(".nothing")[0]
    browser.open(make_page(Recording().write(tmp_path / "empty.data")))
    assert browser.texts(".events") == ["no samples"]


def test_no_source_keeps_source_text_out(make_page, page, data):
    assert "long sum = 0" in str(unpacked(page.read_text()))
    assert "long sum = 0" not in str(unpacked(make_page(data, "--no-source").read_text()))


def test_the_page_is_the_same_for_any_number_of_threads(hotlens, page, data):
    for threads in 1, 5:
        assert hotlens("html", "-i", data, "-o", "-", "--threads", threads).output == page.read_bytes()


def test_a_failure_changes_no_file(hotlens, tmp_path):
    data = Recording().write(tmp_path / "perf.data")
    assert "is an input" in hotlens("html", "-i", data, "-o", data, status=2).stderr
    hotlens("html", "-i", data, "--prefix-strip", "1", cwd=tmp_path, status=2)
    assert list(tmp_path.iterdir()) == [data]
