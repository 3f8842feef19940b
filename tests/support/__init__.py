"""What whole-program tests share. The fixtures that hand these out are in tests/conftest.py."""

from .elf import Elf
from .lab import Lab
from .perfdata import Branch, Event, Recording
from .reports import report_rows
from .runner import Hotlens, Result
from .trace import Trace

__all__ = ["Branch", "Elf", "Event", "Hotlens", "Lab", "Recording", "Result", "Trace", "report_rows"]
