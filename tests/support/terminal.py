"""Runs hotlens in a real terminal, a tmux server of the test's own, and waits for what it shows."""

import fcntl
import os
import re
import shlex
import subprocess
import tempfile
import termios
import time
from pathlib import Path

from .runner import SANITIZER_REPORT

SECONDS_BEFORE_A_HANG = 60
CURSOR = re.compile(r"(?:^|│)[▶>]")

# The shell outlives hotlens, to keep what the terminal's modes were before and after it.
SCRIPT = """
stty -g >modes-before
sh -c 'echo $$ >pid; exec "$@"' - {command} 2>stderr
status=$?
stty -g >modes-after
echo $status >status.new && mv status.new status
exec cat
"""


def wait_until(condition, explain=lambda: "it never happened"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + SECONDS_BEFORE_A_HANG
    while not (value := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)
    return value


class Terminal:
    def __init__(self, hotlens, arguments, size=(120, 40), env=None, cwd=None):
        # A socket's path must be short.
        self._temporary = tempfile.TemporaryDirectory(prefix="tmux")
        self.folder = Path(self._temporary.name)
        variables = hotlens.environment(self.folder) | {"TERM": "tmux-256color"} | (env or {})
        command = ["env", "-i", "-C", cwd or self.folder,
                   *(f"{name}={value}" for name, value in variables.items()), hotlens.path, *arguments]
        script = "trap : INT QUIT" + SCRIPT.format(command=shlex.join(map(str, command)))
        self.tmux("set", "-g", "status", "off", ";", "new-session", "-d", "-x", size[0], "-y", size[1],
                  "-c", self.folder, "sh", "-c", script)

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.folder / "socket", "start-server", ";", *words]
        return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout

    def close(self):
        self.tmux("kill-server")
        self._temporary.cleanup()

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p")

    @property
    def stderr(self):
        path = self.folder / "stderr"
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    @property
    def has_ended(self):
        return (self.folder / "status").exists()

    def press(self, *keys):
        """tmux's names for keys; any other word is typed."""
        self.tmux("send-keys", "--", *keys)
        return self

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def await_reading(self):
        """Waits until hotlens has taken all that was typed."""
        device = os.open(self.tmux("display", "-p", "#{pane_tty}").strip(), os.O_RDONLY | os.O_NOCTTY)
        try:
            wait_until(lambda: self.has_ended or not any(fcntl.ioctl(device, termios.FIONREAD, bytes(4))))
        finally:
            os.close(device)
        assert not self.has_ended, self.stderr

    def until(self, test, what="it"):
        """Waits for a screen of which `test` is true, and returns that value."""
        def attempt():
            has_ended, found = self.has_ended, test(self.screen)
            assert found or not has_ended, explain()
            return found

        def explain():
            return f"waited for {what}:\n{self.screen}\n{self.stderr}"

        return wait_until(attempt, explain)

    def shows(self, pattern, without=None):
        """Returns the match."""
        return self.until(lambda screen: not (without and re.search(without, screen, re.M))
                          and re.search(pattern, screen, re.M), f"{pattern!r} without {without!r}")

    def selects(self, pattern):
        """Waits until the rest of the cursor's row matches."""
        return self.shows(CURSOR.pattern + ".*?" + pattern)

    def ends(self, status=0):
        """Waits for the end, and checks that the terminal is as it was."""
        wait_until(lambda: self.has_ended, lambda: f"it is still running:\n{self.screen}")
        assert not SANITIZER_REPORT.search(self.stderr), self.stderr
        assert int((self.folder / "status").read_text()) == status, self.stderr
        assert (self.folder / "modes-after").read_text() == (self.folder / "modes-before").read_text()
        modes = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        wait_until(lambda: self.tmux("display", "-p", modes) == "0 1 0\n", lambda: "it was not restored")
        return self


class Terminals:
    """Opens terminals, and closes them all at the end of a `with`."""

    def __init__(self, hotlens):
        self.hotlens, self.opened = hotlens, []

    def __call__(self, *arguments, **options):
        self.opened.append(Terminal(self.hotlens, arguments, **options))
        return self.opened[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for terminal in self.opened:
            terminal.close()
