"""The fixtures of the whole-program tests."""

import os
import signal
from pathlib import Path

import pytest

from support import Hotlens, Lab, Trace
from support.trace import BRANCHY_PROGRAM

ROOT = Path(__file__).resolve().parent.parent

# A script's background job starts with SIGINT ignored, which the programs under test would inherit.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def hotlens():
    path = Path(os.environ.get("HOTLENS", ROOT / "build-san/hotlens"))
    assert path.is_file(), f"{path} is not built; run ./dev test, or name a build in HOTLENS"
    return Hotlens(path)


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    # Parallel workers each have a folder of their own inside the run's.
    return Lab((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "lab")


@pytest.fixture(scope="session")
def corpus():
    """A folder of real recordings from other machines, which cannot be distributed with the project."""
    folder = Path(os.environ.get("HOTLENS_CORPUS", ROOT.parent / "shared/corpus"))
    if not (folder / "index.tsv").is_file():
        pytest.skip(f"no corpus of recordings in {folder}")
    return folder.resolve()


@pytest.fixture(scope="session", params=["-m64", "-m32"])
def traced(request, lab):
    """The Trace of work() in BRANCHY_PROGRAM. Early binding keeps the dynamic loader out of it."""
    return Trace(lab, lab.compile(BRANCHY_PROGRAM, f"-O2 -g -Wl,-z,now {request.param}"), "work")
