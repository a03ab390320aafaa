"""A Word document as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE
from docx.opc.part import PartFactory
from docx.oxml.ns import qn
from docx.parts.story import StoryPart

from git_bob.formats import limits
from git_bob.formats.docx.runs import WordRuns, value
from git_bob.formats.docx.styles import numbering_of
from git_bob.formats.ooxml import archive, outline
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Row, name_of, non_blank

LABELS = re.compile(r"\[(?:Header|Footer|Text box|(?:Footnote|Endnote|Comment) e?-?\d+(?: by .*)?)\]")

# python-docx would keep notes as bytes. This table is its way to add kinds of parts.
PartFactory.part_type_for.update({CONTENT_TYPE.WML_FOOTNOTES: StoryPart, CONTENT_TYPE.WML_ENDNOTES: StoryPart})

_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")


def load(data: bytes) -> tuple[Any, list[Line]]:
    """The document, and its lines: the body, and then text boxes, headers, footers, notes and comments."""
    with limits.reading("Word document"):
        document = docx.Document(archive.open_checked(data))
        return document, list(_Reader(document).lines())


def show(data: bytes) -> str:
    """The document's text."""
    return outline.render(load(data)[1][1:])


def text_boxes(root: Element) -> list[Element]:
    """Each text box once. Word stores a second copy for old readers."""
    return [box for box in root.iter(qn("w:txbxContent")) if next(box.iterancestors("{*}Fallback"), None) is None]


def _inside(parent: Element, *names: str) -> Iterator[Element]:
    """The children with these names, also those in content controls."""
    for child in parent:
        if name_of(child) in names:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _inside(child, *names)


class _Reader:
    def __init__(self, document: Any) -> None:
        self.document = document
        self.styles = {style.styleId: style for style in document.styles.element.style_lst}
        self.levels = _list_levels(numbering_of(document))
        self.counts: dict[str, dict[int, int]] = {}

    def lines(self) -> Iterator[Line]:
        main = self.document.part
        yield from self._story("", self.document.element.body, main)
        for box in text_boxes(self.document.element):
            yield from self._story("Text box", box, main)
        for kind in _STORIES:
            parts = {one.target_part for one in main.rels.values() if one.reltype.endswith(f"/{kind}")}
            for part in sorted(parts, key=lambda part: str(part.partname)):
                for name, home in _homes(kind, part.element):
                    yield from self._story(name, home, part)

    def _story(self, name: str, home: Element, part: Any) -> Iterator[Line]:
        runs = WordRuns(part)
        yield Label(name, home, runs)
        for block in _inside(home, "p", "tbl"):
            if name_of(block) == "tbl":
                yield from (row_of(row, runs) for row in _inside(block, "tr") if not value(row, "w:trPr/w:del"))
            else:
                yield from non_blank([replace(_paragraph(block, runs), prefix=self._prefix(block))])

    def _prefix(self, paragraph: Element) -> str:
        chain = self._with_styles(paragraph)
        for name in (value(style, "w:name").lower() for style in chain[1:2]):
            if heading := re.fullmatch(r"heading ([1-9])|title", name):
                return "#" * int(heading[1] or 1) + " "
            if name in ("quote", "intense quote", "block text", "quotations", "block quotation"):
                return "> "
        list_id, level = (_first(chain, f"w:pPr/w:numPr/w:{name}") or "0" for name in ("numId", "ilvl"))
        if (definition := self.levels.get((list_id, level))) is None or value(definition, "w:numFmt") == "none":
            return ""
        # Word's own "List Bullet 2" is the first level of a list that is merely indented more.
        named = re.fullmatch(r"list (?:bullet|number) (\d)", _first(chain[1:2], "w:name").lower())
        indent = "  " * (int(level) or (int(named[1]) - 1 if named else 0))
        if value(definition, "w:numFmt") == "bullet":
            return f"{indent}- "
        return f"{indent}{self._count(list_id, int(level), int(value(definition, 'w:start') or 1))}. "

    def _count(self, list_id: str, level: int, start: int) -> int:
        counts = {depth: number for depth, number in self.counts.get(list_id, {}).items() if depth <= level}
        counts[level] = counts.get(level, start - 1) + 1
        self.counts[list_id] = counts
        return counts[level]

    def _with_styles(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, and the styles that this is based on."""
        chain, style = [paragraph], self.styles.get(value(paragraph, "w:pPr/w:pStyle"))
        while style is not None and style not in chain:
            chain.append(style)
            style = self.styles.get(value(style, "w:basedOn"))
        return chain


def _first(elements: list[Element], path: str) -> str:
    return next(filter(None, (value(element, path) for element in elements)), "")


def _list_levels(numbering: Element | None) -> dict[tuple[str, str], Element]:
    if numbering is None:
        return {}
    abstract = {one.get(qn("w:abstractNumId")): one for one in numbering.iterchildren(qn("w:abstractNum"))}
    return {
        (one.get(qn("w:numId")), level.get(qn("w:ilvl"))): level
        for one in numbering.iterchildren(qn("w:num"))
        for level in abstract.get(value(one, "w:abstractNumId"), one).iter(qn("w:lvl"))
    }


def _homes(kind: str, root: Element) -> Iterator[tuple[str, Element]]:
    if kind in ("header", "footer"):
        yield kind.title(), root
        yield from (("Text box", box) for box in text_boxes(root))
        return
    # Notes with a type are the rules that Word draws above the real ones.
    for note in (note for note in root.iterchildren("{*}*") if note.get(qn("w:type"), "normal") == "normal"):
        number = ("e" if kind == "endnotes" else "") + note.get(qn("w:id"))
        author = f" by {note.get(qn('w:author'))}" if note.get(qn("w:author"), "").strip() else ""
        yield f"{kind[:-1].title()} {number}{author}", note


def _paragraph(element: Element, runs: WordRuns) -> Paragraph:
    return Paragraph(element, list(runs.pieces(element)), runs)


def row_of(row: Element, runs: WordRuns) -> Row:
    """A table's row, with a place for each column that a merged cell covers."""
    cells: list[list[Paragraph]] = []
    for cell in _inside(row, "tc"):
        is_covered = value(cell, "w:tcPr/w:vMerge") not in ("", "restart")
        cells.append([] if is_covered else [_paragraph(one, runs) for one in _paragraphs_in(cell)])
        # Word has no table with more than 63 columns.
        cells += [[] for _ in range(min(int(value(cell, "w:tcPr/w:gridSpan") or 1), 63) - 1)]
    return Row(row, cells)


def _paragraphs_in(parent: Element) -> Iterator[Element]:
    """A cell's paragraphs, and those of the tables in it."""
    for child in _inside(parent, "p", "tbl", "tr", "tc"):
        yield from [child] if name_of(child) == "p" else _paragraphs_in(child)
