"""The page's timeline: each view of a selection against the command line that the page gives for it."""

import random
import re
import shlex
import struct
from functools import cache

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from support import Event, Recording
from support.page import unpacked
from support.perfdata.sample import CONTEXT_USER
from support.waiting import WAITER, Schedule

PROGRAM = r"""
#define KEEP __attribute__((noipa))
struct item { long key; char note[120]; long weight; struct { int hits, misses; } counts; };
struct item items[64];
static inline long weigh(const struct item *item) {
    return item->weight * 3;
}
KEEP long total(struct item *item, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        if (item[i].key >= 0)
            sum += weigh(&item[i]);
        else
            item[i].counts.misses++;
    return sum;
}
KEEP long deep(int n) { return n ? deep(n - 1) + 1 : total(items, 9); }
KEEP void brief(struct item *item) { if (item->key) item->counts.hits += 2; }
int main(void) { total(items, 64); deep(3); brief(items); return 0; }
"""
MS = 10**6
START = 5000 * MS
SELECTIONS = ["time=5.1,5.3", "tid=102", "time=5.25,5.9&tid=100,102"]


def write_phases(program, path, exact=True):
    """Three threads for a second, with periods that vary. brief() runs only from 5.2 s to 5.22 s."""
    recording, dice = Recording(Event("cycles", "ip tid time period callchain")), random.Random(1)
    base = recording.load(program)
    find, instructions = cache(program.find), cache(program.instructions)

    def chain(*functions):
        calls = [find(caller, f"call.*<{callee}") for callee, caller in zip(functions, functions[1:])]
        return [base + dice.choice(instructions(functions[0])).address,
                *(base + call.address + len(call.code) for call in calls)]

    for tid in 101, 102:
        recording.fork(100, tid=tid)
        recording.comm("worker", tid=tid)
    for time in range(START, START + 1000 * MS, MS // 2):
        is_brief = 200 * MS <= time - START < 220 * MS
        frames = (chain("brief", "main") if is_brief
                  else chain("total", "main") if dice.random() < (time - START) / (1000 * MS)
                  else chain(*["total"] * dice.randrange(2), *["deep"] * dice.randrange(1, 4), "main"))
        recording.sample(frames[0], callchain=frames, exact=exact, time=time, tid=dice.randrange(100, 103),
                         period=dice.randrange(1000, 9000), count=10 if is_brief else 1)
    return recording.write(path)


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(PROGRAM, "-O1 -g -fno-omit-frame-pointer")


@pytest.fixture(scope="module")
def data(program, tmp_path_factory):
    return write_phases(program, tmp_path_factory.mktemp("phases") / "perf.data")


@pytest.fixture(scope="module")
def page(make_page, data):
    return make_page(data)


def shown_command(browser, data):
    """The words after `hotlens`, with the recording's whole path."""
    _, *words = shlex.split(browser.texts(".command")[0])
    return [data if word == data.name else word for word in words]


def shown_rows(browser):
    titles = [text.rstrip(" ▴▾") for text in browser.texts(".functions .heads button")]
    cells = [text.strip() for text in browser.texts(".functions .rows .row > *")]
    return [dict(zip(titles, cells[at:at + len(titles)])) for at in range(0, len(cells), len(titles))]


def assert_table_is_the_commands(browser, hotlens, data):
    _, *options = shown_command(browser, data)
    at = options.index("-i")
    rows = shown_rows(browser)
    expected = hotlens.report(data, *options[:at], *options[at + 2:], "-n", "-g", "none")
    titles = [title for title in rows[0] if title != "Time"]
    assert len(titles) >= 2 and sorted([row[title] for title in titles] for row in rows) == sorted(
        [row[title].removeprefix("[.] ").removeprefix("[k] ") for title in titles] for row in expected)


def cost_text(count):
    return f"{count['percent']:.2f}" if count["samples"] else ""


def drag(browser, start, stop):
    """Over the first lane, between two fractions of its width."""
    track = browser.all(".lane .track")[0]
    first, second = (round((part - 0.5) * track.rect["width"]) for part in (start, stop))
    (ActionChains(browser.driver, duration=0).move_to_element_with_offset(track, first, 0).click_and_hold()
     .move_by_offset(second - first, 0).release().perform())
    browser.settle()


@pytest.mark.parametrize("selection", SELECTIONS)
def test_tables_have_the_figures_of_the_command_that_is_shown(browser, page, hotlens, data, selection):
    browser.open(page, selection)
    for view in "Functions", "As written", "Own lines", "Buffers":
        browser.click("nav a", view)
        assert_table_is_the_commands(browser, hotlens, data)


@pytest.mark.parametrize("selection", SELECTIONS[1:])
def test_code_has_the_figures_of_annotate(browser, page, hotlens, data, selection):
    for name in "total", "deep":
        browser.open(page, selection)
        browser.click(".symbol a", name)
        words = shown_command(browser, data)
        function, = hotlens(*words, "--json", name).json()["functions"]
        assert browser.texts(".assembly .row:not(.heading, .heads) .cost") == [
            cost_text(each["counts"][0]) for each in function["instructions"]]
        lines = [cost_text(line["counts"][0]) for line in function["lines"] if line["caller"] is None]
        assert sorted(filter(None, browser.texts(".source .rows .row:not(.inlined) .cost"))) == sorted(
            filter(None, lines))
        text, shown = hotlens(*words, "--stdio", name).stdout, " ".join(browser.texts("main"))
        for pattern in r"inclusive [\d.]+%", r"has [\d.]+% of all":
            assert re.findall(pattern, shown) == re.findall(pattern, text)
        assert re.findall(r"loop 1.*? — ([\d.]+)%", shown) == re.findall(r"\(([\d.]+)\).*-- loop 1", text)
        costs = [each["counts"][0]["percent"] for each in function["instructions"]]
        browser.click("nav a", "Control flow")
        blocks = unpacked(page.read_text())[f"listing-{re.search('listing=(.)', browser.place)[1]}"]["blocks"]
        heats = [float(text.rstrip("%") or 0) for text in browser.texts(".head b:last-child")]
        assert heats == pytest.approx([sum(costs[first:][:count]) for first, count, *_ in blocks], abs=0.0051)
    assert "inclusive" in shown


@pytest.mark.parametrize("selection", SELECTIONS[1:])
def test_members_have_the_figures_of_annotate(browser, page, hotlens, data, selection):
    browser.open(page, f"view=data&{selection}")
    section, = hotlens(*shown_command(browser, data), "--json").json()["sections"]
    rows = section["types"][0]["rows"]
    whole = rows[0]["costs"][0]["period"]
    assert browser.texts("h1") == ["struct item"]
    assert browser.texts(".members > .row .cost") == [cost_text(row["costs"][0]) for row in rows]
    for place, kind in (2, "reads"), (3, "writes"):
        parts = [row["costs"][0][kind]["period"] for row in rows]
        assert browser.texts(f".members > .row :nth-child({place})") == [
            f"{100 * part / whole:.2f}" if part else "" for part in parts]
    assert f"{100 * whole / section['events'][0]['period']:.2f}" == browser.texts(".types a .cost")[0]
    browser.click(".members .text", "weight")
    uses = next(row["uses"] for row in rows if row["name"] == "weight")
    assert browser.texts(".uses .cost") == [cost_text(use["costs"][0]) for use in uses]


@pytest.mark.parametrize("order", ["", "&inverted=1"])
def test_the_flame_graph_is_that_of_a_page_made_of_the_selection(browser, page, make_page, data, order):
    def frames():
        return browser.driver.execute_script(
            "return [...document.querySelectorAll('.frame')].map(each => [each.title, each.style.top])")

    browser.open(page, f"view=flame&{SELECTIONS[2]}{order}")
    selected, words = frames(), shown_command(browser, data)
    options = words[words.index(data) + 1:]
    browser.open(make_page(data, *options, "--no-timeline"), f"view=flame{order}")
    assert selected == frames() and len(selected) > 10 and not browser.all(".timeline")


def test_a_drag_and_a_click_select_and_the_address_keeps_it(browser, page):
    browser.open(page)
    assert browser.texts(".lane .name")[0] == "3 threads" and "worker 101" in browser.texts(".lane .name")
    assert "Time is coarsened to slices of 1 ms" in browser.texts(".slices")[0]
    drag(browser, 0.215, 0.205)
    assert re.fullmatch(r"time=5\.20[3-7],5\.21[3-8]", browser.place)
    assert [(row["Symbol"], row["Self"]) for row in shown_rows(browser)] == [
        ("brief", "100.00%"), ("main", "0.00%")]
    browser.click(".lane .name", "worker 102")
    browser.click("nav a", "Code")
    browser.open(page, browser.place)
    assert browser.texts("h1") == ["brief"] and browser.texts(".chosen .name") == ["worker 102"]
    for view, command in ("Why", "why"), ("Layout", "layout"):
        browser.click("nav a", view)
        assert "of the whole recording" in browser.texts("main > .caution")[0]
        assert browser.texts(".command")[0].startswith(f"hotlens {command} -i perf.data --tid 102 --time 5.2")
    browser.click(".clear")
    assert browser.place == "view=layout" and not browser.all("main > .caution")
    browser.open(page, "time=9,10&tid=7&state=lock")
    assert not browser.all(".selection")


def test_the_keys_select(browser, page):
    def press(*keys, shift=False):
        chain = ActionChains(browser.driver)
        (chain.key_down(Keys.SHIFT) if shift else chain).send_keys(*keys).key_up(Keys.SHIFT).perform()
        browser.settle()
        return browser.place

    browser.open(page)
    assert press("t", Keys.RIGHT) == "time=5,5.025"
    assert press(Keys.RIGHT, Keys.RIGHT, Keys.LEFT) == "time=5.013,5.038"
    assert press(Keys.RIGHT, shift=True) == "time=5.013,5.051"
    tids = [text.split()[-1] for text in browser.texts(".list .lane .name")]
    press(Keys.DOWN, " ")
    assert press(Keys.DOWN, Keys.DOWN, " ").endswith(f"&tid={tids[0]},{tids[2]}")
    assert press(Keys.ESCAPE) == ""


def test_a_selection_stays_within_the_filters_of_the_page(browser, make_page, hotlens, data):
    browser.open(make_page(data, "--comms", "worker", "--time", "5.1003,5.2 5.21,5.8"), "time=5.1,5.3")
    assert "--time '5.1003,5.2 5.21,5.299999999' --comms worker" in browser.texts(".command")[0]
    assert_table_is_the_commands(browser, hotlens, data)


def test_what_skid_divides_is_called_an_estimate(browser, make_page, hotlens, program, tmp_path):
    data = write_phases(program, tmp_path / "perf.data", exact=False)
    browser.open(make_page(data), "view=data&time=5,6")
    section, = hotlens(*shown_command(browser, data), "--json").json()["sections"]
    assert [float(text or 0) for text in browser.texts(".members > .row .cost")] == pytest.approx(
        [row["costs"][0]["percent"] for row in section["types"][0]["rows"]], abs=2)
    assert "was sampled where paths join" in browser.texts("footer")[0]


def test_a_function_of_a_short_phase_keeps_its_row_and_its_code(browser, make_page, lab, tmp_path):
    count = 3100
    functions = "".join(f'asm(".type f{i}, @function; f{i}: ret; .size f{i}, 1");\n' for i in range(count))
    program = lab.compile(functions + "int main(void) {}")
    recording = Recording(Event("cpu-clock", "ip tid time period", period=1000))
    base = recording.load(program)
    for _ in range(9):
        for i in range(1, count):
            recording.sample(base + program.address(f"f{i}"))
    recording.sample(base + program.address("f0"), count=8, time=START // 5 + 30 * MS)
    recording.sample(base + program.address("f1"), count=200)
    page = make_page(recording.write(tmp_path / "perf.data"), "--code-size", "0.02")
    browser.open(page, "time=1.03,1.03002")
    browser.click(".symbol a", "f0")
    assert browser.texts("h1") == ["f0"]
    browser.open(page, "time=1,1.03")
    assert "Rows that the page does not hold" in browser.texts("footer")[-1]


def test_thousands_of_processes_are_grouped_by_name(browser, make_page, hotlens, loaded, tmp_path):
    recording, at = loaded()
    for pid in range(1000, 4000):
        recording.fork(pid)
        recording.comm(("cc1", "as")[pid % 3 == 0], pid=pid)
        recording.sample(at(("alpha", "beta")[pid % 3 == 0]), pid=pid)
    data = recording.write(tmp_path / "perf.data")
    browser.open(make_page(data))
    assert browser.texts(".lane .name") == ["3,000 threads", "▸cc1 ×2000", "▸as ×1000"]
    browser.click(".lane .name", "as ×")
    assert [row["Symbol"] for row in shown_rows(browser)] == ["beta"]
    assert_table_is_the_commands(browser, hotlens, data)
    browser.click(".lane button")
    assert "cc1 1000" in browser.texts(".lane .name") and len(browser.all(".lane")) < 30


def test_recordings_without_a_common_time_say_so(browser, make_page, loaded, data, tmp_path):
    recording, at = loaded(Event("cpu-clock", "ip tid period"))
    recording.sample(at("alpha"), count=3)
    recording.sample(at("beta"), tid=101)
    for page, words in [(make_page(recording.write(tmp_path / "perf.data")), "have no times"),
                        (make_page(data, "-i", data), "Several recordings are merged")]:
        browser.open(page, "time=0,9")
        assert words in browser.texts(".slices")[0] and not browser.all(".selection, .axis span")
    browser.open(make_page(tmp_path / "perf.data"), "tid=101")
    assert [(row["Symbol"], row["Overhead"]) for row in shown_rows(browser)] == [("beta", "25.00%")]


def test_slices_are_the_same_from_a_pipe_and_for_any_threads(hotlens, loaded, tmp_path):
    recording, at = loaded()
    for step in range(6000):
        recording.sample(at("alpha", step % 9), time=START + step ** 3, tid=100 + step % 4)
        if step % 50 == 0:
            recording.round()
    data, pipe = recording.write(tmp_path / "perf.data"), recording.write(tmp_path / "pipe", "pipe")
    pages = [unpacked(hotlens("html", "-o", "-", *words, stdin=pipe.read_bytes()).stdout)
             for words in (["-i", data, "--threads", 1], ["-i", data, "--threads", 5], ["-i", "-"])]
    timeline = pages[0]["profile"]["timeline"]
    for each in pages[1:]:
        assert (each["profile"]["timeline"], each["samples"]) == (timeline, pages[0]["samples"])
    assert (timeline["quantum"], timeline["slices"]) == (200 * MS, 1080)


@pytest.fixture(scope="module")
def waits(lab, tmp_path_factory):
    """The main thread joins two that work and contend, while three more have nothing to do."""
    schedule = Schedule(lab.compile(WAITER, "-O1 -g -fno-omit-frame-pointer"), named_as_run=True)
    schedule.thread().runs(5, "prepare").waits(300, "finish").runs(1).exits()
    schedule.thread(101, start=5).runs(60).waits(70.37, "post").runs(20).waits(90, "nap").runs(50).exits()
    schedule.thread(102, start=5).runs(100).preempted(30).waits(50, "transfer").waits(40, "fetch").exits()
    for tid in 103, 104, 105:
        schedule.thread(tid, start=5).runs(1).waits(295, "take_job").runs(1).exits()
    return schedule.write(tmp_path_factory.mktemp("waits") / "perf.data")


def test_waits_have_the_figures_of_the_command_that_is_shown(browser, make_page, hotlens, waits):
    page = make_page(waits)
    for selection in "time=1.07,1.2", "time=1.1,1.25&tid=101,103&idle=1", "state=lock,io":
        for view in "functions", "ownline", "states", "locks":
            browser.open(page, f"view={view}&{selection}")
            assert_table_is_the_commands(browser, hotlens, waits)
    assert {row["Lock"]: row["Time"] for row in shown_rows(browser)} == {
        "ledger_lock": "70.370 ms", "struct bank.lock": "50.000 ms", "-": "40.000 ms"}


def test_idle_waits_are_left_out_until_they_are_asked_for(browser, make_page, waits):
    browser.open(make_page(waits))
    assert shown_rows(browser)[0]["Symbol"] == "compute"
    assert browser.texts(".key") == ["running 242 ms", "runnable 30 ms", "sleep 90 ms", "lock 120.37 ms",
                                     "io 40 ms", "idle waits 1.185 s, left out"]
    colours = browser.driver.execute_script("""return [...document.querySelectorAll(".fixed path")]
        .map(each => getComputedStyle(each).fill + getComputedStyle(each).opacity)""")
    assert len(set(colours)) == len(colours) > 5
    browser.click(".key", "idle")
    assert (shown_rows(browser)[0]["Symbol"], shown_rows(browser)[0]["Time"]) == (
        "pthread_cond_wait", "885.000 ms")
    browser.click(".key", "runnable")
    browser.click("nav a", "Flame graph")
    assert "100.00%, 30 ms" in browser.texts(".status")[0]


@pytest.mark.parametrize("options", [[], ["--no-wall", "--skid", "on"]])
def test_each_command_takes_the_options_that_the_page_gives_it(browser, make_page, hotlens, waits, options):
    browser.open(make_page(waits, *options), "time=1.01,1.05&tid=101")
    assert_table_is_the_commands(browser, hotlens, waits)
    for view in "Why", "Code", "Layout":
        browser.click("nav a", view)
        assert hotlens(*shown_command(browser, waits)).stdout


def test_sums_without_a_time_are_in_no_range(browser, make_page, hotlens, lab, tmp_path):
    program, fields = lab.compile(WAITER, "-O1 -g -fno-omit-frame-pointer"), "ip tid time period callchain"
    off_cpu = Event("offcpu-time", fields + " raw", type=1, config=10, period=1)
    recording, chain = Recording(Event("cpu-clock", fields, period=MS), off_cpu), Schedule(program).chain
    recording.load(program)
    for time in range(10):
        recording.sample(chain("compute")[0], time=START + time * MS)
    raw = struct.pack("<IIQQ3QQ", 100, 100, 30 * MS, 3, CONTEXT_USER % 2**64, *chain("nap"), 0)
    recording.sample(0, off_cpu, pid=0, mode="kernel", raw=raw, time=0xffffffff00000000)
    data = recording.write(tmp_path / "perf.data")
    page = make_page(data, "--wall")
    for selection, first in ("tid=100", "usleep"), ("time=5,5.005", "compute"):
        browser.open(page, selection)
        assert "recorded without a time" in browser.texts(".slices")[0]
        assert shown_rows(browser)[0]["Symbol"] == first
        assert_table_is_the_commands(browser, hotlens, data)
