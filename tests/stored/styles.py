"""Spells out colours and emphasis: ‹bold red on 237› holds until the next mark; ‹› is plain."""

import re

COLOURS = "black red green yellow blue magenta cyan white".split()
EMPHASES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse"}


def apply(style, codes):
    for code in re.findall(r"[34]8;5;\d+|\d+", codes or "0"):
        number, _, shade = code.partition(";5;")
        tens, units = divmod(int(number), 10)
        if tens in (3, 4):
            style["ink" if tens == 3 else "ground"] = shade or ("" if units == 9 else COLOURS[units])
        elif int(number) == 0:
            style.clear()
        else:
            style[int(number)] = EMPHASES.get(int(number), code)


def mark(style):
    words = [style[key] for key in sorted(key for key in style if isinstance(key, int))]
    words += [style.get("ink"), style.get("ground") and f"on {style['ground']}"]
    return f"‹{' '.join(filter(None, words))}›"


def name_styles(text):
    """Each line starts plain. A change that a blank does not show is marked at the next character."""
    def on_blanks(style):
        return style.get("ground") or None, style.get(4), style.get(7)

    style, shown, parts = {}, {}, []
    for codes, piece in re.findall(r"\x1b\[([\d;]*)m|(\n| +|.[^\x1b\n ]*)", text):
        if not piece:
            apply(style, codes)
        elif piece == "\n":
            shown = {}
        elif on_blanks(style) != on_blanks(shown) or piece[0] != " " and mark(style) != mark(shown):
            parts.append(mark(style))
            shown = dict(style)
        parts.append(piece)
    return "".join(parts)
