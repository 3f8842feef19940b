"""`hotlens report`: keys, columns, filters and merging."""

import re
import shutil

import pytest

from support import Event, Recording
from support.perfdata import data_source

STEP = "static __attribute__((noipa)) int step(int x) { return x * %d; }\nint %s(int x) { return step(x); }"
SAME_NAMES = {
    "a/util.c": STEP % (3, "a"),
    "b/util.c": STEP % (7, "b"),
    "main.c": "int a(int), b(int);\nint main(int n, char **v) { return a(n) + b(n); }",
}


@pytest.fixture
def data(loaded, tmp_path):
    """Ten samples a second apart: 5 in alpha, 3 in beta on another thread, and 2 heavy ones in no mapping."""
    recording, at = loaded(Event("cycles", "ip tid time cpu period"))
    recording.fork(100, tid=101)
    recording.comm("worker", tid=101)
    places = [(at("alpha"), 100, 100)] * 5 + [(at("beta", 3), 101, 100)] * 3 + [(0x1234, 100, 600)] * 2
    for second, (address, tid, period) in enumerate(places, 10):
        recording.sample(address, tid=tid, cpu=tid - 100, period=period, time=second * 10**9)
    recording.feature(21, recording.pack.words(10 * 10**9, 19 * 10**9))
    return recording.write(tmp_path / "data")


def test_cells_come_in_perfs_order_and_spelling(hotlens, data):
    lines = hotlens(
        "report",
        "-i",
        data,
        "-q",
        "-n",
        "--show-total-period",
        "-t",
        ",",
        "-s",
        "comm,pid,cpu,dso,sym,symoff,srcline,srcfile",
    ).lines
    assert lines[:3] == [
        "60.00%,2,1200,three,100:three,000,[unknown],[.] 0x0000000000001234,"
        "[.] 0x0000000000001234,[unknown][1234],",
        "25.00%,5,500,three,100:three,000,three,[.] alpha,[.] alpha+0x0,program.c:4,program.c",
        "15.00%,3,300,worker,101:worker,001,three,[.] beta,[.] beta+0x3,program.c:5,program.c",
    ]


def test_padded_columns_and_their_widths(hotlens, data):
    assert hotlens("report", "-i", data, "-w", "0,4,0,7").lines[5:14] == [
        "# Samples: 10  of event 'cycles'",
        "# Event count (approx.): 2000",
        "#",
        "# Overhead  Comm  Shared Object  Symbol",
        "# ........  ....  .............  .......",
        "#",
        "    60.00%  thre  [unknown]      [.] 0x0",
        "    25.00%  thre  three          [.] alp",
        "    15.00%  work  three          [.] bet",
    ]


def test_fields_choose_the_columns_and_the_order(hotlens, data):
    def first_row(*arguments):
        return hotlens("report", "-i", data, "-q", "-t", ",", *arguments).lines[0]

    assert first_row("-F", "sample,sym") == "5,[.] alpha"
    assert first_row("-F", "+period", "-s", "dso") == "60.00%,1200,[unknown]"
    assert first_row("-F", "sample", "-s", "comm") == "7,three"
    assert first_row("-s", "+cpu").endswith("0x0000000000001234,000")


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (["--dsos", "three,other"], {"alpha": "25.00%", "beta": "15.00%"}),
        (["--dsos", "three", "--percentage", "relative"], {"alpha": "62.50%", "beta": "37.50%"}),
        (["--comms", "worker"], {"beta": "15.00%"}),
        (["--symbols", "beta,gamma_"], {"beta": "15.00%"}),
        (["--tid", "101"], {"beta": "15.00%"}),
        (["--pid", "100", "-U"], {"alpha": "25.00%", "beta": "15.00%"}),
        (["--cpu", "1-3"], {"beta": "100.00%"}),
        (["--time", "14,15.5"], {"alpha": "50.00%", "beta": "50.00%"}),
        (["--time", ",10 17,17"], {"alpha": "50.00%", "beta": "50.00%"}),
        (["--time", "50%/1"], {"alpha": "100.00%"}),
        (["--time", "0%-10%,50%-60%"], {"alpha": "50.00%", "beta": "50.00%"}),
        (["--percent-limit", "20", "-U"], {"alpha": "25.00%"}),
    ],
)
def test_filters(hotlens, data, arguments, expected):
    rows = hotlens.report(data, "-s", "sym", *arguments)
    assert {row["Symbol"][4:]: row["Overhead"] for row in rows} == expected


def test_a_list_of_names_in_a_file(hotlens, data, counts, tmp_path):
    (tmp_path / "names").write_bytes(b"\xef\xbb\xbfalpha\r\n\r\n beta \r\n")
    assert counts(data, "sym", "--symbols", f"file://{tmp_path}/names") == {"alpha": 5, "beta": 3}


def test_a_filter_on_one_name_takes_the_place_of_its_column(hotlens, data):
    assert list(hotlens.report(data, "-d", "three")[0]) == ["Overhead", "Command", "Symbol"]


@pytest.mark.parametrize("filters", [["--comms", "nobody"], ["--dsos", "nothing"], ["--symbols", "none"]])
def test_filters_that_leave_nothing_say_so(hotlens, data, filters):
    for command in ("report", "annotate"):
        assert "passes the filters" in hotlens(command, "-i", data, *filters).stderr


def test_a_missing_binary_keeps_its_share(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.mmap2("/gone/libx.so", 0x7000, 0x1000, build_id=b"\x12" * 20)
    recording.sample(at("alpha"))
    recording.sample(0x7010, count=3)
    data = recording.write(tmp_path / "data")
    assert [row["Overhead"] for row in hotlens.report(data, "-s", "dso")] == ["75.00%", "25.00%"]
    listing = hotlens("annotate", "-i", data)
    assert (
        "has 25.00% of all samples" in listing.stdout and "Not listed: 3 samples (75.00%)" in listing.stdout
    )
    assert len(listing.stderr.splitlines()) == 1


def test_groups_stand_side_by_side(hotlens, loaded, tmp_path):
    def overheads(events, *arguments):
        recording, at = loaded(*events)
        for name, event, count in (("alpha", 0, 3), ("beta", 0, 1), ("beta", 1, 2)):
            recording.sample(at(name), recording.events[event], count=count)
        return [row["Overhead"] for row in hotlens.report(recording.write(tmp_path / "data"), *arguments)]

    together, apart = ["75.00% 0.00%", "25.00% 100.00%"], ["75.00%", "25.00%", "100.00%"]
    assert (
        overheads([[Event(), Event("branches")]])
        == overheads([Event(), Event("branches")], "--group")
        == together
    )
    assert (
        overheads([[Event(), Event("branches")]], "--no-group")
        == overheads([Event(), Event("branches")])
        == apart
    )


def test_functions_and_files_of_one_name_are_told_apart(hotlens, lab, counts, tmp_path):
    program, recording = lab.compile(SAME_NAMES), Recording()
    base = recording.load(program)
    for count, caller in enumerate("ab", 1):
        recording.sample(base + int(program.find(caller, "jmp|call").text.split()[1], 16), count=count)
    data = recording.write(tmp_path / "data")
    assert counts(data) == {"step (a/util.c)": 1, "step (b/util.c)": 2}
    assert counts(data, "srcline") == {"a/util.c:1": 1, "b/util.c:1": 2}
    for name, expected in (
        ("step", ["step (b/util.c)", "step (a/util.c)"]),
        ("step (a/util.c)", ["step (a/util.c)"]),
    ):
        assert [
            f["name"] for f in hotlens("annotate", "-i", data, "--json", name).json()["functions"]
        ] == expected


def test_memory_samples(hotlens, loaded, tmp_path):
    recording, at = loaded(Event("mem-loads", "ip tid time period addr weight data_src", exact=True))
    near = data_source("load", "l1 hit", "none", tlb="l1 l2 hit")
    far = data_source("load", "hit", "hitm", "locked", "wk miss", level_number=3, remote=1)
    recording.sample(at("alpha"), addr=at("sink", 4), weight=10, data_src=near, count=3)
    recording.sample(at("alpha"), addr=0x7777, weight=90, data_src=far)
    data = recording.write(tmp_path / "data")
    rows = hotlens.report(data, "--mem-mode", "-s", "mem,snoop,tlb,locked,weight,symbol_daddr")
    assert [list(row.values()) for row in rows] == [
        ["75.00%", "Remote L3 hit", "HitM", "Walker miss", "Yes", "90", "[.] 0x0000000000007777"],
        ["25.00%", "L1 hit", "None", "L1 or L2 hit", "N/A", "30", "[.] sink+0x4"],
    ]
    assert "# latency 30; L1 hit 75%, Remote L3 hit 25%" in hotlens("annotate", "-i", data).stdout


def test_names_stay_text(hotlens, loaded, tmp_path):
    recording, at = loaded()
    recording.comm("\x1b[2J,\n</x\u202eé")
    recording.sample(at("alpha"))
    data = recording.write(tmp_path / "data")
    assert (
        hotlens("report", "-i", data, "-q", "-t", ",", "-s", "comm").lines[0]
        == r"100.00%,\x1b[2J.\x0a</x\xe2\x80\xaeé"
    )
    document = hotlens("report", "-i", data, "--json", "-s", "comm")
    assert document.json()["tables"][0]["rows"][0]["keys"] == {"comm": "\x1b[2J,\n</x\u202eé"}
    assert not re.search("\x1b|</|\u202e", document.stdout)


def test_recordings_are_merged_by_build_id(hotlens, lab, three, counts, tmp_path):
    other = lab.compile("int alpha(void) { return 1; } int main(void) { return 0; }", name="three")
    (tmp_path / "fleet").mkdir()
    runs = [
        (three, "/gone/three", 0x10000, 1),
        (three, shutil.copy(three, tmp_path / "moved"), 0x90000, 2),
        (other, other, 0x10000, 4),
    ]
    for number, (program, path, base, count) in enumerate(runs):
        recording = Recording(*[Event("dummy")] * number, Event("cycles"))
        recording.load(program, base, path=path)
        recording.sample(base + program.address("alpha"), recording.events[-1], count=count)
        recording.write(tmp_path / "fleet" / str(number))
    rows = hotlens.report(tmp_path / "fleet", "-n", "-s", "sym")
    assert [(row["Samples"], row["Symbol"]) for row in rows] == [("4", "[.] alpha"), ("3", "[.] alpha")]
    assert counts(tmp_path / "fleet/1", "sym", "-i", tmp_path / "fleet/1") == {"alpha": 4}


def test_header(hotlens, data):
    assert "# hostname : example" in hotlens("report", "-i", data, "--header").lines
    facts = hotlens("report", "-i", data, "--header-only", "--json").json()["header"]
    assert {"name": "arch", "value": "x86_64"} in facts
