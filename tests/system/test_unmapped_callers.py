"""Rows for the addresses in call chains that lie in no mapping."""

from support import Event
from support.perfdata import CONTEXT_USER

CHAINS = "ip tid time period callchain"


def test_each_unmapped_caller_has_a_row_that_counts_a_sample_once(hotlens, loaded, tmp_path):
    recording, at = loaded(Event(fields=CHAINS))
    one, other = 0x1234500, 0x1234600
    recording.sample(at("alpha"), callchain=[CONTEXT_USER, at("alpha"), *[one, other] * 9], count=6)
    recording.sample(at("beta"), callchain=[CONTEXT_USER, at("beta"), one], count=3)
    recording.sample(other, callchain=[CONTEXT_USER, other, other], count=1)
    data = recording.write(tmp_path / "data")

    def children(*options):
        return {row["Symbol"][4:]: row["Children"] for row in hotlens.report(data, "-g", "none", *options)}

    named = {"alpha": "60.00%", "beta": "30.00%"}
    unmapped = {"[unknown]": "100.00%", f"{one:#018x}": "90.00%", f"{other:#018x}": "70.00%"}
    assert children() == named | unmapped
    assert children("--max-stack", "2")[f"{other:#018x}"] == "10.00%"
    assert children("-U") == named


def test_too_many_unmapped_callers_share_one_row(hotlens, loaded, tmp_path):
    recording, at = loaded(Event(fields=CHAINS))
    for first in range(1, 500_100, 125):
        recording.sample(at("alpha"), callchain=[CONTEXT_USER, at("alpha"), *range(first, first + 125)])
    result = hotlens("report", "-i", recording.write(tmp_path / "data"), "-g", "none")
    assert "over 500000 addresses" in result.stderr
    assert "[.] [unknown]" in result.stdout and "[.] 0x" not in result.stdout
