"""Making a deck from Markdown."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from git_bob.core.errors import ToolError
from git_bob.core.text import count, one_line
from git_bob.formats.document import Location
from git_bob.formats.ooxml.blocks import Picture, Table, Text
from git_bob.formats.ooxml.package import refuse_overwrite, set_properties
from git_bob.formats.ooxml.pictures import Pictures
from git_bob.formats.ooxml.spans import text_of
from git_bob.formats.pptx import pagination, reader
from git_bob.formats.pptx.metrics import TITLES, Frame, role_of
from git_bob.formats.pptx.shapes import GAP, Box, put_pictures, put_table, put_text, row_heights
from git_bob.formats.pptx.template import TEMPLATE, Layouts, bodies_of, empty_deck
from git_bob.formats.pptx.topics import CONVENTIONS, Topic, topics_of

MAX_SLIDES = 300
PICTURES_IN_A_ROW = 3
_TITLE_SCALES = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4)

Content = list[Text] | list[Picture] | Table


@dataclass(frozen=True)
class _Portion:
    """Content that fits its box. `size` is the scale of text, or the font size of a table."""

    content: Content
    box: Box
    size: float = 1


@dataclass(frozen=True)
class _Page:
    layout: Any
    portions: Sequence[_Portion] = ()


def write(existing: bytes | None, markdown: str, location: Location) -> bytes:
    """A new deck, from the repository's template if there is one."""
    refuse_overwrite(location.path, existing)
    pictures = Pictures(location)
    topics = topics_of(markdown)
    if not any(topic.title for topic in topics):
        raise ToolError(f"Nothing was written: a deck is made from Markdown with headings. {CONVENTIONS}")
    deck = empty_deck(location.read(TEMPLATE))
    planner = _Planner(Layouts(deck))
    plans = [list(planner.pages(topic, is_first=topic is topics[0])) for topic in topics]
    if (total := sum(map(len, plans))) > MAX_SLIDES:
        raise ToolError(f"Nothing was written: that makes {total} slides, and the limit is {MAX_SLIDES}.")
    for topic, pages in zip(topics, plans, strict=True):
        for number, page in enumerate(pages, 1):
            slide = deck.slides.add_slide(page.layout)
            _fill(slide, page, topic.heading(number, len(pages)), pictures)
            if number == 1 and topic.notes:
                slide.notes_slide.notes_text_frame.text = "\n".join(filter(None, topic.notes))
    set_properties(deck.core_properties, next(text_of(topic.title.spans) for topic in topics if topic.title))
    deck.save(saved := io.BytesIO())
    return saved.getvalue()


def summary(data: bytes) -> str:
    """What a new deck came to, and how to get another result."""
    return f"It has {count(len(reader.slides_of(reader.load(data))), 'slide')}. {CONVENTIONS}"


def _groups(topic: Topic) -> list[Content]:
    """Neighbouring paragraphs together, pictures in rows, and each table alone."""
    groups: list[Content] = []
    for _, group in groupby(topic.content, key=type):
        items = list(group)
        texts, row = [one for one in items if isinstance(one, Text)], [one for one in items if isinstance(one, Picture)]
        groups += [texts] if texts else []
        width = 2 if len(row) == 4 else PICTURES_IN_A_ROW
        groups += [row[start : start + width] for start in range(0, len(row), width)]
        groups += [one for one in items if isinstance(one, Table)]
    return groups


def _texts(content: Content) -> list[Text]:
    return [] if isinstance(content, Table) else [one for one in content if isinstance(one, Text)]


class _Planner:
    """Decides which layouts a topic takes, and what goes where."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.body = bodies_of(layouts.content)[0]
        self.box = Box.of(self.body)

    def pages(self, topic: Topic, is_first: bool) -> Iterator[_Page]:
        groups = _groups(topic)
        if whole := self._cover(topic, is_first) or self._beside(topic):
            yield whole
            return
        while groups:
            if len(groups) > 1 and (page := self._stacked(groups[0], groups[1])):
                yield page
                groups = groups[2:]
            else:
                yield from self._alone(groups.pop(0))

    def _cover(self, topic: Topic, is_first: bool) -> _Page | None:
        layout = self.layouts.cover if is_first else self.layouts.section
        if not topic.content:
            return _Page(layout)
        texts = [one for one in topic.content if isinstance(one, Text) and one.kind == "body"]
        if not (is_first and topic.title and topic.title.level == 1 and texts == topic.content and bodies_of(layout)):
            return None
        body = bodies_of(layout)[0]
        scale = pagination.fitting_scale(Frame(body), texts, Box.of(body))
        return _Page(layout, [_Portion(texts, Box.of(body), scale)]) if scale else None

    def _beside(self, topic: Topic) -> _Page | None:
        """Text on the left and one picture on the right, unless the text is a mere caption."""
        texts = [one for one in topic.content if isinstance(one, Text)]
        pictures = [one for one in topic.content if isinstance(one, Picture)]
        if len(pictures) != 1 or len(texts) != len(topic.content) - 1 or len(texts) < 2:
            return None
        if layout := self.layouts.columns:
            body, (left, right) = bodies_of(layout)[0], map(Box.of, bodies_of(layout))
        else:
            layout, body, left = self.layouts.content, self.body, replace(self.box, width=(self.box.width - GAP) / 2)
            right = replace(left, left=left.left + left.width + GAP)
        scale = pagination.fitting_scale(Frame(body), texts, left)
        return _Page(layout, [_Portion(texts, left, scale), _Portion(pictures, right)]) if scale else None

    def _stacked(self, upper: Content, lower: Content) -> _Page | None:
        """Short text above or below a table or pictures."""
        texts, visual = (_texts(upper), lower) if _texts(upper) else (_texts(lower), upper)
        if not texts:
            return None
        for scale in pagination.SCALES:
            height = pagination.height_of(Frame(self.body), texts, self.box.width, scale)
            room = replace(self.box, height=self.box.height - height - GAP)
            size = pagination.table_size(visual, room) if isinstance(visual, Table) else room.height > 1.3 * height
            if not size:
                continue
            if visual is lower:
                text_box, room = self.box.split(height)
            else:
                taken = sum(row_heights(visual, room.width, size)) if isinstance(visual, Table) else room.height
                room, text_box = self.box.split(taken)
            return _Page(self.layouts.content, [_Portion(texts, text_box, scale), _Portion(visual, room, size)])
        return None

    def _alone(self, content: Content) -> Iterator[_Page]:
        portions: Sequence[tuple[Content, float]] = [(content, 1)]
        if isinstance(content, Table):
            portions = pagination.table_portions(content, self.box)
        elif texts := _texts(content):
            portions = pagination.text_portions(Frame(self.body), texts, self.box)
        for part, size in portions:
            yield _Page(self.layouts.content, [_Portion(part, self.box, size)])


def _fill(slide: Any, page: _Page, heading: Text | None, pictures: Pictures) -> None:
    if heading:
        _put_title(next(one for one in slide.placeholders if role_of(one) in TITLES), heading)
    holders = bodies_of(slide)
    for portion in page.portions:
        holder, content = holders.pop(0) if holders else None, portion.content
        if isinstance(content, Table):
            if any(span.image for row in content.rows for cell in row for span in cell):
                raise ToolError("Nothing was written: a table on a slide cannot hold images. Put them below it.")
            put_table(slide, holder, portion.box, content, portion.size)
        elif holder is not None and (texts := _texts(content)):
            if portion.box != Box.of(holder):
                holder.left, holder.top, holder.width, holder.height = portion.box.lengths()
            put_text(holder, texts, portion.size)
        else:
            images = [(one, pictures.get(one.source)) for one in content if isinstance(one, Picture)]
            put_pictures(slide, holder, portion.box, images)
    # An empty placeholder would show its prompt to whoever opens the deck.
    for unused in [one for one in slide.placeholders if one.has_text_frame and not one.text_frame.text]:
        unused.element.getparent().remove(unused.element)


def _put_title(shape: Any, heading: Text) -> None:
    scale = pagination.fitting_scale(Frame(shape), [heading], Box.of(shape), _TITLE_SCALES)
    if not scale:
        raise ToolError(f"Nothing was written: the title `{one_line(text_of(heading.spans), 60)}` is too long.")
    put_text(shape, [heading], scale)
