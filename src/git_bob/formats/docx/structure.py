"""Adding and removing whole paragraphs of a Word document."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from git_bob.formats.docx import tables
from git_bob.formats.docx.elements import empty_copy, refuse_broken_field, take_out
from git_bob.formats.docx.reader import LABELS
from git_bob.formats.docx.revision import Revision
from git_bob.formats.docx.runs import WordRuns
from git_bob.formats.docx.styles import add_to_list, new_list, style_id
from git_bob.formats.docx.writer import Writer
from git_bob.formats.ooxml import blocks, paragraph_edit
from git_bob.formats.ooxml.outline import Element, Paragraph, Row, Runs, name_of
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.prefixes import CODE_KIND, is_item, is_numbered, list_level
from git_bob.formats.ooxml.structure import Structure


class WordStructure(Structure):
    """The `Structure` of a Word document."""

    labels = LABELS
    advice = (
        "To answer comment 3, add a line `[Reply to 3] text`. For a footnote, put `[^new]` in the text and add a line "
        "`[^new]: text`. Add or remove headers and text boxes with code, using python-docx."
    )
    spaced = True

    def __init__(self, revision: Revision, pictures: Pictures) -> None:
        self.revision = revision
        self.document = revision.document
        self.pictures = pictures
        # The ids of the lists that this edit made, by whether they are numbered.
        self.new_lists: dict[bool, int] = {}

    def new_paragraph(self, kind: str, peers: Sequence[Paragraph]) -> tuple[Element, Paragraph | None]:
        example = _example_for(kind, peers)
        if example:
            return empty_copy(example.element, "pPr"), example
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
        writer = Writer(self.document, WordRuns(runs.part, self.revision), self.pictures)
        return writer.elements(blocks.parse(markdown))

    def new_row(self, like: Row) -> Row:
        return tables.new_row(like, self.revision)

    def fit_columns(self, rows: Sequence[Row], wanted: Sequence[str]) -> None:
        tables.fit_columns(rows, wanted, self.revision)

    def remove(self, line: Paragraph | Row) -> None:
        element = line.element
        tracker = self.revision.tracker
        refuse_broken_field(element)
        if isinstance(line, Row):
            tables.remove_row(line, tracker)
        elif _must_stay(element):
            # One with something fixed has been emptied already.
            if not any(piece.fixed for piece in line.pieces):
                paragraph_edit.clear(line)
        elif not tracker.keeps(element):
            take_out(element)


def _style_name(kind: str) -> str:
    if kind == "> ":
        return "Quote"
    if kind == CODE_KIND:
        return "Code"
    return f"heading {kind.count('#')}"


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


def _must_stay(paragraph: Element) -> bool:
    """Whether a paragraph holds a break of a page or section, or is the last in a place that needs one."""
    if paragraph.xpath("w:pPr/w:sectPr | .//w:br[@w:type='page' or @w:type='column']"):
        return True
    following = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl")), None)
    if following is not None:
        return False
    previous = next(paragraph.itersiblings(qn("w:p"), qn("w:tbl"), preceding=True), None)
    return previous is None or name_of(previous) != "p"
