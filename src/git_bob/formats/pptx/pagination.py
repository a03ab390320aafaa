"""Dividing text and tables into portions that fit a slide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml.blocks import Cell, Table, Text
from git_bob.formats.ooxml.spans import Span
from git_bob.formats.pptx.metrics import Frame
from git_bob.formats.pptx.shapes import Box, row_heights, text_height

SCALES = (1, 0.9, 0.8)
TABLE_FONT_SIZES = (18, 16, 14, 12, 10)

# For text and tables that take several slides.
_DIVIDED_TEXT_SCALE = 0.9
_MAX_DIVIDED_TABLE_FONT_SIZE = 16
_MIN_READABLE_FONT_SIZE = 14
_MAX_WORDS_PER_SLIDE = 2000


def box_height(frame: Frame, texts: Sequence[Text], width: float, scale: float) -> float:
    """The height of a box that holds these paragraphs."""
    return frame.vertical_insets() + sum(text_height(frame, text, width, scale) for text in texts)


def fitting_scale(frame: Frame, texts: Sequence[Text], box: Box, scales: Sequence[float] = SCALES) -> float | None:
    """The first scale at which the paragraphs fit a box."""
    for scale in scales:
        if _fits(frame, texts, box, scale):
            return scale
    return None


def divide_text(frame: Frame, texts: Sequence[Text], box: Box) -> tuple[list[list[Text]], float]:
    """The paragraphs for each slide, and the scale of their font.

    Slightly smaller type is better than one more slide for a line or two.
    """
    scale = fitting_scale(frame, texts, box)
    if scale:
        return [list(texts)], scale

    scale = _DIVIDED_TEXT_SCALE
    paragraphs: list[Text] = []
    for text in texts:
        paragraphs += _split_paragraph(frame, text, box, scale)
    heights = [text_height(frame, paragraph, box.width, scale) for paragraph in paragraphs]
    portions = []
    for indexes in _pack_evenly(heights, box.height - frame.vertical_insets()):
        portions.append([paragraphs[index] for index in indexes])

    # A heading belongs to what follows it.
    for portion, following in pairwise(portions):
        ends_with_heading = len(portion) > 1 and portion[-1].kind == "heading"
        if ends_with_heading and _fits(frame, [portion[-1], *following], box, scale):
            following.insert(0, portion.pop())
    return portions, scale


def fitting_font_size(table: Table, box: Box) -> float | None:
    """The largest well readable font at which a whole table fits a box."""
    sizes = _sizes_that_keep_words_whole(table, box)
    readable = [size for size in sizes if size >= _MIN_READABLE_FONT_SIZE]
    for size in readable or sizes[:1]:
        if sum(row_heights(table, box.width, size)) <= box.height:
            return size
    return None


def divide_table(table: Table, box: Box) -> tuple[list[Table], float]:
    """A table for each slide, each with the head, and the size of their font."""
    whole_size = fitting_font_size(table, box)
    if whole_size:
        return [table], whole_size
    for size in _sizes_that_keep_words_whole(table, box):
        if size > _MAX_DIVIDED_TABLE_FONT_SIZE:
            continue
        head_height, *heights = row_heights(table, box.width, size)
        if heights and head_height + max(heights) <= box.height:
            groups = _pack_evenly(heights, box.height - head_height)
            return [_with_body_rows(table, indexes) for indexes in groups], size
    raise ToolError("Nothing was written: a row of a table is too tall for a slide. Shorten it, or use fewer columns.")


def _fits(frame: Frame, texts: Sequence[Text], box: Box, scale: float) -> bool:
    return box_height(frame, texts, box.width, scale) <= box.height


def _pack(heights: Sequence[float], room: float) -> list[list[int]]:
    """The indexes of the heights, in groups that are each filled before the next begins."""
    groups: list[list[int]] = [[]]
    used = 0.0
    for index, height in enumerate(heights):
        if groups[-1] and used + height > room:
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += height
    return groups


def _pack_evenly(heights: Sequence[float], room: float) -> list[list[int]]:
    """As few groups as fit, filled about equally, so that the last slide does not hold one lonely line."""
    tightest = _pack(heights, room)
    for percent in range(50, 101, 5):
        groups = _pack(heights, room * percent / 100)
        if len(groups) == len(tightest):
            return groups
    return tightest


def _split_paragraph(frame: Frame, text: Text, box: Box, scale: float) -> Iterator[Text]:
    """A paragraph, cut between words if it is too long for a whole slide."""
    if _fits(frame, [text], box, scale):
        yield text
        return
    words = []
    for span in text.spans:
        words += [replace(span, text=word) for word in re.findall(r"\S{1,30} ?|\s", span.text)]
    while words:
        count = _count_fitting_words(frame, text, words, box, scale)
        yield _with_words(text, words[:count])
        words = words[count:]
        if text.is_item:
            # Only the first part gets the bullet.
            text = replace(text, kind="body")


def _count_fitting_words(frame: Frame, text: Text, words: Sequence[Span], box: Box, scale: float) -> int:
    """How many of the words fit the box, by bisection. At least one."""
    low = 1
    high = min(len(words), _MAX_WORDS_PER_SLIDE)
    while low < high:
        middle = (low + high + 1) // 2
        if _fits(frame, [_with_words(text, words[:middle])], box, scale):
            low = middle
        else:
            high = middle - 1
    return low


def _with_words(text: Text, words: Sequence[Span]) -> Text:
    """A paragraph like `text` that holds these words. Neighbours in one format become one span."""
    spans: list[Span] = []
    for word in words:
        if spans and spans[-1].marks == word.marks:
            spans[-1] = replace(word, text=spans[-1].text + word.text)
        else:
            spans.append(word)
    return replace(text, spans=tuple(spans))


def _with_body_rows(table: Table, indexes: Sequence[int]) -> Table:
    head, *body = table.rows
    chosen = [body[index] for index in indexes]
    return replace(table, rows=(head, *chosen))


def _sizes_that_keep_words_whole(table: Table, box: Box) -> list[int]:
    """The font sizes at which the columns are wide enough for their words, or else the smallest."""
    limits = []
    for share, column in zip(table.shares, zip(*table.rows, strict=True), strict=True):
        text_width = box.width * share - 15
        word_ems = 0.58 * min(_longest_word(column), 25)
        limits.append(text_width / word_ems)
    sizes = [size for size in TABLE_FONT_SIZES if size <= min(limits)]
    return sizes or [TABLE_FONT_SIZES[-1]]


def _longest_word(cells: Sequence[Cell]) -> int:
    words = []
    for cell in cells:
        for span in cell:
            words += span.text.split()
    return max(map(len, words), default=1)
