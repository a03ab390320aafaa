"""How much room text takes on a slide, in points. No font is at hand, so the estimate errs on the wide side."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn

from git_bob.formats.ooxml.outline import Element, name_of
from git_bob.formats.ooxml.spans import Marks, Span

EMU_PER_POINT = 12700
LINE_HEIGHT = 1.22
TITLE_ROLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
FOOTER_ROLES = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
# How much wider bold text is.
BOLD_WIDTH = 1.07

_BULLET_TAGS = ("{*}buNone", "{*}buChar", "{*}buAutoNum", "{*}buBlip")
_DEFAULT_INSETS = {"lIns": 91440, "rIns": 91440, "tIns": 45720, "bIns": 45720}


def role_of(shape: Any) -> PP_PLACEHOLDER | None:
    """The kind of placeholder that a shape is."""
    return shape.placeholder_format.type if shape.is_placeholder else None


def level_of(paragraph: Element) -> int:
    """A paragraph's depth in its list, from 0."""
    if paragraph.pPr is None:
        return 0
    return int(paragraph.pPr.get("lvl", 0))


def line_count(spans: Iterable[Span], size: float, width: float) -> int:
    """The lines that text takes when it wraps at a width."""
    line_ems = max(width / size, 1)
    lines = 1
    used = 0.0
    for span in spans:
        for word in re.findall(r"\n| +|[^ \n]+", span.text):
            needed = _word_ems(word, span.marks)
            if word == "\n":
                lines += 1
                used = 0
            elif used + needed <= line_ems or word.isspace():
                used += needed
            else:
                # The word begins a line, and is broken if it is longer than one.
                if used > 0:
                    lines += 1
                full_lines, used = divmod(needed, line_ems)
                lines += int(full_lines)
    return lines


def _word_ems(word: str, marks: Marks) -> float:
    """A word's width, as a multiple of the font size."""
    ems = sum(_character_ems(character, marks.code) for character in word)
    if marks.bold:
        return ems * BOLD_WIDTH
    return ems


def _character_ems(character: str, is_code: bool) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 1.05
    if is_code:
        return 0.61
    if character in " iljtfr.,:;!|'()[]I":
        return 0.32
    if character in "mwMW@%\t":
        return 0.92
    if character.isupper():
        return 0.7
    return 0.57


class Frame:
    """A shape's text box, with the properties that it inherits from the layout and the master."""

    def __init__(self, shape: Any) -> None:
        self.shape = shape
        # Both lists have the shape's own element first, and then those that it inherits from.
        self.body_properties: list[Element] = []
        self.list_styles: list[Element] = []
        source = shape
        while source is not None:
            self.body_properties += source.element.findall("{*}txBody/{*}bodyPr")
            self.list_styles += source.element.findall("{*}txBody/{*}lstStyle")
            source = getattr(source, "_base_placeholder", None)
        if shape.is_placeholder and role_of(shape) not in FOOTER_ROLES:
            name = "titleStyle" if role_of(shape) in TITLE_ROLES else "bodyStyle"
            master = shape.part.slide_layout.slide_master
            self.list_styles += master.element.findall(f"{{*}}txStyles/{{*}}{name}")

    def setting(self, name: str) -> str:
        """An attribute of the box, or "" if nothing sets it."""
        for properties in self.body_properties:
            if properties.get(name):
                return str(properties.get(name))
        return ""

    def horizontal_insets(self) -> float:
        """The width that the box keeps free of text."""
        return self._inset("lIns") + self._inset("rIns")

    def vertical_insets(self) -> float:
        """The height that the box keeps free of text."""
        return self._inset("tIns") + self._inset("bIns")

    def bullet(self, paragraph: Element) -> Element | None:
        """The element that gives a paragraph its bullet or number."""
        for properties in self._properties(paragraph):
            bullet = next(properties.iterchildren(*_BULLET_TAGS), None)
            if bullet is not None:
                return None if name_of(bullet) == "buNone" else bullet
        return None

    def font_size(self, paragraph: Element) -> float:
        """The size of a paragraph's font: that of its largest run, else the template's, else a guess."""
        own_sizes = [int(properties.get("sz")) / 100 for properties in paragraph.iterfind("{*}r/{*}rPr[@sz]")]
        return max(own_sizes, default=0) or self.inherited_font_size(paragraph) or self._usual_font_size()

    def inherited_font_size(self, paragraph: Element) -> float | None:
        """The size that the template gives. One that LibreOffice saved gives none, and each program then guesses."""
        defaults = self._find(paragraph, "{*}defRPr[@sz]")
        if defaults is None:
            return None
        return int(defaults.get("sz")) / 100

    def height(self, paragraph: Element, spans: Iterable[Span], width: float, scale: float = 1) -> float:
        """The height of a paragraph in a box of a width, with its font scaled."""
        size = self.font_size(paragraph) * scale
        line_height = size * LINE_HEIGHT
        if self._find(paragraph, "{*}defRPr[@cap='all']") is not None:
            spans = [Span(span.text.upper(), span.marks) for span in spans]
        if self._find(paragraph, "{*}defRPr[@b='1']") is not None:
            size *= BOLD_WIDTH
        lines = line_count(spans, size, width - self.horizontal_insets() - self._indent(paragraph))
        space_before = self._spacing(paragraph, "spcBef", line_height, default=0)
        space_after = self._spacing(paragraph, "spcAft", line_height, default=0)
        line_spacing = self._spacing(paragraph, "lnSpc", line_height, default=line_height)
        return lines * line_spacing + (space_before + space_after)

    def _inset(self, name: str) -> float:
        return int(self.setting(name) or _DEFAULT_INSETS[name]) / EMU_PER_POINT

    def _usual_font_size(self) -> float:
        if role_of(self.shape) in TITLE_ROLES:
            return 32
        if self.shape.is_placeholder:
            return 22
        return 18

    def _properties(self, paragraph: Element) -> Iterator[Element]:
        """The paragraph's own properties, and then those that it inherits."""
        yield from paragraph.iterchildren(qn("a:pPr"))
        for styles in self.list_styles:
            yield from styles.iterchildren(qn(f"a:lvl{level_of(paragraph) + 1}pPr"))

    def _find(self, paragraph: Element, path: str) -> Element | None:
        for properties in self._properties(paragraph):
            found = properties.find(path)
            if found is not None:
                return found
        return None

    def _indent(self, paragraph: Element) -> float:
        for properties in self._properties(paragraph):
            if properties.get("marL"):
                return int(properties.get("marL")) / EMU_PER_POINT
        return 0

    def _spacing(self, paragraph: Element, name: str, line_height: float, default: float) -> float:
        """A spacing in points. The file gives it in hundredths of a point, or as a part of a line."""
        spacing = self._find(paragraph, f"{{*}}{name}/*")
        if spacing is None:
            return default
        amount = spacing.get("val")
        if name_of(spacing) == "spcPts":
            return int(amount) / 100
        if amount.endswith("%"):
            return line_height * (float(amount.removesuffix("%")) / 100)
        return line_height * (int(amount) / 100_000)
