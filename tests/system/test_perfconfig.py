"""perf's configuration files, as users save them."""

import os
import re

import pytest

from support import Event, Recording
from support.code import SOURCE, annotate, by_build_id, counts, place, write_recording
from support.perfdata import CONTEXT_USER


@pytest.fixture
def data(lab, tmp_path):
    """hidden has 9 samples, under main, which has 1."""
    program = lab.compile(SOURCE, "-O2 -g -no-pie")
    recording = Recording(Event("cycles", "ip tid time period callchain"))
    recording.load(program)
    hot, call = program.address("hidden"), program.find("main", "call.*hidden")
    recording.sample(hot, count=9, callchain=[CONTEXT_USER, hot, call.address + len(call.code)])
    recording.sample(call.address, callchain=[CONTEXT_USER, call.address])
    return recording.write(tmp_path / "perf.data")


def home_with(tmp_path, text):
    (tmp_path / ".perfconfig").write_bytes(text.encode())
    return {"HOME": tmp_path}


def shares(hotlens, data, *arguments, **options):
    rows = hotlens.report(data, "-g", "none", *arguments, **options)
    return {row["Symbol"].removeprefix("[.] "): row.get("Overhead") for row in rows}


PLAIN = "[report]\n\tchildren = false\n\tpercent-limit = 20\n"


@pytest.mark.parametrize("text", [
    PLAIN, PLAIN.replace("\n", "\r\n"), PLAIN.replace("\n", "\r"), "\ufeff" + PLAIN, PLAIN.rstrip(),
    '# mine\n[Report] ; of perf\n  Children=No # as I like it\npercent-limit = 1\n\npercent-limit = "20"  \n',
    "[report]children = fal\\\r\nse # not continued \\\npercent-limit = 2\\\n0\n",
    PLAIN + '[record "report"]\nchildren = true\n[stat]\nbig-num = "a \\" ; \\t"\n',
])
def test_forms_of_the_file(hotlens, data, tmp_path, text):
    env = home_with(tmp_path, text)
    assert shares(hotlens, data, env=env) == {"hidden": "90.00%"}
    assert hotlens("report", "--stdio", "-i", data, env=env).stderr == ""


def test_command_line_goes_first(hotlens, data, tmp_path):
    env = home_with(tmp_path, PLAIN + "[hist]\npercentage = relative\n")
    assert shares(hotlens, data, "--percent-limit", 0, env=env) == {"hidden": "90.00%", "main": "10.00%"}
    assert shares(hotlens, data, "-S", "hidden,puts", env=env) == {"hidden": "100.00%"}
    absolute = shares(hotlens, data, "-S", "hidden,puts", "--percentage", "absolute", env=env)
    assert absolute == {"hidden": "90.00%"}


def test_which_files_are_read(hotlens, data, tmp_path):
    env = home_with(tmp_path, "[report]\nchildren = off\n")
    (tmp_path / "other").write_text(PLAIN)
    assert len(shares(hotlens, data, env=env | {"PERF_CONFIG": tmp_path / "other"})) == 1
    assert len(shares(hotlens, data, env=env)) == 2
    for variables in {"PERF_CONFIG_NOGLOBAL": 1}, {"PERF_CONFIG": "/dev/null"}:
        assert "Children" in hotlens.report(data, "-g", "none", env=env | variables)[0]


@pytest.mark.parametrize("text, command, options", [
    ("[report]\nsort_order = sym\n", "report", ["-s", "sym"]),
    ("[call-graph]\nprint-type = folded\norder = callee\n", "report", ["-g", "folded,callee"]),
    ("[call-graph]\nthreshold = 95\n", "report", ["-g", "graph,95"]),
    ("[report]\nskip-empty = false\n", "report --stats", ["--no-skip-empty"]),
    ("[annotate]\nshow_total_period = 1\n", "annotate", ["--show-total-period"]),
    ("[annotate]\nhide_src_code\n", "annotate", ["--no-source"]),
    ("[annotate]\ndisassembler_style = intel\nshow_nr_samples = yes\n", "annotate", ["-M", "intel", "-n"]),
])
def test_settings_mean_their_options(hotlens, data, tmp_path, text, command, options):
    arguments = *command.split(), "--stdio", "-i", data
    configured = hotlens(*arguments, env=home_with(tmp_path, text)).stdout
    assert configured == hotlens(*arguments, *options).stdout != hotlens(*arguments).stdout


def test_cache_folder(hotlens, lab, tmp_path):
    program = place(lab.compile(SOURCE), tmp_path / "program")
    data = write_recording(program, tmp_path / "perf.data")
    place(program, tmp_path / "my cache" / by_build_id(program.build_id) / "elf")
    program.path.unlink()
    env = home_with(tmp_path, "[buildid]\n\tdir = ~/my cache\n")
    assert counts(hotlens, data, "sym", env=env) == {"hidden": 3}
    assert "hidden" not in counts(hotlens, data, "sym", "--buildid-dir", tmp_path, env=env)


@pytest.mark.parametrize("setting, is_named", [
    ("annotate.offset_level = high", True), ("annotate.novel = 1", True), ("gtk.report = on", True),
    ("report.sort-order = sym", True), ("reprot.children = no", True), ("call-graph.novel = 1", True),
    ("colors.top = pink, red", True), ("colors.novel = red, red", True), ("scripts.mine = x", True),
    ('report "mine".children = no', True), ("pager.report = less", True), ("core.novel = 1", True),
    ("record.aio = 1", False), ("top.novel = 1", False), ("report.queue-size = 0", False),
    ("gtk.report = off", False), ("pager.stat = less", False),
])
def test_what_is_not_followed_is_named(hotlens, data, tmp_path, setting, is_named):
    env = home_with(tmp_path, "[{}]\n{}\n".format(*setting.split(".")))
    result = hotlens("report", "-i", data, env=env)
    named = re.sub(r' "(\w+)"', r".\1", setting)
    assert f":2: hotlens does not follow {named}" in result.stderr if is_named else not result.stderr
    assert result.stdout == hotlens("report", "-i", data).stdout


@pytest.mark.parametrize("line", ["what is this", 'a = "open', r"a = \q", "[open", '[a "open]'])
def test_a_bad_line_is_named(hotlens, data, tmp_path, line):
    env = home_with(tmp_path, f"[record]\naio = \\\n1\n{line}\n{PLAIN}")
    assert ".perfconfig:4: not" in hotlens("report", "-i", data, env=env).stderr
    assert shares(hotlens, data, env=env) == {"hidden": "90.00%"}


def test_the_example_of_perfs_manual_changes_nothing(hotlens, data, tmp_path):
    env = home_with(tmp_path, """
        [colors]\n top = red, default\n selected = white, lightgray\n jump_arrows = blue, default
        [tui]\n report = on\n annotate = on\n top = on\n[buildid]\n dir = ~/.debug
        [annotate]\n hide_src_code = false\n use_offset = true\n jump_arrows = true\n show_nr_jumps = false
        [help]\n format = man\n[ui]\n show-headers = true
        [call-graph]\n record-mode = fp\n print-type = graph\n order = caller\n sort-key = function
        [report]\n percent-limit = 0\n queue-size = 0\n children = true\n group = true\n skip-empty = true""")
    for words in ["report"], ["annotate", "--stdio2"], ["script"], ["evlist"]:
        assert hotlens(*words, "-i", data, env=env) == hotlens(*words, "-i", data)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_of_another_user_is_not_read(hotlens, data, tmp_path):
    env = home_with(tmp_path, PLAIN)
    os.chown(tmp_path / ".perfconfig", 1234, 0)
    assert "not owned by" in hotlens("report", "-i", data, env=env).stderr
    assert len(shares(hotlens, data, env=env)) == 2


def test_the_margin_of_listings(hotlens, lab, tmp_path):
    program = lab.compile("void f(void) {}\nint main(int n) {\n while (n--)\n  f();\n}", "-O0 -g -no-pie")
    recording = Recording()
    recording.load(program)
    recording.sample(program.address("main"))
    data = recording.write(tmp_path / "perf.data")
    call, jump = (program.find("main", pattern).address for pattern in ("call", "jne"))

    def listing(setting, form="--stdio2"):
        return hotlens("annotate", form, "-i", data, env=home_with(tmp_path, f"[annotate]\n{setting}")).stdout

    def labels(setting):
        return {int(label, 16) for label in re.findall(r" ([0-9a-f]+):  ", listing(setting))}

    start, everything = program.address("main"), {each.address for each in program.instructions("main")}
    assert labels("use_offset = false") == everything and f"jne    {call:x}" in listing("use_offset = no")
    assert labels("offset_level = 3") == {address - start for address in everything}
    assert labels("offset_level = 2") == labels("") | {call - start} and jump - start not in labels("")
    assert re.search(rf" 1 +{call - start:x}:  ", listing("show_nr_jumps"))
    assert re.search(r"\.c:4 .*f\(\);", listing("")) and ".c:4" not in listing("show_linenr = false")
    assert listing("use_offset = false\nshow_nr_jumps", "--stdio") == listing("", "--stdio")
    env = home_with(tmp_path, "[annotate]\nshow_nr_samples")
    assert "Period" in annotate(hotlens, data, "--show-total-period", env=env).stdout


def test_bad_value_names_its_line(hotlens, data, tmp_path):
    env = home_with(tmp_path, "[report]\npercent-limit = 0,5\n")
    result = hotlens("report", "-i", data, env=env, status=2)
    assert ".perfconfig:2" in result.stderr and "such as 0.5" in result.stderr
