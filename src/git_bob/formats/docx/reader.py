"""A Word document as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import docx
from docx.oxml.ns import qn

from git_bob.core.errors import ToolError
from git_bob.formats import limits
from git_bob.formats.docx.comments import Comment, anchors, comments_of
from git_bob.formats.docx.numbering import Numbering
from git_bob.formats.docx.pieces import PieceReader, change_of
from git_bob.formats.docx.properties import is_fallback, related_parts, value_at
from git_bob.formats.docx.revision import Revision
from git_bob.formats.docx.runs import WordRuns
from git_bob.formats.docx.styles import numbering_of
from git_bob.formats.ooxml import archive, outline
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Piece, Row, name_of
from git_bob.formats.ooxml.spans import EQUATION, Change, Span, text_of
from git_bob.formats.ooxml.to_markdown import markdown

LABELS = re.compile(r"\[(?:Header|Footer|Text box|Unread: .*|(?:Footnote|Endnote|Comment) e?-?\d+(?:(?: by|,) .*)?)\]")

# Word has no table with more columns.
MAX_COLUMNS = 63
# Of the text that a comment is about, the middle is left out beyond this many characters.
MAX_ANCHOR = 400
TEXT_BOX = "Text box"

_QUOTE_STYLES = ("quote", "intense quote", "block text", "quotations", "block quotation")


def open_document(data: bytes) -> Any:
    """The document as python-docx gives it."""
    with limits.reading("Word document"):
        stream = archive.open_checked(data)
        if b"purl.oclc.org/ooxml/officeDocument/relationships/officeDocument" in archive.read_member(
            data, "_rels/.rels"
        ):
            raise ToolError('This file is a "Strict Open XML Document". Ask for a copy saved as "Word Document".')
        return docx.Document(stream)


def lines_of(revision: Revision) -> list[Line]:
    """The lines of the body, and then of text boxes, headers, footers, notes and comments."""
    with limits.reading("Word document"):
        return list(_Reader(revision).lines())


def load(data: bytes) -> tuple[Any, list[Line]]:
    """The document and its lines, for reading."""
    document = open_document(data)
    with limits.reading("Word document"):
        return document, lines_of(Revision(document))


def show(data: bytes) -> str:
    """The document's text."""
    _, lines = load(data)
    # The body's label has no name.
    return outline.render(lines[1:])


def row_of(row: Element, runs: WordRuns) -> Row:
    """A new row."""
    return _Reader(runs.revision).story_of(runs.part).row(row)


def children(parent: Element, *names: str) -> Iterator[Element]:
    """The children with these names, also those in content controls."""
    for child in parent:
        if name_of(child) in names:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
            yield from children(child, *names)


def columns_at(element: Element, path: str, default: int) -> int:
    """A number of columns, such as that which a cell covers."""
    return min(int(value_at(element, path) or default), MAX_COLUMNS)


def continues_merge(cell: Element) -> bool:
    """Whether a cell is merged into the one above it."""
    return value_at(cell, "w:tcPr/w:vMerge") not in ("", "restart")


class _Reader:
    """Reads a document in order. Word calls the body, and each stretch of text outside it, a story."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.document = revision.document
        self.numbering = Numbering(numbering_of(self.document), revision.styles)
        self.pieces: list[Piece] = []

    def story_of(self, part: Any) -> "_Story":
        """A reader for one more story."""
        return _Story(part, self.revision, self.numbering, self.pieces)

    def lines(self) -> Iterator[Line]:
        """The lines of all stories."""
        main = self.document.part
        yield from self.story_of(main).lines("", self.document.element.body)
        yield from self._text_boxes(main)
        for kind in ("header", "footer"):
            for part in related_parts(main, kind):
                yield from self.story_of(part).lines(kind.title(), part.element)
                yield from self._text_boxes(part)
        notes = self.revision.notes
        for label, note in notes.by_label.items():
            yield from self.story_of(notes.part_of(note)).lines(f"{name_of(note).title()} {label}", note)
        yield from self._comments()
        for _ in self.document.element.iter(qn("w:altChunk")):
            yield Label("Unread: the text includes a file in another format, which only Word can open")

    def _text_boxes(self, part: Any) -> Iterator[Line]:
        for box in part.element.iter(qn("w:txbxContent")):
            if not is_fallback(box):
                is_deleted = next(box.iterancestors(qn("w:del"), qn("w:moveFrom")), None) is not None
                yield from self.story_of(part).lines(TEXT_BOX, box, " (deleted)" if is_deleted else "")

    def _comments(self) -> Iterator[Line]:
        comments = comments_of(self.document)
        about = anchors(self.revision.roots(), self.pieces) if comments else {}
        for comment in comments:
            name = f"Comment {comment.id}"
            if comment.author:
                name += f" by {comment.author}"
            detail = _detail(comment, about.get(comment.id, []))
            yield from self.story_of(comment.part).lines(name, comment.element, detail)


def _detail(comment: Comment, anchor: list[Span]) -> str:
    """What a comment's label says after its author."""
    if comment.parent:
        return f", in reply to {comment.parent}"
    detail = ", resolved" if comment.is_resolved else ""
    staying = [replace(span, changes=()) for span in anchor if span.is_accepted]
    if text_of(staying).strip():
        return f'{detail}, on "{_shortened(staying)}"'
    if text_of(anchor).strip():
        return f'{detail}, on the deleted "{_shortened([replace(span, changes=()) for span in anchor])}"'
    return detail


def _shortened(spans: list[Span]) -> str:
    text = markdown(spans).strip()
    if len(text) <= MAX_ANCHOR:
        return text
    return f"{text[: MAX_ANCHOR // 2]} … {text[-MAX_ANCHOR // 2 :]}"


class _Story:
    """Reads one story, and adds its pieces to `pieces`."""

    def __init__(self, part: Any, revision: Revision, numbering: Numbering, pieces: list[Piece]) -> None:
        self.revision = revision
        self.numbering = numbering
        self.pieces = pieces
        self.runs = WordRuns(part, revision)
        self.reader = PieceReader(part, revision.styles, revision.notes)

    def lines(self, name: str, container: Element, detail: str = "") -> Iterator[Line]:
        """The story's label and lines."""
        yield Label(name, container, self.runs, detail)
        for block in children(container, "p", "tbl"):
            if name_of(block) == "tbl":
                yield from map(self.row, children(block, "tr"))
                continue
            # A blank item is not shown, and still takes a number.
            paragraph = self._paragraph(block, in_cell=False)
            if not paragraph.is_blank:
                yield paragraph

    def row(self, row: Element) -> Row:
        """A table's row, with a place for each column that it skips or that a merged cell covers."""
        cells: list[list[Paragraph]] = [[] for _ in range(columns_at(row, "w:trPr/w:gridBefore", 0))]
        for cell in children(row, "tc"):
            if continues_merge(cell):
                cells.append([])
            else:
                cells.append([self._paragraph(element, in_cell=True) for element in _paragraphs_in(cell)])
            cells += [[] for _ in range(columns_at(cell, "w:tcPr/w:gridSpan", 1) - 1)]
        cells += [[] for _ in range(columns_at(row, "w:trPr/w:gridAfter", 0))]
        return Row(row, cells, is_deleted=bool(value_at(row, "w:trPr/w:del")))

    def _paragraph(self, element: Element, in_cell: bool) -> Paragraph:
        pieces = list(self.reader.pieces(element, changes=_changes_around(element) if in_cell else ()))
        self.pieces += pieces
        paragraph = Paragraph(element, [piece for piece in pieces if piece.span.is_accepted], self.runs)
        self._remember_fixed(paragraph.pieces)
        deleted_end = next(iter(element.xpath("w:pPr/w:rPr/w:del | w:pPr/w:rPr/w:moveFrom")), None)
        spans = [piece.span for piece in pieces]
        if deleted_end is not None and paragraph.text.strip():
            spans.append(Span("¶", changes=(change_of(deleted_end),)))
        if any(span.changes or not span.is_accepted for span in spans):
            paragraph.annotated = spans
            paragraph.pieces = [replace(piece, span=replace(piece.span, changes=())) for piece in paragraph.pieces]
        if deleted_end is None or paragraph.text.strip():
            self._set_marker(paragraph, in_cell)
        return paragraph

    def _remember_fixed(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if piece.span.kind == EQUATION:
                self.revision.equations.setdefault(piece.span.text, piece.node)
            elif piece.fixed and len(piece.span.text.strip()) > 1:
                self.revision.fixed_texts.add(piece.span.text)

    def _set_marker(self, paragraph: Paragraph, in_cell: bool) -> None:
        """Mark a paragraph as a heading, quote or item."""
        styles = self.revision.styles.chain(value_at(paragraph.element, "w:pPr/w:pStyle"))
        style_name = value_at(styles[0], "w:name").lower() if styles else ""
        item = self.numbering.count(paragraph.element)
        paragraph.number = item.number if item else None
        heading = _heading_level(styles)
        if heading and not in_cell:
            paragraph.prefix = "#" * heading + " "
        elif item:
            indent = "" if in_cell else "  " * (item.level or _level_in_name(style_name))
            paragraph.prefix = indent + ("1. " if item.number else "- ")
        elif style_name in _QUOTE_STYLES and not in_cell:
            paragraph.prefix = "> "


def _changes_around(paragraph: Element) -> tuple[Change, ...]:
    """The deletion of the row around a paragraph, if the paragraph's own runs do not say so."""
    deletions = paragraph.xpath("ancestor::w:tr/w:trPr/w:del")
    if deletions and paragraph.find(f".//{qn('w:delText')}") is None:
        return (change_of(deletions[0]),)
    return ()


def _heading_level(styles: list[Element]) -> int:
    """From 1, or 0 for no heading. Journals' templates have styles of their own, which give an outline level."""
    for style in styles:
        name = value_at(style, "w:name").lower()
        if name == "title" and style is styles[0]:
            return 1
        heading = re.fullmatch(r"heading ([1-9])", name)
        if heading:
            return int(heading[1])
        level = value_at(style, "w:pPr/w:outlineLvl")
        if level:
            return int(level) + 1 if re.fullmatch("[0-8]", level) else 0
    return 0


def _level_in_name(style_name: str) -> int:
    """The level that a style's name tells. Word's own "List Bullet 2" is a first level that is merely indented more."""
    match = re.fullmatch(r"list (?:bullet|number) (\d)", style_name)
    return int(match[1]) - 1 if match else 0


def _paragraphs_in(parent: Element) -> Iterator[Element]:
    """A cell's paragraphs, and those of the tables in it."""
    for child in children(parent, "p", "tbl", "tr", "tc"):
        if name_of(child) == "p":
            yield child
        else:
            yield from _paragraphs_in(child)
