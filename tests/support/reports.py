"""Reads the tables that `report -t SEPARATOR` prints."""


def report_rows(text, separator):
    """Rows of all the tables, each a dictionary from heading to cell, both without their padding."""
    rows, headings = [], []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.removeprefix("#").split(separator)]
        if len(cells) < 2:
            continue
        if line.startswith("#"):
            headings = cells
        else:
            rows.append(dict(zip(headings, cells, strict=True)))
    return rows
