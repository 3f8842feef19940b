"""
keep_release.py HOTLENS FOLDER: stores what a release writes, for test_releases.py to open with later ones.

    PYTHONPATH=tests unshare -r -u -m /usr/bin/python3 tests/stored/keep_release.py build/hotlens \\
        tests/stored/releases/0.2.0

The namespaces give it a host name and an /opt of its own, so that the files say nothing of the machine's.
"""

import shlex
import shutil
import socket
import sys
from pathlib import Path

import recordings
from support import Hotlens, Lab
from support.elf import output_of
from transcript import Step, Transcript

HOME = Path("/opt/shop")
RECORDED = {"perf.data": "--sampler perf -g -F 1000", "ptrace.data": "--sampler ptrace -g"}
# What no sampler gives without hardware counters. These are there for the fields of their JSON.
WRITTEN = ["few-calls.data", "few-counters.data", "counters.data", "group.data", "memory.data", "misses.data"]
# Figures that follow from the samples alone.
FIGURES = """\
report -i perf.data --header --no-children -g none -s comm,pid,dso,sym
report -i perf.data --stats
report -i perf.data --no-children -g none -s srcline,type,typeoff --skid off --percent-limit 3
report -i ptrace.data --no-children -g none
report -i ptrace.data --header-only
report -i ptrace.data --stats
report -i few-calls.data --no-children -s sym -d shop
report -i few-calls.data --no-children -g none -s tid,tgid,cpu,symoff,srcfile,typecln -d shop
report -i few-calls.data --stats
report -i few-counters.data
report -i few-counters.data -s sym
report -i few-counters.data --total-cycles
report -i few-counters.data --branch-history
report -i group.data
report -i memory.data --mem-mode --percent-limit 8
annotate -i perf.data --no-inclusive --code-with-type --explain depth enter
annotate -i ptrace.data --no-inclusive depth
annotate -i few-calls.data --code-with-type depth
annotate -i counters.data depth fee
annotate -i memory.data buy
annotate -i perf.data --skid off --data-type --type-stat --insn-stat
annotate -i group.data --data-type=book --type-stat
layout -i misses.data order
layout -i memory.data
diff --fail-above 1000 perf.data perf.data
diff -c ratio group.data group.data
diff --annotate depth perf.data perf.data
diff -c cycles few-counters.data few-counters.data
diff --stream few-counters.data few-counters.data
"""
# Figures that rest on estimates, which a later release may make better: skid, and callers that a chain lacks.
ESTIMATES = """\
report -i perf.data -s sym
annotate -i perf.data enter
annotate -i ptrace.data is_offered
annotate -i perf.data --data-type=order
"""


def build_lasting_shop():
    """shop.c, run often enough for some hundreds of samples."""
    source = (recordings.PROGRAMS / "shop.c").read_text()
    (HOME / "shop.c").write_text(source.replace('\t__asm__', '\tfor (int i = 0; i < 1000000; i++)\n'
                                                             '\t\tmain();\n\t__asm__'))
    output_of("gcc", "shop.c", *recordings.FLAGS.split(), "-static", "-fno-pie", "-o", "shop", cwd=HOME)


def main():
    hotlens, kept = Hotlens(sys.argv[1]), Path(sys.argv[2]).resolve()
    assert Path("/proc/self/uid_map").read_text().split()[2] == "1", __doc__
    socket.sethostname("example")
    output_of("mount", "-t", "tmpfs", "none", HOME.parent)
    written = HOME.parent / "written"
    for folder in HOME, written, kept:
        folder.mkdir(parents=True)

    def run(command, folder):
        return hotlens(*shlex.split(command), cwd=folder, env={"HOME": folder, "PATH": "/usr/bin"})

    build_lasting_shop()
    for name, options in RECORDED.items():
        run(f"run --record-only {options} -o {name} -- ./shop", HOME)
    recordings.write_all(Lab(HOME.parent / "lab"), written)
    for folder, names, archive in (HOME, RECORDED, "recorded.tar.gz"), (written, WRITTEN, "written.tar.gz"):
        run(f"archive --source -o {kept / archive} " + " ".join(f"-i {name}" for name in names), folder)
        for name in names:
            shutil.copyfile(folder / name, kept / name)

    # The JSON is printed as a reader elsewhere would get it: from the archives alone.
    output_of("mount", "-t", "tmpfs", "none", HOME.parent)
    shutil.copytree(kept, HOME.parent / "reader")
    (code := HOME.parent / "reader/code").mkdir()
    for archive in kept.glob("*.tar.gz"):
        output_of("tar", "xf", archive, "-C", code)
    for name, commands in ("figures.txt", FIGURES), ("estimates.txt", ESTIMATES):
        whole = [f"{command} --search-path code --json" for command in commands.splitlines()]
        steps = [Step(f"hotlens {command}", run(command, code.parent).stdout) for command in whole]
        (kept / name).write_text(str(Transcript("# What this release printed. Never refresh it.\n\n", steps)))


if __name__ == "__main__":
    main()
