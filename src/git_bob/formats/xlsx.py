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
    rows, is_cut = {}, False
    for number, (results, sources) in enumerate(zip(_rows(values), _rows(formulas), strict=True), 1):
        is_cut |= number > MAX_ROWS or any(source is not None for source in sources[MAX_COLUMNS:])
        if number > MAX_ROWS:
            break
        cells = list(map(_cell, results[:MAX_COLUMNS], sources))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[number] = cells
    lines = [f"[Sheet: {values.title}]" + (" (hidden)" if values.sheet_state != "visible" else ""), *_table(rows)]
    if is_cut:
        lines.append(f"[Only {MAX_ROWS:,} rows and {MAX_COLUMNS} columns are shown. Read the rest with code.]")
    return "\n".join(lines) + "\n"


def _rows(sheet: Any) -> Any:
    # Many programs state a wrong size, and rows beyond it would be missed.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _table(rows: dict[int, list[str]]) -> list[str]:
    if not rows:
        return ["[Empty]"]
    width = max(map(len, rows.values()))
    table = [["", *map(get_column_letter, range(1, width + 1))], ["---"] * (width + 1)]
    table += [[str(number), *cells, *[""] * (width - len(cells))] for number, cells in rows.items()]
    return [f"| {' | '.join(row)} |" for row in table]


def _cell(result: object, source: object) -> str:
    """A value, with its formula. A workbook that was made by code has formulas without results."""
    formula = getattr(source, "text", source)
    if formula != result and isinstance(formula, str) and formula.startswith("="):
        return _text(formula) if result is None else f"{_text(result)} ({_text(formula)})"
    return _text(result)


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    text = "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
    return printable(text).replace("|", "\\|").replace("\n", "<br>")


FORMAT = ReadOnlyFormat(show, libraries="openpyxl")
