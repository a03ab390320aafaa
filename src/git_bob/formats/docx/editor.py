"""Editing a Word document in place."""

import copy
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.formats.document import Location
from git_bob.formats.docx.reader import LABELS, TEXT_BOX, continues_merge, load, row_of
from git_bob.formats.docx.runs import WordRuns
from git_bob.formats.docx.styles import add_to_list, new_list, style_id
from git_bob.formats.docx.writer import Writer
from git_bob.formats.ooxml import blocks
from git_bob.formats.ooxml.outline import (
    CODE_KIND,
    Element,
    Label,
    Paragraph,
    Row,
    Runs,
    is_item,
    is_numbered,
    list_level,
    name_of,
)
from git_bob.formats.ooxml.package import Snapshot
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.revise import revise

# What a line may hold beyond its shown text, and the tags that tell so.
_HIDDEN_CONTENT = {
    "a comment": ("commentRangeStart", "commentRangeEnd", "commentReference"),
    "a tracked change": ("ins", "del", "moveFrom", "moveTo"),
    "part of a field": ("fldChar", "fldSimple"),
}
# What belongs to one paragraph or row, and not to its format.
_NOT_FORMAT = ("sectPr", "pPrChange", "rPrChange", "trPrChange", "tcPrChange", "ins", "del", "tblHeader", "vMerge")


def edit(data: bytes, old: str, new: str, location: Location) -> bytes:
    """The document with one passage of its text replaced."""
    document, lines = load(data)
    snapshot = Snapshot(data, document.part.package)
    boxes: list[Element] = [line.container for line in lines if isinstance(line, Label) and line.name == TEXT_BOX]
    boxes_before = [etree.tostring(box) for box in boxes]
    revise(lines, old, new, _WordStructure(document, Pictures(location)))
    for box, before in zip(boxes, boxes_before, strict=True):
        if etree.tostring(box) != before:
            _update_fallback(box)
    return snapshot.saved()


def _update_fallback(box: Element) -> None:
    """Copy a text box's content to the version that old readers show."""
    for choice in box.iterancestors("{*}Choice"):
        fallbacks = choice.getparent().findall("{*}Fallback//{*}txbxContent")
        for candidate, fallback in zip(choice.iter(qn("w:txbxContent")), fallbacks, strict=False):
            if candidate is box:
                fallback[:] = [copy.deepcopy(child) for child in box]


class _WordStructure:
    """The `Structure` of a Word document."""

    labels = LABELS
    advice = "Add or remove headers, notes and comments with code, using python-docx."
    spaced = True

    def __init__(self, document: Any, pictures: Pictures) -> None:
        self.document = document
        self.pictures = pictures
        # The ids of the lists that this edit made, by whether they are numbered.
        self.new_lists: dict[bool, int] = {}

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        example = _example_for(kind, peers)
        if example:
            return _empty_copy(example.element, "pPr"), example
        element: Element = OxmlElement("w:p")
        if is_item(kind):
            self._make_item(element, kind)
        elif kind:
            element.style = style_id(self.document, _style_name(kind))
        return element, None

    def _make_item(self, element: Element, kind: str) -> None:
        is_ordered = is_numbered(kind)
        if is_ordered not in self.new_lists:
            self.new_lists[is_ordered] = new_list(self.document, is_ordered)
        element.style = style_id(self.document, "List Number" if is_ordered else "List Bullet")
        add_to_list(element, self.new_lists[is_ordered], list_level(kind))

    def new_blocks(self, markdown: str, runs: Runs) -> list[Element]:
        writer = Writer(self.document, WordRuns(runs.part), self.pictures)
        return writer.elements(blocks.parse(markdown))

    def new_row(self, like: Row) -> Row:
        if any(continues_merge(cell) for cell in like.element.iter(qn("w:tc"))):
            raise ToolError("Nothing was changed: a row there would cut through merged cells. Add it with code.")
        row = _empty_copy(like.element, "tblPrEx", "trPr")
        examples = [cell[0] for cell in like.cells if cell]
        for example in examples:
            row.append(_new_cell(example))
        return row_of(row, WordRuns(examples[0].runs.part))

    def remove(self, line: Paragraph | Row) -> None:
        element = line.element
        for what, names in _HIDDEN_CONTENT.items():
            if _contains(element, names):
                raise ToolError(
                    f"Nothing was changed: that would also remove {what}. Change the text and keep the line."
                )
        if isinstance(line, Row):
            _remove_row(element)
        elif _must_stay(element):
            for piece in line.pieces:
                piece.run.remove(piece.node)
            line.runs.tidy(element)
        else:
            _remove(element)


def _style_name(kind: str) -> str:
    if kind == "> ":
        return "Quote"
    if kind == CODE_KIND:
        return "Code"
    return f"heading {kind.count('#')}"


def _empty_copy(element: Element, *properties: str) -> Element:
    """A new element with another's format, and none of its content or ids."""
    empty = OxmlElement(f"w:{name_of(element)}")
    empty.extend(copy.deepcopy(child) for child in element if name_of(child) in properties)
    etree.strip_elements(empty, *(qn(f"w:{name}") for name in _NOT_FORMAT))
    return empty


def _new_cell(example: Paragraph) -> Element:
    """An empty cell like the one around a paragraph."""
    cell = _empty_copy(next(example.element.iterancestors(qn("w:tc"))), "tcPr")
    paragraph = _empty_copy(example.element, "pPr")
    cell.append(paragraph)
    typical = example.typical_piece()
    if typical:
        # A blank in the cell's font, which the new text then replaces.
        paragraph.append(example.runs.new(" ", typical.run))
    return cell


def _example_for(kind: str, peers: Sequence[Paragraph]) -> Paragraph | None:
    """The paragraph that a new one of a kind should look like."""
    if is_numbered(kind):
        # A numbered item far from any list begins its own, and must not count on from another.
        peers = _adjoining(peers)
    candidates = [peer for peer in peers if peer.kind == kind and peer.typical_piece()]
    if kind.startswith("#"):
        candidates = [peer for peer in candidates if peer.element.style not in ("Title", "Titel")]
    if not candidates:
        return None
    if kind:
        return candidates[0]
    # The neighbour may be a caption or an author line, so the style that most text has decides.
    lengths: Counter[str] = Counter()
    for peer in candidates:
        lengths[peer.element.style] += len(peer.text)
    return max(candidates, key=lambda peer: lengths[peer.element.style])


def _adjoining(peers: Sequence[Paragraph]) -> list[Paragraph]:
    """The two nearest peers, and the next ones as long as they are list items."""
    return [*peers[:2], *takewhile(lambda peer: is_item(peer.prefix), peers[2:])]


def _contains(element: Element, names: Sequence[str]) -> bool:
    tags = [qn(f"w:{name}") for name in names]
    return next(element.iter(*tags), None) is not None


def _remove_row(row: Element) -> None:
    """Remove a row, or its table if it is the only one."""
    if row.find(f"{qn('w:tc')}/{qn('w:tcPr')}/{qn('w:vMerge')}") is not None:
        raise ToolError("Nothing was changed: that row has cells that are merged with other rows. Remove it with code.")
    table = next(row.iterancestors(qn("w:tbl")))
    if _count_rows(table) == _count_rows(row):
        _remove(table)
    else:
        _remove(row)


def _count_rows(element: Element) -> int:
    """The number of rows, with those of nested tables and the element itself."""
    return len(list(element.iter(qn("w:tr"))))


def _must_stay(paragraph: Element) -> bool:
    """Whether a paragraph holds a break of a page or section, or is the last in a place that needs one."""
    if paragraph.xpath("w:pPr/w:sectPr | .//w:br[@w:type='page' or @w:type='column']"):
        return True
    following = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl")), None)
    if following is not None:
        return False
    previous = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl"), preceding=True), None)
    return previous is None or name_of(previous) != "p"


def _remove(element: Element) -> None:
    # References elsewhere point to these bookmarks.
    for bookmark in list(element.iter(qn("w:bookmarkStart"), qn("w:bookmarkEnd"))):
        element.addprevious(bookmark)
    element.getparent().remove(element)
