"""A recording that marks no rounds, and is too long to wait whole."""

import pytest

from support import Event, Recording

FILLERS = 4000  # of 60,000 bytes each, which is more than two assumed rounds


@pytest.mark.parametrize("form, compress, command, is_late, warns", [
    ("pipe", 81, "report", False, False),
    ("pipe", 81, "report", True, True),
    ("file", None, "report", True, False),
    ("file", None, "script", True, True),
])
def test_a_mapping_that_comes_very_late(hotlens, three, tmp_path, form, compress, command, is_late, warns):
    recording = Recording(Event(fields="ip tid time period raw"))
    base, raw = 0x555555554000, bytes(60_000)
    if not is_late:
        recording.load(three, base, time=1)
    recording.sample(base + three.address("alpha"), time=1000, raw=b"")
    recording.sample(base + three.address("beta"), time=2000, raw=raw)
    recording.records += recording.records[-1:] * FILLERS
    if is_late:
        recording.load(three, base, time=1)
    data = recording.write(tmp_path / "data", form, compress)
    result = hotlens(command, "-i", data)
    data.unlink()
    assert ("marks no rounds" in result.stderr) == warns
    assert ("alpha" in result.stdout) == (not warns)
