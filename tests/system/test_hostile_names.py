"""Whatever a recording, a binary or its source calls things, the names stay text."""

import os
import re
import tarfile

import pytest

from support import Branch, Event, Recording
from support.commands import SOURCE, TO_A_FILE, command_line
from support.perfdata import CONTEXT_USER
from support.runner import stand_in_for_perf
from support.terminal import Terminals, wait_until

# Escape, bell, carriage return, delete, CSI as a byte and in UTF-8, a change of direction, and two commands.
HOSTILE = b"\x1b[2J\x07\r\x7f\x9b\xc2\x9b\xe2\x80\xae$(>ran);>ran"
NAME = os.fsdecode(HOSTILE)
STAND_IN = "Q" * len(HOSTILE)
CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\udc80-\udcff]")
PID, JIT, KERNEL = 4_300_000, 0x7f00_0000_0000, 0xffffffffc0000000


def hostile_program(lab, folder):
    """Its function, types, variables and source file have the name in theirs, and so has the source text."""
    source = re.sub(r"\b(item|items|first|weigh|walk)\b", rf"\1{STAND_IN}", SOURCE)
    source = source.replace("long second;", f"long second; /* {STAND_IN} */")
    built = lab.compile({f"file{STAND_IN}.c": source}, folder=folder)
    (folder / f"file{NAME}.c").write_bytes(source.encode().replace(b"/* " + STAND_IN.encode(),
                                                                   b"/* " + HOSTILE))
    (folder / f"program{NAME}").write_bytes(built.path.read_bytes().replace(STAND_IN.encode(), HOSTILE))
    return built


def write_recordings(lab, folder):
    program = hostile_program(lab, folder)
    walk = program.instructions(f"walk{STAND_IN}")
    (folder / f"perf-{PID}.map").write_bytes(b"%x 10 jit%s\n" % (JIT, HOSTILE))
    for file, more in ("plain", "callchain addr"), ("branches", "branch_stack"):
        events = [Event(name, f"ip tid time period cpu {more}", precise=2, exact=True)
                  for name in ("cycles", "raw")]
        for event in events:
            event.name += NAME
        recording = Recording(events, pid=PID)
        for feature in "hostname", "osrelease", "version", "cpudesc", "cpuid", "arch":
            recording.feature(feature, NAME)
        recording.feature("cmdline", ["perf", NAME])
        recording.capabilities(**{NAME: NAME})
        base = recording.load(program, path=folder / f"program{NAME}")
        recording.comm(NAME[:15])
        recording.mmap2(f"/gone/{NAME}", JIT - 0x1000, 0x1000)
        recording.mmap2("//anon", JIT, 0x1000)
        recording.mmap(f"[{NAME}]", KERNEL + 0x1000, 0x1000, mode="kernel", pid=-1, tid=0)
        recording.ksymbol(NAME, KERNEL, 16)
        start, loop = base + walk[0].address, [each for each in walk if each.mnemonic[0] == "j"][-1]
        fields = ({"callchain": [CONTEXT_USER, start, JIT, JIT - 8, start], "addr": JIT - 8}
                  if file == "plain" else
                  {"branch_stack": [Branch(base + loop.address, start, 5), Branch(JIT, start, 5)]})
        for ip in [base + each.address for each in walk] + [JIT, JIT - 8, KERNEL, KERNEL + 0x1000]:
            for event in events:
                recording.sample(ip, event, count=20, **fields)
        recording.write(folder / (file + NAME))
        if file == "plain":
            recording.write(folder / "stream", "pipe")


@pytest.fixture(scope="module")
def inputs(lab):
    return lab.cached("hostile names", lambda folder: write_recordings(lab, folder))


PLAIN = [
    "report --stdio --header -v -s comm,dso,sym,srcline,srcfile,type,typeoff,dso_daddr --full-source-path",
    "report --stdio -g folded,0,caller,srcline -t ,", "report --stdio -g flat -w 9,9,9,9,9", "report --stats",
    "report --stdio -s data",
    "report --json --header -s comm,dso,sym,srcline,typeoff,data",
    "annotate --stdio -l -P --code-with-type --explain", "annotate --stdio2 --hot", "annotate --by-source",
    "annotate --json --code-with-type", "annotate --data-type", "annotate --data-type --json",
    "annotate --type-stat --insn-stat", "annotate walkQ", "annotate --data-type=itemQ",
    "script --header --show-mmap-events --show-task-events -F +srcline,+srccode,+addr,+disasm --inline",
    "script -G -F +srcline,+srccode,+dsoff",
    "layout", "layout --emit", "layout --json",
    "diff -s comm,dso,sym,srcline,type", "diff --json", "diff -c ratio -t ,", "diff --format markdown",
    "html -o -", *(f"export --format {format}" for format in ("folded", "callgrind", "csv", "jsonl")),
    "export --format firefox", "export --format csv -e none", *TO_A_FILE,
]
BRANCHES = [
    "report --stdio -s dso_from,symbol_from,symbol_to,srcline_from", "report --total-cycles --stdio",
    "report --total-cycles --json", "report --branch-history --stdio", "annotate --stdio2",
    "script -F ip,brstacksym,brstackoff,brstackinsn,dso,srcline,srccode", "diff -c cycles", "diff --stream",
]


def assert_is_text(result):
    text = result.output.decode(errors="surrogateescape") + result.stderr
    assert not [line for line in text.split("\n") if CONTROL.search(line)][:3]


@pytest.mark.parametrize("file, command", [*(("plain", command) for command in PLAIN),
                                           *(("branches", command) for command in BRANCHES)])
def test_names_stay_text(hotlens, inputs, tmp_path, file, command):
    is_mistaken = re.search(r"Q|none", command)
    result = hotlens(*command_line(command, inputs / (file + NAME)), cwd=tmp_path, env={"HOME": tmp_path},
                     status=1 if is_mistaken else 0)
    assert_is_text(result)
    assert "ran" in result.stdout + result.stderr
    assert os.listdir(tmp_path) == ["out"] * (command in TO_A_FILE)


def test_names_stay_text_in_compared_listings(hotlens, inputs):
    result = hotlens("diff", "--annotate", f"walk{NAME}", *[inputs / f"plain{NAME}"] * 2)
    assert_is_text(result)
    assert "imul" in result.stdout


# What tmux's screen shows went through its own parser, so the bytes that the terminal gets are looked at.
HOSTILE_BYTES = re.compile(rb"\x07|\x7f|\x1b\[2J(\^G|\\x07)|\xc2\x9b|\xe2\x80\xae|(?<![\x80-\xff])\x9b")


@pytest.mark.parametrize("command", ["report", "top"])
def test_names_stay_text_in_the_browser(hotlens, inputs, tmp_path, command):
    arguments, env = ["-i", inputs / f"plain{NAME}"], {}
    if command == "top":
        arguments, env = ["-g", "-d", "1000"], stand_in_for_perf(tmp_path, inputs / "stream")
    with Terminals(hotlens) as terminal:
        screen = terminal(command, *arguments, size=(250, 50), env=env)
        screen.shows(r"walk\\x1b")
        screen.tmux("pipe-pane", f"cat >{tmp_path}/bytes")
        for keys, pattern in [(["C-l", "E"], r"% weigh\\x1b.*inlined"), (["W"], r"Warnings(.|\n)*gone/\\x1b"),
                              (["q", "i"], r"hostname +\\x1b"),
                              (["q", "C", "/", "walk", "Enter", "Enter"], r"second; /\* \\x1b|imul"),
                              (["k", "T"], r"data-type: struct item\\x1b"),
                              (["q", "T"], r"█ struct item\\x1b"), (["Enter"], r"long int first\\x1b")]:
            screen.press(*keys).shows(pattern)
        said = screen.press("Q").ends().stderr
        assert not CONTROL.search(said) and not (screen.folder / "ran").exists()
        wait_until(lambda: b"first\\x1b" in (tmp_path / "bytes").read_bytes())
    assert not HOSTILE_BYTES.search((tmp_path / "bytes").read_bytes())


def packed(hotlens, recording, tmp_path, *options):
    hotlens("archive", recording.write(tmp_path / "perf.data"), *options)
    with tarfile.open(tmp_path / "perf.data.tar.gz") as archive:
        return archive.getmembers()


def recording_of(program):
    recording = Recording()
    recording.sample(recording.load(program) + program.address("walk"))
    return recording


@pytest.mark.parametrize("build_id", ["ab", "abcd"])
def test_no_link_leads_out_of_an_archive(hotlens, lab, tmp_path, build_id):
    program = lab.compile(SOURCE, f"-Wl,--build-id=0x{build_id}")
    program.build_id = bytes.fromhex(build_id)  # too short for readelf
    members = packed(hotlens, recording_of(program), tmp_path)
    assert any(member.name.endswith(f"/{build_id}/elf") for member in members)
    for member in members:
        assert not os.path.normpath(os.path.join(os.path.dirname(member.name), member.linkname)).startswith(
            ("..", "/"))


def test_debug_data_cannot_put_any_file_in_an_archive(hotlens, lab, tmp_path):
    program = lab.compile(SOURCE, "-g -gsplit-dwarf", folder=tmp_path / "build")
    (split,) = (tmp_path / "build").glob("*.dwo")
    assert any(member.name.endswith(".dwo") for member in packed(hotlens, recording_of(program), tmp_path))
    split.write_text("a secret")
    assert not any(member.name.endswith(".dwo")
                   for member in packed(hotlens, recording_of(program), tmp_path))
