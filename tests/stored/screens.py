"""Reads the browser's screen once it has nothing more to draw."""

import time
from pathlib import Path

from styles import name_styles
from support.terminal import wait_until

SECONDS_AT_REST = 0.6


def is_asleep(terminal):
    try:
        states = [path.read_text().rpartition(")")[2].split()[0]
                  for path in Path(f"/proc/{terminal.pid}/task").glob("*/stat")]
    except (OSError, ValueError):  # it is still starting, or a thread has just ended
        return False
    return set(states) == {"S"}


def settled(terminal, stored):
    """
    The screen as soon as it is the stored one. Any other counts only after every thread has slept for a
    while with the screen unchanged, so a busy machine, where threads wait to run, cannot fail a test.
    """
    screen, since = None, time.monotonic()

    def is_final():
        nonlocal screen, since
        assert not terminal.has_ended, terminal.stderr
        before, screen = screen, name_styles(terminal.tmux("capture-pane", "-p", "-e")).rstrip("\n") + "\n"
        if screen != before or screen == "\n" or not is_asleep(terminal):
            since = time.monotonic()
        return screen == stored or time.monotonic() - since > SECONDS_AT_REST

    wait_until(is_final, lambda: f"the screen keeps changing:\n{screen}")
    return screen
