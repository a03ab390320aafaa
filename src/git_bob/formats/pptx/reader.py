"""A deck's slides, tables and notes as text."""

import re
from collections.abc import Iterator
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from git_bob.formats import limits
from git_bob.formats.ooxml import archive, outline
from git_bob.formats.ooxml.outline import Element, Label, Line, Paragraph, Row, name_of, non_blank
from git_bob.formats.pptx.metrics import TITLES, Frame, role_of
from git_bob.formats.pptx.runs import SlideRuns

LABELS = re.compile(r"\[(?:Slide \d+(?:, hidden)?|Title|Text|Table|Notes|(?:Picture|Chart|Object)(?:: .*)?)\]")


def load(data: bytes) -> Any:
    """The deck."""
    with limits.reading("PowerPoint deck"):
        return pptx.Presentation(archive.open_checked(data))


def slides_of(deck: Any) -> list[Any]:
    """The slides in order. `deck.slides` would rename their parts."""
    return [deck.part.related_slide(entry.rId) for entry in deck.element.iterfind("{*}sldIdLst/{*}sldId")]


def shapes_of(parent: Any) -> Iterator[Any]:
    """Every shape, also those in groups."""
    for shape in parent.shapes:
        yield from shapes_of(shape) if isinstance(shape, GroupShape) else [shape]


def lines_of(deck: Any) -> list[Line]:
    """The lines of all slides, after a label without a name."""
    with limits.reading("PowerPoint deck"):
        slides = enumerate(slides_of(deck), 1)
        return [Label(""), *(line for number, slide in slides for line in _slide(number, slide))]


def show(data: bytes) -> str:
    """The deck's text."""
    return outline.render(lines_of(load(data))[1:], spaced=False)


def _slide(number: int, slide: Any) -> Iterator[Line]:
    yield Label(f"Slide {number}" + (", hidden" if slide.element.get("show") in ("0", "false") else ""))
    runs = SlideRuns(slide.part)
    for shape in sorted(shapes_of(slide), key=lambda shape: role_of(shape) not in TITLES):
        yield from _shape(shape, runs)
    # python-pptx passes over shapes that have a second version for old readers, as those with equations do.
    for other in slide.element.iterfind(".//{*}spTree/{*}AlternateContent"):
        yield Label(_named("Object", [node.text or "" for node in other.iterfind("{*}Choice//{*}t")]))
    if slide.has_notes_slide:
        notes = slide.notes_slide
        for shape in notes.placeholders:
            if role_of(shape) == PP_PLACEHOLDER.BODY and (body := shape.element.txBody) is not None:
                runs = SlideRuns(notes.part)
                yield Label("Notes", body, runs)
                yield from non_blank(_paragraphs(body, runs))


def _named(kind: str, texts: list[str]) -> str:
    return f"{kind}: {text}" if (text := " ".join(" ".join(texts).split())) else kind


def _shape(shape: Any, runs: SlideRuns) -> Iterator[Line]:
    element = shape.element
    if (body := element.find(qn("p:txBody"))) is not None:
        paragraphs = non_blank(_paragraphs(body, runs))
        if paragraphs or shape.is_placeholder:
            yield Label("Title" if role_of(shape) in TITLES else "Text", body, runs)
            yield from _with_prefixes(paragraphs, Frame(shape))
    elif getattr(shape, "has_table", False):
        yield Label("Table")
        yield from (row_of(row, runs) for row in element.iter(qn("a:tr")))
    elif getattr(shape, "has_chart", False):
        yield Label(_named("Chart", [node.text or "" for node in shape.chart.element.iter(qn("a:t"))]))
    elif name_of(element) in ("pic", "graphicFrame"):
        description = element.find(".//{*}cNvPr").get("descr", "")
        yield Label(_named("Picture" if name_of(element) == "pic" else "Object", [description]))


def _paragraphs(body: Element, runs: SlideRuns) -> list[Paragraph]:
    return [Paragraph(one, list(runs.pieces(one)), runs) for one in body.iterchildren(qn("a:p"))]


def _with_prefixes(paragraphs: list[Paragraph], frame: Frame) -> Iterator[Paragraph]:
    counts: dict[int, int] = {}
    for paragraph in paragraphs:
        level, bullet = frame.level(paragraph.element), frame.bullet(paragraph.element)
        is_numbered = name_of(bullet) == "buAutoNum" if bullet is not None else False
        counts = {depth: number for depth, number in counts.items() if depth < level + is_numbered}
        if bullet is not None and is_numbered:
            counts[level] = counts.get(level, int(bullet.get("startAt", 1)) - 1) + 1
            paragraph.prefix = f"{'  ' * level}{counts[level]}. "
        elif bullet is not None:
            paragraph.prefix = f"{'  ' * level}- "
        yield paragraph


def row_of(row: Element, runs: SlideRuns) -> Row:
    """A table's row."""
    cells = row.iterchildren(qn("a:tc"))
    return Row(
        row, [[] if cell.is_spanned or cell.txBody is None else _paragraphs(cell.txBody, runs) for cell in cells]
    )
