"""Adding and removing the paragraphs, rows and columns of a slide's shapes."""

import copy
from collections.abc import Sequence

from lxml import etree
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml.columns import column_sources
from git_bob.formats.ooxml.outline import Element, Paragraph, Row, Runs, cells_of, non_blank, table_of
from git_bob.formats.ooxml.prefixes import list_level
from git_bob.formats.ooxml.structure import Structure
from git_bob.formats.pptx.arrangement import CONVENTIONS
from git_bob.formats.pptx.columns import set_columns
from git_bob.formats.pptx.reader import LABELS, paragraphs_of, row_of
from git_bob.formats.pptx.runs import SlideRuns, font_as
from git_bob.formats.pptx.shapes import MAX_LIST_LEVEL, set_bullet

_BULLET_KINDS = {"- ": "bullet", "1. ": "number"}


class SlideStructure(Structure):
    """The `Structure` of a deck."""

    labels = LABELS
    advice = CONVENTIONS
    spaced = False

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        if kind.startswith(("#", ">")):
            raise ToolError(f"Nothing was changed: a shape's text has no headings or quotes. {self.advice}")
        for peer in peers:
            if peer.kind == kind:
                return _empty_copy(peer.element), peer
        element = OxmlElement("a:p")
        # An empty placeholder knows best how its first paragraph looks.
        if peers or kind:
            level = min(list_level(kind), MAX_LIST_LEVEL)
            set_bullet(element, _BULLET_KINDS.get(kind.lstrip(), ""), level)
        return element, peers[0] if peers else None

    def new_blocks(self, markdown: str, runs: Runs) -> list[Element]:
        raise ToolError(f"Nothing was changed: a table or picture needs a shape of its own. {self.advice}")

    def new_row(self, like: Row) -> Row:
        _refuse_merged(like)
        row = copy.deepcopy(like.element)
        etree.strip_elements(row, qn("a:extLst"))
        first_cell = next(cell for cell in like.cells if cell)
        runs = SlideRuns(first_cell[0].runs.part)
        for originals, copies in zip(like.cells, row_of(row, runs).cells, strict=True):
            if copies:
                _clear_cell(copies, example=_example(originals))
        return row_of(row, runs)

    def fit_columns(self, rows: Sequence[Row], wanted: Sequence[str]) -> None:
        sources = column_sources(rows, wanted)
        if sources is None or len(rows) < len(table_of(rows[0]).findall(qn("a:tr"))):
            return
        runs = SlideRuns(next(cell for cell in rows[0].cells if cell)[0].runs.part)
        banners = [row.element for row, text in zip(rows, wanted, strict=True) if _stays_one_cell(row, text)]
        for cell in set_columns(table_of(rows[0]), sources, banners):
            paragraphs = paragraphs_of(cell.get_or_add_txBody(), runs)
            _clear_cell(paragraphs, example=_example(paragraphs))
        for row in rows:
            row.cells = row_of(row.element, runs).cells

    def remove(self, line: Paragraph | Row) -> None:
        element = line.element
        is_only = len(element.getparent().findall(element.tag)) == 1
        if isinstance(line, Row):
            _refuse_merged(line)
            if is_only:
                raise ToolError(f"Nothing was changed: a table needs a row. {self.advice}")
        if is_only:
            # A shape or cell needs a paragraph.
            etree.strip_elements(element, qn("a:r"), qn("a:br"))
        else:
            element.getparent().remove(element)


def _empty_copy(paragraph: Element) -> Element:
    """A new paragraph with another's properties."""
    empty = OxmlElement("a:p")
    empty.extend(copy.deepcopy(child) for child in paragraph.iterchildren(qn("a:pPr")))
    return empty


def _stays_one_cell(row: Row, wanted: str) -> bool:
    """Whether a row is merged across the whole table, and gets no text beside that."""
    first, *others = row.element.findall(qn("a:tc"))
    return bool(others) and first.gridSpan > len(others) and first.rowSpan == 1 and not any(cells_of(wanted)[1:])


def _example(cell: list[Paragraph]) -> Paragraph:
    """The paragraph whose format a cell's text has. Authors often put a blank one above it."""
    return (non_blank(cell) or cell)[0]


def _clear_cell(paragraphs: list[Paragraph], example: Paragraph) -> None:
    """Replace a cell's paragraphs with an empty one in the format of `example`."""
    empty = _empty_copy(example.element)
    paragraphs[0].element.addprevious(empty)
    typical = example.typical_piece()
    if typical:
        for properties in typical.run.iterchildren(qn("a:rPr")):
            empty.append(font_as(properties, "a:endParaRPr"))
    for paragraph in paragraphs:
        paragraph.element.getparent().remove(paragraph.element)


def _refuse_merged(row: Row) -> None:
    if any(cell.vMerge or cell.rowSpan > 1 for cell in row.element.iterchildren(qn("a:tc"))):
        raise ToolError("Nothing was changed: cells there are merged across rows. Add or remove that row with code.")
