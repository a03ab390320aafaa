"""Editing the text of a deck in place."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line, some
from git_bob.formats.document import Location
from git_bob.formats.ooxml.outline import Element, Paragraph, Row, Runs, kind_of
from git_bob.formats.ooxml.package import Snapshot
from git_bob.formats.ooxml.revise import revise
from git_bob.formats.pptx import reader
from git_bob.formats.pptx.metrics import POINT, Frame
from git_bob.formats.pptx.runs import SlideRuns
from git_bob.formats.pptx.shapes import set_bullet

# The estimate is made for wide fonts, and a warning should be rare.
_LENIENCE = 1.1


def edit(data: bytes, old: str, new: str, location: Location) -> bytes:
    """The deck with one passage of its text replaced."""
    deck = reader.load(data)
    lines = reader.lines_of(deck)
    snapshot = Snapshot(data, deck.part.package)
    revise(lines, old, new, _Slides())
    return snapshot.saved()


def overflow_warning(before: bytes, after: bytes) -> str:
    """A warning about the text that an edit made too long for its box."""
    was = {(number, shape.shape_id): fill for number, shape, fill in _fills(before)}
    places = [
        f"slide {number} (`{one_line(shape.text_frame.text, 30)}`)"
        for number, shape, fill in _fills(after)
        if fill > max(was.get((number, shape.shape_id), 0), _LENIENCE)
    ]
    return f"Warning: the text may no longer fit its box on {some(places)}. Shorten it." if places else ""


def _fills(data: bytes) -> Iterator[tuple[int, Any, float]]:
    """Each text shape, and how much of its height the text takes."""
    for number, slide in enumerate(reader.slides_of(reader.load(data)), 1):
        runs = SlideRuns(slide.part)
        for shape in reader.shapes_of(slide):
            paragraphs = shape.element.findall("{*}txBody/{*}p")
            if paragraphs and shape.width and shape.height:
                frame = Frame(shape)
                width = 1e6 if frame.setting("wrap") == "none" else shape.width / POINT
                heights = (frame.height(one, [piece.span for piece in runs.pieces(one)], width) for one in paragraphs)
                yield number, shape, sum(heights) / (shape.height / POINT)


def _shell(paragraph: Element) -> Element:
    made = OxmlElement("a:p")
    made.extend(copy.deepcopy(child) for child in paragraph.iterchildren(qn("a:pPr")))
    return made


class _Slides:
    labels = reader.LABELS
    advice = (
        "An edit changes the text of existing shapes. Add or remove slides and shapes with code, using python-pptx."
    )
    spaced = False

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        if kind.startswith(("#", ">")):
            raise ToolError(f"Nothing was changed: a shape's text has no headings or quotes. {self.advice}")
        if peer := next((peer for peer in peers if kind_of(peer.prefix, peer.inline(True)) == kind), None):
            return _shell(peer.element), peer
        element = OxmlElement("a:p")
        # An empty placeholder knows best how its first paragraph looks.
        if peers or kind:
            level = min((len(kind) - len(kind.lstrip())) // 2, 8)
            set_bullet(element, {"- ": "bullet", "1. ": "number"}.get(kind.lstrip(), ""), level)
        return element, peers[0] if peers else None

    def new_blocks(self, markdown: str, runs: Runs) -> list[Element]:
        raise ToolError(f"Nothing was changed: a table or picture needs a shape of its own. {self.advice}")

    def new_row(self, row: Row) -> Row:
        _refuse_merged(row)
        made = copy.deepcopy(row.element)
        etree.strip_elements(made, qn("a:extLst"))
        runs = SlideRuns(next(filter(None, row.cells))[0].runs.part)
        for paragraphs, copies in zip(row.cells, reader.row_of(made, runs).cells, strict=True):
            if copies:
                copies[0].element.addprevious(paragraph := _shell(paragraphs[0].element))
                if usual := paragraphs[0].typical_piece():
                    # A blank in the cell's font, which the new text then replaces.
                    paragraph.append(runs.new(" ", usual.run))
            for one in copies:
                one.element.getparent().remove(one.element)
        return reader.row_of(made, runs)

    def remove(self, line: Paragraph | Row) -> None:
        element = line.element
        is_only = len(element.getparent().findall(element.tag)) == 1
        if isinstance(line, Row):
            _refuse_merged(line)
            if is_only:
                raise ToolError(f"Nothing was changed: a table needs a row. {self.advice}")
        if is_only:
            etree.strip_elements(element, qn("a:r"), qn("a:br"))
        else:
            element.getparent().remove(element)


def _refuse_merged(row: Row) -> None:
    if any(cell.vMerge or cell.rowSpan > 1 for cell in row.element.iterchildren(qn("a:tc"))):
        raise ToolError("Nothing was changed: cells there are merged across rows. Add or remove that row with code.")
