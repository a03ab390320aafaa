"""A Word document as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE
from docx.opc.part import PartFactory
from docx.oxml.ns import qn
from docx.parts.story import StoryPart

from git_bob.formats import limits
from git_bob.formats.docx.runs import WordRuns, value_at
from git_bob.formats.docx.styles import numbering_of
from git_bob.formats.ooxml import archive, outline
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Row, name_of

LABELS = re.compile(r"\[(?:Header|Footer|Text box|(?:Footnote|Endnote|Comment) e?-?\d+(?: by .*)?)\]")

# python-docx would keep notes as bytes. This table is its way to add kinds of parts.
PartFactory.part_type_for.update({CONTENT_TYPE.WML_FOOTNOTES: StoryPart, CONTENT_TYPE.WML_ENDNOTES: StoryPart})

# Word has no table with more columns.
MAX_COLUMNS = 63
TEXT_BOX = "Text box"

# Word calls each stretch of text outside the body a story.
_STORY_KINDS = ("header", "footer", "footnotes", "endnotes", "comments")
_QUOTE_STYLES = ("quote", "intense quote", "block text", "quotations", "block quotation")


def load(data: bytes) -> tuple[Any, list[Line]]:
    """The document, and its lines: the body, and then text boxes, headers, footers, notes and comments."""
    with limits.reading("Word document"):
        document = docx.Document(archive.open_checked(data))
        return document, list(_Reader(document).lines())


def show(data: bytes) -> str:
    """The document's text."""
    _, lines = load(data)
    # The body's label has no name.
    return outline.render(lines[1:])


def row_of(row: Element, runs: WordRuns) -> Row:
    """A table's row, with a place for each column that a merged cell covers."""
    cells: list[list[Paragraph]] = []
    for cell in _children(row, "tc"):
        if continues_merge(cell):
            cells.append([])
        else:
            cells.append([_paragraph(element, runs) for element in _paragraphs_in(cell)])
        columns = min(int(value_at(cell, "w:tcPr/w:gridSpan") or 1), MAX_COLUMNS)
        for _ in range(columns - 1):
            cells.append([])
    return Row(row, cells)


def continues_merge(cell: Element) -> bool:
    """Whether a cell is merged into the one above it."""
    return value_at(cell, "w:tcPr/w:vMerge") not in ("", "restart")


class _Reader:
    """Reads a document in order, counting the items of its numbered lists on the way."""

    def __init__(self, document: Any) -> None:
        self.document = document
        self.styles = {style.styleId: style for style in document.styles.element.style_lst}
        self.list_levels = _list_levels(numbering_of(document))
        # For each list, the last number at each level.
        self.counts: dict[str, dict[int, int]] = {}

    def lines(self) -> Iterator[Line]:
        """The lines of all stories."""
        main = self.document.part
        yield from self._story("", self.document.element.body, main)
        for box in _text_boxes(self.document.element):
            yield from self._story(TEXT_BOX, box, main)
        for kind in _STORY_KINDS:
            for part in _related_parts(main, kind):
                for name, container in _stories_in(kind, part.element):
                    yield from self._story(name, container, part)

    def _story(self, name: str, container: Element, part: Any) -> Iterator[Line]:
        runs = WordRuns(part)
        yield Label(name, container, runs)
        for block in _children(container, "p", "tbl"):
            if name_of(block) == "tbl":
                yield from _rows(block, runs)
                continue
            paragraph = _paragraph(block, runs)
            # A blank item is not shown, and still takes a number.
            paragraph.prefix = self._prefix(block)
            if paragraph.text.strip():
                yield paragraph

    def _prefix(self, paragraph: Element) -> str:
        """The Markdown that marks a paragraph as a heading, quote or item."""
        styles = self._styles_of(paragraph)
        style_name = value_at(styles[0], "w:name").lower() if styles else ""
        if style_name == "title":
            return "# "
        heading = re.fullmatch(r"heading ([1-9])", style_name)
        if heading:
            return "#" * int(heading[1]) + " "
        if style_name in _QUOTE_STYLES:
            return "> "
        return self._list_prefix([paragraph, *styles], style_name)

    def _list_prefix(self, paragraph_and_styles: list[Element], style_name: str) -> str:
        list_id = _first_value(paragraph_and_styles, "w:pPr/w:numPr/w:numId") or "0"
        level_id = _first_value(paragraph_and_styles, "w:pPr/w:numPr/w:ilvl") or "0"
        definition = self.list_levels.get((list_id, level_id))
        if definition is None or value_at(definition, "w:numFmt") == "none":
            return ""
        level = int(level_id)
        indent = "  " * (level or _level_in_name(style_name))
        if value_at(definition, "w:numFmt") == "bullet":
            return f"{indent}- "
        start = int(value_at(definition, "w:start") or 1)
        return f"{indent}{self._next_number(list_id, level, start)}. "

    def _next_number(self, list_id: str, level: int, start: int) -> int:
        """Count an item. The levels below it begin anew."""
        counts = {depth: number for depth, number in self.counts.get(list_id, {}).items() if depth <= level}
        counts[level] = counts.get(level, start - 1) + 1
        self.counts[list_id] = counts
        return counts[level]

    def _styles_of(self, paragraph: Element) -> list[Element]:
        """The paragraph's style, and the styles that this is based on."""
        styles = []
        style = self.styles.get(value_at(paragraph, "w:pPr/w:pStyle"))
        while style is not None and style not in styles:
            styles.append(style)
            style = self.styles.get(value_at(style, "w:basedOn"))
        return styles


def _level_in_name(style_name: str) -> int:
    """The level that a style's name tells. Word's own "List Bullet 2" is a first level that is merely indented more."""
    match = re.fullmatch(r"list (?:bullet|number) (\d)", style_name)
    return int(match[1]) - 1 if match else 0


def _first_value(elements: list[Element], path: str) -> str:
    for element in elements:
        value = value_at(element, path)
        if value:
            return value
    return ""


def _list_levels(numbering: Element | None) -> dict[tuple[str, str], Element]:
    """The definition of each level of each list, by the ids of the list and the level."""
    if numbering is None:
        return {}
    abstract_lists = {
        element.get(qn("w:abstractNumId")): element for element in numbering.iterchildren(qn("w:abstractNum"))
    }
    levels = {}
    for instance in numbering.iterchildren(qn("w:num")):
        definition = abstract_lists.get(value_at(instance, "w:abstractNumId"), instance)
        for level in definition.iter(qn("w:lvl")):
            levels[instance.get(qn("w:numId")), level.get(qn("w:ilvl"))] = level
    return levels


def _related_parts(main: Any, kind: str) -> list[Any]:
    parts = {relation.target_part for relation in main.rels.values() if relation.reltype.endswith(f"/{kind}")}
    return sorted(parts, key=lambda part: str(part.partname))


def _stories_in(kind: str, root: Element) -> Iterator[tuple[str, Element]]:
    """The label and the container of each story in one part."""
    if kind in ("header", "footer"):
        yield kind.title(), root
        for box in _text_boxes(root):
            yield TEXT_BOX, box
        return
    for note in root.iterchildren("{*}*"):
        # Notes with a type are the rules that Word draws above the real ones.
        if note.get(qn("w:type"), "normal") == "normal":
            yield _note_label(kind, note), note


def _note_label(kind: str, note: Element) -> str:
    """Such as "Footnote 2", "Endnote e1" or "Comment 0 by Ada"."""
    prefix = "e" if kind == "endnotes" else ""
    number = prefix + note.get(qn("w:id"))
    label = f"{kind.removesuffix('s').title()} {number}"
    author = note.get(qn("w:author"), "")
    if author.strip():
        label += f" by {author}"
    return label


def _text_boxes(root: Element) -> list[Element]:
    """Each text box once. Word stores a second copy for old readers."""
    return [box for box in root.iter(qn("w:txbxContent")) if next(box.iterancestors("{*}Fallback"), None) is None]


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """The children with these names, also those in content controls."""
    for child in parent:
        if name_of(child) in names:
            yield child
        elif name_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _children(child, *names)


def _rows(table: Element, runs: WordRuns) -> Iterator[Row]:
    """A table's rows, except those whose deletion is a tracked change."""
    for row in _children(table, "tr"):
        if not value_at(row, "w:trPr/w:del"):
            yield row_of(row, runs)


def _paragraph(element: Element, runs: WordRuns) -> Paragraph:
    return Paragraph(element, list(runs.pieces(element)), runs)


def _paragraphs_in(parent: Element) -> Iterator[Element]:
    """A cell's paragraphs, and those of the tables in it."""
    for child in _children(parent, "p", "tbl", "tr", "tc"):
        if name_of(child) == "p":
            yield child
        else:
            yield from _paragraphs_in(child)
