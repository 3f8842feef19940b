"""The findings of `why` in the other views: listings, the browser, the page, `run` and `layout`."""

import re

import pytest

from support import Event, Recording
from support.accesses import accesses
from support.burner import BURN
from support.perfdata import CONTEXT_USER, data_source, deep_events
from support.terminal import Terminals

MARKUP = "</script><img src=//example.invalid/x onerror=alert(1)>"
PROGRAM = """#define KEEP __attribute__((noipa))
KEEP unsigned long scale(unsigned long *p, unsigned long n, unsigned long by) {
    unsigned long sum = 0;
    for (unsigned long i = 0; i < n; i++)
        sum += p[i] / by; /* MARKUP */
    return sum;
}
KEEP void *malloc(unsigned long size) { static char heap[64]; return heap + (size & 32); }
KEEP int build(void) {
    return malloc(8) != 0;
}
KEEP void count(long *p) {
    __sync_fetch_and_add(p, 1);
}
KEEP int idle(int n) { return n + 1; }
int main(void) { return 0; }
""".replace("MARKUP", MARKUP)
CALL_SIZE = 5


def written(program, *events):
    """A division, an allocator whose caller has no samples, and an atomic that threads may contend for."""
    recording = Recording(*(events or [Event("cpu-clock", "ip tid time period callchain")]))
    base = recording.load(program)

    def sample(address, *callers, **more):
        chain = [base + each for each in (address, *callers)]
        for event in recording.events:
            recording.sample(chain[0], event, callchain=[CONTEXT_USER, *chain], **more)

    division = program.find("scale", "^div").address
    sample(next(each.address for each in program.instructions("scale") if each.address > division), count=540)
    sample(program.address("malloc"), program.find("build", "^call").address + CALL_SIZE, count=300)
    sample(program.find("count", "^ret").address, count=150, tid=101)
    sample(program.address("idle"), count=10)
    return recording


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(PROGRAM, "-O1 -g -fno-omit-frame-pointer -fno-builtin")


@pytest.fixture(scope="module")
def data(program, tmp_path_factory):
    return written(program).write(tmp_path_factory.mktemp("why") / "perf.data")


@pytest.fixture
def why(hotlens, data):
    document = hotlens("why", "-i", data, "--json").json()
    assert [(each["cause"], each["line"]) for each in document["findings"]] == [
        ("slow_instruction", 5), ("allocation", 10)]
    assert [each["line"] for each in document["undecided"]] == [13]
    return document


def causes(finding):
    return finding.get("cause") or tuple(finding["candidates"])


def sites(document, *functions):
    return {(site["address"], causes(each)): pytest.approx(site["percent"])
            for each in document["findings"] + document["undecided"] for site in each["sites"]
            if site["function"] in functions}


def noted(result):
    return {(insn["address"], causes(each)): each["percent"] for function in result.json()["functions"]
            for insn in function["instructions"] for each in insn.get("why", [])}


# Listings


@pytest.mark.parametrize("functions", [(), ("scale",), ("build",), ("idle",), ("count", "build")])
def test_listings_have_the_sites_of_why(hotlens, data, why, functions):
    result = hotlens("annotate", "-i", data, "--json", *functions)
    assert noted(result) == sites(why, *(functions or ("scale", "count")))


@pytest.mark.parametrize("filters", ["-S scale", "--dsos program", "--tid 101"])
def test_filters_mean_what_they_do_to_why(hotlens, data, filters):
    document = hotlens("why", "-i", data, "--json", *filters.split()).json()
    found = noted(hotlens("annotate", "-i", data, "--json", *filters.split()))
    assert found and found == sites(document, "scale", "count")


def test_a_pipe_gets_them_too(hotlens, program, why, tmp_path):
    stream = written(program).write(tmp_path / "stream", "pipe").read_bytes()
    for threads in "1", "3":
        result = hotlens("annotate", "-i", "-", "--json", "--threads", threads, stdin=stream)
        assert noted(result) == sites(why, "scale", "count")


@pytest.mark.parametrize("style", ["--stdio", "--stdio2"])
def test_a_finding_replaces_the_guess_of_a_stall(hotlens, data, style):
    text = hotlens("annotate", "-i", data, style, "scale", "build", "count").stdout
    assert re.search(r"div .*# why: slow_instruction \d+%, a division$", text, re.M)
    assert re.search(r"call .*# why: allocation \d+%", text)
    assert re.search(r"lock .*# why: slow_instruction or contention\? \d+%; probably stalled", text)
    without = hotlens("annotate", "-i", data, style, "--no-why").stdout
    assert "why:" not in without and re.search(r"div .*# probably stalled", without)


def test_json_keeps_the_stall(hotlens, data):
    [function] = hotlens("annotate", "-i", data, "--json", "scale").json()["functions"]
    [division] = [each for each in function["instructions"] if "why" in each]
    assert division["stalled_percent"] > 50


def test_notes_do_not_bring_back_inclusive_costs(hotlens, data):
    text = hotlens("annotate", "-i", data, "--stdio", "--no-inclusive", "build").stdout
    assert "why: allocation" in text and "inclusive" not in text


def test_only_the_event_of_the_findings_has_notes(hotlens, program, tmp_path):
    events = [Event(name, "identifier ip tid time period callchain") for name in ("instructions", "cycles")]
    both = written(program, *events).write(tmp_path / "both")
    listed = hotlens("annotate", "-i", both, "--json", "scale").json()["functions"]
    assert {each["events"][0]["name"]: any("why" in insn for insn in each["instructions"])
            for each in listed} == {"instructions": False, "cycles": True}


@pytest.fixture
def useless(program, tmp_path):
    return written(program, Event("instructions", "ip tid time period callchain")).write(tmp_path / "useless")


def test_a_recording_without_time_just_has_no_notes(hotlens, useless):
    result = hotlens("annotate", "-i", useless, "--json")
    assert result.json()["functions"] and not noted(result) and not result.stderr


# The browser


@pytest.fixture
def terminal(hotlens):
    with Terminals(hotlens) as terminals:
        yield terminals


def test_the_browser_lists_them_and_leads_to_their_code(terminal, data, why):
    screen = terminal("report", "-i", data, size=(220, 40))
    screen.shows("scale")
    text = screen.press("w").shows(r"(?s)Why  Shares of cpu-clock.*Undecided.*program\.c:13.*")[0]
    for each in why["findings"] + why["undecided"]:
        assert re.search(rf"{each['percent']:.1f}% .* program\.c:{each['line']} +{each['function']}", text)
        assert all(each[part] in text for part in ("source", "evidence", "remedy"))
    screen.press("Enter").selects(r"div .*why: slow_instruction")
    screen.press("q").shows("Undecided")
    screen.press("Tab", "Down", "Enter").selects(r"call .*why: allocation")
    screen.press("q", "End", "Enter").shows("There is no finding here")
    screen.press("P").shows("Written to perf.why")
    assert why["findings"][0]["remedy"] in (screen.folder / "perf.why").read_text()
    screen.resize(60, 40)
    screen.press("Home").shows(re.escape(why["findings"][0]["remedy"].split()[-1]))
    screen.press("Q").ends()


def test_a_listing_gets_its_notes_unasked(terminal, data):
    screen = terminal("annotate", "-i", data, "scale")
    screen.shows("why: slow_instruction", without="probably stalled")
    screen.press("h").shows("w +say why")
    screen.press("Q").ends()


def test_the_browser_says_why_it_has_none(terminal, useless):
    screen = terminal("report", "-i", useless)
    screen.shows("scale")
    screen.press("w").shows("has no samples of time")
    screen.press("Enter", "Tab", "Q").ends()


def test_a_recording_that_was_replaced_leads_nowhere(terminal, lab, program, tmp_path):
    path = written(program).write(tmp_path / "perf.data")
    screen = terminal("report", "-i", path)
    screen.shows("scale")
    written(lab.compile(PROGRAM, "-O1 -g -fno-builtin")).write(tmp_path / "new").rename(path)
    screen.press("w").shows("slow_instruction")
    screen.press("Enter").shows("The recording has changed")
    screen.press("Q").ends()


# The page


def test_the_page_lists_them_and_links_to_their_lines(hotlens, browser, data, why, tmp_path):
    hotlens("html", "-i", data, "-o", tmp_path / "page.html")
    findings = why["findings"] + why["undecided"]
    browser.open(tmp_path / "page.html", "view=why")
    assert browser.texts(".cause .cost") == [f"{each['percent']:.1f}%" for each in findings]
    assert browser.texts(".cause pre") == [each["source"] for each in findings]
    assert browser.texts(".cause p") == [each[part].replace("`", "") for each in findings
                                         for part in ("evidence", "remedy")]
    assert MARKUP in findings[0]["source"] and not browser.all("img")
    for each in findings:
        browser.open(tmp_path / "page.html", "view=why")
        browser.click(".cause a", f"program.c:{each['line']}")
        assert browser.texts("h1") == [each["function"]]
        assert each["source"] in browser.texts(".source .selected")[0]
        assert f"why: {each.get('cause') or each['candidates'][0]}" in browser.texts(".assembly .selected")[0]
    assert not browser.faults()


def test_a_page_without_source_or_code_or_time(hotlens, browser, data, useless, tmp_path):
    hotlens("html", "-i", data, "-o", tmp_path / "bare.html", "--no-source", "--code-size", "0")
    browser.open(tmp_path / "bare.html", "view=why")
    assert len(browser.all(".cause")) == 3 and not browser.all(".cause pre, .cause a")
    hotlens("html", "-i", useless, "-o", tmp_path / "useless.html")
    browser.open(tmp_path / "useless.html", "view=why")
    assert "has no samples of time" in browser.texts(".nothing")[0]
    assert not browser.faults()


# run

DIVIDER = BURN + r"""
#define DIVIDER(name) __attribute__((noipa)) void name(volatile unsigned long by) { \
    for (long long end = used() + 150000000; used() < end;) \
        for (unsigned long i = 0, n = -1, d = by; i < 100000; i++) \
            __asm__ volatile("mov %0, %%rax; mov $1, %%edx; div %1" :: "r"(n), "r"(d) : "rax", "rdx"); }
DIVIDER(first)
DIVIDER(second)
DIVIDER(third)
DIVIDER(fourth)
int main(void) { first(3); second(3); third(3); fourth(3); return 7; }
"""


def summary(text):
    return re.findall(r"^# +([\d.]+)%  (\w+) +program\.c:(\d+)", text, re.M)


@pytest.mark.parametrize("how", ["--sampler=ptrace", "--deep"])
def test_run_ends_with_the_top_three(hotlens, lab, tmp_path, how):
    result = hotlens("run", how, "-o", "my data", "--", lab.compile(DIVIDER), cwd=tmp_path, status=7)
    findings = hotlens("why", "-i", tmp_path / "my data", "--json").json()["findings"]
    assert findings and summary(result.stdout) == [
        (f"{each['percent']:.1f}", each["cause"], str(each["line"])) for each in findings[:3]]
    assert "`hotlens why -i 'my data'`" in result.lines[-1]
    assert ("--deep" in result.lines[-1]) == (how != "--deep")


@pytest.mark.parametrize("option, lines", [("--stdio", 1), ("--quiet", 0), ("--record-only", 0)])
def test_run_points_to_why_unless_it_is_to_be_quiet(hotlens, tmp_path, option, lines):
    result = hotlens("run", "--sampler=ptrace", option, "--", "true", cwd=tmp_path)
    assert sum("`hotlens why`" in line for line in result.lines) == lines


def test_run_prints_them_after_the_browser(terminal, lab):
    screen = terminal("run", "--sampler=ptrace", "--", lab.compile(DIVIDER).path, env={"PAGER": "false"})
    screen.shows("h help")
    screen.press("q").ends(7)
    screen.shows(r"slow_instruction +program\.c:\d+")


# layout

HEAP = 0x7f0000000000
ITEM_SIZE = 256
ITEMS = """struct item { long a; char one[120]; long b; char two[120]; };
    #define LOOP(name, step) long name(struct item *p, long n) { \\
        long s = 1; for (; n; n--, p++) { step; } return s; }
    LOOP(sum, s += p->a + p->b)
    LOOP(hash, s = (s ^ p->a) * s * s * s + p->b)
    int main(void) { return 0; }"""
LOADS = r"^(?!lea|nop).*\(%r..\)"


def advice_on(hotlens, recording, folder):
    document = hotlens("layout", "-i", recording.write(folder / "perf.data"), "--json").json()
    return document["types"][0] | {"event": document["gain_event"]}


def piled_on_loads(program, function, *events, **more):
    """The loads have 80% of the samples, and main() the rest."""
    recording = Recording(*events)
    base = recording.load(program)
    after = {insn.address: following.address
             for insn, following in zip(program.instructions(function), program.instructions(function)[1:])}
    for address in accesses(program, function, LOADS):
        recording.sample(base + (after[address] if "clock" in events[0].name else address), count=400, **more)
    recording.sample(base + program.address("main"), count=200)
    return recording, base


def traced(program, function, items):
    """The bursts find the loop going round so many items."""
    recording, base = piled_on_loads(program, function, *deep_events())
    insns, loads, trips = program.instructions(function), accesses(program, function, LOADS), 400
    back = [each for each in insns if each.mnemonic == "jne"][-1]
    head = int(back.text.split()[1], 16)
    length = sum(head <= each.address <= back.address for each in insns)
    for burst in range(20):
        facts = [(base + address, "address", HEAP + (burst * 5003 + trip) % items * ITEM_SIZE + 128 * which)
                 for trip in range(trips) for which, address in enumerate(loads)]
        recording.burst(base + head, base + head, [(base + back.address, base + head)] * trips, facts=facts,
                        instructions=trips * length)
    return recording


def test_bursts_that_miss_get_advice_with_a_bound(hotlens, lab, tmp_path):
    found = advice_on(hotlens, traced(lab.compile(ITEMS), "sum", 10**6), tmp_path)
    assert (found["verdict"], found["cause"], found["event"]) == ("reorder", None, "cpu-clock:u")
    assert 0 < found["max_gain_percent"] <= min(found["percent"], max(found["percent_saved"].values()))
    assert found["max_gain_percent"] < found["split"]["max_gain_percent"] <= found["percent"]
    for sentence in found["summary"], found["notes"]["split"]:
        assert re.search(r"at most \d+% of the whole time \(an upper bound\)", sentence)


def test_the_same_samples_get_none_if_the_bursts_hit(hotlens, lab, tmp_path):
    program = lab.compile(ITEMS)
    timer, _ = piled_on_loads(program, "sum", deep_events()[0])
    assert advice_on(hotlens, timer, tmp_path)["verdict"] == "reorder"
    found = advice_on(hotlens, traced(program, "sum", 16), tmp_path)
    assert (found["verdict"], found["max_gain_percent"], found["split"]) == ("no_stalls", None, None)


def test_another_cause_is_named(hotlens, lab, tmp_path):
    found = advice_on(hotlens, traced(lab.compile(ITEMS), "hash", 16), tmp_path)
    assert (found["verdict"], found["cause"]) == ("no_stalls", "dependency_chain")
    assert "dependency_chain" in found["summary"]


def test_on_a_timer_a_finding_of_another_cause_is_a_veto(hotlens, lab, tmp_path):
    program = lab.compile(ITEMS.replace("n--, p++", "n--, p = (struct item *)((char *)p + 8)"))
    recording, _ = piled_on_loads(program, "hash", Event("cycles", precise=2, exact=True))
    found = advice_on(hotlens, recording, tmp_path)
    findings = hotlens("why", "-i", tmp_path / "perf.data", "--json").json()["findings"]
    assert [each["cause"] for each in findings] == ["dependency_chain"]
    assert (found["verdict"], found["cause"]) == ("no_stalls", "dependency_chain")


def test_without_time_the_bound_is_of_the_event(hotlens, lab, tmp_path):
    event = Event("mem-loads", "ip tid time period data_src", precise=2, exact=True)
    recording, _ = piled_on_loads(lab.compile(ITEMS), "sum", event, data_src=data_source("load", "l3 hit"))
    found = advice_on(hotlens, recording, tmp_path)
    assert (found["verdict"], found["event"]) == ("reorder", "mem-loads")
    assert "% of all mem-loads" in found["summary"]
