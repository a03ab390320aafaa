"""Changing the rows of tables, cell by cell."""

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml import outline, paragraph_edit
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import Element, Paragraph, Row, append_spans, non_blank, split_marker
from git_bob.formats.ooxml.prefixes import kind_of
from git_bob.formats.ooxml.structure import Structure, remove_line
from git_bob.formats.pairing import find_origins


class RowEditor:
    """Makes rows match lines of Markdown. `marked` says whether tracked changes were shown."""

    def __init__(self, structure: Structure, marked: bool) -> None:
        self.structure = structure
        self.marked = marked

    def fit_columns(self, wanted: dict[Row, str]) -> None:
        """Give each table as many columns as the wanted lines of its rows have."""
        tables: dict[Element, list[Row]] = {}
        for row in wanted:
            tables.setdefault(outline.table_of(row), []).append(row)
        for rows in tables.values():
            self.structure.fit_columns(rows, [wanted[row] for row in rows])

    def change(self, row: Row, text: str) -> None:
        """Give each cell of a row the text that it has in a line."""
        cells = outline.cells_of(text)
        if len(cells) != len(row.cells):
            raise ToolError(
                f"Nothing was changed: this row must have {len(row.cells)} cells, not {len(cells)}. Write a `|` in "
                "a cell as `\\|`. To add or remove a column, change all rows of the table in one edit."
            )
        for paragraphs, wanted in zip(row.cells, cells, strict=True):
            if paragraphs:
                self._change_cell(non_blank(paragraphs) or paragraphs[:1], wanted)
            elif wanted:
                raise ToolError("Nothing was changed: that cell is merged into its neighbour, so it must stay empty.")

    def add(self, texts: list[str], example: Row, after: Element | None) -> Element | None:
        """Add rows like an example after an element, or else above the example. Returns the last one."""
        last = None
        for text in texts:
            row = self.structure.new_row(example)
            if after is None:
                example.element.addprevious(row.element)
            else:
                after.addnext(row.element)
                after = row.element
            self.change(row, text)
            last = row.element
        return last

    def _change_cell(self, paragraphs: list[Paragraph], wanted: list[str]) -> None:
        shown = [paragraph.render(self.marked).strip() for paragraph in paragraphs]
        origins = find_origins(shown, wanted)
        last = None
        for new_index, text in enumerate(wanted):
            if new_index not in origins:
                last = self._add_to_cell(paragraphs, text, after=last)
                continue
            paragraph = paragraphs[origins[new_index]]
            if text != shown[origins[new_index]]:
                inline = split_marker(text, [paragraph])[1] if paragraph.prefix else text
                paragraph_edit.rewrite(paragraph, paragraph.inline(self.marked), inline)
            last = paragraph.element
        for old_index in set(range(len(shown))) - set(origins.values()):
            if not paragraphs[old_index].is_blank:
                remove_line(paragraphs[old_index], self.structure)

    def _add_to_cell(self, paragraphs: list[Paragraph], text: str, after: Element | None) -> Element:
        """Add a paragraph after an element, or else at the top of the cell, and return it."""
        first = paragraphs[0]
        prefix = ""
        if any(paragraph.prefix for paragraph in paragraphs):
            prefix, text = split_marker(text, paragraphs)
        element, _ = self.structure.new_paragraph(kind_of(prefix), paragraphs)
        if after is None:
            first.element.addprevious(element)
        else:
            after.addnext(element)
        append_spans(first.runs, element, parse(text), first.typical_piece())
        return element
