"""What the tests of finding code share: a small program, exact recordings of it, and a look at the result."""

import os
import shutil
from collections import Counter
from pathlib import Path

from .elf import Elf, output_of
from .perfdata import Recording

SOURCE = """\
#include <stdio.h>
struct pair { long key, weight; };
static inline long weigh(const struct pair *pair)
{
    return pair->key * pair->weight;
}
__attribute__((noinline)) static long hidden(const struct pair *pairs, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum ^= weigh(&pairs[i]);
    return sum;
}
int main(int count, char **words)
{
    return puts(words[0]) + hidden((const struct pair *)words, count);
}
"""
HOT_LINE = "program.c:5"
HOT_TEXT, CALLING_TEXT = "return pair->key * pair->weight;", "sum ^= weigh(&pairs[i]);"


def write_recording(program, output, addresses=None, **how):
    """One sample at each address; by default, three on the multiplication in SOURCE. `how` is for load()."""
    recording = Recording()
    base = recording.load(program, **how)
    for address in addresses or [program.find("hidden", "imul").address] * 3:
        recording.sample(base + address)
    return recording.write(output)


def annotate(hotlens, data, *arguments, **options):
    return hotlens("annotate", "-i", data, "--stdio", *arguments, **options)


def counts(hotlens, data, key, *arguments, **options):
    """Samples by the cell of a sort key, without the "[.] " of a symbol."""
    rows = hotlens.report(data, "-F", f"sample,{key}", *arguments, **options)
    found = Counter()
    for count, cell in (row.values() for row in rows):
        found[cell.removeprefix("[.] ").removeprefix("[k] ")] += int(count)
    return dict(found)


def place(file, path):
    """Copies a file to where it has no folder yet."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, path)
    return Elf(path)


def split_debug(program, debug):
    """Moves the symbols and the DWARF of `program` into the file `debug`."""
    Path(debug).parent.mkdir(parents=True, exist_ok=True)
    output_of("objcopy", "--only-keep-debug", program, debug)
    output_of("strip", program)


def by_build_id(build_id):
    return Path(".build-id", build_id.hex()[:2], build_id.hex()[2:])


def move_time(path, seconds):
    """Makes a file seem that much newer, with no waiting."""
    modified = os.stat(path).st_mtime + seconds
    os.utime(path, (modified, modified))
