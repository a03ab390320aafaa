"""Deciding which slides a topic takes, and what goes where on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeVar

from git_bob.formats.ooxml.blocks import Picture, Table, Text
from git_bob.formats.pptx.metrics import Frame
from git_bob.formats.pptx.pagination import (
    SCALES,
    box_height,
    divide_table,
    divide_text,
    fitting_font_size,
    fitting_scale,
)
from git_bob.formats.pptx.shapes import GAP, Box, row_heights
from git_bob.formats.pptx.template import Layouts, bodies_of
from git_bob.formats.pptx.topics import Topic

MAX_PICTURES_IN_A_ROW = 3
# Pictures share a slide with text only if they get this many times its height.
_MIN_PICTURE_TO_TEXT = 1.3

_Block = TypeVar("_Block")


@dataclass(frozen=True)
class Paragraphs:
    """Paragraphs that follow one another."""

    texts: list[Text]


@dataclass(frozen=True)
class PictureRow:
    """Pictures that stand side by side."""

    pictures: list[Picture]


Content = Paragraphs | PictureRow | Table


@dataclass(frozen=True)
class Portion:
    """Content that fits its box. `size` is the scale of text, or the font size of a table."""

    content: Content
    box: Box
    size: float = 1


@dataclass(frozen=True)
class Page:
    """The plan of one slide."""

    layout: Any
    portions: Sequence[Portion] = ()


class Planner:
    """Plans slides in the layouts of one deck."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.body = bodies_of(layouts.content)[0]
        self.box = Box.of(self.body)

    def pages(self, topic: Topic, is_first: bool) -> Iterator[Page]:
        """The slides of a topic."""
        single_page = self._title_page(topic, is_first) or self._side_by_side(topic)
        if single_page:
            yield single_page
            return
        contents = _group(topic)
        while contents:
            content = contents.pop(0)
            shared_page = self._stacked(content, contents[0]) if contents else None
            if shared_page:
                del contents[0]
                yield shared_page
            else:
                yield from self._alone(content)

    def _title_page(self, topic: Topic, is_first: bool) -> Page | None:
        """A cover or section slide for a heading alone, or a cover for a first `#` with a few plain lines."""
        layout = self.layouts.cover if is_first else self.layouts.section
        if not topic.content:
            return Page(layout)
        if not is_first or topic.title is None or topic.title.level != 1:
            return None
        texts = [text for text in _only(Text, topic.content) if text.kind == "body"]
        if texts != topic.content or not bodies_of(layout):
            return None
        body = bodies_of(layout)[0]
        scale = fitting_scale(Frame(body), texts, Box.of(body))
        if not scale:
            return None
        return Page(layout, [Portion(Paragraphs(texts), Box.of(body), scale)])

    def _side_by_side(self, topic: Topic) -> Page | None:
        """Text on the left and one picture on the right, unless the text is a mere caption."""
        texts = _only(Text, topic.content)
        pictures = _only(Picture, topic.content)
        if len(pictures) != 1 or len(texts) < 2 or _only(Table, topic.content):
            return None
        if self.layouts.columns:
            layout = self.layouts.columns
            body, right_body = bodies_of(layout)
            left = Box.of(body)
            right = Box.of(right_body)
        else:
            layout = self.layouts.content
            body = self.body
            left = replace(self.box, width=(self.box.width - GAP) / 2)
            right = replace(left, left=left.left + left.width + GAP)
        scale = fitting_scale(Frame(body), texts, left)
        if not scale:
            return None
        return Page(layout, [Portion(Paragraphs(texts), left, scale), Portion(PictureRow(pictures), right)])

    def _stacked(self, upper: Content, lower: Content) -> Page | None:
        """Short text above or below a table or pictures."""
        if isinstance(upper, Paragraphs):
            paragraphs, visual = upper, lower
        elif isinstance(lower, Paragraphs):
            paragraphs, visual = lower, upper
        else:
            return None
        for scale in SCALES:
            text_height = box_height(Frame(self.body), paragraphs.texts, self.box.width, scale)
            text_box, visual_box = self.box.split(text_height)
            size = _fitting_size(visual, visual_box, text_height)
            if not size:
                continue
            if visual is upper:
                visual_box, text_box = self.box.split(_height_in(visual, visual_box, size))
            portions = [Portion(paragraphs, text_box, scale), Portion(visual, visual_box, size)]
            return Page(self.layouts.content, portions)
        return None

    def _alone(self, content: Content) -> Iterator[Page]:
        """As many slides as one content takes."""
        if isinstance(content, Table):
            tables, size = divide_table(content, self.box)
            portions = [Portion(table, self.box, size) for table in tables]
        elif isinstance(content, Paragraphs):
            parts, scale = divide_text(Frame(self.body), content.texts, self.box)
            portions = [Portion(Paragraphs(texts), self.box, scale) for texts in parts]
        else:
            portions = [Portion(content, self.box)]
        for portion in portions:
            yield Page(self.layouts.content, [portion])


def _only(kind: type[_Block], blocks: Sequence[object]) -> list[_Block]:
    return [block for block in blocks if isinstance(block, kind)]


def _group(topic: Topic) -> list[Content]:
    """Neighbouring paragraphs together, pictures in rows, and each table alone."""
    contents: list[Content] = []
    for kind, group in groupby(topic.content, key=type):
        blocks = list(group)
        if kind is Text:
            contents.append(Paragraphs(_only(Text, blocks)))
        elif kind is Picture:
            contents += _picture_rows(_only(Picture, blocks))
        else:
            contents += _only(Table, blocks)
    return contents


def _picture_rows(pictures: list[Picture]) -> list[PictureRow]:
    # Two and two look better than three and one.
    per_row = 2 if len(pictures) == 4 else MAX_PICTURES_IN_A_ROW
    return [PictureRow(pictures[start : start + per_row]) for start in range(0, len(pictures), per_row)]


def _fitting_size(visual: Content, box: Box, text_height: float) -> float | None:
    """The `Portion.size` of a table or pictures in the box that some text leaves. None if that is too small."""
    if isinstance(visual, Table):
        return fitting_font_size(visual, box)
    if box.height > _MIN_PICTURE_TO_TEXT * text_height:
        return 1
    return None


def _height_in(visual: Content, box: Box, size: float) -> float:
    """The height that a table needs in a box. Pictures take all of it."""
    if isinstance(visual, Table):
        return sum(row_heights(visual, box.width, size))
    return box.height
