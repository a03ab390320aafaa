"""Editing a Word document in place."""

import copy
from collections import Counter
from collections.abc import Sequence
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.formats.document import Location
from git_bob.formats.docx import reader
from git_bob.formats.docx.runs import WordRuns, value
from git_bob.formats.docx.styles import enlist, new_list, style_id
from git_bob.formats.docx.writer import Writer
from git_bob.formats.ooxml import blocks
from git_bob.formats.ooxml.outline import Element, Label, Paragraph, Row, Runs, kind_of, name_of
from git_bob.formats.ooxml.package import Snapshot
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.revise import revise

_UNSEEN = {
    "a comment": ("commentRangeStart", "commentRangeEnd", "commentReference"),
    "a tracked change": ("ins", "del", "moveFrom", "moveTo"),
    "part of a field": ("fldChar", "fldSimple"),
}
# What belongs to one paragraph or row, and not to its format.
_PERSONAL = ("sectPr", "pPrChange", "rPrChange", "trPrChange", "tcPrChange", "ins", "del", "tblHeader", "vMerge")


def edit(data: bytes, old: str, new: str, location: Location) -> bytes:
    """The document with one passage of its text replaced."""
    document, lines = reader.load(data)
    snapshot = Snapshot(data, document.part.package)
    homes: list[Element] = [line.container for line in lines if isinstance(line, Label) and line.name == "Text box"]
    boxes = {box: etree.tostring(box) for box in homes}
    revise(lines, old, new, _Word(document, Pictures(location)))
    for box, before in boxes.items():
        if etree.tostring(box) != before:
            _update_twin(box)
    return snapshot.saved()


def _update_twin(box: Element) -> None:
    """Copy a text box's content to the version that old readers show."""
    for choice in box.iterancestors("{*}Choice"):
        twins = choice.getparent().findall("{*}Fallback//{*}txbxContent")
        for one, twin in zip(choice.iter(qn("w:txbxContent")), twins, strict=False):
            if one is box:
                twin[:] = [copy.deepcopy(child) for child in box]


def _shell(element: Element, *properties: str) -> Element:
    """A new element with another's format, and none of its content or ids."""
    made = OxmlElement(f"w:{name_of(element)}")
    made.extend(copy.deepcopy(child) for child in element if name_of(child) in properties)
    etree.strip_elements(made, *(qn(f"w:{name}") for name in _PERSONAL))
    return made


class _Word:
    labels = reader.LABELS
    advice = "Add or remove headers, notes and comments with code, using python-docx."
    spaced = True

    def __init__(self, document: Any, pictures: Pictures) -> None:
        self.document, self.pictures = document, pictures
        self.lists: dict[bool, int] = {}

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        alike = [peer for peer in peers if kind_of(peer.prefix, peer.inline(True)) == kind and peer.typical_piece()]
        if peer := _model(kind, alike, peers):
            return _shell(peer.element, "pPr"), peer
        element: Element = OxmlElement("w:p")
        if kind.endswith(("- ", ". ")):
            self._make_item(element, kind)
        elif kind:
            name = {"> ": "Quote", "`": "Code"}.get(kind, f"heading {len(kind) - 1}")
            element.style = style_id(self.document, name)
        return element, None

    def _make_item(self, element: Element, kind: str) -> None:
        is_ordered = kind.endswith(". ")
        if is_ordered not in self.lists:
            self.lists[is_ordered] = new_list(self.document, is_ordered)
        element.style = style_id(self.document, "List Number" if is_ordered else "List Bullet")
        enlist(element, self.lists[is_ordered], (len(kind) - len(kind.lstrip())) // 2)

    def new_blocks(self, markdown: str, runs: Runs) -> list[Element]:
        return Writer(self.document, WordRuns(runs.part), self.pictures).elements(blocks.parse(markdown))

    def new_row(self, row: Row) -> Row:
        if _continues_merge(row.element):
            raise ToolError("Nothing was changed: a row there would cut through merged cells. Add it with code.")
        made = _shell(row.element, "tblPrEx", "trPr")
        models = [cell for cell in row.cells if cell]
        for paragraphs in models:
            made.append(cell := _shell(next(paragraphs[0].element.iterancestors(qn("w:tc"))), "tcPr"))
            cell.append(paragraph := _shell(paragraphs[0].element, "pPr"))
            if usual := paragraphs[0].typical_piece():
                # A blank in the cell's font, which the new text then replaces.
                paragraph.append(paragraphs[0].runs.new(" ", usual.run))
        return reader.row_of(made, WordRuns(models[0][0].runs.part))

    def remove(self, line: Paragraph | Row) -> None:
        element = line.element
        for what, names in _UNSEEN.items():
            if next(element.iter(*(qn(f"w:{name}") for name in names)), None) is not None:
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


def _model(kind: str, alike: list[Paragraph], peers: Sequence[Paragraph]) -> Paragraph | None:
    """The paragraph that a new one of a kind should look like."""
    if kind.endswith(". "):
        # A numbered item far from any list begins its own, and must not count on from another.
        near = next((n for n, peer in enumerate(peers) if n > 1 and not peer.prefix.endswith((". ", "- "))), None)
        alike = [peer for peer in alike if peer in peers[:near]]
    if kind.startswith("#"):
        alike = [peer for peer in alike if peer.element.style not in ("Title", "Titel")]
    if not kind:
        # The neighbour may be a caption or an author line, so the style that most text has decides.
        weights: Counter[str] = Counter()
        for peer in alike:
            weights[peer.element.style] += len(peer.text)
        return max(alike, key=lambda peer: weights[peer.element.style], default=None)
    return alike[0] if alike else None


def _continues_merge(row: Element) -> bool:
    return any(value(cell, "w:tcPr/w:vMerge") not in ("", "restart") for cell in row.iter(qn("w:tc")))


def _remove_row(row: Element) -> None:
    if row.find(f"{qn('w:tc')}/{qn('w:tcPr')}/{qn('w:vMerge')}") is not None:
        raise ToolError("Nothing was changed: that row has cells that are merged with other rows. Remove it with code.")
    table = next(row.iterancestors(qn("w:tbl")))
    _remove(table if len(list(table.iter(qn("w:tr")))) == len(list(row.iter(qn("w:tr")))) else row)


def _must_stay(paragraph: Element) -> bool:
    """Whether a paragraph holds a break of a page or section, or is the last in a place that needs one."""
    has_break = paragraph.xpath("w:pPr/w:sectPr | .//w:br[@w:type='page' or @w:type='column']")
    before = [name_of(one) for one in paragraph.itersiblings(qn("w:p"), qn("w:tbl"), preceding=True)]
    is_last = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl")), None) is None
    return bool(has_break) or (is_last and before[:1] != ["p"])


def _remove(element: Element) -> None:
    # References elsewhere point to these bookmarks.
    for bookmark in list(element.iter(qn("w:bookmarkStart"), qn("w:bookmarkEnd"))):
        element.addprevious(bookmark)
    element.getparent().remove(element)
