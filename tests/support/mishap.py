"""Makes something go wrong for hotlens at an exact moment. tests/tools/mishap.c lists what can."""

from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "tools/mishap.c"


def mishap_environment(hotlens, lab, what, value):
    library = lab.compile(SOURCE.read_text(), "-O2 -D_GNU_SOURCE -shared -fPIC", name="mishap.so")
    return {"LD_PRELOAD": str(library), f"MISHAP_{what}": str(value),
            "ASAN_OPTIONS": hotlens.environment("")["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
