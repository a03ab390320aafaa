"""Pairing the lines below one label with the wanted ones, and placing those that are new."""

import copy
import re
from collections.abc import Sequence
from itertools import groupby

from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats.ooxml import outline, paragraph_edit
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import (
    Element,
    Label,
    Line,
    Paragraph,
    Row,
    Runs,
    append_spans,
    name_of,
    split_marker,
)
from git_bob.formats.ooxml.prefixes import kind_of, split_prefix
from git_bob.formats.ooxml.row_edit import RowEditor
from git_bob.formats.ooxml.spans import text_of
from git_bob.formats.ooxml.structure import Structure, remove_line
from git_bob.formats.ooxml.views import is_row
from git_bob.formats.pairing import find_origins

_IMAGE = re.compile(r"\s*!\[.*\]\(.*\)\s*")


class SectionEditor:
    """Changes the lines below one label, from top to bottom.

    The label may be a paragraph whose own text looks like one.
    """

    def __init__(self, label: Line, lines: Sequence[Paragraph | Row], structure: Structure, marked: bool) -> None:
        self.label = label
        self.lines = lines
        self.structure = structure
        self.marked = marked
        self.rows = RowEditor(structure, marked)
        headings = [line for line in lines if isinstance(line, Paragraph) and line.prefix.startswith("#")]
        self.numbered_headings = {line.prefix: line for line in headings if line.number}
        # The index of the old line after which new ones go, and the last element that was placed there.
        self.index = -1
        self.last: Element | None = None

    def change(self, texts: list[str], wanted: list[str]) -> None:
        """Turn the lines, which were shown as `texts`, into the wanted ones."""

        def can_pair(old_index: int, new_index: int) -> bool:
            return self._can_become(old_index, texts[old_index], wanted[new_index])

        origins = find_origins(texts, wanted, can_pair)
        self._fit_tables(origins, wanted)
        for has_origin, new_indexes in groupby(range(len(wanted)), key=lambda index: index in origins):
            if not has_origin:
                self._add([wanted[index] for index in new_indexes])
                continue
            for new_index in new_indexes:
                self.index = origins[new_index]
                line = self.lines[self.index]
                self.last = line.element
                if texts[self.index] != wanted[new_index]:
                    self._change_line(line, wanted[new_index])

        kept = set(origins.values())
        for old_index in range(len(texts)):
            if old_index not in kept:
                remove_line(self.lines[old_index], self.structure)

    def _can_become(self, index: int, text: str, wanted: str) -> bool:
        """Whether a line may become the wanted one. Other words of another kind must not inherit its font."""
        line = self.lines[index]
        if is_row(text) != is_row(wanted):
            return False
        if _is_image(text) != _is_image(wanted):
            return text.strip() in wanted or wanted.strip() in text
        if isinstance(line, Row) or any(piece.fixed for piece in line.pieces):
            return True
        prefix, inline = split_marker(text, self._numbered_near(index))
        new_prefix, new_inline = split_marker(wanted, self._numbered_near(index))
        return kind_of(prefix) == kind_of(new_prefix) or inline == new_inline

    def _numbered_near(self, index: int) -> list[Paragraph]:
        """The paragraphs whose kind of number a line there may have. Far from a list, `A. thaliana` is no item."""
        near = [self.lines[other] for other in (index, index + 1, index - 1) if 0 <= other < len(self.lines)]
        return [line for line in near if isinstance(line, Paragraph)] + list(self.numbered_headings.values())

    def _fit_tables(self, origins: dict[int, int], wanted: list[str]) -> None:
        rows = {}
        for new_index, old_index in sorted(origins.items()):
            line = self.lines[old_index]
            if isinstance(line, Row):
                rows[line] = wanted[new_index]
        self.rows.fit_columns(rows)

    def _change_line(self, line: Paragraph | Row, text: str) -> None:
        if isinstance(line, Row):
            self.rows.change(line, text)
        else:
            self._change_paragraph(line, text)

    def _change_paragraph(self, paragraph: Paragraph, text: str) -> None:
        shown = paragraph.inline(self.marked)
        numbered = self._numbered_near(self.index)
        prefix, inline = split_marker(text, numbered)
        # A paragraph may begin with a number that was typed, and is no number of Word's.
        has_typed_number = split_marker(paragraph.marker + shown, numbered)[1] != shown
        if has_typed_number:
            prefix, inline = split_prefix(text) if paragraph.prefix else ("", text)
        paragraph_edit.rewrite(paragraph, shown, inline)
        if kind_of(prefix) != kind_of(paragraph.prefix):
            example, _ = self.structure.new_paragraph(kind_of(prefix), self._peers())
            _copy_properties(example, paragraph.element)

    def _add(self, texts: list[str]) -> None:
        for are_rows, group in groupby(texts, key=is_row):
            if are_rows:
                self._add_rows(list(group), may_join_next=is_row(texts[-1]))
                continue
            for text in group:
                if _is_image(text):
                    self._add_blocks(text)
                else:
                    self._add_paragraph(text)

    def _add_rows(self, texts: list[str], may_join_next: bool) -> None:
        """Add rows to the table above or below, or else as a new table."""
        above = None
        if self.last is not None and name_of(self.last) == "tr":
            above = self.lines[self.index]
        # The row below comes first as an example, since the one above may be the table's head.
        example: Paragraph | Row | None = above
        if may_join_next:
            example = self._row_below(above) or above
        if not isinstance(example, Row):
            self._add_table(texts)
            return
        self.last = self.rows.add(texts, example, after=self.last if above else None)

    def _row_below(self, above: Paragraph | Row | None) -> Row | None:
        """The next old line, if it is a row and not in another table than the one above."""
        if self.index + 1 >= len(self.lines):
            return None
        below = self.lines[self.index + 1]
        if not isinstance(below, Row):
            return None
        if above and above.element.getparent() is not below.element.getparent():
            return None
        return below

    def _add_table(self, rows: list[str]) -> None:
        head, *body = rows
        rule = "|" + "---|" * len(outline.cells_of(head))
        self._add_blocks("\n".join([head, rule, *body]))

    def _add_blocks(self, markdown: str) -> None:
        without_tags = re.sub("</?ins(?: [^>]*)?>", "", markdown)
        for element in self.structure.new_blocks(without_tags, self._runs()):
            self._place(element)

    def _add_paragraph(self, text: str) -> None:
        if text.lstrip().startswith("```"):
            raise ToolError("Nothing was changed. In an edit, write each line of code between single backticks.")
        prefix, inline = split_marker(text, self._numbered_near(self.index))
        spans = parse(inline)
        if any(span.image for span in spans):
            raise ToolError(f"Nothing was changed: give the image in `{one_line(text_of(spans))}` a line of its own.")
        element, peer = self.structure.new_paragraph(kind_of(prefix, inline), self._peers())
        runs = self._runs()
        self._place(element)
        append_spans(runs, element, spans, peer.typical_piece() if peer else None)

    def _peers(self) -> list[Paragraph]:
        """The section's paragraphs, the nearest first. Of two that are equally near, the upper one comes first."""
        position = self.index + 0.4
        by_distance = sorted(enumerate(self.lines), key=lambda entry: abs(entry[0] - position))
        return [line for _, line in by_distance if isinstance(line, Paragraph)]

    def _runs(self) -> Runs:
        """What makes this section's text. A section that cannot take any is refused."""
        if isinstance(self.label, Row) or self.label.runs is None:
            raise ToolError(f"Nothing was changed: no text can be added at that place. {self.structure.advice}")
        return self.label.runs

    def _place(self, element: Element) -> None:
        """Put a new element after the last one, or else at the top of the section."""
        if self.last is not None:
            _outermost(self.last).addnext(element)
        elif not isinstance(self.label, Label):
            self.label.element.addnext(element)
        elif self.label.container is not None:
            _prepend(self.label.container, element)
        self.last = element


def _is_image(text: str) -> bool:
    return _IMAGE.fullmatch(text) is not None


def _prepend(container: Element, element: Element) -> None:
    first, *others = container.iterchildren("{*}p", "{*}tbl", "{*}sdt", "{*}sectPr")
    first.addprevious(element)
    # An empty shape or header holds one blank paragraph, which would now be a blank line.
    has_only_properties = all(name_of(child).endswith("Pr") for child in first)
    if not others and first.tag == element.tag and has_only_properties:
        container.remove(first)


def _outermost(element: Element) -> Element:
    """The table around a row, or the content control that a paragraph ends, such as a table of contents."""
    if name_of(element) == "tr":
        element = next(element.iterancestors("{*}tbl"))
    while name_of(element.getparent()) == "sdtContent" and element.getnext() is None:
        element = element.getparent().getparent()
    return element


def _copy_properties(source: Element, paragraph: Element) -> None:
    """Give a paragraph another's properties. A section that ends in it, or a tracked change of it, stays."""
    properties = copy.deepcopy(source.get_or_add_pPr())
    own = paragraph.get_or_add_pPr()
    etree.strip_elements(properties, "{*}rPr")
    properties.extend(list(own.iterchildren("{*}rPr", "{*}sectPr", "{*}pPrChange")))
    paragraph.replace(own, properties)
