"""A workbook's sheets as tables."""

import datetime
import warnings
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter

from git_bob.core.text import printable
from git_bob.formats import limits
from git_bob.formats.document import ReadOnlyFormat
from git_bob.formats.ooxml import archive

MAX_ROWS = 2000
MAX_COLUMNS = 100


def show(data: bytes) -> str:
    """Each sheet as a Markdown table, with Excel's row numbers and column letters."""
    # openpyxl warns about each feature that it would lose on saving, and nothing is saved here.
    with limits.reading("Excel workbook"), warnings.catch_warnings(action="ignore"):
        stream = archive.open_checked(data)
        values = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        formulas = load_workbook(stream, read_only=True, keep_links=False)
        return "\n".join(map(_sheet, values.worksheets, formulas.worksheets))


def _sheet(values: Any, formulas: Any) -> str:
    """One sheet, which openpyxl gives twice: with its results, and with its formulas."""
    rows, is_cut = _read_rows(values, formulas)
    heading = f"[Sheet: {values.title}]"
    if values.sheet_state != "visible":
        heading += " (hidden)"
    lines = [heading, *_table(rows)]
    if is_cut:
        lines.append(f"[Only {MAX_ROWS:,} rows and {MAX_COLUMNS} columns are shown. Read the rest with code.]")
    return "\n".join(lines) + "\n"


def _read_rows(values: Any, formulas: Any) -> tuple[dict[int, list[str]], bool]:
    """The rows that are not empty, by their number, and whether the limits left anything out."""
    rows: dict[int, list[str]] = {}
    is_cut = False
    for number, (results, sources) in enumerate(zip(_rows(values), _rows(formulas), strict=True), 1):
        if number > MAX_ROWS:
            return rows, True
        if any(source is not None for source in sources[MAX_COLUMNS:]):
            is_cut = True
        cells = list(map(_cell, results[:MAX_COLUMNS], sources))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[number] = cells
    return rows, is_cut


def _rows(sheet: Any) -> Any:
    # Many programs state a wrong size, and rows beyond it would be missed.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _table(rows: dict[int, list[str]]) -> list[str]:
    if not rows:
        return ["[Empty]"]
    width = max(map(len, rows.values()))
    letters = [get_column_letter(column) for column in range(1, width + 1)]
    table = [["", *letters], ["---"] * (width + 1)]
    for number, cells in rows.items():
        padding = [""] * (width - len(cells))
        table.append([str(number), *cells, *padding])
    return [f"| {' | '.join(row)} |" for row in table]


def _cell(result: object, source: object) -> str:
    """A value, with its formula. A workbook that was made by code has formulas without results."""
    formula = getattr(source, "text", source)
    has_formula = formula != result and isinstance(formula, str) and formula.startswith("=")
    if not has_formula:
        return _text(result)
    if result is None:
        return _text(formula)
    return f"{_text(result)} ({_text(formula)})"


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        text = f"{value:.15g}"
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        text = str(value.date())
    else:
        text = str(value)
    return printable(text).replace("|", "\\|").replace("\n", "<br>")


FORMAT = ReadOnlyFormat(show, libraries="openpyxl")
