"""A deck's slides, tables and notes as text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from git_bob.formats import limits
from git_bob.formats.ooxml import archive, outline
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Row, name_of, non_blank
from git_bob.formats.pptx.metrics import TITLE_ROLES, Frame, level_of, role_of
from git_bob.formats.pptx.runs import SlideRuns

LABELS = re.compile(r"\[(?:Slide \d+(?:, hidden)?|Title|Text|Table|Notes|(?:Picture|Chart|Object)(?:: .*)?)\]")


def load(data: bytes) -> Any:
    """Open a deck, and refuse one that is damaged or too large."""
    with limits.reading("PowerPoint deck"):
        return pptx.Presentation(archive.open_checked(data))


def slides_of(deck: Any) -> list[Any]:
    """The slides in order. `deck.slides` would rename their parts."""
    return [deck.part.related_slide(entry.rId) for entry in deck.element.iterfind("{*}sldIdLst/{*}sldId")]


def shapes_of(parent: Any) -> Iterator[Any]:
    """Every shape, also those in groups."""
    for shape in parent.shapes:
        if isinstance(shape, GroupShape):
            yield from shapes_of(shape)
        else:
            yield shape


def lines_of(deck: Any) -> list[Line]:
    """The lines of all slides, after a label without a name."""
    lines: list[Line] = [Label("")]
    with limits.reading("PowerPoint deck"):
        for number, slide in enumerate(slides_of(deck), 1):
            lines += _slide_lines(number, slide)
    return lines


def show(data: bytes) -> str:
    """The deck's text."""
    lines = lines_of(load(data))
    return outline.render(lines[1:], spaced=False)


def row_of(row: Element, runs: SlideRuns) -> Row:
    """A table's row."""
    cells: list[list[Paragraph]] = []
    for cell in row.iterchildren(qn("a:tc")):
        if cell.is_spanned or cell.txBody is None:
            cells.append([])
        else:
            cells.append(_paragraphs(cell.txBody, runs))
    return Row(row, cells)


def _slide_lines(number: int, slide: Any) -> Iterator[Line]:
    """A slide's label, its title, its other shapes and its notes."""
    if slide.element.get("show") in ("0", "false"):
        yield Label(f"Slide {number}, hidden")
    else:
        yield Label(f"Slide {number}")
    runs = SlideRuns(slide.part)
    for shape in sorted(shapes_of(slide), key=lambda shape: role_of(shape) not in TITLE_ROLES):
        yield from _shape_lines(shape, runs)
    # python-pptx passes over shapes that have a second version for old readers, as those with equations do.
    for alternate in slide.element.iterfind(".//{*}spTree/{*}AlternateContent"):
        yield _label("Object", _text_of(alternate.iterfind("{*}Choice//{*}t")))
    if slide.has_notes_slide:
        yield from _notes_lines(slide.notes_slide)


def _notes_lines(notes: Any) -> Iterator[Line]:
    runs = SlideRuns(notes.part)
    for shape in notes.placeholders:
        if role_of(shape) == PP_PLACEHOLDER.BODY and shape.element.txBody is not None:
            yield Label("Notes", shape.element.txBody, runs)
            yield from non_blank(_paragraphs(shape.element.txBody, runs))


def _shape_lines(shape: Any, runs: SlideRuns) -> Iterator[Line]:
    element = shape.element
    body = element.find(qn("p:txBody"))
    if body is not None:
        paragraphs = non_blank(_paragraphs(body, runs))
        if paragraphs or shape.is_placeholder:
            yield Label("Title" if role_of(shape) in TITLE_ROLES else "Text", body, runs)
            _set_prefixes(paragraphs, Frame(shape))
            yield from paragraphs
    elif getattr(shape, "has_table", False):
        yield Label("Table")
        for row in element.iter(qn("a:tr")):
            yield row_of(row, runs)
    elif getattr(shape, "has_chart", False):
        yield _label("Chart", _text_of(shape.chart.element.iter(qn("a:t"))))
    elif name_of(element) == "pic":
        yield _label("Picture", _description(element))
    elif name_of(element) == "graphicFrame":
        yield _label("Object", _description(element))


def _label(kind: str, text: str) -> Label:
    words = text.split()
    if not words:
        return Label(kind)
    return Label(f"{kind}: {' '.join(words)}")


def _text_of(nodes: Iterable[Element]) -> str:
    return " ".join(node.text or "" for node in nodes)


def _description(element: Element) -> str:
    return str(element.find(".//{*}cNvPr").get("descr", ""))


def _paragraphs(body: Element, runs: SlideRuns) -> list[Paragraph]:
    return [Paragraph(element, list(runs.pieces(element)), runs) for element in body.iterchildren(qn("a:p"))]


def _set_prefixes(paragraphs: list[Paragraph], frame: Frame) -> None:
    """Give each item its bullet or number. Any other paragraph ends the count at its level and below."""
    counts: dict[int, int] = {}
    for paragraph in paragraphs:
        level = level_of(paragraph.element)
        bullet = frame.bullet(paragraph.element)
        indent = "  " * level
        counts = {depth: number for depth, number in counts.items() if depth <= level}
        if bullet is not None and name_of(bullet) == "buAutoNum":
            start = int(bullet.get("startAt", 1))
            counts[level] = counts.get(level, start - 1) + 1
            paragraph.prefix = f"{indent}{counts[level]}. "
            continue
        counts.pop(level, None)
        if bullet is not None:
            paragraph.prefix = f"{indent}- "
