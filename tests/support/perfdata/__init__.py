"""
Writes perf.data files, for what this machine cannot record: hardware events, other architectures, other
versions of perf, and exact counts.

    recording = Recording(Event("cycles", "ip tid time period callchain"))
    base = recording.load(program)
    recording.sample(base + program.address("main"), period=7, callchain=[...], count=3)
    recording.write(tmp_path / "perf.data")
"""

from .burst import Fact, burst_data, deep_events
from .event import Event
from .recording import Recording
from .sample import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED, Branch, data_source

__all__ = ["CONTEXT_KERNEL", "CONTEXT_USER", "CONTEXT_USER_DEFERRED", "Branch", "Event", "Fact", "Recording",
           "burst_data", "data_source", "deep_events"]
