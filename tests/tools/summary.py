"""summary.py MESON_LOG JUNIT_FILE: one line that counts the unit tests and the whole-program tests."""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_unit_tests(log):
    counts = Counter()
    for line in log.read_text().splitlines():
        program = json.loads(line)
        said = program.get("stdout", "")
        started, passed, skipped = (len(re.findall(rf"^\[ +{word} +\] \S+$", said, re.M))
                                    for word in ("RUN", "OK", "SKIPPED"))
        # A leak shows only in the exit code, after every test has passed.
        failed = 0 if program["result"] == "OK" else max(1, started - passed - skipped)
        counts.update(passed=passed, failed=failed, skipped=skipped)
    return counts


def outcome(case):
    marks = {child.tag for child in case}
    return "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"


def main():
    unit, system = map(Path, sys.argv[1:])
    counts = count_unit_tests(unit) + Counter(map(outcome, ElementTree.parse(system).iter("testcase")))
    print(f"{counts['passed']} passed, {counts['failed']} failed"
          + (f", {counts['skipped']} skipped" if counts["skipped"] else ""))


if __name__ == "__main__":
    main()
