"""Dividing text and tables into portions that fit a slide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml.blocks import Table, Text
from git_bob.formats.ooxml.spans import Span
from git_bob.formats.pptx.metrics import Frame
from git_bob.formats.pptx.shapes import Box, row_heights, text_height

SCALES = (1, 0.9, 0.8)
TABLE_SIZES = (18, 16, 14, 12, 10)


def height_of(frame: Frame, texts: Sequence[Text], width: float, scale: float) -> float:
    """The height of a box that holds these paragraphs."""
    return frame.margins()[1] + sum(text_height(frame, text, width, scale) for text in texts)


def fitting_scale(frame: Frame, texts: Sequence[Text], box: Box, scales: Sequence[float] = SCALES) -> float | None:
    """The first scale at which the paragraphs fit a box."""
    return next((scale for scale in scales if height_of(frame, texts, box.width, scale) <= box.height), None)


def text_portions(frame: Frame, texts: Sequence[Text], box: Box) -> list[tuple[list[Text], float]]:
    """Portions with the scale of their font. Slightly smaller type is better than one more slide for a line or two."""
    if scale := fitting_scale(frame, texts, box):
        return [(list(texts), scale)]
    scale = SCALES[1]
    parts = [part for text in texts for part in _parts(frame, text, box, scale)]
    heights = [text_height(frame, part, box.width, scale) for part in parts]
    portions = [[parts[i] for i in group] for group in _even(heights, box.height - frame.margins()[1])]
    # A heading belongs to what follows it.
    for portion, following in pairwise(portions):
        if (
            portion[1:]
            and portion[-1].kind == "heading"
            and fitting_scale(frame, [portion[-1], *following], box, [scale])
        ):
            following.insert(0, portion.pop())
    return [(portion, scale) for portion in portions]


def _packed(heights: Sequence[float], room: float) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    used = 0.0
    for index, height in enumerate(heights):
        if groups[-1] and used + height > room:
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += height
    return groups


def _even(heights: Sequence[float], room: float) -> list[list[int]]:
    """As few groups as fit, non_blank about equally, so that the last slide does not hold one lonely line."""
    fewest = len(_packed(heights, room))
    tries = (_packed(heights, room * percent / 100) for percent in range(50, 101, 5))
    return next(groups for groups in tries if len(groups) == fewest)


def _parts(frame: Frame, text: Text, box: Box, scale: float) -> Iterator[Text]:
    """A paragraph, cut between words if it is too long for a whole slide."""
    if fitting_scale(frame, [text], box, [scale]):
        yield text
        return
    words = [replace(span, text=word) for span in text.spans for word in re.findall(r"\S{1,30} ?|\s", span.text)]
    while words:
        low, high = 1, min(len(words), 2000)
        while low < high:
            middle = (low + high + 1) // 2
            fits = fitting_scale(frame, [replace(text, spans=_joined(words[:middle]))], box, [scale])
            low, high = (middle, high) if fits else (low, middle - 1)
        yield replace(text, spans=_joined(words[:low]))
        words = words[low:]
        text = replace(text, kind="body") if text.kind in ("bullet", "number") else text


def _joined(words: Sequence[Span]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for word in words:
        if spans and spans[-1].marks == word.marks:
            word = replace(word, text=spans.pop().text + word.text)
        spans.append(word)
    return tuple(spans)


def table_size(table: Table, box: Box) -> float | None:
    """The largest well readable font at which a whole table fits a box."""
    sizes = [size for size in _unbroken(table, box) if size >= 14] or _unbroken(table, box)[:1]
    return next((size for size in sizes if sum(row_heights(table, box.width, size)) <= box.height), None)


def _unbroken(table: Table, box: Box) -> list[int]:
    """The font sizes at which the columns are wide enough for their words."""
    columns = zip(*table.rows, strict=True)
    words = ([word for cell in column for span in cell for word in span.text.split()] for column in columns)
    longest = [min(max(map(len, column), default=1), 25) for column in words]
    most = min((box.width * share - 15) / (0.58 * word) for share, word in zip(table.shares, longest, strict=True))
    return [size for size in TABLE_SIZES if size <= most] or [TABLE_SIZES[-1]]


def table_portions(table: Table, box: Box) -> list[tuple[Table, float]]:
    """Portions that each repeat the head, with the size of their font."""
    if whole := table_size(table, box):
        return [(table, whole)]
    for size in [size for size in _unbroken(table, box) if size <= 16]:
        head, *heights = row_heights(table, box.width, size)
        if heights and head + max(heights) <= box.height:
            groups = _even(heights, box.height - head)
            return [
                (replace(table, rows=(table.rows[0], *(table.rows[i + 1] for i in group))), size) for group in groups
            ]
    raise ToolError("Nothing was written: a row of a table is too tall for a slide. Shorten it, or use fewer columns.")
