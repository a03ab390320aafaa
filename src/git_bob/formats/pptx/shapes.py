"""Putting text, pictures and tables into a slide's placeholders."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Pt

from git_bob.formats.ooxml.blocks import Picture, Table, Text
from git_bob.formats.ooxml.outline import Element, append_spans
from git_bob.formats.ooxml.pictures import Embedded
from git_bob.formats.ooxml.spans import Span
from git_bob.formats.pptx.metrics import BOLD_WIDTH, EMU_PER_POINT, LINE_HEIGHT, Frame, line_count
from git_bob.formats.pptx.runs import SlideRuns

MAX_LIST_LEVEL = 8
_CODE_SCALE = 0.72
_MAX_START_NUMBER = 32767

# In points.
GAP = 12
_INDENT = 27
_HANGING_INDENTS = {"bullet": _INDENT, "number": _INDENT + 9}
_CELL_HORIZONTAL_PADDING = 14.4
_CELL_VERTICAL_PADDING = 9


@dataclass(frozen=True)
class Box:
    """A place on a slide, in points."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def of(cls, shape: Any) -> "Box":
        """Where a shape is."""
        lengths = (shape.left, shape.top, shape.width, shape.height)
        points = [(length or 0) / EMU_PER_POINT for length in lengths]
        return cls(*points)

    def lengths(self) -> tuple[Pt, Pt, Pt, Pt]:
        """The box as python-pptx takes it."""
        return Pt(self.left), Pt(self.top), Pt(self.width), Pt(self.height)

    def split(self, height: float) -> tuple["Box", "Box"]:
        """The upper part of a height, and what is left below it."""
        upper = replace(self, height=height)
        lower = replace(self, top=self.top + height + GAP, height=self.height - height - GAP)
        return upper, lower


def move_to(shape: Any, box: Box) -> None:
    """Give a shape the place and size of a box."""
    shape.left, shape.top, shape.width, shape.height = box.lengths()


def set_bullet(paragraph: Element, kind: str, level: int, start: int = 1) -> None:
    """Give a paragraph a `bullet`, a `number` or neither, whatever its shape would give it."""
    properties = paragraph.get_or_add_pPr()
    properties.lvl = level
    hanging = _HANGING_INDENTS.get(kind, 0)
    properties.set("marL", str((_INDENT * level + hanging) * EMU_PER_POINT))
    properties.set("indent", str(-hanging * EMU_PER_POINT))
    if kind == "number":
        start = min(max(start, 1), _MAX_START_NUMBER)
        properties.append(_element("a:buFont", typeface="+mj-lt"))
        properties.append(_element("a:buAutoNum", type="arabicPeriod", startAt=str(start)))
    elif kind == "bullet":
        properties.append(_element("a:buChar", char="\N{BULLET}"))
    else:
        properties.append(_element("a:buNone"))


def _element(tag: str, **attributes: str) -> Element:
    element = OxmlElement(tag)
    element.attrib.update(attributes)
    return element


def _styled_spans(text: Text) -> list[Span]:
    """A paragraph's spans, bold for a heading and italic for a quote: a shape has no paragraph styles."""
    if text.kind == "heading":
        return [replace(span, marks=replace(span.marks, bold=True)) for span in text.spans]
    if text.kind == "quote":
        return [replace(span, marks=replace(span.marks, italic=True)) for span in text.spans]
    return list(text.spans)


def _level(text: Text) -> int:
    """A paragraph's level as PowerPoint counts it, where the items of an outermost list have 0."""
    if text.kind == "heading":
        return 0
    if text.is_item:
        return min(text.level - 1, MAX_LIST_LEVEL)
    return min(text.level, MAX_LIST_LEVEL)


def _empty_paragraph(frame: Frame, text: Text, start: int = 1) -> Element:
    paragraph: Element = OxmlElement("a:p")
    level = _level(text)
    if level:
        paragraph.get_or_add_pPr().lvl = level
    # The template's own bullets and margins stay wherever they are what is needed.
    inherits_bullet = frame.bullet(paragraph) is not None
    if text.kind == "number" or text.is_item != inherits_bullet:
        set_bullet(paragraph, text.kind if text.is_item else "", level, start)
    if text.kind == "code":
        paragraph.get_or_add_pPr().space_before = Pt(8 if text.is_first else 0)
    return paragraph


def text_height(frame: Frame, text: Text, width: float, scale: float) -> float:
    """The height of a paragraph in a placeholder."""
    return frame.height(_empty_paragraph(frame, text), _styled_spans(text), width, _font_scale(text, scale))


def _font_scale(text: Text, scale: float) -> float:
    return scale * _CODE_SCALE if text.kind == "code" else scale


def put_text(shape: Any, texts: Sequence[Text], scale: float = 1) -> None:
    """Fill a placeholder. Fonts get a size of their own only if they are scaled, or the template has none."""
    frame = Frame(shape)
    runs = SlideRuns(shape.part)
    body = shape.element.get_or_add_txBody()
    body.clear_content()
    for text, start in zip(texts, _start_numbers(texts), strict=True):
        paragraph = _empty_paragraph(frame, text, start)
        body.append(paragraph)
        append_spans(runs, paragraph, _styled_spans(text))
        font_scale = _font_scale(text, scale)
        if font_scale != 1 or not frame.inherited_font_size(paragraph):
            _set_font_size(paragraph, frame.font_size(paragraph) * font_scale)


def _start_numbers(texts: Sequence[Text]) -> Iterator[int]:
    """For each paragraph, the number at which its count starts.

    PowerPoint counts on among neighbours with the same start, and anything between them ends the count.
    """
    starts: dict[int, int] = {}
    for text in texts:
        starts = {level: start for level, start in starts.items() if level <= text.level}
        if text.kind != "number" or text.is_first:
            starts.pop(text.level, None)
        if text.kind == "number":
            yield starts.setdefault(text.level, text.number)
        else:
            yield 1


def _set_font_size(paragraph: Element, size: float) -> None:
    """Set the size of all text, rounded down to half a point. The file counts in hundredths."""
    half_points = max(int(size * 2), 2)
    for run in paragraph.iterchildren(qn("a:r"), qn("a:br")):
        run.get_or_add_rPr().sz = half_points * 50
    paragraph.get_or_add_endParaRPr().sz = half_points * 50


def put_pictures(slide: Any, placeholder: Any, box: Box, pictures: Sequence[tuple[Picture, Embedded]]) -> None:
    """Add pictures side by side, whole and undistorted. The first takes the placeholder's part."""
    slot_width = (box.width - GAP * (len(pictures) - 1)) / len(pictures)
    for index, (picture, image) in enumerate(pictures):
        width, height = image.size_within(slot_width, box.height, max_scale=3)
        left = box.left + index * (slot_width + GAP) + (slot_width - width) / 2
        place = Box(left, box.top + (box.height - height) / 2, width, height)
        shape = slide.shapes.add_picture(io.BytesIO(image.data), *place.lengths())
        shape.element.find(".//{*}cNvPr").set("descr", picture.description)
        if index == 0:
            _replace_placeholder(shape, placeholder)


def _replace_placeholder(shape: Any, placeholder: Any) -> None:
    """Let a shape take a placeholder's part.

    python-pptx fills only placeholders made for pictures or tables, and layouts mostly have general ones.
    """
    if placeholder is not None:
        shape.element.find(".//{*}nvPr").insert(0, placeholder.element.ph)
        placeholder.element.getparent().remove(placeholder.element)


def row_heights(table: Table, width: float, size: float) -> list[float]:
    """The height of each row."""
    widths = [width * share - _CELL_HORIZONTAL_PADDING for share in table.shares]
    heights = []
    for index, row in enumerate(table.rows):
        # The head is bold.
        wrap_size = size * BOLD_WIDTH if index == 0 else size
        lines = max(line_count(cell, wrap_size, cell_width) for cell, cell_width in zip(row, widths, strict=True))
        heights.append(lines * size * LINE_HEIGHT + _CELL_VERTICAL_PADDING)
    return heights


def put_table(slide: Any, placeholder: Any, box: Box, table: Table, size: float) -> None:
    """Add a table at the top of a box."""
    shape = slide.shapes.add_table(len(table.rows), len(table.alignments), *box.lengths())
    runs = SlideRuns(slide.part)
    for column, share in zip(shape.table.columns, table.shares, strict=True):
        column.width = Pt(box.width * share)
    for row, cells, height in zip(shape.table.rows, table.rows, row_heights(table, box.width, size), strict=True):
        row.height = Pt(height)
        for cell, spans, alignment in zip(row.cells, cells, table.alignments, strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.alignment = getattr(PP_ALIGN, alignment.upper())
            append_spans(runs, paragraph._p, spans)
            _set_font_size(paragraph._p, size)
    _replace_placeholder(shape, placeholder)
