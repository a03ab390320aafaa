"""How much room text takes on a slide, in points. No font is at hand, so the estimate errs on the wide side."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn

from git_bob.formats.ooxml.outline import Element, name_of
from git_bob.formats.ooxml.spans import Span

POINT = 12700
LINE = 1.22
TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
FURNITURE = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
_INSETS = {"lIns": 91440, "rIns": 91440, "tIns": 45720, "bIns": 45720}


def role_of(shape: Any) -> PP_PLACEHOLDER | None:
    """The kind of placeholder that a shape is."""
    return shape.placeholder_format.type if shape.is_placeholder else None


def _em(letter: str, is_code: bool) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    if is_code:
        return 0.61
    if letter in " iljtfr.,:;!|'()[]I":
        return 0.32
    return 0.92 if letter in "mwMW@%\t" else 0.7 if letter.isupper() else 0.57


def line_count(spans: Iterable[Span], size: float, width: float) -> int:
    """The lines that text takes when it wraps at a width."""
    lines, used = 1, 0.0
    room = max(width / size, 1)
    for span in spans:
        for word in re.findall(r"\n| +|[^ \n]+", span.text):
            needed = sum(_em(letter, span.marks.code) for letter in word) * (1.07 if span.marks.bold else 1)
            if word == "\n":
                lines, used = lines + 1, 0
            elif used + needed <= room or word.isspace():
                used += needed
            else:
                lines, used = lines + (used > 0) + int(needed // room), needed % room
    return lines


class Frame:
    """A shape's text box, with the properties that it inherits from the layout and the master."""

    def __init__(self, shape: Any) -> None:
        self.shape = shape
        chain = [shape]
        while (base := getattr(chain[-1], "_base_placeholder", None)) is not None:
            chain.append(base)
        self.bodies = [body for one in chain for body in one.element.iterfind("{*}txBody/{*}bodyPr")]
        self.lists = [styles for one in chain for styles in one.element.iterfind("{*}txBody/{*}lstStyle")]
        if shape.is_placeholder and role_of(shape) not in FURNITURE:
            name = "titleStyle" if role_of(shape) in TITLES else "bodyStyle"
            self.lists += shape.part.slide_layout.slide_master.element.findall(f"{{*}}txStyles/{{*}}{name}")

    def setting(self, name: str, default: object = "") -> str:
        """An attribute of the box."""
        return next((str(body.get(name)) for body in self.bodies if body.get(name)), str(default))

    def margins(self) -> tuple[float, float]:
        """The width and the height that the box keeps free of text."""
        left, right, top, bottom = (int(self.setting(name, usual)) / POINT for name, usual in _INSETS.items())
        return left + right, top + bottom

    def level(self, paragraph: Element) -> int:
        """A paragraph's depth in its list, from 0."""
        return 0 if paragraph.pPr is None else int(paragraph.pPr.get("lvl", 0))

    def _properties(self, paragraph: Element) -> Iterator[Element]:
        yield from paragraph.iterchildren(qn("a:pPr"))
        for styles in self.lists:
            yield from styles.iterchildren(qn(f"a:lvl{self.level(paragraph) + 1}pPr"))

    def _find(self, paragraph: Element, path: str) -> Element | None:
        return next((found for one in self._properties(paragraph) for found in one.iterfind(path)), None)

    def bullet(self, paragraph: Element) -> Element | None:
        """The element that gives a paragraph its bullet or number."""
        names = ("{*}buNone", "{*}buChar", "{*}buAutoNum", "{*}buBlip")
        found = next((child for one in self._properties(paragraph) for child in one.iterchildren(*names)), None)
        return None if found is None or name_of(found) == "buNone" else found

    def size(self, paragraph: Element) -> float:
        """The size of a paragraph's font."""
        own = [int(properties.get("sz")) for properties in paragraph.iterfind("{*}r/{*}rPr[@sz]")]
        usual = 32 if role_of(self.shape) in TITLES else 22 if self.shape.is_placeholder else 18
        return max(own, default=0) / 100 or self.inherited_size(paragraph) or usual

    def inherited_size(self, paragraph: Element) -> float | None:
        """The size that the template gives. One that LibreOffice saved gives none, and each program then guesses."""
        found = self._find(paragraph, "{*}defRPr[@sz]")
        return None if found is None else int(found.get("sz")) / 100

    def indent(self, paragraph: Element) -> float:
        """A paragraph's left margin."""
        return next((int(one.get("marL")) for one in self._properties(paragraph) if one.get("marL")), 0) / POINT

    def _spacing(self, paragraph: Element, name: str, line: float, default: float) -> float:
        if (found := self._find(paragraph, f"{{*}}{name}/*")) is None:
            return default
        amount = found.get("val")
        if name_of(found) == "spcPts":
            return int(amount) / 100
        return line * (float(amount[:-1]) / 100 if amount.endswith("%") else int(amount) / 100_000)

    def height(self, paragraph: Element, spans: Iterable[Span], width: float, scale: float = 1) -> float:
        """The height of a paragraph in a box of a width, with its font scaled."""
        size = self.size(paragraph) * scale
        line = size * LINE
        if self._find(paragraph, "{*}defRPr[@cap='all']") is not None:
            spans = [Span(span.text.upper(), span.marks) for span in spans]
        weight = 1 if self._find(paragraph, "{*}defRPr[@b='1']") is None else 1.07
        lines = line_count(spans, size * weight, width - self.margins()[0] - self.indent(paragraph))
        around = sum(self._spacing(paragraph, name, line, 0) for name in ("spcBef", "spcAft"))
        return lines * self._spacing(paragraph, "lnSpc", line, line) + around
