"""Putting text, pictures and tables into a slide's placeholders."""

import io
from collections.abc import Sequence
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
from git_bob.formats.pptx.metrics import LINE, POINT, Frame, line_count
from git_bob.formats.pptx.runs import SlideRuns

GAP = 12
_CODE_SCALE = 0.72
_STEP = 27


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
        return cls(*((length or 0) / POINT for length in (shape.left, shape.top, shape.width, shape.height)))

    def lengths(self) -> tuple[Pt, Pt, Pt, Pt]:
        """The box as python-pptx takes it."""
        return Pt(self.left), Pt(self.top), Pt(self.width), Pt(self.height)

    def split(self, height: float) -> tuple["Box", "Box"]:
        """The upper part of a height, and what is left below it."""
        return replace(self, height=height), replace(
            self, top=self.top + height + GAP, height=self.height - height - GAP
        )


def set_bullet(paragraph: Element, kind: str, level: int, start: int = 1) -> None:
    """Give a paragraph a `bullet`, a `number` or neither, whatever its shape would give it."""
    properties = paragraph.get_or_add_pPr()
    properties.lvl = level
    hanging = {"bullet": _STEP, "number": _STEP + 9}.get(kind, 0)
    properties.attrib.update({"marL": str((_STEP * level + hanging) * POINT), "indent": str(-hanging * POINT)})
    if kind == "number":
        properties.append(_made("a:buFont", typeface="+mj-lt"))
        properties.append(_made("a:buAutoNum", type="arabicPeriod", startAt=str(min(max(start, 1), 32767))))
    else:
        properties.append(_made("a:buChar", char="\u2022") if kind else _made("a:buNone"))


def _made(tag: str, **attributes: str) -> Element:
    element = OxmlElement(tag)
    element.attrib.update(attributes)
    return element


def _styled(text: Text) -> list[Span]:
    emphasis: dict[str, Any] = {"heading": {"bold": True}, "quote": {"italic": True}}.get(text.kind, {})
    return [replace(span, marks=replace(span.marks, **emphasis)) for span in text.spans]


def _empty_paragraph(frame: Frame, text: Text, start: int = 1) -> Element:
    paragraph: Element = OxmlElement("a:p")
    is_item = text.kind in ("bullet", "number")
    level = 0 if text.kind == "heading" else min(text.level - is_item, 8)
    if level:
        paragraph.get_or_add_pPr().lvl = level
    # The template's own bullets and margins stay wherever they are what is needed.
    if text.kind == "number" or is_item != (frame.bullet(paragraph) is not None):
        set_bullet(paragraph, text.kind if is_item else "", level, start)
    if text.kind == "code":
        paragraph.get_or_add_pPr().space_before = Pt(8 if text.is_first else 0)
    return paragraph


def text_height(frame: Frame, text: Text, width: float, scale: float) -> float:
    """The height of a paragraph in a placeholder."""
    return frame.height(_empty_paragraph(frame, text), _styled(text), width, _scale(text, scale))


def _scale(text: Text, scale: float) -> float:
    return scale * _CODE_SCALE if text.kind == "code" else scale


def put_text(shape: Any, texts: Sequence[Text], scale: float = 1) -> None:
    """Fill a placeholder. Fonts get a size of their own only if they are scaled, or the template has none."""
    frame, runs, body = Frame(shape), SlideRuns(shape.part), shape.element.get_or_add_txBody()
    body.clear_content()
    starts: dict[int, int] = {}
    for text in texts:
        # PowerPoint counts on among neighbours with the same start, and anything between them ends the count.
        starts = {
            level: n
            for level, n in starts.items()
            if level < text.level + (text.kind == "number" and not text.is_first)
        }
        start = starts.setdefault(text.level, text.number) if text.kind == "number" else 1
        body.append(paragraph := _empty_paragraph(frame, text, start))
        append_spans(runs, paragraph, _styled(text))
        if _scale(text, scale) != 1 or not frame.inherited_size(paragraph):
            _set_size(paragraph, frame.size(paragraph) * _scale(text, scale))


def _set_size(paragraph: Element, size: float) -> None:
    runs = [run.get_or_add_rPr() for run in paragraph.iterchildren(qn("a:r"), qn("a:br"))]
    for properties in (*runs, paragraph.get_or_add_endParaRPr()):
        properties.sz = max(int(size * 2), 2) * 50


def put_pictures(slide: Any, holder: Any, box: Box, pictures: Sequence[tuple[Picture, Embedded]]) -> None:
    """Pictures side by side, whole and undistorted. The first takes the placeholder's part."""
    room = (box.width - GAP * (len(pictures) - 1)) / len(pictures)
    for index, (picture, image) in enumerate(pictures):
        width, height = image.size_within(room, box.height, max_scale=3)
        left = box.left + index * (room + GAP) + (room - width) / 2
        place = Box(left, box.top + (box.height - height) / 2, width, height)
        shape = slide.shapes.add_picture(io.BytesIO(image.data), *place.lengths())
        shape.element.find(".//{*}cNvPr").set("descr", picture.description)
        if index == 0:
            _take_over(shape, holder)


def _take_over(shape: Any, holder: Any) -> None:
    """python-pptx fills only placeholders made for pictures or tables, and layouts mostly have general ones."""
    if holder is not None:
        shape.element.find(".//{*}nvPr").insert(0, holder.element.ph)
        holder.element.getparent().remove(holder.element)


def row_heights(table: Table, width: float, size: float) -> list[float]:
    """The height of each row."""
    widths = [width * share - 14.4 for share in table.shares]
    return [
        max(line_count(cell, size * (1.07 if index == 0 else 1), room) for cell, room in zip(row, widths, strict=True))
        * size
        * LINE
        + 9
        for index, row in enumerate(table.rows)
    ]


def put_table(slide: Any, holder: Any, box: Box, table: Table, size: float) -> None:
    """A table at the top of a box."""
    shape = slide.shapes.add_table(len(table.rows), len(table.alignments), *box.lengths())
    runs = SlideRuns(slide.part)
    for column, share in zip(shape.table.columns, table.shares, strict=True):
        column.width = Pt(box.width * share)
    for row, cells, height in zip(shape.table.rows, table.rows, row_heights(table, box.width, size), strict=True):
        row.height = Pt(height)
        for cell, spans, side in zip(row.cells, cells, table.alignments, strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.alignment = getattr(PP_ALIGN, side.upper())
            append_spans(runs, paragraph._p, spans)
            _set_size(paragraph._p, size)
    _take_over(shape, holder)
